"""Merge an approved run: first the starting branch into the run's, verified, and then a fast-forward."""

from pathlib import Path

from cockpit.pipeline import entries as e
from cockpit.pipeline.merged import holds, lost_its_footing
from cockpit.pipeline.papers.feedback import findings_text
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.runs import current_run
from cockpit.pipeline.steps.branch import checked_out_elsewhere, require_untouched
from cockpit.pipeline.steps.landing import JOINED, fast_forward_under_papers
from cockpit.pipeline.steps.transplanting import fork_point, transplant
from cockpit.pipeline.steps.verifying import run_every_check
from cockpit.pipeline.work import require_no_git_operation, uncommitted_work
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import later, tr
from cockpit.text.printable import one_line
from cockpit.workspace.files import write_atomic
from cockpit.workspace.git import NO_UPKEEP, GitError
from cockpit.workspace.git_locks import CHECKOUT_FILES, clear_own_locks, taking_locks
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import Busy, run_lock


def catch_up(shop: Workshop) -> bool:
    """Bring in what the starting branch has gained. False if it has gained nothing."""
    git, start = shop.git, shop.state.opened.start_branch or ""
    tip = git.resolve(f"refs/heads/{start}")
    if tip is None:
        raise _given_up(shop, tr("The starting branch is gone, so there is nothing to merge into."))
    base, earlier = shop.state.base or "", shop.state.opened.builds_on
    if earlier and not holds(shop.project, tip, base):
        if lost_its_footing(shop.project, shop.state):
            raise _given_up(shop, tr("It builds on {branch}, which was thrown away.", branch=earlier))
        raise _given_up(shop, tr("It builds on {branch}, which would come with it. Merge that first.", branch=earlier))
    fork = fork_point(shop, start)
    is_dropped, is_ahead = not git.is_ancestor(fork, tip), git.is_ancestor(tip, shop.head)
    if is_ahead and not is_dropped:
        return False
    require_no_git_operation(shop.project)
    require_untouched(shop)
    if is_ahead and git.tree_of(fork) == git.tree_of(tip):
        transplant(shop, fork, tip)
        return True
    advice = tr("Merge {branch} into this branch by hand and approve again, or approve without merging.", branch=start)
    if is_dropped:  # or squashed, or rebased: git has to be told that the branch went on from there
        lost = ", ".join(git.run("rev-list", "--abbrev-commit", "--no-merges", "-5", fork, f"^{tip}").split())
        message = later("{branch} no longer holds {commits}. Bring this branch's files into line, and approve again.")
        advice = tr(message, branch=start, commits=lost)
        tip = git.run("commit-tree", "-p", tip, "-p", fork, "-m", f"{start} as it is now", git.tree_of(tip))
    write_atomic(_note(shop), f"{shop.head} {tip}")
    try:
        _merge_and_verify(shop, start, tip, advice)
    finally:
        take_back(shop, at_once=True)
    return True


def take_back(shop: Workshop, *, at_once: bool = False) -> None:
    """A merge stands only once it is verified and journalled. Whatever else came of one is undone."""
    git, state, note = shop.git, shop.state, _note(shop)
    if not note.exists() or git.branch() != state.branch:
        return
    ours, theirs = note.read_text().split()
    here, *parents = git.head_and_parents()
    if (
        ours == shop.head
        and state.verification
        and state.verification.merging
        and state.verification.commit == here != ours
    ):
        shop.record(e.Based(commit=here, expected=git.tree_of(here), base=theirs))
    elif ours == shop.head and (here == ours or parents == [ours, theirs]):
        brought = {*git.fields("diff", "--name-only", "--no-renames", "-z", f"{ours}...{theirs}", "--")}
        disk = shop.trees.snapshot()
        if here != ours:  # what differs from the merge's commit is the person's, and stays
            brought = set(git.differences(ours, here))
            wanted = shop.trees.with_edits(ours, here, disk, otherwise=disk)
        else:
            brought |= {*git.fields("diff-index", "--cached", "--name-only", "-z", ours, "--")}
            wanted = ours
        wanted = shop.trees.overlay(disk, wanted, brought.intersection(shop.work.touched(ours, disk)))
        if at_once or here != ours:
            shop.trees.restore(disk, wanted)
        else:  # since the crash the person may have begun to resolve its conflicts
            shop.trees.replace(disk, wanted, f"{state.id}/merge", theirs)
        with taking_locks(shop.project, "index"):
            git.run("read-tree", "--reset", ours)
        shop.work.point(state.branch, ours)
        with taking_locks(shop.project, *CHECKOUT_FILES):
            git.run("merge", "--quit")
    note.unlink()


