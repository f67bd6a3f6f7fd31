"""Views that draw only their visible lines. Stock widgets freeze for seconds on long content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Span, Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from cockpit.base.printable import printable
from cockpit.base.wrapping import breaks
from cockpit.widgets.message_line import reporting_errors
from cockpit.widgets.safe_text import AnyText, join, plain
from cockpit.widgets.textual_internals import CatchesErrors

RowMaker = Callable[[int, int], Text]
"""Makes a row from its index and the width that it has."""


@lru_cache(1024)
def _strip(
    console: Console,
    text: str,
    own_style: str | Style,
    spans: tuple[Span, ...],
    mark: str,
    row_width: int,
    width: int,
    style: Style,
) -> Strip:
    """Cached, since most rows of a frame were also in the last one."""
    row = Text(text, own_style, spans=list(spans))
    row.truncate(row_width, overflow="ellipsis")
    # No control character reaches the terminal, whoever made the row.
    segments = [
        Segment(printable(part.text).replace("\n", " "), part.style)
        for part in join([plain(mark, "bold"), row], "").render(console)
    ]
    return Strip(segments).apply_style(style).adjust_cell_length(width, style)


class LineView(CatchesErrors, ScrollView, can_focus=False, inherit_bindings=False):
    """Rows made on demand, with a cursor if asked for. The screen sends it the keys."""

    COMPONENT_CLASSES = {"line-view--cursor"}

    @dataclass
    class Moved(Message):
        """The person moved the cursor, or clicked a row."""

        view: "LineView"

    @dataclass
    class Chosen(Message):
        """A double click."""

        view: "LineView"

    def __init__(self, *, id: str | None = None, has_cursor: bool = False) -> None:
        super().__init__(id=id)
        self.has_cursor, self.cursor, self.count = has_cursor, 0, 0
        self._make_row: RowMaker = lambda index, width: Text()
        self._title = ""
        self._frame = 0, 0, 1, Style(), Style()

    @property
    def row_width(self) -> int:
        """A cursor takes a column for its mark, which shows without colour too."""
        return max(1, self.scrollable_content_region.width - (1 if self.has_cursor else 0))

    @property
    def page(self) -> int:
        return max(1, self.scrollable_content_region.height)

    @property
    def _has_fixed_size(self) -> bool:
        """With `overflow-y: scroll` and a set height, new rows need no new layout, which would redraw the screen."""
        return self.styles.overflow_y == "scroll" and self.is_mounted

    def show(self, count: int, make_row: RowMaker) -> None:
        self.count, self._make_row = count, make_row
        self.cursor = max(0, min(self.cursor, count - 1))
        if self._has_fixed_size:
            self.set_reactive(LineView.virtual_size, Size(0, count))
            self.vertical_scrollbar.window_virtual_size = count
            self.scroll_y = min(self.scroll_y, self.max_scroll_y)
        else:
            self.virtual_size = Size(0, count)
        self.refresh()

    def set_title(self, title: str) -> None:
        """On a lone top border, Textual leaves no space around it."""
        gap = "" if self.styles.border_left[0] or not title else " "
        if (title := f"{gap}{title}{gap}") != self._title:
            self._title, self.border_title = title, plain(title)

    def put_cursor(self, index: int) -> None:
        """Move the cursor and bring it into view, without telling the screen."""
        before, self.cursor = self.cursor, max(0, min(index, self.count - 1))
        top = min(self.cursor, max(self.scroll_offset.y, self.cursor - self.page + 1))
        self.scroll_to(y=top, animate=False, immediate=True)
        if self.cursor != before:
            self.refresh()

    def press(self, action: str) -> None:
        """`action` is that of one of the `MOTION_KEYS`."""
        page = max(1, self.page - 1)
        rows = {"down": 1, "up": -1, "page_down": page, "page_up": -page, "top": -self.count, "bottom": self.count}
        self.move(rows[action])

    def move_items(self, count: int) -> None:
        """For a view with a cursor. Exactly so many, however tall they are."""
        self.put_cursor(self.cursor + count)
        self.post_message(self.Moved(self))

    def move(self, rows: int) -> None:
        if self.has_cursor:
            self.move_items(rows)
        else:
            self.scroll_to(y=max(0, min(self.scroll_offset.y + rows, self.max_scroll_y)), animate=False, immediate=True)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Asking Textual for these on each line took a third of the frame.
        style = self.rich_style
        cursor_style = style + self.get_component_rich_style("line-view--cursor") if self.has_cursor else style
        self._frame = self.scroll_offset.y, self.scrollable_content_region.width, self.row_width, style, cursor_style
        with reporting_errors(self.app):
            return super().render_lines(crop)
        return [Strip.blank(crop.width, style)] * crop.height

    def render_line(self, y: int) -> Strip:
        top, width, row_width, style, cursor_style = self._frame
        if (index := y + top) >= self.count:
            return Strip.blank(width, style)
        row, at_cursor = self._make_row(index, row_width), self.has_cursor and index == self.cursor
        mark = "›" if at_cursor else " " if self.has_cursor else ""
        style = cursor_style if at_cursor else style
        return _strip(self.app.console, row.plain, row.style, tuple(row.spans), mark, row_width, width, style)

    def on_resize(self) -> None:
        if self.has_cursor:
            self.put_cursor(self.cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := offset.y + self.scroll_offset.y) < self.count and self.has_cursor:
            self.put_cursor(index)
        self.post_message(self.Chosen(self) if event.chain > 1 else self.Moved(self))


def _styles(lines: Sequence[AnyText]) -> list[object]:
    """Rich ignores the base style when it compares two `Text`s, so the styles are compared separately."""
    return [getattr(line, "style", "") for line in lines]


class TextView(LineView):
    """Wrapped text. With `follows`, it stays at the end while the person has not scrolled away."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._source: Callable[[int], Sequence[AnyText]] = lambda width: ()
        self._lines: Sequence[AnyText] = ()
        self._rows: list[tuple[int, int, int, int]] = []
        self._breaks: dict[str, list[tuple[int, int, int]]] = {}
        self._wrapped_at = 0
        self._follows = False
        self.has_left_end = False
        """Whether the person has scrolled up from the end. New lines alone do not make this true."""

    @property
    def text(self) -> str:
        return "\n".join(map(str, self._lines))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < old_value or new_value >= self.max_scroll_y:
            self.has_left_end = new_value < self.max_scroll_y

    def set_lines(
        self, lines: Sequence[AnyText] | Callable[[int], Sequence[AnyText]], *, follows: bool = False
    ) -> None:
        """`lines` may be a function of the width."""
        at_end, before, self._follows = not self.has_left_end, self.count, follows
        self._source = lines if callable(lines) else lambda width: lines
        if not self._wrap(self._wrapped_at or 80):
            return
        self._show_rows()
        self.refresh(layout=self.count != before and not self._has_fixed_size)
        if follows and at_end:
            self.scroll_end(animate=False)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if (width := width - self.scrollbar_size_vertical) > 0 and width != self._wrapped_at and self._wrap(width):
            # A refresh in the middle of a layout would start another layout inside it.
            self.count = len(self._rows)
            self.set_reactive(LineView.virtual_size, Size(0, self.count))
            self.call_later(self._show_rows)
        return self.count

    def on_resize(self) -> None:
        at_end = 0 < self.max_scroll_y <= self.scroll_offset.y or (self._follows and not self.has_left_end)
        if self.row_width != self._wrapped_at and self._wrap(self.row_width):
            self._show_rows()
        if at_end:
            self.scroll_end(animate=False)

    def _wrap(self, width: int) -> bool:
        """False if nothing has changed, so that nothing is drawn again."""
        before, self._wrapped_at = (self._wrapped_at, self._lines, _styles(self._lines)), width
        with reporting_errors(self.app):
            self._lines = list(self._source(width))
        if before == (width, self._lines, _styles(self._lines)):
            return False
        # A log that grows keeps most of its lines, and wrapping them all again would take a third of a frame.
        known, texts = self._breaks if before[0] == width else {}, [*map(str, self._lines)]
        self._breaks = {text: known.get(text) or [*breaks(text, width)] for text in set(texts)}
        self._rows = [(number, *row) for number, text in enumerate(texts) for row in self._breaks[text]]
        return True

    def _show_rows(self) -> None:
        self.show(len(self._rows), self._row)

    def _row(self, index: int, width: int) -> Text:
        number, start, end, indent = self._rows[index]
        line = self._lines[number]
        if isinstance(line, str):
            return plain(" " * indent + line[start:end].rstrip())
        row = join([plain(" " * indent), line if end - start == len(line) else line[start:end]], "")
        row.rstrip()
        return row
