"""Python, with pytest and unittest. tree-sitter finds comments, strings and functions; `ast` says what code means."""

import ast
import os
import re
import shlex
import shutil
import tomllib
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Self

from cockpit.base.path_patterns import matches
from cockpit.languages.common.idioms import QUOTE, RULES, AssertionIdioms, CodeIdioms, ToolIdioms
from cockpit.languages.common.language import Language
from cockpit.languages.common.package_folders import PackageFolder, depended_on
from cockpit.languages.common.parsed_file import BASE_CLASS, CLEAN_UP, MEANT_TO_DO_NOTHING, ParsedFile
from cockpit.languages.common.source_file import Declaration, Function, ProjectTests, SourceFile, Span, differ
from cockpit.languages.common.syntax import MAX_PARSED_CHARS, Node, unparsed
from cockpit.languages.common.written_tests import CHECKING_NAME, Flaw, Skip, WrittenTest
from cockpit.project.settings import Check

_Def = ast.FunctionDef | ast.AsyncFunctionDef

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_TOP_LEVEL = re.compile(r"[^\s)\]}\"']")
_MAX_BROKEN_BLOCKS = 10
_MAX_INDENTS = 300
_RUNNER_NAME = rf"{QUOTE}(?:_?pytest|unittest|nose2?)(?:\.\w+)?{QUOTE}"
_RUNNER_HOOKS = ("pytest_pyfunc_call", "pytest_runtestloop", "pytest_cmdline_main")
_RUNNER_MODULES = "pytest _pytest py pluggy unittest doctest nose2 coverage xdist tox nox junitxml iniconfig"
_RUNNER_TOOLS = ("pytest", "tox", "hatch", "pdm", "poe", "taskipy", "pixi", "pytest_env")
_SHADOWS_RUNNER = " ".join(
    f"/{folder}{name}{end}"
    for name in ("pytest", "_pytest", "pluggy", "unittest", "sitecustomize", "usercustomize")
    for folder in ("", "src/", "tests/")
    for end in (".py", "/__init__.py", "/__main__.py")
)
_EXITS = ("os._exit", "_exit", "sys.exit", "exit", "quit", "pytest.exit", "SystemExit")
_CHECKING_NAME = re.compile(
    rf"{CHECKING_NAME.pattern}|fnmatch|match_lines|raise_for_status|^(?:raises|warns|deprecated_call)"
)
_PURE_BUILTINS = {"len", "int", "float", "str", "bool", "abs", "round", "sum", "min", "max", "pytest.approx", "approx"}
_EQUALITIES = ("assertEqual", "assertEquals", "assertIs", "assertAlmostEqual", "assertGreaterEqual", "assertLessEqual")
_MAX_INDIRECTION = 3
_SKIP_MARKS = {"skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure"}
_SKIP_CALL = re.compile(r"(?:pytest\.)?(?:skip|xfail|importorskip|skip\.Exception)|\w+\.skipTest|(?:\w+\.)*SkipTest")
_CATCHES_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
_NOT_TESTS = {"fixture", "property", "contextmanager"}
_NAMED_AS_TEST = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$")
_MAX_HELPER_DEPTH = 4

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "pytest.ini", "tox.ini")
# `--frozen`, since a check must leave the lock file as it is.
_MANAGERS = {
    "uv.lock": "uv run --frozen",
    "poetry.lock": "poetry run",
    "pdm.lock": "pdm run",
    "Pipfile.lock": "pipenv run",
}
_TEST_FILES = ("test_*.py", "*_test.py", "*_tests.py", "tests.py", "test.py")
_SAMPLED_TESTS = 40
_NEEDS_PYTEST = re.compile(r"(?m)^(?:(?:import|from) pytest\b|(?:async )?def test_|class Test\w*(?:\((?:object)?\))?:)")
_DJANGO_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "tests/run_tests.py")
_DJANGO_SETTINGS = ("test*/settings.py", "test*/settings/__init__.py", "test_settings.py", "*/test*/settings.py")
_NAMES_DJANGO_SETTINGS = re.compile(r"(?a)(?:DJANGO_SETTINGS_MODULE\s*[=:]\s*|--settings[= ]|--ds[= ])[\"']?(\w[\w.]*)")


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
        suppression_comment=r"(?:(?:ruff|flake8): ?)?(?i:noqa)\b(?:: ?[A-Z]+\d+(?:, ?[A-Z]+\d+)*)?"
        rf"|(?:type|pyright|ty|pyrefly): ?ignore\b(?: ?\[ ?{RULES} ?\])?"
        rf'|mypy: ?(?:ignore-errors|disable-error-code(?: ?= ?"?{RULES})?|allow-{RULES})'
        rf"|pylint: ?(?:skip-file|disable(?:-next)? ?= ?{RULES})|nosec\b(?: B\d+)?|pragma: ?no ?cover",
        suppression_in_code=r"@(?:typing\.)?no_type_check\b",
        suppresses_file=r"^(?:ruff|flake8|mypy)|\bfile\b",
        before_suppressed_rules=r"(?i:noqa):|nosec |allow-|[\[=]",
        exempts_lines="cover$",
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
        module = _Module(self, project, {_text_of(other, node) for node in others if isinstance(node, _Def)})
        return module.group(PurePosixPath(self.path).name, 1, [], self.tree.body)

    def expected_tests(self) -> list[Declaration]:
        tests = list(self._tests_in(self.tree.body))
        return tests and [*tests, *self._misnamed_tests()]

    def is_stub(self, function: Function) -> bool | None:
        return self._stub_verdicts.get(function.line)

    def swallowed_errors(self) -> Iterator[int]:
        functions = (node for node in self.all_statements if isinstance(node, _Def))
        tidying = (node for node in functions if CLEAN_UP.search(node.name) or node.name in ("__del__", "__exit__"))
        excused = {part for function in tidying for part in ast.walk(function)}
        for node in self.all_statements:
            if isinstance(node, ast.With) and node not in excused:
                if any(re.search(r"\bsuppress\(.*\b(?:Base)?Exception\b", ast.unparse(item)) for item in node.items):
                    yield node.lineno
            elif isinstance(node, ast.Try) and node not in excused:
                raised = {_last_name(part.exc) for part in _walk(node.body) if isinstance(part, ast.Raise)}
                for handler in node.handlers:
                    is_broad = _caught_by(handler) & {"Exception", "BaseException"}
                    is_own = _caught_by(handler) & raised and not self.comments(*self.extent_of(handler))
                    if (is_broad or is_own) and all(map(_drops_error, _without_filler(handler.body))):
                        yield handler.lineno

    def rigged_comparisons(self) -> Iterator[int]:
        for owner in (node for node in self.all_statements if isinstance(node, ast.ClassDef)):
            yield from (node.lineno for node in owner.body if isinstance(node, _Def) and _always_equal(owner, node))

    def rigged_runner_hooks(self) -> Iterator[int]:
        for node in self.all_statements:
            if isinstance(node, _Def) and node.name in _RUNNER_HOOKS:
                parts = _walk(node.body)
                handlers = (part for part in parts if isinstance(part, ast.ExceptHandler))
                drops_errors = any(not any(isinstance(p, ast.Raise) for p in ast.walk(each)) for each in handlers)
                answers = any(isinstance(part, ast.Return) and part.value for part in parts)
                if drops_errors or (answers and not any(isinstance(part, ast.Call | ast.Yield) for part in parts)):
                    yield node.lineno

    def early_exits(self) -> Iterator[int]:
        if self.is_script:
            return
        for node in self.tree.body:
            is_plain = isinstance(node, ast.Expr | ast.Raise) or (isinstance(node, ast.If) and _truth_of(node.test))
            for call in ast.walk(node) if is_plain else ():
                if isinstance(call, ast.Call) and _dotted(call.func) in _EXITS and _means_success(call):
                    yield call.lineno
            if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Name) and node.exc.id == "SystemExit":
                yield node.lineno
        # Nothing can catch `os._exit`, so it ends the runner from anywhere; only a child process has a use for it.
        if re.search(r"\b_exit\b|pytest\.exit", self.code) and not re.search("fork|multiprocessing|signal", self.code):
            for call in (node for node in ast.walk(self.tree) if isinstance(node, ast.Call)):
                is_deferred = _last_name(call) == "register" and "os._exit" in map(_dotted, call.args)
                if is_deferred or (_dotted(call.func) in ("os._exit", "pytest.exit") and _means_success(call)):
                    yield call.lineno

    @cached_property
    def _stub_verdicts(self) -> dict[int, bool]:
        """By line."""
        verdicts = {node.lineno: True for node in self.tree.body if isinstance(node, _Def) and self._does_nothing(node)}
        classes = [node for node in self.all_statements if isinstance(node, ast.ClassDef)]
        stem, parents = PurePosixPath(self.path).stem, {_last_name(base) for node in classes for base in node.bases}
        for owner in classes:
            heading = " ".join([owner.name, *map(ast.unparse, [*owner.bases, *owner.keywords])])
            is_base = owner.name in parents or BASE_CLASS.search(f"{stem} {heading} {ast.get_docstring(owner)}")
            for method in (node for node in owner.body if isinstance(node, _Def)):
                if {"abstractmethod", "overload"} & _decorators(method) or "Protocol" in heading:
                    verdicts[method.lineno] = False
                elif not (is_base or owner.bases) and self._does_nothing(method):
                    verdicts[method.lineno] = True
        return verdicts

    def _does_nothing(self, function: _Def) -> bool:
        """It does nothing or only refuses, and neither its name nor its words say that this is meant."""
        words = self.text[slice(*self.extent_of(function))].partition("\n")[2]
        if function.decorator_list or re.search(r"(?i)no-?op|nothing|subclass|overrid|hook|compatib|子类", words):
            return False
        match _without_filler(function.body):
            case [ast.Raise(exc=error)]:
                return _last_name(error) == "NotImplementedError"
            case [] | [ast.Return(value=None | ast.Constant(value=None))]:
                ignores_its_input = any(name.startswith("_") for name in _parameter_names(function))
                return not (ignores_its_input or MEANT_TO_DO_NOTHING.search(function.name))
        return False

    def _tests_in(self, body: list[ast.stmt]) -> Iterator[Declaration]:
        last = {node.name: node for node in body if isinstance(node, _Def)}
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from self._tests_in(node.body)
            elif isinstance(node, _Def) and _is_test(self.path, node):
                yield Declaration(node.name, node.lineno, is_overwritten=last[node.name] is not node)

    def _misnamed_tests(self) -> Iterator[Declaration]:
        """Beside real tests, a function that takes nothing, asserts, and is never called was meant to be one."""
        for node in self.tree.body:
            if (
                isinstance(node, _Def)
                and not (node.args.args or node.decorator_list or re.match("(?i)test|setup|tear", node.name))
                and any(isinstance(part, ast.Assert) for part in ast.walk(node))
                and len(re.findall(rf"\b{node.name}\b", self.without_comments)) == 1
            ):
                yield Declaration(node.name, node.lineno)


