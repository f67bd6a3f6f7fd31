"""The stories of a document that is no PRD: a checklist, or headings with steps."""

import re
from collections.abc import Iterator, Sequence

from cockpit.plans.ids import id_key
from cockpit.plans.labels import fold, is_procedure
from cockpit.plans.outline import Kind, Node
from cockpit.plans.repeats import SaidAlready
from cockpit.plans.section_titles import CRITERIA, holds_no_work, is_a_remark
from cockpit.plans.statuses import aside_by_section
from cockpit.plans.unboxed_work import (
    one_series,
    series_of,
    size_of,
    unboxed_items_beside_boxes,
    unboxed_lists,
    unboxed_sections,
)

MOST_STEPS = 30
"""More boxes than this are no single piece of work."""


def find_work(root: Node, name: str) -> list[Node]:
    """In document order. Tasks with steps come before loose boxes, and those before lists with no boxes."""
    found = list(_stories_in(root, root))
    sections = _best_sections(root, [node for node in found if node.is_section])
    ids = {id_key(node.named.id) for node in sections if node.kind is not Kind.NUMBER}
    items = [node for node in found if not node.is_section and id_key(node.named.id) not in ids]
    stand_apart = not any(node.boxes or any(each.kind for each in node.above()) for node in sections)
    if stand_apart and len(items) > 3 * sum(1 + len(steps_of(node)) for node in sections):
        sections = []  # such as the steps of a quick start, beside a long checklist
    items = _without_loose_boxes(sections, items)
    if items and not (sections or any(node.is_numbered_work for node in items)):
        items += unboxed_items_beside_boxes(root, name)
    items = _without_repeats(root, items)
    stories = [*sections, *_unboxed_phases(root, [*sections, *items]), *items]
    return sorted(stories, key=lambda node: node.row.line) or unboxed_lists(root, name)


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
        elif not holds_no_work(node):
            only_boxes = is_a_remark(node)
            yield from (each for each in _stories_in(node, root) if each.boxed or each.boxes or not only_boxes)


def _is_story(node: Node, root: Node) -> bool:
    if not node.is_section:
        return (node.boxed or (node.kind is Kind.TASK and bool(node.boxes))) and len(node.boxes) <= MOST_STEPS
    if node.holds_tasks:
        return False
    if node.kind in (Kind.TASK, Kind.STEP):
        return node.is_heading or bool(steps_of(node)) or not root.has_task_headings
    if node.boxed or (node.kind is Kind.CODE and node.is_heading and len(node.boxes) <= MOST_STEPS):
        return True
    boxes = node.boxes
    numbered = node.kind or (any(each.kind is Kind.PHASE for each in node.above()) and node.is_heading)
    if not numbered or len(boxes) > MOST_STEPS or any(_is_numbered_part(each) for each in node.below):
        return False
    if any(box.kind is Kind.TASK or (box.kind is Kind.NUMBER and box.named.id.isdigit()) for box in boxes):
        return False
    if 2 * sum(box.is_numbered_work for box in boxes) > len(boxes) or (boxes and _is_numbered_part(node)):
        return True
    # Boxes beside criteria, or among which one says "run the tests", are the steps of one piece of work.
    states_criteria = any(child.meaning in CRITERIA for child in node.children)
    return bool(node.kind and (boxes or node.kind is Kind.PHASE)) and (
        states_criteria or any(is_procedure(box.named.title) for box in boxes)
    )


def _is_numbered_part(node: Node) -> bool:
    """A heading such as `2.1 Parser`, over boxes that have no series of their own."""
    is_part = node.is_heading and node.kind is Kind.NUMBER and not node.named.id.isdigit()
    return is_part and bool(node.boxes) and all(box.kind is not Kind.CODE for box in node.boxes)


def _best_sections(root: Node, found: list[Node]) -> list[Node]:
    """A heading such as `Problem 1`, with no boxes, is a story only if nothing else is."""
    sure = [node for node in found if node.boxes or node.boxed or node.kind is not Kind.CODE]
    sections = sure or max(found, unboxed_sections(root), key=size_of)
    # Of copies of one section, the one that has got furthest.
    by_progress = sorted(sections, key=lambda node: sum(bool(box.row.ticked) for box in node.boxes))
    sections = list({(node.parent, node.named.id, fold(node.named.title)): node for node in by_progress}.values())
    only_phases = all(node.kind is Kind.PHASE and not node.boxes for node in sections)
    return one_series(sections) if only_phases else sections


def _without_loose_boxes(sections: Sequence[Node], items: list[Node]) -> list[Node]:
    """Beside numbered work, a few loose boxes are a list for the person: what to check before or after."""
    lists = {node.parent for node in items if node.is_numbered_work or _is_in_a_phase(node) or _is_for_later(node)}
    kept = [node for node in items if node.parent in lists]
    weight = sum(len(node.boxes) or 3 for node in sections)
    weight += sum(1 + len(node.boxes) for node in kept if node.is_numbered_work)
    return kept if 2 * (len(items) - len(kept)) <= weight else items


def _without_repeats(root: Node, items: list[Node]) -> list[Node]:
    """Where phases hold the work, a section outside them may only list it again."""
    said = SaidAlready(node.named.title for node in root.below if node.kind is Kind.PHASE or _is_in_a_phase(node))
    outside: dict[Node, list[Node]] = {}
    for node in items:
        if not _is_in_a_phase(node):
            outside.setdefault(next((each for each in node.above() if each.is_heading), root), []).append(node)
    repeats = {
        node
        for listed in outside.values()
        if said.repeats([node.named.title for node in listed if not node.row.ticked])
        for node in listed
    }
    return [node for node in items if node not in repeats]


def _is_in_a_phase(node: Node) -> bool:
    return any(each.kind is Kind.PHASE and each.is_section for each in node.above())


def _is_for_later(node: Node) -> bool:
    return any(each.is_heading and aside_by_section(each.row.text) for each in node.above())


def _unboxed_phases(root: Node, stories: Sequence[Node]) -> list[Node]:
    """The phases with no boxes, in a series whose others are stories or hold some."""
    taken = set(stories)
    holders = {each for node in stories for each in (node, *node.above())}
    phases = [each for each in holders if each.kind is Kind.PHASE]
    parents, ids = {each.parent for each in phases}, {each.named.id for each in phases}
    series = {(each.row.level, series_of(each)) for each in phases}
    return [
        node
        for node in root.below
        if node.kind is Kind.PHASE and node.is_heading and node.rows and not node.boxes and node not in holders
        if node.parent in parents or (node.named.id not in ids and (node.row.level, series_of(node)) in series)
        if not any(each in taken or holds_no_work(each) for each in node.above())
    ]
