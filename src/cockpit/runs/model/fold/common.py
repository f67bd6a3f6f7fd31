"""The dispatcher, and the changes that several entries make."""

from functools import singledispatch

from cockpit.evidence.findings import Verdict
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Agreement, Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import Attempt, RunState, StoryState, StoryStatus


@singledispatch
def apply(entry: e.Entry, state: RunState) -> None:
    """Each entry type registers its own change. `Waited` has none: it only stops the clock."""


def attempt_in_hand(state: RunState) -> Attempt:
    return state.stories[state.active_story_id or ""].attempts[-1]


def close_question(state: RunState) -> Topic | None:
    question, state.question = state.question, None
    return question.topic if question else None


def close_question_about(state: RunState, story: StoryState) -> None:
    question = state.question
    if question and (question.story == story.id or question.topic in (Topic.HELD, Topic.INCOMPLETE)):
        state.question = None


def fresh_ladder(state: RunState, story: StoryState) -> None:
    story.status, story.ladder_from = StoryStatus.OPEN, len(story.attempts)
    if story.last:
        story.last.settled = True
    close_question_about(state, story)


def try_again(state: RunState) -> None:
    """Whatever could not be judged, or was waiting on an answer, is tried again."""
    attempt = state.last_attempt
    if attempt and attempt.verdict is Verdict.UNAVAILABLE:
        attempt.settled = True
    document = state.documents[state.stage]
    if document.audit and document.audit.verdict == "unavailable":
        document.audit = None


def void_final_approval(state: RunState) -> None:
    """Forget the final approval, since the run would now end with something other than what was approved."""
    if state.stage is Stage.JUDGE and not state.skips(Stage.JUDGE):
        state.visit.approval, state.visit.closing = None, False
        state.reviewed = state.merge_wanted = False


def agree(state: RunState, agreement: Agreement) -> None:
    if state.head is None and agreement.settings_text != state.agreement.settings_text:
        state.baseline = None
    state.agreement, state.plan_uncommitted = agreement, True
    list_stories(state, agreement)


def list_stories(state: RunState, agreement: Agreement) -> None:
    """Take the plan's stories, and keep the work done so far."""
    before, state.stories = state.stories, {}
    for story in agreement.plan.stories if agreement.plan else ():
        kept = before.pop(story.id, None) or StoryState(story)
        kept.story = story
        if kept.status is StoryStatus.DROPPED or (not kept.attempts and kept.status is not StoryStatus.SKIPPED):
            kept.status = StoryStatus.UNVERIFIED if story.passes else StoryStatus.OPEN
        state.stories[story.id] = kept
    for gone in before.values():
        if gone.is_repair or gone.status is StoryStatus.ACCEPTED:
            state.stories[gone.id] = gone
        elif gone.attempts:
            gone.status = StoryStatus.DROPPED
            state.stories[gone.id] = gone
