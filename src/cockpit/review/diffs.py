"""A changed file as lines to read."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import groupby, zip_longest
from math import sqrt
from typing import NamedTuple

from cockpit.audit.line_diff import lines_of
from cockpit.git.gateway import SUBMODULE

CONTEXT = 3

Span = tuple[int, int]

_WORD = re.compile(r"[^\W\u2e80-\uffef]+|\s+|.")
_MOST_WORDS = 300
_LOOK_AHEAD = 12


class Line(NamedTuple):
    sign: str
    """`+`, `-` or a space."""
    old: int
    new: int
    """The line's number on each side. A side that lacks the line gives the number of its next one."""
    text: str


Pair = tuple[Line | None, Line | None]


@dataclass(eq=False)
class Hunk:
    lines: list[Line]
    heading: str = ""

    @cached_property
    def pairs(self) -> list[Pair]:
        """The rows of a side-by-side view: a removed line stands beside the one that it became."""
        pairs: list[Pair] = []
        for same, run in groupby(self.lines, lambda line: line.sign == " "):
            lines = list(run)
            if same:
                pairs += zip(lines, lines, strict=True)
            else:
                pairs += _align(*([line for line in lines if line.sign == sign] for sign in "-+"))
        return pairs

    @cached_property
    def partners(self) -> dict[Line, Line]:
        edited = [(old, new) for old, new in self.pairs if old and new and old is not new]
        return dict(edited) | {new: old for old, new in edited}


@dataclass(frozen=True)
class Side:
    path: str
    mode: str
    blob: str


@dataclass(eq=False)
class FileDiff:
    """`old` is None for an added file and `new` for a deleted one. They are equal for one that is only read."""

    old: Side | None
    new: Side | None
    hunks: list[Hunk] = field(default_factory=list)
    sizes: tuple[int, int] | None = None
    """In bytes, for a file that is not text."""
    generated: bool = False
    untracked: bool = False
    unended: str = ""
    """`-`, `+` or both: the sides whose changed last line has no line end."""
    in_lfs: bool = False
    unfiltered: bool = False
    """Its new side is as it is on disk, although git would clean it first."""

    @cached_property
    def path(self) -> str:
        side = self.new or self.old
        return side.path if side else ""

    @property
    def letter(self) -> str:
        if self.old is None or self.new is None:
            return "D" if self.old else "?" if self.untracked else "A"
        return " " if self.old == self.new else "M" if self.old.path == self.new.path else "R"

    @property
    def has_text(self) -> bool:
        return self.sizes is None and self.new is not None and self.new.mode != SUBMODULE

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Lines added and removed."""
        signs = "".join(line.sign for hunk in self.hunks for line in hunk.lines)
        return signs.count("+"), signs.count("-")

    @cached_property
    def is_crlf(self) -> bool:
        """Whether every line ends in CRLF, so that the line ends need not be shown."""
        return all(line.text.endswith("\r") for hunk in self.hunks for line in hunk.lines[:-1] or hunk.lines)

    def widened(self, text: str, wanted: Collection[int] | None) -> list[Hunk]:
        """The hunks with the `wanted` lines of the new `text` in view as well; None wants them all."""
        source = lines_of(text)
        hunks: list[Hunk] = []

        def add(lines: list[Line], heading: str = "") -> None:
            last = hunks[-1].lines[-1] if hunks else None
            if last and last.new + (last.sign != "-") == lines[0].new:
                hunks[-1].lines += lines
            else:
                hunks.append(Hunk(list(lines), heading))

        def fill(start: int, stop: int, shift: int) -> None:
            for number in range(start, min(stop, len(source) + 1)):
                if wanted is None or number in wanted:
                    add([Line(" ", number + shift, number, source[number - 1])])

        start, shift = 1, 0
        for hunk in self.hunks:
            fill(start, hunk.lines[0].new, shift)
            add(hunk.lines, hunk.heading)
            last = hunk.lines[-1]
            start = last.new + (last.sign != "-")
            shift = last.old + (last.sign != "+") - start
        fill(start, len(source) + 1, shift)
        return hunks


@lru_cache(maxsize=1024)
def changed_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """What differs on each side. Nothing, if the lines have too little in common for marks to help."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > _MOST_WORDS or _likeness(old, new) < 0.4:
        return [], []
    edits = [each for each in SequenceMatcher(None, before, after, autojunk=False).get_opcodes() if each[0] != "equal"]
    return _spans(before, [each[1:3] for each in edits]), _spans(after, [each[3:5] for each in edits])


def _spans(words: list[str], ranges: list[Span]) -> list[Span]:
    spans: list[Span] = []
    text = "".join(words)
    for first, last in ranges:
        start, end = len("".join(words[:first])), len("".join(words[:last]))
        if start < end and spans and text[spans[-1][1] : start].isspace():
            spans[-1] = (spans[-1][0], end)
        elif start < end:
            spans.append((start, end))
    return spans


def _likeness(old: str, new: str) -> float:
    before, after = ({word for word in _WORD.findall(text[:400]) if not word.isspace()} for text in (old, new))
    return len(before & after) / sqrt(len(before) * len(after)) if before and after else float(before == after)


def _align(removed: list[Line], added: list[Line]) -> Iterator[Pair]:
    """Each line of the shorter side takes the most alike of the next few on the longer, in order."""
    if len(removed) == len(added) or not (removed and added):
        yield from zip_longest(removed, added)
        return
    grows = len(added) > len(removed)
    short, long = (removed, added) if grows else (added, removed)
    taken: dict[int, Line] = {}
    start = 0
    for done, line in enumerate(short):
        near = range(start, min(start + _LOOK_AHEAD, len(long) - len(short) + done + 1))
        scores = [_likeness(line.text, long[index].text) for index in near] if len(near) > 1 else [0.0]
        best = near[scores.index(max(scores))] if max(scores) >= 0.45 else start
        taken[best], start = line, best + 1
    for index, line in enumerate(long):
        yield (taken.get(index), line) if grows else (line, taken.get(index))
