"""Where a given test may be put. It only ever becomes a new file among the project's tests."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.base.messages import tr
from cockpit.base.secrets import secrets_in
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.shown.records import GivenTest

_MOST_CHARS = 20_000
_PLAIN_PART = re.compile(r"\w[\w.+@ -]{0,120}")
# A runner finds its tests by these endings, so a number goes before them.
_ENDING = re.compile(r"(?:[._-](?:test|spec)s?)?(?:\.\w+)?$")
_LOADED_WITH_OTHERS = re.compile(r"(?:__init__|conftest|sitecustomize|mod|setup(?:Tests)?)\.\w+")


class Misplaced(Exception):
    """The test may not be run, for this reason."""


class Placer:
    def __init__(self, check_runner: CheckRunner, tree: str, reserved: Iterable[GivenTest] = ()) -> None:
        """The `reserved` tests are about to join the work."""
        self._runner, self._tree = check_runner, tree
        self._files = {path.casefold() for path in check_runner.git.files(tree)}
        self._placed = {test.path.casefold(): test for test in reserved}

    def place(self, given: GivenTest) -> GivenTest:
        """Under another name, if a different file has its own. Raises `Misplaced`."""
        root = str(self._runner.project.root)
        wanted = given.path.strip().removeprefix(f"{root}/").removeprefix("./")
        if not given.content.strip():
            raise Misplaced(tr("It has no `content`. Give the whole text of the file."))
        if len(given.content) > _MOST_CHARS:
            raise Misplaced(tr("It is longer than {count} characters.", count=_MOST_CHARS))
        if secrets_in(given.content):
            raise Misplaced(tr("It holds what looks like a secret. Use a value that is plainly made up."))
        if f"{root}/" in given.content:  # it would reach out of the private copy
            raise Misplaced(tr("It names the project's folder. Use relative paths."))
        self._require_allowed(wanted)
        test = GivenTest(path=wanted, content=given.content.removesuffix("\n") + "\n")
        for number in count(2):
            if self._is_free_for(test):
                break
            test = test.model_copy(update={"path": _ENDING.sub(rf"_{number}\g<0>", wanted, count=1)})
        self._require_allowed(test.path)
        self._placed[test.path.casefold()] = test
        return test

    def _require_allowed(self, path: str) -> None:
        runner, file = self._runner, PurePosixPath(path)
        is_plain = all(map(_PLAIN_PART.fullmatch, path.split("/")))
        under_a_file = any(str(parent).casefold() in self._files for parent in file.parents)
        if not is_plain or under_a_file or runner.project.behind_links(path) != path:
            raise Misplaced(tr("Its `path` must be a plain path inside the project, relative to its top."))
        if _LOADED_WITH_OTHERS.fullmatch(file.name) or runner.kinds.of(path) not in (FileKind.TEST, FileKind.TEST_DATA):
            raise Misplaced(tr("Its `path` must name a new file of tests, and no source or set-up of other tests."))
        is_ignored = runner.git.attempt("check-ignore", "--quiet", "--no-index", "--", path).returncode == 0
        if is_ignored or GitIgnoreSpec.from_lines(runner.settings.protected).match_file(path):
            raise Misplaced(tr("Its `path` is protected, or ignored by git."))

    def _is_free_for(self, test: GivenTest) -> bool:
        name = test.path.casefold()
        if name in self._placed:
            return self._placed[name] == test
        if name in self._files:
            return self._runner.git.read(self._tree, test.path) == test.data
        return not os.path.lexists(self._runner.project.root / test.path)
