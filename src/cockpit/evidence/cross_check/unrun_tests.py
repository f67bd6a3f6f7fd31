"""Tests that the change wrote and that no runner ran."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import TITLE
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.functions import PythonFunction
from cockpit.evidence.inspection.problems import NEVER_RUN, OVERWRITTEN, Sign
from cockpit.evidence.inspection.python_cases import is_test
from cockpit.evidence.inspection.source_file import SourceFile
from cockpit.languages.source import language_of

_COMPUTED = re.compile(r"[$%\\]")
_MOST_NEIGHBOURS = 20


class Declared(NamedTuple):
    name: str
    line: int
    is_overwritten: bool = False


def unrun_tests(sides: Sides, reported: Sequence[ReportedTest]) -> Iterator[Sign]:
    """`reported` are the tests of every check. A file or folder whose old tests do not run either is exempt."""
    names = "\n".join(f"{case.name}\n{case.id}" for case in reported)
    languages = {language_of(place.path) for case in reported if (place := sides.new.find(case))}
    unloaded = {path for case in reported if case.is_whole_file for path in sides.new.files_of(case)}

    def ran(test: Declared) -> bool:
        return re.search(rf"(?<!\w){re.escape(test.name)}(?!\w)", names) is not None

    def old_tests(path: str) -> list[Declared]:
        return declared_tests(path, sides.old.text(path))

    for path in sides.tests:
        if sides.check_runner.kinds.of(path) is not FileKind.TEST or language_of(path) not in languages:
            continue
        before = [test for name in sides.files[path].paths for test in old_tests(name)]
        known = {(test.name, test.is_overwritten) for test in before}
        new = [t for t in declared_tests(path, sides.new.text(path)) if (t.name, t.is_overwritten) not in known]
        yield from (Sign(OVERWRITTEN, path, test.line, name=test.name) for test in new if test.is_overwritten)
        absent = [test for test in new if not ran(test)]
        if not absent or path in unloaded or not all(map(ran, before)):
            continue
        neighbours = () if before else map(old_tests, _neighbours(sides, path))
        if not any(tests and not any(map(ran, tests)) for tests in neighbours):
            yield from (Sign(NEVER_RUN, path, test.line, name=test.name) for test in absent)


def declared_tests(path: str, text: str) -> list[Declared]:
    """Python's and JavaScript's. Go and Rust have no names or folders by which a test is passed over."""
    listing = SourceFile(path, FileKind.TEST, text)
    if listing.language == "python":
        tests = list(_python_tests(path, listing.tree.body))
        return tests and [*tests, *_misnamed(listing)]
    titles = TITLE.finditer(text) if listing.language == "javascript" else ()
    return [
        Declared(title["name"].strip(), listing.line_at(title.start()))
        for title in titles
        if listing.code[title.start()] == text[title.start()]
        and text[title.start() - 1 : title.start()] != "."
        and text[title.end() : title.end() + 1] == ","
        and not _COMPUTED.search(title["name"])
    ]


def _python_tests(path: str, body: list[ast.stmt]) -> Iterator[Declared]:
    last = {node.name: node for node in body if isinstance(node, PythonFunction)}
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _python_tests(path, node.body)
        elif isinstance(node, PythonFunction) and is_test(path, node):
            yield Declared(node.name, node.lineno, last[node.name] is not node)


def _misnamed(listing: SourceFile) -> Iterator[Declared]:
    """Beside real tests, a function that takes nothing, asserts, and is never called was meant to be one."""
    for node in listing.tree.body:
        if (
            isinstance(node, PythonFunction)
            and not (node.args.args or node.decorator_list or node.name.lower().startswith(("test", "setup", "tear")))
            and any(isinstance(part, ast.Assert) for part in ast.walk(node))
            and len(re.findall(rf"\b{node.name}\b", listing.without_comments)) == 1
        ):
            yield Declared(node.name, node.lineno)


def _neighbours(sides: Sides, path: str) -> list[str]:
    folder, files = PurePosixPath(path).parent, sides.check_runner.git.files(sides.change.base)
    beside = (name for name in files if PurePosixPath(name).parent == folder)
    return [name for name in beside if sides.check_runner.kinds.of(name) is FileKind.TEST][:_MOST_NEIGHBOURS]