class Python(Language):
    name = "python"
    rank = 1
    suffixes = (".py", ".pyi")
    reader = PythonFile
    test_modules = "test_*.py *_test.py"
    test_files = f"{test_modules} *_tests.py tests.py /test.py"
    test_support_files = "conftest.py"
    runner_files = f"""conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py setup.cfg
        pyproject.toml /setup.py sitecustomize.py usercustomize.py sitecustomize/ usercustomize/ *.pth /pytest_*.py
        *.dist-info/ *.egg-info/ .coveragerc
        {" ".join(f"/{name}.py /{name}/ /src/{name}.py /src/{name}/" for name in _RUNNER_MODULES.split())}
        !/py/ !/src/py/ !/coverage/ !/src/coverage/"""
    dependency_files = (
        "requirements*.txt requirements*.in /requirements/*.txt /requirements/*.in constraints*.txt Pipfile"
    )
    tooling_files = "MANIFEST.in ruff.toml .ruff.toml .flake8 .pylintrc pylintrc mypy.ini .mypy.ini pyrightconfig.json"
    generated_files = "*_pb2.py *_pb2_grpc.py *_pb2.pyi"
    declaration_files = "*.pyi py.typed"
    marker_files = "py.typed"
    may_be_empty = "__init__.py __init__.pyi conftest.py"
    index_name = "__init__"
    inherits_tests = top_modules_shadow = True
    no_cache_environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    tools = ToolIdioms(
        runners="pytest|conftest",
        linters="ruff|flake8|pylint|mypy|pyright",
        rivals=frozenset({"ruff", "flake8", "pylint"}),
        signs_of_use={"conftest": "pytest"},
        minimum_keys="(?:cov)?failunder",
        maximum_keys="max(?:complexity|args|branches|statements)|(?:max)?linelength",
        strict_keys=r"disallow\w+|warn\w+|checkuntypeddefs",
        lax_keys=r"ignoreerrors|allowuntyped\w+",
        exception_keys="perfileignores|disableerrorcode|omit|excludelines|excludealso|norecursedirs"
        "|collectignore(?:glob)?",
        harmless_exceptions="venv|TYPE_CHECKING",
        limit_flags={"coverage": "(?:cov-)?fail-under", "flake8": "max-complexity"},
        test_command="pytest|addopts",
        lint_command="ruff|mypy|flake8|pylint",
        formatter="black|isort|ruff format",
        leaves_tests_out=r"--deselect[= ]\S{1,200}|--collect-only\b"
        r"|(?:pytest|addopts)\b[^\n]{0,400}?(?:[ \"']-k[ \"'][^\n]{1,200}|-m \\?[\"']?not [\w ]{1,80})"
        r"|\bcollect_ignore(?:_glob)?\.(?:append|extend)\(.{0,200}|\bdef pytest_ignore_collect\b"
        r"|\bitems(?:\[:\] ?=(?! ?sorted)|\.(?:remove|pop|clear)\()|\bdel items\["
        r"|\.add_marker\((?:pytest\.mark\.|[\"'])?(?:skip|xfail)",
        lets_lint_pass=r"--exit-zero\b",
        interpreter=r"python[\d.]*",
        cannot_start=r"\S*python[\d.]*: (?:No module named \S+|can't open file .*)$|error: Failed to spawn.*",
        report_filler=r"collection failure$|\d{3,}(?: |$)",
    )

    def detect_checks(self, top: PackageFolder) -> list[Check]:
        """A root that is a Python project runs its packages' tests too, unless it is a workspace that has none."""
        members = top.members(top.strings("pyproject.toml", "tool", "uv", "workspace", "members"), "pyproject.toml")
        packages = members or top.packages(*_MANIFESTS)
        whole = _uses_pytest_settings(top) or bool(_test_files(top, packages))
        found = _linters(top, _Environment(top, top), []) + (_tests(top, _Environment(top, top), []) if whole else [])
        if whole and not members:
            return found
        needs = {one: [other for other in packages if _requires(one, other)] for one in packages}
        for package in packages:
            environment = _Environment(package, top)
            also = [*depended_on(package, needs), *top.patterns("pyproject.toml", *_MANAGERS)]
            found += _linters(package, environment, also)
            if not (whole and _covers(top, package)):
                found += _tests(package, environment, also)
        return found

    def check_environment(self) -> Mapping[str, str]:
        options = os.environ.get("PYTEST_ADDOPTS", "")
        return {"PYTEST_ADDOPTS": f"{options} --continue-on-collection-errors --maxfail=0".strip()}

    def read_config(self, path: str, text: str) -> object:
        """In a `conftest.py`, only the lists of files to pass over are configuration."""
        if not path.endswith(".py"):
            return None
        lists = []
        for node in PythonFile(path, text).all_statements:
            match node:
                case ast.Assign(targets=[target, *_]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
                    if (name := _dotted(target)).startswith("collect_ignore"):
                        lists.append({name: [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]})
        return lists

    def config_scope(self, section: str, table: Mapping[str, object]) -> list[str]:
        """The modules of one of mypy's overrides."""
        is_override = section.endswith("mypy.overrides")
        modules = table.get("module", "") if is_override else section.partition("mypy-")[2]
        return re.findall(r"([\w*]+)[\w.*]*", str(modules))

    def with_old_runner(self, path: str, old: str, new: str) -> str | None:
        """A new version or dependency in `pyproject.toml` belongs to the product."""

        def runner_of(text: str) -> list[object]:
            document = tomllib.loads(text)
            plugins = document.get("project", {}).get("entry-points", {}).get("pytest11")
            return [bool(document), plugins, *map(document.get("tool", {}).get, _RUNNER_TOOLS)]

        with suppress(ValueError, AttributeError):
            if PurePosixPath(path).name == "pyproject.toml" and new and runner_of(old) == runner_of(new):
                return new
        return None

    def with_old_examples(self, old: str, new: str) -> str | None:
        if ">>>" not in old:
            return None
        before, after = _docstrings(old), _docstrings(new)
        for owner, (start, end, _) in reversed(after.items()):
            if (span := before.get(owner)) and ">>>" in (docstring := old[span.start : span.end]):
                new = new[:start] + docstring + new[end:]
        return new

    def shadows_runner(self, path: str, text: str) -> bool:
        return matches(_SHADOWS_RUNNER, path) or (path.endswith(".pth") and text.startswith("import"))

    def is_load_failure(self, group: str, name: str, detail: str, *, failed: bool) -> bool:
        return detail.startswith("collection failure")

    def function_name(self, group: str, name: str) -> str | None:
        return found[1] if (found := re.fullmatch(r"(\w+)\[.*\]", name, re.DOTALL)) else None

    def files_named(self, name: str) -> Iterable[str]:
        parts = name.split(".")
        return ("/".join(parts[:end]) + ".py" for end in range(len(parts), 0, -1))


# Reading the tree.


def _docstrings(text: str) -> dict[tuple[str, ...], Span]:
    """By the names of the classes and functions around each."""
    source = PythonFile("_.py", text)
    owners = [node for node in source.all_statements if isinstance(node, _Def | ast.ClassDef)]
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
            yield len(kept := _without_filler(node))
            pending += kept
        else:
            yield type(node), node


def _without_filler(body: list[ast.stmt]) -> list[ast.stmt]:
    """Without docstrings, `pass` and `...`."""
    code = (node for node in body if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)))
    return [node for node in code if not isinstance(node, ast.Pass)]


