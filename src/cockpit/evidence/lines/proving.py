"""Judge lines by one check: try a mutant of each on the tests nearest to it, and then the survivors on all."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from cockpit.base.messages import tr
from cockpit.evidence.judgement import JudgedLine
from cockpit.evidence.lines.effects import Seen, effect_of
from cockpit.evidence.lines.killing import Fate, Killing
from cockpit.evidence.lines.probed_runs import ProbedRuns
from cockpit.evidence.lines.reach import NEAREST_TESTS, Reach
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, name_of
from cockpit.evidence.lines.trial_copy import TrialCopy
from cockpit.evidence.lines.workers import Workers
from cockpit.languages.common.mutants import Mutant, Rank, Weight, overlaps

_MOST_ROUNDS = 4
_SERVED_SECONDS = 0.1
_PROGRESS_SECONDS = 2.0


@dataclass
class Tried:
    """What is known of a line's mutant."""

    mutant: Mutant | None
    fate: Fate
    is_unrun: bool = False
    """Its trap survived too."""
    met_all: bool = False
    """It survived the whole check."""


class Proving:
    def __init__(self, workers: Workers, reach: Reach, written: Collection[Test] = ()) -> None:
        """`written` are the tests that came with the change, which are the likeliest to notice."""
        self.workers, self.plan, self.reach, self.written = workers, workers.plan, reach, written
        self.killing = Killing(reach)
        self.tried: dict[Target, Tried] = {}
        self._seen: dict[Target, Seen | None] = {}
        self._shown = -_PROGRESS_SECONDS

    def run(self, targets: Sequence[Target]) -> None:
        due = [target for target in targets if target in self.reach.tests or not self.plan.is_marked]
        due = [target for target in due if target.line.mutants or not self.plan.is_marked]
        # What runs only at load needs a new process, so it comes last.
        due.sort(key=lambda each: (self.reach.tests.get(each) == [NO_TEST], [m.rank for m in each.line.mutants][:1]))
        due.sort(key=lambda each: each.is_carried_over)
        self._try(due)
        self._meet_all_tests()
        if killers := {tried.fate.test for tried in self.tried.values() if tried.fate.outcome == "killed"}:
            self.workers.one(lambda copy: self.killing.find_flaky(copy, killers))
            doubted = [each for each, tried in self.tried.items() if tried.fate.test in self.killing.flaky]
            doubted = [each for each in doubted if self.tried[each].fate.outcome == "killed"]
            for target in doubted:
                del self.tried[target]
            self._try(doubted)
            self._meet_all_tests()
        self._find_effects()

    def line(self, target: Target) -> JudgedLine:
        reach, tried = self.reach, self.tried.get(target)
        if (self.plan.is_marked and target not in reach.tests and reach.is_whole) or (tried and tried.is_unrun):
            return target.judged("unrun")
        if self.plan.is_marked and target not in reach.tests:
            return target.judged("unknown", cause="out of time" if reach.is_cut else "not measured")
        if not tried:
            if self.plan.is_marked and not target.line.mutants:
                return target.judged("unknown", cause="no fair mutant")
            is_off = not self.plan.check_runner.settings.limits.proof_seconds
            return target.judged("unknown", cause="mutants off" if is_off else "out of time")
        if tried.mutant and tried.fate.outcome == "killed":
            test = name_of(tried.fate.test) or self.plan.check.name
            return target.judged("proven", killed=tried.mutant.words, test=test)
        if tried.mutant and tried.fate.outcome == "survived":
            if not (tried.met_all or self._met_all_that_reach_it(target)):
                return target.judged("unknown", cause="out of time")
            nearest = next(
                (test for test in self.nearest(target) or () if test in reach.tests.get(target, ())), NO_TEST
            )
            effect, given, example = self._seen.get(target) or (None, NO_TEST, None)
            name = name_of(given) or name_of(nearest) or None
            return target.judged("run", survivor=tried.mutant.words, effect=effect, example=example, test=name)
        return target.judged("unknown", cause="no fair mutant" if tried.fate.outcome == "unfair" else "not measured")

    def nearest(self, target: Target) -> Tests:
        return self.reach.nearest(target, self.written)

    def _try(self, targets: Sequence[Target]) -> None:
        def on_progress(done: int) -> None:
            if time.monotonic() > self._shown + _PROGRESS_SECONDS:
                self._shown = time.monotonic()
                step = tr(
                    "{name}: mutants, {done} of {total}", name=self.plan.check.name, done=done, total=len(targets)
                )
                self.plan.check_runner.on_progress(step)

        def reserve() -> float:
            is_owed = any(not self._met_all_that_reach_it(each) for each in self._survivors())
            return 1.5 * self.reach.seconds if is_owed and self.reach.is_whole else 0

        self.workers.each(
            targets, self._try_one, seconds_each=self.seconds_each, reserve=reserve, on_progress=on_progress
        )

    def _try_one(self, copy: TrialCopy, target: Target) -> None:
        tests, tried = self.nearest(target), Tried(None, Fate("unfair"))
        for mutant in target.line.mutants:
            if self.plan.is_marked or not mutant.depends_on_value:
                fate = self._by_a_known_killer(copy, target, mutant) or self.killing.fate(copy, target, mutant, tests)
                tried = Tried(mutant, fate)
                if tried.fate.outcome != "unfair":
                    break
        tried = self._past_an_idle_boundary(copy, target, tried) or self._reversed_too(copy, target, tried) or tried
        tried.met_all = tried.fate.tests is None
        if not self.plan.is_marked and tried.fate.outcome in ("survived", "unfair"):
            trapped = self.killing.fate(copy, target, None, None)
            tried.is_unrun = trapped.outcome == "survived"
        self.tried[target] = tried

    def _find_effects(self) -> None:
        """The weightiest first. A quarter of the time that is left is kept for what follows."""
        due = {
            target: tried.mutant
            for target, tried in self.tried.items()
            if tried.fate.outcome == "survived" and tried.mutant and self.plan.is_marked
        }
        order = sorted(due, key=lambda each: (each.is_carried_over, due[each].is_doubtful, -due[each].weight))

        def find(copy: TrialCopy, target: Target) -> Seen | None:
            tests = self.nearest(target)
            seen = effect_of(ProbedRuns(copy, target, due[target], tests, 3 * self.reach.seconds + 5))
            if seen and seen.effect != "no such input":
                return seen
            fates = (self.killing.fate(copy, target, each, tests, may_miss=True) for each in due[target].one_sided)
            # Where both survive the tests are weak, and where neither does they need both sides of the limit.
            return Seen("one side") if sorted(fate.outcome for fate in fates) == ["killed", "survived"] else seen

        kept = self.workers.seconds_left / 4
        self._seen = dict.fromkeys(due, Seen("out of time"))
        self._seen |= self.workers.each(order, find, seconds_each=2 * self.seconds_each, reserve=lambda: kept)

    def _past_an_idle_boundary(self, copy: TrialCopy, target: Target, tried: Tried) -> Tried | None:
        """If a test meets the boundary and notices the reversed condition, both sides give the same result there."""
        met = {_without_case(test) for test in tried.fate.at_edge or () if test != NO_TEST}
        tests = tuple(test for test in self.nearest(target) or () if _without_case(test) in met) if met else ()
        if not (tests and tried.mutant and tried.mutant.edge):
            return None
        fate = self.killing.fate(copy, target, tried.mutant.edge.opposite, tests, may_miss=True)
        # A runner may take whole files.
        return Tried(tried.mutant.edge.opposite, fate) if fate.outcome == "killed" and fate.test in tests else None

    def _reversed_too(self, copy: TrialCopy, target: Target, tried: Tried) -> Tried | None:
        """Where a fine change of a condition survives, it says more if the tests miss its very opposite as well."""
        mutant = tried.mutant
        if not (tried.fate.outcome == "survived" and mutant and mutant.rank < Rank.CONDITION) or mutant.is_doubtful:
            return None
        opposite = next((each for each in target.line.mutants if each.rank is Rank.CONDITION), None)
        if not opposite or mutant.weight is Weight.CLEAR or not self._met_all(target, tried.fate.tests):
            return None
        fate = self.killing.fate(copy, target, opposite, tried.fate.tests, may_miss=True)
        return Tried(opposite, fate) if fate.outcome == "survived" else None

    def _by_a_known_killer(self, copy: TrialCopy, target: Target, mutant: Mutant) -> Fate | None:
        """One test is quicker than its neighbours' files, and one that has killed before needs no control."""
        known = (test for test in self.reach.tests.get(target, ()) if test != NO_TEST and self.killing.is_trusted(test))
        if not (self.plan.can_serve and (test := max(known, key=self.reach.lines_of.__getitem__, default=None))):
            return None
        fate = self.killing.fate(copy, target, mutant, (test,), may_miss=True)
        return fate if fate.outcome == "killed" else None

    @property
    def seconds_each(self) -> float:
        return _SERVED_SECONDS if self.plan.can_serve else self.reach.seconds

    def _survivors(self) -> list[Target]:
        every = list(self.tried.items())
        return [target for target, tried in every if tried.fate.outcome == "survived" and not tried.met_all]

    def _met_all_that_reach_it(self, target: Target) -> bool:
        return self._met_all(target, self.tried[target].fate.tests)

    def _met_all(self, target: Target, tests: Tests) -> bool:
        return tests is None or (self.reach.is_whole and set(self.reach.tests.get(target, [NO_TEST])) <= set(tests))

    def _meet_all_tests(self) -> None:
        """All survivors at once. A test can depend on a line that it does not run, as through a cache or a fixture."""
        for _ in range(_MOST_ROUNDS):
            if not (batch := self._that_fit_together(self._survivors())) or not self._meet(batch):
                break
        owed = [target for target in self._survivors() if not self._met_all_that_reach_it(target)]
        self._try_again(owed, None)

    def _meet(self, batch: dict[Target, Mutant]) -> bool:
        """Whether that settled any."""
        limit = 3 * self.reach.seconds + 5
        is_fresh = bool(self.plan.builds) or any(NO_TEST in self.reach.tests.get(each, [NO_TEST]) for each in batch)
        trial = self.workers.one(lambda copy: copy.run(batch, None, limit, fresh=is_fresh))
        if trial is None or trial.ending == "not built":
            return False
        suspects = [trial.last_test] if trial.ending == "timeout" else trial.failed
        if failed := tuple(test for test in suspects if test not in self.killing.harmless):
            self.plan.needs_build |= dict.fromkeys(self.plan.by_path, True)
            is_named = self.reach.lines_of and NO_TEST not in failed and not trial.unloaded
            return bool(is_named) and self._find_culprit(list(batch), failed[:NEAREST_TESTS])
        is_whole = trial.ending == "exited" and not trial.stopped_early and NO_TEST not in trial.failed
        for target in trial.wrong if is_whole else ():
            self.tried[target].met_all = True
        return bool(trial.wrong) and is_whole

    def _find_culprit(self, targets: Sequence[Target], failed: tuple[Test, ...]) -> bool:
        """First among the lines that those tests are known to run. There is none if it took two mutants."""
        known = len(self.killing.flaky)
        likely = [each for each in targets if not {NO_TEST, *failed}.isdisjoint(self.reach.tests.get(each, ()))]
        rest = [each for each in targets if each not in likely]
        return self._try_again(likely, failed) or self._try_again(rest, failed) or len(self.killing.flaky) > known

    def _try_again(self, targets: Sequence[Target], tests: Tests) -> bool:
        """Whether one was killed."""

        def again(copy: TrialCopy, target: Target) -> Fate:
            return self.killing.fate(copy, target, self.tried[target].mutant, tests, may_miss=True)

        fates = self.workers.each(targets, again, seconds_each=self.seconds_each)
        for target, fate in fates.items():
            if fate.outcome == "killed" or tests is None:
                self.tried[target] = Tried(self.tried[target].mutant, fate, met_all=fate.tests is None)
        return any(fate.outcome == "killed" for fate in fates.values())

    def _that_fit_together(self, targets: Sequence[Target]) -> dict[Target, Mutant]:
        batch: dict[Target, Mutant] = {}
        for target in targets:
            mutant = self.tried[target].mutant
            others = ((other, theirs) for other, theirs in batch.items() if other.path == target.path)
            if mutant and not any(_collide(target, mutant, *other) for other in others):
                batch[target] = mutant
        return batch


def _without_case(test: Test) -> Test:
    return test[0], test[1].partition("[")[0]


def _collide(one: Target, mutant: Mutant, other: Target, theirs: Mutant) -> bool:
    is_overlapping = mutant.edit.start < theirs.edit.end and theirs.edit.start < mutant.edit.end
    return is_overlapping or overlaps(one.line.mark, theirs) or overlaps(other.line.mark, mutant)
