"""The stories of a document that is no PRD: a checklist, or headings with steps."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from cockpit.plans.ids import id_key
from cockpit.plans.labels import Meaning, fold, is_procedure, meaning_of
from cockpit.plans.outline import Kind, Node
from cockpit.plans.statuses import aside_by_section

MOST_STEPS = 30
"""More boxes than this are no single piece of work."""

# Boxes under these are no work to be built.
_NO_WORK = re.compile(
    r"(?:\w+ ){0,2}(?:questions|risks?|assumptions|legend|criteria|metrics|gates?)(?: (?:and|for|to|mitigation).*)?"
    r"|(?:\w+ ){0,2}(?:validation|verification|review|quality|acceptance|completion|completeness|constitution|done)"
    r" check(?:list|s)?(?: .*)?|self review(?: .*)?|format(?: id .*)?|(?:\w+ )?prerequisites|post completion"
    r"|(?:待定|开放|待确认)问题|风险\w*|图例|.*(?:标准|指标)"
)
# Under these, only boxes are work.
_ABOUT_THE_WORK = re.compile(
    r"(?:\w+ )?(?:notes?|context|overview|background|conventions|principles|strategy|examples?|references|summary)"
    r"|dependencies(?: .*)?|parallel .*|execution (?:flow|order)|table of contents|注意事项|备注|概述|背景"
)
_LISTS_WORK = re.compile(
    r"(?:\w+ ){0,2}(?:tasks?|to ?dos?|steps|phases|milestones|backlog|work(?: items| plan)?)(?: list| breakdown)?"
    r"|(?:(?:detailed|proposed|planned|required) )?(?:(?:implementation|action|execution|development|migration|fix)"
    r"(?: (?:plan|order|sequence|items))?|plan|changes)(?: required)?|step by step.*"
    r"|\w{0,4}(?:任务|步骤|待办|工作)\w{0,2}|(?:实施|实现|开发|执行)(?:计划|方案|顺序)"
)
_NAMED_AS_A_LIST = re.compile(r"(?i)\b(?:to ?dos?|tasks|fix plan|backlog)\b|待办")
_CRITERIA = (Meaning.CRITERIA, Meaning.DONE_WHEN)


def find_work(root: Node, name: str) -> list[Node]:
    """In document order. Tasks with steps come before loose boxes, and those before lists with no boxes."""
    found = list(_stories_in(root, root))
    sections = [node for node in found if node.is_section]
    if not sections:
        sections = _sections_with_no_boxes(root)
    if any(node.kind in (Kind.TASK, Kind.STEP) or node.boxes for node in sections):
        sections = [node for node in sections if node.boxes or node.boxed or node.kind is not Kind.CODE]
    ids = {id_key(node.named.id) for node in sections if node.kind is not Kind.NUMBER}
    items = [node for node in found if not node.is_section and id_key(node.named.id) not in ids]
    stand_apart = not any(node.boxes or any(each.kind for each in node.above()) for node in sections)
    if sections and stand_apart and len(items) > 3 * sum(1 + len(steps_of(node)) for node in sections):
        sections = []  # such as the steps of a quick start, beside a long checklist
    # Beside numbered work, a few loose boxes are a list for the person: what to check before or after.
    lists = {node.parent for node in items if _is_numbered_work(node) or _is_for_later(node)}
    numbered = [node for node in items if node.parent in lists]
    weight = sum(len(node.boxes) or 3 for node in sections)
    weight += sum(1 + len(node.boxes) for node in numbered if _is_numbered_work(node))
    if 2 * (len(items) - len(numbered)) <= weight:
        items = numbered
    stories = [*sections, *_idle_siblings(sections, items), *items]
    return sorted(stories, key=lambda node: node.row.line) or _items_with_no_boxes(root, name)


def steps_of(story: Node) -> list[Node]:
    """Its outermost boxes and steps. A step that only heads boxes is replaced by those."""
    steps: list[Node] = []
    for node in story.children:
        if node.boxed or (node.kind is Kind.STEP and not node.boxes):
            steps.append(node)
        elif not re.search(r"questions$|问题$", fold(node.row.text)):
            steps += steps_of(node)
    return steps


def _stories_in(holder: Node, root: Node) -> Iterator[Node]:
    for node in holder.children:
        if _is_story(node, root):
            yield node
        elif not _is_titled(node, _NO_WORK):
            is_remark = _is_titled(node, _ABOUT_THE_WORK)
            yield from (each for each in _stories_in(node, root) if each.boxed or each.boxes or not is_remark)


def _is_about_the_work(node: Node) -> bool:
    return _is_titled(node, _NO_WORK) or _is_titled(node, _ABOUT_THE_WORK)


def _is_titled(node: Node, titles: re.Pattern[str]) -> bool:
    """Not the document's title, a phase or a task, nor a section of numbered work, whatever it is called."""
    if node.row.level == 1 or not node.is_section or node.kind in (Kind.PHASE, Kind.TASK, Kind.STEP):
        return False
    if 2 * sum(map(_is_numbered_work, node.boxes)) > len(node.boxes):
        return False
    is_criteria = titles is _NO_WORK and node.meaning in (*_CRITERIA, Meaning.GOALS)
    return (is_criteria or bool(titles.fullmatch(fold(node.row.text)))) and not _has_task_headings(node)


def _is_numbered_work(node: Node) -> bool:
    return node.kind in (Kind.NUMBER, Kind.TASK) or (node.kind is Kind.CODE and not _names_a_criterion(node))


