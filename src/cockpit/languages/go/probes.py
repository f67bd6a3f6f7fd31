"""Insertions that let probes.go.txt see what the functions of a file give, with a mutant and without."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from importlib.resources import files
from posixpath import basename, dirname

from cockpit.languages.common.compiled_mutator import CompiledMutator
from cockpit.languages.common.mutants import Edit, Mutant, Probes, Rank, RunnableLine
from cockpit.languages.common.mutator import OtherFiles, can_be_read_again
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node
from cockpit.languages.go.contained import CONTAINED_PACKAGES, contained_functions

FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_SUPPORT = ("probes.go.txt", "nearby.go.txt", "input_places.go.txt")
_IMPORTS = ("fmt", "io", "sort", "time", "unsafe")
_HUGE = re.compile(r"MaxUint|\d{19}|0[xX]\w{16}")
"""As an argument of any type, such a constant would not build."""
_BUILT_IN = ("copy", "delete", "clear", "panic")


def probes_of(mutator: CompiledMutator, line: RunnableLine, mutant: Mutant, others: OtherFiles) -> Probes:
    source, prefix, node = mutator.source, mutator.support_name, mutator.node_around(mutant.edit)
    if not (function := node.enclosing(*FUNCTIONS)):
        return {}
    called = [each for each in others.called if dirname(each.path) == dirname(source.path)]
    contained = () if mutant.is_doubtful else contained_functions(tuple(others.in_folder()))
    probes = {each.path: [*_around_functions(each, prefix, contained, None)] for each in called}
    edits = [*_support(source, prefix), *_around_functions(source, prefix, contained, mutant.edit)]
    call = f"{prefix}Probe({str(_acts_elsewhere(source, function)).lower()})"
    edits += [each._replace(text=re.sub(rf"{prefix}Mark\([^)]*\)", call, each.text)) for each in line.mark]
    if mutant.rank <= Rank.LOGIC:
        while node.parent.type in ("binary_expression", "parenthesized_expression", "unary_expression"):
            node = node.parent
        edits += [Edit(node.start, node.start, f"{prefix}Decided(bool("), Edit(node.end, node.end, "))")]
        for each in mutator.comparisons_in(node):
            sides = [
                side.text for side in each.children if can_be_read_again(side.text) and not _HUGE.search(side.text)
            ]
            opening = f"({prefix}Compared({', '.join(sides)}) && "
            edits += [Edit(each.start, each.start, opening), Edit(each.end, each.end, ")")]
    return probes | {source.path: edits}


def _support(source: ParsedFile, prefix: str) -> Iterator[Edit]:
    end = source.root.find("package_clause")[0].end
    yield Edit(end, end, "".join(f'; import {prefix}{name} "{name}"' for name in _IMPORTS))
    code = "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in _SUPPORT)
    code = code.replace("COCKPIT", prefix).replace("CONTAINED_PACKAGES", " ".join(CONTAINED_PACKAGES))
    yield Edit(len(source.text), len(source.text), code)


def _around_functions(
    source: ParsedFile, prefix: str, contained: Collection[str], mutated: Edit | None
) -> Iterator[Edit]:
    for each in source.root.find(*FUNCTIONS):
        if each["body"] and not (mutated and mutated.start <= each.start < mutated.end):
            yield from _noting_results(each, prefix, source.path, is_repeatable=each["name"].text in contained)


def _noting_results(function: Node, prefix: str, path: str, *, is_repeatable: bool) -> Iterator[Edit]:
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
    pointers = [f"&{name}" for name in results]
    values = (json.dumps(f"/{basename(path)}", ensure_ascii=False), str(len(results)), *pointers, *given)
    calls = f" defer {prefix}Leave({', '.join(values)}); "
    if is_repeatable and (itself := _as_a_value(function, given)):
        names = f'"{" ".join((function["name"].text, *given))}"'
        entered = ", ".join((names, itself, *(f"&{name}" for name in given)))
        calls += f"defer {prefix}Enter({entered})({', '.join(pointers)}); "
    yield Edit(function["body"].start + 1, function["body"].start + 1, calls)


def _as_a_value(function: Node, given: Sequence[str]) -> str:
    """An expression for the function within its own body. It is empty where there is none."""
    name, receiver = function["name"].text, function["receiver"].first["type"]
    types = _names(function["type_parameters"])
    itself = f"({receiver.text}).{name}" if receiver else f"{name}[{', '.join(types)}]" if types else name
    words = re.findall(r"\w+", receiver.text or itself)
    is_hidden = {*given, *_names(function["result"]), "_", "init", "main"}.intersection(words)
    return "" if is_hidden or not given or "\n" in itself else itself


def _names(parameters: Node) -> list[str]:
    declared = parameters.children if parameters.type.endswith("parameter_list") else ()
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
