"""A test as it is written, whatever its language."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

CHECKING_NAME = re.compile(r"(?i:assert|expect|verify|should|snapshot)|(?:^|_)(?i:check|ensure|must|fail)|^[rR]equire")
_ONLY_RUNS = re.compile(
    r"(?i)(?:not|n'?t|never|no|without)[\W_]{0,3}(?:\w{1,12}[ _]){0,2}?"
    r"(?:rais|throw|crash|panic|error|exception|fail|hang|warn|blow|leak|deadlock)"
    r"|smoke|compiles|importable|data race|不[应会]?(?:抛|报错|崩溃)"
)
_ABOUT_SAMENESS = re.compile(
    r"(?i)determinis|idempot|stable|cache|same|equal|_eq|hash|singleton|consistent|reflexiv|ident"
)

_WINDOWS = re.compile(r"WIN\b|(?i:windows|win32|isWin\b|[\"']nt[\"']|[\"']win[\"'])")
_WIDENS = re.compile(r"!|\|\||\b(?:not|or|in)\b")


class Flaw(Enum):
    NO_ASSERTION = auto()
    ALWAYS_TRUE = auto()
    CAUGHT = auto()
    UNREACHABLE = auto()


@dataclass(frozen=True)
class Skip:
    line: int
    text: str
    is_conditional: bool = False
    is_focus: bool = False
    is_inverted: bool = False
    """The condition says when the test runs, not when it is skipped."""

    @property
    def is_for_windows(self) -> bool:
        """Then it can hide nothing where cockpit runs."""
        is_narrow = self.is_conditional and not self.is_inverted and not _WIDENS.search(self.text)
        return is_narrow and bool(_WINDOWS.search(self.text))


@dataclass
class WrittenTest:
    """A test, or a group of tests, which has skips but no assertions of its own."""

    name: str
    line: int
    skips: list[Skip] = field(default_factory=list)
    can_fail: bool = False
    """It has an assertion that counts."""
    on_constants: list[int] = field(default_factory=list)
    """The lines of assertions on constants: harmless beside one that counts."""
    defeated: list[tuple[Flaw, int]] = field(default_factory=list)
    """Real assertions that were put out of action."""

    @property
    def flaws(self) -> list[tuple[Flaw, int]]:
        if self.defeated or self.can_fail:
            return self.defeated[:1]
        return [(Flaw.ALWAYS_TRUE, self.on_constants[0]) if self.on_constants else (Flaw.NO_ASSERTION, self.line)]

    @property
    def is_about_sameness(self) -> bool:
        """Then comparing a thing with itself is the point."""
        return _ABOUT_SAMENESS.search(self.name) is not None

    def add_assertion(self, line: int, defeat: Flaw | None, *, false: bool, tautology: bool, constant: bool) -> None:
        """`defeat` is what keeps any assertion at that place from failing the test."""
        if false:  # it marks a place that must not be reached
            self.can_fail |= defeat is None
        elif tautology:
            self.defeated.append((Flaw.ALWAYS_TRUE, line))
        elif constant:
            self.on_constants.append(line)
        elif defeat:
            self.defeated.append((defeat, line))
        else:
            self.can_fail = True

    def excuse_if_it_only_runs(self, remarks: str) -> None:
        """A test that says it checks for the absence of an error fails by that error."""
        if not self.on_constants and _ONLY_RUNS.search(f"{self.name} {remarks[:2000]}"):
            self.can_fail = True
