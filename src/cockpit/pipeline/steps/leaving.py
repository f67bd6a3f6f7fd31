"""Give the checkout back: for good with `abort`, for a while with `park`. The work is saved first."""

from cockpit.errors import CockpitError
from cockpit.pipeline import entries as e
from cockpit.pipeline.runs import make_current
from cockpit.pipeline.stages import Move
from cockpit.pipeline.steps.branch import (
    branch_has_moved,
    checked_out_elsewhere,
    has_persons_commits,
    has_strayed,
    require_untouched,
    return_to_head,
)
from cockpit.pipeline.steps.persons_files import (
    edits_since,
    leave_documents_of_attempt,
    leave_papers_alone,
    require_no_edits,
    with_persons_edits,
)
from cockpit.pipeline.steps.story_gate import save_ignored_losses
from cockpit.pipeline.work import changed_paths, is_paper, require_no_git_operation, uncommitted_work
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr
from cockpit.workspace.ignored_files import ignored_paths
from cockpit.workspace.own_writes import start_recording, stop_recording


def abort(shop: Workshop) -> None:
    """Back to the starting branch. In place, the files stay as they are."""
    state = shop.state
    if state.head and state.in_place:
        shop.work.save("aborted", shop.trees.snapshot(), [state.head])
    elif state.head and (shop.git.branch() == state.branch or _attempt_in_hand(shop)):
        _back_to_start(shop, "aborted", _own_work(shop))
    shop.record(e.Moved(move=Move.ABORT, by_person=True))


def park(shop: Workshop) -> None:
    """Journalled before the files move, so that a crash in between loses neither."""
    state = shop.state
    if state.parked is None:
        own = _own_work(shop)
        is_driven = state.head and not (state.in_place or state.beside)
        if is_driven and not _attempt_in_hand(shop):
            require_untouched(shop)
        elif is_driven and has_persons_commits(shop):
            raise branch_has_moved(shop)
        elif is_driven:
            require_no_edits(shop, edits_since(shop, own)[1])
        look = shop.look()
        shop.work.save("parked", look.work, [state.head])
        if left := _without_the_run(shop) if state.in_place else None:
            shop.work.save("left", left)
        shop.record(e.Parked(work=look.work, left=left))
    assert state.parked
    if state.parked.left:
        shop.work.set_work(shop.look(), state.parked.left, "parked")
    elif state.head and (shop.git.branch() == state.branch or _attempt_in_hand(shop)):
        _back_to_start(shop, "parked", state.parked.work)
    shop.project.run_pointer.unlink(missing_ok=True)
    shop.record(e.Left())
    stop_recording(shop.project)


def unpark(shop: Workshop) -> None:
    """What was done in the checkout meanwhile stays, and is not the run's work.

    The run is the checkout's again before any file moves, so that after a crash `cockpit run` completes this.
    """
    state, parked = shop.state, shop.state.parked
    assert parked
    require_no_git_operation(shop.project)
    if parked.left:
        _return_in_place(shop, parked.work, parked.left)
    elif state.head:
        _return_to_branch(shop, parked.work)
    make_current(shop.project, state.id)
    start_recording(shop.project)
    shop.keep_private(ignored_paths(shop.git))
    leave_papers_alone(shop)
    shop.record(e.Unparked())


def _own_work(shop: Workshop) -> str:
    """The files as the run itself left them. Whatever differs from that on disk is the person's."""
    state, attempt = shop.state, shop.state.attempt_under_way
    if not (attempt and _attempt_in_hand(shop)):
        leave_papers_alone(shop)
        own = state.expected
    elif attempt.worked is None:
        leave_documents_of_attempt(shop, attempt, shop.look())
        save_ignored_losses(shop, attempt)
        own = None
    else:
        own = None if attempt.hooks_ran else attempt.worked.tree
    return shop.look().work if state.beside or own is None else own


