"""Whether two functions take the same steps on the same conditions, however their branches are written.

A function becomes a graph of steps and of tests with two ways out. Equal parts get one number, so two functions are
the same if their first steps are. Loops, `try` and the like are single steps that hold graphs, so there is no cycle.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.syntax import MAX_DEPTH, Node

_JUMPS = tuple(f"{name}_statement" for name in ("return", "raise", "throw", "break", "continue"))
_NEGATED = {"!=": "==", "!==": "===", "is not": "is", "not in": "in"}
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_END = -1


def have_the_same_flow(one: Mutator, function: Node, other: Mutator, counterpart: Node) -> bool:
    numbers: dict[Hashable, int] = {}
    return flow_of(one, function, numbers) == flow_of(other, counterpart, numbers)


def flow_of(mutator: Mutator, function: Node, numbers: dict[Hashable, int]) -> Hashable:
    """Equal for two functions with the same flow, if both were given the same `numbers`."""
    if function.find("goto_statement", "using_declaration") or max(function.outline())[0] - function.depth > MAX_DEPTH:
        return function
    graph = _Graph(mutator, function, numbers)
    # What no way leads to may still count, as a hoisted function or a `yield` does.
    return graph.start, frozenset(graph.steps)


class _Graph:
    def __init__(self, mutator: Mutator, function: Node, numbers: dict[Hashable, int]) -> None:
        self._mutator, self._numbers = mutator, numbers
        self._blocks = (*mutator.source.block_types, "statement_list")
        self._declared = defaultdict[Node, set[str]](set)
        scopes = (*self._blocks, *mutator.loop_types, "if_statement", "switch_body", "expression_switch_statement")
        for each in function.find(*mutator.declaring_fields):
            declaring = (child for child in each.children if child.field == mutator.declaring_fields[each.type])
            names = (name for child in declaring for name in child.find(*_NAMES))
            scope = each.enclosing(*scopes)
            self._declared[scope].update(name.text for name in names)
        for each in function.find(*mutator.source.function_types):  # Go has them in one scope with the body's own
            heads = (each[field] for field in ("receiver", "parameters", "parameter", "result"))
            scope = each["body"].first if each["body"].first.type == "statement_list" else each["body"]
            self._declared[scope].update(name.text for head in heads for name in head.find(*_NAMES))
        self.steps: set[Hashable] = set()
        self.start = self._form(function)

    def _number(self, *parts: Hashable) -> int:
        return self._numbers.setdefault(parts, len(self._numbers))

    def _step(self, label: Hashable, *ways_out: int) -> int:
        self.steps.add(label)
        return self._number(label, *ways_out)

    def _sequence(self, statements: Sequence[Node], after: int, idle_jump: str) -> int:
        """`idle_jump` goes where the end of the enclosing body does, as `continue` in a loop."""
        pending = list(statements)
        while pending:
            statement = pending.pop()
            if pending and (value := self._mutator.value_only_returned(pending[-1], statement)):
                pending.pop()
                after = self._giving("return", value)
            else:
                after = self._statement(statement, after, idle_jump)
        return after

    def _statement(self, node: Node, after: int, idle_jump: str) -> int:
        if node.type in _JUMPS:
            return self._jump(node, idle_jump)
        if node.type in self._blocks or node.type == "else_clause":
            return self._sequence(node.children, after, idle_jump)
        if node.type in ("pass_statement", "empty_statement") or self._is_a_docstring(node):
            return after
        if self._mutator.is_left_out(node):  # it needs no test, but must stay under its condition
            return self._step(self._as_written(node), after)
        if node.type == "if_statement":
            return self._branches(node, after, idle_jump)
        if errors := self._mutator.ignored_errors(node):
            return self._step(("ignoring", errors, self._statement(node["body"], _END, "")), after)
        assignment = node.first
        if node.type == "expression_statement" and assignment.type in ("assignment", "assignment_expression"):
            place = assignment["left"]
            if re.fullmatch(r"\w+(?:\.\w+)?", place.text):  # a longer path might be changed by the condition
                return self._giving(("=", self._form(place)), assignment["right"], after)
        return self._step(self._form(node), after)

    def _jump(self, node: Node, idle_jump: str) -> int:
        is_return = node.type == "return_statement"
        if is_return and node.first.type not in ("", "none", "undefined"):
            return self._giving("return", node.parts[0])
        if node.type == idle_jump and (is_return or not node.children):
            return _END
        return self._step("return" if is_return else self._form(node))

    def _branches(self, node: Node, after: int, idle_jump: str) -> int:
        start = after
        for part in reversed([node, *(each for each in node.children if each.field == "alternative")]):
            if part is node or part.type == "elif_clause":
                start = self._test(part["condition"], self._statement(part["consequence"], after, idle_jump), start)
            else:
                start = self._statement(part, after, idle_jump)
        return self._step(self._form(node["initializer"]), start) if node["initializer"] else start

    def _giving(self, use: Hashable, value: Node, *after: int) -> int:
        value = _unbracketed(value)
        # With static types, the two results of `?:` may be converted to a common one.
        if value.type not in ("conditional_expression", "ternary_expression") or self._mutator.compiles:
            return self._step((use, self._form(value)), *after)
        first, second, otherwise = value.parts
        condition, chosen = (first, second) if value["condition"] else (second, first)
        return self._test(condition, self._giving(use, chosen, *after), self._giving(use, otherwise, *after))

    def _test(self, condition: Node, holds: int, fails: int) -> int:
        node = _unbracketed(condition)
        parts = node.parts
        if node.type == "not_operator" or (node.type == "unary_expression" and node.text.startswith("!")):
            return self._test(parts[0], fails, holds)
        if node.type not in ("boolean_operator", "binary_expression", "comparison_operator") or len(parts) != 2:
            return self._step(("if", self._form(node)), holds, fails)
        left, right = parts
        operator = self._mutator.operator(left, right).text
        if operator in ("and", "&&"):
            return self._test(left, self._test(right, holds, fails), fails)
        if operator in ("or", "||"):
            return self._test(left, holds, self._test(right, holds, fails))
        ways = (fails, holds) if operator in _NEGATED else (holds, fails)
        return self._step(("if", _NEGATED.get(operator, operator), self._form(left), self._form(right)), *ways)

    def _form(self, top: Node) -> int:
        """Its words, and the graph of each body that it holds."""
        own, bodies, pending = [], list[Hashable](), [top]
        while pending:
            own.append(node := pending.pop())
            inner = [each for each in node.children if each.type in self._blocks or each.field == "body"]
            bodies_here = set(inner)
            for group in [inner] if node.type.startswith("switch_") else ([each] for each in inner):
                if group:
                    start = self._sequence(group, _END, self._idle_jump(node, group[0]))
                    bodies.append((len(own), node.type, group[0].field, start))
            left_out = [each for each in node.children if each not in bodies_here and self._is_left_out(each)]
            bodies += [(len(own), self._as_written(each)) for each in left_out if not self._is_a_type(each)]
            skipped = bodies_here.union(left_out)
            pending += [each for each in reversed(node.children) if each not in skipped]
        scopes = (self._scopes_of(each) for each in own if each.type in _NAMES)
        return self._number(top.type, self._mutator.words_of(own), tuple(bodies), tuple(scopes))

    def _is_left_out(self, node: Node) -> bool:
        return node.type not in _JUMPS and self._mutator.is_left_out(node)

    def _is_a_docstring(self, node: Node) -> bool:
        return node.type == "expression_statement" and node.first.type == "string" and node.text.endswith('"""')

    def _is_a_type(self, node: Node) -> bool:
        return "type" in node.type or node.type == "line_continuation" or self._mutator.is_wrapper(node.parent)

    def _as_written(self, top: Node) -> Hashable:
        nodes, pending = [], [top]
        while pending:
            nodes.append(node := pending.pop())
            pending += reversed(node.parts)
        return top.type, self._mutator.words_of(nodes)

    def _idle_jump(self, owner: Node, body: Node) -> str:
        if owner.type in self._mutator.source.function_types:
            return "return_statement"
        if owner.type in self._mutator.loop_types and body.field == "body":
            return "continue_statement"
        return "break_statement" if owner.type in self._mutator.case_types else ""

    def _scopes_of(self, name: Node) -> int:
        """A declaration that leaves its block may hide another."""
        return sum(name.text in self._declared.get(each, ()) for each in name.ancestors())


def _unbracketed(node: Node) -> Node:
    while node.type == "parenthesized_expression" and len(node.children) == 1:
        node = node.first
    return node
