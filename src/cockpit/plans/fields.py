"""Read a story's criteria, labelled fields and listed files from its rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cockpit.plans.ids import split_id
from cockpit.plans.labels import Meaning, meaning_of
from cockpit.plans.model import Criterion
from cockpit.plans.rows import Row, read_rows, split_label

_LONGEST_FENCE = 20_000
_CHECK = re.compile(r"(?<!`)(`{1,3})\s*check\s*[:：]\s*(\S.*?)\s*\1(?!`)", re.I)
_FIELD_BREAK = re.compile(r"\s+[|·•]\s+|\s*｜\s*|[\s,;]+(?=\*\*[^*]{1,30}(?:[:：]\*\*|\*\*[:：]))")
_PATH = re.compile(r"(?:\./)?((?=.*(?:/|\.[A-Za-z*]|file$))[\w.*@\[\]()$+-][\w.*@\[\]()$+/-]*?)(?::[\d-]+)?")
_FILE_VERB = re.compile(r"^\W*(?:create|modify|edit|update|add|delete|new|新增|新建|修改|删除)\W*?[:： ]\**\s*", re.I)
_NEW_FILES = re.compile(r"^\W*(?:new|test|新增)|files? to (?:create|add)\W*$", re.I)
_STEP = re.compile(r"\W*(?:given|when|then|and|but|假设|假如|当|那么|则|并且)", re.I)
_NARRATES = re.compile(r"\W*(?:as an?|i want|so that)\b", re.I)
_CONTINUES = re.compile(r"\W*(?:when|then|and|but)\b|\W*(?:当|那么|则|并且)", re.I)


@dataclass
class LabelledRows:
    """A label and the rows under it. What precedes the first label is a group with no name."""

    head: Row | None = None
    name: str = ""
    value: str = ""
    rows: list[Row] = field(default_factory=list)

    @property
    def meaning(self) -> Meaning | None:
        return meaning_of(self.name)

    @cached_property
    def items(self) -> list[list[Row]]:
        """The outermost list items, each with the rows that it holds."""
        depth = min((row.depth for row in self.rows if row.kind == "item"), default=0)
        items: list[list[Row]] = []
        inside = False
        for row in self.rows:
            if row.kind == "item" and row.depth == depth:
                items.append([row])
                inside = True
            elif inside := inside and row.depth >= depth:
                items[-1].append(row)
        return items

    @property
    def values(self) -> list[str]:
        return [text for text in (self.value, *(row.unboxed for row in self.rows if row.kind != "code")) if text]


class Body:
    """The rows under a story's heading."""

    def __init__(self, rows: Sequence[Row], name: str) -> None:
        self.rows = rows
        self.name = name
        self.groups = _groups(rows)

    def labelled(self, meaning: Meaning) -> list[LabelledRows]:
        return [group for group in self.groups if group.meaning is meaning]

    def fields(self, meaning: Meaning) -> list[tuple[Row, str]]:
        """Each value under that label, also from `**A:** 1 | **B:** 2` lines and two-column tables."""
        found: list[tuple[Row, str]] = []
        for group in self.groups:
            if group.head:
                first, *rest = _FIELD_BREAK.split(group.value[:2000])
                others = list(filter(None, map(split_label, rest)))
                pairs = [(group.name, first), *others]
                found += [(group.head, value) for name, value in pairs if value and meaning_of(name) is meaning]
                if group.meaning is meaning and not first and not others:
                    found += [(row, text) for row in group.rows for text in _lines_of(row)]
            tables = (row for row in group.rows if len(row.cells) == 2)
            found += [(row, row.cells[1]) for row in tables if meaning_of(row.cells[0]) is meaning]
        return found

    def values(self, meaning: Meaning) -> list[str]:
        return [value for _, value in self.fields(meaning)]

    def paths(self) -> tuple[str, ...]:
        """The files that the story will touch. A list of new files alone leaves out those that it will change."""
        lists = self.labelled(Meaning.PATHS)
        only_new = lists and all(_NEW_FILES.search(group.name) for group in lists)
        return () if only_new else listed_paths(self.values(Meaning.PATHS))

    @cached_property
    def stated_criteria(self) -> list[list[Row]]:
        """The criteria under a label that says so, even when the story's text is inside a fence."""
        if found := _entries(self.labelled(Meaning.CRITERIA)):
            return found
        for row in self.rows:
            if row.kind == "code" and not row.depth and len(row.text) < _LONGEST_FENCE:
                fenced = read_rows(row.text, self.name, row.line)
                # A fence with a heading of its own quotes another story.
                if all(inner.kind != "heading" or meaning_of(inner.text) for inner in fenced):
                    found += _entries(group for group in _groups(fenced) if group.meaning is Meaning.CRITERIA)
        return found

    def checklist(self) -> list[list[Row]]:
        """What stands in for stated criteria: the checkboxes, or the entries under a label like `Done when`."""
        done_when = self.labelled(Meaning.DONE_WHEN)
        return _boxed(self._unexplained() + done_when) or _entries(done_when) or _boxed(self.labelled(Meaning.WORK))

    @cached_property
    def criteria(self) -> list[list[Row]]:
        """The stated criteria, or else the list that is most like them."""
        if found := self.stated_criteria or self.checklist():
            return found
        lists = [group for group in self._unexplained() if group.items and not listed_paths(group.values)]
        named = (group.items for group in lists if group.name and not group.value and group.meaning is None)
        loose = (item for group in lists for item in group.items if not _NARRATES.match(item[0].text))
        return next(named, None) or list(loose)

    def _unexplained(self) -> list[LabelledRows]:
        return [each for each in self.groups if each.meaning in (None, Meaning.DESCRIPTION) or _is_one_line_field(each)]


