"""What the mutators of Go, Rust and Java share: their operators and literals, and support that stands in the file."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.resources import files
from itertools import takewhile
from typing import ClassVar

from cockpit.base.records import digest
from cockpit.languages.common.mutants import LEFT_OUT, Edit, Mutant, Rank, is_prose
from cockpit.languages.common.mutator import BOUNDARIES, COMPARISONS, Mutator
from cockpit.languages.common.parsed_file import Types
from cockpit.languages.common.source_file import is_inside
from cockpit.languages.common.syntax import NO_NODE, Node

TUNING = re.compile(
    r"(?i)timeout|(?:buf(?:fer)?|chunk|block|cache|pool|batch|init(?:ial)?)_?(?:size|len)|capacity|\bcap\b|delay"
    r"|interval|sleep|size_?hint|\b(?:grow|reserve\w*|make|StringBuilder|ArrayList|HashMap|HashSet)\b"
)
"""The name of what changes only how fast something is."""
# A computed fraction is hardly ever exactly at its boundary, and a test for emptiness often only saves work.
_IDLE_BOUNDARY = re.compile(r" \d*\.\d*[1-9]\w*$|(?i:\b(?:len|length|size)\b)\S* > 0$")
_SIGNS = {"+": "-", "-": "+"}
_ONLY_FOR_NUMBERS = {"-": "+", "*": "+", "/": "*"}


class CompiledMutator(Mutator):
    """Each marked file holds its own support, so that it builds under whatever conditions the file does."""

    number_types: ClassVar[Types]
    block_types: ClassVar[Types] = ("block",)
    support_template: ClassVar[tuple[str, str]]
    """A package and a file in it. There, `COCKPIT` stands for `support_name`, and `LOG_PATH` for the log."""

    @abstractmethod
    def decided_by(self, condition: Node) -> Sequence[Node]:
        """The statements or values that are taken when it holds."""

    @abstractmethod
    def is_loop_condition(self, node: Node) -> bool: ...

    @abstractmethod
    def label_of(self, node: Node) -> str:
        """The name that a call calls, or that an assignment or a field gives its value."""

    @cached_property
    def support_name(self) -> str:
        return f"cockpit{digest(self.source.path)[:8]}"

    def support(self, log_literal: str) -> Edit:
        """After the file's last line."""
        package, name = self.support_template
        code = files(package).joinpath(name).read_text(encoding="utf-8").replace("COCKPIT", self.support_name)
        return Edit(len(self.source.text), len(self.source.text), "\n" + code.replace("LOG_PATH", log_literal))

    def mark_at_uses(self, name: Node, call: str) -> tuple[Edit, ...]:
        """For a private constant, which runs wherever a statement reads it. None if one of those cannot be marked."""
        uses = (each for each in self._identifiers[name.text] if each is not name)
        own = [each for each in uses if not is_inside(self.source.inline_tests, each.start)]
        statements = dict.fromkeys(next(filter(self.is_statement, each.ancestors()), NO_NODE) for each in own)
        marks = [self.mark(each, call) if each.parent.type in self.block_types else () for each in statements]
        return tuple(mark[0] for mark in marks) if all(len(mark) == 1 for mark in marks) else ()

    @cached_property
    def _identifiers(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self.source.root.find("identifier"):
            found[node.text].append(node)
        return found

    def is_tuning(self, node: Node) -> bool:
        around = takewhile(lambda each: each.type not in (*self.block_types, "class_body"), (node, *node.ancestors()))
        return any(TUNING.search(self.label_of(each)) for each in around)

    def is_wording(self, node: Node) -> bool:
        return any(is_prose(each.text) for each in node.find(*self.source.string_types)[:3])

    def is_literal(self, node: Node) -> bool:
        return node.type in (*self.number_types, *self.source.string_types) or node.text in ("true", "false")

    def operator_of(self, node: Node) -> str:
        return self.operator(node["left"], node["right"]).text if node["left"] and node["right"] else ""

    def is_comparison(self, node: Node) -> bool:
        return node.type == "binary_expression" and self.operator_of(node) in COMPARISONS

    def of_literal(self, rank: Rank, node: Node) -> Iterator[Mutant]:
        text = self.text(node)
        if text in ("true", "false"):
            yield self.replaced(rank, node, "false" if text == "true" else "true")
        elif node.type in self.number_types:
            yield from self.next_number(rank, node)
        elif re.fullmatch(r'"[^\n]*"', text) and not is_prose(text):
            yield self.replaced(rank, node, f'{text[:-1]}x"')

    def of_binary(self, node: Node) -> Iterator[Mutant]:
        left, right, old = node["left"], node["right"], self.operator_of(node)
        if old in ("&&", "||"):
            # Without the first half, as in `i < n && a[i]`, a loop would only crash.
            if not self.is_loop_condition(node):
                yield self.swapped(Rank.LOGIC, left, right, "||" if old == "&&" else "&&")
        elif old in COMPARISONS and self.is_loop_condition(node):
            if old in ("<=", ">="):
                yield self.swapped(Rank.BOUNDARY, left, right, BOUNDARIES[old])
        elif old in BOUNDARIES:
            is_idle = _IDLE_BOUNDARY.search(f"{left.text} {old} {right.text}")
            every = self.of_ordering(left, right, self.decided_by(node))
            yield from (each for each in every if not (is_idle and each.rank is Rank.BOUNDARY))
        elif old in COMPARISONS:
            yield self.swapped(Rank.CONDITION, left, right, "!=" if old == "==" else "==")
        elif not node.find(*self.source.string_types):
            yield from self.of_arithmetic(left, right, old)

    def of_arithmetic(self, left: Node, right: Node, old: str) -> Iterator[Mutant]:
        """`+` is changed only beside a number, since it may join two strings."""
        number = next((each for each in (right, left) if each.type in self.number_types), None)
        if number and old in _SIGNS and number.text != "0":
            yield self.swapped(Rank.ARITHMETIC, left, right, _SIGNS[old])
        elif number and old in ("*", "/", "%", "<<", ">>", ">>>"):
            yield from self.next_number(Rank.ARITHMETIC, number)
        elif old in _ONLY_FOR_NUMBERS:
            yield self.swapped(Rank.DETAIL, left, right, _ONLY_FOR_NUMBERS[old])

    def loop_left_out(self, loop: Node, body: Node, leave: str) -> Mutant:
        """`leave` is a statement that ends the loop, and that the compiler cannot see through."""
        head = self.source.text[loop.start : body.start].strip()
        return Mutant(Rank.DROPPED, Edit(body.start, body.start + 1, f"{{ {leave}"), LEFT_OUT, head)

    def never_run(self, node: Node, before: str, after: str, rank: Rank = Rank.DROPPED) -> Mutant:
        """It stays in the text, so that the names that it uses are still used."""
        edit = Edit(node.start, node.end, before + self.text(node) + after)
        return Mutant(rank, edit, LEFT_OUT, self.text(node).rstrip(";"))
