"""The line that names the views of the library, and says whether files are being watched."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget

from cockpit.base.messages import tr
from cockpit.screens.rules.rule_filter import CONFLICTS, INBOX, VIEWS, RuleFilter
from cockpit.widgets.safe_text import CURRENT, DOUBT, GOOD, QUIET, join, plain, spread


class ViewBar(Widget):
    @dataclass
    class Picked(Message):
        view: str

    def __init__(self, listing: RuleFilter) -> None:
        super().__init__()
        self._listing = listing
        self.watching = False

    def render(self) -> Text:
        width = self.content_size.width
        names = join((text for _, text in _view_names(self._listing, width)), "")
        watching = f"● {tr('watching')} " if width - names.cell_len > 12 else "●"
        return spread(names, plain(watching if self.watching else "", GOOD), width, width - 2)

    def on_click(self, event: events.Click) -> None:
        end = 0
        for view, text in _view_names(self._listing, self.content_size.width):
            if event.x < (end := end + text.cell_len):
                self.post_message(self.Picked(view))
                return


def _view_names(listing: RuleFilter, width: int) -> list[tuple[str, Text]]:
    counts = listing.snapshot.counts if listing.snapshot else {}
    labels = {view: f"{tr(name)} {counts[view]}" if counts.get(view) else tr(name) for view, name in VIEWS.items()}
    gap = " " if sum(cell_len(label) + 2 for label in labels.values()) <= width else ""

    def style(view: str) -> str:
        needs_person = view in (INBOX, CONFLICTS) and counts.get(view)
        return CURRENT if view == listing.view else DOUBT if needs_person else QUIET

    return [(view, plain(f" {label}{gap}", style(view))) for view, label in labels.items()]
