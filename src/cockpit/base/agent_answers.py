"""Read an agent's answer: take the JSON out of its prose, and find what it quotes in the text that it says it read."""

import json
import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate
from typing import Any

_OBJECT_START = re.compile(r'\{\s*"')


def last_json_object(answer: str, *keys: str) -> dict[str, Any] | None:
    """The last outermost object that has one of `keys`. None if it is broken, since earlier ones are drafts."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_unambiguous)
    found, position, broken_from = None, 0, len(answer)
    while start := _OBJECT_START.search(answer, position):
        try:
            value, position = decoder.raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            position, broken_from = start.end(), min(broken_from, start.start())
            continue
        if any(key in value for key in keys):
            found, broken_from = value, len(answer)
    return None if any(re.search(rf'"{re.escape(key)}"\s*:', answer[broken_from:]) for key in keys) else found


def line_hint(value: object) -> int | None:
    """The first number in `value`. That is enough, since the quote decides which line is meant."""
    digits = re.search(r"\d{1,9}", str(value))
    return int(digits[0]) if digits else None


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a key that is given twice, JSON keeps the last value and drops the other unseen."""
    kept = dict(pairs)
    if any(value is not kept[key] and value != kept[key] for key, value in pairs):
        raise ValueError
    return kept


def find_quote(text: str, quote: str, near: int | None = None) -> int | None:
    """The line where `quote` starts (the one nearest to `near`), or None. White space does not count."""
    wanted = _squeeze(quote)
    if not wanted:
        return None
    lines = [_squeeze(line) for line in text.split("\n")]
    ends = list(accumulate(map(len, lines)))
    found = [bisect_right(ends, match.start()) + 1 for match in re.finditer(re.escape(wanted), "".join(lines))]
    return min(found, key=lambda line: abs(line - (near or 0)), default=None)


def _squeeze(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())
