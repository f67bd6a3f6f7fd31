"""Marks and mutants for JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from cockpit.languages.common.mutants import (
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
from cockpit.languages.common.mutator import BOUNDARIES, MESSAGE_NAME, VERSION_NAME, Mutator, OtherFiles
from cockpit.languages.common.syntax import NO_NODE, Node
from cockpit.languages.javascript.mark_support import MARK, WRONG, support_of
from cockpit.languages.javascript.nodes import LAMBDAS, LOOPS, TEXTS, VARIABLES
from cockpit.languages.javascript.probes import probes_of
from cockpit.languages.javascript.templates import as_template
from cockpit.languages.javascript.variables import Variables

_JUMPS = tuple(f"{name}_statement" for name in ("return", "throw", "break", "continue"))
_STATEMENTS = ("expression_statement", "if_statement", "switch_statement", *_JUMPS, *LOOPS, *VARIABLES)
_FIELDS = ("field_definition", "public_field_definition")
_FUNCTIONS = ("function_declaration", "generator_function_declaration", "method_definition", *LAMBDAS)
_DEFINITIONS = (*LAMBDAS, "class", "internal_module")
_BLOCKS = ("statement_block", "switch_case", "switch_default")
_NEVER_TESTED = (
    *("import_statement", "import_alias", "export_clause", "empty_statement", "debugger_statement", "hash_bang_line"),
    *("interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"),
    *("method_signature", "abstract_method_signature", "index_signature", "implements_clause"),
    *("type_annotation", "type_parameters", "type_arguments", "type_predicate_annotation", "asserts_annotation"),
    *("accessibility_modifier", "override_modifier"),
)
_CASTS = ("as_expression", "satisfies_expression", "non_null_expression")
_LONE_PARAMETERS = (["identifier"], ["required_parameter"])
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_DEFAULTS = ("assignment_pattern", "object_assignment_pattern", "required_parameter", "optional_parameter")
_HOLD_VALUES = (
    *("arguments", "array", "spread_element", "jsx_expression", "return_statement", "throw_statement"),
    *("binary_expression", "ternary_expression", "await_expression", "yield_expression"),
)
_HOLD_DETAILS = ("arguments", "array", "pair", "spread_element", "jsx_expression", "switch_case", "ternary_expression")
_HAVE_A_VALUE = ("variable_declarator", "pair", "export_statement", "switch_case", *_FIELDS, *_DEFAULTS)
_NO_VALUES = ("spread_element", "private_property_identifier", "empty_statement", *_STATEMENTS, *_DEFINITIONS)
_UNCHANGEABLE = ("null", "undefined", "this", "new_expression", "jsx_element", "jsx_self_closing_element")
_MAKE_NO_VALUE = ("Symbol", "Symbol.for", "Object.create")
_LOGS = re.compile(
    r"(?s)console\.(?!log$)\w+|(?:.*[._#])?(?i:log|logger)\??\.(?:debug|info|warn|warning|error|fatal|log|trace|verbose)"
    r"|(?:.*\.)?_?(?:debug(?:[lL]og)?|warn(?:ing|Once)?|log(?:Debug|Info|Warn\w*|Error))|log|process\.emitWarning"
)
_MACHINE = re.compile(
    r"\bprocess\.(?:platform|versions?|arch)\b|\bos\.platform\(|\bNODE_ENV\b|\b__DEV__\b|\benv\.(?:DEV|PROD|MODE)\b"
    r"|\btypeof (?:window|document|self|global\w*|define|module|exports|require|process|navigator|[A-Z]\w+)\b"
)
_TUNING = re.compile(r"(?i)timeout|max_?size|(?:buf(?:fer)?|chunk|block|cache)_?size|encoding|delay|interval|WaterMark")
_WAITS = re.compile(r"(?:\w+\.)?(?:setTimeout|setInterval|sleep|delay)")
_COUNTS_ITEMS = re.compile(r"[\w.?#]+\.(?:length|size) (?:>|===?) 0|![\w.?#]+\.(?:length|size)")
_OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "==="}
_SIGNS = {"+": "-", "-": "+", "+=": "-=", "-=": "+="}


class JavaScriptMutator(Mutator):
    statement_types = (*_STATEMENTS, *_FIELDS, "export_statement")
    declaration_types = (
        *(*_FUNCTIONS, "class_declaration", "abstract_class_declaration", "class", "enum_declaration"),
        *("try_statement", "catch_clause", "switch_case", "switch_default"),
    )
    mark_call = f"{MARK}({NUMBER})"
    trap_call = 'JSON.parse("")'
    compiles = False
    has_probes = True
    machine_condition = _MACHINE
    synonyms: ClassVar = {r"\b(?:var|let)\b": "const"}
    loop_types = LOOPS
    declaring_fields: ClassVar = dict.fromkeys(
        ("variable_declarator", "function_declaration", "class_declaration"), "name"
    )
    unnamed_parameter_types = ("formal_parameters", "required_parameter", "optional_parameter", "catch_clause")

    def is_left_out(self, node: Node) -> bool:
        kind, parent = node.type, node.parent
        if kind == "expression_statement":
            return _does_nothing_to_test(node.first)
        if kind in VARIABLES:
            return all(_holds_nothing_to_test(each["name"], each["value"]) for each in node.children)
        if kind == "pair" or kind in _FIELDS:
            return _is_message(node["key"] or node["name"] or node["property"], node["value"])
        if kind == "if_statement":
            return _guards_nothing_to_test(node)
        if kind == "throw_statement":
            return re.search("(?i)not ?implemented", node.text[:80]) is not None
        if kind == "export_statement":
            return bool(node["source"]) or node["declaration"].type in _NEVER_TESTED
        is_in_error = parent.type == "arguments" and (
            parent.parent.parent.type == "throw_statement" or _callee(parent.parent).endswith(("Error", "Exception"))
        )
        is_type = parent.type in _CASTS and node is not parent.first
        return kind in _NEVER_TESTED or is_type or (is_in_error and _only_explains(node))

    def mark(self, node: Node, call: str) -> tuple[Edit, ...]:
        if node.type == "arrow_function":
            node = node["body"]
        if not node.enclosing(*_FUNCTIONS, *_FIELDS):
            call = call.replace(NUMBER, f"{NUMBER}, 1")
        if node.type in _STATEMENTS:
            return _mark_of_statement(node, call)
        body = node.enclosing(*_FUNCTIONS)["body"]
        if node.parent.type in _DEFAULTS and node.end < body.start and body.type == "statement_block":
            # The head of a function runs with each call, whether or not a default is needed.
            return (Edit(body.start + 1, body.start + 1, f" {call}; "),)
        if _is_value(node) and not _is_in_constant(node):
            return Edit(node.start, node.start, f"({call}, "), Edit(node.end, node.end, ")")
        return ()

    def mutants(self, node: Node) -> Iterator[Mutant]:
        if _is_not_worth_a_mutant(node):
            return
        if _is_condition(node) or self._is_operand_on_its_own_line(node):
            is_compared = node.type == "binary_expression" and self._sign(node) in (*BOUNDARIES, *_OPPOSITES)
            if not (is_compared or node.type in ("true", "false")):
                yield self.wrapped(Rank.CONDITION, node, "!(", ")", REVERSED)
        elif _is_result(node):
            yield from self._other_value(Rank.RESULT, node)
        elif _is_value(node) and (node.parent.type in _HOLD_DETAILS or node.parent.parent.type == "switch_statement"):
            yield from self._other_value(Rank.DETAIL, node)
        elif node.type == "shorthand_property_identifier" and not _TUNING.search(node.text):
            yield self.wrapped(Rank.DETAIL, node, f"{node.text}: {WRONG}({NUMBER}, ", ")", OTHER_VALUE)
        if node.type in ("binary_expression", "augmented_assignment_expression"):
            yield from self._other_operator(node)
        elif node.type in (*_JUMPS, "expression_statement") and not _is_in_loop_head(node):
            yield from self._without(node)
        elif node.type == "for_in_statement":
            yield from self._skipping(node)

    def support_edits(self, log: Path) -> Sequence[Edit]:
        return support_of(self.source, log)

    def watching(self, comparison: Node, left: str, right: str, mutated: str) -> str:
        return "" if _starts_statement(comparison) else f"({left} === {right} && {self.mark_call} || {mutated})"

    def probes(self, line: RunnableLine, mutant: Mutant, others: OtherFiles) -> Probes:
        node = self.node_around(mutant.edit)
        decision = _whole_condition(node) if mutant.rank <= Rank.LOGIC else NO_NODE
        if decision and _starts_statement(decision):
            return {}
        return probes_of(self, line, mutant, node, decision, others.called)

    def usual_form(self, node: Node) -> str | None:
        if node.type in ("pair", "pair_pattern") and node["value"].type == "identifier":
            return node["key"].text if node["key"].text == node["value"].text else None
        if node.field == "key" and node.type == "string" and re.fullmatch(r"(?!__)[A-Za-z_$][\w$]*", node.text[1:-1]):
            return node.text[1:-1]
        return as_template(self.source, node)

    def words_of(self, nodes: Sequence[Node]) -> tuple[object, ...]:
        declarations = (each for each in nodes if each.type in (*VARIABLES, "for_in_statement"))
        decided = (word for each in declarations for word in self._variables.what_its_keyword_decides(each))
        return *super().words_of(nodes), *decided

    @cached_property
    def _variables(self) -> Variables:
        return Variables(self.source)

    def is_wrapper(self, node: Node) -> bool:
        is_lone_parameter = node.field == "parameters" and [each.type for each in node.children] in _LONE_PARAMETERS
        return super().is_wrapper(node) or node.type in (*_CASTS, "type_assertion") or is_lone_parameter

    def caught_unnamed(self, node: Node) -> str | None:
        name = node["parameter"]
        is_unused = not name or (name.type == "identifier" and not self.mentions(node["body"], name))
        return "" if node.type == "catch_clause" and is_unused else None

    def of_two_on_a_line(self, first: RunnableLine, second: RunnableLine) -> RunnableLine:
        """A callback often says more than the statement that it is in."""
        says_more = second.mutants and (not first.mutants or second.mutants[0].order < first.mutants[0].order)
        return second if says_more else first

    def _sign(self, node: Node) -> str:
        return self.operator(node["left"], node["right"]).text

    def _is_operand_on_its_own_line(self, node: Node) -> bool:
        """Of a long condition. Whether it holds says more than what is passed to it."""
        parent = node.parent
        is_operand = node.type != "binary_expression" and parent.type == "binary_expression"
        is_later = is_operand and "\n" in parent.text[: node.start - parent.start]
        return is_later and self._sign(parent) in ("&&", "||") and self._decides(parent)

    def _other_value(self, rank: Rank, node: Node) -> Iterator[Mutant]:
        parent, inner = node.parent, _bare(node)
        named = parent["name"] or parent["left"] or parent["key"] or parent["pattern"]
        is_empty = (inner.type in ("array", "object") and not inner.children) or _callee(inner) in _MAKE_NO_VALUE
        is_wording = _is_text(inner) and any(map(_is_prose, inner.find(*TEXTS)))
        clears = named["property"].text == "length" and inner.text == "0"  # dropping it says more
        is_idle = inner.type in (*_UNCHANGEABLE, *_DEFINITIONS) or _TUNING.search(named.text) is not None
        # An object has no wrong twin, so in a row that holds one, what it is made from says more.
        items = inner.children if inner.type == "array" else ()
        holds_object = any(each["constructor"] and each["arguments"].children for each in items)
        is_idle = is_idle or is_empty or is_wording or clears or holds_object
        # An arrow function is a line only with a mutant.
        if is_idle and not (node.field == "body" and inner.type not in _DEFINITIONS and not is_wording):
            return
        if inner.type in ("true", "false"):
            yield self.replaced(rank, inner, str(inner.type == "false").lower())
        elif inner.type == "number" and (mutants := list(self.next_number(rank, inner))):
            yield from mutants
        else:
            yield self.wrapped(rank, node, f" {WRONG}({NUMBER}, (", "))", OTHER_VALUE)

    def _other_operator(self, node: Node) -> Iterator[Mutant]:
        """`+` is changed only beside a number, since `a - b` for two strings would fail any test at all."""
        left, right, old = node["left"], node["right"], self._sign(node)
        number = next((each for each in (right, left) if each.type == "number"), NO_NODE)
        if old in BOUNDARIES:
            # One step past the end, or through an empty list, seldom matters.
            is_scan = right.text.endswith("length") or _whole_condition(node).parent.type == "for_statement"
            is_scan = is_scan and node.enclosing(*_STATEMENTS).type in LOOPS
            looks_ahead = right["property"].text == "length" and left.type == "binary_expression"
            is_indexed = left["property"].text == "length" and f"&& {left['object'].text}[" in node.parent.text
            is_scan = is_scan or (old == "<" and self._holds_a_length(right))
            is_scan = is_scan or looks_ahead or is_indexed or _COUNTS_ITEMS.fullmatch(node.text) is not None
            mutants = self.of_ordering(left, right, _chosen_by(node))
            yield from (each for each in mutants if not (is_scan and each.rank == Rank.BOUNDARY))
        elif old in _OPPOSITES:
            yield self.swapped(Rank.CONDITION, left, right, _OPPOSITES[old])
        elif old in ("&&", "||") and self._decides(node):
            yield self.swapped(Rank.LOGIC, left, right, "||" if old == "&&" else "&&")
        elif old in _SIGNS and (number or "-" in old) and number.text != "0" and not _is_text(node):
            yield self.swapped(Rank.ARITHMETIC, left, right, _SIGNS[old])
        elif old.rstrip("=") in ("*", "/", "%", "**", "<<", ">>") and number:
            yield from self.next_number(Rank.ARITHMETIC, number)

    def _holds_a_length(self, name: Node) -> bool:
        return name.type == "identifier" and name.text in self._names_of_lengths

    @cached_property
    def _names_of_lengths(self) -> set[str]:
        declared = self.source.root.find("variable_declarator")
        return {each["name"].text for each in declared if each["value"]["property"].text == "length"}

    def _decides(self, node: Node) -> bool:
        """`&&` or `||` that gives a truth, and does not pick a value."""
        right = _bare(node["right"])
        is_flag = right.type in ("identifier", "member_expression") and node.parent.type == "return_statement"
        sides = (right, _bare(node["left"])) if is_flag else (right,)
        is_compared = any(
            each.type == "binary_expression" and self._sign(each) in (*BOUNDARIES, *_OPPOSITES) for each in sides
        )
        return _is_condition(_whole_condition(node)) or is_compared or right.text.startswith("!")

    def _without(self, statement: Node) -> Iterator[Mutant]:
        inner = statement.first.first if statement.first.type == "await_expression" else statement.first
        if statement.type == "throw_statement":
            yield self.dropped(statement, "{}")
        elif statement.type in _JUMPS:
            has_value = statement.type == "return_statement" and inner.type not in ("", "undefined", "null", "this")
            guard = statement.parent.parent if statement.parent.type == "statement_block" else statement.parent
            is_shortcut = guard.type == "if_statement" and _COUNTS_ITEMS.fullmatch(guard["condition"].first.text)
            if not (has_value or is_shortcut or _is_idle_jump(statement)):
                yield self.dropped(statement, "{}")
        elif inner.type in _ASSIGNMENTS:
            if inner["left"].type in ("member_expression", "subscript_expression") and inner["right"].type != "null":
                yield self.dropped(statement, "{}", Rank.DETAIL)
        elif _callee(inner) != "super" and not (_callee(inner) == "console.log" and _is_text(inner["arguments"].first)):
            yield self.dropped(statement, "{}")

    def _skipping(self, loop: Node) -> Iterator[Mutant]:
        items = loop["right"]
        if self.operator(loop["left"], items).text == "of" and not re.match(r"for\s+await", loop.text):
            before = "(function* (all, n = 0) { for (const one of all) if (n++) yield one; })("
            yield self.wrapped(Rank.DROPPED, items, before, ")", SKIPS_ITEM)


def _mark_of_statement(node: Node, call: str) -> tuple[Edit, ...]:
    """It opens no bracket, which might have to close where that of another mark does."""
    values = (
        [each["value"] for each in node.children] if node.type in VARIABLES else [node.first["right"] or node.first]
    )
    defines = node.type in (*VARIABLES, "expression_statement") and all(each.type in _DEFINITIONS for each in values)
    if defines or _is_in_loop_head(node):
        return ()
    if node.type == "expression_statement" and _callee(node.first) == "super" and node.parent.type in _BLOCKS:
        return (Edit(node.end, node.end, f"; {call};"),)
    while node.parent.type in ("labeled_statement", "export_statement"):
        node = node.parent
    if node.parent.type in _BLOCKS or not node.parent.parent:
        return (Edit(node.start, node.start, f" {call}; "),)
    # With `throw`, the type checker still sees that every path goes through the statement.
    return (Edit(node.start, node.start, f" if ({call}) throw 0; else "),)


def _is_in_loop_head(node: Node) -> bool:
    return node.parent.type == "for_statement" and node.field != "body"


def _bare(node: Node) -> Node:
    while node.type in ("parenthesized_expression", *_CASTS):
        node = node.first
    return node


def _callee(node: Node) -> str:
    return (node["function"] or node["constructor"]).text


def _imports(node: Node) -> bool:
    while node.type in ("member_expression", "await_expression", "parenthesized_expression", *_CASTS):
        node = node.first
    return _callee(node) in ("require", "import") and node["arguments"].first.type == "string"


def _logs(node: Node) -> bool:
    is_guarded = node.type == "binary_expression" and re.fullmatch(r"!?[\w.?]+", node["left"].text)
    call = node["right"] if is_guarded and node.parent.type == "expression_statement" else node
    return call.type == "call_expression" and _LOGS.fullmatch(_callee(call)) is not None


def _is_text(node: Node) -> bool:
    """A string, also one that is joined or translated."""
    for _ in range(20):
        if re.fullmatch(r"_|\$?t|i18n\.t|n?gettext|(?:util\.)?format", _callee(node)):
            return True
        if node.type not in ("parenthesized_expression", "binary_expression"):
            break
        node = node["right"] if node["right"].type in TEXTS and " + " in node.text else node.first
    return node.type in TEXTS


def _only_explains(argument: Node) -> bool:
    """The message or the cause of an error."""
    if argument.type == "object":
        return [(each["key"] or each).text for each in argument.children] == ["cause"]
    return _is_text(argument) or (argument.type == "identifier" and MESSAGE_NAME.search(argument.text) is not None)


def _is_prose(literal: Node) -> bool:
    """Not by the code that is put into it, and not where it is code itself."""
    words = re.sub(r"\$\{(?:[^{}]|\{[^{}]*\})*\}", "0", literal.text)
    return is_prose(words) and not re.search(r"[{}]|=>|</", words)


def _is_message(name: Node, value: Node) -> bool:
    return bool(MESSAGE_NAME.search(name.text.strip("'\"")) or name.text.endswith(".displayName")) and _is_text(value)


def _holds_nothing_to_test(name: Node, value: Node) -> bool:
    is_version = VERSION_NAME.fullmatch(name.text.rpartition(".")[2]) and not name.enclosing(*_FUNCTIONS)
    is_logger = _imports(value["function"]) or re.search(r"(?:[lL]ogger|[dD]ebug|debuglog)$", _callee(value))
    is_logger = is_logger and re.search("(?i)log|debug", name.text)
    return bool(not value or _imports(value) or (is_version and _is_text(value)) or is_logger) or _is_message(
        name, value
    )


def _does_nothing_to_test(node: Node) -> bool:
    if node.type not in _ASSIGNMENTS:
        return node.type == "string" or _logs(node) or _imports(node) or _callee(node) == "Error.captureStackTrace"
    left, right = node["left"], node["right"]
    names = right.children if right.type == "object" else [right]
    only_names = all((each["value"] or each).type in ("identifier", "shorthand_property_identifier") for each in names)
    is_export = re.match(r"(?:module\.)?exports\b", left.text) and only_names
    return bool(is_export) or _holds_nothing_to_test(left, right)


def _guards_nothing_to_test(node: Node) -> bool:
    if re.fullmatch(r"\(require\.main ===? module\)|\(import\.meta\.(?:vitest|hot|main)\)", node["condition"].text):
        return not node["alternative"]
    inside = [each for each in node.find(*_STATEMENTS) if each.type != "if_statement"]
    return bool(inside) and all(each.type == "expression_statement" and _logs(each.first) for each in inside)


def _is_value(node: Node) -> bool:
    """An expression that is only read, and so can stand in brackets behind a comma."""
    parent = node.parent
    if node.type in _NO_VALUES or _starts_statement(node):
        return False
    if parent.type in ("parenthesized_expression", *_CASTS):
        return parent.field == "condition" or parent.parent.type == "switch_statement" or _is_value(parent)
    if parent.type == "arguments" and _callee(parent.parent) in ("require", "import"):
        return node.type != "string"
    if parent.type in (*_ASSIGNMENTS, "for_in_statement", *_DEFAULTS[:2]):
        return node.field == "right"
    if parent.type == "arrow_function":
        return node.field == "body" and node.type != "statement_block"
    if parent.type == "unary_expression":
        return parent.text.startswith("!")
    if parent.type == "for_statement":
        return node.field != "body"
    return parent.type in _HOLD_VALUES or (parent.type in _HAVE_A_VALUE and node.field == "value")


def _starts_statement(node: Node) -> bool:
    """A bracket there would continue a line that has no semicolon."""
    around = takewhile(lambda each: each.start == node.start, node.ancestors())
    return any(each.type == "expression_statement" for each in around)


def _is_in_constant(node: Node) -> bool:
    """`as const` does not see through a comma."""
    literals = ("object", "pair", "array", "spread_element", "parenthesized_expression", "unary_expression")
    holder = next((each for each in node.ancestors() if each.type not in literals), NO_NODE)
    return holder.type == "as_expression" and len(holder.children) == 1


def _whole_condition(node: Node) -> Node:
    joining = ("binary_expression", "parenthesized_expression", "unary_expression")
    while node.parent.type in joining and not _is_condition(node):
        node = node.parent
    return node


def _is_condition(node: Node) -> bool:
    parent = node.parent
    if parent.type in ("ternary_expression", "for_statement"):
        return node.field == "condition" and node.type != "empty_statement"
    return (
        parent.type == "parenthesized_expression" and parent.field == "condition" and parent.parent.type in _STATEMENTS
    )


def _chosen_by(comparison: Node) -> list[Node]:
    parent = comparison.parent
    if parent.type == "ternary_expression":
        return [parent["consequence"]] if parent["alternative"].text in comparison.text else []
    chosen = parent.parent["consequence"]
    chosen = chosen.first if chosen.type == "statement_block" else chosen
    return [chosen.first] if chosen.first else []


def _is_result(node: Node) -> bool:
    """What is returned, yielded, assigned or given as a default."""
    parent = node.parent
    if not _is_value(node):
        return False
    if parent.type in _DEFAULTS:
        return node.type in ("true", "false", "number", "string")
    if parent.type == "ternary_expression":  # a branch on a line of its own
        return "\n" in parent.text[: node.start - parent.start] and _is_result(parent)
    holders = ("return_statement", "yield_expression", "variable_declarator", "arrow_function", "export_statement")
    return parent.type in (*holders, *_ASSIGNMENTS, *_FIELDS)


def _is_idle_jump(jump: Node) -> bool:
    """It goes where the code would go without it, or only ends a search that has found something."""
    node, before = jump, jump.parent.children[-2:][0].first
    ends_search = jump.type == "break_statement" and before["right"].type in ("true", "false")
    if ends_search and jump.enclosing(*LOOPS, "switch_statement").type in ("for_statement", "for_in_statement"):
        return True
    while node.parent.type in ("if_statement", "else_clause") or (
        node.parent.type in (*_BLOCKS, "switch_body") and node is node.parent.children[-1]
    ):
        node = node.parent
        if node.type == "switch_body":
            return jump.type == "break_statement" and not jump.first
    if jump.type == "return_statement":
        return node.parent.type in _FUNCTIONS and jump.first.type not in ("null", "this")
    return jump.type == "continue_statement" and node.parent.type in LOOPS and not jump.first


def _is_not_worth_a_mutant(node: Node) -> bool:
    """A wait, a decorator's settings, or a condition that only another machine or build could test."""
    around = [node, *takewhile(lambda each: each.type not in ("statement_block", *LAMBDAS), node.ancestors())]
    return any(
        each.type == "decorator"
        or (each.field == "arguments" and _WAITS.fullmatch(_callee(each.parent)))
        or (each.field == "arguments" and _callee(each.parent) in _MAKE_NO_VALUE)
        or ((each.field == "condition" or each.type == "binary_expression") and _MACHINE.search(each.text[:200]))
        for each in around
    )
