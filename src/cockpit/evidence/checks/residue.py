"""What the checks leave in the checkout, which is neither an agent's work nor the user's."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePosixPath

from cockpit.evidence.checks.bench import Bench
from cockpit.evidence.checks.comparing import listing
from cockpit.evidence.checks.ignored import is_by_product, is_cache
from cockpit.evidence.checks.memory import fingerprint
from cockpit.evidence.checks.replica import replica_of
from cockpit.evidence.file_kinds import FileKind
from cockpit.text.messages import tr
from cockpit.text.source import language_of
from cockpit.workspace.changes import Change, FileChange
from cockpit.workspace.settings import Check

SAVED_REF = "refs/cockpit/after-checks"


def generated(bench: Bench) -> Set[str]:
    """Paths that git sees. Caches count whoever ran the tool, since an agent runs the tests too."""
    return _Generated(bench)


class _Generated(Set[str]):
    """Finding the untracked caches takes a walk through the checkout, so it waits until one is asked about."""

    _from_iterable = set

    def __init__(self, bench: Bench) -> None:
        self._git, root, learnt = bench.git, bench.project.root, bench.memory.habits.generated
        self._standing = {path for path, content in learnt.items() if content in (None, fingerprint(root / path))}

    def __contains__(self, path: object) -> bool:
        return path in self._standing or (isinstance(path, str) and is_cache(path) and path in self._all)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> set[str]:
        untracked = self._git.fields("ls-files", "-z", "--others", "--exclude-standard")
        return self._standing | set(filter(is_cache, untracked))


@contextmanager
def tidying(bench: Bench, ran: Sequence[Check], notes: list[str], *, leave_nothing: bool) -> Iterator[None]:
    """Learn what the checks in `ran` write. Work that they rewrote is put back; with `leave_nothing`, all of it."""
    before, ignored, standing = bench.trees.snapshot(), bench.ignored.files, generated(bench)
    finished = False
    try:
        yield
        finished = True
    finally:
        if ran:
            created = bench.ignored.files.keys() - ignored.keys()
            bench.memory.learn(generated_ignored=bench.memory.habits.generated_ignored | created)
            after = bench.trees.snapshot()
            files = [file for file in Change(bench.git, before, after).files if not bench.is_bookkeeping(file.path)]
            usual = [file for file in files if _is_expected(bench, file, ran) or file.path in standing]
            unusual = [file for file in files if file not in usual]
            # The person may be editing meanwhile. What the checks also do in a replica is not the person's.
            repeated = _repeated(bench, before, ran, unusual) if unusual and finished else []
            output = usual + [file for file in repeated if file.old is None]
            rewritten = [file for file in repeated if file.old]
            _learn(bench, output)
            _put_back(bench, before, after, rewritten + output if leave_nothing else rewritten)
            notes += _notes(rewritten, [file for file in unusual if file not in repeated])


def _is_expected(bench: Bench, file: FileChange, ran: Sequence[Check]) -> bool:
    reports = [PurePosixPath(check.cwd, check.report) for check in ran if check.report]
    made_before = file.old is None and file.path in bench.memory.habits.generated
    return made_before or is_by_product(file.path) or any(map(PurePosixPath(file.path).is_relative_to, reports))


def _learn(bench: Bench, output: list[FileChange]) -> None:
    """Code, a snapshot or a lock file becomes somebody's work as soon as it is edited."""

    def content(path: str) -> str | None:
        may_be_work = language_of(path) or bench.kinds.of(path) is not FileKind.SOURCE
        return fingerprint(bench.project.root / path) if may_be_work and not is_cache(path) else None

    bench.memory.learn(generated=bench.memory.habits.generated | {file.path: content(file.path) for file in output})


def _put_back(bench: Bench, before: str, after: str, files: list[FileChange]) -> None:
    if files:
        bench.trees.save(SAVED_REF, after, "The checkout as the checks left it")
        bench.trees.restore(after, bench.trees.overlay(after, before, (path for file in files for path in file.paths)))


def _notes(rewritten: list[FileChange], edited: list[FileChange]) -> Iterator[str]:
    if rewritten:
        yield tr("The checks rewrote {files}; cockpit put that back.", files=listing(file.path for file in rewritten))
    if edited:
        yield tr("Changed while the checks ran, and not judged: {files}", files=listing(file.path for file in edited))


def _repeated(bench: Bench, tree: str, checks: Sequence[Check], files: list[FileChange]) -> list[FileChange]:
    bench.on_progress(tr("finding out what the checks write"))
    with replica_of(bench.trees, tree, tree) as replica:
        before = [fingerprint(replica.root / file.path) for file in files]
        for check in checks:
            bench.run_inside(replica, check)
        return [file for file, old in zip(files, before, strict=True) if fingerprint(replica.root / file.path) != old]
