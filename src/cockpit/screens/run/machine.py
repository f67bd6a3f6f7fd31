"""The state machine on the screen: the stages joined in the table's order, their stories, and the ways back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from cockpit.base.messages import tr
from cockpit.runs.model.stages import MAIN_PATH, PIPELINE, Stage
from cockpit.screens.run.signs import SIGNS, sign
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import DOUBT, GOOD, QUIET, cut, join, plain, spread

Node = Stage | int
"""What the cursor can be on: a stage, or a story by its place in the list."""

StoryRows = Callable[[int, int], list[Text]]
"""Makes a story's rows from its place and the width."""

_PRESENT = ("working", "doubt", "bad", "waiting", "parked")
_MOST_NOTE_ROWS = 2
_FEW_STORY_ROWS, _LEAST_STORY_ROWS = 5, 4


class StageRow(NamedTuple):
    mark: str
    name: str
    facts: Sequence[Text] = ()
    """The most important first. They go on to further rows, if there is room for those."""
    time: str = ""


@dataclass(frozen=True, eq=False)
class Machine:
    stages: Mapping[Stage, StageRow]
    ways_back: Sequence[tuple[Stage, Stage]] = ()
    """Each from its source to its target."""
    story_count: int = 0
    story_rows: StoryRows = field(default=lambda index, width: [])


class _Row(NamedTuple):
    node: Node
    text: Text
    is_first: bool = True


@lru_cache(2)
def machine_rows(machine: Machine, width: int, height: int, story: int = 0) -> list[tuple[Node, Text]]:
    """If not all stories fit in `height`, those around `story` are shown."""
    place = MAIN_PATH.index
    ways = sorted(set(machine.ways_back), key=lambda way: (place(way[0]) - place(way[1]), way))
    rows = _rows(machine, MAIN_PATH, width - (len(ways) + 1 if ways else 0) - 2, height, story)
    tops = {row.node: index for index, row in enumerate(rows) if row.is_first}
    marks = [machine.stages[stage].mark for stage in MAIN_PATH]
    begun = takewhile(lambda stage: machine.stages[stage].mark != "ahead", MAIN_PATH)
    reached = max((tops[stage] for stage in begun if machine.stages[stage].mark != "skipped"), default=-1)
    spans, colour = [(tops[target], tops[source]) for source, target in ways], "" if "claimed" in marks else GOOD
    drawn = []
    for index, row in enumerate(rows):
        joint = _joint(index, row, tops[MAIN_PATH[-1]], colour if index <= reached else None)
        drawn.append((row.node, join([plain(_arrows(index, spans), DOUBT), joint, row.text], "")))
    return drawn


def one_stage_rows(machine: Machine, node: Node, width: int, height: int) -> list[tuple[Node, Text]]:
    """For a short pane, where `machine_line` has the other stages."""
    if isinstance(node, Stage):
        return [(row.node, row.text) for row in _rows(machine, (node,), width, height, 0)][:height]
    if height < _LEAST_STORY_ROWS:
        return [(node, text) for text in machine.story_rows(node, width)]
    rows = _rows(machine, (Stage.IMPLEMENT,), width, height, node)
    return [(row.node, row.text) for row in rows if len(rows) <= height or row.is_first or row.node == node]


def _rows(machine: Machine, stages: tuple[Stage, ...], width: int, height: int, story: int) -> list[_Row]:
    """The stages give up their further rows before the stories are cut down to a few."""
    count = machine.story_count if Stage.IMPLEMENT in stages else 0
    for note_rows in range(_MOST_NOTE_ROWS, -1, -1):
        rows = dict(_rows_by_stage(machine, stages, width, note_rows))
        room = height - sum(map(len, rows.values()))
        if room >= min(count + bool(count), _FEW_STORY_ROWS):
            break
    if count:
        rows[Stage.IMPLEMENT] = [*rows[Stage.IMPLEMENT], *_story_rows(machine, width, room, story)]
    return [row for each in rows.values() for row in each]


@lru_cache(8)
def _rows_by_stage(machine: Machine, stages: tuple[Stage, ...], width: int, note_rows: int) -> dict[Stage, list[_Row]]:
    names = max(cell_len(machine.stages[stage].name) for stage in stages)
    return {stage: _stage_rows(stage, machine.stages[stage], names, width, note_rows) for stage in stages}


def _stage_rows(stage: Stage, row: StageRow, names: int, width: int, note_rows: int) -> list[_Row]:
    style = "bold" if row.mark in _PRESENT else QUIET if row.mark in ("ahead", "skipped") else ""
    head = join([sign(row.mark), plain(row.name + " " * (names - cell_len(row.name) + 1), style)])
    time = plain(row.time, QUIET)
    lines, room = [plain("")], width - head.cell_len - 1 - (time.cell_len + 1 if time else 0)
    for fact in row.facts:
        longer = join([lines[-1], plain("·" if lines[-1] else "", QUIET), fact])
        if longer.cell_len <= room or (not lines[-1] and not note_rows):
            lines[-1] = longer
        elif len(lines) <= note_rows:
            lines.append(fact)
            room = width - 2
    left = join([head, lines[0]])
    first = _Row(stage, spread(left, time, width) if left.cell_len + time.cell_len < width else cut(left, width))
    return [first, *(_Row(stage, cut(join([plain(" "), line]), width), False) for line in lines[1:])]


