"""What a stage's audit judges, and whether the change is too small for an audit of its own at that stage."""

import re
from pathlib import PurePosixPath

from cockpit.audit.subject import AuditSubject, instructs_agents
from cockpit.base.markdown import sections
from cockpit.base.secrets import mask
from cockpit.evidence.file_kinds import FileKind, FileKinds
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.languages import is_understood
from cockpit.project.archive import is_archived
from cockpit.project.paths import PROGRESS_FILE, Project
from cockpit.runs.amendments import amended, amendments
from cockpit.runs.checkout import is_process_file
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.amendment import Amendment
from cockpit.runs.model.audits import CODE_STAGES, last_graded
from cockpit.runs.model.entries import WhySpared
from cockpit.runs.model.gates import is_audited
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.required_sections import find_section, outline

SMALL_CHANGE_LINES = 40
"""Written and removed, tests included."""

_AMENDMENTS_FILE = "_amendments.md"
_RUBRICS = {
    Stage.ANALYZE: "analysis",
    Stage.DESIGN: "design",
    Stage.IMPLEMENT: "implementation",
    Stage.VERIFY: "verification",
    Stage.JUDGE: "judgement",
}
_FILE_NAME = re.compile(r"[\w./-]{1,200}\.[A-Za-z]\w{0,9}", re.ASCII)


def rubric_name(state: RunState) -> str:
    return "diagnosis" if state.stage is Stage.ANALYZE and state.flow is Flow.FIX else _RUBRICS[state.stage]


def subject_of(git: Git, state: RunState) -> AuditSubject:
    """Only what an agent wrote is under audit."""
    if state.stage in CODE_STAGES:
        change = _change_since(git, state, state.base).with_agreed(_agreed_document(state))
        shown = (each.defect for each in state.defects.values() if each.defect.is_shown and not each.is_taken_out)
        tests = {each.tried.test.path for each in shown if each.tried}
        return change.model_copy(update={"kept_tests": tuple(sorted(tests & change.files.keys()))})
    written = state.documents[state.stage].versions[-1]
    if state.stage is Stage.VERIFY:
        reading = AuditSubject.of_texts({FILES[Stage.VERIFY]: written.agents_part or written.body})
        return reading.model_copy(update={"is_report": True, "tree": git.tree_of(state.head or "HEAD")})
    texts = {FILES[state.stage]: written.body} | ({"plan.md": written.plan_text} if written.plan_text else {})
    subject = AuditSubject.of_texts(texts).with_agreed({_AMENDMENTS_FILE: mask(amended("", _said(state)))})
    on_analysis = (each for each in open_findings(state) if each.source == "auditor" and each.stage is Stage.ANALYZE)
    inherited = {each.id: each.title for each in on_analysis} if state.stage is Stage.DESIGN else {}
    return subject.model_copy(update={"inherited": inherited})


def why_left_to_judge(project: Project, git: Git, state: RunState) -> WhySpared | None:
    """A small change gets one audit, at JUDGE. So does a small round of work on a change that has had its audits."""
    stage, last = state.stage, last_graded(state, state.stage)
    if not is_audited(state, Stage.JUDGE):
        return None
    if stage is Stage.ANALYZE:
        return "small_fix" if state.flow is Flow.FIX and not last and _foresees_a_small_fix(project, state) else None
    if stage not in (Stage.IMPLEMENT, Stage.VERIFY):
        return None
    # A stage that its own audit sent back has to pass that audit, and only an audit of a report closes its findings.
    is_unsettled = last and (last.open_findings if stage is Stage.VERIFY else last.verdict == "rejected")
    if is_unsettled and last in state.documents[stage].audits:
        return None
    since = last.tree if last and last.tree and git.resolve(last.tree, "tree") else state.base
    return "small_change" if _is_small(_change_since(git, state, since)) else None


def _change_since(git: Git, state: RunState, start: str | None) -> AuditSubject:
    """Without the plan, the task and the log, which would reveal the request and the author."""

    def is_revealing(path: str) -> bool:
        is_record = path in (PROGRESS_FILE, state.agreement.plan_path) or is_archived(
            path, state.settings.archive_folder
        )
        return is_record or is_process_file(path, state.target) or instructs_agents(path)

    head = state.head or "HEAD"
    return AuditSubject.of_change(Change(git, git.tree_of(start or head), git.tree_of(head)), is_revealing)


def _is_small(change: AuditSubject) -> bool:
    lines = 0
    for revision in filter(None, map(change.revision, change.paths)):
        lines += len(revision.added) + len(revision.removed)
        if lines > SMALL_CHANGE_LINES:
            return False
    return True


def _foresees_a_small_fix(project: Project, state: RunState) -> bool:
    """The diagnosis has a section on the fix, which names at most one file of product code."""
    part = next((each for each in outline(project, "diagnosis") if "fix" in each.names), None)
    section = part and find_section(part, sections(state.documents[Stage.ANALYZE].body))
    if not section:
        return False
    kinds = FileKinds(state.settings)
    named = (name for name in _FILE_NAME.findall(section.body) if "/" in name or is_understood(name))
    return len({PurePosixPath(name).name for name in named if kinds.of(name) is FileKind.SOURCE}) <= 1


def _agreed_document(state: RunState) -> dict[str, str]:
    """The design or the diagnosis, as amended. With neither, the person's word alone."""
    stage = Stage.ANALYZE if state.flow is Flow.FIX else Stage.DESIGN
    return {FILES[stage]: mask(amended(state.documents[stage].body, _said(state)))}


def _said(state: RunState) -> list[Amendment]:
    """Without the answer to which agent goes first, since that names the author."""
    choices = tuple(f"→ {name}" for name in state.settings.agents)
    return [each for each in amendments(state) if not each.text.endswith(choices)]
