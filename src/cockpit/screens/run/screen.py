"""The Run screen: it shows the journal, and forwards the person's keys."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from cockpit.actions.availability import why_not
from cockpit.actions.table import ACTIONS
from cockpit.base.messages import tr
from cockpit.hooks.status_files import dismiss_fault
from cockpit.project.templates import bundled
from cockpit.runs.model.stages import Stage
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.lazy import LazyModule
from cockpit.screens.run.idle import ForeignRun, damage, first_step
from cockpit.screens.run.keys import KEYS
from cockpit.screens.run.layout import RunLayout
from cockpit.screens.run.signs import legend
from cockpit.widgets.keys import Key
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import Line, plain_lines

if TYPE_CHECKING:
    from cockpit.runs.model.state import RunState
    from cockpit.screens import beside, deciding
    from cockpit.screens.run import tools
    from cockpit.screens.run.display import RunDisplay
    from cockpit.screens.run_list.panel import RunListPanel
    from cockpit.widgets import dialogs
else:
    tools = LazyModule("cockpit.screens.run.tools")
    dialogs = LazyModule("cockpit.widgets.dialogs")
    beside = LazyModule("cockpit.screens.beside")
    deciding = LazyModule("cockpit.screens.deciding")


_ACTION_OF = {"calibrate": "audit", "edit": "note"}
"""Keys that are available when another action is."""


class RunScreen(MainScreen):
    NAME = "run"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "run.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.panels = RunLayout()
        self.shown: RunDisplay | None = None
        self._foreign = ForeignRun(feed.project)
        self._in_text = False
        self.set_class(not feed.project.run_pointer.exists(), "-idle", update=False)
        self._many: RunListPanel | None = None

    @property
    def state(self) -> "RunState":
        assert self.feed.state
        return self.feed.state

    def body(self) -> ComposeResult:
        yield from self.panels.compose()

    def moving_view(self) -> LineView:
        return self.panels.text if self._in_text or not self.panels.stories.display else self.panels.stories

    def legend(self) -> list[Line]:
        return legend()

    def footer_keys(self) -> list[Key]:
        """What answers a question is in its box, so the footer has the ways to look around."""
        state, runs = self.feed.open_state, ["next_run"] if self.feed.all_runs.are_many else []
        if state is None:
            return [self.key_for(action) for action in ("start", *runs, "stop", "verify", "audit", "baton")]
        looks = (*(["paste"] if state.beside else []), "switch", "prompt", "edit", "note", "baton")
        return [self.key_for(action) for action in ("pause", "stop", *runs, *looks, "verify", "audit")]

    def folders(self) -> list[Path]:
        return [self.project.root, self.project.harness_dir, *(self.shown.folders() if self.shown else ())]

    def reload(self, changed: set[Path]) -> None:
        if self.feed.all_runs.are_many and self._many is None:
            from cockpit.screens.run_list.panel import RunListPanel

            self._many = RunListPanel(self.feed, self.panels, self.key_for)
        self.set_class(self.feed.all_runs.are_many, "-many")
        self._show_own_run()
        if self._many:
            self._many.show()

    def _show_own_run(self) -> None:
        journal = self.feed.journal
        if self.feed.open_state is None:
            self._foreign.refresh()
        if journal is None or (journal.state.closed and self._foreign.baton):
            self._show_idle()
            return
        from cockpit.screens.run.display import RunDisplay

        if self.shown is None or self.shown.journal is not journal:
            self.shown = RunDisplay(self.project, journal, self.panels)
        self.remove_class("-idle")
        offers = [(self.key_for(action), label) for action, label in self.shown.offers(self.feed.running)]
        self._show_needs(offers)
        self.shown.show(self.feed.running)
        self._mark_text()

    def _mark_text(self) -> None:
        if self.shown:
            self.panels.mark_text(active=self._in_text, short=self.has_class("-short"))

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        self._in_text = message.view is self.panels.text
        if self.shown and message.view is self.panels.stories:
            self.shown.pick_story()
        self.update()

    def on_line_view_chosen(self, message: LineView.Chosen) -> None:
        if message.view is not self.panels.answers:
            self.press(self.key_for("open"))

    def _show_needs(self, offers: list[tuple[Key, str]]) -> None:
        offers = [*offers, (self.key_for("dismiss"), "")]
        self.panels.show_needs(self.feed.needs(), [key.button(label) for key, label in offers if not self.why_not(key)])

    def _show_idle(self) -> None:
        self.shown = None
        self._show_needs([])
        self.set_class(bool(self.feed.hook_fault), "-fault")
        for panel in (self.panels.heading, self.panels.activity, self.panels.evidence):
            self.panels.show(panel, [])
        self.add_class("-idle")
        self.panels.stories.display = False
        if self._many and self.feed.all_runs.are_many and not (self.feed.error or self._foreign.baton):
            self._many.show_overview()
            return
        self.panels.show_pipeline(self._foreign.marks())
        if self.feed.error:
            self.panels.show_text("", damage(self.project, self.feed.error), "error")
        elif self._foreign.baton:
            self.panels.show_text(tr("Another tool's baton"), self._foreign.lines(), "foreign")
        else:
            self.panels.show_text("", first_step(self.init_advice(), self.key_for("start").shown), "idle")

    def why_not(self, key: Key) -> str | None:
        """The action's own reason comes before the screen's. `stop` also ends the pane's own work, with no run."""
        return (self._why_unavailable(key.action) if key.action != "stop" else None) or super().why_not(key)

    def _why_unavailable(self, action: str) -> str | None:
        action = "unpark" if action == "park" and not self.feed.open_state else _ACTION_OF.get(action, action)
        if action not in ACTIONS or not ACTIONS[action].needs:
            return None
        if self.project.git_dir is None:
            return self.init_advice()
        return why_not(action, self.feed.state, running=self.feed.running or self.is_busy)

    def why_not_start(self) -> str | None:
        if self.is_busy:
            return tr("cockpit is at work in this checkout.")
        return self.feed.error or (None if self.feed.open_state else self.init_advice()) or None

    async def do_start(self) -> None:
        """It goes on with a run that is at rest; beside one that is at work or awaits a decision, it starts another."""
        from cockpit.runs.model.questions import TRANSIENT
        from cockpit.screens.starting import resume

        state = self.feed.open_state
        if not state or state.awaiting or (self._why_unavailable("retry") if state.question else self.feed.running):
            await self._start_another()
        elif state.question and (self.feed.running or state.question.topic not in TRANSIENT):
            await self.do_retry()  # a runner that has asked and is on its way out hears only of a decision
        else:
            resume(self.project)
            self.feed.refresh()
            self.update()

    async def _start_another(self) -> None:
        await tools.choose_and_start(self)

    def why_not_next_run(self) -> str | None:
        return None if len(self.feed.all_runs.listed) > 1 else tr("There is no other run.")

    why_not_previous_run = why_not_next_run

    async def do_next_run(self, by: int = 1) -> None:
        await self.show_run(self.feed.all_runs.round_from(self.feed, by)[0].project)

    async def do_previous_run(self) -> None:
        await self.do_next_run(-1)

    def why_not_next_need(self) -> str | None:
        return None if set(self.feed.all_runs.needy) - {self.feed} else tr("No other run needs you.")

    async def do_next_need(self) -> None:
        await self.show_run(next(feed for feed in self.feed.all_runs.round_from(self.feed) if feed.needs()).project)

    def why_not_runs(self) -> str | None:
        return None if self.feed.open_state or self.feed.all_runs.are_many else tr("There is no other run.")

    async def do_runs(self) -> None:
        from cockpit.screens.run_list.switching import list_runs

        await list_runs(self, "\n".join(map(str, self._many.news())) if self._many else "", self._start_another)

    def why_not_pause(self) -> str | None:
        if self.feed.starting:  # it would forget a pause that came before it
            return tr("The runner is still starting.")
        state = self.feed.open_state
        return None if state and self.feed.running and not state.question else tr("Nothing is running.")

    async def do_pause(self) -> None:
        await deciding.halt(self, "pause")

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else self.why_not_pause()

    async def do_stop(self) -> None:
        if self.is_busy:
            self.stop_jobs()
        else:
            await deciding.halt(self, "stop")

    def why_not_open(self) -> str | None:
        return None if self.shown else tr("No run is open.")

    async def do_open(self) -> None:
        assert self.shown
        if subject := self.shown.review_subject():
            from cockpit.screens.review.screen import ReviewScreen

            await self.app.switch_mode("review")
            if isinstance(review := self.app.screen, ReviewScreen):
                await review.open(subject)
        else:
            await self.app.push_screen_wait(dialogs.Pager(*self.shown.details()))

    async def do_approve(self) -> None:
        await deciding.approve(self, self.state)

    async def do_reject(self) -> None:
        assert self.shown
        await deciding.send_back(self, self.state, self.shown.story.id if self.shown.story else None)

    async def do_answer(self) -> None:
        assert self.state.question
        await deciding.answer(self, self.state.question)

    async def do_waive(self) -> None:
        await deciding.waive(self, self.state)

    async def do_retry(self) -> None:
        assert self.state.question
        await deciding.retry(self, self.state.question)

    def why_not_skip(self) -> str | None:
        story = self.shown and self.shown.story
        can = story and story.status in ("open", "held")
        return None if can else tr("Put the cursor on a story that is still to do.")

    async def do_skip(self) -> None:
        assert self.shown and self.shown.story
        await deciding.skip(self, self.shown.story.id)

    def why_not_edit(self) -> str | None:
        if self.feed.running and not self.state.question:
            return tr("Pause first: an edit now would count as the agent's.")
        return None if self._editable() else tr("This run has no plan file.")

    def do_edit(self) -> None:
        if path := self._editable():
            self.edit_file(path)
            self.attempt(lambda: deciding.notice_edits(self))

    def _editable(self) -> Path | None:
        state = self.state
        if state.stage is Stage.CONFIRM and state.documents[Stage.ANALYZE].versions:
            return self.project.harness_dir / "_analysis.md"
        agreement = (state.question and state.question.agreement) or state.agreement
        name = agreement.plan_path or state.target.path
        return self.project.root / name if name else None

    async def do_amend(self) -> None:
        await deciding.amend(self, self.state)

    async def do_note(self) -> None:
        await deciding.note(self, self.state)

    async def do_abort(self) -> None:
        await deciding.abort(self)

    async def do_handover(self) -> None:
        await deciding.hand_over(self, self.state)

    async def do_park(self) -> None:
        state = self.feed.open_state
        await (beside.park if state and not state.parked else beside.unpark)(self)

    def why_not_dismiss(self) -> str | None:
        return None if self.feed.hook_fault else tr("No hook has failed.")

    def do_dismiss(self) -> None:
        dismiss_fault(self.project)
        self.feed.refresh()
        self.update()

    async def do_verify(self) -> None:
        await tools.verify(self)

    async def do_audit(self) -> None:
        await tools.audit(self)

    async def do_calibrate(self) -> None:
        await tools.calibrate(self)

    def why_not_prompt(self) -> str | None:
        return None if self.shown and self.shown.call else tr("No agent has been called for this yet.")

    async def do_prompt(self) -> None:
        assert self.shown
        await self.app.push_screen_wait(dialogs.Pager(tr("The exact prompt"), plain_lines(self.shown.prompt())))

    def why_not_earlier(self) -> str | None:
        return None if self.shown and self.state.calls else tr("No agent has been called for this yet.")

    why_not_later = why_not_earlier

    def do_earlier(self, by: int = -1) -> None:
        assert self.shown
        self.shown.step_call(by)
        self.update()

    def do_later(self) -> None:
        self.do_earlier(1)

    def do_switch(self) -> None:
        self._in_text = not self._in_text
        self._mark_text()

    def why_not_baton(self) -> str | None:
        return None if any(self.project.harness_dir.glob("*.md")) else tr("There is no baton yet.")

    async def do_baton(self) -> None:
        await tools.read_harness(self)

    def do_copy(self) -> None:
        self.copy(self.panels.text.text)
