"""A Markdown document as a flat list of rows, which is how people read one: by headings, labels and items."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Literal

from markdown_it.token import Token

from cockpit.base.markdown import block_tokens, span
from cockpit.plans.labels import Meaning, meaning_of

BOX = re.compile(r"[\[［【]([ \u3000\xa0xX✓✔√✅~～/>!?-]?)[\]］】](?![(\[])")
TICKS = ("x", "X", "✓", "✔", "√", "✅")

_LEADING_BOX = re.compile(rf"[*_]{{0,2}}{BOX.pattern}")
# Lists as people type them where CommonMark sees none: `[ ] a`, `-[ ] a`, `• a`, `1、a`, `（1）a`.
_TYPED_MARKER = re.compile(rf"[-*]?(?={BOX.pattern})|[•●・·－☐□]\s*|\d+[、．）]\s*|[(（]\d+[)）]\s*|\d+[.)] +")
_BOLD_LABEL = re.compile(r"[^\w*`]{0,4}(\*\*|__)(?P<name>[^*]{1,80}?)\s*(?:[:：]\s*\1|\1\s*[:：]|\1\s*$)\s*")
_PLAIN_LABEL = re.compile(r"[*_]{0,2}(?P<name>[^:：`*|.,，。]{1,40}?)[*_]?\s*[:：](?!//)(?:[*_]{1,2}(?=\s|$))?\s*")
_SAID_DEPENDENCY = re.compile(r"[*_(]*(depends on|blocked by|依赖于?)[*_]*\s*(?=[\w`\[ -]{0,12}\d)", re.I)
_LIST_LINE = re.compile(r"^(?:[-*+]|\d+[.)]) ", re.MULTILINE)
_WRAPPER = re.compile(r"\[/?[A-Z]+\]")


@dataclass
class Row:
    kind: Literal["heading", "text", "item", "code", "cells", "rule"]
    line: int
    """From 0."""
    end: int
    text: str = ""
    depth: int = 0
    """How many lists hold it. A top-level item, and the text inside it, are at 1."""
    level: int = 0
    opens: bool = True
    """False for the further lines of a paragraph."""
    cells: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    @property
    def ticked(self) -> bool | None:
        """None when the row has no box."""
        box = _LEADING_BOX.match(self.text) if self.kind in ("item", "heading", "cells") else None
        return box[1] in TICKS if box else None

    @property
    def status_cell(self) -> str | None:
        cells = zip(self.columns, self.cells, strict=False)
        return next((cell for column, cell in cells if meaning_of(column) is Meaning.STATUS), None)

    @property
    def after_box(self) -> str:
        """The box's sign, its bracket and what follows."""
        box = _LEADING_BOX.match(self.text)
        return self.text[box.start(1) :] if box else ""

    @property
    def unboxed(self) -> str:
        return self.text if self.ticked is None else BOX.sub("", self.text, count=1).strip()

    @cached_property
    def label(self) -> tuple[str, str] | None:
        """The name and value of a subheading, a `**Name:** value` line or a `Name: value` line."""
        if self.kind not in ("heading", "text", "item") or self.ticked is not None:
            return None
        if labelled := split_label(self.text):
            return labelled
        if said := _SAID_DEPENDENCY.match(self.text):
            return said[1], self.text[said.end() :]
        bare = meaning_of(self.text) if len(self.text) < 30 else None
        stands_alone = bare is Meaning.CRITERIA or (bare and self.kind == "text" and self.opens)
        return (self.text, "") if stands_alone or self.kind == "heading" else None


def split_label(text: str) -> tuple[str, str] | None:
    label = _BOLD_LABEL.match(text, 0, 200) or _PLAIN_LABEL.match(text, 0, 200)
    return (label["name"], text[label.end() :].strip()) if label else None


def wrapped_lines(following: Iterable[Row]) -> Iterator[Row]:
    """Those of the rows after an item that only go on with its sentence."""
    return takewhile(lambda row: row.kind == "text" and not (row.opens or row.label), following)


def read_rows(text: str, name: str, first_line: int | None = None) -> list[Row]:
    """`first_line` is where `text` starts, if it is a part of a document."""
    reader = _Reader(text.split("\n"), name, nested=first_line is not None)
    tokens = block_tokens(text, name)
    for token, following in zip(tokens, [*tokens[1:], *tokens[:1]], strict=True):
        reader.take(token, following)
    for row in reader.rows:
        row.line += first_line or 0
        row.end += first_line or 0
    return reader.rows


class _Reader:
    def __init__(self, lines: list[str], name: str, nested: bool) -> None:
        self.lines = lines
        self.name = name
        self.nested = nested
        self.rows: list[Row] = []
        self.depth = 0
        self.item_opens = False
        self.columns: list[str] = []

    def take(self, token: Token, following: Token) -> None:
        start, end = span(token)
        match token.type:
            case "list_item_open" | "list_item_close":
                self.depth += token.nesting
                self.item_opens = token.nesting > 0
            case "heading_open" if not _is_text_above_a_rule(token, following.content):
                self.rows.append(Row("heading", start, end, following.content, self.depth, int(token.tag[1])))
                self.item_opens = False
            case "paragraph_open" | "heading_open":
                self._paragraph(start, following.content)
            case "code_block" if not (self.depth or self.nested) and _LIST_LINE.search(token.content):
                self.rows += read_rows(token.content, self.name, start)  # a list that was only indented too far
            case "fence" | "code_block":
                self.rows.append(Row("code", start + (token.type == "fence"), end, token.content, self.depth))
            case "hr":
                self.rows.append(Row("rule", start, end))
            case "thead_open":
                self.columns = []
            case "th_open":
                self.columns.append(following.content)
            case "tr_open" if following.type == "td_open":
                self.rows.append(Row("cells", start, end, depth=self.depth, columns=self.columns))
            case "td_open":
                self.rows[-1].cells.append(following.content)
                self.rows[-1].text = " | ".join(self.rows[-1].cells)

    def _paragraph(self, start: int, content: str) -> None:
        depth = self.depth
        for number, text in enumerate((line.strip() for line in content.split("\n")), start):
            row = Row("text", number, number + 1, text, depth, opens=number == start)
            if self.item_opens:
                row.kind, self.item_opens = "item", False
            elif marker := _TYPED_MARKER.match(text):
                row.kind, row.text = "item", text[marker.end() :]
                row.depth = depth + 1 if self.lines[number][:1].isspace() else 1
            elif depth and not self.lines[number][:1].isspace() and _leaves_the_list(text):
                # CommonMark continues the item above; whoever wrote a label in the margin had left the list.
                row.depth = depth = 0
                row.opens = True
            if not _WRAPPER.fullmatch(text) or row.ticked is not None:
                self.rows.append(row)


def _leaves_the_list(text: str) -> bool:
    label = split_label(text)
    return bool(label and (text.startswith(("**", "__")) or not label[1] or meaning_of(label[0])))


def _is_text_above_a_rule(heading: Token, content: str) -> bool:
    """`---` straight under a paragraph makes a heading of it, which a writer who meant a divider did not want."""
    label = split_label(content)
    prose = "\n" in content or content.endswith((".", "。")) or bool(label and label[1] and meaning_of(label[0]))
    return heading.markup == "-" and prose
