"""Make a test's call again with inputs near its own. probe_runtime.py loads it into the project's Python.

The calls are made in a fork that has no open file, can open none, and may not touch the system.
"""

from __future__ import annotations

import builtins
import copy
import copyreg
import decimal
import functools
import io
import itertools
import json
import posix
import random
import re
import reprlib
import resource
import signal
import sys
import threading
import types
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Callable  # noqa: UP035

_MOST_CALLS, _MOST_INPUTS, _MOST_PLACES = 30, 400, 40
_SECONDS_IN_ALL, _SECONDS_FOR_A_CALL = 0.6, 0.15
_LONGEST = 5000
_DEEPEST = 4
_HARMLESS_EVENTS = (
    "object.",
    "sys._",
    "builtins.id",
    "gc.",
    "code.",
    "function.",
    "array.",
    "compile",
    "exec",
    "import",
)
# What code raises by accident, when it is given what it was never meant for.
_ACCIDENTS = (TypeError, AttributeError, IndexError, KeyError, NameError, AssertionError, ArithmeticError, OSError)
_PIECE = re.compile(r"\w+|\s|.")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_SHARED: tuple[Any, ...] = (types.ModuleType, type(threading.Lock()), type(threading.RLock()))
"""They cannot be copied, and need not be."""
_NUMBERS, _TEXTS = (int, float, decimal.Decimal), (str, bytes)

_searched: set[str] = set()
_spent = [0.0]


class Refused(BaseException):
    """The call would have touched the system."""


def search(
    call: types.FrameType, line: types.FrameType, seeds: Sequence[Any], in_words: Callable[[list[object]], str]
) -> tuple[str, list[bytes]]:
    """What the call gives when it is made again, and a note for each other input. `seeds` are literals and `[name]`."""
    inputs = inputs_of(call)
    key = in_words([call.f_code.co_name, *inputs.values()])
    is_due = key not in _searched and len(_searched) < _MOST_CALLS and _spent[0] < _SECONDS_IN_ALL
    # A fork has no other threads, and would wait for their locks.
    if not (is_due and hasattr(sys, "addaudithook") and threading.active_count() == 1):
        return "", []
    _searched.add(key)
    started, (reading, writing) = posix.times().elapsed, posix.pipe()
    child = posix.fork()
    if not child:
        try:
            _shut_in(writing)
            _Search(call, inputs, writing).run(_values_of(seeds, line), in_words)
        finally:
            posix._exit(0)
    posix.close(writing)
    said = b"".join(iter(lambda: posix.read(reading, 1 << 16), b""))
    posix.close(reading)
    with suppress(ChildProcessError):
        posix.waitpid(child, 0)
    _spent[0] += posix.times().elapsed - started
    first, *notes = said.split(b"\n")[:-1] or [b'""']
    return json.loads(first), notes


def _shut_in(pipe: int) -> None:
    def refuse(event: str, _: object) -> None:
        if not event.startswith(_HARMLESS_EVENTS):
            _Search.was_refused = True
            raise Refused

    _Search.has_begun = True
    sys.settrace(None)
    sys.setprofile(None)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, _SECONDS_FOR_A_CALL)
    highest = max(map(int, posix.listdir("/dev/fd")))
    posix.closerange(0, pipe)
    posix.closerange(pipe + 1, highest + 1)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    vars(builtins)["__cockpit_mark__"].__globals__["note"] = lambda line: None
    sys.addaudithook(refuse)


class _Search:
    has_begun = was_refused = has_reached_the_line = False

    def __init__(self, call: types.FrameType, inputs: dict[str, Any], pipe: int) -> None:
        self._code, self._inputs, self._pipe = call.f_code, inputs, pipe
        cells = tuple(types.CellType(call.f_locals[name]) for name in self._code.co_freevars)
        self._function = types.FunctionType(self._code, call.f_globals, closure=cells)
        # A decorator's wrapper has the name of the function that it stands for.
        inner = (each.cell_contents for each in cells if type(each.cell_contents) is types.FunctionType)
        self._name = next(inner, self._function).__name__ if self._code.co_flags & 4 else self._code.co_name

    def run(self, seeds: list[Any], in_words: Callable[[list[object]], str]) -> None:
        for kind in _SHARED:
            copyreg.pickle(kind, lambda _: "itself")
        self._say(in_words([self._result(self._inputs)]))
        if self.was_refused:
            return
        given = f"{self._name} {in_words(list(self._inputs.values()))}"
        number = random.Random(given).getrandbits(32)
        places = itertools.islice(_places(self._inputs), _MOST_PLACES)
        rounds = itertools.zip_longest(*(zip(itertools.repeat(each), _near(each[1], seeds)) for each in places))
        for (path, own), value in itertools.islice(filter(None, itertools.chain.from_iterable(rounds)), _MOST_INPUTS):
            _Search.was_refused = _Search.has_reached_the_line = False
            with suppress(Exception, Refused):
                result = self._result(_replaced(self._inputs, path, value))
                if self.has_reached_the_line and not self.was_refused:
                    kind = "accident" if isinstance(result, _ACCIDENTS) else "error"
                    gives = (
                        (kind, type(result).__name__)
                        if isinstance(result, BaseException)
                        else ("value", _shown(result))
                    )
                    self._say([number, self._name, _in_code(path), _shown(own), _shown(value), *gives])

    def _result(self, inputs: dict[str, Any]) -> object:
        code, values = self._code, list(copy.deepcopy(inputs).values())
        plain, count = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        named = dict(zip(code.co_varnames[plain:count], values[plain:count]))  # noqa: B905
        more = values[count] if code.co_flags & 4 else ()
        named.update(values[-1] if code.co_flags & 8 else {})
        sys.stdout = sys.stderr = io.StringIO()
        try:
            return self._function(*values[:plain], *more, **named)
        except (Exception, SystemExit) as error:
            return error

    def _say(self, message: object) -> None:
        posix.write(self._pipe, json.dumps(message).encode() + b"\n")


