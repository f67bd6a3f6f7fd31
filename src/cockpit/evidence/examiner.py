"""Judge a change by evidence that cockpit gathers itself. docs/evidence.md describes it."""

from collections.abc import Callable, Set
from pathlib import Path, PurePosixPath

from cockpit.agents.supervisor import never
from cockpit.base.messages import tr
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.fidelity import left_out_note
from cockpit.evidence.checks.generated_files import GeneratedFiles, tidy_afterwards, without_output
from cockpit.evidence.checks.regenerated import Regenerated, regenerated_note
from cockpit.evidence.checks.rounds import CheckRound
from cockpit.evidence.claims import ClaimsSource
from cockpit.evidence.cross_check.crossing import CrossCheckSource
from cockpit.evidence.examination import EvidenceSource, Examination
from cockpit.evidence.final_cross_check import final_cross_check
from cockpit.evidence.hidden_changes import CheckoutSource, IgnoredFilesSource
from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import Finding, Judgement, Terms, Verdict, verdict_of
from cockpit.evidence.lines.source import LinesSource
from cockpit.evidence.outside_files import OutsideSource, change_to_inspect
from cockpit.evidence.rule_patterns import RulePatternsSource
from cockpit.evidence.snapshots import SnapshotsSource
from cockpit.git.changes import Change
from cockpit.git.replacements import Replacement
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.paths import Project
from cockpit.project.settings import Settings

_IN_RUN = Terms(in_run=True)


class DiffSource(EvidenceSource):
    def gather(self) -> Judgement:
        return inspect_change(change_to_inspect(self.examination), self.check_runner.settings, self.terms)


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
    OutsideSource,
    ClaimsSource,
    CheckoutSource,
    RulePatternsSource,
    ChecksSource,
    IgnoredFilesSource,
    CrossCheckSource,
    SnapshotsSource,
    LinesSource,
)


def ignore_progress(_: str) -> None:
    """For a caller that shows no progress."""


class Examiner:
    """The caller holds the run lock. Trees are git tree ids, and every method may raise `Stopped`.

    Where the checks regenerate files, the tree with those is judged. In a run they stay on disk, and `on_regenerate`
    is told of that tree at once.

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
        self.check_runner = CheckRunner(
            project, settings, folder, session, plan_path, on_progress, should_stop, on_replace
        )
        self.on_checks_passed: Callable[[], None] = lambda: None
        """Called when the diff and the checks have shown no fault, before the slower sources are asked."""

    def prepare_baseline(self, tree: str) -> None:
        """Run the checks on a copy of `tree` ahead of time, so that a change from it is judged sooner."""
        check_runner = self.check_runner
        check_runner.begin_round(tree)
        for check in check_runner.settings.checks:
            if check.when != "final" and not check_runner.remembered_baseline(check, tree):
                check_runner.remember(check, tree, check_runner.in_copy(check, tree, tr("before the change")), None)

    def baseline(self, tree: str) -> Judgement:
        """Run every check on the checkout, which is at `tree`. What fails is known, and no finding."""
        checked = CheckRound(self.check_runner, Change(self.check_runner.git, tree, self._begin(tree, tree)), _IN_RUN)
        checked.take_baseline()
        return self._finished(checked.judgement, [])

    def judge(
        self, base: str, tree: str, terms: Terms, on_regenerate: Callable[[str], None] = lambda tree: None
    ) -> Judgement:
        """Everything that can be said of the change from `base` to `tree`, where the checkout is."""
        check_runner, disk, stale = self.check_runner, tree, set[str]()
        if terms.in_run and (work := without_output(check_runner, base, tree)) != tree:
            on_regenerate(tree := work)
        for regenerates in self._rounds():
            tree = self._begin(base, tree, disk)
            check_runner.is_ahead = bool(stale) and not terms.in_run
            regenerated = Regenerated(check_runner, base, tree)
            change = Change(check_runner.git, regenerated.base, tree)
            checks = CheckRound(check_runner, change, regenerated.in_scope(terms), regenerates=regenerates)
            self._examine(examination := Examination(checks, regenerated))
            if not checks.regenerated:
                break
            stale |= check_runner.git.compare(tree, checks.regenerated).keys()
            on_regenerate(tree := checks.regenerated)
        if paths := sorted({*stale, *regenerated.paths}):
            examination.add(Judgement(notes=[regenerated_note(paths, terms)]))
        return self._finished(examination.judgement, examination.findings())

    def final(
        self,
        base: str,
        tree: str,
        terms: Terms = _IN_RUN,
        *,
        since: str | None = None,
        on_regenerate: Callable[[str], None] | None = None,
    ) -> Judgement:
        """All the checks, whatever their `paths` and `when`, against the baseline of `base`.

        `since` has the old tests, where `tree` also holds the commits of another branch.
        """
        check_runner, given = self.check_runner, tree
        for regenerates in self._rounds():
            change = Change(check_runner.git, base, self._begin(base, tree))
            checked = CheckRound(check_runner, change, terms, regenerates=regenerates and on_regenerate is not None)
            checked.run(everything=True)
            if not (checked.regenerated and on_regenerate):
                break
            on_regenerate(tree := check_runner.trees.with_changes(tree, change.tree, checked.regenerated))
        judgement = checked.judgement.joined_with(final_cross_check(checked, since or base, terms))
        if tree != given:  # no story's gate has read that
            change = Change(check_runner.git, given, tree)
            found = inspect_change(change, check_runner.settings, Terms()).findings
            judgement = judgement.joined_with(Judgement(findings=found, notes=[regenerated_note(change.paths, terms)]))
        return self._finished(judgement, list(judgement.findings))

    def tidy_afterwards(self) -> None:
        """After a stop or a crash among the checks."""
        tidy_afterwards(self.check_runner)

    def generated(self) -> Set[str]:
        """The paths, not ignored by git, at which the checks leave their output."""
        return GeneratedFiles(self.check_runner)

    def _rounds(self) -> list[bool]:
        """Whether each round may regenerate files. One check's output may make another's stale, but it has to end."""
        return [True] * (len(self.check_runner.settings.checks) + 1) + [False]

    def _begin(self, base: str, tree: str, disk: str | None = None) -> str:
        """Gives `tree` without the checks' output."""
        check_runner = self.check_runner
        check_runner.begin_round(disk or tree)
        return check_runner.trees.overlay(tree, base, self.generated() & check_runner.git.compare(base, tree).keys())

    def _examine(self, examination: Examination) -> None:
        if any(PurePosixPath(path).name == ".gitignore" for path in examination.change.paths):
            self.check_runner.uncovered = self.check_runner.trees.uncovered()
        sources = [source(examination) for source in SOURCES]
        for source in sources:
            if source.is_due() and not examination.checks.regenerated:
                examination.add(examination.regenerated.softened(source.gather()))
            if isinstance(source, ChecksSource) and verdict_of(examination.unwaived()) is not Verdict.REJECTED:
                self.on_checks_passed()

    def _finished(self, judgement: Judgement, findings: list[Finding]) -> Judgement:
        """Each finding and note once, faults first, and a note of what the copies lacked."""
        distinct = {finding.id: finding for finding in findings}.values()
        faults_first = sorted(distinct, key=lambda finding: finding.severity is not Severity.FAULT)
        origin, notes = origin_of(self.check_runner.project), list(judgement.notes)
        if left_out := list(dict.fromkeys([*(origin.left_out if origin else ()), *self.check_runner.left_out])):
            notes.append(left_out_note(left_out))
        return judgement.model_copy(update={"findings": tuple(faults_first), "notes": tuple(dict.fromkeys(notes))})
