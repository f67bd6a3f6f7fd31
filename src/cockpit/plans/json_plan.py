"""A plan written in JSON: what it says, and the edits that mark its stories done."""

import json
import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from cockpit.base.decoding import TextFile
from cockpit.base.loose_json import plain_json
from cockpit.plans.aside import Aside
from cockpit.plans.fields import criterion, listed_paths
from cockpit.plans.ids import Ids, id_for_position
from cockpit.plans.json_text import JsonLayout, Place, containers, load_json
from cockpit.plans.labels import STORIES_HEADING, Meaning, fold, is_refactoring, meaning_of, priority_of, says_done
from cockpit.plans.model import Criterion, Plan, Story
from cockpit.plans.statuses import aside_by_status
from cockpit.plans.text_edits import TextEdit, in_the_case_of
from cockpit.plans.work_items import WorkItem

Object = dict[str, Any]

_FLAGS = ("passes", "passed", "pass", "done", "complete", "completed", "is done", "is complete", "is completed")
_FLAG_VALUES = ("true", "false", "yes", "no")
_STATUSES = ("status", "state")
_IDS = ("id", "story id", "task id", "key")
_TITLES = ("title", "name", "story", "summary", "feature", "task", "description", "text")
_SUBTASKS = ("subtasks", "sub tasks")
_WORK_LISTS = ("tasks", "features", "items", "requirements", "tickets", "issues")


class JsonPlan:
    def __init__(self, document: TextFile, name: str) -> None:
        self.name = name
        self.layout = JsonLayout(plain_json(document.raw))
        self.data = load_json(TextFile(self.layout.raw).text, name)
        self.found = _find_stories(self.data)
        self.top: Object = self.data if isinstance(self.data, dict) else {}
        self.ids = [_id(place, story, position) for position, (place, story) in enumerate(self.found, 1)]
        self.tags = [_tag(place) for place, _ in self.found]
        """Task Master keeps a list of tasks under each tag, and numbers each from 1."""
        if len(set(self.tags)) > 1:
            self.ids = [f"{tag}:{story_id}" for tag, story_id in zip(self.tags, self.ids, strict=True)]

    def heading(self) -> Plan:
        """The plan without its stories."""
        title = _first_text(self.top, ("title", "name", "project", "project name", "feature"))
        return Plan(
            title=title or PurePath(self.name).stem,
            stories=(),
            goals="\n".join(_meant(self.top, Meaning.GOALS)) or _first_text(self.top, ("description", "overview")),
            non_goals="\n".join(_meant(self.top, Meaning.NON_GOALS)),
            branch=next(iter(_meant(self.top, Meaning.BRANCH)), None),
        )

    def items(self) -> list[WorkItem]:
        by_tag: dict[str, list[str]] = {}
        for tag, story_id in zip(self.tags, self.ids, strict=True):
            by_tag.setdefault(tag, []).append(story_id)
        prefixes = {tag: f"{tag}:" if len(by_tag) > 1 else "" for tag in by_tag}
        ids = {tag: Ids([each.removeprefix(prefixes[tag]) for each in by_tag[tag]]) for tag in by_tag}
        line_ends = [end.start() for end in re.finditer(r"\r\n?|\n", self.layout.raw)]
        items = []
        for story_id, tag, (place, story) in zip(self.ids, self.tags, self.found, strict=True):
            needs = (found for value in _meant(story, Meaning.DEPENDS) for found in _needed(value, ids[tag]))
            line = bisect(line_ends, self.layout.start(place)) + 1
            items.append(json_item(story, story_id, line, tuple(prefixes[tag] + each for each in dict.fromkeys(needs))))
        return items

    def story_edits(self, index: int) -> list[TextEdit]:
        place, story = self.found[index]
        parts = (((*place, *inner), part, _flag(part)) for inner, part in _subtasks(story) if not _aside(part))
        edits = [edit for inner, part, flag in parts if flag for edit in self._set(inner, part, flag)]
        if key := _flag(story):
            return edits + self._set(place, story, key)
        # A new last member, laid out like the first.
        raw, members = self.layout.raw, list(self.layout.members(place).values())
        indent = raw[self.layout.start(place) + 1 : members[0].key_start]
        indent = re.sub(r"(?s).*?(?=\r?\n[^\n]*\Z)", "", indent, count=1)
        colon = raw[members[0].key_end : members[0].start]
        end = max(member.end for member in members)
        return [*edits, TextEdit(end, end, f',{indent or colon.partition(":")[2]}"passes"{colon}true')]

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
    return next((text for value in values if type(value) in (str, int, float) and (text := storable(value))), "")


def storable(value: object) -> str:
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
        return named or "; ".join(f"{storable(key)}: {_text(value)}" for key, value in entry.items())
    return "" if entry is None else storable(entry)


def keys_meaning(owner: Object, meaning: Meaning) -> list[str]:
    return [key for key in owner if meaning_of(_words(key)) is meaning]


def _meant(owner: Object, meaning: Meaning) -> list[str]:
    entries = (entry for key in keys_meaning(owner, meaning) for entry in _entries(owner[key]))
    return list(filter(None, map(_text, entries)))


