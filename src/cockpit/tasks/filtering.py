"""Choose tasks with fzf's search syntax, and order them."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from cockpit.tasks.labels import rank_of
from cockpit.tasks.task import Task, comparable

Order = Literal["number", "priority", "tag"]
ORDERS: tuple[Order, ...] = ("number", "priority", "tag")

_Distances = dict[int, int]
"""The index of each task that matches, with how far it is from an exact match in its row."""

_TERM = re.compile(r"(?:\\ |\S)+")
_FIELD = re.compile(r"(?:(?P<tag>#|tags?:|标签:)|p:|priority:|优先级:)(?P<value>.*)")
_TYPED_IN_CHINESE = str.maketrans("‘’", "''")


class TaskFilter:
    """Keep one while a query is typed: the lists that it searches are made once."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = tasks

    def apply(self, query: str) -> list[Task]:
        """The best matches first, and equal ones in the order given."""
        found: _Distances = dict.fromkeys(range(len(self._tasks)), 0)
        for position, (first, *alternatives) in enumerate(_groups(query)):
            best = self._matches(first, found)
            for term in alternatives:
                more = self._matches(term, found)
                best |= {index: far for index, far in more.items() if far < best.get(index, far + 1)}
            found = {index: found[index] + far for index, far in best.items()} if position else best
        return [self._tasks[index] for index in sorted(sorted(found), key=found.__getitem__)]

    def prepare(self) -> None:
        """Make the lists now, so that the first query is as quick as the others."""
        self._exact_matches("", {})

    @cached_property
    def _rows(self) -> list[str]:
        return [task.searchable_row for task in self._tasks]

    @cached_property
    def _texts(self) -> list[str]:
        return [task.searchable for task in self._tasks]

    def _matches(self, term: str, among: _Distances) -> _Distances:
        if term.startswith("!"):  # as in fzf, what is left out is matched exactly
            return dict.fromkeys(among.keys() - self._exact_matches(term[1:], among).keys(), 0)
        found, rows = self._exact_matches(term, among), self._rows
        if len(term) > 1 and not (_row_test(term) or term.startswith("'")):
            letters = [re.escape(letter) for letter in term]
            search = re.compile(letters[0] + "".join(f"[^{letter}\\n]*{letter}" for letter in letters[1:])).search
            loose = among.keys() - found.keys()
            found |= {index: 2 + len(match[0]) - len(term) for index in loose if (match := search(rows[index]))}
        return found

    def _exact_matches(self, term: str, among: _Distances) -> _Distances:
        rows, texts = self._rows, self._texts
        if test := _row_test(term):
            return {index: 0 for index in among if test(rows[index], self._tasks[index])}
        word = term.strip("'") if term.startswith("'") else term
        found = {index: 0 for index in among if word in rows[index]}
        return found | {index: 1 for index in among.keys() - found.keys() if word in texts[index]}


def ordered(tasks: Sequence[Task], order: Order) -> Sequence[Task]:
    """Equal ones stay as they are. Those with no priority, or no tag, come last."""
    if order == "priority":
        return sorted(tasks, key=lambda task: float("inf") if task.labels.rank is None else task.labels.rank)
    if order == "tag":
        return sorted(tasks, key=lambda task: (not task.labels.tags, "".join(task.labels.tags[:1]).casefold()))
    return tasks


def _groups(query: str) -> list[list[str]]:
    """Every group must match, by any of its terms. A term that is only begun, such as `!`, is left out."""
    groups: list[list[str]] = []
    joins = False
    for term in _TERM.findall(comparable(query.translate(_TYPED_IN_CHINESE))):
        if term != "|" and term.strip("!'^$"):
            groups.append([*(groups.pop() if joins and groups else ()), term.replace("\\ ", " ")])
        joins = term == "|"
    return groups


def _row_test(term: str) -> Callable[[str, Task], bool] | None:
    """For a term that is about a tag, the priority or an end of the title."""
    if field := _FIELD.fullmatch(term):
        value, rank = field["value"], rank_of(field["value"])
        if field["tag"] == "#" and value.isdigit():
            return None  # `#42` is an issue that the text mentions
        if field["tag"]:
            tag = "\n#" + value.replace("$", "\n")
            return lambda row, task: tag in row
        if rank is not None:
            return lambda row, task: task.labels.rank == rank
        return lambda row, task: bool(task.labels.priority) and task.labels.priority.casefold().startswith(value)
    word = term.removeprefix("^").removesuffix("$") + "\n" * term.endswith("$")
    if term.startswith("^"):
        return lambda row, task: row.startswith(word) or task.name.number.startswith(word)
    if term.endswith("$"):
        return lambda row, task: row.startswith(word, row.index("\n") + 1 - len(word))
    return None
