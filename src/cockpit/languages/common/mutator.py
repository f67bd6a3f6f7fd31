"""Find the lines of a file that can run, with a mark and mutants for each. Each language says how."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import ClassVar, NamedTuple

from cockpit.languages.common.doubtful import Surroundings
from cockpit.languages.common.idioms import NEVER
from cockpit.languages.common.mutants import (
    LEFT_OUT,
    REPLACED,
    REVERSED,
    Edge,
    Edit,
    Mutant,
    Probes,
    Rank,
    RunnableLine,
    overlaps,
)
from cockpit.languages.common.parsed_file import ParsedFile, Types
from cockpit.languages.common.source_file import is_inside, squeeze, whole_word
from cockpit.languages.common.syntax import NO_NODE, Node

MESSAGE_NAME = re.compile(
    r"(?:^|[_.]|(?=[A-Z]))(?i:msg|message|help(?:_?text)?|description|usage|epilog|hint|doc|reason|detail|warning|prompt)s?$"
)
VERSION_NAME = re.compile(r"_*(?:[A-Z_]+_)?(?i:version(?:_?info)?)_*")
BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
COMPARISONS = (*BOUNDARIES, "==", "!=", "===", "!==")
_NEVER_EXACT = re.compile(r"(?i)time|\bnow\b|deadline|elapsed|expir|monotonic|random|math\.|epsilon|tolerance|\de-\d")
_STATED_LIMIT = re.compile(
    r"(?!0(?:\.0)?$)\d[\w.]*|(?:[\w.]+\.)?_?[A-Z][A-Z_\d]{2,}"
    r"""|(?:new )?[\w.:]*(?:Decimal|timedelta)\((?:\w+=)?["']?(?![0.]+["')])\d[\d_.]*["']?\)"""
)
_JOINS_CONDITIONS = ("boolean_operator", "binary_expression")
_DESTROYS = re.compile(
    r"\b(?:rmtree|removedirs|RemoveAll|remove_dir_all|deleteDirectory|deleteRecursively|rimraf|rm(?:dir)?(?:Sync)?"
    r"|killpg|(?:os|process|syscall)\.[kK]ill)\(|\brm\W{1,5}-[a-zA-Z]*r"
)
_TOKEN = re.compile(r"\w+|[-+*/%<>=!&|?:]+|[^\s;\\]")
_INTEGER = re.compile(r"(?i)0x[\da-f]{1,16}|0b[01]{1,64}|0o[0-7]{1,22}|[1-9]\d{0,2}(?:_\d{3}){1,6}")
_FRACTION = re.compile(r"(?i)(?=.*[.e])(?:\d{1,12}\.?\d{0,12}|\.\d{1,12})(?:e[-+]?\d{1,3})?")
_CAN_BE_READ_AGAIN = re.compile(r"(?:[\w.#' \[\]*/%+-]|\blen\([\w.]*\))+")
_ACTS = re.compile(r"\+\+|--|\b(?:await|yield|as)\b")
_MOST_MUTANTS = 3
_MOST_BESIDE = 19
# The rows of a table say no more than its first few. Each line of a long condition says something else.
_MOST_MUTATED_ROWS = 6


@dataclass
class _Statement:
    """A statement or a declaration, without those inside it and without what is left out."""

    node: Node
    own: list[Node] = field(default_factory=list)
    lines: dict[int, int] = field(default_factory=dict)
    """For each line on which something of it starts: the first changed line that this spans."""
    function: Node | None = None
    context: tuple[str, ...] = ()
    meaning: str = ""
    """Once it is known. A long table is asked for it by each hunk that it holds."""


class ChangedStatement(NamedTuple):
    kind: str
    hunk: int
    lines: range
    """With all that it holds."""
    tokens: list[str]
    """Its own, without what is left out."""
    is_head: bool
    """A declaration, or a statement that cannot be marked."""
    node: Node
    function: Node
    """The outermost one around it, if any."""
    own_lines: list[int]
    """Those that can run."""


class ChangedCode(NamedTuple):
    lines: list[RunnableLine]
    statements: list[ChangedStatement]


class OtherFiles(NamedTuple):
    """Of a mutant's own language."""

    called: Sequence[ParsedFile]
    """Those through which tests were seen to reach its line."""
    in_folder: Callable[[], Sequence[ParsedFile]]
    """All of its folder, with its own and the tests. None at all if they cannot all be read."""


