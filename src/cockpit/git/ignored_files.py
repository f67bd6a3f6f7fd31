"""The files that git ignores, and those that it ignored when the work began, which stay private."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cockpit.base.side_files import read_cache, write_record
from cockpit.git.gateway import ABSENT, LINK, Git, nul_joined
from cockpit.git.private_index import private_index
from cockpit.project.paths import HARNESS_DIR, Project

_last_listed: dict[Path, tuple[str, ...]] = {}


class _Start(NamedTuple):
    commit: str | None = None
    """The last commit that no agent made unchecked. None with no run open."""
    ignored: frozenset[str] = frozenset()


def ignored_paths(git: Git) -> list[str]:
    """A folder that is ignored whole is one path, which ends in `/`."""
    listed = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    # git also lists a folder that merely holds nothing but ignored files, and then those files.
    folders_with_entries = {path.rstrip("/").rpartition("/")[0] + "/" for path in listed}
    paths = [path for path in listed if path not in folders_with_entries and not path.startswith(f"{HARNESS_DIR}/")]
    _last_listed[git.root] = tuple(paths)
    return paths


def last_ignored(project: Project) -> tuple[str, ...]:
    """The paths that this process last found ignored, and those ignored at the start. It saves listing them again."""
    if project.root not in _last_listed:
        ignored_paths(Git(project.root))
    return (*_last_listed[project.root], *_start(project).ignored)


def begin_work(project: Project, commit: str, ignored: Iterable[str] = ()) -> None:
    """Record `commit` as the trusted one, and add `ignored` to the paths that no snapshot may hold."""
    known = _start(project)
    if (start := _Start(commit, known.ignored.union(ignored))) != known:
        write_record(_file(project), start, durable=False)


def end_work(project: Project, uncovered: Collection[str]) -> None:
    """The `uncovered` files, which git no longer ignores, stay out of snapshots until the person adds them."""
    if uncovered:
        write_record(_file(project), _Start(None, frozenset(uncovered)), durable=False)
    else:
        _file(project).unlink(missing_ok=True)


def trusted_commit(project: Project) -> str | None:
    """HEAD, except during a run, when HEAD may be an unchecked commit of the agent's."""
    return _start(project).commit or Git(project.root).head()


def were_ignored(project: Project, paths: Iterable[str]) -> list[str]:
    ignored = _start(project).ignored
    return [path for path in paths if ignored and _is_under(path, ignored)]


def uncovered_in(project: Project, tree: str, base: str) -> list[str]:
    """The files that `tree` adds to the trusted commit `base`, though they were ignored there.

    In a worktree, also the links that cockpit turned to private copies.
    """
    git = Git(project.root)
    changed = git.compare(base, tree)
    added = [path for path, (old, _) in changed.items() if old.mode == ABSENT]
    found = were_ignored(project, added)
    if (start := _start(project)).commit:
        links = (path for path, (old, new) in changed.items() if old.mode == new.mode == LINK)
        return [*found, *(path for path in links if path in start.ignored)]
    if added and any(PurePosixPath(path).name == ".gitignore" for path in changed):
        found += _ignored_by(project, base, added)
    return sorted(set(found) - set(git.fields("ls-files", "-z"))) if found else []


def _ignored_by(project: Project, commit: str, paths: list[str]) -> list[str]:
    rules = [path for path in Git(project.root).files(commit) if PurePosixPath(path).name == ".gitignore"]
    with private_index(project) as index:
        folder = index.path.with_name("rules")
        folder.mkdir()
        index.run("read-tree", commit)
        index.run("checkout-index", "-z", "--stdin", f"--prefix={folder}/", stdin=nul_joined(rules))
        there = {"GIT_DIR": str(project.git_dir), "GIT_WORK_TREE": str(folder)}
        asked = nul_joined([f"./{path}" for path in paths])
        done = Git(folder).attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, env=there)
    return [path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0") if path]


def _is_under(path: str, listed: Collection[str]) -> bool:
    folders = (path[: index + 1] for index, char in enumerate(f"{path}/") if char == "/")
    return path in listed or f"{path}/" in listed or any(folder in listed for folder in folders)


def _start(project: Project) -> _Start:
    """A damaged record is passed over: the next step of a run writes it again."""
    return read_cache(_file(project), _Start) or _Start()


def _file(project: Project) -> Path:
    return project.checkout_dir / "ignored-at-start.json"
