"""Give the checkout back: for good with `abort`, for a while with `park`. The work is saved first."""

from cockpit.errors import CockpitError
from cockpit.pipeline import entries as e
from cockpit.pipeline.runs import make_current
from cockpit.pipeline.stages import Move
from cockpit.pipeline.steps.branch import checked_out_elsewhere, has_strayed, leave_papers_alone, require_untouched
from cockpit.pipeline.work import changed_paths, is_paper, require_no_git_operation, uncommitted_work
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr
from cockpit.workspace.own_writes import start_recording, stop_recording


def abort(shop: Workshop) -> None:
    """Back to the starting branch. In place, the files stay as they are."""
    state = shop.state
    if state.head and state.in_place:
        shop.work.save("aborted", shop.trees.snapshot(), [state.head])
    elif state.head and (shop.git.branch() == state.branch or _attempt_in_hand(shop)):
        if not _attempt_in_hand(shop):
            leave_papers_alone(shop)
        _back_to_start(shop, "aborted")
    shop.record(e.Moved(move=Move.ABORT, by_person=True))


def park(shop: Workshop) -> None:
    """Journalled before the files move, so that a crash in between loses neither."""
    state = shop.state
    if state.parked is None:
        if not (in_hand := _attempt_in_hand(shop)):
            leave_papers_alone(shop)
        is_at_rest = state.head and not (state.in_place or state.beside or in_hand)
        look = require_untouched(shop) if is_at_rest else shop.look()
        shop.work.save("parked", look.work, [state.head])
        if left := _without_the_run(shop) if state.in_place else None:
            shop.work.save("left", left)
        shop.record(e.Parked(work=look.work, left=left))
    assert state.parked
    if state.parked.left:
        shop.work.set_work(shop.look(), state.parked.left, "parked")
    elif state.head and (shop.git.branch() == state.branch or _attempt_in_hand(shop)):
        _back_to_start(shop, "parked")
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
    leave_papers_alone(shop)
    shop.record(e.Unparked())


def _back_to_start(shop: Workshop, name: str) -> None:
    """The papers that the run committed for the person are uncommitted again, as they were."""
    state, git = shop.state, shop.git
    first, start = state.first_head or shop.head, state.opened.start_branch
    look = shop.look()
    shop.work.save(name, look.disk, [state.head])
    if state.last_attempt and _attempt_in_hand(shop):
        state.last_attempt.started.before.restore_visibility(shop.project)
        shop.work.point(state.branch, shop.head)
    commit = (start and git.resolve(f"refs/heads/{start}")) or state.base or first
    is_ours = f"Cockpit-Run: {state.id}" in git.run("log", "-1", "--format=%B", first)
    brought = changed_paths(git, f"{first}^", first) if is_ours else []
    shop.work.set_work(look, shop.trees.overlay(commit, first, brought), name)
    shop.work.point(None if state.opened.worktree or (start and checked_out_elsewhere(shop, start)) else start, commit)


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
    )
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
