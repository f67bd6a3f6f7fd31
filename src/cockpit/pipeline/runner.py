"""The runner: take the step that the journal calls for, until the run ends or needs the person."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

from cockpit.agents.family import end_leftovers
from cockpit.errors import CockpitError, Stopped
from cockpit.pipeline import entries as e
from cockpit.pipeline.approvals import correction
from cockpit.pipeline.interview import answered
from cockpit.pipeline.journal import Journal, Stale
from cockpit.pipeline.opening import open_or_resume
from cockpit.pipeline.questions import PASSING, NeedsPerson, Question, Topic
from cockpit.pipeline.runs import current_run, make_current, parked_runs
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import LEAVING, RunState, Standing
from cockpit.pipeline.steps import branch, implementing, judging, leaving, merging, planning, setting_up, verifying
from cockpit.pipeline.steps.story_gate import was_finished
from cockpit.pipeline.steps.story_loop import finish_attempt, work_on_stories
from cockpit.pipeline.workshop import Again, Workshop
from cockpit.text.messages import language, set_language, tr
from cockpit.text.printable import one_line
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
        _drive(shop, attendance, _has_work)
    # A decision made while the lock was being let go saw a live runner, and so started none.
    while journal.refresh() and _has_work(journal.state) and not attendance.interrupted.is_set():
        with suppress(Busy), run_lock(project):
            _drive(shop, attendance, _has_work)
    return journal


def settle(project: Project) -> None:
    """After a decision, do what it calls for and needs no agent, unless a runner is there to do it."""
    with suppress(Busy), run_lock(project):
        if (journal := current_run(project)) and _has_chores(journal.state):
            end_leftovers(project)
            journal.append(e.Resumed())
            _drive(_workshop(project, journal, Attendance()), Attendance(), _has_chores)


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
        leaving.unpark(_workshop(project, parked[-1], Attendance()))
        make_current(project, parked[-1].state.id)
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
        return
    end_leftovers(shop.project)
    shop.record(e.Resumed())
    if state.question and state.question.topic in PASSING:
        shop.record(e.Withdrawn())
    elif entry := correction(shop.project, state):
        shop.record(entry)


def _drive(shop: Workshop, attendance: Attendance, goes_on: Callable[[RunState], bool]) -> None:
    journal, spoken = shop.journal, language()
    journal.on_entry = attendance.on_entry
    try:
        while True:
            journal.refresh()
            set_language(shop.state.settings.language)
            if goes_on(shop.state):
                _guarded(shop, _step)
            elif goes_on is _has_chores or not shop.state.question or not _attend(shop, attendance):
                return
    finally:
        set_language(spoken)
        shop.progress("")


def _has_work(state: RunState) -> bool:
    if state.closed or state.halt in LEAVING:
        return state.merge_wanted or not state.closed
    return not (state.question or state.awaiting or state.parked)


def _has_chores(state: RunState) -> bool:
    if not _has_work(state):
        return False
    ends = state.skips(Stage.JUDGE) and (Stage.CONFIRM in state.passed or state.visit.approval is not None)
    skipped = state.at_desk is not None and state.at_desk.standing is Standing.SKIPPED
    approved = state.stage is Stage.JUDGE and state.visit.approval is not None
    briefs = state.beside and not state.submitted and _is_only_briefing(state)
    return state.closed or state.halt in LEAVING or briefs or ends or approved or skipped


def _is_only_briefing(state: RunState) -> bool:
    """Whether the next step towards the brief of the agent beside runs neither a check nor an agent."""
    if state.stage is not Stage.IMPLEMENT:
        return state.stage is not Stage.VERIFY and (state.stage is not Stage.JUDGE or state.visit.sent_back is not None)
    story = state.next_story()
    waits = (
        story and story.last and (story.last.look_again or not story.last.tidied or story.last.verdict == "unavailable")
    )
    return state.baseline is not None and story is not None and not waits


def _attend(shop: Workshop, attendance: Attendance) -> bool:
    """Use the time while a question is pending. False when there is nothing to do but leave."""
    state, question = shop.state, shop.state.question
    assert question
    if state.parked or attendance.interrupted.is_set() or question.topic is Topic.PAUSED:
        return False
    if question.agreement and state.baseline is None and not state.skips(Stage.IMPLEMENT) and not state.halt:
        _guarded(shop, implementing.take_baseline)
        return True
    if shop.unattended and (entry := _by_default(shop, question)):
        with suppress(Stale):
            shop.journal.append(entry, seen=state.seq)
        return True
    return attendance.wait(shop.journal)


def _by_default(shop: Workshop, question: Question) -> e.Entry | None:
    """What `--yes` answers. It never clears a doubt or an alarm."""
    if question.topic is Topic.INTERVIEW:
        return answered(question.choices, "", ())
    if question.topic is Topic.REVIEW and judging.alarm_stands(shop.project, shop.state):
        return e.Withdrawn() if shop.state.visit.calibrated is None else None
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
        if shop.state.closed:
            raise CockpitError("\n".join(filter(None, (need.question.summary, need.question.detail)))) from None
        with suppress(Stale):
            shop.ask(need.question)
    except (CockpitError, OSError) as error:
        if shop.state.closed or shop.state.halt == "abort":
            raise
        text = str(error)
        question = Question(topic=Topic.UNAVAILABLE, summary=one_line(text), detail=text if len(text) > 200 else "")
        shop.record(e.Asked(question=question))


def _step(shop: Workshop) -> None:
    state = shop.state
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
    attempt = state.at_desk.last if state.at_desk else None
    return bool(attempt and not attempt.tidied and (attempt.worked is None or not was_finished(attempt)))


def _merge_afterwards(shop: Workshop) -> None:
    """A run that `--yes` took to DONE is merged only once a person asks."""
    try:
        branch.require_untouched(shop)
    except NeedsPerson:
        shop.record(e.Merged(into=None))
        raise
    merging.fast_forward(shop)
