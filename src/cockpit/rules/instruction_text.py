"""The rules in the Markdown of an instruction file, each with the heading and lead-ins that it needs."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from cockpit.base.front_matter import split_front_matter
from cockpit.base.markdown import block_tokens
from cockpit.rules import instruction_wording as wording

MAX_CHARS = 700
"""A longer rule would take over a third of a prompt's room for rules."""

_SHORT_CODE = 160
_SHORT_LEAD = 3
_TAG_LINE = re.compile(r"^</?[A-Za-z][^<>\n]*>[ \t]*$", re.MULTILINE)
_BULLET = re.compile(r"^([ \t]*)[•·●▪][ \t]*", re.MULTILINE)
_MARKUP = re.compile(
    r"(?P<code>(`+).+?\2)|\[(?P<label>[^\[\]]+)\]\((?:mdc:)?(?P<url>[^()\s]+)\)|<!--.{0,500}?-->"
    r"|(?<![/*])\*\*(?![/*])|^\[[ xX]\]\s|^\[![A-Z]+\]"
)
_BOLD_LINE = re.compile(r"\W{0,3}\*\*[^*]+\*\*[:：]?")
_NUMBERING = re.compile(r"^(?:\d+(?:\.\d+)*[.)、]?\s+|\d+[.、]|[一二三四五六七八九十]+、)")
_SENTENCE_END = re.compile(r"(?<=[a-z)`][.!?])\s+(?=[A-Z`])|(?<=[。！？])")
_ASIDE = re.compile(
    r"(?i)this (?:file|document|guide)\b|you(?: are|'re) an? |(?:for )?examples?\b|(?:why|rationale):"
    r"|本文[件档]|你是|例如|示例"
)
_POINTS_AHEAD = re.compile(r"(?i)\b(?:following|follows|below|these|like this)\b|以下|如下|不限于")
_FILE_TITLE = re.compile(r"(?i)\.mdc?\b|\binstructions\b")
_ENDS_OPEN = (":", "：")


class Passage(NamedTuple):
    line: int
    text: str
    """With its lead-ins."""
    is_rule: bool
    heading: str = ""


@dataclass
class _Point:
    """A paragraph, a list item or a table's row, with the list or the code that it leads to."""

    line: int
    text: str
    is_item: bool = False
    is_step: bool = False
    is_title: bool = False
    code: str | None = None
    below: list["_Point"] = field(default_factory=list)


def passages(text: str, name: str) -> list[Passage]:
    """All of the prose, in order. `name` is for the error."""
    body = _BULLET.sub(r"\1- ", _TAG_LINE.sub("", textwrap.dedent(split_front_matter(text)[1])))
    sections: list[tuple[dict[int, str], int, list[SyntaxTreeNode]]] = [({}, 0, [])]
    for node in SyntaxTreeNode(block_tokens(body, name)).children:
        if node.type == "heading":
            level, title = int(node.tag[1]), _NUMBERING.sub("", _plain(node.children[0].content))
            above = {each: words for each, words in sections[-1][0].items() if each < level}
            sections.append((above | {level: title.rstrip(":：")}, _line(node), []))
        else:
            sections[-1][2].append(node)
    read = [(headings, line, _points(nodes)) for headings, line, nodes in sections]
    is_known = wording.is_known_language(" ".join(each.text for *_, points in read for each in _flat(points)))
    found: list[Passage] = []
    for headings, line, points in read:
        title = headings[max(headings)] if headings else ""
        reader = _Section(takes_items=wording.names_rules(_heading(headings)) or not is_known)
        # "Never" is half of each sentence below it, where "Testing" only says what they are about.
        is_lead = wording.demands(title) and wording.length_in_words(title) <= _SHORT_LEAD
        heading = _heading(dict([*headings.items()][:-1]) if is_lead else headings)
        inside = [each._replace(heading=heading) for each in reader.read(points, (title,) if is_lead else ())]
        if not is_lead and wording.demands(title.rpartition(" ")[0] or title):  # "Pitfalls to avoid" is no rule
            found += [] if any(each.is_rule for each in inside) else [Passage(line, title, True)]
        found += inside
    return found


