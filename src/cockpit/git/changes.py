"""The difference between two trees, file by file."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from cockpit.base.decoding import source_text
from cockpit.git.blobs import Blobs
from cockpit.git.gateway import ABSENT, SUBMODULE, Git, TreeItem, items_in
from cockpit.git.hunks import PatchHunk, parse_hunks, patch_text, split_by_file, with_paths

_MANY_FILES = 20
_BLOB_IDS = re.compile(rb"^index (\w+)\.\.(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class FileVersion:
    """One side of a changed file."""

    change: "Change" = field(compare=False, repr=False)
    path: str
    mode: str
    blob: str

    @cached_property
    def text(self) -> str | None:
        """With `\\n` line ends. None for a binary or huge file, or a submodule."""
        if self.mode == SUBMODULE:
            return None
        text = source_text(self.change.blobs.read(self.blob))
        return text and text.replace("\r\n", "\n")


@dataclass(frozen=True)
class FileChange:
    """`old` is None for an added file and `new` for a deleted one; their paths differ after a rename."""

    old: FileVersion | None
    new: FileVersion | None

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(side.path for side in (self.old, self.new) if side))

    @property
    def path(self) -> str:
        return self.paths[-1]

    @property
    def added_lines(self) -> frozenset[int]:
        """Numbers, in the new text, of the lines that the change wrote."""
        return self._touched[1]

    @property
    def added_text(self) -> list[tuple[int, str]]:
        """Those lines, each with its number."""
        lines = (self.new.text or "").split("\n") if self.new else []
        return [(number, text) for number, text in enumerate(lines, 1) if number in self.added_lines]

    @property
    def removed_lines(self) -> frozenset[int]:
        """Numbers, in the old text, of the lines that the change took out."""
        return self._touched[0]

    @cached_property
    def _touched(self) -> tuple[frozenset[int], frozenset[int]]:
        old, new = self.old, self.new
        if not (old and new and old.text is not None and new.text is not None):
            return _all_lines(old), _all_lines(new)
        hunks = new.change.hunks_between(old.blob, new.blob)
        return frozenset(n for hunk in hunks for n in hunk.old), frozenset(n for hunk in hunks for n in hunk.new)


@dataclass(frozen=True)
class Change:
    git: Git
    base: str
    tree: str

    @cached_property
    def files(self) -> list[FileChange]:
        compared = self.git.compare(self.base, self.tree).items()
        files = [FileChange(self._version(path, old), self._version(path, new)) for path, (old, new) in compared]
        may_be_renamed = any(file.old is None for file in files) and any(file.new is None for file in files)
        return list(self._with_renames()) if may_be_renamed else files

    @property
    def paths(self) -> list[str]:
        """Every path touched, both ends of a rename included."""
        return list(dict.fromkeys(path for file in self.files for path in file.paths))

    def patch(self, *paths: str) -> str:
        command = ("--literal-pathspecs", "diff-tree", "-r", "-p", "--find-renames")
        patch = self.git.raw(*command, self.base, self.tree, "--", *paths)
        return patch_text(with_paths(patch, self.git.from_top) if self.git.folder else patch)

    @cached_property
    def blobs(self) -> Blobs:
        items = (item for pair in self.git.compare(self.base, self.tree).values() for item in pair)
        return Blobs(self.git, (item.id for item in items if item.mode not in (ABSENT, SUBMODULE)))

    def hunks_between(self, old: str, new: str) -> list[PatchHunk]:
        """Of two blobs, with no context."""
        if old == new:
            return []
        return self._all_hunks.get((old, new)) or _hunks(self.git.raw("diff", "--text", "-U0", old, new))

    @cached_property
    def _all_hunks(self) -> dict[tuple[str, str], list[PatchHunk]]:
        """One process for a large change. It leaves out the files that git calls binary."""
        if len(self.files) < _MANY_FILES:
            return {}
        options = ("-r", "-U0", "--full-index", "--find-renames", "--diff-filter=MR")
        patches = split_by_file(self.git.raw("diff-tree", *options, self.base, self.tree))
        named = ((_BLOB_IDS.search(patch), patch) for patch in patches)
        return {(ids[1].decode(), ids[2].decode()): _hunks(patch) for ids, patch in named if ids}

    def _with_renames(self) -> Iterator[FileChange]:
        trees = [self.base, self.tree]
        listed = self.git.about(trees, "diff-tree", "-r", "-z", "--find-renames", *trees)
        fields = filter(None, os.fsdecode(listed).split("\0"))
        for header in fields:
            (old, new), old_path = items_in(header), self.git.from_top(next(fields))
            new_path = self.git.from_top(next(fields)) if header.split()[-1].startswith("R") else old_path
            yield FileChange(self._version(old_path, old), self._version(new_path, new))

    def _version(self, path: str, item: TreeItem) -> FileVersion | None:
        return None if item.mode == ABSENT else FileVersion(self, path, *item)


def _hunks(patch: bytes) -> list[PatchHunk]:
    return parse_hunks(os.fsdecode(patch))


def _all_lines(version: FileVersion | None) -> frozenset[int]:
    text = version.text if version else None
    return frozenset(range(1, text.removesuffix("\n").count("\n") + 2)) if text else frozenset()
