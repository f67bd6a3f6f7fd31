"""JSON as text: reading it with clear errors, and finding where a value is written."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr

MAX_DEPTH = 50

Place = tuple[str | int, ...]

# Some exporters write the id 1 as 1.0.
_DECODER = json.JSONDecoder(
    strict=False, parse_float=lambda text: int(text[:-2]) if text.endswith(".0") else float(text)
)
_BETWEEN = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    key: str | int
    key_start: int
    key_end: int
    start: int
    end: int


def load_json(text: str, name: str, first_line: int = 1) -> Any:
    try:
        value = _DECODER.decode(text)
        list(containers(value))  # checks the depth
    except RecursionError:
        raise CockpitError(tr("nested deeper than {limit} levels", limit=MAX_DEPTH), name) from None
    except ValueError as error:
        message = tr("not valid JSON: {cause}", cause=getattr(error, "msg", error))
        raise CockpitError(message, name, getattr(error, "lineno", 1) + first_line - 1) from None
    return value


def containers(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Every list and object, in document order."""
    if isinstance(value, dict | list):
        if len(place) > MAX_DEPTH:
            raise RecursionError
        yield place, value
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(child, (*place, key))


class JsonLayout:
    """Where things are in a valid JSON text."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self._members: dict[Place, dict[str | int, Member]] = {}

    def start(self, place: Place) -> int:
        return self.members(place[:-1])[place[-1]].start if place else self._skip(0)

    def members(self, place: Place) -> dict[str | int, Member]:
        if place not in self._members:
            self._members[place] = {member.key: member for member in self._scan(self.start(place))}
        return self._members[place]

    def _scan(self, opening: int) -> Iterator[Member]:
        position, index = self._skip(opening + 1), 0
        while self.raw[position] not in "]}":
            key, key_end = _DECODER.raw_decode(self.raw, position) if self.raw[opening] == "{" else (index, position)
            start = self._skip(key_end)
            end = _DECODER.raw_decode(self.raw, start)[1]
            yield Member(key, position, key_end, start, end)
            position, index = self._skip(end), index + 1

    def _skip(self, position: int) -> int:
        return next(_BETWEEN.finditer(self.raw, position)).end()
