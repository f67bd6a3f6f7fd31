"""The keys for the agent in the next pane: paste to it, tell it of a decision, hand the run over, park it."""

import asyncio
from collections.abc import Sequence

from cockpit.actions import decisions
from cockpit.actions.beside import context_text
from cockpit.agents import tmux
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import printable
from cockpit.base.secrets import mask
from cockpit.runs import runner
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import RunState
from cockpit.runs.render.rejection import attempt_feedback, findings_text, sent_back_text
from cockpit.runs.store import parked_runs
from cockpit.screens.base import MainScreen
from cockpit.screens.starting import resume
from cockpit.widgets.dialogs import Choose, Option, confirmation
from cockpit.widgets.safe_text import plain_lines


async def choose_and_paste(screen: MainScreen) -> None:
    """What the screen has at hand comes first."""
    state, texts = screen.feed.open_state, screen.paste_at_hand()
    if failed := _failures(screen):
        texts[tr("Failed checks")] = f"{tr('cockpit found this. Put it right:')}\n\n{failed}"
    if state:
        texts[tr("The brief")] = await asyncio.to_thread(context_text, screen.project, state)
    options = [Option(text, label) for label, text in texts.items()]
    if not options:
        raise CockpitError(tr("There is nothing to paste: no task, run, failed check or comment is at hand."))
    chosen = await screen.app.push_screen_wait(Choose(tr("Paste what?"), options)) if options[1:] else options[0]
    if chosen:
        await paste(screen, chosen.value)


async def paste(screen: MainScreen, text: str) -> None:
    project, text = screen.project, printable(mask(text))
    options = [Option(pane, pane.agent, pane.id) for pane in await asyncio.to_thread(tmux.agent_panes, project)]
    chosen = options[0] if options else None
    if options[1:] and not (chosen := await screen.app.push_screen_wait(Choose(tr("Into which pane?"), options))):
        return
    is_pasted = chosen is not None and await asyncio.to_thread(tmux.paste, project, chosen.value, text)
    if chosen and is_pasted:
        screen.tell(tr("Pasted into the pane of {agent}. Press Enter there to send it.", agent=chosen.label))
    else:
        screen.app.copy_to_clipboard(text)
        screen.tell(tr("No pane has an agent of this project, so it is on the clipboard."))


async def offer_to_tell(screen: MainScreen, decided: Sequence[e.Entry]) -> None:
    if said := [line for line in map(_said, decided) if line]:
        text = "\n".join([*said, tr("Run `cockpit context`, and do what it says.")])
        dialog = confirmation(tr("Tell the waiting agent?"), plain_lines(text), translatable("paste it"))
        if await screen.app.push_screen_wait(dialog):
            await paste(screen, text)


async def park(screen: MainScreen) -> None:
    body = tr("Its work is saved and taken out of the files, until you take the run up again with the same key.")
    if await screen.app.push_screen_wait(confirmation(tr("Park the run?"), body, translatable("park it"))):

        def work() -> None:
            decisions.Decisions(screen.project).halt("park")
            runner.run_agentless_steps(screen.project)

        await screen.in_background(tr("recording the decision"), lambda job: work())
        _look_again(screen)


async def unpark(screen: MainScreen) -> None:
    project = screen.project
    parked = [journal.state for journal in await asyncio.to_thread(parked_runs, project)]
    if not parked:
        raise CockpitError(tr("No run is open or parked."))
    options = [Option(state.id, state.target.title, state.stage) for state in reversed(parked)]
    if chosen := await screen.app.push_screen_wait(Choose(tr("Take up which parked run?"), options)):
        journal = await screen.in_background(tr("opening the run"), lambda job: decisions.unpark(project, chosen.value))
        if journal.state.is_working:
            resume(project)
        _look_again(screen)


def _look_again(screen: MainScreen) -> None:
    screen.feed.refresh()
    screen.update()


def _failures(screen: MainScreen) -> str:
    state, verified = screen.feed.open_state, screen.feed.verified
    return (_of_run(state) if state else "") or findings_text(verified.findings if verified else ())


def _of_run(state: RunState) -> str:
    judged = [attempt for attempt in state.active_story.attempts if attempt.judged] if state.active_story else []
    if judged and (judged[-1].findings or judged[-1].sent_back):
        return attempt_feedback(judged[-1])
    return findings_text(state.failures) or state.visit.feedback


def _said(entry: e.Entry) -> str:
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
            return tr("I waived a finding: {text}", text=entry.reason)
        case e.Skipped():
            return tr("I skipped {story}.", story=entry.story)
        case e.Retried() | e.HandedOver():
            return tr("The cockpit run is yours to go on with.")
        case e.Halted(how="abort"):
            return tr("I aborted the cockpit run.")
    return ""
