"""The report pane: what is asked, what the audit and the checks found, and each criterion with its evidence."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from rich.text import Text

from cockpit.audit.report import AuditReport, DimensionScore, drift_warning, headline
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.short_lists import at_most
from cockpit.evidence import line_report
from cockpit.evidence.report import SIGNS, line_marks, summary_marks
from cockpit.project.paths import Project
from cockpit.review.notes import OPEN_KINDS, Note
from cockpit.review.session import SINCE_WORDS, ReviewSession
from cockpit.review.subjects import CHANGE, awaited, story_key
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import Attempt, RunState, StoryState
from cockpit.runs.render.ledger_text import audit_outcome
from cockpit.runs.render.phrases import VERDICT_WORDS, need_at_the_end, next_action, status_word
from cockpit.runs.render.record import RecordHead, record_head
from cockpit.runs.render.run_report import answers
from cockpit.runs.render.summary import next_steps
from cockpit.screens.review.drawing import file_size, note_rows
from cockpit.screens.review.items import wrapped
from cockpit.screens.signs import LINE_SIGNS, evidence_signs, mark_signs
from cockpit.turns.model import Turn
from cockpit.turns.text import remarks, status_of
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import ACCENT, BAD, DOUBT, GOOD, QUIET, flow, join, plain, spread

Hint = Callable[[str], Text]
"""The key for an action, with its label; empty if it cannot act."""

_VERDICTS = {"accepted": ("✓", GOOD), "rejected": ("✗", BAD), "held": ("!", DOUBT), "unavailable": ("!", DOUBT)}
_CITED = re.compile(r"(.+?):(\d+)  (.*)", re.DOTALL)
_BLOCK_START = re.compile(r"\n+(?=## |- )")
_SPARKS = "▁▂▃▄▅▆▇█"
_LISTED_GIVEN = 200
_HEAD_LINES = 4


@dataclass(frozen=True)
class ReportRow:
    rows: Callable[[int], list[Text]]
    """Makes its lines, given the width."""
    note: Note | None = None
    subject: str | None = None
    checkout: Project | None = None
    """Enter goes to the note's lines, to this subject, or to this checkout's review."""


class OtherRun(NamedTuple):
    """Another checkout's run that needs the person."""

    checkout: Project
    title: str
    need: str


def entries(session: ReviewSession, hint: Hint, advice: str, others: Sequence[OtherRun] = ()) -> list[ReportRow]:
    """`advice` is the first step in a project that is not set up. `others` show once nothing is left to decide here."""
    found = [note for note in session.notes if note.kind in OPEN_KINDS or note.finding]
    settled = [note for note in session.notes if note.kind in ("fixed", "waived", "note") and not note.finding]
    drafts = [note for note in session.notes if note.kind in ("draft", "question")]
    state = session.state
    head = record_head(state) if state and session.subject.key == CHANGE else RecordHead([], [])
    *situation, last = _situation(session, hint)
    irregular = head.deviated if len(head.deviated) > _HEAD_LINES else []
    return [
        *situation,
        # The head shares an entry, so that the first finding stays one step from the top.
        replace(last, rows=lambda width: last.rows(width) + _head_rows(head, width)),
        *_section(tr("Needs you"), () if state and session.is_current and awaited(state) else map(_other, others)),
        *_section(tr("First step"), [_text(advice)] if advice and not session.files else []),
        *_section(tr("Open findings"), map(_note, found)),
        *_section(tr("Blind audit"), _audit(session, hint)),
        *_section(tr("Your comments"), map(_note, drafts)),
        *_section(tr("Evidence"), _evidence(session)),
        *_section(tr("Unproven lines"), _unproven(session, hint)),
        *_section(tr("Exceptions made"), (_text(line, sign=plain("! ", DOUBT)) for line in irregular)),
        *_section(tr("Fixed or dismissed"), map(_note, settled)),
        *_section(tr("Criteria"), _criteria(session)),
        *_terms(session.terms),
        *_section(tr("What the auditor was given"), _given(session.report)),
    ]


def _head_rows(head: RecordHead, width: int) -> list[Text]:
    """The record's first lines. A longer list is in full further down."""
    rows = []
    parts = ((tr("What was done"), head.done, plain("· ")), (tr("What deviated"), head.deviated, plain("! ", DOUBT)))
    for title, lines, sign in parts:
        rows += _heading(title).rows(width) if lines else []
        rows += [row for line in at_most(lines, _HEAD_LINES) for row in wrapped(plain(line), width, sign)]
    return rows


