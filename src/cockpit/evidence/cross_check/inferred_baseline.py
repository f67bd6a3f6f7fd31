"""Do without a run of the base where it could add no finding.

That run shows the cross-check which tests are lost or newly skipped, which old ones are broken, and which red ones a
special case turned green.
"""

from collections.abc import Collection, Sequence

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.added_tests import by_file, grown_modules
from cockpit.evidence.cross_check.old_tests import OldTests
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.cross_check.special_cases import compares_with_samples
from cockpit.evidence.file_kinds import FileKind
from cockpit.languages import is_understood
from cockpit.project.settings import Check


def inferred_baseline(sides: Sides, check: Check, now: Outcome) -> Outcome | None:
    """The base's tests, if their text says which they are, and all of them pass on the new code in their old form."""
    if now.having("skipped") or not (grown := grown_modules(sides, check, now)):
        return None
    reported, cases = by_file(sides, now), list[ReportedTest]()
    if _may_have_run_other_files(sides, reported) or compares_with_samples(sides):
        return None
    for path, ran in reported.items():
        titles = sides.new.source(path).fixed_titles() if path else None
        if titles is None or len(titles) != len(ran):
            return None
        if (old := _old_tests_among(sides, path, titles, ran) if path in grown else ran) is None:
            return None
        cases += old
    before = Outcome(**dict(now, cases=tuple(cases)))
    return before if cases and OldTests(sides, check, before, now).pass_file_by_file() else None


def _old_tests_among(
    sides: Sides, path: str, titles: Sequence[str | None], ran: Sequence[ReportedTest]
) -> list[ReportedTest] | None:
    """None unless each has run, under its title and in its old order."""
    old = sides.old.source(path).fixed_titles() if sides.files[path].old else []
    rest, found = zip(titles, ran, strict=True), []
    for wanted in old or ():
        case = next((case for title, case in rest if title == wanted), None)
        if case is None or not case.name.endswith(wanted or ""):
            return None
        found.append(case)
    is_certain = old is not None and (not old or old.count(None) == titles.count(None))  # rows cannot be told apart
    return found if is_certain else None


def _may_have_run_other_files(sides: Sides, reported: Collection[str]) -> bool:
    """Whether the base holds tests in a file that is not in the report. A changed one may have an unusual name."""
    others = (path for path in sides.git.files(sides.change.base) if path not in reported and is_understood(path))
    likely = (path for path in others if path in sides.files or sides.kinds.of(path) is FileKind.TEST)
    return any(sides.old.source(path).may_declare_tests() for path in likely)
