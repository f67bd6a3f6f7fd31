"""A run's artifacts as files: a worker's text or cockpit's own evidence, between a header and a checklist."""

import re
import time
from typing import get_args

from cockpit.audit.report import as_markdown
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import CheckSummary, Verdict
from cockpit.evidence.report import summary_marks
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.project.settings import Layer
from cockpit.project.templates import render
from cockpit.runs.amendments import edit_text
from cockpit.runs.model.gates import AUDIT_NAMES, Box, checklist
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.audit_text import why_spared
from cockpit.runs.render.phrases import stage_label, status_word
from cockpit.runs.render.rejection import findings_text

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
_DEVIATION = re.compile(r"<deviation>(.{1,2000}?)</deviation>", re.DOTALL)
_STATUS_WORDS = {
    "passed": translatable("passed"),
    "failed": translatable("failed"),
    "known": translatable("fails only as it did before the change"),
    "skipped": translatable("did not run"),
    "unavailable": translatable("unavailable"),
}


def outline_name(state: RunState, stage: Stage) -> str:
    if stage is Stage.DESIGN:
        return "design"
    return "diagnosis" if state.flow is Flow.FIX else "analysis"


def archive_folder(state: RunState) -> str:
    return f"{state.settings.archive_folder}/{state.id}-{state.opened.name}"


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
        "\n".join(_box_line(state, stage, box) for box in checklist(state, stage)),
    ]
    return "\n\n".join(blocks) + "\n"


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def _box_line(state: RunState, stage: Stage, box: Box) -> str:
    overridden = state.documents[stage].overridden
    if box.mark == "spared":
        return f"- [-] {why_spared(state, stage)}"
    if box.mark == "off":
        return f"- [-] {box.label} ({tr('off')})"
    if box.mark == "overridden":
        return f"- [-] {box.label} ({tr('dismissed: {reason}', reason=one_line(overridden or ''))})"
    return f"- [{'x' if box.mark == 'ticked' else ' '}] {box.label}"


def implementation_body(project: Project, state: RunState, change: Change) -> str:
    done = [
        {
            "id": story.id,
            "title": one_line(story.story.title),
            "commit": story.commit[:10],
            "agent": story.last.agent,
            "evidence": ", ".join(text for _, text in summary_marks(story.last.judged.judgement)),
        }
        for story in state.accepted
        if story.commit and story.last and story.last.judged
    ]
    rejections = [
        f"{story.id} #{attempt.number}: {one_line(attempt.findings[0].message)}"
        for story in state.stories.values()
        for attempt in story.attempts
        if attempt.verdict is Verdict.REJECTED and attempt.findings
    ]
    problems = [*exceptions(state), *rejections]
    return render(project, "artifacts/implementation.md", stories=done, files=change.paths, problems=problems).strip()


def verification_body(project: Project, state: RunState, reading: str | None) -> str:
    """It goes to the auditor, so it names no story, agent or request."""
    assert state.verification
    checks = state.verification.judgement.checks
    layers = {layer: [_check_line(check) for check in checks if check.layer == layer] for layer in get_args(Layer)}
    return render(
        project,
        "artifacts/verification.md",
        layers=layers,
        reading=reading,
        process=_process(Git(project.root), state),
        failures=findings_text(state.failures if state.faults else ()),
        doubts=findings_text(state.failures),
        fault=state.fault,
    ).strip()


def exceptions(state: RunState) -> list[str]:
    """What was skipped, waived, cleared or overridden. The person sees it at the final review."""
    left = state.stories_with(StoryStatus.OPEN, StoryStatus.HELD, StoryStatus.SKIPPED, StoryStatus.UNVERIFIED)
    lines = [f"{story.id}: {status_word(state, story)}" for story in left]
    waived = translatable("{story}: dismissed: {what} ({why})")
    wordings = {
        "person": waived,
        "reviewer": translatable("{story}: cleared by the reviewer: {what} ({why})"),
        "cockpit": translatable("{story}: excused by cockpit: {what} ({why})"),
    }
    for story, each in state.excused():
        what = one_line(f"{each.finding.place} {each.finding.message}")
        lines.append(tr(wordings[each.by], story=story, what=what, why=one_line(each.reason)))
    for finding in state.verification.judgement.findings if state.verification else ():
        if finding.id in state.waivers:
            why = one_line(state.waivers[finding.id])
            lines.append(tr(waived, story=stage_label(Stage.VERIFY), what=one_line(finding.message), why=why))
    listed = {each.finding.id for _, each in state.excused()}
    for found in state.findings.values():
        if found.status == "dismissed" and found.is_opinion and found.content_id not in listed:
            what = one_line(f"{found.place} {found.title}")
            lines.append(tr(waived, story=found.id, what=what, why=one_line(found.reason)))
    for stage, document in state.documents.items():
        if document.overridden:
            lines.append(
                tr("{stage}: audit dismissed ({why})", stage=stage_label(stage), why=one_line(document.overridden))
            )
    lines += map(edit_text, state.standing_edits)
    return [*lines, *(tr("Deviation from the task: {text}", text=text) for text in deviations(state))]


def deviations(state: RunState) -> list[str]:
    texts = [document.body for document in state.documents.values()]
    texts += [call.reply.answer for call in state.calls if call.reply and call.called.story]
    return list(dict.fromkeys(one_line(found, 600) for text in texts for found in _DEVIATION.findall(text)))


def _check_line(check: CheckSummary) -> str:
    count = f" ({check.passed}/{check.total})" if check.total else ""
    flaky = f"; {tr('flaky: {tests}', tests=', '.join(check.flaky))}" if check.flaky else ""
    return f"`{check.name}`: {tr(_STATUS_WORDS[check.status])}{count}{flaky}"


def _process(git: Git, state: RunState) -> list[str]:
    form = "--format=%H %(trailers:key=Cockpit-Run,valueonly,separator=%x20)"
    listed = git.run("log", "--first-parent", form, f"{state.base}..{state.head}")
    commits = dict(line.partition(" ")[::2] for line in listed.split("\n") if line)
    accepted = {story.commit for story in state.accepted}
    foreign = [commit[:10] for commit, run in commits.items() if run != state.id and commit not in accepted]
    waived = sum(each.by == "person" for _, each in state.excused())
    count = sum(commit in commits or git.is_ancestor(commit, state.head or "") for commit in accepted if commit)
    total = len(state.stories)
    lines = [
        tr("Stories accepted on evidence, each with its own commit: {count} of {total}", count=count, total=total),
        tr("Findings dismissed by the person: {count}", count=waived),
    ]
    if excused := sum(each.by == "cockpit" for _, each in state.excused()):
        lines.append(tr("Findings that cockpit excused, since they follow from a send-back: {count}", count=excused))
    if foreign:
        lines.append(tr("Commits that no story's gate judged: {commits}", commits=", ".join(foreign)))
    return lines
