"""What git would store for a file that has a clean filter, found without running the filter."""

import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cockpit.git.gateway import Git, nul_joined

LFS = "lfs"

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_LONGEST_POINTER = 1024
_INDEX_ENTRY = re.compile(
    r"\d+ (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)\n +mtime: (\d+):(\d+)\n[^\0]*? size: (\d+)\tflags: \w+\n"
)

IndexStamp = tuple[int, int, int]


def filter_drivers(git: Git) -> set[str]:
    names = git.answer("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    return {name.removeprefix("filter.").rpartition(".")[0] for name in names.split("\0") if name}


def attribute(git: Git, name: str, paths: Sequence[str]) -> dict[str, str]:
    """Its value for each of `paths` that has one."""
    answer = git.attempt("check-attr", "-z", "--stdin", name, stdin=nul_joined(paths)).stdout if paths else b""
    fields = os.fsdecode(answer).split("\0")
    return {path: value for path, value in zip(fields[::3], fields[2::3], strict=False) if value != "unspecified"}


def cleaned_blobs(
    git: Git, paths: Sequence[str], drivers: Collection[str], indexes: Sequence[Path]
) -> dict[str, str | None]:
    """For each of `paths` that one of `drivers` cleans: its blob, or None where only the filter can tell.

    A file that is just as one of `indexes` saw it has the blob recorded there. Git LFS's can be worked out.
    """
    said = attribute(git, "filter", paths if drivers else ())
    stamps = {path: stamp for path in said if said[path] in drivers and (stamp := _stamp(git.root / path))}
    if not stamps:
        return {}
    blobs: dict[str, str | None] = dict.fromkeys(stamps)
    entries = (entry for index in indexes for entry in _entries(git, index))
    seen = [(path, blob) for path, blob, stamp in entries if stamps.get(path) == stamp]
    there = git.run("cat-file", "--batch-check=%(objectname)", stdin="\n".join(blob for _, blob in seen).encode())
    kept = set(there.split("\n"))  # git may have collected what only cockpit's index names
    blobs |= {path: blob for path, blob in seen if blob in kept}
    for path, stamp in stamps.items():
        if blobs[path] is None and said[path] == LFS:
            with suppress(OSError):  # git then says what is wrong with it
                blobs[path] = git.run("hash-object", "-w", "--stdin", stdin=_lfs_pointer(git.root / path, stamp))
    return blobs


def lfs_size(pointer: str) -> int | None:
    """The size of the file that a Git LFS pointer stands for. None for any other text."""
    found = re.search(r"(?m)^size (\d{1,20})$", pointer) if pointer.startswith(_LFS_POINTER.decode()) else None
    return int(found[1]) if found else None


def _stamp(file: Path) -> IndexStamp | None:
    """The file's times and size as an index records them. None for a link or a deleted file, which no filter sees."""
    with suppress(OSError):
        if stat.S_ISREG((status := file.lstat()).st_mode):
            return status.st_ctime_ns, status.st_mtime_ns, status.st_size % 2**32
    return None


def _entries(git: Git, index: Path) -> Iterator[tuple[str, str, IndexStamp]]:
    """The entries whose files last changed before the index was written. A later stamp could hide an edit."""
    if written := _stamp(index):
        listed = git.attempt("ls-files", "-z", "--stage", "--debug", env={"GIT_INDEX_FILE": str(index)}).stdout
        for blob, path, *numbers in _INDEX_ENTRY.findall(os.fsdecode(listed)):
            changed, changed_ns, modified, modified_ns, size = map(int, numbers)
            if (stamp := (changed * 10**9 + changed_ns, modified * 10**9 + modified_ns, size))[0] < written[1]:
                yield path, blob, stamp


@lru_cache(maxsize=4096)
def _lfs_pointer(file: Path, stamp: IndexStamp) -> bytes:
    """An empty file stays as it is, and so does a pointer whose content was never fetched."""
    with file.open("rb") as stream:
        start = stream.read(_LONGEST_POINTER)
        if not start or (start.startswith(_LFS_POINTER) and len(start) < _LONGEST_POINTER):
            return start
        stream.seek(0)
        content = hashlib.file_digest(stream, "sha256").hexdigest()
        return _LFS_POINTER + f"oid sha256:{content}\nsize {stream.tell()}\n".encode()
