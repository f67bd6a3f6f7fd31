"""What the agent beside can ask for: its brief, the gate and the person. The CLI, hooks and MCP call these."""

import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, lock_holder
from cockpit.runs.journal import Journal
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import TRANSIENT, Question, Topic
from cockpit.runs.model.stages import Move, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.opening import start_runner
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.briefs import brief_for
from cockpit.runs.render.harness_folder import baton_claim, outside_text
from cockpit.runs.render.phrases import next_action
from cockpit.runs.render.rejection import attempt_feedback
from cockpit.runs.render.summary import next_steps
from cockpit.runs.step_context import StepContext
from cockpit.runs.store import require_run

GateOutcome = Literal["running", "passed", "rejected", "unproven", "waiting"]

PATIENCE_SECONDS = 10.0
"""How long a hook or an MCP tool waits for a gate before it answers that it is running."""
_POLL_SECONDS = 0.05
_KEPT_MESSAGE = 8000


@dataclass(frozen=True)
class GateAnswer:
    outcome: GateOutcome
    """`running`: the gate has not decided, which is never a pass. `waiting`: the person must.
    `unproven`: the work has no fault, and goes back once for more proof."""
    text: str
    """The next brief, or what is missing."""
    state: RunState


def context_text(project: Project, state: RunState) -> str:
    """Where the run stands, what is allowed now, and the work to do, if any."""
    lines = [tr("cockpit run “{title}”: {stage}.", title=state.target.title, stage=state.stage)]
    lines += [claim] if (claim := baton_claim(project, state)) else []
    if state.beside and state.is_working:
        return " ".join([*lines, _still_running()])
    if state.closed:
        outcome = next_steps(state) if state.in_place else []  # a branch is the person's to merge
        return "\n".join([*lines, next_action(state), *outcome, tr("`cockpit start TARGET` opens the next run.")])
    if not (state.awaiting and state.brief):
        waits = tr("Change nothing until cockpit gives you a brief; `cockpit context` shows it.")
        return " ".join([*lines, next_action(state)]) + f"\n{waits}"
    lines += [next_action(state)] if state.question else []
    missing = [tr("Not passed: {reason}", reason=state.brief.missing)] if state.brief.missing else []
    return "\n\n".join([" ".join(lines), *missing, brief_for(project, state, state.stage).text])


def tell(project: Project, journal: Journal) -> str:
    """The context, after any verdict that the agent has not been told. A gate that lost its runner gets another."""
    state = journal.state
    text = context_text(project, state)
    with suppress(OSError):  # in a sandbox the git folder can only be read
        if state.beside and state.is_working:
            _ensure_runner(project)
        elif state.beside and project.verdict_due_mark.exists():
            answer = verdict(project, journal)
            text = answer.text if answer.text.endswith(text) or state.question else f"{answer.text}\n\n{text}"
            project.verdict_due_mark.unlink(missing_ok=True)
    return text


def submit(project: Project, message: str = "") -> Journal:
    """Hand the work in. With nothing to hand in, it only clears what has passed by itself."""
    journal = _own_run(project)
    state = journal.state
    if state.awaiting or state.topic is Topic.HELD:
        project.verdict_due_mark.touch()
        journal.append(e.Submitted(message=mask(message)[-_KEPT_MESSAGE:]), seen=state.seq)
    elif state.topic in TRANSIENT and state.topic is not Topic.PAUSED:
        journal.append(e.Withdrawn(), seen=state.seq)
    return journal


def advance(project: Project, message: str = "", *, wait: float | None = None) -> GateAnswer:
    """Ask for the gate. Whoever asks again for a verdict that they missed gets it, and hands nothing in."""
    journal = _own_run(project)
    if not project.verdict_due_mark.exists() or (not journal.state.is_working and has_new_work(project, journal)):
        journal = submit(project, message)
    return await_verdict(project, journal, wait)


