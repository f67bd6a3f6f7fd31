"""Run one check in one folder, and say what came of it."""

import os
import re
import shlex
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal

from cockpit.agents.process_tree import launch_environment
from cockpit.agents.supervisor import supervise
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.base.records import Record
from cockpit.base.secrets import mask
from cockpit.evidence.checks.injected_report import InjectedReport, read_injected, with_reporters
from cockpit.evidence.checks.junit import ReportedTest, Status, read_report
from cockpit.evidence.checks.reporters.results import TRIAL_VARIABLE
from cockpit.languages import all_languages, any_of
from cockpit.project.paths import Project
from cockpit.project.settings import Check

ReportState = Literal["not promised", "read", "missing", "stale", "empty", "unreadable"]
NO_REPORT_TO_READ: tuple[ReportState, ...] = ("missing", "stale", "unreadable")

_KEPT_BYTES = 1 << 20
_CLOCK_SLACK_NS = 2_000_000_000
_SLOT = re.compile(r"""(["']?)\{junit\}\1""")
_NO_START = re.compile(
    rf"^{any_of(lambda each: each.tools.cannot_start)}|^make: \*\*\* No (?:rule to make target '[^']*'\.|targets).*"
    r"|^make: \S+: No such file or directory$",
    re.MULTILINE,
)


class Outcome(Record):
    ending: Literal["exited", "timeout", "no start"]
    exit_code: int = 0
    report: ReportState = "not promised"
    cases: tuple[ReportedTest, ...] = ()
    stopped_early: bool = False
    """The runner is known to have left tests unrun: it stops at a failure, or it crashed."""
    keeps_files_apart: bool = False
    """Each file of tests has a process or a sandbox of its own, so one cannot patch the code for another."""
    output: str = ""
    trouble: str = ""
    """Why it could not start, or why its report could not be read."""
    seconds: float = 0.0
    log: str | None = None
    code_from: Literal["checkout", "replica", "elsewhere", "unknown"] = "checkout"
    """Whose code ran. A run in a copy is `unknown` unless the probe could tell."""
    rewrote: tuple[str, ...] = ()
    """The files of the tree that it changed, where that was looked at."""

    @cached_property
    def by_id(self) -> dict[str, ReportedTest]:
        return {case.id: case for case in self.cases}

    def mentions(self, folder: str) -> bool:
        """Whether its output or a test names a file in `folder`, which ends in `/`."""
        as_module = folder.replace("/", ".")
        in_tests = (case.path.startswith(folder) or case.group.startswith((folder, as_module)) for case in self.cases)
        return folder in self.output or any(in_tests)

    def having(self, status: Status) -> list[ReportedTest]:
        return [case for case in self.cases if case.status == status]

    @property
    def unloaded(self) -> list[ReportedTest]:
        """The failures that stand for a whole file, which did not load."""
        return [case for case in self.having("failed") if case.is_whole_file]

    def status_of(self, case: ReportedTest) -> Status | None:
        if case.id not in self.by_id and case.parent in self.by_id:  # a subtest is reported only when it fails
            return "skipped" if self.by_id[case.parent].status == "skipped" else "passed"
        return self.by_id[case.id].status if case.id in self.by_id else None

    @property
    def passed(self) -> bool:
        """The exit code and the report both say so."""
        clean_exit = self.ending == "exited" and self.exit_code == 0
        return clean_exit and self.report in ("not promised", "read") and not self.having("failed")

    @property
    def tail(self) -> str:
        return "\n".join(line[:300] for line in self.output.strip().split("\n")[-30:])


def promises_report(check: Check) -> bool:
    return check.report is not None or "{junit}" in check.run


def runs_tests(check: Check) -> bool:
    return check.layer == "unit" or (check.layer != "static" and promises_report(check))


