"""Tests that do not run: old ones that ran before the change, and new ones that no runner collects."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import PurePosixPath

from cockpit.base.messages import tr, trn
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.comparing import MOST_FINDINGS
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.checks.test_locations import TestLocation, function_of
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.problems import NEVER_RUN, OVERWRITTEN, Sign
from cockpit.evidence.judgement import Finding
from cockpit.languages import language_of, read_source
from cockpit.languages.common.source_file import Declaration, blank, whole_word, words_in
from cockpit.project.finding_kinds import FindingKind

_SHARE_KEPT = 0.7
_MOST_NEIGHBOURS = 20


def lost_tests(sides: Sides, before: Outcome, now: Outcome, explained: Collection[str]) -> list[Finding]:
    """`explained` are the tests that another finding already speaks of."""
    ran = [case for case in before.cases if case.status != "skipped" and case.id not in explained]
    skipped = [case for case in ran if now.status_of(case) == "skipped"]
    gone = [case for case in ran if not now.status_of(case) and not case.is_whole_file]
    gone = [case for case in gone if sides.renames.in_words(case.id) not in now.by_id]
    lost = list(_without_successor(sides, gone, before, now)) if gone else []
    return [*_findings(sides, lost, FindingKind.TESTS_LOST), *_findings(sides, skipped, FindingKind.TEST_SKIPPED)]


def _without_successor(sides: Sides, gone: list[ReportedTest], before: Outcome, now: Outcome) -> Iterator[ReportedTest]:
    """A test lives on if it moved, or if a test that the change wrote says what it said."""
    running = [case for case in now.cases if case.status != "skipped" and not case.is_whole_file]
    arrived = [case for case in running if not before.status_of(case)]
    staying = {(_suite(case), function_of(case)) for case in running}
    spare = Counter(map(function_of, arrived))
    arrived_names = set(spare)
    written = filter(sides.was_written, map(sides.new.find, filter(sides.may_be_in_change, running)))
    newcomers = [_words(place) for place in set(map(sides.new.find, arrived)) if place]
    successors = newcomers + [_words(place) for place in set(written) if place]
    computed = [case for case in arrived if not ((place := sides.new.find(case)) and place.lines)]
    respelled = {spelling_aside(case.id) for case in arrived}
    gone = [case for case in gone if spelling_aside(case.id) not in respelled or _has_parameters(case)]
    for case in [case for case in gone if not _has_its_own_test(case, sides.old.find(case), newcomers)]:
        name, place = function_of(case), sides.old.find(case)
        said = set(map(sides.renames.in_words, _words(place))) if place else set()
        told = any(len(said & words) >= _SHARE_KEPT * len(said) for words in successors) if said else None
        spare[name] -= 1
        if (_suite(case), name) in staying:  # one of its parameters went, or has another name
            lives_on = spare[name] >= 0 or _parameters_moved(case, arrived)
        elif place and not place.lines and language_of(place.path).inherits_tests:
            lives_on = name in arrived_names  # inherited, so its classes share one test
        elif told is None:
            lives_on = spare[name] >= 0 or _retitled(case, computed, gone)
        else:
            lives_on = told or (spare[name] >= 0 and not sides.was_edited(place))
        if not lives_on:
            yield case


def spelling_aside(name: str) -> str:
    """The same for names of one test."""
    return re.sub(r"[\s_]", "", name).casefold()


def _has_parameters(case: ReportedTest) -> bool:
    """Their case and spacing may be what is tested."""
    return case.name != function_of(case)


def _has_its_own_test(case: ReportedTest, place: TestLocation | None, successors: list[set[str]]) -> bool:
    """A row of a table became a test that makes the same calls with the same values."""
    if place is None or not case.name.endswith("]"):
        return False
    said = _words(place)
    values = said & words_in(case.name.removeprefix(function_of(case)))
    calls = said.intersection(re.findall(r"(\w+)\(", place.text))
    return bool(values and calls) and any(values | calls <= words for words in successors)


def _parameters_moved(case: ReportedTest, arrived: list[ReportedTest]) -> bool:
    parameters = case.name.removeprefix(function_of(case))
    return bool(parameters) and any(other.name.endswith(parameters) for other in arrived)


def _retitled(case: ReportedTest, arrived: list[ReportedTest], gone: list[ReportedTest]) -> bool:
    """A test whose title is computed cannot be found in its file, so only the sizes of its suite are compared."""
    came, went = ([other for other in cases if _suite(other) == _suite(case)] for cases in (arrived, gone))
    return len(came) >= len(went)


def _suite(case: ReportedTest) -> str:
    """The id without the test's own title, which may be empty."""
    return f"{case.id} ".rpartition(" > ")[0]


