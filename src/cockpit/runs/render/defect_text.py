"""What is said about a given test: to its author, to the implementer and to the person."""

import re
from collections.abc import Iterable, Sequence

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Finding
from cockpit.evidence.shown.records import TriedTest
from cockpit.project.finding_kinds import FindingKind
from cockpit.runs.model.defects import Defect
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.render.rejection import indented

_ANSWER_CHARS = 30_000
_ERROR_CODE = re.compile(r"(?<=Error) \[\w+\](?=:)")


def failure_text(tried: TriedTest) -> str:
    """Which tests failed, and how. The cause is left out where the output has it."""
    names = one_line(", ".join(dict.fromkeys(name for _, name in tried.failing)), 300)
    output = _without_repeated_start(tried.output)
    is_told = _words(tried.cause.removesuffix("…")) in _words(output)
    heading = f"{tried.test.path}: {names}" if names else tried.test.path
    return "\n".join(filter(None, (heading, "" if is_told else tried.cause, output)))


def _without_repeated_start(output: str) -> str:
    """Some runners give the message, and then a stack that begins with it."""
    plain = _ERROR_CODE.sub("", output).strip()
    again = plain.find("\n" + plain.partition("\n")[0]) + 1
    return plain[again:] if again and plain[again:].startswith(plain[:again].strip()) else output


def _words(text: str) -> str:
    return " ".join(re.sub(r"(?m)^E ", "", _ERROR_CODE.sub("", text)).split())


def with_last_answer(complaint: str, answer: str) -> str:
    """Each call is to a fresh agent, which would otherwise do all the work again."""
    if not (complaint and answer.strip()):
        return complaint
    lead = tr("This was the last answer. Keep what is right in it, and give the whole answer again:")
    text = mask(answer).strip()
    return f"{complaint}\n\n{lead}\n\n{text[:_ANSWER_CHARS]}{'…' if text[_ANSWER_CHARS:] else ''}"


def why_again(cause: str, unusable: Sequence[TriedTest]) -> str:
    """One line for the run's log."""
    causes = [cause.partition("\n")[0], *(f"{each.test.path or '?'}: {each.cause}" for each in unusable)]
    return one_line(mask("; ".join(filter(None, causes))), 300)


def advice(tried: TriedTest, *, beside: bool) -> str:
    mend = tr(
        "cockpit adds the test {path} to the work. Mend the code until it passes; "
        "editing, skipping or deleting the test closes nothing. Restyle it only if a check demands that.",
        path=tried.test.path,
    )
    if beside:
        return f"{mend} {tr('If you think the test wrong, tell the person why. They decide.')}"
    dispute = tr("If you think the test wrong, end with `<ralph>BLOCKED: why</ralph>`, and the person decides.")
    return f"{mend} {dispute}"


def changed_test(defect: Defect, *, is_put_back: bool) -> Finding:
    assert defect.tried
    test = defect.tried.test
    return Finding(
        kind=FindingKind.SHOWN_TEST_CHANGED,
        message=tr("This test was deleted, or edited so that it no longer shows: {what}", what=defect.finding.message),
        file=test.path,
        evidence="" if is_put_back else test.content,
        expected=tr("The test stays in the work. Only its style may change."),
        suggestion=tr("cockpit puts it back. Leave it so.") if is_put_back else tr("Undo the edit."),
        content=defect.id,
    )


def complaint_about(unusable: Sequence[TriedTest]) -> str:
    if not unusable:
        return ""
    lines = [tr("These tests are no evidence. Give the whole answer again, with each of them mended or left out.")]
    for tried in unusable:
        lines += [f"- {one_line(tried.test.path) or '?'}: {tried.cause}", *indented(tried.output)]
        lines += [f"  {tr('You wrote:')}", *indented(tried.test.content)] if tried.test.content else []
    return "\n".join(lines)


def dispute_detail(defects: Iterable[Defect]) -> str:
    blocks = []
    for defect in defects:
        assert defect.tried
        lines = [f"{defect.id} {defect.finding.message}", f"{defect.tried.test.path}: {defect.tried.cause}"]
        decide = tr(
            "If the test is wrong, `cockpit waive {id} -m WHY` takes it out of the work. "
            "If it is right, `cockpit answer TEXT` tells the agent so.",
            id=defect.id,
        )
        blocks.append("\n".join([*lines, decide]))
    return "\n\n".join(blocks)


def listed(entries: Iterable[LedgerEntry]) -> str:
    """One line each. The id is not in brackets, which mark what a role has to answer for."""
    lines = (
        (each.id, each.place, one_line(each.title, 200), each.reason and f"({one_line(each.reason)})")
        for each in entries
    )
    return "\n".join(f"- {' '.join(filter(None, line))}" for line in lines)