def run_check(
    check: Check,
    root: Path,
    project: Project,
    log: Path,
    timeout: float,
    should_stop: Callable[[], bool],
    env: Mapping[str, str],
) -> Outcome:
    """`root` is the checkout, or a copy of it."""
    cwd, output = root / check.cwd, _BoundedOutput()
    variables = {name: value for each in all_languages() for name, value in each.check_environment().items()}
    variables |= env
    with tempfile.TemporaryDirectory(prefix="cockpit-report-") as scratch:
        slot = Path(scratch, "junit.xml")
        before = _report_times(cwd, check.report or str(slot))
        not_before = Path(scratch).stat().st_mtime_ns - _CLOCK_SLACK_NS
        command = _SLOT.sub(lambda _: shlex.quote(str(slot)), check.run)
        if runs_tests(check):
            command, reporting = with_reporters(command, launch_environment(project) | variables, Path(scratch))
            variables |= reporting | {"COCKPIT_REPORT_PROMISED": "1" if promises_report(check) else ""}
        try:
            finished = supervise(
                ["/bin/sh", "-c", command],
                project=project,
                cwd=cwd,
                timeout=timeout,
                on_stdout=output.add,
                env=variables,
                should_stop=should_stop,
            )
        except OSError as error:
            return Outcome(ending="no start", exit_code=127, trouble=f"{error.filename}: {error.strerror}")
        text = output.text().replace(f"{root}{os.sep}", "").replace(scratch, "")
        write_atomic(log, f"$ {mask(check.run)}\n{text}")
        if finished.ending == "stopped":
            raise Stopped
        after = _report_times(cwd, check.report or str(slot))
        succeeded = finished.exit_code == 0
        injected = read_injected(Path(scratch), root, succeeded=succeeded)
        # A trial chooses tests by the names that cockpit's own reporters give them.
        is_promised = promises_report(check) and not (TRIAL_VARIABLE in env and injected.cases)
        state, cases, trouble = (
            _collect(root, before, after, not_before) if is_promised else _unpromised(injected, succeeded)
        )
    no_start = None if cases or finished.ending == "timeout" else _why_no_start(finished.exit_code, text)
    return Outcome(
        ending="no start" if no_start else finished.ending,
        exit_code=finished.exit_code,
        report=state,
        cases=cases,
        stopped_early=injected.stopped_early,
        keeps_files_apart=injected.keeps_files_apart and not is_promised,
        output=text,
        trouble=no_start or trouble,
        seconds=finished.seconds,
        log=str(log),
    )


def _report_times(folder: Path, name: str) -> dict[Path, int]:
    """When each file of a report was written. `name` is that of a file or a folder, or a pattern with `*`."""
    report = folder / name
    found: Iterable[Path]
    if "*" in name and not Path(name).is_absolute():
        # pathlib refuses a `**` that is only part of a name.
        found = folder.glob("/".join(part if part == "**" else re.sub(r"\*+", "*", part) for part in name.split("/")))
    else:
        found = report.rglob("*.xml") if report.is_dir() else [report]
    return {file: file.stat().st_mtime_ns for file in sorted(filter(Path.is_file, found))}


def _unpromised(injected: InjectedReport, succeeded: bool) -> tuple[ReportState, tuple[ReportedTest, ...], str]:
    """Where no test was heard of, the exit code decides."""
    if injected.cases:
        return "read", injected.cases, ""
    return "not promised", (), tr("its runner found no test") if injected.runs and succeeded else ""


def _collect(
    root: Path, before: Mapping[Path, int], times: Mapping[Path, int], not_before: int
) -> tuple[ReportState, tuple[ReportedTest, ...], str]:
    fresh = [file for file, time in times.items() if time != before.get(file) and time >= not_before]
    if not times:
        return "missing", (), tr("it left no test report")
    if not fresh:
        return "stale", (), tr("its test report is from an earlier run")
    try:
        cases = read_report([file for file in fresh if file.stat().st_size], root)
    except (CockpitError, OSError) as error:
        return "unreadable", (), str(error)
    return ("read", cases, "") if cases else ("empty", (), tr("its test report holds no test"))


def _why_no_start(exit_code: int, output: str) -> str | None:
    if exit_code in (126, 127):
        return output.strip().rpartition("\n")[2][:200] or f"exit {exit_code}"
    found = _NO_START.search(output) if exit_code and len(output) < 2000 else None
    return found[0] if found else None


class _BoundedOutput:
    """The beginning and the end of a stream of any length."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = False

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if len(self._kept) > 2 * _KEPT_BYTES:
            del self._kept[_KEPT_BYTES:-_KEPT_BYTES]
            self._cut = True

    def text(self) -> str:
        data = self._kept[:_KEPT_BYTES] + ("\n…\n".encode() if self._cut else b"") + self._kept[_KEPT_BYTES:]
        return mask(printable(data.decode(errors="replace")))
