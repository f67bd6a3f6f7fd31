"""Classes of named fields, for what a hook loads. `dataclasses` is slow to load, and compiles code for each class.

Its `replace` and `asdict` do not take these, though mypy lets that pass: use `_replace` and `_asdict`.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar, cast, dataclass_transform

T = TypeVar("T")


class _Fresh:
    def __init__(self, make: Callable[[], object]) -> None:
        self.make = make


def fresh(make: Callable[[], T]) -> T:
    """A default that each instance gets anew, such as a list."""
    return cast(T, _Fresh(make))


class _Fields:
    """`_fields`, `_asdict` and `_replace` are public, as a `NamedTuple`'s are."""

    _fields: ClassVar[tuple[str, ...]] = ()
    _defaults: ClassVar[dict[str, object]]
    _required: ClassVar[set[str]]
    _fresh: ClassVar[set[str]]

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *cls.__annotations__)
        cls._defaults = {name: getattr(cls, name, None) for name in cls._fields}
        cls._required = {name for name in cls._fields if not hasattr(cls, name)}
        cls._fresh = {name for name, value in cls._defaults.items() if isinstance(value, _Fresh)}

    def __init__(self, *values: object, **named: object) -> None:
        given = dict(zip(self._fields, values, strict=False), **named)
        (own := vars(self)).update(self._defaults, **given)
        if len(given) != len(values) + len(named) or len(own) != len(self._fields) or self._required - given.keys():
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")
        for name in self._fresh - given.keys():
            own[name] = own[name].make()

    def _asdict(self) -> dict[str, Any]:
        own = vars(self)
        return {name: own[name] for name in self._fields}

    def _replace(self, **changes: object) -> Self:
        return type(self)(**self._asdict() | changes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._asdict() == other._asdict()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


@dataclass_transform()
class Plain(_Fields):
    """As a `@dataclass`."""


@dataclass_transform(frozen_default=True)
class Frozen(_Fields):
    """As a `@dataclass(frozen=True)`."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen")

    def __hash__(self) -> int:
        return hash(tuple(self._asdict().values()))
