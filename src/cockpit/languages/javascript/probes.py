"""Insertions that let probe_runtime.cjs see what the functions of a file give, with a mutant and without."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from cockpit.languages.common.mutants import Edit, Mutant, RunnableLine
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node
from cockpit.languages.javascript.mark_support import MARK, RUNTIME

_CHANGES_COLLECTION = re.compile(r"push|pop|shift|unshift|splice|sort|reverse|fill|forEach|set|add|delete|clear|assign")
_MARK_CALL = re.compile(rf"{MARK}\([^)]*\)")


def probes_of(mutator: Mutator, line: RunnableLine, mutant: Mutant, node: Node, decision: Node) -> tuple[Edit, ...]:
    """`node` holds the mutant. `decision` is the condition around it, if the mutant may leave that as it was."""
    source = mutator.source
    if not (function := node.enclosing(*source.function_types)):
        return ()
    call = f"{RUNTIME}.probe({int(_acts_elsewhere(mutator, function))})"
    edits = [*_around_bodies(source, mutant.edit)]
    edits += [each._replace(text=_MARK_CALL.sub(call, each.text)) for each in line.mark]
    if decision:
        edits += [Edit(decision.start, decision.start, f" {RUNTIME}.decided("), Edit(decision.end, decision.end, ")")]
    return tuple(edits)


def _around_bodies(source: ParsedFile, mutated: Edit) -> Iterator[Edit]:
    """Not of a generator, nor of one that the mutant replaces."""
    for function in source.root.find(*source.function_types):
        body = function["body"]
        head = source.code[function.start : (function["parameters"] or function["parameter"]).start]
        is_replaced = mutated.start <= body.start and body.end <= mutated.end
        if body.type == "statement_block" and body.children and not (is_replaced or "*" in head):
            given = (each["pattern"] or each["left"] or each for each in function["parameters"].children)
            names = ", ".join(each.text for each in (*given, function["parameter"]) if each.type == "identifier")
            inner = "async () =>" if re.search(r"\basync\b", head) else "() =>"
            yield Edit(body.start + 1, body.start + 1, f" return {RUNTIME}.call(() => this, [{names}], {inner} {{")
            yield Edit(body.end - 1, body.end, "}); }")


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
