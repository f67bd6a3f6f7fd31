"""What a reviewer or the verifier reports as wrong, and what became of the test that it gave. See docs/shown.md."""

from typing import Literal

from cockpit.base.plain import Plain
from cockpit.base.records import Record
from cockpit.evidence.judgement import Finding
from cockpit.evidence.shown.records import TriedTest

Reporter = Literal["reviewer", "verifier"]


class Defect(Record):
    """Unless it is shown, it is a note for the person, and holds nothing up."""

    source: Reporter
    finding: Finding
    tree: str
    """The code that it was reported on."""
    story: str | None = None
    tried: TriedTest | None = None

    @property
    def id(self) -> str:
        return self.finding.id

    @property
    def is_shown(self) -> bool:
        return self.tried is not None and self.tried.result == "failed"

    @property
    def subject(self) -> tuple[str | None, str]:
        """The same for a report that is made again, with whatever test."""
        return self.finding.file, self.finding.message


class DefectState(Plain):
    defect: Defect
    story: str | None
    """The story that has to mend it. One of the verifier's has none until a repair story is made."""
    is_fixed: bool = False
    was_disputed: bool = False
    """The person has been asked whether its test is right."""
    is_taken_out: bool = False
    """It was dismissed, and the work has gone on since. A file of its test's name is now the implementer's."""
