"""The run's last commit: its record and line of history, the plan marked complete, and the task moved to `done`."""

import json
from pathlib import PurePosixPath

from cockpit.base.files import write_atomic
from cockpit.plans.plan_file import mark_complete
from cockpit.project.archive import history_file, is_archived
from cockpit.project.own_writes import write_own
from cockpit.project.paths import TODO_DIR
from cockpit.runs.discarded_text import DiscardedText
from cockpit.runs.landing_contents import completes_its_target, done_task_file
from cockpit.runs.model.stages import Stage
from cockpit.runs.queue_order import task_of
from cockpit.runs.render.artifacts import archive_folder
from cockpit.runs.render.record import full_record, history_line, record_names
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import require_position
from cockpit.runs.steps.message_hook import own_commit
from cockpit.runs.steps.own_text import passing_tree, writable
from cockpit.tasks.store import TaskStore

RECORD_DIR = "record"


def archive(context: StepContext) -> None:
    """Safe to take twice, and after a send-back: each part is either written anew, or found done."""
    state, root, trees = context.state, context.project.root, context.trees
    require_position(context)
    files = _record_files(context)
    complete, path = completes_its_target(state), state.agreement.plan_path
    if complete and path and (plan := context.git.read(context.head, path)) is not None:
        files[path] = mark_complete(plan, path)
    elif complete and path and (root / path).is_file():  # git ignores it
        write_own(context.project, path, mark_complete((root / path).read_bytes(), path))
    moved = _finish_task(context) if complete and state.target.kind == "task" else []
    tree = trees.with_files(trees.overlay(context.head, trees.snapshot(), moved), files)
    if not state.skips(Stage.VERIFY):
        tree = passing_tree(context, tree, _without_own_text(context), [moved])
    require_position(context)  # the checks take a while
    commit, disk = own_commit(context, context.head, tree, "complete"), trees.snapshot()
    folder = state.settings.archive_folder
    edited = [path for path in context.git.changed_paths(context.head, disk) if not is_archived(path, folder)]
    written = context.git.compare(context.head, tree).keys() - edited
    context.checkout.replace(disk, trees.overlay(disk, tree, written), "before-archive")
    context.record_based(commit)


def _without_own_text(context: StepContext) -> str:
    """The run's head, less a plan that the designer wrote."""
    state, path = context.state, context.state.agreement.plan_path
    designed = [path] if path and state.target.kind != "plan" else []
    return context.trees.overlay(context.head, state.base or context.head, designed)


def _record_files(context: StepContext) -> dict[str, bytes]:
    """Those that are to be committed. The full record stays beside the journal."""
    state, project = context.state, context.project
    texts, discarded = full_record(project, state), DiscardedText(context.git, state)
    for name, text in texts.items():
        write_atomic(context.journal.folder / RECORD_DIR / name, text, durable=False)
    landing = {f"{archive_folder(state)}/{name}": discarded.left_out_of(texts[name]) for name in record_names(state)}
    files = {name: landing[name].encode(errors="replace") for name in writable(context, context.head, landing)}
    history = history_file(state.settings.archive_folder)
    if record_names(state) and writable(context, context.head, [history]):
        files[history] = _with_history_line(context)
    real = {name: project.behind_links(name) for name in files}  # a link stays a link
    for name in (name for name in files if real[name] is None):
        write_atomic(project.root / name, files[name])
    return {path: files[name] for name, path in real.items() if path}


def _finish_task(context: StepContext) -> list[str]:
    """The paths that the task's move touched."""
    target = context.state.target
    task = task_of(TaskStore(context.project).read(), context.state)
    if task and task.status == "pending":
        if not writable(context, context.head, [done_task_file(context.state)]):
            return []
        TaskStore(context.project).finish([task], evidence=context.state.id)
    names = {PurePosixPath(path).name for path in (target.path, task and task.file) if path}
    changed = context.git.changed_paths(context.head, context.trees.snapshot())
    return [each for each in changed if each.startswith(f"{TODO_DIR}/") and PurePosixPath(each).name in names]


def _with_history_line(context: StepContext) -> bytes:
    """In place of the one that the run may have there already."""
    name = history_file(context.state.settings.archive_folder)
    if real := context.project.behind_links(name):
        history = context.git.read(context.head, real) or b""
    else:
        history = file.read_bytes() if (file := context.project.root / name).exists() else b""
    own, line = f'"run": {json.dumps(context.state.id)}'.encode(), history_line(context.state)
    if own in history:
        return b"".join(line if own in each else each for each in history.splitlines(keepends=True))
    return history + (b"\n" if history and not history.endswith(b"\n") else b"") + line
