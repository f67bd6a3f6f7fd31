"""Run given tests with the project's own runner, in the private copy, and say what each one shows."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

from cockpit.base.errors import Stopped
from cockpit.base.messages import tr
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.comparing import what_went_wrong
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome, run_check, runs_tests
from cockpit.evidence.checks.reporters.results import TRIAL_VARIABLE
from cockpit.evidence.checks.reporters.trial import ORDER
from cockpit.evidence.checks.test_locations import Locator
from cockpit.evidence.shown.broken import is_unparsed, own_mistake
from cockpit.evidence.shown.records import GivenTest, TriedTest
from cockpit.project.settings import Check

_NOT_CODE = "\0 not code ) ] }\n"
_LEAST_SECONDS, _TIMES_THE_USUAL = 60.0, 5
_OUTPUT_CHARS = 1500

_Names = tuple[tuple[str, str], ...]


class Trier:
    """Every method may raise `Stopped`. `asked` is the text that says what the work has to provide."""

    def __init__(self, check_runner: CheckRunner, tree: str, asked: str = "") -> None:
        self._runner, self._tree, self._asked = check_runner, tree, asked
        self._controls: dict[str, Outcome] = {}

    def first_try(self, tests: Sequence[GivenTest]) -> dict[GivenTest, TriedTest]:
        """Each goes to the first check that collects it."""
        checks = list(filter(runs_tests, self._runner.settings.checks))
        tried: dict[GivenTest, TriedTest] = {}
        for check in checks:
            left = [test for test in tests if test not in tried and PurePosixPath(test.path).is_relative_to(check.cwd)]
            tried |= {each.test: each for each in self._together(check, left)}
        if not checks:
            cause = tr("No check of this project runs tests.")
            return {test: TriedTest(test=test, result="not run", cause=cause) for test in tests}
        cause = tr("The project's runner does not collect it. Name and place it like the tests that are there.")
        return {test: tried.get(test) or TriedTest(test=test, result="unusable", cause=cause) for test in tests}

    def again(self, shown: TriedTest) -> TriedTest:
        """A test that failed before. It passes only if each of its failures ran and passed."""
        checks = list(filter(runs_tests, self._runner.settings.checks))
        check = next((each for each in checks if each.name == shown.check), checks[0] if checks else None)
        if check is None:
            return shown.model_copy(update={"result": "not run", "cause": tr("No check of this project runs tests.")})
        outcome = self._run(check, [shown.test], shown.failing or None)
        wanted = {_without_parameters(*name) for name in shown.failing}
        own = [case for case in outcome.cases if _without_parameters(case.group, case.name) in wanted]
        passed = {_without_parameters(case.group, case.name) for case in own if case.status == "passed"}
        if failed := [case for case in own if case.status == "failed"]:
            return _result(check, shown.test, "failed", failed[0].cause, failed[0].detail, shown.failing)
        if not (wanted or outcome.passed):
            return _result(check, shown.test, "failed", what_went_wrong(outcome), outcome.tail)
        if passed == wanted if wanted else self._is_collected(check, shown.test):
            return _result(check, shown.test, "passed", failing=shown.failing)
        return _result(check, shown.test, "not run", tr("The test no longer runs."), outcome.tail, shown.failing)

    def _together(self, check: Check, tests: Sequence[GivenTest]) -> list[TriedTest]:
        """One run settles most. A test that does not load may keep the others from running."""
        if len(tests) < 2:
            return [tried for test in tests if (tried := self._alone(check, test))]
        outcome = self._run(check, tests)
        cases = self._cases_of(tests, outcome)
        is_disturbed = outcome.stopped_early or bool(self._harmed(check, outcome, *cases.values()))
        settled, left = [], []
        for test in tests:
            if cases[test] and (not is_disturbed or any(case.is_whole_file for case in cases[test])):
                settled.append(self._by_cases(check, test, cases[test]))
            else:
                left.append(test)
        if any(case.is_whole_file for own in cases.values() for case in own):
            return settled + self._together(check, left)
        return settled + [tried for test in left if (tried := self._alone(check, test))]

    def _alone(self, check: Check, test: GivenTest) -> TriedTest | None:
        """None if the check does not collect it."""
        outcome = self._run(check, [test])
        if outcome.ending == "timeout":
            return _result(check, test, "unusable", tr("It did not end in time."))
        own = self._cases_of([test], outcome)[test]
        if not own:
            control = self._control(check)
            if not (control.cases or outcome.cases):
                return self._by_exit_code(check, test, outcome)
            own = [case for case in outcome.cases if case.id not in control.by_id]
            if not own and control.stopped_early:
                return _fails_anyway(check, test)
            if not own:
                has_stopped_the_run = not outcome.cases or (control.passed and not outcome.passed)
                return _unloaded(check, test, outcome.tail) if has_stopped_the_run else None
        tried = self._by_cases(check, test, own)
        if tried.result == "failed" and (harmed := self._harmed(check, outcome, own)):
            return _result(check, test, "unusable", tr("It makes other tests fail: {names}", names=name_list(harmed)))
        return _fails_anyway(check, test) if tried.result == "passed" and outcome.stopped_early else tried

    def _by_cases(self, check: Check, test: GivenTest, own: Sequence[ReportedTest]) -> TriedTest:
        failed = [case for case in own if case.status == "failed"]
        if unloaded := [case for case in failed if case.is_whole_file]:
            return _unloaded(check, test, unloaded[0].detail or unloaded[0].cause)
        for case in failed:
            if mistake := own_mistake(test, f"{case.cause}\n{case.detail}", self._asked):
                return _result(check, test, "unusable", mistake, case.detail)
        if failed:
            names = tuple((case.group, case.name) for case in failed if not case.parent)
            return self._confirmed(_result(check, test, "failed", failed[0].cause, failed[0].detail, names))
        if any(case.status == "passed" for case in own):
            return _result(check, test, "passed")
        return _result(check, test, "unusable", tr("It was skipped."))

    def _by_exit_code(self, check: Check, test: GivenTest, outcome: Outcome) -> TriedTest | None:
        if outcome.passed:
            return _result(check, test, "passed") if self._is_collected(check, test) else None
        if not self._control(check).passed:
            return _fails_anyway(check, test)
        if is_unparsed(outcome.output):
            return _unloaded(check, test, outcome.tail)
        if mistake := own_mistake(test, outcome.output, self._asked):
            return _result(check, test, "unusable", mistake, outcome.tail)
        return self._confirmed(_result(check, test, "failed", what_went_wrong(outcome), outcome.tail))

    def _confirmed(self, failed: TriedTest) -> TriedTest:
        """It must fail by itself too, since that is how it is run from now on."""
        if self.again(failed).result == "failed":
            return failed
        cause = tr("It failed in one run of two. Take out what depends on order, time or chance.")
        return failed.model_copy(update={"result": "unusable", "cause": cause})

    def _is_collected(self, check: Check, test: GivenTest) -> bool:
        """With only an exit code: whether the check notices when the file is no code at all."""
        return not self._run(check, [test.model_copy(update={"content": _NOT_CODE})]).passed

    def _harmed(self, check: Check, outcome: Outcome, *own: Sequence[ReportedTest]) -> list[str]:
        """The other tests that fail only with the given ones."""
        given = {case.id for cases in own for case in cases}
        others = [case for case in outcome.having("failed") if case.id not in given]
        return [case.id for case in others if self._control(check).status_of(case) == "passed"]

    def _cases_of(self, tests: Sequence[GivenTest], outcome: Outcome) -> dict[GivenTest, list[ReportedTest]]:
        by_path = {test.path: test for test in tests}
        locator = Locator(self._runner.git, self._with(tests), self._runner.kinds, by_path)
        found: dict[GivenTest, list[ReportedTest]] = {test: [] for test in tests}
        for case in outcome.cases:
            files = locator.files_of(case)
            # Of a test in no named file, a namesake among the given ones would be taken for it.
            if by_path.keys() & set(files) and (place := locator.find(case)) and place.path in by_path:
                found[by_path[place.path]].append(case)
        return found

    def _control(self, check: Check) -> Outcome:
        if check.name not in self._controls:
            self._controls[check.name] = self._run(check, [])
        return self._controls[check.name]

    def _with(self, tests: Sequence[GivenTest]) -> str:
        return self._runner.trees.with_files(self._tree, {test.path: test.data for test in tests})

    def _run(self, check: Check, tests: Sequence[GivenTest], only: _Names | None = None) -> Outcome:
        """It leaves no event: these failures are nothing to learn a rule from until they are findings."""
        runner = self._runner
        if runner.should_stop():
            raise Stopped
        runner.on_progress(tr("running {name}", name=name_list(test.path for test in tests) or check.name))
        limit = runner.settings.limits.check_seconds
        usual = runner.cache.observed.seconds.get(check.name, limit)
        seconds = min(limit, max(_LEAST_SECONDS, _TIMES_THE_USUAL * usual))
        with runner.copy(self._with(tests)) as copy, tempfile.TemporaryDirectory(prefix="cockpit-shown-") as scratch:
            marks, log = Path(scratch, "marks"), Path(scratch, "log")
            marks.touch()
            order: dict[str, object] = {"only": only, "bail": False, "serve": False, "log": str(marks), "files": []}
            Path(scratch, ORDER).write_text(json.dumps(order))

            def run(step: Check, seconds: float, more: dict[str, str]) -> Outcome:
                moved = step.model_copy(update={"run": copy.command(step.run)})
                return run_check(
                    moved, copy.root, runner.project, log, seconds, runner.should_stop, copy.variables | more
                )

            for build in runner.builds_before(check):
                run(build, limit, {})
            return run(check, seconds, {TRIAL_VARIABLE: scratch})


def _without_parameters(group: str, name: str) -> tuple[str, str]:
    """They may read differently in each run."""
    return group, name.partition("[")[0]


def _result(
    check: Check,
    test: GivenTest,
    result: Literal["failed", "passed", "unusable", "not run"],
    cause: str = "",
    output: str = "",
    failing: _Names = (),
) -> TriedTest:
    kept = output if len(output) <= _OUTPUT_CHARS else f"…{output[-_OUTPUT_CHARS:]}"
    return TriedTest(test=test, result=result, cause=cause, output=kept, check=check.name, failing=failing)


def _unloaded(check: Check, test: GivenTest, output: str) -> TriedTest:
    cause = tr("It does not load. If it needs a name that the work should provide, look that up inside the test.")
    return _result(check, test, "unusable", cause, output)


def _fails_anyway(check: Check, test: GivenTest) -> TriedTest:
    cause = tr("`{name}` fails without this test too, and does not say what became of it.", name=check.name)
    return _result(check, test, "not run", cause)
