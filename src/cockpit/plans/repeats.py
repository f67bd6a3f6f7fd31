"""A plan often lists its work twice: in phases, and again as milestones or next steps."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from cockpit.plans.labels import fold

_MOST_LINES_OF_A_WORD = 50
"""A word in more lines than this tells none of them apart."""


class SaidAlready:
    def __init__(self, titles: Iterable[str]) -> None:
        self._lines_with: dict[str, list[int]] = {}
        for line, title in enumerate(titles):
            for word in _words(title):
                self._lines_with.setdefault(word, []).append(line)

    def repeats(self, titles: Sequence[str]) -> bool:
        """Whether at least half of them share half of their words with one line."""
        return bool(titles) and 2 * sum(map(self._has, titles)) >= len(titles)

    def _has(self, title: str) -> bool:
        words = _words(title)
        found = (self._lines_with.get(word, []) for word in words)
        shared = Counter(line for lines in found if len(lines) <= _MOST_LINES_OF_A_WORD for line in lines)
        return 2 * max(shared.values(), default=0) >= max(len(words), 3)


def _words(title: str) -> set[str]:
    """Chinese has no spaces, so each pair of characters is a word."""
    text = fold(title)
    return {word[:6] for word in re.findall(r"[a-z\u00c0-\u04ff]{3,}", text)} | set(
        re.findall(r"(?=([\u3040-\u9fff]{2}))", text)
    )
