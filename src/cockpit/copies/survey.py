"""Decide what a copy holds: the checkout, the ignored files that fit, and whatever its links lead to."""

import os
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import itemgetter
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from cockpit.copies.ignored_kinds import is_compiler_output, is_dependency
from cockpit.copies.relocation import Relocation, is_inside
from cockpit.copies.scanning import FileStatus, scan, status_of
from cockpit.project.find_checkout import from_top, to_top
from cockpit.project.linked_worktrees import nested_worktrees
from cockpit.project.paths import Project
from cockpit.project.settings import Copies

FOLDER: FileStatus = (stat.S_IFDIR | 0o700, 0, 0, 0, 0)
LINK: FileStatus = (stat.S_IFLNK, 0, 0, 0, 0)

_SIZE, _CHANGED, _KIND = itemgetter(1), itemgetter(3), 0o170000
_PACKAGES_FACTOR = 10
_BYTES_PER_FILE = 4096  # so that a million empty files count as large too
_PACKAGE_HOMES = ("site-packages", "node_modules")


class Owner(Enum):
    """Who wrote a folder's files, which tells whether they may name the checkout."""

    PROJECT = auto()
    INSTALLER = auto()
    PACKAGE = auto()


@dataclass
class SurveyedFolder:
    source: str
    entries: dict[str, FileStatus] = field(default_factory=dict)
    owner: Owner = Owner.PROJECT
    links: dict[str, str] = field(default_factory=dict)
    """Where each link points in the copy."""
    irregular: list[str] = field(default_factory=list)
    """The names of the entries that are not regular files."""


class _CopyUnit(NamedTuple):
    """A file or a folder that is copied whole or not at all."""

    source: str
    entry: FileStatus
    folders: list[SurveyedFolder]
    size: int
    is_packages: bool


