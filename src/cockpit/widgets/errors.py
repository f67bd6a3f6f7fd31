"""Show errors without ending the app. An unexpected one is also logged, with its traceback."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from textual.app import App

from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.project.preferences import own_folder
from cockpit.widgets.message_line import say

_LOG_BYTES = 1_000_000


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
        with path.open("a", encoding="utf-8") as log:
            log.write(
                printable(f"{time.strftime('%Y-%m-%d %H:%M:%S')}\n{''.join(traceback.format_exception(error))}\n")
            )
