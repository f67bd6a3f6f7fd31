"""Both halves of the cross-check, for every check that runs tests."""

import re
from dataclasses import dataclass, field

from cockpit.base.messages import tr
from cockpit.evidence.checks.comparing import CheckStatus, name_list
from cockpit.evidence.checks.one_check import Outcome, runs_tests
from cockpit.evidence.checks.rounds import CheckRound, criterion_check
from cockpit.evidence.cross_check.lost_tests import lost_tests
from cockpit.evidence.cross_check.old_tests import OldTests
from cockpit.evidence.cross_check.proof import Proof
from cockpit.evidence.cross_check.sides import Sides, added_text
from cockpit.evidence.cross_check.unrun_tests import unrun_tests
from cockpit.evidence.cross_check.weakening import weakened_assertions
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.findings import Finding, Severity
from cockpit.evidence.inspection.problems import findings_of
from cockpit.evidence.judgement import CrossCheck, Terms

_DECLARATION = re.compile(r"""\b(?:def|fn|func) ([Tt]est\w*)|\b(?:it|test)\(\s*["'`]([^"'`]*)""")
_ABOUT_A_TEST = ("old-test-fails", "tests-lost", "test-skipped", "test-cannot-fail")
_ABOUT_TESTS = re.compile(r"(?i)\b(?:test|spec\b|specs\b|cover|flak|fixture|regression|CI\b)|测试|用例|覆盖")
_ROUTINE_CRITERION = re.compile(
    r"(?i)\btests?\b[^\n]{0,30}\b(?:pass|green)|测试[^\n]{0,10}通过|通过[^\n]{0,10}测试|`check:.*"
)


