"""Take the proven stretches out of a file's hunks, so that what needs reading is left."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from cockpit.evidence.judgement import JudgedLine
from cockpit.review.diffs import CONTEXT, Hunk, Line

JudgedLines = Mapping[int, JudgedLine]
"""Those of one file, by their numbers."""


def judged_in(rows: Sequence[Line], judged: JudgedLines) -> list[JudgedLine]:
    return [judged[row.new] for row in rows if row.sign != "-" and row.new in judged] if judged else []


def without_proven(hunks: list[Hunk], judged: JudgedLines, wanted: Collection[int]) -> list[Hunk]:
    """The `wanted` lines stay. So does an edit with no proven line, such as a deletion or a new constant."""
    return [piece for hunk in hunks for piece in _pieces(hunk, judged, wanted)] if judged else hunks


def _pieces(hunk: Hunk, judged: JudgedLines, wanted: Collection[int]) -> Iterator[Hunk]:
    rows, kept = hunk.lines, _kept(hunk.lines, judged, wanted)
    for is_kept, indexes in groupby(range(len(rows)), kept.__contains__):
        stretch = list(indexes)
        if not (is_kept or _has_proven(rows[stretch[0] : stretch[-1] + 1], judged)):
            kept.update(stretch)
    for is_kept, indexes in groupby(range(len(rows)), kept.__contains__):
        if is_kept:
            stretch = list(indexes)
            yield Hunk(rows[stretch[0] : stretch[-1] + 1], "" if stretch[0] else hunk.heading)


def _kept(rows: list[Line], judged: JudgedLines, wanted: Collection[int]) -> set[int]:
    """The indexes of the rows that need reading, with their context and the lines that they replace."""
    edits = [list(run) for same, run in groupby(range(len(rows)), lambda index: rows[index].sign == " ") if not same]
    needed = [index for edit in edits if not _has_proven(rows[edit[0] : edit[-1] + 1], judged) for index in edit]
    for index, row in enumerate(rows):
        if row.sign != "-" and (row.new in wanted or (row.new in judged and judged[row.new].state != "proven")):
            needed.append(index)
    kept = {near for index in needed for near in range(index - CONTEXT, index + CONTEXT + 1)}
    return kept | {index for edit in edits if not kept.isdisjoint(edit) for index in edit if rows[index].sign == "-"}


def _has_proven(rows: Sequence[Line], judged: JudgedLines) -> bool:
    return any(line.state == "proven" for line in judged_in(rows, judged))
