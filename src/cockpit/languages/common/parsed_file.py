"""A file in a language that has a grammar. The language names its types of node, and this class reads the tree."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from cockpit.languages.common.idioms import NEVER
from cockpit.languages.common.source_file import Declaration, Function, SourceFile, Span, differ
from cockpit.languages.common.syntax import MAX_DEPTH, NO_NODE, Node, parse

LATER = re.compile(
    r"\bTODO\b|(?i:[#/] ?todo\s*(?:$|[:(])|\b(?:fixme|stub(?:bed)?|placeholder|unimplemented|for now)\b"
    r"|implement (?:me|this|later)|not (?:yet )?implemented)|[待未]实现|占位|暂时"
)
NOT_IMPLEMENTED = r"(?i:not ?implemented|unimplemented|未实现)"
MEANT_TO_DO_NOTHING = re.compile(
    r"(?i)no_?op|nothing|null|dummy|ignore|empty|hook|callback|^_|^on[_A-Z]|^(?:main|init|close|flush)$"
)
BASE_CLASS = re.compile(r"(?i)protocol|abc|abstract|(?<!data)base|interface|mixin|subclass|overrid|子类|抽象")
CLEAN_UP = re.compile(r"(?i)close|clean_?up|shutdown|\b(?:cancel|unlink|rm|kill|stop|dispose)\w{0,4}\(")
_COMPARISON = re.compile(r"eq|[eE]quals?|isEqual")
_MAX_NAME_PARTS = 8

Types = tuple[str, ...]


class Call(NamedTuple):
    node: Node
    name: str
    """Dotted, without arguments: `expect().not.toBe`."""
    arguments: list[Node]
    line: int


class ParsedFile(SourceFile):
    grammar: ClassVar[str]
    """`module.function` of the grammar's wheel. It is loaded when the first file is parsed."""
    comment_types: ClassVar[Types] = ("comment",)
    string_types: ClassVar[Types] = ()
    function_types: ClassVar[Types] = ()
    class_types: ClassVar[Types] = ()
    enum_member_types: ClassVar[Types] = ()
    """Nodes whose `name` is a member of an enumeration."""
    import_types: ClassVar[Types] = ()
    call_types: ClassVar[Types] = ("call_expression",)
    block_types: ClassVar[Types] = ("block",)
    parameter_types: ClassVar[Types] = ("identifier",)
    member_fields: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """For each type of `a.b`, the fields of `a` and of `b`."""
    variable_fields: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """For each type of `a = b`, the fields of `a` and of `b`."""
    own_names: ClassVar[Types] = ("self",)
    """The parameters by which a method gets its own object."""
    exit_call: ClassVar = NEVER
    only_refuses: ClassVar = NEVER
    """The start of a body that only says that it is not implemented."""

    @cached_property
    def root(self) -> Node:
        return parse(self.grammar, self.text, self.comment_types, self.string_types)

    @cached_property
    def spans(self) -> list[Span]:
        nodes = self.root.find(*self.comment_types, *self.string_types)
        return [Span(node.start, node.end, node.type in self.comment_types) for node in nodes if node.end > node.start]

    @cached_property
    def enum_members(self) -> list[Node]:
        holders = self.root.find(*self.enum_member_types)
        return [child for holder in holders for child in holder.children if child.field == "name"]

    def differs_from(self, other: Self) -> bool:
        """After a syntax error, what looks like a comment may be text, so then every difference counts."""
        if self.root.is_broken or other.root.is_broken:
            return self.text.rstrip() != other.text.rstrip()
        return differ(self.tokens(self.spans), other.tokens(other.spans)) or self.root.outline() != other.root.outline()

    @cached_property
    def functions(self) -> list[Function]:
        found = []
        for node in self.root.find(*self.function_types):
            if node.depth < MAX_DEPTH and (name := self.name_node(node)) and (body := node["body"]):
                declared = (node["parameters"] or node["parameter"]).find(*self.parameter_types)
                parameters = [each.text for each in declared if self.is_parameter_name(each)]
                is_method = self.is_method(node, parameters)
                inputs = [each for each in parameters if not (is_method and each in self.own_names)]
                line = self.line_at(name.start)
                found.append(Function(name.text, inputs, is_method, node, body, line, name.start, *self.inside(body)))
        return found

    @cached_property
    def imports(self) -> list[Span]:
        return [Span(node.start, node.end, True) for node in self.root.find(*self.import_types)]

    def value_of(self, name: str) -> Span | None:
        node = self._values.get(name)
        return Span(node.start, node.end, False) if node else None

    def declarations(self) -> Iterable[Declaration]:
        return map(self.declaration_of, self.functions)

    def is_stub(self, function: Function) -> bool | None:
        node, body = function.node, self.without_comments[function.start : function.end].strip()
        if node.is_broken or len(self.statements(function.body)) > 1:
            return None
        if re.match(self.only_refuses, body):
            owner = node.enclosing(*self.class_types)
            heading = self.text[self.lines_before(owner.start, 3) : owner["body"].start] if owner else ""
            return None if BASE_CLASS.search(heading) else True
        is_explained = self.comments(self.lines_before(function.head, 1), function.end)
        is_meant = is_explained or function.is_method or MEANT_TO_DO_NOTHING.search(function.name)
        takes_input = function.parameters and not function.parameters[0].startswith("_")
        return True if takes_input and not (body or is_meant) and self.is_at_top(node) else None

    def swallowed_errors(self) -> Iterator[int]:
        """A comment that gives a reason excuses it, and so does clean-up code."""
        for start, end in self.dropped_errors():
            above = self.lines_before(start, 1)
            reason = self.comments(above, self.end_of_line(end))
            if not (reason or CLEAN_UP.search(self.code, above, start)) or LATER.search(reason):
                yield self.line_at(start)

    def rigged_comparisons(self) -> Iterable[int]:
        for function in self.functions:
            body = self.code[function.start : function.end] if _COMPARISON.fullmatch(function.name) else ""
            if re.fullmatch(r"(?:return )?true;?", body.strip()):
                yield function.line

    def early_exits(self) -> Iterator[int]:
        for call in self.calls(self.root) if re.search("[eE]xit", self.code) else ():
            is_success = re.search(self.exit_call, call.name) and [a.text for a in call.arguments] in ([], ["0"])
            if is_success and (self.is_test_code(call.node.start) or self.runs_on_load(call.node)):
                yield call.line

    # Where a grammar differs from these, its language says so.

    def dropped_errors(self) -> Iterable[tuple[int, int]]:
        """The start and end of each handler that does nothing with its error."""
        return ()

    def name_node(self, function: Node) -> Node:
        return function["name"]

    def is_method(self, function: Node, parameters: list[str]) -> bool:
        return "method" in function.type

    def is_parameter_name(self, node: Node) -> bool:
        return node.field not in ("value", "right", "type")

    def is_at_top(self, node: Node) -> bool:
        return not node.enclosing(*self.block_types, *self.class_types)

    def runs_on_load(self, call: Node) -> bool:
        return False

    def start_of(self, function: Node) -> int:
        """With its decorators or attributes."""
        return function.start

    def statements(self, body: Node) -> list[Node]:
        return body.children if body.type in self.block_types else [body]

    def inside(self, body: Node) -> tuple[int, int]:
        return (body.start + 1, body.end - 1) if body.type in self.block_types else (body.start, body.end)

    def calls(self, within: Node) -> Iterator[Call]:
        for node in within.find(*self.call_types):
            yield Call(node, self.dotted(node), node["arguments"].children, self.line_at(node.start))

    # For the languages' own use.

    def dotted(self, node: Node) -> str:
        """`a.b().c` for that expression or a call of it. A start that is no name is left empty."""
        top, brackets = node, ""
        parts: list[str] = []
        for _ in range(2 * _MAX_NAME_PARTS):
            if node is not top and node.type in self.call_types:
                brackets = "()"
            if node.type in self.member_fields:
                owner, member = self.member_fields[node.type]
                parts.append(node[member].text + brackets)
                node, brackets = node[owner], ""
            elif node["function"]:
                node = node["function"]
            else:
                break
        if node:
            parts.append("" if node.children or node.type in self.string_types else node.text + brackets)
        return ".".join(reversed(parts))

    def code_of(self, node: Node) -> str:
        """Like `node.text`, without comments."""
        return self.without_comments[node.start : node.start + len(node.text)]

    def declaration_of(self, function: Function) -> Declaration:
        lines = range(self.line_at(self.start_of(function.node)), self.line_at(function.node.end - 1) + 1)
        owner = function.node.enclosing(*self.class_types)["name"].text
        return Declaration(function.name, function.line, lines, owner)

    @cached_property
    def functions_by_name(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for function in self.functions:
            found[function.name].append(function)
        return dict(found)

    @cached_property
    def _values(self) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for node in self.root.find(*self.variable_fields):
            name, value = self.variable_fields[node.type]
            found.setdefault(node[name].text, node[value] if node.depth < MAX_DEPTH else NO_NODE)
        return found
