"""Do a job in a fork that has no open file, can open none, and may not touch the system. nearby_runtime.py loads it."""

from __future__ import annotations

import builtins
import posix
import resource
import signal
import sys
import threading
import types
from contextlib import suppress
from typing import Callable  # noqa: UP035

_SECONDS_IN_ALL, _SECONDS_FOR_A_CALL = 0.6, 0.15
"""Of the processor, so that a busy machine finds the same."""
_MOST_SECONDS_OF_WAITING = 1.0
_HARMLESS_EVENTS = (
    "object.",
    "sys._",
    "builtins.id",
    "gc.",
    "code.",
    "function.",
    "array.",
    "compile",
    "exec",
    "import",
    "time.sleep",
)

state = types.SimpleNamespace(seconds_spent=0.0, is_in_fork=False, was_refused=False)


class Refused(BaseException):
    """The call would have touched the system."""


def can_fork(*, needs_time: bool) -> bool:
    """A fork has no other threads, and would wait for their locks."""
    has_time = state.seconds_spent < _SECONDS_IN_ALL or not needs_time
    return has_time and threading.active_count() == 1 and hasattr(sys, "addaudithook")


def in_a_fork(job: Callable[[int], None]) -> list[bytes]:
    """The whole lines that it writes to the pipe which it is given."""
    started, (reading, writing) = posix.times(), posix.pipe()
    child = posix.fork()
    if not child:
        try:
            _shut_in(writing)
            job(writing)
        finally:
            posix._exit(0)
    posix.close(writing)
    said = b"".join(iter(lambda: posix.read(reading, 1 << 16), b""))
    posix.close(reading)
    with suppress(ChildProcessError):
        posix.waitpid(child, 0)
    ended = posix.times()
    used = ended.children_user + ended.children_system - started.children_user - started.children_system
    state.seconds_spent += max(used, (ended.elapsed - started.elapsed) * _SECONDS_FOR_A_CALL / _MOST_SECONDS_OF_WAITING)
    return said.split(b"\n")[:-1]


def _shut_in(pipe: int) -> None:
    def refuse(event: str, _: object) -> None:
        if not event.startswith(_HARMLESS_EVENTS):
            state.was_refused = True
            raise Refused

    state.is_in_fork = True
    sys.settrace(None)
    sys.setprofile(None)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS_FOR_A_CALL)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, _MOST_SECONDS_OF_WAITING)
    highest = max(map(int, posix.listdir("/dev/fd")))
    posix.closerange(0, pipe)
    posix.closerange(pipe + 1, highest + 1)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    vars(builtins)["__cockpit_mark__"].__globals__["note"] = lambda line: None
    sys.addaudithook(refuse)


__cockpit_runtime__ = True
