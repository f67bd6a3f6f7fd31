"""JUDGE: send a fault back to its stage, or ask for the review and close the run. Also the way out of FAILED."""

import json
import time
from pathlib import PurePosixPath

from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.file_kinds import HISTORY_FILE
from cockpit.plans.model import Story
from cockpit.plans.plan_file import mark_complete
from cockpit.project.own_writes import write_own
from cockpit.project.paths import ARCHIVE_DIR, TODO_DIR
from cockpit.runs.approvals import has_drift_alarm
from cockpit.runs.model import entries as e
from cockpit.runs.model.gates import is_audited
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.stages import MAX_REPAIRS, Move, Stage
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.queue_order import task_of
from cockpit.runs.render.artifacts import archive_folder, artifact_files
from cockpit.runs.render.commit_words import repair_title
from cockpit.runs.render.phrases import stage_label
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.render.summary import archived_summary
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.audit_gate import calibrate, failed_audit, series_of
from cockpit.runs.steps.branch import require_position, require_untouched, start_branch
from cockpit.runs.steps.implementing import audit_repair, repair_story
from cockpit.runs.steps.merging import fast_forward, merge_start_branch
from cockpit.runs.steps.message_hook import own_commit
from cockpit.runs.steps.persons_edits import failure_after_edit
from cockpit.runs.steps.sending_back import after_send_back, move_to, story_for_retry
from cockpit.runs.steps.verifying import check_head
from cockpit.tasks.store import TaskStore


def close(context: StepContext) -> None:
    state = context.state
    if state.head is None:
        start_branch(context)
    elif not state.visit.closing:
        if not (state.merge_wanted and merge_start_branch(context)):
            context.record(e.Closing())
    elif not _is_archived(context):
        _archive(context)
    elif state.merge_wanted:
        fast_forward(context)
    else:
        context.advance()


def _is_archived(context: StepContext) -> bool:
    path = f"{archive_folder(context.state)}/summary.md"
    if real := context.project.behind_links(path):
        return context.git.read(context.head, real) is not None
    # A link leads it out of the project, so no commit holds it.
    return (context.project.root / path).exists() and context.state.visit.archived


def _archive(context: StepContext) -> None:
    """Safe to take twice: each part is either written again as it was, or found done."""
    state, root = context.state, context.project.root
    require_position(context)
    texts = {**artifact_files(state), "summary.md": archived_summary(context.project, state)}
    files = {f"{archive_folder(state)}/{name}": mask(text).encode(errors="replace") for name, text in texts.items()}
    files[HISTORY_FILE] = _with_history_line(context)
    real = {name: context.project.behind_links(name) for name in files}  # a link stays a link
    for name in (name for name in files if real[name] is None):
        write_atomic(root / name, files[name])
    files = {path: files[name] for name, path in real.items() if path}
    complete = not state.skips(Stage.IMPLEMENT) and not state.stories_with(StoryStatus.OPEN, StoryStatus.SKIPPED)
    path = state.agreement.plan_path
    if complete and path and (plan := context.git.read(context.head, path)) is not None:
        files[path] = mark_complete(plan, path)
    elif complete and path and (root / path).is_file():  # git ignores it
        write_own(context.project, path, mark_complete((root / path).read_bytes(), path))
    moved = _finish_task(context) if complete and state.target.kind == "task" else []
    disk = context.trees.snapshot()
    tree = context.trees.with_files(context.trees.overlay(context.head, disk, moved), files)
    edited = [path for path in context.git.changed_paths(context.head, disk) if not path.startswith(f"{ARCHIVE_DIR}/")]
    context.checkout.replace(disk, context.trees.overlay(disk, tree, files.keys() - edited), "before-archive")
    context.record_based(own_commit(context, context.head, tree, "complete"))


def _finish_task(context: StepContext) -> list[str]:
    """The paths that the task's move touched."""
    target = context.state.target
    task = task_of(TaskStore(context.project).read(), context.state)
    if task and task.status == "pending":
        TaskStore(context.project).finish([task], evidence=context.state.id)
    names = {PurePosixPath(path).name for path in (target.path, task and task.file) if path}
    changed = context.git.changed_paths(context.head, context.trees.snapshot())
    return [each for each in changed if each.startswith(f"{TODO_DIR}/") and PurePosixPath(each).name in names]


def _with_history_line(context: StepContext) -> bytes:
    file, line = context.project.root / HISTORY_FILE, _history_line(context.state)
    if real := context.project.behind_links(HISTORY_FILE):
        history = context.git.read(context.head, real) or b""
    else:
        history = (file.read_bytes() if file.exists() else b"").removesuffix(line)
    return history + (b"\n" if history and not history.endswith(b"\n") else b"") + line


