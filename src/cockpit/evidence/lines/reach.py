"""Which tests run each line: one run of a check, with a mark on every line."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy

# A few tests may notice a mark, as when they read their own source.
_SHARE_THAT_MAY_BREAK = 0.1


@dataclass
class Reach:
    seconds: float
    total: int
    """How many tests ran."""
    tests: dict[Target, list[Test]] = field(default_factory=dict)
    """The passing tests that run each line, if any does."""
    is_whole: bool = False
    """A line that is not among `tests` is run by none."""
    failing: set[Test] = field(default_factory=set)
    exits_cleanly: bool = True
    is_cut: bool = False
    """There was no time for all the tests."""

    def __post_init__(self) -> None:
        self.lines_of = Counter(test for tests in self.tests.values() for test in tests if test != NO_TEST)
        """How many of the lines each test runs. Empty where the runner does not tell its tests apart."""


def measure_reach(copy: TrialCopy, plain: Outcome, only: Tests, left_out: Collection[Test] = ()) -> Reach:
    """`plain` is the check's outcome with no marks. Where they break it, the plan goes on without them."""
    plan = copy.plan
    trial = copy.run({}, only, plan.check_runner.settings.limits.check_seconds, fresh=True)
    failing = {*trial.failed, *left_out}
    broken = _newly_failing(trial, plain)
    if broken and (not trial.marks or broken > _SHARE_THAT_MAY_BREAK * len(plain.having("passed"))):
        plan.is_marked = False
        known = {(case.group, case.name) for case in plain.having("failed")}
        return Reach(plain.seconds, len(plain.cases), failing={*known, *left_out}, exits_cleanly=not plain.exit_code)
    plan.can_serve = copy.offers_to_serve()
    idle = failing | {(case.group, case.name) for case in trial.cases if case.status == "skipped"}
    by_mark = ((plan.targets[number], tests) for number, tests in trial.marks.items() if number < len(plan.targets))
    passing = {target: [test for test in tests if test == NO_TEST or test not in idle] for target, tests in by_mark}
    reached = {target: tests for target, tests in passing.items() if tests}
    is_whole = only is None and not broken and plain.code_from != "elsewhere"
    return Reach(trial.seconds, len(trial.cases), reached, is_whole, failing, not trial.exit_code, only is not None)


def _newly_failing(trial: Trial, plain: Outcome) -> float:
    """By count, since a check's own report may name the tests differently."""
    if trial.ending != "exited" or (not trial.cases and (trial.exit_code or plain.cases)):
        return float("inf")
    more_failures = sum(case.status == "failed" for case in trial.cases) - len(plain.having("failed"))
    return max(more_failures, 0)