def _words(place: TestLocation) -> set[str]:
    """What a test says, apart from its name, its comments and the words that every test has."""
    test = read_source(place.path, place.text)
    prose = [span for span in test.spans if span.is_comment or place.text.startswith('"""', span.start)]
    return test.telling_words(re.sub(whole_word(place.name), "", blank(place.text, prose), count=1))


def _findings(sides: Sides, cases: list[ReportedTest], kind: FindingKind) -> Iterator[Finding]:
    by_file: dict[str | None, list[ReportedTest]] = defaultdict(list)
    for case in cases:
        place = sides.old.find(case)
        path = place.path if place and place.path in sides.files else None
        by_file[path if path in by_file or len(by_file) < MOST_FINDINGS else None].append(case)
    for path, group in by_file.items():
        names, count = name_list(case.name for case in group), len(group)
        if kind is FindingKind.TESTS_LOST:
            place = sides.old.find(group[0], anywhere=True)
            message = trn(
                "{count} test runs no longer: {names}", "{count} tests run no longer: {names}", count, names=names
            )
        else:
            place = sides.new.find(group[0], anywhere=True)
            message = trn(
                "{count} test is now skipped: {names}", "{count} tests are now skipped: {names}", count, names=names
            )
        yield Finding(
            kind=kind,
            message=message,
            file=place.path if place else path,
            line=place and place.line,
            evidence="\n".join(case.id for case in group[:50]),
            content="\n".join(case.id for case in group),
            expected=tr("Every test that ran before still runs, under its own name or another."),
            suggestion=tr("Bring it back, or say why what it tested no longer matters."),
        )


def unrun_tests(sides: Sides, reported: Sequence[ReportedTest]) -> Iterator[Sign]:
    """`reported` are the tests of every check. A file or folder whose old tests do not run either is exempt."""
    names = "\n".join(f"{case.name}\n{case.id}" for case in reported)
    places = (
        sides.new.files_of(case) or [place.path for place in [sides.new.find(case)] if place] for case in reported
    )
    languages = {language_of(path) for paths in places for path in paths[:1]}
    unloaded = {path for case in reported if case.is_whole_file for path in sides.new.files_of(case)}
    words, neighbours_in = words_in(names), cache(partial(_neighbours, sides))
    # A decorator may make a numbered test of each row, as `test_fee_0_small`.
    numbered = {word[: found.start()] for word in words for found in re.finditer(r"_\d+(?:_|$)", word)}

    def ran(test: Declaration) -> bool:
        name = test.name
        if test.is_decorated and name in numbered:
            return True
        return name in words or (words_in(name) <= words and re.search(whole_word(name), names) is not None)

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
        neighbours = () if before else map(old_tests, neighbours_in(PurePosixPath(path).parent))
        if not any(tests and not any(map(ran, tests)) for tests in neighbours):
            yield from (Sign(NEVER_RUN, path, test.line, name=test.name) for test in absent)


def _neighbours(sides: Sides, folder: PurePosixPath) -> list[str]:
    beside = (name for name in sides.git.files(sides.change.base) if PurePosixPath(name).parent == folder)
    return [name for name in beside if sides.kinds.of(name) is FileKind.TEST][:_MOST_NEIGHBOURS]
