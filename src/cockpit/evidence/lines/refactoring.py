"""Whether a change that no test proves is one that needs no new test."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.judgement import JudgedLine, LineProof, Terms
from cockpit.evidence.line_report import MOST_NAMED, quoted_lines
from cockpit.evidence.lines.carried_over import kept_functions, only_renames_variables
from cockpit.evidence.lines.function_pairs import function_pairs
from cockpit.evidence.lines.idle_survivors import NO_EFFECT
from cockpit.evidence.lines.measuring import TestRun, marked_run
from cockpit.evidence.lines.named_values import with_named_values
from cockpit.evidence.lines.old_results import OldResults, compare_with_old_code
from cockpit.evidence.lines.small_edits import quoted_tokens, small_edits
from cockpit.evidence.lines.stated_purpose import is_committed_as_refactoring
from cockpit.evidence.lines.targets import ChangedLines, Target
from cockpit.evidence.lines.tree_code import TreeCode
from cockpit.evidence.tree_text import words_found
from cockpit.languages.common.mutants import Mutant, Rank, is_prose
from cockpit.languages.common.mutator import ChangedStatement
from cockpit.languages.common.source_file import words_in
from cockpit.languages.common.syntax import NO_NODE, Node

_OTHER_RESULT = ("other result", "other result nearby")
_SEEN = (*_OTHER_RESULT, "other output", "other spacing", "other state")


class Obstacle(NamedTuple):
    """Why a change is no refactoring."""

    file: str | None
    line: int | None
    reason: str
    quotes_lines: bool = False
    """Its reason gives each unproven line with its place."""

    @property
    def words(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return self.reason if self.quotes_lines else f"{place}  {self.reason}"


@dataclass
class Refactoring:
    sides: Sides
    proof: LineProof
    added: ChangedLines
    removed: ChangedLines
    excused: Collection[tuple[str, int]]
    """Lines that need no proof."""
    before: Sequence[TestRun]
    deadline: float
    terms: Terms

    @property
    def has_nothing_to_run(self) -> bool:
        """Only types, imports, logging, wording, layout or the names of variables changed."""
        is_unsure = self.added.unread or self.removed.unread or self._undefined
        return not is_unsure and only_renames_variables(self.added, self.removed)

    @cached_property
    def _undefined(self) -> list[Obstacle]:
        """Lines that need no proof, such as logging or moved code, may still have lost a name."""
        found, before = [], {name for each in self.removed.mutators.values() for name in each.undefined_names()}
        for path, mutator in self.added.mutators.items():
            for name in sorted(mutator.undefined_names() - before):
                uses = (each for each in mutator.source.root.find("identifier") if each.text == name)
                line = next((mutator.source.line_at(each.start) for each in uses), None)
                found.append(Obstacle(path, line, tr("`{name}` is not defined", name=one_line(name, 60))))
        return found

    @cached_property
    def _small_edits(self) -> list[tuple[str, int, str]]:
        return list(small_edits(self.added, self.removed))

    @cached_property
    def _kept(self) -> set[Node]:
        return kept_functions(self.added, self.removed) | with_named_values(self.added, self.removed)

    @cached_property
    def _unused_names(self) -> set[str]:
        """Those that are gone, and were named by no file but the changed ones, as a public one is by docs."""
        sides, statements = self.sides, (each for _, each in self.removed.statements)
        wanted = {_name_of(each.node) for each in statements if each.is_head or not each.function} - {""}
        used = words_found(sides.git, sides.change.tree, wanted)
        # Elsewhere than in the changed source, the base differs from the new tree only in the changed files.
        source = set(sides.source)
        others = (file.old for path, file in sides.files.items() if path not in source)
        used |= {word for old in others if old and old.text for word in words_in(old.text)}
        return wanted - used.difference(*(each.built_in_functions for each in self.removed.mutators.values()))

    def unchecked_edits(self) -> Iterator[Obstacle]:
        """No mutant speaks for them or against them. In a commit that says it is a refactoring they are only notes."""
        for path, number, edit in self._small_edits:
            yield Obstacle(path, number, tr("{edit}, and no test tells the difference", edit=edit))
        yield from (obstacle for obstacle, is_whole in self._heads if not is_whole)
        yield from self._new_values_with_no_mutant()

    def obstacles(self) -> Iterator[Obstacle]:
        """The cheapest to find come first."""
        yield from self._undefined
        left = [line for line in self.proof.unproven if not self._may_stand(line)]
        if not {(line.file, line.line) for line in left} <= {target.place for target in self._comparable}:
            yield _unproven(left)
        for path in (*self.added.unread, *self.removed.unread):
            yield Obstacle(path, None, tr("its lines cannot be judged"))
        yield from () if is_committed_as_refactoring(self.terms) else self.unchecked_edits()
        for line in self.proof.lines:
            if line.state == "unknown" and line.cause != "no fair mutant" and not self._is_excused(line):
                yield Obstacle(line.file, line.line, tr("this line was not judged"))
        yield from (obstacle for obstacle, is_whole in self._heads if is_whole)
        yield from self._untested_losses()
        yield from self.other_results()
        told_apart = {target.place for target in self.old_results.told_apart}
        if left := [line for line in left if (line.file, line.line) not in told_apart]:
            yield _unproven(left)

    def other_results(self) -> Iterator[Obstacle]:
        if pair := self.old_results.different:
            yield Obstacle(pair.new.path, min(pair.lines, default=pair.new.line.number), self.old_results.difference)

    @cached_property
    def old_results(self) -> OldResults:
        """The functions with unproven lines are compared first, and by the check that runs the most tests."""
        sides = self.sides
        if not sides.check_runner.settings.limits.proof_seconds:
            return OldResults()
        old_files = TreeCode(sides.git, sides.proof_tree).mutators(self.added.mutators)
        pairs = function_pairs(self.added, self.removed, old_files)
        unproven = {(line.file, line.line) for line in self.proof.unproven}
        pairs.sort(key=lambda pair: unproven.isdisjoint((pair.new.path, number) for number in pair.lines))
        run = max(self.before, key=lambda each: len(each.outcome.cases))
        return compare_with_old_code(sides, run, pairs, self._comparable, self.deadline) if pairs else OldResults()

    def _is_excused(self, line: JudgedLine) -> bool:
        return (line.file, line.line) in self.excused

    def _may_stand(self, line: JudgedLine) -> bool:
        return self._is_excused(line) or line in self._harmless

    @cached_property
    def _harmless(self) -> set[JudgedLine]:
        """Survivors that were seen to change nothing, or that say little in what is said to be a refactoring."""
        says_refactoring = is_committed_as_refactoring(self.terms)
        return {
            line
            for target, line in self._only_reworded.items()
            if (mutant := target.survivor(line)) and mutant.rank is not Rank.CONDITION
            if line.effect in NO_EFFECT or (says_refactoring and _says_little(line, mutant))
        }

    @cached_property
    def _comparable(self) -> dict[Target, Mutant]:
        """Survivors for which the old code's results may stand in for the assertion that no test makes."""
        due = ((target, line) for target, line in self._only_reworded.items() if not self._may_stand(line))
        return {target: mutant for target, line in due if line.effect in _SEEN and (mutant := target.survivor(line))}

    @cached_property
    def _only_reworded(self) -> dict[Target, JudgedLine]:
        """A commit's lines with a survivor, unless their edit is itself a mutant or brings a new value."""
        if not self.terms.is_committed:
            return {}
        edits = {(path, number) for path, number, _ in self._small_edits}
        edited = {
            (path, line)
            for path, each in self.added.statements
            if (path, each.lines.start) in edits
            for line in each.own_lines
        }
        return {
            target: line
            for target, line in zip(self.added.targets, self.proof.lines, strict=True)
            if line.state == "run" and (line.file, line.line) not in edited and not self._brings_a_value(target)
        }

    def _brings_a_value(self, target: Target) -> bool:
        return not all(each in self._old_text for each in _values_in(target))

    @cached_property
    def _old_text(self) -> str:
        files = (self.sides.files[path] for path in self.sides.code)
        return "\n".join(file.old.text or "" for file in files if file.old)

    def _new_values_with_no_mutant(self) -> Iterator[Obstacle]:
        for target, line in zip(self.added.targets, self.proof.lines, strict=True):
            if line.cause == "no fair mutant" and not self._is_excused(line) and self._brings_a_value(target):
                yield Obstacle(line.file, line.line, tr("it brings a new value, and no mutant can try that"))

    def _may_go(self, path: str, statement: ChangedStatement) -> bool:
        """It was for another version of the language, or served a name or a private module that nothing uses."""
        is_for_some_versions = self.removed.mutators[path].is_for_some_versions(statement.node)
        return is_for_some_versions or path in self._unused_modules or _is_only_for(statement.node, self._unused_names)

    @cached_property
    def _unused_modules(self) -> set[str]:
        """Private ones that were deleted, and that no file names now."""
        sides = self.sides
        gone = {path: PurePosixPath(path).stem for path in self.removed.mutators if not sides.files[path].new}
        private = {path: name for path, name in gone.items() if name.startswith("_") and not name.endswith("__")}
        named = words_found(sides.git, sides.change.tree, set(private.values()))
        return {path for path, name in private.items() if name not in named}

    @cached_property
    def _heads(self) -> list[tuple[Obstacle, bool]]:
        return list(self._bare_heads())

    def _bare_heads(self) -> Iterator[tuple[Obstacle, bool]]:
        """A head cannot run, so only a changed line under it shows that tests use what it declares.

        With each, whether it comes or goes as a whole, as a decorator may, and is not only written otherwise.
        """
        names = self.sides.renames.names
        for side, other in ((self.added, self.removed), (self.removed, self.added)):
            places = {target.place for target in side.targets}
            theirs = [(path, each) for path, each in other.statements if each.is_head]
            in_place = {(path, each.hunk, each.kind): each for path, each in theirs}
            moved = {(path, each.function["name"].text, *each.tokens) for path, each in theirs if each.function}
            for path, head in side.statements:
                if not head.is_head or not self._kept.isdisjoint((head.function, head.node)):
                    continue
                replaced = in_place.get((path, head.hunk, head.kind))
                if side is self.removed and (replaced or self._may_go(path, head)):
                    continue
                if replaced and [names.get(each, each) for each in replaced.tokens] == list(head.tokens):
                    continue
                if (path, head.function["name"].text, *head.tokens) in moved and head.kind.endswith("_clause"):
                    continue
                if not any((path, line) in places for line in head.lines):
                    line = head.lines.start if side is self.added else None
                    is_lost = side is self.removed and "case" not in head.kind
                    is_whole = is_lost or head.tokens.count("@") != (replaced.tokens if replaced else []).count("@")
                    reason = tr("`{head}` changed, and no mutant can try that", head=quoted_tokens(head.tokens))
                    yield Obstacle(path, line, reason), is_whole

    def _untested_losses(self) -> Iterator[Obstacle]:
        """What the change took out was run by the tests, stands elsewhere now, or served a name that nothing uses."""
        sides, moved = self.sides, {target.text for target in self.added.targets}
        new, old = (_kinds_by_hunk(side) for side in (self.added, self.removed))
        # Where statements were only reworded, each in its place, the old ones ran as the new ones do.
        reshaped = (
            each for each in self.removed.statements if old[each[0], each[1].hunk] != new[each[0], each[1].hunk]
        )
        places = {(path, line) for path, statement in reshaped for line in statement.lines}
        places -= {
            (path, line)
            for path, each in self.removed.statements
            if self._may_go(path, each)
            for line in each.own_lines
        }
        due = [each for each in self.removed.targets if each.place in places]
        due = [target for target in due if target.text not in moved]
        for run in self.before:
            if due:
                with marked_run(sides.check_runner, sides.change.base, run, due, self.deadline) as (_, reach):
                    if reach is None:
                        yield Obstacle(
                            due[0].path, None, tr("there was no time to see whether tests ran what it took out")
                        )
                    due = [target for target in due if not reach or target not in reach.tests]
        for target in due:
            text = one_line(mask(target.text), 60)
            yield Obstacle(target.path, None, tr("`{line}` was taken out, and no test was seen to run it", line=text))


