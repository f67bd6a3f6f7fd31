"""JavaScript and TypeScript, with JSX; their test runners, linters and package managers."""

import json
import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from cockpit.base.side_files import json_object
from cockpit.languages.common.body_reader import BodyReader
from cockpit.languages.common.idioms import QUOTE, RULES, AssertionIdioms, CodeIdioms, ToolIdioms
from cockpit.languages.common.language import Language
from cockpit.languages.common.package_folders import PackageFolder, depended_on
from cockpit.languages.common.parsed_file import NOT_IMPLEMENTED, Call, ParsedFile
from cockpit.languages.common.source_file import Declaration, ProjectTests, SourceFile, Span, squeeze
from cockpit.languages.common.syntax import MAX_DEPTH, NO_NODE, Node, parse
from cockpit.languages.common.written_tests import Skip, WrittenTest
from cockpit.project.settings import Check, Layer

_TYPESCRIPT, _TSX = "tree_sitter_typescript.language_typescript", "tree_sitter_typescript.language_tsx"
_GRAMMARS = {".ts": _TYPESCRIPT, ".mts": _TYPESCRIPT, ".cts": _TYPESCRIPT, ".tsx": _TSX}
_TEXTS = ("string", "template_string")
_LAMBDAS = ("arrow_function", "function_expression", "generator_function")
_TEST_CALL = re.compile(
    r"(?:t\.|Deno\.)?(?P<prefix>[xf]?)(?P<word>it|test|specify|describe|suite|context)(?P<modifiers>"
    r"(?:\.(?:skip|only|todo|failing|fails|fixme|concurrent|serial|describe|(?:each|for|skipIf|runIf)\(\))){0,4})"
)
_MAY_DECLARE = re.compile(r"^(?:t\.|Deno\.)?[xf]?(?:it|test|specify)\b")
"""Also with a modifier that a library has added, such as `it.effect`."""
_PLAIN_ASSERTION = re.compile(
    r"(?:t\.)?assert(?:\.(?:ok|(?:deep)?(?:[sS]trict)?[eE]qual))?|t\.(?:is|true|ok|equal|deepEqual)"
)
_FAILING_CALL = re.compile(
    r"^t\.(?!(?:log|diagnostic|skip|todo|end|pass|test|mock|after|before|timeout)\b)|\b(?:get|find)(?:All)?By[A-Z]"
)
_CHECKS_WITHOUT_A_CALL = re.compile(r"\.should\b|\b(?:expectTypeOf|expectType|assertType)\b|\bExpect<")
_JSON_FILE = re.compile(r".*\.json[c5]?|\.(?:eslintrc|nycrc|c8rc|babelrc)")
_RUNNER_KEYS = ("scripts", "config", "jest", "jest-junit", "mocha", "ava", "tap", "vitest", "c8", "nyc", "babel")

_MANIFEST = "package.json"
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SHARED_FILES = (_MANIFEST, "package-lock.json", *_LOCKS, "tsconfig.json", "tsconfig.base.json")
_PURPOSES: dict[str, tuple[Layer, tuple[str, ...]]] = {
    "lint": ("static", ("lint", "lint:check", "check:lint", "test:lint")),
    "types": ("static", ("typecheck", "type-check", "check-types", "check:types", "types:check", "test:types")),
    "tests": ("unit", ("test", "test:unit", "test:ci", "tests", "test-unit", "unit")),
    "build": ("build", ("build",)),
}
_ONLY_TYPES = re.compile(r"tsc(?: --\w+)* --noEmit(?: --\w+)*")
_UNFIT = re.compile(
    r"no test specified|^\s*(echo\b[^&|;]*|exit 0|true)?\s*$"
    r"|--(fix|write|apply|watch|watchAll)\b(?![-=])|\bvitest (watch|dev)\b"
)
_DELEGATES = re.compile(r"\b(turbo|lerna|nx|wireit)\b|\bworkspaces\b|\s(-r|-ws|--recursive|--filter)\b")
_LAUNCHERS = r"(?:\w+=\S*\s+|(?:cross-env|npx|c8|nyc)(?:\s+-\S+)*\s+)*"
_REPORTS_UNASKED = re.compile(r"\b(?:jest|_?mocha|react-scripts test)\b")
_READS_PACKAGE = re.compile(r"\b(?:publint|attw|size-limit|bundlesize|tsd|es-check)\b")
_SAMPLED_TESTS = 40
_CALL = re.compile(r"\s*(?:npm run|bun run|pnpm(?: run)?|yarn(?: run)?) ([\w:-]+)\s*")
_CALLS_ALL_TESTS = re.compile(r"""(pnpm run|run-s|npm-run-all) ["']?(/\^test:\.\*/|test:\*)["']?""")
_NODE_REPORTERS = (
    "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination={junit}"
)


