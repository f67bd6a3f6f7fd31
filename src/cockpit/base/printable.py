"""Make text from files and agents safe to print: nothing in it can control the terminal."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
_TOKEN_LIKE = re.compile(r"[A-Za-z0-9_-]{20,}")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Drop colour codes and show every other control, direction mark and bad byte as U+FFFD."""
    # U+FE0F makes a sign two cells wide in rich and one in tmux, which misaligns the row.
    plain = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\ufe0f", "")
    return _CONTROL.sub("\ufffd", plain)


def one_line(text: str, limit: int = 200) -> str:
    """Printable, on one line, and at most `limit` characters."""
    line = " ".join(printable(text).split())
    if len(line) <= limit:
        return line
    # Masking would not recognise half a token, so the cut comes before any word that may be one.
    halved = (word for word in _TOKEN_LIKE.finditer(line, 0, limit + 100) if word.start() < limit - 1 < word.end())
    return line[: next((word.start() for word in halved if any(map(str.isdigit, word[0]))), 0) or limit - 1] + "…"
