"""The person's own `ui.yaml`. It is never read from a project, and YAML is loaded only if the file exists."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cockpit.base.decoding import decode, may_hold, read_bytes, read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import LANGUAGES, set_language, tr
from cockpit.base.plain import Frozen
from cockpit.project.paths import SETTINGS_FILE, Project

if TYPE_CHECKING:
    from yaml import Node

THEMES = ("dark", "light", "terminal")
NOTIFY_FIELDS = ("{title}", "{message}")

_SWITCH = {"true": True, "false": False, "on": True, "off": False, "yes": True, "no": False}
_CHOICES: dict[str, dict[str, object]] = {
    "version": {"1": 1},
    "language": {name: name for name in LANGUAGES},
    "theme": {name: name for name in THEMES},
    "bell": {**_SWITCH},
    "desktop": {**_SWITCH},
}


class Remap(Frozen):
    group: str
    action: str
    presses: tuple[str, ...]
    line: int


class Preferences(Frozen):
    version: int = 1
    language: str | None = None
    theme: str = "dark"
    bell: bool = True
    desktop: bool = True
    notify: tuple[str, ...] = ()
    keys: tuple[Remap, ...] = ()


def own_folder(variable: str, default: str) -> Path:
    """A relative XDG path does not count: it would lead into whatever project is open."""
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "cockpit"


def preferences_file() -> Path:
    return own_folder("XDG_CONFIG_HOME", ".config") / "ui.yaml"


def load_preferences() -> Preferences:
    """It reads YAML's nodes, not its values: those would turn the keys `1`, `~` and `no` into other things."""
    path = preferences_file()
    if not path.exists():
        return Preferences()
    import yaml

    try:
        root = yaml.compose(read_document(path).text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        raise CockpitError(tr("not valid YAML: {cause}", cause=cause), path, mark.line + 1 if mark else 1) from None
    values: dict[str, Any] = {}
    for name, key, node in _pairs(root):
        if name not in (known := [*_CHOICES, "notify", "keys"]):
            raise _refusal(tr("unknown key `{key}`; {hint}", key=name, hint=nearest(name, known)), key)
        if node.value and name in _CHOICES:
            values[name] = _choice(name, node)
        elif node.value:
            values[name] = _command(node) if name == "notify" else _remaps(node)
    return Preferences(**values)


def nearest(word: str, known: Sequence[str]) -> str:
    from cockpit.base.yaml_files import suggestion  # here, since it loads pydantic

    return suggestion(word, known)


def own_language() -> str:
    """The language outside any project: the person's choice, or else their locale's."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return load_preferences().language or ("zh" if locale.startswith("zh") else "en")


def _pairs(node: "Node | None") -> Iterator[tuple[str, "Node", "Node"]]:
    if node is None or not node.value:
        return
    if node.id != "mapping":  # type: ignore[attr-defined]
        raise _refusal(tr("expected `key: value` lines, with a plain colon and a space"), node)
    seen = set()
    for key, child in node.value:
        if (name := _text(key)) in seen:
            raise _refusal(tr("`{key}` is given twice", key=name), key)
        seen.add(name)
        yield name, key, child


def _text(node: "Node") -> str:
    if not isinstance(node.value, str):
        raise _refusal(tr("expected a word here; put signs such as [ and { in quotes"), node)
    return node.value


def _choice(name: str, node: "Node") -> object:
    if (word := _text(node).lower()) not in _CHOICES[name]:
        raise _bad_value(name, node, nearest(word, list(_CHOICES[name])))
    return _CHOICES[name][word]


def _command(node: "Node") -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(node.value) if isinstance(node.value, str) else _words(node))
    except ValueError as error:
        raise _bad_value("notify", node, error) from None
    for index, word in enumerate(words):
        runs = index == 0 or words[index - 1] in ("-c", "-lc", "-ec", "-e")
        if any(name in word for name in NOTIFY_FIELDS) and (runs or word not in NOTIFY_FIELDS):
            raise _refusal(tr("{title} and {message} must be whole arguments; a script reads $COCKPIT_MESSAGE"), node)
    return words


def _words(node: "Node") -> list[str]:
    if isinstance(node.value, str):
        return node.value.split()
    return [_text(each) for each in (node.value if node.id == "sequence" else [node])]  # type: ignore[attr-defined]


def _remaps(node: "Node") -> tuple[Remap, ...]:
    return tuple(
        Remap(group, action, tuple(_words(presses)), key.start_mark.line + 1)
        for group, _, actions in _pairs(node)
        for action, key, presses in _pairs(actions)
    )


def _bad_value(name: str, node: "Node", cause: object) -> CockpitError:
    return _refusal(tr("`{key}` cannot be {value!r}: {cause}", key=name, value=node.value, cause=cause), node)


def _refusal(message: str, node: "Node") -> CockpitError:
    return CockpitError(message, preferences_file(), node.start_mark.line + 1)


_CHINESE = r"""["']?\blanguage["']?\s*:\s*["']?(?i:zh)\b"""


def choose_language(project: Project) -> None:
    """Search the settings' text for it, since parsing them would slow the commands that need nothing else."""
    with suppress(CockpitError):
        if (path := project.root / SETTINGS_FILE).exists():
            data = read_bytes(path)
            lines = decode(data, str(path)).text.split("\n") if may_hold(data.lower(), "zh") else []
            set_language("zh" if any(re.search(_CHINESE, line.partition("#")[0]) for line in lines) else "en")
        else:
            set_language(own_language())
