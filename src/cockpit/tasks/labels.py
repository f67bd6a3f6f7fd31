"""A task's priority and tags, as people write them in front matter. Listing must not wait for a YAML parser."""

import re
import unicodedata
from typing import NamedTuple

from cockpit.base.front_matter import split_front_matter

_ENTRY = re.compile(
    r"""^["']?(?:(?P<priority>priority|prio|优先级|優先級)|tags?|labels?|标签|標籤)["']?[ \t]*[:：]"""
    r"(?P<value>.*(?:\n(?:[ \t]+.*|- .*|#.*|(?=\n)))*)\n?",
    re.IGNORECASE | re.MULTILINE,
)
_ITEM = re.compile(r"""[ \t]*(?:-[ \t]+)?(?:"([^"\n]*)"|'([^'\n]*)'|([^,，、;；\[\]\n]+))""")
_COMMENT = re.compile(r"(?:^|(?<=\s))#\s.*")
_NOTHING = ("", "~", "null", "none", ">", "|", ">-", "|-")
_RANK_WORDS = (
    "critical urgent blocker highest asap 紧急 緊急 最高 极高 特急",
    "high hi h important major must 高 重要 较高",
    "medium med mid m normal moderate should 中 中等 普通 一般 正常",
    "low lo l minor could 低 较低 次要",
    "lowest trivial someday 最低 极低",
)
_RANKS = {word: rank for rank, words in enumerate(_RANK_WORDS) for word in words.split()}
_RANKS |= {"very high": 0, "very low": 4}
_NUMBERED = re.compile(r"p?[ -]?(\d{1,9})(?!\d)")


class Labels(NamedTuple):
    priority: str = ""
    """As written."""
    rank: int | None = None
    """0 is the most urgent. None with no priority, or with a word that says nothing about order."""
    tags: tuple[str, ...] = ()


_NONE = Labels()


def labels_of(text: str) -> Labels:
    if not text[:20].lstrip().startswith("---"):
        return _NONE
    priority = ""
    tags: dict[str, str] = {}
    for entry in _ENTRY.finditer(split_front_matter(text)[0]):
        items = _items(entry["value"])
        if entry["priority"]:
            priority = priority or next(iter(items), "")
        else:
            # `#api #ui` is how Obsidian's users write two tags.
            for name in filter(None, (name.lstrip("#").strip() for item in items for name in item.split(" #"))):
                tags.setdefault(name.casefold(), name)
    return Labels(priority, rank_of(priority), tuple(tags.values()))


def shown_priority(labels: Labels) -> str:
    """A bare number would pass for a count."""
    return f"P{labels.priority}" if labels.priority.isdigit() else labels.priority


def without_labels(front_matter: str) -> str:
    return _ENTRY.sub("", front_matter)


def rank_of(priority: str) -> int | None:
    """`high`, `P1`, `1` and `高` are all 1."""
    plain = unicodedata.normalize("NFKC", priority).casefold().replace("优先级", "")
    words = re.findall(r"[^\W_]+", plain)
    if numbered := _NUMBERED.match(" ".join(words)):
        return int(numbered[1])
    return next((_RANKS[word] for word in (" ".join(words[:2]), *words[:1]) if word in _RANKS), None)


def _items(value: str) -> list[str]:
    found = ["".join(groups).strip() for groups in _ITEM.findall(_COMMENT.sub("", value))]
    if len(found) == 1 and not value.lstrip().startswith(("[", "-")):  # a comma string in quotes
        found = [item.strip() for item in re.split("[,，、]", found[0])]
    return [item for item in found if item.casefold() not in _NOTHING]
