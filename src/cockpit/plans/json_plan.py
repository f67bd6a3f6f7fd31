"""A plan written in JSON: what it says, and the edits that mark its stories done."""

import json
import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from cockpit.base.decoding import TextFile
from cockpit.plans.fields import criterion, listed_paths
from cockpit.plans.ids import Ids, id_for_position
from cockpit.plans.json_text import JsonLayout, Place, containers, load_json
from cockpit.plans.labels import STORIES_HEADING, Meaning, fold, is_refactoring, meaning_of, priority_of, says_done
from cockpit.plans.model import Criterion, Plan, Story
from cockpit.plans.text_edits import TextEdit, in_the_case_of

Object = dict[str, Any]

_FLAGS = ("passes", "passed", "pass", "done", "complete", "completed", "is done", "is complete", "is completed")
_FLAG_VALUES = ("true", "false", "yes", "no")
_STATUSES = ("status", "state")
_IDS = ("id", "story id", "task id", "key")
_TITLES = ("title", "name", "story", "summary", "feature", "task", "description", "text")
_WORK_LISTS = ("tasks", "features", "items", "requirements", "tickets", "issues")


class JsonPlan:
    def __init__(self, document: TextFile, name: str) -> None:
        self.name = name
        self.layout = JsonLayout(document.raw)
        self.data = load_json(document.text, name)
        self.found = _find_stories(self.data)
        self.top: Object = self.data if isinstance(self.data, dict) else {}
        self.ids = [_id(place, story, position) for position, (place, story) in enumerate(self.found, 1)]

    def plan(self) -> Plan:
        ids = Ids(self.ids)
        line_ends = [end.start() for end in re.finditer(r"\r\n?|\n", self.layout.raw)]
        stories = (
            _story(story, story_id, bisect(line_ends, self.layout.start(place)) + 1, ids)
            for story_id, (place, story) in zip(ids.ids, self.found, strict=True)
        )
        title = _first_text(self.top, ("title", "name", "project", "project name", "feature"))
        return Plan(
            title=title or PurePath(self.name).stem,
            stories=tuple(stories),
            goals="\n".join(_meant(self.top, Meaning.GOALS)) or _first_text(self.top, ("description", "overview")),
            non_goals="\n".join(_meant(self.top, Meaning.NON_GOALS)),
            branch=next(iter(_meant(self.top, Meaning.BRANCH)), None),
        )

    def story_edits(self, index: int) -> list[TextEdit]:
        place, story = self.found[index]
        if key := _flag(story):
            return self._set(place, story, key)
        # A new last member, laid out like the first.
        raw, members = self.layout.raw, list(self.layout.members(place).values())
        indent = raw[self.layout.start(place) + 1 : members[0].key_start]
        colon = raw[members[0].key_end : members[0].start]
        end = max(member.end for member in members)
        return [TextEdit(end, end, f',{indent or colon.partition(":")[2]}"passes"{colon}true')]

    def completion_edits(self) -> list[TextEdit]:
        """A plan with no flag of its own is complete when its stories pass."""
        key = _flag(self.top)
        return self._set((), self.top, key) if key and isinstance(self.top[key], bool | str) else []

    def _set(self, place: Place, owner: Object, key: str) -> list[TextEdit]:
        old = owner[key]
        if _is_done(old):
            return []
        new: object = 1 if type(old) is int else True
        if isinstance(old, str):
            words = (story.get(key) for _, story in self.found)
            usual = in_the_case_of(old, {"false": "true", "no": "yes"}.get(old.lower(), "done"))
            new = next((word for word in words if isinstance(word, str) and says_done(word)), usual)
        member = self.layout.members(place)[key]
        return [TextEdit(member.start, member.end, json.dumps(new, ensure_ascii=False))]


