"""The object that tape, tap, ava, node:test and QUnit hand to a test, under whatever name the test gives it."""

from collections.abc import Iterable

from cockpit.languages.common.parsed_file import Call, ParsedFile
from cockpit.languages.common.syntax import NO_NODE, Node


class TestContexts:
    def __init__(self, source: ParsedFile) -> None:
        self._source = source
        self._names: dict[Node, set[str]] = {}
        """By function, its parameters that hold one."""
        self._methods: dict[Node, dict[str, str]] = {}
        """By function, the methods that it takes out of one, as with `({ same })`, by the names that it gives them."""

    def add(self, function: Node, place: int = 0) -> bool:
        """Say that the parameter at `place` holds one. Gives whether that is news."""
        parameters = function["parameters"].children or [function["parameter"]]
        pattern = parameters[place]["pattern"] or parameters[place] if place < len(parameters) else NO_NODE
        if pattern.type == "object_pattern":
            taken = pattern.children
            self._methods[function] = {(each["value"] or each).text: (each["key"] or each).text for each in taken}
        name = pattern.text
        if not name.isidentifier() or name in self._names.setdefault(function, set()):
            return False
        self._names[function].add(name)
        return True

    def follow_into_helpers(self, calls: Iterable[Call]) -> None:
        pending = list(calls)
        while pending:
            call = pending.pop()
            for helper in self._source.functions_by_name.get(call.name, ()):
                for place, argument in enumerate(call.arguments):
                    if self._is_one(argument) and self.add(helper.node, place):
                        pending += self._source.calls(helper.body)

    def method_of(self, call: Call) -> str:
        """`equal` for `st.equal()` and `st["equal"]()`, and nothing for a call on anything else."""
        path, node = [], call.node["function"]
        while node.type in ("member_expression", "subscript_expression"):
            path.append((node["property"] or node["index"]).text.strip("'\""))
            node = node["object"]
        if not path:
            taken = (self._methods.get(each, {}).get(node.text) for each in node.ancestors())
            return next(filter(None, taken), "")
        return ".".join(reversed(path)) if self._is_one(node) else ""

    def _is_one(self, node: Node) -> bool:
        return node.type == "identifier" and any(node.text in self._names.get(each, ()) for each in node.ancestors())
