"""What differs from HEAD, for a pane beside an agent that has no hooks. Reading it writes and runs nothing."""

from pathlib import Path
from typing import NamedTuple

from cockpit.git.read_only import ReadOnlyGit
from cockpit.project.paths import Project
from cockpit.turns.model import ChangedFile
from cockpit.turns.recording import changed_files

_WATCHED_FOLDERS = 1000


class Uncommitted(NamedTuple):
    files: list[ChangedFile]
    too_large: list[str]
    is_verified: bool
    """The files are still those that were last verified."""
    folders: list[Path]
    """To watch: those of the changed files first, and then the shallowest."""
    is_watched_whole: bool


class UncommittedReader:
    def __init__(self, project: Project) -> None:
        self._project, self._reader = project, ReadOnlyGit(project)

    def read(self, verified_tree: str | None) -> Uncommitted:
        reader, root = self._reader, self._project.root
        git, disk = reader.git, reader.disk(skips_bulk=True)
        files = changed_files(git, git.head() or reader.empty_tree, disk.tree)
        is_verified = verified_tree == disk.tree
        if verified_tree and disk.too_large and git.resolve(verified_tree, "tree"):
            left_out = tuple(f"{path.rstrip('/')}/" for path in disk.too_large)
            is_verified = all(f"{path}/".startswith(left_out) for path in git.compare(verified_tree, disk.tree))
        # A new folder is listed even while it is empty, or its first file would go unseen.
        new = git.fields("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        known = sorted(git.fields("ls-tree", "-r", "-d", "-z", "--name-only", disk.tree), key=lambda n: n.count("/"))
        changed = (path.rpartition("/")[0] for path in (*(file.path for file in files), *new))
        names = list(dict.fromkeys(["", *changed, *known]))
        folders = [self._project.require_git(), *(root / name for name in names[:_WATCHED_FOLDERS])]
        return Uncommitted(files, list(disk.too_large), is_verified, folders, len(names) <= _WATCHED_FOLDERS)

    def close(self) -> None:
        self._reader.close()
