"""Whether a model's finding is one that the person dismissed, told again in other words."""

import re
from collections.abc import Iterable

from cockpit.project.finding_kinds import FindingKind
from cockpit.runs.model.ledger_entry import LedgerEntry

_WORD = r"[a-z0-9]{3,}|(?=([\u3400-\u9fff]{2}))"
_COMMON = frozenset(
    "the and are not for with that this when from has have but its can does should into than any which".split()  # noqa: SIM905
)
_STEM = 5
_SHORTEST_QUOTE = 8
_GENERAL_KINDS = ("", FindingKind.DEFECT_SHOWN, FindingKind.DEFECT_REPORTED)


def dismissal_of(found: LedgerEntry, dismissed: Iterable[LedgerEntry]) -> LedgerEntry | None:
    return next((each for each in dismissed if _is_same(found, each)), None)


def _is_same(found: LedgerEntry, old: LedgerEntry) -> bool:
    """It must be about the same code. Line numbers are no guide, since lines move."""
    if not (found.is_opinion and old.is_opinion and found.file and found.file == old.file):
        return False
    if found.kind == FindingKind.CRITERION_UNMET:  # the person may since have asked for what they once let go
        return False
    if found.shown and not old.shown:  # the person dismissed an opinion, and this is evidence
        return False
    if found.raised and found.raised == old.raised:  # one answer listed both
        return False
    shared = _shared_words(found.title, old.title)
    if not (found.quote.strip() and old.quote.strip()):
        return shared >= 0.8
    is_same_kind = found.kind == old.kind and found.kind not in _GENERAL_KINDS and found.points <= 2 * old.points
    return _quotes_overlap(found.quote, old.quote) and (is_same_kind or shared >= 1 / 3)


def _quotes_overlap(one: str, other: str) -> bool:
    short, long = sorted(("".join(text.split()) for text in (one, other)), key=len)
    return short == long or (len(short) >= _SHORTEST_QUOTE and short in long)


def _shared_words(one: str, other: str) -> float:
    """As a share of the shorter title."""
    first, second = _stems(one), _stems(other)
    return len(first & second) / max(1, min(len(first), len(second)))


def _stems(title: str) -> set[str]:
    """Chinese has no spaces, so each pair of its characters counts as a word."""
    words = (found[1] or found[0] for found in re.finditer(_WORD, title.lower()))
    return {word.removesuffix("s")[:_STEM] for word in words if word not in _COMMON}
