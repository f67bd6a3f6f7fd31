"""The blind audit as part of a stage's gate."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from cockpit.agents.exchange import Reply
from cockpit.audit import drift
from cockpit.audit.dismissals import Dismissals, Dismissed
from cockpit.audit.report import AuditFinding, AuditReport
from cockpit.audit.rubrics import load_rubric
from cockpit.audit.series import audit_of_the_same, run_audit
from cockpit.base.errors import Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.git.changes import Change
from cockpit.runs.audit_material import rubric_name, subject_of, why_left_to_judge
from cockpit.runs.ledger import dismissed, ledger, objections
from cockpit.runs.model import entries as e
from cockpit.runs.model.audits import last_graded
from cockpit.runs.model.gates import AUDIT_NAMES, is_audited
from cockpit.runs.model.ledger_entry import LedgerEntry, audit_id
from cockpit.runs.model.questions import NeedsPerson, Topic, in_full
from cockpit.runs.model.same_finding import dismissal_of
from cockpit.runs.model.stages import Stage
from cockpit.runs.step_context import RetryStep, StepContext


def failed_audit(context: StepContext) -> AuditReport | None:
    """The failed audit that blocks the stage, if any. It audits first where that is still due."""
    state = context.state
    document = state.documents[state.stage]
    if not is_audited(state, state.stage) or document.overridden:
        return None
    if not (document.audit or document.spared):
        context.record(_outcome(context))
        raise RetryStep
    report = document.audit
    if report is None:
        return None
    if report.outage:
        context.handle_outage(report.auditor, report.outage)
    if report.verdict == "unavailable":
        summary = tr("The audit is unavailable: {reason}", reason=one_line(report.reason or ""))
        detail = [in_full(report.reason or ""), tr("`cockpit waive audit -m WHY` goes on without it.")]
        raise NeedsPerson(Topic.UNAVAILABLE, summary, "\n\n".join(filter(None, detail)))
    return _without_dismissed(context, report) if report.verdict == "rejected" else None


def _without_dismissed(context: StepContext, report: AuditReport) -> AuditReport:
    """Nobody is told to repair what the person dismissed. An audit that failed for nothing else is overridden."""
    state = context.state
    known = {each.id: state.findings[audit_id(report.series, each.id)] for each in report.open_findings}
    if known and not objections(state, report):
        reasons = dict.fromkeys(each.reason for each in known.values())
        context.record(e.Overridden(stage=state.stage, reason="; ".join(reasons)))
        raise RetryStep
    kept = tuple(each for each in report.findings if each.id not in known or known[each.id].is_open)
    return report.model_copy(update={"findings": kept})


def series_of(context: StepContext, stage: Stage) -> str:
    last = last_graded(context.state, stage)
    return last.series if last else f"{context.state.id}/{AUDIT_NAMES[stage]}"


def whole_change(context: StepContext) -> Change:
    git = context.git
    return Change(git, git.tree_of(context.state.base or context.head), git.tree_of(context.head))


def calibrate(context: StepContext, series: str) -> None:
    settings = context.state.settings
    context.progress(tr("Testing the auditor with a planted defect"))
    with _call(context) as reports:
        result = drift.calibrate(context.project, settings, series=series, should_stop=context.should_stop)
        reports.append(result.report)
    context.record(e.Calibrated(passed=result.passed))


def _outcome(context: StepContext) -> e.Audited | e.AuditSpared:
    project, state, stage = context.project, context.state, context.state.stage
    if why := why_left_to_judge(project, context.git, state):
        return e.AuditSpared(stage=stage, why=why)
    subject, rubric = subject_of(context.git, state), load_rubric(project, rubric_name(state))
    if subject.is_empty:
        return e.AuditSpared(stage=stage, why="no_text")
    series = series_of(context, stage)
    if same := audit_of_the_same(project, subject, rubric, series):
        last = last_graded(state, stage)
        is_journalled = last and last.round == same.round  # a crash may have come between the audit and its entry
        return e.AuditSpared(stage=stage, why="unchanged") if is_journalled else e.Audited(stage=stage, report=same)
    context.await_turn(state.settings.agent_for("auditor") or "")
    with _call(context) as reports:
        report = run_audit(
            project,
            state.settings,
            subject,
            rubric,
            series=series,
            should_stop=context.should_stop,
            log_dir=context.journal.folder / state.calls[-1].called.folder,
            dismissals=_dismissals(context, series),
            only_news=True,
        )
        reports.append(report)
    return e.Audited(stage=stage, report=report)


@contextmanager
def _call(context: StepContext) -> Iterator[list[AuditReport]]:
    """Journal a call to the auditor, with the cost of the report that is put in the list."""
    context.begin_call("auditor", context.state.settings.agent_for("auditor") or "")
    reports: list[AuditReport] = []
    try:
        yield reports
    except Stopped:
        context.end_call(Reply(ending="stopped"))
        raise
    (report,) = reports
    ending: Literal["unavailable", "finished"] = "unavailable" if report.outage else "finished"
    context.end_call(Reply(ending=ending, cost_usd=report.cost_usd, tokens=report.tokens))


def _dismissals(context: StepContext, series: str) -> Dismissals:
    opinions = [each for each in dismissed(context.project, context.state) if each.is_opinion]

    def is_told_again(finding: AuditFinding) -> bool:
        facts = finding.model_dump(include={"id", "title", "file", "quote", "points"})
        return bool(dismissal_of(LedgerEntry(source="auditor", kind=finding.dimension or "", **facts), opinions))

    own, prefix = (each.id for each in ledger(context.state) if each.status == "dismissed"), audit_id(series, "")
    ids = frozenset(name.removeprefix(prefix) for name in own if name.startswith(prefix))
    listed = tuple(Dismissed(each.file, each.title, each.quote) for each in opinions if each.file)
    return Dismissals(listed, ids, is_told_again)
