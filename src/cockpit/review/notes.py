"""Everything that is said about some lines, in one shape: findings, doubts, waivers and comments."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from cockpit.audit.line_diff import lines_of
from cockpit.audit.report import AuditFinding, AuditReport, cost_of
from cockpit.base.agent_answers import find_quote
from cockpit.base.messages import tr
from cockpit.evidence.judgement import Finding
from cockpit.git.read_only import ReadOnlyGit
from cockpit.project.finding_kinds import Severity
from cockpit.review.diffs import FileDiff
from cockpit.review.notebook import LineQuestion, UnsentComment
from cockpit.runs.model.ledger_entry import LedgerEntry, audit_id
from cockpit.runs.model.questions import Comment
from cockpit.runs.render.ledger_text import excuse_of, origin

Kind = Literal["fake", "blocker", "fault", "doubt", "deduction", "waived", "note", "fixed", "sent", "draft", "question"]

OPEN_KINDS: tuple[Kind, ...] = ("fake", "blocker", "fault", "doubt", "deduction")


@dataclass(frozen=True)
class Note:
    kind: Kind
    id: str
    label: str
    """Its kind in words, so that no meaning rests on a colour or a sign."""
    title: str
    file: str | None = None
    line: int | None = None
    last_line: int | None = None
    removed: bool = False
    quote: str = ""
    """The lines that it is about, by which it is found again when they move."""
    evidence: str = ""
    advice: tuple[str, ...] = ()
    tree: str | None = None
    """The tree that its line numbers refer to, for a note with no quote."""
    outdated: bool = False
    """Its lines are no longer in the file."""
    finding: str | None = None
    """Its id in the run's ledger, while it is open there."""
    answer: str = ""

    @property
    def place(self) -> str:
        lines = f"{self.line}-{self.last_line}" if self.last_line not in (None, self.line) else self.line
        return ":".join(str(part) for part in (self.file, lines) if part)


def of_finding(finding: Finding, tree: str | None, excuse: str | None = None) -> Note:
    """`excuse` says who dismissed or cleared it, and why."""
    advice = [tr("Should be: {text}", text=finding.expected)] if finding.expected else []
    advice += [tr("Try: {text}", text=finding.suggestion)] if finding.suggestion else []
    is_fault = finding.severity is Severity.FAULT
    kind: Kind = "waived" if excuse else "fault" if is_fault else "doubt"
    word = tr("dismissed") if excuse else tr("fault") if is_fault else tr("possible fault")
    note = Note(kind, finding.id, word, finding.message, finding.file, finding.line)
    return replace(note, evidence=finding.evidence, advice=(excuse,) if excuse else tuple(advice), tree=tree)


def of_entry(found: LedgerEntry) -> Note:
    """For an open finding that the subject's own evidence does not hold."""
    kind: Kind = "fake" if found.status == "fake_fix" else "fault" if found.weight == "fault" else "doubt"
    advice = excuse_of(found) or (found.suggestion and tr("Try: {text}", text=found.suggestion))
    note = Note(kind, found.id, f"{origin(found)} · {found.id}", found.title, found.file, found.line)
    quotes_code = found.source == "person" or (found.is_opinion and not found.shown)
    note = replace(note, quote=found.quote) if quotes_code else replace(note, evidence=found.quote)
    return replace(note, advice=(advice,) if advice else (), finding=found.id)


def of_audit(report: AuditReport, ledger: Mapping[str, LedgerEntry], names: Mapping[str, str]) -> Iterator[Note]:
    """`names` gives the path of a file that the auditor knew by another name."""
    for finding in [*report.open_findings, *(each for each in report.findings if not each.stands)]:
        known = ledger.get(audit_id(report.series, finding.id))
        kind, label, advice = _describe(finding, known.reason if known and known.status == "dismissed" else None)
        cited = finding.fix or finding
        place = (names.get(cited.file, cited.file), cited.line, cited.last_line, cited.removed)
        name = known.id if known else finding.id
        yield Note(kind, name, f"{label} · {finding.id}", finding.title, *place, cited.quote, advice=advice)


def of_comment(comment: Comment, number: int = 0) -> Note:
    draft = comment if isinstance(comment, UnsentComment) else None
    label = " · ".join(filter(None, (tr("your comment") if draft else tr("sent back"), comment.tag)))
    place = (comment.file, comment.line or None, comment.last_line)
    note = Note("sent", f"sent-{number}", label, comment.text, *place, quote=comment.quote)
    return replace(note, kind="draft", id=draft.id, removed=draft.removed) if draft else note


def of_question(question: LineQuestion) -> Note:
    agent = question.agent
    if question.answer:
        state = tr("{agent} answers:", agent=agent)
    elif question.failure:
        state = tr("{agent} did not answer: {cause}", agent=agent, cause=question.failure)
    else:
        state = f"… {tr('waiting for {agent}', agent=agent)}"
    note = replace(of_comment(question), kind="question", label=tr("your question"))
    return replace(note, advice=(state,), answer=question.answer)


def placed(reader: ReadOnlyGit, note: Note, file: FileDiff) -> Note:
    """The note at the lines where its quote stands in this version of the file."""
    side = file.old if note.removed or file.new is None else file.new
    text = reader.text(side.blob) if side and file.sizes is None else None
    if note.line is None or text is None:
        return replace(note, outdated=note.line is not None and side is None)
    quote = note.quote
    if note.tree and (then := reader.text(f"{note.tree}:{reader.git.to_top(note.file or '')}")) not in (None, text):
        quote = "".join(lines_of(then or "")[note.line - 1 : note.line])
    lines, last = lines_of(text), note.last_line or note.line
    stays = quote.strip() in "\n".join(lines[note.line - 1 : last]) and note.line <= len(lines)
    line = note.line if stays else find_quote(text, quote, note.line)
    if line is None:
        return replace(note, outdated=True)
    return replace(note, line=line, last_line=min(last + line - note.line, len(lines)), removed=side is not file.new)


def _describe(finding: AuditFinding, waiver: str | None) -> tuple[Kind, str, tuple[str, ...]]:
    repair = (tr("To repair: {suggestion}", suggestion=finding.suggestion),) if finding.suggestion else ()
    if finding.status == "fixed":
        return "fixed", tr("fixed"), ()
    if waiver:
        return "waived", tr("dismissed"), (tr("Dismissed: {why}", why=waiver),)
    if finding.fake:
        return "fake", tr("fake fix"), (tr("Fake fix: {why}.", why=finding.why_fake), *repair)
    return "note" if finding.note else "blocker" if finding.blocker else "deduction", cost_of(finding), repair
