"""The blind audit as part of a stage's gate."""

from collections.abc import Callable

from cockpit.agents.exchange import Reply
from cockpit.audit.auditing import run_audit
from cockpit.audit.report import AuditReport
from cockpit.audit.room import instructs_agents
from cockpit.audit.rubrics import load_rubric
from cockpit.audit.subject import Subject
from cockpit.errors import Stopped
from cockpit.pipeline import entries as e
from cockpit.pipeline.gates import AUDIT_NAMES, is_audited
from cockpit.pipeline.questions import NeedsPerson, Topic, in_full
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.work import is_paper
from cockpit.pipeline.workshop import Again, Workshop
from cockpit.text.messages import tr
from cockpit.text.printable import one_line
from cockpit.workspace.changes import Change
from cockpit.workspace.project import ARCHIVE_DIR, PROGRESS_FILE

_RUBRICS = {
    Stage.ANALYZE: "analysis",
    Stage.DESIGN: "design",
    Stage.IMPLEMENT: "implementation",
    Stage.VERIFY: "verification",
    Stage.JUDGE: "judgement",
}


def failed_audit(shop: Workshop, subject: Callable[[], Subject]) -> AuditReport | None:
    """The report that stands in the stage's way, auditing first if need be."""
    state = shop.state
    document = state.documents[state.stage]
    if not is_audited(state, state.stage) or document.overridden:
        return None
    if document.audit is None:
        _audit(shop, subject())
        raise Again
    report = document.audit
    if report.outage:
        shop.give_way(report.auditor, report.outage)
    if report.verdict == "unavailable":
        summary = tr("The audit is unavailable: {reason}", reason=one_line(report.reason or ""))
        detail = [in_full(report.reason or ""), tr("`cockpit waive audit -m WHY` goes on without it.")]
        raise NeedsPerson(Topic.UNAVAILABLE, summary, "\n\n".join(filter(None, detail)))
    return report if report.verdict == "rejected" else None


def series_of(shop: Workshop, stage: Stage) -> str:
    return f"{shop.state.id}/{AUDIT_NAMES[stage]}"


def whole_change(shop: Workshop) -> Change:
    return Change(shop.git, shop.git.tree_of(shop.state.base or shop.head), shop.git.tree_of(shop.head))


def code_subject(shop: Workshop) -> Subject:
    """The plan, the task and the log would tell the auditor the request and the author."""
    state = shop.state

    def tells_too_much(path: str) -> bool:
        books = (PROGRESS_FILE, state.agreement.plan_path)
        is_record = path in books or path.startswith(f"{ARCHIVE_DIR}/")
        return is_record or is_paper(path, state.target) or instructs_agents(path)

    return Subject.of_change(whole_change(shop), tells_too_much)


def _audit(shop: Workshop, subject: Subject) -> None:
    stage, settings = shop.state.stage, shop.state.settings
    auditor, rubric = settings.agent_for("auditor") or "", load_rubric(shop.project, _RUBRICS[stage])
    shop.await_turn(auditor)
    folder = shop.begin_call("auditor", auditor)
    try:
        report = run_audit(
            shop.project,
            settings,
            subject,
            rubric,
            series=series_of(shop, stage),
            should_stop=shop.should_stop,
            log_dir=folder,
        )
    except Stopped:
        shop.end_call(Reply(ending="stopped"))
        raise
    shop.end_call(Reply(ending="unavailable" if report.outage else "finished", cost_usd=report.cost_usd))
    shop.record(e.Audited(stage=stage, report=report))
