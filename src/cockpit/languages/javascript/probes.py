"""Insertions that let probe_runtime.cjs see what the functions of a file give, with a mutant and without."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from cockpit.languages.common.mutants import Edit, Mutant, Probes, RunnableLine
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node
from cockpit.languages.javascript.mark_support import MARK, RUNTIME

_PROBES = f"{RUNTIME}.probes()"
_NO_EDIT = Edit(0, 0, "")
_NAME_FUNCTIONS = ("variable_declarator", "pair", "assignment_expression", "export_statement")
_NEEDS_ITS_OWN_CALL = re.compile(r"\b(?:super|arguments|new\.target|eval)\b|\b(?:private|public|protected|readonly) \w")
_CHANGES_COLLECTION = re.compile(r"push|pop|shift|unshift|splice|sort|reverse|fill|forEach|set|add|delete|clear|assign")
_MARK_CALL = re.compile(rf"{MARK}\([^)]*\)")


def probes_of(
    mutator: Mutator, line: RunnableLine, mutant: Mutant, node: Node, decision: Node, called: Sequence[ParsedFile]
) -> Probes:
    """`node` holds the mutant. `decision` is the condition around it, if the mutant may leave that as it was."""
    source = mutator.source
    if not (function := node.enclosing(*source.function_types) or (node.type == "arrow_function" and node)):
        return {}
    call = f"{_PROBES}.probe({int(_acts_elsewhere(mutator, function))})"
    edits = [*_around_bodies(source, mutant.edit)]
    edits += [each._replace(text=_MARK_CALL.sub(call, each.text)) for each in line.mark]
    if decision:
        edits += [Edit(decision.start, decision.start, f" {_PROBES}.decided("), Edit(decision.end, decision.end, ")")]
    for side in (side for each in mutator.comparisons_in(decision) for side in each.children):
        if not mutator.comparisons_in(side):
            # It takes in the first character, so that it comes after a mark that opens there.
            opening = f" {_PROBES}.compared({source.text[side.start]}"
            edits += [Edit(side.start, side.start + 1, opening), Edit(side.end, side.end, ")")]
    return {each.path: [*_around_bodies(each, _NO_EDIT)] for each in called} | {source.path: edits}


def _around_bodies(source: ParsedFile, mutated: Edit) -> Iterator[Edit]:
    """Not of a generator, nor of one that the mutant replaces."""
    for function in source.root.find(*source.function_types):
        body = function["body"]
        head = source.code[function.start : (function["parameters"] or function["parameter"]).start]
        if "*" in head or (mutated.start <= function.start < mutated.end):
            continue
        is_named = function.parent.type in _NAME_FUNCTIONS and not function.enclosing(*source.function_types)
        if body.type == "statement_block" and body.children:
            yield Edit(body.start + 1, body.start + 1, f" return {_opening(source, function, head)}")
            yield Edit(body.end - 1, body.end, "}); }")
        elif is_named and body.type not in ("", "statement_block"):
            yield Edit(body.start, body.start, f" {_opening(source, function, head)} return (")
            # It reaches past the end, so that it comes after a mark that closes there.
            yield Edit(body.end, body.end + 1, ") })" + source.text[body.end : body.end + 1])


def _opening(source: ParsedFile, function: Node, head: str) -> str:
    """The body becomes a function of its own. Where that takes the parameters, it can be called again with others."""
    code = source.code[function.start : function.end]
    names = ", ".join(
        name for each in (*function["parameters"].children, function["parameter"]) for name in _bound(each)
    )
    receiver = "() => this" if re.search(r"\b(?:this|super)\b", code) else "null"
    start = f"{_PROBES}.call({receiver}, {{{names}}},"
    if re.search(r"\basync\b", head) and re.search(r"\bawait\b", code):
        return f'{start} "", async () => {{'
    if _NEEDS_ITS_OWN_CALL.search(code):
        return f'{start} "", () => {{'
    named = function["name"] or function.parent["name"] or function.parent["key"] or function.parent["left"]
    return f"{start} {json.dumps(named.text.rpartition('.')[2] or 'function')}, function ({names}) {{"


def _bound(pattern: Node) -> Iterator[str]:
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield pattern.text
    elif inner := pattern["pattern"] or pattern["left"] or pattern["value"]:
        yield from _bound(inner)
    elif pattern.type.endswith("_pattern"):
        yield from (name for each in pattern.children for name in _bound(each))


def _acts_elsewhere(mutator: Mutator, function: Node) -> bool:
    """It has a call that is made for its effect alone, leaves the file, and is no logging."""
    source = mutator.source
    own = {each["name"].text or each.parent["name"].text for each in source.root.find(*source.function_types)}
    for statement in filterfalse(mutator.is_left_out, function.find("expression_statement")):
        callee = statement.first["function"]
        name = callee["property"].text or callee.text
        is_own = name in own and callee["object"].type in ("", "this")
        if callee and not is_own and not (callee["property"] and _CHANGES_COLLECTION.fullmatch(name)):
            return True
    return False
