"""Reads the task folders, and on the next reading opens only the files that changed."""

import fcntl
import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import MAX_BYTES, decode, decode_together, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import TODO_DIR, Project
from cockpit.tasks.board import Board
from cockpit.tasks.content import title_of
from cockpit.tasks.file_names import SUFFIXES, USUAL_PREFIXES, own_series, parse_name, unnumbered, words_of
from cockpit.tasks.task import STATUSES, Status, Task

Stamp = tuple[int, int, int, int] | None

_YEAR = re.compile(r"20\d\d")
_STATUS_NAMED: dict[str, Status] = {status: status for status in STATUSES}
_AT_ONCE = 250
"""Files that are decoded together."""
_FEW = 100
"""For more changed files than this, a new board is cheaper than a patched one."""


class FolderListing(NamedTuple):
    names: dict[str, set[str]]
    """What each folder holds, other than folders."""
    problems: dict[str, str]
    """Why a folder cannot be read. It is listed as a task with no name, `todo/done/`, so that it shows."""

    def absent_from(self, other: "FolderListing") -> list[str]:
        """The task files that are here and not there."""
        return [
            f"{folder}/{name}"
            for folder, names in self.names.items()
            for name in names.difference(other.names.get(folder, ()))
            if not name or (name[0] != "." and name.lower().endswith(SUFFIXES))
        ]


class TaskIndex:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.root = root = project.root
        self._base = f"{root}/"
        self._known: dict[str, tuple[Stamp, Task]] = {}
        self._listing = FolderListing({}, {})
        self._misnumbered: dict[str, Task] = {}
        self._board = Board(root, ())

    def read(self, changed: Iterable[Path] | None = None) -> Board:
        """Wait until no writer is at work, and `scan`. It writes nothing."""
        with ExitStack() as stack:
            with suppress(OSError):
                fcntl.flock(stack.enter_context(lock_file(self.project).open()), fcntl.LOCK_SH)
            return self.scan(changed)

    def read_top(self, counts: Mapping[Status, int]) -> Board:
        """A first look: every task by its name, with the text of the first few of each status and of their parents.

        It waits for no writer, and the index keeps none of it, so no change is ever based on it.
        """
        listing = _list_folders(self.root)
        named = [self._unread(file) for file in listing.absent_from(FolderListing({}, {}))]
        misnumbered = _false_numbers(named)
        board = Board(self.root, (misnumbered.get(task.file, task) for task in named))
        top = [task for status, count in counts.items() for task in board.matching(status=status)[:count]]
        files = {task.file for task in (*top, *filter(None, map(board.parent, top)))}
        read = (task for _, task in self._load(list(files), listing.problems).values())
        return board.replacing(files, (_without_number(task) if task.file in misnumbered else task for task in read))

    def scan(self, changed: Iterable[Path] | None = None) -> Board:
        """The same Board as last time if nothing differs.

        New and vanished files are always noticed. With `changed`, only those files are checked for edits.
        """
        listing, known = _list_folders(self.root), self._known
        gone = self._listing.absent_from(listing)
        suspects = known.keys() if changed is None else {str(path).removeprefix(self._base) for path in changed}
        edited = [file for file in (known.keys() & suspects).difference(gone) if known[file][0] != self._stamp(file)]
        files = list({*listing.absent_from(self._listing), *edited, *listing.problems})
        fresh: dict[str, tuple[Stamp, Task]] = {}
        for start in range(0, len(files), _AT_ONCE):
            fresh |= self._load(files[start : start + _AT_ONCE], listing.problems)
        self._listing = listing
        if gone or fresh:
            for file in gone:
                del known[file]
            known.update(fresh)
            self._renew_board([*gone, *fresh], [task for _, task in fresh.values()])
        return self._board

    def has_seen(self, paths: Iterable[Path], board: Board) -> bool:
        """Whether `board` has these files as they are now, as it does after the store's own change to them."""

        def is_as_known(path: Path) -> bool:
            stamp, _ = self._known.get(file := str(path).removeprefix(self._base), (None, None))
            return stamp == self._stamp(file) if stamp else file not in self._known and not os.path.lexists(path)

        return board is self._board and all(map(is_as_known, paths))

    def folder(self, status: Status) -> str:
        """Where tasks of that status go, in the letter case that the project uses."""
        folders = (folder for kind, folder in _status_folders(self.root) if kind == status)
        return max(folders, default=f"{TODO_DIR}/{status}")

    def _renew_board(self, files: list[str], fresh: list[Task]) -> None:
        tasks = [task for _, task in self._known.values()]
        before, self._misnumbered = self._misnumbered, _false_numbers(tasks)
        if len(files) <= _FEW and before == self._misnumbered and before.keys().isdisjoint(files):
            self._board = self._board.replacing(files, fresh)
        else:
            self._board = Board(self.root, (self._misnumbered.get(task.file, task) for task in tasks))

    def _stamp(self, file: str) -> Stamp:
        try:
            status = os.stat(self._base + file)  # noqa: PTH116 - a Path for each file would double the time
        except OSError:
            return None
        plain = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES
        return (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns) if plain else None

    def _load(self, files: list[str], folder_problems: dict[str, str]) -> dict[str, tuple[Stamp, Task]]:
        stamps, problems = {file: self._stamp(file) for file in files}, dict(folder_problems)
        contents, texts = {}, {}
        for file in (file for file in files if file not in folder_problems):
            try:
                contents[file] = self._bytes(file, stamps[file])
            except CockpitError as error:
                problems[file] = error.message
        together = decode_together(list(contents.values())) if len(contents) > 1 else None
        for index, (file, data) in enumerate(contents.items()):
            try:
                texts[file] = (together[index] if together else decode(data, file)).text
            except CockpitError as error:
                problems[file] = error.message
        return {file: (stamps[file], self._task(file, texts.get(file, ""), problems.get(file))) for file in files}

    def _task(self, file: str, text: str, problem: str | None) -> Task:
        name = parse_name(stem := _stem(file))
        title = title_of(text) or words_of(name.slug) or stem or file
        return Task(self.root, file, _status_of(file), name, title, text, problem)

    def _unread(self, file: str) -> Task:
        name = parse_name(_stem(file))
        return Task(self.root, file, _status_of(file), name, name.slug, "")

    def _bytes(self, file: str, stamp: Stamp) -> bytes:
        if stamp:
            try:
                descriptor = os.open(self._base + file, os.O_RDONLY | os.O_NONBLOCK)
                try:
                    return os.read(descriptor, stamp[0])
                finally:
                    os.close(descriptor)
            except OSError:
                pass  # the slower way names the cause
        return read_bytes(self.root / file)


