"""Note what marked Python gives a test. mark_runtime.py loads it into the project's Python."""

from __future__ import annotations

import collections
import functools
import gc
import inspect
import io
import pathlib
import posix
import re
import runpy
import sys
import types
import zlib
from collections.abc import Sequence
from typing import Any, Callable  # noqa: UP035

note: Callable[[bytes], None] = globals()["NOTE"]

_MOST_CALLS, _MOST_DECISIONS = 500, 5000
_MOST_OBJECTS = 1000
_IS_TEST = functools.lru_cache(None)(re.compile(r"(?:.*\.)?(?:tests?|conftest|test_\w*|\w*_tests?|mock)").fullmatch)
_IS_SPECIAL = re.compile(r"__(?!call__)\w+|<(?!lambda).*").fullmatch
_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
_SPACE = re.compile(r"\s|\\[nrt]")
_RESUMES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_REACH_OUT = {posix.__name__, "_io", "io", "_socket", "socket", "_ssl", "sqlite3", "_posixsubprocess", "_thread"}
_ONLY_LOOKS = re.compile(
    r"read\w*|getvalue|seek|tell|close|l?stat|listdir|scandir|getcwd|fspath|isatty|get_ident|acquire|release|__\w+__"
).fullmatch
_NAMED = (type, types.ModuleType, types.CodeType)
_counts: collections.Counter[int] = collections.Counter()
with io.FileIO(globals()["LOG"] + ".inputs") as _file:  # a test may have replaced `open`
    _chosen = [[*map(int, line.split())] for line in _file.readall().splitlines()]
_nearby = runpy.run_path(str(pathlib.Path(__file__).with_name("nearby_runtime.py")))


def probe(number: int, seeds: Sequence[object] | None) -> None:
    """Follow the call that the test made, from the line that calls this to its end. `seeds` ask for other inputs."""
    if _nearby["is_searching"](has_reached_the_line=True):
        return
    line = outermost = sys._getframe(1)
    if getattr(sys.getprofile(), "__self__", None).__class__ is _Call or not _has_room(number, _MOST_CALLS):
        return
    package, frame = _module(line).partition(".")[0], line.f_back
    while frame and not _IS_TEST(_module(frame)):
        outermost = frame if _module(frame).partition(".")[0] == package else outermost
        frame = frame.f_back
    is_function = outermost.f_code.co_flags & inspect.CO_OPTIMIZED
    # A generator or a coroutine is followed only to its next pause.
    is_cut = outermost.f_code.co_flags & _RESUMES or not is_function
    if is_cut:
        note(b"!")
    if is_function:
        is_due = seeds is not None and not is_cut
        _Call(outermost, line, _nearby["search"](outermost, line, seeds, _chosen, _in_words) if is_due else ("", []))


def decided(number: int, keeps_value: bool, value: object) -> object:
    """Elsewhere than in a condition, it may be an array or a query, which has no truth."""
    value = value if keeps_value else bool(value)
    if _nearby["is_searching"]():
        _nearby["on_decision"](value)
    elif _has_room(-number, _MOST_DECISIONS):
        note(b"?%d %x" % (_counts[-number], _digest(_in_words([value]))))
    return value


