"""Merge an approved run: first the starting branch into the run's, verified, and then a fast-forward."""

from pathlib import Path

from cockpit.errors import Stopped
from cockpit.pipeline import entries as e
from cockpit.pipeline.papers.feedback import findings_text
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.runs import current_run
from cockpit.pipeline.steps.branch import checked_out_elsewhere
from cockpit.pipeline.steps.verifying import run_every_check
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr
from cockpit.text.printable import one_line
from cockpit.workspace.files import write_atomic
from cockpit.workspace.git import Git, GitError
from cockpit.workspace.project import ARCHIVE_DIR, PROGRESS_FILE, RULES_FILE, Project
from cockpit.workspace.run_lock import Busy, run_lock
from cockpit.workspace.trees import Trees

# Logs that both sides append to.
_JOINED = (PROGRESS_FILE, RULES_FILE, f"{ARCHIVE_DIR}/history.jsonl")


def catch_up(shop: Workshop) -> bool:
    """Bring in what the starting branch has gained. False if it has gained nothing."""
    git, start = shop.git, shop.state.opened.start_branch or ""
    tip = git.resolve(f"refs/heads/{start}")
    if tip is None:
        raise _given_up(shop, tr("The starting branch is gone, so there is nothing to merge into."))
    if (earlier := shop.state.opened.builds_on) and not git.is_ancestor(shop.state.base or "", tip):
        raise _given_up(shop, tr("It builds on {branch}, which would come with it. Merge that first.", branch=earlier))
    if git.is_ancestor(tip, shop.head):
        return False
    attributes = shop.journal.folder / "merge-attributes"
    write_atomic(attributes, "".join(f"/{path} merge=union\n" for path in _JOINED))
    options = ("--no-edit", "--no-ff", "--no-autostash", "-m", f"Merge {start} into {shop.state.branch}")
    done = git.attempt("-c", f"core.attributesFile={attributes}", "merge", *options, tip)
    if done.returncode:
        conflicts = ", ".join(git.fields("diff", "--name-only", "-z", "--diff-filter=U"))
        git.attempt("merge", "--abort")
        cause = one_line(conflicts or (done.stderr or done.stdout).decode(errors="replace"))
        advice = tr(
            "Merge {branch} into this branch by hand and approve again, or approve without merging.", branch=start
        )
        raise _given_up(shop, tr("The merge conflicts: {cause}", cause=cause), advice)
    merged = git.head() or ""
    try:
        verified = run_every_check(shop, merged)
    except (NeedsPerson, Stopped):
        _undo(shop, merged)
        raise
    if failures := [each for each in verified.judgement.findings if each.id not in shop.state.waivers]:
        _undo(shop, merged)
        raise _given_up(shop, tr("Merged with {branch}, the checks fail.", branch=start), findings_text(failures))
    shop.record(verified.model_copy(update={"merging": True}))
    shop.record(e.Based(commit=merged, expected=git.tree_of(merged), base=tip))
    return True


def fast_forward(shop: Workshop) -> None:
    start = shop.state.opened.start_branch or ""
    if catch_up(shop):
        return
    if folder := checked_out_elsewhere(shop, start):
        _merge_in(shop, Project.find(Path(folder)))
    elif shop.state.opened.worktree:  # checking the branch out here would keep the person from switching to it
        shop.git.run("fetch", "--quiet", "--no-write-fetch-head", ".", f"{shop.head}:refs/heads/{start}")
    else:
        shop.work.point(start, shop.head)
    shop.record(e.Merged(into=start))


def _merge_in(shop: Workshop, other: Project) -> None:
    """The starting branch is checked out there, perhaps with the very papers that this run committed."""
    try:
        with run_lock(other):
            if (present := current_run(other)) and not present.state.closed:
                raise Busy(tr("“{title}” is still open; finish or abort it first", title=present.state.target.title))
            git, trees = Git(other.root), Trees(other)
            tip, first, disk = git.head() or "", shop.state.first_head or shop.head, trees.snapshot()
            brought = [path for path in git.differences(tip, disk) if path not in git.differences(first, disk)]
            cleared = trees.overlay(disk, tip, brought)
            trees.restore(disk, cleared)
            try:
                if brought:
                    git.run("--literal-pathspecs", "reset", "--quiet", "--", *brought)
                git.run("merge", "--ff-only", "--no-autostash", shop.head)
            except GitError:
                trees.restore(cleared, disk)
                raise
    except (Busy, GitError) as error:
        raise _given_up(
            shop, tr("It cannot be merged in {folder}: {cause}", folder=other.root, cause=one_line(str(error)))
        ) from None


def _undo(shop: Workshop, merged: str) -> None:
    shop.work.set_work(shop.work.look(merged, shop.examiner.generated()), shop.git.tree_of(shop.head), "merge")
    shop.work.point(shop.state.branch, shop.head)


def _given_up(shop: Workshop, summary: str, detail: str = "") -> NeedsPerson:
    shop.record(e.Merged(into=None))
    return NeedsPerson(Topic.REVIEW, summary, detail)
