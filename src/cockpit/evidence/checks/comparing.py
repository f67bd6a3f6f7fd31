"""Hold one check's outcome against its baseline: only what is new counts against a change."""

import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import basename, normpath

from cockpit.base.messages import tr, trn
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.crashed_tools import LINTS, cause_of_crash, why_it_reads_no_code
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.known_failures import (
    got_worse_message,
    has_other_exit_code,
    how_it_got_worse,
    known_failures,
    why_unjudged,
)
from cockpit.evidence.checks.one_check import NO_REPORT_TO_READ, Outcome, runs_tests
from cockpit.evidence.checks.printed_messages import CRASHED, Message, gist, new_messages, read_messages
from cockpit.evidence.checks.test_locations import Locator
from cockpit.evidence.file_kinds import FileKind
from cockpit.evidence.judgement import CheckStatus, CheckSummary, Finding, merged_to
from cockpit.evidence.tree_text import text_of
from cockpit.git.changes import Change
from cockpit.languages import all_languages
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.settings import Check

MOST_FINDINGS = 10


@dataclass
class CheckResult:
    """What one check's outcome means for the change."""

    check: Check
    status: CheckStatus
    outcome: Outcome | None = None
    detail: str = ""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    known: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    reused: bool = False

    @property
    def summary(self) -> CheckSummary:
        outcome = self.outcome
        passed, failed = (len(outcome.having("passed")), len(outcome.having("failed"))) if outcome else (0, 0)
        counted = outcome is not None and outcome.report == "read"
        return CheckSummary(
            name=self.check.name,
            layer=self.check.layer,
            status=self.status,
            passed=passed if counted else None,
            total=passed + failed if counted else None,
            known_failures=self.known,
            flaky=self.flaky,
            detail=self.detail,
            seconds=round(outcome.seconds, 2) if outcome else 0.0,
            reused=self.reused,
            log=outcome.log if outcome else None,
        )


def flaky_note(names: Iterable[str]) -> str:
    return tr("Flaky, passing in one run of two: {names}", names=name_list(names, 10))


def what_went_wrong(outcome: Outcome) -> str:
    if outcome.ending == "timeout":
        return tr("it was stopped at the time limit (`limits.check_seconds`)")
    if outcome.ending == "no start":
        return tr("it cannot start: {cause}", cause=outcome.trouble)
    if outcome.report == "read" and not outcome.having("failed"):
        return tr("it exited with {code}, though its report shows no failed test", code=outcome.exit_code)
    return outcome.trouble or tr("it exited with {code}", code=outcome.exit_code)


def as_baseline(check_runner: CheckRunner, check: Check, tree: str, outcome: Outcome) -> CheckResult:
    if outcome.passed:
        return CheckResult(check, "passed", outcome)
    misconfigured = outcome.exit_code == 0 and outcome.report in NO_REPORT_TO_READ
    if outcome.ending != "exited" or misconfigured:
        return CheckResult(check, "unavailable", outcome, what_went_wrong(outcome))
    if why := why_it_reads_no_code(check_runner, check, tree, outcome):
        return CheckResult(check, "unavailable", outcome, why)
    known = [case.id for case in outcome.having("failed")]
    known = known or [message.text for message in _messages(check_runner, check, tree, outcome)]
    result = CheckResult(check, "known", outcome, tr("it failed before the change"), known=tuple(known))
    if outcome.report == "empty":
        result.notes.append(tr("`{name}` finds no tests yet.", name=check.name))
    elif not known:
        result.notes.append(_cannot_tell(check))
    elif why := why_unjudged(check, outcome, outcome):
        result.notes.append(
            tr("`{name}` can judge no change until this is mended: {cause}", name=check.name, cause=why)
        )
    return result