def merge_text(state: RunState) -> str:
    """Where the work is, and where a merge would take it."""
    start = state.opened.start_branch
    return tr("The work is on {branch}; merging takes it to {start}.", branch=state.branch, start=start)


def sparkline(reports: Iterable[AuditReport]) -> str:
    """From 50 to 100, where scores lie. A blocked round is ✗, and one that was unavailable a dot."""
    return "".join(
        "·" if each.grade is None else "✗" if each.score is None else _SPARKS[max(0, round((each.score - 50) / 50 * 7))]
        for each in reports
    )


def _text(text: str, style: str = "", sign: Text | None = None, *, subject: str | None = None) -> ReportRow:
    return ReportRow(lambda width: wrapped(plain(text, style), width, sign), subject=subject)


def _note(note: Note) -> ReportRow:
    return ReportRow(partial(note_rows, note), note)


def _other(other: OtherRun) -> ReportRow:
    return replace(_text(f"{other.title} · {other.need}", sign=plain("! ", DOUBT)), checkout=other.checkout)


def _heading(title: str) -> ReportRow:
    return ReportRow(lambda width: [Text(), *wrapped(plain(title, f"bold {ACCENT}"), width)])


def _section(title: str, body: Iterable[ReportRow]) -> list[ReportRow]:
    found = list(body)
    return [_heading(title), *found] if found else []


def _terms(text: str) -> Iterator[ReportRow]:
    """A row for each heading and list item, so that the cursor can go through them."""
    for block in filter(None, _BLOCK_START.split(text)):
        yield ReportRow(partial(_block_rows, block))


def _block_rows(block: str, width: int) -> list[Text]:
    return [*([Text()] if block.startswith("## ") else []), *markdown_lines(block, width)]


def _situation(session: ReviewSession, hint: Hint) -> Iterator[ReportRow]:
    state = session.state
    if session.subject.turn:
        *first, last = _turn_rows(session, session.subject.turn)
        actions: tuple[str, ...] = ("paste", "reject", "subject")
    elif state is None:
        *first, last = _no_run(session)
        actions = ("verify", "audit", "subject", "runs")
    else:
        *first, last = _text(state.target.title, "bold"), *_status_rows(session, state)
        actions = ("approve", "reject", "waive", "retry", "restore", *(("undo",) if state.standing_edits else ()))
    yield from first
    # The keys share the last entry. An entry of their own would be a blank row while no key can act.
    yield replace(last, rows=lambda width: last.rows(width) + flow(filter(None, map(hint, actions)), width))
    if session.starts and not session.since:
        words = ", ".join(tr(SINCE_WORDS[since]) for since in session.starts)
        yield ReportRow(lambda width: wrapped(join([hint("since").split(" ")[0], plain(words, QUIET)]), width))


def _turn_rows(session: ReviewSession, turn: Turn) -> Iterator[ReportRow]:
    judged = session.subject.judged_turn
    yield _text(one_line(turn.prompt, 400) or tr("(no prompt)"), "bold")
    if not session.subject.is_on_disk:
        if turn.last_words:
            yield _text(f"{turn.agent}: “{turn.last_words}”")
        yield _text(" ".join(status_of(turn)), QUIET)
        yield from (_text(remark, QUIET) for remark in remarks(turn))
    elif judged:
        yield _text(tr("The files as they are now, with the verdict of turn {number}.", number=judged.number), QUIET)
    else:
        yield _text(tr("The files as they are now, which no verdict covers."), QUIET)


def _no_run(session: ReviewSession) -> Iterator[ReportRow]:
    if session.files:
        yield _text(tr("No run is behind this work. Comment on it, and copy the comments for your agent."))
    else:
        yield _text(tr("Nothing has changed since the last commit."), "bold")
        yield _text(
            tr("What you or any agent change shows here as it happens. So does whatever a run asks you to approve.")
        )


