"""Every finding of a run, from every source, as a pure function of the run's state."""

from collections.abc import Iterator

from cockpit.evidence.judgement import Finding
from cockpit.project.finding_kinds import FindingKind, Severity
from cockpit.project.paths import Project
from cockpit.runs.model.found import LedgerEntry, Source, Status
from cockpit.runs.model.state import RunState

_SOURCES: dict[str | None, Source] = {
    "checks": "check",
    "run": "check",
    "cross-check": "proof",
    "lines": "proof",
    "reviewer": "reviewer",
}
_WEIGHTS = ("fault", "doubt", "note")


def ledger(state: RunState) -> list[LedgerEntry]:
    """One entry for each id. Where two sources give the same id, the later source rules."""
    entries = (*_of_gates(state), *_of_audits(state))
    return [_with_dismissal(state, each) for each in {each.id: each for each in entries}.values()]


def open_findings(state: RunState) -> list[LedgerEntry]:
    """The most serious first."""
    found = (each for each in ledger(state) if each.is_open)
    return sorted(found, key=lambda each: (_WEIGHTS.index(each.weight), not each.shown, -each.points))


def dismissed(project: Project, state: RunState) -> list[LedgerEntry]:
    """What the person dismissed, in this run and in earlier ones."""
    return [each for each in ledger(state) if each.status == "dismissed"]


def _with_dismissal(state: RunState, entry: LedgerEntry) -> LedgerEntry:
    if entry.is_open and entry.id in state.waivers:
        return entry.model_copy(update={"status": "dismissed", "reason": state.waivers[entry.id]})
    return entry


def _of_gates(state: RunState) -> Iterator[LedgerEntry]:
    for story in state.stories.values():
        for attempt in story.attempts:
            for finding in attempt.findings:
                yield _of_finding(finding, "open" if attempt is story.last else "fixed", story.id)
    for judgement in state.verified:
        for finding in judgement.findings:
            yield _of_finding(finding, "open" if judgement is state.verified[-1] else "fixed", None)


def _of_finding(finding: Finding, status: Status, story: str | None) -> LedgerEntry:
    return LedgerEntry(
        id=finding.id,
        source=_SOURCES.get(finding.kind.traits.source, "diff"),
        title=finding.message,
        file=finding.file,
        line=finding.line,
        status=status,
        shown=finding.kind in (FindingKind.TEST_FAILED, FindingKind.OLD_TEST_FAILS),
        story=story,
        weight="fault" if finding.severity is Severity.FAULT else "doubt",
        kind=finding.kind.value,
        quote=finding.evidence,
        suggestion=finding.suggestion,
    )


def _of_audits(state: RunState) -> Iterator[LedgerEntry]:
    for report in (report for document in state.documents.values() for report in document.audits):
        for finding in report.findings:
            yield LedgerEntry(
                id=f"{report.series.rpartition('/')[2]}-{finding.id}",
                source="auditor",
                title=finding.title,
                file=finding.file,
                line=finding.line,
                status=finding.status,
                weight="fault" if finding.stands and report.verdict == "rejected" else "note",
                points=finding.points,
                kind=finding.dimension or "",
                quote=finding.quote,
                suggestion=finding.suggestion,
            )
