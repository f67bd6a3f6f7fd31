"""Give the checkout back: for good with `abort`, for a while with `park`. The work is saved first."""

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.git.ignored_files import ignored_paths
from cockpit.project.own_writes import start_recording, stop_recording
from cockpit.runs.checkout import require_no_git_operation, uncommitted_work
from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import Move
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps import branch, persons_files
from cockpit.runs.steps.story_gate import save_ignored_losses
from cockpit.runs.store import make_current


def abort(context: StepContext) -> None:
    """Back to the starting branch. In place, the files stay as they are."""
    state = context.state
    if state.head and state.in_place:
        context.checkout.save("aborted", context.trees.snapshot(), [state.head])
    elif state.head and (context.git.branch() == state.branch or _has_live_attempt(context)):
        _back_to_start(context, "aborted", _own_work(context))
    context.record(e.Moved(move=Move.ABORT, by_person=True))


def park(context: StepContext) -> None:
    """The entry is journalled before the files move, so that a crash in between loses nothing."""
    state = context.state
    if state.parked is None:
        own = _own_work(context)
        is_driven = state.head and not (state.in_place or state.beside)
        if is_driven and not _has_live_attempt(context):
            branch.require_untouched(context)
        elif is_driven and branch.has_persons_commits(context):
            raise branch.branch_has_moved(context)
        elif is_driven:
            persons_files.require_no_edits(context, persons_files.edits_since(context, own)[1])
        snapshot = context.snapshot()
        context.checkout.save("parked", snapshot.work, [state.head])
        if left := _without_the_run(context) if state.in_place else None:
            context.checkout.save("left", left)
        context.record(e.Parked(work=snapshot.work, left=left))
    assert state.parked
    if state.parked.left:
        context.checkout.set_work(context.snapshot(), state.parked.left, "parked")
    elif state.head and (context.git.branch() == state.branch or _has_live_attempt(context)):
        _back_to_start(context, "parked", state.parked.work)
    context.project.run_pointer.unlink(missing_ok=True)
    context.record(e.Left())
    stop_recording(context.project)


def unpark(context: StepContext) -> None:
    """What was done in the checkout meanwhile stays, and is not the run's work.

    The run is the checkout's again before any file moves, so that after a crash `cockpit run` completes this.
    """
    state, parked = context.state, context.state.parked
    assert parked
    require_no_git_operation(context.project)
    if parked.left:
        _return_in_place(context, parked.work, parked.left)
    elif state.head:
        _return_to_branch(context, parked.work)
    make_current(context.project, state.id)
    start_recording(context.project)
    context.keep_private(ignored_paths(context.git))
    persons_files.leave_process_files_alone(context)
    context.record(e.Unparked())


def _own_work(context: StepContext) -> str:
    """The files as the run itself left them. Whatever differs from that on disk is the person's."""
    state, attempt = context.state, context.state.attempt_under_way
    if not (attempt and _has_live_attempt(context)):
        persons_files.leave_process_files_alone(context)
        own = state.expected
    elif attempt.worked is None:
        persons_files.leave_documents_of_attempt(context, attempt, context.snapshot())
        save_ignored_losses(context, attempt)
        own = None
    else:
        own = None if attempt.hooks_ran else attempt.tree
    return context.snapshot().work if state.beside or own is None else own


def _back_to_start(context: StepContext, name: str, own: str) -> None:
    """Take the run's `own` work off the disk. Process files that it committed become uncommitted again."""
    state, git = context.state, context.git
    first, start, tip = state.first_head or context.head, state.opened.start_branch, git.head() or ""
    snapshot = context.snapshot()
    context.checkout.save(name, snapshot.disk, [state.head])
    if state.last_attempt and _has_live_attempt(context):
        state.last_attempt.started.before.restore_visibility(context.project, context.tell_replaced)
        if not branch.has_persons_commits(context):
            branch.return_to_head(context)
    if git.head() == tip:  # what the person has committed stays on the run's branch
        own = context.trees.with_changes(own, context.head, tip)
    start_tip = git.tip(start)
    commit = start_tip or state.base or first
    is_ours = f"Cockpit-Run: {state.id}" in git.run("log", "-1", "--format=%B", first)
    brought = git.changed_paths(f"{first}^", first) if is_ours else []
    wanted = context.trees.overlay(commit, first, brought)
    wanted = persons_files.with_persons_edits(context, wanted, own, snapshot.work, carried=not state.parked)
    context.checkout.set_work(snapshot, wanted, name)
    is_free = start and start_tip and not (state.opened.worktree or branch.checked_out_elsewhere(context, start))
    context.checkout.switch(start if is_free else None, commit)


def _without_the_run(context: StepContext) -> str:
    """The files as the run found them, with whatever has been committed since."""
    state, git, trees = context.state, context.git, context.trees
    found = state.base or context.head
    first = state.first_head or found
    with_process_files = trees.overlay(found, first, context.process_files(git.compare(found, first)))
    return trees.with_changes(with_process_files, f"{found}^", git.head() or "")


def _return_in_place(context: StepContext, work: str, left: str) -> None:
    state, trees = context.state, context.trees
    disk = trees.snapshot()
    process_files = context.process_files(context.git.compare(left, disk))
    meanwhile = trees.overlay(disk, left, process_files)
    if meanwhile == trees.overlay(work, left, process_files) != left:
        return  # a crash came between the files and the journal
    moved = [trees.replay(left, meanwhile, tree) for tree in (work, state.base or context.head, context.head)]
    if not all(moved):
        text = translatable("the parked work conflicts with what was done meanwhile; it is under refs/cockpit/{run}/")
        raise CockpitError(tr(text, run=state.id))
    work, base, head = (tree or "" for tree in moved)
    base = context.checkout.own_commit(context.git.head() or "", base, context.checkout.found_message)
    ref, message = f"refs/cockpit/{state.id}/unparked-{head[:8]}", f"Unparked\n\nCockpit-Run: {state.id}\n"
    head = trees.save(ref, head, message, [base, context.head]).commit
    context.checkout.save("parked", work)
    make_current(context.project, state.id)
    expected = work if state.active_story_id else context.git.tree_of(head)
    context.record(e.Rebased(base=base, head=head, expected=expected, work=work, left=meanwhile))
    context.checkout.replace(disk, trees.overlay(work, disk, process_files), "before-unpark")


def _return_to_branch(context: StepContext, work: str) -> None:
    state, git = context.state, context.git
    disk, tip = context.trees.snapshot(), git.tip(state.branch) or context.head
    with_work = context.trees.with_changes(tip, context.head, work)
    dirty = uncommitted_work(context.project, state.target, context.examiner.generated())
    # After a crash, some files are the run's already.
    if dirty := [path for path in dirty if path in git.compare(with_work, disk)]:
        raise CockpitError(tr("commit or stash these changes first:") + "".join(f"\n  {path}" for path in dirty))
    if folder := branch.checked_out_elsewhere(context, state.branch):
        raise CockpitError(tr("the branch {branch} is checked out in {folder}", branch=state.branch, folder=folder))
    first = state.first_head or context.head
    edited = git.compare("HEAD", disk).keys() & git.compare(first, disk).keys()
    make_current(context.project, state.id)
    context.checkout.replace(disk, context.trees.overlay(with_work, disk, edited), "before-unpark")
    context.checkout.point(state.branch, tip)


def _has_live_attempt(context: StepContext) -> bool:
    """An attempt is under way, and the person has not switched branch since."""
    attempt = context.state.attempt_under_way
    return bool(attempt and not branch.has_left_branch(context, attempt))
