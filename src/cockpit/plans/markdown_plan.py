"""A plan written in Markdown: what it says, and the edits that mark its stories done."""

import re
from pathlib import PurePath
from textwrap import dedent

from cockpit.base.decoding import TextFile
from cockpit.base.front_matter import split_front_matter
from cockpit.plans.fields import Body, criterion_of
from cockpit.plans.found_story import DONE_IN_TITLE, FoundStory
from cockpit.plans.ids import Ids
from cockpit.plans.labels import (
    STORIES_HEADING,
    Meaning,
    fold,
    is_procedure,
    is_refactoring,
    meaning_of,
    priority_of,
    says_done,
)
from cockpit.plans.markdown_stories import MarkdownStories
from cockpit.plans.model import Criterion, Plan, Story
from cockpit.plans.outline import title_of
from cockpit.plans.rows import BOX, Row, read_rows, wrapped_lines
from cockpit.plans.text_edits import TextEdit, in_the_case_of
from cockpit.plans.work_items import WorkItem

STORY_DONE = "**Status:** done"
PLAN_COMPLETE = "**Status:** complete"

_REMARK = re.compile(r"[(\[（【]([^()\[\]（）【】]{1,80})[)\]）】]")
_RANK = re.compile(r"[(\[（【](?:priority |优先级 ?)?(P\d|(?<=y )\d)[)\]）】]", re.I)
_STATUS_WORDS = re.compile(r"""[*_`"']*(.+?)[*_`"']*\s*(?:$|[(（,，;；]|\s[-—–#]\s)""")
_LONGEST_INTRODUCTION = 6000


