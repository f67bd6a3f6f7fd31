"""The three trees, as lists of rows."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import compress, count
from operator import lt
from typing import NamedTuple

from cockpit.tasks.board import Board, place_of, possible_places
from cockpit.tasks.file_names import Parts
from cockpit.tasks.filtering import Order, TaskFilter, ordered
from cockpit.tasks.task import STATUSES, Status, Task


class Tree(NamedTuple):
    """Two lists, not a list of pairs: ten thousand new objects on each change would wake the garbage collector."""

    tasks: Sequence[Task] = ()
    depths: Sequence[int] = ()
    """Only the ancestors that are in the same tree count."""
    files: list[str] | None = None
    """Each row's file, where the tasks are not in the order of their numbers."""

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
        """Where it can by bisection, since a scan of every task would be the slowest part of a key press."""
        if self.files is not None:
            return self.files.index(file) if file in self.files else None
        for place in possible_places(file) if file else ():
            index = bisect_left(self.tasks, place, key=place_of)
            if index < len(self.tasks) and self.tasks[index].file == file:
                return index
        return None

    def without(self, gone: Iterable[str], folded: Container[str]) -> "Tree":
        """This tree without the tasks that are `gone`, and without what is under the `folded` ones."""
        if self.files is not None and (leaving := set(gone)):
            return _flat([task for task in self.tasks if task.file not in leaving])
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
        return Tree(list(compress(self.tasks, kept)), list(compress(self.depths, kept)))

    def _parent_rows(self) -> Iterator[int]:
        return compress(count(), map(lt, self.depths, self.depths[1:]))


class Outline:
    """The three trees. It is made in a thread, so it also fills the board's caches that the rows will use."""

    def __init__(
        self, board: Board, query: str = "", order: Order = "number", earlier: "Outline | None" = None
    ) -> None:
        self.board, self.query, self.order = board, query, order
        self.is_whole = not query and order == "number"
        """Whether every task is listed, among its real neighbours."""
        self._by_status: dict[Status, list[Task]]
        self.filters: dict[Status, TaskFilter]
        if earlier and earlier.board is board:
            self._by_status, self.filters = earlier._by_status, earlier.filters
        else:
            self._by_status = {status: [task for task in board.tasks if task.status == status] for status in STATUSES}
            self.filters = {status: TaskFilter(tasks) for status, tasks in self._by_status.items()}
        self.trees: dict[Status, Tree] = {}
        for status, tasks in self._by_status.items():
            listed = ordered(self.filters[status].apply(query) if query else tasks, order)
            self.trees[status] = _tree(tasks) if self.is_whole else _flat(listed)
        self.totals = {status: len(tasks) for status, tasks in self._by_status.items()}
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


def _flat(listed: Sequence[Task]) -> Tree:
    return Tree(listed, [0] * len(listed), [task.file for task in listed])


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
