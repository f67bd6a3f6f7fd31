"""A line that can run, the edit that marks it, and the edits that make it wrong."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask

NUMBER = "\0number\0"
"""In an edit's text, it stands for the number that the mark reports."""

REPLACED = translatable("`{old}` could be `{new}`")
LEFT_OUT = translatable("`{old}` could be left out")
OTHER_VALUE = translatable("`{old}` could give another value")
REVERSED = translatable("the condition `{old}` could be reversed")
SKIPS_ITEM = translatable("the loop over `{old}` could skip an item")

MOST_QUOTED = 44
_OPPOSITE_VALUES = ("true", "false", "nil")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


Probes = Mapping[str, Sequence[Edit]]
"""By path: insertions that note what the code gives the tests."""


class Rank(IntEnum):
    """The most telling first."""

    BOUNDARY = 1
    LOGIC = 2
    CONDITION = 3
    DROPPED = 4
    ARITHMETIC = 5
    RESULT = 6
    DETAIL = 7


class Weight(IntEnum):
    """How much it says that a mutant survives."""

    SLIGHT = 1
    """Such as a value that is off by one. Mostly the code does the same with it."""
    COARSE = 2
    CLEAR = 3


@dataclass(frozen=True)
class Mutant:
    rank: Rank
    edit: Edit
    """It replaces some text, and keeps the number of lines."""
    wording: str
    old: str
    new: str = ""
    is_doubtful: bool = False
    """Survivors of its kind mostly change nothing."""
    edge: "Edge | None" = None
    moves_a_limit: bool = False
    """Its boundary is a constant that somebody chose. Two variables are mostly never equal, or then give the same."""
    one_sided: tuple["Mutant", ...] = ()
    """For such a limit: its comparison made always true, and always false."""
    probes: Probes = field(default_factory=dict, hash=False)
    """For a trial that looks for its effect."""
    seeds: tuple[object, ...] | None = None
    """What nearby inputs are made from, where two versions of a function must get the same ones."""

    @property
    def depends_on_value(self) -> bool:
        """It sees only as it runs whether the value has a wrong twin of its type, and reports its own mark if so."""
        return NUMBER in self.edit.text

    @property
    def decides(self) -> bool:
        """It changes a condition, and not a value or an action."""
        return self.rank <= Rank.CONDITION

    @property
    def order(self) -> tuple[bool, Rank, bool]:
        """A boundary between two variables says less than an `and` does."""
        is_open_boundary = self.rank is Rank.BOUNDARY and not self.moves_a_limit
        return self.is_doubtful, Rank.LOGIC if is_open_boundary else self.rank, is_open_boundary

    @property
    def weight(self) -> Weight:
        if self.rank is Rank.CONDITION or self.moves_a_limit:
            return Weight.CLEAR
        is_coarse = self.rank <= Rank.ARITHMETIC or self.wording == REVERSED or self.new.lower() in _OPPOSITE_VALUES
        return Weight.COARSE if is_coarse else Weight.SLIGHT

    @property
    def words(self) -> str:
        return tr(self.wording, old=as_quote(mask(self.old)), new=as_quote(mask(self.new)))


class Edge(NamedTuple):
    """For the mutant of a boundary: how to learn whether a test meets it, and whether that test is looking."""

    watched: Edit
    """The same mutant, which also reports its own mark when the two sides are equal."""
    opposite: Mutant


@dataclass(frozen=True)
class RunnableLine:
    number: int
    mark: tuple[Edit, ...]
    """Insertions that report when the line runs, and change nothing else."""
    trap: tuple[Edit, ...]
    """Insertions that fail whatever runs the line. They need no support, and so serve where marks do not build."""
    mutants: tuple[Mutant, ...]
    """The most telling first. A later one is tried only where the earlier ones are not fair."""
    function: tuple[int, int] | None
    """The start and end of the outermost function around it."""


def overlaps(mark: Sequence[Edit], mutant: Mutant) -> bool:
    return any(mutant.edit.start < edit.start < mutant.edit.end for edit in mark)


def numbered(edits: Iterable[Edit], number: int) -> list[Edit]:
    return [edit._replace(text=edit.text.replace(NUMBER, str(number))) for edit in edits]


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one place keep the order in which they are given."""
    parts, position = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]


def as_quote(code: str, most: int = MOST_QUOTED) -> str:
    """Fit to stand between backticks in a message. Secrets must have been masked."""
    return one_line(code, most).replace("`", "'")


def is_prose(literal: str) -> bool:
    """Whether a string is written for a reader."""
    return re.search(r"[^\W\d_]{2}[,.:!?]? [^\W\d_]{2}|[^\W\d_]{2}: |[\u3400-\u9fff]{2}", literal[:2000]) is not None
