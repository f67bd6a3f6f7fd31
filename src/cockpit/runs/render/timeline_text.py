"""The events of a run in words. cockpit's own bookkeeping has none."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.base.short_lists import and_more
from cockpit.evidence.judgement import Judgement, Verdict
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import PIPELINE, TABLE, Move, Stage
from cockpit.runs.model.state import BESIDE, PERSON
from cockpit.runs.model.timeline import Event, note_of
from cockpit.runs.render.phrases import clock_time, stage_name
from cockpit.runs.render.run_words import flow_name, grade_words

Mark = Literal["good", "bad", "doubt", "partial", "back", "skipped", "dismissed", "waiting", "claimed", "step"]

_MARKS: dict[str, Mark] = {"accepted": "good", "rejected": "bad", "held": "doubt", "unavailable": "doubt"}
_OUTCOMES = {
    Verdict.ACCEPTED: translatable("{story} passed on try {number}"),
    Verdict.REJECTED: translatable("{story} failed try {number}"),
    Verdict.HELD: translatable("{story} needs a decision"),
    Verdict.UNAVAILABLE: translatable("{story} could not be judged"),
}
_WORK = {
    "analyzer": translatable("{agent} began the analysis"),
    "designer": translatable("{agent} began the design"),
    "reviewer": translatable("{agent} began to review {story}"),
    "verifier": translatable("{agent} began to look for defects"),
    "auditor": translatable("{agent} began a blind audit"),
}
_APPROVALS = {
    Topic.BASELINE: translatable("You went on despite the failing checks"),
    Topic.INCOMPLETE: translatable("You went on without the skipped stories"),
    Topic.REVIEW: translatable("You approved the change"),
}
EDIT_WORDS = {
    "discard": translatable("You discarded the change to {place}"),
    "edit": translatable("You edited {place}"),
    "undo": translatable("You undid what you did to {place}"),
}
_HALTS = {
    "pause": translatable("You paused the run"),
    "stop": translatable("You stopped the run"),
}
_QUOTED_CHARS = 200


class Told(NamedTuple):
    mark: Mark
    text: str
    detail: str = ""


def tell(event: Event) -> Told | None:
    told = _of_the_run(event) or _of_a_story(event) or _of_a_document(event.entry) or _of_the_person(event)
    return told and told._replace(detail=one_line(mask(told.detail[: _QUOTED_CHARS * 8]), _QUOTED_CHARS))


def first_line(feedback: str) -> str:
    """Of a text that was written for an agent, in Markdown."""
    return one_line(mask(feedback.strip().partition("\n")[0].lstrip("#-* ")), _QUOTED_CHARS)


def _of_the_run(event: Event) -> Told | None:
    match event.entry:
        case e.Opened(flow=flow):
            return Told("step", tr("The run began"), flow_name(flow))
        case e.Baselined(judgement=judgement):
            return _checked(tr("Checks before any change"), judgement)
        case e.Verified(judgement=judgement, merging=merging):
            return _checked(tr("Checks before the merge") if merging else tr("Final checks"), judgement)
        case e.Moved() as moved:
            return _moved(moved, event.stage)
        case e.Asked(question=question):
            return Told("waiting", tr("Asked you"), question.summary)
        case e.Limited(agent=agent, until=until):
            return Told("waiting", tr("{agent} is rate-limited until {time}", agent=agent, time=clock_time(until)))
        case e.Merged(into=None, why_not=why):
            return Told("bad", tr("Not merged"), why)
        case e.Merged(into=branch):
            return Told("good", tr("Merged into {branch}", branch=branch))
        case e.PullRequested(url=url):
            return Told("good", tr("Pull request: {url}", url=url))
    return None


def _checked(what: str, judgement: Judgement) -> Told:
    counts = (each.name + ("" if each.total is None else f" {each.passed}/{each.total}") for each in judgement.checks)
    return Told(_MARKS[judgement.verdict], what, _cause(judgement) or ", ".join(counts))


def _cause(judgement: Judgement) -> str:
    return judgement.unavailable or _first_of(each.message for each in judgement.findings)


def _first_of(texts: Iterable[str]) -> str:
    first, *rest = [*texts] or [""]
    return f"{one_line(mask(first), 120)} ({and_more(len(rest))[0]})" if rest else first


def _moved(moved: e.Moved, stage: Stage) -> Told | None:
    if moved.move is Move.PASS:
        return Told("good", tr("The run is done")) if stage is PIPELINE[-1] else None
    if moved.move is Move.ABORT:
        return Told("bad", tr("The run was aborted"))
    if moved.move is Move.FAIL:
        return Told("bad", tr("{stage} failed, with no repair left", stage=stage_name(stage)))
    target = TABLE[Stage.FAILED].get(moved.move, stage)  # a failed run has every way back
    name = stage_name(target)
    text = tr("{stage} again", stage=name) if target is stage else tr("Back to {stage}", stage=name)
    story = f"{moved.story.id} {moved.story.title}" if moved.story else ""
    return Told("back", text, story or ("" if moved.by_person or target is stage else first_line(moved.feedback)))


def _of_a_story(event: Event) -> Told | None:
    facts = {"story": event.story, "number": event.attempt}
    match event.entry:
        case e.Started(agent=agent) if agent not in (PERSON, BESIDE):
            return Told("step", tr("{agent} began {story}, try {number}", agent=agent, **facts))
        case e.Briefed(story=story):
            what = story or stage_name(event.stage)
            return Told("step", tr("The agent in the next pane got its brief for {what}", what=what))
        case e.Submitted(message=message):
            return Told("claimed", tr("It handed its work in"), message.partition("<ralph>")[0])
        case e.Judged(judgement=judgement):
            return Told(_MARKS[judgement.verdict], tr(_OUTCOMES[judgement.verdict], **facts), _cause(judgement))
        case e.ProofAsked():
            return Told("partial", tr("{story} went back for tests of its unproven lines", story=event.story))
        case e.Reported(defects=defects) if defects:
            text = trn("{count} defect reported", "{count} defects reported", len(defects))
            mark: Mark = "bad" if any(each.is_shown for each in defects) else "claimed"
            return Told(mark, text, _first_of(each.finding.message for each in defects))
        case e.Committed(commit=commit):
            return Told("step", tr("{story} was committed", story=event.story), commit[:7])
    return None


def _of_a_document(entry: e.Entry) -> Told | None:
    match entry:
        case e.Called(role=role, agent=agent, story=story, again=again) if role in _WORK:
            return Told("step", tr(_WORK[role], agent=agent, story=story or ""), again)
        case e.Returned(reply=reply) if reply.ending in ("failed", "timeout"):
            text = tr("The agent failed") if reply.ending == "failed" else tr("The agent ran out of time")
            return Told("bad", text, reply.detail)
        case e.Written(stage=stage, problems=problems) if problems:
            return Told("bad", tr("{stage} failed its checklist", stage=stage_name(stage)), _first_of(problems))
        case e.Audited(stage=stage, report=report):
            text = tr("{stage} audit, {grade}", stage=stage_name(stage), grade=grade_words(report))
            titles = _first_of(each.title for each in report.open_findings)
            found = tr("a fake fix of “{title}”", title=report.fake_fixes[0].title) if report.fake_fixes else titles
            return Told(_MARKS[report.verdict], text, report.reason or found)
        case e.Calibrated(passed=True):
            return Told("good", tr("The auditor found a planted defect"))
        case e.Calibrated():
            return Told("bad", tr("The auditor missed a planted defect"))
    return None


def _of_the_person(event: Event) -> Told | None:  # noqa: C901 - a flat table
    match event.entry:
        case e.Approved(unattended=True):
            return Told("step", tr("Approved by --yes, unread"))
        case e.Approved(topic=topic, agreement=agreement):
            own = tr("You approved the plan") if agreement and agreement.plan else tr("You approved the analysis")
            return Told("step", tr(_APPROVALS[topic]) if topic in _APPROVALS else own)
        case e.SentBack(story=story) as sent:
            return Told(
                "back", tr("You sent {story} back", story=story) if story else tr("You sent it back"), note_of(sent)
            )
        case e.Answered(lines=lines, assumptions=assumed):
            return Told("step", tr("You answered") if lines else tr("Assumed"), "; ".join(lines or assumed))
        case e.Waived(reason=reason):
            return Told("dismissed", tr("You dismissed a finding"), reason)
        case e.Overridden(reason=reason):
            return Told("dismissed", tr("You dismissed the audit"), reason)
        case e.Edited(kind=kind, place=place):
            return Told("step", tr(EDIT_WORDS[kind], place=place))
        case e.Noted(text=text):
            return Told("step", tr("You added a note"), text)
        case e.Amended():
            return Told("step", tr("You approved your edit of the plan or the settings"))
        case e.Retried(note=note, by_hand=by_hand):
            return Told("step", tr("You had your own fix judged") if by_hand else tr("You said to go on"), note)
        case e.Skipped(story=story):
            return Told("skipped", tr("You skipped {story}", story=story))
        case e.Reflowed(flow=flow):
            return Told("step", tr("You chose the {flow}", flow=flow_name(flow)))
        case e.Halted(how=how) if how in _HALTS:
            return Told("step", tr(_HALTS[how]))
        case e.Parked():
            return Told("skipped", tr("You parked the run"))
        case e.Unparked():
            return Told("step", tr("You took the run up again"))
        case e.HandedOver(beside=beside):
            return Told(
                "step", tr("Handed to the agent in the next pane") if beside else tr("Handed to cockpit's agents")
            )
    return None
