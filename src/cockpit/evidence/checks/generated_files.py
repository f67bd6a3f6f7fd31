"""What the checks leave in the checkout: output, which is nobody's work, and tracked files that they regenerate."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from cockpit.base.files import file_clock
from cockpit.base.messages import tr
from cockpit.base.records import Record
from cockpit.base.short_lists import name_list
from cockpit.base.side_files import read_cache, write_record
from cockpit.copies.ignored_kinds import is_by_product, is_cache
from cockpit.evidence.checks.check_runner import CheckRunner, Writing
from cockpit.evidence.checks.snapshot_files import is_snapshot_file
from cockpit.evidence.checks.written_text import in_tree, on_disk, says_the_same, with_written, without_times
from cockpit.evidence.file_kinds import FileKind
from cockpit.git.changes import Change
from cockpit.git.gateway import ABSENT
from cockpit.git.replacements import Replacement
from cockpit.languages import is_understood
from cockpit.project.paths import PROGRESS_FILE, SETTINGS_FILE
from cockpit.project.settings import Check

_UNDER_WAY = "under-way.json"


class _UnderWay(Record):
    """The checkout when a round of checks began."""

    head: str | None
    disk: str


@dataclass
class Disturbance:
    """What changed in the checkout while checks ran."""

    notes: list[str] = field(default_factory=list)
    edited: bool = False
    """Somebody other than the checks changed files."""
    regenerated: str | None = None
    """The tree with the regenerated files that were left on disk."""
    writers: Sequence[Check] = ()


class GeneratedFiles(Set[str]):
    """Paths that git sees. Caches count whoever ran the tool, since an agent runs the tests too.

    Finding the untracked caches takes a walk through the checkout, so it waits until one is asked about.
    """

    _from_iterable = set

    def __init__(self, check_runner: CheckRunner) -> None:
        self._git, root, learnt = check_runner.git, check_runner.project.root, check_runner.cache.observed.generated
        self._known = {path for path, content in learnt.items() if content is None or _still_is(root / path, content)}

    def __contains__(self, path: object) -> bool:
        return path in self._known or (isinstance(path, str) and is_cache(path) and path in self._all)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> set[str]:
        untracked = self._git.paths("ls-files", "-z", "--others", "--exclude-standard")
        return self._known | set(filter(is_cache, untracked))


def without_output(check_runner: CheckRunner, base: str, tree: str) -> str:
    """A once-generated file that has changed is work, unless the checks write just that: agents run them too."""
    learnt, root, trees = check_runner.cache.observed.generated, check_runner.project.root, check_runner.trees
    changed = {path: old for path, (old, _) in check_runner.git.compare(base, tree).items() if learnt.get(path)}
    new = [path for path, old in changed.items() if old.mode == ABSENT and not _still_is(root / path, learnt[path])]
    # Code, test data and lock files belong in the commit, whoever ran the tool.
    data = [path for path in new if check_runner.kinds.of(path) is FileKind.SOURCE and not is_understood(path)]
    checks = check_runner.settings.checks
    written = check_runner.writing(checks, trees.overlay(tree, base, data), data).files if data else {}
    output = [path for path, text in written.items() if says_the_same(text, on_disk(root / path))]
    check_runner.cache.learn(generated={path: content for path, content in learnt.items() if path not in new})
    _learn(check_runner, output)
    return trees.overlay(tree, base, output)


def unsteady(check_runner: CheckRunner, tree: str, first: Writing) -> set[str]:
    """Of what checks wrote on `tree`, the files that they write otherwise each time, or cannot run on again."""
    git = check_runner.git
    changed = {path: text for path, text in first.files.items() if not says_the_same(text, in_tree(git, tree, path))}
    if not changed:
        return set(first.files)
    second = check_runner.writing(first.checks, with_written(check_runner.trees, tree, changed), changed)
    if any(check not in first.failed for check in second.failed if check in first.checks):
        return set(first.files)
    varying = {path for path, text in second.files.items() if not says_the_same(text, changed[path])}
    return varying | (first.files.keys() - changed.keys())


def is_report(path: str, checks: Iterable[Check]) -> bool:
    """What tools are known to write anew each time. A `.log` may as well be a project's own data."""
    reports = [PurePosixPath(check.cwd, check.report) for check in checks if check.report]
    is_usual = is_cache(path) or (is_by_product(path) and not path.endswith(".log"))
    return is_usual or any(map(PurePosixPath(path).is_relative_to, reports))


