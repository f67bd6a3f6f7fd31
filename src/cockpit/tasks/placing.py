"""The new numbers when tasks go to a chosen place, found so that as few files as possible are renamed.

A number that holds no task of the moved tasks' status stays where it is. Every free number may be used, from 0 up.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Literal

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.tasks.board import Board, place_of
from cockpit.tasks.file_names import Parts
from cockpit.tasks.file_operations import Refusal
from cockpit.tasks.renumbering import Numbers, family_of, outermost, require_own_number
from cockpit.tasks.task import Status, Task

End = Literal["top", "bottom"]
Side = Literal["before", "after"]


class Placing:
    def __init__(self, board: Board, numbers: Numbers, files_of: Callable[[Task], int]) -> None:
        """`files_of` says how many files have a task's name."""
        self._board, self._numbers, self._files_of = board, numbers, files_of
        self._places: dict[Task, Parts] = {}

    def at_end(self, tasks: Sequence[Task], end: End) -> dict[Task, Parts]:
        """The new number of every task whose number changes. Each of `tasks` stays under its parent."""
        levels: dict[Parts, list[Task]] = {}
        for task in outermost(self._board, tasks):
            levels.setdefault(task.parts[:-1], []).append(task)
        # The deepest go first: a file that is renamed for their sake costs nothing more when its parent moves.
        for level in sorted(levels, key=len, reverse=True):
            self._insert(levels[level], level, lambda others: 0 if end == "top" else len(others))
        if not self._places:
            first, last = tr("is already the first of its level"), tr("is already the last of its level")
            raise Refusal(first if end == "top" else last, tasks[0].file)
        return self._places

    def beside(self, tasks: Sequence[Task], side: Side, anchor: Task) -> dict[Task, Parts]:
        """Like `at_end`, but they all become siblings of `anchor`."""
        moving = outermost(self._board, tasks)
        require_own_number(self._board, anchor)
        if any(anchor.parts[: len(task.parts)] == task.parts for task in moving):
            raise Refusal(tr("is among the tasks that move; choose another place"), anchor.file)
        if any(task.status != anchor.status for task in moving):
            raise CockpitError(tr("has another status than the tasks that move"), anchor.file)
        self._insert(moving, anchor.parts[:-1], lambda others: others.index(anchor.parts[-1]) + (side == "after"))
        if not self._places:
            raise Refusal(tr("is there already"), tasks[0].file)
        return self._places

    def at_number(self, tasks: Sequence[Task], number: Parts) -> dict[Task, Parts]:
        """They get `number` and the next ones. Tasks in the way shift, as far as the first free number."""
        board, level = self._board, number[:-1]
        families = {task: family_of(board, task) for task in sorted(tasks, key=place_of)}
        below = {task for family in families.values() for task in family[1:]}
        moving = [family for task, family in families.items() if task not in below]
        if level and not (parents := board.numbered(level)):
            raise CockpitError(tr("no task `{reference}` to go under", reference=board.naming.number(level)))
        if level and (parents[0] in below or parents[0] in families):
            raise Refusal(tr("is among the tasks that move; choose another place"), parents[0].file)
        others, fixed = self._families(level, moving, {task.status for task in tasks})
        if number[-1] in fixed:
            raise CockpitError(
                tr("a task of another status has the number {number}", number=board.naming.number(number))
            )
        taken = set(fixed)
        free = (last for last in count(number[-1]) if last not in taken)
        for family in moving:
            self._carry(family, family[0].parts, (*level, last := next(free)))
        for old, family in others.items():
            if number[-1] <= old <= last:
                self._carry(family, (*level, old), (*level, last := next(free)))
        if not self._places:
            raise Refusal(tr("is there already"), tasks[0].file)
        return self._places

    def _carry(self, family: list[Task], old: Parts, new: Parts) -> None:
        for task in family if new != old else ():
            self._places[task] = self._numbers.give(new + self._places.get(task, task.parts)[len(old) :])

    def _insert(self, moving: Sequence[Task], level: Parts, position: Callable[[list[int]], int]) -> None:
        """`position` gets the numbers of the other tasks of the level, and says how many of them come first."""
        families = [family_of(self._board, task) for task in moving]
        others, fixed = self._families(level, families, {task.status for task in moving})
        index = position(list(others))
        staying = [((*level, number), family) for number, family in others.items()]
        row = [*staying[:index], *((family[0].parts, family) for family in families), *staying[index:]]
        present = [parts[-1] if parts[:-1] == level else None for parts, _ in row]
        # Between ways that cost the same, the tasks that the person chose are the ones that get new numbers.
        costs = [
            sum(self._files_of(task) for task in family if task not in self._places) * (len(row) + 1)
            + (not index <= place < index + len(moving))
            for place, (_, family) in enumerate(row)
        ]
        wanted = _numbered(present, costs, fixed, lambda: self._numbers.take(level)[-1])
        for (old, family), number in zip(row, wanted, strict=True):
            self._carry(family, old, (*level, number))

    def _families(
        self, level: Parts, moving: list[list[Task]], statuses: set[Status]
    ) -> tuple[dict[int, list[Task]], list[int]]:
        """The tasks at and below each number that may change, and the numbers that may not. Both are in order."""
        leaving = {task.file for family in moving for task in family}
        families: dict[int, list[Task]] = {}
        for task in self._board.under(level):
            if task.file not in leaving:
                families.setdefault(task.parts[len(level)], []).append(task)
        shown = {number: tasks for number, tasks in families.items() if any(t.status in statuses for t in tasks)}
        return shown, [number for number in families if number not in shown]


def _numbered(present: list[int | None], costs: list[int], fixed: list[int], new: Callable[[], int]) -> list[int]:
    """Rising numbers that avoid `fixed`, and differ from `present` at the least cost. `new` gives an unused one."""
    # An entry's slack is the count of usable numbers below its own, less the entries before it. Entries can keep their
    # numbers together exactly when their slacks are not negative and never fall.
    slacks = [-1 if n is None else n - bisect_left(fixed, n) - index for index, n in enumerate(present)]
    numbers: list[int] = []
    taken = set(fixed)

    def usable(candidates: Iterator[int], amount: int) -> list[int]:
        return sorted(islice((number for number in candidates if number not in taken), amount))

    for index in _dearest_rising(slacks, costs):
        kept = present[index] or 0
        # Those in front stay close to the first kept one, which leaves room for the next move to the top.
        candidates = count(numbers[-1] + 1) if numbers else count(kept - 1, -1)
        numbers += [*usable(candidates, index - len(numbers)), kept]
    return numbers + [new() for _ in present[len(numbers) :]]


def _dearest_rising(values: list[int], costs: list[int]) -> list[int]:
    """The indexes of the subsequence with the highest total cost whose values never fall, and are not negative."""
    ends: list[int] = []
    """The last values of the best subsequences so far, in order. A higher one is kept only if it costs more."""
    best: list[tuple[int, int]] = []
    before: dict[int, int] = {}
    for index, value in enumerate(values):
        if value >= 0:
            start = stop = bisect_right(ends, value)
            total, before[index] = best[start - 1] if start else (0, -1)
            total += costs[index]
            while stop < len(best) and best[stop][0] <= total:
                stop += 1
            ends[start:stop], best[start:stop] = [value], [(total, index)]
    found = [best[-1][1] if best else -1]
    while found[-1] >= 0:
        found.append(before[found[-1]])
    return found[-2::-1]
