"""The Rules screen's list and detail, and the loading of the library that they show."""

import asyncio
from collections.abc import Callable
from functools import lru_cache

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widget import Widget

from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.rules import rule_text
from cockpit.rules.index import sources_and_times
from cockpit.rules.library import RuleVersion
from cockpit.rules.rule import Rule
from cockpit.rules.rule_status import RuleStatus, by_evidence
from cockpit.screens.rules import drawing
from cockpit.screens.rules.keys import shown
from cockpit.screens.rules.rule_filter import CONFLICTS, INBOX, PREVIEW, VIEWS, RuleFilter, load
from cockpit.widgets.bars import item_at
from cockpit.widgets.containers import Column
from cockpit.widgets.dialogs import TextLine
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import ACCENT, CURRENT, DOUBT, GOOD, QUIET, AnyText, join, plain, plain_lines, spread


class ViewBar(Widget):
    """The line that names the views of the library, and says whether files are being watched."""

    def __init__(self, listed: RuleFilter, on_pick: Callable[[str], None]) -> None:
        super().__init__()
        self._listing, self._on_pick = listed, on_pick
        self.watching = False

    def render(self) -> Text:
        width = self.content_size.width
        names = join((text for _, text in _view_names(self._listing, width)), "")
        watching = f"● {tr('watching')} " if width - names.cell_len > 12 else "●"
        return spread(names, plain(watching if self.watching else "", GOOD), width, width - 2)

    def on_click(self, event: events.Click) -> None:
        names = _view_names(self._listing, self.content_size.width)
        if view := item_at(((view, text.cell_len) for view, text in names), event.x):
            self._on_pick(view)


def _view_names(listed: RuleFilter, width: int) -> list[tuple[str, Text]]:
    counts = listed.loaded.counts if listed.loaded else {}
    labels = {view: f"{tr(name)} {counts[view]}" if counts.get(view) else tr(name) for view, name in VIEWS.items()}
    gap = " " if sum(cell_len(label) + 2 for label in labels.values()) <= width else ""

    def style(view: str) -> str:
        needs_person = view in (INBOX, CONFLICTS) and counts.get(view)
        return CURRENT if view == listed.view else DOUBT if needs_person else QUIET

    return [(view, plain(f" {label}{gap}", style(view))) for view, label in labels.items()]


class RulePanes:
    def __init__(self, project: Project, on_shown: Callable[[], None]) -> None:
        self.listed = RuleFilter()
        self.views, self.filter = ViewBar(self.listed, self.go_to), TextLine(placeholder=tr("Type to filter"))
        self._notices, self.detail = TextView(id="notices"), TextView(id="detail")
        self.rows = LineView(id="rules", has_cursor=True)
        self.load_is_due = False
        self._project, self._on_shown, self._loading = project, on_shown, asyncio.Lock()

    @property
    def chosen(self) -> RuleStatus | None:
        return self.listed.rows[self.rows.cursor] if self.rows.cursor < len(self.listed.rows) else None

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
            loaded = await asyncio.to_thread(load, self._project, self.listed, anyway=view is not None)
            if loaded:
                self.listed.take(*loaded)
            if loaded or follow:
                self.listed.view = view or self.listed.view
                self.show(follow or (self.rule.rule_id if self.chosen else None))

    def versions_of(self, rule: Rule) -> list[RuleVersion]:
        return self.listed.loaded.library.versions.get(rule.rule_id, []) if self.listed.loaded else []

    def detail_of(self, entry: RuleStatus, width: int) -> list[AnyText]:
        rule, loaded = entry.rule, self.listed.loaded
        assert loaded
        sources, times = sources_and_times(self._project, loaded.probes, rule)
        lines = drawing.detail(entry, self.versions_of(rule), sources, times, width)
        rival = loaded.statuses.by_id.get(entry.rivals[0]) if entry.rivals else None
        if rival is None:
            return lines
        sides = sorted([entry, rival], key=by_evidence)
        return [*drawing.side_by_side(sides, entry, width), "", *lines]

    def show(self, follow: str | None = None) -> None:
        listed = self.listed
        listed.arrange()
        rows = listed.rows
        self.rows.show(len(rows), lru_cache(256)(lambda index, width: self._row(rows[index], width)))
        places = (index for index, each in enumerate(rows if follow else ()) if each.rule.rule_id == follow)
        self.rows.put_cursor(next(places, self.rows.cursor))
        self._notices.set_lines(notices := drawing.notices(listed))
        self._notices.display, self.rows.display = bool(notices), bool(rows)
        self.views.refresh()
        self.show_detail()

    def _row(self, entry: RuleStatus, width: int) -> Text:
        if self.listed.view == PREVIEW:
            return drawing.preview_row(entry, self.listed.why[entry.rule.rule_id], width)
        return drawing.row(entry, width)

    def show_detail(self) -> None:
        listed, chosen = self.listed, self.chosen
        place = f"{self.rows.cursor + 1}/{len(listed.rows)}"
        if chosen is None:
            self.detail.set_title("")
            self.detail.set_lines(drawing.empty_text(listed))
        elif listed.view == PREVIEW and listed.previewed:
            given = listed.previewed.injection
            self.rows.set_title(", ".join(listed.files) or tr("any file; {key} chooses some", key=shown("files")))
            self.detail.set_title(rule_text.budget_text(given, listed.budget))
            text = plain_lines(given.text or tr("No rule would be put into the prompt."))
            why = plain(f"{chosen.rule.rule_id}: {listed.why[chosen.rule.rule_id][1]}", ACCENT)
            self.detail.set_lines([why, "", *text])
        else:
            self.rows.set_title(f"{place} · {tr(listed.order)}")
            self.detail.set_title(chosen.rule.rule_id)
            self.detail.set_lines(lambda width: self.detail_of(chosen, width))
        self._on_shown()

    def go_to(self, view: str) -> None:
        self.listed.view = view
        self.detail.remove_class("-active")
        self.rows.put_cursor(0)
        self.show()
