"""A Markdown document as a tree of headings, bold lines and list items, and what each says that it is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from cockpit.plans.ids import Named, id_key, split_id
from cockpit.plans.labels import NOT_A_STORY, Meaning, meaning_of
from cockpit.plans.rows import Row


class Kind(Enum):
    """What a numbered title calls itself. Each value is a pattern for the word before the number."""

    STEP = r"step|步骤|步|paso|étape|schritt|шаг"
    TASK = r"(?:sub-? ?)?task(?: group)?|任务|任務|タスク|tarea|tâche|aufgabe|задача|ticket|todo|pr|commit"
    PHASE = (
        r"phase|stage|milestone|sprint|week|day|wave|chunk|batch|iteration|part|epic|m(?=\d)"
        r"|阶段|階段|里程碑|迭代|周|フェーズ|fase|этап"
    )
    NUMBER = "number"
    """`2.` or `2.1`, with no word."""
    CODE = "code"
    """Any other id that has a series, such as `T001` or `BUG-3`."""


_WORDED = (Kind.STEP, Kind.TASK, Kind.PHASE)
_NUMERAL = r"(?-i:[A-Z]{0,2}-?\d+(?:[.-]\d+)*(?:\.?[a-zA-Z]\d*)?|(?<![a-zA-Z])(?:[IVX]+|[A-Z]))|[一二三四五六七八九十]+"
_TITLES = [
    (
        re.compile(
            rf"[\W_]*(?:\d[\d.]*\s+)?(?P<id>(?:{kind.value})[ #]*(?:{_NUMERAL})(?![a-zA-Z0-9])"
            rf"|第 ?(?:\d+|[一二三四五六七八九十]+) ?(?:{kind.value})骤?)(?P<rest>.*)",
            re.I,
        ),
        kind,
    )
    for kind in _WORDED
]
_SEPARATED = re.compile(r"\s*(?:$|[^\w\s,'’/+&])")
_A_NOTE_ON_IT = re.compile(
    r"(?i)(?:\w+ )?(?:notes|summary|results|status|success|criteria|checklist)\b.*|.{0,4}(?:总结|标准)"
)
_BOLD_LINE = re.compile(r"[^\w*`]{0,4}(\*\*|__).+?\1[:：]?\s*(?:[(（].*[)）]|\W{1,4})?")
_UNNAMED = Named("", "")
_NAMES_A_CRITERION = ("ac", "sc", "fr", "nfr", "chk", "q")
_NUMBERED = re.compile(r"[*_]*(\d{1,3}(?:\.\d{1,3})*[a-z]?(?=\.)|\d{1,3}(?:\.\d{1,3})+[a-z]?)\.?[*_]*\s(.*)")
_BOLD_RANK = 7
_ITEM_RANK = 10


@dataclass(eq=False)
class Node:
    row: Row
    rank: int
    """A node holds what follows it and has a higher rank."""
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """All that it holds, at any depth."""
    named: Named = _UNNAMED
    kind: Kind | None = None

    @property
    def is_section(self) -> bool:
        return self.rank < _ITEM_RANK

    @property
    def is_heading(self) -> bool:
        return self.rank < _BOLD_RANK

    @cached_property
    def boxed(self) -> bool:
        return self.row.ticked is not None

    @cached_property
    def meaning(self) -> Meaning | None:
        label = self.row.label
        return meaning_of(label[0]) if label and self.kind not in _WORDED else None

    @cached_property
    def below(self) -> list["Node"]:
        return [each for child in self.children for each in (child, *child.below)]

    @cached_property
    def boxes(self) -> list["Node"]:
        return [node for node in self.below if node.boxed]

    @cached_property
    def has_task_headings(self) -> bool:
        return any(node.is_heading and node.kind in (Kind.TASK, Kind.STEP) for node in self.below)

    @cached_property
    def holds_tasks(self) -> bool:
        """Steps are parts of a task. Under a phase or another step they are tasks themselves, if they are headings."""
        inner = [node for node in self.below if node.is_heading or (node.is_section and node.boxes)]
        steps = self.kind not in (Kind.TASK, Kind.CODE) and any(
            node.kind is Kind.STEP and node.is_heading for node in inner
        )
        are_boxed = self.kind not in (Kind.TASK, Kind.CODE) and any(node.is_heading and node.boxed for node in inner)
        return steps or are_boxed or any(node.kind in (Kind.TASK, Kind.PHASE) for node in inner)

    @property
    def is_numbered_work(self) -> bool:
        is_work_code = self.kind is Kind.CODE and self.named.prefix not in _NAMES_A_CRITERION
        return is_work_code or self.kind in (Kind.NUMBER, Kind.TASK)

    def above(self) -> Iterator["Node"]:
        """From its parent up, without the document itself."""
        node = self.parent
        while node and node.parent:
            yield node
            node = node.parent


def outline_of(rows: Sequence[Row]) -> Node:
    path = [root := Node(Row("rule", -1, 0), 0)]
    for row in rows:
        named, kind = _name(row) if row.opens or row.kind == "item" or row.text[:2] == "**" else (_UNNAMED, None)
        rank = _rank(row, kind)
        closes = rank or (_BOLD_RANK if row.kind == "rule" else _ITEM_RANK + row.depth + 1)
        while path[-1].rank >= closes and not (rank == path[-1].rank and _is_numbered_under(row, named, path[-1])):
            path.pop()
        for holder in path:
            holder.rows.append(row)
        if rank:
            path[-1].children.append(node := Node(row, rank, path[-1], named=named, kind=kind))
            path.append(node)
    _forget_lone_ids(root.below)
    _forget_mentions(root.below)
    return root


def title_of(row: Row) -> str:
    """Without its box and its number."""
    return _name(row)[0].title


def _rank(row: Row, kind: Kind | None) -> int:
    """0 for a row that holds nothing."""
    if row.kind in ("item", "cells"):
        return _ITEM_RANK + row.depth + (row.kind == "cells")
    if row.kind == "heading" and not row.depth:
        return row.level
    if row.kind != "text" or row.depth:
        return 0
    if kind in _WORDED:
        return _BOLD_RANK + (kind is not Kind.PHASE)
    is_label = row.label and not row.label[1]
    return _BOLD_RANK + 2 if is_label or _BOLD_LINE.fullmatch(row.text[:300]) else 0


def _is_numbered_under(row: Row, named: Named, earlier: Node) -> bool:
    """`2.1` is a part of `2`, though it is not indented."""
    return row.kind == "item" and earlier.kind is Kind.NUMBER and named.id.startswith(f"{earlier.named.id}.")


def _name(row: Row) -> tuple[Named, Kind | None]:
    text = row.unboxed.removeprefix("* ").removeprefix("\\* ") if row.kind not in ("code", "rule") else ""
    for pattern, kind in _TITLES:
        if found := pattern.match(text):
            rest = found["rest"].lstrip("*_]】")
            # "Step 2 needs a database" is a sentence about a step.
            is_a_note = not _SEPARATED.match(rest) and _A_NOTE_ON_IT.fullmatch(rest.strip())
            if is_a_note:
                return Named("", _title(text, row)), None
            if row.kind == "heading" or _SEPARATED.match(rest) or text.startswith("**"):
                return Named(found["id"], _title(rest, row)), kind
    if found := _NUMBERED.match(text):
        return Named(found[1], _title(found[2], row)), Kind.NUMBER
    if (named := split_id(text)) and not NOT_A_STORY.fullmatch(named.prefix if row.kind == "heading" else ""):
        return Named(named.id, _title(named.title, row)), Kind.CODE if named.prefix else Kind.NUMBER
    return Named("", _title(text, row)), None


def _title(text: str, row: Row) -> str:
    text = re.sub(r"^(?:[\s:：—–、)|]|[.-](?=\s|[^\x00-\x7f]))+", "", text)
    if row.kind == "cells":
        text = next((cell for cell in text.split(" | ") if cell != row.status_cell), "")
    return re.sub(r"(`[^`]*`)|\*\*", r"\1", text).strip()


def _forget_mentions(nodes: Sequence[Node]) -> None:
    """Where most phases are written `Phase 2: Title`, a heading such as `Phase 2 features` only speaks of one."""
    phases = [node for node in nodes if node.kind is Kind.PHASE and node.is_heading]
    mentions = [
        node for node in phases if not (node.boxes or _SEPARATED.match(node.row.text.partition(node.named.id)[2]))
    ]
    for node in mentions if 2 * len(mentions) < len(phases) else ():
        node.named, node.kind = Named("", _title(node.row.unboxed, node.row)), None


def _forget_lone_ids(nodes: Sequence[Node]) -> None:
    """`S3 upload` and `2 more tests` begin with no id. An id has others of its series."""
    series: dict[tuple[bool, bool, str], list[Node]] = defaultdict(list)
    for node in nodes:
        if node.kind in (Kind.NUMBER, Kind.CODE):
            series[node.is_section, node.boxed, node.named.prefix].append(node)
    for members in series.values():
        if len({id_key(node.named.id) for node in members}) == 1:
            for node in members:
                if not re.match(r"T-?\d{3}|\d+\.\d+$", node.named.id) and f"{node.named.id}. " not in node.row.text:
                    node.named, node.kind = Named("", _title(node.row.unboxed, node.row)), None
