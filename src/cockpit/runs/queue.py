"""Run many tasks, each in its own worktree. The runs are the record: a queue that is started again finds them."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import locked
from cockpit.base.messages import tr
from cockpit.base.side_files import read_record, write_record
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, exclusive, holder_of, lock_holder, run_lock
from cockpit.project.settings import parse_settings
from cockpit.runs import budget
from cockpit.runs.branch_history import is_merged, start_was_rewritten
from cockpit.runs.budget import Caps, Orders, QueueRecord, Unstarted, queue_folder, queue_is_live, read_queue
from cockpit.runs.journal import Journal
from cockpit.runs.model.entries import Halted
from cockpit.runs.model.questions import TRANSIENT, Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.opening import detached, open_or_resume, require_agent, require_commit, start_runner
from cockpit.runs.queue_order import checkout_of, earlier_siblings, unmerged_runs
from cockpit.runs.render.harness_folder import publish
from cockpit.runs.store import current_run_id, open_journal
from cockpit.runs.targets import find_target, settings_text
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree
from cockpit.tasks.board import Board, place_of
from cockpit.tasks.store import TaskStore
from cockpit.tasks.task import Task

_POLL_SECONDS = 0.2
_WAITING_POLL_SECONDS = 1
_START_SECONDS = 30
_MOST_DEATHS = 3
_BY_YES = (Topic.INTERVIEW, Topic.CONFIRM, Topic.PLAN, Topic.REVIEW)


@dataclass(eq=False)
class QueueJob:
    task: Task
    journal: Journal | None = None
    checkout: Project | None = None
    runner: "subprocess.Popen[bytes] | None" = None
    was_seen_running: bool = False
    left_at: int | None = None
    """The last entry when the queue's own runner ended."""
    deaths: int = 0
    problem: str | None = None

    @property
    def state(self) -> RunState | None:
        return self.journal.state if self.journal else None

    @property
    def is_open(self) -> bool:
        return bool(self.state and not self.state.closed and not self.problem)

    @property
    def running(self) -> bool:
        if self.runner and self.runner.poll() is None:
            return True
        return bool(self.is_open and self.checkout and lock_holder(self.checkout))


class _Addition(NamedTuple):
    """A request to a queue that is already at work."""

    tasks: list[str]


