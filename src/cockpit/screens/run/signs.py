"""The signs of stages and stories, and their legend."""

from collections.abc import Mapping

from rich.text import Text

from cockpit.base.messages import tr, translatable
from cockpit.runs.model.stages import PIPELINE, Stage
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET, AnyText, join, plain, sign_lines

STORY_SIGNS = {
    "open": ("○", QUIET),
    "held": ("!", f"bold {DOUBT}"),
    "accepted": ("✓", GOOD),
    "skipped": ("–", QUIET),
    "dropped": ("–", QUIET),
    "unverified": ("?", DOUBT),
}
_NAMES = {
    Stage.ANALYZE: translatable("Analyze"),
    Stage.CONFIRM: translatable("Confirm"),
    Stage.DESIGN: translatable("Design"),
    Stage.IMPLEMENT: translatable("Implement"),
    Stage.VERIFY: translatable("Verify"),
    Stage.JUDGE: translatable("Judge"),
}
_STAGE_SIGNS = {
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
            sign, style = _STAGE_SIGNS[mark]
            name, is_whole = tr(_NAMES[stage]), letters is None or mark in ("current", "failed")
            parts.append(plain(f"{sign} {name}" if is_whole else sign + name[:letters], style))
        if (line := join(parts)).cell_len <= width:
            break
    return line


def legend() -> list[AnyText]:
    meanings = [
        ("✓", GOOD, tr("proven by evidence that cockpit gathered")),
        ("●", ACCENT, tr("in hand")),
        ("○", QUIET, tr("still to come; after an agent, an attempt that it has left")),
        ("✗", BAD, tr("rejected")),
        ("!", DOUBT, tr("waits for your decision")),
        ("△", DOUBT, tr("some lines are unproven")),
        ("▲", BAD, tr("an unproven line: no test runs it")),
        ("○3", QUIET, tr("three lines were not judged")),
        ("?", DOUBT, tr("claimed, with no evidence")),
        ("–", QUIET, tr("skipped")),
    ]
    return sign_lines(meanings, 2)
