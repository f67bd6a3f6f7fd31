"""The functions of a Go package that can reach nothing outside their process, by all that they name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from functools import lru_cache

from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.syntax import Node

_PACKAGES = """bufio bytes cmp compress container context crypto/aes crypto/cipher crypto/hmac crypto/md5 crypto/sha1
    crypto/sha256 crypto/sha512 crypto/subtle encoding errors fmt hash html io iter maps math net/mail
    net/netip net/url path reflect regexp slices sort strconv strings sync text time unicode unsafe internal/sync"""
CONTAINED_PACKAGES = _PACKAGES.split()
"""They and those under them, but for `io/ioutil`, change nothing outside but through the values that they are given."""
_NAMES = ("identifier", "field_identifier", "package_identifier")


@lru_cache(maxsize=2)  # each survivor asks anew
def contained_functions(package: tuple[ParsedFile, ...]) -> Set[str]:
    """Names stand for all that have them, as where two types have the same method."""
    users: dict[str, set[str]] = defaultdict(set)
    variables = {name.text for file in package for name, _ in _variables(file)}
    functions, reaching = set(), set()
    for file in package:
        outside, is_test = _outside_packages(file), file.path.endswith("_test.go")
        for name, node in (*_functions(file), *_variables(file)):
            used = {each.text for each in node.find(*_NAMES)}
            if node.type in file.function_types and not is_test:
                functions.add(name.text)
            if outside is None or used & outside or node.find("go_statement") or _has_no_body(node):
                # It may leave a file or a connection in a variable that others use.
                reaching |= {name.text, *(each for each in _assigned(node) if each in variables)}
            for each in used:
                users[each].add(name.text)
    pending = list(reaching)
    while pending:
        pending += (new := users[pending.pop()] - reaching)
        reaching |= new
    return set() if "String" in reaching else functions - reaching  # it is called to show a result


def _outside_packages(file: ParsedFile) -> set[str] | None:
    """The names of the imports that are not contained. None if one's name cannot be told."""
    named = {
        each.text for each in file.root.find("identifier", "package_identifier") if each.parent.type != "import_spec"
    }
    found = set()
    for spec in file.root.find("import_spec"):
        path = spec["path"].text.strip('"`')
        name = spec["name"].text or re.sub(r"[./]v\d+$", "", path).rpartition("/")[2]
        is_contained = path != "io/ioutil" and any(f"{path}/".startswith(f"{each}/") for each in CONTAINED_PACKAGES)
        if name != "_" and not is_contained:
            if name not in named:
                return None
            found.add(name)
    return found


def _functions(file: ParsedFile) -> Iterator[tuple[Node, Node]]:
    return ((each["name"], each) for each in file.root.children if each.type in file.function_types)


def _variables(file: ParsedFile) -> Iterator[tuple[Node, Node]]:
    specs = (spec for each in file.root.children if each.type == "var_declaration" for spec in each.find("var_spec"))
    return ((name, spec) for spec in specs for name in spec.children if name.field == "name" and name.text != "_")


def _assigned(node: Node) -> Iterator[str]:
    places = (each["left"] for each in node.find("assignment_statement"))
    return (name.text for place in places for name in place.find(*_NAMES))


def _has_no_body(node: Node) -> bool:
    return node.type == "function_declaration" and not node["body"]
