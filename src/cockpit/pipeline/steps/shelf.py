"""Put a held or skipped story's work aside, and bring it back on top of what was accepted since."""

from cockpit.evidence.findings import Finding, Severity
from cockpit.evidence.judgement import Judgement
from cockpit.pipeline import entries as e
from cockpit.pipeline.state import Attempt, Standing, StoryState
from cockpit.pipeline.steps.branch import require_untouched
from cockpit.pipeline.steps.persons_files import edits_since, leave_papers_alone, with_persons_edits
from cockpit.pipeline.work import changed_paths
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr
from cockpit.workspace.project import PROGRESS_FILE


def clear_desk(shop: Workshop) -> None:
    """Back to the story's base. Its work stays in a ref, and the person's own edits stay on disk."""
    state, base = shop.state, shop.git.tree_of(shop.head)
    story = state.at_desk
    assert story
    if not (state.in_place or shop.work.is_at(state.branch, shop.head)):
        require_untouched(shop)
    leave_papers_alone(shop)
    look = shop.look() if state.beside else edits_since(shop, state.expected)[0]
    if story.standing is Standing.HELD and look.work != base:
        require_untouched(shop)
    # A held story comes back, with the edits that were carried along. Beside, any edit may be the agent's.
    is_whole = story.standing is Standing.HELD or state.beside
    wanted = base if is_whole else with_persons_edits(shop, base, state.expected or look.work, look.work)
    shop.work.set_work(look, wanted, "set-aside")
    shop.record(e.Arranged(expected=base))


def take_from_shelf(shop: Workshop, story: StoryState, attempt: Attempt) -> None:
    assert attempt.worked
    work = _replayed(shop, attempt.base, attempt.worked.tree)
    look = shop.look()
    if look.work != work:  # else a crash came between the files and the journal
        look = require_untouched(shop)
    if work:
        shop.work.set_work(look, work, "before-return")
    shop.record(e.Arranged(expected=work or look.work, story=story.id))
    if work is None:
        conflict = Finding(
            kind="conflict",
            severity=Severity.FAULT,
            message=tr("The work conflicts with stories that were accepted while it was held."),
            suggestion=tr("Do the story again on the present code. The earlier work is {ref}.", ref=attempt.worked.ref),
        )
        shop.record(e.Worked(tree=look.work, ref=attempt.worked.ref))
        shop.record(e.Judged(judgement=Judgement(findings=(conflict,))))


def _replayed(shop: Workshop, base: str, tree: str) -> str | None:
    """The change from `base` to `tree`, on the run's head. None on a conflict."""
    if base == shop.head:
        return tree
    git = shop.git
    merged = shop.trees.replay(base, shop.trees.overlay(tree, base, [PROGRESS_FILE]), shop.head)
    if merged is None or PROGRESS_FILE not in changed_paths(git, base, tree):
        return merged
    # Every story appends to this file, which git would always call a conflict.
    notes = (git.read(tree, PROGRESS_FILE) or b"").removeprefix(git.read(base, PROGRESS_FILE) or b"")
    return shop.trees.with_file(merged, PROGRESS_FILE, (git.read(merged, PROGRESS_FILE) or b"") + notes)
