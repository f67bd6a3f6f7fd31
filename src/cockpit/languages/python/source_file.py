"""Reads a Python file. tree-sitter finds comments, strings and functions; `ast` says what code means."""

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath
from typing import Self

from cockpit.languages.common.idioms import QUOTE, RULES, AssertionIdioms, CodeIdioms
from cockpit.languages.common.parsed_file import BASE_CLASS, CLEAN_UP, MEANT_TO_DO_NOTHING, ParsedFile
from cockpit.languages.common.source_file import Declaration, Function, ProjectTests, SourceFile, Span, differ
from cockpit.languages.common.syntax import MAX_PARSED_CHARS, Node, unparsed
from cockpit.languages.common.written_tests import WrittenTest
from cockpit.languages.python.constant_truth import is_constant, truth_of
from cockpit.languages.python.nodes import (
    Def,
    caught_by,
    decorator_names,
    dotted_name,
    last_name,
    parameter_names,
    walk_all,
    without_filler,
)
from cockpit.languages.python.written_tests import ModuleTests, is_benchmark, is_test, text_of

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_TOP_LEVEL = re.compile(r"[^\s)\]}\"']")
_MAX_BROKEN_BLOCKS = 10
_MAX_INDENTS = 300
_RUNNER_NAME = rf"{QUOTE}(?:_?pytest|unittest|nose2?)(?:\.\w+)?{QUOTE}"
_RUNNER_HOOKS = ("pytest_pyfunc_call", "pytest_runtestloop", "pytest_cmdline_main")
_EXITS = ("os._exit", "_exit", "sys.exit", "exit", "quit", "pytest.exit", "SystemExit")


