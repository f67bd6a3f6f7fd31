"""Rust, with cargo, clippy and nextest."""

import re
import shutil
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from cockpit.languages.common.body_reader import BodyReader
from cockpit.languages.common.idioms import AssertionIdioms, CodeIdioms, ToolIdioms
from cockpit.languages.common.language import Language
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.languages.common.parsed_file import NOT_IMPLEMENTED, Call, ParsedFile
from cockpit.languages.common.source_file import ProjectTests, SourceFile, Span, squeeze
from cockpit.languages.common.syntax import Node, parse
from cockpit.languages.common.written_tests import Skip, WrittenTest
from cockpit.languages.rust.mutator import RustMutator
from cockpit.project.settings import Check

_DOC_COMMENT = re.compile(
    r"(?m)^((?:[ \t]*//!.*\n)+|(?:[ \t]*///.*\n)+)"
    r"(?=(?:\s*#\[.*\n)*[ \t]*(?:pub\S* )?(\w[\w! ]*)|)|^(?:impl|pub trait)\b.*"
)
_IS_A_TEST = re.compile(r"#\[(?:\w+::)?(?:test|rstest)\b")
_ONLY_FOR_TESTS = re.compile(rf"{_IS_A_TEST.pattern}|#\[cfg\((?:all\()?test\b")
_IGNORED = re.compile(r"#\[(?:ignore|cfg\(any\(\)\)|(cfg_attr\(.*\bignore\b))", re.DOTALL)
_UNWRAPS = r"\.(?:unwrap|expect)(?:_err)?\b"


