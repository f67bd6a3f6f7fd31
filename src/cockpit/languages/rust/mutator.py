"""Marks and mutants for Rust. Neither gives a warning, since a crate may deny those."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from cockpit.languages.common.compiled_mutator import CompiledMutator
from cockpit.languages.common.mutants import NUMBER, OTHER_VALUE, REVERSED, Edit, Mutant, Rank, is_prose
from cockpit.languages.common.mutator import MESSAGE_NAME, VERSION_NAME
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import Node

_CONSTANTS = ("const_item", "static_item", "const_block", "enum_variant", "array_type", "type_arguments")
_DECLARES = re.compile(r"\w+_item|(?:use|extern_crate)_declaration|macro_definition|empty_statement|label")
_LOOPS = ("for_expression", "while_expression", "loop_expression")
_BRANCHES = ("if_expression", "match_expression", "block", "unsafe_block")
_JUMPS = ("return_expression", "break_expression", "continue_expression")
_LOGS = re.compile(r"(?:log::|tracing::)?(?:trace|debug|info|warn|error|log|event)|dbg|debug_assert\w*|unreachable")
_PLAIN_ATTRIBUTE = re.compile(r"#!?\[(?:allow|warn|deny|forbid|expect|doc|inline|cold|must_use|deprecated|rustfmt)\b")
_TAKES_MESSAGE = re.compile(r"expect(?:_err)?|(?:with_)?context|panic|bail|anyhow|ensure|assert\w*")
_HAS_OTHER_VALUE = re.compile(
    r"(?:(?:\w+::)*(?:Option|Result|Vec)<|\()*(?:\w+::)*(?:[iuf](?:\d+|size)|bool|char|(?:Os)?String|PathBuf"
    r"|&(?:'\w+)?(?:str|\[)|Cow<|Ordering|Item|Output)"
)
_HOLD_VALUES = ("arguments", "array_expression", "tuple_expression", "const_item")
_UNFINISHED = ("todo", "unimplemented")
_COMPUTED = (
    *("identifier", "binary_expression", "call_expression", "field_expression", "index_expression", "try_expression"),
    *("unary_expression", "type_cast_expression", "parenthesized_expression", "tuple_expression", "await_expression"),
)
_MAKES_OBJECT = re.compile(
    r"Err|(?:.*\.)?(?:(?!String|Vec|Cow)[A-Z]\w*\.\w+|new|default|(?:into_)?iter(?:_mut)?|chars|char_indices|peekable"
    r"|enumerate|zip|rev|split\w*|lines|lock|borrow(?:_mut)?|as_(?:ref|mut|bytes))"
)
_MACHINE = re.compile(r"\bcfg!")
_UNIT = "()"


class RustMutator(CompiledMutator):
    statement_types = ()
    declaration_types = (
        *("function_item", "match_arm", "const_item", "static_item", "macro_definition", "enum_variant"),
        *("attribute_item", "impl_item"),
    )
    number_types = ("integer_literal", "float_literal")
    unnamed_parameter_types = ("parameter",)
    support_template = (__package__, "marks.rs.txt")
    mark_call = f"COCKPIT::mark({NUMBER})"
    trap_call = "assert!(false)"

    def is_statement(self, node: Node) -> bool:
        parent = node.parent
        if node.type == "match_arm":
            return node["value"].type != "block" or bool(node["pattern"]["condition"])
        if parent.type == "block":
            return not _DECLARES.fullmatch(node.type)
        if node.type in ("macro_invocation", "expression_statement"):  # it may write items
            return parent is self.source.root or parent.type == "declaration_list"
        return node.type == "if_expression" and parent.type == "else_clause"

    def is_left_out(self, node: Node) -> bool:
        kind = node.type
        if kind in ("expression_statement", "macro_invocation"):
            return self._only_logs(node.first if kind == "expression_statement" else node)
        if kind == "match_arm":
            return node["value"]["macro"].text == "unreachable"
        if kind == "attribute_item":
            return _PLAIN_ATTRIBUTE.match(node.text) is not None
        if kind == "impl_item":
            return node["trait"].text.rpartition("::")[2] == "Debug"
        if kind in ("const_item", "static_item"):
            name = node["name"].text
            return "str" in node["type"].text and bool(MESSAGE_NAME.search(name) or VERSION_NAME.fullmatch(name))
        if kind == "string_literal" and node.parent.type in ("arguments", "token_tree"):
            name = self.label_of(node.parent.parent).rpartition(".")[2]
            return is_prose(node.text) and (name == "Err" or _TAKES_MESSAGE.fullmatch(name) is not None)
        return kind == "let_declaration" and not node["value"]

    def mark(self, node: Node, call: str) -> tuple[Edit, ...]:
        if node.type == "const_item" and node.first.type != "visibility_modifier":
            owner = node.parent.parent
            return () if owner.type == "trait_item" or owner["trait"] else self.mark_at_uses(node["name"], call)
        if not self.is_statement(node) or not self._can_call(node):
            return ()
        call = call.replace("COCKPIT", self._support_path(node))
        if node.parent.type == "block":
            attributes = self._attributes_before(node)
            conditions = (self.source.code_of(each) for each in attributes if each.first.first.text == "cfg")
            start = (attributes[0] if attributes else node).start
            return (Edit(start, start, " ".join([*" ".join(conditions).split(), f"{call}; "])),)
        if node.type == "match_arm":
            guard = node["pattern"]["condition"]
            node = guard if guard and not guard.find("let_condition") else node["value"]
        return Edit(node.start, node.start, f"{{ {call}; "), Edit(node.end, node.end, " }")

    def mutants(self, node: Node) -> Iterator[Mutant]:
        kind, parent = node.type, node.parent
        if self.is_tuning(node) or _MACHINE.search(node.enclosing("if_expression")["condition"].text):
            return
        is_condition = node.field == "condition" and parent.type != "while_expression"
        if is_condition and not (self.is_comparison(node) or node.find("let_condition")):
            yield self.wrapped(Rank.CONDITION, node, "!(", ")", REVERSED)
        if kind == "binary_expression" and not node.find("let_condition"):
            yield from self.of_binary(node)
        if kind in ("for_expression", "while_expression"):
            yield self.loop_left_out(node, node["body"], "if true { break; }")
        elif parent.type == "expression_statement" and parent.text.endswith(";"):
            yield from self._without(node)
        elif parent.type in ("block", "return_expression") or (node.field == "value" and parent.type == "match_arm"):
            yield from self._of_result(node)
        elif (parent.type, node.field) in (("let_declaration", "value"), ("assignment_expression", "right")):
            yield from self._other_value(Rank.RESULT, node, squeeze(parent["type"].text))
        elif parent.type == "field_initializer" and node.field == "value":
            yield from self._other_value(Rank.DETAIL, node)
        elif self.is_literal(node) and parent.type in _HOLD_VALUES and node.field != "length":
            yield from self.of_literal(Rank.DETAIL, node)

    def support_edits(self, log: Path) -> Sequence[Edit]:
        return [self.support('"' + "".join(f"\\u{{{ord(each):x}}}" for each in str(log)) + '"')]

    def watching(self, comparison: Node, left: str, right: str, mutated: str) -> str:
        """Bare brackets could give a warning."""
        return f"!!({left} == {right} && {self._support_path(comparison)}::wrong({NUMBER}, true) || {mutated})"

    def of_arithmetic(self, left: Node, right: Node, old: str) -> Iterator[Mutant]:
        """The result never gets smaller, since an unsigned number would only panic below zero."""
        if old == "-" and right.type in self.number_types:
            yield self.swapped(Rank.ARITHMETIC, left, right, "+")
        elif old == "+" and right.type in self.number_types:
            yield from self.next_number(Rank.ARITHMETIC, right)
        elif old != "+":
            yield from super().of_arithmetic(left, right, old)

    def decided_by(self, condition: Node) -> Sequence[Node]:
        return condition.parent["consequence"].children[:1]

    def is_loop_condition(self, node: Node) -> bool:
        while node.parent.type in ("binary_expression", "parenthesized_expression"):
            node = node.parent
        return node.parent.type == "while_expression"

    def label_of(self, node: Node) -> str:
        if node.type == "call_expression":
            return self.source.dotted(node)
        if node.type == "const_item":
            return node["name"].text
        return (node["macro"] or node["field"] or node["pattern"]).text if node.type != "match_arm" else ""

    def _only_logs(self, node: Node) -> bool:
        if node.type == "if_expression" and not (node["alternative"] or node["condition"].find("let_condition")):
            inside = [each["macro"] or each.first["macro"] for each in node["consequence"].children]
            return bool(inside) and all(_LOGS.fullmatch(each.text) for each in inside)
        return _LOGS.fullmatch(node["macro"].text) is not None

    def _can_call(self, node: Node) -> bool:
        """Not in what the compiler evaluates."""
        for each in node.ancestors():
            if each.type == "function_item":
                return not any(part.type == "function_modifiers" and "const" in part.text for part in each.children)
            if each.type == "closure_expression":
                return True
            if each.type in _CONSTANTS or each.field == "length":
                break
        return False

    def _support_path(self, node: Node) -> str:
        """A macro that wraps items is read as a module, but is none."""
        modules = (each for each in node.ancestors() if each.type == "mod_item")
        depth = sum("!" not in self.source.code[each.start : each["body"].start] for each in modules)
        return "super::" * depth + self.support_name

    def _attributes_before(self, node: Node) -> list[Node]:
        if node.parent not in self._with_attributes:
            return []
        earlier = reversed(node.parent.children[: node.parent.children.index(node)])
        return list(takewhile(lambda each: each.type == "attribute_item", earlier))[::-1]

    @cached_property
    def _with_attributes(self) -> set[Node]:
        return {each.parent for each in self.source.root.find("attribute_item")}

    def _expected_type(self, node: Node) -> str:
        """Of a value that ends a block or is returned, without spaces. Empty if it is not declared."""
        for each in (node, *node.ancestors()):
            parent = each.parent
            if parent.type == "return_expression":
                parent = each.enclosing("function_item", "closure_expression", "async_block")
            if parent.type in ("function_item", "closure_expression"):
                return parent["return_type"].text.replace(" ", "") or (_UNIT if parent.type == "function_item" else "")
            is_statement = parent.type == "expression_statement" and parent is not parent.parent.children[-1]
            is_statement &= not self._attributes_before(parent)  # under `cfg`, it may be the last one
            if is_statement or parent.type in _LOOPS or (each.field == "consequence" and not parent["alternative"]):
                return _UNIT
            if parent.type not in (*_BRANCHES, "else_clause", "match_arm", "match_block", "expression_statement"):
                return parent["type"].text.replace(" ", "") if parent.type == "let_declaration" else ""
        return ""

    def _of_result(self, node: Node) -> Iterator[Mutant]:
        expected = self._expected_type(node)
        says_words = node.type == "macro_invocation" and self.is_wording(node)
        if expected == _UNIT or node.type in _JUMPS:
            yield from self._without(node)
        elif not re.match(r"(?:\w+::)*Result(?:<\(\)|$)", expected):
            yield from self._other_value(Rank.RESULT, node, expected)
        elif node.type in self.source.call_types and not (says_words or self.label_of(node) in ("Ok", *_UNFINISHED)):
            yield self.never_run(node, "if false { ", " } else { Ok(()) }")

    def _other_value(self, rank: Rank, node: Node, declared: str = "") -> Iterator[Mutant]:
        while node.type == "call_expression" and node["function"].text in ("Ok", "Some"):
            node = node["arguments"].first
        makes_object = node.type == "call_expression" and _MAKES_OBJECT.fullmatch(self.source.dotted(node))
        is_computed = node.type in _COMPUTED or node["macro"].text in ("format", "matches")
        is_idle = makes_object or node.text == "None" or self.is_wording(node) or self.is_tuning(node)
        if self.is_literal(node):
            yield from self.of_literal(rank, node)
        elif node.type == "scoped_identifier":
            yield from self._other_variant(rank, node)
        elif is_computed and not is_idle and (not declared or _HAS_OTHER_VALUE.match(declared)):
            yield self.wrapped(rank, node, f"{self._support_path(node)}::wrong({NUMBER}, ", ")", OTHER_VALUE)

    def _other_variant(self, rank: Rank, node: Node) -> Iterator[Mutant]:
        """Of an enum in this file."""
        path = node["path"].text
        name = node.enclosing("impl_item")["type"].text if path == "Self" else path
        for enum in (each for each in self.source.root.find("enum_item") if each["name"].text == name):
            plain = [each["name"].text for each in enum.find("enum_variant") if not each["body"]]
            if node["name"].text in plain and len(plain) > 1:
                yield self.replaced(rank, node, f"{path}::{plain[plain.index(node['name'].text) - 1]}")

    def _without(self, node: Node) -> Iterator[Mutant]:
        statement = node.parent if node.parent.type == "expression_statement" else node
        block, name = statement.parent, self.label_of(node)
        rank = Rank.DETAIL if node.type == "assignment_expression" else Rank.DROPPED
        if node.type in _JUMPS or name in ("panic", "bail"):
            # Elsewhere its block would lack a value. A plain value is better made wrong.
            is_due = block.field == "consequence" and not block.parent["alternative"]
            rank = Rank.DETAIL if node.first and self.label_of(node.first) != "Err" else rank
        else:
            says_words = re.search("print|write", name) and self.is_wording(node)
            acts = node.type.startswith(("call", "try", "await", "macro", "assignment", "compound"))
            is_due = acts and not (says_words or self.is_tuning(node) or name in ("drop", *_UNFINISHED))
        if is_due:
            yield self.never_run(node, "if false { ", "; }", rank)
