"""Find a reported test in the project's files. Reports seldom say where it is, so this goes by its name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import PurePosixPath
from weakref import WeakValueDictionary

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.file_kinds import FileKinds
from cockpit.evidence.tree_text import occurrences, text_of
from cockpit.git.gateway import Git
from cockpit.languages import all_languages, is_understood, language_of, read_source
from cockpit.languages.common.source_file import Declaration, SourceFile, whole_word

_MOST_SEARCHED = 40


@dataclass(frozen=True)
class TestLocation:
    path: str
    line: int | None = None
    lines: range = range(0)
    """The whole test, with its decorators."""
    text: str = ""
    name: str = ""


def function_of(case: ReportedTest) -> str:
    """The name as it stands in the file: without parameters, suites or modules."""
    names = (language.function_name(case.group, case.name) for language in all_languages())
    return next(filter(None, names), None) or re.split(r" > |::", case.name)[-1]


def possible_titles(name: str) -> list[str]:
    """Some runners join the titles of the suites to the test's with spaces."""
    words = name.split(" ")
    return [" ".join(words[start:]) for start in range(len(words))]


# Most files are the same in the trees before and after a change, and need be parsed only once.
_in_use: WeakValueDictionary[tuple[str, str], SourceFile] = WeakValueDictionary()


class Locator:
    def __init__(self, git: Git, tree: str, kinds: FileKinds, likely: Iterable[str] = ()) -> None:
        """`likely` files are searched first when a report names none."""
        self._git, self._tree, self._kinds = git, tree, kinds
        self._likely = list(filter(is_understood, likely))
        self._sources: dict[str, SourceFile] = {}
        self._declared: dict[str, dict[str, list[Declaration]]] = {}
        self._places: dict[tuple[str, str, str], TestLocation | None] = {}

    def find(self, case: ReportedTest, *, anywhere: bool = False) -> TestLocation | None:
        """Without `anywhere`, a test whose report names no file is looked for in the likely ones only."""
        key = case.group, case.id.removesuffix(case.name), function_of(case)
        if key not in self._places:
            named = self.files_of(case)
            whole = TestLocation(named[0]) if len(named) == 1 else None
            self._places[key] = whole if case.is_whole_file else self._search(case, named or self._likely) or whole
        if anywhere and not self._places[key]:
            return self._search(case, self._holding(case))
        return self._places[key]

    def files_of(self, case: ReportedTest) -> list[str]:
        """The files that the report's name for a file, a module or a class can mean."""
        if case.path and (told := self._by_place.get(case.path)):
            return told
        name = case.group or case.name
        endings = (ending for language in all_languages() for ending in language.files_named(name))
        found = map(self._by_ending.get, (name.removeprefix("./"), *endings))
        return next(filter(None, found), [])

    def source(self, path: str) -> SourceFile:
        if path not in self._sources:
            text = text_of(self._git, self._tree, path)
            self._sources[path] = _in_use.setdefault((path, text), read_source(path, text))
        return self._sources[path]

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(filter(is_understood, self._git.files(self._tree)), key=len):
            parts = path.split("/")
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(path)
        return found

    @cached_property
    def _by_place(self) -> dict[str, list[str]]:
        """Each file under its own path, and each file of tests under its folder's too."""
        found = defaultdict(list)
        for path in filter(is_understood, self._git.files(self._tree)):
            found[path].append(path)
            if language_of(path).compiles_tests_by_folder and self._kinds.may_hold_tests(path):
                found[f"{PurePosixPath(path).parent}/"].append(path)
        return found

    def _holding(self, case: ReportedTest) -> list[str]:
        words = function_of(case).split() or [""]
        return list(filter(self._kinds.may_hold_tests, occurrences(self._git, self._tree, words[-1])))[:_MOST_SEARCHED]

    def _search(self, case: ReportedTest, paths: list[str]) -> TestLocation | None:
        name = function_of(case)
        names = [name] if case.group else possible_titles(name)
        for title, path in product(names, paths):
            if found := self._declarations(path).get(title):
                # Classes and suites often hold tests of the same name.
                test = max(found, key=lambda each: _owner_fits(each.owner, case))
                text = "\n".join(self.source(path).lines[test.lines.start - 1 : test.lines.stop - 1])
                return TestLocation(path, test.line, test.lines, text, test.name)
        return None

    def _declarations(self, path: str) -> dict[str, list[Declaration]]:
        if path not in self._declared:
            self._declared[path] = defaultdict(list)
            # From a copy, so that the syntax trees of a large suite are not all kept.
            for declaration in read_source(path, self.source(path).text).declarations():
                self._declared[path][declaration.name].append(declaration)
        return self._declared[path]


def _owner_fits(owner: str, case: ReportedTest) -> int:
    """How late in the test's id the owner is named. Having no owner fits better than having another."""
    named = [match.end() for match in re.finditer(whole_word(owner), case.id)] if owner else [0]
    return max(named, default=-1)
