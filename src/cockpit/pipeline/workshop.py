"""What every step of a run works with: its journal, its files, its agents and its examiner."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import NoReturn

from cockpit.agents.exchange import Access, Outage, Reply, Request
from cockpit.agents.launch import ask, describe
from cockpit.errors import Stopped
from cockpit.evidence.examiner import Examiner
from cockpit.pipeline import entries as e
from cockpit.pipeline.budget import Caps, queue_cap, read_queue, run_cap, share_limit, shared_limits
from cockpit.pipeline.gates import open_boxes
from cockpit.pipeline.journal import Journal, Stale
from cockpit.pipeline.papers.briefs import Brief
from cockpit.pipeline.papers.wording import clock_time
from cockpit.pipeline.questions import NeedsPerson, Question, Topic
from cockpit.pipeline.stages import MAX_REPAIRS, IllegalMove, Move
from cockpit.pipeline.state import LEAVING, RunState, Usage
from cockpit.pipeline.work import Look, Work
from cockpit.plans.model import Story
from cockpit.rules.events import record_event
from cockpit.text.messages import later, tr
from cockpit.text.printable import one_line
from cockpit.text.secrets import mask
from cockpit.workspace.files import write_atomic
from cockpit.workspace.project import Project

ACTIVITY_FILE = "activity.txt"

_COURSE_SETTING = (e.Started, e.Briefed, e.Moved, e.Closing)
_COURSE_CHANGING = (e.Skipped, e.Amended, e.SentBack, e.HandedOver, e.Reflowed, e.Waived)
_KEPT_ANSWER = 8000
_LIMIT_WAITS = 8
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 60, 1800


class Again(Exception):
    """The step is to be taken again from the journal."""


class Botched(Exception):
    """A read-only role failed its attempt."""


class Workshop:
    def __init__(
        self,
        project: Project,
        journal: Journal,
        *,
        unattended: bool = False,
        until: float | None = None,
        interrupted: Event | None = None,
        on_progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.project, self.journal = project, journal
        self.unattended, self.until = unattended, until
        self.interrupted = interrupted or Event()
        self.work = Work(project, journal.state.id, in_place=journal.state.in_place)
        self.git, self.trees = self.work.git, self.work.trees
        self.step_began = journal.state.seq
        self._on_progress = on_progress

    @property
    def state(self) -> RunState:
        return self.journal.state

    @property
    def head(self) -> str:
        """The commit that the run stands on: the checkout's own until the branch is made."""
        return self.state.head or self.state.found or self.git.head() or ""

    @property
    def examiner(self) -> Examiner:
        return Examiner(
            self.project,
            self.state.settings,
            self.journal.folder / "checks",
            on_progress=self.progress,
            should_stop=self.should_stop,
            session=self.state.id,
            plan_path=self.state.agreement.plan_path,
        )

    def record(self, entry: e.Entry) -> None:
        """An entry that sets the run's course raises `Stale` if the person has changed that course during the step."""
        if not isinstance(entry, _COURSE_SETTING):
            self.journal.append(entry)
        elif any(isinstance(each, _COURSE_CHANGING) for each in self.journal.entries[self.step_began :]):
            raise Stale(tr("the run has moved on since you looked; look again"))
        else:
            try:
                self.journal.append(entry, seen=self.state.seq)
            except Stale:
                self.record(entry)

    def ask(self, question: Question) -> None:
        """Raises `Stale` if the person decided something meanwhile, which may have answered it."""
        self.journal.append(e.Asked(question=question), seen=self.state.seq)

    def progress(self, text: str) -> None:
        """What the runner is doing between two entries. It is for onlookers, and no part of the record."""
        write_atomic(self.journal.folder / ACTIVITY_FILE, text, durable=False)
        self._on_progress(text)

    def should_stop(self) -> bool:
        self.journal.refresh()
        return self.interrupted.is_set() or self.state.halt in ("stop", *LEAVING)

    def look(self) -> Look:
        return self.work.look(self.head, self.examiner.generated())

    def advance(self) -> None:
        """Leave the stage through its gate."""
        if boxes := open_boxes(self.state):
            raise IllegalMove(tr("{stage} is not finished: {boxes}", stage=self.state.stage, boxes=", ".join(boxes)))
        self.record(e.Moved(move=Move.PASS))

    def repair(self, move: Move, feedback: str, story: Story | None = None) -> None:
        """Go round again, or fail the run when this stage has had its repairs."""
        if self.state.repairs[self.state.stage] >= MAX_REPAIRS:
            self.record(e.Moved(move=Move.FAIL, feedback=feedback))
        else:
            self.record(e.Moved(move=move, feedback=feedback, story=story))

    def await_turn(self, agent: str, *, for_attempt: bool = False) -> None:
        """Refuse a call past the budget, and sit out the agent's rate limit."""
        self._require_budget(for_attempt)
        if (shared := shared_limits(self.project).get(agent, 0)) > self.state.limits.get(agent, 0):
            self.record(e.Limited(agent=agent, until=shared))  # another run met it
            raise Again
        if (until := self.state.limits.get(agent, 0)) <= time.time():
            return
        self.progress(tr("{agent} is rate-limited until {time}", agent=agent, time=clock_time(until)))
        deadlines = [
            self.until,
            queue.caps.until if (queue := read_queue(self.project)) and self.state.id in queue.runs else None,
        ]
        wakes = min([until, *(each for each in deadlines if each and each > time.time())])
        while time.time() < wakes and not (self.interrupted.wait(0.2) or self.should_stop() or self.state.halt):
            pass
        self.record(e.Waited())
        if self.state.halt == "pause":
            raise NeedsPerson(Topic.PAUSED, tr("Paused."))
        raise Again  # the ladder, the caps and the person's decisions all get another look

    def begin_call(self, role: str, agent: str, story: str | None = None, rules: tuple[str, ...] = ()) -> Path:
        folder = f"calls/{len(self.state.calls) + 1:03}-{role}"
        self.record(e.Called(role=role, agent=agent, folder=folder, story=story, rules=rules))
        return self.journal.folder / folder

    def call(self, brief: Brief, agent: str, *, attempt: int = 1, cwd: Path | None = None) -> Reply:
        settings = self.state.settings
        folder = self.begin_call(brief.role, agent, brief.story, brief.rules)
        intent = {"prompt": brief.text, "files": brief.files, "stage": self.state.stage.value, "role": brief.role}
        record_event(self.project, self.state.id, "intent", intent | {"rules": brief.rules})
        request = Request(
            role=brief.role,
            prompt=brief.text,
            access=brief.access,
            cwd=cwd or self.project.root,
            log_dir=folder,
            timeout=settings.limits.attempt_seconds,
            story=brief.story or "",
            attempt=attempt,
        )
        reply = ask(self.project, settings.agents[agent], request, should_stop=self.should_stop)
        self.end_call(reply.model_copy(update={"answer": mask(reply.answer[-_KEPT_ANSWER:])}))
        return reply

    def end_call(self, reply: Reply) -> None:
        agent = self.state.settings.agents[self.state.calls[-1].called.agent]
        self.record(
            e.Returned(reply=reply, estimate=bool(reply.cost_usd) and not describe(agent, Access.WRITE).billed_key)
        )

    def consult(self, brief: Brief, agent: str, *, attempt: int = 1, cwd: Path | None = None) -> str:
        """A read-only role's answer. What it changed in the project is saved and undone."""
        assert brief.access is not Access.WRITE
        self.await_turn(agent)
        branch, head, before = self.git.branch(), self.git.head(), self.look()
        reply = self.call(brief, agent, attempt=attempt, cwd=cwd)
        now = self.look()
        moved = not self.work.is_at(branch, head)
        touched = self.work.touched(before.disk, now.disk, self.examiner.generated())
        # Beside, these may be the other pane's edits: they are judged as work, and never undone.
        if head and (touched or moved) and not self.state.beside:
            ref = self.work.save(brief.role, now.disk)
            self.trees.restore(now.disk, self.trees.overlay(now.disk, before.disk, touched))
            if moved:
                self.work.point(branch, head)
            message = later("the {role} may only read, but {files} changed; that is undone, and saved as {ref}")
            raise Botched(tr(message, role=brief.role, files=one_line(", ".join(touched) or "HEAD"), ref=ref))
        if reply.ending == "stopped":
            raise Stopped
        if reply.outage:
            self.give_way(agent, reply.outage)
        if reply.ending != "finished":
            raise Botched(tr("the {role} failed: {cause}", role=brief.role, cause=reply.detail))
        return mask(reply.answer)

    def give_way(self, agent: str, outage: Outage) -> NoReturn:
        """A rate limit passes by itself; any other outage is for the person."""
        streak = self.state.limit_streak
        if outage.cause == "rate_limit" and streak < _LIMIT_WAITS:
            guess = time.time() + min(_FIRST_WAIT_SECONDS * 2**streak, _LONGEST_WAIT_SECONDS)
            known = outage.retry_at and max(outage.retry_at, time.time() + 1)
            share_limit(self.project, agent, known or guess)
            self.record(e.Limited(agent=agent, until=known or guess))
            raise Again
        summary = tr("{agent} is unavailable: {cause}", agent=agent, cause=one_line(outage.detail or outage.cause))
        raise NeedsPerson(Topic.UNAVAILABLE, summary, story=self.state.desk)

    def _require_budget(self, for_attempt: bool) -> None:
        """A run's own cap takes a decision to renew. After a deadline or a queue's cap, running it again is enough."""
        if reached := run_cap(self.state, for_attempt=for_attempt):
            raise NeedsPerson(Topic.BUDGET, reached)
        late = Caps(until=self.until).reached(Usage(), "run", for_attempt=False)
        if reached := late or queue_cap(self.project, self.state.id, for_attempt=for_attempt):
            raise NeedsPerson(Topic.PAUSED, reached)
