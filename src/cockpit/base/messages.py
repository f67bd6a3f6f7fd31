"""The message catalogue. The English text is the key; `zh/*.json` holds the Chinese, a file per area."""

import json
from collections.abc import Iterable
from functools import cache

LANGUAGES = ("en", "zh")

_language = "en"


def set_language(name: str) -> None:
    global _language
    _language = name


def language() -> str:
    return _language


def tr(message: str, /, **values: object) -> str:
    """`message` in the current language, with `{name}` filled in. Values are never read as a format."""
    template = catalogue(_language).get(message, message)
    return template.format(**values) if values else template


def trn(one: str, many: str, count: float, /, **values: object) -> str:
    """`tr` for a message that holds `{count}`. The catalogue needs only the `many` form."""
    return tr(one if count == 1 and _language == "en" else many, count=count, **values)


def comma_list(names: Iterable[str]) -> str:
    """For a message that offers choices, of which there may be none."""
    return ", ".join(names) or tr("none")


def translatable(message: str, /) -> str:
    """Mark a constant for the catalogue; whoever shows it calls `tr`."""
    return message


@cache
def catalogue(name: str) -> dict[str, str]:
    from pathlib import Path  # not at the top: the hook before a tool call loads this module, and never needs it

    files = sorted((Path(__file__).parent / name).glob("*.json"))
    return {key: text for file in files for key, text in json.loads(file.read_bytes()).items()}