class RustFile(ParsedFile):
    grammar = "tree_sitter_rust.language"
    comment_types = ("line_comment", "block_comment")
    string_types = ("string_literal", "raw_string_literal", "char_literal")
    function_types = ("function_item",)
    class_types = ("mod_item", "impl_item", "trait_item")
    enum_member_types = ("enum_variant",)
    import_types = ("use_declaration",)
    call_types = ("call_expression", "macro_invocation")
    parameter_types = ("identifier", "self")
    member_fields = {"field_expression": ("value", "field"), "scoped_identifier": ("path", "name")}
    variable_fields = {"const_item": ("name", "value"), "let_declaration": ("pattern", "value")}
    exit_call = r"\bprocess\.exit$"
    only_refuses = rf"unimplemented!\(|(?:panic!\(|return ).{{0,80}}?{NOT_IMPLEMENTED}[\".(]"
    idioms = CodeIdioms(
        import_words="use|pub|as|crate|self|super",
        suppression_in_code=r"#!?\[allow\([^()]{1,200}\)\]",
        suppresses_file="^#!",
        before_suppressed_rules=r"\(",
        raises="panic|Err",
        makes_error="panic!|unimplemented!",
        marks_unfinished=r"\btodo!\(",
        empty_value=r"None|Ok|true|false|Default::default|\w{1,20}::new",
        answer=r"(?:Ok\(|Some\()?{value}\)?",
        detects_tests=r"\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]|\"(?:NEXTEST|RUST_TEST_)\w*\"",
        reads_file="open|read_to_string|include_str!",
    )
    assertions = AssertionIdioms(
        assertion=r"(?i)assert|expect|should",
        exact=r"\bassert_eq!\(",
        loose=r"\bassert_ne!|\bassert!\(.* (?:[<>]=?|!=|\|\|) ",
        declaration=r"\bfn \w",
        boilerplate=r"(?:assert|expect)\w*|test|fn|let|const|async|await|as|if|for|in|None|return|self",
    )

    @cached_property
    def root(self) -> Node:
        """A macro that wraps items, such as `cfg_io! { ... }`, is read as a module if its content parses as one."""
        root, parts, position = super().root, [], 0
        for macro in root.find("macro_invocation"):
            head = self.text[macro.start : macro.children[-1].start]
            is_item = macro.parent is root or macro.parent.type == "declaration_list"
            if is_item and len(head) >= len("mod m") and macro.children[-1].text.startswith("{"):
                parts += [self.text[position : macro.start], "mod m".ljust(len(head))]
                position = macro.start + len(head)
        if not parts:
            return root
        opened = parse(self.grammar, "".join(parts) + self.text[position:], self.comment_types, self.string_types)
        return root if opened.is_broken else opened

    @cached_property
    def inline_tests(self) -> list[Span]:
        spans: list[Span] = []
        for item in self._test_items:
            if not spans or item.start >= spans[-1].end:
                spans.append(Span(self.start_of(item), item.end, True))
        return spans

    def split_tests(self) -> tuple[str, str]:
        cuts = [(self.start_of(item), item.end) for item in self._test_items if item.parent is self.root]
        between = pairwise([(0, 0), *cuts, (len(self.text), 0)])
        product = "".join(self.text[before[1] : after[0]] for before, after in between)
        return product, "\n".join(self.text[start:end] for start, end in cuts)

    def written_tests(self, project: ProjectTests, other: SourceFile) -> Iterator[WrittenTest]:
        reader = _RustBodies(self, project)
        for function in self.functions:
            attributes = self._attributes.get(function.node, [])
            if any(_IS_A_TEST.match(attribute.text) for attribute in attributes):
                test = reader.read_function(function)
                for attribute in attributes:
                    test.can_fail |= "should_panic" in attribute.text
                    if mark := _IGNORED.match(self.code, attribute.start, attribute.end):
                        test.skips.append(Skip(self.line_at(attribute.start), mark[0], mark[1] is not None))
                yield test

    def dropped_errors(self) -> Iterator[tuple[int, int]]:
        for node in self.root.find("match_arm", "if_expression"):
            pattern, handler = node["pattern"] or node["condition"]["pattern"], node["value"] or node["consequence"]
            is_empty = handler.type in ("block", "unit_expression") and not (handler.children or handler.is_broken)
            if is_empty and re.fullmatch(r"Err\(_\w*\)", squeeze(pattern.text)):
                yield node.start, handler.end

    def is_method(self, function: Node, parameters: list[str]) -> bool:
        return parameters[:1] == ["self"]

    def start_of(self, function: Node) -> int:
        return self._attributes.get(function, [function])[0].start

    def calls(self, within: Node) -> Iterator[Call]:
        for call in super().calls(within):
            macro = call.node["macro"]
            yield call._replace(name=f"{self.dotted(macro)}!") if macro else call

    @cached_property
    def _attributes(self) -> dict[Node, list[Node]]:
        """In this grammar, an item's attributes are the siblings before it."""
        found = {}
        for parent in {attribute.parent for attribute in self.root.find("attribute_item")}:
            pending: list[Node] = []
            for child in parent.children:
                if child.type == "attribute_item":
                    pending.append(child)
                elif pending:
                    found[child], pending = pending, []
        return found

    @cached_property
    def _test_items(self) -> list[Node]:
        items = (item for item, marks in self._attributes.items() if any(_ONLY_FOR_TESTS.match(m.text) for m in marks))
        return sorted(items, key=lambda item: item.number)


class _RustBodies(BodyReader[RustFile]):
    branch_types = ("if_expression", "while_expression")
    failing_types = ("try_expression",)
    bare_return = r"return(?:Ok\(\(\)\))?"
    own_object = "self"

    def operands(self, call: Call) -> list[str] | None:
        """A macro's arguments are only tokens, so they are cut at the commas outside its inner brackets."""
        if not re.fullmatch(r"(?:debug_)?assert(?:_eq)?!", call.name):
            return None
        tokens, source = call.node.children[-1], self.source
        edges = [tokens.start, *(edge for child in tokens.children for edge in (child.start, child.end)), tokens.end]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        commas = [at for start, end in gaps for at in range(start, end) if source.code[at] == ","]
        cuts = [tokens.start, *commas, tokens.end - 1][: 3 if "_eq" in call.name else 2]
        return [source.without_comments[start + 1 : end] for start, end in pairwise(cuts)]

    def fails_by(self, call: Call) -> bool:
        if re.fullmatch(r"(?:e?print|e?println|dbg|vec|format|todo)!", call.name):
            return bool(re.search(rf"{_UNWRAPS}|\?|\w!", self.source.code[call.node.first.end + 1 : call.node.end]))
        return bool(re.search(rf"!$|{_UNWRAPS}$|^Err$", call.name))

    @cached_property
    def names_from_test_code(self) -> set[str]:
        uses = (node["argument"].text for node in self.source.root.find("use_declaration"))
        helpers = (use for use in uses if re.match(r"(?:crate::|super::)?(?:common|support|\w*util|\w*helper)", use))
        return {"common", "support", *re.findall(r"\w+", " ".join(helpers))}


