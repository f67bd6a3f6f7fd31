"""Take the JSON out of an agent's answer, which may be fenced or stand amid prose."""

import json
import re
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')


def last_json_object(answer: str, *keys: str) -> dict[str, Any] | None:
    """The last outermost object that has one of `keys`: a model's drafts come before its answer."""
    decoder = json.JSONDecoder(strict=False)
    found, position = None, 0
    while start := _OBJECT_START.search(answer, position):
        try:
            value, position = decoder.raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        if any(key in value for key in keys):
            found = value
    return found


def line_hint(value: object) -> int | None:
    """A cited line is a hint, which the quote corrects, so any form will do."""
    digits = re.search(r"\d{1,9}", str(value))
    return int(digits[0]) if digits else None
