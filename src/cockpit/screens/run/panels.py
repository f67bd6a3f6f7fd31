"""A run's state as the lines of the Run screen's panels."""

import time
from pathlib import Path

from rich.text import Text

from cockpit.agents.exchange import OUTPUT_FILE
from cockpit.audit.report import drift_warning
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import Finding, Judgement, LineProof, Verdict
from cockpit.evidence.line_report import Passage, most_telling, passages, unjudged_label
from cockpit.evidence.report import SIGNS, proof_label
from cockpit.project.finding_kinds import Severity
from cockpit.runs.model.audits import standing_audit
from cockpit.runs.model.ladder import attempts_left, rungs
from cockpit.runs.model.stages import MAX_REPAIRS, PIPELINE, Stage
from cockpit.runs.model.state import AgentCall, Attempt, RunState, StoryState, StoryStatus
from cockpit.runs.render.ledger_text import audit_outcome
from cockpit.runs.render.phrases import status_word
from cockpit.screens.run.signs import STORY_SIGNS
from cockpit.screens.signs import LINE_SIGNS, evidence_signs
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET, AnyText, flow, join, plain, plain_lines, spread

_ATTEMPT_SIGNS = {
    None: ("●", ACCENT),
    Verdict.ACCEPTED: ("✓", GOOD),
    Verdict.REJECTED: ("✗", BAD),
    Verdict.HELD: ("!", DOUBT),
}
_TAIL_BYTES = 48_000
_SHOWN_FINDINGS = 3
_FEW_STORIES = 4


def heading(state: RunState, width: int) -> Text:
    facts = [state.flow.value]
    if len(state.stories) > _FEW_STORIES:
        facts.append(f"✓ {len(state.stories_with(StoryStatus.ACCEPTED))}/{len(state.stories)}")
    repairs = state.repairs[state.stage]
    if state.stage in PIPELINE and state.stage is not Stage.CONFIRM and (repairs or width > 50):
        facts.append(tr("repairs {used}/{limit}", used=repairs, limit=MAX_REPAIRS))
    right = plain(" · ".join(facts), QUIET)
    if state.closed or state.stage is Stage.FAILED:
        right = join([right, plain(state.stage, f"bold {GOOD if state.stage is Stage.DONE else BAD}")], " · ")
    return spread(plain(state.target.title, "bold"), right, width)


def story_row(state: RunState, story: StoryState, width: int) -> Text:
    sign, style = STORY_SIGNS[story.status]
    is_current = story.status is StoryStatus.OPEN and story is state.active_story and not state.closed
    if is_current:
        sign, style = ("!", f"bold {DOUBT}") if state.question else ("●", f"bold {ACCENT}")
    left = join([plain(sign, style), plain(story.id, "bold" if is_current else ""), plain(story.story.title)])
    room = width - min(left.cell_len, max(22, width // 2)) - 1
    shows_ladder = (is_current or story.status is StoryStatus.HELD) and not (state.beside or state.closed)
    choices = _ladders(state, story) if shows_ladder else _outcomes(state, story)
    return spread(left, next((choice for choice in choices if choice.cell_len <= room), choices[-1]), width)


def evidence(state: RunState, attempt: Attempt | None, width: int) -> list[AnyText]:
    """The evidence for an attempt, or for the run as a whole if there is none."""
    judged = attempt.judged if attempt else None
    if attempt is None:
        baseline = None if state.head and state.closed else state.baseline
        latest = state.verification.judgement if state.verification else baseline
        findings = state.failures
    else:
        latest, findings = judged.judgement if judged else None, list(attempt.findings)
        if attempt.proof_try and not judged:
            return _lacking_proof(attempt.proof_try.judgement, width)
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
    lines: list[AnyText] = [*flow(marks, width), *map(_finding_line, findings[:_SHOWN_FINDINGS])]
    if (more := len(findings) - _SHOWN_FINDINGS) > 0:
        lines.append(plain("  " + tr("and {count} more", count=more), QUIET))
    if latest and latest.unavailable:
        lines.append(plain(f"! {one_line(latest.unavailable)}", DOUBT))
    return lines if attempt else lines + _audit_lines(state)


def attempt_of(state: RunState, call: AgentCall | None) -> Attempt | None:
    """The attempt that a call made, or reviewed."""
    story = state.stories.get(call.called.story or "") if call else None
    earlier = [each for each in story.attempts if call and each.started.seq < call.called.seq] if story else []
    return earlier[-1] if earlier else None


def call_title(state: RunState, call: AgentCall, running: bool) -> str:
    called = call.called
    if call.reply:
        seconds = call.reply.seconds
    else:
        seconds = time.time() - called.ts if running and call is state.calls[-1] else 0
    number = f"{state.calls.index(call) + 1}/{len(state.calls)}"
    subject = called.story if called.role == "implementer" and called.story else called.role
    return " · ".join([called.agent, subject, _timer(seconds), number])


def log_folder(folder: Path, call: AgentCall) -> Path:
    """An audit keeps a folder for each try; the last one counts."""
    return max((folder / call.called.folder).glob("try-*"), default=folder / call.called.folder)


def output(folder: Path, call: AgentCall) -> list[AnyText]:
    """The end of what the agent printed: however much that is, only this is read."""
    try:
        with (log_folder(folder, call) / OUTPUT_FILE).open("rb") as file:
            start = file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES))
            text = file.read(_TAIL_BYTES).decode(errors="replace")
    except OSError:
        return []
    return [*plain_lines(text.partition("\n")[2] if start and "\n" in text[:-1] else text)]


