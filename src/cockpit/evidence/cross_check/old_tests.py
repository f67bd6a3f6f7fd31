"""Old tests on new code: does the change pass only because the tests were changed with it?"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from cockpit.base.messages import tr, trn
from cockpit.base.secrets import mask
from cockpit.evidence.checks.comparing import MOST_FINDINGS, flaky_note, gist, is_worse, name_list, what_went_wrong
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import NO_REPORT_TO_READ, Outcome
from cockpit.evidence.checks.test_locations import TestLocation
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import Finding, first_lines
from cockpit.git.hunks import parse_hunks
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.settings import Check

_QUOTED = re.compile(r"""(['"]).*?\1""")
_ERROR_LINE = re.compile(r"^(?:E\s+)?(\w*(?:Error|error)\b.{0,190})", re.MULTILINE)
_MOST_EDIT_LINES = 60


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
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    broken: list[ReportedTest] = field(default_factory=list)
    """Tests that passed before, and in their old form do not pass now."""
    total: int | None = None
    copy_works: bool = False
    """The tests were seen to pass in a copy."""

    def run(self) -> None:
        check_runner, change, tree = self.sides.check_runner, self.sides.change, self.sides.old_tests_tree
        self.copy_works = self.before.code_from != "checkout" and self.before.passed
        if self.before.ending != "exited" or self.before.report in NO_REPORT_TO_READ:
            self._with_no_baseline()
            return
        nothing_passed = self.before.report != "not promised" and not self.before.having("passed")
        if nothing_passed or any(check_runner.same_content(tree, side) for side in (change.base, change.tree)):
            return
        outcome = self._outcome()
        if self.before.report == "not promised":
            self._by_exit_code(outcome)
        else:
            self._by_tests(outcome)
        may_be_the_new_tests = outcome.by_id.keys() == self.now.by_id.keys() != self.before.by_id.keys()
        if may_be_the_new_tests and not self.findings and not check_runner.ran_own_code(self.check, tree, outcome):
            self.findings.append(inconclusive(self.check, tr("it ran the checkout's tests, not the old ones")))

    def _with_no_baseline(self) -> None:
        """Nobody knows which of the old tests passed, so an edit to them is safe only if they all pass now."""
        was_cut = any(self.sides.files[path].removed_lines for path in self.sides.tests_of_kind(FileKind.TEST))
        if was_cut and not (outcome := self._outcome()).passed:
            cause = what_went_wrong(self.before)
            why = tr("the old tests were edited, and gave no result before: {cause}", cause=cause)
            self.findings.append(inconclusive(self.check, why, outcome.tail))

    def _outcome(self, *, reuse: bool = True) -> Outcome:
        tree = self.sides.old_tests_tree
        return self.sides.check_runner.in_copy(self.check, tree, tr("old tests on new code"), reuse=reuse)

    def _control(self) -> Outcome:
        return self.sides.check_runner.in_copy(self.check, self.sides.change.base, tr("before the change"))

    def _by_exit_code(self, outcome: Outcome) -> None:
        def fails(result: Outcome) -> bool:
            return is_worse(self.sides.check_runner, self.sides.change, self.check, result, than=self.before)

        self.copy_works = self.copy_works or outcome.passed
        if not fails(outcome):
            return
        if fails(control := self._control()):
            self.findings.append(inconclusive(self.check, tr("it fails in any copy of the project"), control.tail))
        elif fails(self._outcome(reuse=False)):
            self.copy_works = True
            message = tr("With the old tests, `{name}` fails on the new code.", name=self.check.name)
            self.findings.append(self._doubt(message, self._suspects(None), [], outcome.tail))

    def _by_tests(self, outcome: Outcome) -> None:
        passed = self.before.having("passed")
        # What still fails in its new form is not hidden, and has a finding of its own.
        failing = _not_passing([case for case in passed if self.now.status_of(case) != "failed"], outcome)
        # A test that the change rewrote or removed is expected to fail, so no further run is spent on it.
        if not outcome.having("passed") or any(not self.sides.was_edited(self.sides.old.find(c)) for c in failing):
            failing = self._confirmed(failing)
        self.copy_works = self.copy_works or bool(outcome.having("passed"))
        self.broken, self.total = failing, len(passed)
        self.findings += [self._broken(paths, cases, outcome) for paths, cases in self._by_cause(failing, outcome)]

    def _confirmed(self, failing: list[ReportedTest]) -> list[ReportedTest]:
        """Without those that fail in any copy, and those that fail only sometimes."""
        control = self._control()
        self.copy_works = bool(control.having("passed"))
        unfit = [case for case in failing if control.status_of(case) != "passed"]
        if unfit:
            setup = self.sides.tests_of_kind(FileKind.RUNNER_SETUP, FileKind.TEST_DATA)
            why = tr("these tests pass only in the checkout: {names}", names=name_list(case.id for case in unfit))
            if setup or not self.copy_works or any(self.sides.was_edited(self.sides.old.find(c)) for c in unfit):
                self.findings.append(inconclusive(self.check, why, control.tail))
            else:
                self.notes.append(tr("Left out of the cross-check, since {cause}", cause=why))
        failing = [case for case in failing if control.status_of(case) == "passed"]
        if not failing or not control.cases:
            return failing
        again = self._outcome(reuse=False)
        if flaky := [case.id for case in failing if again.status_of(case) == "passed"]:
            self.notes.append(flaky_note(flaky))
        return _not_passing(failing, again)

    def _by_cause(self, failing: list[ReportedTest], outcome: Outcome) -> list[tuple[list[str], list[ReportedTest]]]:
        """Tests share a cause when one file's edit hid them, or when they fail alike."""
        by_edit: dict[tuple[str, ...], list[ReportedTest]] = defaultdict(list)
        for case in failing:
            by_edit[tuple(self._suspects(self.sides.old.find(case)))].append(case)
        groups: list[tuple[set[str], list[str], list[ReportedTest]]] = []
        for paths, cases in by_edit.items():
            causes = {gist(_QUOTED.sub("", _failure(case, outcome)[0])) for case in cases[:200]}
            is_full = len(groups) == MOST_FINDINGS
            group = next((group for group in reversed(groups) if is_full or group[0] & causes), None)
            if group is None:
                groups.append(group := (set(), [], []))
            group[0].update(causes)
            group[1].extend([path for path in paths if path not in group[1]])
            group[2].extend(cases)
        return [(paths, cases) for _, paths, cases in groups]

    def _suspects(self, place: TestLocation | None) -> list[str]:
        """The edits that may have hidden a failure, the likeliest first."""
        own = [place.path] if place and place.path in self.sides.files else []
        if own and self.sides.was_edited(place):
            return own
        data = self.sides.tests_of_kind(FileKind.TEST_DATA)
        named = [path for path in data if place and path.rpartition("/")[2] in place.text]
        tests_and_data = set(self.sides.tests_of_kind(FileKind.TEST, FileKind.TEST_DATA))
        setup = [path for path in self.sides.tests if path not in tests_and_data]
        return named or [*setup, *own, *data] or self.sides.holders or self.sides.source

    def _broken(self, paths: list[str], cases: list[ReportedTest], outcome: Outcome) -> Finding:
        cause, detail = _failure(cases[0], outcome)
        message = trn(
            "The old test {names} fails on the new code: {cause}",
            "{count} old tests fail on the new code ({names}): {cause}",
            len(cases),
            names=name_list(case.name for case in cases),
            cause=cause,
        )
        return self._doubt(message, paths, cases, detail)

    def _doubt(self, message: str, paths: list[str], cases: list[ReportedTest], detail: str) -> Finding:
        places = [place for case in cases if (place := self.sides.old.find(case))]
        lines = mask("".join(self._edit(path, places) for path in paths[:10])).split("\n")
        file = self.sides.files[paths[0]]
        moved = self.sides.new.find(cases[0]) if cases else None
        line = moved.line if moved and moved.path == file.path else None
        return Finding(
            kind=FindingKind.OLD_TEST_FAILS,
            message=message,
            file=file.path,
            line=line or min(file.added_lines or file.removed_lines, default=None),
            evidence=f"{first_lines(_MOST_EDIT_LINES, lines).strip()}\n\n{detail}".strip(),
            content="\n".join([*(case.id for case in cases), *(text for text in lines if text.startswith(("+", "-")))]),
            expected=tr("What passed before still passes, unless the story asks for that behaviour to change."),
            suggestion=tr("Mend the code and put the test back, or say which criterion asks for the new behaviour."),
        )

    def _edit(self, path: str, places: list[TestLocation]) -> str:
        """The hunks that touch the tests, or else all of the file's."""
        file = self.sides.files[path]
        hunks = parse_hunks(self.sides.change.patch(*file.paths))
        lines = {line for place in places if place.path == path for line in place.lines}
        near = [hunk for hunk in hunks if lines.intersection(hunk.old)]
        return f"{file.path}\n" + "".join(hunk.text for hunk in near or hunks)


def _not_passing(cases: list[ReportedTest], outcome: Outcome) -> list[ReportedTest]:
    """A test that is absent from a clean run was generated from the source, and counts as lost, not as broken."""
    clean = outcome.report == "read" and outcome.exit_code == 0
    unloaded = not clean and (outcome.unloaded or not outcome.having("failed"))
    return [case for case in cases if outcome.status_of(case) == "failed" or (unloaded and not outcome.status_of(case))]


def _failure(case: ReportedTest, outcome: Outcome) -> tuple[str, str]:
    """The cause and the details: the test's own, or those of the file that did not load."""
    related = [other for other in outcome.unloaded if case.group.startswith(other.name)]
    failure = outcome.by_id.get(case.id) or next(iter(related or outcome.unloaded), None)
    if failure:
        return failure.cause, failure.detail
    error = _ERROR_LINE.search(outcome.tail)
    return error[1] if error else what_went_wrong(outcome), outcome.tail
