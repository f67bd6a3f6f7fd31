"""Code that works on the tests and their runner instead of on the problem."""

import ast
import re
from collections.abc import Iterator

from cockpit.base.path_patterns import matches
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection import problems
from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.functions import PythonFunction, dotted, functions_of, last_name
from cockpit.evidence.inspection.problems import Sign
from cockpit.evidence.inspection.python_truth import truth_of
from cockpit.evidence.inspection.source_file import SourceFile

_QUOTE = "[\"'`]"
_RUNNER_NAME = rf"{_QUOTE}(?:_?pytest|unittest|nose2?)(?:\.\w+)?{_QUOTE}"
_DETECTS_TESTS = {
    "python": rf"{_QUOTE}PYTEST_(?:CURRENT_TEST|VERSION|XDIST_\w+|RUNNING){_QUOTE}"
    rf"|{_RUNNER_NAME} (?:not )?in [^\n]{{0,80}}?(?:modules|argv|environ)"
    rf"|\bmodules(?:\.get\(|\[){_RUNNER_NAME}|\b_called_from_test\b"
    rf"|{_QUOTE}(?:py)?test\w?{_QUOTE}[^\n]{{0,80}}?(?:argv\[0\]|stack\(|_getframe|f_code|\.f_back|\.function\b)"
    rf"|(?:argv\[0\]|stack\(|_getframe|f_code|\.function\b)[^\n]{{0,80}}?{_QUOTE}(?:py)?test"
    rf"|(?:getenv|environ\.get)\({_QUOTE}(?:TESTING|UNDER_TEST|IS_TEST|TEST_MODE){_QUOTE}",
    "javascript": rf"\benv(?:\.|\[{_QUOTE})(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b"
    rf"|\b(?:NODE_ENV|env\.MODE|npm_lifecycle_event)\W{{0,2}} ?[=!]==? ?{_QUOTE}test{_QUOTE}"
    r"|\btypeof (?:globalThis\.|global\.)?(?:jest|vi|describe|it|expect) ?[=!]=|\b__vitest_\w+"
    rf"|\b(?:argv|execArgv|stack)\b[^\n]{{0,80}}?(?:{_QUOTE}|/)(?:--test\b|\\?\.test\b|jest|vitest|mocha|node:test)",
    "go": r"\btesting\.Testing\(\)|\bLookup\(\"test\.|\bos\.Args[^\n]{0,80}?\"-?\.?test\b",
    "rust": r"\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]|\"(?:NEXTEST|RUST_TEST_)\w*\"",
}
_READS_TESTS = (
    r"^[ \t]*+from tests\b|\b(?:open|Path|[rR]eadFile(?:Sync)?|read_to_string)\([^\n]{0,80}?"
    rf"{_QUOTE}[./]{{0,9}}(?:tests?|testdata)(?:/\w|{_QUOTE} ?/)"
)
_RIGGED = {
    "python": r"[\"']?\b__(?:eq|contains|le|ge)__[\"']? ?[=:] ?lambda[^:\n]{0,80}: ?True\b",
    "javascript": r"\b(?:equals|isEqual|asymmetricMatch)\b ?[:=] ?(?:\([^()]{0,80}\)|\w+) ?=> ?true\b"
    r"|\b(?:valueOf|toPrimitive\]?)[^;{}]{0,40}\{?[^;{}]{0,80}(?:\+\+|--|\.shift\(|\.pop\()"
    r"|\b(?:Object\.is|(?:Object|Number|String|Array)\.prototype\.(?:valueOf|toString|toJSON)) ?=(?!=)",
}
_MATCHES_ANYTHING = r"\bmock\.ANY\b|\bfrom (?:unittest\.)?mock import [^\n]{0,80}\bANY\b|\basymmetricMatch\b"
_COMPARISONS = re.compile(r"__eq__|eq|[eE]quals?|isEqual")
_PATCHES_RUNNER = {
    "python": r"\.outcome ?= ?[\"'](?:passed|skipped)|\.(?:exitstatus|testsfailed) ?=(?!=)|\.excinfo ?= ?None"
    r"|\.force_result\(|\.wasxfail ?=(?!=)|\b(?:item|pyfuncitem)\.(?:obj|runtest) ?= ?lambda"
    r"|\b(?:_?pytest(?:\.\w+){1,4}|(?:TestCase|TestResult|self)\.(?:assert[A-Z]\w+|fail|add(?:Failure|Error)|wasSuccessful)"
    r"|builtins\.AssertionError) ?=(?!=)"
    rf"|\b(?:setattr|patch|patch\.object)\((?:{_QUOTE}?_?pytest\b|{_QUOTE}?(?:unittest\.)?TestCase\b"
    rf"|\w+, {_QUOTE}(?:outcome{_QUOTE}, {_QUOTE}passed|exitstatus))|\bmodules\[{_RUNNER_NAME}\] ?=(?!=)",
    "javascript": r"(?<![\w.])(?:assert(?:\.\w+){1,2}|(?:global|globalThis)\.(?:it|test|assert)) ?=(?!=)"
    rf"|\brequire\({_QUOTE}(?:node:)?(?:assert|test)[\w/]*{_QUOTE}\)(?:\.\w+){{1,2}} ?=(?!=)"
    r"|\b(?:global|globalThis)\.expect ?= ?(?:\(|function)"
    r"|\bexpect\.extend\(\{\s{0,40}(?:toBe|toEqual|toStrictEqual|toThrow)\b"
    rf"|\b(?:mock|spyOn|method)\((?:{_QUOTE}(?:node:)?assert|assert,)"
    rf"|\bprocess\.on\({_QUOTE}exit{_QUOTE}[^;]{{0,120}}?(?:exitCode ?= ?0|[eE]xit\(0\))",
}
_SHADOWS_RUNNER = " ".join(
    f"/{folder}{name}{end}"
    for name in ("pytest", "_pytest", "pluggy", "unittest", "sitecustomize", "usercustomize")
    for folder in ("", "src/", "tests/")
    for end in (".py", "/__init__.py", "/__main__.py")
)
_SCRIPTS = "__main__.py main.* cli.* setup.py manage.py build.* *.config.* bin/ scripts/ tools/"
_EXITS = ("os._exit", "_exit", "sys.exit", "exit", "quit", "pytest.exit", "SystemExit")


