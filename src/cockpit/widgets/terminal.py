"""Textual's reader of keys wakes ten times a second, which is half of what an idle pane costs. This one sleeps."""

import codecs
import os
import select
import threading
import time
from contextlib import suppress
from typing import Any

from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

_TICK_SECONDS = ESCAPE_DELAY / 4
_AWAKE_SECONDS = ESCAPE_DELAY * 3
"""After a key the parser needs ticks for a while, to tell a lone Escape from the start of a sequence."""


class _Alarm(threading.Event):
    """An event that `select` can wait for."""

    def __init__(self) -> None:
        super().__init__()
        self._heard, self._rung = os.pipe()
        os.set_blocking(self._heard, False)

    def fileno(self) -> int:
        return self._heard

    def set(self) -> None:
        super().set()
        os.write(self._rung, b".")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._heard, 64)
        super().clear()


class SleepingDriver(LinuxDriver):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.exit_event = self._alarm = _Alarm()

    def run_input_thread(self) -> None:
        parser, decoder = XTermParser(), codecs.getincrementaldecoder("utf-8")("replace")
        ticked = awake_until = 0.0
        while not self._alarm.is_set():
            patience = _TICK_SECONDS if ticked < awake_until else None
            messages: list[Message] = []
            if self.fileno in select.select([self.fileno, self._alarm.fileno()], [], [], patience)[0]:
                if not (typed := os.read(self.fileno, 4096)):
                    return  # the terminal has gone
                messages += parser.feed(text) if (text := decoder.decode(typed)) else ()
                awake_until = time.monotonic() + _AWAKE_SECONDS
            ticked = time.monotonic()
            for message in (*messages, *parser.tick()):
                self.process_message(message)
