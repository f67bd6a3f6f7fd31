"""Merge an approved run: first the starting branch into the run's, verified, and then a fast-forward."""

import os
import re
from pathlib import Path

from cockpit.base.files import write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.side_files import DamagedFile
from cockpit.git.gateway import NO_UPKEEP, GitError
from cockpit.git.stale_locks import CHECKOUT_FILES, clear_own_locks, taking_locks
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, run_lock
from cockpit.runs.checkout import require_no_git_operation, uncommitted_work
from cockpit.runs.merge_detection import holds, start_was_rewritten
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import checked_out_elsewhere, require_untouched
from cockpit.runs.steps.landing import JOINED, fast_forward_under_process_files
from cockpit.runs.steps.verifying import run_every_check
from cockpit.runs.store import current_run

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def merge_start_branch(context: StepContext) -> bool:
    """Bring in what the starting branch has gained. False if it has gained nothing."""
    git, start = context.git, context.state.opened.start_branch or ""
    tip = git.tip(start)
    if tip is None:
        raise _give_up_merge(context, tr("The starting branch is gone, so there is nothing to merge into."))
    base, earlier = context.state.base or "", context.state.opened.builds_on
    if earlier and not holds(context.project, tip, base):
        if start_was_rewritten(context.project, context.state):
            raise _give_up_merge(context, tr("It builds on {branch}, which was thrown away.", branch=earlier))
        summary = tr("It builds on {branch}, which would come with it. Merge that first.", branch=earlier)
        raise _give_up_merge(context, summary)
    fork = fork_point(context, start)
    is_dropped, is_ahead = not git.is_ancestor(fork, tip), git.is_ancestor(tip, context.head)
    if is_ahead and not is_dropped:
        return False
    require_no_git_operation(context.project)
    require_untouched(context)
    if is_ahead and git.tree_of(fork) == git.tree_of(tip):
        rebase_own_commits(context, fork, tip)
        return True
    advice = tr("Merge {branch} into this branch by hand and approve again, or approve without merging.", branch=start)
    if is_dropped:  # or squashed, or rebased: git has to be told that the branch went on from there
        lost = ", ".join(git.run("rev-list", "--abbrev-commit", "--no-merges", "-5", fork, f"^{tip}").split())
        message = translatable(
            "{branch} no longer holds {commits}. Bring this branch's files into line, and approve again."
        )
        advice = tr(message, branch=start, commits=lost)
        tip = git.run("commit-tree", "-p", tip, "-p", fork, "-m", f"{start} as it is now", git.tree_of(tip))
    write_atomic(_note(context), f"{context.head} {tip}")
    try:
        _merge_and_verify(context, start, tip, advice)
    finally:
        undo_unverified_merge(context, at_once=True)
    return True


def undo_unverified_merge(context: StepContext, *, at_once: bool = False) -> None:
    """A merge is kept only once it is verified and journalled. Any other is undone."""
    git, state, note = context.git, context.state, _note(context)
    if not note.exists() or git.branch() != state.branch:
        return
    if not (commits := re.fullmatch(r"([0-9a-f]{40,64}) ([0-9a-f]{40,64})\s*", os.fsdecode(note.read_bytes()))):
        raise DamagedFile(note)
    ours, theirs = commits.groups()
    here, *parents = git.head_and_parents()
    verified = state.verification
    if ours == context.head and verified and verified.merging and verified.commit == here != ours:
        context.record_based(here, base=theirs)
    elif ours == context.head and (here == ours or parents == [ours, theirs]):
        brought = {*git.fields("diff", "--name-only", "--no-renames", "-z", f"{ours}...{theirs}", "--")}
        disk = context.trees.snapshot()
        if here != ours:  # what differs from the merge's commit is the person's, and stays
            brought = set(git.compare(ours, here))
            wanted = context.trees.with_edits(ours, here, disk, otherwise=disk)
        else:
            brought |= {*git.fields("diff-index", "--cached", "--name-only", "-z", ours, "--")}
            wanted = ours
        wanted = context.trees.overlay(disk, wanted, brought.intersection(context.checkout.touched(ours, disk)))
        if at_once or here != ours:
            context.trees.restore(disk, wanted)
        else:  # since the crash the person may have begun to resolve its conflicts
            context.trees.replace(disk, wanted, f"{state.id}/merge", theirs)
        with taking_locks(context.project, "index"):
            git.run("read-tree", "--reset", ours)
        context.checkout.point(state.branch, ours)
        with taking_locks(context.project, *CHECKOUT_FILES):
            git.run("merge", "--quit")
    note.unlink()


def _merge_and_verify(context: StepContext, start: str, tip: str, advice: str) -> None:
    git, state = context.git, context.state
    attributes = context.journal.folder / "merge-attributes"
    write_atomic(attributes, "".join(f"/{context.project.behind_links(path) or path} merge=union\n" for path in JOINED))
    options = ("--no-edit", "--no-ff", "--commit", "--no-autostash", "-m", f"Merge {start} into {state.branch}")
    context.trees.save_what_is_in_the_way(context.trees.snapshot(), tip)
    with taking_locks(context.project, *CHECKOUT_FILES, f"refs/heads/{state.branch}"):
        done = git.attempt(*NO_UPKEEP, "-c", f"core.attributesFile={attributes}", "merge", *options, tip)
    if done.returncode:
        conflicts = ", ".join(git.fields("diff", "--name-only", "-z", "--diff-filter=U"))
        cause = one_line(conflicts or (done.stderr or done.stdout).decode(errors="replace"))
        raise _give_up_merge(context, tr("The merge conflicts: {cause}", cause=cause), advice)
    _verify(context, git.head() or "", tr("Merged with {branch}, the checks fail.", branch=start))


