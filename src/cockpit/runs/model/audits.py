"""Which audit stands for a stage, read from the journal alone."""

from cockpit.audit.report import AuditReport
from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import Document, RunState

CODE_STAGES = (Stage.IMPLEMENT, Stage.JUDGE)
"""Both judge the change, so their audits are rounds of one series."""


def last_graded(state: RunState, stage: Stage) -> AuditReport | None:
    """The last audit of the stage's material, whichever stage asked for it."""
    stages = CODE_STAGES if stage in CODE_STAGES else (stage,)
    reports = [report for each in stages for report in state.documents[each].audits if report.grade]
    if len({report.series for report in reports}) > 1:  # released versions kept a series for each stage
        return max(reports, key=lambda report: report.time)
    return max(reports, key=lambda report: report.round, default=None)


def standing_audit(document: Document) -> AuditReport | None:
    """The audit to show for a stage. One that was spared has no grade, unless its material has had one."""
    return document.audit if document.spared or not document.audits else document.audits[-1]


def spared(entry: e.AuditSpared, state: RunState) -> None:
    """Unchanged material keeps the audit that it has had, and the person's override of it at an earlier stage."""
    document = state.documents[entry.stage]
    document.spared = entry.why
    if entry.why == "unchanged":
        document.audit, earlier = last_graded(state, entry.stage), state.documents[Stage.IMPLEMENT]
        if entry.stage is Stage.JUDGE and earlier.audit == document.audit:
            document.overridden = earlier.overridden
