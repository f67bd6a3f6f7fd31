"""What the person discards or edits in a review joins the work, and the checks run on it. No agent is called."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.evidence.judgement import Verdict
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.state import RunState, StoryState
from cockpit.runs.render.commit_words import edit_message
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import require_position
from cockpit.runs.steps.message_hook import accepted
from cockpit.runs.steps.persons_files import require_no_edits


def apply_next_edit(context: StepContext) -> bool:
    """False if none is due. A story's edit waits until its work is on disk, and no gate is reading it."""
    state, attempt = context.state, context.state.last_attempt
    for edit in (each.entry for each in state.edits if not each.applied_at):
        if edit.story is None:
            _commit(context, edit)
            return True
        if edit.story == state.active_story_id and attempt and (attempt.tidied or attempt.verdict is Verdict.ACCEPTED):
            _join_story(context, edit, (state.expected if attempt.tidied else None) or attempt.tree)
            return True
    return False


def ask_if_edit_failed(state: RunState, story: StoryState) -> None:
    """A story that the person's own edit has failed goes to no agent unasked."""
    last = story.last
    if last and last.is_edited and last.verdict is Verdict.REJECTED and not (last.look_again or last.settled):
        found = state.unwaived(last.findings, story.id)
        raise NeedsPerson(Topic.LADDER, failure_after_edit(found[0].message if found else ""), story=story.id)


def failure_after_edit(cause: str) -> str:
    return tr("After your edit: {cause}", cause=one_line(cause))


def _commit(context: StepContext, edit: e.Edited) -> None:
    require_position(context)
    tree, clashes = context.trees.merged(context.git.tree_of(context.head), edit.before, edit.after)
    if clashes:
        _give_up(context, edit, clashes)
        return
    parent = context.git.resolve(f"{context.head}^")
    is_last_commit = any(each.entry.seq == edit.undoes and each.commit == context.head for each in context.state.edits)
    if is_last_commit and parent and context.git.tree_of(parent) == tree:
        commit = parent  # what was undone leaves no commit behind
    else:
        commit = context.checkout.own_commit(context.head, tree, _message(context, edit))
    _put_on_disk(context, edit)
    context.record(e.EditApplied(edit=edit.seq, expected=tree, commit=commit))
    context.keep_private()


def _join_story(context: StepContext, edit: e.Edited, work: str) -> None:
    require_position(context)
    tree, clashes = context.trees.merged(work, edit.before, edit.after)
    if clashes:
        _give_up(context, edit, clashes)
    else:
        _put_on_disk(context, edit)
        context.record(e.EditApplied(edit=edit.seq, expected=tree))


def _put_on_disk(context: StepContext, edit: e.Edited) -> None:
    """Safe to take twice. Whatever else the person has changed stays."""
    disk = context.trees.snapshot()
    wanted, clashes = context.trees.merged(disk, edit.before, edit.after)
    require_no_edits(context, sorted(clashes))
    if wanted != disk:
        context.checkout.save("before-edit", disk)
        context.trees.restore(disk, wanted)


def _give_up(context: StepContext, edit: e.Edited, clashes: set[str]) -> None:
    context.record(e.EditApplied(edit=edit.seq, expected=None))
    summary = tr("Your edit was not made, since {files} changed meanwhile.", files=one_line(", ".join(sorted(clashes))))
    raise NeedsPerson(Topic.UNAVAILABLE, summary, edit.patch)


def _message(context: StepContext, edit: e.Edited) -> str:
    message = edit_message(context.state, edit)
    return message.text if context.state.in_place else accepted(context, message)[1]
