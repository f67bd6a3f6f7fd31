"""The settings of a configuration file as a flat list, whatever its format."""

import configparser
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

import yaml

from cockpit.languages import all_languages
from cockpit.languages.common.source_file import SourceFile

_MAX_VALUES = 20_000
"""YAML's aliases can make a small file stand for billions."""
_INI_NAME = re.compile(r".*\.(?:ini|cfg)|\.?\w+rc|\.flake\d")


@dataclass(frozen=True, eq=False)
class ConfigEntry:
    source: SourceFile
    section: tuple[str, ...]
    """The keys that lead to it."""
    key: str
    value: object
    table: Mapping[str, object]
    """It, and the entries beside it."""

    @cached_property
    def values(self) -> list[str]:
        """Its one value, or all that its lists and tables hold."""
        found: list[str] = []
        pending = [self.value]
        for _ in range(_MAX_VALUES):
            if not pending:
                break
            value = pending.pop()
            if isinstance(value, dict):
                pending += [part for pair in reversed(value.items()) for part in reversed(pair)]
            elif isinstance(value, list):
                pending += reversed(value)
            else:
                found.append(str(value).lower() if isinstance(value, bool) else str(value))
        return found

    def line(self, holding: str = "") -> int:
        """Where to show it, or the part of its value that holds a text. The parsers keep no positions."""
        text, position = self.source.without_comments, 0
        for key in (*self.section, self.key):
            as_key = re.compile(rf"(?<![\w-]){re.escape(key)}(?=[\"']?\s{{0,9}}[+=:.\]>])")
            position = found.start() if (found := as_key.search(text, position)) else position
        return self.source.line_at(max(position, self.source.text.find(holding, position)))


def read_entries(source: SourceFile) -> list[ConfigEntry] | None:
    """None for a script, or a format that has no parser here. Raises `ValueError` for a broken file."""
    try:
        data = _parse(source) if source.text.strip() else {}
    except (yaml.YAMLError, configparser.Error, RecursionError) as error:
        raise ValueError(source.path) from error
    return None if data is None else list(filter(None, islice(_walk(source, data), _MAX_VALUES)))


def _parse(source: SourceFile) -> object:
    name, text = PurePosixPath(source.path).name, source.text
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith((".yml", ".yaml")):
        return list(yaml.load_all(text, yaml.BaseLoader))  # builds only strings, lists and dicts
    if _INI_NAME.fullmatch(name):
        parser = configparser.ConfigParser(
            interpolation=None, strict=False, inline_comment_prefixes=("#",), default_section=""
        )
        # A file named `...rc` may as well be JSON.
        with suppress(*[configparser.MissingSectionHeaderError] if name.endswith("rc") else []):
            parser.read_string(text)
            return {section: dict(parser[section]) for section in parser.sections()}
    found = (language.read_config(source.path, text) for language in all_languages())
    return next((data for data in found if data is not None), None)


def _walk(source: SourceFile, data: object) -> Iterator[ConfigEntry | None]:
    """Gives None for each item of a list, so that the caller's limit counts those too."""
    pending: list[tuple[tuple[str, ...], object]] = [((), data)]
    while pending:
        section, value = pending.pop()
        if isinstance(value, list):
            pending += [(section, item) for item in reversed(value)]
            yield from (None for _ in value)
        elif isinstance(value, dict):
            yield from (ConfigEntry(source, section, key, item, value) for key, item in value.items())
            pending += [((*section, key), item) for key, item in reversed(value.items())]
