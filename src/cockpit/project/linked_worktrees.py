"""Where a repository's linked worktrees are on disk, also after a move that git has not been told of."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cockpit.project.paths import Project


def nested_worktrees(root: Path) -> set[str]:
    """Those inside the checkout, each from `root` and ending in `/`. Agents keep theirs there, and they are no work."""
    project = Project.find(root)
    if project.git_dir is None:
        return set()
    found = (find_worktree(git_dir, [project.top]) for git_dir in project.common_dir.glob("worktrees/*"))
    return {f"{os.path.relpath(folder, root)}/" for folder in found if folder and project.top in folder.parents}


def find_worktree(git_dir: Path, homes: Iterable[Path]) -> Path | None:
    """The worktree of `git_dir`: where git has it, or else under one of `homes`, by the end of its old path."""
    if not (recorded := recorded_folder(git_dir)):
        return None
    tails = [recorded.parts[start:] for start in range(1, len(recorded.parts) + 1)]
    for folder in (recorded, *(home.joinpath(*tail) for home in homes for tail in tails)):
        # A folder that leads to another repository is that one's: this repository may be a copy of it.
        named = named_git_dir(folder)
        if named and (named == git_dir or (named.parts[-2:] == git_dir.parts[-2:] and not named.exists())):
            return folder
    return None


def recorded_folder(git_dir: Path) -> Path | None:
    """Where git believes the worktree to be."""
    named = _path_in(git_dir / "gitdir")
    return named and named.parent


def named_git_dir(folder: Path) -> Path | None:
    """Where the worktree believes its git folder to be."""
    return _path_in(folder / ".git")


def _path_in(file: Path) -> Path | None:
    with suppress(OSError, ValueError):
        if text := os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip():
            return Path(os.path.realpath(file.parent / text))
    return None
