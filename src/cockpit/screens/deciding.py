"""The person's decisions as dialogs, for any screen. Each answers the question that was on screen, or is refused."""

import string
from collections.abc import Callable
from typing import Literal, TypeVar

from textual.screen import Screen

from cockpit.actions.decisions import Decisions, lighter_flows
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.runs.approvals import present_agreement
from cockpit.runs.journal import Stale
from cockpit.runs.model.entries import Entry
from cockpit.runs.model.questions import Question, Topic
from cockpit.runs.model.stages import Flow
from cockpit.runs.model.state import AUDIT, EARLY_WRITES, RunState, StoryStatus
from cockpit.runs.render.question_text import question_details
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.render.summary import summary_text
from cockpit.screens.base import MainScreen
from cockpit.screens.beside import offer_to_tell
from cockpit.screens.starting import FLOW_HELP, resume
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.keys import Key

T = TypeVar("T")

APPROVE = Key("yes", "y", translatable("approve"), translatable("Approve it"))
_MERGE = Key("merge", "m", translatable("approve and merge"), translatable("Approve it, and merge"))
LIGHTER = Key("flow", "l", translatable("lighter flow"), translatable("Approve it in a lighter flow"))


async def decide(
    screen: MainScreen, asked: Question | None, decision: Callable[[Decisions], object], *, goes_on: bool = True
) -> None:
    """Journal it, and see that a runner carries on from it."""

    def work() -> list[Entry]:
        """What the agent beside has to hear."""
        decisions = Decisions(screen.project, asked)
        known = decisions.state.seq
        try:
            decision(decisions)
            return decisions.journal.entries[known:] if decisions.state.beside else []
        finally:
            if goes_on and decisions.state.question is None:
                resume(screen.project)

    decided = await screen.in_background(tr("recording the decision"), lambda job: work())
    screen.feed.refresh()
    screen.update()
    await offer_to_tell(screen, decided)


async def _put(screen: MainScreen, dialog: Screen[T]) -> T:
    """A question that is asked again in the same words is another question: the change behind it may differ."""
    asked = screen.feed.state and screen.feed.state.question
    given = await _put_of_run(screen, dialog)
    if given is not None and asked and (screen.feed.state and screen.feed.state.question) is not asked:
        raise Stale(tr("the run has moved on since you looked; look again"))
    return given


async def _put_of_run(screen: MainScreen, dialog: Screen[T]) -> T:
    shown = screen.feed.state
    given = await screen.app.push_screen_wait(dialog)
    screen.feed.refresh()
    if given is not None and screen.feed.state is not shown:
        raise Stale(tr("the run has moved on since you looked; look again"))
    return given


async def approve(screen: MainScreen, state: RunState) -> None:
    question = state.question
    keys = [] if state.closed and state.reviewed else [APPROVE]
    keys += [_MERGE] if state.can_merge else [LIGHTER] if lighter_flows(state) else []
    body = question_details(screen.project, state, question) if question else summary_text(screen.project, state)
    answer = await _put(screen, Pager(question.summary if question else state.target.title, body, keys))
    if answer == "flow":
        if chosen := await _put(screen, flow_choice(state)):
            await decide(screen, question, lambda decisions: decisions.switch_flow(chosen.value))
    elif answer:
        await decide(screen, question, lambda decisions: decisions.approve(merge=answer == "merge"))


def flow_choice(state: RunState) -> Choose[Flow]:
    flows = [Option(flow, flow.value, tr(FLOW_HELP[flow])) for flow in lighter_flows(state)]
    return Choose(tr("Approve in which flow?"), flows)


async def send_back(screen: MainScreen, state: RunState, story: str | None) -> None:
    question = state.question
    held = story if story in [each.id for each in state.stories_with(StoryStatus.HELD)] else None
    if note := await _put(screen, Ask(tr("Send it back"), placeholder=tr("What is wrong?"))):
        await decide(screen, question, lambda decisions: decisions.reject(note, story=held))


