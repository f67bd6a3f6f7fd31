"""The parsed code of a tree's files, whether or not a change touched them."""

import os
from collections.abc import Collection
from functools import cached_property
from posixpath import dirname, splitext
from threading import Lock

from cockpit.git.blobs import Blobs
from cockpit.git.gateway import LINK, SUBMODULE, Git
from cockpit.languages import mutator_for
from cockpit.languages.common.mutator import Mutator
from cockpit.languages.common.parsed_file import ParsedFile

_MOST_BYTES = 2_000_000


class TreeCode:
    """Each file is parsed once, whichever thread asks."""

    def __init__(self, git: Git, tree: str) -> None:
        self._git, self._tree = git, tree
        self._parsed: dict[str, Mutator | None] = {}
        self._parsing = Lock()

    def mutators(self, paths: Collection[str], most_bytes: int = _MOST_BYTES) -> dict[str, Mutator | None]:
        """Of those paths that are files. None at all if they are larger than `most_bytes` together."""
        with self._parsing:
            files = {path: self._files[path] for path in paths if path in self._files}
            if sum(size for _, size in files.values()) > most_bytes:
                return {}
            due = {path: blob for path, (blob, _) in files.items() if path not in self._parsed}
            reader = Blobs(self._git, due.values())
            self._parsed |= {path: mutator_from(path, reader.read(blob)) for path, blob in due.items()}
            return {path: self._parsed[path] for path in files}

    def beside(self, path: str) -> list[ParsedFile]:
        """The files of its folder that have its suffix. None at all if one of them cannot be read."""
        place = dirname(path), splitext(path)[1]
        found = self.mutators([each for each in self._files if (dirname(each), splitext(each)[1]) == place]).values()
        return [each.source for each in found if each] if all(found) else []

    @cached_property
    def _files(self) -> dict[str, tuple[str, int]]:
        """By path: the blob and its size."""
        listed = os.fsdecode(self._git.raw("ls-tree", "-r", "-l", "-z", self._tree)).split("\0")
        entries = ((path, head.split()) for head, _, path in (entry.partition("\t") for entry in listed if entry))
        return {path: (blob, int(size)) for path, (mode, _, blob, size) in entries if mode not in (LINK, SUBMODULE)}


def mutator_from(path: str, data: bytes) -> Mutator | None:
    """Its text gives the file's own bytes back, whatever the encoding and the line ends."""
    mutator = mutator_for(path, data.decode(errors="surrogateescape"))
    return mutator if mutator and not mutator.source.root.is_broken else None
