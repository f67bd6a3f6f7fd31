"""The private folder of one launch. It can be a home with the user's login and only part of their settings."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.loose_json import plain_json
from cockpit.base.messages import tr


class ScratchFolder:
    """Every `name` is relative to the folder, which goes when the launch ends."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def path(self, name: str) -> str:
        return str(self._root / name)

    def make_folder(self, name: str) -> None:
        (self._root / name).mkdir(parents=True, exist_ok=True)

    def write(self, name: str, text: str) -> None:
        (self._root / name).write_bytes(text.encode(errors="replace"))

    def link(self, name: str, real: Path, entries: Iterable[str]) -> None:
        """Make a folder of links, not copies: a token that the program refreshes must be refreshed in `real`."""
        self.make_folder(name)
        for entry in entries:
            if (real / entry).exists():
                (self._root / name / entry).symlink_to(real / entry)

    def copy_toml(self, source: Path, name: str, keys: Iterable[str]) -> None:
        if source.exists():
            settings = parse_toml(read_document(source).text, source)
            self.write(name, "".join(f"{key} = {_toml(settings[key])}\n" for key in keys if key in settings))

    @staticmethod
    def read_json(source: Path, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """The user's settings, or only `keys` of them."""
        settings = ScratchFolder.parse_json(read_document(source).text if source.exists() else "", source)
        return settings if keys is None else {key: settings[key] for key in keys if key in settings}

    @staticmethod
    def parse_json(text: str, source: Path | str) -> dict[str, Any]:
        try:
            return dict(json.loads(plain_json(text).rstrip() or "{}"))
        except (ValueError, TypeError) as error:
            raise CockpitError(tr("not valid JSON: {cause}", cause=error), source) from None


def parse_toml(text: str, source: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CockpitError(tr("not valid TOML: {cause}", cause=error), source) from None


def _toml(value: Any) -> str:
    """A value in TOML's inline form, which for anything but a table is JSON's."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