def await_verdict(project: Project, journal: Journal, wait: float | None) -> GateAnswer:
    """The gate has a process of its own, so giving up after `wait` seconds stops nothing."""
    deadline, runner = None if wait is None else time.monotonic() + wait, None
    while journal.state.is_working:
        if runner and runner.poll() is not None and lock_holder(project) is None and not journal.refresh():
            raise CockpitError(tr("the gate ended without a verdict; `cockpit run` shows why"))
        if journal.state.is_working and (runner is None or runner.poll() is not None):
            runner = _ensure_runner(project)
        if deadline is not None and time.monotonic() >= deadline:
            break
        time.sleep(_POLL_SECONDS)
        journal.refresh()
    answer = verdict(project, journal)
    if answer.outcome != "running":
        with suppress(OSError):
            project.verdict_due_mark.unlink()
    return answer


def verdict(project: Project, journal: Journal) -> GateAnswer:
    """What came of the last thing handed in. It asks for nothing."""
    state = journal.state
    if state.is_working:
        return GateAnswer("running", _still_running(), state)
    handed_in = max((entry.seq for entry in journal.entries if isinstance(entry, e.Submitted)), default=0)
    since = journal.entries[handed_in:]
    text = context_text(project, state)
    if state.stage in (Stage.FAILED, Stage.ABORT):
        return GateAnswer("rejected", f"{text}\n\n{state.visit.feedback}".strip(), state)
    if state.question:
        held = state.stories.get(state.question.story or "")
        return GateAnswer("waiting", f"{text}\n\n{attempt_feedback(held.last)}" if held and held.last else text, state)
    sent_back = any(isinstance(entry, e.Moved) and entry.move is not Move.PASS for entry in since)
    went_on = any(isinstance(entry, e.Committed | e.Moved) for entry in since)
    if state.stage is Stage.DONE or (went_on and not sent_back):
        return GateAnswer("passed", f"{tr('The gate passed.')} {text}", state)
    if state.active_story and state.active_story.proof_due:
        return GateAnswer("unproven", text, state)
    last = state.last_attempt
    if last and last.started.seq > handed_in and not sent_back:  # the same story again, so its brief is known
        again = tr("Mend this, then run `cockpit advance` again. `cockpit context` shows the whole brief.")
        if last.proof_try:
            ref = last.proof_try.worked.ref
            again += " " + tr("Your work from before you were asked for more proof is saved as {ref}.", ref=ref)
        text = f"{last.started.story}\n\n{attempt_feedback(last)}\n\n{again}"
    return GateAnswer("rejected", f"{tr('The gate did not pass.')} {text}", state)


def has_new_work(project: Project, journal: Journal) -> bool:
    """Whether the agent has written anything since the last gate."""
    state = journal.state
    if state.stage in (Stage.ANALYZE, Stage.DESIGN):
        return outside_text(project, FILES[state.stage]) is not None
    return state.stage is Stage.IMPLEMENT and bool(StepContext(project, journal).unexpected_changes())


def ask_person(project: Project, text: str) -> Journal:
    """The question shows under "Needs you", and its answer joins every later brief."""
    journal, text = _own_run(project), printable(mask(text.strip()))[:_KEPT_MESSAGE]
    state = journal.state
    if not text:
        raise CockpitError(tr("the text is empty"))
    if not state.awaiting or state.question:
        why = next_action(state)
        raise CockpitError(tr("the run takes no question now, so ask in your conversation. {why}", why=why))
    summary = tr("The agent beside asks: {question}", question=one_line(text))
    journal.append(e.Asked(question=Question(topic=Topic.ASKED, summary=summary, detail=text)), seen=state.seq)
    return journal


def require_beside(state: RunState) -> None:
    if not state.beside and not state.closed:
        raise CockpitError(tr("cockpit drives this run; `cockpit handover` gives it to the agent beside"))


def _own_run(project: Project) -> Journal:
    journal = require_run(project)
    require_beside(journal.state)
    return journal


def _ensure_runner(project: Project) -> "subprocess.Popen[bytes] | None":
    with suppress(Busy):
        return None if lock_holder(project) else start_runner(project)
    return None


def _still_running() -> str:
    return tr("The gate is still running. Change nothing; `cockpit advance` waits for it.")
