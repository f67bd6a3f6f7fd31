"""Choose tasks with fzf's search syntax, and order them."""

import re
from collections.abc import Callable, Sequence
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


def filtered(tasks: Sequence[Task], query: str) -> list[Task]:
    """The best matches first, and equal ones in the order given."""
    found: _Distances = dict.fromkeys(range(len(tasks)), 0)
    for alternatives in _groups(query):
        best: _Distances = {}
        for term in alternatives:
            matches = _matches(term, tasks, list(found))
            best = matches | {index: far for index, far in best.items() if far <= matches.get(index, far)}
        found = {index: total + best[index] for index, total in found.items() if index in best}
    return [tasks[index] for index in sorted(found, key=found.__getitem__)]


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


def _matches(term: str, tasks: Sequence[Task], among: list[int]) -> _Distances:
    if term.startswith("!"):
        # As in fzf, what is left out is matched exactly.
        unwanted = _exact_matches(term[1:], tasks, among)
        return {index: 0 for index in among if index not in unwanted}
    found = _exact_matches(term, tasks, among)
    if len(term) == 1 or _row_test(term) or term.startswith("'"):
        return found
    letters = [re.escape(letter) for letter in term]
    search = re.compile(letters[0] + "".join(f"[^{letter}\\n]*{letter}" for letter in letters[1:])).search
    loose = ((index, search(tasks[index].searchable_row)) for index in among if index not in found)
    return found | {index: 2 + len(match[0]) - len(term) for index, match in loose if match}


def _exact_matches(term: str, tasks: Sequence[Task], among: list[int]) -> _Distances:
    if test := _row_test(term):
        return {index: 0 for index in among if test(tasks[index])}
    word = term.strip("'") if term.startswith("'") else term
    in_row = {index: 0 for index in among if word in tasks[index].searchable_row}
    return in_row | {index: 1 for index in among if index not in in_row and word in tasks[index].searchable}


def _row_test(term: str) -> Callable[[Task], bool] | None:
    """For a term that is about a tag, the priority or an end of the title."""
    if field := _FIELD.fullmatch(term):
        value, rank = field["value"], rank_of(field["value"])
        if field["tag"] == "#" and value.isdigit():
            return None  # `#42` is an issue that the text mentions
        if field["tag"]:
            tag = "\n#" + value.replace("$", "\n")
            return lambda task: tag in task.searchable_row
        if rank is not None:
            return lambda task: task.labels.rank == rank
        return lambda task: bool(task.labels.priority) and task.labels.priority.casefold().startswith(value)
    word = term.removeprefix("^").removesuffix("$") + "\n" * term.endswith("$")
    if term.startswith("^"):
        return lambda task: task.searchable_row.startswith(word) or task.name.number.startswith(word)
    if term.endswith("$"):
        return lambda task: task.searchable_row.startswith(word, task.searchable_row.index("\n") + 1 - len(word))
    return None
