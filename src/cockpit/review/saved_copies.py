"""The saved versions of a run's files that a person can read or restore."""

from dataclasses import dataclass

from cockpit.git.gateway import Git
from cockpit.git.saved_commits import PREFIX, saved_commits
from cockpit.runs.model.state import Attempt, RunState

BEFORE_RESTORE = "before-restore"
_SET_ASIDE = (BEFORE_RESTORE, "aborted", "set-aside")


@dataclass(frozen=True)
class SavedCopy:
    name: str
    base: str
    tree: str
    attempt: Attempt | None = None


def saved_copies(git: Git, state: RunState) -> list[SavedCopy]:
    """Every attempt, and then the files as they were before a restore, a skip or an abort."""
    copies = [
        SavedCopy(f"{story.id}/{attempt.number}", attempt.base, attempt.worked.tree, attempt)
        for story in state.in_order()
        for attempt in story.attempts
        if attempt.worked
    ]
    for saved in saved_commits(git, *(f"{PREFIX}{state.id}/{name}-*" for name in _SET_ASIDE)):
        if parent := git.resolve(f"{saved.commit}^"):
            copies.append(SavedCopy(saved.ref.rpartition("/")[2], parent, git.tree_of(saved.commit)))
    return copies
