"""JSON as people and models write it: with comments, a last comma or a Markdown fence around it."""

import re

_STRING = r'("[^"\\]*+(?:\\.[^"\\]*+)*+")'
_NOT_JSON = (
    re.compile(r"()(?:\A\s*```[\w-]*|```\s*\Z)"),
    re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?\*/", re.DOTALL),
    re.compile(rf"{_STRING}|,(?=\s*[\]}}])", re.DOTALL),
)


def plain_json(text: str) -> str:
    """With blanks in the place of those, so that all else stays where it is."""
    for pattern in _NOT_JSON:
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)
    return text
