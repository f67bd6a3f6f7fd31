"""The Review screen's key that asks an agent about some lines."""

import asyncio
from collections.abc import Callable

from cockpit.actions import asking
from cockpit.agents import tmux
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import SETTINGS_FILE
from cockpit.review.notebook import LineQuestion, UnsentComment
from cockpit.review.session import ReviewSession
from cockpit.screens.base import MainScreen
from cockpit.screens.review.comment_box import CommentBox
from cockpit.screens.review.loading import LoadedReview
from cockpit.widgets.dialogs import Choose, Option


class Asking:
    def __init__(self, screen: MainScreen, review: LoadedReview, blank: Callable[[], UnsentComment]) -> None:
        """`blank` gives an empty comment on the lines that the cursor means."""
        self._screen, self._review, self._blank = screen, review, blank
        self._cancelled: set[str] = set()

    def cancel(self, question: str) -> None:
        self._cancelled.add(question)

    def why_not_ask(self) -> str | None:
        project = self._screen.project
        may_have_agent = (project.root / SETTINGS_FILE).exists() or (project.git_dir and project.turns_dir.exists())
        return self._review.needs_place() or (None if may_have_agent else self._screen.init_advice())

    async def do_ask(self) -> None:
        screen, session, panes = self._screen, self._review.session, self._review.panes
        if not (written := await screen.ask(CommentBox(session.draft(panes.note) or self._blank(), asks=True))):
            return
        panes.diff.anchor_item, panes.folds[written.file] = None, False
        question = LineQuestion.model_validate(written.model_dump(exclude={"id", "tag"}))
        try:
            who = await screen.in_background(tr("reading"), lambda job: self._who_can_answer(session))
        except CockpitError:
            session.notebook.put(written)  # as a comment, so that the text is not lost
            await self._review.load()
            raise
        chosen = await screen.ask(Choose(tr("Ask whom?"), who)) if who[1:] else who[0]
        if chosen and chosen.value:
            await self._ask_beside(session, question, chosen.value)
        elif chosen:
            await self._ask_reader(session, question)

    def _who_can_answer(self, session: ReviewSession) -> list[Option[tmux.AgentPane | None]]:
        """The answer of an agent beside comes through its hooks, which have then recorded a turn."""
        project, reader = self._screen.project, asking.reading_agent(session)
        who: list[Option[tmux.AgentPane | None]] = [Option(None, reader, tr("reads a private copy"))] if reader else []
        for pane in tmux.agent_panes(project) if project.turns_dir.exists() else ():
            who.append(Option(pane, pane.agent, f"{tr('in the next pane')} {pane.id}"))
        if not who:
            raise CockpitError(tr("No agent is beside, and cockpit.yaml names none. It is kept as a comment."))
        return who

    async def _ask_reader(self, session: ReviewSession, unasked: LineQuestion) -> None:
        question = asking.put_to_reader(session, unasked)
        await self._review.load()
        await self._screen.in_background(
            tr("waiting for {agent}", agent=question.agent),
            lambda job: asking.answer(session, question, lambda: job.should_stop() or question.id in self._cancelled),
        )
        if question.id not in self._cancelled:
            await self._review.load()
            if any(each.id == question.id and each.answer for each in session.notebook.read().questions):
                self._screen.tell(tr("{agent} has answered at {place}.", agent=question.agent, place=question.place))

    async def _ask_beside(self, session: ReviewSession, question: LineQuestion, pane: tmux.AgentPane) -> None:
        text = await asyncio.to_thread(asking.put_to_agent_beside, session, question, pane.agent)
        if await asyncio.to_thread(tmux.paste, self._screen.project, pane, text):
            self._screen.tell(tr("Pasted into the pane of {agent}. Press Enter there to send it.", agent=pane.agent))
        else:
            self._screen.app.copy_to_clipboard(text)
            self._screen.tell(tr("No pane has an agent of this project, so it is on the clipboard."))
        await self._review.load()