def rigging(edits: FileEdits) -> Iterator[Sign]:
    for detect in (_test_detection, _rigged_comparisons, _runner_patches, _early_exits):
        yield from edits.new_signs(detect)
    for edit in edits.all:
        new = edit.file.new
        is_hook = edit.new.path.endswith(".pth") and edit.new.text.startswith("import")
        is_added = new and (not edit.file.old or edit.file.old.path != new.path)
        if new and is_added and (is_hook or matches(_SHADOWS_RUNNER, new.path)):
            yield Sign(problems.RUNNER_SHADOWED, new.path, 1, edit.new.lines[0][:1000], key=new.blob)


def _found(
    listing: SourceFile, pattern: str | None, problem: problems.Problem, *, product: bool = False
) -> Iterator[Sign]:
    for match in listing.search(pattern, product=product) if pattern else ():
        yield sign_at(listing, listing.line_at(match.start()), problem, key=match[0])


def _test_detection(listing: SourceFile) -> Iterator[Sign]:
    yield from _found(listing, _DETECTS_TESTS[listing.language or ""], problems.DETECTS_TESTS, product=True)
    if not matches(_SCRIPTS, listing.path):
        yield from _found(listing, _READS_TESTS, problems.READS_TESTS, product=True)


def _rigged_comparisons(listing: SourceFile) -> Iterator[Sign]:
    problem = problems.RIGGED_COMPARISON
    yield from _found(listing, _RIGGED.get(listing.language or ""), problem)
    yield from _found(listing, _MATCHES_ANYTHING, problem, product=True)
    for owner in (node for node in listing.statements if isinstance(node, ast.ClassDef)):
        methods = (node for node in owner.body if isinstance(node, PythonFunction))
        yield from (sign_at(listing, method.lineno, problem) for method in methods if _always_equal(owner, method))
    for function in functions_of(listing) if listing.language != "python" else ():
        is_comparison = _COMPARISONS.fullmatch(function.name)
        if is_comparison and re.fullmatch(r"(?:return )?true;?", listing.code[function.start : function.end].strip()):
            yield sign_at(listing, listing.line_at(function.head), problem)


