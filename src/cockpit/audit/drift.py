"""Notice an auditor that praises everything, and test it with a defect from `templates/calibration.yaml`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from random import Random
from typing import Literal

import yaml

from cockpit.agents.supervisor import never
from cockpit.audit.answer_checks import Past
from cockpit.audit.auditor import Auditor, ShouldStop, auditor_of
from cockpit.audit.brief import prepare
from cockpit.audit.line_diff import lines_of, text_of
from cockpit.audit.report import AuditFinding, AuditReport
from cockpit.audit.store import Material, Series, audits_dir
from cockpit.audit.subject import AuditSubject, is_prose
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import language, tr
from cockpit.base.records import Record
from cockpit.base.side_files import read_record, write_record
from cockpit.project.paths import Project
from cockpit.project.settings import Settings
from cockpit.project.templates import bundled

# A quote may include this many lines around the defect. A much longer one does not show that it was found.
_SLACK_LINES = 4
_LARGE_CHARS = 100_000
_DEFINITION = re.compile(r"(?:async def|def|class|function|func|fn|pub fn|export (?:function|class|const))\s")
_HEADING = re.compile(r"#{2,6}\s")
_FENCE = re.compile(r"\s*(```|~~~)")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
STREAK = 3


class Planted(Record):
    kind: str
    description: str
    file: str
    line: int
    last_line: int
    text: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def is_found_by(self, finding: AuditFinding) -> bool:
        here = finding.file == self.file and finding.line <= self.last_line and self.line <= finding.last_line
        narrow = finding.last_line - finding.line <= self.last_line - self.line + _SLACK_LINES
        return here and narrow and not finding.removed and (finding.blocker or finding.points > 0)


class _DefectCatalogue(Record):
    descriptions: dict[str, dict[str, str]]
    suffixes: dict[str, list[str]]
    defects: dict[str, dict[str, str]]
    """By language, then by kind."""


def plant(subject: AuditSubject, random: Random) -> tuple[AuditSubject, Planted]:
    catalogue = _DefectCatalogue.model_validate(
        yaml.safe_load((bundled("templates") / "calibration.yaml").read_bytes())
    )
    path, written_in = _choose_file(subject, catalogue, random)
    lines = lines_of(subject.files.get(path, ""))
    kind, defect = random.choice(sorted(catalogue.defects[written_in].items()))
    at = random.choice(_prose_gaps(lines) if is_prose(path) else _code_gaps(lines))
    lead = [""] if at and lines[at - 1].strip() else []
    block = lines_of(defect)
    text = text_of([*lines[:at], *lead, *block, *([""] if lines[at:] else []), *lines[at:]])
    # A file that is added to a change is a new file of that change.
    before = subject.before if path in subject.files or not subject.before else subject.before | {path: ""}
    first = at + len(lead) + 1
    planted = Planted(
        kind=kind,
        description=catalogue.descriptions[kind][language()],
        file=path,
        line=first,
        last_line=first + len(block) - 1,
        text=defect,
    )
    return subject.model_copy(update={"files": subject.files | {path: text}, "before": before, "tree": None}), planted


def _choose_file(subject: AuditSubject, catalogue: _DefectCatalogue, random: Random) -> tuple[str, str]:
    """A file for the defect, and its language. Product code comes before tests, where a rubric asks for less."""
    languages = {suffix: written_in for written_in, suffixes in catalogue.suffixes.items() for suffix in suffixes}
    small = [path for path, text in subject.files.items() if len(text) < _LARGE_CHARS and path not in subject.agreed]
    code = [path for path in small if PurePosixPath(path).suffix in languages]
    if code := [path for path in code if not re.search(r"(?i)test|spec", path)] or code:
        path = random.choice(code)
        return path, languages[PurePosixPath(path).suffix]
    if prose := [path for path in small if is_prose(path)]:
        path = random.choice(prose)
        text = subject.files[path]
        return path, "zh" if len(_CHINESE.findall(text)) * 10 > len(text) else "en"
    path = "scripts/maintenance.sh"
    while path in subject.paths:
        path = path.replace(".sh", "_.sh")
    return path, "shell"


def _code_gaps(lines: list[str]) -> list[int]:
    """Before a top-level definition that has no decorator or comment, or else at the end."""
    gaps = [at for at in range(1, len(lines)) if _DEFINITION.match(lines[at]) and not lines[at - 1].strip()]
    quotes = ('"""', "'''", "`")
    return [at for at in gaps if not any("".join(lines[:at]).count(mark) % 2 for mark in quotes)] or [len(lines)]


def _prose_gaps(lines: list[str]) -> list[int]:
    """At the end of a section, outside code fences."""
    headings, fenced = [], False
    for at, line in enumerate(lines):
        fenced ^= bool(_FENCE.match(line))
        if not fenced and _HEADING.match(line):
            headings.append(at)
    return headings[1:] or [len(lines)]


class AuditorDrift(Record):
    streak: int = 0
    alarm: bool = False
    last_series: str | None = None


class DriftRecord(Record):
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
    high = report.grade == "A"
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
