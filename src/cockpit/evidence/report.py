"""A judgement for people: one line of marks, plain text, or Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Literal

from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line, printable
from cockpit.evidence import line_report
from cockpit.evidence.judgement import CheckSummary, Finding, Judgement, LineProof, Verdict, first_lines
from cockpit.project.finding_kinds import FindingKind, Severity

Mark = Literal["good", "bad", "doubt", "partial", "off"]
"""`partial`: some lines are unproven, which by itself holds nothing."""

SIGNS: dict[Mark, str] = {"good": "✓", "bad": "✗", "doubt": "!", "partial": "△", "off": "○"}

_HEADLINES = {
    Verdict.ACCEPTED: translatable("Accepted: the evidence holds."),
    Verdict.REJECTED: translatable("Rejected: there is a fault."),
    Verdict.HELD: translatable("Held for your decision: there is a possible fault."),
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
_MOST_FOLDED_PASSAGES = 100


def summary_marks(judgement: Judgement) -> list[tuple[Mark, str]]:
    """For a line like `✓ lint  ✓ tests 41/41  ! old tests 37/38  △ 31 of 34 lines proven  ✓ diff`."""
    marks = [(_check_mark(check), _check_label(check)) for check in judgement.checks]
    marks += _cross_check_marks(judgement)
    marks += line_marks(judgement.proof, in_doubt=any(each.kind.traits.mark == "lines" for each in judgement.findings))
    rest = [finding for finding in judgement.findings if finding.kind.traits.mark == "diff"]
    reviewed = [finding for finding in rest if finding.kind.traits.source == "reviewer"]
    if rest := [finding for finding in rest if finding not in reviewed]:
        marks.append((_worst(rest), trn("{count} finding in the diff", "{count} findings in the diff", len(rest))))
    elif judgement.inspected and judgement.verdict is not Verdict.REJECTED:  # beside a fault it would read as a pass
        marks.append(("good", tr("nothing found in the diff")))
    if reviewed:
        label = trn("{count} finding from review", "{count} findings from review", len(reviewed))
        marks.append((_worst(reviewed), label))
    return marks


def line_marks(proof: LineProof | None, *, in_doubt: bool = False) -> list[tuple[Mark, str]]:
    """Lines that were not judged have a mark of their own, which is never a tick."""
    if proof is None:
        return []
    mark: Mark = "doubt" if in_doubt else "partial" if proof.unproven else "good" if proof.complete else "off"
    marks: list[tuple[Mark, str]] = [
        (mark, line_report.proven_label(proof)),
        ("off", line_report.unjudged_label(proof)),
    ]
    return [each for each in marks if each[1]]


def marks_line(marks: Sequence[tuple[Mark, str]]) -> str:
    return "  ".join(f"{SIGNS[mark]} {label}" for mark, label in marks)


def as_text(judgement: Judgement, *, all_lines: bool = False) -> str:
    marks = marks_line(summary_marks(judgement))
    parts = [f"{tr(_HEADLINES[judgement.verdict])}\n{marks}".strip(), judgement.unavailable or ""]
    lines = judgement.proof.lines if judgement.proof else ()
    every = line_report.passages(lines)
    unproven = line_report.quoted_passages(every, None if all_lines else line_report.MOST_NAMED)
    if line_report.not_named_first(every) and not all_lines:
        unproven += " " + tr("(`cockpit verify --all-lines` names them)")
    for finding in judgement.findings:
        sign = SIGNS[_worst([finding])]
        heading = "  ".join(filter(None, (f"{sign} {finding.kind}", finding.place, f"[{finding.id}]")))
        evidence = unproven if repeats_lines(finding, judgement) else _evidence(finding)
        body = [finding.message, indent(evidence, "  │ ", lambda _: True), *_advice(finding)]
        parts.append(f"{heading}\n" + indent("\n".join(filter(None, body)), "  "))
    if unproven and not any(repeats_lines(finding, judgement) for finding in judgement.findings):
        parts.append(f"{SIGNS['partial']} {tr('Unproven lines')}\n{indent(unproven, '  ')}")
    if all_lines and (unknown := [line for line in lines if line.state == "unknown"]):
        rows = (f"  {one_line(line.file, 400)}:{line.line}  {line_report.reason_of(line)}" for line in unknown)
        parts.append("\n".join([f"{SIGNS['off']} {tr('Lines that were not judged')}", *rows]))
    parts.append("\n".join(f"· {note}" for note in _notes(judgement)))
    return printable("\n\n".join(filter(None, parts)))


def as_markdown(judgement: Judgement) -> str:
    parts = [f"### cockpit · {tr(_HEADLINES[judgement.verdict])}"]
    parts.append("\n".join(f"- {SIGNS[mark]} {escaped(label)}" for mark, label in summary_marks(judgement)))
    parts.append(escaped(judgement.unavailable or ""))
    unproven = unproven_markdown(judgement.proof)
    for finding in judgement.findings:
        parts.append(f"#### {SIGNS[_worst([finding])]} {finding.kind} {escaped(finding.place)}".strip())
        advice = "\n".join(f"- {escaped(each)}" for each in _advice(finding))
        evidence = unproven if repeats_lines(finding, judgement) else _fenced(_evidence(finding))
        parts += [escaped(finding.message), evidence, advice]
    if unproven and not any(repeats_lines(finding, judgement) for finding in judgement.findings):
        parts += [f"#### {SIGNS['partial']} {tr('Unproven lines')}", unproven]
    if proving := judgement.cross_check and judgement.cross_check.proving:
        title = tr("What fails without the change") if _has_lines(judgement) else tr("What proves the change")
        parts.append(_folded(title, first_lines(_MOST_PROVING, proving)))
    parts += [f"> {escaped(note)}" for note in _notes(judgement)]
    return printable("\n\n".join(filter(None, parts)))


def unproven_markdown(proof: LineProof | None) -> str:
    """The first few, and the rest folded. Empty where there are none."""
    every = line_report.passages(proof.lines if proof else ())
    named, rest = line_report.most_telling(every, line_report.MOST_NAMED), line_report.not_named_first(every)
    first = _fenced(line_report.quoted_passages(named, None))
    if not rest:
        return first
    title = line_report.more_label(line_report.count_lines(rest), len(named))
    listed = line_report.quoted_passages(rest, _MOST_FOLDED_PASSAGES, with_minor=True)
    return f"{first}\n\n{_folded(title, listed)}".lstrip()


def repeats_lines(finding: Finding, judgement: Judgement) -> bool:
    """Whether its evidence is the judgement's unproven lines, which are to be shown only once."""
    return finding.kind is FindingKind.UNPROVEN_CODE and bool(judgement.proof and judgement.proof.unproven)


def proof_label(judgement: Judgement) -> str:
    """Empty where nothing proves the change. A check with no report stands in `proving` under its own name.

    Where lines were tried, they say how much is proven, and this says only what the cross-check saw.
    """
    proving = (judgement.cross_check and judgement.cross_check.proving) or ()
    uncounted = {check.name for check in judgement.checks if check.total is None}
    count = sum(name not in uncounted for name in proving)
    if not proving:
        return ""
    if _has_lines(judgement):
        tests = trn("{count} test fails without it", "{count} tests fail without it", count)
        return tests if count else tr("a check fails without it")
    return trn("{count} test proves it", "{count} tests prove it", count) if count else tr("an exit code proves it")


def _has_lines(judgement: Judgement) -> bool:
    return bool(judgement.proof and (judgement.proof.lines or not judgement.proof.complete))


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


def _folded(title: str, text: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{_fenced(text)}\n\n</details>"


def _fenced(text: str) -> str:
    text = printable(text)  # dropping a colour code can join two runs of backticks
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}" if text else ""
