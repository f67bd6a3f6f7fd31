"""Whether a branch holds a run's change, be it merged, rebased or squashed."""

from cockpit.git.gateway import Git
from cockpit.git.trees import Trees
from cockpit.project.paths import ARCHIVE_DIR, Project
from cockpit.runs.model.state import RunState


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
    summaries = f"{ARCHIVE_DIR}/*/summary.md"
    archived = git.fields("diff", "--name-only", "-z", "--diff-filter=A", base, head, "--", summaries)
    kept = archived and all(git.read(tip, path) is not None for path in archived)
    arrival = git.run("--literal-pathspecs", "rev-list", "-1", tip, "--", *archived) if kept else ""
    return any(trees.replay(base, head, each) == git.tree_of(each) for each in filter(None, {tip, arrival}))


def start_was_rewritten(project: Project, state: RunState) -> bool:
    """Whether the run that it builds on was thrown away, unmerged."""
    earlier, tip = state.opened.builds_on, start_tip(project, state)
    if not (earlier and state.base and tip) or Git(project.root).tip(earlier):
        return False
    return not holds(project, tip, state.base)
