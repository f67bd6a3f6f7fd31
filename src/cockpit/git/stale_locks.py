"""The lock files that cockpit's own git left when it was killed, told apart from anybody else's."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.base.files import is_held, locked
from cockpit.project.paths import Project

if TYPE_CHECKING:
    import psutil

CHECKOUT_FILES = ("index", "HEAD", "ORIG_HEAD", "AUTO_MERGE")

_PATIENCE_SECONDS = 2.0
# These can live for hours, behind a pager or an editor's plug-in, and lock nothing.
_READERS = {"log", "show", "diff", "blame", "cat-file", "fsmonitor--daemon"}


@contextmanager
def taking_locks(project: Project, *names: str) -> Iterator[None]:
    """Write a note of the files and refs that git is about to lock, so that a crash's locks can be cleared."""
    note = _notes(project) / os.urandom(6).hex()
    with locked(note):
        note.write_bytes(os.fsencode("\n".join(names)))
        try:
            yield
        finally:
            _clear(project, note)


def clear_own_locks(project: Project) -> None:
    for note in _notes(project).glob("*"):
        with suppress(FileNotFoundError):
            if note.stat().st_size and not is_held(note):
                _clear(project, note)


def _clear(project: Project, note: Path) -> None:
    """A lock is cockpit's if the note names it, it is no older than the note, and nobody alive may hold it."""
    names, since = os.fsdecode(note.read_bytes()).split("\n"), note.stat().st_mtime_ns
    locks = [(project.common_dir if n.startswith("refs/") else project.require_git()) / f"{n}.lock" for n in names]
    locks += [folder / "reftable/tables.list.lock" for folder in (project.require_git(), project.common_dir)]
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while found := {lock: made for lock in locks if (made := _made(lock)) >= since}:
        if not _may_be_held(project, set(found)):
            for lock, made in found.items():
                if _made(lock) == made:  # else a git came and went meanwhile, and this is the next one's
                    lock.unlink(missing_ok=True)
            break
        if time.monotonic() > deadline:
            break
        time.sleep(0.05)
    note.unlink(missing_ok=True)


def _made(lock: Path) -> int:
    """When the lock was made. -1 if it is missing or belongs to another user."""
    try:
        status = lock.stat()
    except OSError:
        return -1
    return status.st_ctime_ns if status.st_uid == os.geteuid() else -1


def _may_be_held(project: Project, locks: set[Path]) -> bool:
    import psutil  # here, since it is slow to load and a stale lock is rare

    return any(_may_hold(project, process, locks) for process in psutil.process_iter())


def _may_hold(project: Project, process: "psutil.Process", locks: set[Path]) -> bool:
    """git closes a lock's file while it waits for an editor or a hook; a library inside an editor keeps it open."""
    import psutil

    try:
        if process.name().partition("-")[0] == "git" and not _READERS.intersection(process.cmdline()):
            there = Project.find(Path(process.cwd()))
            if there.git_dir and there.common_dir == project.common_dir:
                return True
        return any(Path(file.path) in locks for file in process.open_files())
    except (psutil.Error, OSError):
        return False


def _notes(project: Project) -> Path:
    return project.checkout_dir / "git-at-work"
