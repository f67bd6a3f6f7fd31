"""Run a blind audit in a series: for a stage, or on demand for files or the uncommitted change."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from cockpit.agents.process_tree import launched_by_cockpit
from cockpit.agents.supervisor import never
from cockpit.audit import drift
from cockpit.audit.auditor import Auditor, ShouldStop, auditor_of
from cockpit.audit.brief import prepare
from cockpit.audit.dismissals import Dismissals
from cockpit.audit.drift import count_score
from cockpit.audit.report import AuditReport
from cockpit.audit.rubrics import Rubric, load_rubric
from cockpit.audit.store import Material, Series, latest_reports, save_audit
from cockpit.audit.subject import AuditSubject, is_prose, unblinds
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.git.changes import Change
from cockpit.git.trees import Trees
from cockpit.project.paths import Project
from cockpit.project.settings import Settings

_RUBRIC_BY_NAME = {
    "analysis": "analysis|分析",
    "diagnosis": "diagnosis|诊断",
    "design": "design|^prd|设计",
    "implementation": "implementation",
    "verification": "verification|验证",
}


def run_audit(
    project: Project,
    settings: Settings,
    subject: AuditSubject,
    rubric: Rubric,
    *,
    series: str,
    should_stop: ShouldStop = never,
    log_dir: Path | None = None,
    dismissals: Dismissals | None = None,
    only_news: bool = False,
) -> AuditReport:
    """After the first, each audit of a series also judges the open findings of the last. Raises `Stopped`."""
    auditor_of(settings)
    stored, subject = Series(project, series), subject.anonymous(project)
    with locked(stored.folder / "lock"):
        folder = stored.next_folder()
        brief = prepare(subject, rubric, stored.past().without(dismissals or Dismissals()), only_news=only_news)
        report = Auditor(project, settings, brief, log_dir or folder, should_stop).run(series)
        if report.verdict != "unavailable":
            report = report.model_copy(update={"drift": count_score(project, report)})
        save_audit(folder, report, Material(subject=subject, rubric=rubric))
    return report


def audit_of_the_same(project: Project, subject: AuditSubject, rubric: Rubric, series: str) -> AuditReport | None:
    """The last audit of the series, if it judged this very material and another could add nothing."""
    stored, subject = Series(project, series), subject.anonymous(project)
    material = stored.last_material()
    if material is None or material.subject.audited_texts != subject.audited_texts:
        return None
    if material.rubric.name == rubric.name and material.rubric != rubric:  # the person has edited it
        return None
    report = next(each for each in reversed(stored.reports()) if each.grade)
    if material.subject.tree != subject.tree and any(finding.about_code for finding in report.open_findings):
        return None
    is_miscited = any(finding.fake == "no_evidence" for finding in report.findings)
    is_amended = material.subject.files != subject.files
    return None if report.verdict == "rejected" and (is_miscited or is_amended) else report


def history(project: Project, series: str) -> list[AuditReport]:
    """Oldest first, the unavailable ones included."""
    return Series(project, series).reports()


def all_series(project: Project) -> list[str]:
    """Their names, the most recently audited last."""
    return [report.series for report in latest_reports(project)]


def audit_now(
    project: Project,
    settings: Settings,
    files: Sequence[str | Path] = (),
    rubric: str | None = None,
    *,
    should_stop: ShouldStop = never,
) -> AuditReport:
    """With no files, the uncommitted change. The same files and rubric again make a re-audit."""
    material, series = _gather(project, files, rubric)
    return run_audit(project, settings, material.subject, material.rubric, series=series, should_stop=should_stop)


def calibrate_now(
    project: Project,
    settings: Settings,
    files: Sequence[str | Path] = (),
    rubric: str | None = None,
    *,
    should_stop: ShouldStop = never,
) -> drift.Calibration:
    """With neither files nor a rubric, on what the auditor last saw."""
    if not files and rubric is None:
        return drift.calibrate(project, settings, should_stop=should_stop)
    return drift.calibrate_on(project, settings, _gather(project, files, rubric)[0], should_stop)


def confirm_alarm(project: Project, settings: Settings) -> bool:
    """The person confirms that the high scores were right. False if there was no alarm."""
    if launched_by_cockpit(project):
        raise CockpitError(tr("only a person can clear the drift alarm; an agent may run `audit --calibrate`"))
    auditor = auditor_of(settings)
    if not drift.alarm(project, auditor):
        return False
    drift.confirm(project, auditor)
    return True


def _gather(project: Project, files: Sequence[str | Path], rubric_name: str | None) -> tuple[Material, str]:
    if files:
        subject = AuditSubject.of_files(project, files)
        what = " ".join(sorted(subject.files))
        if subject.is_empty:
            raise CockpitError(tr("there is no text to audit"), what)
    else:
        subject, base = _working_change(project)
        what = f"{base[:12]}.."
        if subject.is_empty:
            raise CockpitError(tr("no text has changed since the last commit; name the files to audit"))
    rubric = load_rubric(project, rubric_name or (_rubric_for(subject) if files else "code"))
    # Worktrees share their records, but not their files.
    worktree = f" @{project.git_dir.name}" if project.git_dir and project.git_dir != project.common_dir else ""
    return Material(subject=subject, rubric=rubric), f"{what} ({rubric.name}){worktree}"


def _working_change(project: Project) -> tuple[AuditSubject, str]:
    trees = Trees(project)
    base = trees.git.head() or trees.git.run("mktree")
    change = Change(trees.git, base, trees.snapshot())
    return AuditSubject.of_change(change, unblinds), base


def _rubric_for(subject: AuditSubject) -> str:
    if not all(map(is_prose, subject.files)):
        return "code"
    names = [PurePosixPath(path).name.lower() for path in subject.files]
    fitting = (rubric for rubric, pattern in _RUBRIC_BY_NAME.items() if all(re.search(pattern, n) for n in names))
    return next(fitting, "document")
