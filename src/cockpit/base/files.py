"""File locks, and writes that neither a crash nor a second writer can leave half done."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import IOBase
from pathlib import Path

DRAFT_PATTERN = f".cockpit-{'[0-9a-f]' * 12}.tmp"


def write_atomic(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace the file in one step, keeping its mode and any symbolic link to it.

    With `durable=False` it does not wait for the disk, which suits a file that can be made again.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".cockpit-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # recovery deletes the drafts that nobody has locked
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def fingerprint(path: Path) -> str | None:
    """The hash of its content. None unless it is a file."""
    import hashlib  # here, since it loads OpenSSL, which the tasks' first frame does without

    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def json_line(record: Mapping[str, object]) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def append_json_line(path: Path, record: Mapping[str, object]) -> None:
    """Append one record durably. After a half-written line it starts a new one, so that only that is lost."""
    path.parent.mkdir(parents=True, exist_ok=True)
    line = json_line(record)
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        size = file.seek(0, os.SEEK_END)
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + line if torn else line)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """A brief lock between processes and threads. The system frees it when its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def locked_or_refused(path: Path, refusal: Exception) -> Iterator[None]:
    """Like `locked`, but it does not wait for another holder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        if not try_lock(file, fcntl.LOCK_EX):
            raise refusal
        yield


def try_lock(file: IOBase, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_held(path: Path) -> bool:
    with path.open("rb") as file:
        return not try_lock(file, fcntl.LOCK_SH)


def file_clock(folder: Path) -> int:
    """Now, by the clock that stamps files, which runs a little behind the system's."""
    folder.mkdir(parents=True, exist_ok=True)
    clock = folder / "clock"
    clock.touch()
    return clock.stat().st_ctime_ns
