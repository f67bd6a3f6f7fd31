"""Marks and mutants for Python."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from cockpit.languages.common.mutants import (
    LEFT_OUT,
    NUMBER,
    OTHER_VALUE,
    REVERSED,
    SKIPS_ITEM,
    Edit,
    Mutant,
    Probes,
    Rank,
    RunnableLine,
    is_prose,
)
from cockpit.languages.common.mutator import BOUNDARIES, Mutator, OtherFiles
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import NO_NODE, Node
from cockpit.languages.python.left_out import is_left_out
from cockpit.languages.python.node_kinds import MACHINE, OUTER_NAMES, SIMPLE, STRINGS, is_cast, is_text, operands_of
from cockpit.languages.python.probes import probes_of
from cockpit.languages.python.templates import as_f_string
from cockpit.languages.python.undefined_names import undefined_names

_RUNTIME = Path(__file__).with_name("mark_runtime.py")
_HOLD_VALUES = (
    *("argument_list", "list", "tuple", "set", "expression_list", "if_clause", "not_operator"),
    *("boolean_operator", "binary_operator", "comparison_operator", "conditional_expression"),
)
_NO_VALUES = ("keyword_argument", "list_splat", "dictionary_splat", "pair", "as_pattern", "slice", "line_continuation")
_OLD_GENERIC = re.compile(r"(?:(?:t|ty|typing)\.)?(List|Dict|Tuple|Set|FrozenSet|Type)")
_ENDLESS_CACHE = re.compile(r"(?:functools\.)?(?:cache|lru_cache\((?:maxsize=)?None\))")
_EMPTY = {"dict()": "{}", "{}": "{}", "list()": "[]", "[]": "[]", "tuple()": "()", "()": "()"}
_VERSION = re.compile(r"\bsys\.version_info\b|\bPY(?:2|3\d*)\b")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
_TUNING = re.compile(
    r"(?i)timeout|stacklevel|max_?size|(?:buf(?:fer)?|chunk|block|cache)_?size|encoding|delay|interval"
)
_ASKS = re.compile(r"isinstance|issubclass|hasattr|callable|any|all|bool|(?:[\w.]*\.)?(?:_?(?:is|has)_\w+|\w+swith)")
_OPPOSITES = {"==": "!=", "!=": "==", "is": "is not", "is not": "is", "in": "not in", "not in": "in"}
_SIGNS = {"+": "-", "-": "+", "+=": "-=", "-=": "+="}
_MAY_READ_LATER = ("finally_clause", "function_definition", "lambda", "generator_expression", *OUTER_NAMES)
_UNCHANGEABLE = ("none", "lambda", "generator_expression", "ellipsis", "yield", "assignment", *_NO_VALUES)


class PythonMutator(Mutator):
    statement_types = (
        *SIMPLE,
        "elif_clause",
        *(f"{name}_statement" for name in ("if", "while", "for", "with", "match")),
    )
    declaration_types = (
        *("function_definition", "class_definition", "decorated_definition", "try_statement"),
        *("except_clause", "except_group_clause", "case_clause", "else_clause", "finally_clause"),
        *OUTER_NAMES,
    )
    mark_call = f"__cockpit_mark__({NUMBER})"
    trap_call = "(1 // 0)"
    truths = "True", "False"
    compiles = False
    has_probes = True
    machine_condition = MACHINE
    synonyms: ClassVar = {r"\b(?:IO|Environment)Error\b": "OSError"}
    sequence_types = ("tuple", "expression_list", "tuple_pattern", "pattern_list")
    loop_types = ("for_statement", "while_statement")
    unnamed_parameter_types = ("list_splat_pattern", "dictionary_splat_pattern")

    def is_left_out(self, node: Node) -> bool:
        return is_left_out(node)

    def mark(self, node: Node, call: str) -> tuple[Edit, ...]:
        if node.type in SIMPLE:
            return (Edit(node.start, node.start, f"{call}; "),)
        if _is_value(node):
            return Edit(node.start, node.start, f"({call} or ("), Edit(node.end, node.end, "))")
        return ()

    def mutants(self, node: Node) -> Iterator[Mutant]:
        if _is_not_worth_a_mutant(node):
            return
        is_operand = node.parent.type == "boolean_operator" and node.type != "boolean_operator"
        if _is_condition(node) or (is_operand and _is_truth(_outermost_logic(node))):
            if node.type not in ("true", "false", "comparison_operator"):
                yield self.wrapped(Rank.CONDITION, node, "(not (", "))", REVERSED)
        elif _is_result(node) and self._only_its_truth_is_used(node):
            yield self.wrapped(Rank.RESULT, node, "(not (", "))", REVERSED)
        elif _is_result(node):
            yield from self._other_value(Rank.RESULT, node)
        elif _is_value(node) and node.parent.type in (
            "argument_list",
            "keyword_argument",
            "pair",
            "list",
            "tuple",
            "set",
        ):
            yield from self._other_value(Rank.DETAIL, node)
        if node.type in ("comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"):
            yield from self._other_operator(node)
        elif node.type in SIMPLE:
            yield from self._without(node)
        elif node.type == "for_statement" and not node.text.startswith("async"):
            before, after = '__import__("itertools").islice((', "), 1, None)"
            yield self.wrapped(Rank.DROPPED, node["right"], before, after, SKIPS_ITEM)

    def support_edits(self, log: Path) -> Sequence[Edit]:
        """On a line that is there already, if it can be, since tests may know line numbers."""
        load = f'__import__("runpy").run_path({str(_RUNTIME)!a}, {{"LOG": {str(log)!a}}})'
        load = f'"__cockpit_mark__" in __import__("builtins").__dict__ or {load}'
        body = self.source.root.children
        head = [node for node in body[:1] if node.first.type in STRINGS and node.type == "expression_statement"]
        if head := head + [node for node in body if node.type == "future_import_statement"]:
            return [Edit(head[-1].end, head[-1].end, f"; {load}")]
        is_simple = not body[0].find("block")
        return [Edit(body[0].start, body[0].start, load + ("; " if is_simple else "\n"))]

    def watching(self, comparison: Node, left: str, right: str, mutated: str) -> str:
        """Elsewhere than in a condition, a comparison may give an array or a query."""
        is_truth = _is_condition(_outermost_logic(comparison))
        return f"({left} == {right} and {self.mark_call} or {mutated})" if is_truth else ""

    def probes(self, line: RunnableLine, mutant: Mutant, others: OtherFiles) -> Probes:
        node = _outermost_logic(self.node_around(mutant.edit))
        edits = probes_of(line, mutant, node, self.mark_call, is_condition=_is_condition(node))
        return {self.source.path: edits} if edits else {}

    def is_for_some_versions(self, statement: Node) -> bool:
        around = (statement, *statement.ancestors())
        handlers = (*around, *(statement.children if statement.type == "try_statement" else ()))
        is_fallback = any(each.type == "except_clause" and each.first.text in _IMPORT_ERRORS for each in handlers)
        return is_fallback or any(_VERSION.search(each["condition"].text) for each in around)

    def usual_form(self, node: Node) -> str | None:
        if node.field == "value" and node.parent.type == "subscript" and (found := _OLD_GENERIC.fullmatch(node.text)):
            return found[1].lower()
        if node.type == "attribute" and node.text == "io.open":
            return "open"
        if node.parent.type == "decorator" and _ENDLESS_CACHE.fullmatch(squeeze(node.text)):
            return "cache"
        if node.type == "subscript" and node.parent.field == "superclasses":
            return self.usual_form(node["value"]) or node["value"].text
        if node.type == "class_definition" and not any(map(_is_a_real_base, node["superclasses"].children)):
            return f"class {node['name'].text}"
        if node.type in ("call", "dictionary", "list", "tuple") and (
            empty := _EMPTY.get(squeeze(self.source.code_of(node)))
        ):
            return empty
        if node.type == "call" and node["function"].text == "super":
            own = node.enclosing("class_definition")["name"].text
            named = [each.text for each in node["arguments"].children]
            return "super()" if named in ([], [own, "self"], [own, "cls"]) else None
        is_call = node.type == "call" and node["function"]["attribute"].text == "format"
        template = node["function"]["object"] if is_call else node["left"] if node.type == "binary_operator" else node
        text = as_f_string(self.text(node)) if template.type in STRINGS else None
        return None if text is None else f'"{text}"'

    def is_wrapper(self, node: Node) -> bool:
        return (
            super().is_wrapper(node)
            or node.type == "with_clause"
            or is_cast(node.parent if node.field == "arguments" else node)
        )

    def caught_unnamed(self, node: Node) -> str | None:
        if node.type != "except_clause":
            return None
        *head, body = node.children
        name = head[0]["alias"] if head else NO_NODE
        caught = [head[0].first] if name else head
        return None if name and self.mentions(body, name) else self.text(node)[:7] + ",".join(map(self.text, caught))

    def value_only_returned(self, statement: Node, following: Node) -> Node:
        assignment, returned = statement.first, following.first
        is_pair = (assignment.type, following.type, returned.type) == ("assignment", "return_statement", "identifier")
        if not is_pair or assignment["left"].text != returned.text or assignment["right"].type == "assignment":
            return NO_NODE
        later = statement.enclosing("function_definition")["body"].find(*_MAY_READ_LATER)
        return NO_NODE if any(self.mentions(each, returned) for each in later) else assignment["right"]

    def ignored_errors(self, statement: Node) -> tuple[str, ...]:
        if statement.type == "with_statement" and not statement.text.startswith("async"):
            call = statement.first.first["value"] if len(statement.first.children) == 1 else NO_NODE
            errors = call["arguments"].children if call["function"].text in ("suppress", "contextlib.suppress") else []
        else:
            handler = statement.children[-1] if statement.type == "try_statement" else NO_NODE
            is_silent = len(statement.children) == 2 and re.fullmatch(
                r"except [^*:]+:\s*pass\s*", self.source.code_of(handler)
            )
            errors = (handler.first.children if handler.first.type == "tuple" else [handler.first]) if is_silent else []
        return tuple(self._with_synonyms(each.text) for each in errors)

    def undefined_names(self) -> set[str]:
        return undefined_names(self.source.text)

    def compiled_files(self, file: Path) -> Iterable[Path]:
        return [each for each in file.parent.glob("__pycache__/*.pyc") if each.name.startswith(f"{file.stem}.")]

    def _only_its_truth_is_used(self, value: Node) -> bool:
        """Any other true value would then do as well."""
        name, function = value.parent["left"], value.enclosing("function_definition")
        if name.type != "identifier" or not function or value.type in ("true", "false", "none"):
            return False
        uses = [each for each in function.find("identifier") if each.text == name.text]
        uses = [each for each in uses if not (each.field == "left" and each.parent.type == "assignment")]
        tested = [each for each in uses if _is_condition(_outermost_logic(each))]
        return bool(uses) and uses == tested

    def _other_value(self, rank: Rank, node: Node) -> Iterator[Mutant]:
        named = node.parent["name"] or node.parent["left"]
        is_empty = node.type in ("list", "dictionary", "tuple") and not node.children
        # Code that compares with a private constant agrees with it, whatever it is.
        is_label = re.fullmatch(r"_[A-Z_\d]+", named.text) and re.fullmatch(r"[\"']\w+[\"']", node.text)
        is_wording = any(is_prose(each.text) for each in node.find("string")[:1]) and is_text(node)
        if node.type in _UNCHANGEABLE or is_empty or is_wording or is_label or _TUNING.search(named.text):
            return
        if node.type in ("true", "false"):
            yield self.replaced(rank, node, str(node.type == "false"))
        elif node.type in ("integer", "float"):
            yield from self.next_number(rank, node)
        elif node.text not in ("self", "cls", "NotImplemented"):
            yield self.wrapped(rank, node, f"__cockpit_wrong__({NUMBER}, (", "))", OTHER_VALUE)

    def _other_operator(self, node: Node) -> Iterator[Mutant]:
        """Two operands are changed only if they prove to be numbers: `a - b` for strings would fail any test."""
        operands = [each for each in node.children if each.type != "line_continuation"]
        if len(operands) < 2:
            return
        left, right = operands[:2]
        old, number = (
            self.operator(left, right).text,
            next((n for n in (right, left) if n.type in ("integer", "float")), NO_NODE),
        )
        if old in BOUNDARIES:
            yield from self.of_ordering(left, right, _chosen_by(node))
        elif old in _OPPOSITES:
            yield self.swapped(Rank.CONDITION, left, right, _OPPOSITES[old])
        elif old in ("and", "or") and _decides(node):
            yield self.swapped(Rank.LOGIC, left, right, "or" if old == "and" else "and")
        elif old in _SIGNS and number and number.text != "0":
            yield self.swapped(Rank.ARITHMETIC, left, right, _SIGNS[old])
        elif old in ("+", "-") and not (number or is_text(left) or is_text(right) or _is_collection(node)):
            swapped, both = (
                self.swapped(Rank.ARITHMETIC, left, right, _SIGNS[old]),
                f"({self.text(left)}), ({self.text(right)})",
            )
            text = (
                f"__cockpit_sum__({NUMBER}, {both}, {old == '+'}"
                + "\n" * (self.text(node).count("\n") - both.count("\n"))
                + ")"
            )
            yield replace(swapped, edit=Edit(node.start, node.end, text))
        elif old.rstrip("=") in ("*", "/", "//", "%", "**", "<<", ">>") and number and not is_text(left):
            yield from self.next_number(Rank.ARITHMETIC, number)

    def _without(self, statement: Node) -> Iterator[Mutant]:
        inner = statement.first.first if statement.first.type == "await" else statement.first
        if statement.type != "expression_statement":
            is_jump = statement.type in ("return_statement", "continue_statement")
            if not (is_jump and (_is_idle_jump(statement) or inner.type not in ("", "none"))):
                yield self.dropped(statement, "pass")
        elif inner.type == "call" and not _is_not_worth_a_mutant(inner):
            name, arguments = inner["function"].text, inner["arguments"].children
            says_words = name.endswith(("print", "echo")) and all(map(is_text, arguments[:1]))
            if not (says_words or (name == "super().__init__" and not arguments)):
                # The names stay in the function, so that its code can be swapped for this while it is loaded.
                yield self.wrapped(Rank.DROPPED, statement, "(False and (", "))", LEFT_OUT)
        elif inner["left"].type in ("attribute", "subscript") and inner["right"].type != "none":
            yield self.dropped(statement, "pass", Rank.DETAIL)


def _is_idle_jump(jump: Node) -> bool:
    """It goes where the code would go without it."""
    node = jump
    while node is node.parent.children[-1]:
        node = node.parent.parent
        node = node.parent if node.type.endswith("_clause") else node
        node = node.parent if node.type == "block" else node  # of a `match`
        has_else = node.type == "try_statement" and node["body"].find(jump.type) and node.find("else_clause")
        if node.type not in ("if_statement", "try_statement", "with_statement", "match_statement") or has_else:
            return node.type in (
                ("function_definition",) if jump.type == "return_statement" else PythonMutator.loop_types
            )
    return False


def _is_a_real_base(base: Node) -> bool:
    return not re.match(r"object$|(?:\w+\.)?Generic\[", base.text)


def _is_collection(node: Node) -> bool:
    return any(each.type in ("list", "tuple", "set", "list_comprehension") for each in node.children)


def _is_condition(node: Node) -> bool:
    parent = node.parent
    is_middle = parent.type == "conditional_expression" and parent.children[1:2] == [node]
    return node.field == "condition" or parent.type == "if_clause" or is_middle


def _decides(node: Node) -> bool:
    """`and` or `or` that gives a truth, and does not pick a value."""
    is_flag = node["right"].type in ("identifier", "attribute") and node.parent.type != "boolean_operator"
    sides = (node["right"], node["left"]) if is_flag else (node["right"],)
    return _is_truth(_outermost_logic(node)) or any(
        each.type in ("comparison_operator", "not_operator") for each in sides
    )


def _is_truth(logic: Node) -> bool:
    """A whole of `and` and `or` that is tested, is returned as a `bool`, or joins nothing but truths."""
    is_returned = logic.parent.type == "return_statement"
    if _is_condition(logic) or (is_returned and logic.enclosing("function_definition")["return_type"].text == "bool"):
        return True
    return all(
        each.type in ("comparison_operator", "not_operator") or _ASKS.fullmatch(each["function"].text)
        for each in operands_of(logic)
    )


def _outermost_logic(node: Node) -> Node:
    while node.parent.type in ("boolean_operator", "parenthesized_expression", "not_operator"):
        node = node.parent
    return node


def _chosen_by(comparison: Node) -> list[Node]:
    parent = comparison.parent
    if parent.type == "conditional_expression":
        return [parent.first] if parent.children[-1].text in comparison.text else []
    return parent["consequence"].children[:1]


def _is_result(node: Node) -> bool:
    """What is returned, yielded, assigned or given as a default."""
    parent = node.parent
    if parent.type in ("assignment", "augmented_assignment"):
        return node.field == "right"
    is_default = node.field == "value" and parent.type.endswith("default_parameter")
    return (is_default and node.type in ("true", "false", "integer", "float")) or (
        parent.type in ("return_statement", "yield") and not node.find("list_splat")
    )


def _is_value(node: Node) -> bool:
    """An expression that is only read, and so can stand in brackets behind `or`."""
    parent = node.parent
    if node.type in _NO_VALUES or node.enclosing("as_pattern_target", "delete_statement", "case_pattern"):
        return False
    if parent.type in ("for_statement", "for_in_clause"):
        return node.field == "right"
    if parent.type == "as_pattern":
        return node is parent.first and parent.parent.type == "with_item"
    if parent.type in ("keyword_argument", "pair", "with_item") or parent.type.endswith("default_parameter"):
        return node.field == "value" and not node.find("as_pattern")
    return node.field in ("condition", "subject") or parent.type in _HOLD_VALUES


def _is_not_worth_a_mutant(node: Node) -> bool:
    """A wait, an `assert`, a base class, a class decorator's setting, or a condition that needs another machine."""
    around = [node, *takewhile(lambda each: each.type != "block", node.ancestors())]
    return any(
        each.field == "superclasses"
        or each.type == "assert_statement"
        or (each.type == "decorator" and each.parent["definition"].type == "class_definition")
        or each["function"].text.endswith("sleep")
        or ((each.field == "condition" or _is_result(each)) and MACHINE.search(each.text[:200]))
        for each in around
    )
