"""Which tests a change rewrote, and the code that their old forms ran: that is where the two are compared."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from cockpit.base.messages import tr
from cockpit.base.path_patterns import matches
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import Locator, TestLocation, function_of
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import NOT_WRITTEN_HERE, FileKind
from cockpit.evidence.lines.comparing_kills import MOST_SHOWN, Comparison, compare_kills
from cockpit.evidence.lines.measuring import TestRun, marked_run
from cockpit.evidence.lines.proving import Proving
from cockpit.evidence.lines.reach import Reach
from cockpit.evidence.lines.restyling import really_removed
from cockpit.evidence.lines.targets import Target, all_lines
from cockpit.evidence.lines.trial import NO_TEST, Test, case_of, name_of
from cockpit.evidence.lines.workers import Workers
from cockpit.git.changes import FileVersion
from cockpit.languages import is_understood, language_of
from cockpit.languages.common.source_file import blank, squeeze, words_in

_MOST_SOURCE_BYTES = 3_000_000
_ROW = re.compile(r"""\s*[(\[{"'].*\w.*,\s*$""")


def rewritten_files(sides: Sides) -> list[str]:
    """Test files with an assertion or a row that is no longer written as it was, and test data that got shorter."""
    files = [sides.files[path] for path in sides.tests_of_kind(FileKind.TEST)]
    written = {squeeze(text) for file in files for _, text in file.added_text}
    found = []
    for file in (file for file in files if file.old and file.removed_lines and is_understood(file.path)):
        source = sides.old.source(file.paths[0])
        lines = blank(source.without_comments, source.imports).split("\n")
        gone = (lines[number - 1] for number in really_removed(file) if number <= len(lines))
        telling = source.assertions.assertion
        if any(squeeze(line) not in written and (re.search(telling, line) or _ROW.match(line)) for line in gone):
            found.append(file.paths[0])
    return list(dict.fromkeys([*found, *_shortened_data(sides)]))


def _shortened_data(sides: Sides) -> list[str]:
    def size(version: FileVersion | None) -> int:
        return len(squeeze((version and version.text) or ""))

    data = (sides.files[path] for path in sides.tests_of_kind(FileKind.TEST_DATA, FileKind.SOURCE))
    return [
        file.paths[0] for file in data if file.old and not is_understood(file.path) and size(file.new) < size(file.old)
    ]


def is_rewrite(sides: Sides) -> bool:
    """Tests were written, with no more loose assertions than before: `<=` kills a mutant that adds 1, as `==` does."""
    loose: Counter[bool] = Counter()
    for file in (sides.files[path] for path in sides.holders):
        for is_new, side, numbers in ((True, file.new, file.added_lines), (False, file.old, file.removed_lines)):
            idioms, lines = language_of(file.path).reader.assertions, ((side and side.text) or "").split("\n")
            written = (lines[number - 1].strip() for number in numbers if number <= len(lines))
            loose[is_new] += sum(bool(re.search(idioms.loose, t) and not re.search(idioms.exact, t)) for t in written)
    return any(sides.files[path].added_lines for path in sides.holders) and loose[True] <= loose[False]


class RewrittenTests:
    """For one check. Both forms of the tests run on the new code."""

    def __init__(
        self,
        sides: Sides,
        before: TestRun,
        now: TestRun,
        weakened: Collection[str],
        deadline: float,
        *,
        is_doubted: bool,
    ) -> None:
        """`weakened` are the files with an assertion that is no longer written as it was.

        With `is_doubted`, tests that were only restyled are compared too, since the doubt may be about one of them.
        """
        self.sides, self.before, self.now, self.weakened, self.deadline = sides, before, now, weakened, deadline
        self._removed = cache(
            lambda path: sides.files[path].removed_lines if is_doubted else really_removed(sides.files[path])
        )
        self._lost_a_helper = cache(self._find_lost_helper)
        self._data_names = {PurePosixPath(path).name for path in weakened if not is_understood(path)}
        self._passing_now = {(case.group, case.name) for case in now.outcome.having("passed")}

    def compare(self) -> Comparison:
        sides, cases = self.sides, self.before.outcome.having("passed")
        only = tuple(dict.fromkeys((case.group, case.name) for case in cases if self._was_rewritten(case)))
        if not only:
            return Comparison(is_complete=True)
        paths = [path for path in sides.git.files(sides.old_tests_tree) if self._is_product(path)]
        old_targets = all_lines(sides.git, sides.old_tests_tree, paths, _MOST_SOURCE_BYTES)
        if not old_targets:
            return Comparison()
        run = marked_run(sides.check_runner, sides.old_tests_tree, self.before, old_targets, self.deadline, only)
        with run as (old, reach):
            if not (reach and reach.tests):
                return Comparison()
            reach = replace(reach, tests=self._run_by_rewritten(reach))
            found = self._compare(old, reach, old_targets) if reach.tests else Comparison()
            return replace(found, is_complete=found.is_complete and self._runs_mutable_code(reach, only))

    def _compare(self, old: Workers, old_reach: Reach, old_targets: Sequence[Target]) -> Comparison:
        sides, paths = self.sides, list(dict.fromkeys(target.path for target in old_reach.tests))
        new_targets = _by_identity(all_lines(sides.git, sides.change.tree, paths, 2 * _MOST_SOURCE_BYTES))
        former = {
            new_targets.get(key): each for key, each in _by_identity(old_targets).items() if each in old_reach.tests
        }
        targets = [target for target in former if target]
        if len(targets) < len(old_reach.tests):
            return Comparison()
        mutants = sum(len(target.line.mutants) for target in targets)
        run = marked_run(sides.check_runner, sides.change.tree, self.now, targets, self.deadline, mutants=mutants)
        with run as (new, reach):
            if not (reach and reach.is_whole):
                return Comparison()
            if unrun := [target for target in targets if target not in reach.tests]:
                return Comparison(True, lost=[_no_longer_run(target) for target in unrun[:MOST_SHOWN]])
            written = {test for test in reach.lines_of if self._was_written(test)}
            taken_over = (former[each] for each in targets if written.intersection(reach.tests[each]))
            # A test only went if none that was written runs any of its code.
            only_went = set(old_reach.lines_of).difference(*(old_reach.tests[each] for each in taken_over))
            was = {each: former[each] for each in targets}
            found = compare_kills(Proving(new, reach, written), Proving(old, old_reach), was)
            return replace(found, is_complete=found.is_complete and not only_went)

    def _is_product(self, path: str) -> bool:
        is_source = language_of(path).mutator and self.sides.kinds.of(path) is FileKind.SOURCE
        return bool(is_source) and path not in self.sides.test_side and not matches(NOT_WRITTEN_HERE, path)

    def _run_by_rewritten(self, reach: Reach) -> dict[Target, list[Test]]:
        """Of what runs as a module loads, only the values that those tests name."""
        rewritten = {test for test in reach.lines_of if self._was_rewritten(case_of(test))}
        if not reach.lines_of:  # the runner does not tell its tests apart
            return reach.tests
        places = (self.sides.old.find(case_of(test)) for test in rewritten)
        named = {word for place in places if place for word in words_in(place.text)}
        found = {target: [test for test in tests if test in rewritten] for target, tests in reach.tests.items()}
        for target, tests in reach.tests.items():
            if tests == [NO_TEST] and words_in(target.text.partition("=")[0]) & named and "=" in target.text:
                found[target] = tests
        return {target: tests for target, tests in found.items() if tests}

    def _runs_mutable_code(self, reach: Reach, asked: Sequence[Test]) -> bool:
        """Of a test that runs none, as one of a template, mutants say nothing."""
        measured = {test for target, tests in reach.tests.items() if target.line.mutants for test in tests}
        known = {(test[0], function_of(case_of(test))) for test in measured}
        wanted = {(test[0], function_of(case_of(test))) for test in asked if (test[0], "") not in measured}
        return bool(measured) and (not reach.lines_of or wanted <= known)

    def _was_rewritten(self, case: ReportedTest) -> bool:
        """A test of the old tree. One that stands for a whole file counts if any of that was."""
        sides, place = self.sides, self.sides.old.find(case)
        if case.name and (case.group, case.name) not in self._passing_now and case.id in self.before.outcome.by_id:
            return True
        if self._reads_shortened_data(sides.old, place):
            return True
        file = sides.files.get(place.path) if place else None
        if not (place and file and (self._removed(place.path) or not file.new)):
            return False
        return (
            not place.lines
            or not file.new
            or not self._removed(place.path).isdisjoint(place.lines)
            or (place.path in self.weakened and self._lost_a_helper(place.path))
        )

    def _reads_shortened_data(self, tree: Locator, test: TestLocation | None) -> bool:
        """As far as can be told from its file, which names that data."""
        return test is not None and any(name in tree.source(test.path).text for name in self._data_names)

    def _find_lost_helper(self, path: str) -> bool:
        """An assertion or a row went that is in no test."""
        source = self.sides.old.source(path)
        places = (
            self.sides.old.find(case) for case in self.before.outcome.cases if path in self.sides.old.files_of(case)
        )
        in_tests = {line for place in places if place for line in place.lines}
        outside = (source.lines[line - 1] for line in self._removed(path) - in_tests)
        return any(re.search(source.assertions.assertion, line) or _ROW.match(line) for line in outside)

    def _was_written(self, test: Test) -> bool:
        """A test of the new tree. Its helper or its table may be what was written."""
        place = self.sides.new.find(case_of(test))
        if self._reads_shortened_data(self.sides.new, place):
            return True
        file = self.sides.files.get(place.path) if place else None
        if not (place and file and file.added_lines):
            return False
        is_new = name_of(test) not in self.before.outcome.by_id
        return is_new or not place.lines or self.sides.was_written(place) or file.path in self.weakened


def _by_identity(targets: Sequence[Target]) -> dict[tuple[str, int], Target]:
    def keys() -> Iterator[tuple[str, int]]:
        seen: Counter[str] = Counter()
        for target in targets:
            seen[target.identity] += 1
            yield target.identity, seen[target.identity]

    return dict(zip(keys(), targets, strict=True))


def _no_longer_run(target: Target) -> str:
    return tr("{file}:{line}  no test runs it now", file=target.path, line=target.line.number)
