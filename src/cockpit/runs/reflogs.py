"""Who moved HEAD or the run's branch. git writes the reflog, and what cockpit launches leaves a mark in it."""

from itertools import pairwise

from cockpit.git.checkout_state import CheckoutState, count_head_moves
from cockpit.git.gateway import Git

_MARK = "cockpit"
MARKED = {"GIT_REFLOG_ACTION": _MARK}
"""For the environment of an agent that writes, and of cockpit's own commit."""


def person_moved_head(git: Git, before: CheckoutState) -> bool:
    """Since `before`. What the reflog does not show to be the run's doing is the person's."""
    moves = 0 if before.head_moves is None else count_head_moves(git) - before.head_moves
    return moves <= 0 or not all(_is_marked(message) for _, message in _entries(git, "HEAD", moves))


def person_moved_branch(git: Git, branch: str, commit: str) -> bool:
    """Since it was last at `commit`."""
    ref = f"refs/heads/{branch}"
    if git.resolve(ref) in (commit, None):
        return False
    for index, (then, message) in enumerate(_entries(git, ref)):
        if then == commit:
            return index == 0
        if not _is_marked(message):
            return True
    return True


def committed_by_run(git: Git, branch: str, commit: str) -> list[str]:
    """The files that an agent's own commits changed since the branch was last at `commit`."""
    paths: list[str] = []
    for (now, message), (then, _) in pairwise(_entries(git, f"refs/heads/{branch}")):
        if now == commit:
            break
        if _is_marked(message):
            paths += git.changed_paths(then, now)
    return list(dict.fromkeys(paths))


def _entries(git: Git, ref: str, most: int = -1) -> list[tuple[str, str]]:
    """Newest first: where it went, and why."""
    listed = git.answer("log", "--walk-reflogs", f"--max-count={most}", "--format=%H %gs", ref, "--")
    return [line.partition(" ")[::2] for line in listed.split("\n") if line]


def _is_marked(message: str) -> bool:
    """git's plumbing, which no person works with, ignores the variable and gives no reason."""
    return message.startswith(_MARK) or not message
