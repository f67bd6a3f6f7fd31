"""What the checks leave in the checkout, which is neither an agent's work nor the user's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cockpit.evidence.checks.bench import Bench
from cockpit.evidence.checks.ignored import Ignored, is_by_product, is_cache
from cockpit.evidence.checks.memory import fingerprint
from cockpit.evidence.checks.replica import replica_of
from cockpit.text.messages import tr
from cockpit.text.source import language_of
from cockpit.workspace.changes import Change, FileChange
from cockpit.workspace.settings import Check

SAVED_REF = "refs/cockpit/after-checks"


def generated(bench: Bench) -> set[str]:
    """Paths that git sees. Caches count whoever ran the tool, since an agent runs the tests too."""
    root = bench.project.root
    learnt = bench.memory.habits.generated
    untracked = bench.git.fields("ls-files", "-z", "--others", "--exclude-standard")
    standing = {path for path, content in learnt.items() if content in (None, fingerprint(root / path))}
    return standing | set(filter(is_cache, untracked))


@contextmanager
def tidying(bench: Bench, ran: Sequence[Check], notes: list[str], *, leave_nothing: bool) -> Iterator[None]:
    """Learn what the checks in `ran` write. Work that they rewrote is put back; with `leave_nothing`, all of it."""
    before, ignored = bench.trees.snapshot(), Ignored(bench.project.root).files
    try:
        yield
    finally:
        if ran:
            created = Ignored(bench.project.root).files.keys() - ignored.keys()
            bench.memory.learn(generated_ignored=bench.memory.habits.generated_ignored | created)
            _tidy(bench, before, ran, notes, leave_nothing)


def _tidy(bench: Bench, before: str, ran: Sequence[Check], notes: list[str], leave_nothing: bool) -> None:
    root, after = bench.project.root, bench.trees.snapshot()
    touched = [file for file in Change(bench.git, before, after).files if not bench.is_bookkeeping(file.path)]
    known = bench.memory.habits.generated
    reports = {(root / check.cwd / check.report).relative_to(root).as_posix() for check in ran if check.report}
    usual = [file for file in touched if file.path in known or file.path in reports or is_by_product(file.path)]
    # The person may be editing while the checks run. What the checks also do in a replica is not the person's.
    unusual = [file for file in touched if file not in usual]
    repeated = _repeated(bench, before, ran, unusual) if unusual and not bench.should_stop() else []
    output = usual + [file for file in repeated if file.old is None]
    rewritten = [path for file in repeated if file.old for path in file.paths]
    learnt = {file.path: fingerprint(root / file.path) if language_of(file.path) else None for file in output}
    bench.memory.learn(generated=known | learnt)
    if unwanted := rewritten + [path for file in output if leave_nothing for path in file.paths]:
        bench.trees.save(SAVED_REF, after, "The checkout as the checks left it")
        bench.trees.restore(after, bench.trees.overlay(after, before, unwanted))
    if rewritten:
        notes.append(tr("The checks rewrote {files}; cockpit put that back.", files=", ".join(rewritten[:5])))
    if edited := [file.path for file in unusual if file not in repeated]:
        notes.append(tr("Changed while the checks ran, and not judged: {files}", files=", ".join(edited[:5])))


def _repeated(bench: Bench, tree: str, checks: Sequence[Check], files: list[FileChange]) -> list[FileChange]:
    bench.on_progress(tr("finding out what the checks write"))
    with replica_of(bench.trees, tree, tree) as replica:
        before = [fingerprint(replica.root / file.path) for file in files]
        for check in checks:
            bench.run_inside(replica, check)
        return [file for file, old in zip(files, before, strict=True) if fingerprint(replica.root / file.path) != old]
