"""A story in a Markdown document, whether it was found as that of a PRD or as listed work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, takewhile

from cockpit.base.records import digest
from cockpit.plans.aside import Aside
from cockpit.plans.fields import Body, listed_paths
from cockpit.plans.ids import Named, id_key
from cockpit.plans.labels import Meaning, fold, says_done
from cockpit.plans.listed_work import steps_of
from cockpit.plans.outline import Kind, Node
from cockpit.plans.rows import Row, wrapped_lines
from cockpit.plans.section_titles import is_a_remark
from cockpit.plans.statuses import aside_by_section, aside_by_status, aside_by_title, is_struck
from cockpit.plans.story_headings import Candidate, cells_as_fields

DONE_IN_TITLE = re.compile(
    r"[✅✔✓☑]|(?i:[(\[（【]\s*(?:done|completed?|\w{0,6}已完成|完成|\w*済み)\s*[)\]）】])|\b(?:DONE|COMPLETED?)\b\W*(?:$|\s[-—(])|已完成\W*$"
)
_KIRO_REFERENCE = re.compile(r"[_*]+\s*(?:requirements?|leverage|prompt|validates|需求|要件)\W", re.I)
_BY_SIGN = {"-": Aside.CANCELLED, ">": Aside.DEFERRED, "!": Aside.BLOCKED, "?": Aside.BLOCKED}


@dataclass(eq=False)
class FoundStory:
    head: Row
    named: Named
    rows: Sequence[Row]
    body: Body
    criteria: list[list[Row]]
    boxes: list[Row]
    """Those that are ticked when it is accepted."""
    marked_aside: Aside | None = None
    parts: list["FoundStory"] = field(default_factory=list)
    above: list[Node] = field(default_factory=list)
    """The headings and items that hold listed work, from the nearest up."""
    is_listed_work: bool = False
    said_done: bool = False
    """By a list of the tasks, or by the status of the whole plan. Its own ticks, if it has any, count for more."""

    @property
    def end(self) -> int:
        return self.rows[-1].end if self.rows else self.head.end

    @cached_property
    def status(self) -> list[tuple[Row, str]]:
        """The fields that give its own status. In listed work, one after a step's box is the step's."""
        first_box = min((box.line for box in self.boxes if box is not self.head), default=self.end)
        fields = self.body.fields(Meaning.STATUS)
        return [each for each in fields if not self.is_listed_work or each[0].line < first_box]

    @property
    def aside(self) -> Aside | None:
        said = aside_by_status(self.status[0][1]) if self.status else None
        return None if self.passes else said or self.marked_aside

    @cached_property
    def passes(self) -> bool:
        if self.said_done and not any(row.ticked for row in self.rows):
            return True
        if self.boxes and (any(row.ticked for row in self.boxes) or not self.is_listed_work or self.head in self.boxes):
            return all(row.ticked for row in self.boxes)
        if self.status:
            return says_done(self.status[0][1])
        if not self.is_listed_work and (others := [row.ticked for row in self.rows if row.ticked is not None]):
            return all(others)
        if (
            self.is_listed_work
            and not self.boxes
            and (tabled := [row.status_cell for row in self.rows if row.status_cell is not None])
        ):
            return all(map(says_done, tabled)) or bool(DONE_IN_TITLE.search(self.head.text))
        over = [] if self.boxes else [node for node in self.above if node.row.level != 1]
        return bool(DONE_IN_TITLE.search(self.head.text)) or any(map(_heads_done_work, over))


def prd_story(found: Candidate) -> FoundStory:
    entries = found.body.criteria
    struck = [entry for entry in entries if not entry[0].ticked and is_struck(entry[0].unboxed)]
    criteria = [entry for entry in entries if entry not in struck]
    boxes = [row for row in (found.head, *(row for entry in criteria for row in entry)) if row.ticked is not None]
    parts = [
        FoundStory(head, Named("", head.unboxed), rest, Body(rest, found.file), [], [], Aside.CANCELLED)
        for head, *rest in struck
    ]
    aside = aside_by_title(found.head.unboxed)
    return FoundStory(found.head, found.named, found.rows, found.body, criteria, boxes, aside, parts)


class ListedStories:
    """Makes stories of the nodes that `find_work` chose."""

    def __init__(self, root: Node, name: str) -> None:
        self._name = name
        # Kiro writes `[-]` for a task in progress. Elsewhere it means given up.
        self._is_kiro = ".kiro/" in name or any(_KIRO_REFERENCE.match(node.row.text) for node in root.below)
        self._index: dict[str, list[Row]] = {}
        for node in root.boxes:
            if node.kind and node.kind is not Kind.NUMBER and not any(each.kind for each in node.above()):
                self._index.setdefault(id_key(node.named.id), []).append(node.row)
        self._taken: set[str] = set()
        self._attempts: dict[tuple[str, str], Iterator[int]] = {}

    def story(self, node: Node) -> FoundStory:
        """A task's heading may have its box in a list of the tasks, elsewhere in the file."""
        story = self._part(node)
        if (
            node.is_section
            and node.kind is not Kind.NUMBER
            and len(boxes := self._index.get(id_key(node.named.id), [])) == 1
        ):
            story.boxes += [box for box in boxes if box not in story.boxes]
            story.said_done = bool(boxes[0].ticked)
        story.named = replace(story.named, id=next(self._free_ids(story.named)))
        self._taken.add(id_key(story.named.id))
        story.above = list(node.above())
        story.marked_aside = next(filter(None, map(self.aside, (node, *story.above))), None)
        if (
            story.parts
            and story.boxes in ([], [node.row])
            and all(each[0].line == node.row.line for each in story.criteria)
        ):
            story.marked_aside = story.marked_aside or story.parts[0].aside
        return story

    def aside(self, node: Node) -> Aside | None:
        row = node.row
        if row.ticked or row.level == 1:
            return None
        if re.match(r".?\]\\?\*(?![*\w])", row.after_box):
            return Aside.OPTIONAL
        sign = row.after_box[:1] if node.boxed else ""
        if sign in _BY_SIGN and not (sign == "-" and self._is_kiro):
            return aside_by_title(row.unboxed) or _BY_SIGN[sign]
        is_titled = (node.is_section or bool(node.boxes)) and node.kind in (None, Kind.NUMBER, Kind.PHASE)
        return (is_titled and aside_by_section(node.named.title)) or aside_by_title(row.unboxed)

    def live(self, node: Node) -> Iterator[Node]:
        """What it holds, less what is set aside."""
        for child in node.children:
            if not self._holds_work(child) or not self.aside(child):
                yield child
                yield from self.live(child)

    def _holds_work(self, node: Node) -> bool:
        return node.boxed or bool(node.boxes) or node.kind is Kind.STEP

    def _part(self, node: Node) -> FoundStory:
        body = Body(node.rows or cells_as_fields(node.row), self._name)
        live, steps = set(self.live(node)), steps_of(node)
        kept = [step for step in steps if step in live]
        inner = (each for step in kept for each in (step, *step.boxes) if each in live)
        boxes = [each.row for each in (node, *inner) if each.boxed]
        criteria = [self._entry(step) for step in kept]
        if not node.is_section and node.kind is Kind.NUMBER and not node.named.title.endswith((":", "：")):
            criteria += self._points(node)
        lines = {row.line for entry in criteria for row in entry}
        stated = (entry for entry in body.stated_criteria if all(row.ticked is None for row in entry))
        criteria += [entry for entry in stated if entry[0].line not in lines]
        criteria = sorted(criteria, key=lambda entry: entry[0].line) or self._plain_criteria(node, body)
        parts = [self._step(step, node) for step in steps if step not in live or _has_own_id(step)]
        parts += [
            self._step(box, node) for step in kept for box in step.boxes if box not in live and box.parent in live
        ]
        wrapped = () if node.is_section else wrapped_lines(node.rows)
        title = " ".join([node.named.title, *(row.text for row in wrapped)])
        named = Named(node.named.id, title)
        return FoundStory(node.row, named, node.rows, body, criteria, boxes, parts=parts, is_listed_work=True)

    def _step(self, step: Node, story: Node) -> FoundStory:
        part = self._part(step)
        holders = takewhile(lambda node: node is not story, (step, *step.above()))
        part.marked_aside = next(filter(None, map(self.aside, holders)), None)
        return part

    def _entry(self, step: Node) -> list[Row]:
        """A step with its sub-items. Its code and its prose are in the story's text."""
        if step.is_section:
            return [step.row]
        inner = [node for node in self.live(step) if not _KIRO_REFERENCE.match(node.row.text)]
        entry = [step.row]
        for node in (step, *inner):
            deeper = node is not step and node.row.depth <= step.row.depth
            entry += [] if node is step else [replace(node.row, depth=step.row.depth + 1) if deeper else node.row]
            entry += takewhile(lambda row: row.kind == "text" and not row.opens, node.rows)
        return entry

    def _plain_criteria(self, node: Node, body: Body) -> list[list[Row]]:
        """Of a story with no steps: what says when it is done, or else the points under it, or else its own words."""
        if not node.is_section:
            return [self._entry(node)]
        numbered = [
            [part.row]
            for part in node.children
            if part.is_heading and part.kind is Kind.NUMBER and not is_a_remark(part)
        ]
        own_words = [[Row("text", node.row.line, node.row.end, node.named.title or node.row.text)]]
        return body.checklist() or numbered or self._points(node) or own_words

    def _points(self, node: Node) -> list[list[Row]]:
        """Its outermost plain items, less the fields, the notes and the lists of files."""
        points: list[list[Row]] = []
        for child in node.children:
            text = child.row.text
            if child.is_section and child.meaning in (None, Meaning.WORK, Meaning.DESCRIPTION, Meaning.GOALS):
                points += self._points(child)
            elif child.row.kind == "cells" and (node.meaning is Meaning.WORK or child.row.status_cell is not None):
                points.append([child.row])
            elif child.row.kind == "item" and not (child.meaning or child.boxed or child.boxes):
                points += [] if _KIRO_REFERENCE.match(text) or listed_paths([text]) else [self._entry(child)]
        return points

    def _free_ids(self, named: Named) -> Iterator[str]:
        """An id comes from the words and not from the position, so that it outlasts an item added above."""
        attempts = self._attempts.setdefault((named.id, fold(named.title)), count())
        made = (f"{named.id or 'T'}-{digest(fold(named.title), attempt)[:4]}" for attempt in attempts)
        for ids in ([named.id], made):
            yield from (each for each in ids if each and id_key(each) not in self._taken)


def _has_own_id(step: Node) -> bool:
    return step.boxed and step.kind not in (None, Kind.STEP)


def _heads_done_work(node: Node) -> bool:
    words = fold(node.row.text)
    is_list = re.fullmatch(
        r"(?:recently |already )?(?:done|completed?|finished|已?完成)(?: tasks| items| work|的?工作|的?任务)?", words
    )
    return bool(is_list or (node.kind and DONE_IN_TITLE.search(node.row.text)))
