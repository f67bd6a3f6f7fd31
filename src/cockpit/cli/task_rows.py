"""Tasks as lines and as JSON. It loads no click, so that `todo list` can do without."""

import gc

from cockpit.base.messages import tr
from cockpit.cli.output import show, show_json, tell
from cockpit.project.paths import Project
from cockpit.tasks.board import FLAG_LABELS, Board, count_statuses
from cockpit.tasks.index import TaskIndex
from cockpit.tasks.task import Status, Task

BOXES = {"pending": "[ ]", "done": "[x]", "abandon": "[-]"}


def show_tasks(query: str = "", status: Status | None = None, *, as_json: bool) -> None:
    board = TaskIndex(Project.find()).read()
    gc.freeze()  # all of it lives until the exit, where searching it for garbage costs a tenth of the command
    tasks = board.matching(query, status)
    if as_json:
        show_json({"tasks": [task_record(board, task) for task in tasks]}, compact=True)
    elif tasks:
        show("\n".join(task_row(board, task) for task in tasks))
    else:
        tell(tr("no task matches") if board.tasks else tr('no tasks yet; add one with `cockpit todo add "Title"`'))


def task_record(board: Board, task: Task) -> dict[str, object]:
    """The first five keys are always there; the others only where they apply."""
    children = board.children(task)
    extras = {
        "children": children and count_statuses(children),
        "evidence": task.evidence,
        "reason": task.reason,
        "problem": task.problem,
    }
    facts = {"number": task.number, "title": task.title, "status": task.status, "path": task.file}
    return {**facts, "flags": board.flags(task), **{key: value for key, value in extras.items() if value}}


def task_row(board: Board, task: Task) -> str:
    line = f"{task.name.number} {task.title}"
    if board.descendants(task) and (progress := board.progress(task))[1]:
        line += " {}/{}".format(*progress)
    if remarks := _remarks(board, task):
        line += f" ({'; '.join(remarks)})"
    return f"{'  ' * (len(task.parts) - 1)}{BOXES[task.status]} {' '.join(line.split())}"


def _remarks(board: Board, task: Task) -> list[str]:
    remarks = []
    if flags := board.flags(task):
        remarks += [task.problem if task.problem and flag == "unreadable" else tr(FLAG_LABELS[flag]) for flag in flags]
        remarks.append(task.file)
    if run := task.evidence:
        remarks.append(tr("evidence: run {run}", run=run))
    if reason := task.reason:
        remarks.append(reason)
    return remarks
