"""The line in which the Todo screen's questions are answered."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from cockpit.widgets.dialogs import TextLine

_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class PromptLine(TextLine, can_focus=False):
    """It never takes the focus, which would send it keys past the queue."""

    async def take(self, stroke: events.Key | events.Paste) -> None:
        if isinstance(stroke, events.Paste):
            self.on_paste(stroke)
        elif stroke.is_printable and stroke.character:
            self.replace(stroke.character, *sorted(self.selection))
        elif stroke.key in _EDITS:
            await self.run_action(_EDITS[stroke.key])