def _back_to_start(shop: Workshop, name: str, own: str) -> None:
    """It takes the run's `own` work off the disk. The papers that it committed for the person are uncommitted again."""
    state, git = shop.state, shop.git
    first, start, tip = state.first_head or shop.head, state.opened.start_branch, git.head() or ""
    look = shop.look()
    shop.work.save(name, look.disk, [state.head])
    if state.last_attempt and _attempt_in_hand(shop):
        state.last_attempt.started.before.restore_visibility(shop.project, shop.tell_replaced)
        if not has_persons_commits(shop):
            return_to_head(shop)
    if git.head() == tip:  # what the person has committed stays on the run's branch
        own = shop.trees.overlay(own, tip, changed_paths(git, shop.head, tip))
    start_tip = start and git.resolve(f"refs/heads/{start}")
    commit = start_tip or state.base or first
    is_ours = f"Cockpit-Run: {state.id}" in git.run("log", "-1", "--format=%B", first)
    brought = changed_paths(git, f"{first}^", first) if is_ours else []
    wanted = shop.trees.overlay(commit, first, brought)
    shop.work.set_work(look, with_persons_edits(shop, wanted, own, look.work, carried=not state.parked), name)
    is_free = start and start_tip and not (state.opened.worktree or checked_out_elsewhere(shop, start))
    shop.work.switch(start if is_free else None, commit)


def _without_the_run(shop: Workshop) -> str:
    """The files as the run found them, with whatever has been committed since."""
    state, git = shop.state, shop.git
    found, tip = state.base or shop.head, git.head() or ""
    committed = changed_paths(git, f"{found}^", tip)
    papers = [path for path in changed_paths(git, found, state.first_head or found) if is_paper(path, state.target)]
    return shop.trees.overlay(shop.trees.overlay(found, state.first_head or found, papers), tip, committed)


def _return_in_place(shop: Workshop, work: str, left: str) -> None:
    state, trees = shop.state, shop.trees
    disk = trees.snapshot()
    papers = [path for path in changed_paths(shop.git, left, disk) if is_paper(path, state.target)]
    meanwhile = trees.overlay(disk, left, papers)
    if meanwhile == trees.overlay(work, left, papers) != left:
        return  # a crash came between the files and the journal
    moved = [trees.replay(left, meanwhile, tree) for tree in (work, state.base or shop.head, shop.head)]
    if not all(moved):
        raise CockpitError(
            tr("the parked work conflicts with what was done meanwhile; it is under refs/cockpit/{run}/", run=state.id)
        )
    work, base, head = (tree or "" for tree in moved)
    base = shop.work.own_commit(shop.git.head() or "", base, "What was there")
    head = trees.save(
        f"refs/cockpit/{state.id}/unparked-{head[:8]}",
        head,
        f"Unparked\n\nCockpit-Run: {state.id}\n",
        [base, shop.head],
    ).commit
    shop.work.save("parked", work)
    make_current(shop.project, state.id)
    expected = work if state.desk else shop.git.tree_of(head)
    shop.record(e.Rebased(base=base, head=head, expected=expected, work=work, left=meanwhile))
    shop.work.replace(disk, trees.overlay(work, disk, papers), "before-unpark")


def _return_to_branch(shop: Workshop, work: str) -> None:
    state, git = shop.state, shop.git
    disk, tip = shop.trees.snapshot(), git.resolve(f"refs/heads/{state.branch}") or shop.head
    in_hand = shop.trees.overlay(tip, work, changed_paths(git, shop.head, work))
    dirty = uncommitted_work(shop.project, state.target, shop.examiner.generated())
    # After a crash, some files are the run's already.
    if dirty := [path for path in dirty if path in git.differences(in_hand, disk)]:
        raise CockpitError(tr("commit or stash these changes first:") + "".join(f"\n  {path}" for path in dirty))
    if folder := checked_out_elsewhere(shop, state.branch):
        raise CockpitError(tr("the branch {branch} is checked out in {folder}", branch=state.branch, folder=folder))
    first = state.first_head or shop.head
    edited = set(changed_paths(git, "HEAD", disk)) & set(changed_paths(git, first, disk))
    make_current(shop.project, state.id)
    shop.work.replace(disk, shop.trees.overlay(in_hand, disk, edited), "before-unpark")
    shop.work.point(state.branch, tip)


def _attempt_in_hand(shop: Workshop) -> bool:
    attempt = shop.state.attempt_under_way
    return bool(attempt and not has_strayed(shop, attempt))
