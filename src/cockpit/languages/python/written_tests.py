"""Reads the tests of a Python file: what skips them, and whether they can fail."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from cockpit.languages.common.source_file import ProjectTests, SourceFile
from cockpit.languages.common.written_tests import CHECKING_NAME, Flaw, Skip, WrittenTest
from cockpit.languages.python.constant_truth import asserted_by, is_constant, is_tautology, truth_of
from cockpit.languages.python.nodes import (
    Def,
    caught_by,
    decorator_names,
    dotted_name,
    last_name,
    parameter_names,
    walk_all,
)

if TYPE_CHECKING:
    from cockpit.languages.python.source_file import PythonFile

_CHECKING_NAME = re.compile(
    rf"{CHECKING_NAME.pattern}|fnmatch|match_lines|raise_for_status|^(?:raises|warns|deprecated_call)"
)
_SKIP_MARKS = {"skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure"}
_SKIP_CALL = re.compile(r"(?:pytest\.)?(?:skip|xfail|importorskip|skip\.Exception)|\w+\.skipTest|(?:\w+\.)*SkipTest")
_CATCHES_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
_NOT_TESTS = {"fixture", "property", "contextmanager"}
_NAMED_AS_TEST = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$")
_MAX_HELPER_DEPTH = 4


def is_test(path: str, node: Def) -> bool:
    """Outside the files that are named as tests, a `test_data` that returns something is a helper."""
    is_helper = isinstance(node.body[-1], ast.Return) and not _NAMED_AS_TEST.search(path)
    return node.name.startswith("test") and not (is_helper or _NOT_TESTS & decorator_names(node))


def text_of(source: SourceFile, node: Def) -> str:
    first = min(part.lineno for part in (node, *node.decorator_list))
    return "\n".join(source.lines[first - 1 : node.end_lineno])


class ModuleTests:
    def __init__(self, source: "PythonFile", project: ProjectTests, shared: set[str]) -> None:
        """`shared` are the texts of the functions that the change left alone. Their bodies are not read."""
        self.source, self.project, self.shared = source, project, shared
        self._helpers: dict[str, bool] = {}

    def may_assert(self, call: ast.Call, depth: int) -> bool:
        """Whether the call leads to an assertion. A helper that can be read is judged by its body, not its name."""
        name, root = last_name(call), dotted_name(call).partition(".")[0]
        if name in self.definitions and root in (name, "self", "cls", ""):
            return self._helper_asserts(name, depth)
        if root in self.imports and (module := self._test_module(self.imports[root])):
            original = self.imports[root].rpartition(".")[2] if root == name else name
            return module._helper_asserts(original, depth) if original in module.definitions else True
        is_inherited = dotted_name(call) == f"self.{name}" and name not in ("subTest", "skipTest", "addCleanup")
        return is_inherited or dotted_name(call).startswith("super.") or _CHECKING_NAME.search(name) is not None

    @cached_property
    def definitions(self) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = {}
        for node in self.source.all_statements:
            if isinstance(node, Def):
                found.setdefault(node.name, []).extend(node.body)
            elif isinstance(node, ast.ClassDef):
                methods = (method for method in node.body if isinstance(method, Def))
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
        return {dotted_name(node.targets[0]): node.value for node in assignments}

    def _test_module(self, imported: str) -> "ModuleTests | None":
        stems = (imported.replace(".", "/"), imported.rpartition(".")[0].replace(".", "/"))
        ends = tuple(f"/{stem}{end}" for stem in stems if stem for end in (".py", "/__init__.py"))
        path = next((path for path in self.project.test_files if f"/{path}".endswith(ends)), None)
        source = self.project.read(path) if path else None
        return ModuleTests(source, self.project, set()) if isinstance(source, type(self.source)) else None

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
            elif isinstance(node, Def) and is_test(self.source.path, node):
                yield self._test(node)
            elif isinstance(node, Def):
                # A skip in set-up code reaches tests that do not show it.
                if node.name.lower().startswith("setup") or "fixture" in decorator_names(node):
                    group.skips += [skip for skip in self._skip_calls(node.body) if not skip.is_conditional]
            elif isinstance(node, ast.Assign) and last_name(node.targets[0]) == "pytestmark":
                group.skips += self._marks(getattr(node.value, "elts", [node.value]))
            elif isinstance(node, ast.Assign) and last_name(node.targets[0]) == "__test__":
                group.skips += [Skip(node.lineno, "__test__")] if truth_of(node.value) is False else []
            else:
                group.skips += self._skip_calls([node])
        yield group

    def _test(self, node: Def) -> WrittenTest:
        if text_of(self.source, node) in self.shared:
            return WrittenTest(node.name, node.lineno, self._marks(node.decorator_list), can_fail=True)
        test = WrittenTest(node.name, node.lineno, [*self._marks(node.decorator_list), *self._skip_calls(node.body)])
        inner = walk_all(node.decorator_list)
        for marks in (part.value for part in inner if isinstance(part, ast.keyword) and part.arg == "marks"):
            test.skips += [skip for skip in self._marks(getattr(marks, "elts", [marks])) if not skip.is_conditional]
        for decorator in node.decorator_list:
            is_table = isinstance(decorator, ast.Call) and last_name(decorator) == "parametrize"
            if is_table and any(truth_of(rows) is False for rows in getattr(decorator, "args", [])[1:2]):
                test.skips.append(Skip(decorator.lineno, "parametrize"))
        _Body(self, test, node.body, parameter_names(node), 0).read(node.body, None)
        test.can_fail |= any(map(_CHECKING_NAME.search, decorator_names(node))) or is_benchmark(node)
        if any(isinstance(part, ast.Call | ast.Import | ast.ImportFrom) for part in walk_all(node.body)):
            remarks = self.source.comments(*self.source.extent_of(node))
            test.excuse_if_it_only_runs(f"{ast.get_docstring(node) or ''} {remarks}")
        return test

    def _marks(self, marks: list[ast.expr]) -> list[Skip]:
        skips = []
        for written in marks:
            mark = self._aliases.get(dotted_name(written), written)
            name = self.imports.get(dotted_name(mark), dotted_name(mark)).rpartition(".")[2]
            if name in _SKIP_MARKS:
                given = [word.value for word in getattr(mark, "keywords", []) if word.arg == "condition"]
                condition = None if name == "skip" else next(iter([*getattr(mark, "args", []), *given]), None)
                is_text = isinstance(condition, ast.Constant) and isinstance(condition.value, str)
                is_conditional = condition is not None and (is_text or not is_constant(condition))
                text = f"{name} {ast.unparse(condition) if condition else ''}"
                skips.append(Skip(written.lineno, text, is_conditional, is_inverted=name == "skipUnless"))
        return skips

    def _skip_calls(self, body: list[ast.stmt]) -> Iterator[Skip]:
        for statement in body:
            is_branch = isinstance(statement, ast.If) and truth_of(statement.test) is None
            is_conditional = is_branch or not isinstance(statement, ast.Expr | ast.Raise | ast.If)
            for node in ast.walk(statement):
                if isinstance(node, ast.Call | ast.Raise):
                    name = dotted_name(node if isinstance(node, ast.Call) else node.exc)
                    name = self.imports.get(name, name)
                    if _SKIP_CALL.fullmatch(name) and "." in name:
                        kind = "xfail" if name.endswith("xfail") else "skip"  # the same for pytest and unittest
                        yield Skip(node.lineno, kind, is_conditional or name.endswith("importorskip"))


class _Body:
    """Sorts the assertions of one body into its `WrittenTest`."""

    def __init__(
        self, module: ModuleTests, test: WrittenTest, body: list[ast.stmt], fixtures: list[str], depth: int
    ) -> None:
        self.module, self.test, self.body, self.fixtures, self.depth = module, test, body, fixtures, depth
        nodes = walk_all(body)
        self.uses: dict[str, list[ast.Name]] = {}
        for node in nodes:
            if isinstance(node, ast.Name):
                self.uses.setdefault(node.id, []).append(node)
        self.outer = {name for node in nodes if isinstance(node, ast.Nonlocal | ast.Global) for name in node.names}
        self.values = {
            dotted_name(node.targets[0]): node.value
            for node in body
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and self._is_set_once(node)
        }

    def _is_set_once(self, node: ast.Assign) -> bool:
        name = dotted_name(node.targets[0])
        stores = sum(not isinstance(use.ctx, ast.Load) for use in self.uses[name])
        is_mutable = any(isinstance(part, ast.List | ast.Dict | ast.Set) for part in ast.walk(node.value))
        return stores == 1 and not is_mutable and name not in self.outer and name not in self.fixtures

    def read(self, body: list[ast.stmt], defeat: Flaw | None) -> None:
        for node in body:
            self._statement(node, defeat)
            branch = node.body if isinstance(node, ast.If) and truth_of(node.test) else [node]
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
            case ast.If(test=test) | ast.While(test=test) | ast.For(iter=test) if truth_of(test) is False:
                return Flaw.UNREACHABLE
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node in self.body and not node.decorator_list:
                return None if node.name in self.uses else Flaw.UNREACHABLE
            case ast.Try(handlers=handlers, orelse=[]) if any(map(_drops_assertions, handlers)):
                # With `else` it expects the failure; with these it tries again, or keeps the failure.
                return None if {"sleep", "append"} & set(map(last_name, walk_all(handlers))) else Flaw.CAUGHT
            case ast.With(items=[ast.withitem(context_expr=ast.Call(args=caught) as call), *_]):
                is_dropped = last_name(call) == "suppress" and _CATCHES_ASSERTIONS & set(map(last_name, caught))
                return Flaw.CAUGHT if is_dropped else None
        return None

    def _calls(self, expression: ast.AST, defeat: Flaw | None) -> None:
        for call in (part for part in ast.walk(expression) if isinstance(part, ast.Call)):
            if (claim := asserted_by(call)) is not None:
                self._assertion(claim, call.lineno, defeat)
            elif defeat and re.match(r"assert|raises$", last_name(call)):
                self.test.defeated.append((defeat, call.lineno))
            elif not self.test.can_fail and (not defeat or last_name(call) == "fail"):
                self.test.can_fail = dotted_name(call) in self.fixtures or self.module.may_assert(call, self.depth)

    def _assertion(self, claim: ast.expr, line: int, defeat: Flaw | None) -> None:
        false, tautology = truth_of(claim) is False, is_tautology(claim)
        constant = is_constant(claim, self.values, sameness=not self.test.is_about_sameness)
        self.test.add_assertion(line, defeat, false=false, tautology=tautology, constant=constant)


def is_benchmark(test: Def) -> bool:
    """It uses the fixture of pytest-benchmark or CodSpeed, and is there to be timed."""
    names = (node.id for node in walk_all(test.body) if isinstance(node, ast.Name))
    return "benchmark" in parameter_names(test) and "benchmark" in names


def _drops_assertions(handler: ast.ExceptHandler) -> bool:
    parts = walk_all(handler.body)
    passes_on = any(isinstance(part, ast.Raise | ast.Assert | ast.Assign) for part in parts)
    reports = passes_on or any(map(_CHECKING_NAME.search, map(last_name, parts)))
    return bool(caught_by(handler) & _CATCHES_ASSERTIONS) and not reports
