"""What the body of a test in JavaScript checks, and what skips it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cockpit.languages.common.body_reader import BodyReader
from cockpit.languages.common.parsed_file import Call
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import NO_NODE, Node
from cockpit.languages.common.written_tests import Skip, WrittenTest
from cockpit.languages.javascript.nodes import LAMBDAS

if TYPE_CHECKING:
    from cockpit.languages.javascript.source_file import JavaScriptFile  # noqa: F401

_PLAIN_ASSERTION = re.compile(
    r"(?:t\.)?assert(?:\.(?:ok|(?:deep)?(?:[sS]trict)?[eE]qual))?|t\.(?:is|true|ok|equal|deepEqual)"
)
_ASSERTS_NOTHING = re.compile(
    r"(?:end|plan|comment|log|diagnostic|pass|skip|todo|test|runOnly|teardown|(?:after|before)(?:Each)?|on(?:Test\w+)?"
    r"|(?:set)?[tT]imeout(?:After)?|async|mock\w*|capture(?:Fn)?|intercept|testdir|context|signal|annotate)\b"
)
_ASSERTS = re.compile(r"(?:node:|uvu/|@std/|power-)?assert(?:/strict)?")
_FAILING_QUERY = re.compile(r"\b(?:get|find)(?:All)?By[A-Z]")
_CHECKS_WITHOUT_A_CALL = re.compile(r"\.should\b|\b(?:expectTypeOf|expectType|assertType)\b|\bExpect<")


class TestCall(NamedTuple):
    call: Call
    title: str
    words: set[str]
    """Its prefix and modifiers, such as `x` and `skip`."""
    is_suite: bool
    is_subtest: bool


def callback_of(call: Call) -> Node:
    """The test's function, also where it is wrapped: `it("a", fakeAsync(() => {}))`."""
    candidates = (node for argument in call.arguments[1:] for node in (argument, *argument["arguments"].children))
    return next((node for node in candidates if node.type in LAMBDAS), NO_NODE)


class JavaScriptBodies(BodyReader["JavaScriptFile"]):
    failing_types = ("throw_statement", "satisfies_expression")
    skip_call = r"(?:t|ctx|context|this|test)\.(?:skip|todo)"
    constants = "true|false|null|undefined"
    own_object = "this|self"

    def marks(self, test: TestCall) -> Iterator[Skip]:
        """The skips in a test's head."""
        line = test.call.line
        if test.words & {"f", "only"}:
            yield Skip(line, "only", is_focus=True)
        if marks := test.words & {"x", "skip", "todo", "failing", "fails", "fixme"}:
            yield Skip(line, min(marks))
        for call in self.source.calls(test.call.node["function"]):
            if (word := call.name.rpartition(".")[2]) in ("skipIf", "runIf") and call.arguments:
                condition = squeeze(self.source.code_of(call.arguments[0]))
                yield Skip(line, f"{word} {condition}", not self.is_constant(condition), is_inverted=word == "runIf")
        for option in (pair for node in test.call.arguments[1:] if node.type == "object" for pair in node.children):
            word, value = option["key"].text, squeeze(self.source.code_of(option["value"]))
            if word in ("skip", "todo", "only") and value != "false":
                yield Skip(line, word + value, not self.is_constant(value), word == "only")

    def read(self, test: WrittenTest, body: Node, depth: int = 0) -> None:
        super().read(test, body, depth)
        methods = [(self._method_of(call), call.node) for call in self.source.calls(body)]
        test.can_fail |= any(method == "test" for method, _ in methods)  # its subtests are judged by themselves
        if any(method == "plan" for method, _ in methods):  # it fails if a callback with a `pass` is never called
            test.can_fail |= any(
                name == "pass" and node.enclosing(*LAMBDAS).depth > body.depth for name, node in methods
            )
        test.can_fail |= bool(_CHECKS_WITHOUT_A_CALL.search(self.source.code, body.start, body.end))
        test.can_fail |= "@ts-expect-error" in self.source.comments(self.source.lines_before(body.start, 2), body.end)

    def operands(self, call: Call) -> list[str] | None:
        if call.name == "expect":
            chain = call.node
            while chain.field == "object" and chain.parent.type == "member_expression":
                chain = chain.parent
            is_called = chain.field == "function"
            if chain is call.node or (not is_called and re.match("to[A-Z]", chain["property"].text)):
                # A matcher may still be put on one that is stored or passed on.
                return None if chain.field == "value" or chain.parent.type == "arguments" else []
            nodes = call.arguments[:1] + (chain.parent["arguments"].children[:1] if is_called else [])
        elif _PLAIN_ASSERTION.fullmatch(name := self._usual_name(call)):
            nodes = call.arguments[: 2 if re.search(r"(?i)equal|\.is$", name) else 1]
        else:
            return None
        return list(map(self.source.code_of, nodes))

    def fails_by(self, call: Call) -> bool:
        method = self._method_of(call)
        passes_error = (method == "end" or re.search(r"\b(?:done|reject)$", call.name)) and call.arguments
        hands_on = call.arguments and call.arguments[-1].text in ("done", "reject")
        asserts = method and not _ASSERTS_NOTHING.match(method)
        asserts = asserts or call.name.partition(".")[0] in self._imported_assertions
        return bool(passes_error or hands_on or asserts or _FAILING_QUERY.search(call.name))

    def may_assert(self, name: str, depth: int) -> bool:
        """QUnit's context is called `assert` by custom, and so sounds like an assertion whatever it does."""
        return name not in ("assert.async", "assert.timeout") and super().may_assert(name, depth)

    def _usual_name(self, call: Call) -> str:
        """`t.equal` for a context's method, and `assert.equal` for what is imported by itself."""
        if method := self._method_of(call):
            return f"t.{method}"
        return f"assert.{call.name}" if call.name in self._imported_assertions else call.name

    @cached_property
    def _imported_assertions(self) -> set[str]:
        bound = (names for _, names, module in self.source.import_statements if _ASSERTS.fullmatch(module))
        return {node.text for names in bound for node in names.find(*self.source.parameter_types)} - {"assert"}

    def _method_of(self, call: Call) -> str:
        """Of the test's context. A `t` is one wherever it comes from, as with `const t = require("tap")`."""
        return self.source.contexts.method_of(call) or (call.name[2:] if call.name.startswith("t.") else "")

    def blocks_whose_failure_is_dropped(self, body: Node) -> Iterator[Node]:
        for node in body.find("catch_clause"):
            if all(re.match(r"console\.\w+\(|return;?$|;", each.text) for each in node["body"].children):
                yield node.parent["body"]

    @cached_property
    def names_from_test_code(self) -> set[str]:
        names: set[str] = set()
        for _, bound, module in self.source.import_statements:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self.source.path), module))
            stem = re.sub(r"\.[cm]?[jt]s$", "", path)
            starts = (f"{stem}.", f"{stem}/index.")
            if module.startswith(".") and any(file.startswith(starts) for file in self.project.test_files):
                names.update(node.text for node in bound.find(*self.source.parameter_types))
        return names
