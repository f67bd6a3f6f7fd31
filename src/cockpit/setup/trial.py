"""`doctor --try`: run each check once in a private copy, and say what evidence it gives."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from cockpit.agents.supervisor import never
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.copies.private_copy import private_copy
from cockpit.evidence.checks.comparing import what_went_wrong
from cockpit.evidence.checks.known_failures import why_unjudged
from cockpit.evidence.checks.one_check import NO_REPORT_TO_READ, Outcome, run_check, runs_tests
from cockpit.git.ignored_files import mask_env_values
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.run_lock import run_lock
from cockpit.project.settings import Check, load_settings
from cockpit.setup.doctor import Diagnosis


@dataclass(frozen=True)
class Trial:
    check: Check
    outcome: Outcome

    @property
    def as_json(self) -> dict[str, object]:
        outcome, is_read = self.outcome, self.outcome.report == "read"
        counts = {status: len(outcome.having(status)) for status in ("passed", "failed", "skipped")}
        return {
            "name": self.check.name,
            "passed": outcome.passed,
            "exit_code": outcome.exit_code,
            "tests": counts if is_read else None,
            "seconds": round(outcome.seconds, 2),
            "log": outcome.log,
        }

    @property
    def diagnosis(self) -> Diagnosis:
        """A check that fails stops no run, since its failures are then known. One that can show nothing does."""
        outcome, name = self.outcome, f"try:{self.check.name}"
        see = tr("see {log}; ", log=outcome.log) if outcome.log else ""
        correct = see + tr("correct the check `{name}` in {file}", name=self.check.name, file=SETTINGS_FILE)
        known = see + tr("mend it; until then, only new failures count against a change")
        if outcome.ending != "exited" or outcome.report in NO_REPORT_TO_READ:
            return Diagnosis(name, "problem", what_went_wrong(outcome), correct)
        if outcome.report == "read":
            if outcome.passed:
                fix = "" if outcome.having("passed") else correct
                return Diagnosis(name, "warning" if fix else "ok", self._counted, fix)
            why = outcome.having("failed") and why_unjudged(self.check, outcome, outcome)
            return Diagnosis(name, "problem" if why else "warning", self._counted, correct if why else known)
        if outcome.trouble:  # it found no test
            return Diagnosis(name, "warning", outcome.trouble, correct)
        said = tr("it passes in {seconds:.1f} s", seconds=outcome.seconds) if outcome.passed else self._failure
        if not runs_tests(self.check):
            return Diagnosis(name, "ok", said) if outcome.passed else Diagnosis(name, "warning", said, known)
        fix = tr("have the runner write JUnit XML to {junit}; docs/runners.md lists those that need no set-up")
        detail = tr("{result}; exit code only, so the evidence is weaker", result=said)
        return Diagnosis(name, "warning", detail, fix if outcome.passed else correct)

    @property
    def _counted(self) -> str:
        outcome = self.outcome
        passed, failed, skipped = (outcome.having(status) for status in ("passed", "failed", "skipped"))
        total = trn("{count} test", "{count} tests", len(passed) + len(failed) - len(outcome.unloaded))
        parts = [
            tr(
                "{passed} of {total} passed in {seconds:.1f} s",
                passed=len(passed),
                total=total,
                seconds=outcome.seconds,
            )
        ]
        parts += [tr("{count} skipped", count=len(skipped))] if skipped else []
        parts += [tr("it stopped early")] if outcome.stopped_early else []
        if failed:
            first = next(iter(outcome.unloaded), failed[0])
            parts.append(one_line(f"{first.id}: {first.cause}"))
        elif not outcome.passed:
            parts.append(self._failure)
        return "; ".join([*parts[:1], tr("per-test evidence"), *parts[1:]])

    @property
    def _failure(self) -> str:
        lines = self.outcome.tail.split("\n")
        telling = next((line for line in lines if re.search(r"(?i)error:|not found", line)), lines[-1])
        return " ".join([what_went_wrong(self.outcome), *([f"({one_line(telling, 120)})"] if telling else [])])


def try_checks(project: Project, on_progress: Callable[[str], None]) -> list[Trial]:
    """In one copy and in the order of the settings, so that a build serves the checks after it."""
    trials, logs = [], project.checkout_dir / "doctor"
    if not (settings := load_settings(project)).checks:
        return []
    mask_env_values(project)
    with run_lock(project), private_copy(project, settings) as copy:
        shutil.rmtree(logs, ignore_errors=True)
        for number, check in enumerate(settings.checks, 1):
            on_progress(tr("running {name}", name=check.name))
            moved, log = check.model_copy(update={"run": copy.command(check.run)}), logs / f"{number}.log"
            outcome = run_check(moved, copy.root, project, log, settings.limits.check_seconds, never, copy.variables)
            trials.append(Trial(check, outcome))
    return trials
