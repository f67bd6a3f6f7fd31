"""The input in the Todo screen's bottom line."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from cockpit.widgets.dialogs import TextLine

_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class PromptLine(TextLine, can_focus=False):
    """The input for answers. It never takes the focus, or keys would reach it without passing through the queue."""

    async def take(self, stroke: events.Key | events.Paste) -> None:
        if isinstance(stroke, events.Paste):
            self.on_paste(stroke)
        elif stroke.is_printable and stroke.character:
            self.replace(stroke.character, *sorted(self.selection))
        elif stroke.key in _EDITS:
            await self.run_action(_EDITS[stroke.key])
