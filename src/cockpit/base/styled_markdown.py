"""Untrusted Markdown as styled lines of a given width, for the pane and the terminal.

Every word of the source is shown: HTML, link targets, link definitions and a table's surplus cells too.
Rich's own renderer drops those, and cuts the cells of a narrow table.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from rich.cells import cell_len
from rich.text import Text

from cockpit.base.printable import printable
from cockpit.base.wrapping import breaks

_HEADING, _CODE, _QUIET = "bold cyan", "cyan", "dim"
_MAX_NESTING = 24
_MAX_PARSED_LINES = 2_000
_MAX_PARSED_PARAGRAPH = 10_000
_COLUMN_GAP = " │ "
_LEAST_COLUMN = 14
_INLINE_MARKUP = re.compile(r"[*_`\[\\]")
_ESCAPED = tuple("*_`[]<|")
# A long line that stops in mid-sentence was wrapped by its author, for another width.
_AUTHORS_WRAP = re.compile(r"(?<=[^\n]{59}[\w,`])\n(?=[a-z(`])")


def styled_lines(text: str, width: int) -> list[Text]:
    """No line is wider than `width`. Past `_MAX_PARSED_LINES`, the rest is shown as it is written."""
    source, blocks, rest = _parse(text)
    return [*_Layout(source).blocks(blocks, width), *(row for line in rest for row in _wrapped(_text(line), width))]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING}).enable("table")
    parser.disable(["reference", "image", "autolink", "entity", "newline"])
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser


@lru_cache(8)
def _parse(text: str) -> tuple[list[str], list[SyntaxTreeNode], list[str]]:
    """The source's lines, its blocks, and the lines that were not parsed."""
    lines = printable(text).expandtabs(4).rstrip().split("\n")
    parser, tokens = _parser(), list[Token]()
    parser.block.parse("\n".join(lines[:_MAX_PARSED_LINES]) + "\n", parser, {}, tokens)
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):  # the parser drops what lies deeper
        return lines, [], lines
    return lines, SyntaxTreeNode(tokens).children, lines[_MAX_PARSED_LINES:]


class _Layout:
    def __init__(self, source: Sequence[str]) -> None:
        self._source = source

    def blocks(self, nodes: Sequence[SyntaxTreeNode], width: int) -> Iterator[Text]:
        """A blank line parts two blocks where the source has one, but never a heading from its text."""
        for index, node in enumerate(nodes):
            follows_blank = index and node.map and not self._source[node.map[0] - 1].strip(" >")
            if index and (node.type == "heading" or (follows_blank and nodes[index - 1].type != "heading")):
                yield _text("")
            yield from self._block(node, max(2, width))

    def _block(self, node: SyntaxTreeNode, width: int) -> Iterator[Text]:
        if node.type in ("paragraph", "heading"):
            style = "" if node.type == "paragraph" else _HEADING if node.tag in ("h1", "h2") else "bold"
            for line in _inline(_AUTHORS_WRAP.sub(" ", node.children[0].content), style).split("\n"):
                yield from _wrapped(line, width)
        elif node.type in ("bullet_list", "ordered_list"):
            for item in node.children:
                marker = f"{item.info}{item.markup} " if node.type == "ordered_list" else f"{item.markup} "
                rows = list(self.blocks(item.children, width - len(marker))) or [_text("")]
                yield from _indented(rows, marker, " " * len(marker))
        elif node.type == "blockquote":
            yield from _indented(list(self.blocks(node.children, width - 2)), "│ ", "│ ", _QUIET)
        elif node.type == "table":
            yield from _table(self._cells(node), width)
        elif node.type == "hr":
            yield _text("─" * width, _QUIET)
        else:
            if node.info.strip():
                yield from _wrapped(_text(node.info.strip(), _QUIET), width)
            for code in node.content.removesuffix("\n").split("\n"):
                yield from _wrapped(_text(code), width)

    def _cells(self, table: SyntaxTreeNode) -> list[list[Text]]:
        """The parser drops the cells that a row has beyond the header's, so they join its last cell."""
        rows: list[list[Text]] = []
        for row in (row for part in table.children for row in part.children):
            cells = [cell.children[0].content for cell in row.children]
            if rows and row.map:
                written = escapedSplit(self._source[row.map[0]].lstrip(" >").strip().removeprefix("|"))
                cells[-1] = " | ".join([cells[-1], *filter(None, map(str.strip, written[len(cells) :]))])
            rows.append([_inline(cell, "" if rows else "bold") for cell in cells])
        return rows


