"""Insertions that let probes.go.txt see what the functions of a file give, with a mutant and without."""

import re
from collections.abc import Iterator
from importlib.resources import files

from cockpit.languages.common.mutants import Edit, Mutant, Rank, RunnableLine
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node

FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_BUILT_IN = ("copy", "delete", "clear", "panic")


def probes_of(source: ParsedFile, prefix: str, line: RunnableLine, mutant: Mutant, node: Node) -> tuple[Edit, ...]:
    """`prefix` begins the names of the file's support, and `node` holds the mutant."""
    if not (function := node.enclosing(*FUNCTIONS)):
        return ()
    runtime = files(__package__).joinpath("probes.go.txt").read_text(encoding="utf-8").replace("COCKPIT", prefix)
    edits = [Edit(len(source.text), len(source.text), runtime)]
    for each in source.root.find(*FUNCTIONS):
        if each["body"] and not mutant.edit.start <= each.start < mutant.edit.end:
            edits += _noting_results(each, prefix)
    call = f"{prefix}Probe({str(_acts_elsewhere(source, function)).lower()})"
    edits += [each._replace(text=re.sub(rf"{prefix}Mark\([^)]*\)", call, each.text)) for each in line.mark]
    if mutant.rank <= Rank.LOGIC:
        while node.parent.type in ("binary_expression", "parenthesized_expression", "unary_expression"):
            node = node.parent
        edits += [Edit(node.start, node.start, f"{prefix}Decided(bool("), Edit(node.end, node.end, "))")]
    return tuple(edits)


def _noting_results(function: Node, prefix: str) -> Iterator[Edit]:
    """A deferred call can read only results that have names."""
    declared, results = function["result"], _names(function["result"])
    if declared and declared.type != "parameter_list":
        results = [f"{prefix}given"]
        yield from (Edit(declared.start, declared.start, f"({results[0]} "), Edit(declared.end, declared.end, ")"))
    elif not any(each["name"] for each in declared.children):
        results = [f"{prefix}given{index}" for index in range(len(declared.children))]
        yield from (
            Edit(each.start, each.start, f"{name} ") for each, name in zip(declared.children, results, strict=True)
        )
    given = (*_names(function["receiver"]), *_names(function["parameters"]))
    values = (str(len(results)), *(f"&{name}" for name in results), *given)
    start = function["body"].start + 1
    yield Edit(start, start, f" defer {prefix}Leave({', '.join(values)}); ")


def _names(parameters: Node) -> list[str]:
    declared = parameters.children if parameters.type == "parameter_list" else ()
    return [name.text for each in declared for name in each.children if name.field == "name" and name.text != "_"]


def _acts_elsewhere(source: ParsedFile, function: Node) -> bool:
    """It sends, starts or calls something for the effect alone, outside the file, or sets a package's variable."""
    own = {*_BUILT_IN, *source.functions_by_name}
    calls = (each.first["function"] for each in function.find("expression_statement"))
    shared = {
        name.text for each in source.root.find("var_spec") if not each.enclosing(*FUNCTIONS) for name in each.children
    }
    places = (each.first for each in function.find("assignment_statement", "inc_statement", "dec_statement"))
    return (
        bool(function.find("go_statement", "send_statement"))
        or any((callee["field"] or callee).text not in own for callee in calls)
        or any(name.text in shared for place in places for name in place.find("identifier"))
    )
