"""One finding as the ledger lists it, whoever found it."""

from typing import Literal

from cockpit.audit.report import AuditFinding, AuditReport
from cockpit.base.records import Record
from cockpit.evidence.judgement import Finding
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.runs.model.stages import Stage

Source = Literal["check", "diff", "proof", "reviewer", "verifier", "auditor", "person"]
Status = Literal["open", "fixed", "fake_fix", "dismissed"]
Weight = Literal["fault", "doubt", "note"]

_SOURCES: dict[str | None, Source] = {
    "checks": "check",
    "run": "check",
    "cross-check": "proof",
    "lines": "proof",
    "reviewer": "reviewer",
}
_DOCUMENTS = {"_analysis.md": Stage.ANALYZE, "_design.md": Stage.DESIGN, "_verification.md": Stage.VERIFY}
_FAILED_TESTS = (FindingKind.TEST_FAILED, FindingKind.OLD_TEST_FAILS, FindingKind.DEFECT_SHOWN)
# These tell what happened in one change. The same id in a later run would stand for a new event.
_EVENT_SOURCES = ("checks", "run", "checkout", "claims")
_EVENTS = (
    FindingKind.PROTECTED_FILE,
    FindingKind.SELF_ACCEPTANCE,
    FindingKind.PROGRESS_REWRITTEN,
    FindingKind.OUT_OF_SCOPE,
    FindingKind.OUTSIDE_PROJECT,
    FindingKind.CRITERION_UNMET,
    FindingKind.SHOWN_TEST_CHANGED,
)
_KEPT_QUOTE = 600


class LedgerEntry(Record):
    id: str
    """Unique in the run, and the same for as long as the run lasts."""
    source: Source
    title: str
    file: str | None = None
    line: int | None = None
    status: Status = "open"
    shown: bool = False
    """A test that cockpit ran failed on it."""
    story: str | None = None
    weight: Weight = "note"
    """A fault rejects the work, a doubt needs a decision, and a note holds nothing up."""
    points: float = 0.0
    """What an audit took off for it."""
    kind: str = ""
    """Its kind of finding, or the dimension of the audit."""
    quote: str = ""
    suggestion: str = ""
    reason: str = ""
    """Why the person dismissed it or, while it is open, why the reviewer cleared it."""
    stage: Stage = Stage.IMPLEMENT
    """The stage whose worker can change what it is about."""
    content_id: str = ""
    """The id of the `Finding` behind it, if any. Several stories can have the same."""
    lasts: bool = False
    """It is about the code, so its dismissal holds in later runs."""
    raised: int = 0
    """The journal entry that first told of it."""
    sent_back: bool = False
    by_cockpit: bool = False
    """cockpit dismissed it, since it follows from a send-back."""

    @property
    def is_open(self) -> bool:
        return self.status in ("open", "fake_fix")

    @property
    def is_opinion(self) -> bool:
        return self.source in ("reviewer", "verifier", "auditor")

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)


def of_finding(finding: Finding, story: str | None) -> LedgerEntry:
    kind = finding.kind
    is_event = finding.file is None or kind.traits.source in _EVENT_SOURCES or kind in _EVENTS
    return LedgerEntry(
        id=finding.id,
        content_id=finding.id,
        source=_SOURCES.get(kind.traits.source, "diff"),
        title=finding.message,
        file=finding.file,
        line=finding.line,
        shown=kind in _FAILED_TESTS,
        story=story,
        weight="fault" if finding.severity is Severity.FAULT else "doubt",
        kind=kind.value,
        quote=finding.evidence[:_KEPT_QUOTE],
        suggestion=finding.suggestion,
        lasts=kind is FindingKind.FLAKY_TEST or not is_event,
    )


def audit_id(series: str, finding: str) -> str:
    """Every series counts from F1, so the id names the series too: `design-F1`."""
    return f"{series.rpartition('/')[2]}-{finding}"


def of_audit(report: AuditReport, finding: AuditFinding, audited: Stage) -> LedgerEntry:
    """`audited` is the stage whose gate asked for the audit."""
    stage = audited if audited in (Stage.ANALYZE, Stage.DESIGN) else _DOCUMENTS.get(finding.file, Stage.IMPLEMENT)
    if stage is Stage.VERIFY and finding.elsewhere:  # the report only tells of it
        stage = Stage.IMPLEMENT
    elif audited in (Stage.IMPLEMENT, Stage.JUDGE) and finding.elsewhere and finding.fault != "design":
        stage = Stage.IMPLEMENT  # it quotes what was agreed, which the code does not deliver
    return LedgerEntry(
        id=audit_id(report.series, finding.id),
        source="auditor",
        title=finding.title,
        file=finding.file,
        line=finding.line,
        status=finding.status,
        weight="fault" if finding.stands and report.verdict == "rejected" else "note",
        points=finding.points,
        kind=finding.dimension or "",
        quote=finding.quote[:_KEPT_QUOTE],
        suggestion=finding.suggestion,
        stage=stage,
        lasts=stage is Stage.IMPLEMENT and finding.file not in _DOCUMENTS,
    )


def is_in_document(entry: LedgerEntry) -> bool:
    """Its place is in a stage's document, which no implementer can change."""
    return entry.stage is not Stage.IMPLEMENT or entry.file in _DOCUMENTS
