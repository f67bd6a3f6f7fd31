"""Read the state of folders quickly. It also runs as a script, beside the survey, so it imports nothing of cockpit."""

import json
import os
import sys
import zlib
from operator import attrgetter
from typing import Any

FileStatus = tuple[int, int, int, int, int]
"""A file's mode, size, modification time, change time and inode. A plain tuple, since there may be a million."""

status_of = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


def scan(folder: str) -> dict[str, FileStatus]:
    """It stats through the folder's descriptor, so that the system need not resolve a whole path for every file."""
    descriptor, entries = os.open(folder, os.O_RDONLY | os.O_DIRECTORY), {}
    try:
        for name in os.listdir(descriptor):
            try:
                entries[name] = status_of(os.lstat(name, dir_fd=descriptor))
            except FileNotFoundError:
                continue
    finally:
        os.close(descriptor)
    return entries


def digest_of(entries: dict[str, FileStatus], *texts: str) -> int:
    """Texts go through CRC-32, since Python's own hash of a text differs between processes."""
    return hash((zlib.crc32(os.fsencode("/".join((*entries, *texts)))), *entries.values()))


def read_manifest(path: str) -> dict[str, Any]:
    """For each folder of a copy: the digests of its source and of itself, and a stamp for each file.

    Without one that can be read, every file is copied again.
    """
    try:
        with open(path, "rb") as file:
            folders = json.load(file)["folders"]
        return {place: (real, own, str(stamps)) for place, (real, own, stamps) in folders.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def untouched_folders(manifest: str) -> list[str]:
    """Those of the copy in which nothing has been written since the manifest."""
    found = []
    for place, (_, own, _) in read_manifest(manifest).items():
        try:
            found += [place] if digest_of(scan(place)) == own else []
        except OSError:
            continue
    return found


if __name__ == "__main__":
    json.dump(untouched_folders(sys.argv[1]), sys.stdout)
