"""Statements whose only change is that a literal became a new constant of their file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cockpit.evidence.lines.targets import ChangedLines
from cockpit.languages.common.mutator import ChangedStatement, Mutator
from cockpit.languages.common.syntax import Node

_LITERAL = r"""(?:(?:-\0)?\.?\d[\w.]*|[bBrRuU]{0,2}"[^\0]*"|(?i:true|false))"""
_ONE_VALUE = re.compile(_LITERAL)
_ITEMS = rf"\0({_LITERAL}(?:\0,\0{_LITERAL})+)(?:\0,)?\0"
_SEQUENCE = re.compile(rf"\({_ITEMS}\)|\[{_ITEMS}\]")
_SEARCHED = re.compile(rf"\0in\0(?:{_SEQUENCE.pattern})")
_FRACTIONAL = ("float", "double", "float32", "float64")


class _Constant(NamedTuple):
    definition: Node
    value: str
    """Its tokens, with a zero byte between each two."""


def with_named_values(added: ChangedLines, removed: ChangedLines) -> set[Node]:
    """Those of `added`, with each constant's definition. A constant that has any other use counts for none."""
    new, old, found = _by_file(added), _by_file(removed), set[Node]()
    for path in new.keys() & old.keys():
        known = {each.text for each in removed.mutators[path].source.root.find("identifier")}
        defined = filter(None, (_constant(added.mutators[path], each) for each in new[path]))
        constants = {name: constant for name, constant in defined if name not in known}
        if constants:
            found |= _in_file(added.mutators[path], constants, new[path], old[path])
    return found


def _in_file(
    mutator: Mutator, constants: Mapping[str, _Constant], new: list[ChangedStatement], old: list[ChangedStatement]
) -> set[Node]:
    definitions = {each.definition for each in constants.values()}
    definitions |= {each.parent for each in definitions if each.parent.type == "export_statement"}
    came, went = _by_hunk([each for each in new if each.node not in definitions]), _by_hunk(old)
    same = [
        one
        for hunk, statements in came.items()
        if len(statements) == len(went[hunk])
        for one, other in zip(statements, went[hunk], strict=True)
        if not constants.keys().isdisjoint(one.tokens) and _reading(one, constants) == _reading(other, {})
    ]
    uses = Counter(token for each in same for token in each.tokens)
    mentions = Counter(each.text for each in mutator.source.root.find("identifier"))
    unsure = {name for name in constants if not uses[name] or mentions[name] != uses[name] + 1}
    sure = {constants[name].definition for name in constants.keys() - unsure}
    exports = {each.parent for each in sure} & definitions
    return sure | exports | {each.node for each in same if unsure.isdisjoint(each.tokens)}


def _constant(mutator: Mutator, statement: ChangedStatement) -> tuple[str, _Constant] | None:
    node, tokens = statement.node, statement.tokens
    # A compiler sees to it that the name is in reach.
    is_global = not (node.parent.parent if node.parent.type == "export_statement" else node.parent).type
    if statement.function or "=" not in tokens or not (is_global or mutator.compiles):
        return None
    head, value = tokens[: tokens.index("=")], "\0".join(tokens[tokens.index("=") + 1 :])
    is_converted = any(each in _FRACTIONAL for each in head) and "." not in value
    name = next(iter(node.find("identifier")), None)
    if name and name.text in head and not is_converted and (_ONE_VALUE.fullmatch(value) or _SEQUENCE.fullmatch(value)):
        return name.text, _Constant(node, value)
    return None


def _reading(statement: ChangedStatement, constants: Mapping[str, _Constant]) -> tuple[object, ...]:
    tokens, node = statement.tokens, statement.node
    around = zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
    words = (_value_of(constants[name], before, after) if name in constants else name for before, name, after in around)
    text = _SEARCHED.sub(lambda found: f"\0in\0{found[1] or found[2]}", "\0".join(words))
    return text, node.depth, node.parent.field, statement.function["name"].text


def _value_of(constant: _Constant, before: str, after: str) -> str:
    """Empty where the name does not mean what its value would: a list that is now shared, or a sign before a power."""
    is_shared = constant.value.startswith("[") and before != "in"
    return "" if is_shared or (constant.value.startswith("-") and after in ("**", ".")) else constant.value


def _by_file(side: ChangedLines) -> dict[str, list[ChangedStatement]]:
    found = defaultdict(list)
    for path, statement in side.statements:
        found[path].append(statement)
    return found


def _by_hunk(statements: Collection[ChangedStatement]) -> dict[int, list[ChangedStatement]]:
    found = defaultdict(list)
    for statement in statements:
        found[statement.hunk].append(statement)
    return found
