"""Put a held or skipped story's work aside, and bring it back on top of what was accepted since."""

from cockpit.base.messages import tr
from cockpit.evidence.findings import Finding
from cockpit.evidence.judgement import Judgement
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.paths import PROGRESS_FILE
from cockpit.runs.checkout import changed_paths
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import Attempt, StoryState, StoryStatus
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import require_untouched
from cockpit.runs.steps.persons_files import edits_since, leave_process_files_alone, with_persons_edits


def set_aside_story(context: StepContext) -> None:
    """Back to the story's base. Its work stays in a ref, and the person's own edits stay on disk."""
    state, base = context.state, context.git.tree_of(context.head)
    story = state.active_story
    assert story
    if not (state.in_place or context.checkout.is_at(state.branch, context.head)):
        require_untouched(context)
    leave_process_files_alone(context)
    snapshot = context.snapshot() if state.beside else edits_since(context, state.expected)[0]
    if story.status is StoryStatus.HELD and snapshot.work != base:
        require_untouched(context)
    # A held story comes back, with the edits that were carried along. Beside, any edit may be the agent's.
    is_whole = story.status is StoryStatus.HELD or state.beside
    wanted = base if is_whole else with_persons_edits(context, base, state.expected or snapshot.work, snapshot.work)
    context.checkout.set_work(snapshot, wanted, "set-aside")
    context.record(e.Arranged(expected=base))


def bring_back_story(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    assert attempt.worked
    work = _replayed(context, attempt.base, attempt.worked.tree)
    snapshot = context.snapshot()
    if snapshot.work != work:  # else a crash came between the files and the journal
        snapshot = require_untouched(context)
    if work:
        context.checkout.set_work(snapshot, work, "before-return")
    context.record(e.Arranged(expected=work or snapshot.work, story=story.id))
    if work is None:
        conflict = Finding(
            kind=FindingKind.CONFLICT,
            message=tr("The work conflicts with stories that were accepted while it was held."),
            suggestion=tr("Do the story again on the present code. The earlier work is {ref}.", ref=attempt.worked.ref),
        )
        context.record(e.Worked(tree=snapshot.work, ref=attempt.worked.ref))
        context.record(e.Judged(judgement=Judgement(findings=(conflict,))))


def _replayed(context: StepContext, base: str, tree: str) -> str | None:
    """The change from `base` to `tree`, on the run's head. None on a conflict."""
    if base == context.head:
        return tree
    git = context.git
    merged = context.trees.replay(base, context.trees.overlay(tree, base, [PROGRESS_FILE]), context.head)
    if merged is None or PROGRESS_FILE not in changed_paths(git, base, tree):
        return merged
    # Every story appends to this file, which git would always call a conflict.
    notes = (git.read(tree, PROGRESS_FILE) or b"").removeprefix(git.read(base, PROGRESS_FILE) or b"")
    return context.trees.with_file(merged, PROGRESS_FILE, (git.read(merged, PROGRESS_FILE) or b"") + notes)