@lru_cache(maxsize=1024)
def _words(key: str | int) -> str:
    """`acceptance criteria` of `acceptanceCriteria` and `acceptance_criteria`."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(key)))


def _keys(owner: Object, names: tuple[str, ...]) -> list[str]:
    by_words = {_words(key): key for key in owner}
    return [by_words[name] for name in names if name in by_words]


def _first_text(owner: Object, names: tuple[str, ...]) -> str:
    values = (owner[key] for key in _keys(owner, names))
    return next((text for value in values if type(value) in (str, int, float) and (text := _clean(value))), "")


def _clean(value: object) -> str:
    """JSON can spell half a surrogate pair, which nothing can store."""
    return str(value).encode(errors="replace").decode().strip()


def _flag(owner: Object) -> str | None:
    """The key that says whether it is done. `passes` always counts; `completed` does not if it is a date or a count."""
    flags = [key for key in _keys(owner, _FLAGS) if key == "passes" or str(owner[key]).lower() in _FLAG_VALUES]
    return next(iter(flags + [key for key in _keys(owner, _STATUSES) if isinstance(owner[key], str)]), None)


def _is_done(value: object) -> bool:
    return says_done(value) if isinstance(value, str) else bool(value)


def _passes(owner: Object) -> bool:
    key = _flag(owner)
    return key is not None and _is_done(owner[key])


def _entries(value: Any) -> list[Any]:
    if isinstance(value, dict) and any(isinstance(child, list) for child in value.values()):
        return [entry for child in value.values() if isinstance(child, list) for entry in child]
    return value if isinstance(value, list) else [value]


def _text(entry: Any) -> str:
    if isinstance(entry, dict):
        named = _first_text(entry, ("criterion", "criteria", "text", "description", "title", "name", "path", "file"))
        return named or "; ".join(f"{_clean(key)}: {_text(value)}" for key, value in entry.items())
    return "" if entry is None else _clean(entry)


def _keys_meaning(owner: Object, meaning: Meaning) -> list[str]:
    return [key for key in owner if meaning_of(_words(key)) is meaning]


def _meant(owner: Object, meaning: Meaning) -> list[str]:
    entries = (entry for key in _keys_meaning(owner, meaning) for entry in _entries(owner[key]))
    return list(filter(None, map(_text, entries)))


def _criteria_keys(story: Object) -> list[str]:
    filled = {key: value for key, value in story.items() if value and isinstance(value, list | dict | str)}
    choices = (_keys_meaning(filled, meaning) for meaning in (Meaning.CRITERIA, Meaning.DONE_WHEN, Meaning.WORK))
    return next(filter(None, choices), [])


def _criteria(story: Object) -> Iterator[Criterion]:
    for key in _criteria_keys(story):
        if isinstance(value := story[key], str):
            value = [re.sub(r"^\s*[-*] ", "", line) for line in value.split("\n")]
        for entry in _entries(value):
            if text := _text(entry):
                yield criterion(text, _passes(story) or (isinstance(entry, dict) and _passes(entry)))


def _id(place: Place, story: Object, position: int) -> str:
    return _first_text(story, _IDS) or (_clean(place[-1]) if isinstance(place[-1], str) else id_for_position(position))


def _story(story: Object, story_id: str, line: int, ids: Ids) -> Story:
    title = " ".join(_first_text(story, _TITLES).split()) or story_id
    needs = (found for value in _meant(story, Meaning.DEPENDS) for found in _needed(value, ids))
    priorities = _meant(story, Meaning.PRIORITY)
    return Story(
        id=story_id,
        title=title,
        criteria=tuple(_criteria(story)),
        passes=_passes(story),
        body=_body(story, title),
        line=line,
        priority=priority_of(priorities[0]) if priorities else None,
        depends_on=tuple(dict.fromkeys(needs)),
        paths=listed_paths(_meant(story, Meaning.PATHS)),
        refactoring=is_refactoring(title, *_meant(story, Meaning.KIND)),
    )


def _needed(value: str, ids: Ids) -> tuple[str, ...]:
    if known := ids.resolve(value):
        return (known,)
    # Beside ids such as `US-001`, a plain word is a package or a remark. Beside ids that are words, it is a mistake.
    alike = value.isdigit() or (" " not in value and value.lower() != "none" and not any(ids.by_number.keys() - {""}))
    return (value,) if alike else ids.mentioned([value])


def _body(story: Object, title: str) -> str:
    """The story's other fields as text, even the unknown ones, since the agent may need them."""
    shown = {*_keys(story, _IDS + _FLAGS + _STATUSES), *_criteria_keys(story)}
    parts = []
    for key, value in story.items():
        meaning = meaning_of(_words(key))
        if key not in shown and value and value != title and meaning not in (Meaning.PRIORITY, Meaning.DEPENDS):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            parts.append(_clean(text if _words(key) == "description" else f"{key}: {text}"))
    return "\n\n".join(parts)


def _find_stories(data: Any) -> list[tuple[Place, Object]]:
    """The objects under the key that is most like a list of stories, wherever that key occurs."""
    families: dict[tuple[int, str], list[tuple[Place, Object]]] = {}
    for place, value in containers(data):
        listed = place and (isinstance(place[-1], int) or re.search(r"\d", place[-1]))
        if listed and isinstance(value, dict) and _first_text(value, _TITLES + _IDS):
            families.setdefault((len(place), _words(place[-2]) if place[1:] else ""), []).append((place, value))

    def score(family: tuple[int, str]) -> tuple[bool, bool, bool, int, int]:
        (depth, key), stories = family, [story for _, story in families[family]]
        stated = any(_meant(story, Meaning.CRITERIA) for story in stories)
        named = bool(STORIES_HEADING.search(key))
        grouping = key in ("epics", "phases", "milestones", "sprints")
        likely = named or stated or key in _WORK_LISTS or any(_flag(story) for story in stories)
        return likely, named and not grouping, stated, -depth - 10 * grouping, len(stories)

    best = max(families, key=score, default=None)
    return families[best] if best and score(best)[0] else []
