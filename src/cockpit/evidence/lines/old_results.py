"""Whether changed functions give what they gave before, for the tests' inputs and for those near them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cockpit.base.messages import tr
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.lines.effects import STATE, WITH_SPACING, was_probed
from cockpit.evidence.lines.function_pairs import FunctionPair
from cockpit.evidence.lines.measuring import TestRun, marked_run
from cockpit.evidence.lines.nearby_inputs import lines_asking_for, plainest_first
from cockpit.evidence.lines.noted_results import BEFORE_AND_AFTER, Given, Input, example_in_words, results_of
from cockpit.evidence.lines.planned_inputs import planned_inputs
from cockpit.evidence.lines.probed_runs import ProbedRuns
from cockpit.evidence.lines.reach import Reach
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy, TrialPlan
from cockpit.evidence.lines.workers import Workers
from cockpit.languages.common.mutants import Mutant

_Differences = dict[Input, tuple[Given, Given]]


@dataclass
class OldResults:
    different: FunctionPair | None = None
    difference: str = ""
    """An input for which that function gives something else now, in words."""
    told_apart: set[Target] = field(default_factory=set)
    """Lines that give the old results, where their surviving mutant does not."""


def compare_with_old_code(
    sides: Sides, run: TestRun, pairs: Sequence[FunctionPair], survivors: Mapping[Target, Mutant], deadline: float
) -> OldResults:
    """In the order of `pairs`, until one differs or the time is up."""
    found, check_runner = OldResults(), sides.check_runner
    old_plan = TrialPlan(check_runner, sides.proof_tree, run.check, [pair.old for pair in pairs])
    # A line has one mark, and a survivor may be the first of its function.
    marked = {each.place: each for each in (*survivors, *(pair.new for pair in pairs))}
    owned = {(pair.new.path, number) for pair in pairs for number in pair.lines}
    with (
        marked_run(check_runner, sides.change.tree, run, [*marked.values()], deadline) as (workers, reach),
        Workers(old_plan, deadline) as old_workers,
    ):
        if not (reach and workers.plan.is_marked):
            return found
        old_plan.can_serve = workers.plan.can_serve
        check_runner.on_progress(tr("{name}: what the old code gave", name=run.check.name))
        for pair in (each for each in pairs if each.new in reach.tests):
            tests = reach.nearest(pair.new)
            with suppress(_NotMeasured):
                old, new = _Version(old_workers, pair.old, reach, tests), _Version(workers, pair.new, reach, tests)
                comparison = _Comparison(old, new)
                if difference := comparison.run():
                    return OldResults(pair, difference)
                for target, mutant in survivors.items():
                    # A line of no pair is in a new function, which only changed code can call.
                    is_own = target.path == pair.new.path and target.line.number in pair.lines
                    is_due = (is_own or target.place not in owned) and target not in found.told_apart
                    if is_due and comparison.tells_apart(marked[target.place], mutant):
                        found.told_apart.add(target)
    return found


class _NotMeasured(Exception):
    """The time ran out, or the probes were not heard."""


class _Version:
    """Of one function. Its workers have one copy, in which all its trials run."""

    def __init__(self, workers: Workers, start: Target, reach: Reach, tests: Tests) -> None:
        def begin(copy: TrialCopy) -> tuple[ProbedRuns, Trial | None]:
            runs = ProbedRuns(copy, start, start.line.mutants[0], tests, 3 * reach.seconds + 5)
            return runs, runs.first_with_mutant()

        runs, first = workers.one(begin) or (None, None)
        if not (runs and first and was_probed(first) and first.passed):
            raise _NotMeasured
        self._workers, self.runs, self.first = workers, runs, first

    def run(self, inputs: Sequence[str] = (), wrong: tuple[Target, Mutant] | None = None) -> Trial:
        runs = self.runs
        trial = self._workers.one(lambda _: runs.with_another(*wrong, inputs) if wrong else runs.with_mutant(inputs))
        if trial is None:
            raise _NotMeasured
        return trial


class _Comparison:
    def __init__(self, old: _Version, new: _Version) -> None:
        self._old, self._new = old, new
        self._alike_notes: list[str] = []
        """The kinds of note in which both versions agree."""
        self._alike_nearby: dict[Input, Given] = {}
        self._planned: dict[tuple[int, int], str] = {}

    def run(self) -> str:
        """An input that tells the versions apart, in words, or nothing."""
        old, new = self._old, self._new
        was, now = old.first, new.first
        own = {each: given for each, given in _differences(was, now).items() if not each.place}
        alike = [kind for kind in (WITH_SPACING, STATE) if was.notes_of(kind) == now.notes_of(kind)]
        if WITH_SPACING not in alike:
            return _seen_again(own, old.run(), new.run()) if own else ""
        if not own:  # else the same results read differently, so their words show what is private
            self._planned = planned_inputs(now, new.runs.target.mutator, new.runs.mutant)
            if asked := [*self._planned.values()]:
                was, now = old.run(asked), new.run(asked)
            if nearby := _differences(was, now):
                alone = lines_asking_for([*nearby], self._planned)
                return _seen_again(nearby, old.run(alone), new.run(alone))
            self._alike_nearby = dict(results_of(was).items() & results_of(now).items())
        self._alike_notes = alike
        return ""

    def tells_apart(self, target: Target, mutant: Mutant) -> bool:
        """Whether the mutant gives something else, where the two versions gave the same."""
        if not self._alike_notes or not was_probed(wrong := self._new.run(wrong=(target, mutant))):
            return False
        if any(wrong.notes_of(kind) != self._new.first.notes_of(kind) for kind in self._alike_notes):
            return True
        if self._planned and self._alike_nearby:
            wrong = self._new.run([*self._planned.values()], (target, mutant))
        return bool(plainest_first(self._alike_nearby, results_of(wrong), with_changes=True))


def _differences(was: Trial, now: Trial) -> _Differences:
    """The plainest first."""
    old, new = results_of(was), results_of(now)
    return {each: (old[each], new[each]) for each in plainest_first(old, new, with_changes=False)}


def _seen_again(differences: _Differences, was: Trial, now: Trial) -> str:
    """The first, in words, that comes of neither chance, an address nor an earlier call."""
    steady = (each for each in _differences(was, now).items() if differences.get(each[0]) == each[1])
    return next((example_in_words(each, *given, BEFORE_AND_AFTER) for each, given in steady), "")
