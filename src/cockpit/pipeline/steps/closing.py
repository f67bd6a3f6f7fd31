"""From the last approval to DONE: the plan marked complete, the archive, the task and the merge."""

import json
import time
from pathlib import PurePosixPath

from cockpit.evidence.file_kinds import HISTORY_FILE as HISTORY_FILE
from cockpit.pipeline import entries as e
from cockpit.pipeline.papers.artifacts import archive_folder, artifact_files
from cockpit.pipeline.papers.summary import outcome_lines
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import RunState, Standing
from cockpit.pipeline.steps.branch import require_position, start_branch
from cockpit.pipeline.steps.merging import catch_up, fast_forward
from cockpit.pipeline.work import changed_paths
from cockpit.pipeline.workshop import Workshop
from cockpit.plans.marks import mark_complete
from cockpit.text.printable import one_line
from cockpit.text.secrets import mask
from cockpit.todos.store import TaskStore, finish
from cockpit.workspace.files import write_atomic
from cockpit.workspace.own_writes import write_own
from cockpit.workspace.project import ARCHIVE_DIR, TODO_DIR


def close(shop: Workshop) -> None:
    state = shop.state
    if state.head is None:
        start_branch(shop)
    elif not state.visit.closing:
        if not (state.merge_wanted and catch_up(shop)):
            shop.record(e.Closing())
    elif not _is_archived(shop):
        _archive(shop)
    elif state.merge_wanted:
        fast_forward(shop)
    else:
        shop.advance()


def _is_archived(shop: Workshop) -> bool:
    path = f"{archive_folder(shop.state)}/summary.md"
    if real := shop.project.behind_links(path):
        return shop.git.read(shop.head, real) is not None
    # A link leads it out of the project, so no commit holds it.
    return (shop.project.root / path).exists() and shop.state.visit.archived


def _archive(shop: Workshop) -> None:
    """Safe to take twice: each part is either written again as it was, or found done."""
    state, root = shop.state, shop.project.root
    require_position(shop)
    summary = "\n".join([f"# {one_line(state.target.title)}", "", *outcome_lines(shop.project, state), ""])
    texts = {**artifact_files(state), "summary.md": summary}
    files = {f"{archive_folder(state)}/{name}": mask(text).encode(errors="replace") for name, text in texts.items()}
    files[HISTORY_FILE] = _with_history_line(shop)
    real = {name: shop.project.behind_links(name) for name in files}  # a link stays a link
    for name in (name for name in files if real[name] is None):
        write_atomic(root / name, files[name])
    files = {path: files[name] for name, path in real.items() if path}
    complete = not state.skips(Stage.IMPLEMENT) and not state.standing(Standing.OPEN, Standing.SKIPPED)
    path = state.agreement.plan_path
    if complete and path and (plan := shop.git.read(shop.head, path)) is not None:
        files[path] = mark_complete(plan, path)
    elif complete and path and (root / path).is_file():  # git ignores it
        write_own(shop.project, path, mark_complete((root / path).read_bytes(), path))
    moved = _finish_task(shop) if complete and state.target.kind == "task" else []
    disk = shop.trees.snapshot()
    tree = shop.trees.with_files(shop.trees.overlay(shop.head, disk, moved), files)
    edited = [path for path in changed_paths(shop.git, shop.head, disk) if not path.startswith(f"{ARCHIVE_DIR}/")]
    shop.work.replace(
        disk, shop.trees.overlay(disk, tree, [name for name in files if name not in edited]), "before-archive"
    )
    commit = shop.work.own_commit(shop.head, tree, f"chore: complete {state.opened.name}")
    shop.record(e.Based(commit=commit, expected=shop.git.tree_of(commit)))


def _finish_task(shop: Workshop) -> list[str]:
    """The paths that the task's move touched."""
    target = shop.state.target
    tasks = TaskStore(shop.project).read().tasks
    namesakes = [task for task in tasks if task.title == target.title]  # it may have been renumbered since
    task = next((task for task in tasks if task.file == target.path), namesakes[0] if len(namesakes) == 1 else None)
    if task and task.status == "pending":
        finish(shop.project, task, evidence=shop.state.id)
    names = {PurePosixPath(path).name for path in (target.path, task and task.file) if path}
    changed = changed_paths(shop.git, shop.head, shop.trees.snapshot())
    return [each for each in changed if each.startswith(f"{TODO_DIR}/") and PurePosixPath(each).name in names]


def _with_history_line(shop: Workshop) -> bytes:
    file, line = shop.project.root / HISTORY_FILE, _history_line(shop.state)
    if real := shop.project.behind_links(HISTORY_FILE):
        history = shop.git.read(shop.head, real) or b""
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
        "stories": [story.id for story in state.standing(Standing.ACCEPTED)],
        "score": audit.score if audit else None,
        "reviewed": state.reviewed,
        "folder": archive_folder(state),
    }
    return json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"