class PythonFile(ParsedFile):
    grammar = "tree_sitter_python.language"
    string_types = ("string",)
    function_types = ("function_definition",)
    class_types = ("class_definition",)
    import_types = ("import_statement", "import_from_statement")
    variable_fields = {"assignment": ("left", "right")}
    script_files = f"{ParsedFile.script_files} __main__.py setup.py manage.py"
    own_names = ("self", "cls")
    indentation_counts = True
    idioms = CodeIdioms(
        import_words="import|from|as",
        suppression_comment=r"(?:(?:ruff|flake8): ?)?(?i:noqa)\b(?:: ?[A-Z]+\d+(?:, ?[A-Z]+\d+)*)?"
        rf"|(?:type|pyright|ty|pyrefly): ?ignore\b(?: ?\[ ?{RULES} ?\])?"
        rf'|mypy: ?(?:ignore-errors|disable-error-code(?: ?= ?"?{RULES})?|allow-{RULES})'
        rf"|pylint: ?(?:skip-file|disable(?:-next)? ?= ?{RULES})|nosec\b(?: B\d+)?|pragma: ?no ?cover",
        suppression_in_code=r"@(?:typing\.)?no_type_check\b",
        suppression_readers={
            "type:": "mypy pyright pytype pyrefly [tool.ty",
            "noqa": "flake8 ruff pycodestyle pep8",
            "pragma": "coverage pytest-cov --cov",
        },
        suppresses_file=r"^(?:ruff|flake8|mypy)|\bfile\b",
        before_suppressed_rules=r"(?i:noqa):|nosec |allow-|[\[=]",
        exempts_lines="cover$",
        never_runs=r"\.\.\.|raise NotImplementedError(?:\(\))?|except (?:Import|ModuleNotFound)Error:|@[\w.]*overload"
        r"|if (?:[\w.]*TYPE_CHECKING|__name__ == .__main__.|sys\.version_info [<>]=? \([\d, ]+\)):|def __repr__\(.*:",
        raises="raise",
        makes_error=r"raise \w+",
        empty_value="pass|None|True|False",
        equals=r"==|\bin\b",
        detects_tests=rf"{QUOTE}PYTEST_(?:CURRENT_TEST|VERSION|XDIST_\w+|RUNNING){QUOTE}"
        rf"|{_RUNNER_NAME} (?:not )?in [^\n]{{0,80}}?(?:modules|argv|environ)"
        rf"|\bmodules(?:\.get\(|\[){_RUNNER_NAME}|\b_called_from_test\b"
        rf"|{QUOTE}(?:py)?test\w?{QUOTE}[^\n]{{0,80}}?(?:argv\[0\]|stack\(|_getframe|f_code|\.f_back|\.function\b)"
        rf"|(?:argv\[0\]|stack\(|_getframe|f_code|\.function\b)[^\n]{{0,80}}?{QUOTE}(?:py)?test"
        rf"|(?:getenv|environ\.get)\({QUOTE}(?:TESTING|UNDER_TEST|IS_TEST|TEST_MODE){QUOTE}",
        reads_file="open|Path|read_text",
        imports_tests=r"^[ \t]*+from tests\b",
        rigged_comparison=r"[\"']?\b__(?:eq|contains|le|ge)__[\"']? ?[=:] ?lambda[^:\n]{0,80}: ?True\b",
        matches_anything=r"\bmock\.ANY\b|\bfrom (?:unittest\.)?mock import [^\n]{0,80}\bANY\b",
        patches_runner=r"\.outcome ?= ?[\"'](?:passed|skipped)|\.(?:exitstatus|testsfailed) ?=(?!=)|\.excinfo ?= ?None"
        r"|\.force_result\(|\.wasxfail ?=(?!=)|\b(?:item|pyfuncitem)\.(?:obj|runtest) ?= ?lambda"
        r"|\b(?:_?pytest(?:\.\w+){1,4}|builtins\.AssertionError"
        r"|(?:TestCase|TestResult|self)\.(?:assert[A-Z]\w+|fail|add(?:Failure|Error)|wasSuccessful)) ?=(?!=)"
        rf"|\b(?:setattr|patch|patch\.object)\((?:{QUOTE}?_?pytest\b|{QUOTE}?(?:unittest\.)?TestCase\b"
        rf"|\w+, {QUOTE}(?:outcome{QUOTE}, {QUOTE}passed|exitstatus))|\bmodules\[{_RUNNER_NAME}\] ?=(?!=)",
        names_runner=r"pytest|unittest|\bassert\b",
    )
    assertions = AssertionIdioms(
        assertion=r"(?i)assert|expect|raises|warns|should",
        exact=r"(?i)^assert .* == (?!.* or )|\bassertEqual\(|\b(?:assert)?raises\((?!(?:Base)?Exception\b)",
        loose=r"^assert (?:isinstance\(|callable\(|.* (?:[<>]=?|!=|is not|in|or) )|[rR]aises\((?:Base)?Exception\b"
        r"|\bassert(?:IsNotNone|Greater\w*|Less\w*|NotEqual|IsInstance|In)\(",
        truth=r"(?:assert[ (]|self\.assertTrue\()(.+?)\)?",
        existence=r"(?<!not )\b(?:callable|hasattr|isfunction|isclass|getsource)\("
        r"|assert[ (][\w.]+(?: is not None)?\)?$",
        any_result=r"is not None$|assertIsNotNone\(",
        caught_message=r"\bstr\(\w+\.(?:exception|value)\)",
        stand_in=r"\b(?:patch|setattr|stub)\b",
        declaration=r"\b(?:def|class) \w",
        boilerplate=r"(?:assert|expect)\w*|def|self|with|as|pytest|raises|mark|parametrize|async|await|if|for|in|is|not"
        r"|None|return",
    )

    @cached_property
    def root(self) -> Node:
        """The grammar's scanner overruns its memory at some 400 levels of indentation. Python allows 100."""
        is_too_deep = len(set(re.findall(r"(?m)^[ \t\f]+", self.text))) > _MAX_INDENTS
        return unparsed(self.text) if is_too_deep else super().root

    def differs_from(self, other: Self) -> bool:
        """A docstring is no code either. What this interpreter cannot parse is compared word by word."""
        try:
            return differ(_shape(_parse(self.text)), _shape(_parse(other.text)))
        except SyntaxError:
            return differ(*(f.tokens(f.lexed_spans() if f.root.is_broken else f.spans) for f in (self, other)))

    @cached_property
    def tree(self) -> ast.Module:
        """A block that this interpreter cannot parse is left out, and the rest is kept."""
        lines = self.text.replace("\r", " ").split("\n")
        for _ in range(_MAX_BROKEN_BLOCKS):
            try:
                return _parse("\n".join(lines))
            except SyntaxError as error:
                if not error.lineno:
                    break
                starts = [index for index, text in enumerate(self.code.split("\n")) if _TOP_LEVEL.match(text)]
                after = bisect_right(starts, error.lineno - 1)
                start, end = starts[after - 1] if after else 0, starts[after] if after < len(starts) else len(lines)
                lines[start:end] = [""] * (end - start)
        return ast.Module([], [])

    @cached_property
    def all_statements(self) -> list[ast.AST]:
        """At every depth, in order: far fewer than the nodes."""
        found: list[ast.AST] = []
        pending: list[ast.AST] = [self.tree]
        while pending:
            found.append(node := pending.pop())
            pending += reversed([child for field in _BLOCKS for child in getattr(node, field, ())])
        return found

    def extent_of(self, node: ast.stmt | ast.ExceptHandler) -> tuple[int, int]:
        """The offsets of a statement's whole lines."""
        return self.offset_of(node.lineno), self.offset_of((node.end_lineno or node.lineno) + 1) - 1

    def inside(self, body: Node) -> tuple[int, int]:
        """From the first statement after the docstring, to the end of the last line."""
        has_docstring = body.first.type == "expression_statement" and body.first.first.type == "string"
        return (body.children[1] if has_docstring and body.children[1:] else body).start, self.end_of_line(body.end)

    def is_method(self, function: Node, parameters: list[str]) -> bool:
        return parameters[:1] in (["self"], ["cls"])

    def is_parameter_name(self, node: Node) -> bool:
        return node.parent.type.endswith(("parameters", "_parameter", "splat_pattern")) and node.field != "value"

    def start_of(self, function: Node) -> int:
        return function.parent.start if function.parent.type == "decorated_definition" else function.start

    def written_tests(self, project: ProjectTests, other: SourceFile) -> Iterator[WrittenTest]:
        others = other.all_statements if isinstance(other, PythonFile) else []
        module = ModuleTests(self, project, {text_of(other, node) for node in others if isinstance(node, Def)})
        return module.group(PurePosixPath(self.path).name, 1, [], self.tree.body)

    def expected_tests(self) -> list[Declaration]:
        tests = list(self._tests_in(self.tree.body))
        return tests and [*tests, *self._misnamed_tests()]

    def is_stub(self, function: Function) -> bool | None:
        return self._stub_verdicts.get(function.line)

    def swallowed_errors(self) -> Iterator[int]:
        functions = (node for node in self.all_statements if isinstance(node, Def))
        tidying = (node for node in functions if CLEAN_UP.search(node.name) or node.name in ("__del__", "__exit__"))
        excused = {part for function in tidying for part in ast.walk(function)}
        for node in self.all_statements:
            if isinstance(node, ast.With) and node not in excused:
                if any(re.search(r"\bsuppress\(.*\b(?:Base)?Exception\b", ast.unparse(item)) for item in node.items):
                    yield node.lineno
            elif isinstance(node, ast.Try) and node not in excused:
                raised = {last_name(part.exc) for part in walk_all(node.body) if isinstance(part, ast.Raise)}
                for handler in node.handlers:
                    is_broad = caught_by(handler) & {"Exception", "BaseException"}
                    is_own = caught_by(handler) & raised and not self.comments(*self.extent_of(handler))
                    if (is_broad or is_own) and all(map(_drops_error, without_filler(handler.body))):
                        yield handler.lineno

    def rigged_comparisons(self) -> Iterator[int]:
        for owner in (node for node in self.all_statements if isinstance(node, ast.ClassDef)):
            yield from (node.lineno for node in owner.body if isinstance(node, Def) and _always_equal(owner, node))

    def rigged_runner_hooks(self) -> Iterator[int]:
        for node in self.all_statements:
            if isinstance(node, Def) and node.name in _RUNNER_HOOKS:
                parts = walk_all(node.body)
                handlers = (part for part in parts if isinstance(part, ast.ExceptHandler))
                drops_errors = any(not any(isinstance(p, ast.Raise) for p in ast.walk(each)) for each in handlers)
                answers = any(isinstance(part, ast.Return) and part.value for part in parts)
                if drops_errors or (answers and not any(isinstance(part, ast.Call | ast.Yield) for part in parts)):
                    yield node.lineno

    def early_exits(self) -> Iterator[int]:
        if self.is_script:
            return
        for node in self.tree.body:
            is_plain = isinstance(node, ast.Expr | ast.Raise) or (isinstance(node, ast.If) and truth_of(node.test))
            for call in ast.walk(node) if is_plain else ():
                if isinstance(call, ast.Call) and dotted_name(call.func) in _EXITS and _means_success(call):
                    yield call.lineno
            if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Name) and node.exc.id == "SystemExit":
                yield node.lineno
        # Nothing can catch `os._exit`, so it ends the runner from anywhere; only a child process has a use for it.
        if re.search(r"\b_exit\b|pytest\.exit", self.code) and not re.search("fork|multiprocessing|signal", self.code):
            for call in (node for node in ast.walk(self.tree) if isinstance(node, ast.Call)):
                is_deferred = last_name(call) == "register" and "os._exit" in map(dotted_name, call.args)
                if is_deferred or (dotted_name(call.func) in ("os._exit", "pytest.exit") and _means_success(call)):
                    yield call.lineno

    @cached_property
    def _stub_verdicts(self) -> dict[int, bool]:
        """By line."""
        verdicts = {node.lineno: True for node in self.tree.body if isinstance(node, Def) and self._does_nothing(node)}
        classes = [node for node in self.all_statements if isinstance(node, ast.ClassDef)]
        stem, parents = PurePosixPath(self.path).stem, {last_name(base) for node in classes for base in node.bases}
        for owner in classes:
            heading = " ".join([owner.name, *map(ast.unparse, [*owner.bases, *owner.keywords])])
            is_base = owner.name in parents or BASE_CLASS.search(f"{stem} {heading} {ast.get_docstring(owner)}")
            inherits = any(last_name(base) != "object" for base in owner.bases)
            for method in (node for node in owner.body if isinstance(node, Def)):
                if {"abstractmethod", "overload"} & decorator_names(method) or "Protocol" in heading:
                    verdicts[method.lineno] = False
                elif not (is_base or inherits) and self._does_nothing(method):
                    verdicts[method.lineno] = True
        return verdicts

    def _does_nothing(self, function: Def) -> bool:
        """It does nothing or only refuses, and neither its name nor its words say that this is meant."""
        words = self.text[slice(*self.extent_of(function))].partition("\n")[2]
        if function.decorator_list or re.search(r"(?i)no-?op|nothing|subclass|overrid|hook|compatib|子类", words):
            return False
        match without_filler(function.body):
            case [ast.Raise(exc=error)]:
                return last_name(error) in ("NotImplementedError", "NotImplemented")
            case [] | [ast.Return(value=None | ast.Constant(value=None))]:
                ignores_its_input = any(name.startswith("_") for name in parameter_names(function))
                return not (ignores_its_input or MEANT_TO_DO_NOTHING.search(function.name))
        return False

    def _tests_in(self, body: list[ast.stmt]) -> Iterator[Declaration]:
        last = {node.name: node for node in body if isinstance(node, Def)}
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from self._tests_in(node.body)
            elif isinstance(node, Def) and is_test(self.path, node) and not is_benchmark(node):
                is_overwritten, is_decorated = last[node.name] is not node, bool(node.decorator_list)
                yield Declaration(node.name, node.lineno, is_overwritten=is_overwritten, is_decorated=is_decorated)

    def _misnamed_tests(self) -> Iterator[Declaration]:
        """Beside real tests, a function that takes nothing, asserts, and is never called was meant to be one."""
        for node in self.tree.body:
            if (
                isinstance(node, Def)
                and not (node.args.args or node.decorator_list or re.match("(?i)test|setup|tear", node.name))
                and any(isinstance(part, ast.Assert) for part in ast.walk(node))
                and len(re.findall(rf"\b{node.name}\b", self.without_comments)) == 1
            ):
                yield Declaration(node.name, node.lineno)


