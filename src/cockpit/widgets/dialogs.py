"""Small modal screens. Each is awaited with `app.push_screen_wait`, and gives None when the person backs out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Generic, NamedTuple, Protocol, TypeVar, runtime_checkable

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, Static

from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.widgets.bars import DialogKeys, KeyClicked
from cockpit.widgets.frames import ScreenWithHolds
from cockpit.widgets.keys import BACK, CANCEL, MOTION_KEYS, SUBMIT, Key, find_key, pressed
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.message_line import MessageLine, say
from cockpit.widgets.safe_text import BAD, QUIET, AnyText, document_lines, plain, spread
from cockpit.widgets.textual_internals import CatchesErrors, release_closed_widgets

T = TypeVar("T")
Body = str | Sequence[AnyText] | Callable[[int], Sequence[AnyText]]

_FORM_KEYS = (
    Key("submit", "enter", "save", "Choose this"),
    Key("next", "tab down", "next field", "Move down"),
    Key("previous", "shift+tab up", "up", "Move up"),
    CANCEL,
)
CLEAR_INPUT = "ctrl+u"
_CHOICES_SHOWN = 12


@runtime_checkable
class _Clearable(Protocol):
    """An `Input` or a `TextArea`, which is slow to import."""

    def clear(self) -> object: ...


class Dialog(CatchesErrors, ModalScreen[T | None], ScreenWithHolds[T | None]):
    """A box with a title and a line of keys. A subclass gives its `content`, and handles its keys in `act`."""

    HORIZONTAL_BREAKPOINTS = VERTICAL_BREAKPOINTS = []  # their classes would style it a second time

    def __init__(self, title: str, keys: Sequence[Key]) -> None:
        super().__init__()
        self._title, self._keys = title, keys
        self._box = Vertical(id="dialog")

    @property
    def keys(self) -> Sequence[Key]:
        return self._keys

    def compose(self) -> ComposeResult:
        with self._box as box:
            box.border_title = plain(self._title)
            yield from self.content()
            yield DialogKeys(self._keys)
        yield MessageLine()

    def content(self) -> ComposeResult:
        yield TextView()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        event.refresh_styles = False  # it has only just been styled

    def on_unmount(self) -> None:
        release_closed_widgets()

    def render_lines(self, crop: Region) -> list[Strip]:
        """These lines are the dimmed screen below. They are slow to render, so those behind the box are left blank."""
        box = self._box.region
        if box.column_span != crop.column_span or not crop.contains_region(box):
            return super().render_lines(crop)
        above, _ = crop.split_horizontal(box.y - crop.y)
        _, below = crop.split_horizontal(box.bottom - crop.y)
        return [*super().render_lines(above), *[Strip.blank(crop.width)] * box.height, *super().render_lines(below)]

    def on_key(self, event: events.Key) -> None:
        if event.key == CLEAR_INPUT and isinstance(self.focused, _Clearable):
            event.stop()
            event.prevent_default()
            self.focused.clear()
        elif not self.is_typing(event) and (key := find_key([*self._keys, *MOTION_KEYS], pressed(event))):
            event.stop()
            event.prevent_default()
            self._press(key)

    def is_typing(self, event: events.Key) -> bool:
        """Whether the key is meant for the focused input."""
        return isinstance(self.focused, Input) and (event.is_printable or event.key in ("home", "end"))

    def on_key_clicked(self, message: KeyClicked) -> None:
        self._press(message.key)

    def act(self, action: str) -> None:
        """A key of the dialog's own was pressed."""

    def _press(self, key: Key) -> None:
        if key not in self._keys:
            self.query(LineView).last().press(key.action)
        elif self.is_in_view and key.action == "back":
            self.dismiss(None)
        elif self.is_in_view:
            self.act(key.action)

    def _fill(self, body: Body) -> None:
        view = self.query_one(TextView)
        view.set_lines(document_lines(body) if isinstance(body, str) else body)
        view.display = bool(body)


