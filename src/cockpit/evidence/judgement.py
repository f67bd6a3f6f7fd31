"""What the examiner is told about a change, and what it answers: findings and a verdict.

project/finding_kinds.py lists the kinds of finding.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field, computed_field

from cockpit.base.records import Record, digest
from cockpit.git.checkout_state import CheckoutState
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.settings import Layer

_Item = TypeVar("_Item")
CheckStatus = Literal["passed", "failed", "known", "skipped", "unavailable"]
"""`known`: it fails, but only as it did before the change. `skipped`: not due, or after a failure."""
LineState = Literal["proven", "run", "unrun", "unknown"]
Effect = Literal[
    "other result",
    "other result nearby",
    "other output",
    "other spacing",
    "other state",
    "no such input",
    "none nearby",
    "one side",
    "partly seen",
    "same results",
    "out of time",
]
"""What a survivor does. docs/lines.md says what each means."""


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

    def with_evidence(self, evidence: str) -> "Finding":
        """It keeps its id."""
        return self.model_copy(update={"content": self.content or self.evidence or self.message, "evidence": evidence})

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


@dataclass(frozen=True)
class Terms:
    """What one change is held to. The defaults are those of `verify` with no run."""

    in_run: bool = False
    """In a run, an empty or comment-only change and an edit to a protected file are faults."""
    plan_path: str | None = None
    before: CheckoutState | None = None
    """The checkout when the work began."""
    listed_paths: tuple[str, ...] = ()
    """The paths that the story says it will touch."""
    commands: tuple[str, ...] = ()
    """The criteria's own `check:` commands."""
    earlier_commands: tuple[str, ...] = ()
    """Those of the stories that were accepted before. They must still pass, and prove nothing."""
    verifies: Literal["by commands", "by checks"] | None = None
    """The story may change nothing: if its commands pass, or only if every check passes too."""
    refactoring: bool = False
    """It needs no proof, as a refactoring or a repair."""
    keeps_behaviour: bool = False
    """Approved as a refactoring, so it must give what the old code gave."""
    comments_count: bool = False
    """The person asked for the change, which may be no more than a comment."""
    needs_reproduction: bool = False
    """A fix: no proof is a fault, whatever the settings say."""
    final_message: str = ""
    """The agent's final message, whose claims are checked."""
    about: str = ""
    """The story's title and text: one that is about tests may change nothing else."""
    subjects: tuple[str, ...] = ()
    """With no story: those of the change's commits, which may say that it is a feature or a fix."""
    began_ns: int = 0
    """With no `before`, when the base was committed: an ignored file written since counts as new."""
    waived: frozenset[str] = frozenset()
    """The ids of findings that the person waived. They are still reported, but end no examination early."""
    decided: tuple[Finding, ...] = ()
    """For the final checks: the findings that were waived or cleared earlier in the run."""
    history: tuple["CheckSummary", ...] = ()
    """For the final checks: what the checks gave at the baseline, and then on each commit of the run."""

    @property
    def is_committed(self) -> bool:
        """Commits are judged, and no story. So no agent is at work that could be asked to mend a small thing."""
        return bool(self.subjects) and not self.about


class CheckSummary(Record):
    name: str
    layer: Layer
    status: CheckStatus
    passed: int | None = None
    total: int | None = None
    """Tests, where the check gave a report."""
    known_failures: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    detail: str = ""
    seconds: float = 0.0
    reused: bool = False
    log: str | None = None


class CrossCheck(Record):
    """A count is None when that half did not run or the runner gives no report."""

    old_passed: int | None = None
    old_total: int | None = None
    proving: tuple[str, ...] | None = None
    """The tests that pass with the change and not without it."""


class JudgedLine(Record):
    """A changed line of product code that can run. `line` counts in the judged tree."""

    file: str
    line: int
    state: LineState
    survivor: str | None = None
    """For `run`: the mutant that no test noticed, as a clause such as "`>` could be `>=`"."""
    effect: Effect | None = None
    """For `run`, where it could be measured."""
    example: str | None = None
    """For `other result nearby`: the input, and what it gives with the mutant and without."""
    minor: bool = False
    """For `run`: little says that its survivor matters, so it is named only on request."""
    killed: str | None = None
    """For `proven`: the mutant that a test noticed, in the same form."""
    test: str | None = None
    """For `proven`: that test, or the check where it names none. For `run`: one that runs the line, if known."""
    cause: Literal["out of time", "mutants off", "no fair mutant", "not measured"] | None = None
    """For `unknown`."""
    text: str = ""
    """For `run` and `unrun`: the line, to be quoted."""

    @property
    def is_unproven(self) -> bool:
        return self.state in ("run", "unrun")


class LineProof(Record):
    complete: bool
    """False if time ran out, or if lines needed mutants and those are off."""
    lines: tuple[JudgedLine, ...] = ()

    @property
    def proven(self) -> list[JudgedLine]:
        return [line for line in self.lines if line.state == "proven"]

    @property
    def unproven(self) -> list[JudgedLine]:
        return [line for line in self.lines if line.is_unproven]

    @property
    def judged(self) -> int:
        """How many lines count, one way or the other."""
        return sum(line.state != "unknown" for line in self.lines)


class Judgement(Record):
    findings: tuple[Finding, ...] = ()
    checks: tuple[CheckSummary, ...] = ()
    cross_check: CrossCheck | None = None
    proof: LineProof | None = None
    """None where the lines were not tried, as after a fault."""
    inspected: bool = False
    """The diff was read, which it is not for a baseline or the final checks."""
    notes: tuple[str, ...] = ()
    """What the person should know that is no finding, such as weaker evidence."""
    unavailable: str | None = None
    """Why the change could not be judged."""

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.findings, unavailable=self.unavailable is not None)

    def joined_with(self, later: "Judgement") -> "Judgement":
        """Lists and reasons add up. Any other field that `later` sets replaces this one's."""
        fields = {name: getattr(later, name) for name in later.model_fields_set}
        lists = {name: getattr(self, name) + more for name, more in fields.items() if isinstance(more, tuple)}
        reasons = "\n".join(filter(None, (self.unavailable, later.unavailable)))
        return self.model_copy(update=fields | lists | {"unavailable": reasons or None})