@dataclass
class Queue:
    project: Project
    tasks: Sequence[Task]
    orders: Orders
    interrupted: threading.Event = field(default_factory=threading.Event)
    on_news: Callable[[str], None] = lambda text: None
    patient: bool = False
    """It stays while a task waits for a run that waits for the person."""
    _record: QueueRecord = field(default_factory=QueueRecord, init=False)
    _jobs: list[QueueJob] = field(default_factory=list, init=False)
    _others: list[QueueJob] = field(default_factory=list, init=False)
    """Tasks that are not queued, but have a run that a queued one may build on."""
    _builds_on: dict[QueueJob, list[QueueJob]] = field(default_factory=dict, init=False)
    """`_earlier`'s answers, until the jobs change: a long queue would spend its night working them out."""
    _counted: dict[str, Journal] = field(default_factory=dict, init=False)
    """The runs that the caps count, be they still among the jobs or not."""
    _folder_times: dict[str, int] = field(default_factory=dict, init=False)
    """When a name last changed in each folder of the jobs' tasks."""

    def check(self) -> Caps:
        """Refuse what the queue cannot do, before anything is written."""
        require_commit(self.project)
        settings = parse_settings(settings_text(self.project))
        require_agent(settings, self.orders.agent)
        if not self.tasks:
            raise CockpitError(tr("no pending task to run; `cockpit todo add` makes one"))
        limits, until = settings.limits, self.orders.until
        return Caps(hours=limits.queue_hours, usd=limits.queue_usd, attempts=limits.queue_attempts, until=until)

    def detach(self) -> bool:
        """Leave the work to a process of its own. False if one was there: it takes the tasks, under its own orders."""
        self.check()
        folder, files = queue_folder(self.project), [task.file for task in self.tasks]
        with locked(folder / "door.lock"):
            if queue_is_live(self.project):
                if (record := read_queue(self.project)) and record.stopped:
                    raise Busy(tr("the queue is coming to a stop; try again once it has"))
                write_record(folder / "added" / f"{time.time_ns()}.json", _Addition(files))
                return False
            child = detached(self.project, ["run", "--all", "--patient", *self.orders.flags, "--", *files], folder)
            deadline = time.monotonic() + _START_SECONDS
            while child.poll() is None and time.monotonic() < deadline and not queue_is_live(self.project):
                time.sleep(_POLL_SECONDS / 4)
        threading.Thread(target=child.wait, daemon=True).start()
        return True

    def work(self) -> list[QueueJob]:
        """Until every job is finished, needs the person or waits for one that does; or until a cap is hit."""
        caps, folder = self.check(), queue_folder(self.project)
        while True:
            with exclusive(folder, tr("a queue is running already; `--detach` adds tasks to it")):
                if not self._record.tasks:
                    self._begin(caps)
                self._take(self.tasks)
                self._publish(unfinished=True, tasks=tuple(job.task.file for job in self._jobs))
                while pause := self._round():
                    time.sleep(pause)
                # A killed queue's run that this one was not given may still be at work, and keeps its caps.
                self._publish(unfinished=bool(_at_work(self.project, self._counted.values())))
            with locked(folder / "door.lock"):  # tasks may have been added as it was leaving
                if self._record.stopped or not self._additions():
                    return self._jobs

    def _begin(self, caps: Caps) -> None:
        """A queue that was killed hands on what it has used, and a deadline still ahead unless a new one is given."""
        self._record = QueueRecord(caps=caps, orders=self.orders)
        if (last := read_queue(self.project)) and last.unfinished:
            ahead = last.caps.until if last.caps.until and last.caps.until > time.time() else None
            self.orders = replace(self.orders, until=self.orders.until or ahead)
            caps = caps.model_copy(update={"until": self.orders.until})
            self._record = QueueRecord(caps=caps, orders=self.orders, runs=last.runs)
            self._counted = {journal.state.id: journal for journal in budget.counted_journals(self.project, last)}
            self.on_news(tr("The last queue was killed. What it has used counts, and so does a deadline still ahead."))

    def _take(self, tasks: Sequence[Task]) -> None:
        board = TaskStore(self.project).read()
        self._follow(board)
        runs = {task.file: self._job_of(task, state) for task, state in unmerged_runs(self.project)}
        for task in (board.same_as(task) or task for task in tasks):
            known = next((job for job in self._jobs if job.task.file == task.file), None)
            if known and (known.problem or (known.state and known.state.closed)):
                self._jobs.remove(known)
            if known not in self._jobs:
                self._jobs.append(runs.get(task.file) or QueueJob(task))
        self._jobs.sort(key=lambda job: place_of(job.task))
        self._others = [job for file, job in runs.items() if all(file != each.task.file for each in self._jobs)]
        self._builds_on.clear()

    def _follow(self, board: Board) -> None:
        """The person may rename and reorder tasks while the queue is at work."""
        for job in (*self._jobs, *self._others):
            job.task = board.same_as(job.task) or job.task
        self._jobs.sort(key=lambda job: place_of(job.task))
        self._builds_on.clear()

    def _notice_moves(self) -> None:
        times = {}
        for folder in {job.task.file.rpartition("/")[0] for job in self._jobs}:
            with suppress(OSError):
                times[folder] = (self.project.root / folder).stat().st_mtime_ns
        if times != self._folder_times:
            self._folder_times = times
            self._follow(TaskStore(self.project).read())

    def _job_of(self, task: Task, state: RunState) -> QueueJob:
        checkout = checkout_of(self.project, state)
        job = QueueJob(task, open_journal(checkout or self.project, state.id), checkout)
        _publish_if_closed(job)
        return job

    def _additions(self) -> list[Path]:
        return sorted(queue_folder(self.project).glob("added/*.json"))

    def _round(self) -> float | None:
        """Start what can be started. It gives the pause before the next round; None when there is to be none."""
        self._notice_moves()
        for path in self._additions():
            board = TaskStore(self.project).read()
            try:
                files = addition.tasks if (addition := read_record(path, _Addition)) else []
            except CockpitError:
                self.on_news(tr("A request to add tasks was damaged. Queue those tasks again."))
            else:
                self._take([task for file in files if (task := board.at(file))])
            path.unlink()
        busy = [job for job in self._jobs if job.running]  # before reading: a runner's last entry comes before its end
        had_runner = any(job.runner for job in self._jobs)
        for job in (*self._jobs, *self._others):
            self._look_at(job, is_busy=job in busy)
        stopped = tr("Stopped.") if self.interrupted.is_set() else self._cap()
        for job in list(self._jobs):
            may_start = not stopped or self._was_cut_short(job)
            if may_start and len(busy) < self.orders.jobs and job not in busy and self._launch(job):
                busy.append(job)
        unstarted = [job for job in self._jobs if job.journal is None]
        self._publish(
            tasks=tuple(job.task.file for job in self._jobs),
            unstarted=tuple(Unstarted(file=j.task.file, title=j.task.title, why=self._why(j)) for j in unstarted),
            by_person=self.interrupted.is_set(),
            given_up={job.state.id: job.problem for job in self._jobs if job.state and job.problem},
            stopped=stopped if unstarted or any(job.is_open for job in self._jobs) else None,
        )
        if self.interrupted.is_set():
            _halt(_at_work(self.project, self._counted.values()))
        if busy or had_runner:
            return _POLL_SECONDS
        awaited = (self._blocker(job) for job in unstarted if self.patient and not stopped and not job.problem)
        return _WAITING_POLL_SECONDS if any(each and each.is_open for each in awaited) else None

    def _cap(self) -> str | None:
        for journal in self._counted.values():
            with suppress(CockpitError, OSError):
                journal.refresh()
        return self._record.reached((journal.state for journal in self._counted.values()), for_attempt=True)

    def _was_cut_short(self, job: QueueJob) -> bool:
        """Past a cap its runner is still started again, to judge what was begun. That runner keeps to the cap."""
        state = job.state
        if state is None or state.id not in self._counted or self.interrupted.is_set():
            return False
        return state.topic not in TRANSIENT

    def _look_at(self, job: QueueJob, *, is_busy: bool) -> None:
        """One job's trouble never ends the queue."""
        if job.journal is None or job.problem:
            return
        try:
            job.journal.refresh()
        except (CockpitError, OSError) as error:
            self._give_up(job, str(error))
            return
        state = job.journal.state
        if is_busy:
            job.was_seen_running = True
            self._count_in(job.journal)
            holder = job.checkout and lock_holder(job.checkout)
            if job.runner and holder not in (None, job.runner.pid) and job.runner.poll() is not None:
                job.runner = None  # the person's own got there first
        elif not state.closed and not (job.checkout and (job.checkout.top / ".git").exists()):
            self._give_up(job, tr("its checkout is gone"))
        elif job.runner and state.is_working:
            job.runner, job.deaths = None, job.deaths + 1
            self.on_news(f"{job.task.title}: {tr('its runner died')}")
            if job.deaths == _MOST_DEATHS:
                self._give_up(job, tr("its runner keeps dying; `cockpit run` in its checkout shows why"))
        elif job.runner:
            job.runner, job.left_at = None, state.seq
            _publish_if_closed(job)
            self.on_news(f"{job.task.title}: {state.question.summary if state.question else state.stage}")

    def _launch(self, job: QueueJob) -> bool:
        try:
            if job.journal is None and not job.problem and not self._blocker(job):
                self._open(job)
            if not (job.journal and job.checkout and self._can_go_on(job, job.journal.state, job.checkout)):
                return False
            self._count_in(job.journal)
            job.runner = start_runner(job.checkout, unattended=self.orders.unattended, until=self.orders.clock)
        except Busy:
            return False
        except (CockpitError, OSError) as error:
            self._give_up(job, str(error))
            return False
        job.was_seen_running = True
        self.on_news(tr("{title}: started", title=job.task.title))
        return True

    def _open(self, job: QueueJob) -> None:
        """Hours may have passed since it was queued, and the person may have closed it, or run it themselves."""
        task = TaskStore(self.project).read().same_as(job.task)
        if task != job.task:
            self._builds_on.clear()
        if task is None or task.status != "pending":
            self._jobs.remove(job)
            self.on_news(f"{job.task.title}: {tr('no longer pending')}")
            return
        job.task = task
        if state := next((state for each, state in unmerged_runs(self.project) if each.file == task.file), None):
            found = self._job_of(task, state)
            job.journal, job.checkout = found.journal, found.checkout
            return
        done = (each.state for each in reversed(self._earlier(job)) if each.state)
        unmerged = [state for state in done if not is_merged(self.project, state)]
        # Tasks that were reordered after they ran still hold each other's work in the old order.
        held = {state.opened.builds_on for state in unmerged}
        after = next((state for state in unmerged if state.branch not in held), None)
        if after and start_was_rewritten(self.project, after):
            raise CockpitError(tr("{branch} holds work that was thrown away", branch=after.branch))
        target = find_target(self.project, str(task.path))
        checkout, opened = prepare_in_worktree(self.project, target, self.orders.flow, self.orders.agent, after)
        with run_lock(checkout):
            job.journal, job.checkout = open_or_resume(checkout, opened), checkout

    def _can_go_on(self, job: QueueJob, state: RunState, checkout: Project) -> bool:
        """A pause that was there before the queue is lifted; one that came meanwhile is the person's."""
        if not job.is_open or state.beside or state.parked or current_run_id(checkout) != state.id:
            return False
        if state.question is None:
            return True
        if self.orders.unattended and state.question.topic in _BY_YES:
            return job.left_at != state.seq  # a runner that the person started after a decision approves nothing
        return state.question.topic in TRANSIENT and not job.was_seen_running

    def _earlier(self, job: QueueJob) -> list[QueueJob]:
        if job not in self._builds_on:
            known = {each.task.file: each for each in (*self._others, *self._jobs)}
            siblings = earlier_siblings(job.task, (each.task for each in known.values()))
            self._builds_on[job] = [known[task.file] for task in siblings]
        return self._builds_on[job]

    def _blocker(self, job: QueueJob) -> QueueJob | None:
        """An aborted sibling too: what comes after it would lack its work."""
        return next((each for each in self._earlier(job) if not (each.state and each.state.stage is Stage.DONE)), None)

    def _why(self, job: QueueJob) -> str:
        if job.problem or not (blocker := self._blocker(job)):
            return job.problem or tr("queued")
        if blocker.state and blocker.state.closed:
            return tr("“{title}” was aborted", title=blocker.task.title)
        return tr("waits for {stories}", stories=blocker.task.title)

    def _give_up(self, job: QueueJob, problem: str) -> None:
        job.problem, job.runner = problem, None
        self.on_news(f"{job.task.title}: {problem}")

    def _count_in(self, journal: Journal) -> None:
        """From now on the queue's caps hold for it."""
        state = journal.state
        self._counted[state.id] = journal
        if state.id not in self._record.runs:
            self._publish(runs=self._record.runs | {state.id: state.usage})

    def _publish(self, **changes: object) -> None:
        record = self._record.model_copy(update=changes)
        if record != self._record:
            self._record = record
            budget.write_queue(self.project, record)


