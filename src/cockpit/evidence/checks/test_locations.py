"""Find a reported test in the project's files. Reports seldom say where it is, so this goes by its name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import PurePosixPath

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.gateway import Git
from cockpit.languages.source import language_of

_MOST_SEARCHED = 40
_FUNCTION = re.compile(r"\b(?:(?:def|fn|func) |(?=class ))(?P<name>(?:class )?\w+)")
TITLE = re.compile(r"""\b(?:it|test)(?:\.\w+)*\s*\(\s*(["'`])(?P<name>(?:\\.|(?!\1)[^\\\n])*+)\1""")


@dataclass(frozen=True)
class TestLocation:
    path: str
    line: int | None = None
    lines: range = range(0)
    """The whole test, with its decorators."""
    text: str = ""


def function_of(case: ReportedTest) -> str:
    """The name as it stands in the file: without parameters, suites or modules."""
    if re.match(r"(?:Test|Example|Fuzz)\w*/", case.name):
        return case.name.partition("/")[0]
    if without_comments := re.fullmatch(r"(\w+)\[.*\]", case.name, re.DOTALL):
        return without_comments[1]
    return re.split(r" > |::", case.name)[-1]


class Locator:
    def __init__(self, git: Git, tree: str, kinds: FileKinds, likely: Iterable[str] = ()) -> None:
        """`likely` files are searched first when a report names none."""
        self._git, self._tree, self._kinds = git, tree, kinds
        self._likely = [path for path in likely if language_of(path)]
        self._texts: dict[str, str] = {}
        self._indexes: dict[str, tuple[list[str], dict[str, list[int]]]] = {}
        self._places: dict[tuple[str, str], TestLocation | None] = {}

    def find(self, case: ReportedTest, *, anywhere: bool = False) -> TestLocation | None:
        """Without `anywhere`, a test whose report names no file is looked for in the likely ones only."""
        key = case.group, function_of(case)
        if key not in self._places:
            named = self.files_of(case)
            whole = TestLocation(named[0]) if len(named) == 1 else None
            self._places[key] = whole if case.is_whole_file else self._search(case, named or self._likely) or whole
        if anywhere and not self._places[key]:
            return self._search(case, self._holding(case))
        return self._places[key]

    def files_of(self, case: ReportedTest) -> list[str]:
        """The files that the report's name for a file or a Python module can mean."""
        name = case.group or case.name
        if language_of(name):
            return self._by_ending.get(name.removeprefix("./"), [])
        parts = name.split(".")
        endings = ("/".join(parts[:end]) + ".py" for end in range(len(parts), 0, -1))
        return next((self._by_ending[ending] for ending in endings if ending in self._by_ending), [])

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = (self._git.read(self._tree, path) or b"").decode(errors="replace").replace("\r\n", "\n")
        return self._texts[path]

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(filter(language_of, self._git.files(self._tree)), key=len):
            parts = PurePosixPath(path).parts
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(path)
        return found

    def _holding(self, case: ReportedTest) -> list[str]:
        words = function_of(case).split() or [""]
        done = self._git.attempt("grep", "-lzIF", "-e", words[-1], self._tree)
        paths = [entry.partition(":")[2] for entry in done.stdout.decode(errors="replace").split("\0") if entry]
        return [path for path in paths if self._kinds.of(path) is FileKind.TEST or path.endswith(".rs")][
            :_MOST_SEARCHED
        ]

    def _search(self, case: ReportedTest, paths: list[str]) -> TestLocation | None:
        name = function_of(case)
        words = name.split(" ")
        # jest joins the titles of the suites to the test's with spaces.
        names = [name] if case.group else [" ".join(words[start:]) for start in range(len(words))]
        for title, path in product(names, paths):
            lines, declared = self._index(path)
            if found := declared.get(title):
                # Classes and suites often hold tests of the same name.
                owner = declared.get(f"class {case.group.rpartition('.')[2]}", [0])[0]
                return _block(path, lines, next((index for index in found if index >= owner), found[0]))
        return None

    def _index(self, path: str) -> tuple[list[str], dict[str, list[int]]]:
        if path not in self._indexes:
            text, declared, line, position = self.text(path), defaultdict(list), 0, 0
            for found in (TITLE if language_of(path) == "javascript" else _FUNCTION).finditer(text):
                line, position = line + text.count("\n", position, found.start()), found.start()
                declared[re.sub(r"\\(.)", r"\1", found["name"])].append(line)
            self._indexes[path] = text.split("\n"), declared
        return self._indexes[path]


def _block(path: str, lines: list[str], index: int) -> TestLocation:
    """A declaration's lines, told by indentation, which every formatter keeps."""
    depth = _indent(lines[index])
    first = last = index
    for above in range(index - 1, -1, -1):
        line = lines[above]
        if not line.strip() or (_indent(line) <= depth and not line.lstrip().startswith(("@", "#[", ")", "]"))):
            break
        first = above if line.lstrip().startswith(("@", "#[")) else first
    for below in range(index + 1, len(lines)):
        line = lines[below]
        closes = _indent(line) == depth and line.lstrip().startswith((")", "]", "}"))
        if line.strip() and _indent(line) <= depth and not closes:
            break
        last = below if line.strip() else last
    return TestLocation(path, index + 1, range(first + 1, last + 2), "\n".join(lines[first : last + 1]))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
