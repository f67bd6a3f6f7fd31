"""A plan written in Markdown: what it says, and the edits that mark its stories done."""

import re
from pathlib import PurePath

from cockpit.plans.edits import Edit, in_the_case_of
from cockpit.plans.fields import Body, criterion_of, listed_paths
from cockpit.plans.ids import Ids
from cockpit.plans.model import Plan, Story
from cockpit.plans.outline import Candidate, find_stories
from cockpit.plans.rows import BOX, Row, read_rows
from cockpit.plans.words import Meaning, is_refactoring, meaning_of, priority_of, says_done
from cockpit.text.decoding import Document
from cockpit.text.front_matter import split_front_matter

STORY_DONE = "**Status:** done"
PLAN_COMPLETE = "**Status:** complete"

_PRIORITY_IN_TITLE = re.compile(r"[(\[（【]\s*(?:(?:priority|优先级)\s*[:：]?\s*([^)\]）】]+)|(P\d))\s*[)\]）】]", re.I)
_DONE_IN_TITLE = re.compile(r"[✅✔✓☑]|[(\[（【]\s*(?:done|completed?|已?完成)\s*[)\]）】]", re.I)


class MarkdownPlan:
    def __init__(self, document: Document, name: str) -> None:
        self.document = document
        self.name = name
        self.lines = document.text.split("\n")
        self.starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", document.raw))]
        self.rows = read_rows(document.text, name)
        self.found = find_stories(self.rows, name)
        inside = {line for story in self.found for line in range(story.head.line, story.end)}
        self.outside = [row for row in self.rows if row.line not in inside]
        first = self.found[0].head.line if self.found else len(self.lines)
        self.title = next((row for row in self.rows if row.kind == "heading" and row.line < first), None)

    def plan(self) -> Plan:
        ids = Ids([story.named.id for story in self.found])
        return Plan(
            title=self.title.text if self.title else PurePath(self.name).stem,
            stories=tuple(self._story(story, ids) for story in self.found),
            goals=self.text_under(Meaning.GOALS),
            non_goals=self.text_under(Meaning.NON_GOALS),
            branch=self._branch(),
        )

    def story_edits(self, index: int) -> list[Edit]:
        story = self.found[index]
        if boxes := _boxes(story):
            return [self._tick(row) for row in boxes if not row.ticked]
        if status := story.body.fields(Meaning.STATUS):
            return self._set_value(*status[0], "done")
        head = story.head
        if head.kind == "cells":
            start = self.starts[head.line] + self.lines[head.line].index(head.cells[0].partition("|")[0])
            return [Edit(start, start, "[x] ")]
        margin = self.lines[head.line].partition(head.text)[0] if head.kind != "heading" else ""
        return [self._line_after(head, re.sub(r"[^\s>]", " ", margin) + STORY_DONE)]

    def completion_edits(self) -> list[Edit]:
        if status := Body(self._preamble(), self.name).fields(Meaning.STATUS):
            return self._set_value(*status[0], "complete")
        if self.title:
            return [self._line_after(self.title, PLAN_COMPLETE)]
        start = self.starts[self.rows[0].line - (self.rows[0].kind == "code" and self.rows[0].line > 0)]
        return [Edit(start, start, PLAN_COMPLETE + self.document.newline * 2)]

    def text_under(self, meaning: Meaning) -> str:
        """The first section with that meaning, or else what follows such a label."""
        for index, row in enumerate(self.outside):
            if row.kind == "heading" and meaning_of(row.text) is meaning:
                later = (other for other in self.outside[index + 1 :] if other.kind == "heading")
                ends = [
                    other.line
                    for other in later
                    if other.level <= row.level or meaning_of(other.text) is Meaning.NON_GOALS
                ]
                ends += [story.head.line for story in self.found if story.head.line > row.line]
                if text := self._text(row.end, min(ends, default=len(self.lines))):
                    return text
        for group in Body(self.outside, self.name).labelled(meaning):
            return group.value or (self._text(group.rows[0].line, group.rows[-1].end) if group.rows else "")
        return ""

    def _story(self, story: Candidate, ids: Ids) -> Story:
        body, title = story.body, story.named.title
        in_title = _PRIORITY_IN_TITLE.search(title)
        priorities = [*body.values(Meaning.PRIORITY), *filter(None, in_title.groups() if in_title else ())]
        return Story(
            id=story.named.id,
            title=title
            or next((row.text for row in story.rows if row.kind == "text" and row.text != STORY_DONE), story.named.id),
            criteria=tuple(criterion_of(rows) for rows in body.criteria()),
            passes=_passes(story),
            body=self._text(story.head.end, story.end) if story.rows else "\n".join(row.text for row in body.rows),
            line=story.head.line + 1,
            priority=priority_of(priorities[0]) if priorities else None,
            depends_on=tuple(other for other in ids.mentioned(body.values(Meaning.DEPENDS)) if other != story.named.id),
            paths=listed_paths(body.values(Meaning.PATHS)),
            refactoring=is_refactoring(title, *body.values(Meaning.KIND)),
        )

    def _branch(self) -> str | None:
        front_matter = read_rows(split_front_matter(self.document.text)[0], self.name)
        for value in Body([*front_matter, *self.outside], self.name).values(Meaning.BRANCH):
            if branch := re.fullmatch(r"""[`"']?(\w[\w./-]*)[`"']?(?:\s+\(.*\))?""", value):
                return branch[1]
        return None

    def _preamble(self) -> list[Row]:
        """What stands before the first section or story."""
        ends = [row.line for row in self.rows if row.kind == "heading" and row is not self.title]
        end = min([*ends, *(story.head.line for story in self.found[:1])], default=len(self.lines))
        return [row for row in self.rows if row.line < end and row is not self.title]

    def _text(self, start: int, end: int) -> str:
        lines = self.lines[start:end]
        while lines and lines[-1].strip() in ("", "---", "[/PRD]"):
            lines.pop()
        return "\n".join(lines).strip("\n")

    def _tick(self, row: Row) -> Edit:
        start, end = next(BOX.finditer(self.lines[row.line])).span(1)
        return Edit(self.starts[row.line] + start, self.starts[row.line] + end, "x")

    def _set_value(self, row: Row, value: str, word: str) -> list[Edit]:
        if says_done(value):
            return []
        value = value.strip("*_`") or value
        start = self.starts[row.line] + self.lines[row.line].rindex(value)
        return [Edit(start, start + len(value), in_the_case_of(value, word))]

    def _line_after(self, row: Row, text: str) -> Edit:
        end = self.starts[row.end - 1] + len(self.lines[row.end - 1])
        return Edit(end, end, self.document.newline + text)


def _boxes(story: Candidate) -> list[Row]:
    """The boxes that acceptance vouches for: the story's own and its criteria's."""
    rows = [story.head, *(row for entry in story.body.criteria() for row in entry)]
    return [row for row in rows if row.ticked is not None]


def _passes(story: Candidate) -> bool:
    if boxes := _boxes(story):
        return all(row.ticked for row in boxes)
    if status := story.body.values(Meaning.STATUS):
        return says_done(status[0])
    others = [row.ticked for row in story.rows if row.ticked is not None]
    return all(others) if others else bool(_DONE_IN_TITLE.search(story.head.text))
