"""What every step of a run works with: its journal, its files, its agents and its examiner."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import NoReturn

from cockpit.agents.access import Access
from cockpit.agents.exchange import Outage, Reply, Request
from cockpit.agents.launch import ask, describe
from cockpit.agents.start_failures import as_outage_if_repeated, died_at_once
from cockpit.base.errors import Stopped
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask, remember_labelled
from cockpit.copies.private_copy import PrivateCopy, private_copy
from cockpit.evidence.examiner import Examiner
from cockpit.git.changes import Change
from cockpit.git.ignored_files import begin_work, mask_env_values, trusted_commit
from cockpit.git.replacements import Replacement
from cockpit.plans.model import Story
from cockpit.project.paths import PROGRESS_FILE, Project
from cockpit.rules.event_log import record_event
from cockpit.runs.amendments import amendments_text
from cockpit.runs.branch_history import MARKED
from cockpit.runs.budget import Caps, queue_cap, read_queue, run_cap, share_limit, shared_limits
from cockpit.runs.checkout import RunCheckout, Snapshot, is_process_file
from cockpit.runs.journal import Journal, Stale
from cockpit.runs.model import entries as e
from cockpit.runs.model.gates import open_boxes
from cockpit.runs.model.questions import NeedsPerson, Question, Topic
from cockpit.runs.model.stages import MAX_REPAIRS, IllegalMove, Move
from cockpit.runs.model.state import LEAVING, Attempt, RunState, Usage
from cockpit.runs.queue_slots import QueueSlot
from cockpit.runs.render.briefs import Brief
from cockpit.runs.render.phrases import clock_time

ACTIVITY_FILE = "activity.txt"

_STARTS_WORK = (e.Started, e.ProofStarted, e.Briefed, e.Moved, e.Closing)
_CHANGES_WHAT_IS_NEXT = (e.Skipped, e.Amended, e.SentBack, e.HandedOver, e.Reflowed, e.Waived, e.Edited)
_KEPT_ANSWER = 8000
_LIMIT_WAITS = 8
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 60, 1800


class RetryStep(Exception):
    """The step is to be taken again from the journal."""


class RoleFailed(Exception):
    """A read-only role failed its attempt."""


@dataclass(frozen=True)
class RunOptions:
    """The runner's options, and its callbacks to whoever watches it."""

    unattended: bool = False
    """`--yes`: approvals are given, and the analyzer's defaults taken."""
    until: float | None = None
    """No agent is called after this moment."""
    interrupted: Event = field(default_factory=Event)
    on_entry: Callable[[e.Entry], None] = lambda entry: None
    on_progress: Callable[[str], None] = lambda text: None
    wait: Callable[[Journal], bool] = lambda journal: False
    """Called with a question pending. True once there may be an answer; False to leave the run waiting."""


