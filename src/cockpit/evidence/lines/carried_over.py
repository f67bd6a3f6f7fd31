"""Lines that a change did not write, but moved, or kept under other names. They are as tested as they were."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from cockpit.evidence.lines.named_values import with_named_values
from cockpit.evidence.lines.targets import ChangedLines
from cockpit.languages.common.mutants import Edit, edited, is_prose
from cockpit.languages.common.mutator import ChangedStatement, Mutator
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import Node

_LISTS_NAMES = ("expression_list", "pattern_list", "tuple_pattern", "array_pattern")
_BINDS = (
    *("assignment", "for_statement", "for_in_clause", "for_in_statement", "enhanced_for_statement"),
    *("variable_declarator", "short_var_declaration", "range_clause", "var_spec", "let_declaration", "for_expression"),
)
_HOLE = re.compile(r"""\{[^{}"'`]*\}""")
_FREE_NAME = re.compile(r"(?<![\w.!:])[^\W\d]\w*\b(?!=[^=])")
_WORDS = re.compile(r'"[^"]*"|\w+|[-+*/%<>=!&|?:]+|[^\s;\\]')
_MOST_ORIGINS = 50

_Home = tuple[str, str]
"""A file, and the name of a function in it."""


def carried_over(added: ChangedLines, removed: ChangedLines) -> set[tuple[str, int]]:
    """By file and line."""
    whole, moved = kept_functions(added, removed), set(_moved_statements(added, removed))
    moved |= with_named_values(added, removed)
    written = ((path, each) for path, each in added.statements if each.function not in whole and each.node not in moved)
    former = defaultdict(list)
    for path, each in removed.statements:
        former[path, each.hunk, each.kind].append(each)
    lines = {target.place for target in added.targets}
    return lines - {
        (path, number)
        for path, each in written
        for number in _written_lines(added.mutators[path], each, former[path, each.hunk, each.kind])
    }


def _written_lines(mutator: Mutator, statement: ChangedStatement, former: Sequence[ChangedStatement]) -> list[int]:
    """Where an edit made a formatter break a statement, its other parts are as they were, and in their order."""
    if len(former) != 1 or len(statement.own_lines) < 2:
        return statement.own_lines
    old, position, written = f" {' '.join(former[0].tokens)} ", 0, []
    for number in statement.own_lines:
        words = _WORDS.findall(mutator.source.lines[number - 1].replace("'", '"').rstrip(", "))
        found = old.find(f" {' '.join(words)} ", position)
        position = max(position, found + 1)
        written += [number] if found < 0 else []
    return written or statement.own_lines


def kept_functions(added: ChangedLines, removed: ChangedLines) -> set[Node]:
    """Of both sides, those that only moved or got other names for their variables."""
    old, kept = defaultdict(list), set[Node]()
    for mutator, function in _functions(removed):
        old[_shape(mutator, function)].append(function)
    for mutator, function in _functions(added) if old else ():
        if alike := old[_shape(mutator, function)]:
            kept |= {function, alike.pop()}
    return kept


def only_renames_variables(added: ChangedLines, removed: ChangedLines) -> bool:
    """Whether all that changed are functions which stand where they stood, and do what they did."""
    places = [{(path, each.hunk) for path, each in side.statements} for side in (added, removed)]
    owners = {each.function or each.node for side in (added, removed) for _, each in side.statements}
    new, old = _functions(added), _functions(removed)
    if places[0] != places[1] or len(new) != len(old) or len(owners) != 2 * len(new):
        return False
    return all(_shape(*one) == _shape(*other) for one, other in zip(new, old, strict=True))


def _moved_statements(added: ChangedLines, removed: ChangedLines) -> Iterator[Node]:
    """Into a new function, out of one that is gone, or between the top levels of files. They keep their order."""
    came, went = _defined(added), _defined(removed)
    origins, reached = defaultdict(list), Counter[tuple[_Home, _Home]]()
    for path, statement in removed.statements:
        origins[_words(statement)].append(((path, statement.function["name"].text), statement.node))
    for path, statement in added.statements:
        home, alike = (path, statement.function["name"].text), origins[_words(statement)]
        for origin, old in alike[:_MOST_ORIGINS]:
            is_open = (home in came and home not in went) or (origin in went and origin not in came)
            is_open = is_open if home[1] or origin[1] else not statement.function and home != origin
            if is_open and old.start >= reached[origin, home] and _is_guarded_as_before(statement.node, old):
                alike.remove((origin, old))
                reached[origin, home] = old.start
                yield statement.node
                break


def _defined(side: ChangedLines) -> set[_Home]:
    return {(path, each.node["name"].text) for path, each in side.statements if each.node["name"]}


def _functions(side: ChangedLines) -> list[tuple[Mutator, Node]]:
    found = dict.fromkeys((side.mutators[path], each.function or each.node) for path, each in side.statements)
    return [(mutator, node) for mutator, node in found if node.type in mutator.source.function_types]


def _shape(mutator: Mutator, function: Node) -> tuple[object, ...]:
    """The same for functions that differ only in their layout, their comments and the names of their variables."""
    source, every = mutator.source, function.find("identifier")
    declaring = (each for each in every if each.field in ("", "name", "pattern", "parameter"))
    parameters = {each for each in declaring if each.parent.type in mutator.unnamed_parameter_types}
    names = [each for each in every if each in parameters or not _is_member(each)]
    literals = function.find(*source.string_types)
    strings = [source.text[each.start : each.end] for each in literals]
    holes = [hole for each in literals for hole in _names_in_holes(source.text, each)]
    # Callers may know a parameter by its name, and a string or a shorthand may read a variable by it.
    fixed = {each.text for each in names if each.start < function["body"].start and each not in parameters}
    mentions = Counter(word for each in strings if not is_prose(each) for word in re.findall(r"\w+", each))
    fixed |= (mentions - Counter(hole.text for hole in holes)).keys()
    fixed |= {each.text for each in function.find("shorthand_property_identifier")}
    variables = (each.text for each in names if each in parameters or _is_bound(each))
    bound = dict.fromkeys(name for name in variables if name not in fixed)
    numbers, start = {name: f"\0{index}\0" for index, name in enumerate(bound)}, function.start
    places = (*(Edit(each.start, each.end, each.text) for each in names), *holes)
    edits = [Edit(each.start - start, each.end - start, numbers[each.text]) for each in places if each.text in numbers]
    text = squeeze(edited(source.without_comments[start : function.end], edits))
    exact = (_with_numbers(source.text, each, numbers) for each in literals)
    return text, *exact, *((depth - function.depth, kind) for depth, kind in function.outline())


def _with_numbers(text: str, string: Node, numbers: Mapping[str, str]) -> str:
    """The string as it is, but for the variables that it reads."""
    names = (each for each in _names_in_holes(text, string) if each.text in numbers)
    edits = (Edit(start - string.start, end - string.start, numbers[name]) for start, end, name in names)
    return edited(text[string.start : string.end], edits)


def _names_in_holes(text: str, string: Node) -> Iterator[Edit]:
    """Those that an f-string or a template reads."""
    if re.match(r"(?i)r?fr?['\"]|`", string.text):
        for hole in _HOLE.finditer(text, string.start, string.end):
            yield from (Edit(*name.span(), name[0]) for name in _FREE_NAME.finditer(text, *hole.span()))


def _is_member(name: Node) -> bool:
    return name.field in ("attribute", "field") or (name.field == "name" and name.parent.type not in _BINDS)


def _is_bound(name: Node) -> bool:
    place = name.parent if name.parent.type in _LISTS_NAMES else name
    is_assigned = place.field in ("left", "name", "pattern") and place.parent.type in _BINDS
    return is_assigned or place.parent.type == "as_pattern_target"


def _words(statement: ChangedStatement) -> tuple[str, ...]:
    return tuple("if" if token == "elif" else token for token in statement.tokens)


def _is_guarded_as_before(new: Node, old: Node) -> bool:
    """A condition is judged by the statements that it holds."""
    guard = next(_guards(new), None)
    return guard is None or bool(new["condition"]) or guard in _guards(old)


def _guards(statement: Node) -> Iterator[tuple[str, bool]]:
    """The conditions, loops and cases around it, the nearest first, and whether it is in the `else`."""
    for node in (statement, *statement.ancestors()):
        around = node.parent
        head = around["condition"] or around["right"] or around["pattern"] or around["value"]
        if around.type in ("case_clause", "except_clause"):
            head = around.first
        if head and head.end <= node.start:
            yield squeeze(head.text).strip("()"), node.field == "alternative"
