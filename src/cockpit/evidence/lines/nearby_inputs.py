"""Among inputs near the tests' own, the plainest for which a mutant gives another result."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from typing import Literal, NamedTuple

from cockpit.base.messages import tr, translatable
from cockpit.base.secrets import mask
from cockpit.evidence.lines.trial import Test, Trial
from cockpit.languages.common.mutants import MOST_QUOTED, as_quote

_NOTE = "+"
_MOST_CONFIRMED = 4
_BEFORE_THE_DIFFERENCE = 16
_ALL_THE_SAME = re.compile(r"\s|\\[nrt]|(?<=\d)\.0+\b|(?<=\.\d)0+\b|(?<=\.\d\d)0+\b")
"""White space, and zeros at the end of a fraction."""
_GIVES = translatable("With `{input}`, `{function}` gives `{now}`. The mutant gives `{would}`.")
_NOW_RAISES = translatable("With `{input}`, `{function}` raises `{now}`. The mutant gives `{would}`.")
_WOULD_RAISE = translatable("With `{input}`, `{function}` gives `{now}`. The mutant raises `{would}`.")


class _Input(NamedTuple):
    test: Test
    call: int
    """A digest of the test's own call."""
    index_in_call: int
    function: str
    others: str
    """The call's other inputs, in words."""
    place: str
    own: str
    """What the test has there."""
    value: str
    size: int
    """Its length, where that is not the test's."""


class _Given(NamedTuple):
    kind: Literal["value", "error", "accident"]
    """An accident is an error such as a `TypeError`, which says that the code was not meant for the input."""
    text: str


Chosen = list[list[int]]
"""Inputs, each by its call and its index."""


def telling_input(
    wrong: Trial, right: Trial, alone: Callable[[Chosen], tuple[Trial, Trial]]
) -> tuple[Test, str] | None:
    """The test whose input it is near, and the example in words.

    `alone` tries inputs with the mutant and without, where neither chance nor an earlier call can pass for its effect.
    """
    theirs, ours = _results(wrong), _results(right)

    def oddness(each: _Input) -> tuple[object, ...]:
        is_cut = each.value[:1] in "{[(" and len(each.value) < len(each.own)
        is_odd = theirs[each].kind == "accident", ours[each].kind != "value", is_cut
        return *is_odd, len(each.place + each.value), each.place, each.value, each

    telling = (each for each, given in ours.items() if each in theirs and _tells(given, theirs[each]))
    if not (best := sorted(telling, key=oddness)[:_MOST_CONFIRMED]):
        return None
    would, now = map(_results, alone([[each.call, each.index_in_call] for each in best]))
    steady = (each for each in best if (now.get(each), would.get(each)) == (ours[each], theirs[each]))
    return next(((each.test, _in_words(each, ours[each], theirs[each])) for each in steady), None)


def _results(trial: Trial) -> dict[_Input, _Given]:
    results = {}
    for test, note in trial.notes:
        with suppress(ValueError):  # a trial that is ended may leave half a line
            if note.startswith(_NOTE):
                *given, kind, text = json.loads(note[1:])
                results[_Input(test, *given)] = _Given(kind, text)
    return results


def _tells(ours: _Given, theirs: _Given) -> bool:
    is_different = _ALL_THE_SAME.sub("", ours.text) != _ALL_THE_SAME.sub("", theirs.text)
    return is_different and ours.kind != "accident" and "value" in (ours.kind, theirs.kind)


def _in_words(given: _Input, ours: _Given, theirs: _Given) -> str:
    wording = _NOW_RAISES if ours.kind != "value" else _WOULD_RAISE if theirs.kind != "value" else _GIVES
    changed = f"{_quoted(given.place)} = {_quoted(given.value, beside=given.own)}"
    if given.size and len(given.value) > MOST_QUOTED:
        changed += f", len({_quoted(given.place)}) = {given.size}"
    return tr(
        wording,
        input=", ".join(filter(None, (changed, as_quote(mask(given.others), 2 * MOST_QUOTED)))),
        function=_quoted(given.function),
        now=_quoted(ours.text, beside=theirs.text),
        would=_quoted(theirs.text, beside=ours.text),
    )


def _quoted(text: str, *, beside: str = "") -> str:
    """Of a long text, the part where it begins to differ from the other."""
    text, beside = mask(text), mask(beside)
    alike = next((index for index, (one, other) in enumerate(zip_longest(text, beside)) if one != other), 0)
    start = max(alike - _BEFORE_THE_DIFFERENCE, 0) if max(len(text), len(beside)) > MOST_QUOTED else 0
    return as_quote("…" * bool(start) + text[start:])
