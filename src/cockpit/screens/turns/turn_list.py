"""A list in which the row under the cursor is opened to a few more lines."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.text import Text
from textual import events

from cockpit.widgets.lines import LineView, RowMaker
from cockpit.widgets.safe_text import join, plain

INDENT = 4
_KEPT_ROWS = 256
"""A key moves the cursor, and leaves the other rows as they were."""


class TurnList(LineView):
    """The rows above the cursor are closed, so `cursor` is both a row and an index into the turns."""

    def __init__(self) -> None:
        super().__init__(id="turns", has_cursor=True)
        self._turns = 0
        self._turn_row: RowMaker = lambda index, width: Text()
        self._open: Callable[[int, int, int], Sequence[Text]] = lambda index, width, most: ()
        self._opened: Sequence[Text] = ()

    def list_turns(self, count: int, row: RowMaker, opened: Callable[[int, int, int], Sequence[Text]], at: int) -> None:
        """`opened` gives a turn's further lines from its index, their width and their greatest number."""
        self._turns, self._turn_row, self._open = count, lru_cache(_KEPT_ROWS)(row), opened
        self._open_at(at, scrolls=at != self.cursor)

    def put_cursor(self, index: int) -> None:
        self._open_at(index, scrolls=True)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        offset = event.get_content_offset(self)
        if event.chain == 1 and offset is not None and (row := offset.y + self.scroll_offset.y) < self.count:
            self.put_cursor(row if row < self.cursor else max(self.cursor, row - len(self._opened)))
        self.post_message(self.Chosen(self) if event.chain > 1 else self.Moved(self))

    def _open_at(self, index: int, *, scrolls: bool) -> None:
        index = max(0, min(index, self._turns - 1))
        width, height = (self.row_width, self.page) if self.size.height else self.app.size
        most = max(min(height - 1, 4), height * 2 // 3 if self._turns > 1 else height - 1)
        self._opened = self._open(index, max(8, width - INDENT), most) if self._turns else ()
        self.cursor = index
        self.show(self._turns + len(self._opened), self._row)
        if scrolls:
            top = min(index, max(self.scroll_offset.y, index + len(self._opened) - height + 1))
            self.scroll_to(y=top, animate=False, immediate=True)

    def _row(self, row: int, width: int) -> Text:
        if self.cursor < row <= self.cursor + len(self._opened):
            return join([plain(" " * INDENT), self._opened[row - self.cursor - 1]], "")
        return self._turn_row(row if row <= self.cursor else row - len(self._opened), width)
