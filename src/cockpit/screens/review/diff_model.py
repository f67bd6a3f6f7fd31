"""The diff as one long list of items, and the places in it that keys jump to. It stores blocks, not single lines."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress
from typing import Literal

from cockpit.evidence.line_report import passages
from cockpit.review.diffs import FileDiff, Hunk, Line, Pair
from cockpit.review.notes import Note
from cockpit.review.proven_code import JudgedLines, judged_in
from cockpit.review.session import ReviewSession


@dataclass(frozen=True)
class Block:
    kind: Literal["file", "gap", "note", "code"]
    file: FileDiff
    hunk: Hunk | None = None
    rows: Sequence[Line] | Sequence[Pair] = ()
    """For code: lines, or pairs of them side by side."""
    note: Note | None = None
    hidden: range = range(0)
    """For a gap: the lines that it stands for. It is empty below hunks that were put first."""
    proven: int = 0
    """For a gap: how many of its lines are proven."""


@dataclass(frozen=True)
class CursorPlace:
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


Search = Callable[[str], object]


class FileLayout:
    """One file's blocks, unfolded. Its items count from the header, which is item 0."""

    def __init__(self, file: FileDiff, hunks: list[Hunk], notes: list[Note], judged: JudgedLines, split: bool) -> None:
        self.file, self.hunks, self.notes, self.judged = file, hunks, notes, judged
        unproven = passages(list(judged.values()))
        self.reasons = {passage.lines[-1].line: passage for passage in unproven}
        """The unproven passages, by the line under which each is explained."""
        self.unproven = Counter(line.state for passage in unproven for line in passage.lines)
        in_order = _unproven_first(list(_sections(file, hunks, notes, judged, split)), judged)
        inline = {id(block.note) for block in in_order}
        apart = [Block("note", file, note=note) for note in notes if id(note) not in inline]
        self._blocks = [Block("file", file), *apart, *in_order]
        self._starts = [0, *accumulate(len(block.rows) or 1 for block in self._blocks)]
        self.count = self._starts.pop()
        code = [(start, block) for start, block in self._numbered() if block.rows]
        self._by_line = sorted(code, key=lambda each: _start_of(each[1]))
        self.is_reordered = any(block.kind == "gap" and not block.hidden for block in in_order)
        firsts = {passage.first.line for passage in unproven}
        self.stops = list(self._stops(firsts))
        """The notes, and the first line of each unproven passage."""
        self.changes = list(self._changes())
        """Where each run of changed lines begins."""
        self._found: tuple[Search | None, list[int]] = None, []

    def at(self, item: int) -> tuple[Block, Pair]:
        number = bisect_right(self._starts, item) - 1
        block = self._blocks[number]
        return block, sides(block.rows[item - self._starts[number]]) if block.rows else (None, None)

    def item_of(self, place: CursorPlace) -> int:
        """The note, or else the line or its fold, or else the nearest line after it, or else the header."""
        for start, block in self._numbered() if place.note else ():
            if block.note and block.note.id == place.note:
                return start
        for start, block in self._numbered() if place.line and not place.removed else ():
            if block.proven and place.line in block.hidden:
                return start
        for start, block in self._by_line if place.line else ():
            if (offset := _offset(block.rows, place.line or 0, place.removed)) is not None:
                return start + offset
        return 0

    def matches(self, search: Search) -> list[int]:
        """The last answer is kept, so that a thread can work it out beforehand."""
        asked, found = self._found
        if asked != search:
            found = [0] if search(self.file.path) else []
            for start, block in self._numbered():
                found += [start + offset for offset in range(len(block.rows)) if search(_text(block.rows[offset]))]
            self._found = search, found
        return found

    def _numbered(self) -> Iterator[tuple[int, Block]]:
        return zip(self._starts, self._blocks, strict=True)

    def _stops(self, lines: set[int]) -> Iterator[int]:
        for start, block in self._numbered():
            if block.note:
                yield start
            for offset in range(len(block.rows) if lines else 0):
                if (new := sides(block.rows[offset])[1]) and new.new in lines:
                    yield start + offset

    def _changes(self) -> Iterator[int]:
        previous = -2
        for start, block in self._numbered():
            if block.kind == "note" and previous == start - 1:
                previous += 1  # a note does not end a run of changed lines
            for item, row in enumerate(block.rows, start):
                if row.sign != " " if isinstance(row, Line) else row[0] is not row[1]:
                    if previous != item - 1:
                        yield item
                    previous = item


