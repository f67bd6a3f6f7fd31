"""The part of a file that an auditor is shown: what changed, within the definitions or sections that hold it."""

import re
from collections.abc import Iterable, Iterator

from cockpit.audit.line_diff import Revision, lines_of, text_of
from cockpit.audit.subject import is_prose
from cockpit.languages import read_source

# Of a longer definition or section, only the lines around the change are shown.
_LONGEST_DEFINITION = 120
_AROUND, _AROUND_IN_LONG = 3, 15
_HEADING = re.compile(r"#{1,6}\s")
_DECORATOR = re.compile(r"\s*(@|#\[)")
_GAP = "..."


def whole(text: str) -> str:
    """The line numbers also keep a file's text from passing for part of the prompt."""
    return text_of([f"{number} |{line}" for number, line in enumerate(lines_of(text), 1)])


def excerpt(path: str, revision: Revision, also: Iterable[range] = ()) -> str:
    """Written lines have `+`, and removed ones `-` with their former number. `also` are more lines to show."""
    old, new = lines_of(revision.old), lines_of(revision.new)
    places = [*(edit.new for edit in revision.edits), *also]
    shown = _with_surroundings(path, revision.new, places) if revision.old else range(1, len(new) + 1)
    removed = {edit.new.start: edit.old for edit in revision.edits}
    rows: list[str] = []
    for number in range(1, len(new) + 2):
        rows += [f"{gone}-|{old[gone - 1]}" for gone in removed.get(number, ())]
        if number > len(new):
            break
        if number in shown:
            rows.append(f"{number}{'+' if number in revision.added else ' '}|{new[number - 1]}")
        elif rows[-1:] != [_GAP]:
            rows.append(_GAP)
    return text_of(rows)


def _with_surroundings(path: str, text: str, places: list[range]) -> set[int]:
    lines = lines_of(text)
    units = list(_sections(lines) if is_prose(path) else _functions(path, text, lines))
    shown: set[int] = set()
    for place in places:
        # A removal leaves no line, so the lines on both sides of it stand for it.
        first, last = (place.start, place.stop - 1) if place else (place.start - 1, place.start)
        shown.update(place)
        for end in {first, last}:
            holding = [unit for unit in units if end in unit]
            if fitting := [unit for unit in holding if len(unit) <= _LONGEST_DEFINITION]:
                shown.update(*fitting)
            else:
                around = _AROUND_IN_LONG if holding else _AROUND
                shown.update(range(end - around, end + around + 1))
            shown.update(unit.start for unit in holding)
    return shown if is_prose(path) else shown | set(_openings(lines, shown))


def _functions(path: str, text: str, lines: list[str]) -> Iterator[range]:
    source = read_source(path, text)
    for function in source.functions:
        first = min(source.line_at(function.node.start), function.line)
        while first > 1 and _DECORATOR.match(lines[first - 2]):
            first -= 1
        yield range(first, source.line_at(function.node.end - 1) + 1)


def _sections(lines: list[str]) -> Iterator[range]:
    starts = [number for number, line in enumerate(lines, 1) if number == 1 or _HEADING.match(line)]
    return map(range, starts, [*starts[1:], len(lines) + 1])


def _openings(lines: list[str], shown: set[int]) -> Iterator[int]:
    """The first line of each block around a shown line, as of its class. Indentation tells that in any language."""
    open_blocks: list[tuple[int, int]] = []
    for number, line in enumerate(lines, 1):
        # The bracket that ends a long heading, or stands below it, begins no block of its own.
        if not line.strip() or line.lstrip().startswith((")", "{")):
            continue
        depth = len(line) - len(line.lstrip())
        while open_blocks and open_blocks[-1][0] >= depth:
            open_blocks.pop()
        if number in shown:
            yield from (opening for _, opening in open_blocks)
        open_blocks.append((depth, number))
