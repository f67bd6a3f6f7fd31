"""The boundary that keeps text from files and agents from acting on a terminal."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Drop colour codes and show every other control, direction mark and bad byte as U+FFFD."""
    # U+FE0F makes a sign two cells wide in rich and one in tmux, which shears the row.
    plain = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\ufe0f", "")
    return _CONTROL.sub("\ufffd", plain)


def one_line(text: str, limit: int = 200) -> str:
    """Printable, on one line, and at most `limit` characters."""
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