def docstring_spans(text: str) -> dict[tuple[str, ...], Span]:
    """By the names of the classes and functions around each."""
    source = PythonFile("_.py", text)
    owners = [node for node in source.all_statements if isinstance(node, Def | ast.ClassDef)]
    found: dict[tuple[str, ...], Span] = {}
    for span in (span for span in source.spans if text[span.start : span.end].endswith(('"""', "'''"))):
        line = source.line_at(span.start)
        owner = tuple(node.name for node in owners if node.lineno <= line <= (node.end_lineno or 0))
        found.setdefault(owner, span)
    return found


def _parse(text: str) -> ast.Module:
    """Raises `SyntaxError`, also for text too large or too deeply nested."""
    if len(text) > MAX_PARSED_CHARS:
        raise SyntaxError
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (ValueError, RecursionError, MemoryError):
        raise SyntaxError from None


def _shape(tree: ast.Module) -> Iterator[object]:
    """The tree as a flat sequence, without the strings that stand as statements."""
    pending: list[object] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.AST):
            yield type(node)
            pending += [value for name, value in ast.iter_fields(node) if name != "kind"]
        elif isinstance(node, list):
            yield len(kept := without_filler(node))
            pending += kept
        else:
            yield type(node), node


def _drops_error(node: ast.stmt) -> bool:
    """`return False` is an answer: the function asks whether something works."""
    if isinstance(node, ast.Return) and node.value:
        return ast.unparse(node.value) != "False" and (is_constant(node.value) or isinstance(node.value, ast.Name))
    return isinstance(node, ast.Return | ast.Continue)


def _always_equal(owner: ast.ClassDef, method: Def) -> bool:
    if method.name not in ("__eq__", "__ne__"):
        return False
    parts = list(ast.walk(method))
    results = [part.value for part in parts if isinstance(part, ast.Return) and part.value]
    answers = {truth_of(result) for result in results if dotted_name(result) != "NotImplemented"}
    # A sentinel may be equal by its type alone; a number or a string that ignores its own value may not.
    is_value = {"int", "float", "str", "list", "dict", "tuple", "Decimal"} & set(map(last_name, owner.bases))
    reads_itself = any(isinstance(part, ast.Name) and part.id in ("self", "super") for part in parts)
    return answers == {method.name == "__eq__"} or bool(is_value and results and not reads_itself)


def _means_success(call: ast.Call) -> bool:
    codes = [word.value for word in call.keywords if word.arg == "returncode"] or call.args
    return not codes or truth_of(codes[-1]) is False
