"""The top line of tabs and the bottom line of keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.widget import Widget

from cockpit.base.messages import tr
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import CURRENT, DOUBT, QUIET, join, plain, spread

T = TypeVar("T")
_GAP = "  "


@dataclass
class KeyClicked(Message):
    key: Key


def item_at(widths: Iterable[tuple[T, int]], x: int) -> T | None:
    """Which of some items that stand side by side is in column `x`."""
    for item, width in widths:
        if (x := x - width) < 0:
            return item
    return None


class _Bar(Widget):
    """A line of keys, which the mouse can press too."""

    def __init__(self) -> None:
        super().__init__()
        self._placed: list[tuple[Key, int]] = []

    def place(self, items: Sequence[tuple[Key, Text]], gap: str) -> Text:
        self._placed = [(key, text.cell_len + len(gap)) for key, text in items]
        return join([text for _, text in items], gap)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and (key := item_at(self._placed, offset.x)):
            self.post_message(KeyClicked(key))


class TabBar(_Bar):
    def __init__(self, tabs: Sequence[Key], current: str) -> None:
        super().__init__()
        self._tabs, self._current = tabs, current
        self._facts: Sequence[str] = ()
        self._needs_person = False

    def set_facts(self, facts: Sequence[str], *, needs_person: bool) -> None:
        """When room is short, facts are dropped from the front."""
        if (facts, needs_person) != (self._facts, self._needs_person):
            self._facts, self._needs_person = facts, needs_person
            self.refresh()

    def render(self) -> Text:
        width = self.content_size.width
        left = self.place([(key, self._tab(key)) for key in self._tabs], "")
        tails = (plain(" · ".join(self._facts[first:]), QUIET) for first in range(len(self._facts) + 1))
        right = next((tail for tail in tails if left.cell_len + tail.cell_len < width), Text())
        return spread(left, right, width, width)

    def _tab(self, key: Key) -> Text:
        is_marked = self._needs_person and key is self._tabs[0]
        style = CURRENT if key.action == self._current else f"bold {DOUBT}" if is_marked else ""
        return plain(f" {key.shown} {tr(key.label)}{'!' if is_marked else ' '}", style)


class KeyBar(_Bar):
    """As many of the keys as fit. The last one, help, stays in view at every width."""

    def __init__(self) -> None:
        super().__init__()
        self._keys: Sequence[Key] = ()
        self._busy = ""

    def set_keys(self, keys: Sequence[Key], busy: str = "") -> None:
        if (keys, busy) != (self._keys, self._busy):
            self._keys, self._busy = keys, busy
            self.refresh()

    def render(self) -> Text:
        width, keys = self.content_size.width, self._keys
        if not keys:
            return Text()
        if self._busy:
            self._placed = []
            return spread(plain(f"… {self._busy}", DOUBT), keys[-1].hint(), width, 0)
        *hints, last = [(key, key.hint()) for key in keys]
        ends = accumulate(hint.cell_len + len(_GAP) for _, hint in hints)
        return self.place([*hints[: sum(end + last[1].cell_len <= width for end in ends)], last], _GAP)


class DialogKeys(Widget):
    """All of a dialog's keys, on as many lines as they need: a dialog has no help that lists them."""

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._keys = keys

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Text:
        return Text("\n").join(join([key.hint() for key in row], _GAP) for row in self._rows(self.content_size.width))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            row = self._rows(self.content_size.width)[offset.y]
            if key := item_at(((key, key.hint().cell_len + len(_GAP)) for key in row), offset.x):
                self.post_message(KeyClicked(key))

    def _rows(self, width: int) -> list[list[Key]]:
        rows: list[list[Key]] = [[]]
        for key in self._keys:
            used = sum(each.hint().cell_len + len(_GAP) for each in rows[-1])
            if rows[-1] and used + key.hint().cell_len > width:
                rows.append([])
            rows[-1].append(key)
        return rows