class _Call:
    def __init__(self, frame: types.FrameType, line: types.FrameType, searched: tuple[str | None, list[bytes]]) -> None:
        self._state = [*_nearby["inputs_of"](frame).values(), *map(frame.f_locals.get, frame.f_code.co_freevars)]
        self._searched = searched
        self._told: list[str] = []
        self._output = sys.stdout = _Overheard(sys.stdout)
        self._module = line.f_globals
        self._error: object = None
        self._has_reached_out = False
        self._others = sys.gettrace(), sys.getprofile()
        frame.f_trace, frame.f_trace_lines = self._on_own_event, False
        sys.settrace(lambda *_: None)
        sys.setprofile(self._on_call)

    def _on_call(self, frame: types.FrameType, event: str, function: Any) -> None:
        """A file, a socket, a mock or a test's own callback may have been told something else."""
        if event == "c_call" and "__cockpit_runtime__" not in frame.f_globals:
            module = function.__module__ or type(function.__self__).__module__
            self._has_reached_out |= module in _REACH_OUT and not _ONLY_LOOKS(function.__name__)
        elif event == "call" and _IS_TEST(_module(frame)) and frame.f_back and not _IS_TEST(_module(frame.f_back)):
            self._has_reached_out |= frame.f_code.co_name[0] != "<"
            if len(self._told) < _MOST_CALLS and not _IS_SPECIAL(frame.f_code.co_name):
                given = (value for name, value in _nearby["inputs_of"](frame).items() if name != "self")
                self._told.append(_in_words([frame.f_code.co_name, *given]))

    def _on_own_event(self, frame: types.FrameType, event: str, value: Any) -> Any:
        if event == "exception":
            self._error = value[1]
        elif event == "return":
            sys.settrace(self._others[0])
            sys.setprofile(self._others[1])
            if sys.stdout is self._output:
                sys.stdout = self._output.stream
            kept = repr([_outline(each) for name, each in [*self._module.items()] if not name.startswith("__")])
            result = self._error if value is None else value
            given = _in_words([result])
            # The search began in the middle of the call, which may have used up an input or changed its receiver.
            for each in self._searched[1] if self._searched[0] in (given, None) else ():
                note(b"+" + each)
            # What an error holds beside its type mostly goes into its message.
            given = type(result).__name__ if isinstance(result, BaseException) else given
            given += "".join(self._told)
            printed, state = "".join(self._output.written), _in_words([kept, result, *self._state])
            texts = _SPACE.sub("", given), _SPACE.sub("", printed), given + printed, state
            note(b">%x\n|%x\n~%x\n=%x" % tuple(map(_digest, texts)))
            if self._has_reached_out:
                note(b"!")
            frame.f_trace = None
            return None
        return self._on_own_event


class _Overheard:
    """It stands for a stream, and keeps what is written to it."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.written = stream, [""]

    def write(self, text: Any) -> Any:
        self.written.append(str(text))
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _has_room(number: int, most: int) -> bool:
    _counts[number] += 1
    if _counts[number] == most + 1:
        note(b"*")
    return _counts[number] <= most


def _module(frame: types.FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _outline(value: Any) -> object:
    """Of a module's variable, enough to see that it was set or added to."""
    if type(value) in (list, dict, set, collections.defaultdict, collections.deque):
        return len(value)
    return value if type(value) in (bool, int, float, str) else value is None


def _digest(text: str) -> int:
    return zlib.crc32(text.encode("ascii", "backslashreplace"))


def _in_words(roots: list[object]) -> str:
    """What can be reached from them, the nearest first. It calls none of the project's code."""
    waiting, seen, said = collections.deque(roots), {}, []
    for _ in range(_MOST_OBJECTS):
        if not waiting:
            break
        value = waiting.popleft()
        words, parts = _described(value)
        said.append(words)
        if id(value) not in seen:
            seen[id(value)] = value
            waiting.extend(parts[:_MOST_OBJECTS])
    return "".join(said)


def _described(value: Any) -> tuple[str, list[Any]]:
    kind = type(value)
    if issubclass(kind, _NAMED):
        return str(getattr(value, "__name__", "")), []
    if kind is types.FunctionType:
        return value.__qualname__, [value.__closure__, value.__defaults__]
    if issubclass(kind, BaseException):  # without its traceback and its wording
        parts = [*value.args, *vars(value).values()]
        return kind.__name__, [each for each in parts if not (type(each) is str and " " in each)]
    base: Any = next(each for each in kind.__mro__ if not each.__flags__ & 512 or each.__module__ in ("decimal", "re"))
    parts = [] if kind is types.FrameType else gc.get_referents(value)
    if base is dict:
        parts += dict.keys(value)
    is_plain = base in (str, bytes, int, float, re.Pattern) or not gc.is_tracked(value) and not parts  # noqa: RUF021
    return _ADDRESS.sub("", base.__repr__(value)) if is_plain else f"{kind.__name__}{len(parts)}", parts


__cockpit_runtime__ = True
