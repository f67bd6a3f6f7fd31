"""Match rules' patterns in a process of their own, where a slow one can be ended."""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cockpit.project.archive import is_archived
from cockpit.project.find_checkout import is_outside
from cockpit.project.paths import PLANS_DIR, PROGRESS_FILE, TODO_DIR
from cockpit.rules.scopes import within

_SECONDS, _SECONDS_PER_CHAR = 0.5, 1e-6


class Search(NamedTuple):
    pattern: str
    scope: tuple[str, ...]


class Passage(NamedTuple):
    path: str | None
    """None for code from an unknown file, which counts as in every scope."""
    lines: Sequence[tuple[int, str]]


class Match(NamedTuple):
    passage: int
    path: str
    line: int
    text: str


def is_searched(path: str) -> bool:
    """The rules themselves, plans and logs may quote what a rule forbids. Other projects have rules of their own."""
    is_document = path.startswith((f"{TODO_DIR}/", f"{PLANS_DIR}/")) and path.endswith((".md", ".json"))
    is_log = path == PROGRESS_FILE or path.endswith("/history.jsonl") or is_archived(path)
    return not (is_document or is_log or path.startswith(".agent/") or is_outside(path))


def passage_of(path: str | None, text: str) -> Passage:
    return Passage(path, list(enumerate(text.split("\n"), 1)))


def find_matches(searches: Iterable[Search], passages: Sequence[Passage]) -> dict[Search, list[Match] | None]:
    """None for a pattern that used up its processor time."""
    rows: list[Match] = []
    extents = []
    for index, (path, lines) in enumerate(passages):
        extents.append((path, len(rows), len(rows) + len(lines), sum(len(text) for _, text in lines)))
        rows += [Match(index, path or "", number, text) for number, text in lines]
    found: dict[Search, list[Match] | None] = {search: [] for search in searches}
    pending = []
    for search in found:
        if inside := [extent for extent in extents if extent[0] is None or within(search.scope, extent[0])]:
            seconds = _SECONDS + _SECONDS_PER_CHAR * sum(extent[3] for extent in inside)
            pending.append((search, (search.pattern, [extent[1:3] for extent in inside], seconds)))
    while pending:
        answers = _ask_worker([row.text for row in rows], [job for _, job in pending])
        for (search, _), answer in zip(pending, [*answers, None], strict=False):
            found[search] = None if answer is None else [rows[at] for at in answer]
        del pending[: len(answers) + 1]
    return found


def _ask_worker(lines: list[str], jobs: Sequence[object]) -> list[list[int]]:
    """The answers up to the first slow pattern."""
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("pattern_worker.py"))]
    done = subprocess.run(command, input=json.dumps([lines, jobs]).encode(), capture_output=True)
    return [json.loads(line) for line in done.stdout.split(b"\n")[:-1]]
