"""The runner: take the step that the journal calls for, until the run ends or needs the person."""

import traceback
from collections.abc import Callable
from contextlib import suppress

from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.files import write_atomic
from cockpit.base.messages import language, set_language, tr
from cockpit.base.printable import one_line
from cockpit.evidence.checks.generated_files import was_cut_short
from cockpit.project.own_writes import stop_recording
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, run_lock
from cockpit.runs.alerts import Alerts
from cockpit.runs.analyzer_questions import answered
from cockpit.runs.approvals import correction, has_drift_alarm
from cockpit.runs.journal import Journal, Stale
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import TRANSIENT, NeedsPerson, Question, Topic, in_full
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.opening import open_or_resume, require_no_neighbours_run
from cockpit.runs.pending_steps import has_agentless_steps, has_work
from cockpit.runs.render.harness_folder import publish
from cockpit.runs.step_context import RetryStep, RunOptions, StepContext
from cockpit.runs.steps import abort_and_park, branch, implementing, judging, merging, planning, recovery, verifying
from cockpit.runs.steps.implementing import finish_attempt, work_on_stories
from cockpit.runs.steps.persons_edits import apply_next_edit
from cockpit.runs.steps.pull_request import open_pull_request
from cockpit.runs.steps.story_gate import was_finished
from cockpit.runs.steps.worktree_setup import set_up_worktree
from cockpit.runs.store import current_run, parked_runs
from cockpit.runs.worktrees.after_merge import clear_away, finish_clearing

_STAGE_STEPS: dict[Stage, Callable[[StepContext], None]] = {
    Stage.START: set_up_worktree,
    Stage.ANALYZE: planning.analyze,
    Stage.CONFIRM: planning.confirm,
    Stage.DESIGN: planning.design,
    Stage.IMPLEMENT: implementing.implement,
    Stage.VERIFY: verifying.verify,
    Stage.JUDGE: judging.judge,
    Stage.FAILED: judging.leave_failed,
}

# A run that takes this many steps without one of these entries is in an endless loop.
_MAX_IDLE_STEPS = 40
_DECISIONS = (e.Retried, e.Skipped, e.Amended, e.Edited)
_PROGRESS = (e.Judged, e.Committed, e.Written, e.Audited, e.Limited, e.Waited, e.EditApplied, *_DECISIONS)


def run(project: Project, opened: e.Opened | None = None, options: RunOptions | None = None) -> Journal:
    """Open a run, or go on with the checkout's own. Raises `Busy` if another runner is at work."""
    with run_lock(project):
        journal = open_or_resume(project, opened)
        context = StepContext(project, journal, options)
        _take_up(context)
        _drive(context, has_work)
    # A decision made while the lock was being let go saw a live runner, and so started none.
    while journal.refresh() and has_work(journal.state) and not context.interrupted.is_set():
        with suppress(Busy), run_lock(project):
            _drive(context, has_work)
    finish_clearing(project)
    clear_away(project, journal.state)
    return journal


def run_agentless_steps(project: Project) -> None:
    """After a decision, do what it calls for and needs no agent, unless a runner is there to do it."""
    with suppress(Busy):
        with run_lock(project):
            if not ((journal := current_run(project)) and has_agentless_steps(journal.state)):
                return
            context = StepContext(project, journal)
            recovery.recover_from_crash(context)
            journal.append(e.Resumed())
            _drive(context, has_agentless_steps)
        clear_away(project, journal.state)


def unpark(project: Project, run: str | None = None) -> Journal:
    """Give the checkout back to a parked run; by default, to the last one."""
    with run_lock(project):
        parked = [journal for journal in parked_runs(project) if run in (None, journal.state.id)]
        if not parked:
            raise CockpitError(tr("no such run is parked in this checkout"))
        if (present := current_run(project)) and not (present.state.closed or present.state.parked):
            title = present.state.target.title
            raise CockpitError(tr("“{title}” is still open; finish or abort it first", title=title))
        require_no_neighbours_run(project)
        context = StepContext(project, parked[-1])
        recovery.recover_from_crash(context)
        recovery.complete_moves(context)
        context.record(e.Left())  # a crash may have come before this entry
        abort_and_park.unpark(context)
        return parked[-1]


def _take_up(context: StepContext) -> None:
    state = context.state
    if state.closed and not state.is_landing:
        publish(context.project, state)  # a crash may have come between the last entry and the baton
        return
    recovery.recover_from_crash(context)
    context.record(e.Resumed())
    if state.parked and not state.halt:
        recovery.complete_moves(context)
        abort_and_park.unpark(context)
    if state.topic in TRANSIENT:
        context.record(e.Withdrawn())
    elif entry := correction(context.project, state):
        context.record(entry)


def _drive(context: StepContext, goes_on: Callable[[RunState], bool]) -> None:
    journal, options, earlier_language = context.journal, context.options, language()
    journal.on_entry, alerts = options.on_entry, Alerts(context.project, context.state)
    idle_steps = 0
    try:
        while True:
            journal.refresh()
            set_language(context.state.settings.language)
            moved_on = any(isinstance(entry, _PROGRESS) for entry in journal.entries[context.step_began :])
            idle_steps, context.step_began = 0 if moved_on else idle_steps + 1, context.state.seq
            if goes_on(context.state):
                is_looping = idle_steps > _MAX_IDLE_STEPS and context.state.halt != "abort"
                _guarded(context, _stop_endless_loop if is_looping else _step)
            elif goes_on is has_agentless_steps or not context.state.question:
                return
            elif not _work_while_asking(context, alerts):
                if not _may_wait(context):
                    return
                alerts.asks(context.state)
                context.slot.release()
                if not options.wait(journal):
                    return
                idle_steps = 0
    finally:
        context.slot.release()
        set_language(earlier_language)
        with suppress(OSError):
            context.progress("")
        if context.state.closed:
            stop_recording(context.project)
        if context.state.closed or context.state.parked:
            recovery.release_checkout(context)
        alerts.ends(context.state)


