"""A long-lived pane survives whatever goes wrong in it. What nobody expected is shown and logged, never hidden."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from textual.app import App
from textual.message import Message
from textual.message_pump import MessagePump

from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.project.preferences import own_folder

_LOG_BYTES = 1_000_000


def log_file() -> Path:
    return own_folder("XDG_STATE_HOME", ".local/state") / "ui.log"


def say(app: App[Any], text: str, *, error: bool = False) -> None:
    """One message at a time. An error that repeats with every reload is shown once."""
    text = printable(text)
    if not (error and any(note.message == text for note in app._notifications)):
        app.clear_notifications()
        app.call_later(_clear_all_but_errors, app)  # an earlier message may still be in the queue
        app.notify(text, severity="error" if error else "information", markup=False, timeout=10 if error else 4)
        app.call_after_refresh(app._refresh_notifications)  # Textual overlooks a toast that is still being mounted


def _clear_all_but_errors(app: App[Any]) -> None:
    for note in [note for note in app._notifications if note.severity != "error"]:
        app._unnotify(note)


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


class CatchesErrors(MessagePump):
    """Textual ends the app when a handler raises, and has no public way to say otherwise."""

    async def _dispatch_message(self, message: Message) -> None:
        with reporting_errors(self.app):
            await super()._dispatch_message(message)


def _log(error: BaseException) -> None:
    path = log_file()
    with suppress(OSError):  # the message is on screen already
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _LOG_BYTES:
            path.replace(path.with_suffix(".log.old"))
        with path.open("a", encoding="utf-8") as log:
            log.write(
                printable(f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{''.join(traceback.format_exception(error))}\n")
            )
