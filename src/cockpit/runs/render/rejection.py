"""Why an attempt was rejected, in words that an agent can act on."""

from collections.abc import Iterable

from cockpit.base.messages import comma_list, tr
from cockpit.base.printable import one_line, printable
from cockpit.evidence.judgement import Finding, Verdict
from cockpit.runs.model.entries import SentBack
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import Attempt, StoryState
from cockpit.runs.render.ledger_text import for_repair
from cockpit.runs.render.phrases import VERDICT_WORDS

_EVIDENCE_CHARS = 2500


def feedback_so_far(story: StoryState) -> str:
    rejected = [attempt for attempt in story.attempts if attempt.verdict is Verdict.REJECTED]
    return "\n\n".join(attempt_feedback(attempt, is_last=attempt is rejected[-1]) for attempt in rejected)


def attempt_feedback(attempt: Attempt, *, is_last: bool = True) -> str:
    blocks = [f"### {_headline(attempt)}"]
    judged = attempt.judged
    criteria = judged.review.criteria if judged and judged.review else ()
    if attempt.sent_back:
        blocks.append(sent_back_text(attempt.sent_back))
    if unmet := [answer.text for answer in criteria if not answer.met]:
        blocks.append(tr("Unmet criteria:") + "".join(f"\n- {text}" for text in unmet))
    if attempt.findings:
        once = (
            each.model_copy(update={"expected": ""}) if each.expected in unmet else each for each in attempt.findings
        )
        blocks.append(findings_text(once))
    if is_last and judged and judged.review and (notes := judged.review.notes):
        blocks.append(
            f"{tr('Also reported, though no test shows it. Mend what is true and in scope:')}\n{findings_text(notes)}"
        )
    checks = judged.judgement.checks if judged else ()
    passed = (check for check in checks if check.status == "passed" and check.passed != 0)
    fine = [tr("the check `{name}` passed", name=check.name) for check in passed]
    fine += [answer.text for answer in criteria if answer.met]
    if judged and judged.review and judged.review.fine:
        fine.append(tr("the reviewer had no objection on: {aspects}", aspects=comma_list(judged.review.fine)))
    if fine:
        blocks.append(tr("What was fine: {things}", things="; ".join(fine)))
    return "\n\n".join(blocks)


def findings_text(findings: Iterable[Finding]) -> str:
    return "\n".join(map(_finding_text, findings))


def sent_back_text(entry: SentBack, stage: Stage = Stage.IMPLEMENT) -> str:
    """For the worker of `stage`."""
    lines = [tr("The person sent it back: {note}", note=entry.note) if entry.note else tr("The person sent it back.")]
    for comment in entry.comments:
        text = comment.text.replace("\n", "\n  ")
        lines.append(f"- {comment.place}{f' [{comment.tag}]' if comment.tag else ''}: {text}")
        lines += indented(comment.quote)
    return "\n".join([*lines, for_repair(entry.findings, stage)] if entry.findings else lines)


def what_was_tried(story: StoryState) -> str:
    lines = []
    for attempt in story.attempts:
        lines.append(_headline(attempt))
        lines += [f"  {' '.join(filter(None, (f.id, f.place, one_line(f.message))))}" for f in attempt.findings[:5]]
    return "\n".join(lines)


def _headline(attempt: Attempt) -> str:
    verdict = tr(VERDICT_WORDS[attempt.verdict]) if attempt.verdict else "…"
    return tr("Attempt {number}, by {agent}: {verdict}", number=attempt.number, agent=attempt.agent, verdict=verdict)


def _finding_text(finding: Finding) -> str:
    lines = [f"- [{finding.id}] {f'{finding.place}: ' if finding.place else ''}{finding.message}"]
    if finding.expected:
        lines.append("  " + tr("Should be: {text}", text=finding.expected))
    if finding.suggestion:
        lines.append("  " + tr("Suggestion: {text}", text=finding.suggestion))
    return "\n".join([*lines, *indented(finding.evidence)])


def indented(text: str) -> list[str]:
    half = _EVIDENCE_CHARS // 2
    shown = text if len(text) <= _EVIDENCE_CHARS else f"{text[:half]}\n…\n{text[-half:]}"
    return [f"    | {line}" for line in printable(shown).strip("\n").split("\n")] if text.strip() else []
