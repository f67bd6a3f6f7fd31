"""JUDGE: send a fault back to its stage, or ask for the review and close the run. Also the way out of FAILED."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.plans.model import Story
from cockpit.runs.approvals import has_drift_alarm
from cockpit.runs.model import entries as e
from cockpit.runs.model.gates import is_audited
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.stages import MAX_REPAIRS, Move, Stage
from cockpit.runs.model.state import StoryStatus
from cockpit.runs.render.commit_words import repair_title
from cockpit.runs.render.phrases import stage_label
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.archiving import archive
from cockpit.runs.steps.audit_gate import calibrate, failed_audit, series_of
from cockpit.runs.steps.branch import require_untouched, start_branch
from cockpit.runs.steps.implementing import audit_repair, repair_story
from cockpit.runs.steps.merging import fast_forward, merge_start_branch
from cockpit.runs.steps.persons_edits import failure_after_edit
from cockpit.runs.steps.sending_back import after_send_back, move_to, story_for_retry
from cockpit.runs.steps.verifying import check_head


def close(context: StepContext) -> None:
    state = context.state
    if state.head is None:
        start_branch(context)
    elif not state.visit.closing:
        if not (state.merge_wanted and merge_start_branch(context)):
            context.record(e.Closing())
    elif not state.visit.archived:
        archive(context)
    elif state.merge_wanted:
        fast_forward(context)
    else:
        context.advance()


def judge(context: StepContext) -> None:
    state, visit = context.state, context.state.visit
    if visit.closing or state.skips(Stage.JUDGE):
        close(context)
        return
    require_untouched(context)
    if visit.sent_back:
        context.record(after_send_back(state, visit.sent_back))
    elif state.next_story() or (not state.partial and state.stories_with(StoryStatus.OPEN, StoryStatus.SKIPPED)):
        context.record(e.Moved(move=Move.REIMPLEMENT, by_person=True))
    elif state.verification is None or state.verification.commit != state.head:
        check_head(context) if visit.edited else context.record(e.Moved(move=Move.REVERIFY))
    elif visit.edited and (failures := state.faults or state.failures):
        raise NeedsPerson(Topic.DOUBT, failure_after_edit(failures[0].message))
    elif (shown := state.shown_defects(None)) and state.repairs[Stage.JUDGE] >= MAX_REPAIRS:
        summary = tr("After two repairs, the verifier shows a defect: {what}", what=one_line(shown[0].finding.message))
        raise NeedsPerson(Topic.DOUBT, summary, findings_text(state.failures))
    elif state.faults:
        criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.message) for each in state.faults]
        title = tr("Repair what the verifier showed") if shown else tr("Make the checks pass")
        title = repair_title([each.message for each in state.faults], title)
        story = repair_story(state, title, findings_text(state.faults), criteria)
        _route(context, state.fault.fault if state.fault else "implementation", story)
    elif doubts := state.failures:
        summary = tr("The final checks found a possible fault: {first}", first=one_line(doubts[0].message))
        raise NeedsPerson(Topic.DOUBT, summary, findings_text(doubts))
    elif report := failed_audit(context):
        faults = {each.fault for each in report.open_findings}
        fault = "design" if "design" in faults else "environment" if faults == {"environment"} else "implementation"
        _route(context, fault, audit_repair(state, report))
    elif visit.approval:
        close(context)
    elif context.options.unattended and visit.calibrated is None and (series := alarmed_series(context)):
        calibrate(context, series)
    else:
        raise NeedsPerson(Topic.REVIEW, tr("The change awaits your review."))


def leave_failed(context: StepContext) -> None:
    state, retried = context.state, context.state.visit.retried
    if state.visit.sent_back:
        context.record(after_send_back(state, state.visit.sent_back))
        return
    if retried is None:
        summary = tr("{stage} still fails after two repairs.", stage=stage_label(state.failed_at or state.stage))
        way = tr("If the code is at fault, send it back with a note: that goes to an implementer.")
        detail = [way if state.failed_at is Stage.VERIFY else "", state.visit.feedback.strip()]
        raise NeedsPerson(Topic.FAILED, summary, "\n\n".join(filter(None, detail)))
    wanted = retried.stage or state.working_stage
    story = story_for_retry(state, retried.note) if retried.stage is Stage.IMPLEMENT else None
    feedback = "" if wanted is state.failed_at else state.visit.feedback
    context.record(e.Moved(move=move_to(state, wanted), feedback=feedback, by_person=True, story=story))


def alarmed_series(context: StepContext) -> str | None:
    """With a drift alarm: the run's last audit series, in which the calibration plants its defect."""
    state = context.state
    if not has_drift_alarm(context.project, state):
        return None
    audited = [stage for stage, document in state.documents.items() if document.audits and is_audited(state, stage)]
    return series_of(context, audited[-1]) if audited else None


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
