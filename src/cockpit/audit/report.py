"""The result of an audit, and its two renderings: the report for people and the feedback for the author."""

import re
from typing import Literal

from pydantic import computed_field

from cockpit.agents.exchange import Outage
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.base.records import Record

Grade = Literal["A", "B", "C", "D"]
Fault = Literal["design", "implementation", "environment"]
Status = Literal["open", "fixed", "fake_fix"]
Fake = Literal["unchanged", "comment", "description", "no_evidence"]

_FAKES: dict[Fake, str] = {
    "unchanged": translatable("the file is unchanged"),
    "comment": translatable("only comments or spacing changed"),
    "description": translatable("the text about the problem went, and nothing took its place"),
    "no_evidence": translatable("the evidence is not in what changed"),
}
_GRADES: dict[Grade, str] = {
    "A": translatable("It passes."),
    "B": translatable("It passes, with notes."),
    "C": translatable("It needs repair."),
    "D": translatable("It must be redone."),
}
_KINDS = {
    "file": translatable("a copy"),
    "diff": translatable("the change as a diff"),
    "rubric": translatable("the rubric"),
    "previous": translatable("the open findings, and what changed since"),
}


class Citation(Record):
    """A quote that cockpit found."""

    file: str
    line: int
    last_line: int
    quote: str
    removed: bool = False
    """The lines are gone, and their numbers are those of the earlier text."""

    @property
    def lines(self) -> range:
        return range(self.line, self.last_line + 1)

    @property
    def place(self) -> str:
        place = f"{self.file}:{self.line}"
        return tr("{place}, removed", place=place) if self.removed else place


class AuditFinding(Citation):
    id: str = ""
    """F1, F2 and so on: the same in every round of a series, and never used again."""
    title: str
    blocker: bool = False
    points: float = 0.0
    dimension: str | None = None
    status: Status = "open"
    note: bool = False
    """On lines that the change did not touch: it costs nothing and forces no repair."""
    fault: Fault = "implementation"
    suggestion: str = ""
    elsewhere: bool = False
    """The repair belongs in another file."""
    about_code: bool = False
    """Found in a report that is right about wrong code. It is not for the report's author."""
    since: int = 1
    """The last round in which the auditor saw it open. A fix must lie in what changed after that."""
    fix: Citation | None = None
    fake: Fake | None = None

    @property
    def stands(self) -> bool:
        return self.status != "fixed" and not self.note

    @property
    def why_fake(self) -> str:
        return tr(_FAKES[self.fake]) if self.fake else ""


class DimensionScore(Record):
    name: str
    weight: float
    score: float


class Given(Record):
    """One thing that the auditor got."""

    kind: Literal["file", "diff", "rubric", "previous"]
    name: str
    """Its path in the auditor's folder."""
    source: str | None = None
    """For a file, its path in the project."""
    size: int
    sha256: str
    in_prompt: bool = True


class AuditReport(Record):
    version: Literal[1] = 1
    series: str
    round: int
    """An audit that is unavailable uses up no round."""
    time: str
    auditor: str
    rubric: str
    verdict: Literal["accepted", "rejected", "unavailable"]
    score: float | None = None
    """None when blocked or unavailable."""
    grade: Grade | None = None
    held_down: bool = False
    """One serious finding keeps the grade below that of the score."""
    findings: tuple[AuditFinding, ...] = ()
    """Blockers, deductions and notes, and the earlier findings that this round settled."""
    settled: tuple[str, ...] = ()
    """The ids of the subject's `inherited` findings that this material puts right."""
    dimensions: tuple[DimensionScore, ...] = ()
    drift: bool = False
    given: tuple[Given, ...] = ()
    unread: tuple[str, ...] = ()
    """Changed files that are not text, of which the auditor got the names alone."""
    caveat: str | None = None
    """How the auditor may have seen more than its folder, or less than all of it."""
    refused: tuple[str, ...] = ()
    """What was wrong with each answer that cockpit refused."""
    reason: str | None = None
    """Why it is unavailable."""
    outage: Outage | None = None
    cost_usd: float | None = None
    tokens: int | None = None
    tree: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def blockers(self) -> list[AuditFinding]:
        return [finding for finding in self.open_findings if finding.blocker]

    @property
    def open_findings(self) -> list[AuditFinding]:
        """What is left to repair: fake fixes, then blockers, then by points lost."""
        found = (finding for finding in self.findings if finding.stands)
        return sorted(found, key=lambda finding: (not finding.fake, not finding.blocker, -finding.points))

    @property
    def fake_fixes(self) -> list[AuditFinding]:
        return [finding for finding in self.findings if finding.status == "fake_fix"]


