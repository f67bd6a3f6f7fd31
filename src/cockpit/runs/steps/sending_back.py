"""Findings go back to the role that can change what they are about."""

from collections.abc import Sequence

from cockpit.base.messages import tr
from cockpit.plans.model import Story
from cockpit.runs.ledger import objections, open_findings
from cockpit.runs.model import entries as e
from cockpit.runs.model.ledger_entry import LedgerEntry, is_in_document
from cockpit.runs.model.stages import TABLE, Move, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.commit_words import repair_title
from cockpit.runs.render.ledger_text import for_repair
from cockpit.runs.render.rejection import findings_text, sent_back_text
from cockpit.runs.steps.implementing import repair_story


def move_to(state: RunState, stage: Stage) -> Move:
    return next(move for move, target in TABLE[state.stage].items() if target is stage)


def after_send_back(state: RunState, sent: e.SentBack) -> e.Moved:
    """From JUDGE or FAILED. What is for a later stage than the one chosen reaches its worker in the brief."""
    stage = _stage_for(state, sent)
    is_own = {Stage.IMPLEMENT: (Stage.ANALYZE, Stage.IMPLEMENT)}.get(stage, (stage,))
    own = sent.model_copy(update={"findings": tuple(each for each in sent.findings if each.stage in is_own)})
    named = {each.content_id for each in own.findings}
    doubts = [each for each in (*state.failures, *state.unwaived(state.merge_doubts)) if each.id not in named]
    text = "\n".join(filter(None, (sent_back_text(own, stage), findings_text(doubts))))
    if stage is not Stage.IMPLEMENT:
        return e.Moved(move=move_to(state, stage), feedback=text, by_person=True)
    criteria = [sent.note] if sent.note else []
    criteria += [tr("Resolved: {place} {what}", place=comment.place, what=comment.text) for comment in sent.comments]
    repaired = [sent.note, *(each.text for each in sent.comments), *(each.title for each in own.findings)]
    story = repair_story(
        state, repair_title(repaired, tr("Address the review")), text, [*criteria, *map(_criterion, own.findings)]
    )
    return e.Moved(move=Move.REIMPLEMENT, feedback=text, by_person=True, story=story)


def _stage_for(state: RunState, sent: e.SentBack) -> Stage:
    stages = {each.stage for each in sent.findings}
    if state.working_stage in (Stage.ANALYZE, Stage.DESIGN):
        return state.working_stage
    if sent.redesign or (Stage.DESIGN in stages and not state.skips(Stage.DESIGN)):
        return Stage.DESIGN
    is_on_the_report = stages == {Stage.VERIFY} and not (sent.note or sent.comments)
    return Stage.VERIFY if is_on_the_report and state.working_stage is not Stage.IMPLEMENT else Stage.IMPLEMENT


def story_for_retry(state: RunState, note: str) -> Story | None:
    """For `retry --stage implement`: the note, and what failed the run. None if that leaves no work on the code."""
    faults = [each for each in open_findings(state) if each.weight == "fault" and each.story is None]
    own = [each for each in faults if each.stage is Stage.IMPLEMENT]
    if not (note or own):
        return None
    on_code = [each for each in own if each.content_id not in {failure.id for failure in state.failures}]
    said = [tr("The person sent it back: {note}", note=note)] if note else []
    body = "\n".join(filter(None, [*said, findings_text(state.failures), for_repair(on_code, Stage.IMPLEMENT)]))
    title = repair_title([note, *(each.title for each in own)], tr("Address the review"))
    return repair_story(state, title, body, [*([note] if note else []), *map(_criterion, own)])


def code_faults_in_verification(state: RunState) -> Story | None:
    """The repair story, if the audit of the verifier's report failed it for what is wrong in the code."""
    audit = None if state.documents[Stage.VERIFY].overridden else state.failed_audit
    found = [each for each in objections(state, audit) if each.stage is Stage.IMPLEMENT] if audit else []
    return _story_of(state, found) if found else None


def _story_of(state: RunState, findings: Sequence[LedgerEntry]) -> Story:
    body = for_repair(findings, Stage.IMPLEMENT)
    title = repair_title([each.title for each in findings], tr("Repair what the audit found"))
    return repair_story(state, title, body, list(map(_criterion, findings)))


def _criterion(found: LedgerEntry) -> str:
    if is_in_document(found):
        return tr("Resolved in the code: {what}", what=found.title)
    return tr("Resolved: {place} {what}", place=found.place, what=found.title)
