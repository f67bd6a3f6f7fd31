"""Run many tasks, each in its own worktree. The runs are the record: a queue that is started again finds them."""

import re
import subprocess
import threading
import time
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.parallel.overview import every_run, is_merged
from cockpit.parallel.worktrees import prepare_in_worktree
from cockpit.pipeline.budget import Caps, QueueRecord, queue_cap, queue_folder, queue_is_live, write_queue
from cockpit.pipeline.detach import detached, start_runner
from cockpit.pipeline.entries import Halted
from cockpit.pipeline.journal import Journal
from cockpit.pipeline.opening import open_or_resume, require_commit
from cockpit.pipeline.questions import PASSING, Topic
from cockpit.pipeline.runs import current_run_id, open_journal
from cockpit.pipeline.stages import Flow, Stage
from cockpit.pipeline.state import RunState
from cockpit.pipeline.targets import find_target, settings_text
from cockpit.text.messages import tr
from cockpit.todos.store import TaskStore
from cockpit.todos.task import Task
from cockpit.workspace.git import Git
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import Busy, exclusive, lock_holder, run_lock
from cockpit.workspace.settings import parse_settings

_POLL_SECONDS = 0.2
_INDEPENDENT = re.compile(r"(?im)^[\W_]*(?:independent|独立任?务?)[\W_]*?(?::[\W_]*(?:true|yes|是)\b.*)?$")
_BY_YES = (Topic.INTERVIEW, Topic.CONFIRM, Topic.PLAN, Topic.REVIEW)


@dataclass(frozen=True)
class Orders:
    jobs: int = 1
    flow: Flow | None = None
    agent: str | None = None
    unattended: bool = False
    until: float | None = None


@dataclass
class Job:
    task: Task
    journal: Journal | None = None
    runner: "subprocess.Popen[bytes] | None" = None
    launched_at: int | None = None
    """The journal's length when a runner last left it: with nothing new, another would get no further."""
    problem: str | None = None

    @property
    def state(self) -> RunState | None:
        return self.journal.state if self.journal else None

    @property
    def checkout(self) -> Project | None:
        """None once the run is no longer its checkout's own."""
        if self.state is None or not Path(self.state.opened.root).is_dir():
            return None
        project = Project.find(Path(self.state.opened.root))
        return project if current_run_id(project) == self.state.id else None

    @property
    def running(self) -> bool:
        checkout = self.checkout
        return (self.runner is not None and self.runner.poll() is None) or bool(checkout and lock_holder(checkout))


def is_independent(task: Task) -> bool:
    """A line such as `Independent: yes`, in the front matter or the text."""
    return bool(_INDEPENDENT.search(unicodedata.normalize("NFKC", task.text)))


def leaves(project: Project, chosen: Sequence[Task] | None = None) -> list[Task]:
    """The pending tasks with no children, in number order; of `chosen`, those and the ones below them."""
    board = TaskStore(project).read()
    wanted = None if chosen is None else {each.file for task in chosen for each in (task, *board.descendants(task))}
    return [
        task
        for task in board.tasks
        if task.status == "pending"
        and (wanted is None or task.file in wanted)
        and not (task.parts and board.descendants(task))
    ]


def named_tasks(project: Project, names: Sequence[str]) -> list[Task]:
    board = TaskStore(project).read()
    if unknown := [name for name in names if board.find(name) is None]:
        raise CockpitError(tr("no task has the number {number}; `cockpit todo list` shows them", number=unknown[0]))
    return [task for name in names if (task := board.find(name))]


