"""Failures from before the change, and what they do not excuse: unrun tests, or a worse failure."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from cockpit.base.messages import tr, trn
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.checks.test_locations import function_of
from cockpit.languages import any_of
from cockpit.project.settings import Check

SOURCE_LINE = re.compile(r"""([\w.-]+\.\w+)(?::|", line )(\d+)""")

_STOPPED_EARLY = re.compile(r"stopping after \d+ failure|errors? during collection|not run due")
_BAILS = re.compile(r"vitest\b.* --bail[ =][1-9]")  # it alone does not say that it stopped
_RUNS_TESTS = rf"\{{junit\}}|\b(?:{any_of(lambda each: each.tools.test_command)}|unittest|ctest)(?![\w./-])"
_MORE_AFTER_TESTS = re.compile(
    rf"(?:^|[;&|])(?![^;&|\n]*\b(?:install|add)\b)[^;&|\n]*?(?:{_RUNS_TESTS})[^;|\n]*&&", re.M
)
_ASSERTION = re.compile(r"(?i)assert|expect|DID NOT RAISE")
_RAISED = re.compile(r"[\w.]*(?:Error|Exception)\b")
_FEWEST_WITH_ONE_CAUSE = 5


def known_failures(now: Outcome, before: Outcome) -> dict[str, ReportedTest]:
    """By id, what each was before the change. A test may have moved or been numbered anew, if it fails as it did."""
    known = {case.id: before.by_id[case.id] for case in now.having("failed") if before.status_of(case) == "failed"}
    known = {name: former for name, former in known.items() if now.by_id[name].failures <= former.failures}
    for key in (lambda case: (case.name, case.cause), _cause_and_test):
        taken, gone = {former.id for former in known.values()}, defaultdict(list)
        for case in reversed(before.having("failed")):
            if not now.status_of(case) and case.id not in taken:
                gone[key(case)].append(case)
        for case in now.having("failed"):
            if case.id not in known and not before.status_of(case) and gone[key(case)]:
                known[case.id] = gone[key(case)].pop()
    return known


def why_unjudged(check: Check, now: Outcome, before: Outcome, scripts: Sequence[str] = ()) -> str | None:
    """Why a run of tests in which nothing new fails still says nothing. `scripts` are those that the check calls."""
    failed, passed = now.having("failed"), now.having("passed")
    commands = "\n".join([check.run, *scripts])
    if now.stopped_early or _STOPPED_EARLY.search(now.tail) or _BAILS.search(commands):
        return tr("it stops at a failure that was there before, so not every test ran; let it go on after a failure")
    if _MORE_AFTER_TESTS.search(commands):
        return tr("its tests fail as before, so what follows `&&` did not run; make that a check of its own")
    could_not_run = [case for case in failed if not _ASSERTION.search(case.cause)]
    if not could_not_run or len(failed) < len(before.having("failed")):
        return None
    # Many tests that fail for one cause were stopped by their set-up, and never reached the code.
    cause, count = Counter(cause for cause, _, _ in sorted(set(map(_cause_and_test, could_not_run)))).most_common(1)[0]
    if not before.having("passed"):
        return tr("none of its tests passed before the change, and they still fail: {cause}", cause=cause)
    if count >= _FEWEST_WITH_ONE_CAUSE and count > len(passed):
        return tr("most of its tests fail for one cause, as before the change: {cause}", cause=cause)
    return None


def has_other_exit_code(now: Outcome, before: Outcome) -> bool:
    """With fewer failures the code may fall: some runners exit with their number."""
    count = len(now.having("failed"))
    is_better = count < len(before.having("failed")) and now.exit_code in (1, count)
    return now.exit_code not in (0, before.exit_code) and not is_better


def how_it_got_worse(now: Outcome, known: Mapping[str, ReportedTest], test_files: Collection[str]) -> list[str]:
    """A line for each test that failed before too, but got further then. `test_files` are those whose lines stayed."""
    worse = []
    for name, before in known.items():
        case = now.by_id[name]
        old, new = ({(f, int(n)) for f, n in SOURCE_LINE.findall(c.detail) if f in test_files} for c in (before, case))
        stops_sooner = any(file == same and line < last for file, line in new - old for same, last in old)
        is_error = _RAISED.match(case.cause) and not _ASSERTION.search(case.cause)
        if stops_sooner or (is_error and _ASSERTION.search(before.cause)):
            worse.append(f"{case.name}: {case.cause}")
    return worse


def got_worse_message(lines: list[str]) -> str:
    return trn(
        "A test that failed before now fails sooner, or with an error: {first}",
        "{count} tests that failed before now fail sooner, or with an error: {first}",
        len(lines),
        first=lines[0],
    )


def _cause_and_test(case: ReportedTest) -> tuple[str, str, str]:
    return case.cause, case.group, function_of(case)
