"""Make a test's call again with inputs near its own. probe_runtime.py loads it into the project's Python."""

from __future__ import annotations

import copy
import copyreg
import functools
import io
import itertools
import json
import pathlib
import posix
import re
import reprlib
import runpy
import sys
import threading
import types
import zlib
from collections.abc import Sequence, Sized
from contextlib import suppress
from typing import Any, Callable  # noqa: UP035

_MOST_CALLS, _MOST_INPUTS = 30, 400
_LONGEST = 5000
# What code raises by accident, when it is given what it was never meant for.
_ACCIDENTS = (TypeError, AttributeError, IndexError, KeyError, NameError, AssertionError, ArithmeticError, OSError)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_SHARED: tuple[Any, ...] = (types.ModuleType, type(threading.Lock()), type(threading.RLock()))
"""They cannot be copied, and need not be."""

_places = types.SimpleNamespace(**runpy.run_path(str(pathlib.Path(__file__).with_name("input_places.py"))))
_guard = types.SimpleNamespace(**runpy.run_path(str(pathlib.Path(__file__).with_name("guard_runtime.py"))))
_searched: set[int] = set()


def search(
    call: types.FrameType,
    line: types.FrameType,
    seeds: Sequence[Any],
    chosen: Sequence[Sequence[int]],
    in_words: Callable[[list[object]], str],
) -> tuple[str | None, list[bytes]]:
    """What the call gives when it is made again, and a note for each other input.

    `seeds` are literals and `[code]`. `chosen` are pairs of a call's digest and an input's index. Each of those gets a
    fork of its own, where no other call has left anything behind, and the call is then not made again.
    """
    if not _guard.can_fork(needs_time=not chosen) or (len(_searched) >= _MOST_CALLS and not chosen):
        return "", []
    inputs = inputs_of(call)
    digest = zlib.crc32(ascii(in_words([call.f_code.co_name, *inputs.values()])).encode())
    if digest in _searched:
        return "", []
    _searched.add(digest)

    def said(index: int | None) -> list[bytes]:
        return [*_guard.in_a_fork(lambda pipe: _Search(call, inputs, digest, pipe).run(seeds, line, index, in_words))]

    if chosen:
        return None, [note for own, index in chosen if own == digest for note in said(index)]
    first, *notes = said(None) or [b'""']
    return json.loads(first), notes


