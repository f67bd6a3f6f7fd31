"""Java, with JUnit 3 to 5, TestNG, AssertJ, Hamcrest and Mockito; Maven and Gradle."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from xml.etree import ElementTree

from cockpit.languages.common.body_reader import BodyReader
from cockpit.languages.common.idioms import AssertionIdioms, CodeIdioms, ToolIdioms
from cockpit.languages.common.language import Language
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.languages.common.parsed_file import BASE_CLASS, NOT_IMPLEMENTED, Call, ParsedFile
from cockpit.languages.common.source_file import Declaration, Function, ProjectTests, SourceFile, squeeze
from cockpit.languages.common.syntax import MAX_DEPTH, NO_NODE, Node
from cockpit.languages.common.written_tests import CHECKING_NAME, Skip, WrittenTest
from cockpit.languages.java.mutator import JavaMutator
from cockpit.project.settings import Check

_TEST_MARKS = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"}
_COMPARES = {
    **dict.fromkeys(("assertTrue", "assertFalse", "assertNull", "assertNotNull"), 1),
    **dict.fromkeys(("assertEquals", "assertSame", "assertThat"), 2),
}
"""How many values each plain assertion takes, apart from its message."""
_ONLY_DESCRIBES = ("as", "describedAs", "withFailMessage", "overridingErrorMessage")
_SKIPPING_ERRORS = ("SkipException", "TestAbortedException", "AssumptionViolatedException")
_BROAD = {"Exception", "RuntimeException", "Throwable", "Error"}
# The JDK's own interfaces say that these may refuse.
_OPTIONAL_OPERATION = re.compile(r"(?:remove|add|put|retain|replace)(?:All|If)?|set(?:Value)?|clear|sort|reset|mark")
_CLASS_NAME = re.compile(r"(?:\w+\.)*[A-Z][\w$]*")
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_GRADLE_LEAVES_OUT = (
    r"\bexclude(?:TestsMatching|Tags|Categories|Groups)\b.{0,200}"
    r"|\bexclude[ (]+[\"'][^\"'\n]{0,200}(?:Tests?|IT)\b.{0,80}"
    r"|\bignoreFailures ?(?:=|\.set\() ?true|\btest(?:\.| ?\{\s{0,40})(?:enabled ?= ?false|onlyIf)"
)


class JavaFile(ParsedFile):
    grammar = "tree_sitter_java.language"
    comment_types = ("line_comment", "block_comment")
    string_types = ("string_literal", "character_literal")
    function_types = ("method_declaration",)
    class_types = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
    enum_member_types = ("enum_constant",)
    import_types = ("import_declaration",)
    call_types = ("method_invocation",)
    member_fields = {"method_invocation": ("object", "name"), "field_access": ("object", "field")}
    variable_fields = {"variable_declarator": ("name", "value")}
    exit_call = r"^System\.exit$|getRuntime\(\)\.(?:exit|halt)$"
    idioms = CodeIdioms(
        import_words="import|static",
        suppression_comment=r"NOSONAR|NOPMD|CHECKSTYLE[:.] ?(?i:off)(?::? \w+)?",
        suppression_in_code=r"@Suppress(?:FB)?Warnings\([^()]{1,200}\)",
        before_suppressed_rules=r"\(|\b(?i:off)\b",
        raises="throw",
        makes_error=r"throw new \w+",
        empty_value=r"null|true|false|Optional\.empty|(?:List|Set|Map)\.of|Collections\.empty\w+",
        equals=r"==|\.equals\(",
        detects_tests=r'"(?:org\.junit|org\.testng|junit\.framework|surefire\.|org\.gradle\.test\.worker)',
        reads_file=r"File|File(?:Reader|InputStream)|Paths\.get|Path\.of",
    )
    assertions = AssertionIdioms(
        assertion=r"(?i)assert|expect|verify|should",
        exact=r"\bassert(?:Equals|ArrayEquals|Same)\(|\bassertThrows\((?!(?:Exception|Throwable)\.)"
        r"|\.(?:isEqualTo|containsExactly|hasSize)\(|, (?:is|equalTo)\((?!not)",
        loose=r"\bassert(?:NotNull|NotEquals|InstanceOf)\(|\bassertThrows\((?:Exception|Throwable)\."
        r"|\.is(?:NotNull|NotEmpty|Positive|InstanceOf|NotEqualTo|Greater\w+|Less\w+)\("
        r"|\b(?:notNullValue|greaterThan|lessThan)\(|\bassertTrue\(.* (?:[<>]=?|!=|\|\|) ",
        any_result=r"\bassertNotNull\(|\.isNotNull\(\);|\bnotNullValue\(",
        declaration=r"@\w*Test\b|\b(?:void|class) \w",
        boilerplate=r"(?:assert|Assert)\w*|isEqualTo|is|equalTo|Test|public|void|throws|Exception|final|var|new|class"
        r"|if|for|return",
    )

    def written_tests(self, project: ProjectTests, other: SourceFile) -> Iterator[WrittenTest]:
        reader = _JavaBodies(self, project)
        for owner in self.root.find(*self.class_types):
            yield WrittenTest(owner["name"].text, self.line_at(owner["name"].start), self._skips(owner), can_fail=True)
        for function in self.functions:
            marks = _annotations(function.node)
            if _is_test(function):
                test = reader.read_function(function)
                test.skips += self._skips(function.node)
                options = _options(marks.get("Test", NO_NODE))
                is_checked_outside = {"expected", "expectedExceptions", "timeout", "timeOut"} & options.keys()
                test.can_fail |= bool(is_checked_outside or {"TestFactory", "Timeout"} & marks.keys())
                yield test
            elif any(name.startswith("Before") for name in marks):  # a skip here reaches every test of the class
                skips = [skip for skip in reader.read_function(function).skips if not skip.is_conditional]
                yield WrittenTest(function.name, function.line, skips, can_fail=True)

    def declarations(self) -> Iterator[Declaration]:
        for function in self.functions:
            yield (declaration := self.declaration_of(function))
            if title := _annotations(function.node).get("DisplayName"):
                yield declaration._replace(name=title["arguments"].first.text[1:-1])

    def expected_tests(self) -> Iterator[Declaration]:
        """Not those that a report may show by another name, nor those that another task of the build runs."""
        if not re.search(r"@(?:DisplayName|Tag|Category)|\babstract class\b", self.code) and "IT." not in self.path:
            tests = (function for function in self.functions if "Test" in _annotations(function.node))
            yield from map(self.declaration_of, tests)

    def is_stub(self, function: Function) -> bool | None:
        """To refuse is honest in a base class, in an optional operation, and with a reason."""
        node, statements = function.node, function.body.children
        error = statements[0].first if [each.type for each in statements] == ["throw_statement"] else NO_NODE
        if re.search(NOT_IMPLEMENTED, error.text):
            return True
        if error["type"].text != "UnsupportedOperationException":
            return None
        owner = node.parent.parent
        is_base = owner.type != "class_declaration" or BASE_CLASS.search(self.code, owner.start, owner["body"].start)
        has_reason = error["arguments"].children or self.comments(self.lines_before(node.start, 1), node.end)
        is_optional = _OPTIONAL_OPERATION.fullmatch(function.name) and (owner["interfaces"] or owner["superclass"])
        return None if is_base or has_reason or is_optional or "Deprecated" in _annotations(node) else True

    def dropped_errors(self) -> Iterator[tuple[int, int]]:
        """By convention, a narrow exception is named `ignored` or `expected` in place of a comment."""
        for clause in self.root.find("catch_clause"):
            is_meant = re.match("ignore|expected|_$", clause.first["name"].text) and not _caught_by(clause) & _BROAD
            tried = clause.parent["body"].children
            only_closes = len(tried) == 1 and re.search(r"\.close\(\);\s*\}?$", tried[0].text)
            if not (clause["body"].children or clause.is_broken or is_meant or only_closes):
                yield clause.start, clause.end

    def runs_on_load(self, call: Node) -> bool:
        return call.parent.parent.parent.type == "static_initializer"

    def _skips(self, declaration: Node) -> list[Skip]:
        skips = []
        for name, mark in _annotations(declaration).items():
            line, arguments = self.line_at(mark.start), squeeze(self.code_of(mark["arguments"]))
            if name in ("Disabled", "Ignore") or (name == "Test" and _options(mark).get("enabled") == "false"):
                skips.append(Skip(line, name))
            elif re.match("(?:Dis|En)abled(?:If|On|For)|EnabledIn", name):  # `DisabledIn...` is for native images
                skips.append(Skip(line, name + arguments, is_conditional=True, is_inverted=name.startswith("En")))
        return skips


def _annotations(declaration: Node) -> dict[str, Node]:
    """By their names, without packages."""
    modifiers = declaration.first.children if declaration.first.type == "modifiers" else []
    return {mark["name"].text.rpartition(".")[2]: mark for mark in modifiers}


def _options(annotation: Node) -> dict[str, str]:
    return {pair["key"].text: pair["value"].text for pair in annotation["arguments"].children}


def _is_test(function: Function) -> bool:
    """JUnit 3, and TestNG with a mark on the class, need none on the method."""
    node, owner = function.node, function.node.parent.parent
    if marks := _annotations(node):
        return bool(_TEST_MARKS & marks.keys())
    is_public = node["type"].text == "void" and node.first.text.startswith("public")
    is_old_style = function.name.startswith("test") and owner["superclass"].text.endswith("TestCase")
    return is_public and (is_old_style or "Test" in _annotations(owner))


def _caught_by(clause: Node) -> set[str]:
    return {node.text for node in clause.first.find("type_identifier")}


class _JavaBodies(BodyReader[JavaFile]):
    failing_types = ("throw_statement",)
    constants = "true|false|null"
    own_object = "this"

    def read(self, test: WrittenTest, body: Node, depth: int = 0) -> None:
        for statement in body.find("assert_statement"):
            claim = squeeze(statement.first.text)
            if claim != "false" and self.is_constant(claim):
                test.on_constants.append(self.source.line_at(statement.start))
            else:
                test.can_fail = True
        for throw in body.find("throw_statement"):
            if (error := throw.first["type"].text) in _SKIPPING_ERRORS:
                test.skips.append(Skip(self.source.line_at(throw.start), error, throw.parent is not body))
        references = (node.text.rpartition("::")[2] for node in body.find("method_reference"))
        test.can_fail |= any(self.may_assert(name, depth) for name in references)
        super().read(test, body, depth)

    def skip_by(self, call: Call, body: Node) -> Skip | None:
        name = call.name.rpartition(".")[2]
        if not re.fullmatch("assume(?:True|False|That|NotNull)", name):
            return None
        arguments = [squeeze(self.source.code_of(node)) for node in call.arguments if node.type != "string_literal"]
        condition = "".join(arguments[:1])
        if (name, condition) in (("assumeTrue", "true"), ("assumeFalse", "false")):
            return None
        is_inverted = name != "assumeFalse" and not condition.startswith("!")
        is_conditional = not self.is_constant(condition) or call.node.parent.parent is not body
        text = f"{name} {condition.removeprefix('!')}"
        return Skip(call.line, text, is_conditional, is_inverted=is_inverted)

    def operands(self, call: Call) -> list[str] | None:
        name, nodes = call.name.rpartition(".")[2], list(call.arguments)
        if name not in _COMPARES or "()." in call.name:
            return None
        if name == "assertThat" and len(nodes) == 1:
            return self._fluent_operands(call)
        for end in (-1, 0):  # JUnit 5 takes the message last, and JUnit 4 first
            if len(nodes) > _COMPARES[name] and nodes[end].type == "string_literal":
                del nodes[end]
        while nodes and nodes[-1]["name"].text in ("is", "equalTo") and nodes[-1]["arguments"].first:  # Hamcrest
            nodes[-1] = nodes[-1]["arguments"].first
        operands = list(map(self.source.code_of, nodes))
        if name == "assertFalse" and operands in (["true"], ["false"]):
            return ["false" if operands == ["true"] else "true"]
        return operands

    def _fluent_operands(self, call: Call) -> list[str] | None:
        """AssertJ's `assertThat(x)` checks nothing until a matcher is called on it."""
        matchers, chain = [], call.node
        while chain.field == "object":
            chain = chain.parent
            if chain["name"].text not in _ONLY_DESCRIBES:
                matchers.append(chain)
        if not matchers:
            return [] if chain.parent.type == "expression_statement" else None
        expected = [node for matcher in matchers for node in matcher["arguments"].children]
        return list(map(self.source.code_of, [*call.arguments, *expected]))

    def may_assert(self, name: str, depth: int) -> bool:
        """A method that the file does not define may be inherited from a class of tests."""
        own = name.removeprefix("this.")
        is_inherited = own not in self.source.functions_by_name and "." not in own.removeprefix("super.")
        is_on_an_assertion = re.match(r"(?:\w+\.)?assertThat\(\)", name)  # `operands` has judged the whole chain
        return not is_on_an_assertion and ((is_inherited and self._has_parent) or super().may_assert(name, depth))

    def blocks_whose_failure_is_dropped(self, body: Node) -> Iterator[Node]:
        """`try { f(); fail(); } catch (Exception e) {}` is sound: a failure is an `Error`, and is not caught."""
        for clause in body.find("catch_clause"):
            if clause.depth < MAX_DEPTH and _caught_by(clause) & {"AssertionError", "Throwable", "Error"}:
                tried, names = clause.parent["body"], (call.name for call in self.source.calls(clause))
                reports = any(CHECKING_NAME.search(name) or name.endswith((".add", ".set")) for name in names)
                expects_failure = any(re.match(r"(?:\w+\.)?fail\(", last.text) for last in tried.children[-1:])
                if not (reports or expects_failure or clause.find("throw_statement", "assignment_expression")):
                    yield tried

    @cached_property
    def _has_parent(self) -> bool:
        return bool(self.source.root.find("superclass", "super_interfaces"))

    @cached_property
    def names_from_test_code(self) -> set[str]:
        """The classes of other test files, and the members imported from them."""
        classes = {PurePosixPath(path).stem for path in self.project.test_files if path != self.source.path}
        imported = (node.first for node in self.source.root.find("import_declaration"))
        return classes | {name["name"].text for name in imported if name["scope"]["name"].text in classes}


