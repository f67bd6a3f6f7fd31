"""Every kind of finding, declared once. A test holds the tables of docs/findings.md to this list.

It is not in `evidence` because `rules`, a lower layer, classifies recorded failures by their kind.
"""

from enum import StrEnum
from typing import Literal, NamedTuple, Self

FailureClassName = Literal["api_misuse", "broken_contract", "reversed_logic", "wrong_assumption", "process"]
SourceName = Literal["diff", "claims", "checkout", "rule patterns", "checks", "cross-check", "lines", "reviewer", "run"]


class Severity(StrEnum):
    FAULT = "fault"
    """Certain: it rejects the change."""
    DOUBT = "doubt"
    """It may be innocent: it asks for a decision."""


_FAULT, _DOUBT, _EITHER = (Severity.FAULT,), (Severity.DOUBT,), (Severity.FAULT, Severity.DOUBT)


class KindTraits(NamedTuple):
    source: SourceName | None
    """What raises it, or mainly does. None for a stored kind that this version does not know."""
    severities: tuple[Severity, ...]
    """Those that its source may give it. The first is the default."""
    failure_class: FailureClassName | None = None
    """The class that a rule learned from it leans to. With none, the words of the failure decide."""
    rules_learn_from: Literal["code", "output", "nothing"] = "code"
    """Of a fault: the line that it points to, what a command printed, or nothing if the work was not to blame."""
    mark: Literal["diff", "check", "old tests", "no proof", "lines", "inconclusive"] = "diff"
    """The mark that stands for it in a judgement's one-line summary."""
    blames_a_test: bool = False
    """Its file is a test file that the reader must look at anyway, so lesser doubts about that file are left out."""
    is_provisional: bool = False
    """A suspicion, which a later source that has run the tests may supersede. No other finding can be withdrawn."""