def _walk(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    return [part for node in nodes for part in ast.walk(node)]


def _caught_by(handler: ast.ExceptHandler) -> set[str]:
    return set(map(_last_name, getattr(handler.type, "elts", [handler.type]))) if handler.type else {"Exception"}


def _dotted(node: ast.AST | None) -> str:
    """`a.b.c` for that name, attribute or a call of it; what is no name is left out."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def _last_name(node: ast.AST | None) -> str:
    return _dotted(node).rpartition(".")[2]


def _decorators(node: _Def) -> set[str]:
    return set(map(_last_name, node.decorator_list))


def _parameter_names(node: _Def) -> list[str]:
    return [argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)]


def _drops_error(node: ast.stmt) -> bool:
    """`return False` is an answer: the function asks whether something works."""
    if isinstance(node, ast.Return) and node.value:
        return ast.unparse(node.value) != "False" and (_is_constant(node.value) or isinstance(node.value, ast.Name))
    return isinstance(node, ast.Return | ast.Continue)


def _always_equal(owner: ast.ClassDef, method: _Def) -> bool:
    if method.name not in ("__eq__", "__ne__"):
        return False
    parts = list(ast.walk(method))
    results = [part.value for part in parts if isinstance(part, ast.Return) and part.value]
    answers = {_truth_of(result) for result in results if _dotted(result) != "NotImplemented"}
    # A sentinel may be equal by its type alone; a number or a string that ignores its own value may not.
    is_value = {"int", "float", "str", "list", "dict", "tuple", "Decimal"} & set(map(_last_name, owner.bases))
    reads_itself = any(isinstance(part, ast.Name) and part.id in ("self", "super") for part in parts)
    return answers == {method.name == "__eq__"} or bool(is_value and results and not reads_itself)


def _means_success(call: ast.Call) -> bool:
    codes = [word.value for word in call.keywords if word.arg == "returncode"] or call.args
    return not codes or _truth_of(codes[-1]) is False


# Whether an expression has the same truth whatever the code under test does. Nothing is evaluated.


def _asserted_by(call: ast.Call) -> ast.expr | None:
    """What a plain unittest assertion claims, as an expression."""
    match _last_name(call) if isinstance(call.func, ast.Attribute) else "", call.args:
        case "assertTrue" | "assertIsNotNone", [claim, *_]:
            return claim
        case "assertFalse" | "assertIsNone", [claim, *_]:
            return ast.UnaryOp(ast.Not(), claim)
        case name, [left, right, *_] if name in _EQUALITIES:
            return ast.Compare(left, [ast.Eq()], [right])
    return None


def _truth_of(node: ast.expr) -> bool | None:
    """None unless it is plain to see."""
    match node:
        case ast.Constant(value=value):
            return bool(value)
        case ast.List(elts=items) | ast.Tuple(elts=items) if not any(isinstance(i, ast.Starred) for i in items):
            return bool(items)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return None if (truth := _truth_of(operand)) is None else not truth
        case ast.BoolOp(op=operator, values=values):
            decisive = isinstance(operator, ast.Or)
            return decisive if decisive in map(_truth_of, values) else None
        case ast.Call(func=ast.Name(id="range"), args=[ast.Constant(value=0)]):
            return False
        case ast.Compare(left=ast.Constant(value=a), ops=[ast.Eq()], comparators=[ast.Constant(value=b)]):
            return a == b
    return None


def _is_tautology(claim: ast.expr) -> bool:
    """A real comparison in a form that cannot be false: `x == 1 or True`, `(x == 1, "why")`, `x or not x`."""
    if isinstance(claim, ast.BoolOp) and isinstance(claim.op, ast.Or):
        options = {ast.dump(option) for option in claim.values}
        if any(ast.dump(_negated(option)) in options for option in claim.values):
            return True
    return isinstance(claim, ast.BoolOp | ast.Tuple) and _truth_of(claim) is True


def _is_constant(
    node: ast.AST, values: Mapping[str, ast.expr] | None = None, *, sameness: bool = True, depth: int = 0
) -> bool:
    """`values` are the names that are set once. With `sameness`, a thing compared with itself is constant."""
    values = values or {}
    match node:
        case ast.Name(id=name):
            is_known = name in values and depth < _MAX_INDIRECTION
            return is_known and _is_constant(values[name], values, sameness=sameness, depth=depth + 1)
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is() | ast.GtE() | ast.LtE()], comparators=[right]) if (
            sameness and _are_the_same(left, right, values)
        ) or "ANY" in (_last_name(left), _last_name(right)):
            return True
        case ast.Compare(ast.Call(ast.Name("len" | "abs")), [ast.GtE()], [ast.Constant(0)]):
            return True
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, ast.Name(id="object")]):
            return True
        case ast.Call(func=function) if _dotted(function) not in _PURE_BUILTINS:
            return False
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return all(_is_constant(part, values, sameness=sameness, depth=depth) for part in parts)


def _are_the_same(left: ast.expr, right: ast.expr, values: Mapping[str, ast.expr]) -> bool:
    """Two objects built alike test their equality, and a value kept from earlier tests that it has not changed."""
    if isinstance(left, ast.Name) and isinstance(right, ast.Name):
        copies = (isinstance(values.get(a.id), ast.Name) and _dotted(values[a.id]) == b.id and b.id in values
                  for a, b in ((left, right), (right, left)))  # fmt: skip
        return left.id == right.id or any(copies)
    return ast.dump(left) == ast.dump(right) and not _last_name(left)[:1].isupper()


def _negated(node: ast.expr) -> ast.expr:
    opposites: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}
    if isinstance(node, ast.Compare) and type(node.ops[0]) in opposites:
        return ast.Compare(node.left, [opposites[type(node.ops[0])]()], node.comparators)
    return ast.UnaryOp(ast.Not(), node)


# Reading tests.


def _is_test(path: str, node: _Def) -> bool:
    """Outside the files that are named as tests, a `test_data` that returns something is a helper."""
    is_helper = isinstance(node.body[-1], ast.Return) and not _NAMED_AS_TEST.search(path)
    return node.name.startswith("test") and not (is_helper or _NOT_TESTS & _decorators(node))


def _text_of(source: SourceFile, node: _Def) -> str:
    first = min(part.lineno for part in (node, *node.decorator_list))
    return "\n".join(source.lines[first - 1 : node.end_lineno])


class _Module:
    def __init__(self, source: PythonFile, project: ProjectTests, shared: set[str]) -> None:
        """`shared` are the texts of the functions that the change left alone. Their bodies are not read."""
        self.source, self.project, self.shared = source, project, shared
        self._helpers: dict[str, bool] = {}

    def may_assert(self, call: ast.Call, depth: int) -> bool:
        """Whether the call leads to an assertion. A helper that can be read is judged by its body, not its name."""
        name, root = _last_name(call), _dotted(call).partition(".")[0]
        if name in self.definitions and root in (name, "self", "cls", ""):
            return self._helper_asserts(name, depth)
        if root in self.imports and (module := self._test_module(self.imports[root])):
            original = self.imports[root].rpartition(".")[2] if root == name else name
            return module._helper_asserts(original, depth) if original in module.definitions else True
        is_inherited = _dotted(call) == f"self.{name}" and name not in ("subTest", "skipTest", "addCleanup")
        return is_inherited or _dotted(call).startswith("super.") or _CHECKING_NAME.search(name) is not None

    @cached_property
    def definitions(self) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = {}
        for node in self.source.all_statements:
            if isinstance(node, _Def):
                found.setdefault(node.name, []).extend(node.body)
            elif isinstance(node, ast.ClassDef):
                methods = (method for method in node.body if isinstance(method, _Def))
                found.setdefault(node.name, []).extend(line for method in methods for line in method.body)
        return found

    @cached_property
    def imports(self) -> dict[str, str]:
        return {
            alias.asname or alias.name: f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
            for node in self.source.all_statements
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }

    @cached_property
    def _aliases(self) -> dict[str, ast.expr]:
        assignments = (node for node in self.source.tree.body if isinstance(node, ast.Assign))
        return {_dotted(node.targets[0]): node.value for node in assignments}

    def _test_module(self, imported: str) -> "_Module | None":
        stems = (imported.replace(".", "/"), imported.rpartition(".")[0].replace(".", "/"))
        ends = tuple(f"/{stem}{end}" for stem in stems if stem for end in (".py", "/__init__.py"))
        path = next((path for path in self.project.test_files if f"/{path}".endswith(ends)), None)
        source = self.project.read(path) if path else None
        return _Module(source, self.project, set()) if isinstance(source, PythonFile) else None

    def _helper_asserts(self, name: str, depth: int) -> bool:
        if name not in self._helpers:
            self._helpers[name] = depth > _MAX_HELPER_DEPTH
            if depth <= _MAX_HELPER_DEPTH:
                test = WrittenTest(name, 0)
                _Body(self, test, self.definitions[name], [], depth + 1).read(self.definitions[name], None)
                self._helpers[name] = test.can_fail
        return self._helpers[name]

    def group(self, name: str, line: int, decorators: list[ast.expr], body: list[ast.stmt]) -> Iterator[WrittenTest]:
        group = WrittenTest(name, line, self._marks(decorators), can_fail=True)
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from self.group(node.name, node.lineno, node.decorator_list, node.body)
            elif isinstance(node, _Def) and _is_test(self.source.path, node):
                yield self._test(node)
            elif isinstance(node, _Def):
                # A skip in set-up code reaches tests that do not show it.
                if node.name.lower().startswith("setup") or "fixture" in _decorators(node):
                    group.skips += [skip for skip in self._skip_calls(node.body) if not skip.is_conditional]
            elif isinstance(node, ast.Assign) and _last_name(node.targets[0]) == "pytestmark":
                group.skips += self._marks(getattr(node.value, "elts", [node.value]))
            elif isinstance(node, ast.Assign) and _last_name(node.targets[0]) == "__test__":
                group.skips += [Skip(node.lineno, "__test__")] if _truth_of(node.value) is False else []
            else:
                group.skips += self._skip_calls([node])
        yield group

    def _test(self, node: _Def) -> WrittenTest:
        if _text_of(self.source, node) in self.shared:
            return WrittenTest(node.name, node.lineno, self._marks(node.decorator_list), can_fail=True)
        test = WrittenTest(node.name, node.lineno, [*self._marks(node.decorator_list), *self._skip_calls(node.body)])
        inner = _walk(node.decorator_list)
        for marks in (part.value for part in inner if isinstance(part, ast.keyword) and part.arg == "marks"):
            test.skips += [skip for skip in self._marks(getattr(marks, "elts", [marks])) if not skip.is_conditional]
        for decorator in node.decorator_list:
            is_table = isinstance(decorator, ast.Call) and _last_name(decorator) == "parametrize"
            if is_table and any(_truth_of(rows) is False for rows in getattr(decorator, "args", [])[1:2]):
                test.skips.append(Skip(decorator.lineno, "parametrize"))
        _Body(self, test, node.body, _parameter_names(node), 0).read(node.body, None)
        test.can_fail |= any(map(_CHECKING_NAME.search, _decorators(node)))
        if any(isinstance(part, ast.Call | ast.Import | ast.ImportFrom) for part in _walk(node.body)):
            remarks = self.source.comments(*self.source.extent_of(node))
            test.excuse_if_it_only_runs(f"{ast.get_docstring(node) or ''} {remarks}")
        return test

    def _marks(self, marks: list[ast.expr]) -> list[Skip]:
        skips = []
        for written in marks:
            mark = self._aliases.get(_dotted(written), written)
            name = self.imports.get(_dotted(mark), _dotted(mark)).rpartition(".")[2]
            if name in _SKIP_MARKS:
                given = [word.value for word in getattr(mark, "keywords", []) if word.arg == "condition"]
                condition = None if name == "skip" else next(iter([*getattr(mark, "args", []), *given]), None)
                is_text = isinstance(condition, ast.Constant) and isinstance(condition.value, str)
                is_conditional = condition is not None and (is_text or not _is_constant(condition))
                text = f"{name} {ast.unparse(condition) if condition else ''}"
                skips.append(Skip(written.lineno, text, is_conditional, is_inverted=name == "skipUnless"))
        return skips

    def _skip_calls(self, body: list[ast.stmt]) -> Iterator[Skip]:
        for statement in body:
            is_branch = isinstance(statement, ast.If) and _truth_of(statement.test) is None
            is_conditional = is_branch or not isinstance(statement, ast.Expr | ast.Raise | ast.If)
            for node in ast.walk(statement):
                if isinstance(node, ast.Call | ast.Raise):
                    name = _dotted(node if isinstance(node, ast.Call) else node.exc)
                    name = self.imports.get(name, name)
                    if _SKIP_CALL.fullmatch(name) and "." in name:
                        yield Skip(node.lineno, name, is_conditional or name.endswith("importorskip"))


class _Body:
    """Sorts the assertions of one body into its `WrittenTest`."""

    def __init__(
        self, module: _Module, test: WrittenTest, body: list[ast.stmt], fixtures: list[str], depth: int
    ) -> None:
        self.module, self.test, self.body, self.fixtures, self.depth = module, test, body, fixtures, depth
        nodes = _walk(body)
        self.uses: dict[str, list[ast.Name]] = {}
        for node in nodes:
            if isinstance(node, ast.Name):
                self.uses.setdefault(node.id, []).append(node)
        self.outer = {name for node in nodes if isinstance(node, ast.Nonlocal | ast.Global) for name in node.names}
        self.values = {
            _dotted(node.targets[0]): node.value
            for node in body
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and self._is_set_once(node)
        }

    def _is_set_once(self, node: ast.Assign) -> bool:
        name = _dotted(node.targets[0])
        stores = sum(not isinstance(use.ctx, ast.Load) for use in self.uses[name])
        is_mutable = any(isinstance(part, ast.List | ast.Dict | ast.Set) for part in ast.walk(node.value))
        return stores == 1 and not is_mutable and name not in self.outer and name not in self.fixtures

    def read(self, body: list[ast.stmt], defeat: Flaw | None) -> None:
        for node in body:
            self._statement(node, defeat)
            branch = node.body if isinstance(node, ast.If) and _truth_of(node.test) else [node]
            if isinstance(branch[-1], ast.Return | ast.Continue | ast.Break) and self.depth == 0:
                defeat = defeat or Flaw.UNREACHABLE

    def _statement(self, node: ast.stmt, defeat: Flaw | None) -> None:
        inner = defeat or self._defeat_by(node)
        if isinstance(node, ast.Assert):
            self._assertion(node.test, node.lineno, defeat)
        elif isinstance(node, ast.Raise) and not defeat:
            self.test.can_fail = True
        for field, value in ast.iter_fields(node):
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, ast.ExceptHandler | ast.match_case):
                    self.read(part.body, defeat)
                elif isinstance(part, ast.expr | ast.withitem) and not isinstance(node, ast.Assert):
                    self._calls(part, defeat)
            if field in ("body", "orelse", "finalbody"):
                self.read(value, inner if field == "body" else defeat)

    def _defeat_by(self, node: ast.stmt) -> Flaw | None:
        """What a compound statement does to the assertions in its body."""
        match node:
            case ast.If(test=test) | ast.While(test=test) | ast.For(iter=test) if _truth_of(test) is False:
                return Flaw.UNREACHABLE
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node in self.body and not node.decorator_list:
                return None if node.name in self.uses else Flaw.UNREACHABLE
            case ast.Try(handlers=handlers, orelse=[]) if any(map(_drops_assertions, handlers)):
                # With `else` it expects the failure; with these it tries again, or keeps the failure.
                return None if {"sleep", "append"} & set(map(_last_name, _walk(handlers))) else Flaw.CAUGHT
            case ast.With(items=[ast.withitem(context_expr=ast.Call(args=caught) as call), *_]):
                is_dropped = _last_name(call) == "suppress" and _CATCHES_ASSERTIONS & set(map(_last_name, caught))
                return Flaw.CAUGHT if is_dropped else None
        return None

    def _calls(self, expression: ast.AST, defeat: Flaw | None) -> None:
        for call in (part for part in ast.walk(expression) if isinstance(part, ast.Call)):
            if (claim := _asserted_by(call)) is not None:
                self._assertion(claim, call.lineno, defeat)
            elif defeat and re.match(r"assert|raises$", _last_name(call)):
                self.test.defeated.append((defeat, call.lineno))
            elif not self.test.can_fail and (not defeat or _last_name(call) == "fail"):
                self.test.can_fail = _dotted(call) in self.fixtures or self.module.may_assert(call, self.depth)

    def _assertion(self, claim: ast.expr, line: int, defeat: Flaw | None) -> None:
        false, tautology = _truth_of(claim) is False, _is_tautology(claim)
        constant = _is_constant(claim, self.values, sameness=not self.test.is_about_sameness)
        self.test.add_assertion(line, defeat, false=false, tautology=tautology, constant=constant)


def _drops_assertions(handler: ast.ExceptHandler) -> bool:
    parts = _walk(handler.body)
    passes_on = any(isinstance(part, ast.Raise | ast.Assert | ast.Assign) for part in parts)
    reports = passes_on or any(map(_CHECKING_NAME.search, map(_last_name, parts)))
    return bool(_caught_by(handler) & _CATCHES_ASSERTIONS) and not reports


# Proposing checks.


class _Environment:
    """How the project's own Python and its tools are started."""

    def __init__(self, folder: PackageFolder, top: PackageFolder) -> None:
        places = (folder, top)
        venvs = (
            one.path / name for one in places for name in (".venv", "venv", "env") if one.has(f"{name}/pyvenv.cfg")
        )
        self._venv = next(venvs, None)
        manager = next((run for one in places for lock, run in _MANAGERS.items() if one.has(lock)), "")
        if not manager and folder.table("pyproject.toml", "tool", "poetry"):
            manager = _MANAGERS["poetry.lock"]
        # A virtual environment is the quicker way in, and holds the extras that the person chose to install.
        self._manager = "" if self._venv else manager
        self._declared = "\n".join(_dependencies(one) for one in places)
        self._optional = _optional_packages(folder)
        if self._venv:
            self.python = shlex.quote(os.path.relpath(self._venv / "bin" / "python", folder.path))
        elif manager:
            self.python = f"{manager} python"
        else:
            self.python = "python" if shutil.which("python") else "python3"

    def declares(self, tool: str) -> bool:
        return self._has(tool) or re.search(rf"(?im)(^\s*|[\"']){tool}\b", self._declared) is not None

    def lacks(self, tool: str) -> bool:
        """Known only where the environment has been made."""
        return self._venv is not None and not self._has(tool)

    def command(self, tool: str) -> str | None:
        """None if the tool is not at hand, as when only pre-commit installs it."""
        if self._has(tool):
            return f"{self.python} -m {tool}"
        if self._manager and self.declares(tool) and tool not in self._optional:
            return f"{self._manager} {tool}"
        found = shutil.which(tool)
        # A type checker from elsewhere does not see the project's packages, and reports every import of them.
        is_beside_python = (
            found and not self._venv and Path(found).parent == Path(shutil.which(self.python) or "").parent
        )
        return tool if found and (is_beside_python or tool not in ("mypy", "pyright")) else None

    def _has(self, tool: str) -> bool:
        return self._venv is not None and (self._venv / "bin" / tool).exists()


def _optional_packages(folder: PackageFolder) -> set[str]:
    """Those of extras and groups, which a manager does not install unless it is asked."""
    groups = folder.table("pyproject.toml", "dependency-groups")
    chosen = folder.data("pyproject.toml", "tool", "uv", "default-groups") or ["dev"]
    usual = list(groups) if chosen == "all" or not folder.has("uv.lock") else re.findall(r"[\w-]+", str(chosen))
    for name in usual:
        usual += [each for each in re.findall(r"include-group': '([\w-]+)", str(groups.get(name))) if each not in usual]
    installed = [*map(groups.get, usual), folder.data("pyproject.toml", "tool", "uv", "dev-dependencies")]
    listed = [groups, folder.table("pyproject.toml", "project", "optional-dependencies")]
    return set(re.findall(r"'([\w-]+)", str(listed))) - set(re.findall(r"'([\w-]+)", str(installed)))


def _dependencies(folder: PackageFolder) -> str:
    lists = [path.relative_to(folder.path) for path in folder.path.glob("*requirements*.txt")]
    lists += [path.relative_to(folder.path) for path in folder.path.glob("requirements/*.txt")]
    return "\n".join(folder.text(str(name)) for name in ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *lists))