class _Section(NamedTuple):
    takes_items: bool
    """A list item here is a rule whatever its grammar."""

    def read(self, points: Sequence[_Point], leads: tuple[str, ...]) -> Iterator[Passage]:
        if not leads and (steps := self._as_one("", points)):
            yield steps
            return
        for point in points:
            if not point.below:
                yield from self._single(point, leads)
            elif whole := self._as_one(point.text, point.below):
                yield Passage(point.line if point.text else whole.line, _led(leads, whole.text), True)
            else:
                *before, lead = _SENTENCE_END.split(point.text.rstrip("。")) if point.text else [""]
                if before:
                    yield from self._single(_Point(point.line, " ".join(before), point.is_item), leads)
                inside = list(self.read(point.below, (*leads, lead) if lead else leads))
                if lead and not any(each.is_rule for each in inside):
                    yield Passage(point.line, _led(leads, lead), False)
                yield from inside

    def _as_one(self, lead: str, items: Sequence[_Point]) -> Passage | None:
        """The steps of one procedure, or the parts that complete one sentence, mean little apart."""
        if not items or not all(item.is_item for item in items):
            return None
        directing = sum(wording.directs(item.text) for item in items)
        is_part_of_rules = self.takes_items and not (wording.names_rules(lead) or wording.is_reference(lead))
        is_command = (wording.directs(lead) or is_part_of_rules) and wording.length_in_words(lead) >= _SHORT_LEAD
        if items[0].is_step and not (wording.names_rules(lead) if lead else self.takes_items):
            belong = is_command or is_part_of_rules or 2 * directing >= len(items)
        else:
            belong = is_command and 2 * directing < len(items)
        text = _led([lead] if lead else [], _joined(items)) if belong else ""
        return Passage(items[0].line, text, True) if text and len(text) <= MAX_CHARS else None

    def _single(self, point: _Point, leads: tuple[str, ...]) -> Iterator[Passage]:
        text = _with_code(point)
        if len(text) > MAX_CHARS and (sentences := [each for each in _SENTENCE_END.split(text) if each])[1:]:
            for sentence in sentences:
                yield Passage(point.line, _led(leads, sentence), wording.directs(sentence))
        elif text:
            yield Passage(point.line, _led(leads, text), self._is_rule(point, text, leads))

    def _is_rule(self, point: _Point, text: str, leads: tuple[str, ...]) -> bool:
        size = wording.length_in_words(point.text)
        if _ASIDE.match(text) or (leads and _ASIDE.match(leads[-1]) and not wording.directs(text)):
            return False
        if point.is_title or point.text.endswith(_ENDS_OPEN):  # a label, or the caption of an example
            is_whole = (
                wording.directs(text)
                if text != point.text
                else wording.demands(text) and not _POINTS_AHEAD.search(text)
            )
            return size > _SHORT_LEAD and is_whole
        if not point.is_item:
            return size > 1 and (wording.demands(text) if " | " in text else wording.directs(text))
        if any(map(wording.demands, leads)) or wording.directs(text):
            return True
        is_listed = self.takes_items or any(map(wording.names_rules, leads))
        return is_listed and size > 2 and not wording.is_reference(text)


def _points(nodes: Sequence[SyntaxTreeNode]) -> list[_Point]:
    points: list[_Point] = []
    for node in nodes:
        last = points[-1] if points else None
        is_open = last and not last.below and last.code is None
        if node.type == "paragraph":
            points += _paragraph(node)
        elif node.type == "blockquote":
            points += _points(node.children)
        elif node.type == "table":
            points += _rows(node)
        elif node.type in ("fence", "code_block") and last and is_open:
            last.code = node.content.strip()
        elif node.type.endswith("_list"):
            items = [_item(child, is_step=node.type == "ordered_list") for child in node.children]
            is_in_item = node.parent and node.parent.type == "list_item"
            if last and is_open and (last.is_title or last.text.endswith(_ENDS_OPEN) or is_in_item):
                last.below = items
            else:
                points.append(_Point(_line(node), "", below=items))
    return points


