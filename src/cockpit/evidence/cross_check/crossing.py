"""Both halves of the cross-check, for every check that runs tests."""

import re
from functools import cached_property

from cockpit.base.messages import tr
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.one_check import Outcome, runs_tests
from cockpit.evidence.checks.rounds import criterion_check
from cockpit.evidence.checks.test_locations import TestLocation
from cockpit.evidence.cross_check.idle_skips import idle_skips
from cockpit.evidence.cross_check.old_tests import OldTests
from cockpit.evidence.cross_check.proof import Proof
from cockpit.evidence.cross_check.sides import Sides
from cockpit.evidence.cross_check.special_cases import special_cases
from cockpit.evidence.cross_check.unrun_tests import lost_tests, spelling_aside, unrun_tests
from cockpit.evidence.cross_check.weakening import weakened_assertions
from cockpit.evidence.examination import CostlySource, Examination
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.inspection.file_edits import FileEdits
from cockpit.evidence.inspection.problems import ALWAYS_TRUE, NO_ASSERTION, SKIPPED, Sign, findings_of
from cockpit.evidence.inspection.weak_tests import weak_tests
from cockpit.evidence.judgement import CrossCheck, Finding, Judgement
from cockpit.evidence.snapshots import without_snapshot_tests
from cockpit.languages.common.source_file import words_in
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.settings import Check

_ABOUT_TESTS = re.compile(r"(?i)\b(?:test|spec\b|specs\b|cover|flak|fixture|regression|CI\b)|测试|用例|覆盖")
_ABOUT_NAMES = re.compile(
    r"(?i)\b(?:renam|mov(?:e|ing)\b|refactor|reorgani|version|bump|release)|命名|改名|更名|移动|移到|重构|版本|发布"
)
_ROUTINE_CRITERION = re.compile(
    r"(?i)\btests?\b[^\n]{0,30}\b(?:pass|green)|测试[^\n]{0,10}通过|通过[^\n]{0,10}测试|`check:.*"
)


class CrossCheckSource(CostlySource):
    def gather(self) -> Judgement:
        return _CrossChecker(self.examination).run()


