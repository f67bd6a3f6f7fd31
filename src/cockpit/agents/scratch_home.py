"""A home for one launch, with the user's login and only the chosen part of their settings."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr

_STRING_OR_NOISE = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])')


def link_into(home: Path, real: Path, names: Iterable[str]) -> None:
    """Links, not copies: a token that the program refreshes must be refreshed in the real home."""
    home.mkdir(parents=True, exist_ok=True)
    for name in names:
        if (real / name).exists():
            (home / name).symlink_to(real / name)


def copy_toml_keys(source: Path, target: Path, keys: Iterable[str]) -> None:
    if not source.exists():
        return
    try:
        settings = tomllib.loads(read_document(source).text)
    except tomllib.TOMLDecodeError as error:
        raise CockpitError(tr("not valid TOML: {cause}", cause=error), source) from None
    target.write_text("".join(f"{key} = {_toml(settings[key])}\n" for key in keys if key in settings), "utf-8")


def plain_json(text: str) -> str:
    """With blanks in the place of comments and of a comma after a last item, so that all else stays where it is."""
    for pattern in (_STRING_OR_NOISE, _STRING_OR_LAST_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)
    return text


def read_json_settings(source: Path) -> dict[str, Any]:
    text = plain_json(read_document(source).text if source.exists() else "")
    try:
        return dict(json.loads(text if text.strip() else "{}"))
    except (ValueError, TypeError) as error:
        raise CockpitError(tr("not valid JSON: {cause}", cause=error), source) from None


def copy_json_keys(source: Path, target: Path, keys: Iterable[str]) -> None:
    if settings := read_json_settings(source):
        target.write_text(json.dumps({key: settings[key] for key in keys if key in settings}))


def _toml(value: Any) -> str:
    """A value in TOML's inline form, which for anything but a table is JSON's."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
