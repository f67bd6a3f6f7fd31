"""Tracked files that the checks regenerate. They are judged, and committed, as the checks leave them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from cockpit.base.messages import tr
from cockpit.base.records import Record
from cockpit.base.short_lists import name_list
from cockpit.base.side_files import read_cache, write_record
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.snapshot_files import expectations
from cockpit.evidence.checks.written_text import in_tree, says_the_same, with_written
from cockpit.evidence.judgement import Judgement, Terms
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.settings import Check


class _History(Record):
    """Of one session, so that a later attempt or a resumed run still knows who wrote what."""

    versions: dict[str, tuple[str, ...]] = {}
    """The blobs of each path: what the checks found there, and then each that they left."""
    snapshots: frozenset[str] = frozenset()
    writers: frozenset[str] = frozenset()


def note_regenerated(check_runner: CheckRunner, tree: str, regenerated: str, writers: Sequence[Check]) -> None:
    history = _read(check_runner)
    versions, snapshots = dict(history.versions), set(history.snapshots)
    for path, (old, new) in check_runner.git.compare(tree, regenerated).items():
        if versions.get(path, ("",))[-1] != old.id:
            versions[path] = (old.id,)
            snapshots.discard(path)
        versions[path] += (new.id,)
    for file in Change(check_runner.git, tree, regenerated).files:
        before, after = expectations(check_runner.kinds, file)
        snapshots |= {file.path} if set(after) - set(before) else set()
    names = history.writers | {check.name for check in writers}
    history = _History(versions=versions, snapshots=frozenset(snapshots), writers=names)
    write_record(check_runner.folder / "regenerated.json", history)


class Regenerated:
    """The files of a change that are as the checks left them."""

    def __init__(self, check_runner: CheckRunner, base: str, tree: str) -> None:
        self._check_runner, self._base, self._tree = check_runner, base, tree
        self._history = history = _read(check_runner)
        known = {path: pair for path, pair in check_runner.git.compare(base, tree).items() if path in history.versions}
        self.paths = [path for path, (_, new) in known.items() if new.id == history.versions[path][-1]]
        self.by_checks_alone = [path for path in self.paths if known[path][0].id in history.versions[path]]
        self.snapshots = [path for path in self.paths if path in history.snapshots]

    @cached_property
    def base(self) -> str:
        """As the checks leave it too: what was stale before the change is not held against it."""
        check_runner, trees = self._check_runner, self._check_runner.trees
        writers = [check for check in check_runner.settings.checks if check.name in self._history.writers]
        if not (self.by_checks_alone and writers):
            return self._base
        written = check_runner.writing(writers, self._base, self.by_checks_alone).files
        same = [path for path, text in written.items() if says_the_same(text, in_tree(trees.git, self._tree, path))]
        return trees.overlay(with_written(trees, self._base, written), self._tree, same)

    def in_scope(self, terms: Terms) -> Terms:
        listed = terms.listed_paths
        return (
            replace(terms, listed_paths=(*listed, *(f"/{path}" for path in self.by_checks_alone))) if listed else terms
        )

    def softened(self, part: Judgement) -> Judgement:
        """No agent can keep a check from writing a protected file, so the person decides."""
        found = [
            each.model_copy(update={"severity": Severity.DOUBT})
            if each.kind is FindingKind.PROTECTED_FILE and each.file in self.by_checks_alone
            else each
            for each in part.findings
        ]
        return part.model_copy(update={"findings": tuple(found)})


def regenerated_note(paths: Sequence[str], terms: Terms) -> str:
    files = name_list(paths)
    if terms.in_run:
        return tr("The checks regenerated {files}, and that is part of the change.", files=files)
    return tr("Stale, and judged as the checks regenerate it: {files}. Run them before you commit.", files=files)


def _read(check_runner: CheckRunner) -> _History:
    return read_cache(check_runner.folder / "regenerated.json", _History) or _History()
