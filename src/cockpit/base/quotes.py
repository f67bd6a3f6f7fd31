"""Find what an agent quoted in the text that it says it read."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate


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