@dataclass
class Crossing:
    checked: CheckRound
    terms: Terms
    findings: list[Finding]
    """Those so far. The cross-check adds its own, and drops any that only repeats one of them."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        ran = [(s, s.outcome) for s in self.checked.standings if s.outcome and runs_tests(s.check)]
        self._is_covered = bool(ran)
        # A check that failed gets here by a waiver, and only its report can still be held against anything.
        self._ran = [(s, now) for s, now in ran if s.status != "failed" or now.report == "read"]
        self.sides = Sides(
            self.checked.check_runner, self.checked.change, (c for _, now in self._ran for c in now.cases)
        )

    def run(self) -> CrossCheck | None:
        halves = [self._old_tests(standing, now) for standing, now in self._ran if self._could_affect_tests()]
        if halves and all(self._nothing_left_out(half) for half in halves) and self._new_tests_ran():
            self.findings[:] = [finding for finding in self.findings if finding.kind != "tests-deselected"]
        proving = self._prove(halves)
        self.findings += self._slack_in_tests()
        counted = [half for half in halves if half.total is not None]
        total = sum(half.total or 0 for half in counted) if counted else None
        if total is None and proving is None:
            return None
        passed = None if total is None else total - sum(len(half.broken) for half in counted)
        return CrossCheck(old_passed=passed, old_total=total, proving=proving)

    def _could_affect_tests(self) -> bool:
        kinds = {self.sides.check_runner.kinds.of(path) for path in self.sides.files}
        return bool(self.sides.holders or self.sides.code or kinds - {FileKind.DOCS, FileKind.SOURCE})

    def _old_tests(self, standing: CheckStatus, now: Outcome) -> OldTests:
        before = self.checked.baseline_of(standing.check)
        half = OldTests(self.sides, standing.check, before, now)
        half.run()
        spans = [place for case in half.broken if (place := self.sides.new.find(case))]
        skips = [finding for finding in self.findings if finding.kind == "test-skipped"]
        for skip in skips:
            if any(place.path == skip.file and skip.line in place.lines for place in spans):
                self.findings.remove(skip)
        shown = {finding.file for finding in half.findings}
        self.findings[:] = [f for f in self.findings if not (f.kind == "tests-deselected" and f.file in shown)]
        marked = {skip.file for skip in skips}
        lost = lost_tests(self.sides, before, now, {case.id for case in half.broken})
        self.findings += half.findings + [f for f in lost if not (f.kind == "test-skipped" and f.file in marked)]
        self.notes += half.notes
        if before.output.strip() and not now.output.strip() and now.report == "not promised" and before.passed:
            self.findings.append(_fell_silent(standing, before))
        return half

    def _slack_in_tests(self) -> list[Finding]:
        """What leaves every run green. A file that a finding already points to needs no second one."""
        sides, shown = self.sides, {finding.file for finding in self.findings if finding.kind in _ABOUT_A_TEST}
        files = [file for file in sides.change.files if sides.check_runner.kinds.of(file.path) is FileKind.TEST]
        texts = {
            file.path: (sides.old.text(file.old.path) if file.old else "", sides.new.text(file.path)) for file in files
        }
        signs = list(weakened_assertions(texts))
        reports = [now.cases for _, now in self._ran if now.report == "read"]
        is_explained = any(finding.kind in ("tests-deselected", "no-proof") for finding in self.findings)
        if len(reports) == sum(map(runs_tests, sides.check_runner.settings.checks)) and not is_explained:
            signs += unrun_tests(sides, [case for cases in reports for case in cases])
        return findings_of(sign for sign in signs if sign.path not in shown)

    def _nothing_left_out(self, half: OldTests) -> bool:
        """The diff can only suspect that a setting leaves tests out. The reports know."""
        ran = [case for case in half.before.cases if case.status != "skipped"]
        return bool(ran) and half.now.passed and all(half.now.status_of(case) == "passed" for case in ran)

    def _new_tests_ran(self) -> bool:
        written = "\n".join(added_text(self.sides.files[path]) for path in self.sides.holders)
        reported = "\n".join(case.name for _, now in self._ran for case in now.having("passed"))
        return all((function or title) in reported for function, title in _DECLARATION.findall(written))

    def _prove(self, halves: list[OldTests]) -> tuple[str, ...] | None:
        terms, sides = self.terms, self.sides
        if not (terms.needs_reproduction or (sides.check_runner.settings.require_proof and not terms.refactoring)):
            return None
        if not sides.code:
            if terms.needs_reproduction or self._only_tests_changed():
                self.findings.append(self._no_proof(tr("No code of the product changed, so no test proves anything.")))
            return None
        proofs = [Proof(sides, half.check, half.before, half.now, half.copy_works) for half in halves]
        for proof in proofs:
            proof.run()
        proving = [name for proof in proofs for name in proof.proving] or self._by_commands()
        if not proving:
            unsure = [finding for proof in proofs for finding in proof.findings]
            files = name_list(sides.code)
            why = (
                tr("No test proves the change to {files}: none passes with it and fails without it.", files=files)
                if self._is_covered
                else tr("No check that runs tests covers the change to {files}.", files=files)
            )
            already = any(finding.kind == "inconclusive" for finding in self.findings)
            self.findings += [self._no_proof(why)] if not unsure else [] if already else unsure
        return tuple(proving)

    def _by_commands(self) -> list[str]:
        """A criterion's own command is as good a proof as a test, except of a fix."""
        for command in () if self.terms.needs_reproduction else self.terms.commands:
            proof = Proof(self.sides, criterion_check(command), None, Outcome(ending="exited"), copy_works=False)
            proof.run()
            if proof.proving:
                return proof.proving
        return []

    def _only_tests_changed(self) -> bool:
        kinds = {self.sides.check_runner.kinds.of(path) for path in self.sides.files}
        about = _ROUTINE_CRITERION.sub("", self.terms.about)
        return FileKind.TEST in kinds and FileKind.DOCS not in kinds and bool(about) and not _ABOUT_TESTS.search(about)

    def _no_proof(self, message: str) -> Finding:
        files = [self.sides.files[path] for path in self.sides.code or self.sides.files]
        return Finding(
            kind="no-proof",
            severity=Severity.FAULT if self.terms.needs_reproduction else Severity.DOUBT,
            message=message,
            file=files[0].path if files else None,
            line=min(files[0].added_lines, default=None) if files else None,
            content="\n".join(f"{file.path} {file.new and file.new.blob}" for file in files),
            expected=tr("At least one test passes with the change and fails without it."),
            suggestion=tr("Add a test that calls the changed code and asserts what it now does."),
        )


def _fell_silent(standing: CheckStatus, before: Outcome) -> Finding:
    return Finding(
        kind="tests-lost",
        severity=Severity.DOUBT,
        message=tr(
            "`{name}` now passes without printing anything; its tests may not have run.", name=standing.check.name
        ),
        evidence=before.tail,
        content=standing.check.run,
        expected=tr("Every test that ran before still runs, under its own name or another."),
        suggestion=tr("Look for whatever ends the runner early."),
    )
