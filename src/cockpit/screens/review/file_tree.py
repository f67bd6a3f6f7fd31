"""The changed files as a tree. A folder stands where its first file does, so findings still come first."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple


class TreeRow(NamedTuple):
    depth: int
    name: str
    files: Sequence[int]
    """The file's number in the diff, or those of all the files in the folder."""
    folder: str = ""
    """Its path. Empty for a file."""


def flat_rows(paths: Sequence[str]) -> list[TreeRow]:
    return [TreeRow(0, path, (number,)) for number, path in enumerate(paths)]


def tree_rows(paths: Sequence[str], closed: Collection[str]) -> list[TreeRow]:
    """Folders that hold only one folder share a row."""

    def grouped(prefix: str, numbers: Sequence[int]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for number in numbers:
            name, slash, _ = paths[number][len(prefix) :].partition("/")
            groups.setdefault(name + slash, []).append(number)
        return groups

    def rows(prefix: str, numbers: Sequence[int], depth: int) -> Iterator[TreeRow]:
        for first, own in grouped(prefix, numbers).items():
            name = first
            while name.endswith("/") and len(inner := list(grouped(prefix + name, own))) == 1 and inner[0][-1] == "/":
                name += inner[0]
            folder = prefix + name if name.endswith("/") else ""
            yield TreeRow(depth, name, own, folder)
            if folder and folder not in closed:
                yield from rows(folder, own, depth + 1)

    return list(rows("", range(len(paths)), 0))