def _item(node: SyntaxTreeNode, *, is_step: bool) -> _Point:
    first, *rest = _points(node.children) or [_Point(_line(node), "")]
    for point in rest:  # further paragraphs go on with the item's thought
        if first.below:
            first.below.append(point)
        else:
            first.text, first.is_title = f"{_with_code(first)} {point.text}".strip(), False
            first.code, first.below = point.code, point.below
    first.is_item, first.is_step, first.is_title = True, is_step, False
    return first


def _paragraph(node: SyntaxTreeNode) -> list[_Point]:
    """Some people write a rule on each line, with no bullets. A wrapped sentence goes on in lower case."""
    lines = [line.strip() for line in node.children[0].content.split("\n")]
    starts = (_plain(line)[:1] for line in lines[1:])
    if not all(start.isupper() or not start.isascii() for start in starts) or lines[0].endswith((",", "，", "、")):
        lines = [" ".join(lines)]
    points = [
        _Point(_line(node) + at, _plain(line), is_title=bool(_BOLD_LINE.fullmatch(line)))
        for at, line in enumerate(lines)
    ]
    first, *rest = points
    if rest and (first.is_title or first.text.endswith(_ENDS_OPEN)) and not rest[-1].text.endswith(_ENDS_OPEN):
        first.below = rest
        return [first]
    return points


def _rows(table: SyntaxTreeNode) -> Iterator[_Point]:
    head, *rows = [row for part in table.children for row in part.children]
    names = [_plain(cell.children[0].content) for cell in head.children]
    for row in rows:
        cells = zip(names, (_plain(cell.children[0].content) for cell in row.children), strict=False)
        yield _Point(_line(row), " | ".join(_led([name] if name else [], cell) for name, cell in cells if cell))


def _heading(headings: dict[int, str]) -> str:
    """The nearest heading. A short one, such as "Rules", needs the one above it too."""
    titles = [title for level, title in headings.items() if title and not (level == 1 and _FILE_TITLE.search(title))]
    is_short = titles and wording.length_in_words(titles[-1]) < _SHORT_LEAD
    return " › ".join(titles[-2:] if is_short and len(headings.keys() - {1}) > 1 else titles[-1:])


def _with_code(point: _Point) -> str:
    """A command that a sentence ends in is part of it. A longer example is left out."""
    lines = [line.strip() for line in (point.code or "").split("\n") if line.strip()]
    is_short = lines and len(lines) <= 2 and len(point.code or "") <= _SHORT_CODE
    if is_short and point.text.endswith(_ENDS_OPEN):
        return f"{point.text} {', '.join(f'`{line}`' for line in lines)}"
    return point.text


def _joined(items: Sequence[_Point]) -> str:
    texts = (_led([item.text], _joined(item.below)) if item.below else _with_code(item) for item in items)
    numbers = [f"({number}) " if item.is_step else "" for number, item in enumerate(items, 1)]
    return "; ".join(number + text.rstrip(".。;；,") for number, text in zip(numbers, texts, strict=True))


def _led(leads: Sequence[str], text: str) -> str:
    return ": ".join([*(lead.rstrip(":：.。 ") for lead in leads if lead), text])


def _flat(points: Sequence[_Point]) -> Iterator[_Point]:
    for point in points:
        yield point
        yield from _flat(point.below)


def _plain(markdown: str) -> str:
    def shown(mark: re.Match[str]) -> str:
        if label := mark["label"]:
            return label if mark["url"].endswith(label.strip("`")) else f"{label} ({mark['url']})"
        return mark["code"] or ""

    return " ".join(_MARKUP.sub(shown, markdown).split())


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0
