"""A run's artifacts as files: the worker's text between cockpit's header and cockpit's checklist."""

import time

from cockpit.audit.report import as_markdown
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.project.paths import ARCHIVE_DIR
from cockpit.runs.model.gates import AUDIT_NAMES, Box, checklist
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState

FILES = {
    Stage.ANALYZE: "_analysis.md",
    Stage.DESIGN: "_design.md",
    Stage.IMPLEMENT: "_implementation.md",
    Stage.VERIFY: "_verification.md",
}
_TITLES = {
    Stage.ANALYZE: translatable("Analysis"),
    Stage.DESIGN: translatable("Design"),
    Stage.IMPLEMENT: translatable("Implementation"),
    Stage.VERIFY: translatable("Verification"),
}


def outline_name(state: RunState, stage: Stage) -> str:
    if stage is Stage.DESIGN:
        return "design"
    return "diagnosis" if state.flow is Flow.FIX else "analysis"


def archive_folder(state: RunState) -> str:
    return f"{ARCHIVE_DIR}/{state.id}-{state.opened.name}"


def artifact_files(state: RunState) -> dict[str, str]:
    """By file name: the latest version of each artifact, and every audit report."""
    files = {name: artifact_text(state, stage) for stage, name in FILES.items() if state.documents[stage].versions}
    for stage, name in AUDIT_NAMES.items():
        for number, report in enumerate(state.documents[stage].audits, 1):
            files[f"_quality_audit_{name}{f'_v{number}' if number > 1 else ''}.md"] = as_markdown(report)
    return files


def artifact_text(state: RunState, stage: Stage) -> str:
    document = state.documents[stage]
    written = document.versions[-1]
    basics = [
        tr("Subject: {title}", title=one_line(state.target.title)),
        tr("Run: {run}, flow {flow}", run=state.id, flow=state.flow),
        tr("Written by {author} at {time}", author=written.author, time=local_time(written.ts)),
    ]
    if stage is Stage.ANALYZE:
        basics += [tr("Assumed: {text}", text=one_line(text, 500)) for text in state.assumptions]
    blocks = [
        f"# {tr(_TITLES[stage])}",
        f"> {tr('Version')}: v{len(document.versions)}.0",
        f"## {tr('Basics')}",
        "\n".join(f"- {line}" for line in basics),
        written.body,
        f"## {tr('Checklist')}",
        "\n".join(_box_line(box, document.overridden) for box in checklist(state, stage)),
    ]
    return "\n\n".join(blocks) + "\n"


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def _box_line(box: Box, overridden: str | None) -> str:
    if box.mark == "off":
        return f"- [-] {box.label} ({tr('off')})"
    if box.mark == "overridden":
        return f"- [-] {box.label} ({tr('overridden: {reason}', reason=one_line(overridden or ''))})"
    return f"- [{'x' if box.mark == 'ticked' else ' '}] {box.label}"
