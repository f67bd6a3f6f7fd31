"""The lines that a later change takes back of an earlier one. Moving, rewrapping and building on them is no undoing."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.changes import Change

_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|^~]+")
_IMPORT = re.compile(r"(?:import|from|use|#include|using)\b")
_SHORTEST_TELLING_LINE = 12
_COMPARED = (FileKind.SOURCE, FileKind.DOCS, FileKind.TOOLING)


class TakenBack(NamedTuple):
    file: str
    line: int
    gone: list[str]
    """What the earlier change wrote, and is no longer there."""
    back: list[str]
    """What it removed, and is there again."""
    instead: list[str]
    """What the later change wrote in that place."""


class _Edit(NamedTuple):
    """One hunk, with its lines stripped and without the blank ones."""

    paths: list[str]
    line: int
    old: list[str]
    new: list[str]
    file_before: str


def lines_taken_back(
    earlier: Change, later: Change, kinds: FileKinds | None, names: Collection[str]
) -> Iterator[TakenBack]:
    """With `kinds`, tests are left to the cross-check. `names` came by a rename, so a line may lose one."""
    firsts, seconds = _edits(earlier, kinds), _edits(later, kinds)
    moved = {line for edit in firsts for line in edit.new}
    written = {line for edit in seconds for line in edit.new}
    removed = {line for edit in seconds for line in edit.old}
    homes = [_tokens([line]) for line in written - removed]
    for second in seconds:
        for first in (each for each in firsts if each.paths[-1] == second.paths[0]):
            brought = [line for line in first.new if line not in first.old]
            lost = [line for line in brought if line in second.old and line not in written]
            back = [line for line in first.old if line in second.new and line not in moved and line not in removed]
            if not lost:
                back = [line for line in back if _is_telling(line) and line not in second.file_before]
            known = _tokens(first.old) | set(names)
            gone = [line for line in lost if not _lives_on(_tokens([line]) - known, [_tokens(second.new), *homes])]
            is_most = 2 * len(gone) >= len(brought)
            if back or (gone and (is_most or (not second.new and any(map(_is_telling, gone))))):
                yield TakenBack(second.paths[-1], second.line, lost if back else gone, back, second.new)


def _edits(change: Change, kinds: FileKinds | None) -> list[_Edit]:
    edits = []
    for file in change.files:
        old, new = ((side.text if side else "") for side in (file.old, file.new))
        if old is None or new is None or (kinds and kinds.of(file.path) not in _COMPARED):
            continue
        before, after = old.split("\n"), new.split("\n")
        spans = [(range(1, len(before) + 1), range(1, len(after) + 1))]
        if file.old and file.new:
            spans = [(hunk.old, hunk.new) for hunk in change.hunks_between(file.old.blob, file.new.blob)]
        edits += [_Edit(file.paths, now.start, _lines(before, was), _lines(after, now), old) for was, now in spans]
    return edits


def _lines(lines: list[str], span: range) -> list[str]:
    return [line.strip() for line in lines[span.start - 1 : span.stop - 1] if line.strip()]


def _tokens(lines: Iterable[str]) -> set[str]:
    return {token for line in lines for token in _TOKEN.findall(line)}


def _lives_on(own: set[str], places: Iterable[set[str]]) -> bool:
    """Most of what was new in a line is still found in one place."""
    return not own or any(2 * len(own & place) > len(own) for place in places)


def _is_telling(line: str) -> bool:
    """An import, or a line such as `return None`, comes and goes for many reasons."""
    return len(line) >= _SHORTEST_TELLING_LINE and not _IMPORT.match(line)
