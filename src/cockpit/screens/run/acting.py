"""The Run screen's keys that act: start, decide, verify and audit."""

import asyncio
import string
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from cockpit.actions.decisions import Decisions, lighter_flows, unpark
from cockpit.actions.starting import stop_queue
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.evidence.report import as_text
from cockpit.runs import runner
from cockpit.runs.approvals import present_agreement
from cockpit.runs.model.questions import TRANSIENT, Question
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.overview import QueueView
from cockpit.runs.queue_order import leaves
from cockpit.runs.render.landing_text import landing_markdown
from cockpit.runs.render.phrases import stage_name
from cockpit.runs.render.question_text import question_details
from cockpit.runs.render.summary import summary_text
from cockpit.runs.store import parked_runs
from cockpit.screens import deciding
from cockpit.screens.base import MainScreen
from cockpit.screens.deciding import (
    APPROVE,
    LIGHTER,
    ask_about_question,
    ask_about_run,
    decide,
    flow_choice,
    notice_edits,
    retry,
    waive,
)
from cockpit.screens.feed import RunFeed
from cockpit.screens.run.display import RunDisplay
from cockpit.screens.run.other_runs import queue_rows, run_row
from cockpit.screens.run.reading import audit_markdown
from cockpit.screens.starting import choose_and_start, queue_tasks, resume
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.markdown_lines import markdown_lines
from cockpit.widgets.safe_text import plain_lines

_Choice = Callable[[], Awaitable[object]]


async def list_runs(screen: MainScreen, news: str, start_another: _Choice) -> None:
    feeds, queue = screen.feed.all_runs, screen.feed.all_runs.queue
    options = [Option[_Choice](partial(screen.show_run, feed.project), *_row(feed)) for feed in feeds.listed]
    for title, why in queue_rows(feeds):
        explain = partial(screen.ask, Pager(title.plain, why.plain))
        options.append(Option(explain, title.plain, why.plain))
    options.append(Option(start_another, tr("Start another run…")))
    if queue and queue.live:
        options.append(Option(partial(_stop, screen), tr("Stop the queue…")))
    elif queue:
        options.append(Option(partial(_go_on, screen, queue), tr("Go on with the queue…")))
        options.append(Option(partial(_end, screen), tr("Forget the queue")))
    dialog = Choose(tr("All runs"), options, body=news, first=feeds.listed.index(screen.feed))
    if chosen := await screen.ask(dialog):
        await chosen.value()


def _row(feed: RunFeed) -> tuple[str, str]:
    title, detail = run_row(feed)
    return title.plain, detail.plain


async def _stop(screen: MainScreen) -> None:
    body = tr("Its runs stop now, with their work saved, and it starts no more.")
    if await screen.ask(confirmation(tr("Stop the queue?"), body, "stop it")):
        await _end(screen)


async def _end(screen: MainScreen) -> None:
    feeds = screen.feed.all_runs
    stop_queue(feeds.home.project)
    feeds.refresh()
    screen.update()


async def _go_on(screen: MainScreen, queue: QueueView) -> None:
    project = screen.feed.all_runs.home.project
    tasks = [task for task in leaves(project) if task.file in queue.record.tasks]
    await queue_tasks(screen, tasks, replace(queue.record.orders, until=None))


