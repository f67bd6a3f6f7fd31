"""Read many objects with few processes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from cockpit.git.gateway import Git

_AT_ONCE = 200
_LARGEST_READ_AHEAD = 64 << 10


class Blobs:
    """Blobs that are read roughly in the order of `ids`. Asking for one fetches its small neighbours too."""

    def __init__(self, git: Git, ids: Iterable[str]) -> None:
        self.git, self._ids = git, list(dict.fromkeys(ids))
        self._starts = {blob: index - index % _AT_ONCE for index, blob in enumerate(self._ids)}
        self._fetched = lru_cache(maxsize=16)(self._fetch)

    def read(self, blob: str) -> bytes:
        data = self._fetched(self._starts[blob]).get(blob)
        return self.git.raw("cat-file", "blob", blob) if data is None else data

    def _fetch(self, start: int) -> dict[str, bytes]:
        ids = self._ids[start : start + _AT_ONCE]
        if len(ids) <= 2:  # it takes two processes
            return {}
        listed = self.git.run("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=_lines(ids))
        sizes = (line.split() for line in listed.split("\n"))
        small = [blob for blob, size in sizes if size.isdigit() and int(size) <= _LARGEST_READ_AHEAD]
        return dict(contents(self.git, small))


def contents(git: Git, ids: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Of those that are no trees."""
    for start in range(0, len(ids), _AT_ONCE):
        data, position = git.raw("cat-file", "--batch", stdin=_lines(ids[start : start + _AT_ONCE])), 0
        while position < len(data):
            body = data.index(b"\n", position) + 1
            name, kind, size = data[position:body].decode().split()
            position = body + int(size) + 1
            if kind != "tree":
                yield name, data[body : position - 1]


def _lines(ids: Sequence[str]) -> bytes:
    return "".join(f"{each}\n" for each in ids).encode()