def _status_rows(session: ReviewSession, state: RunState) -> Iterator[ReportRow]:
    waiting = awaited(state)
    if state.merge_wanted and not state.merged_into and (state.closed or state.visit.approval):
        yield _text(f"… {tr('Merging into {branch}.', branch=state.opened.start_branch)}", QUIET)
    elif state.landing.pr_wanted:
        yield _text(f"… {tr('pushing {branch}', branch=state.branch)}", QUIET)
    elif state.closed and state.landing.pr_head == state.head is not None and not state.why_unmerged:
        yield from map(_text, next_steps(state))
    elif state.stage is Stage.DONE and state.can_merge and session.is_current:
        need = need_at_the_end(state)
        yield _text(need, f"bold {DOUBT}") if need else _text(tr("Approved, and not merged yet."))
        yield _text(_after_a_failed_merge(state) if state.why_unmerged else merge_text(state))
    elif state.closed:
        yield from (_text(line) for line in next_steps(state) or [next_action(state)])
    elif not session.is_current:
        yield _text(tr("This run is open in another checkout."), QUIET)
    elif state.question:
        elsewhere = waiting if waiting != session.subject.key else None
        yield _text(state.question.summary, f"bold {DOUBT}", subject=elsewhere)
        if not session.terms:
            yield from (_text(line) for line in state.question.detail.split("\n") if line.strip())
        if state.why_unmerged.startswith(state.question.summary):
            yield _text(_after_a_failed_merge(state))
    else:
        yield _text(f"… {next_action(state)}", QUIET)


def _after_a_failed_merge(state: RunState) -> str:
    kept = tr("Nothing is lost: the work is on {branch}.", branch=state.branch)
    return f"{kept} {tr('Its checkout: {folder}', folder=state.opened.root)}" if state.opened.worktree else kept


def _audit(session: ReviewSession, hint: Hint) -> Iterator[ReportRow]:
    report, state, stage = session.report, session.state, session.subject.stage
    if report is None:
        if state and stage and not session.terms:
            is_off = state.settings.agent_for("auditor") is None
            yield _text(tr("off") if is_off else tr("not audited"), QUIET, plain("○ "))
        return
    sign, style = _VERDICTS[report.verdict]
    yield _text(audit_outcome(state, report) if state else headline(report), f"bold {style}", plain(f"{sign} ", style))
    if state and stage and (why := state.documents[stage].overridden):
        yield _text(tr("dismissed: {reason}", reason=why), f"bold {DOUBT}", plain("! ", DOUBT))
    if session.report_is_stale:
        yield _text(tr("It saw an earlier version than this."), DOUBT, plain("! ", DOUBT))
    yield ReportRow(partial(_rounds, session, hint))
    if report.drift:
        alarm = join([plain(drift_warning(report.auditor), f"bold {DOUBT}"), hint("calibrate")], "  ")
        yield ReportRow(lambda width: wrapped(alarm, width, plain("! ", DOUBT)))
    if report.dimensions:
        longest = max(plain(each.name).cell_len for each in report.dimensions)
        weights = sum(each.weight for each in report.dimensions)
        yield _text(tr("Scores, and their share of the grade:"), QUIET, plain("  "))
        yield ReportRow(lambda width: [_bar(each, weights, longest, width) for each in report.dimensions])


def _rounds(session: ReviewSession, hint: Hint, width: int) -> list[Text]:
    reports = [report for report, _ in session.subject.audits]
    report, first = reports[session.round], max(0, session.round - 15)
    sparks = plain(sparkline(reports[first : first + 20]), ACCENT)
    sparks.stylize("underline bold", session.round - first, session.round - first + 1)
    facts = tr("audit {number} of {count}", number=session.round + 1, count=len(reports))
    parts = [sparks if len(reports) > 1 else Text(), plain(facts, QUIET), hint("earlier"), hint("later")]
    parts.append(plain(tr("by {agent}", agent=report.auditor), QUIET))
    return [join([plain("  "), row], "") for row in flow(filter(None, parts), width - 2)]


