"""What the agent in the next pane can ask for: its brief, and the gate. The CLI, hooks and MCP all call these."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from cockpit.errors import CockpitError
from cockpit.pipeline import entries as e
from cockpit.pipeline.detach import start_runner
from cockpit.pipeline.journal import Journal
from cockpit.pipeline.papers.feedback import attempt_feedback
from cockpit.pipeline.papers.harness import baton_claim
from cockpit.pipeline.papers.preview import brief_for
from cockpit.pipeline.papers.wording import next_action
from cockpit.pipeline.questions import PASSING, Topic
from cockpit.pipeline.runs import require_run
from cockpit.pipeline.stages import Move, Stage
from cockpit.pipeline.state import RunState
from cockpit.text.messages import tr
from cockpit.text.secrets import mask
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import Busy, lock_holder

Outcome = Literal["running", "passed", "rejected", "waiting"]

_POLL_SECONDS = 0.05
_KEPT_MESSAGE = 8000


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    """`running`: the gate has not decided, which is never a pass. `waiting`: the person must."""
    text: str
    """The next brief, or what is missing."""
    state: RunState


def context_text(project: Project, state: RunState) -> str:
    """Where the run stands, what is allowed now, and the work to do, if any."""
    lines = [tr("cockpit run “{title}”: {stage}.", title=state.target.title, stage=state.stage)]
    lines += [claim] if (claim := baton_claim(project, state)) else []
    if not (state.awaiting and state.brief):
        waits = tr("Change nothing until cockpit gives you a brief; `cockpit context` shows it.")
        return " ".join([*lines, next_action(state), *[waits] * (not state.closed)])
    missing = [tr("Not passed: {reason}", reason=state.brief.missing)] if state.brief.missing else []
    return "\n\n".join([" ".join(lines), *missing, brief_for(project, state, state.stage).text])


def submit(project: Project, message: str = "") -> Journal:
    """Hand the work in. With nothing to hand in, it only clears what has passed by itself."""
    journal = require_run(project)
    state = journal.state
    if not state.beside and not state.closed:
        raise CockpitError(tr("cockpit drives this run; `cockpit handover` gives it to the agent beside"))
    topic = state.question.topic if state.question else None
    if state.awaiting or topic is Topic.HELD:
        journal.append(e.Submitted(message=mask(message[-_KEPT_MESSAGE:])), seen=state.seq)
    elif topic in PASSING and topic is not Topic.PAUSED:
        journal.append(e.Withdrawn(), seen=state.seq)
    return journal


def advance(project: Project, message: str = "", *, wait: float | None = None) -> Answer:
    """Ask for the gate. It has a process of its own, so giving up after `wait` seconds stops nothing."""
    journal = submit(project, message)
    deadline, runner = None if wait is None else time.monotonic() + wait, None
    while _is_working(journal.state) and (deadline is None or time.monotonic() < deadline):
        if runner and runner.poll() is not None and not journal.refresh():
            raise CockpitError(tr("the gate ended without a verdict; `cockpit run` shows why"))
        if runner is None and lock_holder(project) is None:
            with suppress(Busy):
                runner = start_runner(project)
        time.sleep(_POLL_SECONDS)
        journal.refresh()
    if runner is None and _is_working(journal.state):
        with suppress(Busy):
            start_runner(project)
    return verdict(project, journal)


def verdict(project: Project, journal: Journal) -> Answer:
    """What came of the last thing handed in. It asks for nothing."""
    state = journal.state
    if _is_working(state):
        return Answer(
            "running", tr("The gate is still running. Change nothing; `cockpit advance` waits for it."), state
        )
    handed_in = max((entry.seq for entry in journal.entries if isinstance(entry, e.Submitted)), default=state.seq)
    since = journal.entries[handed_in:]
    text = context_text(project, state)
    if state.stage in (Stage.FAILED, Stage.ABORT):
        return Answer("rejected", f"{text}\n\n{state.visit.feedback}".strip(), state)
    if state.question:
        held = state.stories.get(state.question.story or "")
        return Answer("waiting", f"{text}\n\n{attempt_feedback(held.last)}" if held and held.last else text, state)
    sent_back = any(isinstance(entry, e.Moved) and entry.move is not Move.PASS for entry in since)
    went_on = any(isinstance(entry, e.Committed | e.Moved) for entry in since)
    return Answer("passed" if state.stage is Stage.DONE or (went_on and not sent_back) else "rejected", text, state)


def _is_working(state: RunState) -> bool:
    return not (state.closed or state.question or state.awaiting or state.parked)
