"""Paste text to the agent in the next pane: a task, the brief, failures, comments or a decision."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from textual.app import App

from cockpit.actions.beside import context_text
from cockpit.agents import tmux
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.base.secrets import mask
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import RunState
from cockpit.runs.render.rejection import attempt_feedback, findings_text, sent_back_text
from cockpit.screens.feed import RunFeed
from cockpit.widgets.dialogs import Choose, Option, confirmation
from cockpit.widgets.safe_text import plain_lines


class Pasting:
    def __init__(self, app: App[Any], feed: RunFeed, tell: Callable[[str], None]) -> None:
        self._app, self._feed, self._tell = app, feed, tell

    async def choose_and_paste(self, texts: dict[str, str]) -> None:
        """Offer the screen's own `texts` first, then the failures and the brief."""
        state = self._feed.open_state
        if failed := _failures(self._feed):
            texts[tr("Failed checks")] = f"{tr('cockpit found this. Put it right:')}\n\n{failed}"
        if state:
            texts[tr("The brief")] = await asyncio.to_thread(context_text, self._feed.project, state)
        options = [Option(text, label) for label, text in texts.items()]
        if not options:
            raise CockpitError(tr("There is nothing to paste: no task, run, failed check or comment is at hand."))
        chosen = await self._app.push_screen_wait(Choose(tr("Paste what?"), options)) if options[1:] else options[0]
        if chosen:
            await self.paste(chosen.value)

    async def paste(self, text: str) -> None:
        project, text = self._feed.project, printable(mask(text))
        options = [Option(pane, pane.agent, pane.id) for pane in await asyncio.to_thread(tmux.agent_panes, project)]
        chosen = options[0] if options else None
        if options[1:] and not (chosen := await self._app.push_screen_wait(Choose(tr("Into which pane?"), options))):
            return
        is_pasted = chosen is not None and await asyncio.to_thread(tmux.paste, project, chosen.value, text)
        if chosen and is_pasted:
            self._tell(tr("Pasted into the pane of {agent}. Press Enter there to send it.", agent=chosen.label))
        else:
            self._app.copy_to_clipboard(text)
            self._tell(tr("No pane has an agent of this project, so it is on the clipboard."))

    async def offer_to_tell(self, decided: Sequence[e.Entry]) -> None:
        if said := [line for line in map(_in_words, decided) if line]:
            text = "\n".join([*said, tr("Run `cockpit context`, and do what it says.")])
            dialog = confirmation(tr("Tell the waiting agent?"), plain_lines(text), "paste it")
            if await self._app.push_screen_wait(dialog):
                await self.paste(text)


def _failures(feed: RunFeed) -> str:
    state, verified = feed.open_state, feed.verified
    return (_failures_of_run(state) if state else "") or findings_text(verified.judgement.findings if verified else ())


def _failures_of_run(state: RunState) -> str:
    judged = [attempt for attempt in state.active_story.attempts if attempt.judged] if state.active_story else []
    if judged and (judged[-1].findings or judged[-1].sent_back):
        return attempt_feedback(judged[-1])
    return findings_text(state.failures) or state.visit.feedback


def _in_words(entry: e.Entry) -> str:
    """A decision in the person's voice; nothing for one that the agent need not hear."""
    match entry:
        case e.Approved() | e.Amended():
            return tr("I approved it in cockpit.")
        case e.SentBack():
            return sent_back_text(entry)
        case e.Answered():
            return tr("I answered: {text}", text="\n".join(entry.lines))
        case e.Noted():
            return tr("I added a note: {text}", text=entry.text)
        case e.Waived() | e.Overridden():
            return tr("I dismissed a finding: {text}", text=entry.reason)
        case e.Skipped():
            return tr("I skipped {story}.", story=entry.story)
        case e.Retried() | e.HandedOver():
            return tr("The cockpit run is yours to go on with.")
        case e.Halted(how="abort"):
            return tr("I aborted the cockpit run.")
    return ""
