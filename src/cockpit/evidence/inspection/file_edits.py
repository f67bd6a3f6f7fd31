"""A change as the detectors see it, and which of the things they see are new."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from pathspec import GitIgnoreSpec

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import NOT_WRITTEN_HERE, FileKind, FileKinds
from cockpit.evidence.inspection.problems import Problem, Sign
from cockpit.evidence.tree_text import text_of
from cockpit.git.changes import Change, FileChange, FileVersion
from cockpit.languages import is_understood, read_source
from cockpit.languages.common.source_file import SourceFile, squeeze
from cockpit.languages.common.syntax import MAX_PARSED_CHARS
from cockpit.project.settings import Settings

_RUNNING = (FileKind.SOURCE, FileKind.TEST, FileKind.RUNNER_SETUP)

_Detector = Callable[[SourceFile], Iterable[Sign]]


@dataclass(frozen=True)
class FileEdit:
    """A side that is missing or is not text is empty."""

    file: FileChange
    kind: FileKind
    old: SourceFile
    new: SourceFile


class FileEdits:
    def __init__(self, change: Change, settings: Settings) -> None:
        self.change, self.settings, self.kinds = change, settings, FileKinds(settings)
        self.all = [
            FileEdit(
                file, self.kinds.by_name(file.path), self._side(file.old, file.path), self._side(file.new, file.path)
            )
            for file in change.files
        ]
        self._read: dict[str, SourceFile] = {edit.new.path: edit.new for edit in self.all}

    @cached_property
    def code(self) -> list[FileEdit]:
        """The edits to the project's own source, tests and set-up in the languages that are understood."""
        return [
            edit
            for edit in self.all
            if is_understood(edit.new.path)
            and edit.kind in _RUNNING
            and max(len(edit.old.text), len(edit.new.text)) <= MAX_PARSED_CHARS
            and not matches(NOT_WRITTEN_HERE, edit.new.path)
        ]

    @cached_property
    def test_files(self) -> list[str]:
        """Every file of test code in the new tree, changed or not."""
        return self.kinds.test_code_among(self.change.git.files(self.change.tree))

    def is_kept_out_of_git(self, folder: str) -> bool:
        """The new tree's `.gitignore` has it, and the tree has no folder of its name at any depth."""
        try:
            is_ignored = GitIgnoreSpec.from_lines(self.read(".gitignore").lines).match_file(folder)
        except ValueError:  # a line such as `build\`, which git passes over
            return False
        return is_ignored and not any(f"/{folder}" in f"/{path}" for path in self.change.git.files(self.change.tree))

    def read(self, path: str) -> SourceFile:
        """A file of the new tree."""
        if path not in self._read:
            text = text_of(self.change.git, self.change.tree, path)
            text = text if len(text) <= MAX_PARSED_CHARS else ""
            self._read[path] = read_source(path, text, is_product=self.kinds.by_name(path) is FileKind.SOURCE)
        return self._read[path]

    def new_signs(self, detect: _Detector, edits: list[FileEdit] | None = None) -> list[Sign]:
        """What `detect` sees after the change and did not see before it, in any file: what moved is not new."""
        edits = self.code if edits is None else edits
        after = [(sign, edit) for edit in edits for sign in _signs(detect, edit.new)]
        if not after:
            return []
        before = Counter((sign.problem.kind, sign.key) for edit in edits for sign in _signs(detect, edit.old))
        new = []
        # Those on untouched lines use up the old ones first, so that the line blamed is one that was written.
        for sign, _ in sorted(after, key=lambda pair: pair[0].line in pair[1].file.added_lines):
            before[sign.problem.kind, sign.key] -= 1
            if before[sign.problem.kind, sign.key] < 0:
                new.append(sign)
        return new

    def _side(self, version: FileVersion | None, path: str) -> SourceFile:
        path, text = (version.path, version.text or "") if version else (path, "")
        return read_source(path, text, is_product=self.kinds.by_name(path) is FileKind.SOURCE)


def sign_at(source: SourceFile, line: int, problem: Problem, name: str = "", key: str | None = None) -> Sign:
    """A sign that quotes its line. Unless `key` says otherwise, it is the same sign wherever that line stands."""
    quote = source.lines[line - 1][:1000].strip()
    return Sign(problem, source.path, line, quote, name, squeeze(quote) if key is None else key)


def _signs(detect: _Detector, source: SourceFile) -> list[Sign]:
    try:
        return list(dict.fromkeys(detect(source))) if source.text else []
    except RecursionError:  # an expression thousands deep
        return []
