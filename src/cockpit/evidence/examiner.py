"""Judge a change by evidence that cockpit gathers itself. docs/evidence.md describes it."""

from collections.abc import Callable, Collection, Iterable, Set
from pathlib import Path, PurePosixPath

from cockpit.agents.supervisor import never
from cockpit.base.messages import tr
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks import generated_files
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.fidelity import left_out_note
from cockpit.evidence.checks.rounds import CheckRound
from cockpit.evidence.cross_check.crossing import Crossing
from cockpit.evidence.findings import Finding, Severity, Verdict, verdict_of
from cockpit.evidence.hidden_changes import IgnoredWork, checkout_findings
from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import CrossCheck, Judgement, Terms
from cockpit.evidence.rule_patterns import broken_patterns
from cockpit.git.changes import Change
from cockpit.git.replacements import Replacement
from cockpit.project.paths import Project
from cockpit.project.settings import Settings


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
        checked = self._round(tree, tree, private=False)
        checked.take_baseline()
        return _judgement(checked, [])

    def judge(self, base: str, tree: str, terms: Terms) -> Judgement:
        """Everything that can be said of the change from `base` to `tree`, where the checkout is."""
        checked = self._round(base, tree, private=not terms.in_run, waived=terms.waived)
        return self._examine(checked, terms).model_copy(update={"inspected": True})

    def final(self, base: str, tree: str) -> Judgement:
        """All the checks, whatever their `paths` and `when`, against the baseline of `base`."""
        checked = self._round(base, tree, private=False)
        checked.run(everything=True)
        return _judgement(checked, checked.findings)

    def generated(self) -> Set[str]:
        """The paths, not ignored by git, that the checks themselves create or rewrite."""
        return generated_files.generated(self._check_runner)

    def _examine(self, checked: CheckRound, terms: Terms) -> Judgement:
        check_runner, change = self._check_runner, checked.change
        if any(PurePosixPath(path).name == ".gitignore" for path in change.paths):
            check_runner.uncovered = check_runner.trees.uncovered()
        findings = inspect_change(change, check_runner.settings, terms) + checkout_findings(check_runner, change, terms)
        ignored_work = IgnoredWork(check_runner, change, terms)
        broken, unread = broken_patterns(check_runner.project, change, terms.plan_path)
        findings += broken
        checked.notes += unread
        if any(finding.kind == "no-change" and finding.id not in terms.waived for finding in findings):
            return _judgement(checked, findings)
        checked.run(everything=False, commands=terms.commands)
        findings += checked.findings
        if _is_open(checked, findings):
            findings += ignored_work.findings(checked.standings)
        if not _is_open(checked, findings):
            return _judgement(checked, findings)
        crossing = Crossing(checked, terms, findings)
        cross_check = crossing.run()
        return _judgement(checked, crossing.findings, cross_check, crossing.notes)

    def _round(self, base: str, tree: str, *, private: bool, waived: Collection[str] = ()) -> CheckRound:
        check_runner = self._check_runner
        check_runner.begin_round(tree)
        work = check_runner.trees.overlay(tree, base, self.generated() & check_runner.git.compare(base, tree).keys())
        return CheckRound(check_runner, Change(check_runner.git, base, work), private=private, waived=waived)


def _unavailable(checked: CheckRound) -> str | None:
    reasons = [
        tr("The check `{name}` is unavailable: {cause}", name=standing.check.name, cause=standing.detail)
        for standing in checked.standings
        if standing.status == "unavailable"
    ]
    return "\n".join(reasons) or None


def _left_out(check_runner: CheckRunner) -> list[str]:
    origin = origin_of(check_runner.project)
    names = list(dict.fromkeys([*(origin.left_out if origin else ()), *check_runner.left_out]))
    return [left_out_note(names)] if names else []


def _is_open(checked: CheckRound, findings: list[Finding]) -> bool:
    """Whether further runs could still alter the verdict."""
    standing = (finding for finding in findings if finding.id not in checked.waived)
    return verdict_of(standing, unavailable=_unavailable(checked) is not None) in (Verdict.ACCEPTED, Verdict.HELD)


def _judgement(
    checked: CheckRound, findings: list[Finding], cross_check: CrossCheck | None = None, notes: Iterable[str] = ()
) -> Judgement:
    distinct = {finding.id: finding for finding in findings}.values()
    return Judgement(
        findings=tuple(sorted(distinct, key=lambda finding: finding.severity is not Severity.FAULT)),
        checks=tuple(standing.summary for standing in checked.standings),
        cross_check=cross_check,
        notes=tuple(dict.fromkeys([*checked.notes, *notes, *_left_out(checked.check_runner)])),
        unavailable=_unavailable(checked),
    )