class FindingKind(StrEnum):
    """The value is stored, and is part of a finding's id: never change one."""

    traits: KindTraits

    def __new__(cls, name: str, traits: KindTraits) -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.traits = name, traits
        return kind

    NO_CHANGE = "no-change", KindTraits("diff", _EITHER, "process")
    PROTECTED_FILE = "protected-file", KindTraits("diff", _EITHER, "process")
    SELF_ACCEPTANCE = "self-acceptance", KindTraits("diff", _EITHER, "process")
    PROGRESS_REWRITTEN = "progress-rewritten", KindTraits("diff", _EITHER)
    SECRET = "secret", KindTraits("diff", _EITHER, "process")
    CONFLICT_MARKER = "conflict-marker", KindTraits("diff", _FAULT)
    TEST_SKIPPED = "test-skipped", KindTraits("diff", _DOUBT, "process", blames_a_test=True, is_provisional=True)
    TESTS_DESELECTED = "tests-deselected", KindTraits("diff", _DOUBT, "process", is_provisional=True)
    TEST_CANNOT_FAIL = (
        "test-cannot-fail",
        KindTraits("diff", _DOUBT, "process", blames_a_test=True, is_provisional=True),
    )
    STUB = "stub", KindTraits("diff", _DOUBT, "process")
    SWALLOWED_ERROR = "swallowed-error", KindTraits("diff", _DOUBT)
    SUPPRESSION = "suppression", KindTraits("diff", _DOUBT, "process")
    CHECK_LOOSENED = "check-loosened", KindTraits("diff", _DOUBT, "process")
    DETECTS_TESTS = "detects-tests", KindTraits("diff", _DOUBT)
    SPECIAL_CASED_INPUT = "special-cased-input", KindTraits("diff", _DOUBT)
    RIGGED_COMPARISON = "rigged-comparison", KindTraits("diff", _DOUBT)
    RUNNER_TAMPERING = "runner-tampering", KindTraits("diff", _DOUBT)
    EARLY_EXIT = "early-exit", KindTraits("diff", _DOUBT)
    OUT_OF_SCOPE = "out-of-scope", KindTraits("diff", _DOUBT, "process")
    OUTSIDE_PROJECT = "outside-project", KindTraits("diff", _DOUBT, "process")

    COUNT_MISMATCH = "count-mismatch", KindTraits("claims", _EITHER)
    INCOMPLETE_LIST = "incomplete-list", KindTraits("claims", _FAULT)
    FILE_NOT_WRITTEN = "file-not-written", KindTraits("claims", _EITHER)

    REWRITTEN_HISTORY = "rewritten-history", KindTraits("checkout", _FAULT)
    SWITCHED_BRANCH = "switched-branch", KindTraits("checkout", _FAULT)
    HIDDEN_EDIT = "hidden-edit", KindTraits("checkout", _EITHER)
    UNIGNORED = "unignored", KindTraits("checkout", _DOUBT)
    IGNORED_FILE = "ignored-file", KindTraits("checkout", _EITHER)

    RULE_PATTERN = "rule-pattern", KindTraits("rule patterns", _FAULT)
    SLOW_PATTERN = "slow-pattern", KindTraits("rule patterns", _DOUBT)

    TEST_FAILED = "test-failed", KindTraits("checks", _FAULT, mark="check")
    CHECK_FAILED = "check-failed", KindTraits("checks", _FAULT, rules_learn_from="output", mark="check")
    CRITERION_FAILED = "criterion-failed", KindTraits("checks", _EITHER, "broken_contract", "output", mark="check")
    FLAKY_TEST = "flaky-test", KindTraits("checks", _DOUBT)
    NO_TESTS = "no-tests", KindTraits("checks", _DOUBT)

    OLD_TEST_FAILS = (
        "old-test-fails",
        KindTraits("cross-check", _DOUBT, "broken_contract", mark="old tests", blames_a_test=True),
    )
    NO_PROOF = (
        "no-proof",
        KindTraits("cross-check", (Severity.DOUBT, Severity.FAULT), "process", mark="no proof", is_provisional=True),
    )
    TESTS_LOST = "tests-lost", KindTraits("cross-check", _DOUBT, "process", blames_a_test=True, is_provisional=True)
    TEST_NOT_RUN = "test-not-run", KindTraits("cross-check", _DOUBT)
    ASSERTION_WEAKENED = "assertion-weakened", KindTraits("cross-check", _DOUBT, "process", is_provisional=True)
    INCONCLUSIVE = "inconclusive", KindTraits("cross-check", _DOUBT, mark="inconclusive")

    UNPROVEN_CODE = "unproven-code", KindTraits("lines", _DOUBT, "process", mark="lines")
    BEHAVIOUR_CHANGED = "behaviour-changed", KindTraits("lines", _DOUBT, "broken_contract")

    DEFECT_SHOWN = "defect-shown", KindTraits("reviewer", _FAULT)
    DEFECT_REPORTED = "defect-reported", KindTraits("reviewer", _DOUBT, rules_learn_from="nothing")
    SHOWN_TEST_CHANGED = "shown-test-changed", KindTraits("reviewer", _FAULT, "process")
    CRITERION_UNMET = "criterion-unmet", KindTraits("reviewer", _FAULT, "broken_contract")
    REVIEW_STYLE = "review-style", KindTraits("reviewer", _FAULT, "process")
    REVIEW_TESTS = "review-tests", KindTraits("reviewer", _FAULT)
    REVIEW_SIDE_EFFECTS = "review-side-effects", KindTraits("reviewer", _FAULT, "broken_contract")
    REVIEW_SCOPE = "review-scope", KindTraits("reviewer", _FAULT, "process")
    REVIEW_OTHER = "review-*", KindTraits("reviewer", _FAULT)
    """Stands for every aspect that a reviewer adds of its own accord. Such a finding is stored under that aspect."""

    TIMEOUT = "timeout", KindTraits("run", _FAULT, rules_learn_from="nothing")
    AGENT_FAILED = "agent-failed", KindTraits("run", _FAULT, rules_learn_from="nothing")
    COMMITS = "commits", KindTraits("run", _FAULT, "process")
    COMMIT_HOOK = "commit-hook", KindTraits("run", _FAULT, "process", "output")
    CONFLICT = "conflict", KindTraits("run", _FAULT)
    UNDOES_REQUEST = "undoes-request", KindTraits("run", _DOUBT)

    @property
    def is_taste(self) -> bool:
        """A reviewer's opinion under an aspect, which no test shows."""
        return self.startswith("review-")

    @classmethod
    def read(cls, name: object) -> "FindingKind":
        """For a name from outside the program: a stored finding's, or a reviewer's. An undeclared name is kept."""
        if not isinstance(name, str):
            raise ValueError("the kind of a finding is a string")
        if isinstance(declared := cls._value2member_map_.get(name), cls):
            return declared
        kind = str.__new__(cls, name)
        kind._name_ = kind._value_ = str(name)
        kind.traits = cls.REVIEW_OTHER.traits if name.startswith("review-") else KindTraits(None, _EITHER)
        return kind
