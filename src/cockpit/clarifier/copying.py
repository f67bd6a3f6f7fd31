"""The disposable copy in which the agent gathers its facts."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.evidence.checks.ignored import is_cache, is_cargo_output, is_dependency
from cockpit.evidence.checks.replica import replica_of
from cockpit.text.messages import tr
from cockpit.workspace.project import Project
from cockpit.workspace.trees import Trees

MAX_FILES = 100_000
MAX_GIGABYTES = 2


@contextmanager
def disposable_copy(project: Project) -> Iterator[Path]:
    if project.git_dir:
        trees = Trees(project)
        disk = trees.snapshot()
        with replica_of(trees, disk, disk) as replica:
            yield replica.root
        return
    files, dependencies = _survey(project)
    with tempfile.TemporaryDirectory(prefix="cockpit-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder).resolve() / (project.root.name or "project")
        copy.mkdir()
        for name in (*files, *dependencies):
            with suppress(OSError):  # a socket, or a file that has just gone
                _bring(project.root, copy, name, linked=name in dependencies)
        yield copy


def _survey(project: Project) -> tuple[list[str], set[str]]:
    """The files to copy, and the folders of installed packages, which are too big for that."""
    root, files, dependencies, size, pending = project.root, [], set(), 0, [""]
    while pending:
        folder = pending.pop()
        with suppress(OSError):  # not ours to read
            for entry in list(os.scandir(root / folder)):
                name = folder + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    files.append(name)
                    size += entry.stat(follow_symlinks=False).st_size
                elif is_dependency(root, name):
                    dependencies.add(name)
                elif not (is_cache(f"{name}/") or is_cargo_output(root, name) or root / name == project.state_dir):
                    pending.append(f"{name}/")
        if len(files) > MAX_FILES or size > MAX_GIGABYTES << 30:
            message = tr(
                "too big to copy (over {files} files or {size} GB); run `git init` and ignore the bulk",
                files=MAX_FILES,
                size=MAX_GIGABYTES,
            )
            raise CockpitError(message, root)
    return files, dependencies


def _bring(root: Path, copy: Path, name: str, *, linked: bool) -> None:
    source, target = root / name, copy / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if linked:
        target.symlink_to(source)
    elif source.is_symlink():
        # A write through the link must not reach the project.
        real = Path(os.path.realpath(source))
        target.symlink_to(copy / real.relative_to(root) if real.is_relative_to(root) else real)
    elif source.is_file():
        shutil.copy2(source, target)
