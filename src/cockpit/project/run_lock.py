"""The run lock: held by whoever runs agents, checks or git changes in a checkout."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.files import try_lock
from cockpit.base.messages import tr
from cockpit.project.paths import Project


class Busy(CockpitError):
    """Another process holds the run lock."""


@contextmanager
def run_lock(project: Project) -> Iterator[None]:
    """The projects of a checkout share its files, its index and its branch, so only one of them works at a time."""
    with (
        exclusive(project.checkout_dir, tr("cockpit is already working in this checkout")),
        exclusive(
            project.in_folder("").checkout_dir / "any-project",
            tr("cockpit is already working in another project of this checkout"),
        ),
    ):
        yield


def lock_holder(project: Project) -> int | None:
    """The process that holds the run lock now. Asking writes nothing."""
    return holder_of(project.checkout_dir)


@contextmanager
def exclusive(folder: Path, refusal: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    # `holder_of` briefly locks `run.pid` to test it. With one file, that test could make a starting runner fail.
    with (folder / "run.lock").open("a") as lock:
        if not try_lock(lock, fcntl.LOCK_EX):
            raise Busy(tr("{refusal} (process {pid})", refusal=refusal, pid=holder_of(folder) or "?"))
        with (folder / "run.pid").open("w") as sign:
            sign.write(str(os.getpid()))
            sign.flush()
            fcntl.flock(sign, fcntl.LOCK_EX)
            yield


def holder_of(folder: Path) -> int | None:
    try:
        with (folder / "run.pid").open() as sign:
            return None if try_lock(sign, fcntl.LOCK_SH) else int(sign.read())
    except (FileNotFoundError, ValueError):
        return None
