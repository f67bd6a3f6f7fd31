"""Marks and mutants for Java."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from cockpit.languages.common.compiled_mutator import CompiledMutator
from cockpit.languages.common.mutants import NUMBER, OTHER_VALUE, REVERSED, Edit, Mutant, Rank
from cockpit.languages.common.mutator import MESSAGE_NAME, VERSION_NAME
from cockpit.languages.common.syntax import NO_NODE, Node

_JUMPS = tuple(f"{name}_statement" for name in ("return", "throw", "break", "continue"))
_LOOPS = ("for_statement", "enhanced_for_statement", "while_statement", "do_statement")
_LISTS = ("block", "constructor_body", "switch_block_statement_group")
_VARIABLES = ("local_variable_declaration", "field_declaration", "constant_declaration")
_LOGS = re.compile(
    r"(?:.*\.)?(?i:_?log(?:ger)?|\w*logger)(?:\(\))?\.(?:at\w+\(\)\..*|trace|debug|info|warn|warning|error|fatal|severe"
    r"|fine[rs]?t?|config|log\w*|[vdiwe])|.*\.printStackTrace"
)
_ONLY_DESCRIBES = re.compile(
    r"Override|Deprecated|Suppress\w+|SafeVarargs|FunctionalInterface|Nullable|CanIgnoreReturnValue|VisibleForTesting"
)
_TAKES_MESSAGE = re.compile(r".*(?:Exception|Error|requireNonNull|check(?:Argument|State|NotNull))")
_HOUSEKEEPING = re.compile(r"close\w*|(?:un)?lock|shutdown\w*|interrupt|gc|trimToSize|super")
_HAS_OTHER_VALUE = re.compile(
    r"(?:\w+\.)*(?:(?i:boolean|byte|short|int|long|float|double|char)|Integer|Character|String|CharSequence|Number"
    r"|Big(?:Decimal|Integer)|Object|var|[A-Z]|(?:(?:Array)?List|Collection|Iterable)<.*)(?:\[\])?"
)
_COMPUTED = (
    *("identifier", "binary_expression", "method_invocation", "field_access", "array_access", "unary_expression"),
    *("cast_expression", "parenthesized_expression", "instanceof_expression", "ternary_expression"),
)


class JavaMutator(CompiledMutator):
    statement_types = (
        *(*_JUMPS, *_LOOPS, *_VARIABLES, "switch_expression", "explicit_constructor_invocation"),
        *(f"{name}_statement" for name in ("expression", "if", "yield", "synchronized", "try_with_resources")),
    )
    declaration_types = (
        *("method_declaration", "constructor_declaration", "class_declaration", "record_declaration"),
        *("field_declaration", "enum_constant", "catch_clause", "switch_rule", "switch_block_statement_group"),
    )
    number_types = ("decimal_integer_literal", "decimal_floating_point_literal")
    block_types = _LISTS
    loop_types = _LOOPS
    declaring_fields: ClassVar = dict.fromkeys(("variable_declarator", "class_declaration"), "name")
    support_template = (__package__, "marks.java.txt")
    mark_call = f"COCKPIT.mark({NUMBER})"
    trap_call = 'java.lang.Integer.parseInt("")'

    def is_statement(self, node: Node) -> bool:
        if node.type == "switch_expression":
            return _is_switch_statement(node) and node.parent.type != "expression_statement"
        return node.type in self.statement_types and node.field != "init"

    def is_left_out(self, node: Node) -> bool:
        kind = node.type
        if kind == "expression_statement":
            return self._logs(node)
        if kind == "if_statement" and not node["alternative"]:
            inside = self.source.statements(node["consequence"])
            return bool(inside) and all(map(self._logs, inside))
        if kind in _VARIABLES:
            return _declares_nothing_to_test(node)
        if kind in ("annotation", "marker_annotation"):
            return _ONLY_DESCRIBES.fullmatch(node["name"].text) is not None
        if node.parent.type == "argument_list" and kind in ("string_literal", "binary_expression"):
            is_text = self.operator_of(node) in ("", "+") and bool(node.find("string_literal"))
            return is_text and _TAKES_MESSAGE.fullmatch(self.label_of(node.parent.parent)) is not None
        return kind == "assert_statement"

    def mark(self, node: Node, call: str) -> tuple[Edit, ...]:
        call = call.replace("COCKPIT", self.support_name)
        if not self.is_statement(node) or node.type == "constant_declaration":
            return ()
        if node.type == "field_declaration":
            return self._mark_of_field(node, call)
        if node.type == "explicit_constructor_invocation":  # nothing may stand before it
            return (Edit(node.end, node.end, f" {call};"),)
        while node.parent.type == "labeled_statement":
            node = node.parent
        if node.parent.type in _LISTS:
            return (Edit(node.start, node.start, f"{call}; "),)
        yields = "yield " if _is_value_of_rule(node) else ""
        return Edit(node.start, node.start, f"{{ {call}; {yields}"), Edit(node.end, node.end, " }")

    def mutants(self, node: Node) -> Iterator[Mutant]:
        kind, parent = node.type, node.parent
        if self.is_tuning(node) or node.enclosing("annotation", "switch_label") or _is_in_hash_code(node):
            return
        # A pattern's variable is known only where its condition holds.
        binds = any(each["name"] or each["pattern"] for each in node.find("instanceof_expression"))
        if _is_condition(node) and not (self.is_comparison(node) or binds):
            yield self.wrapped(Rank.CONDITION, node, "!(", ")", REVERSED)
        if kind == "binary_expression" and not binds:
            yield from self.of_binary(node)
        if kind in _LOOPS[:3]:
            is_endless = kind != "enhanced_for_statement" and node["condition"].text in ("", "(true)")
            if node["body"].type == "block" and not is_endless:
                yield self.loop_left_out(node, node["body"], "if (true) break;")
        elif self.is_statement(node) and not _is_value_of_rule(node):
            yield from self._without(node)
        elif (declared := self._declared_type(node)) is not None:
            yield from self._other_value(node, declared)
        elif self.is_literal(node) and (parent.type in ("argument_list", "array_initializer") or _is_branch(node)):
            yield from self.of_literal(Rank.DETAIL, node)

    def support_edits(self, log: Path) -> Sequence[Edit]:
        return [self.support(json.dumps(str(log)))]

    def decided_by(self, condition: Node) -> Sequence[Node]:
        owner = condition.parent.parent if condition.parent.type == "parenthesized_expression" else condition.parent
        return self.source.statements(owner["consequence"])[:1]

    def is_loop_condition(self, node: Node) -> bool:
        while node.parent.type in ("binary_expression", "parenthesized_expression"):
            node = node.parent
        return node.parent.type in _LOOPS

    def label_of(self, node: Node) -> str:
        if node.type == "object_creation_expression":
            return node["type"].text.partition("<")[0]
        if node.type in ("method_invocation", "variable_declarator"):
            return node["name"].text
        return node["left"].text if node.type == "assignment_expression" else ""

    def _logs(self, statement: Node) -> bool:
        is_call = statement.type == "expression_statement" and statement.first.type == "method_invocation"
        return is_call and _LOGS.fullmatch(self.source.dotted(statement.first)) is not None

    def _mark_of_field(self, field: Node, call: str) -> tuple[Edit, ...]:
        """A constant is copied to where it is used, and so its class may never be loaded."""
        modifiers = self.source.code[field.start : field["type"].start].split()
        values = [each["value"] for each in field.children if each["value"]]
        is_computed = any(each.find("method_invocation", "object_creation_expression") for each in values)
        is_plain = field["type"].text == "String" or (field["type"].text.isalpha() and field["type"].text.islower())
        if not values:
            return ()
        if {"static", "final"} <= set(modifiers) and is_plain and not is_computed:
            return self.mark_at_uses(field["declarator"]["name"], call) if "private" in modifiers else ()
        return (Edit(field.start, field.start, f"{'static ' * ('static' in modifiers)}{{ {call}; }} "),)

    def _declared_type(self, node: Node) -> str | None:
        """Of a value that is returned or assigned. Empty where that is not known, and None for any other node."""
        parent = node.parent
        if parent.type == "return_statement":
            return node.enclosing("method_declaration", "lambda_expression")["type"].text
        if parent.type == "variable_declarator" and node.field == "value":
            return parent.parent["type"].text
        if parent.type == "assignment_expression" and node.field == "right" and self.operator_of(parent) == "=":
            types = self._types_by_name[(parent["left"]["field"] or parent["left"]).text]
            return next(iter(types)) if len(types) == 1 else ""
        return "" if parent.type == "yield_statement" or _is_value_of_rule(parent) else None

    @cached_property
    def _types_by_name(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for node in self.source.root.find("variable_declarator", "formal_parameter"):
            found[node["name"].text].add((node["type"] or node.parent["type"]).text)
        return found

    def _other_value(self, node: Node, declared: str) -> Iterator[Mutant]:
        if node.type == "method_invocation" and self.source.dotted(node) in ("Optional.of", "Optional.ofNullable"):
            node, declared = node["arguments"].first, ""
        is_enum = any(each["name"].text == declared for each in self.source.root.find("enum_declaration"))
        is_enum |= node.text.startswith(f"{declared}.") and node["field"].text.isupper()
        if self.is_literal(node):
            yield from self.of_literal(Rank.RESULT, node)
        may_differ = node.type in _COMPUTED and (not declared or is_enum or _HAS_OTHER_VALUE.fullmatch(declared))
        if may_differ and not (self.is_wording(node) or self.is_tuning(node)):
            yield self.wrapped(Rank.RESULT, node, f"{self.support_name}.wrong({NUMBER}, ", ")", OTHER_VALUE)

    def _without(self, statement: Node) -> Iterator[Mutant]:
        inner, rank = statement.first, Rank.DROPPED
        if statement.type in _JUMPS:
            # Elsewhere it is idle, or the method would lack its last statement.
            branch = statement.parent if statement.parent.type == "block" else statement
            is_due = branch.field == "consequence" and not branch.parent["alternative"]
            rank = Rank.DETAIL if statement.type == "return_statement" and inner else rank
        elif statement.type != "expression_statement" or self.is_tuning(inner):
            is_due = False
        elif inner.type == "assignment_expression" and self.operator_of(inner) == "=":
            is_needed = (inner["left"]["field"] or inner["left"]).text in self._awaiting_values
            is_due, rank = not (is_needed or self.is_wording(inner)), Rank.DETAIL
        else:
            name = inner["name"].text
            is_due = not (_HOUSEKEEPING.fullmatch(name) or (name.startswith("print") and self.is_wording(inner)))
        if is_due:
            yield self.never_run(statement, "{ if (false) ", " }", rank)

    @cached_property
    def _awaiting_values(self) -> set[str]:
        """The variables for which the compiler demands an assignment."""
        unset = (each for each in self.source.root.find("variable_declarator") if not each["value"])
        return {
            each["name"].text
            for each in unset
            if each.parent.type == "local_variable_declaration" or "final" in each.parent.first.text.split()
        }


def _declares_nothing_to_test(node: Node) -> bool:
    name, value = node["declarator"]["name"].text, node["declarator"]["value"]
    is_version = node.type != "local_variable_declaration" and VERSION_NAME.fullmatch(name)
    is_text = value.type == "string_literal" and (MESSAGE_NAME.search(name) or is_version)
    is_bare = not any(each["value"] or each.find("annotation", "marker_annotation") for each in node.children)
    return bool(is_text) or is_bare or name == "serialVersionUID" or node["type"].text.endswith("Logger")


def _is_switch_statement(switch: Node) -> bool:
    parent = switch.parent
    if parent.type == "expression_statement":
        return not _is_value_of_rule(parent)
    is_body = switch.field in ("body", "consequence", "alternative") and parent.type in ("if_statement", *_LOOPS)
    return is_body or parent.type in (*_LISTS, "labeled_statement")


def _is_value_of_rule(node: Node) -> bool:
    """The `2;` of `case 1 -> 2;`, in a switch that gives a value."""
    is_rule = node.type == "expression_statement" and node.parent.type == "switch_rule"
    return is_rule and not _is_switch_statement(node.parent.parent.parent)


def _is_condition(node: Node) -> bool:
    whole = node.parent if node.parent.type == "parenthesized_expression" else NO_NODE
    is_of_if = whole.field == "condition" and whole.parent.type == "if_statement"
    return is_of_if or (node.field == "condition" and node.parent.type == "ternary_expression")


def _is_branch(node: Node) -> bool:
    return node.parent.type == "ternary_expression" and node.field != "condition"


def _is_in_hash_code(node: Node) -> bool:
    """Any number will do there."""
    return node.enclosing("method_declaration")["name"].text == "hashCode"
