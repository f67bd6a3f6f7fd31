"""Whether a run has anything for a runner to do. Asking does not load the runner."""

from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import LEAVING, RunState, StoryStatus


def has_work(state: RunState) -> bool:
    return state.is_landing if state.closed else state.halt in LEAVING or state.is_working


def has_agentless_steps(state: RunState) -> bool:
    """Work that a decision calls for, and that needs no agent."""
    if not has_work(state):
        return False
    ends = state.skips(Stage.JUDGE) and (Stage.CONFIRM in state.passed or state.visit.approval is not None)
    skipped = state.active_story is not None and state.active_story.status is StoryStatus.SKIPPED
    approved = state.stage is Stage.JUDGE and state.visit.approval is not None
    briefs = state.beside and not state.submitted and _is_only_briefing(state)
    return state.closed or state.halt in LEAVING or briefs or ends or approved or skipped


def _is_only_briefing(state: RunState) -> bool:
    """Whether the next step towards the brief of the agent beside runs neither a check nor an agent."""
    if state.stage is not Stage.IMPLEMENT:
        return state.stage is not Stage.VERIFY and (state.stage is not Stage.JUDGE or state.visit.sent_back is not None)
    story = state.next_story()
    last = story.last if story else None
    waits = last and (last.look_again or not last.tidied or last.verdict == "unavailable")
    return state.baseline is not None and story is not None and not waits
