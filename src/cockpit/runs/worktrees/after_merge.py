"""Remove a merged run's branch and worktree, unless they hold something of the person's or somebody is in there."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from cockpit.base.errors import CockpitError
from cockpit.git.gateway import Git
from cockpit.git.stale_locks import clear_own_locks, taking_locks
from cockpit.project.paths import Project
from cockpit.runs.checkout import RunCheckout
from cockpit.runs.model.state import RunState
from cockpit.runs.store import all_run_ids, open_journal
from cockpit.runs.worktrees.lifecycle import remains, remove_remains, worktrees_folder
from cockpit.runs.worktrees.pruning import OnlyCopies, idle_worktree, remove_idle


def clear_away(project: Project, state: RunState) -> None:
    """Call it without the run lock. It is safe to take twice, and `gc` lists a worktree that stays."""
    git, head = Git(project.root), state.landing.merged_head
    if not (head and state.head and git.is_ancestor(state.head, git.tip(state.merged_into) or "")):
        return
    if git.tip(state.branch) not in (None, head):  # the person has committed on it since
        return
    with suppress(CockpitError, OSError):
        clear_own_locks(project)
        home = project.checkouts()[1:2] if state.opened.worktree else []
        is_free = home and not _is_occupied(project.top) and idle_worktree(home[0], state) == project
        is_free = is_free and not OnlyCopies(home[0]).ignored_in(project)  # `gc` asks before it saves and removes those
        if is_free and git.head() == head:
            RunCheckout(project, state.id).switch(None, state.head)  # after a squash, no branch will hold `head`
        _delete_branch(project, state.branch, head)
        if is_free:
            if Path.cwd().is_relative_to(project.top):
                os.chdir(home[0].root)
            remove_idle(home[0], state)


def finish_clearing(project: Project) -> None:
    """What a crash left of worktrees that were being removed."""
    folder = worktrees_folder(project) / "_"
    for left in folder.parent.glob(remains("*", folder).name):
        if (run := left.name.removeprefix(remains("", folder).name)) in all_run_ids(project):  # not a neighbour's
            with suppress(CockpitError, OSError):
                remove_remains(project, run, project.top_of(open_journal(project, run).state.opened.root))


def _delete_branch(project: Project, branch: str, head: str) -> None:
    git, ref = Git(project.root), f"refs/heads/{branch}"
    if git.tip(branch) and not git.run("for-each-ref", "--format=%(worktreepath)", ref).strip():
        with taking_locks(project, str(project.common_dir / "packed-refs"), ref):
            git.run("update-ref", "-d", ref, head)


def _is_occupied(folder: Path) -> bool:
    """By a shell, an editor or a pane. A pane elsewhere keeps only a git in there, to read with."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            is_other = process.pid != os.getpid() and process.name() != "git"
            if is_other and Path(process.cwd()).is_relative_to(folder):
                return True
    return False
