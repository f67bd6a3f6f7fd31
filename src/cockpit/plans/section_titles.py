"""What a section's title says of the lists under it. The words only settle what structure leaves open."""

import re

from cockpit.plans.labels import Meaning, fold
from cockpit.plans.outline import Kind, Node

CRITERIA = (Meaning.CRITERIA, Meaning.DONE_WHEN)

_NO_WORK = re.compile(
    r"(?:\w+ ){0,2}(?:questions|risks?|assumptions|legend|criteria|metrics|gates?)"
    r"(?: (?:and|for|to|by|per|mitigation).*)?"
    r"|(?:\w+ ){0,2}(?:validation|verification|review|quality|acceptance|completion|completeness|constitution|done)"
    r" check(?:list|s)?(?: .*)?|self review(?: .*)?|format(?: id .*)?|(?:\w+ )?prerequisites|post completion"
    r"|(?:待定|开放|待确认)问题|风险\w*|图例|(?:审查|评审|验证|验收|检查)清单|.*(?:标准|指标)"
)
_ABOUT_THE_WORK = re.compile(
    r"(?:\w+ )?(?:notes?|context|overview|background|conventions|principles|strategy|examples?|references|summary)"
    r"|benefits|dependencies(?: .*)?|parallel .*|execution (?:flow|order)|table of contents|注意事项|备注|概述|背景"
)
_LISTS_WORK = re.compile(
    r"(?:\w+ ){0,2}(?:tasks?|to ?dos?|steps|phases|milestones|backlog|work(?: items| plan)?)(?: list| breakdown)?"
    r"|(?:(?:detailed|proposed|planned|required) )?(?:(?:implementation|action|execution|development|migration|fix)"
    r"(?: (?:plan|order|sequence|items))?|plan|changes)(?: required)?|step by step.*"
    r"|\w{0,4}(?:任务|步骤|待办|工作)\w{0,2}|(?:实施|实现|开发|执行)(?:计划|方案|顺序)"
)


def holds_no_work(node: Node) -> bool:
    """Such as questions, a legend, or the criteria for the whole plan."""
    return _may_be_a_remark(node) and (node.meaning in (*CRITERIA, Meaning.GOALS) or _is_titled(node, _NO_WORK))


def is_a_remark(node: Node) -> bool:
    """Such as notes or a strategy. Only boxes under it are work."""
    return holds_no_work(node) or (_may_be_a_remark(node) and _is_titled(node, _ABOUT_THE_WORK))


def lists_work(node: Node) -> bool:
    return _is_titled(node, _LISTS_WORK)


def _is_titled(node: Node, titles: re.Pattern[str]) -> bool:
    return bool(titles.fullmatch(fold(node.row.text)))


def _may_be_a_remark(node: Node) -> bool:
    """Not the document's title, a phase or a task, nor a section of numbered work, whatever it is called."""
    if node.row.level == 1 or not node.is_section or node.kind in (Kind.PHASE, Kind.TASK, Kind.STEP):
        return False
    return not (node.has_task_headings or 2 * sum(box.is_numbered_work for box in node.boxes) > len(node.boxes))
