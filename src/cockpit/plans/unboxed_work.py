"""The work that a document lists without boxes: in phases, numbered headings or plain items."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from cockpit.plans.labels import fold, meaning_of
from cockpit.plans.outline import Kind, Node
from cockpit.plans.section_titles import holds_no_work, is_a_remark, lists_work

_NAMED_AS_A_LIST = re.compile(r"\b(?:to ?dos?|tasks|fix plan|backlog)\b|待办")
_PHASE_WORDS = ("phase", "stage", "阶段")
_NAMED_AS_A_PLAN = re.compile(r"\b(?:plan|roadmap)\b|计划|规划|路线")


def unboxed_sections(root: Node) -> list[Node]:
    """The phases; or else the numbered headings under one such as "Steps"."""
    headings = [node for node in root.below if node.is_heading and not any(map(holds_no_work, node.above()))]
    if phases := [node for node in headings if node.kind is Kind.PHASE and not node.holds_tasks]:
        return [] if any(node.boxes for node in phases) else phases
    found: dict[Node, None] = {}
    for holder in filter(lists_work, headings):
        if found.keys().isdisjoint((holder, *holder.above())) and not any(map(is_a_remark, holder.above())):
            found |= dict.fromkeys(_numbered_parts(holder))
    return list(found)


def unboxed_lists(root: Node, name: str) -> list[Node]:
    """The items under a heading such as "Steps", or of a file such as `TODO.md`; or else a plan's numbered headings."""
    stem = fold(PurePath(name).stem)
    is_list = bool(_NAMED_AS_A_LIST.search(stem))
    found = [node for node in root.below if not node.is_section and _is_listed(node, in_a_list=is_list)]
    if not (is_list or _NAMED_AS_A_PLAN.search(stem)):
        return found
    holders = (node for node in (root, *root.below) if not any(map(is_a_remark, (node, *node.above()))))
    headings = max(map(_numbered_parts, holders), key=size_of)
    under = {node for heading in headings for node in heading.below}
    if headings and under.issuperset(found) and all(node.row.kind == "item" for node in found):
        return headings
    has_text = any(row.kind != "heading" and not (row.label and meaning_of(row.label[0])) for row in root.rows)
    bare = [node for node in root.below if node.is_heading and not node.children]
    return found or (bare if len(bare) > 1 and not has_text else [])


def _is_listed(node: Node, *, in_a_list: bool) -> bool:
    above = list(node.above())
    if not all(each.is_section for each in above) or any(map(is_a_remark, above)):
        return False
    if node.row.kind == "cells":
        return bool(node.kind) and node.row.status_cell is not None
    return in_a_list or any(map(lists_work, above[:1]))


def _numbered_parts(holder: Node) -> list[Node]:
    parts = [node for node in holder.children if node.is_heading and node.kind is Kind.NUMBER]
    # The chapters of a document are numbered too.
    are_chapters = holder.row.level <= 1 and any(node.meaning or is_a_remark(node) for node in parts)
    return [] if len(parts) < 2 or are_chapters or any(node.boxes for node in parts) else parts


def one_series(sections: Sequence[Node]) -> list[Node]:
    """A plan may go through its work several times: as phases, milestones, a timeline. One of those is kept."""
    runs: dict[tuple[Node | None, str], list[Node]] = {}
    for node in sections:
        top = [each for each in (node, *node.above()) if each is node or each.kind is Kind.PHASE][-1]
        runs.setdefault((top.parent, series_of(top)), []).append(node)
    ranked = sorted(runs, key=lambda key: (key[1] in _PHASE_WORDS, size_of(runs[key])), reverse=True)
    kept: list[Node] = []
    ids: set[str] = set()
    for key in ranked:
        if key[1] == ranked[0][1] and ids.isdisjoint(node.named.id for node in runs[key]):
            kept += runs[key]
            ids.update(node.named.id for node in runs[key])
    return kept


def series_of(node: Node) -> str:
    """The word of `Phase 2` or `第二阶段`."""
    return re.sub(r"[\d第一二三四五六七八九十]", "", fold(node.named.id)).partition(" ")[0]


def unboxed_items_beside_boxes(root: Node, name: str) -> list[Node]:
    """In a file such as `TODO.md`, those under a heading such as "Backlog" that has no boxes."""
    if not _NAMED_AS_A_LIST.search(fold(PurePath(name).stem)):
        return []
    lists = (node for node in root.below if node.is_heading and node.row.level > 1 and not node.boxes)
    lists = (node for node in lists if "steps" not in fold(node.row.text))  # "Next steps" sums up the boxes
    return [
        node
        for holder in lists
        for node in holder.children
        if node.row.kind == "item" and _is_listed(node, in_a_list=False)
    ]


def size_of(run: Sequence[Node]) -> int:
    return sum(1 + len(node.rows) for node in run)
