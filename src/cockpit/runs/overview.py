"""All the runs of a repository: who needs the person, and what happened while they were away."""

import shlex
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from cockpit.agents.exchange import OUTPUT_FILE
from cockpit.base.ages import age, ago
from cockpit.base.errors import CockpitError
from cockpit.base.messages import language, tr, translatable, trn
from cockpit.evidence.judgement import Verdict
from cockpit.git.gateway import Git
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder
from cockpit.runs.branch_history import is_merged, start_was_rewritten
from cockpit.runs.budget import QueueRecord, Unstarted, queue_is_live, read_queue
from cockpit.runs.journal import Journal
from cockpit.runs.model import entries as e
from cockpit.runs.model.stage_facts import story_progress
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState, Spending
from cockpit.runs.queue_order import checkout_of, every_run, is_unmerged, leaves, task_of
from cockpit.runs.render.artifacts import local_time
from cockpit.runs.render.phrases import cost, need_at_the_end, next_action, stage_name
from cockpit.runs.render.run_words import known_cost
from cockpit.runs.store import current_run
from cockpit.tasks.store import TaskStore

_DECISIONS = (e.SentBack, e.Waived, e.Overridden, e.Noted, e.Amended, e.Retried, e.Skipped, e.Reflowed, e.HandedOver)


@dataclass
class LiveRun:
    """A checkout's present run. One whose journal cannot be read hides no other."""

    project: Project
    journal: Journal | None
    problem: str | None = None

    @property
    def state(self) -> RunState | None:
        return self.journal.state if self.journal else None

    @property
    def running(self) -> bool:
        return lock_holder(self.project) is not None

    @property
    def title(self) -> str:
        return self.state.target.title if self.state else self.project.name

    @property
    def name(self) -> str:
        """What `--run` takes. Two runs of one task differ in their folders' names."""
        return self.state.opened.name if self.state and not self.state.opened.worktree else self.project.name

    @property
    def need(self) -> str | None:
        """Why it needs the person."""
        state = self.state
        if state is None:
            return self.problem
        if state.closed:
            return need_at_the_end(state)
        if state.question:
            return state.question.summary
        if held := state.held:
            return f"{held[0].id}: {tr('held')}"
        queue = queue_view(self.project, [state])
        if self.running or state.awaiting or state.parked or (queue and queue.will_take_up(state)):
            return None
        return (queue and queue.record.given_up.get(state.id)) or tr("No runner is at work.")

    @property
    def doing(self) -> str:
        state = self.state
        if state and state.stage is Stage.DONE and not state.merged_into and start_was_rewritten(self.project, state):
            return tr("It builds on {branch}, which was thrown away.", branch=state.opened.builds_on)
        if state and state.closed and not (self.need or state.in_place) and is_unmerged(self.project, state):
            return tr("Approved, and not merged yet.")
        return self.need or (next_action(self.state) if self.state else "")


class RunFigures(NamedTuple):
    """A run's row in a table of runs. What is not known is empty."""

    stage: str = ""
    progress: str = ""
    age: str = ""
    active: str = ""
    cost: str = ""


def run_figures(journal: Journal | None, now: float) -> RunFigures:
    if journal is None:
        return RunFigures()
    state = journal.state
    done, total = story_progress(state)
    progress = f"{done}/{total}" if total else ""
    active = ago(now - _last_activity(journal))
    return RunFigures(stage_name(state.stage), progress, age(now - state.opened.ts), active, known_cost(state))


def _last_activity(journal: Journal) -> float:
    """The journal has no entry while an agent is at work, but the agent's log grows."""
    state, moments = journal.state, []
    with suppress(OSError):
        logs = (journal.folder / state.calls[-1].called.folder).rglob(OUTPUT_FILE) if state.in_call else ()
        moments = [log.stat().st_mtime for log in logs]
    return max([state.ts, *moments])


def live_runs(project: Project) -> list[LiveRun]:
    """Those that need the person first, and otherwise the oldest."""
    found = []
    for checkout in project.checkouts():
        try:
            if journal := current_run(checkout):
                found.append((journal.state.id, LiveRun(checkout, journal)))
        except CockpitError as error:
            found.append(("", LiveRun(checkout, None, str(error))))
    return [run for _, run in sorted(found, key=lambda each: (each[1].need is None, each[0]))]


def find_checkout(project: Project, name: str) -> Project:
    """By a run's id, name or branch, or by its task's number."""
    board = TaskStore(project).read()
    task = board.find(name)

    def is_named(state: RunState, folder: str) -> bool:
        names = (state.id, state.opened.name, state.branch, folder)
        return name in names or (task is not None and task == task_of(board, state))

    found = [run for run in live_runs(project) if run.state and is_named(run.state, run.project.name)]
    found = [run for run in found if run.project.name == name] or found
    found = [run for run in found if run.state and not run.state.closed] or found
    found = [run for run in found if run.state and run.state.stage is not Stage.ABORT] or found
    if len(found) != 1:
        raise CockpitError(tr("`{name}` does not name one run; `cockpit runs` lists them", name=name))
    return found[0].project