def criterion(text: str, ticked: bool = False) -> Criterion:
    check = _CHECK.search(text)
    return Criterion(text=text, ticked=ticked, command=check[2] if check else None)


def criterion_of(rows: Sequence[Row]) -> Criterion:
    """An item with all that it holds, since its sub-items are part of what it asks."""
    first, *rest = rows
    text = first.unboxed
    for row in rest:
        indent = "  " * (row.depth - first.depth)
        text += f"\n{indent}- {row.unboxed}" if row.kind == "item" else f"\n{row.text.rstrip()}"
    return criterion(text, bool(first.ticked))


def listed_paths(values: Iterable[str]) -> tuple[str, ...]:
    """The paths, if the values are a list of paths. One vague entry means that the list is not whole."""
    paths: list[str] = []
    for value in values:
        if re.fullmatch(r"\W*(?:none|无)\W*", value, re.I):
            continue
        value = _FILE_VERB.sub("", value)
        value = re.split(r"\s+[-—–]+\s|[:：]\s|：|——|\s\|\s", re.sub(r"(?:\s+\(|（)[^()（）]*[)）]", "", value))[0]
        for entry in filter(str.strip, re.split(r"[,，、;；]|\sand\s|(?<=`) (?=`)", value)):
            path = _PATH.fullmatch(entry.strip().rstrip(".。").strip("`")[:500])
            if not path or path[1].casefold() == "n/a":
                return ()
            paths.append(path[1])
    return tuple(dict.fromkeys(paths))


def _lines_of(row: Row) -> list[str]:
    return [line.strip() for line in (row.cells[0] if row.cells else row.unboxed).split("\n") if line.strip()]


def _is_one_line_field(group: LabelledRows) -> bool:
    """Such as `Priority: 1`. A list after it belongs to the story, and not to the field."""
    return bool(group.value) and group.meaning is not Meaning.DONE_WHEN


def _boxed(groups: Iterable[LabelledRows]) -> list[list[Row]]:
    items = (item for group in groups for item in group.items if item[0].ticked is not None)
    return sorted(items, key=lambda item: item[0].line)


def _entries(groups: Iterable[LabelledRows]) -> list[list[Row]]:
    return [entry for group in groups for entry in _scenarios(group) or _listed(group) or _unlisted(group)]


def _listed(group: LabelledRows) -> list[list[Row]]:
    """Each list item is an entry. An item that is only a label over checkboxes is replaced by those."""
    entries: list[list[Row]] = []
    for head, *rest in group.items:
        inner = LabelledRows(rows=rest).items
        only_heads = head.ticked is None and head.label and inner and all(item[0].ticked is not None for item in inner)
        entries += inner if only_heads else [[head, *rest]]
    return entries