def stop_queue(project: Project) -> bool:
    """Stop it and its runs. One that has ended or was killed is forgotten, and then this is False."""
    if pid := holder_of(queue_folder(project)):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        return True
    if (killed := read_queue(project)) and killed.unfinished:
        _halt(_at_work(project, budget.counted_journals(project, killed)))
    project.queue_file.unlink(missing_ok=True)
    return False


def _publish_if_closed(job: QueueJob) -> None:
    """A crash may have come between a run's last entry and its baton, and no runner is started for a closed run."""
    if job.checkout and job.state and job.state.closed and current_run_id(job.checkout) == job.state.id:
        with suppress(CockpitError, OSError):
            publish(job.checkout, job.state)


def _at_work(project: Project, journals: Iterable[Journal]) -> list[Journal]:
    """Those that have a runner, each opened in its own checkout, where an entry writes the baton."""
    found = []
    for state in (journal.state for journal in journals if journal.state.is_working):
        if (checkout := checkout_of(project, state)) and lock_holder(checkout):
            with suppress(CockpitError):
                found.append(open_journal(checkout, state.id))
    return found


def _halt(journals: Iterable[Journal]) -> None:
    for journal in journals:
        if journal.state.is_working and not journal.state.halt:
            with suppress(CockpitError):
                journal.append(Halted(how="stop"))
