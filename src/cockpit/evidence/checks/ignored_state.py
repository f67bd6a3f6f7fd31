"""The ignored files of a checkout, and whether they have changed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.copies.ignored_kinds import is_cache, is_compiler_output, is_dependency, with_whole_environments
from cockpit.git.gateway import Git
from cockpit.git.ignored_files import ignored_paths
from cockpit.project.linked_worktrees import nested_worktrees

_MOST_FILES = 20_000


class IgnoredFiles:
    """As they were when it was constructed."""

    def __init__(self, root: Path, uncovered: Iterable[str] = ()) -> None:
        """`uncovered` are no longer ignored, but were when the work began, and so are in no commit."""
        self.root = root
        self._worktrees = nested_worktrees(root)
        paths = [*ignored_paths(Git(root)), *uncovered]
        self.caches = list(filter(is_cache, paths))
        listed = with_whole_environments(root, (path for path in paths if not is_cache(path)))
        self.dependencies = [path for path in listed if is_dependency(root, path)]
        others = (path for path in listed if not (is_dependency(root, path) or is_compiler_output(root, path)))
        self.files = {file: status for path in others for file, status in self._files_in(path)}
        """The other files, each with its status, up to a limit for each folder."""

    def installed(self) -> dict[str, int]:
        """Times that move when a package is installed or removed."""
        marks = [
            mark
            for path in self.dependencies
            for pattern in ("lib/*/site-packages/*.*-info", "lib/*/site-packages/*.pth", "*/package.json", "*.txt")
            for mark in (self.root / path).glob(pattern)
        ]
        return {str(mark): mark.lstat().st_mtime_ns for mark in marks}

    def _files_in(self, path: str) -> Iterator[tuple[str, os.stat_result]]:
        pending, left = [path], _MOST_FILES
        while pending and left:
            name, left = pending.pop(), left - 1
            with suppress(OSError):  # gone since it was listed, or not ours to read
                if not name.endswith("/"):
                    yield name, (self.root / name).lstat()
                    continue
                if name in self._worktrees:
                    continue
                entries = sorted(os.scandir(self.root / name), key=lambda entry: entry.name)
                inside = (name + entry.name + ("/" if entry.is_dir(follow_symlinks=False) else "") for entry in entries)
                pending += [
                    item
                    for item in inside
                    if not item.endswith("/") or not (is_cache(item) or is_dependency(self.root, item))
                ]
