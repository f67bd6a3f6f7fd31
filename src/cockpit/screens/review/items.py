"""A list whose items wrap. Only those in view are ever laid out, so its length costs nothing."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region
from textual.strip import Strip

from cockpit.base.printable import printable
from cockpit.base.wrapping import breaks
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import join, plain

Row = tuple[Segment, ...]
"""Ready to draw, and so already printable."""

ItemMaker = Callable[[int, int], Sequence[Text | Row]]
"""Makes an item's rows from its index and the width. Empty rows at its top are a margin."""

Position = tuple[int, int]
"""An item, and one of its rows."""

_KEPT_ITEMS = 600
_LEAD = 3


def wrapped(text: Text, width: int, first: Text | None = None, later: Text | None = None) -> list[Text]:
    """`first` goes before the first row, and `later`, which is as wide, before the others."""
    first = first or Text()
    later = plain(" " * first.cell_len) if later is None else later
    spans = list(breaks(text.plain, max(4, width - first.cell_len)))
    pieces = text.divide([start for start, _, _ in spans[1:]]) if len(spans) > 1 else [text]
    rows = []
    for (start, _, indent), piece in zip(spans, pieces, strict=False):
        row = join([later if start else first, plain(" " * indent), piece], "")
        row.truncate(width, overflow="crop")  # only spaces hang over
        rows.append(row)
    return rows


@lru_cache(512)
def _styled_strip(segments: Row, mark: str, width: int, style: Style) -> Strip:
    return Strip([Segment(mark), *segments]).apply_style(style).adjust_cell_length(width, style)


class ItemView(LineView):
    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, has_cursor=True)
        self.is_active = True
        self.anchor_item: int | None = None
        """The other end of a range."""
        self._make_item: ItemMaker = lambda index, width: []
        self._top: Position = (0, 0)
        self._items: dict[int, list[Row]] = {}
        self._visible: list[Position] | None = None
        self._width = 0
        self._drawn: tuple[list[Position], range] = [], range(0)

    @property
    def selection(self) -> range:
        ends = (self.cursor, self.cursor if self.anchor_item is None else self.anchor_item)
        return range(min(ends), max(ends) + 1)

    def show_items(self, count: int, make_item: ItemMaker, cursor: int) -> None:
        """The cursor keeps its height on the screen."""
        height = next((y for y, (index, _) in enumerate(self._rows()) if index == self.cursor), 0)
        self.count, self._make_item, self.anchor_item = count, make_item, None
        self.cursor = max(0, min(cursor, count - 1))
        self._items.clear()
        self._put_top(self._step((self.cursor, 0), -height))

    def redraw(self) -> None:
        """Make the items again. Their heights may have changed."""
        self._items.clear()
        self._visible = None
        self.refresh()

    def put_cursor(self, index: int) -> None:
        self.cursor = max(0, min(index, self.count - 1))
        if self._rows():
            lead = min(_LEAD, max(0, self.page - len(self._item(self.cursor))) // 2)
            start, end = (self.cursor, 0), (self.cursor, len(self._item(self.cursor)) - 1)
            lowest = self._step(self._step(end, lead), 1 - self.page)
            self._put_top(min(max(self._top, lowest), self._step(start, -lead)))

    def jump(self, index: int, lead: int = _LEAD) -> None:
        """Put the cursor on `index`, near the top of the view, so that what follows can be read."""
        self.cursor = max(0, min(index, self.count - 1))
        self._put_top(self._step((self.cursor, 0), -min(lead, self.page // 3)))

    def move(self, rows: int) -> None:
        if not self.count:
            return
        is_tall = len(self._item(self.cursor)) > self.page
        edge = (self.cursor, len(self._item(self.cursor)) - 1 if rows > 0 else 0)
        if is_tall and abs(rows) == 1 and edge not in self._rows():
            self._put_top(self._step(self._top, rows))
        elif abs(rows) == 1 or abs(rows) != self.page - 1:
            self.put_cursor(self.cursor + rows)
        else:
            self._scroll(rows, self._step(max(self._top, (self.cursor, 0)), rows)[0])
        self.post_message(self.Moved(self))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._drawn = self._rows(), self.selection if self.is_active else range(0)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        (rows, selection), (_, width, _, style, cursor_style) = self._drawn, self._frame
        if y >= len(rows):
            return Strip.blank(width, style)
        index, row = rows[y]
        item, mark = self._item(index), " "
        if index in selection and row >= (margin := next((n for n, each in enumerate(item) if each), 0)):
            mark = "›" if (index, row) == (self.cursor, margin) else " " if self.anchor_item is None else "┃"
            style = cursor_style
        return _styled_strip(item[row], mark, width, style)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        offset, rows = event.get_content_offset(self), self._rows()
        if offset is not None and offset.y < len(rows):
            self.anchor_item = self.cursor if event.shift else None
            self.cursor = rows[offset.y][0]
            self.refresh()
        self.post_message(self.Chosen(self) if event.chain > 1 else self.Moved(self))

    def on_mouse_scroll_down(self, event: events.MouseEvent, rows: int = 3) -> None:
        event.prevent_default()
        event.stop()
        if self.count:
            self._scroll(rows, self.cursor)
            self.post_message(self.Moved(self))

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self.on_mouse_scroll_down(event, -3)

    def _scroll(self, rows: int, cursor: int) -> None:
        self._put_top(self._step(self._top, rows))
        self.cursor = max(self._top[0], min(cursor, self._rows()[-1][0]))

    def _put_top(self, top: Position) -> None:
        if self.count and top[0] + self.page >= self.count:
            last = self.count - 1
            top = min(top, self._step((last, len(self._item(last)) - 1), 1 - self.page))
        self._top, self._visible = top, None
        self.refresh()

    def _step(self, position: Position, rows: int) -> Position:
        if not (self.count and self._width):
            return position[0], 0
        index, row = position[0], position[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += len(self._item(index))
        while row >= len(self._item(index)) and index < self.count - 1:
            index, row = index + 1, row - len(self._item(index))
        return index, max(0, min(row, len(self._item(index)) - 1))

    def _rows(self) -> list[Position]:
        if not self.size.height:
            return []
        self._follow_width()
        if self._visible is None:
            self._visible, (index, first), page = [], self._top, self.page
            while index < self.count and len(self._visible) < page:
                height = len(self._item(index))
                self._visible += [(index, row) for row in range(min(first, height - 1), height)]
                index, first = index + 1, 0
            del self._visible[page:]
        return self._visible

    def _follow_width(self) -> None:
        if self._width != (width := self.row_width):
            self._width, self._top, self._visible = width, (self._top[0], 0), None
            self._items.clear()

    def _item(self, index: int) -> list[Row]:
        if index not in self._items:
            if len(self._items) > _KEPT_ITEMS:
                self._items.clear()
            rows = self._make_item(index, self._width or 60) or [()]
            self._items[index] = [self._rendered(row) if isinstance(row, Text) else row for row in rows]
        return self._items[index]

    def _rendered(self, row: Text) -> Row:
        parts = join([row]).render(self.app.console)
        return tuple(Segment(printable(part.text).replace("\n", " "), part.style) for part in parts if part.text)

    def on_resize(self) -> None:
        """`LineView` then brings the cursor into view."""
        self._visible = None
        self._follow_width()