def while_away(journals: Sequence[Journal]) -> str:
    """What the runs did since the person last decided anything; empty if nothing."""
    entries = [entry for journal in journals for entry in journal.entries]
    approvals = [entry.ts for entry in entries if isinstance(entry, e.Approved) and not entry.unattended]
    decided = approvals + [entry.ts for entry in entries if isinstance(entry, _DECISIONS)]
    since = max(decided, default=min((entry.ts for entry in entries), default=0))
    recent = [entry for entry in entries if entry.ts > since]
    counts = Counter(entry.judgement.verdict if isinstance(entry, e.Judged) else type(entry) for entry in recent)
    done = sum(_is_done_since(journal, since) for journal in journals)
    limits = len({(entry.agent, entry.until) for entry in recent if isinstance(entry, e.Limited)})  # runs share one
    accepted, rejected = counts[e.Committed], counts[Verdict.REJECTED]
    parts = [
        trn("{count} run done", "{count} runs done", done) if done else "",
        trn("{count} story accepted", "{count} stories accepted", accepted) if accepted else "",
        trn("{count} attempt rejected", "{count} attempts rejected", rejected) if rejected else "",
        trn("{count} rate limit", "{count} rate limits", limits) if limits else "",
    ]
    if not any(parts):
        return ""
    spent = Spending()
    for entry in recent:
        if isinstance(entry, e.Returned):
            spent.add(entry)
    what = ("，" if language() == "zh" else ", ").join(filter(None, [*parts, cost([spent])])).removesuffix(".")
    return tr("Since {time}: {what}.", time=_day_and_time(since), what=what)


def _day_and_time(moment: float) -> str:
    day, clock = local_time(moment).split()
    return clock if local_time(time.time()).startswith(day) else f"{day} {clock}"


def _is_done_since(journal: Journal, since: float) -> bool:
    """Whether the run ended after `since`. A later merge does not count."""
    last_move = max((entry.ts for entry in journal.entries if isinstance(entry, e.Moved)), default=0)
    return journal.state.stage is Stage.DONE and last_move > since and not journal.state.reviewed


class QueueView(NamedTuple):
    """What is left of the last queue."""

    record: QueueRecord
    live: bool
    unstarted: list[Unstarted]

    def will_take_up(self, state: RunState) -> bool:
        """Whether a run with no runner only waits for its turn."""
        is_listed = state.id in self.record.runs or state.target.path in self.record.tasks
        is_queued = is_listed and state.id not in self.record.given_up
        return self.live and is_queued and not self.record.stopped

    @property
    def headline(self) -> str:
        if self.record.unfinished and not self.live:
            return tr("The queue was killed.")
        if self.record.by_person:
            return tr("You stopped the queue.")
        if self.record.stopped:
            return tr("The queue stopped: {reason}", reason=self.record.stopped)
        return tr("The queue is at work.") if self.live else tr("The queue has ended.")


def queue_view(project: Project, states: Iterable[RunState]) -> QueueView | None:
    """None once nothing is left of it. Since it ended, the person may have run or closed its tasks themselves."""
    record, live = read_queue(project), queue_is_live(project)
    if record is None:
        return None
    states = [state for state in states if state.stage is not Stage.ABORT]
    begun = {state.target.path for state in states}
    left = [each for each in record.unstarted if each.file not in begun and (project.root / each.file).exists()]
    halted = record.stopped and any(state.id in record.runs and not state.closed for state in states)
    return QueueView(record, live, left) if live or left or halted or record.unfinished else None


def queue_lines(project: Project, runs: Sequence[LiveRun]) -> list[str]:
    queue = queue_view(project, (run.state for run in runs if run.state))
    if queue is None:
        return []
    lines = [queue.headline, *(f"  {each.title}: {each.why}" for each in queue.unstarted)]
    pending = leaves(project)
    names = [task.number or task.file for task in pending if task.file in queue.record.tasks]
    flags = replace(queue.record.orders, until=None).flags
    command = shlex.join(["cockpit", "run", "--all", *flags, *(names if len(names) < len(pending) else ())])
    if names and not queue.live:
        lines.append(tr("`{command}` goes on with the queue.", command=command))
    return lines


def lines_without_checkout(project: Project) -> list[str]:
    """Work that no checkout shows any more, and that is easily forgotten."""
    message = translatable("“{title}” has no checkout; its unmerged work is on {branch}.")
    left = (state for state in every_run(project) if checkout_of(project, state) is None)
    unmerged = (state for state in left if _has_unmerged_commits(project, state))
    return [tr(message, title=state.target.title, branch=state.branch) for state in unmerged]


def _has_unmerged_commits(project: Project, state: RunState) -> bool:
    if state.closed:
        return is_unmerged(project, state)
    kept = state.accepted and Git(project.root).tip(state.branch)
    return bool(kept) and not is_merged(project, state)