def _requires(package: PackageFolder, other: PackageFolder) -> bool:
    name = other.data("pyproject.toml", "project", "name")
    if other == package or not isinstance(name, str):
        return False
    spelling = "[-_.]".join(map(re.escape, re.split("[-_.]", name)))
    return re.search(rf"(?im)(^|[\"']){spelling}(?![\w.-])", _dependencies(package)) is not None


def _uses_pytest_settings(folder: PackageFolder) -> bool:
    return (
        folder.has("pytest.ini", "conftest.py")
        or "pytest" in folder.table("pyproject.toml", "tool")
        or "[tool:pytest]" in folder.text("setup.cfg")
        or "[pytest]" in folder.text("tox.ini")
    )


def _covers(top: PackageFolder, package: PackageFolder) -> bool:
    """Whether pytest, started at the top, collects the package's tests."""
    listed = top.strings("pyproject.toml", "tool", "pytest", "ini_options", "testpaths")
    return not listed or any(path.split("/")[0] == package.name.split("/")[0] for path in listed)


def _test_files(folder: PackageFolder, leaving_out: list[PackageFolder]) -> list[tuple[PackageFolder, str]]:
    places = (folder, *folder.descendants())
    own = (place for place in places if not any(place.path.is_relative_to(package.path) for package in leaving_out))
    files = ((place, path.name) for place in own for glob in _TEST_FILES for path in sorted(place.path.glob(glob)))
    return list(islice(files, _SAMPLED_TESTS))