class _TestCall(NamedTuple):
    call: Call
    title: str
    words: set[str]
    """Its prefix and modifiers, such as `x` and `skip`."""
    is_suite: bool


class JavaScriptFile(ParsedFile):
    grammar = "tree_sitter_javascript.language"
    string_types = (*_TEXTS, "regex", "jsx_text")
    function_types = ("function_declaration", "generator_function_declaration", "method_definition", *_LAMBDAS)
    class_types = ("class_declaration", "abstract_class_declaration", "class")
    block_types = ("statement_block",)
    parameter_types = ("identifier", "shorthand_property_identifier_pattern")
    member_fields = {"member_expression": ("object", "property")}
    variable_fields = {"variable_declarator": ("name", "value")}
    exit_call = r"^process\.(?:exit|reallyExit)$"
    # JavaScript has no other way to write an abstract method, so a base class may.
    only_refuses = rf"(?:throw |return ).{{0,80}}?{NOT_IMPLEMENTED}(?:{QUOTE}|[.(])"
    idioms = CodeIdioms(
        directive=r"/// ?<reference|/\*\*? ?(?:@jsx|webpack[A-Z]|@vite-ignore|[#@]__PURE__)",
        suppression_comment=rf"(?:es|ox)lint-disable(?:-next-line|-line)?(?: {{1,4}}[\w@]{RULES})?"
        rf"|@ts-(?:ignore|nocheck|expect-error)|(?:biome|deno-lint)-ignore(?:-all|-file|-start)?(?: [\w@]{RULES})?"
        r"|(?:istanbul|c8|v8|node:coverage) (?:ignore|disable)(?: file)?",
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
        reader = _JavaScriptBodies(self, project)
        for each in self._test_calls:
            body = NO_NODE if each.is_suite else _callback_of(each.call)["body"]
            test = WrittenTest(each.title[:200], each.call.line, list(reader.marks(each)), can_fail=not body)
            if body:
                reader.read(test, body)
            yield test

    def declarations(self) -> Iterator[Declaration]:
        suites = {each.call.node: each.title for each in self._test_calls if each.is_suite}
        for call in self._all_calls:
            title = call.node["arguments"].first
            if title.type in _TEXTS and _MAY_DECLARE.search(call.name) and call.node not in suites:
                lines = range(call.line, self.line_at(call.node.end - 1) + 1)
                owner = next((suites[node] for node in call.node.ancestors() if node in suites), "")
                yield Declaration(re.sub(r"\\(.)", r"\1", title.text[1:-1]), lines.start, lines, owner)

    def expected_tests(self) -> Iterator[Declaration]:
        """Not those whose title is computed, or whose subtests or table give the names in the report."""
        for call, title, words, is_suite in self._test_calls:
            is_literal = call.arguments[0].type in _TEXTS and not re.search(r"[$%\\]", title)
            is_plain = call.name.startswith(("it", "test")) and "()" not in call.name and "todo" not in words
            if is_literal and is_plain and not is_suite:
                yield Declaration(title.strip(), call.line)

    def dropped_errors(self) -> Iterator[tuple[int, int]]:
        yield from ((node.start, node.end) for node in self.root.find("catch_clause") if _is_empty(node["body"]))
        for node in self.root.find("call_expression"):
            method, handler = node["function"]["property"], node["arguments"].first
            if method.text == "catch" and handler.type in _LAMBDAS and _is_empty(handler["body"]):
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

    @cached_property
    def _test_calls(self) -> list[_TestCall]:
        found = []
        for call in self._all_calls:
            if head := _TEST_CALL.fullmatch(call.name):
                words = {head["prefix"], *head["modifiers"].replace("()", "").split(".")}
                is_suite = head["word"] in ("describe", "suite", "context") or "describe" in words
                if call.node["arguments"].type == "arguments" and len(call.arguments) > int("todo" not in words):
                    found.append(_TestCall(call, self.code_of(call.arguments[0]).strip("'\"`"), words, is_suite))
        return found


def _is_empty(block: Node) -> bool:
    statements = (child for child in block.children if child.type != "empty_statement")
    return block.type == "statement_block" and not (block.is_broken or any(statements))


def _callback_of(call: Call) -> Node:
    """The test's function, also where it is wrapped: `it("a", fakeAsync(() => {}))`."""
    candidates = (node for argument in call.arguments[1:] for node in (argument, *argument["arguments"].children))
    return next((node for node in candidates if node.type in _LAMBDAS), NO_NODE)


class _JavaScriptBodies(BodyReader[JavaScriptFile]):
    failing_types = ("throw_statement", "satisfies_expression")
    skip_call = r"(?:t|ctx|context|this|test)\.(?:skip|todo)"
    constants = "true|false|null|undefined"
    own_object = "this|self"

    def marks(self, test: _TestCall) -> Iterator[Skip]:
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
        elif _PLAIN_ASSERTION.fullmatch(call.name):
            nodes = call.arguments[: 2 if re.search(r"(?i)equal|\.is$", call.name) else 1]
        else:
            return None
        return list(map(self.source.code_of, nodes))

    def fails_by(self, call: Call) -> bool:
        passes_error = re.search(r"\b(?:done|reject)$", call.name) and call.arguments
        hands_on = call.arguments and call.arguments[-1].text in ("done", "reject")
        return bool(passes_error or hands_on or _FAILING_CALL.search(call.name))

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


class JavaScript(Language):
    name = "node"
    rank = 2
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
    reader = JavaScriptFile
    test_files = "__tests__/ __mocks__/ /test-d/ /cypress/ /spec/**/*.js " + " ".join(
        f"{stem}.{suffix}"
        for stem in ("*.test", "*.spec", "*.test-d", "*_test", "*-test", "/test")
        for suffix in ("[jt]s", "[jt]sx", "[cm][jt]s")
    )
    test_modules = "*.test.* *.spec.*"
    runner_files = """package.json .npmrc node_modules/ jest.config.* jest.setup.* jest-setup.* vitest.config.*
        vitest.*.config.* vitest.setup.* vitest.workspace.* vite.config.* setupTests.* test-setup.* .mocharc* .taprc
        ava.config.* karma.conf.* playwright.config.* cypress.config.* babel.config.* .babelrc* .nycrc* .c8rc*
        bunfig.toml node.config.json"""
    dependency_files = "pnpm-workspace.yaml"
    lock_files = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb"
    tooling_files = """.npmignore .eslintrc* .eslintignore eslint.config.* .prettier* prettier.config.* biome.json*
        tsconfig*.json"""
    generated_files = "node_modules/ *.min.js *.bundle.js"
    declaration_files = "*.d.ts *.d.mts *.d.cts"
    index_name = "index"
    script_file = _MANIFEST
    tools = ToolIdioms(
        runners="jest|vitest|mocha|playwright",
        linters="eslint|biome|tsconfig|nyc|c8",
        rivals=frozenset({"eslint", "biome"}),
        signs_of_use={"tsconfig": "typescript"},
        minimum_keys="branches|functions|lines|statements",
        maximum_keys="maxwarnings",
        strict_keys=r"no(?:implicit|unused|unchecked)\w+|checkjs",
        lax_keys="nocheck|passwithnotests|dangerouslyignoreunhandlederrors",
        exception_keys=r"(?:\w+path)?ignorepatterns|testignore",
        harmless_exceptions=r"node_modules|Defaults|\.d\.ts",
        limit_flags={"eslint": "max-warnings", "coverage": "lines|branches"},
        test_command="jest|vitest|mocha|npm test|node --test",
        lint_command="eslint|tsc",
        leaves_tests_out=r"--(?:passWithNoTests|testPathIgnorePatterns|test-skip-pattern|test-only)\b"
        r"|^test: (?:true|exit 0|echo [^&|\n]{0,80})\Z",
        interpreter="node|tsx",
        cannot_start="npm (?:error|ERR!) (?:Missing script|enoent).*",
        failed_test="[✖✕×●] ",
        report_filler="test failed$",
    )

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """The scripts of package.json, with a JUnit reporter added where the runner needs one."""
        if top.has(_MANIFEST):
            found = _workspace_checks(top)
            if found or _members(top):
                return found
        return [check for package in top.packages(_MANIFEST) for check in _workspace_checks(package)]

    def check_environment(self) -> Mapping[str, str]:
        return {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}

    def scripts_behind(self, command: str, manifest: str, *, only_named: bool = False) -> list[str]:
        scripts = json_object(manifest).get("scripts") if re.search(r"\b(?:p?npm|yarn|bun)\b", command) else None
        tests = {name: str(run) for name, run in scripts.items() if "test" in name} if isinstance(scripts, dict) else {}
        return [run for name, run in tests.items() if not only_named or name in command.split()]

    def read_config(self, path: str, text: str) -> object:
        """JSON too, since the tools allow comments and trailing commas in it."""
        is_json = _JSON_FILE.fullmatch(PurePosixPath(path).name)
        if not (is_json or path.endswith(self.suffixes)):
            return None
        source = JavaScriptFile(path, f"[{text}\n]" if is_json else text)
        if source.root.is_broken:
            raise ValueError(path)
        return source.as_data(source.root)

    def with_old_runner(self, path: str, old: str, new: str) -> str | None:
        """The new code needs the new exports of `package.json`, and the old tests their scripts."""
        if PurePosixPath(path).name != _MANIFEST or not (now := json_object(new)):
            return None
        merged = {key: value for key, value in now.items() if key not in _RUNNER_KEYS}
        merged |= {key: value for key, value in json_object(old).items() if key in _RUNNER_KEYS}
        return new if merged == now else json.dumps(merged, indent=2)

    def report_id(self, group: str, name: str, suites: Sequence[str], file: str) -> tuple[list[str], str] | None:
        """node gives every test the class `test`, and nests its suites. So may a file of that name for pytest."""
        return ([*suites, name], file) if group == "test" and list(suites) != ["pytest"] else None

    def is_load_failure(self, group: str, name: str, detail: str, *, failed: bool) -> bool:
        is_file = name.endswith(self.suffixes) and ">" not in name and group in ("", name)
        return is_file or "Test suite failed to run" in f"{group} {name}"


# Proposing checks.


def _members(top: PackageFolder) -> list[PackageFolder]:
    globs = top.strings(_MANIFEST, "workspaces") or top.strings(_MANIFEST, "workspaces", "packages")
    return top.members(globs or top.strings("pnpm-workspace.yaml", "packages"), _MANIFEST)


def _workspace_checks(top: PackageFolder) -> list[Check]:
    """The top's script, unless it only hands the work to the packages: theirs can be skipped when unchanged."""
    members, found = _members(top), []
    by_name = {str(member.data(_MANIFEST, "name")): member for member in members}
    needs = {member: [by_name[name] for name in _dependencies(member) if name in by_name] for member in members}
    for purpose, (_, names) in _PURPOSES.items():
        own = _scripts(top).get(_script_for(top, purpose))
        # Only the top knows the order in which the packages must be built.
        hands_on = own and _DELEGATES.search(own) and purpose != "build"
        if own and not (hands_on and any(name in _scripts(member) for member in members for name in names)):
            found += _checks_for(top, top, purpose, [])
            continue
        for member in members:
            found += _checks_for(member, top, purpose, [*depended_on(member, needs), *top.patterns(*_SHARED_FILES)])
    folders = {folder.name: folder for folder in (top, *members)}
    # A package that another needs is imported by its entry point, which may be built.
    is_imported_built = any(_built_folders(other, top) for others in needs.values() for other in others)
    readers = [c for c in found if c.layer != "build" and (is_imported_built or _reads_build(folders[c.cwd], top, c))]
    return sorted(found, key=lambda check: 2 if check in readers else check.layer == "build")


def _built_folders(folder: PackageFolder, top: PackageFolder) -> set[str]:
    """The ignored folders that the package's entry points lie in."""
    entries = json.dumps([folder.data(_MANIFEST, key) for key in ("main", "module", "exports", "types", "bin")])
    ignored = re.findall(r"(?m)^(?:\S*/)?(\w+)(?:/\**)?\s*$", f"{top.text('.gitignore')}\n{folder.text('.gitignore')}")
    return set(re.findall(r'"(?:\./)?(\w+)/', entries)).intersection(ignored)


def _reads_build(folder: PackageFolder, top: PackageFolder, check: Check) -> bool:
    """Whether the check needs a build that it does not start itself."""
    scripts = _scripts(folder)
    called = re.findall(r"\brun ([\w:-]+)", check.run)[:1] or ["test"]
    for name in called:
        words = [f"pre{name}", *re.findall(r"[\w:-]+", scripts.get(name, ""))]
        called += [word for word in dict.fromkeys(words) if word in scripts and word not in called]
    text = "\n".join(scripts.get(name, "") for name in called)
    if "build" in called or scripts.get("build", "\0") in text:
        return False
    built = _built_folders(folder, top)
    output = "|".join({"dist", *built})
    if _READS_PACKAGE.search(text) or re.search(rf"(?<![\w!-])(?:{output})/", text):
        return True
    itself = rf"|\.\.(?:/\.\.)*/?|{re.escape(str(folder.data(_MANIFEST, 'name')))}" if built else ""
    imports = re.compile(rf"""(?:from |require\(|import\()["'](?:(?:\.\.?/)+(?:{output})(?:/[^"']*)?{itself})["']""")
    places = (one for one in (folder, *folder.descendants(2)) if re.search("test|spec", one.path.name) or one == folder)
    files = (
        (one, path.name) for one in places for path in sorted(one.path.glob("*test*" if one == folder else "*.*s"))
    )
    return check.layer == "unit" and any(imports.search(one.text(name)) for one, name in islice(files, _SAMPLED_TESTS))


def _checks_for(folder: PackageFolder, top: PackageFolder, purpose: str, also: list[str]) -> list[Check]:
    name, manager = _script_for(folder, purpose), _manager(top)
    if not name:
        return []
    if _PURPOSES[purpose][0] == "static" and _is_not_installed(folder, top, _scripts(folder)[name]):
        return []
    if purpose != "tests":
        return [folder.check(purpose, _PURPOSES[purpose][0], f"{manager} run {name}", also)]
    # Arguments do not get through a script that only calls others, so those are run one by one.
    elsewhere = (_script_for(folder, "lint"), _script_for(folder, "types"))
    scripts = _scripts(folder)
    parts = [part for part in _parts(scripts, name) if part not in elsewhere]
    runs = {part: _test_command(folder, top, manager, part) for part in parts}
    reported = [part for part, run in runs.items() if "{junit}" in run or _REPORTS_UNASKED.search(scripts[part])]
    if not reported:
        return [folder.check("tests", "unit", _test_command(folder, top, manager, name), also)]
    layers: dict[str, Layer] = {part: "static" if re.search("lint|format|type", part) else "unit" for part in runs}
    return [folder.check("tests" if part == reported[0] else part, layers[part], runs[part], also) for part in runs]


def _is_not_installed(folder: PackageFolder, top: PackageFolder, script: str) -> bool:
    """The packages are there, and the script's program is not among them."""
    program = re.match(r"[\w-]+(?= |$)", script)
    path = os.pathsep.join([*(f"{one.path}/node_modules/.bin" for one in (folder, top)), os.environ.get("PATH", "")])
    is_missing = (
        program and program[0] not in ("cd", "npm", *_LOCKS.values()) and not shutil.which(program[0], path=path)
    )
    return bool(is_missing) and top.has("node_modules/.bin")


def _parts(scripts: dict[str, str], name: str) -> list[str]:
    """The scripts that `name` consists of, if each can stand alone; else `name` itself."""
    if _CALLS_ALL_TESTS.fullmatch(scripts[name]):
        called = [other for other in scripts if re.fullmatch(r"test:[\w:-]+", other)]
    else:
        called = [call[1] if (call := _CALL.fullmatch(part)) else "" for part in scripts[name].split("&&")]
    alone = all(part in scripts and re.match("test|unit|lint|type|check", part) for part in called)
    return called if alone and f"pre{name}" not in scripts else [name]


def _scripts(folder: PackageFolder) -> dict[str, str]:
    return {name: text for name, text in folder.table(_MANIFEST, "scripts").items() if isinstance(text, str)}


def _dependencies(folder: PackageFolder) -> set[str]:
    kinds = ("dependencies", "devDependencies", "peerDependencies")
    return {name for kind in kinds for name in folder.table(_MANIFEST, kind)}


def _script_for(folder: PackageFolder, purpose: str) -> str:
    """The first of the usual names whose script ends by itself and rewrites nothing."""
    scripts = _scripts(folder)
    only_types = (name for name, run in scripts.items() if purpose == "types" and _ONLY_TYPES.fullmatch(run))
    names = (*_PURPOSES[purpose][1], *only_types)
    return next((name for name in names if name in scripts and not _UNFIT.search(scripts[name])), "")


def _manager(top: PackageFolder) -> str:
    named = str(top.data(_MANIFEST, "packageManager")).partition("@")[0]
    if named in ("npm", *_LOCKS.values()):
        return named
    locked = (manager for lock, manager in _LOCKS.items() if top.has(lock))
    return next(locked, "pnpm" if top.has("pnpm-workspace.yaml") else "npm")


def _test_command(folder: PackageFolder, top: PackageFolder, manager: str, name: str) -> str:
    scripts = _scripts(folder)
    script, run = scripts[name].strip(), f"{manager} run {name}"
    passing = f"{run} --" if manager == "npm" else run
    # Added arguments reach the last command of the script.
    last = re.sub(f"^{_LAUNCHERS}", "", script.rpartition("&&")[2].strip())
    if re.search(r"[|;<>]", last):
        return run
    if re.match(r"vitest\b", last):
        once = "" if re.search(r"\brun\b", last) else " --run"
        return f"{passing}{once} --reporter=default --reporter=junit --outputFile.junit={{junit}}"
    if re.match(r"react-scripts test\b", last):
        return f"CI=true {run}"
    if re.match(r"bun test\b", last):
        return f"{passing} --reporter=junit --reporter-outfile={{junit}}"
    if re.match(r"(node|tsx)\s(.*\s)?--test(\s|$)", last) and "--test-reporter" not in last:
        return _node_test_command(script, last, passing, standalone=f"pre{name}" not in scripts) or run
    return run


def _node_test_command(script: str, last: str, passing: str, *, standalone: bool) -> str | None:
    if all(word.startswith("-") for word in last.partition("--test")[2].split()):
        return f"{passing} {_NODE_REPORTERS}"
    # Node takes flags after a file name for more file names, so the script is spelt out with the flags in place.
    if standalone and script == last and script.startswith("node"):
        return re.sub(r"--test(?=\s)", f"--test {_NODE_REPORTERS}", script, count=1)
    return None


LANGUAGE = JavaScript()
