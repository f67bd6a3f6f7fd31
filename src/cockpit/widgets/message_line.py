"""Notices and errors, in the line at the bottom of every screen and dialog. An unexpected error is also logged."""

import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.app import App
from textual.geometry import Size
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget

from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.base.wrapping import breaks
from cockpit.project.preferences import own_folder
from cockpit.widgets.safe_text import ACCENT, BAD, plain, plain_lines

NOTICE_SECONDS, ERROR_SECONDS = 4.0, 10.0
READING_SECONDS = 2.0
"""An error counts as seen once it has been on the screen this long."""
_LOG_BYTES = 1_000_000


@dataclass
class Said(Message):
    text: str
    is_error: bool
    seconds: float


def say(app: App[Any], text: str, *, error: bool = False, seconds: float | None = None) -> None:
    app.post_message(Said(printable(text), error, seconds or (ERROR_SECONDS if error else NOTICE_SECONDS)))


class MessageLine(Widget):
    """The messages take rows of their own, so they cover nothing. A click clears them."""

    class Mounted(Message):
        pass

    class Clicked(Message):
        pass

    @dataclass
    class Resized(Message):
        rows: int

    def __init__(self) -> None:
        super().__init__()
        self._messages: list[Said] = []

    def show(self, messages: list[Said]) -> None:
        if messages != self._messages:
            self._messages, self.display = messages, bool(messages)
            self.refresh(layout=True)
            if self.screen.is_modal:
                self.screen.set_class(bool(messages), "-with-message")

    def on_mount(self) -> None:
        self.post_message(self.Mounted())

    def on_resize(self) -> None:
        self.post_message(self.Resized(self.size.height))

    def on_hide(self) -> None:
        self.post_message(self.Resized(0))

    on_show = on_resize

    def on_click(self) -> None:
        self.post_message(self.Clicked())

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Text:
        return Text("\n", no_wrap=True).join(self._rows(self.content_size.width))

    def _rows(self, width: int) -> list[Text]:
        rows = []
        for message in self._messages:
            sign, style = ("✗ ", f"bold {BAD}") if message.is_error else ("", ACCENT)
            for line in plain_lines(sign + message.text):
                spans = breaks(line, max(4, width))
                rows += [plain(" " * indent + line[start:end].rstrip(), style) for start, end, indent in spans]
        return rows


class MessageQueue:
    """What the app has to say. A new message replaces the last notice, and an error only once that has been seen."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self.notice: Said | None = None
        self.errors: deque[Said] = deque()
        """The first is on the screen, and the others wait for their turn."""
        self.error_is_seen = False
        self._lasting: Said | None = None
        self._timers: dict[str, Timer] = {}

    def add(self, message: Said) -> None:
        if message.is_error and any(each.text == message.text for each in self.errors):
            return  # an error that repeats with every reload is shown once
        if self.error_is_seen:
            self._drop_error()
        self.notice = None if message.is_error else message
        if not message.is_error:
            self._start_timer("notice", message.seconds, self._drop_notice)
        else:
            self.errors.append(message)
            if len(self.errors) == 1:
                self._time_error()
        self.show()

    def keep_saying(self, text: str) -> None:
        """It stays below the other messages until the next such text."""
        if not (self._lasting and self._lasting.text == text):
            self._lasting = Said(text, False, 0)
            self.show()

    def dismiss(self) -> None:
        self._drop_notice()
        self._drop_error()

    def show(self) -> None:
        """Put the messages on the top screen alone, or they would also show through a dialog."""
        messages = list(filter(None, [self.errors[0] if self.errors else None, self.notice, self._lasting]))
        for screen in self._app.screen_stack:
            for line in screen.query_children(MessageLine):
                line.show(messages if screen.is_active else [])

    def _time_error(self) -> None:
        self._app.call_after_refresh(self._start_timer, "error", READING_SECONDS, self._on_error_seen)

    def _on_error_seen(self) -> None:
        if len(self.errors) > 1:
            self._drop_error()
        elif self.errors:
            self.error_is_seen = True
            self._start_timer("error", self.errors[0].seconds - READING_SECONDS, self._drop_error)

    def _drop_error(self) -> None:
        if timer := self._timers.pop("error", None):
            timer.stop()
        self.error_is_seen = False
        if self.errors:
            self.errors.popleft()
        if self.errors:
            self._time_error()
        self.show()

    def _drop_notice(self) -> None:
        self.notice = None
        self.show()

    def _start_timer(self, name: str, seconds: float, callback: Callable[[], None]) -> None:
        if timer := self._timers.get(name):
            timer.stop()
        self._timers[name] = self._app.set_timer(seconds, callback)


def log_file() -> Path:
    return own_folder("XDG_STATE_HOME", ".local/state") / "ui.log"


def report(app: App[Any], error: BaseException) -> None:
    if isinstance(error, Stopped):
        say(app, tr("Stopped."))
    elif isinstance(error, CockpitError | OSError):
        say(app, str(error), error=True)
    else:
        cause = one_line(f"{type(error).__name__}: {error}")
        say(app, tr("A bug in cockpit: {cause}. The details are in {log}", cause=cause, log=log_file()), error=True)
        _log(error)


@contextmanager
def reporting_errors(app: App[Any]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        report(app, error)


def _log(error: BaseException) -> None:
    path = log_file()
    with suppress(OSError):  # the message is on screen already
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _LOG_BYTES:
            path.replace(path.with_suffix(".log.old"))
        trace = "".join(traceback.format_exception(error))
        with path.open("a", encoding="utf-8") as log:
            log.write(printable(f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{trace}\n"))
