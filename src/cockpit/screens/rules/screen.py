"""The Rules screen, and its keys that change no rule."""

import asyncio
import re
from functools import partialmethod
from pathlib import Path
from threading import Event

from textual.app import ComposeResult
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.templates import bundled
from cockpit.rules import rule_text
from cockpit.rules.injection import project_paths
from cockpit.rules.library import rules_path
from cockpit.rules.reporting import digest
from cockpit.rules.rule import CANDIDATE, RETIRED
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.rules import drawing
from cockpit.screens.rules.changing import RuleChanges
from cockpit.screens.rules.keys import KEYS, shown
from cockpit.screens.rules.panes import RulePanes
from cockpit.screens.rules.rule_filter import ALL, ORDERS, PREVIEW, VIEWS
from cockpit.widgets.dialogs import Field, Form, Pager
from cockpit.widgets.frames import FRAME_SECONDS
from cockpit.widgets.keys import Key, next_of
from cockpit.widgets.lines import LineView
from cockpit.widgets.safe_text import QUIET, AnyText, plain

_DIGEST_DAYS = 7


class RulesScreen(MainScreen):
    NAME = "rules"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "rules.tcss"
    AUTO_FOCUS = ""

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.panes = RulePanes(self.project, self.update_bars)
        self.parts = [RuleChanges(self, self.panes)]
        self.why_not_copy = self.why_not_sort = self.panes.needs_rule
        self._stop_watching = Event()

    def body(self) -> ComposeResult:
        yield from self.panes.compose()

    def moving_view(self) -> LineView:
        return self.panes.detail if self.panes.detail.has_class("-active") or not self.panes.chosen else self.panes.rows

    def folders(self) -> list[Path]:
        state = self.project.state_dir
        return [rules_path(self.project, personal=False).parent, state, state / "events"]

    def legend(self) -> list[AnyText]:
        return drawing.legend()

    def feedback_defaults(self) -> dict[str, str]:
        chosen = self.panes.chosen
        return {"tag": chosen.rule.rule_id} if chosen and chosen.status not in (CANDIDATE, RETIRED) else {}

    def footer_keys(self) -> list[Key]:
        keys = super().footer_keys()
        if self.panes.listed.view == PREVIEW:
            return [self.key_for("files"), self.key_for("copy"), *keys]
        if self.panes.chosen and self.panes.chosen.status == CANDIDATE:
            keys.insert(keys.index(self.key_for("reject")), self.key_for("merge"))
        return keys if self.panes.chosen else [self.key_for("feedback"), *keys]

    def reload(self, changed: set[Path]) -> None:
        folders = self.folders()
        ours = [path for path in changed if path in folders or (path.suffix == ".jsonl" and path.parent in folders)]
        if (ours or not changed) and not self.panes.load_is_due:
            self.panes.load_is_due = True
            if self.panes.listed.loaded is None:
                self.panes.detail.set_lines([plain(tr("reading"), QUIET)])
            self.attempt(self._load_after_frame)

    async def _load_after_frame(self) -> None:
        await asyncio.sleep(FRAME_SECONDS)
        await self.panes.load()

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        self.panes.detail.set_class(message.view is self.panes.detail, "-active")
        if message.view is self.panes.rows:
            self.panes.detail.scroll_home(animate=False, immediate=True)
            self.panes.show_detail()

    def on_line_view_chosen(self) -> None:
        self.press(self.key_for("open"))

    def on_input_changed(self, message: Input.Changed) -> None:
        self.panes.listed.query = message.value
        self.panes.rows.put_cursor(0)
        self.panes.show()

    def on_unmount(self) -> None:
        self._stop_watching.set()

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else tr("No agent is drafting.")

    def why_not_filter(self) -> str | None:
        return None if self.panes.listed.query else self.panes.needs_rule()

    def why_not_clear(self) -> str | None:
        return None if self.panes.filter.has_class("-shown") else tr("Nothing is filtered.")

    do_stop = MainScreen.stop_jobs

    async def do_report(self) -> None:
        sections = await asyncio.to_thread(digest, self.project, _DIGEST_DAYS)
        title, *lines = rule_text.digest_lines(sections, _DIGEST_DAYS)
        await self.ask(Pager(title.removeprefix("# "), "\n".join(lines).strip()))

    async def do_files(self) -> None:
        fields = {
            "files": Field(tr("Files"), ", ".join(self.panes.listed.files), tr("src/api/orders.py, docs")),
            "work": Field(tr("Work"), self.panes.listed.work, tr("what it is about; it may name a symbol")),
        }
        if typed := await self.ask(Form(tr("Preview"), fields)):
            text = typed["files"]
            gaps = "[,，]" if re.search("[,，]", text) or (self.project.root / text).exists() else " "
            names = [name.strip() for name in re.split(gaps, text) if name.strip()]
            self.panes.listed.files, self.panes.listed.work = project_paths(self.project, names), typed["work"]
            await self.panes.load(view=PREVIEW)
            self.panes.go_to(PREVIEW)

    async def do_watch(self) -> None:
        if self.panes.views.watching:
            self._stop_watching.set()
            return
        from cockpit.rules.write_recorder import watch
        from cockpit.runs.store import run_is_working

        project, loop = self.project, asyncio.get_running_loop()
        self._stop_watching = stop = Event()

        def is_on(_: str) -> None:
            if not stop.is_set() and not self.panes.views.watching:
                loop.call_soon_threadsafe(self._show_watching, True)

        try:
            await asyncio.to_thread(watch, project, stop.is_set, is_on, lambda: run_is_working(project))
        finally:
            stop.set()
            self._show_watching(False)

    def _show_watching(self, watching: bool) -> None:
        if watching != self.panes.views.watching and self.is_attached:
            self.panes.views.watching = watching
            self.panes.views.refresh()
            self.tell(tr("Watching the files while cockpit is open.") if watching else tr("No longer watching."))

    def do_filter(self) -> None:
        self.panes.filter.add_class("-shown")
        self.set_focus(self.panes.filter)

    def do_clear(self) -> None:
        follow = self.panes.rule.rule_id if self.panes.chosen else None
        with self.panes.filter.prevent(Input.Changed):
            self.panes.filter.value = self.panes.listed.query = ""
        self.panes.filter.remove_class("-shown")
        self.set_focus(None)
        self.panes.show(follow)

    def do_sort(self) -> None:
        self.panes.listed.order = next_of(ORDERS, self.panes.listed.order)
        self.panes.go_to(ALL if self.panes.listed.view == PREVIEW else self.panes.listed.view)

    def do_next_view(self, by: int = 1) -> None:
        self.panes.go_to(next_of(VIEWS, self.panes.listed.view, by))

    do_previous_view = partialmethod(do_next_view, -1)

    def do_switch(self) -> None:
        self.panes.detail.toggle_class("-active")

    def do_open(self) -> None:
        if self.focused is self.panes.filter:
            self.set_focus(None)
            self.panes.filter.set_class(bool(self.panes.listed.query), "-shown")
            return
        if (chosen := self.panes.chosen) is None:
            raise CockpitError(tr("No rule is chosen; {key} writes one.", key=shown("new")))
        self.app.push_screen(Pager(chosen.rule.rule_id, lambda width: self.panes.detail_of(chosen, width)))

    def do_copy(self) -> None:
        previewed = self.panes.listed.previewed if self.panes.listed.view == PREVIEW else None
        self.copy(previewed.injection.text if previewed else self.panes.rule.sentence())
