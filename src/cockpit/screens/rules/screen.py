"""The Rules screen: it shows the library, and forwards the person's keys."""

import asyncio
import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Input

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.templates import bundled
from cockpit.rules import rule_text
from cockpit.rules.index import glance
from cockpit.rules.injection import at_hand
from cockpit.rules.library import RuleVersion, rules_path
from cockpit.rules.reporting import digest
from cockpit.rules.rule import CANDIDATE, CONFLICT, IN_FORCE, RETIRED, STATUSES, Rule
from cockpit.rules.rule_status import RuleStatus, evidence
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.form import Field, Form
from cockpit.screens.lazy import LazyModule
from cockpit.screens.rules import drawing
from cockpit.screens.rules.keys import KEYS, shown
from cockpit.screens.rules.rule_filter import ALL, ORDERS, PREVIEW, VIEWS, RuleFilter, load
from cockpit.screens.rules.views import ViewBar
from cockpit.widgets.containers import Column
from cockpit.widgets.dialogs import Pager, TextLine
from cockpit.widgets.frames import FRAME_SECONDS
from cockpit.widgets.keys import Key
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import ACCENT, QUIET, Line, plain, plain_lines

if TYPE_CHECKING:
    from cockpit.rules.editing import RuleEdit
    from cockpit.screens.rules import changing
else:
    changing = LazyModule("cockpit.screens.rules.changing")

_DIGEST_DAYS = 7