async def answer(screen: MainScreen, question: Question) -> None:
    """One dialog for each of the analyzer's questions; a blocked agent gets a line of text."""
    picks, texts = [], []
    for number, choice in enumerate(question.choices, 1):
        options = [
            Option(letter, f"{letter}. {option}", tr("default") if index == choice.default else "")
            for index, (letter, option) in enumerate(zip(string.ascii_uppercase, choice.options, strict=False))
        ]
        title = f"{number}/{len(question.choices)}"
        dialog = Choose(title, [*options, Option("", tr("Something else…"))], body=choice.text, first=choice.default)
        if (chosen := await _put(screen, dialog)) is None:
            return
        if chosen.value:
            picks.append(f"{number}{chosen.value}")
        elif text := await _put(screen, Ask(title, choice.text)):
            texts.append(f"({number}) {text}")
        else:
            return
    if not question.choices:
        if (text := await _put(screen, Ask(tr("Answer"), question.detail or question.summary))) is None:
            return
        texts.append(text)
    await decide(screen, question, lambda decisions: decisions.answer(", ".join([*picks, *texts])))


def waiver_options(state: RunState) -> list[Option[str]]:
    options = [Option(finding.id, one_line(finding.message), finding.place) for finding in state.waivable]
    if state.failed_audit:
        options.append(Option(AUDIT, tr("The audit")))
    if state.forbids_writes:
        options.append(Option(EARLY_WRITES, tr("Changes to source before the plan is approved")))
    return options


async def waive(screen: MainScreen, state: RunState, first: str | None = None) -> None:
    """`first` is the finding under the cursor."""
    options, question = sorted(waiver_options(state), key=lambda option: option.value != first), state.question
    chosen = options[0] if len(options) == 1 else await _put(screen, Choose(tr("Waive which?"), options))
    if chosen is None:
        return
    shown = findings_text(each for each in state.waivable if each.id == chosen.value) or chosen.label
    if reason := await _put(screen, Ask(tr("Waive"), shown, placeholder=tr("Why does it not count?"))):
        await decide(screen, question, lambda decisions: decisions.waive(chosen.value, reason))


async def retry(screen: MainScreen, question: Question) -> None:
    note: str | None = ""
    by_hand = False
    if question.topic in (Topic.LADDER, Topic.BLOCKED):
        ways = [Option(False, tr("Let the agents try again")), Option(True, tr("Judge my own fix"))]
        if (way := await _put(screen, Choose(tr("How to go on?"), ways))) is None:
            return
        by_hand = way.value
    if question.topic in (Topic.LADDER, Topic.BLOCKED, Topic.FAILED) and not by_hand:
        note = await _put(screen, Ask(tr("Try again"), placeholder=tr("A note, if any"), optional=True))
    if note is not None:
        await decide(screen, question, lambda decisions: decisions.retry(note, by_hand=by_hand))


async def skip(screen: MainScreen, story: str) -> None:
    body = tr("Its work is saved and set aside. Stories that depend on it wait.")
    if await _put_of_run(screen, confirmation(tr("Skip {story}?", story=story), body, translatable("skip it"))):
        await decide(screen, None, lambda decisions: decisions.skip(story))


async def note(screen: MainScreen, state: RunState) -> None:
    question = state.question
    if text := await _put_of_run(screen, Ask(tr("A note for every later brief"))):
        await decide(screen, None, lambda decisions: decisions.note(text), goes_on=question is not None)


async def amend(screen: MainScreen, state: RunState) -> None:
    shown = present_agreement(screen.project, state)
    if shown == state.agreement:
        raise CockpitError(tr("the plan and the settings are as approved; edit one of them first"))
    if await _put_of_run(
        screen, confirmation(tr("Approve this difference?"), state.agreement.difference(shown), translatable("approve"))
    ):
        await decide(screen, None, lambda decisions: decisions.amend(shown))


async def abort(screen: MainScreen) -> None:
    body = tr("The work is saved, and the checkout goes back to the starting branch.")
    if await _put_of_run(screen, confirmation(tr("Abort the run?"), body, translatable("abort it"))):
        await decide(screen, None, lambda decisions: decisions.halt("abort"))


async def hand_over(screen: MainScreen, state: RunState) -> None:
    title = tr("Let cockpit's agents go on?") if state.beside else tr("Let the agent in the next pane go on?")
    body = tr("The work so far stays in the files, and the gates stay the same.")
    if await _put_of_run(screen, confirmation(title, body, translatable("hand over"))):
        await decide(screen, None, Decisions.hand_over)


async def halt(screen: MainScreen, how: Literal["pause", "stop"]) -> None:
    await decide(screen, None, lambda decisions: decisions.halt(how), goes_on=False)


async def notice_edits(screen: MainScreen) -> None:
    """After the editor: a question about what was edited is asked afresh."""
    state = screen.feed.open_state
    if state and state.question:
        await decide(screen, None, Decisions.look_again)
