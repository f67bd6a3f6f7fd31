"""The three trees, as lists of rows."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import compress, count
from operator import lt
from typing import NamedTuple

from cockpit.tasks.board import Board, place_of, possible_places
from cockpit.tasks.file_names import Parts
from cockpit.tasks.filtering import Order, filtered, ordered
from cockpit.tasks.task import STATUSES, Status, Task


class Tree(NamedTuple):
    """Two lists, not a list of pairs: ten thousand new objects on each change would wake the garbage collector."""

    tasks: Sequence[Task] = ()
    depths: Sequence[int] = ()
    """Only the ancestors that are in the same tree count."""
    rows: dict[str, int] | None = None
    """The row of each file, where the tasks are not in the order of their numbers."""

    def has_children(self, index: int) -> bool:
        return index + 1 < len(self.depths) and self.depths[index + 1] > self.depths[index]

    def parents(self) -> set[str]:
        return {self.tasks[row].file for row in self._parent_rows()}

    def above(self, index: int) -> list[Task]:
        """The ancestors of a row, the nearest first."""
        found, depth = [], self.depths[index]
        while depth:
            index -= 1
            if self.depths[index] < depth:
                found.append(self.tasks[index])
                depth -= 1
        return found

    def index_of(self, file: str | None) -> int | None:
        """By bisection, since a scan of every task would be the slowest part of a key press."""
        if self.rows is not None:
            return self.rows.get(file or "")
        for place in possible_places(file) if file else ():
            index = bisect_left(self.tasks, place, key=place_of)
            if index < len(self.tasks) and self.tasks[index].file == file:
                return index
        return None

    def without(self, gone: Iterable[str], folded: Container[str]) -> "Tree":
        """This tree without the tasks that are `gone`, and without what is under the `folded` ones."""
        hidden = [row for row in map(self.index_of, gone) if row is not None]
        folds = [row for row in self._parent_rows() if self.tasks[row].file in folded] if folded else []
        if not (hidden or folds):
            return self
        kept, depths = [True] * len(self.tasks), self.depths
        for index in hidden:
            kept[index] = False
        for index in set(folds).difference(hidden):
            below = index + 1
            while below < len(depths) and depths[below] > depths[index]:
                kept[below], below = False, below + 1
        tasks = list(compress(self.tasks, kept))
        return Tree(tasks, list(compress(self.depths, kept))) if self.rows is None else _flat(tasks)

    def _parent_rows(self) -> Iterator[int]:
        return compress(count(), map(lt, self.depths, self.depths[1:]))


class Outline:
    """The three trees. It is made in a thread, so it also fills the board's caches that the rows will use."""

    def __init__(self, board: Board, query: str = "", order: Order = "number") -> None:
        self.board, self.query, self.order = board, query, order
        self.is_whole = not query and order == "number"
        """Whether every task is listed, among its real neighbours."""
        matching = ordered(filtered(board.tasks, query) if query else board.tasks, order)
        arrange = _tree if self.is_whole else _flat
        self.trees: dict[Status, Tree] = {
            status: arrange([task for task in matching if task.status == status]) for status in STATUSES
        }
        self.totals = board.counts() if query else {status: len(tree.tasks) for status, tree in self.trees.items()}
        for task in board.tasks[:1]:
            board.at(task.file)
            board.flags(task)
            board.progress(task)

    def moves_since(self, earlier: "Outline", known: dict[str, str]) -> dict[str, str]:
        """The new path of each task that has one. cockpit's own moves are `known`; the rest are matched by likeness."""
        board, before, claimed = self.board, earlier.board, set(known.values())
        gone = [task for task in before.absent_from(board) if task.file not in known]
        new = (task for task in board.absent_from(before) if task.file not in claimed)
        arrivals = Board(board.root, new if gone else ())
        return {task.file: found.file for task in gone if (found := arrivals.follow(task))} | known


def _flat(listed: list[Task]) -> Tree:
    return Tree(listed, [0] * len(listed), {task.file: row for row, task in enumerate(listed)})


def _tree(listed: list[Task]) -> Tree:
    depths = []
    chain: list[Parts] = []
    for task in listed:
        parts = task.name.parts
        if len(parts) < 2:
            chain.clear()
        while chain and not (len(chain[-1]) < len(parts) and parts[: len(chain[-1])] == chain[-1]):
            chain.pop()
        depths.append(len(chain))
        chain.append(parts)
    return Tree(listed, depths)
