"""Hands out task numbers. One that a task has had is never given to a new one, even after its file is deleted."""

from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import TODO_DIR, Project
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import USUAL_PREFIXES, Parts, parse_name

MAX_DEPTH = 40
REVIEWS_DIR = f"{TODO_DIR}/reviews"


class _Used(NamedTuple):
    highest: list[tuple[int, ...]]
    """The highest number that was given under each parent."""


class Numbers:
    def __init__(self, project: Project, board: Board) -> None:
        self._path = project.state_dir / "todo-numbers.json"
        # The record only adds to what the files show, so losing it loses no task.
        used = read_cache(self._path, _Used) or _Used([])
        self._highest: dict[Parts, int] = {parts[:-1]: parts[-1] for parts in used.highest if parts}
        self._saved = dict(self._highest)
        reviews = (parse_name(path.stem) for path in (project.root / REVIEWS_DIR).glob("*.md"))
        for parts in (*board.last_numbers(), *(name.parts for name in reviews if name.series in USUAL_PREFIXES)):
            self.use(parts)

    def use(self, parts: Parts) -> None:
        for depth, last in enumerate(parts):
            if last > self._highest.get(parts[:depth], 0):
                self._highest[parts[:depth]] = last

    def take(self, parent: Parts) -> Parts:
        parts = (*parent, self._highest.get(parent, 0) + 1)
        check_depth(parts)
        self.use(parts)
        return parts

    def save(self) -> None:
        if self._highest != self._saved:
            write_record(self._path, _Used([(*parent, last) for parent, last in self._highest.items()]))


def check_depth(parts: Parts) -> None:
    if len(parts) > MAX_DEPTH:
        raise CockpitError(tr("nested deeper than {limit} levels", limit=MAX_DEPTH))