class StepContext:
    def __init__(self, project: Project, journal: Journal, options: RunOptions | None = None) -> None:
        self.project, self.journal, self.options = project, journal, options or RunOptions()
        self.interrupted, self.step_began = self.options.interrupted, self.state.seq
        self.checkout = RunCheckout(project, self.state.id, in_place=self.state.in_place, on_replace=self.tell_replaced)
        self.git, self.trees = self.checkout.git, self.checkout.trees
        self.slot = QueueSlot(project)
        mask_env_values(project)

    @property
    def state(self) -> RunState:
        return self.journal.state

    @property
    def head(self) -> str:
        """The commit that the run builds on: the checkout's own until the branch is made."""
        return self.state.head or self.state.found or self.git.head() or ""

    @property
    def is_at_head(self) -> bool:
        """Whether the checkout is on the run's branch, at the run's head."""
        return self.checkout.is_at(self.state.branch, self.head)

    @property
    def progress_log(self) -> str:
        """A link stays a link, so an entry goes into the file that it leads to."""
        return self.project.behind_links(PROGRESS_FILE) or PROGRESS_FILE

    @property
    def progress_files(self) -> list[str]:
        """The plan and the progress log, in which cockpit records an accepted story."""
        return [path for path in (self.state.agreement.plan_path, self.progress_log) if path]

    @property
    def checks_folder(self) -> Path:
        return self.journal.folder / "checks"

    @property
    def examiner(self) -> Examiner:
        return Examiner(
            self.project,
            self.state.settings,
            self.checks_folder,
            on_progress=self.progress,
            should_stop=self.should_stop,
            session=self.state.id,
            plan_path=self.state.agreement.plan_path,
            on_replace=self.tell_replaced,
        )

    def record(self, entry: e.Entry) -> None:
        """An entry that starts new work raises `Stale` if the person has changed what comes next during the step."""
        if not isinstance(entry, _STARTS_WORK):
            self.journal.append(entry)
        elif any(isinstance(each, _CHANGES_WHAT_IS_NEXT) for each in self.journal.entries[self.step_began :]):
            raise Stale
        else:
            try:
                self.journal.append(entry, seen=self.state.seq)
            except Stale:
                self.record(entry)
        if isinstance(entry, e.Based | e.Committed):
            self.keep_private()

    def record_based(self, commit: str, base: str | None = None, branch: str | None = None) -> None:
        """The run builds on `commit` from now on, and expects exactly its files."""
        self.record(e.Based(commit=commit, expected=self.git.tree_of(commit), base=base, branch=branch))

    def tell_replaced(self, replacement: Replacement) -> None:
        folder = replacement.folder or (self.state.opened.root if self.state.opened.worktree else "")
        self.record(e.Replaced(replacement=replacement.model_copy(update={"folder": folder})))

    def keep_private(self, ignored: Iterable[str] = ()) -> None:
        """Note what no commit or record may take in: more `ignored` files, and passwords that the person typed."""
        state = self.state
        begin_work(self.project, (state.in_place and trusted_commit(self.project)) or self.head, ignored)
        sentence = state.target.text if state.target.kind == "sentence" else ""
        remember_labelled("\n".join([sentence, amendments_text(state.said), state.visit.feedback]))

    def ask(self, question: Question) -> None:
        """Raises `Stale` if the person decided something meanwhile, which may have answered it."""
        self.journal.append(e.Asked(question=question), seen=self.state.seq)

    def progress(self, text: str) -> None:
        """What the runner is doing between two entries. The pane shows it; it is not journalled."""
        write_atomic(self.journal.folder / ACTIVITY_FILE, text, durable=False)
        self.options.on_progress(text)

    def should_stop(self) -> bool:
        self.journal.refresh()
        # The person has edited the change again, so whatever is checking it checks the wrong files.
        is_outdated = any(each.entry.seq > self.step_began and not each.entry.story for each in self.state.edits[-1:])
        return self.interrupted.is_set() or self.state.halt in ("stop", *LEAVING) or is_outdated

    def snapshot(self) -> Snapshot:
        return self.checkout.snapshot(self.head, self.examiner.generated())

    def unexpected_changes(self) -> list[str]:
        """The paths at which the work on disk is not what the journal expects."""
        return self.checkout.touched(self.state.expected or self.head, self.snapshot().work, self.examiner.generated())

    def process_files(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if is_process_file(path, self.state.target)]

    def change_of(self, attempt: Attempt) -> Change:
        return Change(self.git, attempt.base, attempt.tree)

    def advance(self) -> None:
        """Leave the stage through its gate."""
        if boxes := open_boxes(self.state):
            raise IllegalMove(tr("{stage} is not finished: {boxes}", stage=self.state.stage, boxes=", ".join(boxes)))
        self.record(e.Moved(move=Move.PASS))

    def repair(self, move: Move, feedback: str, story: Story | None = None) -> None:
        """Repeat the stage, or fail the run when this stage has had its repairs."""
        if self.state.repairs[self.state.stage] >= MAX_REPAIRS:
            self.record(e.Moved(move=Move.FAIL, feedback=feedback))
        else:
            self.record(e.Moved(move=move, feedback=feedback, story=story))

    def await_turn(self, agent: str, *, for_attempt: bool = False) -> None:
        """Refuse a call past the budget, and wait for a slot of the queue and for the agent's rate limit."""
        self._require_budget(for_attempt)
        self._await_slot()
        if (shared := shared_limits(self.project).get(agent, 0)) > self.state.limits.get(agent, 0):
            self.record(e.Limited(agent=agent, until=shared))  # another run met it
            raise RetryStep
        if (until := self.state.limits.get(agent, 0)) <= time.time():
            return
        self.progress(tr("{agent} is rate-limited until {time}", agent=agent, time=clock_time(until)))
        queue = read_queue(self.project)
        deadlines = [self.options.until, queue.caps.until if queue and self.state.id in queue.runs else None]
        wakes = min([until, *(each for each in deadlines if each and each > time.time())])
        self._wait(lambda: time.time() >= wakes)

    def _await_slot(self) -> None:
        if not self.slot.take(self.state):
            self.progress(tr("waits for its turn: the queue runs {count} at a time", count=self.slot.limit))
            self._wait(lambda: self.slot.take(self.state))

    def _wait(self, is_over: Callable[[], bool]) -> NoReturn:
        while not (is_over() or self.interrupted.wait(0.2) or self.should_stop() or self.state.halt):
            pass
        self.progress("")
        self.record(e.Waited())
        if self.state.halt == "pause":
            raise NeedsPerson(Topic.PAUSED, tr("Paused."))
        raise RetryStep  # the ladder, the caps and the person's decisions are all consulted again

    def why_not_call(self, agent: str) -> str | None:
        """For a call that is not worth a wait or a question: the cap or the rate limit that is in its way."""
        try:
            self._require_budget(for_attempt=False)
        except NeedsPerson as need:
            return need.question.summary
        if (until := max(shared_limits(self.project).get(agent, 0), self.state.limits.get(agent, 0))) > time.time():
            return tr("{agent} is rate-limited until {time}", agent=agent, time=clock_time(until))
        self._await_slot()
        return None

    def begin_call(
        self, role: str, agent: str, story: str | None = None, rules: tuple[str, ...] = (), again: str = ""
    ) -> Path:
        folder = f"calls/{len(self.state.calls) + 1:03}-{role}"
        self.record(e.Called(role=role, agent=agent, folder=folder, story=story, rules=rules, again=again))
        return self.journal.folder / folder

    def call(
        self,
        brief: Brief,
        agent: str,
        *,
        attempt: int = 1,
        copy: PrivateCopy | None = None,
        start: str | None = None,
        again: str = "",
    ) -> Reply:
        """In the checkout, whose files are `start`, unless there is a `copy`.

        An agent that dies at once, with nothing done, is started once more: the same death again is an outage.
        """
        reply = self._call_once(brief, agent, attempt, copy, again=again)
        if died_at_once(reply) and (copy or self.trees.snapshot() == start) and not self.should_stop():
            return self._call_once(brief, agent, attempt, copy, earlier=reply)
        return reply

    def _call_once(
        self,
        brief: Brief,
        agent: str,
        attempt: int,
        copy: PrivateCopy | None,
        earlier: Reply | None = None,
        again: str = "",
    ) -> Reply:
        settings = self.state.settings
        folder = self.begin_call(brief.role, agent, brief.story, brief.rules, again)
        intent = {"prompt": brief.text, "files": brief.files, "stage": self.state.stage.value, "role": brief.role}
        record_event(self.project, self.state.id, "intent", intent | {"rules": brief.rules})
        request = Request(
            role=brief.role,
            prompt=brief.text,
            access=brief.access,
            cwd=copy.root if copy else self.project.root,
            log_dir=folder,
            timeout=settings.limits.attempt_seconds,
            story=brief.story or "",
            attempt=attempt,
            env=copy.variables if copy else MARKED,
        )
        reply = ask(self.project, settings.agents[agent], request, should_stop=self.should_stop)
        if earlier:
            reply = as_outage_if_repeated(earlier, reply)
        if copy:
            reply = reply.model_copy(update={"answer": copy.relocation.back(reply.answer)})
        self.end_call(reply.model_copy(update={"answer": mask(reply.answer)[-_KEPT_ANSWER:]}))
        return reply

    def end_call(self, reply: Reply) -> None:
        agent = self.state.settings.agents[self.state.calls[-1].called.agent]
        is_estimate = bool(reply.cost_usd) and not describe(agent, Access.WRITE).billed_key
        self.record(e.Returned(reply=reply, estimate=is_estimate))

    def consult(self, brief: Brief, agent: str, tree: str | None = None, *, attempt: int = 1, again: str = "") -> str:
        """A read-only role's answer, unmasked. It works in a private copy: of `tree`, or of the files as they are."""
        assert brief.access is not Access.WRITE
        self.await_turn(agent)
        with private_copy(self.project, self.state.settings, tree) as copy:
            reply = self.call(brief, agent, attempt=attempt, copy=copy, again=again)
        if reply.ending == "stopped":
            raise Stopped
        if reply.outage:
            self.handle_outage(agent, reply.outage)
        if reply.ending != "finished":
            raise RoleFailed(tr("the {role} failed: {cause}", role=brief.role, cause=reply.detail))
        return reply.answer

    def handle_outage(self, agent: str, outage: Outage) -> NoReturn:
        """Wait for a rate limit to end; ask the person about any other outage."""
        streak = self.state.limit_streak
        if outage.cause == "rate_limit" and streak < _LIMIT_WAITS:
            guess = time.time() + min(_FIRST_WAIT_SECONDS * 2**streak, _LONGEST_WAIT_SECONDS)
            known = outage.retry_at and max(outage.retry_at, time.time() + 1)
            share_limit(self.project, agent, known or guess)
            self.record(e.Limited(agent=agent, until=known or guess))
            raise RetryStep
        summary = tr("{agent} is unavailable: {cause}", agent=agent, cause=one_line(outage.detail or outage.cause))
        raise NeedsPerson(Topic.UNAVAILABLE, summary, story=self.state.active_story_id)

    def _require_budget(self, for_attempt: bool) -> None:
        """A run's own cap takes a decision to renew. After a deadline or a queue's cap, running it again is enough."""
        if reached := run_cap(self.state, for_attempt=for_attempt):
            raise NeedsPerson(Topic.BUDGET, reached)
        late = Caps(until=self.options.until).reached(Usage(), "run", for_attempt=False)
        if reached := late or queue_cap(self.project, self.state.id, for_attempt=for_attempt):
            raise NeedsPerson(Topic.PAUSED, reached)
