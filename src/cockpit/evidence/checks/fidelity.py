"""Whether a copy runs a check as the checkout does. Where it does not, its results are not evidence."""

from cockpit.base.messages import tr
from cockpit.base.short_lists import name_list
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks.check_runner import CheckRunner
from cockpit.evidence.checks.comparing import what_went_wrong
from cockpit.evidence.checks.junit import ReportedTest
from cockpit.evidence.checks.known_failures import SOURCE_LINE
from cockpit.evidence.checks.one_check import Outcome, runs_tests
from cockpit.evidence.checks.printed_messages import gist
from cockpit.evidence.checks.test_locations import Locator, function_of
from cockpit.evidence.file_kinds import FileKind
from cockpit.project.settings import Check


def lost_in_copy(check: Check, copy: Outcome, real: Outcome) -> list[str]:
    """The tests that pass in the checkout and not in the copy. The check's name where no report tells which."""
    # A parameter such as the time of day gives a test another id in every run.
    renamed = {(case.group, function_of(case)) for case in copy.having("passed") if not real.status_of(case)}
    unlike = (case for case in real.having("passed") if copy.status_of(case) != "passed")
    lost = [case.id for case in unlike if copy.status_of(case) or (case.group, function_of(case)) not in renamed]
    return lost or ([check.name] if real.passed and not copy.passed else [])


def failing_otherwise(copy: Outcome, real: Outcome) -> list[str]:
    """The tests that fail in the checkout, and in the copy of the same tree for another reason or not at all."""
    in_copy = {case.id: _how(case) for case in copy.having("failed")}
    return [case.id for case in real.having("failed") if in_copy.get(case.id) != _how(case)]


def fails_again_alone(
    check_runner: CheckRunner, check: Check, tree: str, outcome: Outcome, failures: list[ReportedTest]
) -> bool:
    """Whether they fail alike without the test files that passed. It rules out a flaky test sooner."""
    locator = Locator(check_runner.git, tree, check_runner.kinds)
    failing = [locator.files_of(case) for case in outcome.having("failed")]
    files = {path for case in outcome.cases for path in locator.files_of(case)}.difference(*failing)
    others = [path for path in files if path not in check.run and check_runner.kinds.of(path) is FileKind.TEST]
    if not (others and all(failing)):
        return False
    again = check_runner.in_copy(check, tree, tr("the failing tests once more"), omit=others, reuse=False)
    return {case.id for case in failures}.isdisjoint(failing_otherwise(again, outcome))


def why_unfaithful(check: Check, names: list[str], copy: Outcome, left_out: list[str]) -> str:
    failures = [copy.by_id[name] for name in names if name in copy.by_id] or copy.having("failed")
    last_line = copy.tail.rpartition("\n")[2]
    cause = next((case.cause for case in failures if case.cause), None) or last_line or what_went_wrong(copy)
    message = tr(
        "`{name}` does not run in a copy as it does in your checkout ({tests}): {cause}",
        name=check.name,
        tests=name_list(names),
        cause=cause,
    )
    return f"{message} {left_out_note(left_out)}" if left_out else message


def left_out_note(left_out: list[str]) -> str:
    return tr(
        "Left out of the copy, as too large or unreadable: {files}. `copies.max_mb` or `copies.shared` lets it in.",
        files=name_list(left_out, 10),
    )


def compare_with_origin(check_runner: CheckRunner, check: Check, tree: str, outcome: Outcome) -> None:
    """In a worktree, learn whether what fails before any change passes in the checkout that it was filled from."""
    origin = origin_of(check_runner.project)
    if origin is None:
        return
    lost: list[str] = []
    first = check_runner.project.in_checkout(check_runner.project.top_of(origin.root))
    if (
        (not outcome.passed or (origin.left_out and outcome.having("skipped")))
        and first.git_dir
        and first.root.is_dir()
    ):
        lost = _lost_since(check_runner.elsewhere(first), check, tree, outcome)
    others = {name: each for name, each in check_runner.cache.observed.unfaithful.items() if name != check.name}
    why = {check.name: (why_unfaithful(check, lost, outcome, list(origin.left_out)), tuple(lost))} if lost else {}
    check_runner.cache.learn(unfaithful=others | why)


def why_unjudged(check_runner: CheckRunner, check: Check, outcome: Outcome) -> str | None:
    """Why the check cannot be judged in this worktree: tests that pass in the first checkout still do not here."""
    why, lost = check_runner.cache.observed.unfaithful.get(check.name, ("", ()))
    passing = {case.id for case in outcome.having("passed")} | ({check.name} if outcome.passed else set())
    return why if set(lost) - passing else None


def _lost_since(origin: CheckRunner, check: Check, tree: str, outcome: Outcome) -> list[str]:
    """Try a copy of the person's files first, which leaves theirs alone. If it passes, their edits are the cause."""
    disk = origin.trees.snapshot()
    copied = outcome if origin.same_content(disk, tree) and runs_tests(check) else origin.try_in_copy(check, disk)[0]
    if (copied.passed and copied is not outcome) or (copied.rewrote and not runs_tests(check)):
        return []
    real = origin.remembered_pass(check, disk) or origin.in_checkout(check, no_caches=True)
    in_both = set(lost_in_copy(check, copied, real))
    return [name for name in lost_in_copy(check, outcome, real) if name in in_both]


def _how(case: ReportedTest) -> object:
    return gist(case.cause), SOURCE_LINE.findall(case.detail)
