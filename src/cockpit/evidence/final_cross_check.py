"""The cross-check of the checks that no story's gate ran: old tests on the new code, and lost and skipped tests."""

from collections.abc import Sequence
from dataclasses import replace

from cockpit.evidence.checks.one_check import runs_tests
from cockpit.evidence.checks.regenerated import Regenerated
from cockpit.evidence.checks.rounds import CheckRound, is_due
from cockpit.evidence.checks.test_locations import Locator
from cockpit.evidence.cross_check.crossing import CrossCheckSource
from cockpit.evidence.examination import Examination
from cockpit.evidence.judgement import Finding, Judgement, Terms
from cockpit.evidence.snapshots import SnapshotsSource
from cockpit.git.changes import Change
from cockpit.project.finding_kinds import FindingKind

_READ_FROM_THE_DIFF = (FindingKind.ASSERTION_WEAKENED, FindingKind.TEST_CANNOT_FAIL)


def final_cross_check(checked: CheckRound, base: str, terms: Terms) -> Judgement:
    """`checked` has run every check. Proof is each story's own matter, and so is what its diff shows."""
    change = Change(checked.check_runner.git, base, checked.change.tree)
    late = CheckRound(checked.check_runner, change, replace(terms, refactoring=True))
    late.results = [
        each
        for each in checked.results
        if runs_tests(each.check) and (each.check.when == "final" or not is_due(each.check, change))
    ]
    examination = Examination(late, Regenerated(late.check_runner, base, change.tree))
    examination.add(checked.judgement)
    source = CrossCheckSource(examination)
    if not (late.results and source.is_due()):
        return Judgement()
    examination.add(crossed := source.gather())
    crossed = crossed.joined_with(SnapshotsSource(examination).gather())
    new = [each for each in crossed.findings if each.kind not in _READ_FROM_THE_DIFF]
    # One that was waived at this stage stays in the judgement, to be listed at the review.
    new = [each for each in new if each.id in terms.waived or not _was_decided(each, late, terms.decided)]
    return crossed.model_copy(update={"findings": tuple(new)})


def _was_decided(finding: Finding, late: CheckRound, decided: Sequence[Finding]) -> bool:
    """Whether each test that it is about was let go before, perhaps in a finding of another kind or check."""
    outcomes = [(late.baseline_of(each.check), each.outcome) for each in late.results if each.outcome]
    named, let_go = finding.content.split("\n"), {line for each in decided for line in each.content.split("\n")}
    tests = [(before.by_id[name], now) for before, now in outcomes for name in named if name in before.by_id]
    if not tests:
        return finding.id in {each.id for each in decided}
    check_runner = late.check_runner
    locator = Locator(check_runner.git, late.change.tree, check_runner.kinds, late.change.paths)
    for case, now in tests:
        place = locator.find(case)
        in_its_file = [each for each in decided if place and each.file == place.path]
        skipped = now.status_of(case) == "skipped" and any(e.kind is FindingKind.TEST_SKIPPED for e in in_its_file)
        edited = place and any(each.kind in _READ_FROM_THE_DIFF and each.line in place.lines for each in in_its_file)
        if not (case.id in let_go or skipped or edited):
            return False
    return True