def _stop_endless_loop(context: StepContext) -> None:
    raise NeedsPerson(Topic.UNAVAILABLE, tr("The run gets no further. Is something changing the files all the time?"))


def _may_wait(context: StepContext) -> bool:
    return not (context.state.parked or context.interrupted.is_set() or context.state.topic is Topic.PAUSED)


def _work_while_asking(context: StepContext, alerts: Alerts) -> bool:
    """Take the baseline, or answer as `--yes` does, while a question is pending. False if there is nothing to do."""
    state, question = context.state, context.state.question
    if question is None or not _may_wait(context):
        return False
    if not context.options.unattended:
        alerts.asks(state)  # now, since the baseline can take minutes
    if question.agreement and state.baseline is None and not state.skips(Stage.IMPLEMENT) and not state.halt:
        _guarded(context, implementing.take_baseline)
        return True
    if context.options.unattended and (entry := _by_default(context, question)):
        with suppress(Stale):
            context.journal.append(entry, seen=state.seq)
        return True
    return False


def _by_default(context: StepContext, question: Question) -> e.Entry | None:
    """What `--yes` answers. It never clears a doubt or an alarm."""
    if question.topic is Topic.INTERVIEW:
        return answered(question.choices, "", ())
    if question.topic is Topic.REVIEW and has_drift_alarm(context.project, context.state):
        return e.Withdrawn() if context.state.visit.calibrated is None and judging.alarmed_series(context) else None
    if question.topic in (Topic.CONFIRM, Topic.PLAN, Topic.REVIEW):
        approval = e.Approved(topic=question.topic, agreement=question.agreement, unattended=True)
        return correction(context.project, context.state) or approval
    return None


def _guarded(context: StepContext, step: Callable[[StepContext], None]) -> None:
    """Whatever stops a step becomes a question, so that a runner that nobody watches still says why."""
    try:
        step(context)
    except (RetryStep, Stale, Stopped):
        return
    except NeedsPerson as need:
        if context.state.closed or context.state.halt == "abort":
            raise CockpitError("\n".join(filter(None, (need.question.summary, need.question.detail)))) from None
        with suppress(Stale):
            context.ask(need.question)
    except Exception as error:
        if context.state.closed or context.state.halt == "abort":
            raise
        text = str(error) if isinstance(error, CockpitError | OSError) else _own_fault(context, error)
        question = Question(topic=Topic.UNAVAILABLE, summary=one_line(text), detail=in_full(text))
        context.record(e.Asked(question=question))


def _own_fault(context: StepContext, error: Exception) -> str:
    log = context.journal.folder / "fault.txt"
    write_atomic(log, "".join(traceback.format_exception(error)))
    return tr("cockpit itself failed ({cause}); the details are in {file}", cause=type(error).__name__, file=log)


def _step(context: StepContext) -> None:
    state = context.state
    recovery.complete_moves(context)
    if not state.synced:
        branch.sync(context)
    elif state.closed:
        _land_afterwards(context)
    elif state.halt == "abort":
        abort_and_park.abort(context)
    elif state.halt == "park" and not _is_cut_short(state):
        abort_and_park.park(context)
    elif state.halt or context.interrupted.is_set():
        _pause_or_stop(context)
    elif not state.beside and was_cut_short(context.checks_folder):
        context.examiner.tidy_afterwards()
    elif apply_next_edit(context) or finish_attempt(context) or (state.head and _take_in_persons_changes(context)):
        return
    elif state.skips(state.stage) and state.stage is not Stage.JUDGE:
        context.advance()
    else:
        _STAGE_STEPS[state.stage](context)


def _take_in_persons_changes(context: StepContext) -> bool:
    """Edits and amendments are taken in at any stage. False if there are none."""
    state = context.state
    if state.adopting and state.stage is Stage.IMPLEMENT:
        return work_on_stories(context)
    if state.adopting:
        branch.adopt_edits(context)
    elif state.plan_uncommitted and state.stage is not Stage.DESIGN:
        branch.commit_amendment(context)
    else:
        return False
    return True


def _pause_or_stop(context: StepContext) -> None:
    """A pause lets the current attempt be judged; a stop only saves and tidies what was cut short."""
    state = context.state
    gently = state.halt == "pause" and not context.interrupted.is_set()
    if (gently or _is_cut_short(state)) and finish_attempt(context):
        return
    raise NeedsPerson(Topic.PAUSED, tr("Paused.") if gently else tr("Stopped. The work so far is saved."))


def _is_cut_short(state: RunState) -> bool:
    """Whether the current attempt can be saved and tidied without running a check."""
    attempt = state.attempt_under_way
    return bool(attempt and (attempt.worked is None or not was_finished(attempt) or attempt.proof_try_if("dropped")))


def _land_afterwards(context: StepContext) -> None:
    """A run that `--yes` took to DONE lands only once a person asks. A pull request is always of a finished run."""
    try:
        (merging.fast_forward if context.state.merge_wanted else open_pull_request)(context)
    except (NeedsPerson, CockpitError, Stopped, OSError) as error:
        if context.state.is_landing:
            detail = error.question.detail if isinstance(error, NeedsPerson) else ""
            context.record(e.Merged(into=None, why_not=f"{error} {one_line(detail, 1000)}".strip()))
        raise
