"""Hands out task numbers. One that a task has had is never given to a new one, even after its file is deleted."""

import json
from contextlib import suppress

from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.project.paths import TODO_DIR, Project
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import USUAL_PREFIXES, Parts, parse_name

FORMAT_VERSION = 1
MAX_DEPTH = 40
REVIEWS_DIR = f"{TODO_DIR}/reviews"


class Numbers:
    def __init__(self, project: Project, board: Board) -> None:
        self._path = project.state_dir / "todo-numbers.json"
        self._highest: dict[Parts, int] = {}
        # The record only adds to what the files show, so losing it loses no task.
        with suppress(OSError, ValueError, LookupError, TypeError):
            self._highest = {
                tuple(parts[:-1]): int(parts[-1]) for parts in json.loads(self._path.read_bytes())["highest"]
            }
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
            highest = [[*parent, last] for parent, last in self._highest.items()]
            write_atomic(self._path, json.dumps({"version": FORMAT_VERSION, "highest": highest}))


def check_depth(parts: Parts) -> None:
    if len(parts) > MAX_DEPTH:
        raise CockpitError(tr("nested deeper than {limit} levels", limit=MAX_DEPTH))