def _is_for_later(node: Node) -> bool:
    return any(each.is_heading and aside_by_section(each.row.text) for each in node.above())


def _names_a_criterion(node: Node) -> bool:
    return node.named.prefix in ("ac", "sc", "fr", "nfr", "chk", "q")


def _is_story(node: Node, root: Node) -> bool:
    if not node.is_section:
        return (node.boxed or (node.kind is Kind.TASK and bool(node.boxes))) and len(node.boxes) <= MOST_STEPS
    if _holds_tasks(node):
        return False
    if node.kind in (Kind.TASK, Kind.STEP):
        return node.is_heading or bool(steps_of(node)) or not _has_task_headings(root)
    if node.boxed or (node.kind is Kind.CODE and node.is_heading and len(node.boxes) <= MOST_STEPS):
        return True
    boxes = node.boxes
    numbered = node.kind or (any(each.kind is Kind.PHASE for each in node.above()) and node.is_heading)
    if not numbered or len(boxes) > MOST_STEPS or any(_is_numbered_part(each) for each in node.below):
        return False
    if any(box.kind is Kind.TASK or (box.kind is Kind.NUMBER and box.named.id.isdigit()) for box in boxes):
        return False
    if 2 * sum(map(_is_numbered_work, boxes)) > len(boxes) or (boxes and _is_numbered_part(node)):
        return True
    # Boxes beside criteria, or among which one says "run the tests", are the steps of one piece of work.
    states_criteria = any(child.meaning in _CRITERIA for child in node.children)
    return bool(node.kind and (boxes or node.kind is Kind.PHASE)) and (
        states_criteria or any(is_procedure(box.named.title) for box in boxes)
    )


def _is_numbered_part(node: Node) -> bool:
    """A heading such as `2.1 Parser`, over boxes that have no series of their own."""
    is_part = node.is_heading and node.kind is Kind.NUMBER and not node.named.id.isdigit()
    return is_part and bool(node.boxes) and all(box.kind is not Kind.CODE for box in node.boxes)


def _holds_tasks(node: Node) -> bool:
    """Steps are parts of a task. Under a phase or another step they are tasks themselves, if they are headings."""
    inner = [each for each in node.below if each.is_heading or (each.is_section and each.boxes)]
    kinds = (Kind.TASK, Kind.PHASE) if node.kind in (Kind.TASK, Kind.CODE) else (Kind.TASK, Kind.PHASE, Kind.STEP)
    return any(each.kind in kinds and (each.is_heading or each.kind is not Kind.STEP) for each in inner)


def _has_task_headings(node: Node) -> bool:
    return not node.kinds_of_headings.isdisjoint((Kind.TASK, Kind.STEP))


def _idle_siblings(sections: Sequence[Node], items: Sequence[Node]) -> list[Node]:
    """The phases with no boxes, beside phases that are stories or hold some."""
    holders = {each for node in (*sections, *items) for each in (node, *node.above())}
    parents = {each.parent for each in holders if each.kind is Kind.PHASE}
    beside = (node for parent in parents if parent for node in parent.children)
    return [
        node
        for node in beside
        if node.kind is Kind.PHASE and node.is_heading and node not in holders and node.rows and not node.boxes
    ]


def _sections_with_no_boxes(root: Node) -> list[Node]:
    """The phases; or else the numbered headings under one such as "Steps"."""
    headings = [node for node in root.below if node.is_heading and not any(map(_is_about_the_work, node.above()))]
    phases = [node for node in headings if node.kind is Kind.PHASE and not _holds_tasks(node)]
    if phases:
        return [] if any(node.boxes for node in phases) else _first_of_each_id(phases)
    found: list[Node] = []
    for holder in headings:
        parts = [node for node in holder.children if node.is_heading and node.kind is Kind.NUMBER]
        is_list = _LISTS_WORK.fullmatch(fold(holder.row.text)) and not any(
            each in found for each in (holder, *holder.above())
        )
        # The chapters of a document are numbered too.
        are_chapters = holder.row.level == 1 and any(node.meaning or _is_about_the_work(node) for node in parts)
        if is_list and len(parts) > 1 and not are_chapters and not any(node.boxes for node in parts):
            found += parts
    return found


def _first_of_each_id(nodes: Sequence[Node]) -> list[Node]:
    """Of several runs through the same phases, such as a timeline and the details, the one that says most."""
    runs: dict[Node | None, list[Node]] = {}
    for node in nodes:
        runs.setdefault(node.parent, []).append(node)
    kept: list[Node] = []
    for run in sorted(runs.values(), key=lambda run: -sum(len(node.rows) for node in run)):
        if {node.named.id for node in kept}.isdisjoint(node.named.id for node in run):
            kept += run
    return kept


def _items_with_no_boxes(root: Node, name: str) -> list[Node]:
    """Under a heading such as "Steps", or anywhere in a file such as `TODO.md`."""
    is_list = bool(_NAMED_AS_A_LIST.search(fold(PurePath(name).stem)))
    found: list[Node] = []
    for node in root.below:
        above = list(node.above())
        if node.is_section or not all(each.is_section for each in above) or any(map(_is_about_the_work, above)):
            continue
        if node.row.kind == "cells":
            if node.kind and Meaning.STATUS in map(meaning_of, node.row.columns):
                found.append(node)
        elif is_list or any(
            _LISTS_WORK.fullmatch(fold(each.row.text)) for each in above[: 1 if len(above) > 1 else None]
        ):
            found.append(node)
    return found
