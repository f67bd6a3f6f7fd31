"""One definition per key. It feeds the footer, `?`, the palette and the key page of the docs."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from rich.style import Style
from rich.text import Text
from textual import events

from cockpit.base.messages import tr
from cockpit.widgets.safe_text import KEY, join, plain

T = TypeVar("T")

# What a Chinese input method sends for these keys, where normalising does not bring it back.
_TYPED_IN_CHINESE = str.maketrans("、。《》【】", "/.<>[]")
_remapped: dict["Key", tuple[str, ...]] = {}


@dataclass(frozen=True, eq=False)
class Key:
    action: str
    """The screen or one of its parts has `do_ACTION`, and perhaps `why_not_ACTION`, which says why it cannot act."""
    presses: str
    """Characters or Textual's key names, with spaces between. The first is the one shown."""
    label: str
    """A word or two for the footer. It and `help` are translated when shown."""
    help: str = ""
    """A sentence for `?` and the palette, which list no dialog's keys."""
    in_footer: bool = False
    gives_way: bool = False
    """It came after people had chosen their own keys, so it gives up a press that their `ui.yaml` uses."""

    @property
    def bound(self) -> tuple[str, ...]:
        """`presses`, unless the person chose others. With none, only the palette has it."""
        return _remapped.get(self, tuple(self.presses.split()))

    @property
    def shown(self) -> str:
        return next(iter(self.bound), "")

    def hint(self, label: str = "") -> Text:
        return join([plain(self.shown, KEY), plain(tr(label or self.label))])

    def button(self, label: str = "") -> Text:
        """A hint that the mouse can press, anywhere on a main screen."""
        text = self.hint(label)
        text.stylize(Style.from_meta({"action": self.action}))
        return text


MOTION_KEYS = (
    Key("down", "j down", "down", "Move down"),
    Key("up", "k up", "up", "Move up"),
    Key("page_down", "ctrl+d pagedown", "page down", "Move a page down"),
    Key("page_up", "ctrl+u pageup", "page up", "Move a page up"),
    Key("top", "g home", "top", "Go to the top"),
    Key("bottom", "G end", "bottom", "Go to the bottom"),
)
BACK = Key("back", "q escape", "back", "Close this")
CANCEL = Key("back", "escape", "cancel", "Close this")
SUBMIT = Key("submit", "enter", "OK", "Choose this")


def remap(presses: Mapping[Key, tuple[str, ...]]) -> None:
    _remapped.clear()
    _remapped.update(presses)


def plain_form(character: str) -> str:
    """A Chinese input method sends `？` for `?`."""
    return unicodedata.normalize("NFKC", character.translate(_TYPED_IN_CHINESE))


def pressed(event: events.Key) -> str:
    if event.key.startswith("alt+"):  # also Escape and a quick next key, which must not act as that key alone
        return event.key
    if event.is_printable and event.character and not event.character.isspace():
        return plain_form(event.character)
    return event.key


def find_key(keys: Iterable[Key], press: str) -> Key | None:
    return next((key for key in keys if press in key.bound), None)


def next_of(choices: Iterable[T], present: T, by: int = 1) -> T:
    """For a key that steps round some choices. From one that is not among them, it goes to the first."""
    listed = list(choices)
    return listed[(listed.index(present) + by) % len(listed)] if present in listed else listed[0]
