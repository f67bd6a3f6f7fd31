"""The project's files that `.gitignore` leaves in. It needs no git, and never enters an ignored folder."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.git.gateway import Git
from cockpit.project.find_checkout import to_top
from cockpit.project.paths import Project

# Git itself, cockpit's own files, and what editors and atomic writers leave for a moment.
_NEVER = GitIgnoreSpec.from_lines(
    [".git", "/.agent/", "*~", ".*.sw?", ".#*", r"\#*#", "4913", "*.tmp", "*.tmp.*", "*___jb_*___", ".DS_Store"]
)


class Unignored:
    """Paths are relative to the project; its root is the empty path."""

    def __init__(self, project: Project) -> None:
        self._root, self._top, self._folder = project.root, project.top, project.folder
        self._specs: dict[str, GitIgnoreSpec] = {}
        self._outer = _spec(*_outer_files(project))

    def shows(self, path: str, *, folder: bool = False) -> bool:
        """Whether it is not ignored, given that its folder is not. The nearest `.gitignore` that matches decides."""
        name = f"{path}/" if folder else path
        if _NEVER.match_file(name):
            return False
        name, above = to_top(self._folder, name), to_top(self._folder, path)
        while above:
            above = posixpath.dirname(above)
            if above not in self._specs:
                self._specs[above] = _spec(self._top / above / ".gitignore")
            if (ignored := self._specs[above].check_file(name[len(above) :].lstrip("/")).include) is not None:
                return not ignored
        return not self._outer.match_file(name)

    def hides(self, path: str) -> bool:
        """For any file: whether it is ignored, or a folder above it is."""
        folders = [folder.as_posix() for folder in PurePosixPath(path).parents[-2::-1]] if "/" in path else []
        return not (all(self.shows(folder, folder=True) for folder in folders) and self.shows(path))

    def walk(self, top: str = "") -> Iterator[tuple[str, list[str]]]:
        """Each folder, with its files. Links and other repositories are not followed."""
        pending = [top]
        while pending:
            folder, files = pending.pop(), []
            with suppress(OSError):  # it has just gone, or is not ours to read
                for entry in sorted(os.scandir(self._root / folder), key=lambda entry: entry.name):
                    path = posixpath.join(folder, entry.name)
                    if entry.is_file(follow_symlinks=False) and self.shows(path):
                        files.append(path)
                    elif entry.is_dir(follow_symlinks=False) and self.enters(path):
                        pending.append(path)
                yield folder, files

    def enters(self, folder: str) -> bool:
        return self.shows(folder, folder=True) and not os.path.lexists(self._root / folder / ".git")


def _outer_files(project: Project) -> list[Path]:
    if project.git_dir is None:
        return []
    named = ""
    with suppress(CockpitError):
        named = Git(project.root).run("config", "--path", "core.excludesFile")
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    return [project.top / named if named else usual, project.common_dir / "info" / "exclude"]


def _spec(*files: Path) -> GitIgnoreSpec:
    lines = []
    for file in files:
        with suppress(CockpitError):
            for line in read_document(file).text.split("\n"):
                with suppress(ValueError):  # git passes over a bad pattern too
                    lines += [line] if GitIgnoreSpec.from_lines([line]).patterns else []
    return GitIgnoreSpec.from_lines(lines)
