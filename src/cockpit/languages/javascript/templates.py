"""The text that `+` and a template build, in one form."""

import re

from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node, parse
from cockpit.languages.javascript.nodes import TEXTS

_EXACT = ("string", "regex", "string_fragment", "escape_sequence")
_LAYOUT = r",(?=\s*[)}])|\s+"


def as_template(source: ParsedFile, node: Node) -> str | None:
    """Equal for expressions that build the same text. None for a plain string and any other expression."""
    if node.field == "left" and _joins(source, node.parent):
        return None
    first, later = node, list[Node]()
    while _joins(source, first):
        later.append(first["right"])
        first = first["left"]
    operands = [first, *reversed(later)]
    # Two numbers at the start would be added.
    if node.type == "string" or not any(each.type in TEXTS for each in operands[:2]):
        return None
    template = _without_layout(source, "`" + "".join(_inside(source, each) for each in operands) + "`")
    return f'"{template[1:-1]}"'.replace("'", '"')


def _joins(source: ParsedFile, node: Node) -> bool:
    return node.type == "binary_expression" and source.code[node["left"].end : node["right"].start].strip() == "+"


def _inside(source: ParsedFile, operand: Node) -> str:
    """What stands for it in a template."""
    operand = operand.first if operand.type == "parenthesized_expression" else operand
    text = source.text[operand.start : operand.end]
    if operand.type == "string":
        return text[1:-1].replace("`", "\\`").replace("${", "\\${")
    return text[1:-1] if operand.type == "template_string" else f"${{{text}}}"


def _without_layout(source: ParsedFile, template: str) -> str:
    """A formatter breaks the lines of the code inside it."""
    root = parse(source.grammar, template, source.comment_types, _EXACT)
    if root.is_broken:
        return template
    parts, position = [], 0
    for literal in root.find(*_EXACT):
        parts += [re.sub(_LAYOUT, "", template[position : literal.start]), template[literal.start : literal.end]]
        position = literal.end
    return "".join(parts) + re.sub(_LAYOUT, "", template[position:])
