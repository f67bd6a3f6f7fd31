"""The signs of a story's standing. The first frame and `?` use them, so they load none of the pipeline."""

from cockpit.base.messages import tr
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET, Line, join, plain

STORY_SIGNS = {
    "open": ("○", QUIET),
    "held": ("!", f"bold {DOUBT}"),
    "accepted": ("✓", GOOD),
    "skipped": ("–", QUIET),
    "dropped": ("–", QUIET),
    "unverified": ("?", DOUBT),
}


def legend() -> list[Line]:
    meanings = [
        (plain("✓", GOOD), tr("proven by evidence that cockpit gathered")),
        (plain("●", ACCENT), tr("in hand")),
        (plain("○", QUIET), tr("still to come; after an agent, an attempt that it has left")),
        (plain("✗", BAD), tr("rejected")),
        (plain("!", DOUBT), tr("waits for your decision")),
        (plain("?", DOUBT), tr("claimed, with no evidence")),
        (plain("–", QUIET), tr("skipped")),
    ]
    return [join([sign, plain(meaning)]) for sign, meaning in meanings]
