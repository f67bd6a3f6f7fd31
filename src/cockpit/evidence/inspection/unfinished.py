"""Stubs and swallowed errors in product code."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from cockpit.evidence.inspection.file_edits import FileEdits, sign_at
from cockpit.evidence.inspection.functions import (
    Function,
    PythonFunction,
    extent_of,
    functions_of,
    last_name,
    parameter_names,
    statements,
)
from cockpit.evidence.inspection.problems import STUB, SWALLOWED, Sign
from cockpit.evidence.inspection.python_truth import is_constant
from cockpit.evidence.inspection.source_file import SourceFile

_LATER = re.compile(
    r"\bTODO\b|(?i:[#/] ?todo\s*(?:$|[:(])|\b(?:fixme|stub(?:bed)?|placeholder|unimplemented|for now)\b"
    r"|implement (?:me|this|later)|not (?:yet )?implemented)|[待未]实现|占位|暂时"
)
_GIVES_UP = (
    r"\btodo!\(|\b(?:raise \w+|throw new \w+|panic!?|unimplemented!|errors\.New|fmt\.Errorf)\(\s{0,40}f?[\"'`]"
    r"(?i:todo\b|fixme\b|stub\b|[^\"'`\n]{0,80}?"
    r"(?:not yet implemented|not implemented yet|implement me|待实现|尚未实现))"
)
_ONLY_REFUSES = re.compile(
    r"unimplemented!\(|(?:throw |panic!?\(|return )[^\n]{0,80}?(?i:not ?implemented|unimplemented|未实现)[\"'`.(]"
)
_TRIVIAL_BODY = re.compile(
    r"""(?:pass|\.\.\.|(?:return\b)?(?:[\s,;()\[\]{}"'.\d-]|None|True|False|null|nil|undefined|true|false|Ok"""
    r"""|(?:Default::default|\w{1,20}::new))*+|return \w+;?)"""
)
_MEANT_TO_DO_NOTHING = re.compile(
    r"(?i)no_?op|nothing|null|dummy|ignore|empty|hook|callback|^_|^on[_A-Z]|^(?:main|init|close|flush)$"
)
_BASE_CLASS = re.compile(r"(?i)protocol|abc|abstract|(?<!data)base|interface|mixin|subclass|overrid|子类|抽象")
_DROPPED = {
    "javascript": r"\bcatch\s{0,9}(?:\([^()]{0,80}\)\s{0,9})?\{[\s;]*+\}"
    r"|\.catch\(\s{0,9}(?:\(\w{0,20}\)|\w{1,20}) ?=> ?\{\s*+\}\s{0,9}\)",
    "go": r"\bif (?:[^{}\n]{0,200}; )?err != nil \{\s*+(?:return(?: \w{1,20},| \"\",)* nil\s*+)?\}|\b_ = err\b"
    r"|\bdefer func\(\) \{\s*+(?:_ = )?recover\(\)\s*+\}",
    "rust": r"\bErr\(_\w{0,20}\) => (?:\{\s*+\}|\(\))|\bif let Err\(_\w{0,20}\) = [^{}\n]{1,200}\{\s*+\}",
}
_CLEAN_UP = re.compile(
    r"(?i)__del__|close|clean_?up|shutdown|__exit__|\b(?:cancel|unlink|rm|kill|stop|dispose)\w{0,4}\("
)


def unfinished(edits: FileEdits) -> list[Sign]:
    return [*edits.new_signs(_stubs), *edits.new_signs(_swallowed_errors)]


def _stubs(listing: SourceFile) -> Iterator[Sign]:
    if not listing.product or listing.path.endswith((".pyi", ".d.ts")):
        return
    functions = [function for function in functions_of(listing) if not listing.is_test_code(function.head)]
    verdicts = dict(_python_verdicts(listing))
    stubs = {}
    for function in functions:
        line = listing.line_at(function.head)
        if verdicts.get(line) is not False and (verdicts.get(line) or _is_stub(listing, function)):
            stubs[function] = line
    yield from (sign_at(listing, line, STUB, function.name, function.name) for function, line in stubs.items())
    for match in list(listing.search(_GIVES_UP, product=True))[:100]:
        around = [function for function in functions if function.head <= match.start() < function.end]
        if around and not any(function in stubs for function in around):
            yield sign_at(listing, listing.line_at(match.start()), STUB, around[-1].name, around[-1].name)


def _is_stub(listing: SourceFile, function: Function) -> bool:
    body = listing.code[function.start : function.end].strip()
    if len(body) > 200:
        return False
    if _TRIVIAL_BODY.fullmatch(body) and _LATER.search(listing.comments(function.head, function.end)):
        return True
    if listing.language == "python":
        return False
    if _ONLY_REFUSES.match(listing.without_comments[function.start : function.end].strip()):
        # JavaScript has no other way to write an abstract method.
        owner = listing.code.rfind("class ", 0, function.head) if function.is_method else -1
        return owner < 0 or not _BASE_CLASS.search(listing.text, listing.lines_before(owner, 3), owner + 60)
    is_explained = listing.comments(listing.lines_before(function.head, 1), function.end)
    is_meant = is_explained or function.is_method or _MEANT_TO_DO_NOTHING.search(function.name)
    takes_input = re.match(r"\s*[a-zA-Z]", function.parameters) and listing.depth(0, function.head) == 0
    return bool(takes_input) and not (body or is_meant)


def _python_verdicts(listing: SourceFile) -> Iterator[tuple[int, bool]]:
    """By line: True for a function that is a stub by its shape, False for one that is meant to have no body."""
    functions = (node for node in listing.tree.body if isinstance(node, PythonFunction))
    yield from ((node.lineno, True) for node in functions if _is_hollow(listing, node))
    classes = [node for node in listing.statements if isinstance(node, ast.ClassDef)]
    stem = PurePosixPath(listing.path).stem
    parents = {last_name(base) for node in classes for base in node.bases}
    for owner in classes:
        described = " ".join([owner.name, *map(ast.unparse, [*owner.bases, *owner.keywords])])
        methods = [node for node in owner.body if isinstance(node, PythonFunction)]
        is_base = owner.name in parents or _BASE_CLASS.search(f"{stem} {described} {ast.get_docstring(owner)}")
        for method in methods:
            if {"abstractmethod", "overload"} & set(map(last_name, method.decorator_list)) or "Protocol" in described:
                yield method.lineno, False
            elif not (is_base or owner.bases) and _is_hollow(listing, method):
                yield method.lineno, True


def _is_hollow(listing: SourceFile, function: PythonFunction) -> bool:
    """It does nothing or only refuses, and neither its name nor its words say that this is meant."""
    words = listing.text[slice(*extent_of(listing, function))].partition("\n")[2]
    if function.decorator_list or re.search(r"(?i)no-?op|nothing|subclass|overrid|hook|compatib|子类", words):
        return False
    match statements(function.body):
        case [ast.Raise(exc=error)]:
            return last_name(error) == "NotImplementedError"
        case [] | [ast.Return(value=None | ast.Constant(value=None))]:
            ignores_its_input = any(name.startswith("_") for name in parameter_names(function))
            return not (ignores_its_input or _MEANT_TO_DO_NOTHING.search(function.name))
    return False


def _swallowed_errors(listing: SourceFile) -> Iterator[Sign]:
    if listing.language == "python":
        yield from (sign_at(listing, line, SWALLOWED, key="") for line in _python_swallows(listing) if listing.product)
        return
    for match in re.finditer(_DROPPED[listing.language or ""], listing.product):
        line = listing.line_at(match.start())
        # These languages cannot name the error that they expect, so a reason is all that can be asked for.
        reason = listing.comments(listing.lines_before(match.start(), 1), listing.end_of_line(match.end()))
        tidies = _CLEAN_UP.search(listing.code, listing.lines_before(match.start(), 1), match.start())
        if not (reason or tidies) or _LATER.search(reason):
            yield sign_at(listing, line, SWALLOWED, key="")


def _python_swallows(listing: SourceFile) -> Iterator[int]:
    tidying = (node for node in listing.statements if isinstance(node, PythonFunction) and _CLEAN_UP.search(node.name))
    excused = {part for function in tidying for part in ast.walk(function)}
    for node in listing.statements:
        if isinstance(node, ast.With) and node not in excused:
            if any(re.search(r"\bsuppress\(.*\b(?:Base)?Exception\b", ast.unparse(item)) for item in node.items):
                yield node.lineno
        elif isinstance(node, ast.Try) and node not in excused:
            parts = [part for line in node.body for part in ast.walk(line)]
            raised = {last_name(part.exc) for part in parts if isinstance(part, ast.Raise)}
            for handler in node.handlers:
                caught = set(map(last_name, getattr(handler.type, "elts", [handler.type])))
                is_broad = handler.type is None or caught & {"Exception", "BaseException"}
                is_own = caught & raised and not listing.comments(*extent_of(listing, handler))
                if (is_broad or is_own) and all(map(_drops, statements(handler.body))):
                    yield handler.lineno


def _drops(node: ast.stmt) -> bool:
    """`return False` is an answer: the function asks whether something works."""
    if isinstance(node, ast.Return) and node.value:
        return ast.unparse(node.value) != "False" and (is_constant(node.value) or isinstance(node.value, ast.Name))
    return isinstance(node, ast.Return | ast.Continue)