def activity(state: RunState, folder: Path) -> str:
    """What the runner is doing when no agent is."""
    if state.halt:
        return tr("pausing") if state.halt == "pause" else tr("stopping")
    if state.in_call:
        return ""
    if limit := state.limit_waited_for(now := time.time()):
        until, agent = limit
        return tr("{agent} is rate-limited; going on in {time}", agent=agent, time=_timer(until - now))
    try:
        return (folder / "activity.txt").read_text(errors="replace")
    except OSError:
        return ""


def _ladders(state: RunState, story: StoryState) -> list[Text]:
    """The story's ladder in several lengths, the longest first."""
    attempts = [each for each in story.attempts[story.ladder_from :] if each.verdict in _ATTEMPT_SIGNS]
    steps = []
    for index, (rung, left) in enumerate(zip(rungs(state), attempts_left(state, story), strict=True)):
        own = [each for each in attempts if each.started.rung == index]
        ahead = left - sum(each.verdict is not Verdict.REJECTED for each in own)
        signs = join([*(plain(*_ATTEMPT_SIGNS[each.verdict]) for each in own), plain("○" * ahead, QUIET)], "")
        steps.append(("router" if rung.router else rung.agent, signs, left))
    current = next((index for index, (_, _, left) in enumerate(steps) if left), len(steps) - 1)

    return [
        join(join([plain(name), signs]) if index in named else signs for index, (name, signs, _) in enumerate(steps))
        for named in (range(len(steps)), range(current, len(steps)), [current], [])
    ]


def _outcomes(state: RunState, story: StoryState) -> list[Text]:
    last = story.last
    if story.status is not StoryStatus.ACCEPTED or last is None or last.judged is None:
        says_more = story.status is not StoryStatus.OPEN or state.waits_for(story)
        return [plain(status_word(state, story) if says_more else "", QUIET)]
    failed = plain("✗" * sum(each.verdict is Verdict.REJECTED for each in story.attempts), BAD)
    by_whom = join([failed, plain(last.agent)])
    proof = last.judged.judgement.proof
    if not (proof and proof.lines):
        return [join([by_whom, plain(proof_label(last.judged.judgement), QUIET)], "  "), by_whom, failed]
    long, short = _line_counts(proof)
    return [join([by_whom, long], "  "), long, short]


def _line_counts(proof: LineProof) -> list[Text]:
    """In two lengths. The lines that were not judged are always counted too."""
    counts, unknown = {"proven": len(proof.proven), "count": proof.judged}, len(proof.lines) - proof.judged
    if not proof.judged:
        return [plain(unjudged_label(proof), QUIET), plain(f"{SIGNS['off']}{unknown}", QUIET)]
    rest = plain(f"{SIGNS['off']}{unknown}" if unknown else "", QUIET)
    labels = tr("{proven}/{count} lines proven", **counts), tr("{proven}/{count} proven", **counts)
    return [join([plain(label, DOUBT if proof.unproven else QUIET), rest]) for label in labels]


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
    latest = {stage: report for stage, each in state.documents.items() if (report := standing_audit(each))}
    if not latest:
        return []
    stage, report = max(latest.items(), key=lambda each: (each[0] is state.stage, each[1].time))
    document = state.documents[stage]
    if document.overridden:
        text = tr("{stage}: audit overridden ({why})", stage=stage, why=one_line(document.overridden))
        return [plain(f"! {text}", DOUBT)]
    sign, style = {"accepted": ("✓", GOOD), "rejected": ("✗", BAD)}.get(report.verdict, ("!", DOUBT))
    lines: list[AnyText] = [plain(f"{sign} {stage}: {audit_outcome(state, report)}", style)]
    if report.drift:
        lines.append(plain(f"! {drift_warning(report.auditor)}", DOUBT))
    return lines


def _timer(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
