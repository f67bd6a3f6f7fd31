"""Where a line of text wraps, in English and in Chinese."""

import re
from collections.abc import Callable, Iterator

from rich.cells import cell_len, chop_cells

# These are compiled only when first used, since that would add milliseconds to the first frame.
# Chinese may break between any two characters, but not before its closing punctuation.
# A sign stays with the word after it.
_TOKEN = r" +|(?:[✓✗△▲○!] (?=\S))?(?:[^\s\u2e80-\uffef]+|.)[，。、；：！？）」』”]*"
_HANG = r" *(?:[-*$|│✓✗!△▲●○…–?] +|\d+\. +|[A-Z]\. +|\S{1,6} {2,})?"


def breaks(text: str, width: int, least_indent: int = 0) -> Iterator[tuple[int, int, int]]:
    """Where a line wraps: the start, the end and the indent of each row."""
    if len(text) * 2 <= width or cell_len(text) <= width:
        yield 0, len(text), 0
        return
    hang = re.match(_HANG, text)
    later_indent = min(max(hang.end() if hang else 0, least_indent), width // 2)
    start = indent = used = 0
    measure: Callable[[str], int] = len if text.isascii() else cell_len
    for token in re.finditer(_TOKEN, text):
        size, position = measure(token[0]), token.start()
        if indent + used + size <= width or token[0].isspace():
            used += size
            continue
        if size <= width - later_indent and position > start:
            yield start, position, indent
            start, indent, used = position, later_indent, size
            continue
        for piece in chop_cells(token[0], 2):  # longer than a row: fill the row, and cut it anywhere
            if indent + used + cell_len(piece) > width and position > start:
                yield start, position, indent
                start, indent, used = position, later_indent, 0
            used, position = used + cell_len(piece), position + len(piece)
    yield start, len(text), indent