def lock_file(project: Project) -> Path:
    # Worktrees share it, as they share the record of used numbers.
    return project.state_dir / "todo.lock"


def _status_folders(root: Path) -> list[tuple[Status, str]]:
    todo = root / TODO_DIR
    names = sorted(path.name for path in todo.iterdir() if path.is_dir()) if todo.is_dir() else []
    return [(status, f"{TODO_DIR}/{name}") for status in STATUSES for name in names if name.lower() == status]


def _list_folders(root: Path) -> FolderListing:
    listing, waiting = FolderListing({}, {}), [folder for _, folder in _status_folders(root)]
    while waiting:
        folder = waiting.pop()
        try:
            entries = list(os.scandir(root / folder))
        except FileNotFoundError:
            continue
        except OSError as error:
            listing.names[folder] = {""}
            listing.problems[f"{folder}/"] = tr("cannot be read: {cause}", cause=error.strerror)
            continue
        inner = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        listing.names[folder] = {entry.name for entry in entries}.difference(inner)
        waiting += [f"{folder}/{name}" for name in inner if name[0] != "."]
    return listing


def _status_of(file: str) -> Status:
    return _STATUS_NAMED[file.split("/", 2)[1].lower()]


def _stem(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0]


def _false_numbers(tasks: list[Task]) -> dict[str, Task]:
    """The tasks whose digits are only a year or part of a word (`oauth2_login`), each remade with no number."""
    prefixes = {task.name.prefix for task in tasks}
    usual = {prefix for prefix in prefixes if prefix.rstrip("-_ ").casefold() in USUAL_PREFIXES}
    unusual = [task for task in tasks if task.name.prefix not in usual]
    series = own_series(task.name for task in unusual)
    plain = {task.file: _without_number(task) for task in unusual if task.name.series not in series}
    bare = [task for task in tasks if task.name.parts and not task.name.prefix]
    if 2 * len(bare) <= len(tasks):
        plain |= {task.file: _without_number(task) for task in bare if _YEAR.fullmatch(task.name.number)}
    return plain


def _without_number(task: Task) -> Task:
    stem = _stem(task.file)
    return replace(task, name=unnumbered(stem), title=title_of(task.text) or words_of(stem))