@contextmanager
def tidying(
    check_runner: CheckRunner,
    tree: str,
    ran: Sequence[Check],
    *,
    puts_back: bool,
    keeps: Callable[[Sequence[Check]], bool],
) -> Iterator[Disturbance]:
    """Learn what the checks in `ran` write in the checkout, whose work is `tree`.

    What they regenerate stays if `keeps` says so of its writers. With `puts_back`, other rewrites are undone.
    """
    tidier, finished = _Tidier(check_runner, tree, ran), False
    note = check_runner.folder / _UNDER_WAY
    if puts_back:
        write_record(note, _UnderWay(head=check_runner.git.head(), disk=tidier.before), durable=False)
    try:
        yield tidier.disturbance
        finished = True
    finally:
        if ran or (finished and not puts_back):
            tidier.tidy(_put_back if puts_back else _leave, keeps, finished=finished)
    note.unlink(missing_ok=True)


def was_cut_short(folder: Path) -> bool:
    """Whether a stop or a crash ended the last round whose logs are in `folder`."""
    return (folder / _UNDER_WAY).exists()


def tidy_afterwards(check_runner: CheckRunner) -> None:
    """Put back what the checks of a round that was cut short rewrote. Else it would pass for the person's edit."""
    note, git = check_runner.folder / _UNDER_WAY, check_runner.git
    began = read_cache(note, _UnderWay)
    if began and began.head == git.head() and git.resolve(began.disk, "tree"):
        tidier = _Tidier(check_runner, began.disk, check_runner.settings.checks)
        tidier.before = began.disk
        tidier.tidy(_put_back, lambda writers: False, finished=True)
    note.unlink(missing_ok=True)


