"""All the runs of a repository: who needs the person, and what happened while they were away."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from cockpit.errors import CockpitError
from cockpit.evidence.findings import Verdict
from cockpit.pipeline import entries as e
from cockpit.pipeline.budget import queue_is_live, read_queue
from cockpit.pipeline.journal import Journal
from cockpit.pipeline.papers.artifacts import local_time
from cockpit.pipeline.papers.wording import cost, next_action
from cockpit.pipeline.runs import all_run_ids, current_run_id, open_journal
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import RunState, Spending, Standing
from cockpit.text.messages import tr, trn
from cockpit.workspace.git import Git
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import lock_holder
from cockpit.workspace.trees import Trees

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
        return self.state.target.title if self.state else self.project.root.name

    @property
    def need(self) -> str | None:
        """Why it needs the person."""
        state = self.state
        if state is None:
            return self.problem
        if state.closed:
            unreviewed = state.stage is Stage.DONE and not state.reviewed
            return tr("Unreviewed: no person has read this change.") if unreviewed else None
        if state.question:
            return state.question.summary
        if held := state.standing(Standing.HELD):
            return f"{held[0].id}: {tr('held')}"
        return None if self.running or state.awaiting else tr("No runner is at work.")

    @property
    def doing(self) -> str:
        return self.need or (next_action(self.state) if self.state else "")


class Overview:
    """Keep one while the runs are on show: it reads only what was appended."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._journals: dict[str, Journal] = {}

    def runs(self) -> list[LiveRun]:
        """Those that need the person first, and otherwise the oldest."""
        found = []
        for checkout in self.project.checkouts():
            try:
                if run := current_run_id(checkout):
                    journal = self._journals[run] = self._journals.get(run) or open_journal(checkout, run)
                    journal.refresh()
                    found.append((journal.state.id, LiveRun(checkout, journal)))
            except CockpitError as error:
                found.append(("", LiveRun(checkout, None, str(error))))
        return [run for _, run in sorted(found, key=lambda each: (each[1].need is None, each[0]))]


def live_runs(project: Project) -> list[LiveRun]:
    return Overview(project).runs()


def find_checkout(project: Project, name: str) -> Project:
    """By a run's id, name or branch, or by its task's number."""
    from cockpit.todos.store import find_task

    task = find_task(project, name)
    found = [
        run
        for run in live_runs(project)
        if (state := run.state)
        and (
            name in (state.id, state.opened.name, state.branch, run.project.root.name)
            or (task and task.file == state.target.path)
        )
    ]
    found = [run for run in found if run.state and not run.state.closed] or found
    if len(found) != 1:
        raise CockpitError(tr("`{name}` does not name one run; `cockpit runs` lists them", name=name))
    return found[0].project


def every_run(project: Project) -> Iterator[RunState]:
    """Also those whose checkout has gone on to another. Oldest first."""
    for run in all_run_ids(project):
        try:
            yield open_journal(project, run).state
        except CockpitError:
            continue  # `cockpit runs` reports it while it is a checkout's own


def is_merged(project: Project, state: RunState) -> bool:
    """Whether the starting branch holds the run's change, be it merged, rebased or squashed."""
    git, start = Git(project.root), state.opened.start_branch
    tip = git.resolve(f"refs/heads/{start}") if start else git.head()
    head = (not state.in_place and git.resolve(f"refs/heads/{state.branch}")) or state.head
    if not (tip and head and state.base and git.resolve(head)):
        return state.merged_into is not None
    return git.is_ancestor(head, tip) or Trees(project).replay(state.base, head, tip) == git.tree_of(tip)


def while_away(runs: list[LiveRun]) -> str:
    """What the runs did since the person last decided anything; empty if nothing."""
    entries = [entry for run in runs if run.journal for entry in run.journal.entries]
    decided = [
        entry.ts
        for entry in entries
        if isinstance(entry, _DECISIONS) or (isinstance(entry, e.Approved) and not entry.unattended)
    ]
    since = max(decided, default=min((entry.ts for entry in entries), default=0))
    recent = [entry for entry in entries if entry.ts > since]
    counts = Counter(entry.judgement.verdict if isinstance(entry, e.Judged) else type(entry) for entry in recent)
    done = sum(run.state.stage is Stage.DONE and run.state.ts > since for run in runs if run.state)
    parts = [
        trn("{count} run done", "{count} runs done", done) * bool(done),
        trn("{count} story accepted", "{count} stories accepted", counts[e.Committed]) * bool(counts[e.Committed]),
        trn("{count} attempt rejected", "{count} attempts rejected", counts[Verdict.REJECTED])
        * bool(counts[Verdict.REJECTED]),
        trn("{count} rate limit", "{count} rate limits", counts[e.Limited]) * bool(counts[e.Limited]),
    ]
    if not any(parts):
        return ""
    spent = Spending()
    for entry in recent:
        if isinstance(entry, e.Returned):
            spent.add(entry)
    return tr("Since {time}: {what}.", time=local_time(since), what=", ".join(filter(None, [*parts, cost([spent])])))


def queue_lines(project: Project) -> list[str]:
    """Why the last queue stopped, and the tasks that it has not begun."""
    queue = read_queue(project)
    if queue is None:
        return []
    lines = [tr("The queue stopped: {reason}", reason=queue.stopped)] if queue.stopped else []
    lines += [f"{title}: {why}" for title, why in queue.unstarted.items()]
    return lines + [tr("`cockpit run --all` goes on with the queue.")] * (
        bool(queue.unstarted) and not queue_is_live(project)
    )
