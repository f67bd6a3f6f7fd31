"""JUDGE: send a fault back to where it belongs, or put the change before the person. And FAILED."""

from cockpit.audit import drift
from cockpit.audit.subject import Subject
from cockpit.pipeline import entries as e
from cockpit.pipeline.approvals import alarm_stands
from cockpit.pipeline.gates import is_audited
from cockpit.pipeline.papers.artifacts import FILES
from cockpit.pipeline.papers.feedback import findings_text, sent_back_text
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.stages import TABLE, Move, Stage
from cockpit.pipeline.state import Standing
from cockpit.pipeline.steps.audit_gate import code_subject, failed_audit, series_of
from cockpit.pipeline.steps.branch import require_untouched
from cockpit.pipeline.steps.closing import close
from cockpit.pipeline.steps.implementing import audit_repair, repair_story
from cockpit.pipeline.workshop import Workshop
from cockpit.plans.model import Story
from cockpit.text.messages import tr
from cockpit.text.printable import one_line


def judge(shop: Workshop) -> None:
    state, visit = shop.state, shop.state.visit
    if visit.closing or state.skips(Stage.JUDGE):
        close(shop)
        return
    require_untouched(shop)
    if visit.sent_back:
        _send_back(shop, visit.sent_back)
    elif state.next_story() or (not state.partial and state.standing(Standing.OPEN, Standing.SKIPPED)):
        shop.record(e.Moved(move=Move.REIMPLEMENT, by_person=True))
    elif state.verification is None or state.verification.commit != state.head:
        shop.record(e.Moved(move=Move.REVERIFY))
    elif state.failures:
        criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.message) for each in state.failures]
        story = repair_story(state, tr("Make the checks pass"), findings_text(state.failures), criteria)
        _route(shop, state.fault.fault if state.fault else "implementation", story)
    elif report := failed_audit(shop, lambda: _subject(shop)):
        faults = {"design" if each.file == FILES[Stage.DESIGN] else each.fault for each in report.open_findings}
        fault = "design" if "design" in faults else "environment" if faults == {"environment"} else "implementation"
        _route(shop, fault, audit_repair(state, report))
    elif visit.approval:
        close(shop)
    elif shop.unattended and visit.calibrated is None and (series := alarmed_series(shop)):
        shop.progress(tr("Testing the auditor with a planted defect"))
        result = drift.calibrate(shop.project, state.settings, series=series, should_stop=shop.should_stop)
        shop.record(e.Calibrated(passed=result.passed))
    else:
        raise NeedsPerson(Topic.REVIEW, tr("The change awaits your review."))


def leave_failed(shop: Workshop) -> None:
    state = shop.state
    if state.visit.retried is None:
        raise NeedsPerson(
            Topic.FAILED, tr("{stage} still fails after two repairs.", stage=state.failed_at), state.visit.feedback
        )
    wanted = state.visit.retried.stage or state.failed_at
    move = next(move for move, stage in TABLE[Stage.FAILED].items() if stage is wanted)
    shop.record(e.Moved(move=move, feedback="" if wanted is state.failed_at else state.visit.feedback, by_person=True))


def alarmed_series(shop: Workshop) -> str | None:
    """Where to plant the defect: in what the run had audited last."""
    if not alarm_stands(shop.project, shop.state):
        return None
    audited = [
        stage for stage, document in shop.state.documents.items() if document.audits and is_audited(shop.state, stage)
    ]
    return series_of(shop, audited[-1]) if audited else None


def _subject(shop: Workshop) -> Subject:
    documents = shop.state.documents
    texts = {FILES[stage]: documents[stage].body for stage in (Stage.DESIGN, Stage.VERIFY) if documents[stage].versions}
    return code_subject(shop).with_texts(texts)


def _route(shop: Workshop, fault: str, story: Story) -> None:
    if fault == "environment":
        cause = shop.state.fault.reason if shop.state.fault else story.criteria[0].text
        shop.record(e.Moved(move=Move.REVERIFY))
        raise NeedsPerson(
            Topic.UNAVAILABLE, tr("The environment is at fault: {cause}", cause=one_line(cause)), story.body
        )
    if fault == "design" and not shop.state.skips(Stage.DESIGN):
        shop.repair(Move.REDESIGN, story.body)
    else:
        shop.repair(Move.REIMPLEMENT, story.body, story)


def _send_back(shop: Workshop, sent: e.SentBack) -> None:
    text = sent_back_text(sent)
    if sent.redesign:
        shop.record(e.Moved(move=Move.REDESIGN, feedback=text, by_person=True))
        return
    criteria = [sent.note] * bool(sent.note)
    criteria += [tr("Resolved: {place} {what}", place=comment.place, what=comment.text) for comment in sent.comments]
    story = repair_story(shop.state, tr("Address the review"), text, criteria)
    shop.record(e.Moved(move=Move.REIMPLEMENT, feedback=text, by_person=True, story=story))
