"""What the Run and Review screens both do: decide, verify and audit. A decision answers the question on screen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from textual.screen import Screen

from cockpit.actions.decisions import Decisions, lighter_flows
from cockpit.audit.report import AuditReport
from cockpit.audit.series import audit_now, calibrate_now
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.evidence.verification import Verification, verify_checkout
from cockpit.project.paths import Project
from cockpit.project.settings import load_settings
from cockpit.runs.journal import Stale
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.entries import Entry
from cockpit.runs.model.questions import Question, Topic
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import AUDIT, EARLY_WRITES, RunState
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.render.run_words import flow_name
from cockpit.screens.base import MainScreen
from cockpit.screens.pasting import Pasting
from cockpit.screens.starting import FLOW_HELP, resume
from cockpit.widgets.dialogs import Ask, Body, Choose, Option, Pager, PagerWithDetail
from cockpit.widgets.keys import Key
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import plain_lines

T = TypeVar("T")

APPROVE = Key("yes", "y", "approve", "Approve it")
LIGHTER = Key("flow", "l", "flow", "Approve it in a lighter flow")
LANDINGS = (
    Key("merge", "m", "merge too", "Approve it, and merge"),
    Key("squash", "s", "squash", "Approve it, and merge it as one commit"),
    Key("pr", "p", "pull request", "Approve it, push its branch, and open a pull request"),
)
_DETAILS = Key("details", "d", "details")


def approval_dialog(project: Project, state: RunState, title: str, body: Body, answers: Sequence[Key]) -> Pager:
    """Where the approval lets agents and commands run, a key lists them."""
    from cockpit.runs.render.question_text import agents_and_commands  # here, since it loads every agent's adapter

    if detail := agents_and_commands(project, state):
        return PagerWithDetail(title, body, answers, partial(markdown_lines, detail), _DETAILS)
    return Pager(title, body, answers)


async def verify(screen: MainScreen, base: str | None = None) -> Verification:
    verified = await screen.in_background(
        tr("verifying"),
        lambda job: verify_checkout(screen.project, base, on_progress=job.on_progress, should_stop=job.should_stop),
    )
    screen.feed.refresh()  # freeing the run lock changes no file
    screen.feed.verified = verified
    return verified


async def audit(screen: MainScreen) -> AuditReport:
    return await screen.in_background(
        tr("the auditor is reading"),
        lambda job: audit_now(screen.project, load_settings(screen.project), should_stop=job.should_stop),
    )


async def calibrate(screen: MainScreen) -> None:
    result = await screen.in_background(
        tr("Testing the auditor with a planted defect"),
        lambda job: calibrate_now(screen.project, load_settings(screen.project), should_stop=job.should_stop),
    )
    await screen.ask(Pager(tr("Calibration"), result.summary))


async def decide(
    screen: MainScreen, asked: Question | None, decision: Callable[[Decisions], object], *, goes_on: bool = True
) -> None:
    """Record the decision, and start a runner to carry on from it."""

    def work() -> list[Entry]:
        """The new entries, if an agent in the next pane has to be told of them."""
        decisions = Decisions(screen.project, asked)
        known = decisions.state.seq
        try:
            decision(decisions)
            return decisions.journal.entries[known:] if decisions.state.beside else []
        finally:
            if goes_on and decisions.state.question is None:
                resume(screen.project)

    decided = await screen.in_background(tr("recording the decision"), lambda job: work())
    screen.reread_run()
    await Pasting(screen.app, screen.feed, screen.tell).offer_to_tell(decided)


async def ask_about_question(screen: MainScreen, dialog: Screen[T]) -> T:
    """Refuse the answer if a new question was asked meanwhile. Even in the same words, its change may differ."""
    asked = screen.feed.state and screen.feed.state.question
    given = await ask_about_run(screen, dialog)
    if given is not None and asked and (screen.feed.state and screen.feed.state.question) is not asked:
        raise Stale(tr("the run has moved on since you looked; look again"))
    return given


async def ask_about_run(screen: MainScreen, dialog: Screen[T]) -> T:
    """Refuse the answer if the checkout has another run by then."""
    shown = screen.feed.state
    given = await screen.ask(dialog)
    screen.feed.refresh()
    if given is not None and screen.feed.state is not shown:
        raise Stale(tr("the run has moved on since you looked; look again"))
    return given


def flow_choice(state: RunState) -> Choose[Flow]:
    flows = [Option(flow, flow_name(flow), tr(FLOW_HELP[flow])) for flow in lighter_flows(state)]
    return Choose(tr("Approve in which flow?"), flows)


def waiver_options(state: RunState) -> list[Option[str]]:
    options = [Option(each.id, one_line(each.title), each.place) for each in open_findings(state)]
    if state.failed_audit and not state.closed:
        options.append(Option(AUDIT, tr("The audit")))
    if state.forbids_writes:
        options.append(Option(EARLY_WRITES, tr("Changes to source before the plan is approved")))
    return options


async def waive(screen: MainScreen, state: RunState, first: str | None = None) -> None:
    """`first` is the finding under the cursor."""
    options, question = sorted(waiver_options(state), key=lambda option: option.value != first), state.question
    chosen = (
        options[0] if len(options) == 1 else await ask_about_question(screen, Choose(tr("Dismiss which?"), options))
    )
    if chosen is None:
        return
    shown = findings_text(each for each in state.waivable if each.id == chosen.value) or chosen.label
    if reason := await ask_about_question(
        screen, Ask(tr("Dismiss"), plain_lines(shown), placeholder=tr("Why does it not count?"))
    ):
        await decide(screen, question, lambda decisions: decisions.waive(chosen.value, reason))


async def retry(screen: MainScreen, question: Question) -> None:
    note: str | None = ""
    by_hand = False
    if question.topic in (Topic.LADDER, Topic.BLOCKED):
        ways = [Option(False, tr("Let the agents try again")), Option(True, tr("Judge my own fix"))]
        if (way := await ask_about_question(screen, Choose(tr("How to go on?"), ways))) is None:
            return
        by_hand = way.value
    if question.topic in (Topic.LADDER, Topic.BLOCKED, Topic.FAILED) and not by_hand:
        note = await ask_about_question(screen, Ask(tr("Try again"), placeholder=tr("A note, if any"), optional=True))
    if note is not None:
        await decide(screen, question, lambda decisions: decisions.retry(note, by_hand=by_hand))


async def notice_edits(screen: MainScreen) -> None:
    """After the editor: a question about what was edited is asked afresh."""
    state = screen.feed.open_state
    if state and state.question:
        await decide(screen, None, Decisions.look_again)
