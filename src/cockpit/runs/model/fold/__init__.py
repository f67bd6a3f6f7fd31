"""How each journal entry changes a run's state. Pure: no clock, no files."""

from cockpit.runs.model import entries as e
from cockpit.runs.model.fold import decision_entries, runner_entries
from cockpit.runs.model.fold.common import apply, list_stories
from cockpit.runs.model.state import RunState

# Importing these two registers their entries with `apply`.
__all__ = ["begin", "decision_entries", "fold", "runner_entries"]

# After these, a run that waits for the agent beside has something to do.
_WAKING = (e.Submitted, e.HandedOver, e.Waived, e.Skipped, e.Amended, e.Halted, e.SentBack, e.Unparked)
# These can come with no runner alive, so they do not show that the time before them was work.
_WITHOUT_RUNNER = (e.Noted, e.Halted, e.Skipped, e.Amended, e.Waived, e.Overridden, e.SentBack, e.HandedOver)


def begin(opened: e.Opened) -> RunState:
    state = RunState(opened, opened.flow, opened.agreement, opened.branch, opened.first_agent, opened.seq, opened.ts)
    state.found, state.beside = opened.found, state.in_place
    state.counted_until = opened.ts
    list_stories(state, opened.agreement)
    return state


def fold(state: RunState, entry: e.Entry) -> None:
    waited = not state.is_working
    if isinstance(entry, _WAKING):
        state.awaiting = False
    if waited or isinstance(entry, e.Resumed | e.Waited):
        state.counted_until = entry.ts
    elif not isinstance(entry, _WITHOUT_RUNNER):
        state.seconds += max(0.0, entry.ts - state.counted_until)
        state.counted_until = entry.ts
    apply(entry, state)
    state.seq, state.ts = entry.seq, entry.ts