def _says_little(line: JudgedLine, survivor: Mutant) -> bool:
    """It changed no result, and is not a stated limit or a part of a condition that no test tries."""
    is_untried = line.effect == "no such input" and (survivor.rank is Rank.LOGIC or survivor.moves_a_limit)
    return line.minor and line.effect not in _OTHER_RESULT and not is_untried


def _unproven(lines: Sequence[JudgedLine]) -> Obstacle:
    first = min(lines, key=lambda line: line.minor)
    return Obstacle(first.file, first.line, quoted_lines(lines, MOST_NAMED, with_minor=first.minor), quotes_lines=True)


def _kinds_by_hunk(side: ChangedLines) -> dict[tuple[str, int], list[str]]:
    kinds = defaultdict(list)
    for path, statement in side.statements:
        kinds[path, statement.hunk].append(statement.kind)
    return kinds


def _values_in(target: Target) -> list[str]:
    found = re.findall(r"""(["'`])(.*?)\1|\b(\d[\d_.]+)""", target.text)
    return [number or text for _, text, number in found if not is_prose(text)]


def _name_of(node: Node) -> str:
    """What a definition defines."""
    declarator = node.first if node.first.type == "variable_declarator" and len(node.children) == 1 else node
    assigned = node.first["left"] if node.first.type == "assignment" and not node.parent.parent else NO_NODE
    return (declarator["name"] or node["definition"]["name"] or assigned).text


def _is_only_for(node: Node, unused: Collection[str]) -> bool:
    """It defines one of those names, or lies in such a definition, or in a `case` for one."""
    around = (node, *node.ancestors())
    return any(_name_of(each) in unused or ("case" in each.type and each["value"].text in unused) for each in around)
