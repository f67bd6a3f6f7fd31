"""All that cockpit takes from Textual's private parts. tests/ui/test_textual_internals.py tests each one."""

import codecs
from contextlib import suppress
from functools import partial
from typing import Any

from textual.app import App
from textual.drivers import linux_driver
from textual.message import Message
from textual.message_pump import MessagePump

from cockpit.widgets.message_line import reporting_errors


class CatchesErrors(MessagePump):
    """Textual ends the app when a handler raises, and has no public way to say otherwise."""

    async def _dispatch_message(self, message: Message) -> None:
        with reporting_errors(self.app):
            await super()._dispatch_message(message)


def tolerate_bad_input() -> None:
    """Textual also ends the app when the terminal sends a byte that is not UTF-8."""
    vars(linux_driver)["getincrementaldecoder"] = lambda name: partial(codecs.getincrementaldecoder(name), "replace")


def release_closed_widgets() -> None:
    """A cache of Textual's keeps every line of the last few hundred dialogs (Textualize/textual#6665)."""
    with suppress(ImportError, AttributeError):  # a later Textual may not have it
        from textual._styles_cache import StylesCache

        StylesCache.get_inner_outer.cache_clear()


def write_to_terminal(app: App[Any], sequence: str) -> None:
    """Write between two frames. Textual has no public way to set the title or to send a desktop notification."""
    if app._driver and not app.is_headless:
        app._driver.write(sequence)
