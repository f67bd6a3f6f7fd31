"""Start a run, go on with one, and start or stop the queue."""

from collections.abc import Sequence
from enum import Enum, auto

from cockpit.actions.availability import require
from cockpit.actions.beside import require_beside
from cockpit.project.paths import Project
from cockpit.runs import queue
from cockpit.runs.budget import Orders
from cockpit.runs.model.entries import Opened
from cockpit.runs.opening import OpenAlready, opening_for, require_commit
from cockpit.runs.queue_order import leaves
from cockpit.runs.store import require_run
from cockpit.runs.targets import find_target
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree
from cockpit.tasks.task import Task


class Place(Enum):
    """Where a run's agents work."""

    CHECKOUT = auto()
    WORKTREE = auto()
    BESIDE = auto()


def prepare_start(project: Project, words: str | None, place: Place, orders: Orders) -> tuple[Project, Opened | None]:
    """The checkout for a runner, and the run to open there; None to go on with the one that it has.

    `words` name a plan or a task, or are a sentence. Raises `OpenAlready` if another checkout has a run of them.
    """
    _require_orders(project, orders)
    if place is Place.WORKTREE and words:
        try:
            return prepare_in_worktree(project, find_target(project, words), orders.flow, orders.agent)
        except OpenAlready as refusal:
            return refusal.checkout, None
    opened = opening_for(project, words, orders.flow, orders.agent, beside=place is Place.BESIDE)
    if opened is None and place is Place.BESIDE:
        require_beside(require_run(project).state)
    return project, opened


def prepare_queue(project: Project, tasks: Sequence[Task] | None, orders: Orders) -> queue.Queue:
    """A parent stands for the tasks below it, and None for every pending task."""
    _require_orders(project, orders)
    return queue.Queue(project, leaves(project, tasks), orders)


def stop_queue(project: Project) -> None:
    require("runs --stop-queue", project)
    queue.stop_queue(project)


def _require_orders(project: Project, orders: Orders) -> None:
    require_commit(project)
    require("run --yes" if orders.unattended else "run", project)