class Java(Language):
    name = "java"
    manifests = ("pom.xml", *_GRADLE_FILES)
    suffixes = (".java",)
    reader = JavaFile
    mutator = JavaMutator
    home_paths = ".m2 .gradle .sdkman .jenv"
    test_files = """*Test.java *Tests.java **/src/it/ **/src/testFixtures/ **/src/*Test/
        !**/src/main/**/*Test.java !**/src/main/**/*Tests.java"""
    runner_files = f"pom.xml {' '.join(_GRADLE_FILES)} testng.xml junit-platform.properties .mvn/ mvnw gradlew"
    dependency_files = "libs.versions.toml gradle.properties **/gradle/wrapper/"
    lock_files = "gradle.lockfile"
    tooling_files = "checkstyle*.xml pmd*.xml spotbugs*.xml **/src/jmh/"
    generated_files = "generated-sources/"
    declaration_files = "package-info.java"
    inherits_tests = True
    tools = ToolIdioms(
        runners="surefire|failsafe",
        linters="jacoco|checkstyle|spotbugs|pmd",
        signs_of_use={"surefire": "<project"},
        minimum_keys="minimum",
        maximum_keys="maxallowedviolations",
        strict_keys="failonviolation|failsonerror|failonerror|haltonfailure",
        lax_keys="skip",
        exception_keys="excludedgroups",
        harmless_exceptions=r"Abstract|\$",
        test_command="mvnw?|gradlew?",
        leaves_tests_out=r"^(?:skipTests|(?:maven\.)?test\.?(?:skip|[fF]ailure\.?[iI]gnore)): true"
        f"|{_GRADLE_LEAVES_OUT}"
        r"|\b(?:mvnw?|gradlew?)\b[^\n]{0,200}?\b(?:test|verify|check)\b[^\n]{0,200}?"
        r"(?:-DskipTests|-Dmaven\.test\.(?:skip|failure\.ignore)|-x test\b)",
    )

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """A build is checked whole. Each of its modules leaves a report for each class of tests."""
        manifests, found = self.manifests, []
        # Beside a project in another language, a build with no tests only packages it, as for Android.
        below = [each for each in top.packages(*manifests) if each.has("src/test", "*/src/test")]
        for build in [top] if top.has(*manifests) else below:
            modules = "**/" if any(folder.has(*manifests) for folder in build.descendants()) else ""
            if build.has("pom.xml"):
                run = f"{_wrapper(build, 'mvnw', '.mvn/wrapper') or 'mvn'} --batch-mode --fail-at-end test"
                report = f"{modules}target/surefire-reports/TEST-*.xml"
            else:
                # Gradle writes no new report for tests that it thinks are up to date.
                gradle = _wrapper(build, "gradlew", "gradle/wrapper/*.jar") or "gradle"
                run = f"{gradle} cleanTest test --continue --no-build-cache"
                report = "**/build/test-results/test/TEST-*.xml"
            found.append(build.check("tests", "unit", run, report=report))
        return found

    def read_config(self, path: str, text: str) -> object:
        if PurePosixPath(path).name != "pom.xml":
            return None
        try:
            return _as_data(ElementTree.fromstring(text))
        except (ElementTree.ParseError, LookupError) as error:
            raise ValueError(path) from error

    def with_old_runner(self, path: str, old: str, new: str) -> str | None:
        """The new code needs its new dependencies, so a build file is held back only if it treats tests differently."""
        name = PurePosixPath(path).name
        with suppress(ElementTree.ParseError, LookupError, ValueError, RecursionError):
            if name == "pom.xml" and _test_settings(old) == _test_settings(new):
                return new
        is_alike = re.findall(_GRADLE_LEAVES_OUT, old) == re.findall(_GRADLE_LEAVES_OUT, new)
        return new if name in _GRADLE_FILES and is_alike else None

    def function_name(self, group: str, name: str) -> str | None:
        """`total()`, `total(int)[2]`, `total{int}[2]` and `total[2]`."""
        found = re.fullmatch(r"(\w+)[({\[].*", name, re.DOTALL) if _CLASS_NAME.fullmatch(group) else None
        return found[1] if found else None

    def files_named(self, name: str) -> Iterable[str]:
        return [f"{name.partition('$')[0].replace('.', '/')}.java"] if _CLASS_NAME.fullmatch(name) else []