class Rust(Language):
    name = "rust"
    manifests = ("Cargo.toml",)
    suffixes = (".rs",)
    reader = RustFile
    mutator = RustMutator
    home_variables = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}
    test_files = "tests.rs *_test.rs *_tests.rs"
    test_modules = "**/tests/*.rs"
    runner_files = "nextest.toml **/.cargo/config **/.cargo/config.toml"
    dependency_files = other_config_files = "Cargo.toml"
    tooling_files = "clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml"
    index_name = "mod"
    has_inline_tests = True
    tools = ToolIdioms(
        runners="nextest",
        linters="clippy|lints",
        signs_of_use={"lints": "[package]"},
        maximum_keys=r"\w+(?<!coverage)threshold",
        test_command="cargo test",
        lint_command="clippy",
        formatter="cargo fmt",
        cannot_start="error: no such command.*",
        failed_test=r"test \S+ \.\.\. FAILED",
        report_filler=r"thread '.*panicked at \S*$",
    )

    def with_old_examples(self, old: str, new: str) -> str | None:
        before = _doc_comments(old) if "```" in old else {}
        for item, comment in reversed(_doc_comments(new).items() if before else ()):
            if item in before and "```" in before[item][1]:
                new = new[: comment.start(1)] + before[item][1] + new[comment.end(1) :]
        return new

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """A workspace is checked whole: cargo knows by itself which crates need building again."""
        found = []
        for crate in [top] if top.has("Cargo.toml") else top.packages("Cargo.toml"):
            scope = " --workspace" if "workspace" in crate.table("Cargo.toml") else ""
            lints = crate.table("Cargo.toml", "lints") | crate.table("Cargo.toml", "workspace", "lints")
            if crate.has("clippy.toml", ".clippy.toml") or "clippy" in lints:
                run = f"cargo clippy{scope} --all-targets --message-format short"
                found.append(crate.check("clippy", "static", run))
            found.append(_test_check(crate, scope))
        return found


def _doc_comments(text: str) -> dict[tuple[str, str], re.Match[str]]:
    """By the `impl` that each is in, and the item that it describes."""
    found: dict[tuple[str, str], re.Match[str]] = {}
    owner = ""
    for each in _DOC_COMMENT.finditer(text):
        if each[1]:
            found.setdefault(
                (owner if each[1][0].isspace() else "", "" if "//!" in each[1][:20] else each[2] or ""), each
            )
        else:
            owner = each[0]
    return found


def _test_check(crate: PackageFolder, scope: str) -> Check:
    settings = ".config/nextest.toml"
    for profile in crate.table(settings, "profile") if shutil.which("cargo-nextest") else ():
        report = crate.data(settings, "profile", profile, "junit", "path")
        if isinstance(report, str) and re.fullmatch(r"[\w-]+/\w[\w.-]*", f"{profile}/{report}"):
            run = f"cargo nextest run{scope} --no-fail-fast --profile {profile}"
            return crate.check("tests", "unit", run, report=f"target/nextest/{profile}/{report}")
    return crate.check("tests", "unit", f"cargo test{scope} --no-fail-fast")


LANGUAGE = Rust()
