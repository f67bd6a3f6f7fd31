"""Small questions about the nodes of `ast`."""

import ast
from collections.abc import Iterable

Def = ast.FunctionDef | ast.AsyncFunctionDef


def without_filler(body: list[ast.stmt]) -> list[ast.stmt]:
    """Without docstrings, `pass` and `...`."""
    code = (node for node in body if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)))
    return [node for node in code if not isinstance(node, ast.Pass)]


def walk_all(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    return [part for node in nodes for part in ast.walk(node)]


def caught_by(handler: ast.ExceptHandler) -> set[str]:
    return set(map(last_name, getattr(handler.type, "elts", [handler.type]))) if handler.type else {"Exception"}


def dotted_name(node: ast.AST | None) -> str:
    """`a.b.c` for that name, attribute or a call of it; what is no name is left out."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Call | ast.Subscript):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def last_name(node: ast.AST | None) -> str:
    return dotted_name(node).rpartition(".")[2]


def decorator_names(node: Def) -> set[str]:
    return set(map(last_name, node.decorator_list))


def parameter_names(node: Def) -> list[str]:
    return [argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)]
