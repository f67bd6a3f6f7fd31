"""The short phrases that the baton, the commands and the screens share."""

import time
from typing import Literal

from cockpit.base.messages import language, tr, translatable
from cockpit.evidence.judgement import Verdict
from cockpit.runs.model.questions import ANSWERS, Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState, Spending, StoryState, StoryStatus

StageMark = Literal["passed", "current", "ahead", "skipped", "failed"]

_STAGE_NAMES = {
    Stage.START: translatable("Start"),
    Stage.ANALYZE: translatable("Analyze"),
    Stage.CONFIRM: translatable("Confirm"),
    Stage.DESIGN: translatable("Design"),
    Stage.IMPLEMENT: translatable("Implement"),
    Stage.VERIFY: translatable("Verify"),
    Stage.JUDGE: translatable("Judge"),
    Stage.FAILED: translatable("Failed"),
    Stage.DONE: translatable("Done"),
    Stage.ABORT: translatable("Aborted"),
}
VERDICT_WORDS = {
    Verdict.ACCEPTED: translatable("accepted"),
    Verdict.REJECTED: translatable("rejected"),
    Verdict.HELD: translatable("held for your decision"),
    Verdict.UNAVAILABLE: translatable("unavailable"),
}
_STATUS_WORDS = {
    StoryStatus.OPEN: translatable("to do"),
    StoryStatus.HELD: translatable("held for your decision"),
    StoryStatus.ACCEPTED: translatable("accepted"),
    StoryStatus.SKIPPED: translatable("skipped"),
    StoryStatus.DROPPED: translatable("dropped"),
    StoryStatus.UNVERIFIED: translatable("ticked in the plan, with no evidence"),
}
_WORK = {
    Stage.START: translatable("cockpit opens the run."),
    Stage.ANALYZE: translatable("The analyzer writes the analysis."),
    Stage.CONFIRM: translatable("The person approves, or sends it back."),
    Stage.DESIGN: translatable("The designer writes the design and the plan."),
    Stage.IMPLEMENT: translatable("cockpit writes the implementation report."),
    Stage.VERIFY: translatable("cockpit runs every check."),
    Stage.JUDGE: translatable("The change is judged."),
    Stage.FAILED: translatable("The person decides where to go on."),
    Stage.DONE: translatable("The run is done."),
    Stage.ABORT: translatable("The run was aborted."),
}
_USAGE = {
    "approve": ("approve", translatable("approve it")),
    "reject": (translatable("reject -m NOTE"), translatable("send it back")),
    "answer": (translatable("answer TEXT"), translatable("answer")),
    "waive": (translatable("waive ID -m WHY"), translatable("dismiss a finding")),
    "retry": (translatable("retry [-m NOTE]"), translatable("go on")),
    "skip": ("skip", translatable("skip the story")),
}
_FIX = ("reject --fix ID...", translatable("send those findings back"))
_EXTRA_USAGE = {
    Topic.LADDER: [
        ("retry --by-hand", translatable("judge your own fix")),
        ("amend", translatable("approve your edit of the plan")),
    ],
    Topic.REVIEW: [
        ("approve --merge", translatable("approve it and merge")),
        ("approve --squash", translatable("merge it as one commit")),
        ("approve --pr", translatable("open a pull request")),
    ],
    Topic.FAILED: [(translatable("waive audit -m WHY"), translatable("dismiss the audit"))],
}


def stage_name(stage: Stage) -> str:
    return tr(_STAGE_NAMES[stage])


def stage_label(stage: Stage) -> str:
    """For the lines that a command prints. In English it is the name that flags, JSON and the baton use."""
    return stage.value if language() == "en" else stage_name(stage)


def stage_mark(state: RunState, stage: Stage) -> StageMark:
    if state.skips(stage) and not state.documents[stage].versions:
        return "skipped"
    if state.stage is Stage.FAILED and stage is state.failed_at:
        return "failed"
    return "current" if stage is state.stage else "passed" if stage in state.passed else "ahead"


