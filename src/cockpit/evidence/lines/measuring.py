"""Give each line its state, by every check that runs tests."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event

from cockpit.base.messages import tr
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.proving import Proving
from cockpit.evidence.lines.reach import Reach, measure_reach
from cockpit.evidence.lines.remembered import RememberedLines
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import Test, Tests
from cockpit.evidence.lines.trial_copy import TrialCopy, TrialPlan
from cockpit.evidence.lines.workers import Workers
from cockpit.project.settings import Check

# Of what several checks say of one line, the first here stands.
_PRECEDENCE = ("proven", "out of time", "mutants off", "not measured", "run", "no fair mutant", "unrun")
_WORTH_A_COPY = 8
"""Seconds of mutants, if each took a run of the check."""


@dataclass(frozen=True)
class TestRun:
    """A check, and what it gave on the tree with no marks."""

    check: Check
    outcome: Outcome
    flaky: Collection[str] = ()


@contextmanager
def marked_run(
    check_runner: CheckRunner,
    tree: str,
    run: TestRun,
    targets: Sequence[Target],
    deadline: float,
    only: Tests = None,
    mutants: int = 0,
) -> Iterator[tuple[Workers, Reach | None]]:
    """The reach is None if there was no time for it. `mutants` is how many may follow."""
    flaky = [(case.group, case.name) for case in run.outcome.cases if case.id in run.flaky]
    with Workers(TrialPlan(check_runner, tree, run.check, targets), deadline) as workers:
        if only is None and run.outcome.seconds > workers.seconds_left:
            yield workers, None
        else:
            check_runner.on_progress(tr("{name}: which lines its tests run", name=run.check.name))

            def measure(copy: TrialCopy) -> Reach:
                if mutants * min(run.outcome.seconds, 1) > _WORTH_A_COPY:
                    workers.open_another(lambda other: other.serve_beside(copy, is_measured))
                try:
                    return measure_reach(copy, run.outcome, only, flaky)
                finally:
                    is_measured.set()

            is_measured = Event()
            yield workers, workers.one(measure)


def judge_lines(sides: Sides, runs: Sequence[TestRun], targets: Sequence[Target], deadline: float) -> list[JudgedLine]:
    lines = {
        target: target.judged("unrun") if runs else target.judged("unknown", cause="not measured") for target in targets
    }
    for run in runs:
        due = [target for target in targets if lines[target].state != "proven"]
        is_only = len(runs) == 1 or not any(each.outcome.cases for each in runs)
        for target, line in _by_one_check(sides, run, due, deadline, is_only=is_only).items() if due else ():
            lines[target] = min(lines[target], line, key=lambda each: _PRECEDENCE.index(each.cause or each.state))
    return list(lines.values())


def _by_one_check(
    sides: Sides, run: TestRun, targets: Sequence[Target], deadline: float, *, is_only: bool
) -> dict[Target, JudgedLine]:
    check_runner, outcome = sides.check_runner, run.outcome
    changed = (case for case in outcome.having("passed") if sides.test_side.intersection(sides.new.files_of(case)))
    written = {(case.group, case.name): None for case in (changed if sides.tests else ())}
    # Of a slow suite, the change's own tests can still prove lines.
    only = tuple(written) if written and outcome.seconds > (deadline - time.monotonic()) / 2 else None
    mutants = sum(bool(target.line.mutants) for target in targets) if check_runner.settings.limits.proof_seconds else 0
    with marked_run(check_runner, sides.change.tree, run, targets, deadline, only, mutants) as (workers, reach):
        if reach is None:
            return {target: target.judged("unknown", cause="out of time") for target in targets}
        if not reach.takes_mutants:
            counts = is_only or outcome.cases  # with no report, and beside real tests, it is likely a linter
            unmeasured = (target for target in targets if counts or target in reach.heard)
            return {target: target.judged("unknown", cause="not measured") for target in unmeasured}
        return _with_mutants(sides, Proving(workers, reach, written), targets)


def _with_mutants(sides: Sides, proving: Proving, targets: Sequence[Target]) -> dict[Target, JudgedLine]:
    if not sides.check_runner.settings.limits.proof_seconds:
        return {target: proving.line(target) for target in targets}
    remembered = RememberedLines(sides, proving.plan.check, proving.reach, targets)
    lines = {target: line for target in targets if (line := remembered.recall(target))}
    proving.run(new := [target for target in targets if target not in lines])
    for target in new:
        lines[target] = proving.line(target)
        killer: Test | None = proving.tried[target].fate.test if lines[target].state == "proven" else None
        remembered.keep(target, lines[target], killer)
    remembered.save()
    return lines