def is_searching(*, has_reached_the_line: bool = False) -> bool:
    _Search.has_reached_the_line |= has_reached_the_line
    return _Search.has_begun


def inputs_of(call: types.FrameType) -> dict[str, Any]:
    code = call.f_code
    count = code.co_argcount + code.co_kwonlyargcount + bin(code.co_flags & 12).count("1")  # and *args, **kwargs
    return {name: call.f_locals.get(name) for name in code.co_varnames[:count]}


def _values_of(seeds: Sequence[Any], line: types.FrameType) -> list[Any]:
    """The numbers and short texts among them."""
    found = []
    for seed in seeds:
        with suppress(Exception):
            if type(seed) is list:
                name, *attributes = seed[0].split(".")
                seed = functools.reduce(getattr, attributes, {**line.f_globals, **line.f_locals}[name])
            found += sorted(seed, key=repr)[:8] if type(seed) in (list, tuple, set, frozenset, dict) else [seed]
    usable = (each for each in found if type(each) in _NUMBERS or (type(each) in _TEXTS and 0 < len(each) <= 30))
    return list(dict.fromkeys(usable))[:24]


def _parts(value: Any) -> list[tuple[tuple[str, Any], Any]]:
    """Each with the step that leads to it. What is private keeps to rules that cannot be known."""
    if isinstance(value, (list, tuple, dict)):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [(("item", key), part) for key, part in itertools.islice(items, 8)]
    if callable(value) or isinstance(value, types.ModuleType) or type(getattr(value, "__dict__", None)) is not dict:
        return []
    return [(("attribute", name), part) for name, part in vars(value).items() if not name.startswith("_")]


def _places(inputs: dict[str, Any]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The shallowest first."""
    level: list[tuple[tuple[Any, ...], Any]] = [((("item", name),), value) for name, value in inputs.items()]
    for _ in range(_DEEPEST):
        yield from level
        level = [((*path, step), part) for path, value in level[:_MOST_PLACES] for step, part in _parts(value)]


def _replaced(value: Any, path: Sequence[Any], new: object) -> Any:
    if not path:
        return new
    (kind, key), *rest = path
    if isinstance(value, tuple):
        items = [*value[:key], _replaced(value[key], rest, new), *value[key + 1 :]]
        return getattr(type(value), "_make", type(value))(items)
    other = copy.copy(value)
    holder = other if kind == "item" else vars(other)
    holder[key] = _replaced(holder[key], rest, new)
    return other


def _in_code(path: Sequence[Any]) -> str:
    return str(path[0][1]) + "".join(f"[{key!r}]" if kind == "item" else f".{key}" for kind, key in path[1:])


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


def _texts_near(text: str, seeds: list[Any], sizes: list[int]) -> Iterator[str]:
    words = [each.decode("latin-1") if type(each) is bytes else each for each in seeds if type(each) in _TEXTS]
    words = [*words, *(str(each) for each in sizes[:6]), " ", "x"]
    others = [*words, "", text[:-1], text[1:], text.swapcase(), *((text * size)[:size] for size in sizes[:12])]
    others += [each for word in words for each in (text + word, word + text)]
    pieces = [found.span() for found in itertools.islice(_PIECE.finditer(text), 200)] if len(text) < _LONGEST else []
    chance = random.Random(text)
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


class _Shown(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        vars(self).update({name: 2000 if value > 10 else 50 for name, value in vars(self).items() if name[:3] == "max"})
        self.maxlevel = 6

    def repr_instance(self, value: Any, level: int) -> str:
        if level <= 0 or any("__repr__" in vars(each) for each in type(value).__mro__[:-1]):
            return _ADDRESS.sub("", super().repr_instance(value, level))
        parts = (f"{name}={self.repr1(part, level - 1)}" for (_, name), part in _parts(value))
        return f"{type(value).__name__}({', '.join(parts)})"


def _shown(value: object) -> str:
    return _Shown().repr(value)[:_LONGEST]


__cockpit_runtime__ = True
