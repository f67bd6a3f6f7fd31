"""What a file of tests declares, as far as its text alone can tell."""

import re
from itertools import pairwise

from cockpit.languages.common.syntax import NO_NODE, Node
from cockpit.languages.javascript.nodes import LAMBDAS

# With these an old test, or its hook, is still to run when a later test begins.
_OUT_OF_TURN = re.compile(r"concurren|\bafter(?:All)?\s*\(")
_HOISTED = re.compile(r"\b(?:mock|unmock|hoisted)\s*[(<]")
_TESTS = ("it", "test")
_TABLES = ("it.each", "test.each")
_SETS_UP = re.compile(r"(?:before|after)(?:Each|All)?|(?:jest|vi)\.\w+|expect\.\w+")
_DECLARATIONS = ("import_statement", "type_alias_declaration", "empty_statement")


def only_gained_tests(old: str, new: str, root: Node) -> bool:
    """`root` is the tree of `new`. Without its last few tests, and the comments above each, it must read as `old`."""
    if root.is_broken or _OUT_OF_TURN.search(new):
        return False
    blocks = (root, *root.find("statement_block"))
    pairs = (pair for block in blocks for pair in pairwise(block.children))
    spans = [(before.end, statement.end) for before, statement in pairs if _only_declares(statement)]
    old, limit = old.rstrip(), len(new)
    for start, end in sorted(spans, key=lambda span: -span[1]):
        if len(new.rstrip()) > len(old) and end <= limit and not _HOISTED.search(new, start, end):
            new, limit = new[:start] + new[end:], start
    return new.rstrip() == old


def fixed_titles(root: Node, declaring: set[Node]) -> list[str | None] | None:
    """As `SourceFile.fixed_titles`. `declaring` are all the calls in the file that declare a test or a suite."""
    seen: set[Node] = set()
    titles = None if root.is_broken else _titles_in(root, seen)
    return titles if declaring <= seen else None


def _titles_in(block: Node, seen: set[Node]) -> list[str | None] | None:
    titles: list[str | None] = []
    for statement in block.children:
        call = statement.first
        if statement.type in _DECLARATIONS or statement.type.endswith("_declaration") or call.type == "string":
            continue
        if (statement.type, call.type) != ("expression_statement", "call_expression"):
            return None
        if not _SETS_UP.fullmatch(call["function"].text):
            if (more := _titles_of(call, seen)) is None:
                return None
            titles += more
    return titles


def _titles_of(call: Node, seen: set[Node]) -> list[str | None] | None:
    function, arguments = call["function"], call["arguments"].children
    if len(arguments) < 2 or arguments[0].type != "string":
        return None
    seen.add(call)
    if function.text in _TESTS:
        return [re.sub(r"\\(.)", r"\1", arguments[0].text[1:-1])]
    if function.text == "describe" and arguments[1]["body"].type == "statement_block":
        return _titles_in(arguments[1]["body"], seen)
    table = _table(function["arguments"].first) if function["function"].text in _TABLES else NO_NODE
    is_written_out = table.type == "array" and all(row.type != "spread_element" for row in table.children)
    return [None] * len(table.children) if is_written_out else None


def _table(argument: Node) -> Node:
    """A name stands for its value if nothing but tables use it, so that nothing can add a row."""
    if argument.type != "identifier":
        return argument
    *_, root = argument.ancestors()
    same = (node for node in root.find("identifier", "shorthand_property_identifier") if node.text == argument.text)
    others = [node for node in same if node.parent.parent["function"].text not in _TABLES]
    return others[0].parent["value"] if len(others) == 1 and others[0].field == "name" else NO_NODE


def _only_declares(statement: Node) -> bool:
    """A test with a plain title, or a suite of nothing else. A table, a hook or a mock runs as the file loads."""
    call = statement.first
    if (statement.type, call.type) != ("expression_statement", "call_expression"):
        return False
    name, arguments = call["function"].text, call["arguments"].children
    if len(arguments) < 2 or arguments[0].type != "string" or arguments[1].type not in LAMBDAS:
        return False
    if name == "describe":
        body = arguments[1]["body"]
        return len(arguments) == 2 and body.type == "statement_block" and all(map(_only_declares, body.children))
    return name in _TESTS and all(each.type == "number" for each in arguments[2:])
