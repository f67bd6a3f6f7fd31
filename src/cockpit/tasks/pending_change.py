"""A change to the task files while it is being put together."""

import os
from collections.abc import Callable
from pathlib import PurePosixPath

from cockpit.base.decoding import TextFile, decode, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import Project
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import Parts
from cockpit.tasks.file_operations import FileWrite, Step, moves
from cockpit.tasks.index import TaskIndex
from cockpit.tasks.numbers import REVIEWS_DIR, Numbers
from cockpit.tasks.task import Status, Task


class PendingChange:
    def __init__(self, project: Project, index: TaskIndex, board: Board) -> None:
        self.board = board
        self.numbers = Numbers(project, board)
        self.targets: dict[str, str] = {}
        """The new path of each file that moves."""
        self.created: list[str] = []
        self._root = project.root
        self._index = index
        self._writes: list[FileWrite] = []

    @property
    def steps(self) -> list[Step]:
        return [*self._writes, *moves(self.targets)]

    def current(self, task: Task) -> Task:
        """`task` as it is now. Another writer may have changed its status since it was read."""
        found = self.board.at(task.file) or self.board.follow(task)
        if not found or found.name.slug != task.name.slug:
            raise CockpitError(tr("has been moved or deleted"), task.file)
        if not found.subpath:
            raise CockpitError(found.problem or "", found.file)
        return found

    def create(self, parent: Parts, title: str, text: str, status: Status = "pending") -> Parts:
        parts, naming = self.numbers.take(parent), self.board.naming
        file = f"{self._index.folder(status)}/{naming.stem(parts, naming.slug(title))}.md"
        self._writes.append(FileWrite(file, None, text.encode(errors="replace")))
        self.created.append(file)
        return parts

    def edit(self, task: Task, rewrite: Callable[[TextFile], str]) -> None:
        """The file keeps its encoding."""
        old = read_bytes(task.path, task.file)
        document = decode(old, task.file)
        new = document.encode(rewrite(document))
        if new == old:
            return
        if task.path.is_symlink() and not task.path.resolve().is_relative_to(self._root):
            raise CockpitError(tr("outside the project at {root}", root=self._root), task.file)
        self._writes.append(FileWrite(task.file, old, new))

    def set_status(self, task: Task, status: Status) -> None:
        self.targets[task.file] = f"{self._index.folder(status)}/{task.subpath}"

    def set_name(self, task: Task, parts: Parts, slug: str) -> None:
        """A review has the name of its task, so it is renamed too."""
        path = PurePosixPath(task.file)
        name = (self.board.naming.stem(parts, slug, task.name) if parts else slug) + path.suffix
        self.targets[task.file] = str(path.with_name(name))
        if os.path.lexists(self._root / REVIEWS_DIR / path.name):
            self.targets[f"{REVIEWS_DIR}/{path.name}"] = f"{REVIEWS_DIR}/{name}"
