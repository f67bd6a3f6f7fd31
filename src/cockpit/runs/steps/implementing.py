"""IMPLEMENT: the baseline and the branch, the stories, then the report and its audit."""

from collections.abc import Sequence

from cockpit.audit.report import AuditReport, as_feedback
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.plans.model import Criterion, Story
from cockpit.runs.approvals import approval_question, present_agreement
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.stages import Move, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.evidence_artifacts import implementation_body
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.audit_gate import code_subject, failed_audit, whole_change
from cockpit.runs.steps.branch import require_untouched, start_branch
from cockpit.runs.steps.story_loop import work_on_stories


def implement(context: StepContext) -> None:
    state = context.state
    if state.head is None:
        _prepare(context)
        return
    if work_on_stories(context):
        return
    require_untouched(context)
    versions = state.documents[Stage.IMPLEMENT].versions
    if state.design_fault:  # the revised plan brought no new story, yet the code has to follow
        story = repair_story(state, tr("Follow the revised design"), state.design_fault)
        context.record(e.Moved(move=Move.REPAIR, by_person=True, story=story))
    elif not state.visit.written or versions[-1].commit != state.head:
        body = implementation_body(context.project, state, whole_change(context))
        context.record(e.Written(stage=Stage.IMPLEMENT, body=body, commit=state.head))
    elif report := failed_audit(context, lambda: code_subject(context)):
        context.repair(Move.REPAIR, as_feedback(report), audit_repair(state, report))
    else:
        context.advance()


def take_baseline(context: StepContext) -> None:
    context.record(e.Baselined(judgement=context.examiner.baseline(context.snapshot().work)))


def repair_story(state: RunState, title: str, body: str, criteria: Sequence[str] = ()) -> Story:
    """A repair needs no proving test: the check or audit that called for it runs again afterwards."""
    number = 1 + sum(story.is_repair for story in state.stories.values())
    while f"FIX-{number}" in state.stories:
        number += 1
    listed = tuple(Criterion(text=one_line(text, 600)) for text in criteria or [title])
    return Story(id=f"FIX-{number}", title=title, body=body, criteria=listed, refactoring=True)


def audit_repair(state: RunState, report: AuditReport) -> Story:
    criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.title) for each in report.open_findings]
    return repair_story(state, tr("Repair what the audit found"), as_feedback(report), criteria)


def _prepare(context: StepContext) -> None:
    state = context.state
    if state.baseline is None:
        take_baseline(context)
        return
    fails_already = any(check.status == "known" and check.total is None for check in state.baseline.checks)
    approved_unwarned = state.approved_before_baseline and fails_already
    if present_agreement(context.project, state) != state.agreement or approved_unwarned:
        context.ask(approval_question(context.project, state, Topic.PLAN))
    elif state.baseline.unavailable and not state.baseline_waived:
        summary = tr("A check is unavailable: {cause}", cause=one_line(state.baseline.unavailable))
        raise NeedsPerson(Topic.BASELINE, summary, tr("Approve to go on anyway, if the first story sets it up."))
    else:
        start_branch(context)
