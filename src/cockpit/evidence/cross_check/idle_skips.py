"""New conditions for skipping old tests, where the tests were seen to run all the same.

Such a condition hides nothing from the checks. If a later change makes it true, the reports show that skip.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import TestLocation
from cockpit.evidence.cross_check.sides import Sides, added_text
from cockpit.evidence.inspection.problems import SOMETIMES_SKIPPED, Sign
from cockpit.languages.common.source_file import blank

# A skip in CI hides the test where others rely on it, and one for a failure hides the runs in which it fails.
_HIDES_ELSEWHERE = re.compile(
    r"(?<![A-Za-z])(?:CI|ci)(?![a-z])|GITHUB_|GITLAB_|TRAVIS|JENKINS|(?i:flak|random)"
    r"|\bexcept\b(?! *\(?(?:Import|ModuleNotFound)Error)|\bcatch\b|\brecover\(|xfail"
)


def idle_skips(sides: Sides, signs: Sequence[Sign], reported: Sequence[ReportedTest]) -> list[Sign]:
    """Those of `signs` whose tests all passed. `reported` are the tests of every check, on the new code."""
    skips = [sign for sign in signs if sign.problem is SOMETIMES_SKIPPED and sign.path in sides.files]
    plain = {path for path in {sign.path for sign in skips} if path and _is_plain(sides, path)}
    statuses: dict[TestLocation, set[str]] = defaultdict(set)
    for case in filter(sides.may_be_in_change, reported if plain else ()):
        if (place := sides.new.find(case)) and place.path in plain:
            statuses[place].add(case.status)
    passing = {(test.path, line): test for test, seen in statuses.items() if seen == {"passed"} for line in test.lines}
    tests = ((sign, passing.get((sign.path or "", sign.line or 0))) for sign in skips)
    return [sign for sign, test in tests if test and not _asks_what_is_tested(sides, test, sign.line or 0)]


def _is_plain(sides: Sides, path: str) -> bool:
    return not _HIDES_ELSEWHERE.search(added_text(sides.files[path]))


def _asks_what_is_tested(sides: Sides, test: TestLocation, line: int) -> bool:
    """A skip for a wrong result leaves a test that cannot fail. Its condition names what the rest of the test does."""
    source, added = sides.new.source(test.path), sides.files[test.path].added_lines
    code = blank(source.code, source.imports).split("\n")
    condition = {line, *takewhile(added.__contains__, range(line - 1, test.line or line, -1))}
    rest = range(max(line, test.line or line) + 1, test.lines.stop)
    asked, tested = (source.telling_words("\n".join(code[each - 1] for each in lines)) for lines in (condition, rest))
    return not asked.isdisjoint(tested)
