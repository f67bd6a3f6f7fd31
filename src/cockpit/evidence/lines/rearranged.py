"""Functions that a change wrote anew, and that take the steps that they took."""

from cockpit.languages.common.control_flow import have_the_same_flow
from cockpit.languages.common.function_names import by_full_name
from cockpit.languages.common.mutator import ChangedCode, Mutator
from cockpit.languages.common.source_file import squeeze
from cockpit.languages.common.syntax import Node


def without_rearranged_functions(code: ChangedCode, mutator: Mutator, other: Mutator) -> ChangedCode:
    """This also drops those whose lines a diff has only paired wrongly."""
    ours, theirs = by_full_name(mutator.source), by_full_name(other.source)
    owners = {each.node: each.node.enclosing(*mutator.source.function_types) for each in code.statements}
    due = {*owners, *owners.values()}
    pairs = ((function, theirs[name]) for name, function in ours.items() if function in due and name in theirs)
    placed_alike = ((one, old) for one, old in pairs if _surroundings(one) == _surroundings(old))
    same = {one for one, old in placed_alike if have_the_same_flow(mutator, one, other, old)}
    statements = [each for each in code.statements if same.isdisjoint((each.node, owners[each.node]))]
    numbers = {number for each in statements for number in each.own_lines}
    return ChangedCode([line for line in code.lines if line.number in numbers], statements)


def _surroundings(function: Node) -> list[tuple[str, str]]:
    return [(each.type, squeeze(each["condition"].text)) for each in function.ancestors()]
