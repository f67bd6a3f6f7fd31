"""The line that names the views of the library, and says whether files are being watched."""

from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget

from cockpit.base.messages import tr
from cockpit.screens.rules import drawing
from cockpit.screens.rules.rule_filter import RuleFilter
from cockpit.widgets.safe_text import GOOD, join, plain, spread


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
        names = join((text for _, text in drawing.view_names(self._listing, width)), "")
        watching = f"● {tr('watching')} " if width - names.cell_len > 12 else "●"
        return spread(names, plain(watching * self.watching, GOOD), width, width - 2)

    def on_click(self, event: events.Click) -> None:
        end = 0
        for view, text in drawing.view_names(self._listing, self.content_size.width):
            if event.x < (end := end + text.cell_len):
                self.post_message(self.Picked(view))
                return
