"""The part of the fold for what the person discards or edits in a review."""

from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.state import PersonsEdit, RunState, StoryStatus


def edited(entry: e.Edited, state: RunState) -> None:
    """The question falls, since its answer would be about other files."""
    if entry.undoes:
        _withdraw(state, entry.undoes)
    state.edits.append(PersonsEdit(entry))
    if entry.story is None:
        state.question, state.visit.edited = None, True
    else:
        _judge_again(state, entry.story)


def applied(entry: e.EditApplied, state: RunState) -> None:
    edit = {each.entry.seq: each for each in state.edits}[entry.edit]
    edit.applied_at, edit.commit = entry.seq, entry.commit
    if entry.expected is None:
        _withdraw(state, entry.edit)
        return
    state.expected = entry.expected
    if entry.commit:
        state.former_head, state.head, state.synced = state.head, entry.commit, False
    elif edit.entry.story and (attempt := state.last_attempt):
        _judge_again(state, edit.entry.story)
        attempt.tidied, attempt.is_edited = True, True


def _withdraw(state: RunState, seq: int) -> None:
    """It binds no later role."""
    state.said = [each for each in state.said if each.seq != seq]
    for edit in state.edits:
        edit.is_undone |= edit.entry.seq == seq


def _judge_again(state: RunState, name: str) -> None:
    story = state.stories[name]
    if story.last and story.status in (StoryStatus.OPEN, StoryStatus.HELD):
        story.status, story.last.look_again = StoryStatus.OPEN, True
    if state.question and (state.question.story == name or state.topic in (Topic.HELD, Topic.INCOMPLETE)):
        state.question = None
