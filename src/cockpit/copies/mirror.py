"""Bring the files of a copy into line with a survey. What is as it was last time is not touched."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from reflink_copy import reflink

from cockpit.base.files import write_atomic
from cockpit.copies import scanning
from cockpit.copies.scanning import FileStatus, digest_of, read_manifest, scan, status_of, untouched_folders
from cockpit.copies.survey import Owner, Survey, SurveyedFolder
from cockpit.git.ignored_files import is_env_file

MANIFEST = "manifest.json"

_LARGEST_RELOCATED = 256 << 10
_LARGE_MANIFEST = 200_000
_CARGO_OUTPUT = "target"


class Mirror:
    def __init__(self, survey: Survey, *, relocates: bool = True, built_before: bool = False) -> None:
        """With `built_before`, copied files get new times, so that a kept Cargo build sees that they changed."""
        self._survey, self._relocates = survey, relocates
        self._clones = True
        self._made: set[str] = set()
        self._unsettled: set[str] = set()
        self._keeps_times = not built_before and not any(
            _has_own_target(folder) and os.path.isdir(f"{place}/{_CARGO_OUTPUT}")
            for place, folder in survey.folders.items()
        )

    def update(self, manifest: Path, untouched: Collection[str]) -> None:
        """Remove what does not belong, and copy what has changed on either side since `manifest` was written."""
        known, stamps, now = read_manifest(str(manifest)), {}, {}
        os.makedirs(self._survey.relocation.outside, exist_ok=True)
        for place, folder in sorted(self._survey.folders.items()):
            real, (then, own, files) = digest_of(folder.entries, *folder.links.values()), known.get(place, (0, 0, ""))
            if real != then or place not in untouched or place in self._made:
                stamps[place] = self._update(place, folder, set(files.split()))
            now[place] = (real, own, files)
        for place, files in stamps.items():  # last, since filling a folder changes its entry in the one above
            now[place] = (now[place][0] if place not in self._unsettled else 0, digest_of(scan(place)), files)
        if now != known:
            write_atomic(manifest, json.dumps({"version": 1, "folders": now}), durable=False)

    @property
    def is_settled(self) -> bool:
        """Whether every file that was copied was still as the survey saw it."""
        return not self._unsettled

    def add(self) -> None:
        """Copy what is not there yet, and leave all else alone."""
        for place, folder in sorted(self._survey.folders.items()):
            if os.path.realpath(place) == place:  # else a link is in the way, and the files would go elsewhere
                with suppress(FileExistsError, NotADirectoryError):
                    os.makedirs(place, exist_ok=True)
                    for name in folder.entries.keys() - os.listdir(place):
                        self._put(place, folder, name)

    def _update(self, place: str, folder: SurveyedFolder, known: set[str]) -> str:
        present, stamps = scan(place), []
        for name in present.keys() - folder.entries.keys() - _kept_in(folder):
            remove(f"{place}/{name}")
        for name, entry in folder.entries.items():
            there = present.get(name)
            if there and (stamp := str(hash(entry + there))) in known:
                stamps.append(stamp)
            elif not (there and _is_as_wanted(f"{place}/{name}", there, entry, folder.links.get(name))):
                if there:
                    remove(f"{place}/{name}")  # never written in place: by now it may be a hard link
                if self._put(place, folder, name):
                    stamps.append(str(hash(entry + status_of(os.lstat(f"{place}/{name}")))))
        return " ".join(stamps)

    def _put(self, place: str, folder: SurveyedFolder, name: str) -> bool:
        """True for a file that was copied. A socket or a pipe is left out."""
        mode, size, modified, _, _ = folder.entries[name]
        source, target = f"{folder.source}/{name}", f"{place}/{name}"
        if stat.S_ISDIR(mode):
            os.mkdir(target, stat.S_IMODE(mode) | 0o700)
            self._made.add(target)
        elif stat.S_ISLNK(mode):
            os.symlink(folder.links[name], target)
        elif stat.S_ISREG(mode):
            is_small = size <= _LARGEST_RELOCATED
            try:
                self._copy(source, target, may_name_checkout=is_small and self._may_name(folder, name))
                if status_of(os.lstat(source)) != folder.entries[name]:
                    self._unsettled.add(place)
            except (FileNotFoundError, IsADirectoryError):
                self._unsettled.add(place)
                return False
            except PermissionError:
                self._unsettled.add(place)  # so that it is tried, and named, again
                self._survey.unreadable.append(self._survey.name_of(source))
                return False
            os.chmod(target, stat.S_IMODE(mode))
            if self._keeps_times:
                os.utime(target, ns=(modified, modified))
            return True
        return False

    def _may_name(self, folder: SurveyedFolder, name: str) -> bool:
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


@contextmanager
def looking_for_writes(manifest: Path) -> Iterator[Callable[[], set[str]]]:
    """Yield a function that gives the copy's untouched folders. A second process scans a large copy meanwhile."""
    if not manifest.exists() or manifest.stat().st_size < _LARGE_MANIFEST:
        yield lambda: set(untouched_folders(str(manifest)))
        return
    command = [sys.executable, "-I", "-S", scanning.__file__, str(manifest)]
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as child:
        try:
            yield lambda: set(json.loads(child.communicate()[0] or "[]"))
        finally:
            child.kill()


def remove(path: str) -> None:
    """Remove a file or a folder, even if a test took away the right to write in it. It follows no link."""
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


def _is_as_wanted(path: str, there: FileStatus, entry: FileStatus, link: str | None) -> bool:
    """Whether a folder or a link can stay as it is. Files are compared by their stamps instead."""
    if stat.S_ISDIR(entry[0]) and stat.S_ISDIR(there[0]):
        if there[0] & 0o700 != 0o700:
            os.chmod(path, stat.S_IMODE(entry[0]) | 0o700)
        return True
    return stat.S_ISLNK(there[0]) and os.readlink(path) == link


def _kept_in(folder: SurveyedFolder) -> set[str]:
    """What the copy has built for itself and would be slow to build again: Rust's output, and packages' bytecode."""
    if folder.owner is Owner.PACKAGE:
        return {"__pycache__"}
    return {_CARGO_OUTPUT} if _has_own_target(folder) else set()


def _has_own_target(folder: SurveyedFolder) -> bool:
    return "Cargo.toml" in folder.entries and _CARGO_OUTPUT not in folder.entries
