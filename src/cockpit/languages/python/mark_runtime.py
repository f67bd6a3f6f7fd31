"""What marked Python calls. It runs in the project's Python, from 3.7 on, and imports nothing of cockpit."""

from __future__ import annotations

import builtins
import datetime
import enum
import functools
import numbers
import os
import pathlib
import posix
import runpy
import sys
from typing import Any

LOG: str  # set by the marked file

# The reporters empty it as each test begins.
_seen: set[int] = vars(sys).setdefault("cockpit_marks_seen", set())
_LETTERS = ("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789")
_OLD, _NEW = "".join(_LETTERS), "".join(each[1:] + each[0] for each in _LETTERS)
_SHIFT, _SHIFT_BYTES = str.maketrans(_OLD, _NEW), bytes.maketrans(_OLD.encode(), _NEW.encode())
_FLAGS = os.O_WRONLY | os.O_APPEND
_MOST_DEPTH = 3


def mark(number: int) -> None:
    if number not in _seen:
        _seen.add(number)
        note(b"%d" % number)


def note(line: bytes) -> None:
    """Through `posix`, since a test may have replaced what is in `os`."""
    try:
        file = posix.open(LOG, _FLAGS)  # noqa: F821
        posix.write(file, line + b"\n")
        posix.close(file)
    except OSError:
        pass


def wrong(number: int, value: object) -> object:
    other = _other(value, 0)
    if other is not value:
        mark(number)
    return other


def other_sum(number: int, left: Any, right: Any, is_plus: bool) -> object:
    if {type(left), type(right)} <= {int, float}:
        mark(number)
        is_plus = not is_plus
    return left + right if is_plus else left - right


@functools.lru_cache(maxsize=None)  # noqa: UP033
def probes() -> dict[str, Any]:
    """Few trials need them."""
    path = pathlib.Path(__file__).with_name("probe_runtime.py")
    return runpy.run_path(str(path), {"NOTE": note, "LOG": LOG})  # noqa: F821


def _other(value: Any, depth: int) -> object:
    """Another value of the same type and shape, or else the very same object."""
    kind = type(value)
    if kind is bool:
        return not value
    if kind in (str, bytes):
        shifted = value.translate(_SHIFT if kind is str else _SHIFT_BYTES)
        return shifted if shifted != value else value + ("x" if kind is str else b"x")
    if issubclass(kind, enum.Enum):
        return next((member for member in kind if member is not value), value)
    if issubclass(kind, numbers.Number) and kind.__module__ in ("builtins", "decimal", "fractions"):
        return value + 1 if value == value and value + 1 != value else value
    if kind in (datetime.date, datetime.datetime, datetime.timedelta):
        return value + datetime.timedelta(days=1)
    if issubclass(kind, pathlib.PurePath):
        return value / "x"
    return _other_items(value, depth + 1) if depth < _MOST_DEPTH else value


def _other_items(value: Any, depth: int) -> object:
    kind = type(value)
    is_record = issubclass(kind, tuple) and hasattr(kind, "_make")
    if not (is_record or kind in (list, tuple, set, frozenset, dict)):
        return value
    items = list(value.values() if kind is dict else value)
    others = [_other(item, depth) for item in items]
    if all(map(lambda one, other: one is other, items, others)):
        if not items or issubclass(kind, tuple) or kind is dict or depth > 1:
            return value
        others.pop()
    return dict(zip(value, others)) if kind is dict else kind._make(others) if is_record else kind(others)  # noqa: B905


__cockpit_runtime__ = True
vars(builtins).update(
    __cockpit_mark__=mark, __cockpit_wrong__=wrong, __cockpit_sum__=other_sum, __cockpit_probes__=probes
)
