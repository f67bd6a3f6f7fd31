"""A plan with one JSON object on each line, as beads keeps its issues."""

import re
from pathlib import PurePath
from typing import Any, NamedTuple

from cockpit.base.decoding import TextFile
from cockpit.base.errors import CockpitError
from cockpit.base.loose_json import plain_json
from cockpit.plans.aside import Aside
from cockpit.plans.fields import Body, criterion, criterion_of
from cockpit.plans.json_plan import json_item, keys_meaning, storable
from cockpit.plans.json_text import JsonLayout, load_json
from cockpit.plans.labels import Meaning
from cockpit.plans.model import Plan
from cockpit.plans.rows import read_rows
from cockpit.plans.text_edits import TextEdit
from cockpit.plans.work_items import WorkItem

_BOOKKEEPING = re.compile(r"_.*|.*_(?:at|by|count|level|size|hash|repo|path)|owner|assignee|dependencies")


class _Issue(NamedTuple):
    fields: dict[str, Any]
    line: int
    start: int
    text: str

    def linked(self, kind: str) -> list[str]:
        values = (self.fields[key] for key in keys_meaning(self.fields, Meaning.DEPENDS))
        listed = [link for links in values if isinstance(links, list) for link in links]
        typed = (link if isinstance(link, dict) else {"depends_on_id": link} for link in listed)
        return [storable(link.get("depends_on_id")) for link in typed if link.get("type", "blocks") == kind]


class IssueLines:
    def __init__(self, document: TextFile, name: str) -> None:
        self.name = name
        self._left_out: list[int] = []
        by_id: dict[str, _Issue] = {}
        for number, line in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", plain_json(document.raw)), 1):
            fields = load_json(line[1], name, number) if line[1].strip() else None
            if isinstance(fields, dict) and "id" in fields:
                by_id[storable(fields["id"])] = _Issue(fields, number, line.start(), line[1])  # the last line counts
            elif fields is not None:
                self._left_out.append(number)
        self._issues = {key: issue for key, issue in by_id.items() if issue.fields.get("status") != "tombstone"}
        self.ids = list(self._issues)
        self._children: dict[str, list[str]] = {}
        for issue_id in self.ids:
            self._children.setdefault(self._parent(issue_id) or "", []).append(issue_id)

    def heading(self) -> Plan:
        """The plan without its stories."""
        return Plan(title=PurePath(self.name).stem, stories=(), left_out=tuple(self._left_out))

    def items(self) -> list[WorkItem]:
        return list(map(self._item, self.ids))

    def story_edits(self, index: int) -> list[TextEdit]:
        issue = self._issues[self.ids[index]]
        members = JsonLayout(issue.text).members(())
        if status := members.get("status"):
            return [TextEdit(issue.start + status.start, issue.start + status.end, '"closed"')]
        end = issue.start + max(member.end for member in members.values())
        return [TextEdit(end, end, ',"status":"closed"')]

    def completion_edits(self) -> list[TextEdit]:
        return []

    def _item(self, issue_id: str) -> WorkItem:
        issue = self._issues[issue_id]
        fields = {key: value for key, value in issue.fields.items() if not _BOOKKEEPING.fullmatch(key)}
        item = json_item(fields, issue_id, issue.line, self._needs(issue_id))
        story, aside = item.story, item.aside
        if not (story.criteria or story.passes):
            try:
                body = Body(read_rows(storable(fields.get("description") or ""), self.name), self.name)
            except CockpitError as error:
                raise CockpitError(error.message, self.name, issue.line) from None
            listed = tuple(map(criterion_of, body.stated_criteria or body.checklist()))
            story = story.model_copy(update={"criteria": listed or (criterion(story.title),)})
        if issue.fields.get("status") in ("draft", "pinned"):
            aside = Aside.DEFERRED
        if aside is Aside.BLOCKED and story.depends_on:
            aside = None
        if issue.fields.get("issue_type") == "epic" and not story.passes:
            aside = aside or Aside.EPIC
        return item._replace(story=story, aside=aside, parent=self._parent(issue_id))

    def _parent(self, issue_id: str) -> str | None:
        return next((other for other in self._issues[issue_id].linked("parent-child") if other in self._issues), None)

    def _is_epic(self, issue_id: str) -> bool:
        """One that has parts."""
        return self._issues[issue_id].fields.get("issue_type") == "epic" and issue_id in self._children

    def _needs(self, issue_id: str) -> tuple[str, ...]:
        """An issue also waits for what its parent waits for. An open epic stands for its parts."""
        parent = self._parent(issue_id)
        blockers = [other for each in (issue_id, parent) if each for other in self._issues[each].linked("blocks")]
        needs = [
            other for other in dict.fromkeys(blockers) if other in self._issues and other not in (parent, issue_id)
        ]
        for other in needs:
            if self._is_epic(other) and self._issues[other].fields.get("status") != "closed":
                needs += [child for child in self._children[other] if child not in needs and child != issue_id]
        siblings = set(self._children.get(parent, ())) - set(self._issues[issue_id].linked("blocks")) if parent else ()
        return tuple(other for other in needs if not self._is_epic(other) and other not in siblings)
