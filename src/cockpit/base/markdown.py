"""The block structure of Markdown, by CommonMark with tables. Inline markup stays as it was written."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from cockpit.base.errors import CockpitError
from cockpit.base.front_matter import split_front_matter
from cockpit.base.messages import tr

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_DEPTH = 50
MAX_LINES = 100_000

# Chinese keyboards and word processors put these spaces after a marker, where CommonMark wants a plain one.
_WIDE_SPACE = re.compile(r"^([ \t]*(?:#{1,6}|[-*+]|\d+[.)]))[\u3000\xa0]", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    level: int
    title: str
    line: int
    """Of the heading, from 1."""
    body: str
    """Up to the next heading of the same or a higher level, without the blank lines around it."""


def block_tokens(text: str, name: str | None = None) -> "list[Token]":
    """Front matter is passed over. `name` is for the error."""
    text = "\n".join(_lines(text))
    if text.count("\n") > MAX_LINES:
        raise CockpitError(tr("longer than the limit of {limit} lines", limit=MAX_LINES), name)
    tokens = _parser().parse(_WIDE_SPACE.sub(r"\1 ", split_front_matter(text)[1]))
    if deep := next((token for token in tokens if token.level >= 2 * MAX_DEPTH and token.map), None):
        raise CockpitError(tr("nested deeper than {limit} levels", limit=MAX_DEPTH), name, span(deep)[0] + 1)
    return tokens


def span(token: "Token") -> tuple[int, int]:
    """The token's first line and the one after its last, from 0."""
    start, end = token.map or (0, 0)
    return start, end


def sections(text: str) -> list[Section]:
    """Every heading in document order. One inside a fence, a quotation or a list does not count."""
    tokens, lines = block_tokens(text), _lines(text)
    found: list[Section] = []
    ends = [len(lines)] * 7
    for index, token in reversed(list(enumerate(tokens))):
        if token.type == "heading_open" and token.level == 0:
            level, (start, body_start) = int(token.tag[1]), span(token)
            body = re.sub(r"\A\s*\n", "", "\n".join(lines[body_start : ends[level]])).rstrip()
            found.append(Section(level, tokens[index + 1].content, start + 1, body))
            ends[level:] = [start] * (7 - level)
    return found[::-1]


def verbatim(text: str) -> str:
    """Markdown that shows `text` exactly as it is."""
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}" if text else ""


def quoted(text: str) -> str:
    """`text` as a quotation. Its headings cannot pass for cockpit's, and a fence that it leaves open ends with it."""
    return "\n".join(f"> {line}".rstrip() for line in _lines(text.strip("\n"))) if text.strip() else ""


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # here, since the pane's first frame needs no parser

    # A list takes two levels. The parser drops what lies past its own limit, so that limit is beyond ours.
    return MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 4}).enable("table").disable(["inline", "reference"])
