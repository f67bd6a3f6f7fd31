"""The changed functions that are there before a change and after it, each with a place for probes at its start."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from cockpit.evidence.lines.planned_inputs import literals_in
from cockpit.evidence.lines.targets import ChangedLines, Target
from cockpit.languages.common.function_names import FullName, by_full_name
from cockpit.languages.common.mutants import REPLACED, Edit, Mutant, Rank
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.parsed_file import ParsedFile
from cockpit.languages.common.source_file import words_in
from cockpit.languages.common.syntax import Node

_MOST_SEEDS = 30


@dataclass(eq=False)
class FunctionPair:
    old: Target
    new: Target
    """The first line of each that runs. Its one mutant changes nothing, and only carries the probes."""
    lines: set[int] = field(default_factory=set)
    """Those of the new file that the change wrote in it."""


def function_pairs(
    added: ChangedLines, removed: ChangedLines, old_files: Mapping[str, Mutator | None]
) -> list[FunctionPair]:
    """For each changed statement, the innermost around it. `old_files` have the change's renames."""
    pairs = []
    for path, new in added.mutators.items():
        if not (new.has_probes and (old := old_files.get(path))):
            continue
        olds, news = by_full_name(old.source), by_full_name(new.source)
        changed: dict[FullName, list[Node]] = defaultdict(list)
        lines: dict[FullName, set[int]] = defaultdict(set)
        for side in (side for side in (added, removed) if path in side.mutators):
            functions = news if side is added else by_full_name(side.mutators[path].source)
            names = {node: name for name, node in functions.items()}
            for statement in (each for own, each in side.statements if own == path):
                around = (names[each] for each in (statement.node, *statement.node.ancestors()) if each in names)
                if name := next((each for each in around if each in olds and each in news), None):
                    changed[name].append(statement.node)
                    lines[name].update(statement.own_lines if side is added else ())
        for name, nodes in changed.items():
            nodes += [news[name], olds[name], *_constants_of(news[name], new.source)]
            nodes += _constants_of(olds[name], old.source)
            literals = (value for node in nodes for value in literals_in(node))
            seeds = tuple(islice({repr(value): value for value in literals}.values(), _MOST_SEEDS))
            before, after = _start_of(path, old, olds[name], seeds), _start_of(path, new, news[name], seeds)
            pairs += [FunctionPair(before, after, lines[name])] if before and after else []
    return pairs


def _constants_of(function: Node, source: ParsedFile) -> Iterator[Node]:
    """The short statements at the top of its file that begin by naming something that it names too."""
    used = words_in(function.text)
    for statement in source.root.children:
        names = statement.find("identifier")[:1]
        if names and names[0].text in used and "\n" not in statement.text.strip():
            yield statement


def _start_of(path: str, mutator: Mutator, function: Node, seeds: tuple[object, ...]) -> Target | None:
    source = mutator.source
    extent = range(source.line_at(function.start), source.line_at(function.end) + 1)
    for line in mutator.changed_code([(extent, range(0))]).lines:
        start = line.mark[0].start
        same = Edit(start, start + 1, source.text[start : start + 1])
        if start >= function["body"].start and mutator.node_around(same).enclosing(*source.function_types) is function:
            return Target(path, mutator, replace(line, mutants=(Mutant(Rank.DETAIL, same, REPLACED, "", seeds=seeds),)))
    return None
