"""What git knows of a run's branch: who moved it, and whether another branch holds its change."""

from itertools import pairwise

from cockpit.git.checkout_state import CheckoutState, count_head_moves
from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.archive import ANY_RECORD
from cockpit.project.paths import Project
from cockpit.runs.model.state import RunState

_MARK = "cockpit"
MARKED = {"GIT_REFLOG_ACTION": _MARK}
"""For the environment of an agent that writes, and of cockpit's own commit."""


def is_merged(project: Project, state: RunState) -> bool:
    """Into its starting branch, with whatever was committed on the run's own since."""
    git, tip = Git(project.root), start_tip(project, state)
    head = (not state.in_place and git.tip(state.branch)) or state.head
    if not (tip and head and state.base and git.resolve(head)):
        return state.merged_into is not None
    return holds(project, tip, head, state.base)


def start_tip(project: Project, state: RunState) -> str | None:
    git, start = Git(project.root), state.opened.start_branch
    return git.tip(start) if start else git.head()


def holds(project: Project, tip: str, head: str, base: str | None = None) -> bool:
    """Whether `tip` has taken in the change from `base` to `head`; by default, all that `head` has of its own."""
    git, trees = Git(project.root), Trees(project)
    if git.is_ancestor(head, tip):
        return True
    if not (base := base or git.answer("merge-base", tip, head)):
        return False
    # Later work may have changed the same lines, so look also at the commit that brought the run's archive.
    summaries = f":(glob){ANY_RECORD}"
    archived = git.fields("diff", "--relative", "--name-only", "-z", "--diff-filter=A", base, head, "--", summaries)
    kept = archived and all(git.read(tip, path) is not None for path in archived)
    arrival = git.run("--literal-pathspecs", "rev-list", "-1", tip, "--", *archived) if kept else ""
    run = git.run("log", "-1", "--format=%(trailers:key=Cockpit-Run,valueonly)", head, "--").strip()
    if run and not arrival:  # it left no record, but a squashed commit names it
        arrival = git.run("rev-list", "-1", "--fixed-strings", f"--grep=Cockpit-Run: {run}", tip, f"^{base}", "--")
    return any(trees.replay(base, head, each) == git.tree_of(each) for each in filter(None, {tip, arrival}))


def start_was_rewritten(project: Project, state: RunState) -> bool:
    """Whether the run that it builds on was thrown away, unmerged."""
    earlier, tip = state.opened.builds_on, start_tip(project, state)
    if not (earlier and state.base and tip) or Git(project.root).tip(earlier):
        return False
    return not holds(project, tip, state.base)


def fork_point(git: Git, state: RunState) -> str:
    """The last commit that the run has from its starting branch, even one that the person merged in by hand."""
    start, base = state.opened.start_branch, state.base or ""
    found = git.answer("merge-base", "--fork-point", f"refs/heads/{start}", state.head or base)
    if not found or found == base or not git.is_ancestor(base, found):
        return base
    holds_the_run = f"Cockpit-Run: {state.id}" in git.run("log", "--format=%B", f"{base}..{found}", "--")
    return base if holds_the_run else found


def dropped_commits(git: Git, state: RunState) -> list[str]:
    """Those that the run stands on and its starting branch no longer holds, each as its id and subject."""
    start, earlier = state.opened.start_branch, state.opened.builds_on
    if not (state.base and (tip := git.tip(start))):
        return []
    fork = fork_point(git, state)
    if earlier and git.tip(earlier):  # that run's own commits were never on the branch
        fork = git.answer("merge-base", "--fork-point", f"refs/heads/{start}", fork) or tip
    return git.fields("log", "-z", "--format=%h %s", fork, f"^{tip}", "--")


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
