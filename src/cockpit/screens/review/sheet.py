"""The diff of a desk as one long list of items, and the ways through it. It holds blocks, not a row per line."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal

from cockpit.review.desk import Desk
from cockpit.review.diffs import FileDiff, Hunk, Line, Pair
from cockpit.review.notes import Note


@dataclass(frozen=True)
class Block:
    kind: Literal["file", "gap", "note", "code"]
    file: FileDiff
    hunk: Hunk | None = None
    rows: Sequence[Line] | Sequence[Pair] = ()
    """For code: lines, or pairs of them side by side."""
    note: Note | None = None
    hidden: range = range(0)
    """For a gap: the lines that it stands for."""


@dataclass(frozen=True)
class Place:
    """Where the cursor is, in terms that outlast a new layout."""

    path: str
    line: int | None = None
    removed: bool = False
    note: str | None = None


def sides(row: Line | Pair) -> Pair:
    if isinstance(row, Line):
        return None if row.sign == "+" else row, None if row.sign == "-" else row
    return row


def has_two_sides(file: FileDiff) -> bool:
    return all(file.counts)


class Sheet:
    def __init__(self, desk: Desk, is_folded: Callable[[FileDiff], bool], *, split: bool) -> None:
        self.desk, self.split = desk, split
        self.notes: dict[str | None, list[Note]] = {}
        for note in desk.notes:
            self.notes.setdefault(note.file, []).append(note)
        self.folded = {file.path for file in desk.files if is_folded(file)}
        self._blocks = [block for file in desk.files for block in self._lay_out(file)]
        self._starts = [0, *accumulate(len(block.rows) or 1 for block in self._blocks)]
        self.count = self._starts.pop()
        self.files = self._where("file")
        self.note_items = self._where("note")

    def at(self, index: int) -> tuple[Block, Pair]:
        number = bisect_right(self._starts, index) - 1
        block = self._blocks[number]
        return block, sides(block.rows[index - self._starts[number]]) if block.rows else (None, None)

    def file_number(self, index: int) -> int:
        return bisect_right(self.files, index) - 1

    def place_of(self, index: int) -> Place:
        block, (old, new) = self.at(index)
        if block.note:
            return Place(block.file.path, block.note.line, block.note.removed, block.note.id)
        line = new.new if new else old.old if old else block.hidden.start or None
        return Place(block.file.path, line, removed=old is not None and new is None)

    def index_of(self, place: Place) -> int | None:
        """The note, or else the line, or else the nearest line after it, or else the file."""
        own = [(start, block) for start, block in self._numbered() if block.file.path == place.path]
        for start, block in own:
            if block.note and block.note.id == place.note:
                return start
        for start, block in own if place.line else ():
            if (offset := _offset(block.rows, place.line or 0, place.removed)) is not None:
                return start + offset
        return own[0][0] if own else None

    @cached_property
    def changes(self) -> list[int]:
        """Where each run of changed lines begins."""
        starts, previous = [], -2
        for start, block in self._numbered():
            previous += block.kind == "note" and previous == start - 1
            for index, row in enumerate(block.rows, start):
                if row.sign != " " if isinstance(row, Line) else row[0] is not row[1]:
                    if previous != index - 1:
                        starts.append(index)
                    previous = index
        return starts

    def matches(self, holds: Callable[[str], object]) -> list[int]:
        found = []
        for start, block in self._numbered():
            if block.kind == "file" and holds(block.file.path):
                found.append(start)
            found += [start + offset for offset in range(len(block.rows)) if holds(_text(block.rows[offset]))]
        return found

    def _numbered(self) -> Iterator[tuple[int, Block]]:
        return zip(self._starts, self._blocks, strict=True)

    def _where(self, kind: str) -> list[int]:
        return [start for start, block in self._numbered() if block.kind == kind]

    def _lay_out(self, file: FileDiff) -> Iterator[Block]:
        yield Block("file", file)
        if file.path in self.folded:
            return
        hunks, notes = self.desk.hunks[file.path], self.notes.get(file.path, [])
        waiting = [note for note in notes if note.line and not note.outdated]
        blocks, next_line = [], 1
        for hunk in hunks:
            if hunk.lines[0].new > next_line:
                blocks.append(Block("gap", file, hunk, hidden=range(next_line, hunk.lines[0].new)))
            blocks += self._code(file, hunk, waiting)
            next_line = hunk.lines[-1].new + (hunk.lines[-1].sign != "-")
        inline = {id(block.note) for block in blocks}
        yield from (Block("note", file, note=note) for note in notes if id(note) not in inline)
        yield from blocks

    def _code(self, file: FileDiff, hunk: Hunk, waiting: list[Note]) -> Iterator[Block]:
        """Each note follows the last of its lines, and is taken off `waiting`."""
        rows = hunk.pairs if self.split and has_two_sides(file) else hunk.lines
        cuts = []
        for note in list(waiting):
            line = note.last_line or note.line or 0
            begun = (hunk.lines[0].old if note.removed else hunk.lines[0].new) <= line
            if begun and (offset := _offset(rows, line, note.removed)) is not None:
                cuts.append((offset + 1, note))
                waiting.remove(note)
        start = 0
        for stop, cut in [*sorted(cuts, key=lambda each: each[0]), (len(rows), None)]:
            if stop > start:
                yield Block("code", file, hunk, rows[start:stop])
            if cut:
                yield Block("note", file, note=cut)
            start = stop


def after(stops: Sequence[int], index: int, direction: int) -> int | None:
    """The first of `stops` past `index`, going down (1) or up (-1)."""
    number = bisect_right(stops, index) if direction > 0 else bisect_left(stops, index) - 1
    return stops[number] if 0 <= number < len(stops) else None


def _text(row: Line | Pair) -> str:
    if isinstance(row, Line):
        return row.text
    old, new = row
    return f"{old.text if old else ''}\n{new.text if new and new is not old else ''}"


def _offset(rows: Sequence[Line] | Sequence[Pair], wanted: int, removed: bool) -> int | None:
    """Of the first row that has reached the line, on its side."""

    def reached(index: int) -> int:
        if isinstance(row := rows[index], Line):
            return row.old - (row.sign == "+") if removed else row.new - (row.sign == "-")
        for earlier in range(index, -1, -1):
            if line := sides(rows[earlier])[not removed]:
                return line.old if removed else line.new
        return 0

    offset = bisect_left(range(len(rows)), wanted, key=reached)
    return offset if offset < len(rows) else None
