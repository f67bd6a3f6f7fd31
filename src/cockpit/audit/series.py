"""Run a blind audit in a series, and read the series back."""

from pathlib import Path

from cockpit.agents.supervisor import never
from cockpit.audit.auditor import Auditor, ShouldStop, auditor_of
from cockpit.audit.brief import prepare
from cockpit.audit.drift import count_score
from cockpit.audit.report import AuditReport
from cockpit.audit.rubrics import Rubric
from cockpit.audit.store import Material, Series, latest_reports, save_audit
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
    """After the first, each audit of a series also judges the open findings of the last. Raises `Stopped`."""
    auditor_of(settings)
    stored, subject = Series(project, series), subject.anonymous(project)
    with locked(stored.folder / "lock"):
        folder = stored.next_folder()
        brief = prepare(subject, rubric, stored.past())
        report = Auditor(project, settings, brief, log_dir or folder, should_stop).run(series)
        if report.verdict != "unavailable":
            report = report.model_copy(update={"drift": count_score(project, report)})
        save_audit(folder, report, Material(subject=subject, rubric=rubric))
    return report


def history(project: Project, series: str) -> list[AuditReport]:
    """Oldest first, the unavailable ones included."""
    return Series(project, series).reports()


def all_series(project: Project) -> list[str]:
    """Their names, the most recently audited last."""
    return [report.series for report in latest_reports(project)]
