"""The runner: take the step that the journal calls for, until the run ends or needs the person."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

from cockpit.errors import CockpitError, Stopped
from cockpit.pipeline import entries as e
from cockpit.pipeline.alerts import Alerts
from cockpit.pipeline.approvals import alarm_stands, correction
from cockpit.pipeline.chores import has_chores, has_work
from cockpit.pipeline.interview import answered
from cockpit.pipeline.journal import Journal, Stale
from cockpit.pipeline.opening import open_or_resume
from cockpit.pipeline.papers.harness import publish
from cockpit.pipeline.questions import PASSING, NeedsPerson, Question, Topic, in_full
from cockpit.pipeline.runs import current_run, parked_runs
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import RunState
from cockpit.pipeline.steps import (
    branch,
    implementing,
    judging,
    leaving,
    merging,
    planning,
    recovery,
    setting_up,
    verifying,
)
from cockpit.pipeline.steps.story_gate import was_finished
from cockpit.pipeline.steps.story_loop import finish_attempt, work_on_stories
from cockpit.pipeline.workshop import Again, Workshop
from cockpit.text.messages import language, set_language, tr
from cockpit.text.printable import one_line
from cockpit.workspace.files import write_atomic
from cockpit.workspace.own_writes import stop_recording
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import Busy, run_lock

_STAGE_STEPS: dict[Stage, Callable[[Workshop], None]] = {
    Stage.START: setting_up.start,
    Stage.ANALYZE: planning.analyze,
    Stage.CONFIRM: planning.confirm,
    Stage.DESIGN: planning.design,
    Stage.IMPLEMENT: implementing.implement,
    Stage.VERIFY: verifying.verify,
    Stage.JUDGE: judging.judge,
    Stage.FAILED: judging.leave_failed,
}

# No honest stretch of a run takes this many steps without one of these entries.
_MAX_IDLE_STEPS = 40
_PROGRESS = (e.Judged, e.Committed, e.Written, e.Audited, e.Limited, e.Waited, e.Retried, e.Skipped, e.Amended)


@dataclass(frozen=True)
class Attendance:
    """Who is watching a run, and how they are told."""

    unattended: bool = False
    """`--yes`: approvals are given, and the analyzer's defaults taken."""
    until: float | None = None
    """No agent is called after this moment."""
    interrupted: Event = field(default_factory=Event)
    on_entry: Callable[[e.Entry], None] = lambda entry: None
    on_progress: Callable[[str], None] = lambda text: None
    wait: Callable[[Journal], bool] = lambda journal: False
    """Called with a question pending. True once there may be an answer; False to leave the run waiting."""


def run(project: Project, opened: e.Opened | None = None, attendance: Attendance | None = None) -> Journal:
    """Open a run, or go on with the checkout's own. Raises `Busy` if another runner is at work."""
    attendance = attendance or Attendance()
    with run_lock(project):
        journal = open_or_resume(project, opened)
        shop = _workshop(project, journal, attendance)
        _take_up(shop)
        _drive(shop, attendance, has_work)
    # A decision made while the lock was being let go saw a live runner, and so started none.
    while journal.refresh() and has_work(journal.state) and not attendance.interrupted.is_set():
        with suppress(Busy), run_lock(project):
            _drive(shop, attendance, has_work)
    return journal


def settle(project: Project) -> None:
    """After a decision, do what it calls for and needs no agent, unless a runner is there to do it."""
    with suppress(Busy), run_lock(project):
        if (journal := current_run(project)) and has_chores(journal.state):
            shop = _workshop(project, journal, Attendance())
            recovery.clear_wreckage(shop)
            journal.append(e.Resumed())
            _drive(shop, Attendance(), has_chores)


def unpark(project: Project, run: str | None = None) -> Journal:
    """Give the checkout back to a parked run; by default, to the last one."""
    with run_lock(project):
        parked = [journal for journal in parked_runs(project) if run in (None, journal.state.id)]
        if not parked:
            raise CockpitError(tr("no such run is parked in this checkout"))
        if (present := current_run(project)) and not (present.state.closed or present.state.parked):
            raise CockpitError(
                tr("“{title}” is still open; finish or abort it first", title=present.state.target.title)
            )
        shop = _workshop(project, parked[-1], Attendance())
        recovery.clear_wreckage(shop)
        recovery.complete_moves(shop)
        shop.record(e.Left())  # a crash may have kept it back
        leaving.unpark(shop)
        return parked[-1]


def _workshop(project: Project, journal: Journal, attendance: Attendance) -> Workshop:
    return Workshop(
        project,
        journal,
        unattended=attendance.unattended,
        until=attendance.until,
        interrupted=attendance.interrupted,
        on_progress=attendance.on_progress,
    )


def _take_up(shop: Workshop) -> None:
    state = shop.state
    if state.closed and not state.merge_wanted:
        publish(shop.project, state)  # a crash may have come between the last entry and the baton
        return
    recovery.clear_wreckage(shop)
    shop.record(e.Resumed())
    if state.parked and not state.halt:
        recovery.complete_moves(shop)
        leaving.unpark(shop)
    if state.question and state.question.topic in PASSING:
        shop.record(e.Withdrawn())
    elif entry := correction(shop.project, state):
        shop.record(entry)


