"""What nobody should test in Python: logging, wording, versions, types and imports."""

import re

from cockpit.languages.common.mutants import is_prose
from cockpit.languages.common.mutator import MESSAGE_NAME, VERSION_NAME
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import Node
from cockpit.languages.python.node_kinds import MACHINE, OUTER_NAMES, SIMPLE, STRINGS, is_cast, is_text, operands_of

_NEVER_TESTED = (
    *(f"{name}_statement" for name in ("import", "import_from", "future_import", "pass")),
    *("type_alias_statement", "type", "type_parameter", "line_continuation"),
)
_DEFINITIONS = ("function_definition", "class_definition")
_BINDS = ("assignment", "augmented_assignment", "for_statement", "pattern_list", "tuple_pattern", "as_pattern_target")
_LOGS = re.compile(
    r"(?s)(?:.*[._])?(?i:log|logg(?:er|ing)|get_?logger)(?:\(.*\))?\.(?:debug|info|warn|warning|error|exception|critical"
    r"|fatal|log|trace|success|setLevel|isEnabledFor)|(?:.*\.)?_?(?:log|warn|debug)(?:_\w+)?|logging\.\w+|getLogger"
)
_DECLARES_TYPE = re.compile(
    r"(?:\w+\.)?(?:(?:TypeVar\w*|ParamSpec|NewType)\("
    r"|(?:Union|Optional|Callable|Literal|Dict|List|Tuple|Mapping|Sequence|Iterable)\[)"
)
_ONLY_A_TYPE = re.compile(r"(?:\w+\.)?(?:Protocol|TypedDict)\b")
_ONLY_DESCRIBES = re.compile(r"(?:\w+\.)?(?:overload|override|final|no_type_check)")
_NEVER_IN_TESTS = re.compile(r"""(?:\w+\.)?TYPE_CHECKING|__name__ ?== ?["']__main__["']""")
_ABOUT_MODULE = re.compile(
    r"__(?:all|slots|lazy_modules|authors?|\w*email|credits|copyright|licen[sc]e|maintainer|status|title|url|summary|doc\w*"
    r"|\w*date|homepage|description|contact)__"
)
_ANY_VERSION = re.compile(f"{MACHINE.pattern}|(?i:version)")
_PLAIN_ERRORS = ("Exception", "ValueError", "TypeError", "RuntimeError")
_NARROWS_A_TYPE = re.compile(r"(?s)[\w.]+(?: is not None)?|(?:isinstance|issubclass|callable|hasattr)\(.*\)")


def is_left_out(node: Node) -> bool:
    kind, parent = node.type, node.parent
    if kind == "expression_statement":
        return _does_nothing_to_test(node.first)
    if kind == "if_statement":
        return _guards_nothing_to_test(node)
    if kind == "try_statement":
        return _only_imports(node) or _only_finds_the_version(node)
    if "assert_statement" in (kind, parent.type):
        return _narrows_types(node.first) if kind == "assert_statement" else node is not parent.first
    if kind in OUTER_NAMES:
        return not _is_assigned_to(node)
    if kind == "class_definition":
        return _only_describes(node)
    if kind == "raise_statement":
        return node.first.text.startswith("NotImplemented")
    if kind == "function_definition" and node["name"].text == "__str__":
        return _is_in_an_error(node)
    if kind in ("function_definition", "decorator"):
        return node["name"].text == "__repr__" or bool(_ONLY_DESCRIBES.fullmatch(node.first.text))
    if kind == "decorated_definition":
        return node.first.text.endswith("overload") or _only_describes(node["definition"])
    return _is_an_idle_part(node)


def _is_an_idle_part(node: Node) -> bool:
    kind, parent = node.type, node.parent
    if kind == "keyword_argument" and MESSAGE_NAME.search(node["name"].text):
        return is_text(node["value"]) or node["value"].text.endswith("__doc__")
    if kind == "keyword_argument" and parent.parent["function"].text == "zip":
        return squeeze(node.text) == "strict=False"  # the default, which linters ask to spell out
    is_in_error = parent.type == "argument_list" and (
        parent.parent.parent.type == "raise_statement"
        or parent.parent["function"].text.endswith(("Error", "Exception"))
    )
    is_wording = is_in_error and (is_text(node) or (kind == "identifier" and MESSAGE_NAME.search(node.text)))
    return _names_a_type(node) or kind in _NEVER_TESTED or node.field == "cause" or bool(is_wording)