class Pager(Dialog[str]):
    """Text to read, and the keys that answer it; it gives the chosen key's action. Enter answers nothing."""

    def __init__(self, title: str, body: Body, answers: Sequence[Key] = ()) -> None:
        super().__init__(title, [*answers, BACK])
        self._body = body or [title]  # with nothing in it the box would have no room for its keys

    def on_mount(self) -> None:
        self._fill(self._body)

    def act(self, action: str) -> None:
        self.dismiss(action)


class PagerWithDetail(Pager):
    """`detail_key` swaps the text for its `detail`, and back. Either can be answered."""

    def __init__(self, title: str, body: Body, answers: Sequence[Key], detail: Body, detail_key: Key) -> None:
        super().__init__(title, body, [*answers, detail_key])
        self._hidden, self._detail_key = detail, detail_key

    def act(self, action: str) -> None:
        if action != self._detail_key.action:
            super().act(action)
            return
        self._body, self._hidden = self._hidden, self._body
        self._fill(self._body)
        self.query_one(TextView).scroll_home(animate=False)


def confirmation(title: str, body: Body, label: str) -> Pager:
    """`y` gives "yes". `label` says what it does, and is translated when shown."""
    return Pager(title, body, [Key("yes", "y", label)])


class Ask(Dialog[str]):
    """One line of text."""

    def __init__(
        self, title: str, body: Body = "", *, value: str = "", placeholder: str = "", optional: bool = False
    ) -> None:
        super().__init__(title, [SUBMIT, CANCEL])
        self._body, self._value, self._placeholder, self._optional = body, value, placeholder, optional

    def content(self) -> ComposeResult:
        yield TextView()
        yield TextLine(self._value, self._placeholder)

    def on_mount(self) -> None:
        self._fill(self._body)

    def act(self, action: str) -> None:
        text = self.query_one(Input).value.strip()
        if text or self._optional:
            self.dismiss(text)
        else:
            say(self.app, tr("Type something first, or press escape."))


class TextLine(Input):
    """An input that does not blink, and takes a pasted paragraph whole."""

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(printable(value), printable(placeholder), select_on_focus=False, compact=True)
        self.cursor_blink = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key == CLEAR_INPUT or super().check_consume_key(key, character)

    def action_delete_left_all(self) -> None:
        """This is `ctrl+u`, which clears the whole line wherever the cursor is."""
        self.clear()

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        self.insert_text_at_cursor(" ".join(printable(event.text).split("\n")))


@dataclass(frozen=True)
class Option(Generic[T]):
    value: T
    label: str
    detail: str = ""
    also: str = ""
    """Other words that a filter finds it by."""


