"""Names by which a function is found again in another version of its file."""

from collections import defaultdict

from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node

FullName = tuple[object, ...]


def by_full_name(source: ParsedFile) -> dict[FullName, Node]:
    """Those that share a name, or have none, are told by their order, and pair only if there are as many."""
    alike, kinds = defaultdict(list), (*source.function_types, *source.class_types)
    for function in source.root.find(*source.function_types):
        name = tuple(_name_of(each) for each in (function, *function.ancestors()) if each.type in kinds)
        alike[name].append(function)
    return {(name, index, len(nodes)): node for name, nodes in alike.items() for index, node in enumerate(nodes)}


def _name_of(node: Node) -> str:
    named = node["name"] or node.parent["name"] or node.parent["key"] or node.parent["left"]
    return node["receiver"].first["type"].text.lstrip("*") + "." + named.text