def _story_rows(machine: Machine, width: int, room: int, around: int) -> list[_Row]:
    """As many as fit, and at least one. A row counts those that are left out, above and below."""
    count = machine.story_count
    for shown in range(max(1, min(count, room)), 0, -1):
        first = max(0, min(around - shown // 2, count - shown))
        rows = [
            row for index in range(first, first + shown) for row in _rows_of_story(machine.story_rows, index, width)
        ]
        if first:
            rows.insert(0, _Row(first - 1, plain("  " + tr("{count} more above", count=first), QUIET), False))
        if below := count - first - shown:
            rows.append(_Row(first + shown, plain("  " + tr("{count} more below", count=below), QUIET), False))
        if len(rows) <= max(room, _LEAST_STORY_ROWS - 1):
            break
    return rows


@lru_cache(128)
def _rows_of_story(story_rows: StoryRows, index: int, width: int) -> list[_Row]:
    texts = enumerate(story_rows(index, width - 2))
    return [_Row(index, join([plain(" "), text]), number == 0) for number, text in texts]


def _joint(index: int, row: _Row, last: int, travelled: str | None) -> Text:
    """The line that joins the stages. As far as the run has come it is heavy, and has the style `travelled`."""
    top, middle, bottom, line = ("┌─", "├─", "└─", "│ ") if travelled is None else ("┏━", "┣━", "┗━", "┃ ")
    if isinstance(row.node, Stage) and row.is_first:
        line = top if index == 0 else bottom if index == last else middle
    return plain(line if index <= last else "  ", QUIET if travelled is None else travelled)


def _arrows(index: int, spans: Sequence[tuple[int, int]]) -> str:
    """One row of the ways back. Each has a column, the shortest next to the stages."""
    cells, is_joined = "", False
    for top, bottom in reversed(spans):
        if index in (top, bottom):
            cells += ("┬" if index == top else "┴") if is_joined else ("╭" if index == top else "╰")
            is_joined = True
        else:
            cells += "─" if is_joined else "│" if top < index < bottom else " "
    return cells and cells + ("▸" if any(index == top for top, _ in spans) else "─" if is_joined else " ")


def machine_line(machine: Machine, width: int) -> Text:
    """The flow's stages on one line. Those farthest from the present one are left out first."""
    sources = {source for source, _ in machine.ways_back}
    rows = [
        row._replace(mark="back") if stage in sources and row.mark == "ahead" else row
        for stage, row in machine.stages.items()
        if row.mark != "skipped" and (stage in PIPELINE or row.mark != "ahead")
    ]
    present = next((index for index, row in enumerate(rows) if row.mark in _PRESENT), len(rows) - 1)
    by_distance = sorted(range(len(rows)), key=lambda index: (abs(index - present), -index))
    forms = [(link, len(rows)) for link in (" → ", "  ", " ")] + [(" → ", count) for count in range(len(rows), 0, -1)]
    for link, count in forms:
        kept = sorted(by_distance[:count])
        parts = [plain("→ " if kept[0] else "", QUIET)]
        for index in kept:
            symbol, style = SIGNS[rows[index].mark]
            parts += [plain(link if index > kept[0] else "", QUIET), plain(f"{symbol} {rows[index].name}", style)]
        if (line := join([*parts, plain(" →" if kept[-1] < len(rows) - 1 else "", QUIET)], "")).cell_len <= width:
            break
    return line


class MachineView(LineView):
    """The cursor steps from node to node, however many rows each has."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, has_cursor=True)
        self.node: Node = MAIN_PATH[0]
        self._machine: Machine | None = None
        self._rows: list[tuple[Node, Text]] = []
        self._room = self._story = 0
        self._is_whole = True

    def draw(self, machine: Machine, room: int, *, is_whole: bool) -> None:
        """It keeps to `room` rows. Unless it `is_whole`, it shows only the stage under the cursor."""
        self._machine, self._room, self._is_whole = machine, room, is_whole
        self.select(self.node)

    def select(self, node: Node) -> None:
        if self._machine is None:
            return
        self.node = node if node in self._stops() else Stage.IMPLEMENT
        self._story = self._story if isinstance(self.node, Stage) else self.node
        width = self.row_width if self.size.width else self.app.size.width - 2
        if self._is_whole:
            rows = machine_rows(self._machine, width, self._room, self._story)
        else:
            rows = one_stage_rows(self._machine, self.node, width, self._room)
        if rows is not self._rows and rows != self._rows:
            self._rows, self.styles.height = rows, len(rows)  # `auto` keeps the old height after a resize
            self.show(len(rows), lambda index, width: rows[index][1])
        own = [index for index, (each, _) in enumerate(rows) if each == self.node]
        super().put_cursor(own[-1])
        super().put_cursor(own[0])

    def _stops(self) -> list[Node]:
        stories = range(self._machine.story_count if self._machine else 0)
        return [node for stage in MAIN_PATH for node in (stage, *(stories if stage is Stage.IMPLEMENT else ()))]

    def put_cursor(self, index: int) -> None:
        if self._rows:
            self.select(self._rows[index][0])

    def press(self, action: str) -> None:
        if action in ("top", "bottom"):
            self.move(len(self._stops()) * (1 if action == "bottom" else -1))
        else:
            super().press(action)

    def move(self, rows: int) -> None:
        nodes = self._stops()
        self.select(nodes[max(0, min(nodes.index(self.node) + rows, len(nodes) - 1))])
        self.post_message(self.Moved(self))
