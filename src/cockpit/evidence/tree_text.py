"""Read and search the files of a git tree."""

import os
import re
from collections.abc import Collection
from functools import cached_property, lru_cache
from itertools import count

from cockpit.base.decoding import shown_text
from cockpit.git.blobs import Blobs
from cockpit.git.gateway import SUBMODULE, Git

_READ_SINGLY = 20


class _Reader:
    """A process for each file, until so many are asked for that it pays to list the tree and read ahead."""

    def __init__(self, git: Git, tree: str) -> None:
        self._git, self._tree, self._reads = git, tree, count()

    def read(self, path: str) -> bytes | None:
        if next(self._reads) < _READ_SINGLY:
            return self._git.read(self._tree, path)
        blob = self._ids.get(os.path.normpath(path))
        return self._blobs.read(blob) if blob else None

    @cached_property
    def _ids(self) -> dict[str, str]:
        entries = self._git.entries("ls-tree", "-r", "-z", self._tree).items()
        return {path: header.split()[2] for path, header in entries if not header.startswith(SUBMODULE)}

    @cached_property
    def _blobs(self) -> Blobs:
        return Blobs(self._git, self._ids.values())


_reader = lru_cache(maxsize=4)(_Reader)


def text_of(git: Git, tree: str, path: str) -> str:
    """With `\\n` line ends. Empty if there is no such file."""
    return shown_text(_reader(git, git.tree_of(tree)).read(path) or b"").replace("\r\n", "\n")


def occurrences(git: Git, tree: str, text: str, *, as_word: bool = False) -> dict[str, int]:
    """How many lines of each file hold `text`."""
    found = _grep(git, "-czw" if as_word else "-cz", "-e", text, tree, "--")
    return {name.removeprefix(f"{tree}:"): int(count) for name, count in re.findall(r"([^\0]+)\0(\d+)\n", found)}


def words_found(git: Git, tree: str, words: Collection[str], *pathspecs: str) -> set[str]:
    found = _grep(git, "-woh", "-f", "-", tree, "--", *pathspecs, stdin=os.fsencode("\n".join(words))) if words else ""
    return set(found.split("\n"))


def lines_found(git: Git, tree: str, texts: Collection[str], *pathspecs: str) -> list[str]:
    return _grep(git, "-h", "-f", "-", tree, "--", *pathspecs, stdin=os.fsencode("\n".join(texts))).splitlines()


def files_with_words(git: Git, tree: str, words: Collection[str]) -> set[str]:
    found = _grep(git, "-wlz", "-f", "-", tree, "--", stdin=os.fsencode("\n".join(words))) if words else ""
    return {name.removeprefix(f"{tree}:") for name in found.split("\0")[:-1]}


def _grep(git: Git, *arguments: str, stdin: bytes = b"") -> str:
    return os.fsdecode(git.attempt("grep", "-IF", *arguments, stdin=stdin).stdout)
