"""The Run screen's keys that act: start, decide, verify and audit."""

import asyncio
import string
from collections.abc import Callable

from cockpit.actions.decisions import Decisions, lighter_flows, unpark
from cockpit.audit.report import as_markdown
from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.evidence.report import as_text
from cockpit.project.paths import PLANS_DIR, Project
from cockpit.runs import runner
from cockpit.runs.approvals import present_agreement
from cockpit.runs.model.questions import TRANSIENT, Question
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.question_text import question_details
from cockpit.runs.render.summary import summary_text
from cockpit.runs.store import parked_runs
from cockpit.screens import checking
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
from cockpit.screens.run.display import RunDisplay
from cockpit.screens.run.switching import list_runs
from cockpit.screens.starting import resume, start_run
from cockpit.tasks.store import TaskStore
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager, confirmation
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import plain_lines

_MERGE = Key("merge", "m", translatable("approve and merge"), translatable("Approve it, and merge"))
_PLAN_PATTERNS = (f"{PLANS_DIR}/*.md", f"{PLANS_DIR}/*.json", "prd.json", "scripts/ralph/prd.json")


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
            await self._start_another()
        elif state.question and (feed.running or state.question.topic not in TRANSIENT):
            await self.do_retry()  # a runner that has asked a question and is exiting only notices a decision
        else:
            resume(screen.project)
            screen.reread_run()

    async def _start_another(self) -> None:
        screen = self._screen
        chosen = await screen.ask(Choose(tr("Run what?"), _runnable(screen.feed.all_runs.home.project), filters=True))
        if words := chosen and (chosen.value or await screen.ask(Ask(tr("What should be done?")))):
            await start_run(screen, words)

    async def do_runs(self) -> None:
        await list_runs(self._screen, self._news(), self._start_another)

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
        keys += [_MERGE] if state.can_merge else [LIGHTER] if lighter_flows(state) else []
        body = question_details(screen.project, state, question) if question else summary_text(screen.project, state)
        title = question.summary if question else state.target.title
        answer = await ask_about_question(screen, Pager(title, body, keys))
        if answer == "flow":
            if chosen := await ask_about_question(screen, flow_choice(state)):
                await decide(screen, question, lambda decisions: decisions.switch_flow(chosen.value))
        elif answer:
            await decide(screen, question, lambda decisions: decisions.approve(merge=answer == "merge"))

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
        dialog = confirmation(tr("Skip {story}?", story=story.id), body, translatable("skip it"))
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
        if await ask_about_run(screen, confirmation(tr("Approve this difference?"), body, translatable("approve"))):
            await decide(screen, None, lambda decisions: decisions.amend(shown))

    async def do_abort(self) -> None:
        screen = self._screen
        body = tr("The work is saved, and the checkout goes back to the starting branch.")
        if await ask_about_run(screen, confirmation(tr("Abort the run?"), body, translatable("abort it"))):
            await decide(screen, None, lambda decisions: decisions.halt("abort"))

    async def do_handover(self) -> None:
        screen, state = self._screen, self._state
        title = tr("Let cockpit's agents go on?") if state.beside else tr("Let the agent in the next pane go on?")
        body = tr("The work so far stays in the files, and the gates stay the same.")
        if await ask_about_run(screen, confirmation(title, body, translatable("hand over"))):
            await decide(screen, None, Decisions.hand_over)

    async def do_park(self) -> None:
        screen, state = self._screen, self._screen.feed.open_state
        if state is None or state.parked:
            await self._unpark()
            return
        body = tr("Its work is saved and taken out of the files, until you take the run up again with the same key.")
        if await screen.ask(confirmation(tr("Park the run?"), body, translatable("park it"))):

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
        options = [Option(state.id, state.target.title, state.stage) for state in reversed(parked)]
        if chosen := await screen.ask(Choose(tr("Take up which parked run?"), options)):
            journal = await screen.in_background(tr("opening the run"), lambda job: unpark(project, chosen.value))
            if journal.state.is_working:
                resume(project)
            screen.reread_run()

    async def do_baton(self) -> None:
        screen = self._screen
        files = sorted(screen.project.harness_dir.glob("*.md"), key=lambda path: (path.name != "_baton.md", path.name))
        options = [Option(path, path.name) for path in files]
        chosen = options[0] if len(options) == 1 else await screen.ask(Choose(tr("Read which?"), options))
        if chosen:
            await screen.ask(Pager(chosen.label, read_document(chosen.value).text))

    async def do_verify(self) -> None:
        verified = await checking.verify(self._screen)
        await self._screen.ask(Pager(tr("Verification"), plain_lines(as_text(verified.judgement))))

    async def do_audit(self) -> None:
        report = await checking.audit(self._screen)
        await self._screen.ask(Pager(tr("Blind audit"), as_markdown(report).split("\n\n", 2)[2]))

    async def do_calibrate(self) -> None:
        await checking.calibrate(self._screen)


def _runnable(project: Project) -> list[Option[str]]:
    """The plans and the pending tasks, after the choice of typing a sentence."""
    plans = [path for pattern in _PLAN_PATTERNS for path in sorted(project.root.glob(pattern))]
    tasks = [task for task in TaskStore(project).read().tasks if task.status == "pending"]
    return [
        Option("", tr("Describe it in a sentence…")),
        *(Option(str(path), path.relative_to(project.root).as_posix(), tr("plan")) for path in plans),
        *(
            Option(str(project.root / task.path), f"{task.number or ''} {task.title}".strip(), tr("task"))
            for task in tasks
        ),
    ]
