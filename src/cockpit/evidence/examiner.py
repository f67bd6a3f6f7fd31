"""Judge a change by evidence that cockpit gathers itself. docs/evidence.md describes it."""

from collections.abc import Callable, Set
from pathlib import Path, PurePosixPath

from cockpit.agents.supervisor import never
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.fidelity import left_out_note
from cockpit.evidence.checks.generated_files import GeneratedFiles
from cockpit.evidence.checks.rounds import CheckRound
from cockpit.evidence.claims import ClaimsSource
from cockpit.evidence.cross_check.crossing import CrossCheckSource
from cockpit.evidence.examination import EvidenceSource, Examination
from cockpit.evidence.final_cross_check import final_cross_check
from cockpit.evidence.hidden_changes import CheckoutSource, IgnoredFilesSource
from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import Finding, Judgement, Terms
from cockpit.evidence.rule_patterns import RulePatternsSource
from cockpit.git.changes import Change
from cockpit.git.replacements import Replacement
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.paths import Project
from cockpit.project.settings import Settings

_IN_RUN = Terms(in_run=True)


class DiffSource(EvidenceSource):
    def gather(self) -> Judgement:
        return inspect_change(self.change, self.check_runner.settings, self.terms)


class ChecksSource(EvidenceSource):
    def is_due(self) -> bool:
        """Also after a fault in the diff, so that the agent hears of everything at once."""
        is_empty = any(finding.kind is FindingKind.NO_CHANGE for finding in self.examination.unwaived())
        return self.examination.only_verifies or not is_empty

    def gather(self) -> Judgement:
        checks, only_verifies = self.examination.checks, self.examination.only_verifies
        checks.run(everything=only_verifies)
        # Here a known failure is what the story asks to have mended.
        is_red = self.terms.verifies == "by checks" and any(each.status == "known" for each in checks.results)
        if only_verifies and checks.results and not is_red:
            self.examination.allow_no_change()
        return checks.judgement


# In the order in which they are asked. Each sees what those before it found.
SOURCES: tuple[Callable[[Examination], EvidenceSource], ...] = (
    DiffSource,
    ClaimsSource,
    CheckoutSource,
    RulePatternsSource,
    ChecksSource,
    IgnoredFilesSource,
    CrossCheckSource,
)


def ignore_progress(_: str) -> None:
    """For a caller that shows no progress."""


class Examiner:
    """The caller holds the run lock. Trees are git tree ids, and every method may raise `Stopped`.

    `folder` gets the checks' logs. A failure serves as a baseline only within the `session` that saw it.
    """

    def __init__(
        self,
        project: Project,
        settings: Settings,
        folder: Path,
        *,
        on_progress: Callable[[str], None] = ignore_progress,
        should_stop: Callable[[], bool] = never,
        session: str = "",
        plan_path: str | None = None,
        on_replace: Callable[[Replacement], None] = lambda replacement: None,
    ) -> None:
        self._check_runner = CheckRunner(
            project, settings, folder, session, plan_path, on_progress, should_stop, on_replace
        )

    def baseline(self, tree: str) -> Judgement:
        """Run every check on the checkout, which is at `tree`. What fails is known, and no finding."""
        checked = self._round(tree, tree, _IN_RUN)
        checked.take_baseline()
        return self._finished(checked.judgement, [])

    def judge(self, base: str, tree: str, terms: Terms) -> Judgement:
        """Everything that can be said of the change from `base` to `tree`, where the checkout is."""
        examination = Examination(self._round(base, tree, terms), terms)
        if any(PurePosixPath(path).name == ".gitignore" for path in examination.change.paths):
            self._check_runner.uncovered = self._check_runner.trees.uncovered()
        sources = [source(examination) for source in SOURCES]
        for source in sources:
            if source.is_due():
                examination.add(source.gather())
        return self._finished(examination.judgement, examination.findings())

    def final(self, base: str, tree: str, terms: Terms = _IN_RUN, *, since: str | None = None) -> Judgement:
        """All the checks, whatever their `paths` and `when`, against the baseline of `base`.

        `since` has the old tests, where `tree` also holds the commits of another branch.
        """
        checked = self._round(base, tree, terms)
        checked.run(everything=True)
        judgement = checked.judgement.joined_with(final_cross_check(checked, since or base, terms))
        return self._finished(judgement, list(judgement.findings))

    def generated(self) -> Set[str]:
        """The paths, not ignored by git, that the checks themselves create or rewrite."""
        return GeneratedFiles(self._check_runner)

    def _round(self, base: str, tree: str, terms: Terms) -> CheckRound:
        check_runner = self._check_runner
        check_runner.begin_round(tree)
        work = check_runner.trees.overlay(tree, base, self.generated() & check_runner.git.compare(base, tree).keys())
        return CheckRound(check_runner, Change(check_runner.git, base, work), terms)

    def _finished(self, judgement: Judgement, findings: list[Finding]) -> Judgement:
        """Each finding and note once, faults first, and a note of what the copies lacked."""
        distinct = {finding.id: finding for finding in findings}.values()
        faults_first = sorted(distinct, key=lambda finding: finding.severity is not Severity.FAULT)
        origin, notes = origin_of(self._check_runner.project), list(judgement.notes)
        if left_out := list(dict.fromkeys([*(origin.left_out if origin else ()), *self._check_runner.left_out])):
            notes.append(left_out_note(left_out))
        return judgement.model_copy(update={"findings": tuple(faults_first), "notes": tuple(dict.fromkeys(notes))})
