"""The entries that the person, or the agent beside, appends."""

from cockpit.runs.model import entries as e
from cockpit.runs.model.fold.common import (
    agree,
    apply,
    close_question,
    close_question_about,
    fresh_ladder,
    try_again,
    void_final_approval,
)
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, StoryState, StoryStatus


@apply.register
def _approved(entry: e.Approved, state: RunState) -> None:
    state.question = None
    if entry.topic is Topic.BASELINE:
        state.baseline_waived = True
    elif entry.topic is Topic.INCOMPLETE:
        state.partial = True
    else:
        state.visit.approval = entry
    if entry.topic is Topic.REVIEW or state.skips(Stage.JUDGE):
        state.reviewed, state.merge_wanted, state.why_unmerged = not entry.unattended, entry.merge, ""
    if entry.agreement:
        agree(state, entry.agreement)
        if entry.agreement.plan:
            state.plan_approval, state.approved_before_baseline = entry, state.baseline is None


@apply.register
def _sent_back(entry: e.SentBack, state: RunState) -> None:
    if entry.story is None:
        state.visit.sent_back, state.question = entry, None
        return
    if (story := _unfinished(state, entry.story)) and story.last:
        story.last.sent_back = entry
        fresh_ladder(state, story)


@apply.register
def _answered(entry: e.Answered, state: RunState) -> None:
    state.notes += entry.lines
    state.assumptions += entry.assumptions
    state.first_agent = entry.first_agent or state.first_agent
    state.interviewed |= close_question(state) is Topic.INTERVIEW
    try_again(state)


@apply.register
def _waived(entry: e.Waived, state: RunState) -> None:
    had_failures = bool(state.failures)
    state.waivers[entry.finding] = entry.reason
    for story in state.stories_with(StoryStatus.OPEN, StoryStatus.HELD):
        last = story.last
        if last and any(finding.id == entry.finding and not finding.file for finding in last.findings):
            state.waived_only_for.setdefault(entry.finding, set()).add(story.id)
        if last and last.findings and not state.unwaived(last.findings, story.id):
            story.status, last.look_again, last.sent_back = StoryStatus.OPEN, True, None
            close_question_about(state, story)
    if state.stage is Stage.FAILED and had_failures and not state.failures:
        state.visit.retried, state.question = e.Retried(), None


@apply.register
def _overridden(entry: e.Overridden, state: RunState) -> None:
    state.documents[entry.stage].overridden = entry.reason
    if close_question(state) is Topic.FAILED:
        state.visit.retried = e.Retried()


@apply.register
def _noted(entry: e.Noted, state: RunState) -> None:
    state.notes.append(entry.text)


@apply.register
def _amended(entry: e.Amended, state: RunState) -> None:
    agree(state, entry.agreement)
    void_final_approval(state)
    state.partial = False
    topic = state.question.topic if state.question else None
    if topic is Topic.BASELINE:
        state.baseline = None
    if topic not in (Topic.INTERVIEW, Topic.FAILED, Topic.PAUSED):
        state.question = None
    if topic in (Topic.LADDER, Topic.BLOCKED) and state.active_story and state.active_story.status is StoryStatus.OPEN:
        fresh_ladder(state, state.active_story)
    try_again(state)


@apply.register
def _retried(entry: e.Retried, state: RunState) -> None:
    about = state.stories.get(state.question.story or "") if state.question else None
    topic = close_question(state)
    state.notes += [entry.note] if entry.note else []
    state.visit.retried, state.limit_streak, state.limits = entry, 0, {}
    if topic is Topic.BASELINE:
        state.baseline = None
    elif topic is Topic.BUDGET:
        state.budget_from = state.usage
    elif topic is Topic.INCOMPLETE:
        for story in state.stories_with(StoryStatus.SKIPPED):
            fresh_ladder(state, story)
    elif topic is Topic.HELD and about and about.last:
        about.status, about.last.look_again = StoryStatus.OPEN, True
    elif topic is Topic.LADDER and about and not entry.by_hand:
        fresh_ladder(state, about)
    if state.head and topic not in (Topic.PAUSED, Topic.BUDGET):
        state.adopting = "judge" if entry.by_hand else "judge_edits" if topic is Topic.LADDER else "carry"
    try_again(state)


@apply.register
def _skipped(entry: e.Skipped, state: RunState) -> None:
    if story := _unfinished(state, entry.story):
        story.status, state.partial = StoryStatus.SKIPPED, False
        close_question_about(state, story)


def _unfinished(state: RunState, name: str) -> StoryState | None:
    """The runner may have accepted the story while the person was deciding."""
    story = state.stories.get(name)
    return story if story and story.status is not StoryStatus.ACCEPTED else None


@apply.register
def _reflowed(entry: e.Reflowed, state: RunState) -> None:
    state.flow, state.question = entry.flow, None


@apply.register
def _halted(entry: e.Halted, state: RunState) -> None:
    if entry.how == "abort":
        state.question, state.parked = None, None
    if state.halt != "abort":
        state.halt = entry.how


@apply.register
def _submitted(entry: e.Submitted, state: RunState) -> None:
    state.submitted = entry
    if close_question(state) is Topic.HELD and state.active_story:
        state.active_story.status = StoryStatus.OPEN


@apply.register
def _handed_over(entry: e.HandedOver, state: RunState) -> None:
    if state.beside and state.stage is Stage.IMPLEMENT and state.head:
        state.adopting = "carry"  # what the agent beside has written so far
    state.beside, state.submitted = entry.beside, None
    topic = state.question.topic if state.question else None
    if topic in (Topic.LADDER, Topic.BLOCKED, Topic.ASKED, Topic.UNAVAILABLE, Topic.INTERVIEW, Topic.PAUSED):
        state.question = None
        try_again(state)
