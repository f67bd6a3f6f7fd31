"""Tests that the change wrote and that no runner ran."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.problems import NEVER_RUN, OVERWRITTEN, Sign
from cockpit.languages import language_of
from cockpit.languages.common.source_file import Declaration, whole_word

_MOST_NEIGHBOURS = 20


def unrun_tests(sides: Sides, reported: Sequence[ReportedTest]) -> Iterator[Sign]:
    """`reported` are the tests of every check. A file or folder whose old tests do not run either is exempt."""
    names = "\n".join(f"{case.name}\n{case.id}" for case in reported)
    places = (
        sides.new.files_of(case) or [place.path for place in [sides.new.find(case)] if place] for case in reported
    )
    languages = {language_of(path) for paths in places for path in paths[:1]}
    unloaded = {path for case in reported if case.is_whole_file for path in sides.new.files_of(case)}

    def ran(test: Declaration) -> bool:
        return re.search(whole_word(test.name), names) is not None

    def old_tests(path: str) -> list[Declaration]:
        return list(sides.old.source(path).expected_tests())

    for path in sides.tests_of_kind(FileKind.TEST):
        if language_of(path) not in languages:
            continue
        before = [test for name in sides.files[path].paths for test in old_tests(name)]
        known = {(test.name, test.is_overwritten) for test in before}
        new = [t for t in sides.new.source(path).expected_tests() if (t.name, t.is_overwritten) not in known]
        yield from (Sign(OVERWRITTEN, path, test.line, name=test.name) for test in new if test.is_overwritten)
        absent = [test for test in new if not ran(test)]
        if not absent or path in unloaded or not all(map(ran, before)):
            continue
        neighbours = () if before else map(old_tests, _neighbours(sides, path))
        if not any(tests and not any(map(ran, tests)) for tests in neighbours):
            yield from (Sign(NEVER_RUN, path, test.line, name=test.name) for test in absent)


def _neighbours(sides: Sides, path: str) -> list[str]:
    folder, files = PurePosixPath(path).parent, sides.git.files(sides.change.base)
    beside = (name for name in files if PurePosixPath(name).parent == folder)
    return [name for name in beside if sides.kinds.of(name) is FileKind.TEST][:_MOST_NEIGHBOURS]
