"""Statements whose only change is that a literal became a new constant of their file or function."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cockpit.evidence.lines.targets import ChangedLines
from cockpit.languages.common.mutants import is_prose
from cockpit.languages.common.mutator import ChangedStatement, Mutator
from cockpit.languages.common.syntax import NO_NODE, Node

# These patterns read tokens with a zero byte between each two.
_NUMBER = r"\.?\d[\w.+-]*"
_LITERAL = rf"""(?:(?:-\0)?{_NUMBER}|[bBrRuU]{{0,2}}"[^\0]*"|(?i:true|false))"""
_ITEMS = rf"\0({_LITERAL}(?:\0,\0{_LITERAL})+)(?:\0,)?\0"
_SEQUENCE = rf"\({_ITEMS}\)|\[{_ITEMS}\]"
_COMPUTED = re.compile(rf"(?:-\0)?{_NUMBER}(?:\0[-+*/<]+\0{_NUMBER})*")
_VALUE = re.compile(rf"{_LITERAL}|{_COMPUTED.pattern}|{_SEQUENCE}|\{{{_ITEMS}\}}")
_SEARCHED = re.compile(rf"\0in\0(?:{_SEQUENCE})")
_LAST_COMMA = re.compile(r"\0,(?=\0[)\]}])")
_BINDS_CLOSELY = ("-", "*", "/", "//", "%", "**", "+", "<<", ">>", ".")
# A type and a value that has it anyway. Another type may print, divide or compare otherwise.
_OWN_TYPE = re.compile(
    r'(?s)(?:int|[iu](?:\d+|size)) [^."]*|(?:double|float64|f\d+) .*\..*|.*(?i:str|string|bool|boolean) .*'
)


class _Constant(NamedTuple):
    definition: Node
    value: str


def with_named_values(added: ChangedLines, removed: ChangedLines) -> set[Node]:
    """Those of `added`, with each constant's definition. A constant that other changed code uses counts for none."""
    new, old, found = _by_file(added), _by_file(removed), set[Node]()
    for path in new.keys() & old.keys():
        if not (defined := dict(filter(None, (_constant(added.mutators[path], each) for each in new[path])))):
            continue
        known = {each.text for each in removed.mutators[path].source.root.find("identifier")}
        if constants := {name: constant for name, constant in defined.items() if name not in known}:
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
        if not constants.keys().isdisjoint(one.tokens) and _says_the_same(one, other, constants)
    ]
    uses, mentions = (Counter(token for each in side for token in each.tokens) for side in (same, new))
    read = Counter(each.text for each in mutator.source.root.find("identifier") if _reads(mutator, each, constants))
    unsure = {name for name in constants if not 0 < uses[name] == mentions[name] - 1 <= read[name]}
    sure = {constants[name].definition for name in constants.keys() - unsure}
    exports = {each.parent for each in sure} & definitions
    return sure | exports | {each.node for each in same if unsure.isdisjoint(each.tokens)}


def _constant(mutator: Mutator, statement: ChangedStatement) -> tuple[str, _Constant] | None:
    node, tokens = statement.node, statement.tokens
    if "=" not in tokens:
        return None
    head, value = tokens[: tokens.index("=")], "\0".join(tokens[tokens.index("=") + 1 :])
    if mutator.compiles:  # and so the name is in reach
        fits = not node["type"] or bool(_OWN_TYPE.fullmatch(f"{node['type'].text} {value}"))
    else:
        fits = not _scope(node) or _scope(node) is statement.function["body"]
    name = next(iter(node.find("identifier")), NO_NODE).text
    return (name, _Constant(node, value)) if fits and name in head and _VALUE.fullmatch(value) else None


def _reads(mutator: Mutator, name: Node, constants: Mapping[str, _Constant]) -> bool:
    """In Python's `case`, a plain name takes any value."""
    if name.text not in constants or name.enclosing("case_pattern"):
        return False
    definition = constants[name.text].definition
    is_below = name.start >= definition.end and (not _scope(definition) or name.end <= _scope(definition).end)
    return is_below or (mutator.compiles and not definition.start <= name.start < definition.end)


def _scope(definition: Node) -> Node:
    """None at the top of a file."""
    around = definition.parent.parent if definition.parent.type == "export_statement" else definition.parent
    return around if around.parent else NO_NODE


def _says_the_same(new: ChangedStatement, old: ChangedStatement, constants: Mapping[str, _Constant]) -> bool:
    places = [(each.node.depth, each.node.parent.field, each.function["name"].text) for each in (new, old)]
    around = zip(["", *new.tokens], new.tokens, [*new.tokens[1:], ""], strict=False)
    old_text, counted = old.node.text.replace("'", '"'), list[str]()
    for before, token, after in around:
        value = _value_of(constants[token], before, after) if token in constants else token
        if is_prose(value) and value in old_text and value not in old.tokens:
            del counted[-1:]  # an error's wording is no token, nor is the bracket or comma before it
        else:
            counted.append(value)
    texts = [_SEARCHED.sub(lambda it: f"\0in\0{it[1] or it[2]}", "\0".join(each)) for each in (counted, old.tokens)]
    is_wrapped = len(new.lines) != len(old.lines)
    return places[0] == places[1] and len({_LAST_COMMA.sub("", each) if is_wrapped else each for each in texts}) == 1


def _value_of(constant: _Constant, before: str, after: str) -> str:
    """Empty where the name does not mean what its value would: a list that is now shared, or a sum in a product."""
    value = constant.value
    is_shared = value[0] in "[{" and before != "in"
    is_regrouped = "\0" in value and _COMPUTED.fullmatch(value) and not {before, after}.isdisjoint(_BINDS_CLOSELY)
    return "" if is_shared or is_regrouped else value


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
