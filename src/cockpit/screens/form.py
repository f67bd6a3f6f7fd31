"""A dialog of several one-line fields."""

from typing import NamedTuple

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from cockpit.base.messages import tr, translatable
from cockpit.widgets.dialogs import Body, Dialog, TextLine
from cockpit.widgets.keys import CANCEL, Key
from cockpit.widgets.lines import TextView
from cockpit.widgets.message_line import say
from cockpit.widgets.safe_text import QUIET, plain

_KEYS = (
    Key("submit", "enter", translatable("save"), translatable("Take this")),
    Key("next", "tab down", translatable("next field"), translatable("Move down")),
    Key("previous", "shift+tab up", translatable("up"), translatable("Move up")),
    CANCEL,
)


class Field(NamedTuple):
    label: str
    value: str = ""
    hint: str = ""
    required: bool = False


class Form(Dialog[dict[str, str]]):
    """It gives each field's text by its name. Enter goes to a required field that is empty, or else submits."""

    DEFAULT_CSS = """
    Form #dialog TextView { max-height: 30vh; margin-bottom: 1; scrollbar-size-horizontal: 0; }
    Form Horizontal { height: 1; padding-left: 1; }
    Form #dialog TextLine:focus { background: $primary 25%; }
    """

    def __init__(self, title: str, fields: dict[str, Field], body: Body = "") -> None:
        super().__init__(title, _KEYS)
        self._fields, self._body = fields, body
        self._inputs = {name: TextLine(field.value, field.hint) for name, field in fields.items()}

    def content(self) -> ComposeResult:
        yield TextView()
        for name, field in self._fields.items():
            label = Static(plain(field.label, "bold" if field.required else QUIET))
            label.styles.width = max(cell_len(each.label) for each in self._fields.values())
            yield Horizontal(label, self._inputs[name])

    def on_mount(self) -> None:
        self._fill(self._body)

    def act(self, action: str) -> None:
        values = {name: line.value.strip() for name, line in self._inputs.items()}
        empty = [self._inputs[name] for name, field in self._fields.items() if field.required and not values[name]]
        if action != "submit":
            (self.focus_next if action == "next" else self.focus_previous)()
        elif not empty:
            self.dismiss(values)
        elif self.focused is empty[0]:
            say(self.app, tr("Type something first, or press escape."))
        else:
            self.set_focus(empty[0])