class RulesScreen(MainScreen):
    NAME = "rules"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "rules.tcss"
    AUTO_FOCUS = ""

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.listing = RuleFilter()
        self.done: list[RuleEdit] = []
        self._views, self._filter = ViewBar(self.listing), TextLine(placeholder=tr("Type to filter"))
        self._notices, self._detail = TextView(id="notices"), TextView(id="detail")
        self._list = LineView(id="rules", has_cursor=True)
        self._loading, self._load_is_due = asyncio.Lock(), False
        self._stop_watching = Event()

    @property
    def chosen(self) -> RuleStatus | None:
        return self.listing.rows[self._list.cursor] if self._list.cursor < len(self.listing.rows) else None

    @property
    def rule(self) -> Rule:
        assert self.chosen
        return self.chosen.rule

    def body(self) -> ComposeResult:
        yield from (self._views, self._notices, self._filter)
        yield Column(self._list, self._detail, id="panes")

    def moving_view(self) -> LineView:
        return self._detail if self._detail.has_class("-active") or not self.chosen else self._list

    def folders(self) -> list[Path]:
        state = self.project.state_dir
        return [rules_path(self.project, personal=False).parent, state, state / "events"]

    def legend(self) -> list[Line]:
        return drawing.legend()

    def feedback_at_hand(self) -> dict[str, str]:
        return {"tag": self.rule.rule_id} if self.chosen and self.chosen.status not in (CANDIDATE, RETIRED) else {}

    def footer_keys(self) -> list[Key]:
        keys = super().footer_keys()
        if self.listing.view == PREVIEW:
            return [self.key_for("files"), self.key_for("copy"), *keys]
        if self.chosen and self.chosen.status == CANDIDATE:
            keys.insert(keys.index(self.key_for("reject")), self.key_for("merge"))
        return keys if self.chosen else [self.key_for("feedback"), *keys]

    def reload(self, changed: set[Path]) -> None:
        folders = self.folders()
        ours = [path for path in changed if path in folders or (path.suffix == ".jsonl" and path.parent in folders)]
        if (ours or not changed) and not self._load_is_due:
            self._load_is_due = True
            if self.listing.snapshot is None:
                self._detail.set_lines([plain(tr("reading"), QUIET)])
            self.attempt(self._load_after_frame)

    async def _load_after_frame(self) -> None:
        await asyncio.sleep(FRAME_SECONDS)
        await self.load()

    async def load(self, *, follow: str | None = None, view: str | None = None) -> None:
        async with self._loading:
            self._load_is_due = False
            loaded = await asyncio.to_thread(load, self.project, self.listing, anyway=view is not None)
            if loaded:
                self.listing.take(*loaded)
            if loaded or follow:
                self.listing.view = view or self.listing.view
                self._show(follow or (self.rule.rule_id if self.chosen else None))

    def versions_of(self, rule: Rule) -> list[RuleVersion]:
        return self.listing.snapshot.library.versions.get(rule.rule_id, []) if self.listing.snapshot else []

    def detail_of(self, standing: RuleStatus, width: int) -> list[Line]:
        rule, snapshot = standing.rule, self.listing.snapshot
        assert snapshot
        lines = drawing.detail(standing, self.versions_of(rule), *glance(self.project, snapshot.probes, rule), width)
        rival = snapshot.standings.by_id.get(standing.rivals[0]) if standing.rivals else None
        if rival is None:
            return lines
        sides = sorted([standing, rival], key=evidence)
        return [*drawing.side_by_side(sides, standing, width), "", *lines]

    def _show(self, follow: str | None = None) -> None:
        listing = self.listing
        listing.arrange()
        rows = listing.rows
        self._list.show(len(rows), lru_cache(256)(lambda index, width: self._row(rows[index], width)))
        places = (index for index, each in enumerate(rows if follow else ()) if each.rule.rule_id == follow)
        self._list.put_cursor(next(places, self._list.cursor))
        self._notices.set_lines(notices := drawing.notices(listing))
        self._notices.display, self._list.display = bool(notices), bool(rows)
        self._views.refresh()
        self._show_detail()

    def _row(self, standing: RuleStatus, width: int) -> Text:
        if self.listing.view == PREVIEW:
            return drawing.preview_row(standing, self.listing.why[standing.rule.rule_id], width)
        return drawing.row(standing, width)

    def _show_detail(self) -> None:
        listing, chosen = self.listing, self.chosen
        place = f"{self._list.cursor + 1}/{len(listing.rows)}"
        if chosen is None:
            self._detail.set_title("")
            self._detail.set_lines(drawing.emptiness(listing))
        elif listing.view == PREVIEW and listing.previewed:
            given = listing.previewed.injection
            self._list.set_title(", ".join(listing.files) or tr("any file; {key} chooses some", key=shown("files")))
            self._detail.set_title(rule_text.budget_text(given, listing.budget))
            text = plain_lines(given.text or tr("No rule would be put into the prompt."))
            why = plain(f"{chosen.rule.rule_id}: {listing.why[chosen.rule.rule_id][1]}", ACCENT)
            self._detail.set_lines([why, "", *text])
        else:
            self._list.set_title(f"{place} · {tr(listing.order)}")
            self._detail.set_title(chosen.rule.rule_id)
            self._detail.set_lines(lambda width: self.detail_of(chosen, width))
        self.update_bars()

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        self._detail.set_class(message.view is self._detail, "-active")
        if message.view is self._list:
            self._detail.scroll_home(animate=False, immediate=True)
            self._show_detail()

    def on_line_view_chosen(self) -> None:
        self.press(self.key_for("open"))

    def on_view_bar_picked(self, message: ViewBar.Picked) -> None:
        self._go_to(message.view)

    def on_input_changed(self, message: Input.Changed) -> None:
        self.listing.query = message.value
        self._list.put_cursor(0)
        self._show()

    def on_unmount(self) -> None:
        self._stop_watching.set()

    def _go_to(self, view: str) -> None:
        self.listing.view = view
        self._detail.remove_class("-active")
        self._list.put_cursor(0)
        self._show()

    def _step_view(self, step: int) -> None:
        views = list(VIEWS)
        self._go_to(views[(views.index(self.listing.view) + step) % len(views)])

    def _needs_rule(self) -> str | None:
        return None if self.chosen else tr("No rule is chosen; {key} writes one.", key=shown("new"))

    def _needs(self, statuses: Collection[str], otherwise: str) -> str | None:
        if self.is_busy:
            return tr("The last change is still under way.")
        return self._needs_rule() or (None if self.chosen and self.chosen.status in statuses else otherwise)

    why_not_edit = why_not_copy = why_not_sort = _needs_rule

    def why_not_accept(self) -> str | None:
        return self._needs(STATUSES.keys() - IN_FORCE, tr("It is in force already."))

    def why_not_reject(self) -> str | None:
        return self._needs([CANDIDATE], tr("It is no candidate."))

    why_not_accept_personal = why_not_reject

    def why_not_merge(self) -> str | None:
        return self._needs(STATUSES.keys() - {RETIRED}, tr("It is retired; {key} brings it back.", key=shown("accept")))

    def why_not_retire(self) -> str | None:
        return self.why_not_merge() or self._needs(
            STATUSES.keys() - {CANDIDATE}, tr("It is a candidate; {key} rejects it.", key=shown("reject"))
        )

    def why_not_keep(self) -> str | None:
        return self._needs([CONFLICT], tr("It is in no conflict."))

    why_not_both = why_not_keep

    def why_not_promote(self) -> str | None:
        return self.why_not_retire() or (None if self.rule.personal else tr("It is the team's already."))

    def why_not_restore(self) -> str | None:
        return self._needs_rule() or (None if self.versions_of(self.rule)[1:] else tr("It has only one version."))

    def why_not_undo(self) -> str | None:
        return None if self.done and not self.is_busy else tr("There is nothing to undo.")

    def why_not_distill(self) -> str | None:
        return tr("The last change is still under way.") if self.is_busy else None

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else tr("No agent is drafting.")

    def why_not_filter(self) -> str | None:
        return None if self.listing.query else self._needs_rule()

    def why_not_clear(self) -> str | None:
        return None if self._filter.has_class("-shown") else tr("Nothing is filtered.")

    async def do_new(self) -> None:
        await changing.write_rule(self)

    async def do_edit(self) -> None:
        await changing.edit_rule(self, self.rule)

    async def do_accept(self) -> None:
        await changing.accept(self, self.rule, personal=False)

    async def do_accept_personal(self) -> None:
        await changing.accept(self, self.rule, personal=True)

    async def do_reject(self) -> None:
        rule_id = self.rule.rule_id
        await changing.change(self, lambda editor: editor.retire(rule_id), tr("{id} is retired.", id=rule_id))

    do_retire = do_reject

    async def do_keep(self, *, both: bool = False) -> None:
        rule_id = self.rule.rule_id
        await changing.change(self, lambda editor: editor.resolve(rule_id, both=both), tr("The conflict is settled."))

    async def do_both(self) -> None:
        await self.do_keep(both=True)

    async def do_merge(self) -> None:
        assert self.listing.snapshot
        await changing.merge(self, self.rule, list(self.listing.snapshot.standings.by_id.values()))

    async def do_promote(self) -> None:
        assert self.chosen
        await changing.promote(self, self.chosen)

    async def do_restore(self) -> None:
        await changing.restore(self, self.rule)

    async def do_undo(self) -> None:
        await changing.undo(self)

    async def do_tidy(self) -> None:
        await changing.tidy(self)

    async def do_distill(self) -> None:
        await changing.distill(self)

    def do_stop(self) -> None:
        self.stop_jobs()

    async def do_report(self) -> None:
        sections = await asyncio.to_thread(digest, self.project, _DIGEST_DAYS)
        title, *lines = rule_text.digest_lines(sections, _DIGEST_DAYS)
        await self.app.push_screen_wait(Pager(title.removeprefix("# "), "\n".join(lines).strip()))

    async def do_files(self) -> None:
        fields = {
            "files": Field(tr("Files"), ", ".join(self.listing.files), tr("src/api/orders.py, docs")),
            "work": Field(tr("Work"), self.listing.work, tr("what it is about; it may name a symbol")),
        }
        if typed := await self.app.push_screen_wait(Form(tr("Preview"), fields)):
            gaps = (
                "[,，]" if re.search("[,，]", typed["files"]) or (self.project.root / typed["files"]).exists() else " "
            )
            names = [name.strip() for name in re.split(gaps, typed["files"]) if name.strip()]
            self.listing.files, self.listing.work = at_hand(self.project, names), typed["work"]
            await self.load(view=PREVIEW)
            self._go_to(PREVIEW)

    async def do_watch(self) -> None:
        if self._views.watching:
            self._stop_watching.set()
            return
        from cockpit.cli.feedback import run_is_working
        from cockpit.rules.write_recorder import watch

        project, loop = self.project, asyncio.get_running_loop()
        self._stop_watching = stop = Event()

        def is_on(_: str) -> None:
            if not stop.is_set() and not self._views.watching:
                loop.call_soon_threadsafe(self._show_watching, True)

        try:
            await asyncio.to_thread(watch, project, stop.is_set, is_on, lambda: run_is_working(project))
        finally:
            stop.set()
            self._show_watching(False)

    def _show_watching(self, watching: bool) -> None:
        if watching != self._views.watching and self.is_attached:
            self._views.watching = watching
            self._views.refresh()
            self.tell(tr("Watching the files while cockpit is open.") if watching else tr("No longer watching."))

    def do_filter(self) -> None:
        self._filter.add_class("-shown")
        self.set_focus(self._filter)

    def do_clear(self) -> None:
        follow = self.rule.rule_id if self.chosen else None
        with self._filter.prevent(Input.Changed):
            self._filter.value = self.listing.query = ""
        self._filter.remove_class("-shown")
        self.set_focus(None)
        self._show(follow)

    def do_sort(self) -> None:
        orders = list(ORDERS)
        self.listing.order = orders[(orders.index(self.listing.order) + 1) % len(orders)]
        self._go_to(ALL if self.listing.view == PREVIEW else self.listing.view)

    def do_next_view(self) -> None:
        self._step_view(1)

    def do_previous_view(self) -> None:
        self._step_view(-1)

    def do_switch(self) -> None:
        self._detail.toggle_class("-active")

    def do_open(self) -> None:
        if self.focused is self._filter:
            self.set_focus(None)
            self._filter.set_class(bool(self.listing.query), "-shown")
            return
        if (chosen := self.chosen) is None:
            raise CockpitError(tr("No rule is chosen; {key} writes one.", key=shown("new")))
        self.app.push_screen(Pager(chosen.rule.rule_id, lambda width: self.detail_of(chosen, width)))

    def do_copy(self) -> None:
        previewed = self.listing.previewed if self.listing.view == PREVIEW else None
        self.copy(previewed.injection.text if previewed else self.rule.sentence())
