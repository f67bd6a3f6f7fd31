"""Insertions that let probe_runtime.py see what a call gives, with a mutant and without."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from cockpit.languages.common.mutants import NUMBER, Edit, Mutant, Rank, RunnableLine, is_prose
from cockpit.languages.common.syntax import Node

_MOST_SEEDS, _MOST_PARAMETERS = 30, 6
_LONGEST_CODE = 200


def probes_of(
    line: RunnableLine, mutant: Mutant, node: Node, mark_call: str, *, is_condition: bool
) -> tuple[Edit, ...]:
    """`node` is the whole condition that holds the mutant, or else the mutant's own."""
    if not (function := node.enclosing("function_definition", "lambda")):
        return ()
    found = _seeds(node, function) if mutant.seeds is None else (*_parameters(function), *mutant.seeds)
    seeds = None if mutant.is_doubtful else list(islice(found, _MOST_SEEDS))
    call = f'__cockpit_probes__()["probe"]({NUMBER}, {seeds!a})'
    probes = tuple(each._replace(text=each.text.replace(mark_call, call)) for each in line.mark)
    if mutant.rank > Rank.LOGIC:
        return probes
    before = f'__cockpit_probes__()["decided"]({NUMBER}, {not is_condition}, ('
    return *probes, Edit(node.start, node.start, before), Edit(node.end, node.end, "))")


def _parameters(function: Node) -> Iterator[list[str]]:
    """As code, so that one input may take another's value."""
    names = (each.find("identifier")[:1] for each in function["parameters"].children[:_MOST_PARAMETERS])
    return ([name[0].text] for name in names if name)


def _seeds(node: Node, function: Node) -> Iterator[object]:
    """What other inputs are made from: what is compared and named beside the mutant, and the nearest literals.

    Code that is to be evaluated stands in a list.
    """
    around = node if node.type.endswith(("_statement", "boolean_operator", "comparison_operator")) else node.parent
    names = (
        each.text for each in around.find("identifier", "attribute") if each.field not in ("attribute", "function")
    )
    compared = (side.text for each in around.find("comparison_operator") for side in each.children)
    code = dict.fromkeys((*compared, *(name for name in names if re.fullmatch(r"[\w.]+", name))))
    yield from ([f"({each})"] for each in islice(code, 10) if len(each) < _LONGEST_CODE)
    for literal in sorted(function.find("integer", "float", "string"), key=lambda each: abs(each.start - node.start)):
        if len(literal.text) < 40 and not is_prose(literal.text) and not re.match(r"\w*[fFtT]|.*[jJ]$", literal.text):
            with suppress(ValueError, SyntaxError):
                yield ast.literal_eval(literal.text)
