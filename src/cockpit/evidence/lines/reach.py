"""Which tests run each line: one run of a check, with a mark on every line."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy, TrialPlan
from cockpit.evidence.tree_text import text_of
from cockpit.languages import all_languages

NEAREST_TESTS = 20

_NEAREST_SECONDS = 0.3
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
    takes_mutants: bool = True
    """False where a mutant's run could tell nothing."""
    heard: Collection[Target] = ()
    """There, the lines that the check ran all the same."""

    def __post_init__(self) -> None:
        self.lines_of = Counter(test for tests in self.tests.values() for test in tests if test != NO_TEST)
        """How many of the lines each test runs. Empty where the runner does not tell its tests apart."""

    def nearest(self, target: Target, first: Collection[Test] = ()) -> Tests:
        """As many as run quickly. For a line that runs outside the tests, those that run the other lines."""
        tests = [test for test in self.tests.get(target, ()) if test != NO_TEST] or list(self.lines_of)
        most = max(NEAREST_TESTS, int(_NEAREST_SECONDS * self.total / max(self.seconds, 0.01)))
        return tuple(sorted(tests, key=lambda test: (test not in first, -self.lines_of[test]))[:most]) or None


def measure_reach(copy: TrialCopy, plain: Outcome, only: Tests, left_out: Collection[Test] = ()) -> Reach:
    """`plain` is the check's outcome with no marks. Where they break it, the plan goes on without them."""
    plan, limit = copy.plan, copy.plan.check_runner.settings.limits.check_seconds
    trial = (_by_a_loaded_runner(copy, plain, limit) if only is None else None) or copy.run({}, only, limit, fresh=True)
    failing = {*trial.failed, *left_out}
    broken = _newly_failing(trial, plain)
    if broken and (not trial.marks or broken > _SHARE_THAT_MAY_BREAK * len(plain.having("passed"))):
        heard = {target for number, target in enumerate(plan.targets) if number in trial.marks}
        return replace(_without_marks(copy, plain, only, left_out), heard=heard)
    if not trial.marks and only is None:  # code that runs in a browser, say, cannot write its marks
        plan.is_marked = False
        trapped = copy.run(dict.fromkeys(plan.targets), None, limit, fresh=True)
        if _newly_failing(trapped, plain):
            return _without_marks(copy, plain, only, left_out)
        plan.is_marked = True
    plan.can_serve = trial.is_served or copy.offers_to_serve()
    idle = failing | {(case.group, case.name) for case in trial.cases if case.status == "skipped"}
    by_mark = ((plan.targets[number], tests) for number, tests in trial.marks.items() if number < len(plan.targets))
    passing = {target: [test for test in tests if test == NO_TEST or test not in idle] for target, tests in by_mark}
    reached = {target: tests for target, tests in passing.items() if tests}
    is_whole = only is None and not broken and plain.code_from != "elsewhere"
    return Reach(trial.seconds, len(trial.cases), reached, is_whole, failing, not trial.exit_code, only is not None)


def _by_a_loaded_runner(copy: TrialCopy, plain: Outcome, limit: float) -> Trial | None:
    """That spares a start, and warms the runner up. It counts only if it gives what the plain run gave."""
    plan = copy.plan
    if plan.builds or not (plain.passed and plain.keeps_files_apart and _starts_only_its_runner(plan)):
        return None
    trial = copy.run_all_and_stay_loaded(limit)
    statuses = [Counter(case.status for case in each.cases) for each in (trial, plain) if each]
    if trial and trial.passed and trial.marks and not trial.stopped_early and statuses[0] == statuses[1]:
        return trial
    copy.close()
    plan.can_serve = False
    return None


def _starts_only_its_runner(plan: TrialPlan) -> bool:
    for language in (each for each in all_languages() if each.script_file):
        manifest = text_of(plan.check_runner.git, plan.tree, str(PurePosixPath(plan.check.cwd, language.script_file)))
        if language.starts_only_a_loaded_runner(plan.check.run, manifest):
            return True
    return False


def _without_marks(copy: TrialCopy, plain: Outcome, only: Tests, left_out: Collection[Test]) -> Reach:
    """Only a test's name then tells its failure from a compiler's or a linter's."""
    copy.plan.is_marked = False
    if not plain.cases:
        return Reach(plain.seconds, 0, takes_mutants=False)
    trial = copy.run({}, only, copy.plan.check_runner.settings.limits.check_seconds, fresh=True)
    failing, is_sound = {*trial.failed, *left_out}, not _newly_failing(trial, plain)
    return Reach(
        trial.seconds, len(trial.cases), failing=failing, exits_cleanly=not trial.exit_code, takes_mutants=is_sound
    )


def _newly_failing(trial: Trial, plain: Outcome) -> float:
    """By count, since a check's own report may name the tests differently."""
    is_cut_short = trial.ending != "exited" or (trial.stopped_early and not plain.stopped_early)
    if is_cut_short or (not trial.cases and (trial.exit_code or plain.cases)):
        return float("inf")
    more_failures = sum(case.status == "failed" for case in trial.cases) - len(plain.having("failed"))
    return max(more_failures, 0)
