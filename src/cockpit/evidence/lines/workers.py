"""Share trials out among copies, one to a core, until the time is up."""

import os
import tempfile
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event, Lock
from typing import Self, TypeVar

import psutil

from cockpit.base.errors import Stopped
from cockpit.evidence.lines.trial_copy import TrialCopy, TrialPlan

_Item = TypeVar("_Item", bound=Hashable)
_Result = TypeVar("_Result")

# Each copy costs as much disk as the project's environment.
_MOST_COPIES = 4
_POLL_SECONDS = 0.1
_WATCH_SECONDS = 0.4
_SHARE_OF_MEMORY = 0.25


class Workers:
    """The examiner's callbacks are called only on the caller's thread."""

    def __init__(self, plan: TrialPlan, deadline: float) -> None:
        self.plan, self.deadline = plan, deadline
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._most = min(cores, _MOST_COPIES)
        self._stack, self._opening, self._stopping = ExitStack(), Lock(), Event()
        self._pool = ThreadPoolExecutor(self._most)
        self._copies: list[TrialCopy] = []
        self._idle: list[TrialCopy] = []
        self._loops: list[Future[None]] = []
        self._begun = 0
        """How many copies are open, or being opened."""
        self._seconds_to_open = self._watched = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._pool.shutdown()
        for copy in self._copies:
            copy.stop()
        self._stack.close()

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def open_another(self, job: Callable[[TrialCopy], object]) -> None:
        """In the background, to be ready for later work. `job` gets the copy first."""

        def prepare() -> None:
            copy = self._open()
            with suppress(Stopped):
                job(copy)
            self._idle.append(copy)

        if self._begun < self._most:
            self._begun += 1
            self._loops.append(self._pool.submit(prepare))

    def one(self, job: Callable[[TrialCopy], _Result]) -> _Result | None:
        return self.each([0], lambda copy, _: job(copy)).get(0)

    def each(
        self,
        items: Sequence[_Item],
        job: Callable[[TrialCopy, _Item], _Result],
        *,
        seconds_each: float = 0.0,
        reserve: Callable[[], float] = lambda: 0.0,
        on_progress: Callable[[int], None] = lambda done: None,
    ) -> dict[_Item, _Result]:
        """The results for which there was time. No item is begun in the last `reserve` seconds."""
        waiting, results, changed = deque(items), dict[_Item, _Result](), Event()
        unfinished, started = set(items), time.monotonic()

        def work(idle: TrialCopy | None) -> None:
            copy = idle or self._open()
            try:
                while (item := _next_of(waiting)) is not None:
                    if self.seconds_left > reserve() and not self._should_stop():
                        with suppress(Stopped):
                            results[item] = job(copy, item)
                    unfinished.discard(item)
            finally:
                self._idle.append(copy)
                changed.set()

        while unfinished:
            changed.clear()
            for loop in [loop for loop in self._loops if loop.done()]:
                self._loops.remove(loop)
                loop.result()
            seconds = len(waiting) * max(seconds_each, (time.monotonic() - started) / (len(results) + 2))
            is_worth_a_copy = not self._begun or (len(items) > 1 and seconds > 2 * self._seconds_to_open + 1)
            if waiting and (self._idle or (is_worth_a_copy and self._begun < self._most)):
                idle = self._take_idle()
                self._begun += idle is None
                self._loops.append(self._pool.submit(work, idle))
            if self.plan.check_runner.should_stop():
                raise Stopped
            on_progress(len(results))
            self._end_what_fills_memory()
            changed.wait(_POLL_SECONDS)
        return results

    def _take_idle(self) -> TrialCopy | None:
        """The first copy has run all the tests, so its caches are the warmest."""
        copy = next((copy for copy in self._copies if copy in self._idle), None)
        if copy:
            self._idle.remove(copy)
        return copy

    def _should_stop(self) -> bool:
        return self._stopping.is_set() or self.seconds_left <= 0

    def _open(self) -> TrialCopy:
        with self._opening:
            started, stack = time.monotonic(), self._stack
            private = stack.enter_context(self.plan.check_runner.copy(self.plan.tree))
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="cockpit-", ignore_cleanup_errors=True))
            self._copies.append(copy := TrialCopy(self.plan, private, Path(scratch).resolve(), self._should_stop))
            stack.callback(copy.close)
            self._seconds_to_open = time.monotonic() - started
            return copy

    def _end_what_fills_memory(self) -> None:
        """A mutant's loop may never end, and grow all the while."""
        if time.monotonic() < self._watched + _WATCH_SECONDS:
            return
        self._watched, most = time.monotonic(), psutil.virtual_memory().total * _SHARE_OF_MEMORY
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                is_large = process.memory_info().rss > most
                if is_large and any(Path(process.cwd()).is_relative_to(copy.top) for copy in self._copies):
                    process.kill()


def _next_of(waiting: deque[_Item]) -> _Item | None:
    """Several threads take from it."""
    try:
        return waiting.popleft()
    except IndexError:
        return None
