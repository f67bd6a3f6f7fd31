"""`gc`: what finished runs leave behind. Journals, branches and unmerged work always stay."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from cockpit.parallel.lineage import checkout_of, every_run
from cockpit.pipeline.merged import is_merged
from cockpit.pipeline.runs import current_run_id, parked_runs, run_folder
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import RunState, Standing
from cockpit.workspace.git import Git
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import lock_holder, run_lock

_LOG_FOLDERS = ("calls", "checks")
_IN_USE = ("locked", "modules", "MERGE_HEAD", "rebase-merge", "rebase-apply", "BISECT_LOG")


@dataclass(frozen=True)
class Leftover:
    run: str
    kind: Literal["transcripts", "snapshots", "worktree"]
    place: str
    size: int | None
    """In bytes, where that is known."""
    remove: Callable[[], None]


def leftovers(project: Project, days: float) -> list[Leftover]:
    """Of the runs that ended more than `days` ago."""
    old = [state for state in every_run(project) if state.closed and time.time() - state.ts >= days * 86400]
    return [leftover for state in old for leftover in _of_run(project, state)]


def _of_run(project: Project, state: RunState) -> Iterator[Leftover]:
    git, folder = Git(project.root), run_folder(project, state.id)
    if logs := [folder / name for name in _LOG_FOLDERS if (folder / name).is_dir()]:
        yield Leftover(state.id, "transcripts", str(folder), sum(map(_size, logs)), partial(_delete, logs))
    merged = state.stage is Stage.DONE and is_merged(project, state)
    # What was set aside reached no branch, so its snapshot is the only copy.
    set_aside = any(story.attempts and story.standing is not Standing.ACCEPTED for story in state.stories.values())
    prefix = f"refs/cockpit/{state.id}/"
    refs = git.run("for-each-ref", "--format=delete %(refname) %(objectname)", prefix)
    if refs and merged and not set_aside and not _is_on_show(project, state):
        yield Leftover(state.id, "snapshots", prefix, None, partial(_update_refs, git, refs))
    if (merged or state.stage is Stage.ABORT) and (checkout := _idle_worktree(project, state)):
        yield Leftover(state.id, "worktree", str(checkout.root), _size(checkout.root), partial(_remove, project, state))


def _is_on_show(project: Project, state: RunState) -> bool:
    """A run in place is shown from its snapshots until another opens."""
    return state.in_place and any(current_run_id(checkout) == state.id for checkout in project.checkouts())


def _idle_worktree(project: Project, state: RunState) -> Project | None:
    """The run's own worktree, if it holds nothing that is not kept elsewhere."""
    checkout = checkout_of(project, state)
    if (
        not (state.opened.worktree and checkout)
        or checkout.root == project.root
        or current_run_id(checkout) != state.id
    ):
        return None
    git, git_dir = Git(checkout.root), checkout.require_git()
    # A submodule's own commits live in the worktree's git folder, and would go with it.
    if any((git_dir / name).exists() for name in _IN_USE) or parked_runs(checkout) or lock_holder(checkout):
        return None
    status = git.fields("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    own = [
        line
        for line in status
        if line[0] not in " ?" or not _same_file(checkout.root / line[3:], project.root / line[3:])
    ]
    hidden = [
        line for line in git.fields("ls-files", "-v", "-z") if line[0] != "H" and (checkout.root / line[2:]).exists()
    ]
    on_a_branch = git.run("for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads")
    return checkout if on_a_branch and not own and not hidden else None


def _remove(project: Project, state: RunState) -> None:
    """It looks again: the person may have worked there since the list was shown."""
    if checkout := _idle_worktree(project, state):
        with run_lock(checkout):
            Git(project.root).run("worktree", "remove", "--force", str(checkout.root))
        if not any(checkout.root.parent.iterdir()):
            checkout.root.parent.rmdir()


def _same_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()


def _update_refs(git: Git, commands: str) -> None:
    git.run("update-ref", "--stdin", stdin=f"{commands}\n".encode())


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder)


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))
