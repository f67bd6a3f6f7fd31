"""The files that are nowhere but in a saved commit or a worktree, and that `gc` therefore keeps."""

import filecmp
import os
import re
from functools import cached_property
from pathlib import Path

from cockpit.copies.ignored_kinds import is_replaceable, with_whole_environments
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks.result_cache import ResultCache
from cockpit.git.gateway import ABSENT, SUBMODULE, Git
from cockpit.git.ignored_files import ignored_paths
from cockpit.git.saved_commits import PREFIX, Saved
from cockpit.project.paths import Project

# The run's own intermediate work. A later version of a file takes the place of these.
_DRAFT = re.compile(
    rf"{PREFIX}[^/]+/(?:[^/]+/\d+|rewritten-\d+|commits(?:-\d+)?|snapshot-\w+|base|edits|unparked|parked|left"
    r"|before-(?:commit|archive|merge|return|unpark))-\w+"
)


class OnlyCopies:
    def __init__(self, project: Project) -> None:
        self._project, self._git = project, Git(project.root)

    def in_saved(self, saved: Saved, head: str | None = None) -> list[str]:
        """Those whose content is neither on a branch nor in the checkout. `head` is what its run ended with."""
        git = self._git
        parent = git.resolve(f"{saved.commit}^")
        base = parent if parent in self._on_branches else None
        changed = git.compare(base or git.run("mktree"), saved.commit)
        files = {path: item.id for path, (_, item) in changed.items() if item.mode not in (ABSENT, SUBMODULE)}
        found = [path for path, blob in files.items() if blob not in self._on_branches]
        if head and _DRAFT.fullmatch(saved.ref):
            found = [path for path in found if git.read(head, path) is None and not self._exists(path)]
        return [path for path in found if not self._is_on_disk(saved.commit, path)]

    def ignored_in(self, worktree: Project) -> list[str]:
        """Its ignored files that were written there, but not by a tool, and that the checkout lacks."""
        root, origin = worktree.root, origin_of(worktree)
        generated, files = ResultCache(worktree).observed.generated_ignored, list[Path]()
        for path in with_whole_environments(root, ignored_paths(Git(root))):
            if not path.endswith("/"):
                files.append(root / path)
            elif not is_replaceable(root, path):
                files += [Path(folder, name) for folder, _, names in os.walk(root / path) for name in names]
        written = (file for file in files if not (origin and file.lstat().st_ctime_ns <= origin.filled_ns))
        paths = (file.relative_to(root).as_posix() for file in written if file.is_file() and not file.is_symlink())
        own = (path for path in paths if path not in generated and not is_replaceable(root, path))
        return sorted(path for path in own if not is_same_file(root / path, self._project.root / path))

    @cached_property
    def _on_branches(self) -> set[str]:
        return set(self._git.run("rev-list", "--objects", "--no-object-names", "--branches").split())

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._project.root / path)

    def _is_on_disk(self, commit: str, path: str) -> bool:
        """A file that the checkout's own begins with is no loss: it was torn, or has grown since."""
        file, saved = self._project.root / path, self._git.read(commit, path)
        return saved is not None and (file.read_bytes() if file.is_file() else b"").startswith(saved)


def is_same_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