def status_word(state: RunState, story: StoryState) -> str:
    if story.status is StoryStatus.OPEN and (needed := state.waits_for(story)):
        return tr("waits for {stories}", stories=", ".join(needed))
    if story.status is StoryStatus.OPEN and story is state.active_story and not state.closed:
        return tr("in progress")
    return tr(_STATUS_WORDS[story.status])


def next_action(state: RunState) -> str:
    if state.parked:
        return tr("Parked. `cockpit unpark` takes it up again.")
    if state.question:
        return tr("Waiting for the person: {reason}", reason=state.question.summary)
    if state.awaiting:
        what = state.active_story_id or stage_label(state.stage)
        return tr("The agent beside works on {what}, and then runs `cockpit advance`.", what=what)
    if state.stage is Stage.IMPLEMENT and (story := state.next_story()):
        return tr("Implement {story}.", story=story.id)
    if state.visit.edited and not (state.visit.approval or state.visit.sent_back):
        return tr("Run the checks on the person's edit.")
    return tr(_WORK[state.stage])


def need_at_the_end(state: RunState) -> str | None:
    """Why a closed run still needs the person. It can ask no question, so a merge that failed is told here."""
    if state.stage is not Stage.DONE or state.is_landing:
        return None
    if state.why_unmerged:
        return tr("Not merged. {reason}", reason=state.why_unmerged)
    return None if state.reviewed else tr("Unreviewed: no person has read this change.")


def short_status(state: RunState) -> str:
    """For a status bar: a sign, the stage, the accepted stories, and what is asked."""
    if state.parked:
        sign, note = "–", tr("parked")
    elif state.stage is Stage.DONE:
        sign, note = "✓", "" if state.reviewed else tr("unreviewed")
    else:
        sign = "✗" if state.closed else "!" if state.question or state.held else "●"
        note = state.question.summary if state.question and not state.closed else ""
    count = f"{len(state.accepted)}/{len(state.stories)}" if state.stories else ""
    return " ".join(filter(None, (sign, stage_label(state.stage), count, note)))


def ways_to_answer(state: RunState, topic: Topic) -> list[str]:
    extra = _EXTRA_USAGE.get(topic, []) if state.can_merge or topic is not Topic.REVIEW else []
    if any(each.is_open for each in state.findings.values()):
        extra = [*([_FIX] if "reject" in ANSWERS[topic] else []), _USAGE["waive"], *extra]
    if state.question and state.question.agreement and state.flow is not Flow.REVIEW:
        extra = [*extra, ("status --details", translatable("list the agents and commands"))]
    ways = [*(_USAGE[name] for name in ANSWERS[topic]), *extra, ("abort", translatable("end the run"))]
    # A bare command is no message, though the same word may be one.
    rows = ((tr(command) if " " in command else command, tr(meaning)) for command, meaning in dict.fromkeys(ways))
    return [f"  cockpit {command}{' ' * (20 - _cells(command))} {meaning}" for command, meaning in rows]


def _cells(text: str) -> int:
    return sum(1 if char.isascii() else 2 for char in text)


def cost(spent: list[Spending]) -> str:
    """Empty while no agent has named a price: an unknown cost is never shown as zero."""
    usd, unpriced = sum(each.usd for each in spent), sum(each.unpriced for each in spent)
    if unpriced and not usd:
        return ""
    amount = tr("at least {amount}", amount=f"${usd:.2f}") if unpriced else f"${usd:.2f}"
    return tr("{amount} est.", amount=amount) if any(each.estimate for each in spent) else amount


def duration(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes >= 60:
        return tr("{hours}h{minutes:02}m", hours=minutes // 60, minutes=minutes % 60)
    return tr("{minutes}m", minutes=minutes) if minutes else tr("{seconds:.0f}s", seconds=seconds)


def clock_time(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))
