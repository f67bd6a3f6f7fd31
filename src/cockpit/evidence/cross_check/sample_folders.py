"""Folders of test data that have a name of their own, such as `assets/` or `corpus/`."""

import re
from collections import defaultdict
from functools import cache, cached_property

from cockpit.evidence.file_kinds import FileKind, FileKinds, has_code_suffix
from cockpit.evidence.tree_text import occurrences
from cockpit.git.gateway import Git
from cockpit.languages import is_understood

_OF_A_TEST = re.compile(r"(?i)(?<![a-z])(?:tests?|expected|golden|results?|want)(?![a-z])")
_LEAST_SHARE = 0.25


class SampleFolders:
    """As the base has them, so that a change cannot make one of the product's files."""

    def __init__(self, git: Git, base: str, kinds: FileKinds) -> None:
        self._git, self._base, self._kinds = git, base, kinds
        self._is_one = cache(self._is_sample_folder)

    def hold(self, path: str) -> bool:
        top, _, rest = path.partition("/")
        return (
            bool(rest) and not has_code_suffix(path) and not self._kinds.is_declared_source(path) and self._is_one(top)
        )

    def _is_sample_folder(self, top: str) -> bool:
        """It has no code, its files are named as a test's are, and of all the code only tests name it."""
        names = self._names[top]
        count = sum(bool(_OF_A_TEST.search(name)) for name in names)
        if not count or count < _LEAST_SHARE * len(names) or any(map(has_code_suffix, names)):
            return False
        users = {
            self._kinds.of(path)
            for path in occurrences(self._git, self._base, top, as_word=True)
            if is_understood(path)
        }
        return FileKind.TEST in users and FileKind.SOURCE not in users

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        """Of the files under each folder at the top."""
        names = defaultdict(list)
        for path in self._git.files(self._base):
            names[path.partition("/")[0]].append(path.rpartition("/")[2])
        return names
