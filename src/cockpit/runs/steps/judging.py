"""JUDGE: send a fault back to the stage that caused it, or ask for the review. Also the way out of FAILED."""

from cockpit.audit import drift
from cockpit.audit.subject import AuditSubject
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.plans.model import Story
from cockpit.runs.approvals import has_drift_alarm
from cockpit.runs.model import entries as e
from cockpit.runs.model.gates import is_audited
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.stages import TABLE, Move, Stage
from cockpit.runs.model.state import StoryStatus
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.rejection import findings_text, sent_back_text
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.audit_gate import code_subject, failed_audit, series_of
from cockpit.runs.steps.branch import require_untouched
from cockpit.runs.steps.closing import close
from cockpit.runs.steps.implementing import audit_repair, repair_story


def judge(context: StepContext) -> None:
    state, visit = context.state, context.state.visit
    if visit.closing or state.skips(Stage.JUDGE):
        close(context)
        return
    require_untouched(context)
    if visit.sent_back:
        _send_back(context, visit.sent_back)
    elif state.next_story() or (not state.partial and state.stories_with(StoryStatus.OPEN, StoryStatus.SKIPPED)):
        context.record(e.Moved(move=Move.REIMPLEMENT, by_person=True))
    elif state.verification is None or state.verification.commit != state.head:
        context.record(e.Moved(move=Move.REVERIFY))
    elif state.failures:
        criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.message) for each in state.failures]
        story = repair_story(state, tr("Make the checks pass"), findings_text(state.failures), criteria)
        _route(context, state.fault.fault if state.fault else "implementation", story)
    elif report := failed_audit(context, lambda: _subject(context)):
        faults = {"design" if each.file == FILES[Stage.DESIGN] else each.fault for each in report.open_findings}
        fault = "design" if "design" in faults else "environment" if faults == {"environment"} else "implementation"
        _route(context, fault, audit_repair(state, report))
    elif visit.approval:
        close(context)
    elif context.options.unattended and visit.calibrated is None and (series := alarmed_series(context)):
        context.progress(tr("Testing the auditor with a planted defect"))
        result = drift.calibrate(context.project, state.settings, series=series, should_stop=context.should_stop)
        context.record(e.Calibrated(passed=result.passed))
    else:
        raise NeedsPerson(Topic.REVIEW, tr("The change awaits your review."))


def leave_failed(context: StepContext) -> None:
    state = context.state
    if state.visit.retried is None:
        summary = tr("{stage} still fails after two repairs.", stage=state.failed_at)
        raise NeedsPerson(Topic.FAILED, summary, state.visit.feedback)
    wanted = state.visit.retried.stage or state.failed_at
    move = next(move for move, stage in TABLE[Stage.FAILED].items() if stage is wanted)
    feedback = "" if wanted is state.failed_at else state.visit.feedback
    context.record(e.Moved(move=move, feedback=feedback, by_person=True))


def alarmed_series(context: StepContext) -> str | None:
    """With a drift alarm: the run's last audit series, in which the calibration plants its defect."""
    state = context.state
    if not has_drift_alarm(context.project, state):
        return None
    audited = [stage for stage, document in state.documents.items() if document.audits and is_audited(state, stage)]
    return series_of(context, audited[-1]) if audited else None


def _subject(context: StepContext) -> AuditSubject:
    documents = context.state.documents
    texts = {FILES[stage]: documents[stage].body for stage in (Stage.DESIGN, Stage.VERIFY) if documents[stage].versions}
    return code_subject(context).with_texts(texts)


def _route(context: StepContext, fault: str, story: Story) -> None:
    if fault == "environment":
        cause = context.state.fault.reason if context.state.fault else story.criteria[0].text
        context.record(e.Moved(move=Move.REVERIFY))
        summary = tr("The environment is at fault: {cause}", cause=one_line(cause))
        raise NeedsPerson(Topic.UNAVAILABLE, summary, story.body)
    if fault == "design" and not context.state.skips(Stage.DESIGN):
        context.repair(Move.REDESIGN, story.body)
    else:
        context.repair(Move.REIMPLEMENT, story.body, story)


def _send_back(context: StepContext, sent: e.SentBack) -> None:
    text = sent_back_text(sent)
    if sent.redesign:
        context.record(e.Moved(move=Move.REDESIGN, feedback=text, by_person=True))
        return
    criteria = [sent.note] if sent.note else []
    criteria += [tr("Resolved: {place} {what}", place=comment.place, what=comment.text) for comment in sent.comments]
    story = repair_story(context.state, tr("Address the review"), text, criteria)
    context.record(e.Moved(move=Move.REIMPLEMENT, feedback=text, by_person=True, story=story))
