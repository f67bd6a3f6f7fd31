"""Why a stage had no audit of its own."""

from cockpit.base.messages import tr, translatable
from cockpit.runs.model.entries import WhySpared
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState

_REASONS: dict[WhySpared, str] = {
    "small_change": translatable("not audited: a small change gets one audit, at JUDGE"),
    "small_fix": translatable("not audited: a small fix gets one audit, of the change with its diagnosis"),
    "no_text": translatable("not audited: the change holds no text"),
    "unchanged": translatable("not audited again: nothing has changed since the last audit"),
}


def why_spared(state: RunState, stage: Stage) -> str:
    """Empty for a stage that was audited, or is still to be."""
    why = state.documents[stage].spared
    return tr(_REASONS[why]) if why else ""


def spared_lines(state: RunState) -> list[str]:
    return [f"{stage}: {why}" for stage in Stage if (why := why_spared(state, stage))]
