"""Small replacements in a text, which leave every other character as it is."""

from collections.abc import Iterable
from typing import NamedTuple


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str


def apply_edits(raw: str, edits: Iterable[TextEdit]) -> str:
    parts, position = [], 0
    for edit in sorted(set(edits)):
        parts += [raw[position : edit.start], edit.text]
        position = edit.end
    return "".join(parts) + raw[position:]


def in_the_case_of(old: str, word: str) -> str:
    return word.upper() if old.isupper() else word.capitalize() if old[:1].isupper() else word
