"""The runs as the screens see them, kept up to date from the files. Reading them writes nothing.

The code of runs takes as long to import as Textual does, so it is imported only once there is a run or a queue.
"""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.hooks.status_files import last_fault
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder
from cockpit.screens.turn_feed import TurnFeed

if TYPE_CHECKING:
    from cockpit.evidence.verification import Verification
    from cockpit.runs.journal import Journal
    from cockpit.runs.model.state import RunState
    from cockpit.runs.overview import QueueView
    from cockpit.turns.standing import Need

_START_SECONDS = 10


class RunFeed:
    """The run of one checkout."""

    def __init__(self, project: Project, all_runs: "Feeds") -> None:
        self.project, self.all_runs = project, all_runs
        self.journal: Journal | None = None
        self.error: str | None = None
        """Why the journal cannot be read."""
        self._run_folder: Path | None = None
        """Watched even while its journal cannot be read, so that a mended one is seen."""
        self.starting = self.running = False
        """A runner is at work, or is on its way."""
        self.hook_fault: str | None = None
        self.verified: Verification | None = None
        """What the person last had verified here, outside a run's gates."""
        self.turns = TurnFeed(project)
        """Read only for the pane's own checkout."""
        self._chosen_view: tuple[object, bool] = (None, False)

    @property
    def state(self) -> "RunState | None":
        return self.journal.state if self.journal else None

    @property
    def open_state(self) -> "RunState | None":
        return self.state if self.state and not self.state.closed else None

    @property
    def is_queued(self) -> bool:
        """Whether the queue will start its runner."""
        state, queue = self.open_state, self.all_runs.queue
        return bool(state and queue and not (self.running or state.question) and queue.will_take_up(state))

    @property
    def has_baton(self) -> bool:
        return (self.project.harness_dir / "_baton.md").exists()

    @property
    def shows_turns(self) -> bool:
        """Whether the Run tab shows turns and not a run. The person's choice holds until a run or a turn begins."""
        if self._chosen_view[0] == self._occasion():
            return self._chosen_view[1]
        if self.project.git_dir is None or self.error or self is not self.all_runs.home:
            return False
        return self._are_turns_newest or not (self.state or self.has_baton or self.all_runs.has_several)

    def choose_view(self, *, turns: bool) -> None:
        self._chosen_view = self._occasion(), turns

    def _occasion(self) -> object:
        state = self.state
        return state and (state.id, state.question, state.closed), self._are_turns_newest and self.turns.numbers[0]

    @property
    def _are_turns_newest(self) -> bool:
        state, last = self.state, self.turns.recent[-1] if self.turns.recent else None
        if state is None or last is None:
            return last is not None
        return bool(state.closed or state.parked) and not last.run and last.began > state.opened.ts

    @property
    def needs_of_turns(self) -> "list[Need]":
        """None of those from before a run, whose gates have taken over."""
        return self.turns.needs if self._are_turns_newest else []

    def folders(self) -> list[Path]:
        turns = self.turns.folders() if self is self.all_runs.home else []
        return [self.project.checkout_dir, *filter(None, [self._run_folder]), *turns]

    def refresh(self) -> None:
        self.error, self.hook_fault = None, last_fault(self.project)
        try:
            # In this order: a runner that has just asked its question and left must not look dead.
            self.starting = self._is_starting()
            self.running = self.starting or lock_holder(self.project) is not None
            self._read_journal()
            if self is self.all_runs.home:
                self.turns.refresh()
        except (CockpitError, OSError, UnicodeError) as error:
            self.journal, self.error = None, str(error).replace(f"{self.project.root}/", "")

    def _read_journal(self) -> None:
        if not self.project.run_pointer.exists():
            self.journal = self._run_folder = None
            return
        from cockpit.runs.store import current_run, current_run_id, run_folder

        run = current_run_id(self.project)
        self._run_folder = run_folder(self.project, run) if run else None
        if self.journal and self.journal.state.id == run:
            self.journal.refresh()
        else:
            journal = current_run(self.project)
            self.journal = journal if journal and journal.state else None

    def _is_starting(self) -> bool:
        """A detached runner's log is opened for it at once; it takes the lock only when Python has loaded."""
        try:
            asked, locked = ((self.project.checkout_dir / name).stat().st_mtime for name in ("runner.log", "run.pid"))
            silent = (self.project.checkout_dir / "runner.log").stat().st_size == 0
        except OSError:
            return False
        return silent and locked <= asked and time.time() - asked < _START_SECONDS

    def needs(self) -> list[str]:
        """What awaits the person, in sentences."""
        return [*(need.text for need in self.needs_of_turns), *self.needs_of_run(), *filter(None, [self.hook_fault])]

    def needs_of_run(self) -> list[str]:
        state = self.state
        if state is None:
            return []
        if state.closed:
            from cockpit.runs.render.phrases import need_at_the_end

            return [*filter(None, [need_at_the_end(state)])]
        question, goes_on = state.question, self.running or state.awaiting or self.is_queued
        if state.parked:
            return []
        lines = [question.summary] if question else [] if goes_on else [tr("No runner is at work.")]
        for story in state.stories.values():
            if story.status == "held" and not (question and (question.topic, question.story) == ("held", story.id)):
                lines.append(f"{story.id}: {one_line(story.attempts[-1].findings[0].message)}")
        return lines

    def facts(self) -> list[str]:
        """The facts for the top line, the least important first."""
        state = self.state
        if state is None or self._are_turns_newest:
            return [self.project.name, *self.turns.facts()]
        from cockpit.runs.render.phrases import duration
        from cockpit.runs.render.run_words import known_cost

        spent = filter(None, [known_cost(state)])
        agents = self.turns.facts() if state.beside and not state.closed else []
        return [self.project.name, *spent, duration(state.seconds + self.since_last_entry()), *agents]

    def since_last_entry(self) -> float:
        """Seconds of work since the journal's last entry."""
        return self.state.uncounted_seconds(time.time()) if self.state and self.running else 0.0


