"""A queue's `--jobs`, as locks. Each runner takes one itself, so the limit holds whoever started that runner."""

import fcntl
from typing import IO

from cockpit.base.files import try_lock
from cockpit.project.paths import Project
from cockpit.runs.budget import queue_folder, queue_is_live, read_queue
from cockpit.runs.model.state import RunState


class QueueSlot:
    """The system frees it when its runner dies."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._held: IO[str] | None = None
        self.limit = 0
        """The queue's jobs, when `take` last failed."""

    def take(self, state: RunState) -> bool:
        """Whether the run may call an agent now: it has a slot, or it is not one of the last queue's."""
        if self._held or not (queue := read_queue(self._project)):
            return True
        is_listed = state.target.path in queue.tasks and queue_is_live(self._project)
        if not (is_listed or state.id in queue.runs):
            return True
        self.limit = queue.orders.jobs
        for number in range(self.limit):
            lock = (queue_folder(self._project) / f"slot-{number}.lock").open("a")
            if try_lock(lock, fcntl.LOCK_EX):
                self._held = lock
                return True
            lock.close()
        return False

    def release(self) -> None:
        if self._held:
            self._held.close()
            self._held = None