def _verify(context: StepContext, commit: str, refusal: str) -> None:
    verified = run_every_check(context, commit)
    if failures := context.state.unwaived(verified.judgement.findings):
        raise _give_up_merge(context, refusal, findings_text(failures))
    context.record(verified.model_copy(update={"merging": True}))


def fast_forward(context: StepContext) -> None:
    start = context.state.opened.start_branch or ""
    if context.checkout.is_at(start, context.head):  # a crash came between the merge and the journal
        context.record(e.Merged(into=start))
        return
    if context.state.closed and _take_in_commits(context):
        return
    require_untouched(context)
    if merge_start_branch(context):
        return
    if folder := checked_out_elsewhere(context, start):
        _merge_in(context, Project.find(Path(folder)))
    elif context.state.opened.worktree:  # checking the branch out here would keep the person from switching to it
        ref = f"refs/heads/{start}"
        with taking_locks(context.project, ref):
            context.git.run(*NO_UPKEEP, "fetch", "-q", "--no-write-fetch-head", ".", f"{context.head}:{ref}")
    elif context.checkout.fast_forward_branch(start, context.head):
        context.checkout.switch(start, context.head)
    else:
        return  # it has just gained a commit, which the next step brings in
    context.record(e.Merged(into=start))


def _take_in_commits(context: StepContext) -> bool:
    """What the person committed on a finished run's branch, a fix or a resolved conflict, is verified too."""
    git, here = context.git, context.git.head() or ""
    if here == context.head or git.branch() != context.state.branch or not git.is_ancestor(context.head, here):
        return False
    require_no_git_operation(context.project)
    if edited := uncommitted_work(context.project, context.state.target, context.examiner.generated()):
        files = one_line(", ".join(edited))
        raise _give_up_merge(context, tr("Commit or undo your changes to {files} first.", files=files))
    _verify(context, here, tr("With your commits, the checks fail."))
    context.record_based(here)
    return True


def _merge_in(context: StepContext, other: Project) -> None:
    """The starting branch is checked out there, perhaps with the process files that this run committed."""
    try:
        with run_lock(other):
            if (present := current_run(other)) and not present.state.closed:
                raise Busy(tr("“{title}” is still open; finish or abort it first", title=present.state.target.title))
            clear_own_locks(other)
            with taking_locks(other, *CHECKOUT_FILES, f"refs/heads/{context.state.opened.start_branch}"):
                fast_forward_under_process_files(other, context.state, context.tell_replaced)
    except (Busy, GitError) as error:
        summary = tr("It cannot be merged in {folder}: {cause}", folder=other.root, cause=one_line(str(error)))
        raise _give_up_merge(context, summary) from None


def _note(context: StepContext) -> Path:
    return context.journal.folder / "merging"


def _give_up_merge(context: StepContext, summary: str, detail: str = "") -> NeedsPerson:
    context.record(e.Merged(into=None, why_not=f"{summary} {one_line(detail)}".strip()))
    return NeedsPerson(Topic.REVIEW, summary, detail)


def fork_point(context: StepContext, start: str) -> str:
    """The last commit that the run has from its starting branch, even one that the person merged in by hand."""
    git, base = context.git, context.state.base or ""
    found = git.answer("merge-base", "--fork-point", f"refs/heads/{start}", context.head)
    if not found or found == base or not git.is_ancestor(base, found):
        return base
    holds_the_run = f"Cockpit-Run: {context.state.id}" in git.run("log", "--format=%B", f"{base}..{found}", "--")
    return base if holds_the_run else found


def rebase_own_commits(context: StepContext, fork: str, tip: str) -> None:
    """Put the run's commits on `tip`, so that dropped commits stay dropped. Only the history changes."""
    git, state, tree = context.git, context.state, context.git.tree_of(context.head)
    own = git.run("rev-list", "--reverse", "--first-parent", "--no-merges", context.head, f"^{fork}", f"^{tip}").split()
    moved, head = {}, tip
    for commit in own:
        if (replayed := context.trees.replay(f"{commit}^", commit, head)) is None:
            break  # it touched what was dropped, so the rest become one commit
        head = moved[commit] = _recommit(context, commit, replayed, head)
    if git.tree_of(head) != tree:
        head = context.checkout.commit(head, tree, f"chore: complete {state.opened.name}\n\nCockpit-Run: {state.id}\n")
    moved = dict.fromkeys([*own, context.head], head) | moved | {context.head: head}
    moved.setdefault(state.first_head or fork, tip)
    context.record(e.Based(commit=head, expected=tree, base=tip, moved=moved))


def _recommit(context: StepContext, commit: str, tree: str, parent: str) -> str:
    shown = context.git.raw("log", "-1", "--date=raw", "--format=format:%an%x00%ae%x00%ad%x00%B", commit, "--")
    *author, message = os.fsdecode(shown).split("\0")
    return context.checkout.commit(parent, tree, message, dict(zip(_AUTHOR, author, strict=True)))
