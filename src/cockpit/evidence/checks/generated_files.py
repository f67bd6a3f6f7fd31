"""What the checks leave in the checkout, which is neither an agent's work nor the user's."""

import os
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from cockpit.base.messages import tr
from cockpit.copies.ignored_kinds import is_by_product, is_cache
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.comparing import name_list
from cockpit.evidence.checks.result_cache import fingerprint
from cockpit.evidence.file_kinds import FileKind
from cockpit.git.changes import Change, FileChange
from cockpit.git.replacements import Replacement
from cockpit.languages import is_understood
from cockpit.project.settings import Check


@dataclass
class Disturbance:
    """What changed in the checkout while checks ran."""

    notes: list[str] = field(default_factory=list)
    edited: bool = False
    """Somebody other than the checks changed files."""


class GeneratedFiles(Set[str]):
    """Paths that git sees. Caches count whoever ran the tool, since an agent runs the tests too.

    Finding the untracked caches takes a walk through the checkout, so it waits until one is asked about.
    """

    _from_iterable = set

    def __init__(self, check_runner: CheckRunner) -> None:
        self._git, root, learnt = check_runner.git, check_runner.project.root, check_runner.cache.observed.generated
        self._known = {path for path, content in learnt.items() if content in (None, fingerprint(root / path))}

    def __contains__(self, path: object) -> bool:
        return path in self._known or (isinstance(path, str) and is_cache(path) and path in self._all)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> set[str]:
        untracked = self._git.fields("ls-files", "-z", "--others", "--exclude-standard")
        return self._known | set(filter(is_cache, untracked))


@contextmanager
def tidying(check_runner: CheckRunner, ran: Sequence[Check], *, puts_back: bool) -> Iterator[Disturbance]:
    """Learn what the checks in `ran` write in the checkout. With `puts_back`, undo what they alone rewrote."""
    before, ignored, known = check_runner.trees.snapshot(), check_runner.ignored.files, GeneratedFiles(check_runner)
    disturbance, finished = Disturbance(), False
    try:
        yield disturbance
        finished = True
    finally:
        if ran or (finished and not puts_back):
            created = check_runner.ignored.files.keys() - ignored.keys()
            check_runner.cache.learn(generated_ignored=check_runner.cache.observed.generated_ignored | created)
            after = check_runner.trees.snapshot()
            changed = Change(check_runner.git, before, after).files
            files = [file for file in changed if not check_runner.is_bookkeeping(file.path)]
            usual = [file for file in files if ran and (_is_expected(check_runner, file, ran) or file.path in known)]
            unusual = [file for file in files if file not in usual]
            # The person may be editing meanwhile. What the checks also do in a copy is not the person's.
            repeated = _repeated(check_runner, before, ran, unusual) if ran and unusual and finished else []
            _learn(check_runner, usual + [file for file in repeated if file.old is None])
            if rewritten := [path for file in repeated if file.old for path in file.paths]:
                disturbance.notes += (_put_back if puts_back else _leave)(check_runner, before, after, rewritten)
            if edited := name_list(file.path for file in unusual if file not in repeated):
                disturbance.edited = True
                disturbance.notes.append(tr("Changed while the checks ran, and not judged: {files}", files=edited))


def _is_expected(check_runner: CheckRunner, file: FileChange, ran: Sequence[Check]) -> bool:
    reports = [PurePosixPath(check.cwd, check.report) for check in ran if check.report]
    made_before = file.old is None and file.path in check_runner.cache.observed.generated
    return made_before or is_by_product(file.path) or any(map(PurePosixPath(file.path).is_relative_to, reports))


def _learn(check_runner: CheckRunner, output: list[FileChange]) -> None:
    """Code, a snapshot or a lock file becomes somebody's work as soon as it is edited."""

    def content(path: str) -> str | None:
        may_be_work = is_understood(path) or check_runner.kinds.of(path) is not FileKind.SOURCE
        return fingerprint(check_runner.project.root / path) if may_be_work and not is_cache(path) else None

    cache = check_runner.cache
    cache.learn(generated=cache.observed.generated | {file.path: content(file.path) for file in output})


def _put_back(check_runner: CheckRunner, before: str, after: str, paths: list[str]) -> list[str]:
    check_runner.trees.replace(after, check_runner.trees.overlay(after, before, paths), "after-checks")
    return [tr("The checks rewrote {files}; cockpit put that back.", files=name_list(paths))]


def _leave(check_runner: CheckRunner, before: str, after: str, paths: list[str]) -> list[str]:
    saved = check_runner.trees.save_by_content("before-checks", before, filter(None, [check_runner.git.head()]))
    note = tr("The checks rewrote {files} in your checkout.", files=name_list(paths))
    return [note, Replacement(kind="files", files=tuple(paths), saved=saved.revision).lines[-1]]


def _repeated(check_runner: CheckRunner, tree: str, ran: Sequence[Check], files: list[FileChange]) -> list[FileChange]:
    """Those that the checks leave in a copy just as they are on disk, or that they write anew each time."""
    check_runner.on_progress(tr("finding out what the checks write"))
    first = _written_in_copy(check_runner, tree, ran, files)
    same = {path for path, content in first.items() if content == _content(check_runner.project.root / path)}
    unlike = [file for file in files if file.old and file.path in first.keys() - same]
    second = _written_in_copy(check_runner, tree, ran, unlike) if unlike else {}
    varying = {path for path, content in second.items() if content != first[path]}
    return [file for file in files if file.path in same | varying or (file.path in first and not file.old)]


def _written_in_copy(
    check_runner: CheckRunner, tree: str, checks: Sequence[Check], files: list[FileChange]
) -> dict[str, str | None]:
    with check_runner.copy(tree) as copy:
        before = {file.path: _content(copy.root / file.path) for file in files}
        for check in checks:
            check_runner.run_inside(copy, check)
        after = {path: _content(copy.root / path) for path in before}
        return {path: text and copy.relocation.back(text) for path, text in after.items() if text != before[path]}


def _content(file: Path) -> str | None:
    return os.fsdecode(file.read_bytes()) if file.is_file() else None