class Survey:
    def __init__(self, project: Project, relocation: Relocation, settings: Copies, never: Collection[str] = ()) -> None:
        """It covers the project's whole checkout. `never` holds real folders to pass over, such as the copy's own."""
        self.root, self.relocation, self._project = str(project.top), relocation, project
        self.folders: dict[str, SurveyedFolder] = {relocation.outside: SurveyedFolder("")}
        """By their place in the copy."""
        self.repositories: list[str] = []
        """The real folders that have a `.git`, which is not copied."""
        self.too_large: list[str] = []
        self.unreadable: list[str] = []
        self.root_is_distinct = self.root.count("/") > 1
        """False for a path as short as `/app`, which in a file is as likely to be a route."""
        self.changed_ns = 0
        """When a file or folder that is not ignored last changed."""
        never = [*never, *(str(project.file(folder)) for folder in nested_worktrees(project.root))]
        self._never, self._never_in = never, [os.path.split(path) for path in never]
        self._shared = GitIgnoreSpec.from_lines(settings.shared) if settings.shared else None
        self._beside = [pattern.rstrip("/") for pattern in settings.shared if pattern.startswith("../")]
        self._room = {False: settings.max_mb * 1e6, True: settings.max_mb * 1e6 * _PACKAGES_FACTOR}
        self._brought = [self.root]
        self._links: list[tuple[SurveyedFolder, str, str]] = []

    def add_checkout(self, ignored: Collection[str]) -> None:
        """All but the `ignored` paths, at any size."""
        passed_over: dict[str, list[str]] = {}
        for path in ignored:
            folder, _, name = self._source(path).rpartition("/")
            passed_over.setdefault(folder, []).append(name)
        part = self._part(self.root, FOLDER, float("inf"), passed_over=passed_over)
        self._take(part)
        times = (max(map(_CHANGED, folder.entries.values()), default=0) for folder in part.folders)
        self.changed_ns = max(os.lstat(self.root).st_ctime_ns, *times, 0)
        for path in self._beside:
            if not is_inside(real := os.path.realpath(self._source(path)), self.root):  # else it is shared by its name
                self._share(real)

    def add_ignored(self, paths: Iterable[str], *, at_any_size: bool = False) -> None:
        root, wanted = self._project.root, []
        for path in paths:
            source = self._source(path)
            if self._is_shared(source):
                self._share(source)
            elif not (is_compiler_output(root, path) or "/__pycache__/" in f"/{path}" or source in self._never):
                wanted.append((source, is_dependency(root, path)))
        self._add(wanted, at_any_size=at_any_size)

    def add_environments(self, folders: Collection[str]) -> None:
        self._brought += folders
        self._add([(folder, True) for folder in folders])

    def add_links(self, paths: Iterable[str]) -> None:
        """Add tracked links, for a copy that does not hold the rest of the checkout."""
        self._add([(self._source(path), False) for path in paths])

    def follow_links(self) -> None:
        """Call this last. No link may lead from the copy to a real file, so what it leads to is copied too."""
        while self._links:
            links, self._links, reached = self._links, [], set[str]()
            for folder, name, top in links:
                folder.links[name] = self.link_text(f"{folder.source}/{name}", top, reached)
            outside = []
            for real in sorted(reached):
                # A link to a folder that the checkout is in leads to the copy's own.
                if not (is_inside(self.root, real) or any(is_inside(real, each) for each in self._brought)):
                    self._brought.append(real)
                    outside.append((real, os.path.isfile(f"{real}/pyvenv.cfg") or real.endswith("/node_modules")))
            self._add(outside)

    def drop_links(self) -> None:
        """In place of `follow_links`, for a copy in which nothing runs."""
        for folder, name, _ in self._links:
            del folder.entries[name]

    def link_text(self, link: str, top: str, reached: set[str], text: str | None = None) -> str:
        """Where the copy of `link`, which lies under `top`, points. A real path that it needs is added to `reached`."""
        folder, text = os.path.dirname(link), text or _read_link(link)
        written = os.path.normpath(os.path.join(folder, text))
        if not os.path.isabs(text) and is_inside(written, top) and ".." not in text.lstrip("./").split("/"):
            return text
        real = os.path.realpath(os.path.join(folder, text))
        if not any(is_inside(real, each) for each in self.relocation.places):
            if self._is_shared(link) or _needs_no_copy(folder, written, real):
                return real if any(is_inside(written, each) for each in self.relocation.places) else written
            reached.add(real)
        place = self.relocation.path(real)
        return text if os.path.normpath(os.path.join(self.relocation.path(folder), text)) == place else place

    def name_of(self, source: str) -> str:
        name = source.removeprefix(f"{self.root}/")
        return source if name == source else from_top(self._project.folder, name)

    def _source(self, path: str) -> str:
        return f"{self.root}/{to_top(self._project.folder, path.rstrip('/'))}"

    def _add(self, wanted: list[tuple[str, bool]], *, at_any_size: bool = False) -> None:
        """Add the smallest first, so that the largest are those left out."""
        parts = []
        for source, is_packages in wanted:
            try:
                entry = status_of(os.lstat(source))
            except OSError:  # gone since it was listed, or a link that leads nowhere
                continue
            room = float("inf") if at_any_size else self._room[is_packages]
            parts.append(self._part(source, entry, room)._replace(is_packages=is_packages))
        for part in sorted(parts, key=lambda part: part.size):
            if at_any_size or part.size <= self._room[part.is_packages]:
                self._room[part.is_packages] -= 0 if at_any_size else part.size
                self._take(part)
            else:
                self.too_large.append(self.name_of(part.source) + ("/" if part.folders else ""))

    def _part(
        self, source: str, entry: FileStatus, room: float, passed_over: dict[str, list[str]] | None = None
    ) -> _CopyUnit:
        """It stops reading once the part is larger than `room`."""
        folders, size = [], entry[1]
        pending = [(source, _owner(source, Owner.PROJECT))] if stat.S_ISDIR(entry[0]) else []
        while pending and size <= room:
            path, owner = pending.pop()
            try:
                folder = SurveyedFolder(path, scan(path), owner)
            except OSError as error:
                self.unreadable += [] if isinstance(error, FileNotFoundError) else [f"{self.name_of(path)}/"]
                continue
            folders.append(folder)
            for name in (passed_over or {}).get(path, ()):
                folder.entries.pop(name, None)
            if owner is Owner.PROJECT:
                self._thin_out(folder, is_ignored=passed_over is None)
            size += sum(map(_SIZE, folder.entries.values())) + _BYTES_PER_FILE * len(folder.entries)
            inside = Owner.PACKAGE if owner is Owner.PACKAGE or path.endswith(_PACKAGE_HOMES) else Owner.PROJECT
            folder.irregular = [name for name, each in folder.entries.items() if each[0] & _KIND != stat.S_IFREG]
            for name in folder.irregular:
                if stat.S_ISDIR(folder.entries[name][0]) and name != ".git":
                    pending.append((f"{path}/{name}", _owner(f"{path}/{name}", inside)))
        return _CopyUnit(source, entry, folders, size, False)

    def _thin_out(self, folder: SurveyedFolder, *, is_ignored: bool) -> None:
        folder.entries.pop("__pycache__", None)  # pytest's bytecode would name the real files
        for name in (name for parent, name in self._never_in if parent == folder.source):
            folder.entries.pop(name, None)
        for name in list(folder.entries) if self._shared and is_ignored else ():
            if self._is_shared(f"{folder.source}/{name}"):
                folder.entries[name], folder.links[name] = LINK, f"{folder.source}/{name}"

    def _take(self, part: _CopyUnit) -> None:
        parent = self._enter(part.source, part.entry)
        if stat.S_ISLNK(part.entry[0]):
            self._links.append((parent, os.path.basename(part.source), self.root))
        top = self.root if is_inside(part.source, self.root) else part.source
        for folder in part.folders:
            self.folders[self.relocation.path(folder.source)] = folder
            if folder.entries.pop(".git", None):
                self.repositories.append(folder.source)
            links = (name for name in folder.irregular if name != ".git" and stat.S_ISLNK(folder.entries[name][0]))
            self._links += [(folder, name, top) for name in links if name not in folder.links]

    def _share(self, source: str) -> None:
        self._enter(source, LINK).links[os.path.basename(source)] = source

    def _enter(self, source: str, entry: FileStatus) -> SurveyedFolder:
        """List it in its folder, and that in the one above, as far up as need be. Gives its folder."""
        place, name = os.path.split(self.relocation.path(source))
        folder = self.folders.setdefault(place, SurveyedFolder(os.path.dirname(source)))
        folder.entries[name] = entry
        while is_inside(place, self.relocation.outside) and place != self.relocation.outside:
            place, name = os.path.split(place)
            above = self.folders.setdefault(place, SurveyedFolder(place.removeprefix(self.relocation.outside)))
            if above.entries.setdefault(name, FOLDER) is not FOLDER:
                break
        return folder

    def _is_shared(self, source: str) -> bool:
        if not (self._shared and is_inside(source, self.root)):
            return False
        return self._shared.match_file(self.name_of(source) + ("/" if os.path.isdir(source) else ""))


def _owner(folder: str, inside: Owner) -> Owner:
    if folder.endswith((*_PACKAGE_HOMES, "/.bin", ".dist-info")):
        return Owner.INSTALLER
    is_scripts = folder.endswith("/bin") and os.path.isfile(f"{folder[:-4]}/pyvenv.cfg")
    return Owner.INSTALLER if is_scripts else inside


def _read_link(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError:  # it has just gone
        return os.path.basename(link)


def _needs_no_copy(folder: str, written: str, real: str) -> bool:
    """A device, a file that cannot be written, or a program such as Python, which runs only where it is installed."""
    if written.startswith(("/dev/", "/proc/", "/sys/")) and not written.startswith("/dev/shm/"):
        return True
    if not os.path.isfile(real):
        return os.path.exists(real) and not os.path.isdir(real)
    return not os.access(real, os.W_OK) or (folder.endswith(("/bin", "/.bin")) and os.access(real, os.X_OK))
