"""`gc`: what finished runs and crashes leave behind. Journals, branches and unmerged work always stay."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from cockpit.parallel.folders import abandoned, clear_abandoned, remains, remove_remains, remove_worktree
from cockpit.parallel.lineage import checkout_of, every_run
from cockpit.pipeline.merged import is_merged
from cockpit.pipeline.runs import current_run_id, parked_runs, run_folder
from cockpit.pipeline.stages import Stage
from cockpit.pipeline.state import RunState, Standing
from cockpit.workspace.git import Git
from cockpit.workspace.git_locks import clear_own_locks, taking_locks
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import lock_holder, run_lock

_LOG_FOLDERS = ("calls", "checks")
_RESCUES = tuple(f"refs/cockpit/{name}-*" for name in ("overwritten", "staged", "torn"))
_DAY_SECONDS = 86400
_IN_USE = ("locked", "modules", "MERGE_HEAD", "rebase-merge", "rebase-apply", "BISECT_LOG")


@dataclass(frozen=True)
class Leftover:
    run: str
    """Empty for a `copy`, which is no run's."""
    kind: Literal["transcripts", "snapshots", "worktree", "copy"]
    place: str
    size: int | None
    """In bytes, where that is known."""
    remove: Callable[[], None]


class Rescue(NamedTuple):
    """Files that cockpit saved outside any run, because they were torn or in the way."""

    ref: str
    commit: str
    only_here: list[str]
    """The paths whose content is neither on a branch nor in the checkout."""


def leftovers(project: Project, days: float) -> list[Leftover]:
    """Of the runs that ended, and the copies that were made, more than `days` ago; and worktrees that got no run."""
    old = [state for state in every_run(project) if state.closed and _is_older(state.ts, days)]
    found = [leftover for state in old for leftover in _of_run(project, state)]
    for claim in abandoned(project):
        clear = partial(clear_abandoned, project, claim)
        found.append(Leftover(claim.run, "worktree", str(claim.folder), _size(claim.folder), clear))
    spare = (each for each in rescues(project, days) if not each.only_here)
    return found + [Leftover("", "copy", each.ref, None, partial(_drop, project, each)) for each in spare]


def rescues(project: Project, days: float = 0) -> list[Rescue]:
    git = Git(project.root)
    listed = git.run("for-each-ref", "--format=%(refname) %(objectname) %(creatordate:unix)", *_RESCUES)
    old = [(ref, commit) for ref, commit, made in map(str.split, listed.splitlines()) if _is_older(float(made), days)]
    committed = set(git.run("rev-list", "--objects", "--no-object-names", "--branches").split()) if old else set()
    return [Rescue(ref, commit, _only_in(project, commit, committed)) for ref, commit in old]


def _only_in(project: Project, commit: str, committed: set[str]) -> list[str]:
    """A file that the checkout's own begins with is no loss: it was torn, or has grown since."""
    git = Git(project.root)

    def is_on_disk(path: str) -> bool:
        file, saved = project.root / path, git.read(commit, path)
        return saved is not None and (file.read_bytes() if file.is_file() else b"").startswith(saved)

    entries = (entry.partition("\t") for entry in git.fields("ls-tree", "-r", "-z", commit))
    blobs = {path: header.split()[2] for header, _, path in entries if header.split()[1] == "blob"}
    return [path for path, blob in blobs.items() if blob not in committed and not is_on_disk(path)]


def _drop(project: Project, rescue: Rescue) -> None:
    _delete_refs(project, {rescue.ref: rescue.commit})


def _is_older(moment: float, days: float) -> bool:
    return time.time() - moment >= days * _DAY_SECONDS


def _of_run(project: Project, state: RunState) -> Iterator[Leftover]:
    git, folder = Git(project.root), run_folder(project, state.id)
    if logs := [folder / name for name in _LOG_FOLDERS if (folder / name).is_dir()]:
        yield Leftover(state.id, "transcripts", str(folder), sum(map(_size, logs)), partial(_delete, logs))
    merged = state.stage is Stage.DONE and is_merged(project, state)
    # What was set aside reached no branch, so its snapshot is the only copy.
    set_aside = any(story.attempts and story.standing is not Standing.ACCEPTED for story in state.stories.values())
    prefix = f"refs/cockpit/{state.id}/"
    listed = git.run("for-each-ref", "--format=%(objectname) %(refname)", prefix)
    refs = {ref: commit for commit, _, ref in (line.partition(" ") for line in listed.split("\n") if line)}
    if refs and merged and not set_aside and not _is_on_show(project, state):
        yield Leftover(state.id, "snapshots", prefix, None, partial(_delete_refs, project, refs))
    root = Path(state.opened.root)
    if (left := remains(state.id, root)).exists():
        yield Leftover(state.id, "worktree", str(left), _size(left), partial(remove_remains, project, state.id, root))
    elif (merged or state.stage is Stage.ABORT) and (checkout := _idle_worktree(project, state)):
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
            remove_worktree(project, state.id, checkout.root)


def _same_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.read_bytes() == other.read_bytes()


def _delete_refs(project: Project, refs: dict[str, str]) -> None:
    """Only while each is still at the commit that was looked at."""
    commands = "".join(f"delete {ref} {commit}\n" for ref, commit in refs.items())
    clear_own_locks(project)
    with taking_locks(project, str(project.common_dir / "packed-refs"), *refs):
        Git(project.root).run("update-ref", "--stdin", stdin=os.fsencode(commands))


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder)


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))