def _aside(story: Object) -> Aside | None:
    statuses = (story[key] for key in _keys(story, _STATUSES) if isinstance(story[key], str))
    aside = None if _passes(story) else next(filter(None, map(aside_by_status, statuses)), None)
    return None if aside is Aside.BLOCKED and _meant(story, Meaning.DEPENDS) else aside  # it only waits its turn


def _subtasks(story: Object) -> list[tuple[Place, Object]]:
    lists = (key for key in _keys(story, _SUBTASKS) if isinstance(story[key], list))
    return [((key, index), part) for key in lists for index, part in enumerate(story[key]) if isinstance(part, dict)]


def _criteria_keys(story: Object) -> list[str]:
    filled = {key: value for key, value in story.items() if value and isinstance(value, list | dict | str)}
    choices = [keys_meaning(filled, meaning) for meaning in (Meaning.CRITERIA, Meaning.DONE_WHEN)]
    if not _subtasks(story):
        choices += [keys_meaning(filled, Meaning.WORK), _keys(filled, ("test strategy",))]
    return next(filter(None, choices), [])


def _criteria(story: Object) -> Iterator[Criterion]:
    for key in _criteria_keys(story):
        if isinstance(value := story[key], str):
            value = [
                re.sub(r"^\s*(?:[-*]|\d+\.) (?:\[.\] )?", "", line) for line in value.split("\n") if line[:2] != "##"
            ]
        for entry in _entries(value):
            if text := _text(entry):
                yield criterion(text, _passes(story) or (isinstance(entry, dict) and _passes(entry)))
    for _, part in _subtasks(story):
        if not _aside(part):
            text = ": ".join(
                dict.fromkeys(filter(None, (_first_text(part, _TITLES), _first_text(part, ("description",)))))
            )
            done = _passes(story) or _passes(part)
            yield criterion(text or _text(part), done).model_copy(update={"judged": not done})


def _tag(place: Place) -> str:
    """Nothing, unless the story lies at `TAG.tasks[N]`."""
    return storable(place[0]) if len(place) == 3 and isinstance(place[0], str) and place[1] == "tasks" else ""


def _id(place: Place, story: Object, position: int) -> str:
    return _first_text(story, _IDS) or (
        storable(place[-1]) if isinstance(place[-1], str) else id_for_position(position)
    )


def json_item(story: Object, story_id: str, line: int, needs: tuple[str, ...]) -> WorkItem:
    title = " ".join(_first_text(story, _TITLES).split()) or story_id
    priorities = _meant(story, Meaning.PRIORITY)
    parts = (
        json_item(part, f"{story_id}.{_first_text(part, _IDS) or number}", line, tuple(_meant(part, Meaning.DEPENDS)))
        for number, (_, part) in enumerate(_subtasks(story), 1)
    )
    read = Story(
        id=story_id,
        title=title,
        criteria=tuple(_criteria(story)),
        passes=_passes(story),
        body=_body(story, title),
        line=line,
        priority=priority_of(priorities[0]) if priorities else None,
        depends_on=tuple(other for other in needs if other != story_id or not _subtasks(story)),
        paths=listed_paths(_meant(story, Meaning.PATHS)),
        refactoring=is_refactoring(title, *_meant(story, Meaning.KIND)),
    )
    aside, priority = _aside(story), next(iter(priorities), "")
    return WorkItem(read, aside, tuple(parts), priority=priority, adds_text=not (aside or read.passes))


def _needed(value: str, ids: Ids) -> tuple[str, ...]:
    if known := ids.resolve(value) or (re.fullmatch(r"\d+\.\d+", value) and ids.resolve(value.partition(".")[0])):
        return (known,)
    # Beside ids such as `US-001`, a plain word is a package or a remark. Beside ids that are words, it is a mistake.
    alike = value.isdigit() or (" " not in value and value.lower() != "none" and not any(ids.by_number.keys() - {""}))
    return (value,) if alike else ids.mentioned([value])


def _body(story: Object, title: str) -> str:
    """The story's other fields as text, even the unknown ones, since the agent may need them."""
    shown = {
        *_keys(story, _IDS + _FLAGS + _STATUSES),
        *_criteria_keys(story),
        *(place[0] for place, _ in _subtasks(story)),
    }
    parts = []
    for key, value in story.items():
        meaning = meaning_of(_words(key))
        if key not in shown and value and value != title and meaning not in (Meaning.PRIORITY, Meaning.DEPENDS):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            parts.append(storable(text if _words(key) == "description" else f"{key}: {text}"))
    return "\n\n".join(parts)


def _find_stories(data: Any) -> list[tuple[Place, Object]]:
    """The objects under the key that is most like a list of stories, wherever that key occurs."""
    families: dict[tuple[int, str], list[tuple[Place, Object]]] = {}
    for place, value in containers(data):
        listed = place and (isinstance(place[-1], int) or re.search(r"\d", place[-1]))
        is_subtask = len(place) > 3 and _words(place[-2]) in _SUBTASKS
        if listed and not is_subtask and isinstance(value, dict) and _first_text(value, _TITLES + _IDS):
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
