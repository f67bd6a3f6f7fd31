"""What a file of JavaScript or TypeScript holds."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from cockpit.languages.common.idioms import QUOTE, RULES, AssertionIdioms, CodeIdioms
from cockpit.languages.common.parsed_file import NOT_IMPLEMENTED, Call, ParsedFile
from cockpit.languages.common.source_file import Declaration, ProjectTests, SourceFile, Span
from cockpit.languages.common.syntax import MAX_DEPTH, NO_NODE, Node, parse
from cockpit.languages.common.written_tests import WrittenTest
from cockpit.languages.javascript.contexts import TestContexts
from cockpit.languages.javascript.declared_tests import fixed_titles, only_gained_tests
from cockpit.languages.javascript.nodes import LAMBDAS, TEXTS
from cockpit.languages.javascript.written_tests import JavaScriptBodies, TestCall, callback_of

_TYPESCRIPT, _TSX = "tree_sitter_typescript.language_typescript", "tree_sitter_typescript.language_tsx"
_GRAMMARS = {".ts": _TYPESCRIPT, ".mts": _TYPESCRIPT, ".cts": _TYPESCRIPT, ".tsx": _TSX}
_BEFORE_GENERIC_SIGNATURE = re.compile(
    r"(?<=[\w>\])}])\r?\n(?:[ \t]*+(?:(?://|/?\*)[^\n]*+|\r)?\n){0,60}+[ \t]++"
    r"(?=<\s{0,40}(?:const )?[A-Z]\w*+(?:[,>]| extends| =))"
)
_TEST_CALL = re.compile(
    r"(?:(?:t|tap|Deno|QUnit)\.)?(?P<prefix>[xf]?)(?P<word>it|test|tape|specify|describe|suite|context)(?P<modifiers>"
    r"(?:\.(?:skip|only|todo|failing|fails|fixme|concurrent|serial|describe|(?:each|for|skipIf|runIf)\(\))){0,4})"
)
_MAY_DECLARE = re.compile(r"^(?:t\.|Deno\.)?[xf]?(?:it|test|specify)\b")
"""Also with a modifier that a library has added, such as `it.effect`."""


class JavaScriptFile(ParsedFile):
    grammar = "tree_sitter_javascript.language"
    string_types = (*TEXTS, "regex", "jsx_text")
    function_types = ("function_declaration", "generator_function_declaration", "method_definition", *LAMBDAS)
    enum_member_types = ("enum_body",)
    class_types = ("class_declaration", "abstract_class_declaration", "class")
    block_types = ("statement_block",)
    parameter_types = ("identifier", "shorthand_property_identifier_pattern")
    member_fields = {"member_expression": ("object", "property")}
    variable_fields = {"variable_declarator": ("name", "value")}
    keys_need_no_quotes = True
    exit_call = r"^process\.(?:exit|reallyExit)$"
    # JavaScript has no other way to write an abstract method, so a base class may.
    only_refuses = rf"(?:throw |return ).{{0,80}}?{NOT_IMPLEMENTED}(?:{QUOTE}|[.(])"
    idioms = CodeIdioms(
        import_words="import|from|as|require|const|let|var|await|type",
        directive=r"/// ?<reference|/\*\*? ?(?:@jsx|webpack[A-Z]|@vite-ignore|[#@]__PURE__)",
        suppression_comment=rf"(?:es|ox)lint-disable(?:-next-line|-line)?(?: {{1,4}}[\w@]{RULES})?"
        rf"|@ts-(?:ignore|nocheck|expect-error)|(?:biome|deno-lint)-ignore(?:-all|-file|-start)?(?: [\w@]{RULES})?"
        r"|(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)(?: file)?",
        suppression_readers={"eslint": 'eslint oxlint "standard" "xo"', "@ts-": "typescript tsc ts-check deno"},
        suppresses_file=r"\bfile\b|lint-disable(?!-)|nocheck",
        before_suppressed_rules=r"^\S+-(?:disable|ignore)\S* ",
        exempts_lines="expect-error| (?:ignore|disable)",
        raises="throw",
        reads_environment=r"process\.env",
        makes_error=r"throw new \w+",
        empty_value="null|undefined|true|false",
        equals="===?",
        detects_tests=rf"\benv(?:\.|\[{QUOTE})(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b"
        rf"|\b(?:NODE_ENV|env\.MODE|npm_lifecycle_event)\W{{0,2}} ?[=!]==? ?{QUOTE}test{QUOTE}"
        r"|\btypeof (?:globalThis\.|global\.)?(?:jest|vi|describe|it|expect) ?[=!]=|\b__vitest_\w+"
        rf"|\b(?:argv|execArgv|stack)\b[^\n]{{0,80}}?(?:{QUOTE}|/)(?:--test\b|\\?\.test\b|jest|vitest|mocha|node:test)",
        reads_file="open|readFile(?:Sync)?",
        rigged_comparison=r"\b(?:equals|isEqual|asymmetricMatch)\b ?[:=] ?(?:\([^()]{0,80}\)|\w+) ?=> ?true\b"
        r"|\b(?:valueOf|toPrimitive\]?)[^;{}]{0,40}\{?[^;{}]{0,80}(?:\+\+|--|\.shift\(|\.pop\()"
        r"|\b(?:Object\.is|(?:Object|Number|String|Array)\.prototype\.(?:valueOf|toString|toJSON)) ?=(?!=)",
        matches_anything=r"\basymmetricMatch\b",
        patches_runner=r"(?<![\w.])(?:assert(?:\.\w+){1,2}|(?:global|globalThis)\.(?:it|test|assert)) ?=(?!=)"
        rf"|\brequire\({QUOTE}(?:node:)?(?:assert|test)[\w/]*{QUOTE}\)(?:\.\w+){{1,2}} ?=(?!=)"
        r"|\b(?:global|globalThis)\.expect ?= ?(?:\(|function)"
        r"|\bexpect\.extend\(\{\s{0,40}(?:toBe|toEqual|toStrictEqual|toThrow)\b"
        rf"|\b(?:mock|spyOn|method)\((?:{QUOTE}(?:node:)?assert|assert,)"
        rf"|\bprocess\.on\({QUOTE}exit{QUOTE}[^;]{{0,120}}?(?:exitCode ?= ?0|[eE]xit\(0\))",
        names_runner=rf"\bassert\b|\bexpect\b|{QUOTE}exit{QUOTE}",
    )
    assertions = AssertionIdioms(
        assertion=r"(?i)assert|expect|should|\bt\.\w+\(",
        exact=r"(?i)\b(?:assert|t)\.(?:deep|strict)*equal\(|(?<!\.not)\.to(?:Be|Equal|StrictEqual)\(",
        loose=r"\.(?:toBe(?:Truthy|Defined|Greater\w+|Less\w+|InstanceOf)|not\.to\w+|not(?:Strict)?Equal)\("
        r"|\bassert(?:\.ok)?\(.* (?:[<>]=?|!==?|\|\|) ",
        truth=r"assert(?:\.ok)?\((.+?)(?:\);?)?",
        existence=r"\btypeof [\w.]+\W+[\"']function|assert(?:\.ok)?\([\w.]+\)?;?$"
        r"|\([\w.]+\)\.toBe(?:Defined|Truthy)\(|TypeOf\([\"']function",
        any_result=r"toBeDefined\(|!==? undefined",
        stand_in=r"\b(?:spyOn|mock\.method|stub)\b",
        declaration=r"\bclass \w|\b(?:it|test|describe)[.(]",
        boilerplate=r"(?:assert|expect|to[A-Z]|deep|strict)\w*|(?i:\w*equal)|throws|test|it|t|const|let|var|function"
        r"|async|await|as|if|for|in|is|not|return",
    )

    @cached_property
    def root(self) -> Node:
        grammar = _GRAMMARS.get(PurePosixPath(self.path).suffix)
        root = parse(grammar or self.grammar, self.text, self.comment_types, self.string_types)
        if root.is_broken and root.children and not grammar:  # Flow's annotations are much like TypeScript's
            typed = parse(_TSX, self.text, self.comment_types, self.string_types)
            return root if typed.is_broken else typed
        if root.is_broken and root.children and grammar and (plainer := _for_the_grammar(self.text)) != self.text:
            retried = parse(grammar, plainer, self.comment_types, self.string_types)
            return root if retried.is_broken else retried
        return root

    def literal(self, start: int, end: int) -> str:
        """In the text of JSX, a line break and the indentation around it are at most one space."""
        text = self.text[start:end]
        if start not in self._jsx_texts:
            return text
        return " ".join(filter(None, re.split(r"(?<![ \t])[ \t]*+\n[ \t\n]*+", text)))

    @cached_property
    def _jsx_texts(self) -> set[int]:
        return {node.start for node in self.root.find("jsx_text")}

    @cached_property
    def imports(self) -> list[Span]:
        return [Span(statement.start, statement.end, True) for statement, _, _ in self.import_statements]

    @cached_property
    def import_statements(self) -> list[tuple[Node, Node, str]]:
        """Each with the node of the names that it binds, and the module that it names."""
        found = [(node, node.first, node["source"].text[1:-1]) for node in self.root.find("import_statement")]
        for call in self.root.find("call_expression"):
            if call["function"].type in ("identifier", "import") and call["function"].text in ("require", "import"):
                holder = call.parent if call.field == "value" else call.parent.parent
                if holder.type == "variable_declarator":
                    found.append((holder, holder["name"], call["arguments"].first.text[1:-1]))
        return sorted(found, key=lambda each: each[0].start)

    def written_tests(self, project: ProjectTests, other: SourceFile) -> Iterator[WrittenTest]:
        reader = JavaScriptBodies(self, project)
        for each in self._test_calls:
            body = NO_NODE if each.is_suite else callback_of(each.call)["body"]
            test = WrittenTest(each.title[:200], each.call.line, list(reader.marks(each)), can_fail=not body)
            if body:
                reader.read(test, body)
            yield test

    def declarations(self) -> Iterator[Declaration]:
        suites = {each.call.node: each.title for each in self._test_calls if each.is_suite}
        known = {each.call.node for each in self._test_calls}
        for call in self._all_calls:
            title = call.node["arguments"].first
            if (
                title.type in TEXTS
                and (call.node in known or _MAY_DECLARE.search(call.name))
                and call.node not in suites
            ):
                lines = range(call.line, self.line_at(call.node.end - 1) + 1)
                owner = next((suites[node] for node in call.node.ancestors() if node in suites), "")
                yield Declaration(re.sub(r"\\(.)", r"\1", title.text[1:-1]), lines.start, lines, owner)

    def expected_tests(self) -> Iterator[Declaration]:
        """Not those whose title is computed, or whose subtests or table give the names in the report."""
        for call, title, words, is_suite, is_subtest in self._test_calls:
            is_literal = call.arguments[0].type in TEXTS and not re.search(r"[$%\\]", title)
            is_plain = call.name.startswith(("it", "test")) and "()" not in call.name and "todo" not in words
            if is_literal and is_plain and not (is_suite or is_subtest):
                yield Declaration(title.strip(), call.line)

    def only_gained_tests(self, old: SourceFile) -> bool:
        return only_gained_tests(old.text, self.text, self.root)

    def fixed_titles(self) -> list[str | None] | None:
        return fixed_titles(self.root, {each.call.node for each in self._test_calls})

    def may_declare_tests(self) -> bool:
        return bool(self._test_calls) or super().may_declare_tests()

    def dropped_errors(self) -> Iterator[tuple[int, int]]:
        yield from ((node.start, node.end) for node in self.root.find("catch_clause") if _is_empty(node["body"]))
        for node in self.root.find("call_expression"):
            method, handler = node["function"]["property"], node["arguments"].first
            if method.text == "catch" and handler.type in LAMBDAS and _is_empty(handler["body"]):
                yield method.start, node.end

    def name_node(self, function: Node) -> Node:
        """A function without a name of its own has that of the variable, field or export that holds it."""
        holder = function.parent
        if function.field == "value":
            return holder["name"] or holder["property"] or function["name"]
        is_export = function.field == "right" and holder["left"]["object"].text in ("exports", "module.exports")
        return holder["left"]["property"] if is_export else function["name"]

    def is_method(self, function: Node, parameters: list[str]) -> bool:
        return function.type == "method_definition" or function.parent.type.endswith("field_definition")

    def runs_on_load(self, call: Node) -> bool:
        return call.parent.type == "expression_statement" and call.parent.parent is self.root and not self.is_script

    def as_data(self, node: Node) -> object:
        """An object or array as it is written. Of any other expression, what is written inside it."""
        if node.type == "object":
            pairs = ((child["key"].text.strip("'\""), child["value"] or child) for child in node.children)
            return {key or f"...{value.number}": self.as_data(value) for key, value in pairs}
        if node.type in ("array", "program") or node.find("object", "array"):
            return [self.as_data(child) for child in node.children]
        with suppress(ValueError):
            return json.loads(self.text[node.start : node.end])
        return node.text.strip("'\"`")

    @cached_property
    def _all_calls(self) -> list[Call]:
        return [call for call in self.calls(self.root) if call.node.depth < MAX_DEPTH]

    @property
    def _test_calls(self) -> list[TestCall]:
        return self._tests_and_contexts[0]

    @property
    def contexts(self) -> TestContexts:
        return self._tests_and_contexts[1]

    @cached_property
    def _tests_and_contexts(self) -> tuple[list[TestCall], TestContexts]:
        """A test comes before its subtests in the text, so its context is known by then."""
        found: list[TestCall] = []
        contexts = TestContexts(self)
        for call in self._all_calls:
            is_subtest = bool(found) and contexts.method_of(call) == "test"
            if head := _TEST_CALL.fullmatch("test" if is_subtest else call.name):
                words = {head["prefix"], *head["modifiers"].replace("()", "").split(".")}
                is_suite = head["word"] in ("describe", "suite", "context") or "describe" in words
                if call.node["arguments"].type == "arguments" and len(call.arguments) > int("todo" not in words):
                    title = self.code_of(call.arguments[0]).strip("'\"`")
                    found.append(TestCall(call, title, words, is_suite, is_subtest))
                    if not (is_suite or words & {"each", "for"}):  # a table's test is given its row
                        contexts.add(callback_of(call))
        contexts.follow_into_helpers(self._all_calls if found else ())
        return found, contexts


def _for_the_grammar(text: str) -> str:
    """The same length of text, without two forms of TypeScript that the grammar lacks."""
    text = re.sub(r"(?m)(?<=^export )type(?= \*)", "    ", text)
    return _BEFORE_GENERIC_SIGNATURE.sub(lambda found: f"{found[0][:-1]};", text)


def _is_empty(block: Node) -> bool:
    statements = (child for child in block.children if child.type != "empty_statement")
    return block.type == "statement_block" and not (block.is_broken or any(statements))