class Comparison:
    def __init__(self, check_runner: CheckRunner, change: Change, check: Check, before: Outcome) -> None:
        self.check_runner, self.change, self.check, self.before = check_runner, change, check, before

    def result_of(self, now: Outcome) -> CheckResult:
        """`now` is an outcome that did not pass."""
        before, unavailable = self.before, CheckResult(self.check, "unavailable", now, what_went_wrong(now))
        if now.ending != "exited":
            return self._failed(now) if before.ending == "exited" else unavailable
        if now.report == "empty" and before.report == "empty":
            return self.doubted(now, FindingKind.NO_TESTS, tr("`{name}` finds no tests yet.", name=self.check.name))
        if now.report not in ("read", "not promised"):
            return unavailable if before.report == now.report else self._failed(now)
        if failed := now.having("failed"):
            return self._by_tests(now, failed)
        if before.passed or before.ending != "exited" or before.having("failed") or before.report != now.report:
            return self._failed(now, _messages(self.check_runner, self.check, self.change.tree, now))
        return self._by_messages(now)

    def _by_tests(self, now: Outcome, failed: list[ReportedTest]) -> CheckResult:
        known = known_failures(now, self.before)
        result = CheckResult(self.check, "known", now, known=tuple(known))
        if new := [case for case in failed if case.id not in known]:
            result.status, result.findings = "failed", self._failed_tests(new)
            result.detail = trn("{count} new failure", "{count} new failures", len(new))
            return result
        result.detail = tr("it failed before the change")
        if has_other_exit_code(now, self.before):
            codes = {"code": now.exit_code, "before": self.before.exit_code}
            return self._failed(now, why=tr("it exited with {code}, and with {before} before the change", **codes))
        if now.exit_code == 0 != self.before.exit_code:
            message = tr(
                "`{name}` now exits with 0, though tests fail: {names}", name=self.check.name, names=name_list(known)
            )
            return self.doubted(now, FindingKind.RUNNER_TAMPERING, message)
        if worse := how_it_got_worse(now, known, self._untouched_tests()):
            return self.doubted(now, FindingKind.INCONCLUSIVE, got_worse_message(worse), "\n".join(worse))
        if why := why_unjudged(self.check, now, self.before, self._scripts()):
            result = CheckResult(self.check, "unavailable", now, why)
            # Tests that cannot start fail alike on any code, so making it unusable does not tell whose code they use.
            could_not_start = self.before.code_from == "unknown" and not now.having("passed")
            return result if could_not_start else self._if_baseline_is_sound(result, now)
        # A baseline from a copy may hold failures of the copy's own, which excuse nothing.
        fail_alike = (gist(case.cause) == gist(known[case.id].cause) for case in failed)
        if self.before.code_from != "checkout" and not all(fail_alike):
            return self.doubted(now, FindingKind.INCONCLUSIVE, _cannot_tell(self.check))
        return self._if_baseline_is_sound(result, now)

    def _by_messages(self, now: Outcome) -> CheckResult:
        messages = _messages(self.check_runner, self.check, self.change.tree, now)
        earlier = _messages(self.check_runner, self.check, self.change.base, self.before)
        renames = {file.paths[0]: file.path for file in self.change.files}
        if new := new_messages(messages, earlier, renames):
            return self._failed(now, new)
        result = CheckResult(self.check, "known", now, tr("it failed before the change"))
        result.known = tuple(message.text for message in messages)
        if runs_tests(self.check) and (why := self._why_no_test_ran(now, messages)):
            result = CheckResult(self.check, "unavailable", now, why)
            return self._if_baseline_is_sound(result, now) if self._got_to_the_tests() else result
        if why := why_it_reads_no_code(self.check_runner, self.check, self.change.tree, now):
            return CheckResult(self.check, "unavailable", now, why)
        if now.exit_code != self.before.exit_code or not (messages or gist(now.output) == gist(self.before.output)):
            return self.doubted(now, FindingKind.INCONCLUSIVE, _cannot_tell(self.check))
        if not messages:
            result.notes.append(_cannot_tell(self.check))
        return self._if_baseline_is_sound(result, now)

    def _why_no_test_ran(self, now: Outcome, messages: list[Message]) -> str | None:
        if any(message.file is None for message in messages):
            return why_unjudged(self.check, now, self.before, self._scripts())
        command = self.check.run
        if messages and not CRASHED.search(now.output) and (LINTS.search(command) or "test" not in command):
            return None  # a linter whose layer is not given
        cause = cause_of_crash(now) or what_went_wrong(now)
        return tr("it fails with and without the change, and names no test that ran: {cause}", cause=cause)

    def _got_to_the_tests(self) -> bool:
        """A runner that crashes as it starts runs nobody's code."""
        is_known = self.before.code_from != "unknown"
        return is_known or self.check_runner.depends_on(FileKind.TEST, self.check, self.change.base, self.before)

    def _scripts(self) -> list[str]:
        """The scripts of the project's manifest that the check's command names."""
        git, tree, scripts = self.check_runner.git, self.change.tree, []
        for language in (each for each in all_languages() if each.script_file):
            manifest = text_of(git, tree, normpath(f"{self.check.cwd}/{language.script_file}"))
            scripts += language.scripts_behind(self.check.run, manifest, only_named=True)
        return scripts

    def _untouched_tests(self) -> set[str]:
        """By name alone, since reports give paths from various folders."""
        tests = self.check_runner.kinds.test_code_among(self.check_runner.git.files(self.change.tree))
        return set(map(basename, tests)).difference(map(basename, self.change.paths))

    def _if_baseline_is_sound(self, result: CheckResult, now: Outcome) -> CheckResult:
        if not runs_tests(self.check) or self.check_runner.ran_own_code(self.check, self.change.base, self.before):
            return result
        message = tr("Inconclusive: `{name}` fails, and the old code could not be run by itself.", name=self.check.name)
        return self.doubted(now, FindingKind.INCONCLUSIVE, message)

    def _failed_tests(self, cases: list[ReportedTest]) -> list[Finding]:
        locator = Locator(self.check_runner.git, self.change.tree, self.check_runner.kinds, self.change.paths)
        causes = defaultdict(list)
        for case in cases:
            causes[gist(case.cause)].append(case)
        findings = []
        for group in merged_to(MOST_FINDINGS, causes.values()):
            first, names = group[0], name_list(case.name for case in group)
            message = trn("{names} fails: {cause}", "{names} fail: {cause}", len(group), names=names, cause=first.cause)
            finding = self._finding(FindingKind.TEST_FAILED, message, first.detail, "\n".join(c.id for c in group))
            place = locator.find(first, anywhere=True)
            findings.append(finding.model_copy(update={"file": place and place.path, "line": place and place.line}))
        return findings

    def _failed(self, now: Outcome, messages: list[Message] | None = None, why: str = "") -> CheckResult:
        wrong = why or what_went_wrong(now)
        message = tr("The check `{name}` did not pass: {cause}", name=self.check.name, cause=wrong)
        only_new = "" if self.before.passed else "\n".join(message.text for message in (messages or [])[:30])
        evidence = only_new or now.tail
        finding = self._finding(FindingKind.CHECK_FAILED, message, evidence, gist(evidence) + message)
        if messages:
            finding = finding.model_copy(update={"file": messages[0].file, "line": messages[0].line})
        return CheckResult(self.check, "failed", now, wrong, [finding])

    def _finding(self, kind: FindingKind, message: str, evidence: str, content: str) -> Finding:
        command = self.check.run.replace("{junit}", "/tmp/junit.xml")
        by_hand = command if self.check.cwd == "." else f"cd {shlex.quote(self.check.cwd)} && {command}"
        return Finding(
            kind=kind,
            message=message,
            evidence=evidence,
            content=content,
            expected=tr("`{name}` passes, or fails only as it did before the change.", name=self.check.name),
            suggestion=tr("Run `{command}` and mend the cause; leave the check as it is.", command=by_hand),
        )

    def doubted(self, now: Outcome, kind: FindingKind, message: str, evidence: str = "") -> CheckResult:
        doubt = self._finding(kind, message, evidence or now.tail, message + gist(evidence or now.tail))
        return CheckResult(self.check, "known", now, what_went_wrong(now), [doubt])


def is_worse(check_runner: CheckRunner, change: Change, check: Check, outcome: Outcome, *, than: Outcome) -> bool:
    return not outcome.passed and Comparison(check_runner, change, check, than).result_of(outcome).status == "failed"


def _messages(check_runner: CheckRunner, check: Check, tree: str, outcome: Outcome) -> list[Message]:
    if outcome.report != "not promised":
        return []
    return read_messages(outcome.output, set(check_runner.git.files(tree)), check.cwd, of_tests=runs_tests(check))


def _cannot_tell(check: Check) -> str:
    return tr("`{name}` failed before the change, and new failures cannot be told from old ones.", name=check.name)