def headline(report: AuditReport) -> str:
    """The outcome on one line."""
    if report.grade is None:
        return tr("The audit is unavailable: {reason}", reason=report.reason)
    if report.score is None:
        mark = tr("Grade D: a blocker was found, so there is no score.")
    else:
        mark = tr("Grade {grade}, {score:g} of 100.", grade=report.grade, score=report.score)
    if report.held_down:
        most = max((finding.points for finding in report.open_findings), default=0)
        mark += " " + tr("One finding of {points:g} points limits the grade.", points=most)
    if count := sum(finding.note for finding in report.findings):
        mark += " " + trn(
            "{count} deduction was set aside: it quotes older code.",
            "{count} deductions were set aside: they quote older code.",
            count,
        )
    if report.fake_fixes:
        return f"{mark} {tr('A fake fix fails the audit.')}"
    return f"{mark} {tr(_GRADES[report.grade])}"


def drift_warning(auditor: str) -> str:
    return tr("Possibly unreliable: {auditor} gave 90 or more three times in a row.", auditor=auditor)


def cost_of(finding: AuditFinding) -> str:
    if finding.note:
        return tr("on untouched lines")
    if finding.blocker:
        return tr("blocks the audit")
    return tr("{dimension}: {points}", dimension=finding.dimension, points=points_off(finding.points))


def points_off(points: float) -> str:
    return trn("{count:g} point off", "{count:g} points off", points)


def as_markdown(report: AuditReport) -> str:
    facts = tr(
        "Round {round}, by {auditor} with the rubric {rubric}, at {time}.",
        round=report.round,
        auditor=_code(report.auditor),
        rubric=_code(report.rubric),
        time=report.time,
    )
    blocks = ["<!-- cockpit audit 1 -->", f"# {tr('Blind audit')}", f"**{_plain(headline(report))}**", facts]
    if report.drift:
        blocks.append(f"> {_plain(drift_warning(report.auditor))}")
    real = [finding for finding in report.open_findings if not finding.fake]
    sections = {
        tr("Fake fixes"): map(_entry, report.fake_fixes),
        tr("Blockers"): (_entry(finding) for finding in real if finding.blocker),
        tr("Scores by dimension"): _table(report),
        tr("Deductions"): (_entry(finding) for finding in real if not finding.blocker),
        tr("Fixed since the last audit"): (_entry(each) for each in report.findings if each.status == "fixed"),
        tr("Notes that force no repair"): (_entry(finding) for finding in report.findings if finding.note),
        tr("Answers that cockpit refused"): (f"- {_plain(why)}" for why in report.refused),
        tr("What the auditor was given"): _given(report),
    }
    for title, entries in sections.items():
        if body := "\n".join(entries):
            blocks += [f"## {title}", body]
    if report.caveat:
        blocks.append(f"> {_plain(report.caveat)}")
    return "\n\n".join(blocks) + "\n"


def as_feedback(report: AuditReport) -> str:
    """What the author must repair; empty when nothing is open."""
    findings = [finding for finding in report.open_findings if not finding.about_code]
    if not findings:
        return ""
    rule = tr(
        "Repair the cause of each finding, wherever it is. Rewording a comment, or deleting the text that shows a "
        "problem, is a fake fix and fails the next audit: in a document, write what now holds."
    )
    return "\n\n".join([headline(report), "\n".join(map(_entry, findings)), rule]) + "\n"


def _entry(finding: AuditFinding) -> str:
    lines = [f"- **{finding.id}** {_plain(finding.title)} ({_plain(cost_of(finding))})", _cited(finding)]
    if finding.fake:
        lines.append(tr("Fake fix: {why}.", why=finding.why_fake))
    if finding.fix:
        lines.append(tr("Fixed at {evidence}", evidence=_cited(finding.fix)))
    elif finding.suggestion:
        lines.append(tr("To repair: {suggestion}", suggestion=_plain(finding.suggestion)))
    if finding.elsewhere and finding.stands:
        lines.append(tr("The repair may be in another file."))
    return "\n  - ".join(lines)


def _cited(citation: Citation) -> str:
    return f"{_code(citation.place)} {_code(citation.quote)}"


def _table(report: AuditReport) -> list[str]:
    rows = [f"| {_plain(each.name)} | {each.weight:g} | {each.score:g} |" for each in report.dimensions]
    return [tr("| Dimension | Weight | Score |"), "|---|--:|--:|", *rows] if rows else []


def _given(report: AuditReport) -> list[str]:
    lines = []
    for item in report.given:
        renamed = item.source not in (None, item.name)
        what = tr("a copy of {path}", path=_code(item.source or "")) if renamed else tr(_KINDS[item.kind])
        where = "" if item.in_prompt else f" ({tr('not in the prompt')})"
        lines.append(f"- {_code(item.name)}: {what}, {item.size} B, sha256 {item.sha256[:12]}{where}")
    return lines + [f"- {_code(path)}: {tr('its name alone, since it is not text')}" for path in report.unread]


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[<|]|(?<!\w)_", r"\\\g<0>", one_line(text, 1000))


def _code(text: str) -> str:
    line = one_line(text, 400)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    gap = " " if "`" in line else ""
    return f"{fence}{gap}{line}{gap}{fence}"