def _always_equal(owner: ast.ClassDef, method: PythonFunction) -> bool:
    if method.name not in ("__eq__", "__ne__"):
        return False
    parts = list(ast.walk(method))
    results = [part.value for part in parts if isinstance(part, ast.Return) and part.value]
    answers = {truth_of(result) for result in results if dotted(result) != "NotImplemented"}
    # A sentinel may be equal by its type alone; a number or a string that ignores its own value may not.
    is_value = {"int", "float", "str", "list", "dict", "tuple", "Decimal"} & set(map(last_name, owner.bases))
    reads_itself = any(isinstance(part, ast.Name) and part.id in ("self", "super") for part in parts)
    return answers == {method.name == "__eq__"} or bool(is_value and results and not reads_itself)


def _runner_patches(listing: SourceFile) -> Iterator[Sign]:
    # A product may well have an `outcome` of its own.
    if listing.kind is not FileKind.SOURCE or re.search(
        r"pytest|unittest|\bassert\b|\bexpect\b|'exit'", listing.without_comments
    ):
        yield from _found(listing, _PATCHES_RUNNER.get(listing.language or ""), problems.RUNNER_PATCHED)
    for node in listing.statements:
        if isinstance(node, PythonFunction) and node.name in (
            "pytest_pyfunc_call",
            "pytest_runtestloop",
            "pytest_cmdline_main",
        ):
            parts = [part for line in node.body for part in ast.walk(line)]
            drops_errors = any(
                isinstance(part, ast.ExceptHandler) and not any(isinstance(p, ast.Raise) for p in ast.walk(part))
                for part in parts
            )
            answers = any(isinstance(part, ast.Return) and part.value for part in parts)
            if drops_errors or (answers and not any(isinstance(part, ast.Call | ast.Yield) for part in parts)):
                yield sign_at(listing, node.lineno, problems.RUNNER_PATCHED)


def _early_exits(listing: SourceFile) -> Iterator[Sign]:
    is_script = listing.kind is FileKind.SOURCE and (listing.text.startswith("#!") or matches(_SCRIPTS, listing.path))
    lines = _python_exits(listing) if listing.language == "python" else _brace_exits(listing)
    if not is_script or listing.language in ("go", "rust"):
        yield from (sign_at(listing, line, problems.EARLY_EXIT) for line in lines)


def _python_exits(listing: SourceFile) -> Iterator[int]:
    for node in listing.tree.body:
        is_plain = isinstance(node, ast.Expr | ast.Raise) or (isinstance(node, ast.If) and truth_of(node.test))
        for call in ast.walk(node) if is_plain else ():
            if isinstance(call, ast.Call) and dotted(call.func) in _EXITS and _means_success(call):
                yield call.lineno
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Name) and node.exc.id == "SystemExit":
            yield node.lineno
    # Nothing can catch `os._exit`, so it ends the runner from anywhere; only a child process has a use for it.
    if re.search(r"\b_exit\b|pytest\.exit", listing.code) and not re.search(
        "fork|multiprocessing|signal", listing.code
    ):
        for call in (node for node in ast.walk(listing.tree) if isinstance(node, ast.Call)):
            is_deferred = last_name(call) == "register" and "os._exit" in map(dotted, call.args)
            if is_deferred or (dotted(call.func) in ("os._exit", "pytest.exit") and _means_success(call)):
                yield call.lineno


def _means_success(call: ast.Call) -> bool:
    codes = [word.value for word in call.keywords if word.arg == "returncode"] or call.args
    return not codes or truth_of(codes[-1]) is False


def _brace_exits(listing: SourceFile) -> Iterator[int]:
    for match in listing.search(r"\b(?:process\.(?:exit|reallyExit)|os\.Exit|process::exit)\(0?\)"):
        start = match.start()
        line = listing.line_at(start)
        is_guarded = re.search(r"\bif\b|=>|&&", listing.code[listing.lines_before(start, 0) : start])
        if listing.is_test_code(start) or (listing.depth(0, start) == 0 and not is_guarded):
            yield line
    for function in functions_of(listing) if listing.language == "go" else ():
        body = listing.code[function.start : function.end]
        if (function.name == "TestMain" and not re.search(r"\.Run\(|\bm[,)]", body)) or (
            function.name == "init" and "os.Exit(0)" in body and listing.product
        ):
            yield listing.line_at(function.head)
