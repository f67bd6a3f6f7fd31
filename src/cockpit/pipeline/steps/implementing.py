"""IMPLEMENT: the baseline and the branch, the stories, then the report and its audit."""

from collections.abc import Sequence

from cockpit.audit.report import AuditReport, as_feedback
from cockpit.pipeline import entries as e
from cockpit.pipeline.approvals import approval_question, present_agreement
from cockpit.pipeline.papers.reports import implementation_body
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.stages import Move, Stage
from cockpit.pipeline.state import RunState
from cockpit.pipeline.steps.audit_gate import code_subject, failed_audit, whole_change
from cockpit.pipeline.steps.branch import require_untouched, start_branch
from cockpit.pipeline.steps.story_loop import work_on_stories
from cockpit.pipeline.workshop import Workshop
from cockpit.plans.model import Criterion, Story
from cockpit.text.messages import tr
from cockpit.text.printable import one_line


def implement(shop: Workshop) -> None:
    state = shop.state
    if state.head is None:
        _prepare(shop)
        return
    if work_on_stories(shop):
        return
    require_untouched(shop)
    versions = state.documents[Stage.IMPLEMENT].versions
    if state.design_fault:  # the revised plan brought no new story, yet the code has to follow
        story = repair_story(state, tr("Follow the revised design"), state.design_fault)
        shop.record(e.Moved(move=Move.REPAIR, by_person=True, story=story))
    elif not state.visit.written or versions[-1].commit != state.head:
        body = implementation_body(shop.project, state, whole_change(shop))
        shop.record(e.Written(stage=Stage.IMPLEMENT, body=body, commit=state.head))
    elif report := failed_audit(shop, lambda: code_subject(shop)):
        shop.repair(Move.REPAIR, as_feedback(report), audit_repair(state, report))
    else:
        shop.advance()


def take_baseline(shop: Workshop) -> None:
    shop.record(e.Baselined(judgement=shop.examiner.baseline(shop.look().work)))


def repair_story(state: RunState, title: str, body: str, criteria: Sequence[str] = ()) -> Story:
    """It needs no proving test of its own: whatever raised it looks again afterwards."""
    number = 1 + sum(story.is_repair for story in state.stories.values())
    while f"FIX-{number}" in state.stories:
        number += 1
    listed = tuple(Criterion(text=one_line(text, 600)) for text in criteria or [title])
    return Story(id=f"FIX-{number}", title=title, body=body, criteria=listed, refactoring=True)


def audit_repair(state: RunState, report: AuditReport) -> Story:
    criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.title) for each in report.open_findings]
    return repair_story(state, tr("Repair what the audit found"), as_feedback(report), criteria)


def _prepare(shop: Workshop) -> None:
    state = shop.state
    if state.baseline is None:
        take_baseline(shop)
        return
    fails_already = any(check.status == "known" and check.total is None for check in state.baseline.checks)
    if present_agreement(shop.project, state) != state.agreement or (state.approved_before_baseline and fails_already):
        shop.ask(approval_question(shop.project, state, Topic.PLAN))
    elif state.baseline.unavailable and not state.baseline_waived:
        summary = tr("A check is unavailable: {cause}", cause=one_line(state.baseline.unavailable))
        raise NeedsPerson(Topic.BASELINE, summary, tr("Approve to go on anyway, if the first story sets it up."))
    else:
        start_branch(shop)
