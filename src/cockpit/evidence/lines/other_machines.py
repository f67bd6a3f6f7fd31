"""Lines that no test on this machine can run."""

from collections import defaultdict
from collections.abc import Sequence

from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.targets import ChangedLines
from cockpit.languages.common.syntax import Node


def for_other_machines(added: ChangedLines, lines: Sequence[JudgedLine]) -> set[tuple[str, int]]:
    """By file and line: those in a branch for a platform or a version, of which no line ran."""
    unrun = {(line.file, line.line) for line in lines if line.state == "unrun"}
    branches = defaultdict[Node, set[tuple[str, int]]](set)
    for path, statement in added.statements:
        if branch := added.mutators[path].branch_for_some_machines(statement.node):
            branches[branch] |= {(path, number) for number in statement.own_lines}
    return {place for places in branches.values() if places <= unrun for place in places}
