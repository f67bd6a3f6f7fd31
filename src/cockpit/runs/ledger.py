"""Every finding of a run, from every source. `model/ledger_fold.py` keeps them."""

from collections.abc import Iterable

from cockpit.audit.report import AuditReport
from cockpit.base.errors import CockpitError
from cockpit.base.messages import comma_list, tr
from cockpit.evidence.judgement import Finding
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.paths import Project
from cockpit.runs.model.ledger_entry import LedgerEntry, audit_id, of_finding
from cockpit.runs.model.ledger_fold import dismissals
from cockpit.runs.model.same_finding import dismissal_of
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState

_WEIGHTS = ("fault", "doubt", "note")
_NAMED = 12


def ledger(state: RunState) -> list[LedgerEntry]:
    """In the order in which they were raised."""
    return list(state.findings.values())


def open_findings(state: RunState) -> list[LedgerEntry]:
    """The most serious first. The person's own, and doubts that the reviewer cleared, come last."""

    def rank(found: LedgerEntry) -> tuple[object, ...]:
        is_known = found.source == "person" or bool(found.reason)
        is_on_code = found.stage is Stage.IMPLEMENT
        is_defect = found.kind == FindingKind.DEFECT_REPORTED
        return _WEIGHTS.index(found.weight), not found.shown, is_known, not is_on_code, not is_defect, -found.points

    return sorted((each for each in ledger(state) if each.is_open), key=rank)


def dismissed(project: Project, state: RunState) -> list[LedgerEntry]:
    """What the person dismissed, in earlier runs and then in this one."""
    return dismissals(state)


def waivers_by_wording(state: RunState, findings: Iterable[Finding]) -> dict[str, str]:
    """By id, the reason for each of a reviewer's findings that tells a dismissed one again."""
    new = (of_finding(each, None) for each in findings if each.id not in state.findings)
    return {each.id: same.reason for each in new if (same := dismissal_of(each, dismissals(state)))}


def objections(state: RunState, report: AuditReport) -> list[LedgerEntry]:
    """What the audit holds against the work, and the person has not dismissed."""
    found = (state.findings.get(audit_id(report.series, each.id)) for each in report.open_findings)
    return [each for each in found if each and each.is_open]


def find(state: RunState, name: str) -> LedgerEntry:
    """By its id, in any case. The shorter name that an audit or a gate gave it will do, where it is clear."""
    wanted, audit = name.casefold(), state.documents[state.working_stage].audit
    named = [each for each in ledger(state) if wanted in (each.id.casefold(), each.content_id, _in_audit(each))]
    exact = [each for each in named if each.id.casefold() == wanted]
    at_hand = [each for each in named if audit and each.id == audit_id(audit.series, name.upper())]
    asked = [each for each in named if state.question and each.story and each.story == state.question.story]
    still_open = ([each for each in among if each.is_open] for among in (asked, exact, at_hand, named))
    for found in (*still_open, exact, at_hand):
        if len(found) == 1:
            return found[0]
    known = comma_list(each.id for each in open_findings(state)[:_NAMED])
    raise CockpitError(tr("no open finding `{name}`; there are: {known}", name=name, known=known))


def _in_audit(found: LedgerEntry) -> str:
    return found.id.rpartition("-")[2].casefold() if found.source == "auditor" else ""
