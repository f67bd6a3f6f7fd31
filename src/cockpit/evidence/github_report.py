"""A judgement for a GitHub Actions job: the text for its log, an annotation for each finding, and its summary."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cockpit.base.printable import printable
from cockpit.evidence.judgement import Finding, Judgement, first_lines
from cockpit.evidence.report import as_markdown, as_text
from cockpit.project.finding_kinds import Severity

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_MOST_EVIDENCE_LINES = 12


def as_workflow_log(judgement: Judgement) -> str:
    unjudged = [annotation("error", "cockpit: unavailable", judgement.unavailable)] if judgement.unavailable else []
    return "\n".join([without_commands(as_text(judgement)), *unjudged, *map(_annotation_of, judgement.findings)])


def without_commands(text: str) -> str:
    """The runner obeys `::` at the start of a line and `##[` anywhere, on both outputs.

    `stop-commands` would not do: the runner reads the two outputs in no fixed order.
    """
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def annotation(level: str, title: str, message: str, file: str | None = None, line: int | None = None) -> str:
    properties = {"title": title, "file": file, "line": file and line}
    listed = ",".join(f"{key}={_escaped(str(value), _IN_PROPERTY)}" for key, value in properties.items() if value)
    return f"::{level} {listed}::{_escaped(message, _IN_MESSAGE)}"


def add_to_job_summary(judgement: Judgement) -> None:
    """A job in a container may be unable to write it, which is no reason to lose the verdict."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with suppress(OSError), Path(path).open("a", encoding="utf-8") as summary:
            summary.write(f"{as_markdown(judgement)}\n")


def _annotation_of(finding: Finding) -> str:
    evidence = first_lines(_MOST_EVIDENCE_LINES, finding.evidence.strip("\n").split("\n"))
    message = "\n\n".join(filter(None, (finding.message, evidence, finding.suggestion)))
    level = "error" if finding.severity is Severity.FAULT else "warning"
    return annotation(level, f"cockpit: {finding.kind}", message, finding.file, finding.line)


def _escaped(text: str, escapes: dict[int, str]) -> str:
    return printable(text).replace("##[", "## [").translate(escapes)
