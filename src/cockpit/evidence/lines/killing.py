"""Whether the tests notice one mutant. A failure counts only when it is shown to be the mutant's doing."""

from dataclasses import dataclass
from threading import Lock
from typing import Literal

from cockpit.evidence.lines.reach import Reach
from cockpit.evidence.lines.targets import Target
from cockpit.evidence.lines.trial import NO_TEST, Test, Tests, Trial
from cockpit.evidence.lines.trial_copy import TrialCopy
from cockpit.languages.common.mutants import Mutant

_SLOWER = 3
"""A run that takes this many times as long as without its mutant does not end."""
_MOST_SUSPECTS = 3
_CONTROLS = 4
_SECONDS_OF_CONTROLS = 0.25


@dataclass(frozen=True)
class Fate:
    outcome: Literal["killed", "survived", "unfair", "missed", "unclear"]
    """`unfair`: it did not build, or changed no value. `missed`: it did not run. `unclear`: the run says nothing."""
    test: Test = NO_TEST
    tests: Tests = ()
    """Those that it survived."""
    at_edge: Tests = ()
    """Those of them that met its boundary."""


@dataclass(frozen=True)
class _Setting:
    tests: Tests
    is_fresh: bool = False


class Killing:
    """The workers share it."""

    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        self.flaky: set[Test] = set()
        self.unsteady: set[Test] = set()
        """Tests that a mutant made fail only now and then, as where it spoils a time or a random value."""
        self._trusted: set[Test] = set()
        self._locks: dict[_Setting, Lock] = {}
        self._controls: dict[_Setting, Trial] = {}
        if reach.is_whole:  # the run that measured it was one
            self._controls[_Setting(None, is_fresh=True)] = Trial("exited", seconds=reach.seconds)

    @property
    def harmless(self) -> set[Test]:
        """Tests whose failure says nothing."""
        return self.reach.failing | self.flaky

    def fate(
        self, copy: TrialCopy, target: Target, mutant: Mutant | None, tests: Tests, *, may_miss: bool = False
    ) -> Fate:
        """Tests may need their neighbours, or a process of their own, so the last resort is the check as it is."""
        # A loaded runner has already run what runs at load, whichever subprocess of a test runs it again.
        is_fresh = tests is None and NO_TEST in self.reach.tests.get(target, ())
        fate = _Attempt(self, copy, target, mutant, _Setting(tests, is_fresh)).fate()
        is_open = fate.outcome == "unclear" or (fate.outcome == "missed" and not may_miss)
        if is_open and (tests is not None or copy.plan.can_serve) and not is_fresh:
            return _Attempt(self, copy, target, mutant, _Setting(None, is_fresh=True)).fate()
        return fate

    def find_flaky(self, copy: TrialCopy, killers: set[Test]) -> None:
        """Run them a few times more with no mutant."""
        is_named = self.reach.lines_of and NO_TEST not in killers
        tests, limit = tuple(sorted(killers)) if is_named else None, self.patience
        trials = [copy.run({}, tests, limit) for _ in range(2)]
        while len(trials) <= _CONTROLS and sum(trial.seconds for trial in trials) < _SECONDS_OF_CONTROLS:
            trials.append(copy.run({}, tests, limit))
        failures = [set(trial.failed) for trial in trials]
        is_whole_check = tests is None and not trials[0].is_served  # else one that always fails may miss its neighbours
        self.flaky |= set.union(*failures) - (set() if is_whole_check else set.intersection(*failures))

    def doubt(self, copy: TrialCopy, test: Test) -> None:
        """For a test whose failure did not come again. It is flaky if it also fails with no mutant."""
        if test not in self.unsteady:
            self.unsteady.add(test)
            if any(not copy.run({}, (test,), self.patience).passed for _ in range(_CONTROLS)):
                self.flaky.add(test)

    @property
    def patience(self) -> float:
        """How long to wait for tests that are known to end."""
        return 10 * self.reach.seconds + 10

    def control(self, copy: TrialCopy, setting: _Setting) -> Trial:
        with self._locks.setdefault(setting, Lock()):
            if setting in self._controls:
                return self._controls[setting]
            trial = copy.run({}, setting.tests, self.patience, fresh=setting.is_fresh)
            trial.marks, trial.cases = {}, [case for case in trial.cases if case.status == "failed"] or trial.cases[:1]
            self._controls[setting] = trial
            return trial

    def is_trusted(self, test: Test) -> bool:
        return test in self._trusted

    def trust(self, test: Test) -> None:
        if test not in self.unsteady:
            self._trusted.add(test)


