"""The text that `%`, `format` and an f-string build, in one form."""

import ast
import re
from string import Formatter

_PERCENT = re.compile(r"%([sr%])|%")


def as_f_string(expression: str) -> str | None:
    """Equal for expressions that build the same text. None for any other expression."""
    try:
        parts = _parts(ast.parse(f"({expression})", mode="eval").body)
    except (SyntaxError, ValueError, LookupError, RecursionError):
        return None
    return None if parts is None else "".join(parts)


def _parts(node: ast.expr) -> list[str] | None:
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.JoinedStr(values):
            return [part for value in values for part in _parts(value) or ()]
        case ast.FormattedValue(value, conversion, spec):
            return [_hole(value, chr(conversion) if conversion > 0 else "", "".join((spec and _parts(spec)) or ()))]
        case ast.BinOp(ast.Constant(str(text)), ast.Mod(), right):
            return _of_percent(text, list(right.elts) if isinstance(right, ast.Tuple) else [right])
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format"), values, named):
            return _of_format(text, values, {each.arg: each.value for each in named})
    return None


def _of_percent(text: str, values: list[ast.expr]) -> list[str] | None:
    """Only `%s` and `%r` mean the same in an f-string."""
    parts = _PERCENT.split(text)
    if None in parts[1::2]:
        return None
    parts[1::2] = ["%" if letter == "%" else _hole(values.pop(0), letter, "") for letter in parts[1::2]]
    return None if values else parts


def _of_format(text: str, values: list[ast.expr], named: dict[str | None, ast.expr]) -> list[str]:
    parts, following = [], list(values)
    for literal, field, spec, conversion in Formatter().parse(text):
        parts.append(literal)
        if field is not None:
            value = values[int(field)] if field.isdigit() else named[field] if field else following.pop(0)
            parts.append(_hole(value, conversion or "", spec or ""))
    return parts


def _hole(value: ast.expr, conversion: str, spec: str) -> str:
    return f"\0{ast.unparse(value)}!{conversion or 's'}:{spec}\0"
