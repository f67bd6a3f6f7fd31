"""One run of some tests on marked or mutated code, and what came of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.lines.targets import Target

Test = tuple[str, str]
"""A group and a name, as the runner's reporter gives them."""
NO_TEST: Test = ("", "")
"""What runs outside any test that is known, as when a module loads. As a failure, it is the check's exit code."""
Tests = tuple[Test, ...] | None
"""None is all of them."""


@dataclass
class Trial:
    ending: Literal["exited", "timeout", "not built"]
    cases: Sequence[ReportedTest] = ()
    exit_code: int = 0
    stopped_early: bool = False
    seconds: float = 0.0
    is_served: bool = False
    seconds_loading: float = 0.0
    """The part of `seconds` in which a loaded runner had stopped the clock."""
    marks: dict[int, dict[Test, None]] = field(default_factory=dict)
    """For each mark that was reached, the tests that reached it, in order."""
    notes: Counter[tuple[Test, str]] = field(default_factory=Counter)
    """What a mutant's probes wrote, and in which test."""
    last_test: Test = NO_TEST
    ran: set[Target] = field(default_factory=set)
    """The mutated lines that were built and ran."""
    wrong: set[Target] = field(default_factory=set)
    """Those of them that were really made wrong."""
    at_edge: dict[Target, Tests] = field(default_factory=dict)
    """For the mutant of a boundary, the tests that met it."""

    @cached_property
    def failed(self) -> list[Test]:
        if not self.cases and (self.exit_code or (self.is_served and self.stopped_early)):
            return [NO_TEST]
        return [(case.group, case.name) for case in self.cases if case.status == "failed" and not case.parent]

    @cached_property
    def unloaded(self) -> set[Test]:
        return {(case.group, case.name) for case in self.cases if case.status == "failed" and case.is_whole_file}

    @property
    def passed(self) -> bool:
        return self.ending == "exited" and not self.failed

    def notes_of(self, kind: str) -> Counter[tuple[Test, str]]:
        return Counter({each: count for each, count in self.notes.items() if each[1].startswith(kind)})

    def read_marks(self, log: Path) -> None:
        """A line holds a mark's number or a note, a test, or both. With no test, it is of the last test named alone."""
        marks: dict[int, dict[Test, None]] = defaultdict(dict)
        current, known = NO_TEST, {NO_TEST: NO_TEST}
        with log.open(encoding="utf-8", errors="replace", newline="\n") as lines:
            for line in lines:
                number, _, named = line.removesuffix("\n").partition("\t")
                test = known.setdefault(told := named.partition("\t")[::2], told) if named else current
                if number.isdecimal():
                    marks[int(number)][test] = None
                elif number:
                    self.notes[test, number] += 1
                else:
                    current = test
                    self.last_test = test if test != NO_TEST else self.last_test
        self.marks = dict(marks)


def case_of(test: Test) -> ReportedTest:
    """To find it in its file."""
    return ReportedTest(id=name_of(test), group=test[0], name=test[1], status="passed")


def name_of(test: Test) -> str:
    return " > ".join(filter(None, test))
