"""Note what marked Python gives a test. mark_runtime.py loads it into the project's Python."""

from __future__ import annotations

import collections
import gc
import inspect
import posix
import re
import sys
import types
import zlib
from typing import Any, Callable  # noqa: UP035

note: Callable[[bytes], None] = globals()["NOTE"]

_MOST_CALLS, _MOST_DECISIONS = 500, 5000
_MOST_OBJECTS = 1000
_IS_TEST = re.compile(r"(?:.*\.)?(?:tests?|conftest|test_\w*|\w*_tests?|mock)").fullmatch
_ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
_SPACE = re.compile(r"\s|\\[nrt]")
_RESUMES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_REACH_OUT = {posix.__name__, "_io", "io", "_socket", "socket", "_ssl", "sqlite3", "_posixsubprocess", "_thread"}
_NAMED = (type, types.ModuleType, types.CodeType)
_counts: collections.Counter[int] = collections.Counter()


def probe(number: int) -> None:
    """Follow the call that the test made, from the line that calls this to its end."""
    line = outermost = sys._getframe(1)
    if getattr(sys.getprofile(), "__self__", None).__class__ is _Call or not _has_room(number, _MOST_CALLS):
        return
    package, frame = _module(line).partition(".")[0], line.f_back
    while frame and not _IS_TEST(_module(frame)):
        outermost = frame if _module(frame).partition(".")[0] == package else outermost
        frame = frame.f_back
    is_function = outermost.f_code.co_flags & inspect.CO_OPTIMIZED
    # A generator or a coroutine is followed only to its next pause.
    if outermost.f_code.co_flags & _RESUMES or not is_function:
        note(b"!")
    if is_function:
        _Call(outermost, line)


def decided(number: int, keeps_value: bool, value: object) -> object:
    """Elsewhere than in a condition, it may be an array or a query, which has no truth."""
    value = value if keeps_value else bool(value)
    if _has_room(-number, _MOST_DECISIONS):
        note(b"?%d %x" % (_counts[-number], _digest(_in_words([value]))))
    return value


class _Call:
    def __init__(self, frame: types.FrameType, line: types.FrameType) -> None:
        code, values = frame.f_code, frame.f_locals
        count = code.co_argcount + code.co_kwonlyargcount + bin(code.co_flags & 12).count("1")  # and *args, **kwargs
        self._state = [values.get(name) for name in (*code.co_varnames[:count], *code.co_freevars)]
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
            self._has_reached_out |= module in _REACH_OUT or function is print
        elif event == "call" and frame.f_code.co_name[0] != "<":
            self._has_reached_out |= bool(_IS_TEST(_module(frame)))

    def _on_own_event(self, frame: types.FrameType, event: str, value: Any) -> Any:
        if event == "exception":
            self._error = value[1]
        elif event == "return":
            sys.settrace(self._others[0])
            sys.setprofile(self._others[1])
            kept = repr([_outline(each) for name, each in [*self._module.items()] if not name.startswith("__")])
            result = self._error if value is None else value
            given = _in_words([result])
            digests = _digest(_SPACE.sub("", given)), _digest(given), _digest(_in_words([kept, result, *self._state]))
            note(b">%x\n~%x\n=%x" % digests)
            if self._has_reached_out:
                note(b"!")
            frame.f_trace = None
            return None
        return self._on_own_event


def _has_room(number: int, most: int) -> bool:
    _counts[number] += 1
    if _counts[number] == most + 1:  # what is not noted may differ
        note(b"!")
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
