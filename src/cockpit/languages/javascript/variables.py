"""Where it matters whether a variable is declared with `var`, `let` or `const`."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node
from cockpit.languages.javascript.nodes import LOOPS, VARIABLES

_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_SCOPES = ("statement_block", "switch_body", "for_statement", "for_in_statement")
_CHANGES = ("assignment_expression", "augmented_assignment_expression", "update_expression")


class Variables:
    def __init__(self, source: ParsedFile) -> None:
        self._source = source
        self._uses, self._scopes = defaultdict[str, list[Node]](list), defaultdict[str, set[Node]](set)
        self._is_used_outside_its_blocks = cache(self._find_use_outside_its_blocks)
        for name in source.root.find(*_NAMES):
            self._uses[name.text].append(name)
        for declaration in source.root.find(*VARIABLES, "for_in_statement"):
            for name in _declared(declaration):
                self._scopes[name.text].add(self._scope(declaration))

    def what_its_keyword_decides(self, declaration: Node) -> Iterator[str]:
        """Nothing where another keyword would do as well."""
        head = self._source.code[declaration.start : declaration.first.start]
        scope, function = self._scope(declaration), self._function(declaration)
        is_in_loop = scope.type in LOOPS or declaration.enclosing(*LOOPS).number > function.number
        for name in _declared(declaration):
            inside = _within(self._uses[name.text], scope)
            is_captured = is_in_loop and any(self._function(each) is not function for each in inside)
            if is_captured or self._is_used_outside_its_blocks(name.text, function):
                yield "var" if "var" in head else "let"
            if "const" in head and any(self._is_changed(each, scope) for each in inside):
                yield "a constant that is changed"

    def _scope(self, node: Node) -> Node:
        return node if node.type == "for_in_statement" else node.enclosing(*_SCOPES) or self._source.root

    def _function(self, node: Node) -> Node:
        return node.enclosing(*self._source.function_types) or self._source.root

    def _find_use_outside_its_blocks(self, name: str, function: Node) -> bool:
        around = (self._scopes[name].intersection(use.ancestors()) for use in _within(self._uses[name], function))
        return any(all(each.number < function.number for each in scopes) for scopes in around)

    def _is_changed(self, use: Node, scope: Node) -> bool:
        is_target = use.parent.type in _CHANGES and use.field in ("left", "argument")
        return is_target and next((each for each in use.ancestors() if each in self._scopes[use.text]), None) is scope


def _declared(declaration: Node) -> list[Node]:
    is_loop = declaration.type == "for_in_statement"
    patterns = [declaration["left"]] if is_loop else [each["name"] for each in declaration.children]
    return [name for pattern in patterns for name in pattern.find(*_NAMES)]


def _within(nodes: list[Node], around: Node) -> list[Node]:
    """`nodes` are in the order of the text."""
    start, end = (bisect_left(nodes, place, key=lambda each: each.start) for place in (around.start, around.end))
    return nodes[start:end] if around.parent else nodes