class Feeds:
    """The runs of every checkout, and the queue."""

    def __init__(self, project: Project) -> None:
        self.home = RunFeed(project, self)
        """The checkout that the pane was opened in. Todo and Rules stay with it."""
        self.shown = self.home
        """The one that Run and Review show, and act on."""
        self.queue: QueueView | None = None
        self._feeds = {project: self.home}

    @property
    def have_runs(self) -> bool:
        """Whether there is a journal or a queue to read."""
        project = self.home.project
        return project.queue_file.exists() or any(each.run_pointer.exists() for each in project.checkouts())

    @property
    def with_runs(self) -> list[RunFeed]:
        """The pane's own first, and then by name: for tasks, that is the order in which they are merged."""
        found = (feed for feed in self._feeds.values() if feed.state or feed.error)
        return sorted(found, key=lambda feed: (feed is not self.home, feed.project.name))

    @property
    def listed(self) -> list[RunFeed]:
        """The feeds to switch between. Another checkout's run leaves the list once it is merged or aborted."""
        others = (feed for feed in self.with_runs if feed is not self.home)
        return [self.home, *(feed for feed in others if feed is self.shown or not _is_over(feed))]

    @property
    def has_several(self) -> bool:
        return len(self.listed) > 1 or self.queue is not None

    @property
    def needing_person(self) -> list[RunFeed]:
        return [feed for feed in self.listed if feed.needs() or feed.error]

    @property
    def running(self) -> bool:
        is_queue_live = bool(self.queue and self.queue.live)
        return is_queue_live or self.home.turns.is_verifying or any(feed.running for feed in self._feeds.values())

    def cycle_from(self, feed: RunFeed, by: int = 1) -> list[RunFeed]:
        """The listed feeds that follow `feed`, forwards or backwards, wrapping round and ending with it."""
        listed = self.listed[::by]
        after = listed.index(feed) + 1 if feed in listed else 0
        return [*listed[after:], *listed[:after]]

    def show(self, checkout: Project) -> None:
        self.refresh()
        self.shown = self._feeds.get(checkout, self.home)

    def refresh(self) -> None:
        project = self.home.project
        self._feeds = {each: self._feeds.get(each) or RunFeed(each, self) for each in project.checkouts()}
        for feed in self._feeds.values():
            feed.refresh()
        if self.shown not in self.with_runs:
            self.shown = self.home
        self.queue = None
        if project.queue_file.exists():
            from cockpit.runs.overview import queue_view

            self.queue = queue_view(project, (feed.state for feed in self.with_runs if feed.state))

    def folders(self) -> list[Path]:
        """A run that opens anywhere adds a folder to `runs`."""
        project = self.home.project
        shared = [project.state_dir / "runs", project.queue_file.parent] if project.git_dir else []
        used = [self.home, *(feed for feed in self._feeds.values() if feed.project.checkout_dir.exists())]
        return [*shared, *(folder for feed in used for folder in feed.folders())]

    def changes_for(self, feed: RunFeed, changed: set[Path]) -> set[Path]:
        """The changed paths that concern `feed`. If only other runs wrote, its screens redraw and reread nothing."""
        foreign = {folder for other in self._feeds.values() if other is not feed for folder in other.folders()}
        foreign.add(self.home.project.queue_file.parent)
        own = {path for path in changed if path.parent not in foreign}
        return own or ({feed.project.checkout_dir} if changed else set())


def _is_over(feed: RunFeed) -> bool:
    return bool(feed.state and (feed.state.stage == "ABORT" or feed.state.merged_into))
