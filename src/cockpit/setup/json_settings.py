"""Add to an agent's JSON settings and take away from them as text, so that comments and layout stay."""

import json
import re
from collections.abc import Mapping
from typing import Any

from cockpit.agents.scratch_folder import plain_json
from cockpit.plans.json_text import JsonLayout, Place, load_json

_SPACE = " \t\r\n"


class JsonSettings:
    def __init__(self, raw: str, name: str, newline: str) -> None:
        self.raw, self._name, self._newline = raw, name, newline

    def at(self, place: Place = ()) -> Any:
        """The value there, or None."""
        value = load_json(plain_json(self.raw), self._name)
        for key in place:
            value = value.get(key) if isinstance(value, dict) else value[key] if isinstance(key, int) else None
        return value

    def inside(self, place: Place) -> str:
        """The text between a container's brackets."""
        start, end = self._span(place)
        return self.raw[start + 1 : end - 1]

    def append(self, place: Place, value: object, key: str | None = None) -> None:
        """As the last member of the container at `place`; with `key`, that is an object."""
        members = list(JsonLayout(plain_json(self.raw)).members(place).values())
        unit = match[1] if (match := re.search(r'\n([ \t]+)"', self.raw)) else "  "
        text = (f"{json.dumps(key)}: " if key else "") + json.dumps(value, indent=unit, ensure_ascii=False)
        indented = f"\n{text}".replace("\n", self._newline + unit * (len(place) + 1))
        if members:
            at, added = members[-1].end, f",{indented}"
        else:
            closing = "" if "\n" in self.inside(place) else self._newline + unit * len(place)
            at, added = self._span(place)[0] + 1, indented + closing
        self.raw = self.raw[:at] + added + self.raw[at:]

    def remove(self, place: Place, were_empty: Mapping[Place, str]) -> None:
        """A container that is left empty goes too, unless it is in `were_empty`: then it gets that text back."""
        plain, parent = plain_json(self.raw), place[:-1]
        members = JsonLayout(plain).members(parent)
        member, listed = members[place[-1]], list(members.values())
        index, start = listed.index(member), len(self.raw[: member.key_start].rstrip(_SPACE))
        if "//" in self.raw[self.raw.rfind("\n", 0, start) + 1 : start] and plain[start - 1] == " ":
            start = member.key_start  # the line end belongs to a comment
        if index:
            comma = plain.index(",", listed[index - 1].end)
            self.raw = self.raw[:comma] + self.raw[comma + 1 : start] + self.raw[member.end :]
        elif listed[1:]:
            comma = plain.index(",", member.end)
            self.raw = self.raw[:start] + self.raw[member.end : comma] + self.raw[comma + 1 :]
        elif parent and parent not in were_empty:
            self.remove(parent, were_empty)
        else:
            opening, end = self._span(parent)
            rest, was = (
                self.raw[opening + 1 : start] + self.raw[member.end : end - 1].lstrip(","),
                were_empty.get(parent, ""),
            )
            self.raw = self.raw[: opening + 1] + (was if rest.split() == was.split() else rest) + self.raw[end - 1 :]

    def _span(self, place: Place) -> tuple[int, int]:
        layout = JsonLayout(plain := plain_json(self.raw))
        return layout.start(place), layout.members(place[:-1])[place[-1]].end if place else len(plain.rstrip(_SPACE))
