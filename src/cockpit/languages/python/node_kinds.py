"""Kinds of node that both the mutants and what is left out depend on."""

import re
from collections.abc import Iterator

from cockpit.languages.common.syntax import Node

SIMPLE = tuple(
    f"{name}_statement" for name in ("expression", "return", "raise", "break", "continue", "delete", "assert")
)
OUTER_NAMES = ("global_statement", "nonlocal_statement")
STRINGS = ("string", "concatenated_string")
_CAST = re.compile(r"(?:(?:t|ty|typing|typing_extensions)[._]|_)?cast")
MACHINE = re.compile(
    r"\bsys\.(?:version_info|platform|implementation)|\bhasattr\((?:sys|os),|\bos\.name\b|\bPY(?:2|3\d*)\b|\bplatform\.\w+\("
    r"|\b_?(?:IS_|ON_)?(?:WIN(?:DOWS|32)?|MACOS|PYPY)\b"
)


def is_cast(node: Node) -> bool:
    return len(node["arguments"].children) == 2 and _CAST.fullmatch(node["function"].text) is not None


def operands_of(logic: Node) -> Iterator[Node]:
    """What `and`, `or` and brackets join. Anything else is its own operand."""
    waiting = [logic]
    while waiting:
        node = waiting.pop()
        if node.type in ("boolean_operator", "parenthesized_expression"):
            waiting += node.parts
        else:
            yield node


def is_text(node: Node) -> bool:
    """A string, also one that is formatted, joined or translated."""
    for _ in range(20):
        if node.type == "call" and re.fullmatch(r"_|n?gettext\w*|trn?", node["function"].text):
            return True
        if node.type not in ("parenthesized_expression", "binary_operator", "call", "attribute", "boolean_operator"):
            break
        node = node["right"] if node.type == "boolean_operator" else node.first
    return node.type in STRINGS
