"""What probes noted that inputs give, and an example in words where a mutant gives something else."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal, NamedTuple

from cockpit.base.messages import tr, translatable
from cockpit.base.secrets import mask
from cockpit.evidence.lines.trial import Test, Trial
from cockpit.languages.common.mutants import MOST_QUOTED, as_quote

_NOTE = "+"
_BEFORE_THE_DIFFERENCE = 16
_ALL_THE_SAME = re.compile(r"\s|\\[nrt]|(?<=\d)\.0+\b|(?<=\.\d)0+\b|(?<=\.\d\d)0+\b")
"""White space, and zeros at the end of a fraction."""


class Wording(NamedTuple):
    both_give: str
    one_raises: str
    other_raises: str


_WITH_A_MUTANT = Wording(
    translatable("With `{input}`, `{function}` gives `{one}`. The mutant gives `{other}`."),
    translatable("With `{input}`, `{function}` raises `{one}`. The mutant gives `{other}`."),
    translatable("With `{input}`, `{function}` gives `{one}`. The mutant raises `{other}`."),
)
BEFORE_AND_AFTER = Wording(
    translatable("With `{input}`, `{function}` gave `{one}`, and now gives `{other}`."),
    translatable("With `{input}`, `{function}` raised `{one}`, and now gives `{other}`."),
    translatable("With `{input}`, `{function}` gave `{one}`, and now raises `{other}`."),
)


class Input(NamedTuple):
    test: Test
    call: int
    """A digest of the test's own call."""
    index_in_call: int
    function: str
    others: str
    """The call's other inputs, in words."""
    place: str
    """Empty for the test's own input."""
    own: str
    """What the test has there."""
    value: str
    size: int
    """Its length, where that is not the test's."""


@dataclass(frozen=True)
class Given:
    kind: Literal["value", "change", "error", "accident"]
    """A change is what a call with no result leaves in its inputs.

    An accident is an error such as a `TypeError`, which says that the code was not meant for the input.
    """
    text: str
    decisions: str = field(compare=False)
    """How the mutant's condition went, each time. Tests that run side by side may add to it."""

    @property
    def is_raised(self) -> bool:
        return self.kind in ("error", "accident")

    def tells_from(self, theirs: "Given") -> bool:
        return self.text != theirs.text and self.kind != "accident" and not (self.is_raised and theirs.is_raised)

    def reads_like(self, theirs: "Given") -> bool:
        return _ALL_THE_SAME.sub("", self.text) == _ALL_THE_SAME.sub("", theirs.text)


def results_of(trial: Trial) -> dict[Input, Given]:
    results = {}
    for test, note in trial.notes_of(_NOTE):
        with suppress(ValueError):  # a trial that is ended may leave half a line
            *given, kind, text, decisions = json.loads(note[1:])
            results[Input(test, *given)] = Given(kind, text, decisions)
    return results


def example_in_words(given: Input, ours: Given, theirs: Given, wording: Wording = _WITH_A_MUTANT) -> str:
    words = wording.one_raises if ours.is_raised else wording.other_raises if theirs.is_raised else wording.both_give
    changed = f"{_quoted(given.place)} = {_quoted(given.value, beside=given.own)}" if given.place else ""
    if given.size and len(given.value) > MOST_QUOTED:
        changed += f", len({_quoted(given.place)}) = {given.size}"
    return tr(
        words,
        input=", ".join(filter(None, (changed, as_quote(mask(given.others), 3 * MOST_QUOTED)))) or "()",
        function=_quoted(given.function),
        one=_quoted(ours.text, beside=theirs.text),
        other=_quoted(theirs.text, beside=ours.text),
    )


def _quoted(text: str, *, beside: str = "") -> str:
    """Of a long text, the part where it begins to differ from the other."""
    text, beside = mask(text), mask(beside)
    alike = next((index for index, (one, other) in enumerate(zip_longest(text, beside)) if one != other), 0)
    start = max(alike - _BEFORE_THE_DIFFERENCE, 0) if max(len(text), len(beside)) > MOST_QUOTED else 0
    return as_quote("…" * bool(start) + text[start:])
