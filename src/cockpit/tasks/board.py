"""All the tasks at one moment, and what follows from their numbers."""

import os
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.tasks.file_names import SUFFIXES, USUAL_PREFIXES, Naming, Parts, Value, parse_name
from cockpit.tasks.task import STATUSES, Status, Task, comparable

Flag = Literal["unreadable", "no_number", "duplicate", "orphan"]
FLAG_LABELS: dict[Flag, str] = {
    "unreadable": translatable("unreadable file"),
    "no_number": translatable("no number"),
    "duplicate": translatable("duplicate number"),
    "orphan": translatable("no parent"),
}


class Board:
    def __init__(self, root: Path, tasks: Iterable[Task]) -> None:
        self.root = root
        self.tasks = sorted(tasks, key=place_of)
        """Of every status, parents before their children; those with no number last."""

    def replacing(self, files: Iterable[str], tasks: Iterable[Task]) -> "Board":
        """Without the tasks in `files`, and with `tasks`. For a few, it is far cheaper than a new board."""
        board = Board(self.root, ())
        board.tasks, board._by_file = self.tasks.copy(), self._by_file.copy()
        board._by_number, board._below = self._by_number.copy(), self._below.copy()
        for task in filter(None, map(self.at, files)):
            del board.tasks[bisect_left(board.tasks, place_of(task), key=place_of)], board._by_file[task.file]
            for index, parts in board._entries(task):
                if rest := [other for other in index.pop(parts) if other is not task]:
                    index[parts] = rest
        for task in tasks:
            insort(board.tasks, task, key=place_of)
            board._by_file[task.file] = task
            for index, parts in board._entries(task):
                index[parts] = index.get(parts, []).copy()
                insort(index[parts], task, key=place_of)
        return board

    def absent_from(self, other: "Board") -> list[Task]:
        return sorted((self._by_file[file] for file in self._by_file.keys() - other._by_file.keys()), key=place_of)

    def matching(self, query: str = "", status: Status | None = None) -> list[Task]:
        """The tasks that have every word of `query` in their name, title or text."""
        tasks = [task for task in self.tasks if status in (None, task.status)]
        for word in comparable(query).split():
            tasks = [task for task in tasks if word in task.searchable]
        return tasks

    def counts(self) -> dict[Status, int]:
        return count_statuses(self.tasks)

    def flags(self, task: Task) -> list[Flag]:
        parts, numbered = task.name.parts, self._by_number
        holds: dict[Flag, bool] = {
            "unreadable": task.problem is not None,
            "no_number": not parts,
            "duplicate": len(numbered.get(parts, ())) > 1,
            "orphan": len(parts) > 1 and parts[:-1] not in numbered,
        }
        return [flag for flag, held in holds.items() if held]

    def numbered(self, parts: Parts) -> list[Task]:
        return self._by_number.get(parts, [])

    def last_numbers(self) -> list[Parts]:
        """A few numbers that, between them, hold the highest one of every level."""
        last = next((task for task in reversed(self.tasks) if task.parts), None)
        return [*(tasks[-1].name.parts for tasks in self._below.values()), *([last.parts] if last else [])]

    def parent(self, task: Task) -> Task | None:
        return next(iter(self.numbered(task.parts[:-1])), None)

    def children(self, task: Task) -> list[Task]:
        depth = len(task.parts) + 1
        return [child for child in self.descendants(task) if len(child.name.parts) == depth]

    def descendants(self, task: Task) -> list[Task]:
        return self._below.get(task.parts, [])

    def under(self, level: Parts) -> list[Task]:
        """The tasks below a number, which no task need have; for no number, all that have one."""
        return self._below.get(level, []) if level else [task for task in self.tasks if task.name.parts]

    def progress(self, task: Task) -> tuple[int, int]:
        """Children done, and children in all. Abandoned ones count as neither."""
        statuses = [child.status for child in self.children(task)]
        return statuses.count("done"), len(statuses) - statuses.count("abandon")

    def open_children(self, tasks: Sequence[Task]) -> list[Task]:
        """What would be left pending below `tasks`, at any depth: ask before closing them."""
        below = dict.fromkeys(child for task in tasks for child in self.descendants(task))
        chosen = {task.file for task in tasks}
        return [child for child in below if child.status == "pending" and child.file not in chosen]

    def ready_parents(self, tasks: Sequence[Task]) -> list[Task]:
        """Pending parents of `tasks` with something done and nothing pending below: offer to finish them."""
        parents = dict.fromkeys(parent for task in tasks if (parent := self.parent(task)))
        return [p for p in parents if p.status == "pending" and self.progress(p)[0] and not self.open_children([p])]

    def at(self, file: str) -> Task | None:
        return self._by_file.get(file)

    def follow(self, task: Task) -> Task | None:
        """The same task after its file was edited, moved, renamed or renumbered."""
        if same := self.at(task.file):
            if same.text == task.text or same.title == task.title:
                return same
            # Tasks whose names differ only by the number take each other's paths when they move.
            moved = self._by_likeness.get(("name", task.name.slug, task.text), [])
            return moved[0] if len(moved) == 1 else same
        alike = [*(self._by_likeness.get(likeness, []) for likeness in _likenesses(task)), self.numbered(task.parts)]
        return next((found[0] for found in alike if len(found) == 1), None)

    def same_as(self, task: Task) -> Task | None:
        """`follow`, but never to a task that merely has its number now."""
        found = self.follow(task)
        alike = found and (found.name.slug == task.name.slug or found.title == task.title)
        return found if alike else None

    def trace(self, file: str, text: str) -> Task | None:
        """`follow`, for a task of which only its path and its text were kept."""
        return self.follow(Task(self.root, file, "pending", parse_name(Path(file).stem), "", text))

    def find(self, reference: str) -> Task | None:
        """By number (`01.02`, `1.2`, `step01.02`), path or file name. An error if that fits several."""
        found = next(filter(None, self._readings(reference.strip())), [])
        if len(found) > 1:
            files = ", ".join(task.file for task in found)
            message = translatable("`{reference}` fits several tasks; name one by its path: {files}")
            raise CockpitError(tr(message, reference=reference, files=files))
        return next(iter(found), None)

    def get(self, reference: str) -> Task:
        if task := self.find(reference):
            return task
        raise CockpitError(tr("no task `{reference}`; `cockpit todo list` shows them all", reference=reference))

    @cached_property
    def naming(self) -> Naming:
        return Naming([task.name for task in self.tasks])

    def _readings(self, reference: str) -> Iterator[list[Task]]:
        """The tasks that fit each way of reading `reference`, the most exact first."""
        name = parse_name(reference)
        if name.parts and not name.slug:
            numbered = [t for t in self.numbered(name.parts) if name.series in (*USUAL_PREFIXES, t.name.series)]
            yield [task for task in numbered if task.number == name.number]
            yield numbered
        folder, base = os.path.split(reference)
        paths = (Path(os.path.realpath(start / folder), base) for start in (Path(), self.root))
        files = [os.path.relpath(path, self.root) for path in paths]
        yield [task for file in files if (task := self.at(file))][:1]
        wanted = {comparable(file) for file in (*files, reference, *(reference + suffix for suffix in SUFFIXES))}
        yield [task for task in self.tasks if comparable(task.file) in wanted or comparable(task.subpath) in wanted]

    def _entries(self, task: Task) -> list[tuple[dict[Parts, list[Task]], Parts]]:
        """Each lookup table that lists the task, with the key: its own number, and that of each ancestor."""
        parts = task.parts
        return [(self._below if parts[n:] else self._by_number, parts[:n]) for n in range(1, len(parts) + 1)]

    @cached_property
    def _by_likeness(self) -> dict[tuple[str, ...], list[Task]]:
        return _grouped((likeness, task) for task in self.tasks for likeness in _likenesses(task))

    @cached_property
    def _by_file(self) -> dict[str, Task]:
        return {task.file: task for task in self.tasks}

    @cached_property
    def _by_number(self) -> dict[Parts, list[Task]]:
        return _grouped((task.name.parts, task) for task in self.tasks if task.name.parts)

    @cached_property
    def _below(self) -> dict[Parts, list[Task]]:
        return _grouped((task.name.parts[:n], task) for task in self.tasks for n in range(1, len(task.name.parts)))


def _grouped(pairs: Iterable[tuple[tuple[Value, ...], Task]]) -> dict[tuple[Value, ...], list[Task]]:
    found: dict[tuple[Value, ...], list[Task]] = {}
    for key, task in pairs:
        found.setdefault(key, []).append(task)
    return found


def place_of(task: Task) -> tuple[bool, Parts, str]:
    """What a board is sorted by."""
    return not task.name.parts, task.name.parts, task.file


def possible_places(file: str) -> list[tuple[bool, Parts, str]]:
    """The two sort keys that a file may have, since the digits in its name may or may not count as a number."""
    return [(False, parse_name(Path(file).stem).parts, file), (True, (), file)]


def _likenesses(task: Task) -> list[tuple[str, ...]]:
    """The keys by which a task is found again after a move, the surest first."""
    by_text = [("text", task.text)] if task.text else []
    return [("path", task.file.split("/", 2)[-1]), ("name", task.name.slug, task.text), *by_text]


def count_statuses(tasks: Iterable[Task]) -> dict[Status, int]:
    counts = Counter(task.status for task in tasks)
    return {status: counts[status] for status in STATUSES}