class Choose(Dialog[Option[T]]):
    """One of a list. With `filters`, typing narrows it, and the arrow keys move.

    `for_typed` gives more options for whatever is typed. They come after those that match it.
    """

    def __init__(
        self,
        title: str,
        options: Sequence[Option[T]],
        *,
        filters: bool = False,
        body: str = "",
        first: int = 0,
        for_typed: Callable[[str], Sequence[Option[T]]] | None = None,
        placeholder: str = "",
    ) -> None:
        super().__init__(title, [SUBMIT, CANCEL if filters else BACK])
        self._options, self._shown, self._filters = options, options, filters
        self._body, self._first = body, first
        self._for_typed, self._placeholder, self._typed = for_typed, placeholder, ""

    def content(self) -> ComposeResult:
        yield TextView()
        if self._filters:
            yield TextLine(placeholder=self._placeholder or tr("Type to filter"))
        yield LineView(id="options", has_cursor=True)

    def on_mount(self) -> None:
        self._fill(self._body)
        self._list(self._options)
        self.query_one("#options", LineView).put_cursor(self._first)

    def on_input_changed(self) -> None:
        if (typed := self.query_one(Input).value.strip()) == self._typed:
            return
        self._typed, words = typed, typed.casefold().split()
        texts = ((each, f"{each.label} {each.detail} {each.also}".casefold()) for each in self._options)
        matching = [each for each, text in texts if all(word in text for word in words)]
        self._list([*matching, *(self._for_typed(typed) if self._for_typed and typed else ())])

    def on_line_view_chosen(self, message: LineView.Chosen) -> None:
        if message.view.has_cursor:
            self._press(SUBMIT)

    def act(self, action: str) -> None:
        if self._filters:
            self.on_input_changed()  # Enter can overtake the message that the text has changed
        if self._shown:
            self.dismiss(self._shown[self.query_one("#options", LineView).cursor])
        else:
            say(self.app, tr("Nothing here matches.") if self._typed else tr("Type something first, or press escape."))

    def _list(self, options: Sequence[Option[T]]) -> None:
        self._shown, view = options, self.query_one("#options", LineView)
        view.show(len(options), self._row)
        view.refresh(layout=True)
        view.put_cursor(0)

    def _row(self, index: int, width: int) -> Text:
        option = self._shown[index]
        return spread(plain(option.label), plain(option.detail, QUIET), width, width * 2 // 3)


class Field(NamedTuple):
    label: str
    value: str = ""
    hint: str = ""
    required: bool = False
    complete: Callable[[str], Sequence[str]] | None = None
    """What the typed text may become. Tab takes as much as they have in common."""
    check: Callable[[str], str | None] | None = None
    """What is wrong with a text that is not empty."""


class Form(Dialog[dict[str, str]]):
    """Several one-line fields; it gives their texts by name. Enter goes to an empty required field, or submits."""

    DEFAULT_CSS = """
    Form #dialog TextView { max-height: 30vh; margin-bottom: 1; scrollbar-size-horizontal: 0; }
    Form #remark { height: 2; padding: 0 1; }
    Form #fields { height: auto; padding-left: 1; }
    Form #labels { dock: left; width: auto; }
    Form #dialog TextLine:focus { background: $primary 25%; }
    """

    def __init__(self, title: str, fields: dict[str, Field], body: Body = "") -> None:
        super().__init__(title, _FORM_KEYS)
        self._fields, self._body = fields, body
        self._inputs = {name: TextLine(field.value, field.hint) for name, field in fields.items()}
        self._remark = Static(id="remark")

    def content(self) -> ComposeResult:
        yield TextView()
        # One widget for all the labels, since each widget makes the form slower to open.
        labels = (plain(field.label, "bold" if field.required else QUIET) for field in self._fields.values())
        yield Vertical(Static(Text("\n").join(labels), id="labels"), *self._inputs.values(), id="fields")
        if any(field.complete or field.check for field in self._fields.values()):
            yield self._remark

    def on_mount(self) -> None:
        self._fill(self._body)

    def act(self, action: str) -> None:
        values = {name: line.value.strip() for name, line in self._inputs.items()}
        empty = [self._inputs[name] for name, field in self._fields.items() if field.required and not values[name]]
        if action != "submit":
            self._remark.update("")
            (self.focus_next if action == "next" else self.focus_previous)()
        elif not empty:
            self._submit(values)
        elif self.focused is empty[0]:
            say(self.app, tr("Type something first, or press escape."))
        else:
            self.set_focus(empty[0])

    def on_input_changed(self) -> None:
        self._remark.update(plain("  ".join(self._completions()[:_CHOICES_SHOWN]), QUIET))

    def on_key(self, event: events.Key) -> None:
        if event.key == "tab" and isinstance(line := self.focused, Input) and (choices := self._completions()):
            shared = commonprefix(list(choices))  # noqa: RUF071 - completion goes letter by letter
            if shared != line.value and (len(choices) == 1 or shared.startswith(line.value)):
                event.stop()
                event.prevent_default()
                line.value, line.cursor_position = shared, len(shared)

    def _completions(self) -> Sequence[str]:
        for name, line in self._inputs.items():
            if line is self.focused and line.value and (complete := self._fields[name].complete):
                return [choice for choice in complete(line.value) if choice == printable(choice)]
        return ()

    def _submit(self, values: dict[str, str]) -> None:
        for name, field in self._fields.items():
            if field.check and values[name] and (problem := field.check(values[name])):
                self._remark.update(plain(f"✗ {problem}", BAD))
                self.set_focus(self._inputs[name])
                return
        self.dismiss(values)