Layouts = Mapping[bool, Sequence[FileLayout]]
"""The layout of each file: side by side (True), and unified (False)."""


def lay_out_files(session: ReviewSession, last: Layouts | None = None) -> Layouts:
    """Do all the work that grows with the number of lines. It runs in a thread, and reuses the `last` layouts."""
    notes = _notes_by_file(session)
    known = {pair[0].file: pair for pair in zip(last[False], last[True], strict=True)} if last else {}
    pairs = []
    for file in session.files:
        hunks, own, pair = session.hunks[file.path], notes.get(file.path, []), known.get(file)
        judged = session.judged.get(file.path, {})
        if not (pair and pair[0].hunks is hunks and pair[0].notes == own and pair[0].judged == judged):
            _ = file.is_crlf, file.runs, [hunk.partners for hunk in hunks]  # drawing asks for them
            as_one = FileLayout(file, hunks, own, judged, split=False)
            pair = as_one, FileLayout(file, hunks, own, judged, split=True) if has_two_sides(file) else as_one
        pairs.append(pair)
    return {split: [pair[split] for pair in pairs] for split in (False, True)}


def search_ahead(layouts: Layouts, search: Search) -> None:
    """Search in a thread, so that `DiffModel.matches` has its answer at once."""
    for layout in (*layouts[False], *layouts[True]):
        layout.matches(search)


class DiffModel:
    def __init__(
        self,
        session: ReviewSession,
        is_folded: Callable[[FileDiff], bool],
        *,
        split: bool,
        layouts: Layouts | None = None,
    ) -> None:
        self.session, self.split = session, split
        self.layouts = layouts or lay_out_files(session)
        self.notes = _notes_by_file(session)
        self._shown, self._is_folded = self.layouts[split], [is_folded(file) for file in session.files]
        self.folded = {file.path for file in compress(session.files, self._is_folded)}
        sizes = (1 if folded else layout.count for layout, folded in zip(self._shown, self._is_folded, strict=True))
        self.files = [0, *accumulate(sizes)]
        self.count = self.files.pop()

    def at(self, index: int) -> tuple[Block, Pair]:
        number = self.file_number(index)
        return self._shown[number].at(index - self.files[number])

    def layout_at(self, index: int) -> FileLayout:
        return self._shown[self.file_number(index)]

    def file_number(self, index: int) -> int:
        return bisect_right(self.files, index) - 1

    def changed_lines(self, items: range) -> dict[FileDiff, list[Line]]:
        found: dict[FileDiff, list[Line]] = {}
        for block, pair in map(self.at, items):
            if lines := [line for line in pair if line and line.sign != " "]:
                found.setdefault(block.file, []).extend(lines)
        return found

    def place_of(self, index: int) -> CursorPlace:
        block, (old, new) = self.at(index)
        if block.note:
            return CursorPlace(block.file.path, block.note.line, block.note.removed, block.note.id)
        line = new.new if new else old.old if old else block.hidden.start or None
        return CursorPlace(block.file.path, line, removed=old is not None and new is None)

    def index_of(self, place: CursorPlace) -> int | None:
        """The note, or else the line, or else the nearest line after it, or else the file."""
        for start, layout, folded in self._numbered():
            if layout.file.path == place.path:
                return start if folded else start + layout.item_of(place)
        return None

    @cached_property
    def stops(self) -> list[int]:
        """The notes and the unproven passages."""
        return self._gather(lambda layout: layout.stops)

    @cached_property
    def files_with_stops(self) -> set[str]:
        return {layout.file.path for layout in self._shown if layout.stops}

    @cached_property
    def changes(self) -> list[int]:
        """Where each run of changed lines begins."""
        return self._gather(lambda layout: layout.changes)

    def matches(self, search: Search) -> list[int]:
        return self._gather(lambda layout: layout.matches(search))

    def files_matching(self, search: Search) -> list[str]:
        """The files with a match in their lines, folded or not."""
        return [layout.file.path for layout in self._shown if any(layout.matches(search))]

    def _gather(self, items_of: Callable[[FileLayout], list[int]]) -> list[int]:
        found: list[int] = []
        for start, layout, folded in self._numbered():
            items = items_of(layout)
            if not folded:
                found += [start + item for item in items]
            elif items[:1] == [0]:
                found.append(start)
        return found

    def _numbered(self) -> Iterator[tuple[int, FileLayout, bool]]:
        return zip(self.files, self._shown, self._is_folded, strict=True)