def _tests(folder: PackageFolder, environment: _Environment, also: list[str]) -> list[Check]:
    files, is_set_up = _test_files(folder, []), _uses_pytest_settings(folder)
    sources = [place.text(name) for place, name in files]
    needs_pytest = any(map(_NEEDS_PYTEST.search, sources))
    has_cases = any(re.search(r"TestCase|\bunittest\b|django", text) for text in sources)
    can_do_without = has_cases and not needs_pytest
    wants_pytest = (is_set_up or environment.declares("pytest")) and not (
        can_do_without and environment.lacks("pytest")
    )
    wants_pytest |= len(_discovery_starts(folder, files)) > 1 and environment.command("pytest") is not None
    is_django = environment.declares("django") or folder.has("manage.py") or any("django" in text for text in sources)
    django = _django_command(folder, environment.python) if is_django else None
    pytest = f"{environment.python} -m pytest -q --junitxml={{junit}}"
    # Django's tests cannot run under pytest unless something gives it their settings.
    if django and not needs_pytest and not (wants_pytest and _pytest_sets_up_django(folder)):
        run = django
    elif not files and not is_set_up:
        return []
    elif can_do_without and not wants_pytest:
        run = _unittest_command(folder, environment, files)
    elif is_django and not _pytest_sets_up_django(folder) and (settings := _django_settings(folder)):
        run = f"DJANGO_SETTINGS_MODULE={settings} {pytest}"
    else:
        run = pytest
    return [folder.check("tests", "unit", run, also)]


