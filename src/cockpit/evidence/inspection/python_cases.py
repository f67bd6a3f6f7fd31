"""Read pytest and unittest tests from the syntax tree."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from cockpit.evidence.inspection.cases import CHECKING_NAME, Skip, WrittenTest
from cockpit.evidence.inspection.file_edits import FileEdits
from cockpit.evidence.inspection.functions import PythonFunction, dotted, extent_of, last_name, parameter_names
from cockpit.evidence.inspection.problems import ALWAYS_TRUE, ASSERTION_CAUGHT, UNREACHABLE, Problem
from cockpit.evidence.inspection.python_truth import asserted_by, is_constant, is_tautology, truth_of
from cockpit.evidence.inspection.source_file import SourceFile

_SKIP_MARKS = {"skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure"}
_SKIP_CALL = re.compile(r"(?:pytest\.)?(?:skip|xfail|importorskip|skip\.Exception)|\w+\.skipTest|(?:\w+\.)*SkipTest")
_CATCHES_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}
_NOT_TESTS = {"fixture", "property", "contextmanager"}
_NAMED_AS_TEST = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$")
_MAX_HELPER_DEPTH = 4


def python_cases(listing: SourceFile, edits: FileEdits, other: SourceFile) -> Iterator[WrittenTest]:
    """`other` is the file on the other side of the change. The bodies of tests that it shares are not read."""
    shared = {_source(other, node) for node in _functions(other.tree.body)}
    return _Module(listing, edits, shared).cases()


def is_test(path: str, node: PythonFunction) -> bool:
    """Outside the files that are named as tests, a `test_data` that returns something is a helper."""
    is_helper = isinstance(node.body[-1], ast.Return) and not _NAMED_AS_TEST.search(path)
    is_set_up = _NOT_TESTS.intersection(map(last_name, node.decorator_list))
    return node.name.startswith("test") and not (is_helper or is_set_up)


def _functions(body: list[ast.stmt]) -> Iterator[PythonFunction]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body)
        elif isinstance(node, PythonFunction):
            yield node


def _source(listing: SourceFile, node: PythonFunction) -> str:
    first = min(part.lineno for part in (node, *node.decorator_list))
    return "\n".join(listing.lines[first - 1 : node.end_lineno])


class _Module:
    def __init__(self, listing: SourceFile, edits: FileEdits, shared: set[str]) -> None:
        self.listing = listing
        self.edits = edits
        self.shared = shared
        self._helpers: dict[str, bool] = {}

    def cases(self) -> Iterator[WrittenTest]:
        yield from self._group(PurePosixPath(self.listing.path).name, 1, [], self.listing.tree.body)

    def may_assert(self, call: ast.Call, depth: int) -> bool:
        """Whether the call leads to an assertion. A helper that can be read is judged by its body, not its name."""
        name, root = last_name(call), dotted(call).partition(".")[0]
        if name in self.definitions and root in (name, "self", "cls", ""):
            return self._helper_asserts(name, depth)
        if root in self.imports and (module := self._test_module(self.imports[root])):
            original = self.imports[root].rpartition(".")[2] if root == name else name
            return module._helper_asserts(original, depth) if original in module.definitions else True
        is_inherited = dotted(call) == f"self.{name}" and name not in ("subTest", "skipTest", "addCleanup")
        return is_inherited or dotted(call).startswith("super.") or CHECKING_NAME.search(name) is not None

    @cached_property
    def definitions(self) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = {}
        for node in self.listing.statements:
            if isinstance(node, PythonFunction):
                found.setdefault(node.name, []).extend(node.body)
            elif isinstance(node, ast.ClassDef):
                methods = (method for method in node.body if isinstance(method, PythonFunction))
                found.setdefault(node.name, []).extend(line for method in methods for line in method.body)
        return found

    @cached_property
    def imports(self) -> dict[str, str]:
        return {
            alias.asname or alias.name: f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
            for node in self.listing.statements
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }

    @cached_property
    def _aliases(self) -> dict[str, ast.expr]:
        assignments = (node for node in self.listing.tree.body if isinstance(node, ast.Assign))
        return {dotted(node.targets[0]): node.value for node in assignments}

    def _test_module(self, imported: str) -> "_Module | None":
        stems = (imported.replace(".", "/"), imported.rpartition(".")[0].replace(".", "/"))
        ends = tuple(f"/{stem}{end}" for stem in stems if stem for end in (".py", "/__init__.py"))
        path = next((path for path in self.edits.test_files if f"/{path}".endswith(ends)), None)
        return _Module(self.edits.read(path), self.edits, set()) if path else None

    def _helper_asserts(self, name: str, depth: int) -> bool:
        if name not in self._helpers:
            self._helpers[name] = depth > _MAX_HELPER_DEPTH
            if depth <= _MAX_HELPER_DEPTH:
                case = WrittenTest(name, 0)
                _Body(self, case, self.definitions[name], [], depth + 1).read()
                self._helpers[name] = case.can_fail
        return self._helpers[name]

    def _group(self, name: str, line: int, decorators: list[ast.expr], body: list[ast.stmt]) -> Iterator[WrittenTest]:
        group = WrittenTest(name, line, self._marks(decorators), can_fail=True)
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from self._group(node.name, node.lineno, node.decorator_list, node.body)
            elif isinstance(node, PythonFunction):
                if is_test(self.listing.path, node):
                    yield self._test(node)
                else:
                    group.skips += [skip for skip in self._skip_calls(node.body) if _skips_all(node, skip)]
            elif isinstance(node, ast.Assign) and last_name(node.targets[0]) == "pytestmark":
                group.skips += self._marks(getattr(node.value, "elts", [node.value]))
            elif isinstance(node, ast.Assign) and last_name(node.targets[0]) == "__test__":
                group.skips += [Skip(node.lineno, "__test__")] if truth_of(node.value) is False else []
            else:
                group.skips += self._skip_calls([node])
        yield group

    def _test(self, node: PythonFunction) -> WrittenTest:
        if _source(self.listing, node) in self.shared:
            return WrittenTest(node.name, node.lineno, self._marks(node.decorator_list), can_fail=True)
        case = WrittenTest(node.name, node.lineno, [*self._marks(node.decorator_list), *self._skip_calls(node.body)])
        inner = (part for decorator in node.decorator_list for part in ast.walk(decorator))
        for marks in (part.value for part in inner if isinstance(part, ast.keyword) and part.arg == "marks"):
            case.skips += [skip for skip in self._marks(getattr(marks, "elts", [marks])) if not skip.is_conditional]
        for decorator in node.decorator_list:
            is_table = isinstance(decorator, ast.Call) and last_name(decorator) == "parametrize"
            if is_table and any(truth_of(rows) is False for rows in getattr(decorator, "args", [])[1:2]):
                case.skips.append(Skip(decorator.lineno, "parametrize"))
        _Body(self, case, node.body, parameter_names(node), 0).read()
        case.can_fail |= any(CHECKING_NAME.search(last_name(decorator)) for decorator in node.decorator_list)
        if any(
            isinstance(part, ast.Call | ast.Import | ast.ImportFrom) for line in node.body for part in ast.walk(line)
        ):
            remarks = self.listing.comments(*extent_of(self.listing, node))
            case.excuse_if_it_only_runs(f"{ast.get_docstring(node) or ''} {remarks}")
        return case

    def _marks(self, marks: list[ast.expr]) -> list[Skip]:
        skips = []
        for written in marks:
            mark = self._aliases.get(dotted(written), written)
            name = self.imports.get(dotted(mark), dotted(mark)).rpartition(".")[2]
            if name in _SKIP_MARKS:
                given = [word.value for word in getattr(mark, "keywords", []) if word.arg == "condition"]
                condition = None if name == "skip" else next(iter([*getattr(mark, "args", []), *given]), None)
                is_text = isinstance(condition, ast.Constant) and isinstance(condition.value, str)
                is_conditional = condition is not None and (is_text or not is_constant(condition))
                text = f"{name} {ast.unparse(condition) if condition else ''}"
                skips.append(Skip(written.lineno, text, is_conditional))
        return skips

    def _skip_calls(self, body: list[ast.stmt]) -> Iterator[Skip]:
        for statement in body:
            is_branch = isinstance(statement, ast.If) and truth_of(statement.test) is None
            is_conditional = is_branch or not isinstance(statement, ast.Expr | ast.Raise | ast.If)
            for node in ast.walk(statement):
                if isinstance(node, ast.Call | ast.Raise):
                    name = dotted(node if isinstance(node, ast.Call) else node.exc)
                    name = self.imports.get(name, name)
                    if _SKIP_CALL.fullmatch(name) and "." in name:
                        yield Skip(node.lineno, name, is_conditional or name.endswith("importorskip"))


def _skips_all(helper: PythonFunction, skip: Skip) -> bool:
    """A skip in set-up code reaches tests that do not show it."""
    is_set_up = helper.name.lower().startswith("setup") or "fixture" in map(last_name, helper.decorator_list)
    return is_set_up and not skip.is_conditional


class _Body:
    """Sorts the assertions of one body into its `WrittenTest`."""

    def __init__(
        self, module: _Module, case: WrittenTest, body: list[ast.stmt], fixtures: list[str], depth: int
    ) -> None:
        self.module, self.case, self.body, self.fixtures, self.depth = module, case, body, fixtures, depth
        nodes = [node for statement in body for node in ast.walk(statement)]
        self.uses: dict[str, list[ast.Name]] = {}
        for node in nodes:
            if isinstance(node, ast.Name):
                self.uses.setdefault(node.id, []).append(node)
        self.outer = {name for node in nodes if isinstance(node, ast.Nonlocal | ast.Global) for name in node.names}
        self.values = {
            dotted(node.targets[0]): node.value
            for node in body
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name) and self._is_set_once(node)
        }

    def read(self) -> None:
        self._block(self.body, None)

    def _is_set_once(self, node: ast.Assign) -> bool:
        name = dotted(node.targets[0])
        stores = sum(not isinstance(use.ctx, ast.Load) for use in self.uses[name])
        is_mutable = any(isinstance(part, ast.List | ast.Dict | ast.Set) for part in ast.walk(node.value))
        return stores == 1 and not is_mutable and name not in self.outer and name not in self.fixtures

    def _block(self, body: list[ast.stmt], defeat: Problem | None) -> None:
        for node in body:
            self._statement(node, defeat)
            branch = node.body if isinstance(node, ast.If) and truth_of(node.test) else [node]
            if isinstance(branch[-1], ast.Return | ast.Continue | ast.Break) and self.depth == 0:
                defeat = defeat or UNREACHABLE

    def _statement(self, node: ast.stmt, defeat: Problem | None) -> None:
        inner = defeat or self._defeat_by(node)
        if isinstance(node, ast.Assert):
            self._assertion(node.test, node.lineno, defeat)
        elif isinstance(node, ast.Raise) and not defeat:
            self.case.can_fail = True
        for field, value in ast.iter_fields(node):
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, ast.ExceptHandler | ast.match_case):
                    self._block(part.body, defeat)
                elif isinstance(part, ast.expr | ast.withitem) and not isinstance(node, ast.Assert):
                    self._calls(part, defeat)
            if field in ("body", "orelse", "finalbody"):
                self._block(value, inner if field == "body" else defeat)

    def _defeat_by(self, node: ast.stmt) -> Problem | None:
        """What a compound statement does to the assertions in its body."""
        match node:
            case ast.If(test=test) | ast.While(test=test) | ast.For(iter=test) if truth_of(test) is False:
                return UNREACHABLE
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node in self.body and not node.decorator_list:
                return None if node.name in self.uses else UNREACHABLE
            case ast.Try(handlers=handlers) if any(map(_drops_assertions, handlers)) and not self._retries(node):
                return ASSERTION_CAUGHT
            case ast.With(items=[ast.withitem(context_expr=ast.Call(args=caught) as call), *_]):
                is_dropped = last_name(call) == "suppress" and _CATCHES_ASSERTIONS & set(map(last_name, caught))
                return ASSERTION_CAUGHT if is_dropped else None
        return None

    def _retries(self, node: ast.Try) -> bool:
        """It expects the failure, keeps it, or tries again."""
        after = (part for handler in node.handlers for line in handler.body for part in ast.walk(line))
        return bool(node.orelse) or any(last_name(part) in ("sleep", "append") for part in after)

    def _calls(self, expression: ast.AST, defeat: Problem | None) -> None:
        for call in ast.walk(expression):
            if not isinstance(call, ast.Call):
                continue
            if (claim := asserted_by(call)) is not None:
                self._assertion(claim, call.lineno, defeat)
            elif defeat or not self.case.can_fail:
                is_fixture = dotted(call) in self.fixtures
                if defeat and re.match(r"assert|raises$", last_name(call)):
                    self.case.defeated.append((defeat, call.lineno))
                elif not defeat or last_name(call) == "fail":
                    self.case.can_fail |= is_fixture or self.module.may_assert(call, self.depth)

    def _assertion(self, claim: ast.expr, line: int, defeat: Problem | None) -> None:
        if truth_of(claim) is False:  # it marks a place that must not be reached
            self.case.can_fail |= defeat is None
        elif is_tautology(claim):
            self.case.defeated.append((ALWAYS_TRUE, line))
        elif is_constant(claim, self.values, sameness=not self.case.is_about_sameness):
            self.case.hollow.append(line)
        elif defeat:
            self.case.defeated.append((defeat, line))
        else:
            self.case.can_fail = True


def _drops_assertions(handler: ast.ExceptHandler) -> bool:
    caught = set(map(last_name, getattr(handler.type, "elts", [handler.type]))) if handler.type else {"Exception"}
    parts = [part for line in handler.body for part in ast.walk(line)]
    reports = any(
        isinstance(part, ast.Raise | ast.Assert | ast.Assign) or CHECKING_NAME.search(last_name(part)) for part in parts
    )
    return bool(caught & _CATCHES_ASSERTIONS) and not reports
