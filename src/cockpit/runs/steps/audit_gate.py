"""The blind audit as part of a stage's gate."""

from collections.abc import Callable

from cockpit.agents.exchange import Reply
from cockpit.audit.report import AuditReport
from cockpit.audit.rubrics import load_rubric
from cockpit.audit.series import run_audit
from cockpit.audit.subject import AuditSubject, instructs_agents
from cockpit.base.errors import Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.git.changes import Change
from cockpit.project.paths import ARCHIVE_DIR, PROGRESS_FILE
from cockpit.runs.checkout import is_process_file
from cockpit.runs.ledger import objections
from cockpit.runs.model import entries as e
from cockpit.runs.model.gates import AUDIT_NAMES, is_audited
from cockpit.runs.model.ledger_entry import audit_id
from cockpit.runs.model.questions import NeedsPerson, Topic, in_full
from cockpit.runs.model.stages import Stage
from cockpit.runs.step_context import RetryStep, StepContext

_RUBRICS = {
    Stage.ANALYZE: "analysis",
    Stage.DESIGN: "design",
    Stage.IMPLEMENT: "implementation",
    Stage.VERIFY: "verification",
    Stage.JUDGE: "judgement",
}


def failed_audit(context: StepContext, subject: Callable[[], AuditSubject]) -> AuditReport | None:
    """The failed audit that blocks the stage, if any. It audits first where that is still due."""
    state = context.state
    document = state.documents[state.stage]
    if not is_audited(state, state.stage) or document.overridden:
        return None
    if document.audit is None:
        _audit(context, subject())
        raise RetryStep
    report = document.audit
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
    return f"{context.state.id}/{AUDIT_NAMES[stage]}"


def whole_change(context: StepContext) -> Change:
    git = context.git
    return Change(git, git.tree_of(context.state.base or context.head), git.tree_of(context.head))


def code_subject(context: StepContext) -> AuditSubject:
    """The change without the plan, the task and the log, which would reveal the request and the author."""
    state = context.state

    def is_revealing(path: str) -> bool:
        progress_files = (PROGRESS_FILE, state.agreement.plan_path)
        is_record = path in progress_files or path.startswith(f"{ARCHIVE_DIR}/")
        return is_record or is_process_file(path, state.target) or instructs_agents(path)

    return AuditSubject.of_change(whole_change(context), is_revealing)


def _audit(context: StepContext, subject: AuditSubject) -> None:
    stage, settings = context.state.stage, context.state.settings
    auditor, rubric = settings.agent_for("auditor") or "", load_rubric(context.project, _RUBRICS[stage])
    context.await_turn(auditor)
    folder, series = context.begin_call("auditor", auditor), series_of(context, stage)
    try:
        report = run_audit(
            context.project, settings, subject, rubric, series=series, should_stop=context.should_stop, log_dir=folder
        )
    except Stopped:
        context.end_call(Reply(ending="stopped"))
        raise
    context.end_call(Reply(ending="unavailable" if report.outage else "finished", cost_usd=report.cost_usd))
    context.record(e.Audited(stage=stage, report=report))