def _table(rows: list[list[Text]], width: int) -> Iterator[Text]:
    widths = _column_widths(rows, width - len(_COLUMN_GAP) * (len(rows[0]) - 1))
    if widths is None:
        yield from _labelled_rows(rows[0], rows[1:], width)
        return
    wrapped = [[_wrapped(cell, room) for cell, room in zip(row, widths, strict=True)] for row in rows]
    has_tall_rows = any(len(cell) > 1 for row in wrapped[1:] for cell in row)
    for index, row in enumerate(wrapped):
        if index == 1 or (index and has_tall_rows):
            yield _text("─┼─".join("─" * room for room in widths), _QUIET)
        for number in range(max(map(len, row))):
            line = _text("")
            for column, (cell, room) in enumerate(zip(row, widths, strict=True)):
                part = cell[number] if number < len(cell) else _text("")
                line.append(_COLUMN_GAP if column else "", _QUIET).append_text(part)
                line.append(" " * (room - part.cell_len))
            line.rstrip()
            yield line


def _column_widths(rows: list[list[Text]], room: int) -> list[int] | None:
    """None if the columns cannot stand side by side without cutting a word or becoming too narrow to read."""
    columns = list(zip(*rows, strict=True))
    wanted = [max(1, *(cell.cell_len for cell in column)) for column in columns]
    longest_words = [
        max((len(word) for cell in column for word in re.findall(r"[!-~]+", cell.plain)), default=1)
        for column in columns
    ]
    widths = [min(whole, max(word, _LEAST_COLUMN)) for whole, word in zip(wanted, longest_words, strict=True)]
    if sum(widths) > room:
        return None
    for _ in range(min(room, sum(wanted)) - sum(widths)):
        widths[max(range(len(widths)), key=lambda column: wanted[column] / widths[column])] += 1
    return widths


def _labelled_rows(header: list[Text], rows: list[list[Text]], width: int) -> Iterator[Text]:
    """Each row as a list item, with a line for each cell that names its column."""
    for row in rows or [[_text("")] * len(header)]:
        pairs = zip(header, row, strict=True)
        cells = [Text(": ", end="").join(filter(None, pair)) for pair in pairs]
        yield from _indented([line for cell in cells for line in _wrapped(cell, width - 2, hang=2)], "- ", "  ")


def _inline(source: str, style: str) -> Text:
    if len(source) > _MAX_PARSED_PARAGRAPH or not _INLINE_MARKUP.search(source):
        return _text("").append(source, style)
    parser, text = _parser(), _text("")
    tokens = parser.inline.parse(source, parser, {}, [])
    opened: list[tuple[int, Token]] = []
    for index, token in enumerate(tokens):
        if token.nesting == 1:
            opened.append((len(text), token))
        elif token.type == "hardbreak":
            text.append("\\\n")
        elif token.type == "text_special":  # any other backslash is more likely part of a path or a pattern
            text.append(token.content if token.content in _ESCAPED else token.markup)
        elif token.nesting == 0:
            text.append(token.content, _CODE if token.type == "code_inline" else "")
        else:
            start, opening = opened.pop()
            following = tokens[index + 1].content if index + 1 < len(tokens) else ""
            text = _close(text, start, opening, following)
    text.stylize_before(style)
    return text


def _close(text: Text, start: int, opening: Token, following: str) -> Text:
    """End the link or the emphasis that began at `start`."""
    if opening.type == "link_open":
        target = printable(" ".join(map(str, opening.attrs.values())))
        return text if target == text.plain[start:] else text.append(f" ({' '.join(target.split())})", _QUIET)
    before = text.plain[start - 1 : start]
    # In `__init__.py`, `2*x*y` and `src/*/a/*/b` the marks are part of a name.
    if opening.markup == "__" or re.search(r"[A-Za-z0-9/]", before + following[:1]):
        return text[:start].append(opening.markup).append_text(text[start:]).append(opening.markup)
    text.stylize("bold" if opening.type == "strong_open" else "italic", start)
    return text


def _wrapped(line: Text, width: int, hang: int = 0) -> list[Text]:
    if cell_len(line.plain) <= width:
        return [line]
    rows = []
    for start, end, indent in breaks(line.plain, max(2, width), hang):
        row = _text(" " * indent)
        row.append_text(line[start:end] if line.spans else Text(line.plain[start:end], line.style))
        row.rstrip()
        rows.append(row)
    return rows


def _indented(rows: Sequence[Text], first: str, later: str, style: str = "") -> Iterator[Text]:
    for index, row in enumerate(rows):
        yield _text("").append(later if index else first, style).append_text(row)


def _text(text: str, style: str = "") -> Text:
    return Text(text, style, no_wrap=True, end="")
