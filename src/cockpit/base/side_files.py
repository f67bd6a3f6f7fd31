"""The one reader and writer of the JSON files that cockpit keeps for itself. docs/formats.md gives each file's policy.

A file's `kind` is a pydantic `Record`, or a `NamedTuple`, dataclass or `Plain` where pydantic is too slow to load.
A field of a `NamedTuple` whose stored name is a keyword ends in `_`.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr

VERSION = 1

T = TypeVar("T")

_UNIONS = (Union, UnionType)
_MALFORMED = (ValueError, TypeError, OverflowError, RecursionError)


class DamagedFile(CockpitError):
    def __init__(self, path: Path) -> None:
        super().__init__(tr("damaged; mend it, or move it away to go on"), path)


def read_record(path: Path, kind: type[T]) -> T | None:
    """For what cannot be made again: a crash note, or the user's work. None only if there is no such file."""
    try:
        if _version(fields := json_object(path.read_bytes())) <= VERSION:
            return _converted(fields, kind)  # type: ignore[no-any-return]
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CockpitError(tr("cannot be read: {cause}", cause=error.strerror), path) from None
    except _MALFORMED:
        raise DamagedFile(path) from None
    raise CockpitError(tr("written by a newer cockpit; upgrade to go on"), path)


def read_cache(path: Path, kind: type[T]) -> T | None:
    """For what can be made again, or done without. None also if it is damaged or from a newer cockpit."""
    try:
        return read_record(path, kind)
    except CockpitError:
        return None


def read_log(lines: Iterable[bytes], kind: type[T]) -> Iterator[T]:
    """For a file of one record a line. A line that is torn, damaged or from a newer cockpit is passed over."""
    for line in lines:
        with suppress(*_MALFORMED):
            if _version(fields := json_object(line)) <= VERSION:
                yield _converted(fields, kind)


def json_object(data: bytes | str) -> dict[str, Any]:
    """Empty for anything else. It serves the logs that have rules of their own: the journal, and the events."""
    try:
        value = json.loads(data)
    except _MALFORMED:
        return {}
    return value if isinstance(value, dict) else {}


def write_record(path: Path, record: Any, *, durable: bool = True, indent: int | None = None) -> None:
    """Atomically, and with its version. A cache need not be `durable`, and then does not wait for the disk."""
    from cockpit.base.files import write_atomic  # here, so that a quick reader does not load it

    # Not pydantic's own JSON, which refuses a file name that is not UTF-8.
    dump = getattr(record, "_asdict", None) or getattr(record, "model_dump", None)
    fields = dump() if dump else vars(record)
    stored = {"version": VERSION} | {name.removesuffix("_"): value for name, value in fields.items()}
    text = json.dumps(stored, ensure_ascii=False, indent=indent, default=_as_json)
    write_atomic(path, text.encode(errors="backslashreplace"), durable=durable)


def _as_json(value: object) -> object:
    if _has_fields(type(value)):
        return vars(value)
    return sorted(value) if isinstance(value, set | frozenset) else str(value)


def _version(fields: dict[str, Any]) -> int:
    if type(version := fields.get("version")) is not int or version < 1:
        raise ValueError("no version")
    return version


def _converted(value: Any, kind: Any) -> Any:
    """A JSON value as the annotation `kind` describes it. It raises ValueError or TypeError if it does not fit."""
    if kind is type(value) or kind is Any or (kind is float and type(value) is int):
        return value
    if type(value) in (list, dict) and not value and getattr(kind, "__origin__", None) is type(value):
        return value
    origin, parts = get_origin(kind), get_args(kind)
    if origin in _UNIONS:
        if type(value) in parts:
            return value
        for part in parts:
            with suppress(ValueError, TypeError):
                return _converted(value, part)
    elif origin is dict and isinstance(value, dict):
        return {key: _converted(each, parts[1]) for key, each in value.items()}
    elif origin in (list, set, frozenset, tuple) and isinstance(value, list):
        kinds = parts if origin is tuple and ... not in parts else parts[:1] * len(value)
        return origin(_converted(*pair) for pair in zip(value, kinds, strict=True))
    elif hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    elif _has_fields(kind) and isinstance(value, dict):
        return kind(
            **{
                name: value[key] if type(value[key]) in as_it_is else _converted(value[key], each)
                for name, key, each, as_it_is in _stored_fields(kind)
                if key in value
            }
        )
    raise TypeError(kind)


def _has_fields(kind: object) -> bool:
    return hasattr(kind, "_fields") or hasattr(kind, "__dataclass_fields__")


@cache
def _stored_fields(kind: type) -> list[tuple[str, str, Any, tuple[Any, ...]]]:
    """Each field's name, its name in a file, its annotation, and the types that need no converting."""
    return [
        (name, name.removesuffix("_"), each, get_args(each) if get_origin(each) in _UNIONS else (each,))
        for name, each in get_type_hints(kind).items()
        if not name.startswith("_")
    ]
