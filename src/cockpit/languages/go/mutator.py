"""Marks and mutants for Go."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from cockpit.languages.common.compiled_mutator import CompiledMutator
from cockpit.languages.common.mutants import (
    LEFT_OUT,
    NUMBER,
    OTHER_VALUE,
    REPLACED,
    REVERSED,
    Edit,
    Mutant,
    Probes,
    Rank,
    RunnableLine,
)
from cockpit.languages.common.mutator import MESSAGE_NAME, VERSION_NAME, OtherFiles
from cockpit.languages.common.syntax import NO_NODE, Node
from cockpit.languages.go.probes import FUNCTIONS, probes_of

_IMPORTS = ("os", "reflect", "runtime", "strconv", "strings", "sync", "sync/atomic")
_STRINGS = ("interpreted_string_literal", "raw_string_literal")
_ASSIGNMENTS = ("short_var_declaration", "assignment_statement")
_SPECS = ("var_spec", "const_spec")
_BREAKABLE = ("for_statement", "expression_switch_statement", "type_switch_statement", "select_statement")
_SIMPLE = ("expression", "inc", "dec", "send", "go", "defer", "return", "break", "continue", "goto", "fallthrough")
_LOGS = re.compile(
    r"(?:.*\.)?(?:[a-z]?log|\w*[lL]ogger|Log|logrus|zap)(?:\(\))?\.(?:.*\.)?"
    r"(?:Print|Debug|Info|Warn|Error|Trace|Log|Msg)\w*|(?:.*\.)?(?:log|debug|warn|trace)(?:f|ln)?|.*\.Logf"
)
_MAKES_ERROR = re.compile(r"panic|(?:.*\.)?(?:Errorf|(?:Fatal|Panic)(?:f|ln)?|failf?)|errors\.(?:New|Wrapf?)")
# Without one of these a program leaks, races or hangs, which no plain test shows.
_HOUSEKEEPING = re.compile(r"(?:.*\.)?(?:R?(?:Unl|L)ock|[cC]lose|cancel\w*|Stop|Done|Put|Helper|Gosched|KeepAlive)")
_MAKES_OBJECT = re.compile(r"make|new|(?:.*\.)?(?:[nN]ew[A-Z]?\w*|MustCompile|(?:Value|Type)Of|Now|Context|With\w+)")
_SHARED_TYPE = re.compile(r"\*|func\b|(?:<-)?chan\b|(?:io|http|context|reflect|time)\.(?!Duration)")
_ZERO = re.compile(r'nil|0|0\.0|""|(?:zero|empty)\w*|[\w.\[\]]+\{\}')
_EMPTY = re.compile(r"make\(.*|[\w\[].*\{\}")
# The standard library keeps the old names as aliases.
_NEWER_NAMES = {
    **{f"ioutil.{name}": f"io.{name}" for name in ("ReadAll", "NopCloser", "Discard")},
    **{f"ioutil.{name}": f"os.{name}" for name in ("ReadFile", "WriteFile")},
    "ioutil.TempFile": "os.CreateTemp",
    "ioutil.TempDir": "os.MkdirTemp",
    "reflect.Ptr": "reflect.Pointer",
    "reflect.PtrTo": "reflect.PointerTo",
}
_MACHINE = re.compile(r"\bruntime\.GO(?:OS|ARCH)\b")


class GoMutator(CompiledMutator):
    statement_types = (
        *(f"{name}_statement" for name in (*_SIMPLE, "if")),
        *(*_ASSIGNMENTS, *_BREAKABLE, "var_spec"),
    )
    declaration_types = (
        *("function_declaration", "method_declaration", "const_spec", "field_declaration"),
        *("expression_case", "type_case", "communication_case"),
    )
    number_types = ("int_literal", "float_literal")
    has_probes = True
    machine_condition = _MACHINE
    synonyms: ClassVar = {r"^interface ?\{\}$": "any"}
    built_in_functions = ("min", "max")
    loop_types = ("for_statement",)
    case_types = ("expression_case", "type_case", "communication_case", "default_case")
    declaring_fields: ClassVar = {**dict.fromkeys((*_SPECS, "type_spec"), "name"), "short_var_declaration": "left"}
    unnamed_parameter_types = ("parameter_declaration", "variadic_parameter_declaration")
    support_template = (__package__, "marks.go.txt")
    mark_call = f"COCKPITMark({NUMBER})"
    trap_call = 'func() int { panic("") }()'

    def is_left_out(self, node: Node) -> bool:
        kind = node.type
        if kind == "expression_statement":
            return self._logs(node)
        if kind == "if_statement" and not (node["alternative"] or node["initializer"]):
            inside = self.source.statements(node["consequence"])
            return bool(inside) and all(map(self._logs, inside))
        if kind in _SPECS:
            name, value = node["name"].text, node["value"].first
            is_text = value.type in _STRINGS and bool(MESSAGE_NAME.search(name) or VERSION_NAME.fullmatch(name))
            return is_text or (kind == "var_spec" and (not value or (name == "_" and bool(node["type"]))))
        if kind == "method_declaration":
            return (node["name"].text, node["result"].text) == ("Error", "string")
        if kind == "field_declaration":  # a tag changes what is encoded
            return not node.find(*_STRINGS)
        if node.parent.type == "argument_list" and (kind in _STRINGS or node.parent.first.type in _STRINGS):
            return _MAKES_ERROR.fullmatch(self.source.dotted(node.parent.parent)) is not None
        return False

    def mark(self, node: Node, call: str) -> tuple[Edit, ...]:
        call = call.replace("COCKPIT", self.support_name)
        if node.type in _SPECS:
            node = node.enclosing("var_declaration", "const_declaration")
            if node.parent is self.source.root:
                return (Edit(node.end, node.end, f"; var _ = {call}"),)
        elif node.field == "alternative" and node.type == "if_statement":
            return _before_condition(node["condition"], call)
        elif _is_condition(node) and node.parent.parent.type == "expression_case":
            return _before_condition(node, call)
        elif not self.is_statement(node):
            return ()
        while node.parent.type == "labeled_statement" and node.type in (*_BREAKABLE, "labeled_statement"):
            node = node.parent  # `continue` needs its label just before the loop
        is_in_list = node.parent.type in ("statement_list", "labeled_statement")
        return (Edit(node.start, node.start, f"{call}; "),) if is_in_list else ()

    def is_statement(self, node: Node) -> bool:
        """What stands in the head of an `if`, a `for` or a `case` is part of that."""
        return node.type in self.statement_types and node.field not in ("initializer", "update", "communication")

    def mutants(self, node: Node) -> Iterator[Mutant]:
        kind = node.type
        if self.is_tuning(node) or _MACHINE.search(node.enclosing("if_statement")["condition"].text):
            return
        if _is_condition(node) and not self.is_comparison(node):
            yield self.wrapped(Rank.CONDITION, node, "!(", ")", REVERSED)
        if kind == "binary_expression":
            yield from self.of_binary(node)
        elif self.is_literal(node):
            yield from self._of_literal(node)
        elif kind == "return_statement" and node.children:
            yield from self._other_result(node.first)
        elif kind == "keyed_element":
            yield from self._without_field(node)
        elif kind == "for_statement":
            if node.first.type != "block" and (node.first.type != "for_clause" or node.first["condition"]):
                yield self.loop_left_out(node, node["body"], "if true { break };")
        elif node.parent.type == "statement_list" or kind == "var_spec":
            yield from self._other_assigned(node)
            yield from self._without(node)

    def support_edits(self, log: Path) -> Sequence[Edit]:
        end = self.source.root.find("package_clause")[0].end
        imports = "".join(f'; import {self.support_name}{name.rpartition("/")[2]} "{name}"' for name in _IMPORTS)
        return Edit(end, end, imports), self.support('"' + "".join(f"\\x{byte:02x}" for byte in os.fsencode(log)) + '"')

    def watching(self, comparison: Node, left: str, right: str, mutated: str) -> str:
        return f"({left} == {right} && {self.support_name}Mark({NUMBER}) != 0 || {mutated})"

    def probes(self, line: RunnableLine, mutant: Mutant, others: OtherFiles) -> Probes:
        return probes_of(self, line, mutant, others)

    def usual_form(self, node: Node) -> str | None:
        is_of_a_package = node.type == "selector_expression" and node["operand"].text in (
            "io",
            "ioutil",
            "os",
            "reflect",
        )
        return _NEWER_NAMES.get(node.text, node.text) if is_of_a_package else None

    def decided_by(self, condition: Node) -> Sequence[Node]:
        return self.source.statements(condition.parent["consequence"])[:1]

    def is_loop_condition(self, node: Node) -> bool:
        while node.parent.type in ("binary_expression", "parenthesized_expression"):
            node = node.parent
        return node.parent.type in ("for_statement", "for_clause")

    def label_of(self, node: Node) -> str:
        if node.type == "call_expression":
            return self.source.dotted(node)
        is_named = node.type in (*_ASSIGNMENTS, *_SPECS, "keyed_element")
        return node.first.text if is_named else ""

    def _logs(self, statement: Node) -> bool:
        is_call = statement.type == "expression_statement" and statement.first.type == "call_expression"
        return is_call and _LOGS.fullmatch(self.source.dotted(statement.first)) is not None

    def _of_literal(self, node: Node) -> Iterator[Mutant]:
        parent, owner = node.parent, node.parent.parent
        if parent.type == "expression_list" and owner.type in (*_ASSIGNMENTS, *_SPECS):
            yield from self.of_literal(Rank.RESULT, node)
        elif parent.type == "literal_element" and parent.field != "key":
            if not MESSAGE_NAME.search(self.label_of(owner)):
                yield from self.of_literal(Rank.DETAIL, node)
        elif parent.type == "argument_list" and not self.source.dotted(owner).startswith("strconv."):
            yield from self.of_literal(Rank.DETAIL, node)

    def _other_result(self, results: Node) -> Iterator[Mutant]:
        values, declared = results.children, results.enclosing(*FUNCTIONS)["result"]
        types = [self._on_one_line(each) for each in _result_types(declared)]
        if len(values) == 1 and len(types) == 1 and self.is_literal(values[0]):
            yield from self.of_literal(Rank.RESULT, values[0])
            return
        chosen = [index for index, each in enumerate(types) if not _SHARED_TYPE.match(each)]
        if len(values) == len(types):
            # Beside an error or a flag, the zero values mean nothing.
            is_only_a_flag = values[-1].text == "true" and all(_ZERO.fullmatch(each.text) for each in values[:-1])
            if is_only_a_flag or values[-1].text == "false" or (types[-1] == "error" and values[-1].text != "nil"):
                chosen = [each for each in chosen if not _ZERO.fullmatch(values[each].text) or each == len(types) - 1]
            chosen = [
                each
                for each in chosen
                if types[each] == "error" or not (self.is_wording(values[each]) or _is_shared(values[each]))
            ]
        if chosen:
            names = [f"{self.support_name}r{index}" for index in range(len(types))]
            head = ", ".join(f"{name} {each}" for name, each in zip(names, types, strict=True))
            before = f"func() ({head}) {{ {', '.join(names)} = "
            after = f"; {self._wrong([names[index] for index in chosen])}; return }}()"
            edit = Edit(results.start, results.end, before + self.text(results) + after)
            if types[-1] == "error" and self._is_an_error(values[-1]):
                yield Mutant(Rank.RESULT, edit, REPLACED, self.text(values[-1]), "nil")
            else:
                is_first = len(values) == 2 and values[1].text == "nil" and chosen[0] == 0
                yield Mutant(Rank.RESULT, edit, OTHER_VALUE, self.text(values[0] if is_first else results))

    def _is_an_error(self, value: Node) -> bool:
        """Whether it is certainly not `nil`."""
        is_made = value.type == "call_expression" and _MAKES_ERROR.fullmatch(self.source.dotted(value))
        branch = value.enclosing("block")
        is_checked = branch.field == "consequence" and branch.parent["condition"].text == f"{value.text} != nil"
        return bool(is_made or is_checked or re.fullmatch(r"(?s)&.*|(?:\w+\.)?[eE]rr[A-Z]\w*", value.text))

    def _other_assigned(self, statement: Node) -> Iterator[Mutant]:
        """Reflection needs no type's name, and works in modules that are too old for generics."""
        if statement.type in _ASSIGNMENTS and self.operator_of(statement) in ("=", ":="):
            places, right = statement["left"].children, statement["right"]
        elif statement.type == "var_spec" and statement.parent.parent.type == "statement_list":
            places, right = [each for each in statement.children if each.field == "name"], statement["value"]
        else:
            return
        names = [each.text for each in places if re.fullmatch(r"(?!_$)[\w.*]+", each.text)]
        if names and right and not all(map(self._has_no_other_value, right.children)):
            edit = Edit(statement.start, statement.end, f"{self.text(statement)}; {self._wrong(names)}")
            yield Mutant(Rank.RESULT, edit, OTHER_VALUE, self.text(right))

    def _has_no_other_value(self, value: Node) -> bool:
        makes_object = value.type == "call_expression" and _MAKES_OBJECT.fullmatch(self.source.dotted(value))
        is_whole = value.type in ("composite_literal", "type_assertion_expression") or self.is_literal(value)
        return bool(makes_object) or is_whole or _is_shared(value) or self.is_wording(value) or self.is_tuning(value)

    def _without(self, statement: Node) -> Iterator[Mutant]:
        kind, block = statement.type, statement.parent.parent
        name = self.source.dotted(statement.first) if statement.first.type == "call_expression" else ""
        rank = Rank.DROPPED
        if kind in ("return_statement", "break_statement", "continue_statement") or name == "panic":
            # Elsewhere it is idle, or the function would lack its last statement.
            is_due = block.field == "consequence" and not block.parent["alternative"]
        elif kind == "assignment_statement":
            value = statement["right"].first
            is_update = self.operator_of(statement) != "=" or value["function"].text == "append"
            rank = rank if is_update else Rank.DETAIL
            is_plain = self.is_wording(value) or _EMPTY.fullmatch(value.text)
            is_due = statement["left"].text != "_" and (is_update or not is_plain)
        else:
            says_words = re.search(r"[pP]rint", name) and self.is_wording(statement)
            is_idle = says_words or _HOUSEKEEPING.fullmatch(name) or self.is_tuning(statement.first)
            is_due = kind.removesuffix("_statement") in _SIMPLE[:6] and not is_idle
        if is_due:
            yield self.never_run(statement, "if false { ", " }", rank)

    def _without_field(self, element: Node) -> Iterator[Mutant]:
        """Not where that would leave a variable unused."""
        value, function = element["value"].first, element.enclosing(*FUNCTIONS)
        uses = sum(each.text == value.text for each in function["body"].find("identifier"))
        is_parameter = any(each.text == value.text for each in function["parameters"].find("identifier"))
        is_used = value.type == "selector_expression" or (value.type == "identifier" and (is_parameter or uses > 2))
        if function and is_used and not MESSAGE_NAME.search(element.first.text):
            end = element.end + (self.source.code[element.end] == ",")
            text = self.text(element)
            yield Mutant(Rank.DETAIL, Edit(element.start, end, "\n" * text.count("\n")), LEFT_OUT, text)

    def _wrong(self, names: Sequence[str]) -> str:
        return f"{self.support_name}Wrong({NUMBER}, {', '.join(f'&{name}' for name in names)})"

    def _on_one_line(self, node: Node) -> str:
        return " ".join(self.source.code_of(node).split())


def _before_condition(node: Node, call: str) -> tuple[Edit, ...]:
    """A comparison has no type of its own, so this suits a named `bool` too."""
    return Edit(node.start, node.start, f"({call} == 0 && ("), Edit(node.end, node.end, "))")


def _is_condition(node: Node) -> bool:
    case = node.parent.parent if node.parent.type == "expression_list" else NO_NODE
    is_case = case.type == "expression_case" and not case.parent["value"]
    return is_case or (node.field == "condition" and node.parent.type == "if_statement")


def _is_shared(value: Node) -> bool:
    return value.type in ("nil", "func_literal") or value.text.startswith("&")


def _result_types(declared: Node) -> list[Node]:
    if declared.type != "parameter_list":
        return [declared] if declared else []
    return [each["type"] for each in declared.children for _ in range(max(len(each.children) - 1, 1))]
