"""A judgement for people: one line of marks, plain text, or Markdown for a pull request."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import Literal

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line, printable
from cockpit.evidence.judgement import CheckSummary, Finding, Judgement, Verdict, first_lines
from cockpit.project.finding_kinds import Severity

Mark = Literal["good", "bad", "doubt", "off"]

SIGNS: dict[Mark, str] = {"good": "✓", "bad": "✗", "doubt": "!", "off": "○"}

_HEADLINES = {
    Verdict.ACCEPTED: translatable("Accepted: the evidence holds."),
    Verdict.REJECTED: translatable("Rejected: there is a fault."),
    Verdict.HELD: translatable("Held: a doubt needs a decision."),
    Verdict.UNAVAILABLE: translatable("Unavailable: the change could not be judged."),
}
_CHECK_MARKS: dict[str, Mark] = {
    "passed": "good",
    "known": "good",
    "failed": "bad",
    "unavailable": "doubt",
    "skipped": "off",
}
_MOST_EVIDENCE_LINES = 40
_MOST_PROVING = 20


def summary_marks(judgement: Judgement) -> list[tuple[Mark, str]]:
    """For a line like `✓ lint  ✓ tests 41/41  ! old tests 37/38  ✓ 3 tests prove it  ✓ diff`."""
    marks = [(_check_mark(check), _check_label(check)) for check in judgement.checks]
    marks += _cross_check_marks(judgement)
    rest = [finding for finding in judgement.findings if finding.kind.traits.mark == "diff"]
    if rest:
        marks.append((_worst(rest), trn("{count} finding in the diff", "{count} findings in the diff", len(rest))))
    elif judgement.inspected:
        marks.append(("good", tr("the diff")))
    return marks


def as_text(judgement: Judgement) -> str:
    marks = "  ".join(f"{SIGNS[mark]} {label}" for mark, label in summary_marks(judgement))
    parts = [f"{tr(_HEADLINES[judgement.verdict])}\n{marks}".strip(), judgement.unavailable or ""]
    for finding in judgement.findings:
        sign = SIGNS[_worst([finding])]
        heading = "  ".join(filter(None, (f"{sign} {finding.kind}", finding.place, f"[{finding.id}]")))
        body = [finding.message, indent(_evidence(finding), "  │ ", lambda _: True), *_advice(finding)]
        parts.append(f"{heading}\n" + indent("\n".join(filter(None, body)), "  "))
    parts.append("\n".join(f"· {note}" for note in _notes(judgement)))
    return printable("\n\n".join(filter(None, parts)))


def as_markdown(judgement: Judgement) -> str:
    parts = [f"### cockpit · {tr(_HEADLINES[judgement.verdict])}"]
    parts.append("\n".join(f"- {SIGNS[mark]} {escaped(label)}" for mark, label in summary_marks(judgement)))
    parts.append(escaped(judgement.unavailable or ""))
    for finding in judgement.findings:
        parts.append(f"#### {SIGNS[_worst([finding])]} {finding.kind} {escaped(finding.place)}".strip())
        advice = "\n".join(f"- {escaped(each)}" for each in _advice(finding))
        parts += [escaped(finding.message), _fenced(_evidence(finding)), advice]
    if proving := judgement.cross_check and judgement.cross_check.proving:
        names = _fenced(first_lines(_MOST_PROVING, proving))
        parts.append(f"<details><summary>{tr('What proves the change')}</summary>\n\n{names}\n\n</details>")
    parts += [f"> {escaped(note)}" for note in _notes(judgement)]
    return printable("\n\n".join(filter(None, parts)))


def proof_label(judgement: Judgement) -> str:
    """Empty where nothing proves the change. A check with no report stands in `proving` under its own name."""
    proving = (judgement.cross_check and judgement.cross_check.proving) or ()
    uncounted = {check.name for check in judgement.checks if check.total is None}
    if tests := [name for name in proving if name not in uncounted]:
        return trn("{count} test proves it", "{count} tests prove it", len(tests))
    return tr("an exit code proves it") if proving else ""


def _check_mark(check: CheckSummary) -> Mark:
    """A tick needs something that ran and passed, or a linter's own messages."""
    said_nothing = check.status == "known" and check.total is None and not check.known_failures
    mark = _CHECK_MARKS[check.status]
    return "off" if mark == "good" and (check.passed == 0 or said_nothing) else mark


def _check_label(check: CheckSummary) -> str:
    label = one_line(check.name, 40) + ("" if check.total is None else f" {check.passed}/{check.total}")
    if check.status == "known" and not check.flaky:
        return tr("{label} (fails as before)", label=label)
    return tr("{label} (flaky)", label=label) if check.flaky else label


def _cross_check_marks(judgement: Judgement) -> Iterator[tuple[Mark, str]]:
    cross, marks = judgement.cross_check, {finding.kind.traits.mark for finding in judgement.findings}
    if cross and cross.old_total:
        label = tr("old tests {passed}/{total}", passed=cross.old_passed, total=cross.old_total)
        yield "doubt" if "old tests" in marks else "good", label
    elif "old tests" in marks:
        yield "doubt", tr("old tests fail")
    if label := proof_label(judgement):
        yield "good", label
    if unproved := [finding for finding in judgement.findings if finding.kind.traits.mark == "no proof"]:
        yield _worst(unproved), tr("no proof")
    if "inconclusive" in marks:
        yield "doubt", tr("inconclusive")


def _worst(findings: list[Finding]) -> Mark:
    return "bad" if any(finding.severity is Severity.FAULT for finding in findings) else "doubt"


def _evidence(finding: Finding) -> str:
    return first_lines(_MOST_EVIDENCE_LINES, finding.evidence.strip("\n").split("\n"))


def _advice(finding: Finding) -> list[str]:
    expected = [tr("Should be: {text}", text=finding.expected)] if finding.expected else []
    return [*expected, tr("Try: {text}", text=finding.suggestion)] if finding.suggestion else expected


def _notes(judgement: Judgement) -> Iterator[str]:
    yield from judgement.notes
    for check in judgement.checks:
        if check.reused:
            yield tr("`{name}` was not run again: its pass on the same files and tools is reused.", name=check.name)
    for check in judgement.checks:
        if check.known_failures:
            names = one_line("; ".join(check.known_failures))
            yield tr("`{name}` failed before the change too: {names}", name=check.name, names=names)
    for check in judgement.checks:
        if check.status == "failed" and check.log:
            yield tr("The log of `{name}`: {path}", name=check.name, path=check.log)


def escaped(text: str) -> str:
    """Names and messages come from the change, and must not become links, mentions or HTML in a pull request."""
    escaped = re.sub(r"([\\`*_\[\]<>|~&#!])", r"\\\1", " ".join(text.split()))
    return escaped.replace("@", "@\u200b")


def _fenced(text: str) -> str:
    text = printable(text)  # dropping a colour code can join two runs of backticks
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}" if text else ""
