"""Text for the screen. Whatever comes from a file or an agent enters through here, so it is never markup."""

import re
from collections.abc import Iterable

from rich.text import Text

from cockpit.base.printable import printable

# Named colours follow the theme. A colour never carries meaning alone: each goes with a sign or a word.
GOOD, BAD, DOUBT, ACCENT, QUIET, KEY = "green", "red", "yellow", "cyan", "dim", "bold cyan"
CURRENT = "bold reverse"
"""The style of the tab in view."""

AnyText = str | Text

_BOLD = r"(?<![^\s(（])\*\*(\w[^*]*)\*\*(?![A-Za-z0-9*/])"  # not a glob or a power
_HEADING = re.compile(r"#{1,6} +")


def plain(text: object, style: str = "") -> Text:
    """One line."""
    return Text(printable(str(text)).replace("\n", " ").expandtabs(4), style, no_wrap=True, end="")


def join(parts: Iterable[Text], gap: str = " ") -> Text:
    return Text(gap, no_wrap=True, end="").join(part for part in parts if part)


def spread(left: Text, right: Text, width: int, least_left: int = 12) -> Text:
    """`left` and `right` at the two ends of a line. The left one is cut first, down to `least_left` cells."""
    right = cut(right, width - min(least_left, left.cell_len) - 1)
    left = cut(left, width - right.cell_len - (1 if right else 0))
    return join([left, plain(" " * (width - left.cell_len - right.cell_len)), right], "")


def cut(text: Text, width: int) -> Text:
    text = text.copy() if width > 0 else plain("")
    text.truncate(max(0, width), overflow="ellipsis")
    return text


def sign_lines(signs: Iterable[tuple[str, str, str]], width: int = 0) -> list[AnyText]:
    """A legend, from each sign with its style and its meaning."""
    return [join([plain(sign.ljust(width), style), plain(meaning)]) for sign, style, meaning in signs]


def flow(items: Iterable[Text], width: int, gap: str = "  ") -> list[Text]:
    """Items side by side, on as many lines as they need; none is split."""
    lines: list[Text] = []
    for item in items:
        if lines and lines[-1].cell_len + len(gap) + item.cell_len <= width:
            lines[-1] = join([lines[-1], item], gap)
        else:
            lines.append(item)
    return lines


def plain_lines(text: str) -> list[str]:
    return printable(text).expandtabs(4).rstrip("\n").split("\n")


def document_lines(text: str) -> list[AnyText]:
    """Markdown as it is written, but with its headings and its strong words in bold."""
    lines: list[AnyText] = []
    fenced = False
    for line in plain_lines(text):
        fenced ^= line.lstrip().startswith("```")
        if heading := not fenced and _HEADING.match(line):
            lines.append(plain(line[heading.end() :], f"bold {ACCENT}"))
        else:
            lines.append(line if fenced else _with_bold(line))
    return lines


def _with_bold(line: str) -> AnyText:
    parts = re.split(_BOLD, line) if "**" in line else [line]
    if len(parts) == 1:
        return line
    return join([plain(part, "bold" if index % 2 else "") for index, part in enumerate(parts)], "")
