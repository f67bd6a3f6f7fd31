"""The files of a checkout as trees, for turns. The branch, the index and the stash are never touched."""

from contextlib import suppress

from cockpit.base.plain import Frozen
from cockpit.git.gateway import Git, GitError
from cockpit.git.private_index import NO_HOOKS
from cockpit.git.tree_builder import TreeBuilder
from cockpit.project.paths import Project
from cockpit.turns.store import KEPT_DAYS

KEEPING_REF = "refs/cockpit-turns/snapshots"


class Snapshot(Frozen):
    tree: str
    large_files: dict[str, int]
    """What it leaves out, each with the time of its last change."""


def take_snapshot(project: Project) -> Snapshot:
    trees = TreeBuilder(project.for_turns())
    tree, large = trees.snapshot(), {}
    for path in trees.too_large:
        with suppress(OSError):
            large[path] = (project.root / path).lstat().st_ctime_ns
    return Snapshot(tree, large)


def keep(project: Project, *trees: str) -> None:
    """Keep trees from git's garbage collection, in a reflog. They may hold a secret, and no push sends a reflog."""
    git = Git(project.root)
    steps = "".join(f"start\nupdate {KEEPING_REF} {tree}\ncommit\n" for tree in (*trees, git.run("mktree")))
    with suppress(GitError):  # another checkout has the ref; git leaves new objects alone for two weeks anyway
        git.run(*NO_HOOKS, "update-ref", "--create-reflog", "--stdin", stdin=steps.encode())


def release_old(project: Project) -> None:
    Git(project.root).attempt(*NO_HOOKS, "reflog", "expire", f"--expire={KEPT_DAYS + 1}.days.ago", KEEPING_REF)


def are_there(project: Project, *trees: str) -> bool:
    return all(Git(project.root).resolve(tree, "tree") for tree in trees)
