"""Whether changed functions give what they gave before, for the tests' inputs and for those near them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cockpit.base.messages import tr
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.effects import STATE, WITH_SPACING, was_probed
from cockpit.evidence.lines.function_pairs import FunctionPair
from cockpit.evidence.lines.measuring import TestRun, marked_run
from cockpit.evidence.lines.nearby_inputs import lines_asking_for, plainest_first
from cockpit.evidence.lines.noted_results import BEFORE_AND_AFTER, Given, Input, example_in_words, results_of
from cockpit.evidence.lines.planned_inputs import planned_inputs
from cockpit.evidence.lines.probed_runs import ProbedRuns
from cockpit.evidence.lines.reach import Reach
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import Test, Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy, TrialPlan
from cockpit.evidence.lines.workers import Workers

_PROBES_SEE = ("other result", "other output", "other spacing", "same results", "none nearby", "one side")
COMPARABLE = (*_PROBES_SEE, "other result nearby", "other state")
"""The effects of survivors on whose lines the probes would see a mistake."""


@dataclass
class Comparison:
    """Of one function."""

    pair: FunctionPair
    difference: str = ""
    """An input for which it gives something else now, in words."""
    alike_in: Collection[Test] = ()
    """The tests that it gave what it gave before, if it did so for all."""
    leaves_the_same: bool = False
    """In its receiver and its arguments too."""
    is_alike_nearby: bool = False

    def would_show(self, line: JudgedLine) -> bool:
        """Whether a mistake such as that line's survivor would have shown."""
        is_seen = {"other result nearby": self.is_alike_nearby, "other state": self.leaves_the_same}
        return is_seen.get(line.effect or "", line.effect in _PROBES_SEE)


@dataclass
class OldResults:
    different: Comparison | None = None
    alike: set[tuple[str, int]] = field(default_factory=set)
    """By file and line, the survivors whose code was seen to give the same."""


def compare_with_old_code(
    sides: Sides, run: TestRun, pairs: Sequence[FunctionPair], survivors: dict[Target, JudgedLine], deadline: float
) -> OldResults:
    """In the order of `pairs`, until one differs or the time is up."""
    found, check_runner = OldResults(), sides.check_runner
    old_plan = TrialPlan(check_runner, sides.proof_tree, run.check, [pair.old for pair in pairs])
    # A line has one mark, and a survivor may be the first of its function.
    marked = {(each.path, each.line.number): each for each in (*survivors, *(pair.new for pair in pairs))}
    with (
        marked_run(check_runner, sides.change.tree, run, [*marked.values()], deadline) as (workers, reach),
        Workers(old_plan, deadline) as old_workers,
    ):
        if not (reach and workers.plan.is_marked):
            return found
        old_plan.can_serve = workers.plan.can_serve
        check_runner.on_progress(tr("{name}: what the old code gave", name=run.check.name))
        for pair in (each for each in pairs if each.new in reach.tests):
            sides_of_pair = (
                _Side(*each, reach, reach.nearest(pair.new)) for each in ((old_workers, pair.old), (workers, pair.new))
            )
            comparison = _compared(pair, *sides_of_pair)
            if comparison.difference:
                return OldResults(comparison)
            for line in filter(comparison.would_show, survivors.values()):
                tests = reach.tests.get(marked[line.file, line.line], ())
                if _may_serve(pair, line, pairs) and any(test in comparison.alike_in for test in tests):
                    found.alike.add((line.file, line.line))
    return found


def _may_serve(pair: FunctionPair, line: JudgedLine, pairs: Sequence[FunctionPair]) -> bool:
    """The line is the function's own, or is in a new one, which only changed code can call."""
    owners = [each for each in pairs if each.new.path == line.file and line.line in each.lines]
    return owners in ([pair], [])


class _NotMeasured(Exception):
    """The time ran out, or the probes were not heard."""


class _Side:
    """One version of a function. Its workers have one copy, in which all its trials run."""

    def __init__(self, workers: Workers, target: Target, reach: Reach, tests: Tests) -> None:
        self._workers, self.target, self._tests, self._seconds = workers, target, tests, 3 * reach.seconds + 5
        self._runs: ProbedRuns | None = None

    def run(self, inputs: Sequence[str] = ()) -> Trial:
        def job(copy: TrialCopy) -> Trial | None:
            if self._runs:
                return self._runs.with_mutant(inputs)
            self._runs = ProbedRuns(copy, self.target, self.target.line.mutants[0], self._tests, self._seconds)
            return self._runs.first_with_mutant()

        trial = self._workers.one(job)
        if trial is None or not (inputs or (was_probed(trial) and trial.passed)):
            raise _NotMeasured
        return trial


def _compared(pair: FunctionPair, old: _Side, new: _Side) -> Comparison:
    with suppress(_NotMeasured):
        now, was = new.run(), old.run()
        own = {each: given for each, given in _differences(was, now).items() if not each.place}
        if now.notes_of(WITH_SPACING) != was.notes_of(WITH_SPACING):
            return Comparison(pair, _seen_again(own, old.run(), new.run()) if own else "")
        alike_in = {test for test, _ in now.notes_of(WITH_SPACING)}
        leaves_the_same = now.notes_of(STATE) == was.notes_of(STATE)
        if own:  # the same results read differently, so their words show what is private
            return Comparison(pair, "", alike_in, leaves_the_same)
        if planned := planned_inputs(now, pair.new.mutator, pair.new.line.mutants[0]):
            now, was = new.run([*planned.values()]), old.run([*planned.values()])
        if nearby := _differences(was, now):
            alone = lines_asking_for([*nearby], planned)
            return Comparison(pair, _seen_again(nearby, old.run(alone), new.run(alone)))
        has_nearby = any(each.place for each in results_of(now).keys() & results_of(was).keys())
        return Comparison(pair, "", alike_in, leaves_the_same, has_nearby)
    return Comparison(pair)


def _differences(was: Trial, now: Trial) -> dict[Input, tuple[Given, Given]]:
    """The plainest first."""
    old, new = results_of(was), results_of(now)
    return {each: (old[each], new[each]) for each in plainest_first(old, new, with_changes=False)}


def _seen_again(differences: dict[Input, tuple[Given, Given]], was: Trial, now: Trial) -> str:
    """The first, in words, that comes of neither chance, an address nor an earlier call."""
    steady = (each for each in _differences(was, now).items() if differences.get(each[0]) == each[1])
    return next((example_in_words(each, *given, BEFORE_AND_AFTER) for each, given in steady), "")
