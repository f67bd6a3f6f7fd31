"""Merge cockpit's hooks into an agent's settings, and take them out. It edits the text, so comments stay."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cockpit.agents.adapters import all_hooks
from cockpit.agents.own_program import own_program
from cockpit.agents.scratch_folder import parse_toml
from cockpit.base.decoding import TextFile, decode
from cockpit.base.errors import CockpitError
from cockpit.base.loose_json import plain_json
from cockpit.base.messages import tr
from cockpit.plans.json_text import JsonLayout, Place, load_json
from cockpit.project.paths import Project
from cockpit.setup.undoable_install import Setup, bytes_or_none

_SPACE = " \t\r\n"
HookEntry = tuple[str, str | None, str, dict[str, object]]
"""One hook in the settings: its event, its matcher, its command, and the `text_options` that it has."""

_NO_HOOKS = r"(?m)^hooks[ \t]*=[ \t]*\[[ \t]*\]"
_COMMENTED_OUT = "# cockpit: "
"""Goes before `hooks = []`, which no `[[hooks]]` table may follow."""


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
            rest = self.raw[opening + 1 : start] + self.raw[member.end : end - 1].lstrip(",")
            was = were_empty.get(parent, "")
            self.raw = self.raw[: opening + 1] + (was if rest.split() == was.split() else rest) + self.raw[end - 1 :]

    def _span(self, place: Place) -> tuple[int, int]:
        layout = JsonLayout(plain := plain_json(self.raw))
        return layout.start(place), layout.members(place[:-1])[place[-1]].end if place else len(plain.rstrip(_SPACE))


def settings_file(project: Project, agent: str) -> Path:
    return all_hooks()[agent].settings_path(project.root)


def installed_hooks(project: Project, agent: str) -> list[HookEntry]:
    """cockpit's own, and none of the user's."""
    path = settings_file(project, agent)
    document = decode(bytes_or_none(path) or b"", str(path))
    if "cockpit" not in document.raw:
        return []
    if path.suffix == ".toml":
        tables = listed if isinstance(listed := parse_toml(document.raw, path).get("hooks"), list) else []
        return [
            (each.get("event"), each.get("matcher"), each["command"], {}) for each in tables if _is_ours(each, agent)
        ]
    settings = JsonSettings(document.raw, str(path), document.newline)
    return [
        (
            str(place[1]),
            settings.at(place[:3]).get("matcher"),
            hook["command"],
            {key: hook[key] for key in all_hooks()[agent].text_options if key in hook},
        )
        for place in _our_places(settings, agent)
        if (hook := settings.at(place))
    ]


def hook_setup(project: Project, agent: str, *, undo: bool) -> Setup:
    setup, path = Setup(project, f"hooks-{agent}"), settings_file(project, agent)
    hook = all_hooks()[agent]
    add, remove = (_with_toml, _without_toml) if path.suffix == ".toml" else (_with_json, _without_json)
    wanted = [] if undo else _wanted(agent)
    installed = installed_hooks(project, agent)
    if sorted(installed, key=str) != sorted(wanted, key=str):
        document = decode(bytes_or_none(path) or b"", str(path))
        raw: str | None = document.raw if path.exists() else None
        if installed:
            raw = remove(document, agent, setup, path)
        if wanted:
            setup.receipt.existed = raw is not None
            setup.receipt.blank = None if raw is None or raw.strip() else raw
            raw = add(raw or "", document.newline, wanted, setup, path)
        setup.change(path, None if raw is None else document.encode(raw))
    if hook.trust and not undo:
        setup.notes.append(tr(hook.trust))
    if hook.user_wide and setup.changes:
        setup.notes.append(tr(hook.user_wide))
    return setup


def _wanted(agent: str) -> list[HookEntry]:
    hook, command = all_hooks()[agent], shlex.join([*own_program(), "hook", agent])
    return [
        (event, hook.matchers().get(moment), command, hook.text_options if moment in hook.takes_text_at else {})
        for event, moment in hook.events.items()
    ]


def _is_ours(hook: object, agent: str) -> bool:
    return isinstance(hook, dict) and bool(re.search(rf"""\bcockpit['"]? hook {agent}$""", str(hook.get("command"))))


def _our_places(settings: JsonSettings, agent: str) -> Iterator[Place]:
    events = settings.at(("hooks",))
    for event, groups in events.items() if isinstance(events, dict) else ():
        for index, group in enumerate(groups) if isinstance(groups, list) else ():
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for inner, hook in enumerate(hooks) if isinstance(hooks, list) else ():
                if _is_ours(hook, agent):
                    yield ("hooks", event, index, "hooks", inner)


def _with_json(raw: str, newline: str, wanted: list[HookEntry], setup: Setup, path: Path) -> str:
    if not plain_json(raw).strip():
        setup.receipt.blank = raw if setup.receipt.existed else None
        raw += (newline if raw.strip() else "") + "{}" + newline
    settings = JsonSettings(raw, str(path), newline)
    places: dict[Place, type] = {(): dict, ("hooks",): dict, **{("hooks", each[0]): list for each in wanted}}
    setup.receipt.empty = []
    for place, kind in places.items():
        is_there = not place or place[-1] in (settings.at(place[:-1]) or ())
        if is_there and not isinstance(settings.at(place), kind):
            where = ".".join(map(str, place)) or tr("the file")
            raise CockpitError(tr("`{place}` is not what the agent expects; nothing was changed", place=where), path)
        if is_there and not settings.at(place):
            setup.receipt.empty.append((place, settings.inside(place)))
    for event, matcher, command, options in wanted:
        group = ({"matcher": matcher} if matcher else {}) | {
            "hooks": [{"type": "command", "command": command, **options}]
        }
        if settings.at(("hooks",)) is None:
            settings.append((), {event: [group]}, "hooks")
        elif settings.at(("hooks", event)) is None:
            settings.append(("hooks",), [group], event)
        else:
            settings.append(("hooks", event), group)
    return settings.raw


def _without_json(document: TextFile, agent: str, setup: Setup, path: Path) -> str | None:
    settings = JsonSettings(document.raw, str(path), document.newline)
    were_empty = dict(setup.receipt.empty)
    while place := next(_our_places(settings, agent), None):
        settings.remove(place if len(settings.at(place[:-1])) > 1 else place[:3], were_empty)
    blank = setup.receipt.blank
    if settings.raw.strip().removeprefix((blank or "").strip()).strip() != "{}":
        return settings.raw
    return None if not setup.receipt.existed else settings.raw if blank is None else blank


def _with_toml(raw: str, newline: str, wanted: list[HookEntry], setup: Setup, path: Path) -> str:
    """Edited as text: tomlkit moves tables, adds a last line end, and drops the comment after a removed table."""
    parse_toml(raw, path)
    raw = re.sub(_NO_HOOKS, lambda match: _COMMENTED_OUT + match[0], raw, count=1)
    for hook in wanted:
        fields = zip(("event", "matcher", "command"), hook[:3], strict=True)
        pairs = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields if value]
        raw += newline.join(["", "[[hooks]]", *pairs, ""])
    try:
        tomllib.loads(raw)
    except tomllib.TOMLDecodeError:
        raise CockpitError(tr("write its hooks as [[hooks]] tables, so that more can be added"), path) from None
    return raw


def _without_toml(document: TextFile, agent: str, setup: Setup, path: Path) -> str | None:
    raw = document.raw
    for table in reversed(list(re.finditer(r"(?:\r?\n)?\[\[hooks\]\][ \t]*\r?\n(?:\w+[ \t]*=.*(?:\n|$))+", raw))):
        if f" hook {agent}" in table[0] and _is_ours(parse_toml(table[0], path)["hooks"][0], agent):
            before, after = raw[: table.start()], raw[table.end() :]
            is_joined = before and after and not before.endswith("\n")
            raw = before + (document.newline if is_joined else "") + after
    if "[[hooks]]" not in raw:
        raw = raw.replace(f"{_COMMENTED_OUT}hooks", "hooks", 1)
    return raw if raw or setup.receipt.existed else None
