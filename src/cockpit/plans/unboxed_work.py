"""The work that a document lists without boxes: in phases, numbered headings or plain items."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from cockpit.plans.labels import Meaning, fold, meaning_of
from cockpit.plans.outline import Kind, Node
from cockpit.plans.section_titles import holds_no_work, is_a_remark, lists_work

_NAMED_AS_A_LIST = re.compile(r"\b(?:to ?dos?|tasks|fix plan|backlog)\b|待办")
_NAMED_AS_A_PLAN = re.compile(r"\b(?:plan|roadmap)\b|计划|规划|路线")


def unboxed_sections(root: Node) -> list[Node]:
    """The phases; or else the numbered headings under one such as "Steps"."""
    headings = [node for node in root.below if node.is_heading and not any(map(holds_no_work, node.above()))]
    if phases := [node for node in headings if node.kind is Kind.PHASE and not node.holds_tasks]:
        return [] if any(node.boxes for node in phases) else _first_of_each_id(phases)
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
    if found or not (is_list or _NAMED_AS_A_PLAN.search(stem)):
        return found
    holders = (node for node in (root, *root.below) if not any(map(is_a_remark, (node, *node.above()))))
    return max(map(_numbered_parts, holders), key=_size)


def _is_listed(node: Node, *, in_a_list: bool) -> bool:
    above = list(node.above())
    if not all(each.is_section for each in above) or any(map(is_a_remark, above)):
        return False
    if node.row.kind == "cells":
        return bool(node.kind) and Meaning.STATUS in map(meaning_of, node.row.columns)
    return in_a_list or any(map(lists_work, above[:1]))


def _numbered_parts(holder: Node) -> list[Node]:
    parts = [node for node in holder.children if node.is_heading and node.kind is Kind.NUMBER]
    # The chapters of a document are numbered too.
    are_chapters = holder.row.level <= 1 and any(node.meaning or is_a_remark(node) for node in parts)
    return [] if len(parts) < 2 or are_chapters or any(node.boxes for node in parts) else parts


def _first_of_each_id(nodes: Sequence[Node]) -> list[Node]:
    """Of several runs through the same phases, such as a timeline and the details, the one that says most."""
    runs: dict[Node | None, list[Node]] = {}
    for node in nodes:
        runs.setdefault(node.parent, []).append(node)
    kept: list[Node] = []
    ids: set[str] = set()
    for run in sorted(runs.values(), key=_size, reverse=True):
        if ids.isdisjoint(node.named.id for node in run):
            kept += run
            ids.update(node.named.id for node in run)
    return kept


def _size(run: Sequence[Node]) -> int:
    return sum(1 + len(node.rows) for node in run)
