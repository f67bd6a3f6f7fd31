"""A plan written in Markdown: what it says, and the edits that mark its stories done."""

import re
from pathlib import PurePath

from cockpit.base.decoding import TextFile
from cockpit.base.front_matter import split_front_matter
from cockpit.plans.fields import Body, criterion_of
from cockpit.plans.ids import Ids
from cockpit.plans.labels import STORIES_HEADING, Meaning, fold, is_refactoring, meaning_of, priority_of, says_done
from cockpit.plans.model import Plan, Story
from cockpit.plans.rows import BOX, Row, read_rows
from cockpit.plans.story_headings import Candidate, find_stories
from cockpit.plans.text_edits import TextEdit, in_the_case_of

STORY_DONE = "**Status:** done"
PLAN_COMPLETE = "**Status:** complete"

_REMARK = re.compile(r"[(\[（【]([^()\[\]（）【】]{1,80})[)\]）】]")
_RANK = re.compile(r"[(\[（【](?:priority |优先级 ?)?(P\d|(?<=y )\d)[)\]）】]", re.I)
_STATUS_WORDS = re.compile(r"""[*_`"']*(.+?)[*_`"']*\s*(?:$|[(（,，;；]|\s[-—–#]\s)""")
_DONE_IN_TITLE = re.compile(r"[✅✔✓☑]|[(\[（【]\s*(?:done|completed?|已?完成)\s*[)\]）】]", re.I)


class MarkdownPlan:
    def __init__(self, document: TextFile, name: str) -> None:
        self.document = document
        self.name = name
        self.lines = document.text.split("\n")
        self.starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", document.raw))]
        self.rows = read_rows(document.text, name)
        self.found = find_stories(self.rows, name)
        self.ids = [story.named.id for story in self.found]
        inside = {line for story in self.found for line in range(story.head.line, story.end)}
        self.outside = [row for row in self.rows if row.line not in inside]
        first = self.found[0].head.line if self.found else len(self.lines)
        self.title = _title_row(self.rows, first)

    def plan(self) -> Plan:
        ids = Ids(self.ids)
        stories = tuple(self._story(story, ids) for story in self.found)
        untitled = stories[0].title if len(stories) == 1 else PurePath(self.name).stem
        return Plan(
            title=self.title.text if self.title else untitled,
            stories=stories,
            goals=self._text_under(Meaning.GOALS),
            non_goals=self._text_under(Meaning.NON_GOALS),
            branch=self._branch(),
        )

    def story_edits(self, index: int) -> list[TextEdit]:
        story = self.found[index]
        if boxes := _boxes(story):
            return [self._tick(row) for row in boxes if not row.ticked]
        if status := story.body.fields(Meaning.STATUS):
            return self._set_value(*status[0], "done")
        head = story.head
        if head.kind == "cells":
            start = self.starts[head.line] + self.lines[head.line].index(head.cells[0].partition("|")[0])
            return [TextEdit(start, start, "[x] ")]
        margin = self.lines[head.line].partition(head.text)[0] if head.kind != "heading" else ""
        return [self._line_after(head, re.sub(r"[^\s>]", " ", margin) + STORY_DONE)]

    def completion_edits(self) -> list[TextEdit]:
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

    def _story(self, story: Candidate, ids: Ids) -> Story:
        body, title = story.body, " ".join(_story_title(story).split())
        remarks = Body([Row("text", 0, 0, remark) for remark in _REMARK.findall(title)], self.name)
        priorities = [*body.values(Meaning.PRIORITY), *remarks.values(Meaning.PRIORITY), *_RANK.findall(title)]
        needs = ids.mentioned([*body.values(Meaning.DEPENDS), *remarks.values(Meaning.DEPENDS)])
        return Story(
            id=story.named.id,
            title=title,
            criteria=tuple(criterion_of(rows) for rows in body.criteria),
            passes=_passes(story),
            body=self._text(story.head.end, story.end) if story.rows else "\n".join(row.text for row in body.rows),
            line=story.head.line + 1,
            priority=priority_of(priorities[0]) if priorities else None,
            depends_on=needs if len(self.found) > 1 else (),  # what a file of one story needs is in other files
            paths=body.paths(),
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
        newline = self.document.newline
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


def _story_title(story: Candidate) -> str:
    """The text beside the id, or else that under a title or description label, or else the first line of prose."""
    body = story.body
    prose = (row.text for row in story.rows if row.kind == "text" and row.text != STORY_DONE)
    labelled = (*body.values(Meaning.TITLE), *body.values(Meaning.DESCRIPTION))
    return story.named.title or next(iter((*labelled, *prose)), story.named.id)


def _boxes(story: Candidate) -> list[Row]:
    """The boxes that are ticked when the story is accepted: its own, and those of its criteria."""
    rows = [story.head, *(row for entry in story.body.criteria for row in entry)]
    return [row for row in rows if row.ticked is not None]


def _passes(story: Candidate) -> bool:
    if boxes := _boxes(story):
        return all(row.ticked for row in boxes)
    if status := story.body.values(Meaning.STATUS):
        return says_done(status[0])
    others = [row.ticked for row in story.rows if row.ticked is not None]
    return all(others) if others else bool(_DONE_IN_TITLE.search(story.head.text))
