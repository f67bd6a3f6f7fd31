"""What the checks leave in the checkout, which is neither an agent's work nor the user's."""

import os
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from cockpit.copies.ignored_kinds import is_by_product, is_cache
from cockpit.evidence.checks.bench import Bench
from cockpit.evidence.checks.comparing import listing
from cockpit.evidence.checks.memory import fingerprint
from cockpit.evidence.file_kinds import FileKind
from cockpit.text.messages import tr
from cockpit.text.source import language_of
from cockpit.workspace.changes import Change, FileChange
from cockpit.workspace.replacements import Replacement
from cockpit.workspace.settings import Check


@dataclass
class Disturbance:
    """What changed in the checkout while checks ran."""

    notes: list[str] = field(default_factory=list)
    edited: bool = False
    """Somebody other than the checks changed files."""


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
def tidying(bench: Bench, ran: Sequence[Check], *, puts_back: bool) -> Iterator[Disturbance]:
    """Learn what the checks in `ran` write in the checkout. With `puts_back`, undo what they alone rewrote."""
    before, ignored, standing = bench.trees.snapshot(), bench.ignored.files, generated(bench)
    disturbance, finished = Disturbance(), False
    try:
        yield disturbance
        finished = True
    finally:
        if ran or (finished and not puts_back):
            created = bench.ignored.files.keys() - ignored.keys()
            bench.memory.learn(generated_ignored=bench.memory.habits.generated_ignored | created)
            after = bench.trees.snapshot()
            files = [file for file in Change(bench.git, before, after).files if not bench.is_bookkeeping(file.path)]
            usual = [file for file in files if ran and (_is_expected(bench, file, ran) or file.path in standing)]
            unusual = [file for file in files if file not in usual]
            # The person may be editing meanwhile. What the checks also do in a copy is not the person's.
            repeated = _repeated(bench, before, ran, unusual) if ran and unusual and finished else []
            _learn(bench, usual + [file for file in repeated if file.old is None])
            if rewritten := [path for file in repeated if file.old for path in file.paths]:
                disturbance.notes += (_put_back if puts_back else _leave)(bench, before, after, rewritten)
            if edited := [file.path for file in unusual if file not in repeated]:
                disturbance.edited = True
                disturbance.notes.append(
                    tr("Changed while the checks ran, and not judged: {files}", files=listing(edited))
                )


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


def _put_back(bench: Bench, before: str, after: str, paths: list[str]) -> list[str]:
    bench.trees.replace(after, bench.trees.overlay(after, before, paths), "after-checks")
    return [tr("The checks rewrote {files}; cockpit put that back.", files=listing(paths))]


def _leave(bench: Bench, before: str, after: str, paths: list[str]) -> list[str]:
    saved = bench.trees.save_by_content("before-checks", before, filter(None, [bench.git.head()]))
    note = tr("The checks rewrote {files} in your checkout.", files=listing(paths))
    return [note, Replacement(kind="files", files=tuple(paths), saved=saved.revision).lines[-1]]


def _repeated(bench: Bench, tree: str, checks: Sequence[Check], files: list[FileChange]) -> list[FileChange]:
    """Those that the checks leave in a copy just as they are on disk, or that they write anew each time."""
    bench.on_progress(tr("finding out what the checks write"))
    first = _written_in_copy(bench, tree, checks, files)
    same = {path for path, content in first.items() if content == _content(bench.project.root / path)}
    unlike = [file for file in files if file.old and file.path in first.keys() - same]
    second = _written_in_copy(bench, tree, checks, unlike) if unlike else {}
    varying = {path for path, content in second.items() if content != first[path]}
    return [file for file in files if file.path in same | varying or (file.path in first and not file.old)]


def _written_in_copy(
    bench: Bench, tree: str, checks: Sequence[Check], files: list[FileChange]
) -> dict[str, str | None]:
    with bench.copy(tree) as copy:
        before = {file.path: _content(copy.root / file.path) for file in files}
        for check in checks:
            bench.run_inside(copy, check)
        after = {path: _content(copy.root / path) for path in before}
        return {path: text and copy.relocation.back(text) for path, text in after.items() if text != before[path]}


def _content(file: Path) -> str | None:
    return os.fsdecode(file.read_bytes()) if file.is_file() else None