def _wrapper(build: PackageFolder, script: str, needed: str) -> str | None:
    """A wrapper is often committed without its own files, or from Windows without the right to run."""
    if not (build.has(script) and build.has(needed)):
        return None
    return f"./{script}" if os.access(build.path / script, os.X_OK) else f"bash {script}"


def _as_data(element: ElementTree.Element) -> object:
    """A plug-in stands under its own name, and a list such as `<excludes>` holds only its values."""
    if not len(element):
        return (element.text or "").strip()
    pairs = []
    for child in element:
        tag = child.tag.rpartition("}")[2]
        name = child.findtext("{*}artifactId", tag) if tag == "plugin" else tag
        pairs.append(_as_data(child) if tag == "exclude" else {name: _as_data(child)})
    return pairs


def _test_settings(pom: str) -> list[object]:
    project = ElementTree.fromstring(pom)
    plugins = (each for each in project.iterfind(".//{*}plugin") if "surefire" in each.findtext("{*}artifactId", ""))
    properties = project.iterfind(".//{*}properties/*")
    switches = (each for each in properties if re.search("(?i)skip|groups|ignore", each.tag))
    folders = project.iterfind(".//{*}testSourceDirectory")
    settings = [part for plugin in plugins for part in plugin.iterfind(".//{*}configuration")]
    return [(each.tag, _as_data(each)) for each in (*settings, *switches, *folders)]


LANGUAGE = Java()
