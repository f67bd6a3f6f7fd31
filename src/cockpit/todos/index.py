"""Reads the task folders, and on the next reading opens only the files that changed."""

import fcntl
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.text.decoding import MAX_BYTES, decode, read_bytes
from cockpit.text.messages import tr
from cockpit.todos.board import Board
from cockpit.todos.content import title_of
from cockpit.todos.names import SUFFIXES, USUAL_PREFIXES, own_series, parse_name, unnumbered, words_of
from cockpit.todos.task import STATUSES, Status, Task
from cockpit.workspace.project import TODO_DIR, Project

Stamp = tuple[int, int, int, int] | None

_YEAR = re.compile(r"20\d\d")


class TaskIndex:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.root = root = project.root
        self._base = f"{root}/"
        self._known: dict[str, tuple[Stamp, Task]] = {}
        self._board = Board(root, ())

    def read(self, changed: Iterable[Path] | None = None) -> Board:
        """`scan`, once no writer is at work. It writes nothing."""
        with ExitStack() as stack:
            with suppress(OSError):
                fcntl.flock(stack.enter_context(lock_file(self._project).open()), fcntl.LOCK_SH)
            return self.scan(changed)

    def scan(self, changed: Iterable[Path] | None = None) -> Board:
        """The same Board as last time if nothing differs.

        New and vanished files are always noticed. With `changed`, only those files are checked for edits.
        """
        suspects = None if changed is None else {str(path).removeprefix(self._base) for path in changed}
        known, fresh = {}, False
        for status, folder in self._folders():
            for file, problem in self._walk(folder):
                entry = self._known.get(file)
                if not entry or problem or ((suspects is None or file in suspects) and entry[0] != self._stamp(file)):
                    entry, fresh = self._load(file, status, problem), True
                known[file] = entry
        if fresh or len(known) != len(self._known):
            self._known, self._board = known, Board(self.root, _with_real_numbers([task for _, task in known.values()]))
        return self._board

    def folder(self, status: Status) -> str:
        """Where tasks of that status go, in the letter case that the project uses."""
        return max((folder for kind, folder in self._folders() if kind == status), default=f"{TODO_DIR}/{status}")

    def _folders(self) -> list[tuple[Status, str]]:
        todo = self.root / TODO_DIR
        names = sorted(path.name for path in todo.iterdir() if path.is_dir()) if todo.is_dir() else []
        return [(status, f"{TODO_DIR}/{name}") for status in STATUSES for name in names if name.lower() == status]

    def _walk(self, folder: str) -> Iterator[tuple[str, str | None]]:
        try:
            entries = list(os.scandir(self._base + folder))
        except FileNotFoundError:
            return
        except OSError as error:
            yield f"{folder}/", tr("cannot be read: {cause}", cause=error.strerror)
            return
        for entry in entries:
            name = entry.name
            if name[0] == ".":
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(f"{folder}/{name}")
            elif name.lower().endswith(SUFFIXES):
                yield f"{folder}/{name}", None

    def _stamp(self, file: str) -> Stamp:
        try:
            status = os.stat(self._base + file)  # noqa: PTH116 - a Path for each file would double the time
        except OSError:
            return None
        plain = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES
        return (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns) if plain else None

    def _load(self, file: str, status: Status, problem: str | None) -> tuple[Stamp, Task]:
        stamp, text = self._stamp(file), ""
        try:
            text = "" if problem else decode(self._bytes(file, stamp), file).text
        except CockpitError as error:
            problem = error.message
        name = parse_name(stem := _stem(file))
        title = title_of(text) or words_of(name.slug) or stem or file
        return stamp, Task(self.root, file, status, name, title, text, problem)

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


def _stem(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0]


def _with_real_numbers(tasks: list[Task]) -> list[Task]:
    """Digits that are only part of a word, as in `oauth2_login`, are no number; nor is a stray year."""
    usual = {
        prefix for prefix in {task.name.prefix for task in tasks} if prefix.rstrip("-_ ").casefold() in USUAL_PREFIXES
    }
    unusual = [task for task in tasks if task.name.prefix not in usual]
    series = own_series(task.name for task in unusual)
    plain = {task.file: _without_number(task) for task in unusual if task.name.series not in series}
    bare = [task for task in tasks if task.name.parts and not task.name.prefix]
    if 2 * len(bare) <= len(tasks):
        plain |= {task.file: _without_number(task) for task in bare if _YEAR.fullmatch(task.name.number)}
    return [plain.get(task.file, task) for task in tasks] if plain else tasks


def _without_number(task: Task) -> Task:
    stem = _stem(task.file)
    return replace(task, name=unnumbered(stem), title=title_of(task.text) or words_of(stem))