@dataclass
class _Attempt:
    killing: Killing
    copy: TrialCopy
    target: Target
    mutant: Mutant | None
    setting: _Setting

    def fate(self) -> Fate:
        killing, tests = self.killing, self.setting.tests
        harmless = killing.harmless
        if tests and not (tests := tuple(test for test in tests if test not in harmless)):
            return Fate("survived", tests=self.setting.tests)
        asked, self.setting = self.setting.tests, _Setting(tests, self.setting.is_fresh)
        # A runner may take whole files, with their failing tests.
        bail = not (harmless if tests is None else {group for group, _ in harmless} & {group for group, _ in tests})
        trial = self._in_time(bail=bail)
        if trial is None:
            return Fate("unclear")
        if why := self._why_no_evidence(trial):
            return Fate(why)
        if trial.ending == "timeout":
            return Fate("killed", trial.last_test)
        suspects = [test for test in trial.failed if test not in harmless]
        if killer := next((test for test in suspects[:_MOST_SUSPECTS] if self._is_confirmed(test, trial)), None):
            return Fate("killed", killer)
        if suspects and killing.flaky.intersection(suspects):
            self.setting = _Setting(asked, self.setting.is_fresh)
            return self.fate()
        fails_unnamed = tests is None and trial.exit_code and not trial.failed and killing.reach.exits_cleanly
        # An exit code that is bad without the mutant too may stand for any number of new failures.
        if suspects or trial.stopped_early or fails_unnamed or NO_TEST in trial.failed:
            return Fate("unclear")
        return Fate("survived", tests=asked, at_edge=trial.at_edge.get(self.target, ()))

    def _why_no_evidence(self, trial: Trial) -> Literal["unfair", "missed"] | None:
        if not self.copy.plan.is_marked:
            is_unnamed = trial.failed and trial.unloaded | {NO_TEST} >= set(trial.failed)
            return "unfair" if trial.ending == "not built" or (is_unnamed and trial.ending == "exited") else None
        if self.target in trial.wrong:
            return None
        is_unbuilt = trial.ending == "not built" or (self.target.mutator.compiles and not trial.passed)
        return "unfair" if self.target in trial.ran or is_unbuilt else "missed"

    def _in_time(self, *, bail: bool) -> Trial | None:
        """A timeout is given only where the same tests end far sooner with no mutant."""
        reach, tests = self.killing.reach, self.setting.tests
        share = 1 if tests is None else min(1, len(tests) / max(len(reach.lines_of), reach.total, 1))
        is_served = self.copy.plan.can_serve and not self.setting.is_fresh
        limit = 1 + _SLOWER * (reach.seconds * share + (0 if is_served else min(reach.seconds, 1)))
        building = reach.seconds if self.target.mutator.compiles and tests and not is_served else 0
        for _ in range(4 if building else 3):
            trial = self._run(self.setting, limit + building, bail=bail)
            if trial.ending != "timeout":
                return trial
            if building and trial.ran:  # the compiler may have taken most of the time, and now it has nothing to do
                building = 0
                continue
            control = self.killing.control(self.copy, _Setting(tests, not trial.is_served))
            if control.ending != "exited":
                return None
            usual = control.seconds - control.seconds_loading
            if _SLOWER * usual < limit and (trial.ran or not self.copy.plan.is_marked):
                return trial
            limit = max(_SLOWER * limit, (_SLOWER + 1) * usual)
        return None

    def _is_confirmed(self, test: Test, trial: Trial) -> bool:
        """It fails again with the mutant, and passes without. Once is enough for each steady test."""
        killing, own = self.killing, _Setting(self.setting.tests, not trial.is_served)
        if killing.is_trusted(test):
            return True
        can_be_alone = killing.reach.lines_of and test != NO_TEST and test not in trial.unloaded
        alone = [_Setting((test,), own.is_fresh)] if can_be_alone and (trial.is_served or own.tests is None) else []
        for setting in dict.fromkeys([*alone, own]):
            runs = range(2 if test in killing.unsteady else 1)
            fails_again = all(test in self._run(setting, killing.patience, bail=False).failed for _ in runs)
            control = killing.control(self.copy, setting) if fails_again else None
            if control and control.ending == "exited" and test not in control.failed:
                killing.trust(test)
                return True
            if setting == own and not fails_again and can_be_alone:
                killing.doubt(self.copy, test)
            elif setting == own and (not fails_again or own == _Setting(None, is_fresh=True)):
                killing.flaky.add(test)
        return False

    def _run(self, setting: _Setting, seconds: float, *, bail: bool) -> Trial:
        at_load = self.killing.reach.tests.get(self.target) == [NO_TEST]
        mutants = {self.target: self.mutant}
        return self.copy.run(mutants, setting.tests, seconds, bail=bail, fresh=setting.is_fresh, at_load=at_load)