def _scenarios(group: LabelledRows) -> list[list[Row]]:
    """Titled parts that are each one criterion: `AC-1` and its details, or a scenario and its steps."""
    items = group.items
    titles = [row for row in group.rows if not row.depth and row.opens and row.label and not _STEP.match(row.text)]
    steps = all(_STEP.match(item[0].text) for item in items)
    numbered = all((named := split_id(row.text)) and named.prefix for row in titles)
    if not titles or not (steps or numbered) or any(item[0].ticked is not None for item in items):
        return []
    entries: list[list[Row]] = []
    starts = {row.line for row in titles}
    for row in group.rows:
        if row.line in starts:
            entries.append([row])
        elif entries:
            entries[-1].append(row)
        elif row.kind == "item":
            return []
    return entries


def _unlisted(group: LabelledRows) -> list[list[Row]]:
    """Criteria written with no list: the label's own value, paragraphs, table rows or Gherkin in a fence."""
    entries = [[Row("text", group.head.line, group.head.end, group.value)]] if group.head and group.value else []
    for row in group.rows:
        if row.kind == "code":
            parts = re.split(r"(?m)^(?=\s*(?:Scenario|场景))", row.text)
            scenarios = filter(None, map(str.strip, parts[1:] or parts))
            entries += [[Row("text", row.line, row.end, text)] for text in scenarios]
        elif entries and row.kind == "text" and _continues(entries[-1], row):
            entries[-1].append(row)
        elif row.kind != "rule":
            entries.append([row])
    return entries


def _continues(entry: list[Row], row: Row) -> bool:
    if _CONTINUES.match(row.text) or (len(entry) == 1 and entry[0].label and not row.label):
        return True
    return not row.opens and not row.label and not (_STEP.match(row.text) and len(entry) > 1)


def _groups(rows: Sequence[Row]) -> list[LabelledRows]:
    groups = [LabelledRows()]
    for row in rows:
        current = groups[-1]
        label = row.label
        if label and _opens_a_group(row, meaning_of(label[0]), current):
            groups.append(LabelledRows(row, *label))
        elif row.kind == "rule" or _leaves_an_item(row, current):
            groups.append(LabelledRows(rows=[row]))
        else:
            current.rows.append(row)
    return groups


def _leaves_an_item(row: Row, group: LabelledRows) -> bool:
    """Whether `row` ends a group whose label is a list item. That holds its nested rows, or else the boxes after it."""
    head = group.head
    if not head or head.kind != "item" or row.depth > head.depth or (row.kind != "item" and row.depth == head.depth):
        return False
    return bool(group.value) or row.ticked is None or any(inner.depth > head.depth for inner in group.rows[:1])


def _opens_a_group(row: Row, meaning: Meaning | None, current: LabelledRows) -> bool:
    head = current.head
    if row.depth:
        return _opens_in_a_list(row, meaning, current)
    if not head or current.meaning not in (Meaning.CRITERIA, Meaning.DONE_WHEN):
        return True
    # Criteria may come in named parts: under a heading, or when no list has come before the first name.
    if head.kind == "heading":
        return row.level <= head.level if row.kind == "heading" else meaning is not None
    first = next((inner for inner in current.rows[:20] if inner.kind == "item" or inner.label), None)
    return meaning is not None or bool(current.value) or (first is not None and first.kind == "item")


def _opens_in_a_list(row: Row, meaning: Meaning | None, current: LabelledRows) -> bool:
    head = current.head
    if head and row.depth > head.depth and (head.kind == "item" or not current.value):
        if head.depth and current.meaning is not None:
            return False
        if current.meaning is not Meaning.DESCRIPTION:
            # Under a label, `- Status: shown in red` is an entry. `- **Priority:** 1` is a field anywhere.
            ordering = meaning in (Meaning.PRIORITY, Meaning.DEPENDS) and row.text[0] == "*"
            return ordering or (meaning is Meaning.CRITERIA and not (row.label and row.label[1] and current.meaning))
    return meaning is not None or bool(row.label and not row.label[1])