def _bar(dimension: DimensionScore, total_weight: float, longest: int, width: int) -> Text:
    name = plain(dimension.name)
    name.truncate(min(longest, width // 2), overflow="ellipsis", pad=True)
    cells = max(4, min(20, width - name.cell_len - 16))
    weight = f"({dimension.weight / (total_weight or 1):.0%})"
    # Only a full score fills the bar.
    full = max(0, int(cells * dimension.score / 100))
    style = GOOD if dimension.score >= 90 else DOUBT if dimension.score >= 70 else BAD
    bar = join([plain("■" * full, style), plain("·" * (cells - full), QUIET)], "")
    return join([plain(" "), name, bar, plain(f"{dimension.score:3.0f}"), plain(weight, QUIET)])


def _evidence(session: ReviewSession) -> Iterator[ReportRow]:
    judgement, attempt = session.judgement, session.subject.attempt
    if attempt:
        yield ReportRow(partial(_attempt_row, attempt))
    signs = evidence_signs(judgement) if judgement else []
    signs += mark_signs(line_marks(session.proof)) if session.subject.key == CHANGE else []
    if signs:
        yield ReportRow(partial(flow, signs))
    if judgement:
        yield from (_text(line, QUIET, plain("· ")) for line in (judgement.unavailable, *judgement.notes) if line)
    state, stage = session.state, session.subject.stage
    versions = state.documents[stage].versions if state and stage else []
    yield from (_text(line, sign=plain("✗ ", BAD)) for line in (versions[-1].problems if versions else ()))
    if attempt and attempt.sent_back and attempt.sent_back.note:
        yield _text(tr("The person sent it back: {note}", note=attempt.sent_back.note), sign=plain("» "))


def _unproven(session: ReviewSession, hint: Hint) -> Iterator[ReportRow]:
    for passage in session.named:
        note = Note("note", "", "", passage.reason, passage.first.file, passage.first.line, passage.lines[-1].line)
        place, sign = plain(passage.place), join([plain(*LINE_SIGNS[passage.first.state]), plain(" ")], "")
        yield ReportRow(partial(_answer_rows, place, sign, plain(passage.reason, QUIET)), note)
    if session.proof and (rest := len(session.proof.unproven) - line_report.count_lines(session.named)):
        more = plain(line_report.more_label(rest, len(session.named)), QUIET)
        yield ReportRow(lambda width: flow(filter(None, (more, hint("next_note"))), width))


def _attempt_row(attempt: Attempt, width: int) -> list[Text]:
    sign, style = _VERDICTS.get(attempt.verdict or "", ("●", ACCENT))
    verdict = tr(VERDICT_WORDS[attempt.verdict]) if attempt.verdict else "…"
    text = tr("Attempt {number}, by {agent}: {verdict}", number=attempt.number, agent=attempt.agent, verdict=verdict)
    return wrapped(plain(text, f"bold {style}"), width, plain(f"{sign} ", style))


def _criteria(session: ReviewSession) -> Iterator[ReportRow]:
    state, subject = session.state, session.subject
    if state and subject.key == CHANGE:
        for story in state.in_order():
            key = story_key(story.id)
            yield ReportRow(partial(_story_row, state, story), subject=key if session.find(key) else None)
            yield from _answers(story, story.last)
    elif subject.story:
        yield from _answers(subject.story, subject.attempt)


def _story_row(state: RunState, story: StoryState, width: int) -> list[Text]:
    title = plain(f"{story.id} {story.story.title}", "bold")
    rows = [spread(title, plain(status_word(state, story), QUIET), width)]
    judged = story.last.judged if story.last else None
    marks = summary_marks(judged.judgement) if judged else []
    return rows + flow([plain(f"{SIGNS[mark]} {text}", QUIET) for mark, text in marks], width)


def _answers(story: StoryState, attempt: Attempt | None) -> Iterator[ReportRow]:
    for text, met, why in answers(story, attempt):
        sign = plain("○ ", QUIET) if met is None else plain("✓ ", GOOD) if met else plain("✗ ", BAD)
        proof = plain(tr("no reviewer judged it") if met is None else " ".join(why.split())[:400], QUIET)
        cited = _CITED.match(why) if met else None
        note = cited and Note("note", "", "", text, cited[1], int(cited[2]), quote=cited[3])
        yield ReportRow(partial(_answer_rows, plain(text), sign, proof), note)


def _answer_rows(text: Text, sign: Text, proof: Text, width: int) -> list[Text]:
    return wrapped(text, width, sign) + (wrapped(proof, width, plain("  ")) if proof else [])


def _given(report: AuditReport | None) -> Iterator[ReportRow]:
    if report is None:
        return
    if report.caveat:
        yield _text(report.caveat, sign=plain("! ", DOUBT))
    for item in report.given[:_LISTED_GIVEN]:
        facts = [file_size(item.size), *([] if item.in_prompt else [tr("not in the prompt")])]
        yield _text(f"{item.name} ({', '.join(facts)})", QUIET, plain("· "))
    if len(report.given) > _LISTED_GIVEN:
        yield _text(f"… (+{len(report.given) - _LISTED_GIVEN})", QUIET)
    for path in report.unread:
        yield _text(f"{path} ({tr('its name alone, since it is not text')})", QUIET, plain("· "))
