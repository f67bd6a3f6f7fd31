"""Exclusions from coverage that hide none of the product."""

import re
from functools import cached_property

from pathspec import GitIgnoreSpec

from cockpit.evidence.development_scripts import DevelopmentFiles
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdits
from cockpit.languages import is_understood

# What coverage.py's manual suggests: lines that no test could run.
_NEVER_RUNS = re.compile(
    r"pragma: no cover|if (?:\W*t(?:yping)?\W+)?TYPE_CHECKING:?|if __name__ ?== ?.__main__.:?|raise NotImplementedError"
    r"|@\(?(?:(?:abc|t|typing)\W+)?(?:abstractmethod|overload)|def __repr__"
    r"|(?:\^\\s\*)?(?:\\\.){3}\$?|class .*Protocol\\\):"
)
_PLAIN_PATTERN = re.compile(r"[\w.*/-]+")
_MOST_SCRIPTS = 30


class CoverageExclusions:
    def __init__(self, edits: FileEdits) -> None:
        self._git, self._tree, self._kinds = edits.change.git, edits.change.tree, edits.kinds

    def is_harmless(self, exclusion: str) -> bool:
        """It names lines that never run, or files of which each is a test, a tool or a development script."""
        if _NEVER_RUNS.fullmatch(exclusion):
            return True
        if not _PLAIN_PATTERN.fullmatch(exclusion):
            return False
        # Tools differ in where a pattern is anchored, so it is taken to match at any depth.
        spec = GitIgnoreSpec.from_lines([f"**/{re.sub(r'^(?:[.*]*/)+', '', exclusion)}"])
        files = list(spec.match_files(self._code))
        source = [path for path in files if self._kinds.of(path) is FileKind.SOURCE]
        is_script = DevelopmentFiles(self._git, self._tree, self._kinds).is_script
        return bool(files) and len(source) <= _MOST_SCRIPTS and all(map(is_script, source))

    @cached_property
    def _code(self) -> list[str]:
        return list(filter(is_understood, self._git.files(self._tree)))
