"""Where a rule holds: whole path segments, or globs."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache

_WILD = re.compile(r"[*?\[]")
_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MOST_CHOICES = 12


def tidy_path(path: str) -> str:
    """As git names it; the whole project is the empty path."""
    path = posixpath.normpath(path.strip().replace("\\", "/")).strip("/")
    return "" if path == "." else path


def alternatives(entry: str) -> list[str]:
    """`*.{ts,tsx}` is two globs."""
    choice = _CHOICE.search(entry)
    if choice is None or entry.count(",") > _MOST_CHOICES:
        return [entry]
    parts = (entry[: choice.start()] + part.strip() + entry[choice.end() :] for part in choice[1].split(","))
    return [each for part in parts for each in alternatives(part)]


@cache
def stem(entry: str) -> tuple[str, ...]:
    """The segments before the first wildcard."""
    wild = _WILD.search(entry)
    fixed = entry[: wild.start()].rpartition("/")[0] if wild else entry
    return tuple(fixed.split("/")) if fixed else ()


def covers(entry: str, path: str) -> bool:
    # As it is written first: `app/[id]` is a folder too.
    if path == entry or path.startswith(f"{entry}/"):
        return True
    if not _WILD.search(entry):
        return False
    return _matches(entry.split("/") if "/" in entry else ["**", entry], path.split("/"))


def within(scope: Sequence[str], path: str) -> bool:
    return not scope or any(covers(entry, path) for entry in scope)


def closeness(scope: Sequence[str], paths: Iterable[str]) -> int | None:
    """0 for the whole project, more the deeper the entry that fits, and None for a scope elsewhere."""
    if not scope:
        return 0
    depths = (
        1 + sum(not _WILD.search(segment) for segment in entry.split("/"))
        for path in paths
        for entry in scope
        if covers(entry, path) or entry.startswith(f"{path}/")  # a folder counts for the scopes inside it
    )
    return max(depths, default=None)


def overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether some file could be in both."""
    return not one or not other or any(_meet(left, right) for left in one for right in other)


def common_folder(paths: Iterable[str]) -> str:
    folders = [posixpath.dirname(path) for path in paths]
    return posixpath.commonpath(folders) if folders else ""


def _meet(left: str, right: str) -> bool:
    if any(a != b for a, b in zip(stem(left), stem(right), strict=False)):
        return False
    suffixes = {posixpath.splitext(entry)[1] for entry in (left, right)}
    return len({suffix for suffix in suffixes if suffix and not _WILD.search(suffix)}) < 2


def _matches(wanted: list[str], segments: list[str]) -> bool:
    """Whether the glob fits the path, or a folder above it."""
    reached = {0}
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(segments) + 1))
        else:
            left = (at for at in reached if at < len(segments))
            reached = {at + 1 for at in left if segments[at] == part or fnmatchcase(segments[at], part)}
        if not reached:
            return False
    return True
