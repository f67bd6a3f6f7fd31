"""Where a call's inputs hold a value, and how to put another there. nearby_runtime.py loads it."""

from __future__ import annotations

import copy
import enum
import itertools
import pathlib
import runpy
import types
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

_MOST_PLACES = 40
_DEEPEST = 4
_values = runpy.run_path(str(pathlib.Path(__file__).parent.with_name("common") / "nearby_values.py"))


def values_of(seeds: Sequence[Any], line: types.FrameType) -> list[Any]:
    found = []
    for seed in seeds:
        with suppress(BaseException):
            value = eval(seed[0], {**line.f_globals, **line.f_locals}) if type(seed) is list else seed
            found += sorted(value, key=repr)[:8] if type(value) in (list, tuple, set, frozenset, dict) else [value]
    return list(_values["usable_seeds"](found))


def other_inputs(inputs: dict[str, Any], seeds: list[Any]) -> Iterator[tuple[tuple[Any, ...], Any, Any]]:
    """The path to a place, its value and another one. The places take turns."""
    places = list(itertools.islice(_places(inputs), _MOST_PLACES))
    return ((*places[index], other) for index, other in _values["in_turns"]([own for _, own in places], seeds))


def parts(value: Any) -> list[tuple[tuple[str, Any], Any]]:
    """Each with the step that leads to it. What is private keeps to rules that cannot be known."""
    if isinstance(value, (list, tuple, dict)):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [(("item", key), part) for key, part in itertools.islice(items, 8)]
    if (
        callable(value)
        or isinstance(value, (types.ModuleType, enum.Enum))
        or type(getattr(value, "__dict__", None)) is not dict
    ):
        return []
    return [(("attribute", name), part) for name, part in vars(value).items() if not name.startswith("_")]


def _places(inputs: dict[str, Any]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The shallowest first."""
    level: list[tuple[tuple[Any, ...], Any]] = [((("item", name),), value) for name, value in inputs.items()]
    for _ in range(_DEEPEST):
        yield from level
        level = [((*path, step), part) for path, value in level[:_MOST_PLACES] for step, part in parts(value)]


def replaced(value: Any, path: Sequence[Any], new: object) -> Any:
    if not path:
        return new
    (kind, key), *rest = path
    if isinstance(value, tuple):
        items = [*value[:key], replaced(value[key], rest, new), *value[key + 1 :]]
        return getattr(type(value), "_make", type(value))(items)
    other = copy.copy(value)
    holder = other if kind == "item" else vars(other)
    holder[key] = replaced(holder[key], rest, new)
    return other