class MarkdownPlan:
    def __init__(self, document: TextFile, name: str) -> None:
        self.document = document
        self.name = name
        self.lines = document.text.split("\n")
        self.starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", document.raw))]
        self.rows = read_rows(document.text, name)
        self.stories = MarkdownStories(self.rows, name)
        self.found = self.stories.found
        self.ids = [story.named.id for story in self.found]
        inside = {line for story in self.found for line in range(story.head.line, story.end)}
        self.outside = [row for row in self.rows if row.line not in inside]
        first = self.found[0].head.line if self.found else len(self.lines)
        self.title = _title_row(self.rows, first)

    def heading(self) -> Plan:
        """The plan without its stories."""
        untitled = _story_title(self.found[0]) if len(self.found) == 1 else PurePath(self.name).stem
        return Plan(
            title=self.title.text if self.title else untitled,
            stories=(),
            goals=("" if self.stories.is_prd else self._introduction()) or self._text_under(Meaning.GOALS),
            non_goals=self._text_under(Meaning.NON_GOALS),
            branch=self._branch(),
            is_listed_work=not self.stories.is_prd,
            left_out=self.stories.left_out(),
        )

    def items(self) -> list[WorkItem]:
        ids = Ids(self.ids)
        return [self._item(story, ids) for story in self.found]

    def story_edits(self, index: int) -> list[TextEdit]:
        story = self.found[index]
        ticks = [self._tick(row) for row in (*story.boxes, *self.stories.boxes_above(story)) if not row.ticked]
        if story.status and (story.is_listed_work or not story.boxes):
            return ticks + self._set_value(*story.status[0], "done")
        if story.boxes:
            return ticks
        head = story.head
        if head.kind == "cells":
            start = self.starts[head.line] + self.lines[head.line].index(head.cells[0].partition("|")[0])
            return [TextEdit(start, start, "[x] ")]
        margin = self.lines[head.line].partition(head.text)[0] if head.kind != "heading" else ""
        last = [head, *wrapped_lines(story.rows)][-1] if head.kind == "item" else head
        return [self._line_after(last, re.sub(r"[^\s>]", " ", margin) + STORY_DONE)]

    def completion_edits(self) -> list[TextEdit]:
        if not self.stories.is_prd:  # another tool's list has no place for it
            return []
        if status := Body(self._front_matter() + self._preamble(), self.name).fields(Meaning.STATUS):
            return self._set_value(*status[0], "complete")
        if self.title:
            return [self._line_after(self.title, PLAN_COMPLETE)]
        body = split_front_matter(self.document.text)[1]
        start = self.starts[len(body) - len(body.lstrip("\n"))]
        return [TextEdit(start, start, PLAN_COMPLETE + self.document.newline * 2)]

    def _text_under(self, meaning: Meaning) -> str:
        """The first section with that meaning, or else what follows such a label."""
        headings = [row for row in self.outside if row.kind == "heading"]
        for index, row in enumerate(headings):
            if meaning_of(row.text) is meaning:
                later = (headings[position] for position in range(index + 1, len(headings)))
                ends = (each for each in later if each.level <= row.level or meaning_of(each.text) is Meaning.NON_GOALS)
                stories = (story.head for story in self.found if story.head.line > row.line)
                end = min((end.line for end in (next(ends, None), next(stories, None)) if end), default=len(self.lines))
                if text := self._text(row.end, end):
                    return text
        for group in Body(self.outside, self.name).labelled(meaning):
            return group.value or (self._text(group.rows[0].line, group.rows[-1].end) if group.rows else "")
        return ""

    def _introduction(self) -> str:
        """What stands before the first story, if that is short: listed work has its context there."""
        first = self.found[0] if self.found else None
        holders = [node.row for node in first.above if node.row is not self.title] if first else []
        end = holders[-1].line if holders else first.head.line if first else 0
        text = self._text(self.title.end if self.title else 0, end)
        return text if len(text) <= _LONGEST_INTRODUCTION else ""

    def _item(self, found: FoundStory, ids: Ids) -> WorkItem:
        parts = tuple(self._item(part, ids) for part in found.parts)
        priority = next(iter(found.body.values(Meaning.PRIORITY)), "")
        return WorkItem(self._story(found, ids), found.aside, parts, priority=priority)

    def _story(self, story: FoundStory, ids: Ids) -> Story:
        body, title = story.body, " ".join(_story_title(story).split())
        remarks = Body([Row("text", 0, 0, remark) for remark in _REMARK.findall(title)], self.name)
        priorities = [*body.values(Meaning.PRIORITY), *remarks.values(Meaning.PRIORITY), *_RANK.findall(title)]
        needs = ids.mentioned([*body.values(Meaning.DEPENDS), *remarks.values(Meaning.DEPENDS)])
        text = self._text(story.head.end, story.end) if story.rows else "\n".join(row.text for row in body.rows)
        if story.is_listed_work:
            # Its order is the document's. What it needs may be a package, or a step of its own.
            priorities, needs = [], tuple(each for each in needs if ids.resolve(each) not in (None, story.named.id))
            trail = " > ".join(node.row.unboxed for node in reversed(story.above) if node.row is not self.title)
            text = "\n\n".join(filter(None, (trail and f"({trail})", dedent(text))))
        return Story(
            id=story.named.id,
            title=title,
            criteria=tuple(_criterion(rows, story) for rows in story.criteria),
            passes=story.passes,
            body=text,
            line=story.head.line + 1,
            priority=priority_of(priorities[0]) if priorities else None,
            depends_on=needs if len(self.found) > 1 else (),  # what a file of one story needs is in other files
            paths=() if story.is_listed_work and story.parts else body.paths(),
            refactoring=is_refactoring(title, *body.values(Meaning.KIND)),
        )

    def _front_matter(self) -> list[Row]:
        """The `key: value` lines of the front matter, as rows with labels."""
        text = self.document.text
        front_matter = split_front_matter(text)[0]
        lines = enumerate(front_matter.split("\n"), text.count("\n", 0, text.index(front_matter)))
        return [Row("text", number, number + 1, line) for number, line in lines if re.match(r"\w+: +\S", line)]

    def _branch(self) -> str | None:
        for value in Body([*self._front_matter(), *self.outside], self.name).values(Meaning.BRANCH):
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
        return "\n".join(lines).lstrip("\n").rstrip()

    def _tick(self, row: Row) -> TextEdit:
        start, end = next(BOX.finditer(self.lines[row.line])).span(1)
        return TextEdit(self.starts[row.line] + start, self.starts[row.line] + end, "x")

    def _set_value(self, row: Row, value: str, word: str) -> list[TextEdit]:
        """Replace the status with `word`, and keep any remark after it."""
        line, words = self.lines[row.line], _STATUS_WORDS.match(value[:200])
        if says_done(value) or not words or words[1] not in line:
            return []
        column = line.rindex(value) + words.start(1) if value in line else line.rindex(words[1])
        start = self.starts[row.line] + column
        return [TextEdit(start, start + len(words[1]), in_the_case_of(words[1], word))]

    def _line_after(self, row: Row, text: str) -> TextEdit:
        end = self.starts[row.end - 1] + len(self.lines[row.end - 1])
        own_end = self.document.raw[end : self.starts[row.end]] if row.end < len(self.starts) else ""
        newline = own_end or self.document.newline
        if row.kind != "heading":
            return TextEdit(end, end, newline + text)
        # Formatters want a blank line on both sides of a paragraph under a heading.
        is_tight = any(line.strip() for line in self.lines[row.end : row.end + 1])
        return TextEdit(end, end, newline * 2 + text + newline * is_tight)


def _title_row(rows: list[Row], first_story: int) -> Row | None:
    """The first heading, if it precedes the stories, and is of level 1 or higher than all the others."""
    headings = [row for row in rows if row.kind == "heading"]
    if not headings or headings[0].line >= first_story:
        return None
    first = headings[0]
    heads_all = all(row.level > first.level for row in headings[1:]) and not STORIES_HEADING.search(fold(first.text))
    return first if first.level == 1 or heads_all else None


def _story_title(story: FoundStory) -> str:
    """The text beside the id, or else that under a title or description label, or else the first line of prose."""
    body = story.body
    prose = (row.text for row in story.rows if row.kind == "text" and row.text != STORY_DONE)
    labelled = (*body.values(Meaning.TITLE), *body.values(Meaning.DESCRIPTION))
    return story.named.title or next(iter((*labelled, *prose)), story.named.id)


def _criterion(rows: list[Row], story: FoundStory) -> Criterion:
    criterion = criterion_of(rows)
    if not story.is_listed_work or criterion.command:
        return criterion
    boxes = [row.ticked for row in rows if row.ticked is not None]
    is_done = (
        all(boxes)
        if boxes
        else story.passes or bool(DONE_IN_TITLE.search(rows[0].text) and not story.body.stated_criteria)
    )
    return criterion.model_copy(update={"ticked": is_done, "judged": not (is_done or is_procedure(title_of(rows[0])))})
