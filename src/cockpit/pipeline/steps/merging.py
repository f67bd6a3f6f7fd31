"""Merge an approved run: first the starting branch into the run's, verified, and then a fast-forward."""

from pathlib import Path

from cockpit.errors import Stopped
from cockpit.pipeline import entries as e
from cockpit.pipeline.papers.feedback import findings_text
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.steps.branch import checked_out_elsewhere
from cockpit.pipeline.steps.verifying import run_every_check
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr
from cockpit.text.printable import one_line
from cockpit.workspace.files import write_atomic
from cockpit.workspace.git import Git
from cockpit.workspace.project import ARCHIVE_DIR, PROGRESS_FILE, RULES_FILE

# Logs that both sides append to.
_JOINED = (PROGRESS_FILE, RULES_FILE, f"{ARCHIVE_DIR}/history.jsonl")


def catch_up(shop: Workshop) -> bool:
    """Bring in what the starting branch has gained. False if it has gained nothing."""
    git, start = shop.git, shop.state.opened.start_branch or ""
    tip = git.resolve(f"refs/heads/{start}")
    if tip is None:
        raise _given_up(shop, tr("The starting branch is gone, so there is nothing to merge into."))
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
        done = Git(Path(folder)).attempt("merge", "--ff-only", "--no-autostash", shop.head)
        if done.returncode:
            raise _given_up(
                shop, tr("The merge conflicts: {cause}", cause=one_line(done.stderr.decode(errors="replace")))
            )
    else:
        shop.work.point(start, shop.head)
    shop.record(e.Merged(into=start))


def _undo(shop: Workshop, merged: str) -> None:
    shop.work.set_work(shop.work.look(merged, shop.examiner.generated()), shop.git.tree_of(shop.head), "merge")
    shop.work.point(shop.state.branch, shop.head)


def _given_up(shop: Workshop, summary: str, detail: str = "") -> NeedsPerson:
    shop.record(e.Merged(into=None))
    return NeedsPerson(Topic.REVIEW, summary, detail)
