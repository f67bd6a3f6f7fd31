"""A run's state as the lines of the Run screen's panels."""

import time
from functools import lru_cache
from pathlib import Path

from rich.text import Text

from cockpit.audit.report import drift_warning
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.short_lists import and_more
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.evidence.line_report import Passage, most_telling, passages
from cockpit.evidence.report import SIGNS
from cockpit.project.finding_kinds import Severity
from cockpit.runs.model.audits import standing_audit
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import AgentCall, Attempt, RunState
from cockpit.runs.render.run_words import flow_name, timer
from cockpit.screens.signs import LINE_SIGNS, evidence_signs
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import BAD, DOUBT, GOOD, QUIET, AnyText, flow, join, plain, spread

_SHOWN_FINDINGS = 3


def heading(state: RunState, width: int) -> Text:
    return spread(plain(state.target.title, "bold"), plain(flow_name(state.flow), QUIET), width, width * 2 // 3)


@lru_cache(4)
def decision_lines(markdown: str, width: int) -> list[Text]:
    """A sign of trouble has the colour that it has in the other panels. No tick is coloured: it may be an agent's."""
    lines = [*markdown_lines(markdown, width)]
    for index, line in enumerate(lines):
        if style := {"✗ ": BAD, "! ": DOUBT}.get(line.plain[:2]):
            lines[index] = line.copy()
            lines[index].stylize(style, 0, 1)
    return lines


def evidence(state: RunState, attempt: Attempt | None, width: int, *, findings_first: bool, told: str) -> list[AnyText]:
    """The evidence for an attempt, or for the run as a whole if there is none. The timeline has a clean baseline.

    A finding that the question's text has `told`, by its id, is not listed again.
    """
    judged = attempt.judged if attempt else None
    if attempt is None:
        baseline = None if state.head or _is_clean(state.baseline) else state.baseline
        is_current = state.working_stage in (Stage.VERIFY, Stage.JUDGE, Stage.DONE) or state.failures
        latest = state.verification.judgement if state.verification and is_current else baseline
        findings = state.failures or list(baseline.findings if baseline else ())
    else:
        latest, findings = judged.judgement if judged else None, list(attempt.findings)
        if attempt.proof_try and not judged:
            return _lacking_proof(attempt.proof_try.judgement, width)
    findings = [each for each in findings if each.id not in told]
    marks = evidence_signs(latest) if latest else []
    if judged and judged.review:
        met = sum(answer.met for answer in judged.review.criteria)
        text = tr("reviewer {met}/{total}", met=met, total=len(judged.review.criteria))
        text = tr("the reviewer objects") if judged.review.faults and met == len(judged.review.criteria) else text
        marks.append(plain(f"✗ {text}", BAD) if judged.review.faults else plain(f"✓ {text}", GOOD))
    elif marks and judged and state.settings.agent_for("reviewer") is None:
        marks.append(plain(f"{SIGNS['off']} {tr('reviewer off')}", QUIET))
    if attempt and attempt.proof_try:
        marks.append(plain(tr("sent back once for proof"), QUIET))
    if judged and judged.excused:
        marks.append(plain(f"! {trn('{count} excused', '{count} excused', len(judged.excused))}", DOUBT))
    summary, found = flow(marks, width), [*map(_finding_line, findings[:_SHOWN_FINDINGS])]
    lines: list[AnyText] = [*found[:1], *summary, *found[1:]] if findings_first else [*summary, *found]
    lines += [plain(f"  {line}", QUIET) for line in and_more(len(findings) - _SHOWN_FINDINGS)]
    if latest and latest.unavailable:
        lines.append(plain(f"! {one_line(latest.unavailable)}", DOUBT))
    return lines if attempt else lines + _audit_lines(state)


def _is_clean(judgement: Judgement | None) -> bool:
    return judgement is None or (not judgement.findings and all(each.status == "passed" for each in judgement.checks))


def attempt_of(state: RunState, call: AgentCall | None) -> Attempt | None:
    """The attempt that a call made, or reviewed."""
    story = state.stories.get(call.called.story or "") if call else None
    earlier = [each for each in story.attempts if call and each.started.seq < call.called.seq] if story else []
    return earlier[-1] if earlier else None


def activity(state: RunState, folder: Path) -> str:
    """What the runner is doing when no agent is."""
    if state.halt:
        return tr("pausing") if state.halt == "pause" else tr("stopping")
    if state.in_call:
        return ""
    if limit := state.limit_waited_for(now := time.time()):
        until, agent = limit
        return tr("{agent} is rate-limited; going on in {time}", agent=agent, time=timer(until - now))
    try:
        return (folder / "activity.txt").read_text(errors="replace")
    except OSError:
        return ""


def _lacking_proof(judgement: Judgement, width: int) -> list[AnyText]:
    """What the agent was sent back with, while it is at work on that."""
    named = most_telling(passages(judgement.proof.lines if judgement.proof else ()), _SHOWN_FINDINGS)
    rows = map(_passage_line, named)
    return [*flow([*evidence_signs(judgement), plain(tr("sent back once for proof"), QUIET)], width), *rows]


def _passage_line(passage: Passage) -> Text:
    return join([plain(*LINE_SIGNS[passage.first.state]), plain(passage.place, QUIET), plain(passage.reason)])


def _finding_line(finding: Finding) -> Text:
    sign = plain("✗", BAD) if finding.severity is Severity.FAULT else plain("!", DOUBT)
    return join([sign, plain(finding.place, QUIET), plain(one_line(finding.message, 160))])


def _audit_lines(state: RunState) -> list[AnyText]:
    """What the audit of the present stage has left open. The machine has its grade."""
    document = state.documents[state.working_stage]
    report = None if document.overridden else standing_audit(document)
    if report is None:
        return []
    found = report.open_findings if report.verdict == "rejected" else []
    lines: list[AnyText] = [
        join(
            [
                plain("✗", BAD),
                plain(
                    tr("{label}: {text}", label=tr("fake fix") if each.fake else tr("audit"), text=one_line(each.title))
                ),
            ]
        )
        for each in found[:_SHOWN_FINDINGS]
    ]
    lines += [plain(f"  {line}", QUIET) for line in and_more(len(found) - _SHOWN_FINDINGS)]
    return [*lines, plain(f"! {drift_warning(report.auditor)}", DOUBT)] if report.drift else lines
