"""The signs of stages, stories and events, and their legend."""

from rich.text import Text

from cockpit.base.messages import tr
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET, AnyText, plain, sign_lines

SIGNS = {
    "good": ("✓", GOOD),
    "working": ("●", f"bold {ACCENT}"),
    "ahead": ("○", QUIET),
    "bad": ("✗", BAD),
    "doubt": ("!", f"bold {DOUBT}"),
    "waiting": ("…", QUIET),
    "back": ("↩", DOUBT),
    "partial": ("△", DOUBT),
    "unrun": ("▲", f"bold {BAD}"),
    "rewound": ("«", QUIET),
    "dismissed": ("~", DOUBT),
    "claimed": ("?", DOUBT),
    "skipped": ("–", QUIET),
    "parked": ("–", QUIET),
    "step": ("·", QUIET),
}


def sign(mark: str) -> Text:
    return plain(*SIGNS[mark])


def legend() -> list[AnyText]:
    meanings = [
        (*SIGNS["good"], tr("proven by evidence that cockpit gathered")),
        (*SIGNS["working"], tr("at work now")),
        (*SIGNS["ahead"], tr("not done yet, or not judged")),
        (*SIGNS["bad"], tr("failed")),
        (*SIGNS["doubt"], tr("waits for your decision")),
        (*SIGNS["waiting"], tr("waiting")),
        (*SIGNS["back"], tr("sent back; an arrow at the left shows the way")),
        (*SIGNS["partial"], tr("some lines are unproven")),
        (*SIGNS["unrun"], tr("an unproven line: no test runs it")),
        (*SIGNS["claimed"], tr("claimed, with no evidence")),
        (*SIGNS["skipped"], tr("skipped, or set aside")),
        (*SIGNS["dismissed"], tr("a finding that was dismissed or cleared")),
    ]
    return sign_lines(meanings, 2)
