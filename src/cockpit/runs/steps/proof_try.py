"""The one extra try for more proof. It belongs to the attempt that earned it, so it is never counted as one."""

from cockpit.base.messages import tr
from cockpit.copies.ignored_backup import back_up_ignored
from cockpit.git.checkout_state import count_head_moves
from cockpit.git.ignored_files import ignored_paths
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import BESIDE, Attempt, ProofTry, StoryState, StoryStatus
from cockpit.runs.render.briefs import proof_brief
from cockpit.runs.step_context import RetryStep, StepContext
from cockpit.runs.steps import branch, persons_files


def begin_proof_try(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    state = context.state
    if obstacle := _obstacle(context, story, attempt):
        context.record(e.ProofDropped(why=obstacle))
    elif state.beside:  # the next step briefs it
        branch.take_off_workers_commits(context, context.trees.snapshot())
        context.record(e.Arranged(expected=attempt.tree, story=story.id))
    else:
        _launch(context, story, attempt)


def _obstacle(context: StepContext, story: StoryState, attempt: Attempt) -> str | None:
    if story.status is not StoryStatus.OPEN or context.state.beside != (attempt.agent == BESIDE):
        return tr("The story is no longer with that agent.")
    return None if context.state.beside else context.why_not_call(attempt.agent)


def _launch(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    snapshot, edited = persons_files.edits_since(context, attempt.tree)
    if edited:
        raise RetryStep  # the next step asks about them
    branch.take_off_workers_commits(context, snapshot.disk)
    brief = proof_brief(context.project, context.state, story)
    context.keep_private(ignored := ignored_paths(context.git))
    back_up_ignored(context.project, context.state.settings.copies, ignored)
    context.record(e.ProofStarted(start=snapshot.disk, head_moves=count_head_moves(context.git)))
    context.call(brief, attempt.agent, attempt=attempt.number)


def undo_proof_try(context: StepContext, attempt: Attempt, tried: ProofTry) -> None:
    """Put back the files that the try changed. One that the person may have touched stays, and is asked about."""
    theirs = _persons_paths(context, attempt, tried)
    attempt.started.before.restore_visibility(context.project, context.tell_replaced)
    disk = context.trees.snapshot()
    changed = context.checkout.touched(tried.start, disk, context.examiner.generated())
    wanted = context.trees.overlay(disk, tried.start, [path for path in changed if path not in theirs])
    context.checkout.replace(disk, wanted, "proof-try")
    branch.take_off_workers_commits(context, disk)
    context.record(e.ProofUndone())


def _persons_paths(context: StepContext, attempt: Attempt, tried: ProofTry) -> set[str]:
    git, written = context.git, tried.written or attempt.tree
    carried = (path for then, now in context.state.carried for path in git.changed_paths(then, now))
    unnamed = persons_files.not_named_by_tools(context, attempt, git.changed_paths(tried.worked.tree, written))
    committed = git.changed_paths(tried.base, attempt.base)
    return {*persons_files.edits_since_work(context, attempt), *carried, *unnamed, *committed}