def _merge_and_verify(shop: Workshop, start: str, tip: str, advice: str) -> None:
    git, state = shop.git, shop.state
    attributes = shop.journal.folder / "merge-attributes"
    write_atomic(attributes, "".join(f"/{shop.project.behind_links(path) or path} merge=union\n" for path in JOINED))
    options = ("--no-edit", "--no-ff", "--commit", "--no-autostash", "-m", f"Merge {start} into {state.branch}")
    shop.trees.save_what_is_in_the_way(shop.trees.snapshot(), tip)
    with taking_locks(shop.project, *CHECKOUT_FILES, f"refs/heads/{state.branch}"):
        done = git.attempt(*NO_UPKEEP, "-c", f"core.attributesFile={attributes}", "merge", *options, tip)
    if done.returncode:
        conflicts = ", ".join(git.fields("diff", "--name-only", "-z", "--diff-filter=U"))
        cause = one_line(conflicts or (done.stderr or done.stdout).decode(errors="replace"))
        raise _given_up(shop, tr("The merge conflicts: {cause}", cause=cause), advice)
    _verify(shop, git.head() or "", tr("Merged with {branch}, the checks fail.", branch=start))


def _verify(shop: Workshop, commit: str, refusal: str) -> None:
    verified = run_every_check(shop, commit)
    if failures := shop.state.unwaived(verified.judgement.findings):
        raise _given_up(shop, refusal, findings_text(failures))
    shop.record(verified.model_copy(update={"merging": True}))


def fast_forward(shop: Workshop) -> None:
    start = shop.state.opened.start_branch or ""
    if shop.work.is_at(start, shop.head):  # a crash came between the merge and the journal
        shop.record(e.Merged(into=start))
        return
    if shop.state.closed and _take_in_commits(shop):
        return
    require_untouched(shop)
    if catch_up(shop):
        return
    if folder := checked_out_elsewhere(shop, start):
        _merge_in(shop, Project.find(Path(folder)))
    elif shop.state.opened.worktree:  # checking the branch out here would keep the person from switching to it
        with taking_locks(shop.project, f"refs/heads/{start}"):
            shop.git.run(*NO_UPKEEP, "fetch", "-q", "--no-write-fetch-head", ".", f"{shop.head}:refs/heads/{start}")
    elif shop.work.fast_forward_branch(start, shop.head):
        shop.work.switch(start, shop.head)
    else:
        return  # it has just gained a commit, which the next step brings in
    shop.record(e.Merged(into=start))


def _take_in_commits(shop: Workshop) -> bool:
    """What the person committed on a finished run's branch, a fix or a resolved conflict, is verified too."""
    git, here = shop.git, shop.git.head() or ""
    if here == shop.head or git.branch() != shop.state.branch or not git.is_ancestor(shop.head, here):
        return False
    require_no_git_operation(shop.project)
    if edited := uncommitted_work(shop.project, shop.state.target, shop.examiner.generated()):
        raise _given_up(shop, tr("Commit or undo your changes to {files} first.", files=one_line(", ".join(edited))))
    _verify(shop, here, tr("With your commits, the checks fail."))
    shop.record(e.Based(commit=here, expected=git.tree_of(here)))
    return True


def _merge_in(shop: Workshop, other: Project) -> None:
    """The starting branch is checked out there, perhaps with the very papers that this run committed."""
    try:
        with run_lock(other):
            if (present := current_run(other)) and not present.state.closed:
                raise Busy(tr("“{title}” is still open; finish or abort it first", title=present.state.target.title))
            clear_own_locks(other)
            with taking_locks(other, *CHECKOUT_FILES, f"refs/heads/{shop.state.opened.start_branch}"):
                fast_forward_under_papers(other, shop.state, shop.tell_replaced)
    except (Busy, GitError) as error:
        raise _given_up(
            shop, tr("It cannot be merged in {folder}: {cause}", folder=other.root, cause=one_line(str(error)))
        ) from None


def _note(shop: Workshop) -> Path:
    return shop.journal.folder / "merging"


def _given_up(shop: Workshop, summary: str, detail: str = "") -> NeedsPerson:
    shop.record(e.Merged(into=None, why_not=f"{summary} {one_line(detail)}".strip()))
    return NeedsPerson(Topic.REVIEW, summary, detail)
