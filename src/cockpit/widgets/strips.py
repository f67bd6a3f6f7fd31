"""Lines that are ready for the terminal. Textual's styling of each line anew would take most of a frame."""

from collections.abc import Iterable
from functools import lru_cache

from rich.segment import Segment
from textual.geometry import Region
from textual.scrollbar import ScrollBar
from textual.strip import Strip
from textual.widget import Widget

# A `Strip` remembers how it was filtered, cut and written, so the same one serves frame after frame.
_strip = lru_cache(1024)(Strip)


def finished(widget: Widget, lines: Iterable[tuple[Segment, ...]], width: int) -> list[Strip]:
    strips = [_strip(segments, width) for segments in lines]
    for line_filter in widget.get_line_filters():
        background = widget.background_colors[1]
        strips = [strip.apply_filter(line_filter, background) for strip in strips]
    return strips


def cropped(strips: list[Strip], crop: Region) -> list[Strip]:
    return [strip.crop(crop.x, crop.right) for strip in strips[crop.y : crop.bottom]]


class QuickScrollBar(ScrollBar):
    """An upright one."""

    def render_lines(self, crop: Region) -> list[Strip]:
        console, (width, height), base = self.app.console, self.size, self.rich_style
        drawn = console.render(self.render(), console.options.update_dimensions(width, height))
        cells = ((Segment(text, base + style),) for text, style, _ in drawn if text != "\n")
        return cropped(finished(self, cells, width), crop)
