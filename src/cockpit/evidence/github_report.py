"""A judgement for a GitHub Actions job: the text for its log, annotations on its lines, and its summary."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cockpit.base.printable import printable
from cockpit.evidence.judgement import Finding, Judgement, first_lines
from cockpit.evidence.line_report import MOST_NAMED, most_telling, not_named_first, passages
from cockpit.evidence.report import as_markdown, as_text, repeats_lines
from cockpit.project.find_checkout import to_top
from cockpit.project.finding_kinds import Severity

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
_MOST_EVIDENCE_LINES = 12
_MOST_NOTICES = 50


def as_workflow_log(judgement: Judgement, folder: str = "", *, all_lines: bool = False) -> str:
    """`folder` is the project's, since GitHub wants an annotation's file from the repository's top."""
    unjudged = [annotation("error", "cockpit: unavailable", judgement.unavailable)] if judgement.unavailable else []
    text = without_commands(as_text(judgement, all_lines=all_lines))
    found = [_annotation_of(finding, judgement, folder) for finding in judgement.findings]
    return "\n".join([text, *unjudged, *found, *_notices(judgement, folder)])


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


def _notices(judgement: Judgement, folder: str) -> list[str]:
    """GitHub shows only the first few, so the most telling come first."""
    every = passages(judgement.proof.lines if judgement.proof else ())
    rest = (each for each in not_named_first(every) if not each.first.minor)
    listed = [*most_telling(every, MOST_NAMED), *rest][:_MOST_NOTICES]
    return [
        annotation("notice", "cockpit: unproven", each.reason, to_top(folder, each.first.file), each.first.line)
        for each in listed
    ]


def _annotation_of(finding: Finding, judgement: Judgement, folder: str) -> str:
    quoted = "" if repeats_lines(finding, judgement) else finding.evidence
    evidence = first_lines(_MOST_EVIDENCE_LINES, quoted.strip("\n").split("\n"))
    message = "\n\n".join(filter(None, (finding.message, evidence, finding.suggestion)))
    level = "error" if finding.severity is Severity.FAULT else "warning"
    return annotation(
        level, f"cockpit: {finding.kind}", message, finding.file and to_top(folder, finding.file), finding.line
    )


def _escaped(text: str, escapes: dict[int, str]) -> str:
    return printable(text).replace("##[", "## [").translate(escapes)
