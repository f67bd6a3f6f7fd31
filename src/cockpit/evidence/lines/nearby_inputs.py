"""Among inputs near the tests' own, the plainest for which a mutant gives another result."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from typing import Literal, NamedTuple

from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.lines.trial import Test, Trial

_NOTE = "+"
_MOST_QUOTED = 44
_BEFORE_THE_DIFFERENCE = 16
_GIVES = translatable("With `{input}`, `{function}` gives `{now}`. The mutant gives `{would}`.")
_NOW_RAISES = translatable("With `{input}`, `{function}` raises `{now}`. The mutant gives `{would}`.")
_WOULD_RAISE = translatable("With `{input}`, `{function}` gives `{now}`. The mutant raises `{would}`.")


class _Input(NamedTuple):
    test: Test
    call: int
    """A digest of the test's own call."""
    function: str
    place: str
    own: str
    """What the test has there."""
    value: str


class _Given(NamedTuple):
    kind: Literal["value", "error", "accident"]
    """An accident is an error such as a `TypeError`, which says that the code was not meant for the input."""
    text: str


def telling_input(wrong: Trial, right: Trial, again: Callable[[], Trial]) -> tuple[Test, str] | None:
    """The test whose input it is near, and the example in words."""
    theirs, ours = _results(wrong), _results(right)
    telling = [each for each, given in ours.items() if each in theirs and _tells(given, theirs[each])]
    repeated = _results(again()) if telling else {}
    steady = (each for each in telling if repeated.get(each) == ours[each])
    best = min(steady, key=lambda each: (ours[each].kind != "value", len(each.place + each.value), each), default=None)
    return best and (best.test, _in_words(best, ours[best], theirs[best]))


def _results(trial: Trial) -> dict[_Input, _Given]:
    results = {}
    for test, note in trial.notes:
        with suppress(ValueError):  # a trial that is ended may leave half a line
            if note.startswith(_NOTE):
                *given, kind, text = json.loads(note[1:])
                results[_Input(test, *given)] = _Given(kind, text)
    return results


def _tells(ours: _Given, theirs: _Given) -> bool:
    is_different = re.sub(r"\s|\\[nrt]", "", ours.text) != re.sub(r"\s|\\[nrt]", "", theirs.text)
    return is_different and ours.kind != "accident" and "value" in (ours.kind, theirs.kind)


def _in_words(given: _Input, ours: _Given, theirs: _Given) -> str:
    wording = _NOW_RAISES if ours.kind != "value" else _WOULD_RAISE if theirs.kind != "value" else _GIVES
    return tr(
        wording,
        input=f"{_quoted(given.place)} = {_quoted(given.value, beside=given.own)}",
        function=_quoted(given.function),
        now=_quoted(ours.text, beside=theirs.text),
        would=_quoted(theirs.text, beside=ours.text),
    )


def _quoted(text: str, *, beside: str = "") -> str:
    """Of a long text, the part where it begins to differ from the other."""
    text, beside = mask(text), mask(beside)
    alike = next((index for index, (one, other) in enumerate(zip_longest(text, beside)) if one != other), 0)
    start = max(alike - _BEFORE_THE_DIFFERENCE, 0) if max(len(text), len(beside)) > _MOST_QUOTED else 0
    return one_line("…" * bool(start) + text[start:], _MOST_QUOTED).replace("`", "'")