class Mutator(ABC):
    statement_types: ClassVar[Types]
    declaration_types: ClassVar[Types]
    """Heads, such as a function's. One is a line only where it has a mutant, as for a default value."""
    mark_call: ClassVar[str]
    """An expression that reports `NUMBER`."""
    trap_call: ClassVar[str]
    """An expression of the same type that fails."""
    truths: ClassVar[tuple[str, str]] = "true", "false"
    compiles: ClassVar = True
    """A mutant may fail to build."""
    has_probes: ClassVar = False
    """What a survivor does can be measured."""
    machine_condition: ClassVar = re.compile(NEVER)
    """Found in a condition that asks for the platform, the build or the language's version."""
    synonyms: ClassVar[Mapping[str, str]] = {}
    """By a pattern for a word or a node with no children: what stands for it when two statements are compared."""
    sequence_types: ClassVar[Types] = ()
    """Their items are separated by commas, and mean the same with round brackets and without."""
    built_in_functions: ClassVar[Types] = ()
    """Those that projects had to write for themselves before the language got them."""
    loop_types: ClassVar[Types] = ()
    case_types: ClassVar[Types] = ()
    """Cases that end by themselves, so that a `break` at their end does nothing."""
    declaring_fields: ClassVar[Mapping[str, str]] = {}
    """For each type of node that declares names for its block alone, the field that holds them."""
    unnamed_parameter_types: ClassVar[Types] = ()
    """Nodes that declare a parameter whose name no caller can see."""

    def __init__(self, source: ParsedFile) -> None:
        self.source = source

    # What a language answers.

    @abstractmethod
    def is_left_out(self, node: Node) -> bool:
        """What nobody should test, with all that it holds: logging, wording, versions, types and imports."""

    @abstractmethod
    def mark(self, node: Node, call: str) -> tuple[Edit, ...]:
        """Insertions within its lines that evaluate `call` just before it. None where that might not build."""

    @abstractmethod
    def mutants(self, node: Node) -> Iterable[Mutant]:
        """Of this node alone. Each belongs to the line on which its edit starts."""

    @abstractmethod
    def support_edits(self, log: Path) -> Sequence[Edit]:
        """Insertions that this file needs for its marks. docs/lines.md gives the form of what they append to `log`."""

    def is_statement(self, node: Node) -> bool:
        """For a language in which a node's place tells this, and not only its type."""
        return node.type in self.statement_types

    def watching(self, comparison: Node, left: str, right: str, mutated: str) -> str:
        """An expression that gives `mutated`, and reports `NUMBER` if the operands are equal. It may be empty."""
        return ""

    def probes(self, line: RunnableLine, mutant: Mutant, others: OtherFiles) -> Probes:
        """They note each result that a test is given, and each decision that the mutant may change."""
        return {}

    def is_for_some_versions(self, statement: Node) -> bool:
        """Whether it runs depends on the language's version, so tests here may not be able to run it."""
        return False

    def usual_form(self, node: Node) -> str | None:
        """For what can be written in several ways, such as a text with values in it: the same for each way."""
        return None

    def is_wrapper(self, node: Node) -> bool:
        """It gives what it holds, as brackets and casts do."""
        return "parenthesized" in node.type

    def caught_unnamed(self, node: Node) -> str | None:
        """For a handler that does not use its error, what it catches. Whether it names the error is then all one."""
        return None

    def value_only_returned(self, statement: Node, following: Node) -> Node:
        """What `statement` gives to a variable, if that serves only the `return` which follows."""
        return NO_NODE

    def ignored_errors(self, statement: Node) -> tuple[str, ...]:
        """For a statement that only runs its body and drops some errors: those."""
        return ()

    def undefined_names(self) -> set[str]:
        """Those that the file reads and does not have, where no compiler would say so."""
        return set()

    def compiled_files(self, file: Path) -> Iterable[Path]:
        """What would be taken for `file` after an edit within the same second."""
        return ()

    def of_two_on_a_line(self, first: RunnableLine, second: RunnableLine) -> RunnableLine:
        """Which of two statements stands for the line that they share."""
        return first

    # What follows from those answers.

    def changed_code(self, hunks: Sequence[tuple[range, range]], other: "Mutator | None" = None) -> ChangedCode:
        """`hunks` pair this file's lines with those of `other`. A statement that only reads differently is the same."""
        theirs = other._by_hunk([hunk[1] for hunk in hunks]) if other else {}
        changed: dict[int, tuple[int, _Statement]] = {}
        for index, touched in self._by_hunk([hunk[0] for hunk in hunks]).items():
            same = Counter(map(other._meaning, theirs.get(index, ())) if other else ())
            for statement in touched:
                meaning = self._meaning(statement) if same else ""
                if same[meaning]:
                    same[meaning] -= 1
                else:
                    changed.setdefault(statement.node.number, (index, statement))
        lines: dict[int, RunnableLine] = {}
        statements = []
        ordered = [each for _, each in sorted(changed.items())]
        for (hunk, statement), following in zip_longest(ordered, ordered[1:]):
            is_bare = not following or following[1].node.number >= statement.node.after
            is_function = is_bare and statement.node.type in self.source.function_types
            if other and is_function and other._has_head(statement.node, self._meaning(statement)):
                continue
            own = list(self._lines_of(statement))
            lines |= {line.number: self.of_two_on_a_line(lines.get(line.number, line), line) for line in own}
            node, is_head = statement.node, not (own and self.is_statement(statement.node))
            extent = range(self._line(node), self.source.line_at(node.end - 1) + 1)
            place = node, statement.function or NO_NODE, [line.number for line in own]
            statements.append(ChangedStatement(node.type, hunk, extent, self._tokens(statement), is_head, *place))
        return ChangedCode([lines[number] for number in sorted(lines)], statements)

    def branch_for_some_machines(self, statement: Node) -> Node:
        """The nearest one around it, if any. Tests here may not be able to take it."""
        around = (statement, *statement.ancestors())
        branches = (each for each in around if self.machine_condition.search(each.parent["condition"].text[:200]))
        return next(branches, statement if self.is_for_some_versions(statement) else NO_NODE)

    def words_of(self, nodes: Sequence[Node]) -> tuple[object, ...]:
        """What a node says, whatever its layout and spelling. `nodes` are it and those in it that count, in order."""
        own, code = {node.number for node in nodes}, self.source.code
        words: list[object] = []
        read_to = 0
        for node in nodes:
            if node.number < read_to:
                continue
            if (text := self.usual_form(node)) is not None:
                words.append(text)
                read_to = node.after
            elif not node.children:
                words.append(self._usually_spelled(node))
            elif node.type in self.sequence_types:
                words.append((len(node.parts), len(node.parts) > 1 or "," in code[node.first.end : node.end]))
            elif not self.is_wrapper(node):
                children = node.parts or node.children
                starts = zip((node.start, *(child.end for child in children)), children, strict=False)
                gaps = [code[start : child.start] for start, child in starts if child.number in own]
                last = code[children[-1].end : node.end]
                words.append((*(re.sub(r"[\s,;\\]", "", self._with_synonyms(gap)) for gap in (*gaps, last)),))
        return tuple(word for word in words if word not in (("",), ("", "")))

    # For the languages' own use.

    def text(self, node: Node) -> str:
        return self.source.text[node.start : node.end]

    def mentions(self, node: Node, name: Node) -> bool:
        return re.search(whole_word(name.text), self.text(node)) is not None

    def node_around(self, edit: Edit) -> Node:
        """The smallest."""
        node = self.source.root
        while inner := next(
            (each for each in node.children if each.start <= edit.start and edit.end <= each.end), None
        ):
            node = inner
        return node

    def comparisons_in(self, condition: Node) -> list[Node]:
        """Those that are evaluated with it."""
        found = (each for each in condition.find("binary_expression") if len(each.children) == 2)
        comparing = (each for each in found if self.operator(each["left"], each["right"]).text in COMPARISONS)
        return [each for each in comparing if each.enclosing(*self.source.function_types).number < condition.number]

    def operator(self, left: Node, right: Node) -> Edit:
        """What stands between two operands."""
        between = self.source.code[left.end : right.start]
        found = re.search(r"[^\s\\](?:[^\n]*[^\s\\])?", between)
        start, end = found.span() if found else (0, 0)
        return Edit(left.end + start, left.end + end, " ".join(between[start:end].split()))

    def replaced(self, rank: Rank, node: Node, new: str) -> Mutant:
        return Mutant(rank, Edit(node.start, node.end, new), REPLACED, self.text(node), new)

    def wrapped(self, rank: Rank, node: Node, before: str, after: str, wording: str) -> Mutant:
        return Mutant(rank, Edit(node.start, node.end, before + self.text(node) + after), wording, self.text(node))

    def dropped(self, node: Node, nothing: str, rank: Rank = Rank.DROPPED) -> Mutant:
        edit = Edit(node.start, node.end, nothing + "\n" * self.text(node).count("\n"))
        return Mutant(rank, edit, LEFT_OUT, self.text(node).rstrip(";"))

    def swapped(self, rank: Rank, left: Node, right: Node, new: str) -> Mutant:
        """Another operator. It is quoted with its operands where its line has it twice."""
        start, end, old = self.operator(left, right)
        text, line = self.source.text, self.source.line_at(start)
        code = self.source.code[max(self.source.offset_of(line), start - 400) : self.source.end_of_line(start)]
        before = after = ""
        if len(re.findall(rf"\b{old}\b" if old[:1].isalpha() else re.escape(old), code)) > 1:
            before, after = _shortened(text[left.start : start][::-1])[::-1], _shortened(text[end : right.end])
        return Mutant(rank, Edit(start, end, new), REPLACED, before + old + after, before + new + after)

    def of_ordering(self, left: Node, right: Node, chosen: Sequence[Node] = ()) -> Iterator[Mutant]:
        """For `<` and its kind. `chosen` are the statements or values that the comparison decides about."""
        old = self.operator(left, right).text
        operands = {squeeze(left.text), squeeze(right.text)}
        # In a clamp, it is all the same which operand is taken when they are equal.
        parts = (re.split(r"^return|(?<![=!<>])=(?!=)", squeeze(node.text).strip("{}")) for node in chosen)
        is_clamp = any(set(filter(None, each)) <= operands and any(each) for each in parts)
        opposite = self.swapped(Rank.CONDITION, left, right, _OPPOSITES[old])
        if not (is_clamp or _NEVER_EXACT.search(f"{left.text} {right.text}")):
            boundary = self.swapped(Rank.BOUNDARY, left, right, BOUNDARIES[old])
            is_limit = any(map(_STATED_LIMIT.fullmatch, (left.text, right.text)))
            forced = tuple(self._forced(left.parent)) if is_limit else ()
            boundary = replace(boundary, moves_a_limit=is_limit, one_sided=forced)
            watched = self._watched(left, right, BOUNDARIES[old])
            yield replace(boundary, edge=Edge(watched, opposite)) if watched else boundary
        yield opposite

    def next_number(self, rank: Rank, node: Node) -> Iterator[Mutant]:
        """For a decimal literal. A suffix that gives its type stays."""
        if found := re.fullmatch(r"(0|[1-9][\d_]{0,17})((?:\.\d+)?_?(?:[a-df-zA-DF-Z]\w*)?)", node.text):
            whole, rest = int(found[1].replace("_", "")), found[2]
            if not (whole == 0 and rest[:1] in tuple("xXoObB")):
                yield self.replaced(rank, node, f"{whole + 1}{rest}")

    def _forced(self, comparison: Node) -> Iterator[Mutant]:
        """A whole condition made always true, and always false. Each is fair only if a test goes the other way."""
        around = next((each for each in comparison.ancestors() if not self.is_wrapper(each)), comparison)
        for given, other in () if around.type in _JOINS_CONDITIONS else (self.truths, self.truths[::-1]):
            if text := self.watching(comparison, f"({self.text(comparison)})", other, given):
                yield Mutant(Rank.CONDITION, Edit(comparison.start, comparison.end, text), REVERSED, comparison.text)

    def _watched(self, left: Node, right: Node, operator: str) -> Edit | None:
        whole, sides = left.parent, (self.text(left), self.text(right))
        if not all(map(can_be_read_again, sides)) or len(whole.children) > 2 or "\n" in self.text(whole):
            return None
        text = self.watching(whole, *sides, f" {operator} ".join(sides))
        return Edit(whole.start, whole.end, text) if text else None

    def _has_head(self, theirs: Node, meaning: str) -> bool:
        """A diff may pair a function's head with a line that reads the same, such as that of an overload."""
        namesakes = self.source.functions_by_name.get(theirs["name"].text, ())
        heads = (each for function in namesakes for each in self._statements([self._line(function.node)]))
        return any(self._meaning(each) == meaning and each.node["body"].text == theirs["body"].text for each in heads)

    def _line(self, node: Node) -> int:
        return self.source.line_at(node.start)

    def _by_hunk(self, hunks: Sequence[range]) -> dict[int, list[_Statement]]:
        hunk_of = {number: index for index, hunk in enumerate(hunks) for number in hunk}
        found = defaultdict(list)
        for statement in self._statements(sorted(hunk_of)):
            for index in dict.fromkeys(hunk_of[number] for number in statement.lines.values()):
                found[index].append(statement)
        return found

    def _statements(self, wanted: Sequence[int]) -> list[_Statement]:
        def first_wanted(node: Node) -> int | None:
            index = bisect_left(wanted, self._line(node))
            is_within = index < len(wanted) and wanted[index] <= self.source.line_at(max(node.end - 1, node.start))
            return wanted[index] if is_within else None

        found: list[_Statement] = []
        pending = [(node, _Statement(self.source.root)) for node in reversed(self.source.root.children)]
        while pending:
            node, around = pending.pop()
            is_head = node.type in self.declaration_types or self.is_statement(node)
            if (is_head and first_wanted(node) is None) or self._is_skipped(node):
                continue
            if is_head:
                function = around.function or (around.node if around.node.type in self.source.function_types else None)
                context = (*around.context[-20:], around.node.type)
                found.append(around := _Statement(node, function=function, context=context))
            around.own.append(node)
            if not node.children and (line := first_wanted(node)):
                around.lines.setdefault(self._line(node), line)
            has_a_line = is_head and (self.is_statement(node) or self.caught_unnamed(node) is not None)
            if has_a_line and first_wanted(node) == self._line(node):
                around.lines.setdefault(self._line(node), self._line(node))
            pending += [(child, around) for child in reversed(node.children)]
        return [statement for statement in found if statement.lines]

    def _destroys(self, node: Node) -> bool:
        index = bisect_left(self._destroying, node.start)
        return index < len(self._destroying) and self._destroying[index] < node.end

    @cached_property
    def _destroying(self) -> list[int]:
        return [found.start() for found in _DESTROYS.finditer(self.source.text)]

    def _is_skipped(self, node: Node) -> bool:
        return is_inside(self.source.inline_tests, node.start) or self.is_left_out(node)

    def _meaning(self, statement: _Statement) -> str:
        """The same for statements that differ only in their layout and in what is left out."""
        if not statement.meaning:
            caught = self.caught_unnamed(statement.node)
            words = self.words_of(statement.own) if caught is None else squeeze(self._with_synonyms(caught))
            statement.meaning = repr((statement.context, words))
        return statement.meaning

    def _usually_spelled(self, leaf: Node) -> str:
        text = self.text(leaf).replace("'", '"')
        if _INTEGER.fullmatch(text):
            return str(int(text, 0))
        if _FRACTION.fullmatch(text):
            return f"{Decimal(text).normalize():E}"
        return text if leaf.type in self.source.string_types else self._with_synonyms(text)

    def _with_synonyms(self, code: str) -> str:
        for pattern, word in self.synonyms.items():
            code = re.sub(pattern, word, code)
        return code

    def _tokens(self, statement: _Statement) -> list[str]:
        own, code = {node.number for node in statement.own}, self.source.code
        leaves = (node for node in statement.own if not node.children)
        found = [
            (node.start, node.text if _FRACTION.fullmatch(node.text) else self._usually_spelled(node))
            for node in leaves
        ]
        for node in (node for node in statement.own if node.children):
            children = node.parts
            starts = (node.start, *(child.end for child in children))
            ends = (*(child.start if child.number in own else 0 for child in children), node.end)
            gaps = (_TOKEN.finditer(code, start, end) for start, end in zip(starts, ends, strict=True))
            found += [(token.start(), token[0]) for gap in gaps for token in gap]
        return [token for _, token in sorted(found)]

    def _lines_of(self, statement: _Statement) -> Iterator[RunnableLine]:
        starting, candidates = defaultdict(list), defaultdict(list)
        head, types = statement.node, self.source.function_types
        surroundings = Surroundings(self.source.text, head, head if head.type in types else head.enclosing(*types))
        for own in statement.own:
            starting[self._line(own)].append(own)
            for mutant in self.mutants(own):
                judged = replace(mutant, is_doubtful=True) if surroundings.is_doubtful(own, mutant) else mutant
                candidates[self.source.line_at(mutant.edit.start)].append(judged)
        rows, function, marked = 0, statement.function, set[int]()
        if self._destroys(function or statement.node):  # a guard or a path that is made wrong could do real harm
            candidates.clear()
        for start, number in sorted(statement.lines.items()):
            around = (each for each in starting[start][0].ancestors() if each.number >= statement.node.number)
            node = next((each for each in (*starting[start], *around) if self.mark(each, "")), None)
            # The rest of a chain of calls, say, is no line of its own.
            if node is None or (node.number in marked and not candidates[start] and not _has_literal(starting[start])):
                continue
            marked.add(node.number)
            mark = self.mark(node, self.mark_call)
            fitting = {
                each.edit: _beside(mark, each) for each in candidates[start] if _leaves_mark(mark, each)
            }.values()
            decides = any(each.decides for each in fitting)
            mutants = sorted(fitting if decides or rows < _MOST_MUTATED_ROWS else (), key=lambda each: each.order)
            rows += bool(mutants) and not decides
            if mutants or self.is_statement(statement.node):
                span = (function.start, function.end) if function else None
                yield RunnableLine(number, mark, self.mark(node, self.trap_call), tuple(mutants[:_MOST_MUTANTS]), span)


def can_be_read_again(code: str) -> bool:
    return bool(_CAN_BE_READ_AGAIN.fullmatch(code)) and not _ACTS.search(code)


def _shortened(code: str) -> str:
    return code if len(code) <= _MOST_BESIDE else code[:_MOST_BESIDE] + "…"


def _has_literal(nodes: Iterable[Node]) -> bool:
    return any(not node.children and not node.text.isidentifier() and re.search(r"\w", node.text) for node in nodes)


def _beside(mark: Sequence[Edit], mutant: Mutant) -> Mutant:
    is_in_the_way = mutant.edge and overlaps(mark, replace(mutant, edit=mutant.edge.watched))
    one_sided = tuple(each for each in mutant.one_sided if not overlaps(mark, each))
    return replace(mutant, edge=None if is_in_the_way else mutant.edge, one_sided=one_sided)


def _leaves_mark(mark: Sequence[Edit], mutant: Mutant) -> bool:
    """An `and` at the start of a line decides whether the rest of it runs at all."""
    return not (overlaps(mark, mutant) or (mutant.rank is Rank.LOGIC and mutant.edit.end <= mark[0].start))