def _drive(shop: Workshop, attendance: Attendance, goes_on: Callable[[RunState], bool]) -> None:
    journal, spoken = shop.journal, language()
    journal.on_entry, alerts = attendance.on_entry, Alerts(shop.project, shop.state)
    idle_steps = 0
    try:
        while True:
            journal.refresh()
            set_language(shop.state.settings.language)
            moved_on = any(isinstance(entry, _PROGRESS) for entry in journal.entries[shop.step_began :])
            idle_steps, shop.step_began = 0 if moved_on else idle_steps + 1, shop.state.seq
            if goes_on(shop.state):
                _guarded(shop, _step if idle_steps <= _MAX_IDLE_STEPS or shop.state.halt == "abort" else _stop_circling)
            elif goes_on is has_chores or not shop.state.question:
                return
            elif not _use_the_wait(shop, attendance, alerts):
                if not _may_wait(shop, attendance):
                    return
                alerts.asks(shop.state)
                if not attendance.wait(journal):
                    return
                idle_steps = 0
    finally:
        set_language(spoken)
        with suppress(OSError):
            shop.progress("")
        if shop.state.closed:
            stop_recording(shop.project)
        if shop.state.closed or shop.state.parked:
            recovery.release_checkout(shop)
        alerts.ends(shop.state)


def _stop_circling(shop: Workshop) -> None:
    raise NeedsPerson(Topic.UNAVAILABLE, tr("The run gets no further. Is something changing the files all the time?"))


def _may_wait(shop: Workshop, attendance: Attendance) -> bool:
    is_paused = shop.state.question is not None and shop.state.question.topic is Topic.PAUSED
    return not (shop.state.parked or attendance.interrupted.is_set() or is_paused)


def _use_the_wait(shop: Workshop, attendance: Attendance, alerts: Alerts) -> bool:
    """While a question is pending. False when there is nothing to do."""
    state, question = shop.state, shop.state.question
    if question is None or not _may_wait(shop, attendance):
        return False
    if not shop.unattended:
        alerts.asks(state)  # now, since the baseline can take minutes
    if question.agreement and state.baseline is None and not state.skips(Stage.IMPLEMENT) and not state.halt:
        _guarded(shop, implementing.take_baseline)
        return True
    if shop.unattended and (entry := _by_default(shop, question)):
        with suppress(Stale):
            shop.journal.append(entry, seen=state.seq)
        return True
    return False


def _by_default(shop: Workshop, question: Question) -> e.Entry | None:
    """What `--yes` answers. It never clears a doubt or an alarm."""
    if question.topic is Topic.INTERVIEW:
        return answered(question.choices, "", ())
    if question.topic is Topic.REVIEW and alarm_stands(shop.project, shop.state):
        return e.Withdrawn() if shop.state.visit.calibrated is None and judging.alarmed_series(shop) else None
    if question.topic in (Topic.CONFIRM, Topic.PLAN, Topic.REVIEW):
        return correction(shop.project, shop.state) or e.Approved(
            topic=question.topic, agreement=question.agreement, unattended=True
        )
    return None


def _guarded(shop: Workshop, step: Callable[[Workshop], None]) -> None:
    """Whatever stops a step becomes a question, so that a runner that nobody watches still says why."""
    try:
        step(shop)
    except (Again, Stale, Stopped):
        return
    except NeedsPerson as need:
        if shop.state.closed or shop.state.halt == "abort":
            raise CockpitError("\n".join(filter(None, (need.question.summary, need.question.detail)))) from None
        with suppress(Stale):
            shop.ask(need.question)
    except Exception as error:
        if shop.state.closed or shop.state.halt == "abort":
            raise
        text = str(error) if isinstance(error, CockpitError | OSError) else _own_fault(shop, error)
        question = Question(topic=Topic.UNAVAILABLE, summary=one_line(text), detail=in_full(text))
        shop.record(e.Asked(question=question))


def _own_fault(shop: Workshop, error: Exception) -> str:
    log = shop.journal.folder / "fault.txt"
    write_atomic(log, "".join(traceback.format_exception(error)))
    return tr("cockpit itself failed ({cause}); the details are in {file}", cause=type(error).__name__, file=log)


def _step(shop: Workshop) -> None:
    state = shop.state
    recovery.complete_moves(shop)
    if not state.synced:
        branch.sync(shop)
    elif state.closed:
        _merge_afterwards(shop)
    elif state.halt == "abort":
        leaving.abort(shop)
    elif state.halt == "park" and not _is_cut_short(state):
        leaving.park(shop)
    elif state.halt or shop.interrupted.is_set():
        _come_to_rest(shop)
    elif finish_attempt(shop) or (state.head and _follow_the_person(shop)):
        return
    elif state.skips(state.stage) and state.stage is not Stage.JUDGE:
        shop.advance()
    else:
        _STAGE_STEPS[state.stage](shop)


def _follow_the_person(shop: Workshop) -> bool:
    """Take in their edits and amendments, whatever the stage."""
    state = shop.state
    if state.adopting and state.stage is Stage.IMPLEMENT:
        return work_on_stories(shop)
    if state.adopting:
        branch.adopt_edits(shop)
    elif state.plan_uncommitted and state.stage is not Stage.DESIGN:
        branch.commit_amendment(shop)
    else:
        return False
    return True


def _come_to_rest(shop: Workshop) -> None:
    """A pause lets the attempt in hand be judged; a stop only saves and tidies what was cut short."""
    state = shop.state
    gently = state.halt == "pause" and not shop.interrupted.is_set()
    if (gently or _is_cut_short(state)) and finish_attempt(shop):
        return
    raise NeedsPerson(Topic.PAUSED, tr("Paused.") if gently else tr("Stopped. The work so far is saved."))


def _is_cut_short(state: RunState) -> bool:
    """Whether the attempt in hand can be put away without running a check."""
    attempt = state.attempt_under_way
    return bool(attempt and (attempt.worked is None or not was_finished(attempt)))


def _merge_afterwards(shop: Workshop) -> None:
    """A run that `--yes` took to DONE is merged only once a person asks."""
    try:
        merging.fast_forward(shop)
    except (NeedsPerson, CockpitError, Stopped) as error:
        if shop.state.merge_wanted:
            shop.record(e.Merged(into=None, why_not=str(error)))
        raise
