"""The line of stages."""

from collections.abc import Mapping

from rich.text import Text

from cockpit.pipeline.stages import PIPELINE, Stage
from cockpit.text.messages import later, tr
from cockpit.widgets.ink import ACCENT, BAD, DOUBT, GOOD, QUIET, ink, join

_NAMES = {
    Stage.ANALYZE: later("Analyze"),
    Stage.CONFIRM: later("Confirm"),
    Stage.DESIGN: later("Design"),
    Stage.IMPLEMENT: later("Implement"),
    Stage.VERIFY: later("Verify"),
    Stage.JUDGE: later("Judge"),
}
_LOOKS = {
    "passed": ("✓", GOOD),
    "current": ("●", f"bold {ACCENT}"),
    "ahead": ("○", QUIET),
    "skipped": ("–", QUIET),
    "failed": ("✗", f"bold {BAD}"),
    "claimed": ("?", DOUBT),
}


def pipeline_line(marks: Mapping[Stage, str], width: int) -> Text:
    """Where the names do not fit, they are cut to three letters, and then only the current one is named."""
    for letters in (None, 3, 0):
        parts = []
        for stage in PIPELINE:
            mark = marks.get(stage, "ahead")
            sign, style = _LOOKS[mark]
            name = tr(_NAMES[stage])[: None if mark in ("current", "failed") else letters]
            parts.append(
                ink(f"{sign} {name}" if letters is None or mark in ("current", "failed") else sign + name, style)
            )
        if (line := join(parts)).cell_len <= width:
            break
    return line
