"""The change that a turn's verdict covers: the turn itself, and the earlier ones that were not accepted.

Its base is the turn's own files with all of that taken back. So the person's edits between turns are in the base, and
a failure that an earlier turn left is not.
"""

from collections.abc import Sequence

from cockpit.git.tree_builder import TreeBuilder
from cockpit.project.paths import Project
from cockpit.turns import store
from cockpit.turns.model import DUE, Turn
from cockpit.turns.snapshots import are_there, keep
from cockpit.turns.standing import unsettled


def set_scope(trees: TreeBuilder, turn: Turn, others: Sequence[Turn]) -> list[Turn]:
    """Gives the turns that it covers."""
    earlier = [each for each in others if each.number != turn.number and (each.ended or turn.began) <= turn.began]
    base, covered = turn.pulled, []
    for other in reversed(unsettled(earlier)):
        if not (other.base and are_there(trees.project, other.base, other.tree)):
            continue
        without = base if _is_committed(trees, other, turn) else taken_back(trees, other, base, turn.head)
        if without != base or other.branch == turn.branch:  # else its work is on another branch, and waits there
            turn.since = min(turn.since or turn.number, other.since if without != base else turn.number)
            base = without
            covered.append(other)
    turn.base, turn.tree, turn.covers = base, turn.after, [other.number for other in covered]
    turn.since = turn.since or turn.number
    return covered


def taken_back(trees: TreeBuilder, turn: Turn, tree: str, head: str | None) -> str:
    """`tree` without the change that the turn's verdict covers. `head` is the commit that `tree` stands on.

    Where somebody has since edited the same lines, the whole file counts as the turn's, unless git brought the edit.
    """
    return trees.with_edits(tree, turn.tree, turn.base, otherwise=turn.base if head == turn.last_head else tree)


def judge_again(project: Project, turn: Turn, tree: str) -> None:
    """Have the turn's change judged as it stands in the snapshot `tree`. The caller holds the turns' lock."""
    trees = TreeBuilder(project.for_turns())
    base = taken_back(trees, turn, tree, trees.git.head())
    if base != tree or trees.git.branch() == turn.branch:
        keep(project, base, tree)
        store.save(project, turn._replace(base=base, tree=tree, unjudged=DUE, is_worth_waiting_for=True))


def _is_committed(trees: TreeBuilder, held: Turn, later: Turn) -> bool:
    """A commit between the turns settles doubts. Else they would be raised all day, on an ever larger change."""
    if held.verdict != "held" or later.head in (None, held.last_head):
        return False
    changed = trees.git.compare(held.base, held.tree).keys()
    return changed.isdisjoint(trees.git.compare(later.head or "", later.opened_on))
