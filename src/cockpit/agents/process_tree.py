"""Know which processes cockpit launched, however they detach, and end them."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import psutil

from cockpit.base.records import digest
from cockpit.copies.origin import variables_for
from cockpit.git.gateway import REDIRECTING_VARIABLES
from cockpit.project.paths import Project

ASIDE_ROLE, ASKED_ROLE = "clarifier", "explainer"
"""They work in a copy and without the run lock, so `end_leftovers` must not end them."""
GRACE_SECONDS = 3.0
_WATCH_SECONDS = 0.5
_KILL_ROUNDS = 20


def launch_environment(project: Project) -> dict[str, str]:
    """This process's environment, marked as launched for the project and in this checkout."""
    inherited = {name: value for name, value in variables_for(project).items() if name not in REDIRECTING_VARIABLES}
    return {**inherited, project.launch_mark: "1", _checkout_mark(project): "1"}


def launched_by_cockpit(project: Project) -> bool:
    """Whether this process, or one that it descends from, is an agent or check of this project."""
    mark = project.launch_mark
    return mark in os.environ or any(_is_marked(mark, parent.pid) for parent in psutil.Process().parents())


def end_leftovers(project: Project, *, agents: bool = True) -> None:
    """End what a runner that died left working in this checkout. Call it under the run lock."""
    me = psutil.Process()
    spared = {me, *me.parents()}

    def leftovers() -> set[psutil.Process]:
        marked = _processes(partial(_is_marked, _checkout_mark(project)))
        roles = {each: _environment(each).get("COCKPIT_ROLE") for each in marked}
        aside = (ASIDE_ROLE, ASKED_ROLE)
        return {each for each, role in roles.items() if role is None or (agents and role not in aside)} - spared

    _end(leftovers)


class ProcessTree:
    """One child and all that descends from it.

    Agents put their commands in sessions of their own, and those may outlive their parents. So members are
    known four ways: by descent while that lasts, by session, by a variable that they inherit, and on Linux by
    writing to the child's own pipes.
    """

    def __init__(self) -> None:
        self.mark = f"COCKPIT_FAMILY_{os.urandom(8).hex()}"
        self._members: set[psutil.Process] = set()
        self._session: int | None = None
        self._pipes: set[str] = set()
        self._next_watch = 0.0

    def adopt(self, pid: int, pipes: Iterable[int] = ()) -> None:
        """`pipes` are our ends of the child's output."""
        self._session = pid
        self._pipes = {f"pipe:[{os.fstat(pipe).st_ino}]" for pipe in pipes}
        self._members.add(psutil.Process(pid))
        self._next_watch = time.monotonic() + _WATCH_SECONDS

    def watch(self) -> None:
        if time.monotonic() >= self._next_watch:
            self._next_watch = time.monotonic() + _WATCH_SECONDS
            self._gather_descendants()

    def end(self) -> None:
        _end(self._all_members)

    def _all_members(self) -> set[psutil.Process]:
        self._members.update(_processes(self._belongs))
        self._gather_descendants()
        return self._members

    def _belongs(self, pid: int) -> bool:
        with suppress(OSError):
            if os.getsid(pid) == self._session:
                return True
        for stream in (1, 2):
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/fd/{stream}") in self._pipes:  # noqa: PTH115
                    return True
        return _is_marked(self.mark, pid)

    def _gather_descendants(self) -> None:
        self._members = set(filter(_alive, self._members))
        reached: set[psutil.Process] = set()
        for member in sorted(self._members, key=lambda process: process.pid):
            if member not in reached:
                with suppress(psutil.Error):
                    reached.update(filter(_alive, member.children(recursive=True)))
        self._members |= reached


def _end(find: Callable[[], Iterable[psutil.Process]]) -> None:
    """Send SIGTERM once, then SIGKILL until none is left, since a process may fork while it is being ended.

    psutil signals a process only while its start time matches, never a reused pid.
    """
    for send in (psutil.Process.terminate, *[psutil.Process.kill] * _KILL_ROUNDS):
        # Parents first, so that each gets the signal before its children end.
        if not (living := sorted(find(), key=lambda process: process.pid)):
            return
        for process in living:
            with suppress(psutil.Error):
                send(process)
        deadline = time.monotonic() + (GRACE_SECONDS if send is psutil.Process.terminate else GRACE_SECONDS / 10)
        while (living := list(filter(_alive, living))) and time.monotonic() < deadline:
            time.sleep(0.01)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _processes(wanted: Callable[[int], bool]) -> list[psutil.Process]:
    """The whole machine is searched after every check, so `wanted` takes a bare pid, which costs nothing to make."""
    found = []
    for pid in filter(wanted, psutil.pids()):
        with suppress(psutil.Error):
            found.append(psutil.Process(pid))
    return [process for process in found if wanted(process.pid)]  # the pid may have been reused in between


def _is_marked(mark: str, pid: int) -> bool:
    try:
        if not psutil.LINUX:
            return mark in psutil.Process(pid).environ()
        with open(f"/proc/{pid}/environ", "rb", buffering=0) as variables:  # noqa: PTH123
            return f"\0{mark}=".encode() in b"\0" + variables.read()
    except (psutil.Error, OSError):
        return False


def _environment(process: psutil.Process) -> dict[str, str]:
    try:
        return process.environ()
    except (psutil.Error, OSError):
        return {}


def _checkout_mark(project: Project) -> str:
    return f"COCKPIT_CHECKOUT_{digest(str(project.work_dir))[:16]}"