class _Search:
    has_reached_the_line = False
    decisions = ""

    def __init__(self, call: types.FrameType, inputs: dict[str, Any], digest: int, pipe: int) -> None:
        self._code, self._inputs, self._digest, self._pipe = call.f_code, inputs, digest, pipe
        cells = tuple(types.CellType(call.f_locals[name]) for name in self._code.co_freevars)
        self._function = types.FunctionType(self._code, call.f_globals, closure=cells)
        # A decorator's wrapper has the name and the parameters of the function that it stands for.
        inner = (each.cell_contents for each in cells if type(each.cell_contents) is types.FunctionType)
        self._meant = next(inner, self._function).__code__ if self._code.co_flags & 4 else self._code
        self._is_constructor = self._meant.co_name == "__init__" and "self" in inputs
        self._name = type(inputs["self"]).__name__ if self._is_constructor else self._meant.co_name

    def run(
        self, seeds: Sequence[Any], line: types.FrameType, only: int | None, in_words: Callable[[list[object]], str]
    ) -> None:
        for kind in _SHARED:
            copyreg.pickle(kind, lambda _: "itself")
        self._inputs = copy.deepcopy(self._inputs)  # a seed's code may change the originals
        values = _places.values_of(seeds, line)
        if only is None:
            _guard.state.was_refused = False
            result = self._result(self._inputs)
            self._say(in_words([result]))
            if _guard.state.was_refused:
                return
            own_input = [self._digest, -1, self._name, self._in_code(((None, None),))[0], "", "", "", 0]
            self._say([*own_input, *self._described(result, self._inputs), ""])
        in_code = functools.lru_cache(None)(self._in_code)
        others = enumerate(itertools.islice(_places.other_inputs(self._inputs, values), _MOST_INPUTS))
        for index, (path, own, value) in (each for each in others if only in (None, each[0])):
            _guard.state.was_refused, _Search.has_reached_the_line, _Search.decisions = False, False, ""
            with suppress(Exception, _guard.Refused):
                inputs = _places.replaced(self._inputs, path, value)
                result = self._result(inputs)
                if self.has_reached_the_line and not _guard.state.was_refused:
                    size = len(value) if isinstance(value, Sized) and len(value) != len(own) else 0
                    given = [self._digest, index, self._name, *in_code(path), _shown(own), _shown(value), size]
                    self._say([*given, *self._described(result, inputs), self.decisions])

    def _in_code(self, path: Sequence[Any]) -> tuple[str, str]:
        """The call's other inputs, and the place."""
        named: dict[Any, Any] = {(("item", name),): (name, value) for name, value in self._inputs.items()}
        code, given = self._code, self._meant.co_varnames[: self._meant.co_argcount]
        for name in list(self._inputs)[code.co_argcount + code.co_kwonlyargcount :]:  # *args and **kwargs
            for step, value in _places.parts(named.pop((("item", name),))[1]):
                index = step[1] + code.co_argcount if type(step[1]) is int else len(given)
                own = step[1] if type(step[1]) is str else f"{name}[{step[1]}]"
                named[("item", name), step] = (given[index] if index < len(given) else own, value)
        start = next((each for each in named if tuple(path[: len(each)]) == each), path[:1])
        steps = (f"[{key!r}]" if kind == "item" else f".{key}" for kind, key in path[len(start) :])
        hidden = "self" if self._is_constructor else "cls"
        others = (each for key, each in named.items() if key != start and each[0] != hidden)
        words = ", ".join(f"{name} = {_shown(value, with_private=True)[:200]}" for name, value in others)
        return words, str(named.get(start, (path[0][1],))[0]) + "".join(steps)

    def _result(self, inputs: dict[str, Any]) -> object:
        code, values = self._code, list(copy.deepcopy(inputs).values())
        plain, count = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        named = dict(zip(code.co_varnames[plain:count], values[plain:count]))  # noqa: B905
        more = values[count] if code.co_flags & 4 else ()
        named.update(values[-1] if code.co_flags & 8 else {})
        sys.stdout = sys.stderr = io.StringIO()
        self._left = values
        try:
            return self._function(*values[:plain], *more, **named)
        except (Exception, SystemExit) as error:
            return error

    def _described(self, result: object, inputs: dict[str, Any]) -> tuple[str, str]:
        """A call that gives nothing is told by what it leaves in its inputs."""
        if isinstance(result, BaseException):
            return "accident" if isinstance(result, _ACCIDENTS) else "error", type(result).__name__
        if result is not None or self._is_constructor:
            return "value", _shown(self._left[0] if result is None else result)
        left = zip(inputs, map(_shown, inputs.values()), map(_shown, self._left))  # noqa: B905
        changed = ", ".join(f"{name} = {now}" for name, was, now in left if now != was)
        return "change" if changed else "value", changed or "None"

    def _say(self, message: object) -> None:
        posix.write(self._pipe, json.dumps(message).encode() + b"\n")


def is_searching(*, has_reached_the_line: bool = False) -> bool:
    _Search.has_reached_the_line |= has_reached_the_line
    return bool(_guard.state.is_in_fork)


def on_decision(value: object) -> None:
    if len(_Search.decisions) < 20:
        _Search.decisions += "?" if type(value) is not bool else "01"[value]


def inputs_of(call: types.FrameType) -> dict[str, Any]:
    code = call.f_code
    count = code.co_argcount + code.co_kwonlyargcount + bin(code.co_flags & 12).count("1")  # and *args, **kwargs
    return {name: call.f_locals.get(name) for name in code.co_varnames[:count]}


class _Shown(reprlib.Repr):
    def __init__(self, with_private: bool) -> None:
        super().__init__()
        self._with_private = with_private
        vars(self).update({name: 2000 if value > 10 else 50 for name, value in vars(self).items() if name[:3] == "max"})
        self.maxlevel = 6

    def repr_instance(self, value: Any, level: int) -> str:
        if level <= 0 or any("__repr__" in vars(each) for each in type(value).__mro__[:-1]):
            return _ADDRESS.sub("", super().repr_instance(value, level))
        shown = (each for each in getattr(value, "__dict__", {}).items() if self._with_private or each[0][0] != "_")
        parts = (f"{name}={self.repr1(part, level - 1)}" for name, part in shown)
        return f"{type(value).__name__}({', '.join(parts)})"


def _shown(value: object, *, with_private: bool = False) -> str:
    return _Shown(with_private).repr(value)[:_LONGEST]


__cockpit_runtime__ = True
