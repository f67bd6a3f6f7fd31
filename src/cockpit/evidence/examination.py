"""What a source of evidence is, and what it is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

from cockpit.evidence.checks.one_check import Outcome, runs_tests
from cockpit.evidence.checks.regenerated import Regenerated
from cockpit.evidence.checks.rounds import CheckRound
from cockpit.evidence.cross_check.inferred_baseline import inferred_baseline
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.judgement import Finding, Judgement, Verdict, verdict_of
from cockpit.languages import is_understood
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.settings import Check


class Examination:
    """One change, and what the sources have said of it so far."""

    def __init__(self, checks: CheckRound, regenerated: Regenerated) -> None:
        self.checks, self.terms, self.regenerated = checks, checks.terms, regenerated
        self.check_runner, self.change = checks.check_runner, checks.change
        self.judgement = Judgement()
        self._superseded: set[str] = set()

    def add(self, part: Judgement) -> None:
        self.judgement = self.judgement.joined_with(part)

    def supersede(self, findings: Iterable[Finding]) -> None:
        """Withdraw suspicions that the caller has disproved, or reports better. Only provisional kinds give way."""
        self._superseded |= {finding.id for finding in findings if finding.kind.traits.is_provisional}

    @property
    def only_verifies(self) -> bool:
        """The story may change nothing, and has not."""
        return bool(self.terms.verifies) and all(map(self.check_runner.is_bookkeeping, self.change.paths))

    @cached_property
    def test_runs(self) -> list[tuple[Check, Outcome]]:
        """Once the checks have run. One that failed is here by a waiver, and then only its report is of use."""
        ran = [(each, each.outcome) for each in self.checks.results if each.outcome and runs_tests(each.check)]
        return [(each.check, now) for each, now in ran if each.status != "failed" or now.report == "read"]

    @cached_property
    def sides(self) -> Sides:
        """Once the checks have run."""
        if self._without_the_base:
            return self._without_the_base[0]
        # A test that the change took out of a file of an unusual name is only in the baseline.
        is_cut = any(file.old and is_understood(file.path) for file in self.change.files)
        before = [self.checks.baseline_of(check) for check, _ in self.test_runs if is_cut]
        reported = [case for outcome in (*before, *(now for _, now in self.test_runs)) for case in outcome.cases]
        return Sides(self.check_runner, self.change, reported)

    def old_tests_of(self, check: Check) -> Outcome:
        """For the cross-check: the baseline, or what can stand for it there."""
        return self._without_the_base[1] if self._without_the_base else self.checks.baseline_of(check)

    @cached_property
    def _without_the_base(self) -> tuple[Sides, Outcome] | None:
        if len(self.test_runs) != 1:
            return None
        check, now = self.test_runs[0]
        is_deselected = any(each.kind is FindingKind.TESTS_DESELECTED for each in self.judgement.findings)
        if is_deselected or not now.keeps_files_apart or self.check_runner.remembered_baseline(check, self.change.base):
            return None
        sides = Sides(self.check_runner, self.change, list(now.cases))
        before = inferred_baseline(sides, check, now)
        return (sides, before) if before else None

    def allow_no_change(self) -> None:
        self._superseded |= {each.id for each in self.judgement.findings if each.kind is FindingKind.NO_CHANGE}

    def findings(self, more: Iterable[Finding] = ()) -> list[Finding]:
        """Those so far and `more`, without the superseded."""
        return [finding for finding in (*self.judgement.findings, *more) if finding.id not in self._superseded]

    def unwaived(self) -> list[Finding]:
        return [finding for finding in self.findings() if finding.id not in self.terms.waived]


class EvidenceSource(ABC):
    """Every source is constructed before the first one gathers, so a constructor sees the checkout before any check."""

    def __init__(self, examination: Examination) -> None:
        self.examination = examination
        self.check_runner, self.change, self.terms = examination.check_runner, examination.change, examination.terms

    def is_due(self) -> bool:
        return True

    @abstractmethod
    def gather(self) -> Judgement:
        """This source's own part of the judgement."""


class CostlySource(EvidenceSource):
    """It runs checks again, which is worth the time only while that could alter the verdict."""

    def is_due(self) -> bool:
        is_unavailable = self.examination.judgement.unavailable is not None
        return verdict_of(self.examination.unwaived(), unavailable=is_unavailable) in (Verdict.ACCEPTED, Verdict.HELD)
