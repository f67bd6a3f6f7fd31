"""What stands where cockpit would write a file of its own. git would replace it without a word."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from cockpit.git.gateway import Git
from cockpit.project.paths import Project

_FOLDER, _FILES = ("040000",), ("100644", "100755")


def obstacles(project: Project, tree: str, paths: Iterable[str]) -> dict[str, str]:
    """For each path that cannot be written, what is in its way, in `tree` or on disk. Links are followed.

    That is a file, a link or a repository in place of one of its folders, or anything but a file in its own place.
    """
    real = {path: project.behind_links(path) for path in paths}
    modes = _modes(Git(project.root), tree, {place for path in real.values() if path for place in _places(path)})
    found = {}
    for path, inside in real.items():
        places = _places(inside or path)
        for place in places:
            is_last, file = place == places[-1], project.root / place
            is_taken = bool(inside) and place in modes and modes[place] not in (_FILES if is_last else _FOLDER)
            is_repository = bool(inside) and (file / ".git").exists()
            if is_taken or is_repository or _is_of_another_kind(file, is_folder=not is_last):
                found[path] = place
                break
    return found


def _places(path: str) -> list[str]:
    """Its folders from the top, and then itself."""
    return [*(str(each) for each in reversed(PurePosixPath(path).parents[:-1]) if each.name != ".."), path]


def _modes(git: Git, tree: str, places: set[str]) -> dict[str, str]:
    listed = git.fields("--literal-pathspecs", "ls-tree", "-t", "-z", tree, "--", *sorted(places)) if places else []
    return {entry.partition("\t")[2]: entry.split()[0] for entry in listed}


def _is_of_another_kind(file: Path, *, is_folder: bool) -> bool:
    return os.path.lexists(os.path.realpath(file)) and not (file.is_dir() if is_folder else file.is_file())
