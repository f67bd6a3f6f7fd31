"""The Rules screen's list and detail, and the loading of the library that they show."""

import asyncio
from collections.abc import Callable
from functools import lru_cache

from rich.text import Text
from textual.app import ComposeResult

from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.rules import rule_text
from cockpit.rules.index import sources_and_times
from cockpit.rules.library import RuleVersion
from cockpit.rules.rule import Rule
from cockpit.rules.rule_status import RuleStatus, by_evidence
from cockpit.screens.rules import drawing
from cockpit.screens.rules.keys import shown
from cockpit.screens.rules.rule_filter import PREVIEW, RuleFilter, load
from cockpit.screens.rules.view_bar import ViewBar
from cockpit.widgets.containers import Column
from cockpit.widgets.dialogs import TextLine
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import ACCENT, AnyText, plain, plain_lines


class RulePanes:
    def __init__(self, project: Project, on_shown: Callable[[], None]) -> None:
        self.listing = RuleFilter()
        self.views, self.filter = ViewBar(self.listing), TextLine(placeholder=tr("Type to filter"))
        self._notices, self.detail = TextView(id="notices"), TextView(id="detail")
        self.rows = LineView(id="rules", has_cursor=True)
        self.load_is_due = False
        self._project, self._on_shown, self._loading = project, on_shown, asyncio.Lock()

    @property
    def chosen(self) -> RuleStatus | None:
        return self.listing.rows[self.rows.cursor] if self.rows.cursor < len(self.listing.rows) else None

    @property
    def rule(self) -> Rule:
        assert self.chosen
        return self.chosen.rule

    def compose(self) -> ComposeResult:
        yield from (self.views, self._notices, self.filter)
        yield Column(self.rows, self.detail, id="panes")

    def needs_rule(self) -> str | None:
        return None if self.chosen else tr("No rule is chosen; {key} writes one.", key=shown("new"))

    async def load(self, *, follow: str | None = None, view: str | None = None) -> None:
        async with self._loading:
            self.load_is_due = False
            loaded = await asyncio.to_thread(load, self._project, self.listing, anyway=view is not None)
            if loaded:
                self.listing.take(*loaded)
            if loaded or follow:
                self.listing.view = view or self.listing.view
                self.show(follow or (self.rule.rule_id if self.chosen else None))

    def versions_of(self, rule: Rule) -> list[RuleVersion]:
        return self.listing.snapshot.library.versions.get(rule.rule_id, []) if self.listing.snapshot else []

    def detail_of(self, standing: RuleStatus, width: int) -> list[AnyText]:
        rule, snapshot = standing.rule, self.listing.snapshot
        assert snapshot
        sources, times = sources_and_times(self._project, snapshot.probes, rule)
        lines = drawing.detail(standing, self.versions_of(rule), sources, times, width)
        rival = snapshot.standings.by_id.get(standing.rivals[0]) if standing.rivals else None
        if rival is None:
            return lines
        sides = sorted([standing, rival], key=by_evidence)
        return [*drawing.side_by_side(sides, standing, width), "", *lines]

    def show(self, follow: str | None = None) -> None:
        listing = self.listing
        listing.arrange()
        rows = listing.rows
        self.rows.show(len(rows), lru_cache(256)(lambda index, width: self._row(rows[index], width)))
        places = (index for index, each in enumerate(rows if follow else ()) if each.rule.rule_id == follow)
        self.rows.put_cursor(next(places, self.rows.cursor))
        self._notices.set_lines(notices := drawing.notices(listing))
        self._notices.display, self.rows.display = bool(notices), bool(rows)
        self.views.refresh()
        self.show_detail()

    def _row(self, standing: RuleStatus, width: int) -> Text:
        if self.listing.view == PREVIEW:
            return drawing.preview_row(standing, self.listing.why[standing.rule.rule_id], width)
        return drawing.row(standing, width)

    def show_detail(self) -> None:
        listing, chosen = self.listing, self.chosen
        place = f"{self.rows.cursor + 1}/{len(listing.rows)}"
        if chosen is None:
            self.detail.set_title("")
            self.detail.set_lines(drawing.empty_text(listing))
        elif listing.view == PREVIEW and listing.previewed:
            given = listing.previewed.injection
            self.rows.set_title(", ".join(listing.files) or tr("any file; {key} chooses some", key=shown("files")))
            self.detail.set_title(rule_text.budget_text(given, listing.budget))
            text = plain_lines(given.text or tr("No rule would be put into the prompt."))
            why = plain(f"{chosen.rule.rule_id}: {listing.why[chosen.rule.rule_id][1]}", ACCENT)
            self.detail.set_lines([why, "", *text])
        else:
            self.rows.set_title(f"{place} · {tr(listing.order)}")
            self.detail.set_title(chosen.rule.rule_id)
            self.detail.set_lines(lambda width: self.detail_of(chosen, width))
        self._on_shown()

    def go_to(self, view: str) -> None:
        self.listing.view = view
        self.detail.remove_class("-active")
        self.rows.put_cursor(0)
        self.show()
