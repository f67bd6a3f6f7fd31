"""What the examiner remembers of a checkout between processes: results by tree, and what checks generate."""

from cockpit.base.records import Record
from cockpit.base.side_files import read_cache, write_record
from cockpit.evidence.checks.one_check import Outcome
from cockpit.project.paths import Project

_MOST_RESULTS = 200


class CachedOutcome(Record):
    outcome: Outcome
    surroundings: str | None
    """A hash of all that it could see. None for a result that serves only as a baseline."""
    session: str
    environment: str = ""
    """A hash of the variables and programs alone."""


class Observations(Record):
    """How long the checks take and what they generate, and the ignored files that the current story has written."""

    seconds: dict[str, float] = {}
    generated: dict[str, str | None] = {}
    """Paths that git sees. With a fingerprint, a path counts only while its content is that."""
    generated_ignored: frozenset[str] = frozenset()
    story: str = ""
    story_ignored: dict[str, bool] = {}
    """The ignored files that earlier attempts at `story` wrote, and whether each was new."""
    unfaithful: dict[str, tuple[str, tuple[str, ...]]] = {}
    """In a worktree, by check: why it does not run as in the first checkout, and the tests that show it."""


class ResultCache:
    def __init__(self, project: Project) -> None:
        self._folder = project.work_dir / "evidence"

    def result(self, key: str) -> CachedOutcome | None:
        return read_cache(self._folder / "results" / f"{key}.json", CachedOutcome)

    def keep(self, key: str, result: CachedOutcome) -> None:
        folder = self._folder / "results"
        write_record(folder / f"{key}.json", result, durable=False)
        for old in sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime_ns)[:-_MOST_RESULTS]:
            old.unlink()

    @property
    def observed(self) -> Observations:
        return read_cache(self._folder / "habits.json", Observations) or Observations()

    def learn(self, **fields: object) -> None:
        known = self.observed
        if (learnt := known.model_copy(update=fields)) != known:
            write_record(self._folder / "habits.json", learnt)
