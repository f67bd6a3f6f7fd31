"""Why a stage had no audit of its own."""

from cockpit.base.messages import tr, translatable
from cockpit.runs.model.entries import WhySpared
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.phrases import stage_label

_REASONS: dict[WhySpared, str] = {
    "small_change": translatable("not audited: a small change gets one audit, at JUDGE"),
    "small_fix": translatable("not audited on its own: the diagnosis of a small fix is audited with the change"),
    "no_text": translatable("not audited: the change holds no text"),
    "unchanged": translatable("not audited again: nothing has changed since the last audit"),
}


def why_spared(state: RunState, stage: Stage) -> str:
    """Empty for a stage that was audited, or is still to be."""
    document = state.documents[stage]
    why = document.spared
    if why == "small_change" and any(report.grade for report in document.audits):
        return tr("audited earlier; the small change since then is audited at JUDGE")
    return tr(_REASONS[why]) if why else ""


def spared_lines(state: RunState) -> list[str]:
    return [f"{stage_label(stage)}: {why}" for stage in Stage if (why := why_spared(state, stage))]
