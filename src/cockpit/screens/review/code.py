"""A line of code as rows. They are made of segments directly: rich's `Text` costs more than a frame for a page."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from cockpit.screens.review.items import Row
from cockpit.widgets.safe_text import QUIET, breaks


@lru_cache(maxsize=1024)
def code_rows(
    number: str, sign: str, text: str, spans: tuple[tuple[int, int, str], ...], tint: str, width: int
) -> tuple[Row, ...]:
    """`text` is printable already. Later spans lie over earlier ones, and all over the `tint`."""
    styles = [tint] * len(text)
    for start, end, style in spans:
        styles[start:end] = [f"{under} {style}" for under in styles[start:end]]
    room = max(4, width - len(number) - 3)
    rows = []
    for start, end, indent in breaks(text, room):
        while (spare := room - indent - cell_len(text[start:end])) < 0:
            end -= 1  # only spaces hang over
        row = [
            Segment(f"{'' if start else number:>{len(number)}} ", _style(QUIET)),
            Segment(f"{' ' if start else sign} {' ' * indent}", _style(f"bold {tint}")),
        ]
        position = start
        for style, run in groupby(styles[start:end]):
            row.append(Segment(text[position : (position := position + len(list(run)))], _style(style)))
        rows.append((*row, Segment(" " * spare, _style(tint))))
    return tuple(rows)


def beside(left: Sequence[Row], right: Sequence[Row], left_width: int) -> list[Row]:
    blank, rule = (Segment(" " * left_width),), Segment("│", _style(QUIET))
    return [(*(old or blank), rule, *(new or ())) for old, new in zip_longest(left, right)]


def _style(words: str) -> Style:
    return Style.parse(words.strip() or "none")
