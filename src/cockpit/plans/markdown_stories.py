"""Whether a Markdown document is read as a PRD or as listed work, and what that reading leaves out."""

import re
from collections.abc import Sequence

from cockpit.plans.fields import Body
from cockpit.plans.found_story import FoundStory, ListedStories, prd_story
from cockpit.plans.labels import NOT_A_STORY, Meaning, fold
from cockpit.plans.listed_work import find_work
from cockpit.plans.outline import Kind, Node, outline_of
from cockpit.plans.rows import Row
from cockpit.plans.story_headings import Candidate, find_stories, most_narrate

_ALL_DONE = re.compile(r"(?:fully )?(?:done|completed?|implemented|shipped)(?: and \w+ed)?(?: on)?[ \d]*|已完成")


class MarkdownStories:
    def __init__(self, rows: Sequence[Row], name: str) -> None:
        self._root = outline_of(rows)
        self._listed = ListedStories(self._root, name)
        candidates = find_stories(rows, name)
        as_prd = list(map(prd_story, candidates))
        as_listed = list(map(self._listed.story, find_work(self._root, name)))
        self.has_prd_stories = bool(as_prd)
        self.is_prd = bool(as_prd) and _is_a_prd(candidates, as_prd, as_listed)
        self.found = as_prd if self.is_prd else as_listed
        if as_listed and _says_all_is_done(rows, as_listed, name):
            for story in as_listed:
                story.said_done = True

    def left_out(self) -> tuple[int, ...]:
        """The lines, from 1, of the work that is in no story and heads none."""
        used = {row.line for story in self.found for row in (story.head, *story.rows, *story.boxes)}
        heads = {story.head.line for story in self.found if story.is_listed_work and story.head.kind == "heading"}
        lists = {story.above[0] if story.above else self._root for story in self.found if story.head.kind == "item"}
        series = {(node.parent, node.kind) for node in self._root.below if node.kind and node.row.line in heads}
        phases = {story.named.id for story in self.found} | {
            node.named.id for story in self.found for node in story.above
        }

        def is_work(node: Node) -> bool:
            in_a_list = node.row.kind == "item" and node.parent in lists and not self.is_prd
            is_new_phase = node.kind is Kind.PHASE and node.named.id not in phases and not self.is_prd
            in_a_series = node.kind in (Kind.TASK, Kind.STEP) or (node.parent, node.kind) in series or is_new_phase
            return node.boxed or in_a_list or (node.is_section and in_a_series)

        unused = (node for node in self._root.below if node.row.line not in used and is_work(node))
        return tuple(node.row.line + 1 for node in unused if used.isdisjoint(row.line for row in node.rows))

    def boxes_above(self, story: FoundStory) -> list[Row]:
        """The open boxes that hold the story, and wait for nothing else."""
        own, closed = {row.line for row in story.boxes}, []
        for holder in (node for node in story.above if node.boxed):
            if all(node.row.ticked is not False or node.row.line in own for node in self._listed.live(holder)):
                own.add(holder.row.line)
                closed.append(holder.row)
        return closed


def _is_a_prd(candidates: list[Candidate], as_prd: list[FoundStory], as_listed: list[FoundStory]) -> bool:
    """It says that it is one, or as one it accounts for all the work that the other reading finds."""
    first, half = candidates[0], len(candidates) / 2
    if not as_listed:
        return True
    if NOT_A_STORY.fullmatch(first.named.prefix):
        return False
    read = _lines_read(as_prd)
    missed = _lines_read(as_listed) - read
    stated = sum(each.states_criteria for each in candidates) > half
    is_task = bool(first.named.prefix in ("", "task", "任务", "t"))
    if (
        most_narrate(candidates)
        or (stated and not is_task)
        or (first.named.says_story and first.head.kind == "heading")
    ):
        numbered = {
            part.head.line
            for story in as_listed
            for part in (story, *story.parts)
            if part.boxes[:1] == [part.head] and part.named.id in part.head.text
        }
        inside = {row.line for story in as_prd for row in (story.head, *story.rows)}
        return len(numbered - inside) < len(read) / 4
    return (stated and not missed) or (not missed and not is_task)


def _says_all_is_done(rows: Sequence[Row], stories: list[FoundStory], name: str) -> bool:
    """By a status above all the work. A plan that was carried out often has none of its boxes ticked."""
    first = min(
        row.line
        for row in (stories[0].head, *(node.row for node in stories[0].above if node.kind and node.row.level != 1))
    )
    statuses = Body([row for row in rows if row.line < first], name).values(Meaning.STATUS)
    clause = re.split(r"[(（.。;；—]| - ", statuses[0])[0] if len(statuses) == 1 else ""
    return bool(_ALL_DONE.fullmatch(fold(clause))) and not any(box.ticked for story in stories for box in story.boxes)


def _lines_read(stories: list[FoundStory]) -> set[int]:
    return {row.line for story in stories for row in (story.head, *story.boxes, *(each[0] for each in story.criteria))}
