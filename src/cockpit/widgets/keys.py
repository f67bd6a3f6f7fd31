"""One definition per key. It feeds the footer, `?`, the palette and the key page of the docs."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from rich.text import Text
from textual import events

from cockpit.text.messages import tr
from cockpit.widgets.ink import KEY, ink, join


@dataclass(frozen=True)
class Key:
    action: str
    """The screen's method `do_ACTION` does it, and `why_not_ACTION`, if there is one, says why it cannot."""
    presses: str
    """Characters or Textual's key names, with spaces between. The first is the one shown."""
    label: str
    """A word or two for the footer, marked with `later`."""
    help: str
    """A sentence for `?` and the palette, marked with `later`."""
    in_footer: bool = False

    @property
    def shown(self) -> str:
        return self.presses.split()[0]

    def hint(self) -> Text:
        return join([ink(self.shown, KEY), ink(tr(self.label))])


def pressed(event: events.Key) -> str:
    """A Chinese input method sends `？` for `?`."""
    if event.is_printable and event.character and not event.character.isspace():
        return unicodedata.normalize("NFKC", event.character.replace("、", "/"))
    return event.key


def find_key(keys: Iterable[Key], press: str) -> Key | None:
    return next((key for key in keys if press in key.presses.split()), None)
