"""Tasks as lines and as JSON. It loads no click, so that `todo list` can do without."""

import gc

from cockpit.base.messages import tr
from cockpit.cli.output import show, show_json, tell
from cockpit.project.paths import Project
from cockpit.tasks.board import FLAG_LABELS, Board, count_statuses
from cockpit.tasks.filtering import Order, TaskFilter, ordered
from cockpit.tasks.index import TaskIndex
from cockpit.tasks.labels import labels_of, shown_priority
from cockpit.tasks.task import Status, Task

BOXES = {"pending": "[ ]", "done": "[x]", "abandon": "[-]"}


def show_tasks(
    query: str = "", status: Status | None = None, *, as_json: bool, pattern: str = "", order: Order = "number"
) -> None:
    """`query` has plain words, and `pattern` is in the filter's syntax."""
    board = TaskIndex(Project.find()).read()
    gc.freeze()  # all of it lives until the exit, where searching it for garbage costs a tenth of the command
    tasks = board.matching(query, status)
    tasks = list(ordered(TaskFilter(tasks).apply(pattern) if pattern else tasks, order))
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
        "priority": task.labels.priority,
        "tags": list(task.labels.tags),
        "children": children and count_statuses(children),
        "evidence": task.evidence,
        "reason": task.reason,
        "problem": task.problem,
    }
    facts = {"number": task.number, "title": task.title, "status": task.status, "path": task.file}
    rank = {} if task.labels.rank is None else {"priority_rank": task.labels.rank}
    return {**facts, "flags": board.flags(task), **rank, **{key: value for key, value in extras.items() if value}}


def task_row(board: Board, task: Task) -> str:
    line = f"{task.name.number} {task.title}"
    if board.descendants(task) and (progress := board.progress(task))[1]:
        line += " {}/{}".format(*progress)
    if (labels := labels_of(task.text)).priority:
        line += f" [{shown_priority(labels)}]"
    for tag in labels.tags:
        line += f" #{tag}"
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
