"""Notice an auditor that praises everything, and test it with a planted defect."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Literal

from cockpit.agents.supervisor import never
from cockpit.audit.answer_checks import Past
from cockpit.audit.auditor import Auditor, ShouldStop, auditor_of
from cockpit.audit.brief import prepare
from cockpit.audit.planted_defects import Planted, plant
from cockpit.audit.report import AuditReport
from cockpit.audit.rubrics import TOP_SCORE
from cockpit.audit.store import Material, Series, audits_dir
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.base.records import Record
from cockpit.base.side_files import read_record, write_record
from cockpit.project.paths import Project
from cockpit.project.settings import Settings

STREAK = 3


class AuditorDrift(Record):
    streak: int = 0
    alarm: bool = False
    last_series: str | None = None


class DriftRecord(Record):
    version: Literal[1] = 1
    auditors: dict[str, AuditorDrift] = {}


class Calibration(Record):
    version: Literal[1] = 1
    passed: bool
    unavailable: str | None = None
    """Why it could not be decided."""
    planted: Planted
    report: AuditReport
    """The audit of the copy. It belongs to no series and counts towards no streak."""

    @property
    def summary(self) -> str:
        if self.unavailable:
            return tr("The calibration is unavailable: {reason}", reason=self.unavailable)
        values = {"auditor": self.report.auditor, "defect": self.planted.description, "place": self.planted.place}
        if self.passed:
            return tr("{auditor} found the planted defect: {defect} ({place}).", **values)
        return tr("{auditor} missed the planted defect: {defect} ({place}).", **values)


def alarm(project: Project, auditor: str) -> bool:
    """Once raised it stays, whatever later audits score, until a confirmation or a passed calibration."""
    return _drift_of(project, auditor).alarm


def confirm(project: Project, auditor: str) -> None:
    """Clear the alarm and the streak. The caller makes sure that a person asked."""
    with _editing(project) as auditors:
        auditors[auditor] = AuditorDrift(last_series=auditors.get(auditor, AuditorDrift()).last_series)


def count_score(project: Project, report: AuditReport) -> bool:
    """Add an audit to its auditor's streak. True if it is a high score under the alarm."""
    high = report.score is not None and report.score >= TOP_SCORE
    with _editing(project) as auditors:
        before = auditors.get(report.auditor, AuditorDrift())
        streak = before.streak + 1 if high else 0
        raised = before.alarm or streak >= STREAK
        auditors[report.auditor] = AuditorDrift(streak=streak, alarm=raised, last_series=report.series)
    return high and raised


def calibrate(
    project: Project, settings: Settings, *, series: str | None = None, should_stop: ShouldStop = never
) -> Calibration:
    """Plant a defect in a copy of what `series` last audited; by default, of what the auditor last saw."""
    auditor = auditor_of(settings)
    series = series or _drift_of(project, auditor).last_series
    material = Series(project, series).last_material() if series else None
    if material is None:
        raise CockpitError(tr("there is no audit to calibrate on; audit something first, or name files"))
    return calibrate_on(project, settings, material, should_stop)


def calibrate_on(project: Project, settings: Settings, material: Material, should_stop: ShouldStop) -> Calibration:
    copy, planted = plant(material.subject.anonymous(project), Random())
    folder = audits_dir(project) / "calibrations" / datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
    report = Auditor(project, settings, prepare(copy, material.rubric, Past()), folder, should_stop).run("calibration")
    passed = any(map(planted.is_found_by, report.findings))
    result = Calibration(passed=passed, unavailable=report.reason, planted=planted, report=report)
    write_record(folder / "calibration.json", result, indent=2)
    if passed:
        confirm(project, report.auditor)
    return result


def _drift_of(project: Project, auditor: str) -> AuditorDrift:
    return _read(project).auditors.get(auditor, AuditorDrift())


@contextmanager
def _editing(project: Project) -> Iterator[dict[str, AuditorDrift]]:
    with locked(_path(project).with_suffix(".lock")):
        auditors = dict(_read(project).auditors)
        yield auditors
        write_record(_path(project), DriftRecord(auditors=auditors), indent=2)


def _read(project: Project) -> DriftRecord:
    return read_record(_path(project), DriftRecord) or DriftRecord()


def _path(project: Project) -> Path:
    return audits_dir(project) / "drift.json"
