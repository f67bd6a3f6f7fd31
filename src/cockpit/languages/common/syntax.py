"""A syntax tree from tree-sitter, copied into nodes whose offsets count characters.

tree-sitter's own nodes count bytes, and finding their parent costs as much as the tree is deep.
"""

import re
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from operator import attrgetter
from sys import intern

from tree_sitter import Language, Parser, Tree

MAX_PARSED_CHARS = 1_000_000
MAX_DEPTH = 80
"""Functions and tests that lie deeper are not read, since each would be read again for every one around it."""

_CHUNK = 4096
_PARSE_SECONDS = 2
_MANY_CHILDREN = 32
_NUMBER = attrgetter("number")
_NO_CHILDREN: list["Node"] = []
"""Shared by the leaves, which are half of all nodes."""


class Node:
    """A named node. Comments are nobody's children, and strings have none. What is missing is `NO_NODE`."""

    __slots__ = ("_by_field", "_by_type", "_source", "after", "children", "depth", "end", "field", "is_broken",
                 "number", "parent", "start", "type")  # fmt: skip

    def __init__(self, source: str, by_type: dict[str, list["Node"]], parent: "Node | None" = None) -> None:
        self._source, self._by_type = source, by_type
        self.parent: Node = self if parent is None else parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.children: list[Node] = _NO_CHILDREN
        self._by_field: dict[str, Node] | None = None
        self.type = self.field = ""
        self.start = self.end = 0
        self.number = self.after = 0
        """Its place in the order of the text, and that of the first node after its descendants."""
        self.is_broken = False
        """It holds a syntax error, or syntax that is newer than the grammar."""

    def __bool__(self) -> bool:
        return self is not NO_NODE

    def __getitem__(self, field: str) -> "Node":
        if len(self.children) < _MANY_CHILDREN:
            return next((child for child in self.children if child.field == field), NO_NODE)
        if self._by_field is None:  # each row of a long table may ask the table
            self._by_field = {child.field: child for child in reversed(self.children)}
        return self._by_field.get(field, NO_NODE)

    @property
    def text(self) -> str:
        """At most 2,000 characters of it, so that reading nested nodes stays linear."""
        return self._source[self.start : min(self.end, self.start + 2000)]

    @property
    def first(self) -> "Node":
        return self.children[0] if self.children else NO_NODE

    @property
    def parts(self) -> list["Node"]:
        """Its children, without the backslashes that continue a line."""
        return [child for child in self.children if child.type != "line_continuation"]

    def find(self, *types: str) -> list["Node"]:
        """Itself and its descendants of those types, in the order of the text."""
        found: list[Node] = []
        for nodes in filter(None, map(self._by_type.get, types)):
            found += nodes[bisect_left(nodes, self.number, key=_NUMBER) : bisect_left(nodes, self.after, key=_NUMBER)]
        return sorted(found, key=_NUMBER)

    def ancestors(self) -> Iterator["Node"]:
        """The nearest first, and at most `MAX_DEPTH`."""
        node = self.parent
        while node and self.depth - node.depth <= MAX_DEPTH:
            yield node
            node = node.parent

    def enclosing(self, *types: str) -> "Node":
        return next((node for node in self.ancestors() if node.type in types), NO_NODE)

    def outline(self) -> list[tuple[int, str]]:
        """The depth and type of every node but the comments: the same for texts that are only laid out differently."""
        found, pending = [], [self]
        while pending:
            found.append(((node := pending.pop()).depth, node.type))
            pending += node.children
        return found


NO_NODE = Node("", {})


def parse(grammar: str, text: str, comments: Collection[str], strings: Collection[str]) -> Node:
    """`grammar` is `module.function` of a grammar's wheel. `comments` and `strings` are types of node."""
    tree = _parse_in_time(grammar, text) if len(text) <= MAX_PARSED_CHARS else None
    if tree is None:
        return unparsed(text)
    by_type: dict[str, list[Node]] = defaultdict(list)
    top = Node(text, by_type, NO_NODE)
    top.is_broken, top.children = tree.root_node.has_error, []
    cursor, parents, count = tree.walk(), [top], 1
    is_in_tree = cursor.goto_first_child()
    while is_in_tree:
        if (original := cursor.node) and original.is_named:
            node = Node(text, by_type, parents[-1])
            node.type, node.field = intern(original.type), intern(cursor.field_name or "")
            node.is_broken = top.is_broken and original.has_error
            node.start, node.end = original.byte_range
            node.number, node.after, count = count, count + 1, count + 1
            by_type[node.type].append(node)
            if node.type not in comments:
                parents[-1].children.append(node)
                if node.type not in strings and cursor.goto_first_child():
                    node.children = []
                    parents.append(node)
                    continue
        while is_in_tree and not cursor.goto_next_sibling():
            parents.pop().after = count
            is_in_tree = cursor.goto_parent() and bool(parents)
    return top


def unparsed(text: str) -> Node:
    """The tree of a text that is too costly to parse: empty, and broken."""
    top = Node(text, {}, NO_NODE)
    top.is_broken = True
    return top


def _parse_in_time(grammar: str, text: str) -> Tree | None:
    """Recovery from some errors takes quadratic time, so the parser's input is cut off when it takes too long."""
    # One byte for each character: beyond ASCII, a grammar only has to tell white space from letters.
    data = re.sub(r"[^\x00-\x7f]", "Z", re.sub(r"[^\S\x00-\x7f]|\ufeff", " ", text)).encode()
    parser, deadline = Parser(_load(grammar)), time.thread_time() + _PARSE_SECONDS
    tree = parser.parse(lambda start, _: data[start : start + _CHUNK] if time.thread_time() < deadline else b"")
    return tree if time.thread_time() < deadline else None


@cache
def _load(grammar: str) -> Language:
    module, _, function = grammar.partition(".")
    return Language(getattr(import_module(module), function)())
