"""Sort what a test's body does into skips, assertions that count, and assertions that cannot fail."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice, takewhile
from typing import ClassVar, Generic, TypeVar

from cockpit.languages.common.idioms import NEVER
from cockpit.languages.common.parsed_file import Call, ParsedFile, Types
from cockpit.languages.common.source_file import Function, ProjectTests, squeeze
from cockpit.languages.common.syntax import Node
from cockpit.languages.common.written_tests import CHECKING_NAME, Flaw, Skip, WrittenTest

_OR_TRUE = re.compile(r"\|\|true$|^true\|\|")
_FALSE = re.compile(r"\(?(?:false|0)(?:\)?$|&&(?!.*\|\|))")
_MAX_HELPER_DEPTH = 3
_MAX_DEFEATS = 50

File = TypeVar("File", bound=ParsedFile)


class BodyReader(Generic[File]):
    """One for each test file. A language names its types of node, and answers the questions at the end."""

    branch_types: ClassVar[Types] = ("if_statement", "while_statement")
    failing_types: ClassVar[Types] = ()
    """Nodes that can fail a test by themselves."""
    skip_call: ClassVar = NEVER
    bare_return: ClassVar = "return"
    constants: ClassVar = "true|false"
    own_object: ClassVar = NEVER
    """How a test names the object whose methods its helpers are."""

    def __init__(self, source: File, project: ProjectTests) -> None:
        self.source, self.project = source, project
        self._helpers: dict[str, bool] = {}

    def read_function(self, function: Function) -> WrittenTest:
        test = WrittenTest(function.name, function.line)
        self.read(test, function.body)
        return test

    def read(self, test: WrittenTest, body: Node, depth: int = 0) -> None:
        source, calls = self.source, list(self.source.calls(body))
        defeats = list(islice(self._defeats(body), _MAX_DEFEATS))

        def defeat_of(node: Node) -> Flaw | None:
            return next((flaw for start, end, flaw in defeats if start <= node.start < end), None)

        test.skips += filter(None, (self.skip_by(call, body) for call in calls))
        test.can_fail |= not all(map(defeat_of, body.find(*self.failing_types)))
        for call in calls:
            defeat = defeat_of(call.node)
            operands = None if call.name in source.functions_by_name else self.operands(call)
            if operands is not None:
                self._assertion(test, list(map(squeeze, operands)), call.line, defeat)
            elif not (defeat or test.can_fail):
                test.can_fail = self.fails_by(call) or self.may_assert(call.name, depth)
        if body.is_broken:  # the assertion may be in the part that could not be read
            test.can_fail, test.defeated = True, []
        if depth == 0 and calls:
            test.excuse_if_it_only_runs(source.comments(source.lines_before(body.start, 2), body.end))

    def is_constant(self, expression: str) -> bool:
        return bool(re.fullmatch(rf"""(?:{self.constants}|"[^"$]*"|[\d.+*/%()<>=!&|_-])++""", squeeze(expression)))

    def _assertion(self, test: WrittenTest, operands: list[str], line: int, defeat: Flaw | None) -> None:
        is_repeat = len(operands) == 2 and operands[0] == operands[1] and not test.is_about_sameness
        constant = (is_repeat and "new" not in operands[0]) or all(map(self.is_constant, operands))
        tautology = any(map(_OR_TRUE.search, operands[:1]))
        test.add_assertion(line, defeat, false=operands == ["false"], tautology=tautology, constant=constant)

    def may_assert(self, name: str, depth: int) -> bool:
        """A helper that can be read is judged by its body, and any other by its name and where it comes from."""
        own = re.sub(rf"^(?:{self.own_object})\.", "", name)
        if helpers := self.source.functions_by_name.get(own):
            if own not in self._helpers:
                self._helpers[own] = depth >= _MAX_HELPER_DEPTH
                if depth < _MAX_HELPER_DEPTH:
                    test = WrittenTest(own, 1)
                    for helper in helpers:
                        self.read(test, helper.body, depth + 1)
                    self._helpers[own] = test.can_fail
            return self._helpers[own]
        parts = name.rpartition("().")[2].split(".")
        return any(map(CHECKING_NAME.search, parts)) or parts[0] in self.names_from_test_code

    def _defeats(self, body: Node) -> Iterator[tuple[int, int, Flaw]]:
        """The stretches of a body in which an assertion has no effect."""
        for statement in self.source.statements(body):
            is_certain = statement["condition"].text.strip("()") == "true" and not statement["alternative"]
            taken = statement["consequence"] if is_certain else statement
            if re.fullmatch(self.bare_return, squeeze(taken.text).strip("{}")):
                yield statement.end, body.end, Flaw.UNREACHABLE
        for branch in body.find(*self.branch_types):
            if _FALSE.match(squeeze(branch["condition"].text)):
                dead = branch["consequence"] or branch["body"]
                yield dead.start, dead.end, Flaw.UNREACHABLE
        yield from ((block.start, block.end, Flaw.CAUGHT) for block in self.blocks_whose_failure_is_dropped(body))

    def skip_by(self, call: Call, body: Node) -> Skip | None:
        if not re.fullmatch(self.skip_call, call.name):
            return None
        around = list(takewhile(lambda node: node.depth > body.depth, call.node.ancestors()))
        branch = next((node for node in around if node.type in self.branch_types), None)
        guard = self.source.code_of(branch)[: branch["consequence"].start - branch.start] if branch else ""
        # Anything but a statement of the body itself may not be run.
        is_plain = all(node.type.endswith(("expression_statement", "return_statement", "_list")) for node in around)
        is_certain = is_plain or (branch is not None and branch["condition"].text.strip("()") == "true")
        return Skip(call.line, squeeze(guard), not is_certain)

    def operands(self, call: Call) -> list[str] | None:
        """What a plain assertion compares: nothing if it lacks its matcher, and None for any other call."""
        return None

    def fails_by(self, call: Call) -> bool:
        """Whether the call can fail a test, though its name does not say so."""
        return False

    def blocks_whose_failure_is_dropped(self, body: Node) -> Iterable[Node]:
        return ()

    @cached_property
    def names_from_test_code(self) -> Collection[str]:
        """What the file takes from other test files. It is trusted to assert."""
        return ()
