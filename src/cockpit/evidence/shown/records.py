"""A test that came in an answer, and what came of running it."""

from typing import Literal

from cockpit.base.records import Record


class GivenTest(Record):
    path: str
    content: str

    @property
    def data(self) -> bytes:
        return self.content.encode(errors="replace")


class TriedTest(Record):
    test: GivenTest
    result: Literal["failed", "passed", "unusable", "not run"]
    """The last two are no evidence. Its author can mend an `unusable` one; `not run` is the project's doing."""
    cause: str = ""
    """One line on why it failed, or why it is no evidence."""
    output: str = ""
    check: str = ""
    """The check that runs it."""
    failing: tuple[tuple[str, str], ...] = ()
    """The group and the name of each test in it that failed. Empty where the check has only an exit code."""
