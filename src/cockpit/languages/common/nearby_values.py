"""Other values near one that a test has. The project's Python loads this too, so it imports nothing of cockpit."""

from __future__ import annotations

import datetime
import decimal
import enum
import itertools
import posix
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

_MOST_SEEDS = 24
_LONGEST = 5000
_PIECE = re.compile(r"\w+|\s|.")
_NUMBERS, _TEXTS = (int, float, decimal.Decimal), (str, bytes)
_TIMES = (datetime.date, datetime.datetime, datetime.timedelta)


def usable_seeds(values: Iterable[Any]) -> list[Any]:
    """The numbers, dates and short texts among them."""
    usable = (
        each for each in values if type(each) in _NUMBERS + _TIMES or (type(each) in _TEXTS and 0 < len(each) <= 30)
    )
    return list(dict.fromkeys(usable))[:_MOST_SEEDS]


def in_turns(values: Sequence[Any], seeds: list[Any]) -> Iterator[tuple[int, Any]]:
    """The index of one of `values`, and another value for it. They take turns."""
    each_own = (zip(itertools.repeat(index), _near(value, seeds)) for index, value in enumerate(values))
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*each_own)))


def _near(value: Any, seeds: list[Any]) -> Iterator[Any]:
    """Other values of its type, the likeliest to tell first."""
    kind, numbers = type(value), [each for each in seeds if type(each) in _NUMBERS]
    sizes = [
        size for each in numbers if type(each) is int for size in (each, each + 1, each - 1) if 0 < size < _LONGEST
    ]
    others: Any = ()
    if kind is bool:
        others = [not value]
    elif kind in _NUMBERS:
        others = _numbers_near(value, numbers)
    elif kind in _TIMES:
        others = _times_near(value, seeds)
    elif isinstance(value, enum.Enum):
        others = [*type(value)][:8]
    elif kind is str:
        others = _texts_near(value, seeds, sizes)
    elif kind is bytes:
        others = (each.encode("latin-1", "replace") for each in _texts_near(value.decode("latin-1"), seeds, sizes))
    elif kind in (list, tuple):
        fewer = (value[:index] + value[index + 1 :] for index in range(min(len(value), 8)))
        others = [*fewer, *((value * size)[:size] for size in sizes), value + value[-1:], value[::-1], value[:0]]
    elif kind is dict:
        others = ({key: each for key, each in value.items() if key != left} for left in list(value)[:8])
    seen = {repr(value)} if others else set()
    for other in others:
        if repr(other) not in seen:
            seen.add(repr(other))
            yield other


def _numbers_near(value: Any, numbers: list[Any]) -> Iterator[Any]:
    """Also moved by the gap between two of the line's numbers, which closes it if the one grows with the input."""
    exact = [decimal.Decimal(str(each)) for each in (value, *numbers)]
    own, *limits = (each if each.is_finite() else decimal.Decimal(0) for each in exact)
    pairs = list(itertools.permutations(limits[:6], 2))
    others: list[Any] = [*limits, own + 1, own - 1, 0, 1, *(each + step for each in limits for step in (1, -1))]
    others += [*(own + one - other for one, other in pairs), *(own * one / other for one, other in pairs if other)]
    is_signed = min([own, *limits]) < 0
    return (type(value)(each) for each in others if each >= 0 or is_signed)


def _times_near(value: Any, seeds: list[Any]) -> Iterator[Any]:
    """Moved by the gap between two of the line's times, or of its numbers as days."""
    days = [datetime.timedelta(each) for each in seeds if type(each) is int and abs(each) < _LONGEST]
    times = [each for each in seeds if type(each) in _TIMES]
    for group in (times[:4], days[:4]):
        for one, other in itertools.permutations(group, 2):
            with suppress(TypeError, OverflowError):  # they may be of different kinds
                yield value + (one - other)
    for step in (1, -1):
        with suppress(OverflowError):
            yield value + datetime.timedelta(step)


def _texts_near(text: str, seeds: list[Any], sizes: list[int]) -> Iterator[str]:
    words = [each.decode("latin-1") if type(each) is bytes else each for each in seeds if type(each) in _TEXTS]
    words = [*words, *[str(each) for each in seeds if type(each) in _NUMBERS][:6], " ", "x"]
    others = [*words, "", text[:-1], text[1:], text.swapcase(), *((text * size)[:size] for size in sizes[:12])]
    others += [each for word in words for each in (text + word, word + text)]
    pieces = [found.span() for found in itertools.islice(_PIECE.finditer(text), 200)] if len(text) < _LONGEST else []
    chance = random.Random(sum(map(ord, text)))  # for a text, newer Pythons would have to import a module
    edits = [(start, end, "") for start, end in pieces]
    edits += [(start, chance.choice((start, end)), chance.choice(words)) for start, end in pieces * 3]
    chance.shuffle(edits)
    # A library that is not written in Python could get at such a file unheard.
    edited = itertools.chain(others, (text[:start] + new + text[end:] for start, end, new in edits))
    return (each for each in edited if not _is_a_file(each))


def _is_a_file(text: str) -> bool:
    try:
        return posix.access(text, 0)
    except ValueError:
        return False
