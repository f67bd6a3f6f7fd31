"""Put a known defect into a copy of a subject. The defects are data, in `templates/calibration.yaml`."""

import re
from pathlib import PurePosixPath
from random import Random

import yaml

from cockpit.audit.line_diff import lines_of, text_of
from cockpit.audit.report import AuditFinding
from cockpit.audit.subject import AuditSubject, is_prose
from cockpit.base.messages import language
from cockpit.base.records import Record
from cockpit.project.templates import bundled

# A quote may include this many lines around the defect. A much longer one does not show that it was found.
_SLACK_LINES = 4
_LARGE_CHARS = 100_000
_DEFINITION = re.compile(r"(?:async def|def|class|function|func|fn|pub fn|export (?:function|class|const))\s")
_HEADING = re.compile(r"#{2,6}\s")
_FENCE = re.compile(r"\s*(```|~~~)")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")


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
    small = [path for path, text in subject.files.items() if len(text) < _LARGE_CHARS]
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