class RunActions:
    def __init__(self, screen: MainScreen, shown: Callable[[], RunDisplay | None], news: Callable[[], str]) -> None:
        """`shown` gives the run in view, and `news` what the list of all runs starts with."""
        self._screen, self._shown, self._news = screen, shown, news

    @property
    def _display(self) -> RunDisplay:
        shown = self._shown()
        assert shown
        return shown

    @property
    def _state(self) -> RunState:
        assert self._screen.feed.state
        return self._screen.feed.state

    @property
    def _question(self) -> Question:
        assert self._state.question
        return self._state.question

    async def do_start(self) -> None:
        """Resume a run that is at rest. If it is at work or awaits a decision, start another."""
        screen, feed, state = self._screen, self._screen.feed, self._screen.feed.open_state
        if not state or state.awaiting or (screen.why_unavailable("retry") if state.question else feed.running):
            await choose_and_start(screen)
        elif state.question and (feed.running or state.question.topic not in TRANSIENT):
            await self.do_retry()  # a runner that has asked a question and is exiting only notices a decision
        else:
            resume(screen.project)
            screen.reread_run()

    async def do_runs(self) -> None:
        await list_runs(self._screen, self._news(), partial(choose_and_start, self._screen))

    async def do_pause(self) -> None:
        await decide(self._screen, None, lambda decisions: decisions.halt("pause"), goes_on=False)

    async def do_stop(self) -> None:
        if self._screen.is_busy:
            self._screen.stop_jobs()
        else:
            await decide(self._screen, None, lambda decisions: decisions.halt("stop"), goes_on=False)

    async def do_waive(self) -> None:
        await waive(self._screen, self._state)

    async def do_retry(self) -> None:
        await retry(self._screen, self._question)

    async def do_edit(self) -> None:
        if path := self._display.editable_file:
            self._screen.edit_file(path)
            await notice_edits(self._screen)

    async def do_approve(self) -> None:
        screen, state, question = self._screen, self._state, self._state.question
        keys = [] if state.closed and state.reviewed else [APPROVE]
        keys += deciding.LANDINGS if state.can_merge else [LIGHTER] if lighter_flows(state) else []
        body = question_details(screen.project, state, question) if question else summary_text(screen.project, state)
        if state.closed and state.can_merge:
            body += f"\n\n## {tr('What lands')}\n{landing_markdown(screen.project, state)}"
        title = question.summary if question else state.target.title
        dialog = deciding.approval_dialog(screen.project, state, title, partial(markdown_lines, body), keys)
        answer = await ask_about_question(screen, dialog)
        if answer == "flow":
            if chosen := await ask_about_question(screen, flow_choice(state)):
                await decide(screen, question, lambda decisions: decisions.switch_flow(chosen.value))
        elif answer:
            merge, squash, pr = (answer == key.action for key in deciding.LANDINGS)
            await decide(screen, question, lambda decisions: decisions.approve(merge=merge, squash=squash, pr=pr))

    async def do_reject(self) -> None:
        screen, story, question = self._screen, self._display.story, self._state.question
        held = story.id if story and story.status is StoryStatus.HELD else None
        if note := await ask_about_question(screen, Ask(tr("Send it back"), placeholder=tr("What is wrong?"))):
            await decide(screen, question, lambda decisions: decisions.reject(note, story=held))

    async def do_answer(self) -> None:
        """One dialog for each of the analyzer's questions; a blocked agent gets a line of text."""
        screen, question = self._screen, self._question
        picks, texts = [], []
        for number, choice in enumerate(question.choices, 1):
            options = [
                Option(letter, f"{letter}. {option}", tr("default") if index == choice.default else "")
                for index, (letter, option) in enumerate(zip(string.ascii_uppercase, choice.options, strict=False))
            ]
            title = f"{number}/{len(question.choices)}"
            options.append(Option("", tr("Something else…")))
            dialog = Choose(title, options, body=choice.text, first=choice.default)
            if (chosen := await ask_about_question(screen, dialog)) is None:
                return
            if chosen.value:
                picks.append(f"{number}{chosen.value}")
            elif text := await ask_about_question(screen, Ask(title, choice.text)):
                texts.append(f"({number}) {text}")
            else:
                return
        if not question.choices:
            text = await ask_about_question(screen, Ask(tr("Answer"), question.detail or question.summary))
            if text is None:
                return
            texts.append(text)
        await decide(screen, question, lambda decisions: decisions.answer(", ".join([*picks, *texts])))

    async def do_skip(self) -> None:
        screen, story = self._screen, self._display.story
        assert story
        body = tr("Its work is saved and set aside. Stories that depend on it wait.")
        dialog = confirmation(tr("Skip {story}?", story=story.id), body, "skip it")
        if await ask_about_run(screen, dialog):
            await decide(screen, None, lambda decisions: decisions.skip(story.id))

    async def do_note(self) -> None:
        screen, question = self._screen, self._state.question
        if text := await ask_about_run(screen, Ask(tr("A note for every later brief"))):
            await decide(screen, None, lambda decisions: decisions.note(text), goes_on=question is not None)

    async def do_amend(self) -> None:
        screen, state = self._screen, self._state
        shown = present_agreement(screen.project, state)
        if shown == state.agreement:
            raise CockpitError(tr("the plan and the settings are as approved; edit one of them first"))
        body = state.agreement.difference(shown)
        if await ask_about_run(screen, confirmation(tr("Approve this difference?"), body, "approve")):
            await decide(screen, None, lambda decisions: decisions.amend(shown))

    async def do_abort(self) -> None:
        screen = self._screen
        body = tr("The work is saved, and the checkout goes back to the starting branch.")
        if await ask_about_run(screen, confirmation(tr("Abort the run?"), body, "abort it")):
            await decide(screen, None, lambda decisions: decisions.halt("abort"))

    async def do_handover(self) -> None:
        screen, state = self._screen, self._state
        title = tr("Let cockpit's agents go on?") if state.beside else tr("Let the agent in the next pane go on?")
        body = tr("The work so far stays in the files, and the gates stay the same.")
        if await ask_about_run(screen, confirmation(title, body, "hand over")):
            await decide(screen, None, Decisions.hand_over)

    async def do_park(self) -> None:
        screen, state = self._screen, self._screen.feed.open_state
        if state is None or state.parked:
            await self._unpark()
            return
        body = tr("Its work is saved and taken out of the files, until you take the run up again with the same key.")
        if await screen.ask(confirmation(tr("Park the run?"), body, "park it")):

            def work() -> None:
                Decisions(screen.project).halt("park")
                runner.run_agentless_steps(screen.project)

            await screen.in_background(tr("recording the decision"), lambda job: work())
            screen.reread_run()

    async def _unpark(self) -> None:
        screen, project = self._screen, self._screen.project
        parked = [journal.state for journal in await asyncio.to_thread(parked_runs, project)]
        if not parked:
            raise CockpitError(tr("No run is open or parked."))
        options = [Option(state.id, state.target.title, stage_name(state.stage)) for state in reversed(parked)]
        if chosen := await screen.ask(Choose(tr("Take up which parked run?"), options)):
            journal = await screen.in_background(tr("opening the run"), lambda job: unpark(project, chosen.value))
            if journal.state.is_working:
                resume(project)
            screen.reread_run()

    async def do_verify(self) -> None:
        verified = await deciding.verify(self._screen)
        await self._screen.ask(Pager(tr("Verification"), plain_lines(as_text(verified.judgement))))

    async def do_audit(self) -> None:
        report = await deciding.audit(self._screen)
        await self._screen.ask(Pager(tr("Blind audit"), partial(markdown_lines, audit_markdown(report))))

    async def do_calibrate(self) -> None:
        await deciding.calibrate(self._screen)
