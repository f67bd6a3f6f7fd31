"""How each journal entry changes a run's state. Pure: no clock, no files."""

from cockpit.evidence.findings import Verdict
from cockpit.pipeline import entries as e
from cockpit.pipeline.fold import decided, worked
from cockpit.pipeline.fold.common import (
    agree,
    apply,
    attempt_in_hand,
    close_question,
    close_question_about,
    fresh_ladder,
    list_stories,
    try_again,
)
from cockpit.pipeline.questions import Agreement, Topic
from cockpit.pipeline.stages import PIPELINE, Move, Stage, after
from cockpit.pipeline.state import LEAVING, Attempt, Call, RunState, Spending, Standing, StoryState, Visit

__all__ = [
    "begin",
    "decided",
    "fold",
    "worked",
    "Verdict",
    "agree",
    "attempt_in_hand",
    "close_question",
    "close_question_about",
    "fresh_ladder",
    "try_again",
    "Agreement",
    "Topic",
    "Move",
    "PIPELINE",
    "Stage",
    "after",
    "Attempt",
    "Call",
    "LEAVING",
    "Spending",
    "Standing",
    "StoryState",
    "Visit",
]  # importing the two modules registers their entries


# After these, a run that waits for the agent beside has something to do.
_WAKING = (e.Submitted, e.HandedOver, e.Waived, e.Skipped, e.Amended, e.Halted, e.SentBack, e.Unparked)


def begin(opened: e.Opened) -> RunState:
    state = RunState(opened, opened.flow, opened.agreement, opened.branch, opened.first_agent, opened.seq, opened.ts)
    state.found, state.beside = opened.found, state.in_place
    list_stories(state, opened.agreement)
    return state


def fold(state: RunState, entry: e.Entry) -> None:
    waited = state.awaiting or state.parked
    if isinstance(entry, _WAKING):
        state.awaiting = False
    if not (state.question or state.closed or waited or isinstance(entry, e.Resumed | e.Waited)):
        state.seconds += max(0.0, entry.ts - state.ts)
    apply(entry, state)
    state.seq, state.ts = entry.seq, entry.ts
