"""The dialogs that list a screen's keys: help, and the palette."""

from collections.abc import Callable, Sequence

from cockpit.base.messages import tr
from cockpit.screens.keys import EVERYWHERE
from cockpit.widgets.dialogs import Choose, Option, Pager
from cockpit.widgets.keys import MOTION_KEYS, Key
from cockpit.widgets.safe_text import ACCENT, KEY, QUIET, AnyText, join, plain

WhyNot = Callable[[Key], str | None]


def help_page(own_keys: Sequence[Key], why_not: WhyNot, legend: Sequence[AnyText]) -> Pager:
    def line(key: Key) -> AnyText:
        return join([plain(f"{key.shown:<6} ", KEY), plain(tr(key.help), QUIET if why_not(key) else "")], "")

    lines: list[AnyText] = []
    for title, keys in {tr("This screen"): own_keys, tr("Everywhere"): EVERYWHERE}.items():
        lines += [plain(title, f"bold {ACCENT}"), *map(line, keys), ""]
    if legend:
        lines += [plain(tr("Signs"), f"bold {ACCENT}"), *legend]
    return Pager(tr("Keys"), lines)


def palette(keys: Sequence[Key], why_not: WhyNot) -> Choose[Key]:
    """The keys that can act now are listed first."""
    commands = [key for key in keys if key not in MOTION_KEYS and key.action != "palette"]
    options = [
        Option(key, tr(key.help), key.shown, also=f"{key.action} {tr(key.label)}")
        for key in sorted(commands, key=lambda key: why_not(key) is not None)
    ]
    return Choose(tr("Commands"), options, filters=True)
