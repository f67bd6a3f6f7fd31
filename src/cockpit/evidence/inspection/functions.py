"""The named functions of a file, in any of the four languages."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from cockpit.evidence.inspection.source_file import SourceFile
from cockpit.languages.source import is_filler

PythonFunction = ast.FunctionDef | ast.AsyncFunctionDef

_GENERICS = r"(?:<[^(){};]{0,200}>|\[[^(){};]{0,200}\])?"
_HEADS = {
    "go": rf"\bfunc (?P<method>\([^()]{{0,200}}\) )?(?P<name>\w++){_GENERICS}\(",
    "rust": rf"\bfn (?P<name>\w++){_GENERICS}\(",
    "javascript": r"(?:\bfunction[ *]{1,3}|\b(?:const|let|var) |\bexports\."
    r"|^[ \t]{1,40}+(?P<method>(?:(?:async|static|public|private|protected|override) ){0,3}))"
    r"(?!(?:if|for|while|switch|catch|return|function|await|with)\b)(?P<name>[\w$#]++)"
    rf"(?:(?::[^=\n]{{1,100}})? ?= ?(?:async ?)?(?:function ?)?)?{_GENERICS} ?\(",
}
_UP_TO_BODY = {
    "go": re.compile(r"(?:[^{\n]|(?<=interface)\{\}|(?<=struct)\{\}){0,200}+\{"),
    "rust": re.compile(r"[^{;]{0,400}\{"),
    "javascript": re.compile(r"(?::[^{};=\n]{1,200})?\s{0,40}(?:\{|=>\s{0,40}\{?)"),
}


@dataclass(frozen=True)
class Function:
    name: str
    parameters: str
    is_method: bool
    head: int
    start: int
    end: int
    """The body is from `start` to `end`, without its braces."""


def functions_of(listing: SourceFile) -> Iterator[Function]:
    if listing.language == "python":
        yield from (_python(listing, node) for node in listing.statements if isinstance(node, PythonFunction))
    elif listing.language:
        code = listing.code
        for head in re.finditer(_HEADS[listing.language], code, re.MULTILINE):
            closing = listing.closing(head.end() - 1)
            if closing >= head.end() and (body := _UP_TO_BODY[listing.language].match(code, closing + 1)):
                parameters, start = code[head.end() : closing], body.end()
                is_method = head.groupdict().get("method") is not None or "self" in parameters.split(",")[0]
                end = listing.closing(start - 1) if body[0].endswith("{") else listing.end_of_line(start)
                yield Function(head["name"], parameters, is_method, head.start("name"), start, max(start, end))


def dotted(node: ast.AST | None) -> str:
    """`a.b.c` for that name, attribute or a call of it; what is no name is left out."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def last_name(node: ast.AST | None) -> str:
    return dotted(node).rpartition(".")[2]


def statements(body: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in body if not is_filler(node)]


def extent_of(listing: SourceFile, node: ast.stmt | ast.ExceptHandler) -> tuple[int, int]:
    """The offsets of a Python statement's whole lines."""
    return listing.offset_of(node.lineno), listing.offset_of((node.end_lineno or node.lineno) + 1) - 1


def parameter_names(node: PythonFunction) -> list[str]:
    return [argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)]


def _python(listing: SourceFile, node: PythonFunction) -> Function:
    names = parameter_names(node)
    head, end = extent_of(listing, node)
    first = (statements(node.body) or node.body)[0]
    start = listing.offset_of(first.lineno) + first.col_offset
    return Function(node.name, ", ".join(names), names[:1] in (["self"], ["cls"]), head, start, end)
