"""The run lock: held by whoever runs agents, checks or git changes in a checkout."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from cockpit.errors import CockpitError
from cockpit.text.messages import tr
from cockpit.workspace.project import Project


class Busy(CockpitError):
    """Another process holds the run lock."""


@contextmanager
def run_lock(project: Project) -> Iterator[None]:
    project.checkout_dir.mkdir(parents=True, exist_ok=True)
    # Two files: onlookers test only the second, so that a look never makes a runner lose the first.
    with (project.checkout_dir / "run.lock").open("a") as lock:
        if not _try_lock(lock, fcntl.LOCK_EX):
            message = tr("cockpit is already working in this checkout (process {pid})", pid=lock_holder(project) or "?")
            raise Busy(message)
        with (project.checkout_dir / "run.pid").open("w") as sign:
            sign.write(str(os.getpid()))
            sign.flush()
            fcntl.flock(sign, fcntl.LOCK_EX)
            yield


def lock_holder(project: Project) -> int | None:
    """The process that holds the run lock now. Asking writes nothing."""
    try:
        with (project.checkout_dir / "run.pid").open() as sign:
            return None if _try_lock(sign, fcntl.LOCK_SH) else int(sign.read())
    except (FileNotFoundError, ValueError):
        return None


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
