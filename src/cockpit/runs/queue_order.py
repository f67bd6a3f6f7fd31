"""Which tasks a queue takes, which have a run already, and what each builds on."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.runs.branch_history import is_merged
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.store import all_run_ids, open_journal
from cockpit.tasks.board import Board
from cockpit.tasks.store import TaskStore
from cockpit.tasks.task import Task

_INDEPENDENT = re.compile(r"(?i)[\W_]*(?:independent|独立任?务?)[\W_]*?(?::[\W_]*(?:true|yes|是)\b.*)?")


def is_independent(task: Task) -> bool:
    """A line such as `Independent: yes`, in the front matter or the text."""
    return _says_independent(task.text)


@lru_cache(maxsize=4096)  # each task is asked once for every later sibling
def _says_independent(text: str) -> bool:
    return any(map(_INDEPENDENT.fullmatch, unicodedata.normalize("NFKC", text).splitlines()))


def leaves(project: Project, chosen: Sequence[Task] | None = None) -> list[Task]:
    """The pending tasks with no children, in number order; of `chosen`, those and the ones below them."""
    board = TaskStore(project).read()
    wanted = None if chosen is None else {each.file for task in chosen for each in (task, *board.descendants(task))}
    pending = (task for task in board.tasks if task.status == "pending" and (wanted is None or task.file in wanted))
    return [task for task in pending if not (task.parts and board.descendants(task))]


def named_tasks(project: Project, names: Sequence[str]) -> list[Task]:
    board = TaskStore(project).read()
    if unknown := [name for name in names if board.find(name) is None]:
        raise CockpitError(tr("no task has the number {number}; `cockpit todo list` shows them", number=unknown[0]))
    return [task for name in names if (task := board.find(name))]


def earlier_siblings(task: Task, among: Iterable[Task]) -> list[Task]:
    """The sibling tasks that it builds on, in order."""
    if not task.parts or is_independent(task):
        return []
    siblings = (each for each in among if each.parts and each.parts[:-1] == task.parts[:-1])
    before = {each.file: each for each in siblings if (each.parts, each.file) < (task.parts, task.file)}
    return sorted((each for each in before.values() if not is_independent(each)), key=lambda each: each.parts)


def every_run(project: Project) -> Iterator[RunState]:
    """Oldest first, including those whose checkout has had other runs since."""
    for run in all_run_ids(project):
        try:
            yield open_journal(project, run).state
        except CockpitError:
            continue  # `cockpit runs` reports it while it is a checkout's own


def checkout_of(project: Project, state: RunState) -> Project | None:
    """git must know it: a runner that writes its log can make a deleted folder again."""
    return next((each for each in project.checkouts() if str(each.root) == state.opened.root), None)


def is_unmerged(project: Project, state: RunState) -> bool:
    """The person has thrown away an open run whose folder is gone, and a finished one whose branch is."""
    if not state.closed:
        return checkout_of(project, state) is not None
    if state.stage is not Stage.DONE or state.merged_into:
        return False
    return Git(project.root).tip(state.branch) is not None and not is_merged(project, state)


def unmerged_runs(project: Project) -> list[tuple[Task, RunState]]:
    """The unmerged runs of the tasks that are still pending."""
    board = TaskStore(project).read()
    runs = ((task_of(board, state), state) for state in every_run(project))
    return [(task, state) for task, state in runs if task and task.status == "pending" and is_unmerged(project, state)]


def task_of(board: Board, state: RunState) -> Task | None:
    """It may have been renamed or renumbered since, and its path or its number may be another's by now."""
    target = state.target
    if target.kind != "task" or not target.path:
        return None
    there = board.at(target.path)
    if there and there.text == target.text:
        return there
    same = [task for task in board.tasks if task.text == target.text]
    same = same or [task for task in board.tasks if task.title == target.title]
    return same[0] if len(same) == 1 else board.trace(target.path, target.text)