def _history_line(state: RunState) -> bytes:
    audit = state.documents[Stage.JUDGE].audit
    line = {
        "version": 1,
        "run": state.id,
        "date": time.strftime("%Y-%m-%d", time.localtime(state.ts)),
        "title": mask(state.target.title),
        "flow": state.flow.value,
        "stories": [story.id for story in state.accepted],
        "score": audit.score if audit else None,
        "reviewed": state.reviewed,
        "folder": archive_folder(state),
    }
    return json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"


def judge(context: StepContext) -> None:
    state, visit = context.state, context.state.visit
    if visit.closing or state.skips(Stage.JUDGE):
        close(context)
        return
    require_untouched(context)
    if visit.sent_back:
        context.record(after_send_back(state, visit.sent_back))
    elif state.next_story() or (not state.partial and state.stories_with(StoryStatus.OPEN, StoryStatus.SKIPPED)):
        context.record(e.Moved(move=Move.REIMPLEMENT, by_person=True))
    elif state.verification is None or state.verification.commit != state.head:
        check_head(context) if visit.edited else context.record(e.Moved(move=Move.REVERIFY))
    elif visit.edited and (failures := state.faults or state.failures):
        raise NeedsPerson(Topic.DOUBT, failure_after_edit(failures[0].message))
    elif (shown := state.shown_defects(None)) and state.repairs[Stage.JUDGE] >= MAX_REPAIRS:
        summary = tr("After two repairs, the verifier shows a defect: {what}", what=one_line(shown[0].finding.message))
        raise NeedsPerson(Topic.DOUBT, summary, findings_text(state.failures))
    elif state.faults:
        criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.message) for each in state.faults]
        title = tr("Repair what the verifier showed") if shown else tr("Make the checks pass")
        title = repair_title([each.message for each in state.faults], title)
        story = repair_story(state, title, findings_text(state.faults), criteria)
        _route(context, state.fault.fault if state.fault else "implementation", story)
    elif doubts := state.failures:
        summary = tr("The final checks found a possible fault: {first}", first=one_line(doubts[0].message))
        raise NeedsPerson(Topic.DOUBT, summary, findings_text(doubts))
    elif report := failed_audit(context):
        faults = {each.fault for each in report.open_findings}
        fault = "design" if "design" in faults else "environment" if faults == {"environment"} else "implementation"
        _route(context, fault, audit_repair(state, report))
    elif visit.approval:
        close(context)
    elif context.options.unattended and visit.calibrated is None and (series := alarmed_series(context)):
        calibrate(context, series)
    else:
        raise NeedsPerson(Topic.REVIEW, tr("The change awaits your review."))


def leave_failed(context: StepContext) -> None:
    state, retried = context.state, context.state.visit.retried
    if state.visit.sent_back:
        context.record(after_send_back(state, state.visit.sent_back))
        return
    if retried is None:
        summary = tr("{stage} still fails after two repairs.", stage=stage_label(state.failed_at or state.stage))
        way = tr("If the code is at fault, send it back with a note: that goes to an implementer.")
        detail = [way if state.failed_at is Stage.VERIFY else "", state.visit.feedback.strip()]
        raise NeedsPerson(Topic.FAILED, summary, "\n\n".join(filter(None, detail)))
    wanted = retried.stage or state.working_stage
    story = story_for_retry(state, retried.note) if retried.stage is Stage.IMPLEMENT else None
    feedback = "" if wanted is state.failed_at else state.visit.feedback
    context.record(e.Moved(move=move_to(state, wanted), feedback=feedback, by_person=True, story=story))


def alarmed_series(context: StepContext) -> str | None:
    """With a drift alarm: the run's last audit series, in which the calibration plants its defect."""
    state = context.state
    if not has_drift_alarm(context.project, state):
        return None
    audited = [stage for stage, document in state.documents.items() if document.audits and is_audited(state, stage)]
    return series_of(context, audited[-1]) if audited else None


def _route(context: StepContext, fault: str, story: Story) -> None:
    if fault == "environment":
        cause = context.state.fault.reason if context.state.fault else story.criteria[0].text
        context.record(e.Moved(move=Move.REVERIFY))
        summary = tr("The environment is at fault: {cause}", cause=one_line(cause))
        raise NeedsPerson(Topic.UNAVAILABLE, summary, story.body)
    if fault == "design" and not context.state.skips(Stage.DESIGN):
        context.repair(Move.REDESIGN, story.body)
    else:
        context.repair(Move.REIMPLEMENT, story.body, story)
