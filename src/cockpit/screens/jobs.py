"""Work that a screen has handed to a thread."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_LONGEST_WAIT_SECONDS = 15.0


class BackgroundJob:
    """What a background function is given, to report its progress and to learn that it should stop."""

    def __init__(self, on_progress: Callable[[str], None]) -> None:
        self.on_progress = on_progress
        self.stop, self.ended = threading.Event(), threading.Event()

    def should_stop(self) -> bool:
        return self.stop.is_set()

    def run(self, function: Callable[["BackgroundJob"], T]) -> T:
        _running.add(self)
        try:
            return function(self)
        finally:
            _running.discard(self)
            self.ended.set()


_running: set[BackgroundJob] = set()


def end_jobs() -> None:
    """Stop the jobs of every screen, and wait until they have ended their checks and released their copies."""
    jobs = list(_running)
    for job in jobs:
        job.stop.set()
    for job in jobs:
        job.ended.wait(_LONGEST_WAIT_SECONDS)