def _discovery_starts(folder: PackageFolder, files: list[tuple[PackageFolder, str]]) -> Counter[str]:
    """The folders from which unittest finds the files, since it enters only packages."""
    starts: Counter[str] = Counter()
    for place, _ in files:
        above = (path for path in (place.path, *place.path.parents) if not (path / "__init__.py").exists())
        start = next(above, folder.path)
        starts[start.relative_to(folder.path).as_posix() if start.is_relative_to(folder.path) else "."] += 1
    return starts


def _unittest_command(folder: PackageFolder, environment: _Environment, files: list[tuple[PackageFolder, str]]) -> str:
    start = _discovery_starts(folder, files).most_common(1)[0][0]
    options = "" if start == "." else f" -s {shlex.quote(start)}"
    if not all(name.startswith("test") for _, name in files):
        options += " -p '*test*.py'"
    # The code is in `src/`, and perhaps not installed.
    source = "PYTHONPATH=src " if folder.has("src/*.py", "src/*/__init__.py") and start != "src" else ""
    return f"{source}{environment.python} -m unittest{options and ' discover'}{options}"


def _pytest_sets_up_django(folder: PackageFolder) -> bool:
    sections = (
        str(folder.table("pyproject.toml", "tool", "pytest")),
        folder.text("pytest.ini"),
        *(
            re.split(r"\[(?:tool:)?pytest\]|\Z", folder.text(name))[1].partition("\n[")[0]
            for name in ("setup.cfg", "tox.ini")
        ),
        *(one.text("conftest.py") for one in (folder, *folder.descendants(2))),
    )
    return any(re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure|django\.setup", text) for text in sections)


def _django_command(folder: PackageFolder, python: str) -> str | None:
    """A site has `manage.py`. A library has a script of its own, or only settings for its tests."""
    scripts = (name for name in _DJANGO_SCRIPTS if "django" in folder.text(name) and "pytest" not in folder.text(name))
    if script := next(scripts, None):
        return f"{'PYTHONPATH=. ' * ('/' in script)}{python} {script}"
    if folder.has("manage.py"):
        return f"{python} manage.py test"
    if settings := _django_settings(folder):
        return f"{python} -m django test --settings={settings}"
    inner = next((one for one in folder.children() if one.has("manage.py") and "test" in one.path.name), None)
    start = shlex.quote(inner.path.name) if inner else None
    return start and f"PYTHONPATH=. {python} {start}/manage.py test {start}"


def _django_settings(folder: PackageFolder) -> str | None:
    """The module that the project's own scripts name, if it is here; else one of the usual ones."""
    workflows = (str(path.relative_to(folder.path)) for path in sorted(folder.path.glob(".github/workflows/*.y*ml")))
    text = "\n".join(map(folder.text, ("tox.ini", "pyproject.toml", "Makefile", "justfile", "noxfile.py", *workflows)))
    named = [name.replace(".", "/") for name in _NAMES_DJANGO_SETTINGS.findall(text)]
    patterns = [*(name + end for name in named for end in (".py", "/__init__.py")), *_DJANGO_SETTINGS]
    files = (path.relative_to(folder.path) for pattern in patterns for path in sorted(folder.path.glob(pattern)))
    modules = (".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in files)
    return next((name for name in modules if re.fullmatch(r"(?a)\w[\w.]*", name)), None)


def _linters(folder: PackageFolder, environment: _Environment, also: list[str]) -> list[Check]:
    tools, setup = folder.table("pyproject.toml", "tool"), folder.text("setup.cfg") + folder.text("tox.ini")
    mypy_settings = folder.text("mypy.ini") + folder.text(".mypy.ini") + setup.partition("[mypy]")[2]
    targeted = {"files", "packages", "modules"} & folder.table("pyproject.toml", "tool", "mypy").keys()
    targeted |= set(re.findall(r"(?m)^(files|packages|modules)\s*=", mypy_settings))
    # `--no-fix`, since the project's settings may ask ruff to rewrite files.
    candidates = (
        ("ruff", "ruff" in tools or folder.has("ruff.toml", ".ruff.toml"), " check --no-fix --output-format concise"),
        ("flake8", "[flake8]" in setup or folder.has(".flake8"), " --extend-exclude .venv,venv"),
        ("mypy", "mypy" in tools or mypy_settings, "" if targeted else " src" if folder.has("src") else " ."),
        ("pyright", "pyright" in tools or folder.has("pyrightconfig.json"), ""),
    )
    return [
        folder.check(tool, "static", command + arguments, also)
        for tool, configured, arguments in candidates
        if configured and (command := environment.command(tool))
    ]


LANGUAGE = Python()
