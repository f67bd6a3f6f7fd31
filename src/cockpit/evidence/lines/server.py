"""A test runner that stays loaded between trials. docs/runners.md gives the protocol."""

import json
import os
import select
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from cockpit.base.errors import Stopped
from cockpit.evidence.checks.reporters.trial import REPLIES, REQUESTS

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5
_LOADING_SECONDS = 12


class Server:
    def __init__(
        self, folder: Path, run: Callable[[Callable[[], bool]], object], should_stop: Callable[[], bool]
    ) -> None:
        """`run` runs the check until it ends, or until the function that it is given says to stop."""
        self._should_stop, self._closing = should_stop, Event()
        for name in (REQUESTS, REPLIES):
            (folder / name).unlink(missing_ok=True)
            os.mkfifo(folder / name)
        # Opened for both reading and writing, a pipe does not wait for its other end.
        self._requests, self._replies = (os.open(folder / name, os.O_RDWR) for name in (REQUESTS, REPLIES))
        self._request_file = folder / "request.json"
        self._unread = b""
        self.seconds_loading = 0.0
        """What the last request spent on loading tests, as far as that is no sign of a mutant that does not end."""
        self._thread = Thread(target=self._supervise, args=[run])
        self._thread.start()

    def is_ready(self, seconds: float) -> bool:
        while (reply := self._reply(seconds)) == "loading":
            pass
        return reply == "ready"

    def ask(self, request: dict[str, object], seconds: float) -> str:
        """`done`, `timeout` or `cannot`; or, after which it must be closed, `silent` or `ended`."""
        # A long request would fill the pipe, and block if nobody read it.
        self._request_file.write_text(json.dumps(request | {"seconds": seconds}))
        os.write(self._requests, os.fsencode(self._request_file) + b"\n")
        reply, self.seconds_loading = "running", 0.0
        while reply in ("ready", "loading", "running"):
            is_loading, started = reply != "running", time.monotonic()
            reply = self._reply(max(seconds, _LOADING_SECONDS * is_loading) + _GRACE_SECONDS)
            self.seconds_loading += is_loading * min(time.monotonic() - started, _LOADING_SECONDS / 4)
        return reply

    def stop(self) -> None:
        self._closing.set()

    def close(self) -> None:
        self.stop()
        self._thread.join()
        os.close(self._requests)
        os.close(self._replies)

    def _supervise(self, run: Callable[[Callable[[], bool]], object]) -> None:
        with suppress(Stopped):
            run(self._closing.is_set)

    def _reply(self, seconds: float) -> str:
        deadline, waiting = time.monotonic() + seconds, select.poll()
        waiting.register(self._replies, select.POLLIN)
        while b"\n" not in self._unread:
            if waiting.poll(_POLL_SECONDS * 1000):
                self._unread += os.read(self._replies, 4096)
            elif self._should_stop():
                raise Stopped
            elif not self._thread.is_alive():
                return "ended"
            elif time.monotonic() > deadline:
                return "silent"
        reply, _, self._unread = self._unread.partition(b"\n")
        return reply.decode(errors="replace")
