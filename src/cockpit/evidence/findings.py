"""One thing wrong with a change, and the verdict that findings give. project/finding_kinds.py lists the kinds."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, TypeVar

from pydantic import BeforeValidator, Field, computed_field

from cockpit.base.records import Record, digest
from cockpit.project.finding_kinds import FindingKind, Severity

_Item = TypeVar("_Item")


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    HELD = "held"
    UNAVAILABLE = "unavailable"


class Finding(Record):
    # Only for a strict field does mypy check the constructor's argument, and so refuse an undeclared kind.
    kind: Annotated[FindingKind, BeforeValidator(FindingKind.read)] = Field(strict=True)
    severity: Severity = Field(default_factory=lambda fields: fields["kind"].traits.severities[0])
    message: str
    """What happens."""
    file: str | None = None
    line: int | None = None
    evidence: str = ""
    """The lines, edit or output that show it."""
    expected: str = ""
    """What should happen."""
    suggestion: str = ""
    content: str = ""
    """What a waiver binds to, where `evidence` also holds what varies from run to run (times, paths)."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        """It depends on the content and not the line, so a waiver survives a move but not an edit."""
        return digest(self.kind, self.file, self.content or self.evidence or self.message)[:8]

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)


def verdict_of(findings: Iterable[Finding], *, unavailable: bool = False) -> Verdict:
    """A fault is certain even when something else could not be judged."""
    severities = {finding.severity for finding in findings}
    if Severity.FAULT in severities:
        return Verdict.REJECTED
    if unavailable:
        return Verdict.UNAVAILABLE
    return Verdict.HELD if severities else Verdict.ACCEPTED


def merged_to(most: int, groups: Iterable[list[_Item]]) -> list[list[_Item]]:
    """At most `most` groups, for a finding each. Where there are more, the last holds all the rest."""
    every = list(groups)
    rest = [item for group in every[most - 1 :] for item in group]
    return [group for group in (*every[: most - 1], rest) if group]


def first_lines(most: int, lines: Sequence[str]) -> str:
    return "\n".join([*lines[:most], "…"] if len(lines) > most else lines)
