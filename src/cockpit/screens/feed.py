"""The checkout's run as the screens see it, live from the files. Looking writes nothing."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import lock_holder

if TYPE_CHECKING:
    from cockpit.pipeline.journal import Journal
    from cockpit.pipeline.state import RunState


class RunFeed:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.journal: Journal | None = None
        self.error: str | None = None
        """Why the journal cannot be read."""
        self.running = False

    @property
    def state(self) -> "RunState | None":
        return self.journal.state if self.journal else None

    @property
    def open_state(self) -> "RunState | None":
        return self.state if self.state and not self.state.closed else None

    def folders(self) -> list[Path]:
        return [self.project.checkout_dir, *([self.journal.folder] if self.journal else [])]

    def refresh(self) -> None:
        self.running, self.error = lock_holder(self.project) is not None, None
        if not self.project.run_pointer.exists():
            self.journal = None
            return
        # Only now: a project with no run does not pay for the pipeline's imports.
        from cockpit.pipeline.runs import current_run, current_run_id

        try:
            if self.journal and self.journal.state.id == current_run_id(self.project):
                self.journal.refresh()
            elif journal := current_run(self.project):
                self.journal = journal if journal.state else None
            else:
                self.journal = None
        except (CockpitError, OSError) as error:
            self.journal, self.error = None, str(error)

    def facts(self) -> list[str]:
        """For the top line, the least important first."""
        state = self.state
        if state is None:
            return [self.project.root.name]
        from cockpit.pipeline.papers.wording import cost, duration

        spent = list(state.spending.values())
        return [
            self.project.root.name,
            *([cost(spent)] if spent else []),
            duration(state.seconds + self.since_last_entry()),
        ]

    def since_last_entry(self) -> float:
        """Seconds of work that the journal has not heard of yet."""
        state = self.open_state
        return max(0.0, time.time() - state.ts) if state and self.running and not state.question else 0.0
