"""The Run screen. The code that shows a run, and the code that acts on one, are imported when first needed."""

from functools import partialmethod
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult

from cockpit.actions.table import ACTIONS
from cockpit.base.messages import tr
from cockpit.hooks.status_files import dismiss_fault
from cockpit.project.templates import bundled
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.run.idle import ForeignRun, damage, first_step
from cockpit.screens.run.keys import KEYS
from cockpit.screens.run.layout import RunLayout
from cockpit.screens.run.signs import legend
from cockpit.screens.run_switching import RunSwitching
from cockpit.widgets.keys import Key
from cockpit.widgets.lines import LineView
from cockpit.widgets.message_line import MessageLine
from cockpit.widgets.safe_text import AnyText, plain_lines

if TYPE_CHECKING:
    from cockpit.runs.model.state import RunState
    from cockpit.screens.run.display import RunDisplay
    from cockpit.screens.run.other_runs import OtherRuns

_ACTION_OF = {"calibrate": "audit", "edit": "note"}
"""Keys that are available when another action is."""
_AGE_SECONDS = 30
"""How often the table of runs is redrawn, since their ages grow while no file changes."""


class RunScreen(MainScreen):
    NAME = "run"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "run.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.panels = RunLayout()
        self.shown: RunDisplay | None = None
        self._foreign = ForeignRun(feed.project)
        self._in_text = self._was_deciding = False
        self._offered: set[str] = set()
        """The actions that "Needs you" shows."""
        self.panels.size = self.app.size
        self.set_class(self.panels.is_split and feed.project.run_pointer.exists(), "-split", update=False)
        self._others: OtherRuns | None = None
        self._switching = RunSwitching(self)
        self.parts = [self._switching]

    @property
    def state(self) -> "RunState":
        assert self.feed.state
        return self.feed.state

    def body(self) -> ComposeResult:
        yield from self.panels.compose()

    def moving_view(self) -> LineView:
        return self.panels.text if self._in_text or not self.shown else self.panels.machine

    def legend(self) -> list[AnyText]:
        return legend()

    def footer_keys(self) -> list[Key]:
        """What answers a question is in its box, so the footer has the ways to look around."""
        state, runs = self.feed.open_state, ["next_run"] if self.feed.all_runs.has_several else []
        if state is None:
            return [self.key_for(action) for action in ("start", *runs, "turns", "stop", "verify", "audit", "baton")]
        looks = (
            *(["paste", "turns"] if state.beside else []),
            "open",
            "switch",
            "baton",
            "timeline",
            "prompt",
            "edit",
            "note",
        )
        actions = ("pause", "stop", *runs, *looks, "verify", "audit")
        return [self.key_for(action) for action in actions if action not in self._offered]

    def folders(self) -> list[Path]:
        return [self.project.root, self.project.harness_dir, *(self.shown.folders() if self.shown else ())]

    def reload(self, changed: set[Path]) -> None:
        if self.feed.all_runs.has_several and self._others is None:
            from cockpit.screens.run.other_runs import OtherRuns

            self._others = OtherRuns(self.feed, self.panels, self.key_for)
            self.set_interval(_AGE_SECONDS, self.update)
        if self._others:
            self._others.show()
        self._show_own_run()
        self.set_class(self.panels.is_split and self.shown is not None, "-split")
        self.panels.machine.has_cursor = self.shown is not None
        self.panels.machine.set_class(self.shown is None, "-no-cursor")

    def on_resize(self, event: events.Resize) -> None:
        """The rows are shared out again once the text has been wrapped to the new width."""
        if event.size != self.panels.size:
            self.panels.size = event.size
            self.update()
            self.call_after_refresh(self.update)

    def on_message_line_resized(self, message: MessageLine.Resized) -> None:
        if message.rows != self.panels.message_rows:
            self.panels.message_rows = message.rows
            self.update()

    def _show_own_run(self) -> None:
        journal = self.feed.journal
        if self.feed.open_state is None:
            self._foreign.refresh()
        if journal is None or (journal.state.closed and self._foreign.baton):
            self._show_idle()
            return
        from cockpit.screens.run.display import RunDisplay

        if self.shown is None or self.shown.journal is not journal:
            self.shown = RunDisplay(self.project, journal, self.panels, self.feed.turns)
        self.shown.is_first_frame = self.is_first_frame
        offers = [(self.key_for(action), label) for action, label in self.shown.offers(self.feed.running)]
        self._show_needs(offers)
        if self.shown.is_deciding != self._was_deciding:
            self._in_text = self._was_deciding = self.shown.is_deciding
        self.shown.show(self.feed.running, is_queued=self.feed.is_queued, in_text=self._in_text)
        self.panels.text.set_class(self._in_text, "-active")

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        self._in_text = message.view is self.panels.text
        if self.shown and message.view is self.panels.machine:
            self.shown.pick()
        self.update()

    def on_line_view_chosen(self, message: LineView.Chosen) -> None:
        if message.view is not self.panels.answers:
            self.press(self.key_for("timeline" if message.view is self.panels.timeline else "open"))

    def _show_needs(self, offers: list[tuple[Key, str]]) -> None:
        offers = [*offers, (self.key_for("dismiss"), "")]
        needs = self.feed.needs()
        self._offered = {key.action for key, _ in offers} if needs else set()
        self.panels.show_needs(needs, [key.button(label) for key, label in offers if not self.why_not(key)])

    def _show_idle(self) -> None:
        self.shown = None
        self._show_needs([])
        self.panels.hide_run()
        if self._others and self.feed.all_runs.has_several and not (self.feed.error or self._foreign.baton):
            self._others.show_overview()
            return
        if self.feed.error:
            self.panels.show_text("", damage(self.project, self.feed.error), "error")
        elif self._foreign.baton:
            self.panels.machine.node = self._foreign.baton.state or self.panels.machine.node
            self.panels.show_machine(self._foreign.machine())
            self.panels.show_text(tr("Another tool's baton"), self._foreign.lines(), "foreign")
        else:
            self.panels.show_text("", first_step(self.init_advice()), "idle")

    def later_parts(self) -> list[object]:
        from cockpit.screens.run.acting import RunActions
        from cockpit.screens.run.reading import RunReading

        return [RunActions(self, lambda: self.shown, self._news), RunReading(self, lambda: self.shown)]

    def _news(self) -> str:
        return "\n".join(map(str, self._others.news())) if self._others else ""

    def why_not(self, key: Key) -> str | None:
        """The action's own reason comes before the screen's. `stop` also ends the pane's own work, with no run."""
        action = "unpark" if key.action == "park" and not self.feed.open_state else key.action
        action = _ACTION_OF.get(action, action)
        has_needs = action != "stop" and action in ACTIONS and ACTIONS[action].needs
        return (self.why_unavailable(action) if has_needs else None) or super().why_not(key)

    def why_not_start(self) -> str | None:
        if self.is_busy:
            return tr("cockpit is at work in this checkout.")
        return self.feed.error or (None if self.feed.open_state else self.init_advice()) or None

    def why_not_next_need(self) -> str | None:
        return None if self._switching.next_in_need() else tr("No other run needs you.")

    async def do_next_need(self) -> None:
        if other := self._switching.next_in_need():
            await self.show_run(other.project)

    def why_not_runs(self) -> str | None:
        return None if self.feed.open_state or self.feed.all_runs.has_several else tr("There is no other run.")

    def why_not_turns(self) -> str | None:
        return None if self.feed.turns.numbers else tr("There is no turn here.")

    def do_turns(self) -> None:
        self.feed.choose_view(turns=True)
        self.app.switch_mode("run")

    def why_not_pause(self) -> str | None:
        if self.feed.starting:  # it would forget a pause that came before it
            return tr("The runner is still starting.")
        state = self.feed.open_state
        return None if state and self.feed.running and not state.question else tr("Nothing is running.")

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else self.why_not_pause()

    def why_not_open(self) -> str | None:
        return None if self.shown else tr("No run is open.")

    why_not_timeline = why_not_open

    def why_not_skip(self) -> str | None:
        story = self.shown and self.shown.story
        can = story and story.status in ("open", "held")
        return None if can else tr("Put the cursor on a story that is still to do.")

    def why_not_edit(self) -> str | None:
        if self.feed.running and not self.state.question:
            return tr("Pause first: an edit now would count as the agent's.")
        return None if self.shown and self.shown.editable_file else tr("This run has no plan file.")

    def why_not_dismiss(self) -> str | None:
        return None if self.feed.hook_fault else tr("No hook has failed.")

    def do_dismiss(self) -> None:
        dismiss_fault(self.project)
        self.reread_run()

    def why_not_prompt(self) -> str | None:
        return None if self.shown and self.shown.call else tr("No agent has been called for this yet.")

    async def do_prompt(self) -> None:
        assert self.shown
        await self.show_page(tr("The exact prompt"), plain_lines(self.shown.prompt()))

    def why_not_earlier(self) -> str | None:
        return None if self.shown and self.state.calls else tr("No agent has been called for this yet.")

    why_not_later = why_not_earlier

    def do_earlier(self, by: int = -1) -> None:
        assert self.shown
        self.shown.step_call(by)
        self.update()

    do_later = partialmethod(do_earlier, 1)

    def do_switch(self) -> None:
        self._in_text = not self._in_text
        self.update()

    def why_not_baton(self) -> str | None:
        return None if self.shown or any(self.project.harness_dir.glob("*.md")) else tr("There is no baton yet.")

    def do_copy(self) -> None:
        self.copy(self.panels.text.text)
