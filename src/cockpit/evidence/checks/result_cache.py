"""What the examiner remembers of a checkout between processes: results by tree, and what checks generate."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from cockpit.base.files import write_atomic
from cockpit.base.records import Record
from cockpit.evidence.checks.one_check import Outcome
from cockpit.project.paths import Project

_MOST_RESULTS = 200


class CachedOutcome(Record):
    version: Literal[1] = 1
    outcome: Outcome
    surroundings: str | None
    """The ignored files and tools that it ran with. None for a result carried over from another tree."""
    session: str


class Observations(Record):
    """How long the checks take and what they generate, and the ignored files that the current story has written."""

    version: Literal[1] = 1
    seconds: dict[str, float] = {}
    generated: dict[str, str | None] = {}
    """Paths that git sees. With a fingerprint, a path counts only while its content is that."""
    generated_ignored: frozenset[str] = frozenset()
    story: str = ""
    story_ignored: dict[str, bool] = {}
    """The ignored files that earlier attempts at `story` wrote, and whether each was new."""
    unfaithful: dict[str, tuple[str, tuple[str, ...]]] = {}
    """In a worktree, by check: why it does not run as in the first checkout, and the tests that show it."""


_Stored = TypeVar("_Stored", CachedOutcome, Observations)


class ResultCache:
    def __init__(self, project: Project) -> None:
        self._folder = project.checkout_dir / "evidence"

    def result(self, key: str) -> CachedOutcome | None:
        return _load(CachedOutcome, self._folder / "results" / f"{key}.json")

    def keep(self, key: str, result: CachedOutcome) -> None:
        folder = self._folder / "results"
        write_atomic(folder / f"{key}.json", _dump(result), durable=False)
        for old in sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime_ns)[:-_MOST_RESULTS]:
            old.unlink()

    @property
    def observed(self) -> Observations:
        return _load(Observations, self._folder / "habits.json") or Observations()

    def learn(self, **fields: object) -> None:
        known = self.observed
        if (learnt := known.model_copy(update=fields)) != known:
            write_atomic(self._folder / "habits.json", _dump(learnt))


def fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


def _dump(record: Record) -> str:
    """Not by pydantic, which refuses a file name that is not UTF-8."""
    return json.dumps(record.model_dump(), default=sorted)


def _load(kind: type[_Stored], path: Path) -> _Stored | None:
    """A record that is damaged, or from another version, is only a result to get again."""
    with suppress(OSError, ValueError):
        return kind.model_validate(json.loads(path.read_bytes()))
    return None
