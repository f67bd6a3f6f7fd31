"""Story ids: finding one at the start of a line, and those that a dependency line names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cockpit.plans.labels import STORY_WORD, fold

_NUMBER = r"\d{1,9}(?:[.-]\d{1,9}){0,5}"
_CODE = (
    rf"[^\W\d_]{{1,12}}(?:[-_‑－][A-Z][A-Z0-9]{{0,15}}){{0,3}}[-_‑－.]?[A-Z]?{_NUMBER}(?:[.-]?[a-zA-Z](?![a-zA-Z])\d?)?"
)
_CLOSE = r"[\])】）*_`]*"
_SEPARATOR = r"\s*(?:[:：—–、|·]|[.)．-](?!\d))"
_END = r"(?![a-zA-Z0-9])"
_SECTION = r"(?:\d[\d.]*\s+)?"
_STORY = r"(?i:(?:user )?story|(?:用户)?故事)"
_WORDS = r"[^\W\d_]{1,20}(?: [^\W\d_]{1,20}){0,2}"
_IDS = [
    # 3.1 Story US-001: Title
    re.compile(
        rf"{_SECTION}(?:(?:{_STORY}|(?i:task))[:：]?\s+)?[\[【(]?(?P<id>{_CODE}){_END}{_CLOSE}(?:{_SEPARATOR}|\s|$)"
    ),
    # Historia de usuario 1.2 - Title
    re.compile(rf"{_SECTION}(?P<id>{_WORDS} #?[A-Z]?{_NUMBER}[a-z]?){_END}{_CLOSE}(?:{_SEPARATOR}|\s*$|\s(?=[(（]))"),
    # Story 1.2 Title
    re.compile(rf"(?P<id>{_STORY} ?#?{_NUMBER})\s"),
    # 故事一：标题, Story A: Title
    re.compile(rf"(?P<id>[^\W\d_]{{1,4}}[一二三四五六七八九十]+|{_STORY} [A-Z]){_CLOSE}{_SEPARATOR}"),
    # 1.2 Title
    re.compile(rf"(?P<id>{_NUMBER}){_CLOSE}(?:{_SEPARATOR}|\s)"),
]
_DECORATION = re.compile(r"(?:[\W_]{0,9}?\[(?:[xX]|[A-Z ]{4,12})\](?!\())?[\W_]*")
_MENTION = re.compile(
    rf"(?<![A-Za-z0-9])(?:(?:(?i:user )?(?i:story|task) #?)?(?:[A-Za-z]+[-_]?){{0,3}}{_NUMBER}[a-z]?){_END}"
)
_RANGE = re.compile(r"\s*(?:\.{2,3}|…|[~–至到]|to|through|thru)\s*")
_NOTHING = re.compile(r"(?:none|no|n a|nothing|aucune?|ninguna|keine|нет)\b|无|沒有|没有|なし|없")
_OTHER_WAY = re.compile(r"\b(?:blocks|unblocks|enables|before|parallel|independent)\b", re.I)


@dataclass(frozen=True)
class Named:
    id: str
    title: str

    @cached_property
    def prefix(self) -> str:
        """`us` of `US-001`, `story` of `Story 1.2`, and nothing of `3.1`."""
        return fold(re.sub(r"(?:\d|[一二三四五六七八九十]+$| [A-Z]$).*", "", self.id))

    @property
    def says_story(self) -> bool:
        return bool(STORY_WORD.fullmatch(self.prefix))


def split_id(text: str) -> Named | None:
    """`US-001` and `Log in` of `✅ **[US-001] Log in**`."""
    start = next(_DECORATION.finditer(text)).end()
    found = next(filter(None, (pattern.match(text, start, start + 200) for pattern in _IDS)), None)
    if not found:
        return None
    title = text[found.end() :].strip()
    for bold in ("**", "__"):
        if text[: found.end()].count(bold) % 2:
            title = title.replace(bold, "", 1)
    return Named(found["id"], title.strip().lstrip(":：—–").strip())


def id_for_position(position: int) -> str:
    """The id of a story that has none of its own. The first position is 1."""
    return f"US-{position:03}"


def id_key(story_id: str) -> str:
    """The same for `US-001`, `us-1` and `US1`."""
    parts = re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", story_id).casefold())
    return " ".join(part.lstrip("0") or "0" for part in parts)


class Ids:
    """The ids of one plan, for resolving what its stories say they depend on."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = list(ids)
        self.by_key = {id_key(story_id): story_id for story_id in ids}
        for story_id in ids:
            if (short := _MENTION.match(story_id)) and short[0] != story_id:  # `S02` of `S02-log-in`
                self.by_key.setdefault(id_key(short[0]), story_id)
        self.prefixes = {Named(story_id, "").prefix for story_id in ids}
        self.by_number: dict[str, list[str]] = {}
        for key, story_id in self.by_key.items():
            self.by_number.setdefault(re.sub(r"^\D+", "", key), []).append(story_id)

    def resolve(self, mention: str) -> str | None:
        if mention in self.ids:
            return mention
        key = id_key(mention)
        bare = re.sub(r"^(?:user )?(?:story|task) ", "", key)
        numbered = self.by_number.get(bare, [])
        return self.by_key.get(key) or self.by_key.get(bare) or (numbered[0] if len(numbered) == 1 else None)

    def mentioned(self, values: Iterable[str]) -> tuple[str, ...]:
        """The ids that the values name. An id that no story has is kept, so that it gets reported."""
        return tuple(dict.fromkeys(story_id for value in values for story_id in self._in_prose(value)))

    def _in_prose(self, value: str) -> list[str]:
        value = _OTHER_WAY.split(unicodedata.normalize("NFKC", value[:2000]))[0]
        if _NOTHING.match(fold(value)):
            return []
        value = re.sub(r"(?<=\d)\s*\([^()]*\)", "", value)
        other_words = re.sub(r"(?i)\b(?:stor(?:y|ies)|tasks?|and|to)\b|故事|任务", "", value)
        only_numbers = not re.search(r"[^\W\d]", other_words)
        found: list[str] = []
        last_end = 0
        for mention in _MENTION.finditer(value):
            prefix = Named(mention[0], "").prefix
            in_range = bool(found and _RANGE.fullmatch(value[last_end : mention.start()]))
            listed = bool(found and value[last_end : mention.start()].strip() in (",", "/", "、"))
            story_id = self.resolve(mention[0]) if prefix or only_numbers or in_range or listed else None
            if story_id and in_range and found[-1] in self.ids:
                found += self.ids[self.ids.index(found[-1]) + 1 : self.ids.index(story_id)]
            if story_id or (prefix and prefix in self.prefixes):
                found.append(story_id or mention[0])
                last_end = mention.end()
        return found
