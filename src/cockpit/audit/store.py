"""Every audit is kept: its report, and the texts and rubric that it judged."""

import re
from pathlib import Path

from cockpit.audit.answer_checks import Past
from cockpit.audit.report import AuditReport
from cockpit.audit.rubrics import Rubric
from cockpit.audit.subject import AuditSubject
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.records import Record, digest
from cockpit.base.side_files import DamagedFile, read_cache, read_record, write_record
from cockpit.project.paths import Project

_REPORT = "report.json"
_MATERIAL = "material.json"


class Material(Record):
    """What one audit judged."""

    subject: AuditSubject
    rubric: Rubric


def audits_dir(project: Project) -> Path:
    return project.state_dir / "audits"


class Series:
    """The audits of one thing, each in a numbered folder."""

    def __init__(self, project: Project, name: str) -> None:
        slug = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40]
        self.folder = audits_dir(project) / "series" / f"{slug}-{digest(name)[:12]}"

    def reports(self) -> list[AuditReport]:
        return [report for _, report in self._entries()]

    def next_folder(self) -> Path:
        """A new number, even if the last folder holds only the logs of an interrupted audit."""
        return self.folder / f"{max((int(each.name) for each in _numbered(self.folder)), default=0) + 1:04d}"

    def past(self) -> Past:
        rounds = self._rounds()
        if not rounds:
            return Past()
        last = rounds[max(rounds)][1]
        findings = tuple(finding for finding in last.findings if finding.status != "fixed")
        needed = {last.round, *(finding.since for finding in findings)}
        if lost := needed - rounds.keys():
            raise CockpitError(tr("round {round} of this audit is missing", round=min(lost)), self.folder)
        subjects = {number: _material(rounds[number][0]).subject for number in needed}
        ids = (int(finding.id[1:]) for _, report in rounds.values() for finding in report.findings)
        return Past(last.round, findings, subjects, max(ids, default=0))

    def last_material(self) -> Material | None:
        rounds = self._rounds()
        return _material(rounds[max(rounds)][0]) if rounds else None

    def _rounds(self) -> dict[int, tuple[Path, AuditReport]]:
        return {report.round: (folder, report) for folder, report in self._entries() if report.verdict != "unavailable"}

    def _entries(self) -> list[tuple[Path, AuditReport]]:
        files = _report_files(self.folder)
        return [(path.parent, report) for path in files if (report := read_record(path, AuditReport))]


def save_audit(folder: Path, report: AuditReport, material: Material) -> None:
    """The report is written last, so an audit that was interrupted has none and is passed over."""
    write_record(folder / _MATERIAL, material)
    write_record(folder / _REPORT, report, indent=2)


def latest_reports(project: Project) -> list[AuditReport]:
    """The last report of each series that can be read, oldest first."""
    files = [path for folder in audits_dir(project).glob("series/*") for path in _report_files(folder)[-1:]]
    files.sort(key=lambda path: path.stat().st_mtime_ns)
    return [report for path in files if (report := read_cache(path, AuditReport))]


def _material(folder: Path) -> Material:
    if not (material := read_record(folder / _MATERIAL, Material)):
        raise DamagedFile(folder)
    return material


def _numbered(folder: Path) -> list[Path]:
    return sorted((each for each in folder.glob("*") if each.name.isdecimal()), key=lambda each: int(each.name))


def _report_files(folder: Path) -> list[Path]:
    return [each / _REPORT for each in _numbered(folder) if (each / _REPORT).exists()]
