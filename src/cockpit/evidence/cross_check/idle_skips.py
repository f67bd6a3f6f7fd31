"""New conditions for skipping old tests, where the tests were seen to run all the same.

Such a condition hides nothing from the checks. If a later change makes it true, the reports show that skip.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.test_locations import TestLocation
from cockpit.evidence.cross_check.sides import Sides, added_text
from cockpit.evidence.inspection.problems import SOMETIMES_SKIPPED, Sign

# A skip in CI hides the test where others rely on it, and one for a failure hides the runs in which it fails.
_HIDES_ELSEWHERE = re.compile(
    r"(?<![A-Za-z])(?:CI|ci)(?![a-z])|GITHUB_|GITLAB_|TRAVIS|JENKINS|(?i:flak|random)"
    r"|\bexcept\b(?! *\(?(?:Import|ModuleNotFound)Error)|\bcatch\b|\brecover\(|xfail"
)


def idle_skips(sides: Sides, signs: Sequence[Sign], reported: Sequence[ReportedTest]) -> list[Sign]:
    """Those of `signs` whose tests all passed. `reported` are the tests of every check, on the new code."""
    skips = [sign for sign in signs if sign.problem is SOMETIMES_SKIPPED and sign.path in sides.files]
    plain = {path for path in {sign.path for sign in skips} if path and _is_plain(sides, path)}
    statuses: dict[tuple[str, int], set[str]] = defaultdict(set)
    by_place: dict[TestLocation, set[str]] = defaultdict(set)
    for case in filter(sides.may_be_in_change, reported if plain else ()):
        if (place := sides.new.find(case)) and place.path in plain:
            by_place[place].add(case.status)
    for place, seen in by_place.items():
        for line in place.lines:
            statuses[place.path, line] |= seen
    return [sign for sign in skips if statuses[sign.path or "", sign.line or 0] == {"passed"}]


def _is_plain(sides: Sides, path: str) -> bool:
    return not _HIDES_ELSEWHERE.search(added_text(sides.files[path]))
