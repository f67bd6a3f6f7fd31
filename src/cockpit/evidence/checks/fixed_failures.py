"""A failure of the baseline that a run has fixed since excuses nothing when it comes back."""

from collections.abc import Sequence

from cockpit.evidence.checks.one_check import Outcome
from cockpit.evidence.checks.printed_messages import gist
from cockpit.evidence.judgement import CheckSummary


def without_fixed(before: Outcome, now: Outcome, history: Sequence[CheckSummary]) -> Outcome:
    """`before`, as if what was fixed had passed. `history` is one check's: its baseline, then its later results."""
    if before.passed or not history or history[0].status != "known":
        return before
    first, *later = history
    is_all_fixed = any(each.status == "passed" for each in later)
    same = str if first.total is not None else gist  # a message's line may move, and a test's id is exact
    left = [set(map(same, each.known_failures)) for each in later if each.known_failures]
    fixed = {name for name in first.known_failures if any(same(name) not in each for each in left)}
    # A test that is not there now may have moved, and fail as before under another id.
    back = {case.id for case in before.having("failed") if is_all_fixed or (case.id in fixed and now.status_of(case))}
    cases = [case.model_copy(update={"status": "passed"}) if case.id in back else case for case in before.cases]
    lines = [line for line in before.output.split("\n") if not any(_is_line_of(line, each) for each in fixed)]
    changed = {"cases": cases, "output": "\n".join(lines), "exit_code": 0 if is_all_fixed else before.exit_code}
    return Outcome(**{name: getattr(before, name) for name in Outcome.model_fields} | changed)


def _is_line_of(line: str, message: str) -> bool:
    """Some tools give the place on a line of its own, after the words."""
    text = line.strip()
    return text == message or (text.startswith("-->") and message.endswith(text))