def _does_nothing_to_test(node: Node) -> bool:
    if node.type in ("assignment", "augmented_assignment"):
        name, value = node["left"].text, node["right"]
        is_global = not node.enclosing("function_definition")
        is_listing = is_global and _ABOUT_MODULE.fullmatch(name)
        is_type = node["type"].text.endswith("TypeAlias") or bool(_DECLARES_TYPE.match(value.text))
        is_type = is_type or (name, value.text) == ("TYPE_CHECKING", "False")
        is_version = is_global and VERSION_NAME.fullmatch(name)
        is_message = (MESSAGE_NAME.search(name) or name.endswith(".__doc__")) and is_text(value)
        is_logger = value["function"].text.endswith("etLogger")
        return not value or bool(is_listing or is_version or is_message or is_logger or is_type)
    return node.type in (*STRINGS, "ellipsis") or _logs(node) or _gives_an_error_its_wording(node)


def _guards_nothing_to_test(node: Node) -> bool:
    if _NEVER_IN_TESTS.fullmatch(node["condition"].text):
        return not node["alternative"] or _only_imports(node)
    if _ANY_VERSION.search(node["condition"].text) and _only_imports(node):
        return True
    inside = node.find(*SIMPLE, *_NEVER_TESTED[:4])
    return all(each.type == "expression_statement" and _logs(each.first) for each in inside)


def _only_describes(definition: Node) -> bool:
    """A protocol or a typed dictionary in which nothing runs."""
    is_type = any(_ONLY_A_TYPE.match(each.text) for each in definition["superclasses"].children)
    return is_type and all(map(is_left_out, definition.find(*SIMPLE)))


def _is_assigned_to(declaration: Node) -> bool:
    """A name that is only read needs no `global`."""
    names = {each.text for each in declaration.children}
    uses = (each for each in declaration.enclosing("function_definition").find("identifier") if each.text in names)
    return any(each.field == "left" or "pattern" in each.parent.type for each in uses if each.parent.type in _BINDS)


def _only_imports(statement: Node) -> bool:
    """It picks among imports."""
    return bool(statement.find(*_NEVER_TESTED[:2])) and not statement.find(*SIMPLE, *_DEFINITIONS)


def _only_finds_the_version(statement: Node) -> bool:
    inside = statement.find(*SIMPLE, *_DEFINITIONS)
    return bool(inside) and all(each.first["left"].text == "__version__" for each in inside)


def _names_a_type(node: Node) -> bool:
    """In a cast, or among the type arguments of a base class."""
    parent = node.parent
    if parent.field == "arguments" and node is parent.first:
        return is_cast(parent.parent)
    is_of_a_base = node.field == "subscript" and parent.parent.field == "superclasses"
    return is_of_a_base or (node.field == "function" and is_cast(parent))


def _is_in_an_error(node: Node, *, only_built_in: bool = False) -> bool:
    """By the bases of its class. A built-in one takes nothing but what it is to say."""
    bases = [each.text for each in node.enclosing("class_definition")["superclasses"].children]
    errors = [each for each in bases if each.endswith(("Error", "Exception", "Warning"))]
    return bool(errors) and (not only_built_in or all(each in _PLAIN_ERRORS for each in bases))


def _gives_an_error_its_wording(call: Node) -> bool:
    if not re.fullmatch(r"super\([\w, ]*\)\.__init__", call["function"].text):
        return False
    arguments = call["arguments"].children
    is_message = len(arguments) == 1 and (is_prose(arguments[0].text) or MESSAGE_NAME.search(arguments[0].text))
    return _is_in_an_error(call, only_built_in=not is_message)


def _narrows_types(condition: Node) -> bool:
    """As a type checker asks for."""
    return all(_NARROWS_A_TYPE.fullmatch(each.text) for each in operands_of(condition))


def _logs(node: Node) -> bool:
    is_guarded = node.type == "boolean_operator" and not node["left"].find("call", "named_expression")
    call = node["right"] if is_guarded else node.first if node.type == "await" else node
    return call.type == "call" and _LOGS.fullmatch(call["function"].text) is not None
