"""The signs of a story's standing. The first frame and `?` use them, so they load none of the pipeline."""

from cockpit.text.messages import tr
from cockpit.widgets.ink import ACCENT, BAD, DOUBT, GOOD, QUIET, Line, ink, join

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
        (ink("✓", GOOD), tr("proven by evidence that cockpit gathered")),
        (ink("●", ACCENT), tr("in hand")),
        (ink("○", QUIET), tr("still to come; after an agent, an attempt that it has left")),
        (ink("✗", BAD), tr("rejected")),
        (ink("!", DOUBT), tr("waits for your decision")),
        (ink("?", DOUBT), tr("claimed, with no evidence")),
        (ink("–", QUIET), tr("skipped")),
    ]
    return [join([sign, ink(meaning)]) for sign, meaning in meanings]
