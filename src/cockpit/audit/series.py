"""Run a blind audit in a series, and read the series back."""

from pathlib import Path

from cockpit.agents.supervisor import never
from cockpit.audit.auditor import Auditor, ShouldStop, auditor_of
from cockpit.audit.brief import prepare
from cockpit.audit.drift import count_score
from cockpit.audit.report import AuditReport
from cockpit.audit.rubrics import Rubric
from cockpit.audit.store import Material, Series, keep, latest_reports
from cockpit.audit.subject import AuditSubject
from cockpit.base.files import locked
from cockpit.project.paths import Project
from cockpit.project.settings import Settings


def run_audit(
    project: Project,
    settings: Settings,
    subject: AuditSubject,
    rubric: Rubric,
    *,
    series: str,
    should_stop: ShouldStop = never,
    log_dir: Path | None = None,
) -> AuditReport:
    """After the first, each audit of a series is held against the last available one. Raises `Stopped`."""
    auditor_of(settings)
    kept, subject = Series(project, series), subject.anonymous(project)
    with locked(kept.folder / "lock"):
        folder = kept.next_folder()
        brief = prepare(subject, rubric, kept.past())
        report = Auditor(project, settings, brief, log_dir or folder, should_stop).hold(series)
        if report.verdict != "unavailable":
            report = report.model_copy(update={"drift": count_score(project, report)})
        keep(folder, report, Material(subject=subject, rubric=rubric))
    return report


def history(project: Project, series: str) -> list[AuditReport]:
    """Oldest first, the unavailable ones included."""
    return Series(project, series).reports()


def all_series(project: Project) -> list[str]:
    """Their names, the most recently audited last."""
    return [report.series for report in latest_reports(project)]