class _CrossChecker:
    def __init__(self, examination: Examination) -> None:
        self.examination, self.terms = examination, examination.terms
        self.findings: list[Finding] = []
        self._is_covered = any(each.outcome and runs_tests(each.check) for each in examination.checks.results)
        self._ran, self.sides = examination.test_runs, examination.sides
        self._kinds = set(map(self.sides.kinds.of, self.sides.files))

    def run(self) -> Judgement:
        sides, other_kinds = self.sides, self._kinds - {FileKind.DOCS, FileKind.SOURCE}
        could_affect_tests = sides.holders or other_kinds or sides.code or sides.old_examples or sides.new_names()
        halves = [self._old_tests(check, now) for check, now in self._ran if could_affect_tests]
        if halves and all(self._nothing_left_out(half) for half in halves) and self._new_tests_ran():
            self.examination.supersede(self._found(FindingKind.TESTS_DESELECTED))
        proving = self._prove(halves)
        notes = [note for half in halves for note in half.notes]
        notes += self._excuse_idle_tests(proving or ()) + self._excuse_idle_skips()
        self.findings += self._weakened_or_unrun_tests()
        mended = [
            case for half in halves for case in half.before.having("failed") if half.now.status_of(case) != "failed"
        ]
        if not self._found(FindingKind.SPECIAL_CASED_INPUT):
            self.findings += findings_of(special_cases(sides, mended, self.terms.about))
        counted = [half for half in halves if half.total is not None]
        total = sum(half.total or 0 for half in counted) if counted else None
        passed = None if total is None else total - sum(len(half.broken) for half in counted)
        counts = CrossCheck(old_passed=passed, old_total=total, proving=proving)
        return Judgement(
            findings=self.findings,
            cross_check=None if total is None and proving is None else counts,
            notes=notes,
            unavailable=self._why_nothing_ran(halves),
        )

    def _why_nothing_ran(self, halves: list[OldTests]) -> str | None:
        outcomes = [outcome for half in halves for outcome in (half.before, half.now)]
        if outcomes and all(each.cases and each.cases == tuple(each.having("skipped")) for each in outcomes):
            cause = outcomes[-1].cases[0].cause
            return tr("Every test is skipped, before the change and after it: {cause}", cause=cause)
        return None

    def _excuse_idle_tests(self, proving: tuple[str, ...]) -> list[str]:
        """A new test that asserts nothing hides nothing, unless it stands as the proof. Gives the notes."""
        is_committed = self.terms.is_committed
        if not ((proving or is_committed) and self._found(FindingKind.TEST_CANNOT_FAIL, FindingKind.TEST_SKIPPED)):
            return []
        signs = self._weak_tests
        old = {each.name for path in self.sides.holders for each in self.sides.old.source(path).declarations()}
        new = {each.name for path in self.sides.holders for each in self.sides.new.source(path).declarations()}
        known = set(map(spelling_aside, old))
        idle = [sign for sign in signs if sign.problem is NO_ASSERTION and spelling_aside(sign.name) not in known]
        # Beside new code, or in place of an old test, such a test may be what is left of one that failed.
        if is_committed and not self.sides.code and old <= new:
            idle += [sign for sign in signs if sign.problem in (ALWAYS_TRUE, SKIPPED) and sign.name in new - old]
        flawed = {(sign.path, sign.line) for sign in signs}
        cases = (now.by_id[name] for _, now in self._ran for name in proving if name in now.by_id)
        places = (place for case in cases if (place := self.sides.new.find(case)))
        if proving and not any(self._shows_no_error(place, idle) or not _holds(place, flawed) for place in places):
            return []
        return self._as_notes(idle)

    def _excuse_idle_skips(self) -> list[str]:
        if not self._found(FindingKind.TEST_SKIPPED):
            return []
        reported = [case for _, now in self._ran for case in now.cases]
        return self._as_notes(idle_skips(self.sides, self._weak_tests, reported))

    @cached_property
    def _weak_tests(self) -> list[Sign]:
        return weak_tests(FileEdits(self.sides.change, self.sides.check_runner.settings))

    def _as_notes(self, signs: list[Sign]) -> list[str]:
        """Withdraw their findings. A file that has a worse flaw too has another finding, with another id."""
        raised = {finding.id for finding in self.examination.findings()}
        excused = [finding for finding in findings_of(signs) if finding.id in raised]
        self.examination.supersede(excused)
        return [f"{finding.place}: {finding.message}" for finding in excused]

    def _shows_no_error(self, proving: TestLocation, idle: list[Sign]) -> bool:
        """It asserts nothing and uses nothing new, yet it failed without the change: so the old code raised."""
        names, modules = self.sides.introduced
        is_idle = _holds(proving, {(sign.path, sign.line) for sign in idle})
        return is_idle and not modules and names.isdisjoint(words_in(proving.text))

    def _found(self, *kinds: FindingKind) -> list[Finding]:
        """By any source so far, this one included."""
        return [finding for finding in self.examination.findings(self.findings) if finding.kind in kinds]

    def _old_tests(self, check: Check, now: Outcome) -> OldTests:
        before = self.examination.old_tests_of(check)
        half = OldTests(self.sides, check, before, now, self.terms.is_committed)
        half.run()
        # Where a skip or a setting hid a failure, the finding of that failure shows the edit too.
        spans = [place for case in half.broken if (place := self.sides.new.find(case))]
        skips, shown = self._found(FindingKind.TEST_SKIPPED), {finding.file for finding in half.findings}
        self.examination.supersede(s for s in skips if any(p.path == s.file and s.line in p.lines for p in spans))
        self.examination.supersede(each for each in self._found(FindingKind.TESTS_DESELECTED) if each.file in shown)
        marked = {skip.file for skip in skips}
        lost = lost_tests(self.sides, before, now, {case.id for case in (*half.broken, *half.followed)})
        self.findings += half.findings
        self.findings += [each for each in lost if not (each.kind is FindingKind.TEST_SKIPPED and each.file in marked)]
        if before.output.strip() and not now.output.strip() and now.report == "not promised" and before.passed:
            self.findings.append(_fell_silent(check, before))
        return half

    def _weakened_or_unrun_tests(self) -> list[Finding]:
        """No run fails for these. A file that a finding already points to needs no second one."""
        sides = self.sides
        shown = {each.file for each in self.examination.findings(self.findings) if each.kind.traits.blames_a_test}
        files = [file for file in sides.change.files if sides.kinds.of(file.path) is FileKind.TEST]
        versions = ((sides.old.source(file.paths[0]), sides.new.source(file.path)) for file in files)
        signs = list(weakened_assertions(versions))
        reports = [now.cases for _, now in self._ran if now.report == "read"]
        is_explained = self._found(FindingKind.TESTS_DESELECTED, FindingKind.NO_PROOF)
        if len(reports) == sum(map(runs_tests, sides.check_runner.settings.checks)) and not is_explained:
            signs += unrun_tests(sides, [case for cases in reports for case in cases])
        return findings_of(sign for sign in signs if sign.path not in shown)

    def _nothing_left_out(self, half: OldTests) -> bool:
        """The diff can only suspect that a setting leaves tests out. The reports know."""
        ran = [case for case in half.before.cases if case.status != "skipped"]
        return bool(ran) and half.now.passed and all(half.now.status_of(case) == "passed" for case in ran)

    def _new_tests_ran(self) -> bool:
        reported = "\n".join(case.name for _, now in self._ran for case in now.having("passed"))
        words = words_in(reported)
        return all(name in words or name in reported for name in self.sides.written_test_names())

    def _prove(self, halves: list[OldTests]) -> tuple[str, ...] | None:
        terms, sides = self.terms, self.sides
        if not (terms.needs_reproduction or (sides.check_runner.settings.require_proof and not terms.refactoring)):
            return None
        if sides.renames or sides.new_names():
            is_asked = not terms.about or _ABOUT_NAMES.search(terms.about) or words_in(terms.about) & sides.new_names()
            if terms.needs_reproduction or not (sides.code or is_asked):
                sides = sides.as_written()
            elif not sides.code:
                return None
        if not sides.code:
            if terms.needs_reproduction or self._only_tests_changed():
                self.findings.append(self._no_proof(tr("No code of the product changed, so no test proves anything.")))
            return None
        proofs = [Proof(sides, half.check, half.before, half.now, half.copy_works) for half in halves]
        for proof in proofs:
            proof.run()
        proving = [name for proof in proofs for name in proof.proving] or self._by_commands(sides)
        proving, any_failed = without_snapshot_tests(self.examination, sides.new, proving), bool(proving)
        if not proving:
            unsure = [finding for proof in proofs for finding in proof.findings]
            if not unsure:
                why = self._why_unproved(name_list(sides.code), any_failed)
                if skipped := [case.name for proof in proofs for case in proof.skipped_here]:
                    why += " " + tr("Its tests are skipped on this machine: {tests}.", tests=name_list(skipped))
                self.findings.append(self._no_proof(why))
            elif not self._found(FindingKind.INCONCLUSIVE):
                self.findings += unsure
        return tuple(proving)

    def _why_unproved(self, files: str, by_snapshots: bool) -> str:
        if by_snapshots:
            return tr("Only snapshots that the check itself wrote test the change to {files}.", files=files)
        if self._is_covered:
            return tr("No test proves the change to {files}: none passes with it and fails without it.", files=files)
        return tr("No check that runs tests covers the change to {files}.", files=files)

    def _by_commands(self, sides: Sides) -> list[str]:
        """A criterion's own command is as good a proof as a test, except of a fix."""
        for command in () if self.terms.needs_reproduction else self.terms.commands:
            proof = Proof(sides, criterion_check(command), None, Outcome(ending="exited"), copy_works=False)
            proof.run()
            if proof.proving:
                return proof.proving
        return []

    def _only_tests_changed(self) -> bool:
        kinds, about = self._kinds, _ROUTINE_CRITERION.sub("", self.terms.about)
        return FileKind.TEST in kinds and FileKind.DOCS not in kinds and bool(about) and not _ABOUT_TESTS.search(about)

    def _no_proof(self, message: str) -> Finding:
        files = [self.sides.files[path] for path in self.sides.code or self.sides.files]
        return Finding(
            kind=FindingKind.NO_PROOF,
            severity=Severity.FAULT if self.terms.needs_reproduction else Severity.DOUBT,
            message=message,
            file=files[0].path if files else None,
            line=min(files[0].added_lines, default=None) if files else None,
            content="\n".join(f"{file.path} {file.new and file.new.blob}" for file in files),
            expected=tr("At least one test passes with the change and fails without it."),
            suggestion=tr("Add a test that calls the changed code and asserts what it now does."),
        )


def _fell_silent(check: Check, before: Outcome) -> Finding:
    return Finding(
        kind=FindingKind.TESTS_LOST,
        message=tr("`{name}` now passes without printing anything; its tests may not have run.", name=check.name),
        evidence=before.tail,
        content=check.run,
        expected=tr("Every test that ran before still runs, under its own name or another."),
        suggestion=tr("Look for whatever ends the runner early."),
    )


def _holds(test: TestLocation, places: set[tuple[str | None, int | None]]) -> bool:
    return any((test.path, line) in places for line in test.lines)
