"""The clarifier's talk as dialogs. While the agent works, triage goes on."""

import asyncio
import string

from textual import events

from cockpit.agents.transcript import AgentEvent
from cockpit.base.messages import tr
from cockpit.clarifier.clarifier import Clarifier, Proposal
from cockpit.clarifier.talk import Talk
from cockpit.screens.base import MainScreen
from cockpit.screens.jobs import BackgroundJob
from cockpit.screens.todo.keyboard import Keyboard
from cockpit.screens.todo.keys import with_keys
from cockpit.screens.todo.triage import Triage
from cockpit.tasks.task import Task
from cockpit.widgets.dialogs import Ask, Choose, Option, Pager
from cockpit.widgets.keys import Key, pressed
from cockpit.widgets.message_line import say
from cockpit.widgets.safe_text import ACCENT, BAD, GOOD, QUIET, AnyText, document_lines, plain, plain_lines

_AGREE = Key("agree", "y", "write it")
_REFUSE = Key("refuse", "n", "change it")
_GO_ON = Key("go_on", "i", "answer")
_DISCARD = Key("discard", "X", "end talk")
_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": QUIET}


class _Lettered(Choose[str | None]):
    """An option's letter picks it."""

    def on_key(self, event: events.Key) -> None:
        label = f"{pressed(event).upper()}. "
        option = next((option for option in self._options if option.label.startswith(label)), None)
        if option and self.is_in_view:
            event.stop()
            event.prevent_default()
            self.dismiss(option)


class ClarifierDialogs:
    def __init__(self, screen: MainScreen, keyboard: Keyboard, triage: Triage) -> None:
        self._screen, self._app, self._keyboard, self._triage = screen, screen.app, keyboard, triage
        self._clarifier = Clarifier(screen.project)

    async def about(self, task: Task) -> None:
        await self._continue(await asyncio.to_thread(self._clarifier.about_task, task))

    async def pick(self) -> None:
        """An open talk, or a new idea."""
        talks, problems = self._clarifier.talks.all()
        for problem in problems:
            self._screen.tell(str(problem), error=True)
        if talks:
            options = [Option[Talk | None](talk, talk.title, talk.stage_text) for talk in talks]
            options.append(Option(None, tr("A new idea…")))
            chosen = await self._screen.ask(Choose(tr("Talks"), options))
            if chosen is None:
                return
            if chosen.value:
                await self._continue(chosen.value)
                return
        question = tr("What is the idea? It may be vague.")
        asked = self._screen.ask(Ask(question)) if talks else self._keyboard.ask(plain(question, "bold"))
        if idea := await asked:
            await self._continue(self._clarifier.about_idea(idea))

    async def _continue(self, talk: Talk) -> None:
        going: Talk | None = talk
        try:
            while going and (going := await self._advance(going)):
                going = await (self._questions(going) if going.stage == "questions" else self._draft(going))
        finally:
            if self._app.is_running:
                self._screen.update()

    async def _advance(self, talk: Talk) -> Talk | None:
        """Let the agent work. None if the person pressed keys meanwhile, since a dialog would take their next ones."""
        screen, label = self._screen, tr("clarifier")

        def work(job: BackgroundJob) -> Talk:
            def report(event: AgentEvent) -> None:
                job.on_progress(f"{label}: {event.line}" if event.kind != "say" else "")

            return self._clarifier.advance(talk, job.should_stop, report)

        if talk.stage != "agent" and await asyncio.to_thread(self._clarifier.is_current, talk):
            return talk
        keys_before = self._keyboard.count
        self._keyboard.turn_ended.set()
        screen.update()
        screen.tell(with_keys("The clarifier is at work; {stop} stops it."))
        talk = await screen.in_background(label, work)
        screen.tell("")
        if screen.is_active and self._keyboard.count == keys_before:
            return talk
        say(self._app, with_keys("The clarifier waits for you: {idea} on the Todo screen."), seconds=15)
        return None

    async def _questions(self, talk: Talk) -> Talk | None:
        if not talk.last.passed:
            lines: list[AnyText] = [plain(tr("Questions"), f"bold {ACCENT}")]
            lines += [f"{number}. {each.text}" for number, each in enumerate(talk.questions, 1)]
            if not await self._read(talk, [*_facts(talk), *lines], [_GO_ON]):
                return None
        while talk.questions:
            if (words := await self._answer(talk)) is None:
                return None
            talk = self._clarifier.reply_to_next(talk, words)
        return talk

    async def _answer(self, talk: Talk) -> str | None:
        question, title = talk.questions[0], f"{talk.last.passed + 1}/{len(talk.last.questions)} {talk.title}"
        if not question.options:
            dialog = Ask(title, question.text, placeholder=tr("Leave it empty to pass"), optional=True)
            return await self._screen.ask(dialog)
        lettered = {
            f"{letter}. {text}": text for letter, text in zip(string.ascii_uppercase, question.options, strict=False)
        }
        options = [Option[str | None](text, label) for label, text in lettered.items()]
        options += [Option(None, tr("Something else…")), Option("", tr("Pass"))]
        # A row of the list is cut short, so long options are also written out above it.
        cut = any(plain(label).cell_len > min(self._app.size.width, 100) - 7 for label in lettered)
        body = "\n".join([question.text, *(["", *lettered] if cut else []), " "])
        while chosen := await self._screen.ask(_Lettered(title, options, body=body)):
            if chosen.value is not None:
                return chosen.value
            if words := await self._screen.ask(Ask(title, question.text)):
                return words
        return None

    async def _draft(self, talk: Talk) -> Talk | None:
        screen, clarifier = self._screen, self._clarifier
        proposal = await asyncio.to_thread(clarifier.proposal, talk)
        while answer := await self._read(talk, _proposal(proposal, _facts(talk)), [_AGREE, _REFUSE]):
            if answer == "agree":
                task = await asyncio.to_thread(clarifier.agree, talk)
                screen.update()
                await self._triage.reveal([task])
                screen.tell(with_keys("Written; {undo} takes it back."))
                break
            if words := await self._screen.ask(Ask(tr("What should change?"))):
                return clarifier.reply(talk, words)
        return None

    async def _read(self, talk: Talk, lines: list[AnyText], answers: list[Key]) -> str | None:
        answer = await self._screen.ask(Pager(talk.title, lines, [*answers, _DISCARD]))
        if answer == "discard":
            self._screen.tell(tr("the talk has ended; its record is {file}", file=self._clarifier.discard(talk)))
            return None
        return answer


def _facts(talk: Talk) -> list[AnyText]:
    heading = plain(tr("What the agent says it found"), f"bold {ACCENT}")
    return [heading, *plain_lines(talk.last.facts), ""] if talk.last.facts else []


def _proposal(proposal: Proposal, facts: list[AnyText]) -> list[AnyText]:
    if proposal.diff:
        body: list[AnyText] = [plain(line, _DIFF_STYLES.get(line[:1], "")) for line in plain_lines(proposal.diff)[2:]]
    else:
        body = document_lines(proposal.text)
    return [*plain_lines(proposal.summary), "", *facts, plain(proposal.heading, "bold"), "", *body]
