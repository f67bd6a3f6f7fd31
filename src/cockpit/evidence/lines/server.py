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
        self._thread = Thread(target=self._supervise, args=[run])
        self._thread.start()

    def is_ready(self, seconds: float) -> bool:
        return self._reply(seconds) == "ready"

    def ask(self, request: dict[str, object], seconds: float) -> str:
        """`done`, `timeout` or `cannot`; or, after which it must be closed, `silent` or `ended`."""
        # A long request would fill the pipe, and block if nobody read it.
        self._request_file.write_text(json.dumps(request | {"seconds": seconds}))
        os.write(self._requests, os.fsencode(self._request_file) + b"\n")
        return self._reply(seconds + _GRACE_SECONDS)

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
        while not waiting.poll(_POLL_SECONDS * 1000):
            if self._should_stop():
                raise Stopped
            if not self._thread.is_alive():
                return "ended"
            if time.monotonic() > deadline:
                return "silent"
        return os.read(self._replies, 100).decode(errors="replace").strip()