@dataclass
class Queue:
    project: Project
    tasks: Sequence[Task]
    orders: Orders
    interrupted: threading.Event = field(default_factory=threading.Event)
    on_news: Callable[[str], None] = lambda text: None
    _record: QueueRecord = field(default_factory=QueueRecord, init=False)
    _unmerged: dict[str, RunState] = field(default_factory=dict, init=False)
    _with_runs: list[Task] = field(default_factory=list, init=False)

    def check(self) -> Caps:
        """Refuse what the queue cannot do, before anything is written."""
        require_commit(self.project)
        limits = parse_settings(settings_text(self.project)).limits
        if not self.tasks:
            raise CockpitError(tr("no pending task to run; `cockpit todo add` makes one"))
        return Caps(
            hours=limits.queue_hours, usd=limits.queue_usd, attempts=limits.queue_attempts, until=self.orders.until
        )

    def detach(self) -> "subprocess.Popen[bytes]":
        """Leave the work to a process of its own."""
        self.check()
        if queue_is_live(self.project):
            raise Busy(tr("a queue is running already"))
        orders = self.orders
        until = orders.until and time.strftime("%H:%M", time.localtime(orders.until))
        options = {"--jobs": orders.jobs, "--flow": orders.flow, "--agent": orders.agent, "--until": until}
        arguments = ["run", "--all", *(f"{name}={value}" for name, value in options.items() if value)]
        return detached(
            self.project,
            [*arguments, *["--yes"] * orders.unattended, "--", *(task.file for task in self.tasks)],
            queue_folder(self.project),
        )

    def work(self) -> list[Job]:
        """Until every job is finished, needs the person or waits for one that does; or until a cap is hit."""
        self._record = QueueRecord(caps=self.check())
        with exclusive(queue_folder(self.project), tr("a queue is running already")):
            self._unmerged = self._unmerged_runs()
            jobs = [Job(task, self._journal_of(task)) for task in self.tasks]
            write_queue(self.project, self._record)
            while self._round(jobs):
                if self.interrupted.wait(_POLL_SECONDS):
                    self._stop(jobs)
        return jobs

    def _round(self, jobs: list[Job]) -> bool:
        """Start what can be started. False when nothing is at work."""
        busy = [job for job in jobs if job.running]  # before reading: a runner's last entry comes before its end
        for job in jobs:
            if job.journal:
                job.journal.refresh()
            if job.runner and job not in busy:
                self._report(job)
        stopped = tr("Stopped.") if self.interrupted.is_set() else queue_cap(self.project)
        for job in jobs:
            if not stopped and len(busy) < self.orders.jobs and job not in busy and self._launch(job, jobs):
                busy.append(job)
        unstarted = {job.task.title: self._why_unstarted(job, jobs) for job in jobs if job.journal is None}
        unfinished = any(not (job.state and job.state.closed) for job in jobs)
        self._publish(unstarted=unstarted, stopped=stopped if unfinished else None)
        return bool(busy)

    def _launch(self, job: Job, jobs: list[Job]) -> bool:
        try:
            if job.journal is None and not job.problem and not self._blocker(job, jobs):
                self._open(job, jobs)
            state, checkout = job.state, job.checkout
            if state is None or checkout is None or not self._can_go_on(job, state):
                return False
            self._publish(runs={state.id: state.usage} | self._record.runs)
            job.runner = start_runner(checkout, unattended=self.orders.unattended)
        except Busy:
            return False
        except (CockpitError, OSError) as error:
            job.problem = str(error)
            self.on_news(f"{job.task.title}: {error}")
            return False
        self.on_news(tr("{title}: started", title=job.task.title))
        return True

    def _open(self, job: Job, jobs: list[Job]) -> None:
        target = find_target(self.project, str(job.task.path))
        done = [
            state for state in self._earlier(job, jobs) if isinstance(state, RunState) and state.stage is Stage.DONE
        ]
        after = next((state for state in reversed(done) if not is_merged(self.project, state)), None)
        checkout, opened = prepare_in_worktree(self.project, target, self.orders.flow, self.orders.agent, after)
        with run_lock(checkout):
            job.journal = open_or_resume(checkout, opened)

    def _can_go_on(self, job: Job, state: RunState) -> bool:
        if state.closed or state.beside or job.problem or job.launched_at == state.seq:
            return False
        topic = state.question.topic if state.question else None
        is_first_look = job.launched_at is None
        return topic is None or (is_first_look and (topic in PASSING or (self.orders.unattended and topic in _BY_YES)))

    def _earlier(self, job: Job, jobs: list[Job]) -> list[RunState | Task]:
        """The siblings that it builds on, in order: a run where there is one, else a queued task."""
        if is_independent(job.task) or not job.task.parts:
            return []
        queued = {each.task.file: each for each in jobs}
        earlier: list[RunState | Task] = []
        for task in self._siblings_before(job.task):
            state = queued[task.file].state if task.file in queued else self._unmerged.get(task.file)
            if state or task.file in queued:
                earlier.append(state or task)
        return earlier

    def _siblings_before(self, task: Task) -> list[Task]:
        known = {each.file: each for each in (*self._with_runs, *self.tasks)}.values()
        siblings = (
            each for each in known if each.parts and each.parts[:-1] == task.parts[:-1] and not is_independent(each)
        )
        return sorted(
            (each for each in siblings if (each.parts, each.file) < (task.parts, task.file)),
            key=lambda each: each.parts,
        )

    def _blocker(self, job: Job, jobs: list[Job]) -> str | None:
        for each in self._earlier(job, jobs):
            if isinstance(each, Task):
                return each.title
            if not each.closed:
                return each.target.title
        return None

    def _why_unstarted(self, job: Job, jobs: list[Job]) -> str:
        blocker = self._blocker(job, jobs)
        return job.problem or (tr("waits for {stories}", stories=blocker) if blocker else tr("queued"))

    def _unmerged_runs(self) -> dict[str, RunState]:
        """By task. A run whose branch the person deleted is one that they threw away."""
        git, runs = Git(self.project.root), {}
        for state in every_run(self.project):
            kept = not state.closed or (state.stage is Stage.DONE and git.resolve(f"refs/heads/{state.branch}"))
            exists = state.closed or Path(state.opened.root).is_dir()
            if (
                state.target.kind == "task"
                and kept
                and exists
                and not (state.closed and is_merged(self.project, state))
            ):
                runs[state.target.path or ""] = state
        self._with_runs = [task for task in TaskStore(self.project).read().tasks if task.file in runs]
        return runs

    def _journal_of(self, task: Task) -> Journal | None:
        state = self._unmerged.get(task.file)
        root = Path(state.opened.root) if state else None
        return open_journal(Project.find(root) if root and root.is_dir() else self.project, state.id) if state else None

    def _report(self, job: Job) -> None:
        state = job.state
        assert state
        job.runner, job.launched_at = None, state.seq
        self.on_news(f"{job.task.title}: {state.question.summary if state.question else state.stage}")

    def _stop(self, jobs: list[Job]) -> None:
        for job in jobs:
            if job.runner and job.journal and not job.journal.state.halt and not job.journal.state.question:
                with suppress(CockpitError):
                    job.journal.append(Halted(how="stop"))
            if job.runner:
                with suppress(subprocess.TimeoutExpired):
                    job.runner.wait(_POLL_SECONDS)

    def _publish(self, **changes: object) -> None:
        record = self._record.model_copy(update=changes)
        if record != self._record:
            self._record = record
            write_queue(self.project, record)
