"""Task numbers: the next free one, and the new ones when tasks move in the tree. It touches no task file."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import TODO_DIR, Project
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import USUAL_PREFIXES, Parts, parse_name
from cockpit.tasks.file_operations import Refusal
from cockpit.tasks.task import Task

MAX_DEPTH = 40
REVIEWS_DIR = f"{TODO_DIR}/reviews"
Direction = Literal["up", "down", "indent", "outdent"]


class _Used(NamedTuple):
    highest: list[tuple[int, ...]]
    """The highest number that was given under each parent."""


class Numbers:
    """A number that a task has had is never given to a new one, even after its file is deleted."""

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
        return self.give((*parent, self._highest.get(parent, 0) + 1))

    def give(self, parts: Parts) -> Parts:
        if len(parts) > MAX_DEPTH:
            raise CockpitError(tr("nested deeper than {limit} levels", limit=MAX_DEPTH))
        self.use(parts)
        return parts

    def save(self) -> None:
        if self._highest != self._saved:
            write_record(self._path, _Used([(*parent, last) for parent, last in self._highest.items()]))


def arrange(board: Board, numbers: Numbers, tasks: Sequence[Task], direction: Direction) -> dict[Task, Parts]:
    """The new number of every task whose number changes. Children go with their parent, whatever their status."""
    tops = outermost(board, tasks)
    tree = _Tree(board, numbers)
    act = {"up": tree.up, "down": tree.down, "indent": tree.indent, "outdent": tree.outdent}[direction]
    # The one in front goes first, so that tasks that move together keep their order.
    for task in reversed(tops) if direction in ("down", "outdent") else tops:
        act(task)
    return {task: parts for task, parts in zip(board.tasks, tree.places, strict=True) if parts != task.parts}


def outermost(board: Board, tasks: Sequence[Task]) -> list[Task]:
    """Those that are not below another of them, in order. Each must have a number of its own."""
    for task in tasks:
        require_own_number(board, task)
    chosen = {task.parts for task in tasks}
    tops = (task for task in tasks if not any(task.parts[:depth] in chosen for depth in range(len(task.parts))))
    return sorted(tops, key=lambda task: task.parts)


def family_of(board: Board, task: Task) -> list[Task]:
    """The task and those below it. Whose children they are is known only if the number is the task's alone."""
    return [task, *(board.descendants(task) if len(board.numbered(task.parts)) == 1 else ())]


def require_own_number(board: Board, task: Task) -> None:
    if len(board.numbered(task.parts)) != 1:
        raise CockpitError(tr("has no number of its own; `cockpit todo renumber` gives it one"), task.file)


class _Tree:
    def __init__(self, board: Board, numbers: Numbers) -> None:
        self.board = board
        self.numbers = numbers
        self.places = [task.parts for task in board.tasks]
        self.index = {task.file: index for index, task in enumerate(board.tasks)}

    def up(self, task: Task) -> None:
        here, there = self._place(task), self._neighbour(task, -1, tr("is already the first of its level"))
        self._carry({here: there, there: here})

    def down(self, task: Task) -> None:
        here, there = self._place(task), self._neighbour(task, 1, tr("is already the last of its level"))
        self._carry({here: there, there: here})

    def indent(self, task: Task) -> None:
        """Make it the last child of the task above."""
        parent = self._neighbour(task, -1, tr("has no task above it to go under"))
        self._carry({self._place(task): self.numbers.take(parent)})

    def outdent(self, task: Task) -> None:
        """Put it just after its parent. The later tasks of its status shift, as far as the first free number."""
        here = self._place(task)
        if len(here) == 1:
            raise Refusal(tr("is already at the top level"), task.file)
        level, last = here[:-2], here[-2]
        taken = {place[: len(level) + 1] for place in self.places}
        movable = self._siblings(level, task)
        targets: dict[Parts, Parts] = {}
        moving: Parts | None = here
        while moving:
            place = (*level, last := last + 1)
            if place in movable or place not in taken:
                targets[moving] = place
                moving = place if place in movable else None
        self._carry(targets)

    def _place(self, task: Task) -> Parts:
        return self.places[self.index[task.file]]

    def _siblings(self, level: Parts, task: Task) -> dict[Parts, Task]:
        """The tasks of that level that have the status of `task`, which are those that the person sees beside it."""
        pairs = zip(self.places, self.board.tasks, strict=True)
        return {place: other for place, other in pairs if place and place[:-1] == level and other.status == task.status}

    def _neighbour(self, task: Task, step: int, refusal: str) -> Parts:
        here = self._place(task)
        siblings = self._siblings(here[:-1], task)
        order = sorted(siblings)
        index = order.index(here) + step
        if not 0 <= index < len(order):
            raise Refusal(refusal, task.file)
        require_own_number(self.board, siblings[order[index]])
        return order[index]

    def _carry(self, targets: dict[Parts, Parts]) -> None:
        """Give each number in `targets` its new one, and take along what is below it."""
        depths = {len(source) for source in targets}
        for index, place in enumerate(self.places):
            for depth in depths:
                if len(place) >= depth and (target := targets.get(place[:depth])):
                    self.places[index] = self.numbers.give(target + place[depth:])
