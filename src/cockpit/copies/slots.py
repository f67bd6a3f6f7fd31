"""Where copies are kept for reuse, each in a folder called a slot.

They are in the user's cache, since tools pass over whatever lies under a `.git`.
"""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from cockpit.base.files import locked, try_lock
from cockpit.base.records import digest
from cockpit.copies.mirror import remove
from cockpit.project.preferences import own_folder

_OWNER_FILE = "checkout"
_LOCK_SUFFIX = ".lock"


def cache_folder() -> Path:
    return Path(os.path.realpath(own_folder("XDG_CACHE_HOME", ".cache") / "copies"))


def folder_for(root: Path) -> Path:
    """It holds all that belongs to one checkout."""
    return cache_folder() / digest(str(root))[:10]


def make_folder_for(root: Path) -> Path:
    """Only its user can enter it, since copies hold `.env` too."""
    folder = folder_for(root)
    if not (folder / _OWNER_FILE).exists():
        for orphan in orphans():
            discard(orphan)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        set_owner(folder, root)
    return folder


def set_owner(folder: Path, root: Path) -> None:
    """The folder is kept for as long as that checkout exists."""
    (folder / _OWNER_FILE).write_bytes(os.fsencode(root))


@contextmanager
def free_slot(root: Path) -> Iterator[Path]:
    """The first folder for a copy that nobody is using. Where the cache cannot be written, a temporary one."""
    with ExitStack() as stack:
        try:
            folder = make_folder_for(root)
            slot = next(slot for number in count() if _lock(stack, slot := folder / str(number)))
            slot.mkdir(exist_ok=True)
            os.utime(slot)
        except OSError:
            slot = Path(tempfile.mkdtemp(prefix="cockpit-")).resolve()
            stack.callback(remove, str(slot))
        yield slot


def slots_of(root: Path) -> list[Path]:
    """The checkout's copies, which can all be made again. The files that a worktree links to are not among them."""
    folder = folder_for(root)
    return sorted(slot for lock in folder.glob(f"*{_LOCK_SUFFIX}") if (slot := lock.with_suffix("")).is_dir())


def orphans() -> list[Path]:
    """The folders of checkouts that are gone."""
    found = []
    for file in cache_folder().glob(f"*/{_OWNER_FILE}"):
        with suppress(OSError):
            if (root := file.read_bytes()) and not os.path.lexists(root):
                found.append(file.parent)
    return found


def discard(folder: Path) -> None:
    """Delete a slot, or a checkout's whole folder. One that is in use stays."""
    is_slot = folder.parent != cache_folder()
    slots = [folder] if is_slot else [lock.with_suffix("") for lock in folder.glob(f"*{_LOCK_SUFFIX}")]
    with ExitStack() as stack, suppress(OSError):
        if all(_lock(stack, slot) for slot in slots):
            remove(str(folder))


@contextmanager
def named_slot(root: Path, name: str) -> Iterator[Path]:
    """A slot with a fixed name. Only the holder of the checkout's run lock may use it."""
    slot = make_folder_for(root) / name
    with locked(slot.with_suffix(_LOCK_SUFFIX)):
        slot.mkdir(exist_ok=True)
        os.utime(slot)
        yield slot


def size_of(folder: Path) -> int:
    size = 0
    for inner, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += os.lstat(f"{inner}/{name}").st_size
    return size


def _lock(stack: ExitStack, slot: Path) -> bool:
    return try_lock(stack.enter_context(slot.with_suffix(_LOCK_SUFFIX).open("a")), fcntl.LOCK_EX)
