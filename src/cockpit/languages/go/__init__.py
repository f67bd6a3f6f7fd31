"""Go, with `go test`, testify and gotestsum."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Self

from cockpit.languages.common.body_reader import BodyReader
from cockpit.languages.common.idioms import AssertionIdioms, CodeIdioms, ToolIdioms
from cockpit.languages.common.language import Language
from cockpit.languages.common.package_folders import PackageFolder, depended_on
from cockpit.languages.common.parsed_file import NOT_IMPLEMENTED, Call, ParsedFile
from cockpit.languages.common.source_file import ProjectTests, SourceFile, squeeze
from cockpit.languages.common.syntax import Node
from cockpit.languages.common.written_tests import Skip, WrittenTest
from cockpit.languages.go.mutator import GoMutator
from cockpit.project.settings import Check

_GOLANGCI_SETTINGS = (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")
_NO_ERROR = r'(?:return(?: \w+,| "",)* nil)?'


class GoFile(ParsedFile):
    grammar = "tree_sitter_go.language"
    string_types = ("interpreted_string_literal", "raw_string_literal", "rune_literal")
    function_types = ("function_declaration", "method_declaration")
    enum_member_types = ("const_spec",)
    import_types = ("import_declaration",)
    member_fields = {"selector_expression": ("operand", "field")}
    variable_fields = {"var_spec": ("name", "value"), "short_var_declaration": ("left", "right")}
    exit_call = r"^os\.Exit$"
    only_refuses = rf"(?:panic\(|return ).{{0,80}}?{NOT_IMPLEMENTED}[\"`.(]"
    idioms = CodeIdioms(
        import_words="import",
        directive=r"//go:|// ?\+build|//export ",
        suppression_comment=r"nolint\b(?:: ?[\w-]+(?:, ?[\w-]+)*)?|lint:(?:file-)?ignore \w+|#?nosec\b(?: G\d+)?",
        suppression_readers={"nolint": "golangci gometalinter"},
        suppresses_file=r"\bfile\b",
        before_suppressed_rules="nolint:|ignore |nosec ",
        raises="panic",
        makes_error=r"panic|errors\.New|fmt\.Errorf",
        empty_value="nil|true|false",
        answer="{value}(?:, nil)?",
        detects_tests=r"\btesting\.Testing\(\)|\bLookup\(\"test\.|\bos\.Args[^\n]{0,80}?\"-?\.?test\b",
        reads_file="ReadFile",
    )
    assertions = AssertionIdioms(
        assertion=r"(?i)assert|expect|require\.|\bt\.\w+\(",
        exact=r"\b(?:assert|require)\.Equal\(",
        loose=r"\.(?:NotEqual|NotNil|NotEmpty)\(",
        declaration=r"\bfunc \w",
        boilerplate=r"(?i:assert\w*|\w*equal)|require|func|var|const|testing|t|T|if|for|return|Errorf|Fatalf?",
    )

    def statements(self, body: Node) -> list[Node]:
        return body.first.children if body.first.type == "statement_list" else body.children

    def written_tests(self, project: ProjectTests, other: SourceFile) -> Iterator[WrittenTest]:
        tags = (node for node in self.root.find("comment") if re.fullmatch(r"//(?:go:| \+)build ignore\s*", node.text))
        skips = [Skip(self.line_at(tag.start), "ignore") for tag in tags][:1]
        yield WrittenTest(PurePosixPath(self.path).name, 1, skips, can_fail=True)
        reader = _GoBodies(self, project)
        for function in self.functions:
            if function.name.startswith("Test") and "testing.T" in function.node["parameters"].text:
                yield reader.read_function(function)

    def differs_from(self, other: Self) -> bool:
        """In comments, cgo keeps its C code, and an example the output that it must give."""
        has_c = any('"C"' in node.text for node in self.root.find("import_spec"))
        has_examples = any(each.name.startswith("Example") for each in self.functions)
        return ((has_c or has_examples) and self.text.split() != other.text.split()) or super().differs_from(other)

    def dropped_errors(self) -> Iterator[tuple[int, int]]:
        for node in self.root.find("if_statement", "assignment_statement", "defer_statement"):
            if node.type == "if_statement":
                is_dropped = node["condition"].text == "err != nil" and self._only(node["consequence"], _NO_ERROR)
            elif node.type == "defer_statement":
                body = node.first["function"]["body"]
                is_dropped = bool(body) and self._only(body, r"(?:_ = )?recover\(\)")
            else:
                is_dropped = (node["left"].text, node["right"].text) == ("_", "err")
            if is_dropped and not node.is_broken:
                yield node.start, (node["consequence"] or node).end

    def early_exits(self) -> Iterator[int]:
        yield from super().early_exits()
        for main in self.functions_by_name.get("TestMain", []):
            calls = self.calls(main.body)
            if not any(c.name.endswith(".Run") or {a.text for a in c.arguments} & {*main.parameters} for c in calls):
                yield main.line
        for init in self.functions_by_name.get("init", []) if self.is_product else ():
            if any(squeeze(call.node.text) == "os.Exit(0)" for call in self.calls(init.body)):
                yield init.line

    def _only(self, block: Node, statement: str) -> bool:
        return bool(re.fullmatch(statement, ";".join(map(self.code_of, self.statements(block)[:2]))))


class _GoBodies(BodyReader[GoFile]):
    skip_call = r"(?:.*\.)?(?:t|b|tb|T\(\))\.Skip(?:f|Now)?"
    constants = "true|false|nil"
    own_object = "s"

    def read(self, test: WrittenTest, body: Node, depth: int = 0) -> None:
        super().read(test, body, depth)
        # A struct that is given `t` can fail the test from its methods.
        test.can_fail |= any(node.children[-1].text in ("t", "tb") for node in body.find("keyed_element"))

    def operands(self, call: Call) -> list[str] | None:
        count = {"True": 1, "Equal": 2}.get(re.sub(r"^(?:assert|require)\.", "", call.name)) if "." in call.name else 0
        return [self.source.code_of(node) for node in call.arguments if node.text != "t"][:count] if count else None

    def fails_by(self, call: Call) -> bool:
        method, arguments = call.name.rpartition(".")[2], call.arguments
        is_of_the_test = arguments or re.fullmatch(r"(?:t|tb)\.\w+", call.name)  # and not an error's `Error()`
        reports = method in ("Fail", "FailNow", "panic") or (
            re.fullmatch("(?:Error|Fatal)f?", method) and is_of_the_test
        )
        runs_named_subtest = method == "Run" and len(arguments) == 2 and arguments[1].type != "func_literal"
        return bool(reports) or runs_named_subtest or any(node.text in ("t", "tb") for node in arguments)


class Go(Language):
    name = "go"
    manifests = ("go.mod",)
    suffixes = (".go",)
    reader = GoFile
    mutator = GoMutator
    home_paths = "sdk .config/go .goenv .gvm"
    home_variables = {"GOPATH": "go"}
    test_files = test_modules = "*_test.go"
    lock_files = "go.sum go.work.sum"
    dependency_files = "go.mod go.work"
    tooling_files = ".golangci.* .goreleaser.*"
    generated_files = "*.pb.go zz_generated*"
    compiles_tests_by_folder = True
    outside_builds = r"(?ms)^//(?:go:| \+)build (?:ignore|generate|tools|mage)\s*$.*?^package main\b"
    missing_name = r"(?:undefined: (?:\w+\.)?|no field or method |unknown field '?)(\w+)"
    tools = ToolIdioms(
        linters="golangci",
        merged_rules={"typecheck": "", "gosimple": "staticcheck", "stylecheck": "staticcheck"},
        exception_keys="skipdirs|skipfiles",
        test_command="go test",
        lint_command="go vet|golangci-lint",
        formatter=r"gofmt\b.* -w",
        failed_test="--- FAIL: ",
        report_filler="=== |--- |Failed$",
    )

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """`./...` stops at the edge of a module, so each module has its own checks."""
        modules = [folder for folder in (top, *top.descendants()) if folder.has("go.mod")]
        if top not in modules and any(each.has("go.mod") for each in top.above) and top.has("*.go", "*/*.go"):
            modules.insert(0, top)  # a part of a larger module
        names = {one: match[1] for one in modules if (match := re.search(r"(?m)^module\s+(\S+)", one.text("go.mod")))}
        needs = {one: [other for other in names if names[other] in one.text("go.mod").split()] for one in modules}
        found = []
        for module in modules:
            # Whatever needs the module at the top must run after any change.
            also = ["*"] if top in needs[module] else [*depended_on(module, needs), *top.patterns("go.work")]
            found.append(module.check("vet", "static", "go vet ./...", also))
            if module.has(*_GOLANGCI_SETTINGS) and shutil.which("golangci-lint"):
                found.append(module.check("lint", "static", "golangci-lint run", also))
            found.append(module.check("tests", "unit", "go test ./...", also))
        return found

    def is_private(self, name: str) -> bool:
        return not name[:1].isupper()

    def report_id(self, group: str, name: str, suites: Sequence[str], file: str) -> tuple[list[str], str] | None:
        """gotestsum reports a package that did not build as a `TestMain` of no class."""
        return ([suites[-1], name], suites[-1]) if name == "TestMain" and not group and suites else None

    def is_load_failure(self, group: str, name: str, detail: str, *, failed: bool) -> bool:
        return name == "TestMain" and failed

    def function_name(self, group: str, name: str) -> str | None:
        return name.partition("/")[0] if re.match(r"(?:Test|Example|Fuzz)\w*/", name) else None


LANGUAGE = Go()
