"""Judge a change by evidence that cockpit gathers itself. docs/evidence.md describes it."""

from collections.abc import Callable, Collection, Iterable, Set
from pathlib import Path, PurePosixPath

from cockpit.agents.process import never
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks import residue
from cockpit.evidence.checks.bench import Bench
from cockpit.evidence.checks.fidelity import left_out_note
from cockpit.evidence.checks.rounds import Round
from cockpit.evidence.concealment import IgnoredWork, checkout_findings
from cockpit.evidence.cross_check.crossing import Crossing
from cockpit.evidence.findings import Finding, Severity, Verdict, verdict_of
from cockpit.evidence.inspection import inspect_change
from cockpit.evidence.judgement import CrossCheck, Judgement, Terms
from cockpit.evidence.rule_patterns import broken_patterns
from cockpit.text.messages import tr
from cockpit.workspace.changes import Change
from cockpit.workspace.project import Project
from cockpit.workspace.replacements import Replacement
from cockpit.workspace.settings import Settings


def unheard(_: str) -> None:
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
        on_progress: Callable[[str], None] = unheard,
        should_stop: Callable[[], bool] = never,
        session: str = "",
        plan_path: str | None = None,
        on_replace: Callable[[Replacement], None] = lambda replacement: None,
    ) -> None:
        self._bench = Bench(project, settings, folder, session, plan_path, on_progress, should_stop, on_replace)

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
        return residue.generated(self._bench)

    def _examine(self, checked: Round, terms: Terms) -> Judgement:
        bench, change = self._bench, checked.change
        if any(PurePosixPath(path).name == ".gitignore" for path in change.paths):
            bench.uncovered = bench.trees.uncovered()
        findings = inspect_change(change, bench.settings, terms) + checkout_findings(bench, change, terms)
        ignored_work = IgnoredWork(bench, change, terms)
        broken, unread = broken_patterns(bench.project, change, terms.plan_path)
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

    def _round(self, base: str, tree: str, *, private: bool, waived: Collection[str] = ()) -> Round:
        bench = self._bench
        bench.begin_round(tree)
        work = bench.trees.overlay(tree, base, self.generated() & bench.git.compare(base, tree).keys())
        return Round(bench, Change(bench.git, base, work), private=private, waived=waived)


def _unavailable(checked: Round) -> str | None:
    reasons = [
        tr("The check `{name}` is unavailable: {cause}", name=standing.check.name, cause=standing.detail)
        for standing in checked.standings
        if standing.status == "unavailable"
    ]
    return "\n".join(reasons) or None


def _left_out(bench: Bench) -> list[str]:
    origin = origin_of(bench.project)
    names = list(dict.fromkeys([*(origin.left_out if origin else ()), *bench.left_out]))
    return [left_out_note(names)] if names else []


def _is_open(checked: Round, findings: list[Finding]) -> bool:
    """Whether further runs could still alter the verdict."""
    standing = (finding for finding in findings if finding.id not in checked.waived)
    return verdict_of(standing, unavailable=_unavailable(checked) is not None) in (Verdict.ACCEPTED, Verdict.HELD)


def _judgement(
    checked: Round, findings: list[Finding], cross_check: CrossCheck | None = None, notes: Iterable[str] = ()
) -> Judgement:
    distinct = {finding.id: finding for finding in findings}.values()
    return Judgement(
        findings=tuple(sorted(distinct, key=lambda finding: finding.severity is not Severity.FAULT)),
        checks=tuple(standing.summary for standing in checked.standings),
        cross_check=cross_check,
        notes=tuple(dict.fromkeys([*checked.notes, *notes, *_left_out(checked.bench)])),
        unavailable=_unavailable(checked),
    )
