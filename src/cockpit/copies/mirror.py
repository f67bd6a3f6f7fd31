"""Bring the files of a copy into line with a survey. What is as it was last time is not touched."""

import json
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from reflink_copy import reflink

from cockpit.copies.survey import Entry, Folder, Owner, Survey, entry_of, scan
from cockpit.workspace.env_files import is_env_file
from cockpit.workspace.files import write_atomic

_LARGEST_RELOCATED = 256 << 10
_CARGO_OUTPUT = "target"


class Mirror:
    def __init__(self, survey: Survey, *, relocates: bool = True, built_before: bool = False) -> None:
        """`built_before`: the output of an earlier build is kept somewhere, and goes by the files' times."""
        self._survey, self._relocates = survey, relocates
        self._clones = True
        self._keeps_times = not built_before and not any(
            _kept_in(folder) and os.path.isdir(f"{place}/{_CARGO_OUTPUT}") for place, folder in survey.folders.items()
        )

    def update(self, manifest: Path) -> None:
        """Remove what does not belong, and copy what has changed on either side since `manifest` was written."""
        known, stamps = _read(manifest), {}
        os.makedirs(self._survey.relocation.outside, exist_ok=True)
        for place in sorted(self._survey.folders):
            stamps[place] = self._update(place, self._survey.folders[place], known.get(place, {}))
        if stamps != known:
            write_atomic(manifest, json.dumps({"version": 1, "folders": stamps}), durable=False)

    def add(self) -> None:
        """Copy what is not there yet, and leave all else alone."""
        for place, folder in sorted(self._survey.folders.items()):
            if os.path.realpath(place) == place:  # else a link is in the way, and the files would go elsewhere
                with suppress(FileExistsError, NotADirectoryError):
                    os.makedirs(place, exist_ok=True)
                    for name in folder.entries.keys() - os.listdir(place):
                        self._put(place, folder, name)

    def _update(self, place: str, folder: Folder, known: dict[str, int]) -> dict[str, int]:
        present, stamps = scan(place), {}
        for name in present.keys() - folder.entries.keys() - _kept_in(folder):
            remove(f"{place}/{name}")
        for name, entry in folder.entries.items():
            there = present.get(name)
            if there and known.get(name) == (stamp := hash(entry + there)):
                stamps[name] = stamp
            elif not (there and _is_as_wanted(f"{place}/{name}", there, entry, folder.links.get(name))):
                if there:
                    remove(f"{place}/{name}")  # never written in place: by now it may be a hard link
                if self._put(place, folder, name):
                    stamps[name] = hash(entry + entry_of(os.lstat(f"{place}/{name}")))
        return stamps

    def _put(self, place: str, folder: Folder, name: str) -> bool:
        """True for a file that was copied. A socket or a pipe is left out."""
        mode, size, modified, _, _ = folder.entries[name]
        source, target = f"{folder.source}/{name}", f"{place}/{name}"
        if stat.S_ISDIR(mode):
            os.mkdir(target, stat.S_IMODE(mode) | 0o700)
        elif stat.S_ISLNK(mode):
            os.symlink(folder.links[name], target)
        elif stat.S_ISREG(mode):
            try:
                self._copy(
                    source, target, may_name_checkout=size <= _LARGEST_RELOCATED and self._may_name(folder, name)
                )
            except (FileNotFoundError, IsADirectoryError):  # it changed just now, and the next use sees that
                return False
            except PermissionError:
                self._survey.unreadable.append(self._survey.name_of(source))
                return False
            os.chmod(target, stat.S_IMODE(mode))
            if self._keeps_times:
                os.utime(target, ns=(modified, modified))
            return True
        return False

    def _may_name(self, folder: Folder, name: str) -> bool:
        if folder.owner is Owner.PROJECT:
            return self._relocates and (self._survey.root_is_distinct or is_env_file(name))
        return self._relocates and folder.owner is Owner.INSTALLER

    def _copy(self, source: str, target: str, *, may_name_checkout: bool) -> None:
        if may_name_checkout:
            with open(source, "rb") as file:
                data = file.read()
            if (moved := self._survey.relocation.content(data)) != data or not self._clones:
                with open(target, "xb") as file:
                    file.write(moved)
                return
        if self._clones:
            with suppress(OSError):
                reflink(source, target)
                return
        shutil.copyfile(source, target)
        self._clones = False  # the file could be read, so it is the file system that has no reflinks


def remove(path: str) -> None:
    """Whatever is there, even if a test took away the right to write in it. It follows no link."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        os.chmod(path, 0o700)
        for folder, names, _ in os.walk(path):
            for inner in (f"{folder}/{name}" for name in names if not os.path.islink(f"{folder}/{name}")):
                os.chmod(inner, 0o700)
        shutil.rmtree(path)


def _is_as_wanted(path: str, there: Entry, entry: Entry, link: str | None) -> bool:
    """For a folder or a link. A file is known by its stamp alone."""
    if stat.S_ISDIR(entry[0]) and stat.S_ISDIR(there[0]):
        if there[0] & 0o700 != 0o700:
            os.chmod(path, stat.S_IMODE(entry[0]) | 0o700)
        return True
    return stat.S_ISLNK(there[0]) and os.readlink(path) == link


def _kept_in(folder: Folder) -> set[str]:
    """The copy builds Rust into a `target` of its own, which would take minutes to fill again."""
    return {_CARGO_OUTPUT} if "Cargo.toml" in folder.entries and _CARGO_OUTPUT not in folder.entries else set()


def _read(manifest: Path) -> dict[str, dict[str, int]]:
    """Without one that can be read, every file is copied again."""
    try:
        return {place: dict(stamps) for place, stamps in json.loads(manifest.read_bytes())["folders"].items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
