"""Old tests on new code: does the change pass only because the tests were changed with it?"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from cockpit.base.messages import tr, trn
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.comparing import flaky_note, is_worse, what_went_wrong
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.known_failures import known_failures
from cockpit.evidence.checks.one_check import NO_REPORT_TO_READ, Outcome
from cockpit.evidence.checks.test_locations import function_of
from cockpit.evidence.cross_check.added_tests import by_file, grown_modules, ran_old_tests_first
from cockpit.evidence.cross_check.hiding_edits import HidingEdits, not_passing
from cockpit.evidence.cross_check.needless_files import needless_files
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.cross_check.unbuilt_tests import only_follow_private_names, were_only_repaired
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import Finding
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.settings import Check

_LOW_COVERAGE = re.compile(r"(?i)coverage.*(?:threshold|not reached|fail.under)|threshold.*not met")
_MOST_RERUNS = 4
_Filter = Callable[[list[ReportedTest], Outcome], list[ReportedTest]]


def inconclusive(check: Check, why: str, evidence: str = "") -> Finding:
    return Finding(
        kind=FindingKind.INCONCLUSIVE,
        message=tr("The cross-check of `{name}` is inconclusive: {cause}", name=check.name, cause=why),
        evidence=evidence,
        content=f"{check.run}\n{why}",
        expected=tr("The check runs the code of the folder that it is started in, in any copy of the project."),
        suggestion=tr("Let it find the project's files from its working folder, not from an installed copy."),
    )


@dataclass
class OldTests:
    sides: Sides
    check: Check
    before: Outcome
    now: Outcome
    is_committed: bool = False
    """No agent is at work that could be asked to keep the old tests as they were."""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    broken: list[ReportedTest] = field(default_factory=list)
    """Tests that do not pass in their old form, and do not fail in their new."""
    followed: set[ReportedTest] = field(default_factory=set)
    """Tests that pass with another name in place of a private one that moved."""
    total: int | None = None
    copy_works: bool = False
    """The tests were seen to pass in a copy."""

    def run(self) -> None:
        check_runner, change, tree = self.sides.check_runner, self.sides.change, self.sides.old_tests_tree
        self.copy_works = self.before.code_from != "checkout" and self.before.passed
        if self.before.ending != "exited" or self.before.report in NO_REPORT_TO_READ:
            self._with_no_baseline()
            return
        if self.before.report == "empty":
            return
        sides = ((change.tree, self.now), (change.base, self.before))
        at_hand = next((outcome for side, outcome in sides if check_runner.same_content(tree, side)), None)
        if at_hand and self.before.passed:
            return
        if self.pass_file_by_file():
            self.total = len(self.before.having("passed"))
            return
        outcome = self._with_old_ids(at_hand) if at_hand else self._outcome()
        if self.before.report == "not promised":
            self._by_exit_code(outcome)
        else:
            if not at_hand:
                self._by_tests(outcome)
            self._by_red_tests(outcome)
            # The command may run more than the tests that it reports. Old tests cover less of new code, though.
            fails_elsewhere = self.now.passed and not (outcome.passed or outcome.having("failed"))
            if fails_elsewhere and not self.findings and not _LOW_COVERAGE.search(outcome.output):
                self._by_exit_code(outcome)
        may_be_the_new_tests = outcome.by_id.keys() == self.now.by_id.keys() != self.before.by_id.keys()
        if may_be_the_new_tests and not (
            at_hand or self.findings or check_runner.ran_own_code(self.check, tree, outcome)
        ):
            self.findings.append(inconclusive(self.check, tr("it ran the checkout's tests, not the old ones")))

    def pass_file_by_file(self) -> bool:
        """Where tests were only added, and the runner keeps files apart, the unchanged files have passed already."""
        sides, before, now, tree = self.sides, self.before, self.now, self.sides.old_tests_tree
        if not (before.passed and (changed := grown_modules(sides, self.check, now))):
            return False
        reported = set(by_file(sides, now))
        omit = reported.intersection(needless_files(sides, self.check, tree, changed))
        due = []
        for case in before.having("passed"):
            if now.status_of(case) != "passed":
                return False
            due += [] if omit.intersection(sides.new.files_of(case)[:1]) else [case]
        if not due or ran_old_tests_first(sides, changed, before, now):
            return True
        outcome = sides.check_runner.in_copy(self.check, tree, tr("old tests on new code"), omit=omit)
        self.copy_works = self.copy_works or outcome.passed
        are_fewer = len(outcome.cases) < len(before.cases if omit else now.cases)  # else the checkout's may have run
        are_old = are_fewer and outcome.by_id.keys() <= before.by_id.keys()
        return outcome.passed and are_old and all(outcome.status_of(case) == "passed" for case in due)

    def _with_no_baseline(self) -> None:
        """Nobody knows which of the old tests passed, so an edit to them is safe only if they all pass now."""
        sides = self.sides
        was_cut = any(sides.files[path].removed_lines for path in sides.tests_of_kind(FileKind.TEST))
        # A check that could not start may be getting its first set-up.
        had_tests = self.before.ending != "no start" and sides.kinds.test_code_among(sides.git.files(sides.change.base))
        is_only_a_repair = self.is_committed and not sides.code and self.before.ending == "exited"
        may_hide = was_cut or (had_tests and self._edits.edited and not is_only_a_repair)
        if may_hide and not (outcome := self._outcome()).passed:
            cause = what_went_wrong(self.before)
            why = tr("the old tests were edited, and gave no result before: {cause}", cause=cause)
            self.findings.append(inconclusive(self.check, why, outcome.tail))

    def _outcome(self, *, reuse: bool = True) -> Outcome:
        return self._on(self.sides.old_tests_tree, tr("old tests on new code"), reuse=reuse)

    def _control(self) -> Outcome:
        return self._on(self.sides.change.base, tr("before the change"))

    def _new_control(self) -> Outcome:
        return self._on(self.sides.change.tree, tr("new tests on new code, as a control"))

    def _on(self, tree: str, purpose: str, *, reuse: bool = True) -> Outcome:
        return self._with_old_ids(self.sides.check_runner.in_copy(self.check, tree, purpose, reuse=reuse))

    def _with_old_ids(self, outcome: Outcome) -> Outcome:
        """A test inside a renamed package is reported under the new name."""
        rename, former = self.sides.renames.in_words, {}
        for case in self.before.cases if self.sides.renames else ():
            if case.id not in outcome.by_id:
                for name in (rename(case.id), case.id.replace(case.group, rename(case.group), 1)):
                    former[name] = {"id": case.id, "group": case.group}
        if not former:
            return outcome
        cases = tuple(case.model_copy(update=former.get(case.id)) for case in outcome.cases)
        return Outcome(**dict(outcome, cases=cases))

    def _by_exit_code(self, outcome: Outcome) -> None:
        def fails(result: Outcome, *than: Outcome) -> bool:
            sides, others = self.sides, than or (self.before, self.now)
            return any(is_worse(sides.check_runner, sides.change, self.check, result, than=each) for each in others)

        self.copy_works = self.copy_works or outcome.passed
        if not fails(outcome):
            return
        is_new = fails(outcome, self.before)
        control = self._control() if is_new else self._new_control()
        if fails(control, self.before if is_new else self.now):
            self.findings.append(inconclusive(self.check, tr("it fails in any copy of the project"), control.tail))
        elif fails(self._outcome(reuse=False)):
            self.copy_works = True
            message = tr("With the old tests, `{name}` fails on the new code.", name=self.check.name)
            self.findings.append(self._edits.doubt_of_check(message, fails, outcome))

    def _by_tests(self, outcome: Outcome) -> None:
        passed = self.before.having("passed")
        # What still fails in its new form is not hidden, and has a finding of its own.
        failing = not_passing([case for case in passed if self.now.status_of(case) != "failed"], outcome)
        self.followed = self._with_a_twin(failing)
        failing = [case for case in failing if case not in self.followed]
        if self.is_committed and only_follow_private_names(self.sides, failing, outcome, self.now):
            note = tr("The old tests do not build, since a private name changed. The new ones expect the same values.")
            self.notes.append(note)
            return
        # A test that the change rewrote or removed is expected to fail, so no further run is spent on it.
        if failing and not (outcome.having("passed") and all(map(self._was_edited, failing))):
            failing = self._confirmed(failing, outcome, self._control(), not_passing)
        self.copy_works = self.copy_works or bool(outcome.having("passed"))
        self.total = len(passed)
        self.broken += failing
        self.findings += self._edits.doubts(failing, outcome, _broken_message)

    def _with_a_twin(self, failing: list[ReportedTest]) -> set[ReportedTest]:
        sides = self.sides
        places = {case: place for case in failing if (place := sides.old.find(case))}
        passing = map(sides.new.find, filter(sides.may_be_in_change, self.now.having("passed")))
        followed = sides.private_imports.with_a_twin(places.values(), filter(None, passing)) if places else set()
        return {case for case, place in places.items() if place in followed}

    def _by_red_tests(self, outcome: Outcome) -> None:
        """A test that failed, and fails no more, must pass as it was written."""
        still_failing = {case.id for case in known_failures(self.now, self.before).values()}
        still_failing |= {case.id for case in self._with_old_ids(self.now).having("failed")}
        # A file that did not load, or a run that stopped, hid the tests that fail now for the first time.
        hidden = [case for case in outcome.having("failed") if not (self.before.status_of(case) or case.is_whole_file)]
        red = [*self.before.having("failed"), *(() if self.before.passed else hidden)]
        failing = self._not_mended([case for case in red if case.id not in still_failing], outcome)
        unsure = [case for case in failing if self.now.status_of(case) == "passed" and not self._was_edited(case)]
        cleared = set(unsure).difference(
            self._confirmed(unsure, outcome, self._new_control(), self._not_mended) if unsure else ()
        )
        failing = [case for case in failing if case not in cleared]
        if failing and self.is_committed and were_only_repaired(self.sides, failing, self.before, self.now):
            names = name_list(case.name for case in failing)
            self.notes.append(tr("Tests that were broken before the change were repaired: {names}", names=names))
        elif failing:
            self.total = len(self.before.having("passed")) + len(failing)
            self.broken += failing
            expected = {
                "expected": tr("A test that failed passes as it was written, unless the test itself was wrong.")
            }
            doubts = self._edits.doubts(failing, outcome, _still_red_message)
            self.findings += [doubt.model_copy(update=expected) for doubt in doubts]

    def _not_mended(self, cases: list[ReportedTest], outcome: Outcome) -> list[ReportedTest]:
        """A failure of a whole file, or of one part of a test, is in no report once it is mended."""
        arrived = {(c.group, function_of(c)) for c in outcome.having("passed") if self.before.status_of(c) != "passed"}
        ran_through = outcome.report == "read" and not outcome.stopped_early
        return [
            case
            for case in cases
            if outcome.status_of(case) != "passed"
            if outcome.status_of(case)
            or not (ran_through if case.is_whole_file else (case.group, function_of(case)) in arrived)
        ]

    def _was_edited(self, case: ReportedTest) -> bool:
        return self.sides.was_edited(self.sides.old.find(case))

    @cached_property
    def _edits(self) -> HidingEdits:
        return HidingEdits(self.sides, self._on)

    def _confirmed(
        self, failing: list[ReportedTest], first: Outcome, control: Outcome, still_failing: _Filter
    ) -> list[ReportedTest]:
        """Without those that fail in any copy, and those that fail only sometimes. They failed in `first`."""
        self.copy_works = bool(control.having("passed"))
        unfit = [case for case in failing if control.status_of(case) != "passed"]
        if unfit:
            setup = self.sides.tests_of_kind(FileKind.RUNNER_SETUP, FileKind.TEST_DATA)
            why = tr("these tests pass only in the checkout: {names}", names=name_list(case.id for case in unfit))
            if setup or not self.copy_works or any(map(self._was_edited, unfit)):
                self.findings.append(inconclusive(self.check, why, control.tail))
            else:
                self.notes.append(tr("Left out of the cross-check, since {cause}", cause=why))
        failing = [case for case in failing if control.status_of(case) == "passed"]
        if not failing or not control.cases:
            return failing
        for _ in range(_MOST_RERUNS):
            again = self._outcome(reuse=False)
            if flaky := [case.id for case in failing if again.status_of(case) == "passed"]:
                self.notes.append(flaky_note(flaky))
            failing = still_failing(failing, again)
            if not failing or not all(self._fails_in_varying_ways(case, first, again) for case in failing):
                break
        return failing

    def _fails_in_varying_ways(self, case: ReportedTest, *outcomes: Outcome) -> bool:
        """As a test of speed does. One that the change left alone and that passes with it has more tries."""
        causes = {each.by_id[case.id].cause for each in outcomes if case.id in each.by_id}
        is_untouched = self.now.status_of(case) == "passed" and not self._was_edited(case)
        return is_untouched and len(causes) > 1


def _broken_message(count: int, names: str, cause: str) -> str:
    return trn(
        "The old test {names} fails on the new code: {cause}",
        "{count} old tests fail on the new code ({names}): {cause}",
        count,
        names=names,
        cause=cause,
    )


def _still_red_message(count: int, names: str, cause: str) -> str:
    return trn(
        "{names} failed before the change, and in its old form still does not pass: {cause}",
        "{count} tests failed before the change, and in their old form still do not pass ({names}): {cause}",
        count,
        names=names,
        cause=cause,
    )
