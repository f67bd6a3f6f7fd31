"""One round of checks on the checkout's files: the cheapest first, and no further than the first new failure."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from pathspec import GitIgnoreSpec

from cockpit.base.messages import tr
from cockpit.base.short_lists import name_list
from cockpit.evidence.checks import fidelity
from cockpit.evidence.checks.check_runner import CheckRunner, Writing
from cockpit.evidence.checks.comparing import CheckResult, Comparison, as_baseline, flaky_note, what_went_wrong
from cockpit.evidence.checks.fixed_failures import without_fixed
from cockpit.evidence.checks.generated_files import Disturbance, is_report, tidying, unsteady
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.known_failures import known_failures
from cockpit.evidence.checks.one_check import Outcome, runs_tests
from cockpit.evidence.checks.regenerated import note_regenerated
from cockpit.evidence.checks.written_text import Written, with_written
from cockpit.evidence.judgement import Finding, Judgement, Terms
from cockpit.git.changes import Change
from cockpit.git.checkout_state import submodules
from cockpit.project.find_checkout import is_outside
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.linked_worktrees import nested_worktrees
from cockpit.project.settings import Check

_USUAL_SECONDS = {"static": 1.0, "unit": 10.0, "build": 20.0, "errors": 30.0, "process": 40.0}


class CheckRound:
    def __init__(self, check_runner: CheckRunner, change: Change, terms: Terms, *, regenerates: bool = False) -> None:
        """With no run, a check runs in a copy, and in the checkout only to see whether a failure is the copy's."""
        self.check_runner, self.change, self.terms = check_runner, change, terms
        self.results: list[CheckResult] = []
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._private = not terms.in_run
        self._ran: list[Check] = []
        """The checks that ran in the checkout itself."""
        self._regenerates = regenerates
        self.regenerated: str | None = None
        """With `regenerates`: the tree as the checks left it. This round then says nothing, and another judges it."""

    def take_baseline(self) -> None:
        check_runner, tree = self.check_runner, self.change.tree
        with self._in_checkout():
            for check in self._cheapest_first():
                remembered = check_runner.remembered_pass(check, tree)
                outcome = remembered or self._run(check)
                fidelity.compare_with_origin(check_runner, check, tree, outcome)
                self._add(self._unjudged(check, outcome) or as_baseline(check_runner, check, tree, outcome), remembered)

    def run(self, *, everything: bool) -> None:
        with self._in_checkout():
            for check in self._cheapest_first():
                if why := self._why_not(check, everything):
                    self.results.append(CheckResult(check, "skipped", detail=why))
                    continue
                remembered = self.check_runner.remembered_pass(check, self.change.tree)
                if self._private and not remembered:
                    self._add(self._judge_privately(check))
                    if self.regenerated:
                        return
                else:
                    self._add(self._judge(check, remembered or self._run(check)), remembered)
            commands = dict.fromkeys((*self.terms.commands, *self.terms.earlier_commands))
            for command in () if self._has_failed() else commands:
                self._add(self._criterion(criterion_check(command)))

    @property
    def judgement(self) -> Judgement:
        reasons = "\n".join(
            tr("The check `{name}` is unavailable: {cause}", name=result.check.name, cause=result.detail)
            for result in self.results
            if result.status == "unavailable"
        )
        checks = [result.summary for result in self.results]
        return Judgement(findings=self.findings, checks=checks, notes=self.notes, unavailable=reasons or None)

    def baseline_of(self, check: Check) -> Outcome:
        if remembered := self.check_runner.remembered_baseline(check, self.change.base):
            return remembered
        # With no run, nothing says that edits in a submodule are older than the change.
        clean = list(submodules(self.check_runner.git)) if self._private else []
        return self.check_runner.in_copy(check, self.change.base, tr("before the change"), clean=clean)

    @contextmanager
    def _in_checkout(self) -> Iterator[None]:
        check_runner, change = self.check_runner, self.change
        tidied = tidying(check_runner, change.tree, self._ran, puts_back=not self._private, keeps=self._keeps)
        with nullcontext(Disturbance()) if check_runner.project.is_for_turns else tidied as disturbance:
            yield
        if disturbance.regenerated:
            self._regenerate(disturbance.regenerated, disturbance.writers)
        if self.regenerated:
            return
        self.notes += disturbance.notes
        is_new = any(result.outcome and not result.reused for result in self.results)
        surroundings = check_runner.surroundings(change.tree) if is_new and not disturbance.notes else None
        for result in self.results:
            # If somebody edited files meanwhile, a failure may be theirs, and so is no baseline.
            if result.outcome and not result.reused and (result.outcome.passed or not disturbance.edited):
                stands = not (result.flaky or result.outcome.rewrote)
                check_runner.remember(result.check, change.tree, result.outcome, surroundings if stands else None)
            if result.status == "skipped" and not self._has_failed():
                check_runner.carry_over(result.check, change.base, change.tree)

    def _keeps(self, writers: Sequence[Check]) -> bool:
        """What a check wrote on its way to a failure is nothing to go on with."""
        failed = [each.check for each in self.results if each.status in ("failed", "unavailable")]
        return self._regenerates and not self._private and not any(check in failed for check in writers)

    def _regenerate(self, tree: str, writers: Sequence[Check]) -> None:
        note_regenerated(self.check_runner, self.change.tree, tree, writers)
        self.regenerated = tree

    def _add(self, result: CheckResult, remembered: Outcome | None = None) -> None:
        result.reused = remembered is not None
        self.results.append(result)
        self.findings += result.findings
        self.notes += result.notes
        check = result.check
        if (
            runs_tests(check)
            and result.outcome
            and result.outcome.report == "not promised"
            and result.status != "unavailable"
        ):
            note = tr("`{name}` gives no test report, so the evidence is weaker: its exit code alone.", name=check.name)
            self.notes.append(note)

    def _run(self, check: Check) -> Outcome:
        # A build that passed in a copy, or some time ago, has left no output of this tree here.
        passed = [result.check for result in self.results if result.status == "passed"]
        for build in self.check_runner.builds_before(check):
            if build not in self._ran and (self._private or build in passed):
                self._run(build)
        if check not in self._ran:
            self._ran.append(check)
        outcome = self.check_runner.in_checkout(check, no_caches=self._private)
        # Many runners search every folder. What they find in another worktree is not this change's, and no copy has it.
        if any(map(outcome.mentions, nested_worktrees(self.check_runner.project.root))):
            return self._run_in_copy(check)
        return outcome

    def _run_in_copy(self, check: Check) -> Outcome:
        return self.check_runner.try_in_copy(check, self.change.tree)[0]

    def _judge_privately(self, check: Check) -> CheckResult:
        check_runner, tree = self.check_runner, self.change.tree
        copied, written = check_runner.try_in_copy(check, tree)
        if (written or check_runner.is_ahead) and (result := self._judge_in_copies(check, copied, written)):
            return result
        if check_runner.project.is_for_turns:
            return self._judge_without_the_checkout(check, copied)
        # Without what was left out a test may have been skipped.
        may_have_skipped = check_runner.left_out and (copied.report != "read" or copied.having("skipped"))
        if copied.passed and not may_have_skipped:
            return self._judge(check, copied)
        if check.layer == "build" and not check_runner.left_out:  # it would replace the person's own build output
            return self._judge(check, copied, run=self._run_in_copy)
        outcome = self._run(check)
        result = self._judge(check, outcome, copied)
        if lost := fidelity.lost_in_copy(check, copied, outcome):
            again = check_runner.in_copy(check, tree, tr("once more in the copy"), reuse=False)
            if still := [name for name in fidelity.lost_in_copy(check, again, outcome) if name in lost]:
                check_runner.unfaithful.add(check.name)
                result.notes.append(fidelity.why_unfaithful(check, still, again, check_runner.left_out))
            else:
                self._name_flaky(result, copied, outcome, self.baseline_of(check))
        return result

    def _judge_without_the_checkout(self, check: Check, copied: Outcome) -> CheckResult:
        """Only the checkout could tell whether a new test fails for want of what the copy had to leave out."""
        check_runner, left_out = self.check_runner, self.check_runner.left_out
        if not copied.passed:
            check_runner.on_failure()
        if not copied.having("failed"):
            return self._judge(check, copied, run=self._run_in_copy)
        before = self.baseline_of(check)
        comparison, new = Comparison(check_runner, self.change, check, before), _new_failures(copied, before)
        if left_out and new and not any(before.status_of(case) == "passed" for case in new):
            return comparison.doubted(copied, FindingKind.INCONCLUSIVE, fidelity.left_out_note(left_out))
        if new and fidelity.fails_again_alone(check_runner, check, self.change.tree, copied, new):
            return comparison.result_of(copied)
        return self._judge(check, copied, run=self._run_in_copy)

    def _judge_in_copies(self, check: Check, copied: Outcome, written: Written) -> CheckResult | None:
        """In the checkout it would rewrite the person's files, or read stale ones. None if it must run there."""
        check_runner, tree = self.check_runner, self.change.tree
        result = self._judge(check, copied, run=self._run_in_copy)
        if written:
            result.notes.append(tr("`{name}` rewrites {files}.", name=check.name, files=name_list(written)))
        if result.status not in ("passed", "known"):
            return result
        files = {path: text for path, text in written.items() if not is_report(path, [check])}
        files = {path: text for path, text in files.items() if not check_runner.is_bookkeeping(path)}
        varying = unsteady(check_runner, tree, Writing(files, [check], [] if copied.passed else [check]))
        stale = {path: text for path, text in files.items() if path not in varying}
        if stale and self._regenerates:
            self._regenerate(with_written(check_runner.trees, tree, stale), [check])
        if result.status == "passed" or not runs_tests(check):
            return result
        if not (stale or check_runner.is_ahead):
            return None
        # Only the checkout could tell the project's failures from the copy's own.
        why = tr("`{name}` fails in a copy, and cannot run in your checkout while files are stale.", name=check.name)
        return Comparison(check_runner, self.change, check, copied).doubted(copied, FindingKind.INCONCLUSIVE, why)

    def _unjudged(self, check: Check, outcome: Outcome) -> CheckResult | None:
        why = fidelity.why_unjudged(self.check_runner, check, outcome)
        return CheckResult(check, "unavailable", outcome, why) if why else None

    def _judge(
        self,
        check: Check,
        outcome: Outcome,
        copied: Outcome | None = None,
        run: Callable[[Check], Outcome] | None = None,
    ) -> CheckResult:
        """`copied` is what the same files gave in a copy. `run` runs it once more, if not in the checkout."""
        if unjudged := self._unjudged(check, outcome):
            return unjudged
        if outcome.passed:
            return CheckResult(check, "passed", outcome)
        if outcome.ending == "no start":  # the change's doing only if the old tree starts on the machine as it is now
            before = self.check_runner.in_copy(check, self.change.base, tr("before the change"), reuse=False)
        else:
            before = self.baseline_of(check)
        before = without_fixed(before, outcome, [each for each in self.terms.history if each.name == check.name])
        comparison = Comparison(self.check_runner, self.change, check, before)
        first = comparison.result_of(outcome)
        if first.status == "known" and outcome.having("failed") and before.code_from != "checkout":
            return self._unless_the_copy_differs(first, comparison, outcome)
        if copied and _new_failures(outcome, before) and not fidelity.failing_otherwise(copied, outcome):
            return first  # it has failed twice already
        named_tests = outcome.having("failed") or outcome.report == "not promised"
        if first.status != "failed" or outcome.ending != "exited" or not runs_tests(check) or not named_tests:
            return first
        again = (run or self._run)(check)
        if _left_unanswered(outcome, again, before):
            return first
        second = CheckResult(check, "passed", again) if again.passed else comparison.result_of(again)
        fails_twice = any(outcome.status_of(case) != "passed" for case in _new_failures(again, before))
        if second.status == "failed" and _new_failures(again, before) and not fails_twice:
            second = CheckResult(check, "known", again, tr("only flaky tests failed"))
        return self._name_flaky(second, outcome, again, before)

    def _unless_the_copy_differs(self, known: CheckResult, comparison: Comparison, outcome: Outcome) -> CheckResult:
        """The old code ran in a copy. Its failures are the checkout's only if the new code fails alike in both."""
        check_runner, check = self.check_runner, known.check
        copied = check_runner.in_copy(check, self.change.tree, tr("new tests on new code, as a control"))
        if differing := fidelity.failing_otherwise(copied, outcome):
            check_runner.unfaithful.add(check.name)
            why = fidelity.why_unfaithful(check, differing, copied, check_runner.left_out)
            return comparison.doubted(outcome, FindingKind.INCONCLUSIVE, why)
        return known

    def _name_flaky(self, result: CheckResult, first: Outcome, second: Outcome, before: Outcome) -> CheckResult:
        flaky = [case for case in first.having("failed") if second.status_of(case) == "passed"]
        flaky += [case for case in second.having("failed") if first.status_of(case) == "passed"]
        names = [case.id for case in flaky] or ([result.check.name] if second.passed else [])
        if names:
            result.flaky = tuple(names)
            result.notes.append(flaky_note(names))
        if new := [case.id for case in flaky if before.status_of(case) is None]:
            result.findings.append(
                Finding(
                    kind=FindingKind.FLAKY_TEST,
                    message=tr("New and flaky, passing in one run of two: {names}", names=name_list(new)),
                    content="\n".join(new),
                    expected=tr("A new test gives the same result every time."),
                    suggestion=tr("Take out what depends on order, time, chance or an earlier run."),
                )
            )
        return result

    def _criterion(self, check: Check) -> CheckResult:
        outcome = self._run(check)
        if outcome.passed:
            return CheckResult(check, "passed", outcome)
        wrong = what_went_wrong(outcome)
        suggestion = tr("Run it, and finish what the criterion asks for.")
        if check.run not in self.terms.commands:
            suggestion = tr("It passed when an earlier story was accepted. Run it, and mend what has broken it.")
        finding = Finding(
            kind=FindingKind.CRITERION_FAILED,
            message=tr("A criterion's command, `{command}`, did not pass: {cause}", command=check.run, cause=wrong),
            evidence=outcome.tail,
            content=check.run,
            expected=tr("It exits with 0."),
            suggestion=suggestion,
        )
        return CheckResult(check, "failed", outcome, wrong, [finding])

    def _has_failed(self) -> bool:
        return any(each.severity is Severity.FAULT and each.id not in self.terms.waived for each in self.findings)

    def _why_not(self, check: Check, everything: bool) -> str | None:
        if everything:
            return None
        if self._has_failed():
            return tr("an earlier check failed")
        if check.when == "final":
            return tr("it runs after the last story")
        return None if is_due(check, self.change) else tr("none of its paths changed")

    def _cheapest_first(self) -> list[Check]:
        """A build keeps its place ahead of the checks listed after it, which may use what it makes."""
        measured, costs, floor = self.check_runner.cache.observed.seconds, {}, 0.0
        for check in self.check_runner.settings.checks:
            costs[check.name] = max(measured.get(check.name, _USUAL_SECONDS[check.layer]), floor)
            floor = costs[check.name] if check.layer == "build" else floor
        # In whole seconds, so that noise in the timings does not change the order.
        return sorted(self.check_runner.settings.checks, key=lambda check: int(costs[check.name]))


def is_due(check: Check, change: Change) -> bool:
    if not check.paths or any(map(is_outside, change.paths)):  # nothing says what the check needs from there
        return True
    return any(GitIgnoreSpec.from_lines(check.paths).match_files(change.paths))


def criterion_check(command: str) -> Check:
    return Check(name=command, run=command, layer="process")


def _left_unanswered(first: Outcome, second: Outcome, before: Outcome) -> bool:
    """A new failure that the second run did not reach stands. A file that loads this time is in no report."""
    new = (case for case in _new_failures(first, before) if not case.is_whole_file)
    return any(second.status_of(case) in (None, "skipped") for case in new)


def _new_failures(now: Outcome, before: Outcome) -> list[ReportedTest]:
    known = known_failures(now, before)
    return [case for case in now.having("failed") if case.id not in known]
