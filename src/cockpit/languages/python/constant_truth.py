"""Whether an expression has the same truth whatever the code under test does. Nothing is evaluated."""

import ast
from collections.abc import Mapping

from cockpit.languages.python.nodes import dotted_name, last_name

_PURE_BUILTINS = {"len", "int", "float", "str", "bool", "abs", "round", "sum", "min", "max", "pytest.approx", "approx"}
_EQUALITIES = ("assertEqual", "assertEquals", "assertIs", "assertAlmostEqual", "assertGreaterEqual", "assertLessEqual")
_MAX_INDIRECTION = 3


def asserted_by(call: ast.Call) -> ast.expr | None:
    """What a plain unittest assertion claims, as an expression."""
    match last_name(call) if isinstance(call.func, ast.Attribute) else "", call.args:
        case "assertTrue" | "assertIsNotNone", [claim, *_]:
            return claim
        case "assertFalse" | "assertIsNone", [claim, *_]:
            return ast.UnaryOp(ast.Not(), claim)
        case name, [left, right, *_] if name in _EQUALITIES:
            return ast.Compare(left, [ast.Eq()], [right])
    return None


def truth_of(node: ast.expr) -> bool | None:
    """None unless it is plain to see."""
    match node:
        case ast.Constant(value=value):
            return bool(value)
        case ast.List(elts=items) | ast.Tuple(elts=items) if not any(isinstance(i, ast.Starred) for i in items):
            return bool(items)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return None if (truth := truth_of(operand)) is None else not truth
        case ast.BoolOp(op=operator, values=values):
            decisive = isinstance(operator, ast.Or)
            return decisive if decisive in map(truth_of, values) else None
        case ast.Call(func=ast.Name(id="range"), args=[ast.Constant(value=0)]):
            return False
        case ast.Compare(left=ast.Constant(value=a), ops=[ast.Eq()], comparators=[ast.Constant(value=b)]):
            return a == b
    return None


def is_tautology(claim: ast.expr) -> bool:
    """A real comparison in a form that cannot be false: `x == 1 or True`, `(x == 1, "why")`, `x or not x`."""
    if isinstance(claim, ast.BoolOp) and isinstance(claim.op, ast.Or):
        options = {ast.dump(option) for option in claim.values}
        if any(ast.dump(_negated(option)) in options for option in claim.values):
            return True
    return isinstance(claim, ast.BoolOp | ast.Tuple) and truth_of(claim) is True


def is_constant(
    node: ast.AST, values: Mapping[str, ast.expr] | None = None, *, sameness: bool = True, depth: int = 0
) -> bool:
    """`values` are the names that are set once. With `sameness`, a thing compared with itself is constant."""
    values = values or {}
    match node:
        case ast.Name(id=name):
            is_known = name in values and depth < _MAX_INDIRECTION
            return is_known and is_constant(values[name], values, sameness=sameness, depth=depth + 1)
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is() | ast.GtE() | ast.LtE()], comparators=[right]) if (
            sameness and _are_the_same(left, right, values)
        ) or "ANY" in (last_name(left), last_name(right)):
            return True
        case ast.Compare(ast.Call(ast.Name("len" | "abs")), [ast.GtE()], [ast.Constant(0)]):
            return True
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, ast.Name(id="object")]):
            return True
        case ast.Call(func=function) if dotted_name(function) not in _PURE_BUILTINS:
            return False
    parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    return all(is_constant(part, values, sameness=sameness, depth=depth) for part in parts)


def _are_the_same(left: ast.expr, right: ast.expr, values: Mapping[str, ast.expr]) -> bool:
    """Two objects built alike test their equality, and a value kept from earlier tests that it has not changed."""
    if isinstance(left, ast.Name) and isinstance(right, ast.Name):
        copies = (isinstance(values.get(a.id), ast.Name) and dotted_name(values[a.id]) == b.id and b.id in values
                  for a, b in ((left, right), (right, left)))  # fmt: skip
        return left.id == right.id or any(copies)
    return ast.dump(left) == ast.dump(right) and not last_name(left)[:1].isupper()


def _negated(node: ast.expr) -> ast.expr:
    opposites: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}
    if isinstance(node, ast.Compare) and type(node.ops[0]) in opposites:
        return ast.Compare(node.left, [opposites[type(node.ops[0])]()], node.comparators)
    return ast.UnaryOp(ast.Not(), node)