class _Tidier:
    def __init__(self, check_runner: CheckRunner, tree: str, ran: Sequence[Check]) -> None:
        self.check_runner, self.tree, self.ran = check_runner, tree, ran
        self.began_ns = file_clock(check_runner.project.checkout_dir)
        self.before, self.ignored = check_runner.trees.snapshot(), check_runner.ignored.files
        self.known, self.disturbance = GeneratedFiles(check_runner), Disturbance()

    def tidy(
        self,
        deal_with: Callable[[CheckRunner, str, str, list[str]], list[str]],
        keeps: Callable[[Sequence[Check]], bool],
        *,
        finished: bool,
    ) -> None:
        check_runner, disturbance, git = self.check_runner, self.disturbance, self.check_runner.git
        created = check_runner.ignored.files.keys() - self.ignored.keys()
        check_runner.cache.learn(generated_ignored=check_runner.cache.observed.generated_ignored | created)
        after = check_runner.trees.snapshot()
        new = {path for path, (old, _) in git.compare(self.before, after).items() if old.mode == ABSENT}
        unusual = self._unusual(after, new)
        # The person may be editing meanwhile. What the checks also do in a copy is not the person's.
        writing = self._in_a_copy(unusual) if self.ran and unusual and finished else Writing()
        varying = unsteady(check_runner, self.before, writing)
        root = check_runner.project.root
        same = {path for path, text in writing.files.items() if says_the_same(text, on_disk(root / path))}
        theirs = same | varying | (new & writing.files.keys())
        output = {path for path in theirs & new if path in varying or not self._belongs_in_a_commit(path)}
        _learn(check_runner, output, varying)
        if edited := name_list(
            path for path in unusual if path not in theirs and not check_runner.is_bookkeeping(path)
        ):
            disturbance.edited = True
            disturbance.notes.append(tr("Changed while the checks ran, and not judged: {files}", files=edited))
        left_alone = git.compare(self.tree, self.before)
        kept = {path for path in same - varying - output if path not in left_alone}
        kept = {path for path in kept if not check_runner.is_bookkeeping(path)}
        if kept and not edited and keeps(writing.checks):
            disturbance.regenerated = check_runner.trees.overlay(self.tree, after, kept)
            disturbance.writers = writing.checks
        if rewritten := sorted(theirs - output - (kept if disturbance.regenerated else set())):
            disturbance.notes += deal_with(check_runner, self.before, after, rewritten)

    def _unusual(self, after: str, new: Collection[str]) -> list[str]:
        """The changed files that are not known to be output."""
        check_runner, learnt = self.check_runner, self.check_runner.cache.observed.generated
        paths = Change(check_runner.git, self.before, after).paths
        reports = {path for path in paths if is_report(path, self.ran)}
        made_before = {path for path in paths if path in self.known or (path in new and path in learnt)}
        usual = reports | made_before if self.ran else set()
        _learn(check_runner, usual, reports | {path for path in made_before if learnt.get(path) is None})
        # People save tasks all the time. A formatter that rewrites one is found only along with other files.
        own = [path for path in paths if path not in usual and not check_runner.is_bookkeeping(path)]
        in_force = own or {check_runner.plan_path, SETTINGS_FILE, PROGRESS_FILE}.intersection(paths)
        return [path for path in paths if path not in usual] if in_force else []

    def _in_a_copy(self, paths: list[str]) -> Writing:
        root = self.check_runner.project.root
        return self.check_runner.writing(self.ran, self.before, paths, {path: on_disk(root / path) for path in paths})

    def _belongs_in_a_commit(self, path: str) -> bool:
        """A new snapshot, or new code beside tracked code that the checks write too."""
        if is_snapshot_file(self.check_runner.kinds, path):
            return True
        return is_understood(path) and PurePosixPath(path).parent in self._folders_of_generated_code

    @cached_property
    def _folders_of_generated_code(self) -> set[PurePosixPath]:
        root, code = self.check_runner.project.root, filter(is_understood, self.check_runner.git.files(self.tree))
        written = (path for path in code if (root / path).exists() and (root / path).stat().st_mtime_ns > self.began_ns)
        return {PurePosixPath(path).parent for path in written}


def _learn(check_runner: CheckRunner, output: Iterable[str], varying: Collection[str] = ()) -> None:
    """Unless it varies by itself, a file becomes somebody's work as soon as it is edited."""
    root, cache = check_runner.project.root, check_runner.cache
    learnt = {path: None if path in varying else f"{_status(root / path)}:{_hash(root / path)}" for path in output}
    cache.learn(generated=cache.observed.generated | learnt)


def _still_is(file: Path, fingerprint: str | None) -> bool:
    """The status spares reading a file that nobody has touched."""
    status, _, content = (fingerprint or "").rpartition(":")
    return status == _status(file) or content == _hash(file)


def _status(file: Path) -> str:
    return f"{(status := file.stat()).st_size} {status.st_ctime_ns}" if file.is_file() else "none"


def _hash(file: Path) -> str:
    text = without_times(on_disk(file))
    return "" if text is None else hashlib.sha256(os.fsencode(text)).hexdigest()


def _put_back(check_runner: CheckRunner, before: str, after: str, paths: list[str]) -> list[str]:
    check_runner.trees.replace(after, check_runner.trees.overlay(after, before, paths), "after-checks")
    return [tr("The checks rewrote {files}; cockpit put that back.", files=name_list(paths))]


def _leave(check_runner: CheckRunner, before: str, after: str, paths: list[str]) -> list[str]:
    saved = check_runner.trees.save_by_content("before-checks", before, filter(None, [check_runner.git.head()]))
    note = tr("The checks rewrote {files} in your checkout.", files=name_list(paths))
    return [note, Replacement(kind="files", files=tuple(paths), saved=saved.revision).lines[-1]]