def _notes_by_file(session: ReviewSession) -> dict[str | None, list[Note]]:
    notes: dict[str | None, list[Note]] = {}
    for note in session.notes:
        notes.setdefault(note.file, []).append(note)
    return notes


def _sections(
    file: FileDiff, hunks: list[Hunk], notes: list[Note], judged: JudgedLines, split: bool
) -> Iterator[list[Block]]:
    """For each hunk, the gap above it, its code and its notes. Last, the proven code that is folded below them all."""

    def gap(hunk: Hunk | None, hidden: range) -> Block:
        return Block("gap", file, hunk, hidden=hidden, proven=sum(line in judged for line in hidden) if judged else 0)

    waiting, next_line = [note for note in notes if note.line and not note.outdated], 1
    for hunk in hunks:
        above = [gap(hunk, range(next_line, hunk.lines[0].new))] if hunk.lines[0].new > next_line else []
        yield [*above, *_code(file, hunk, hunk.pairs if split else hunk.lines, waiting)]
        next_line = _line_after(hunk)
    if (last := max(judged, default=0)) >= next_line:
        yield [gap(None, range(next_line, max(last + 1, *map(_line_after, file.hunks[-1:]), 0)))]


def _unproven_first(sections: list[list[Block]], judged: JudgedLines) -> list[Block]:
    """An empty gap stands where the line numbers go back."""
    first: list[Block] = []
    rest: list[Block] = []
    is_moved = False
    for section in sections:
        hunk = section[0].hunk
        if hunk and any(line.is_unproven for line in judged_in(hunk.lines, judged)):
            first += section
            is_moved = bool(rest)
        else:
            rest += section
    return [*first, Block("gap", rest[0].file), *rest] if is_moved else first + rest


def _line_after(hunk: Hunk) -> int:
    return hunk.lines[-1].new + (hunk.lines[-1].sign != "-")


def _start_of(block: Block) -> tuple[int, int]:
    """Where its hunk begins."""
    assert block.hunk
    return block.hunk.lines[0].new, block.hunk.lines[0].old


def _code(file: FileDiff, hunk: Hunk, rows: Sequence[Line] | Sequence[Pair], waiting: list[Note]) -> Iterator[Block]:
    """Each note follows the last of its lines, and is taken off `waiting`."""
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


def after(stops: Sequence[int], index: int, steps: int, *, wraps: bool = False) -> int | None:
    """That many of `stops` past `index`, or as far as they go. Steps below 0 go up."""
    first = bisect_right(stops, index) if steps > 0 else bisect_left(stops, index) - 1
    number = first + steps - (1 if steps > 0 else -1)
    if wraps and stops:
        return stops[number % len(stops)]
    return stops[max(0, min(number, len(stops) - 1))] if 0 <= first < len(stops) else None


def _text(row: Line | Pair) -> str:
    if isinstance(row, Line):
        return row.text
    old, new = row
    return f"{old.text if old else ''}\n{new.text if new and new is not old else ''}"


def _offset(rows: Sequence[Line] | Sequence[Pair], wanted: int, removed: bool) -> int | None:
    """The index of the first row at or past line `wanted`, counted on the old side if `removed`."""

    def reached(index: int) -> int:
        if isinstance(row := rows[index], Line):
            return row.old - (row.sign == "+") if removed else row.new - (row.sign == "-")
        for earlier in range(index, -1, -1):
            if line := sides(rows[earlier])[not removed]:
                return line.old if removed else line.new
        return 0

    offset = bisect_left(range(len(rows)), wanted, key=reached)
    return offset if offset < len(rows) else None
