"""The hook before a tool call. It runs at every step of the agent: it loads nothing slow, and reads one file."""

from __future__ import annotations

import json
import os
import re
import sys

from cockpit.agents.hook import Hook
from cockpit.project.find_checkout import GUARD_FILE, GUARD_VERSION, Place, find_project

TYPE_CHECKING = False  # importing `typing` takes half as long as starting Python
if TYPE_CHECKING:
    from typing import Any

_FLAGS = re.IGNORECASE if sys.platform == "darwin" else 0


class Guard:
    """What the run that is open in a checkout has published."""

    def __init__(self, place: Place, fields: dict[str, Any]) -> None:
        self.place, self.fields = place, fields

    def reason_against(self, path: str) -> str | None:
        """A symbolic link is judged by its own name and by its target's."""
        folder, name = os.path.split(path)
        for place in dict.fromkeys((os.path.join(os.path.realpath(folder), name), os.path.realpath(path))):
            if reason := self._reason_at(place):
                return reason
        return None

    def _reason_at(self, place: str) -> str | None:
        fields, name = self.fields, self.place.name_of(place) or place
        if place.startswith((fields["records"] + os.sep, os.path.join(self.place.git_dir, "cockpit", ""))):
            return self.message("protected", name)
        if name == place or name in fields["writable"]:
            return None
        if (
            name in fields["plan"]
            or any(_matches(patterns, name) for patterns in fields["protected"])
            or (os.path.lexists(place) and _matches(fields["protected_if_there"], name))
        ):
            return self.message("protected", name)
        return str(fields["early"]).replace("{what}", name) if fields["early"] else None

    def message(self, reason: str, what: str) -> str:
        return str(self.fields["reasons"][reason]).replace("{what}", what)


def guard_around(path: str) -> Guard | None:
    return guard_of(find_project(path))


def guard_of(place: Place | None) -> Guard | None:
    """None when no run is open there."""
    if not (place and place.has_open_run):
        return None
    try:
        with open(os.path.join(place.checkout_dir, GUARD_FILE), "rb") as file:
            fields = json.load(file)
    except FileNotFoundError:
        return None
    if fields["version"] != GUARD_VERSION:
        raise ValueError(f"{GUARD_FILE} was written by another version of cockpit")
    return Guard(place, fields)


def reason_to_refuse(hook: Hook) -> str | None:
    """Why the tool call must not happen, and the way forward."""
    own = guard_of(hook.place)
    for path, *_ in hook.writes():
        guard = guard_around(os.path.dirname(path)) or own
        if guard and (reason := guard.reason_against(path)):
            return reason
    if "cockpit" in re.sub(r"""["'\\\n]""", "", hook.command).lower():
        from cockpit.hooks.persons_commands import persons_command
        from cockpit.hooks.shell import folders_named

        if command := persons_command(hook.command):
            others = (guard_around(hook.absolute(folder)) for folder in folders_named(hook.command))
            guard = own or next(filter(None, others), None)
            return guard.message("decision", command) if guard else _reason_with_no_run(hook, command)
    return None


def _reason_with_no_run(hook: Hook, command: str) -> str | None:
    from pathlib import Path

    from cockpit.actions.table import ABOUT_TURNS
    from cockpit.base.messages import tr
    from cockpit.project.paths import Project
    from cockpit.project.preferences import choose_language

    if command.removeprefix("cockpit ") not in ABOUT_TURNS:
        return None
    choose_language(Project.find(Path(hook.root)))
    return tr("`{command}` is the person's decision. Tell them what you would like, and why.", command=command)


def _matches(patterns: list[tuple[str, bool]], name: str) -> bool:
    for expression, is_included in reversed(patterns):
        # Compiling is the slow part, so a pattern that is anchored at another letter is passed over.
        first = expression[1:2]
        if not (first.isalnum() and first.lower() != name[:1].lower()) and re.search(expression, name, _FLAGS):
            return is_included
    return False
