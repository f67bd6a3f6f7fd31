"""Merge an approved run: first the starting branch into the run's, verified, and then a fast-forward."""

import json
import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from cockpit.base.decoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.records import Record
from cockpit.base.side_files import DamagedFile, read_record, write_record
from cockpit.evidence.judgement import Finding, Verdict, verdict_of
from cockpit.git.gateway import ABSENT, NO_UPKEEP, Git, GitError, nul_joined
from cockpit.git.replacements import Replacement
from cockpit.git.stale_locks import CHECKOUT_FILES, clear_own_locks, taking_locks
from cockpit.git.trees import Trees
from cockpit.project.archive import history_file
from cockpit.project.paths import PROGRESS_FILE, RULES_FILE, TODO_DIR, Project
from cockpit.project.run_lock import Busy, run_lock
from cockpit.runs.branch_history import fork_point, holds, start_was_rewritten
from cockpit.runs.checkout import is_process_file, require_no_git_operation, uncommitted_work
from cockpit.runs.commit_message import in_the_words_of
from cockpit.runs.discarded_text import DiscardedText
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.state import RunState
from cockpit.runs.queue_order import task_of
from cockpit.runs.render.commit_words import as_own_commit, merge_message, own_message, whole_message
from cockpit.runs.render.rejection import findings_text
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import branch_has_moved, checked_out_elsewhere, require_untouched
from cockpit.runs.steps.message_hook import accepted
from cockpit.runs.steps.verifying import regenerated_commit, run_every_check
from cockpit.runs.store import open_run_among
from cockpit.tasks.content import with_note
from cockpit.tasks.store import TaskStore

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


class _Landing(Record):
    """From the commit `tip`, with the trees `staged` and `disk`, to `head` with the files `landed`."""

    tip: str
    staged: str
    disk: str
    head: str
    landed: str


def fast_forward_under_process_files(
    checkout: Project, state: RunState, head: str, on_replace: Callable[[Replacement], None]
) -> None:
    """Unchanged copies are replaced, and the person's later edits of a process file stay. git refuses any other."""
    git, trees = Git(checkout.root), _trees(checkout, on_replace)
    undo_landing(trees)
    tip, disk, staged = git.head() or "", trees.snapshot(), trees.staged()
    if tip == head:  # a crash came between the merge and the journal
        return
    # git refuses an index with conflicts, and nothing may be set over them.
    aside, prepared = _clear_uncommitted(checkout, state, tip, disk) if staged else (set(), disk)
    staged = staged or tip
    landed = trees.overlay(prepared, head, git.compare(tip, head).keys() - aside)
    if unstaged := sorted(aside & git.compare(tip, staged).keys() & git.compare(staged, disk).keys()):
        saved = trees.save_by_content("staged", staged)
        trees.on_replace(Replacement(kind="staged", files=tuple(unstaged), saved=saved.revision))
    if prepared != disk:
        trees.save_by_content(f"{state.id}/before-merge", disk)
    trees.save_what_is_in_the_way(prepared, landed)
    landing = _Landing(tip=tip, staged=staged, disk=disk, head=head, landed=landed)
    write_record(_landing_note(checkout), landing)
    try:
        trees.restore(disk, prepared)
        _stage(checkout, head, aside)  # git leaves a file alone whose entry is the incoming one already
        git.run(*NO_UPKEEP, "merge", "--ff-only", "--no-autostash", head)
    finally:
        undo_landing(trees)


def undo_landing(trees: Trees) -> None:
    """Undo a fast-forward that did not reach the branch. What the person has edited or committed since stays."""
    checkout, git = trees.project, trees.git
    if not (landing := read_record(_landing_note(checkout), _Landing)):
        return
    needed = (landing.tip, landing.staged, landing.disk, landing.head, landing.landed)
    # Weeks later git may have pruned these.
    if not git.is_ancestor(landing.head, git.head() or "") and all(git.resolve(each, "tree") for each in needed):
        paths = {*git.compare(landing.disk, landing.landed), *git.compare(landing.tip, landing.head)}
        paths -= git.compare(landing.tip, "HEAD").keys()
        _put_files_back(trees, landing, paths)
        if staged := trees.staged():
            moved = git.compare(landing.staged, staged).keys() - git.compare(landing.head, staged).keys()
            _stage(checkout, landing.staged, paths & moved)
    _landing_note(checkout).unlink()


def undo_landings(project: Project, on_replace: Callable[[Replacement], None]) -> None:
    """Undo them in every other checkout, since a resumed merge may be given up before it gets there."""
    for checkout in project.checkouts()[1:]:
        if read_record(_landing_note(checkout), _Landing):
            with suppress(CockpitError), run_lock(checkout):  # a live merge holds that lock
                clear_own_locks(checkout)
                undo_landing(_trees(checkout, on_replace))


def _trees(checkout: Project, on_replace: Callable[[Replacement], None]) -> Trees:
    return Trees(checkout, lambda each: on_replace(each.model_copy(update={"folder": str(checkout.root)})))


def _clear_uncommitted(checkout: Project, state: RunState, tip: str, disk: str) -> tuple[set[str], str]:
    """The uncommitted paths that need not stop the merge, and the files with those as they will be after it."""
    git, trees, head = Git(checkout.root), Trees(checkout), state.head or ""
    first = state.first_head or head
    unsaved, incoming = git.compare(tip, disk).keys(), git.compare(tip, head).keys()
    run_wrote = git.compare(first, head).keys()
    copies = (unsaved - git.compare(first, disk).keys()) & (incoming | run_wrote)
    in_the_way = (unsaved & incoming) - copies
    aside = copies | {path for path in in_the_way - run_wrote if is_process_file(path, state.target)}
    logs = {}
    for path in in_the_way.intersection(_logs(state)):
        if (mine := git.read(disk, path)) is not None:
            theirs = git.read(head, path) or b""
            logs[path] = _joined(theirs, mine, [git.read(tip, path), git.read(first, path), theirs])
    return aside | logs.keys(), trees.with_files(trees.overlay(disk, head, copies), logs)


def _put_files_back(trees: Trees, landing: _Landing, paths: set[str]) -> None:
    git = trees.git
    trees.finish_restoring()
    now = trees.snapshot()
    changed = paths & git.compare(landing.disk, now).keys()
    unlike = changed & git.compare(landing.landed, now).keys()
    # git removes a file and then writes it anew, so a kill leaves none, or a part of it.
    torn = {path for path in unlike if (git.read(landing.landed, path) or b"").startswith(git.read(now, path) or b"")}
    if torn:
        trees.save_torn(now, torn)
    trees.restore(now, trees.overlay(now, landing.disk, (changed - unlike) | torn))


def _stage(checkout: Project, tree: str, paths: Collection[str]) -> None:
    if paths:
        reset = ("--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", tree)
        with taking_locks(checkout, "index"):
            Git(checkout.root).run(*reset, stdin=nul_joined(sorted(paths)))


def _landing_note(checkout: Project) -> Path:
    return checkout.checkout_dir / "landing.json"


def _logs(state: RunState) -> tuple[str, ...]:
    """Both sides append to these."""
    return PROGRESS_FILE, RULES_FILE, history_file(state.settings.archive_folder)


def _joined(theirs: bytes, mine: bytes, earlier: list[bytes | None]) -> bytes:
    """The run's log, then what the checkout appended to its own. Of a rewritten one, the lines that the run's lacks."""
    shared = max((each for each in earlier if each and mine.startswith(each)), key=len, default=None)
    known = set(theirs.splitlines())
    lines = mine.splitlines(keepends=True)
    added = mine[len(shared) :] if shared else b"".join(line for line in lines if line.rstrip(b"\r\n") not in known)
    return theirs + (b"\n" if theirs and added and not theirs.endswith(b"\n") else b"") + added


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
    fork = fork_point(git, context.state)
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
    usual = merge_message(context.state, start)
    worded = accepted(context, usual, as_own_commit(usual))[0].text
    write_atomic(_merge_note(context), f"{context.head} {tip}")
    try:
        _merge_and_verify(context, start, tip, worded, advice)
    finally:
        undo_unverified_merge(context, at_once=True)
    return True


def undo_unverified_merge(context: StepContext, *, at_once: bool = False) -> None:
    """A merge is kept only once it is verified and journalled. Any other is undone."""
    git, state, note = context.git, context.state, _merge_note(context)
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
        brought = {*git.paths("diff", "--name-only", "--no-renames", "-z", f"{ours}...{theirs}", "--")}
        disk = context.trees.snapshot()
        if here != ours:  # what differs from the merge's commit is the person's, and stays
            brought = set(git.compare(ours, here))
            wanted = context.trees.with_edits(ours, here, disk, otherwise=disk)
        else:
            brought |= {*git.paths("diff-index", "--cached", "--name-only", "-z", ours, "--")}
            wanted = ours
        wanted = context.trees.overlay(disk, wanted, brought.intersection(context.checkout.touched(ours, disk)))
        moved = (path for path, sides in git.compare(ours, disk).items() if ABSENT in (side.mode for side in sides))
        done = (path for path in moved if path.startswith(f"{TODO_DIR}/done/"))
        finished = [p for p in done if state.id.encode() in (git.read(disk, p) or git.read(ours, p) or b"")]
        wanted = context.trees.overlay(wanted, ours, finished)  # the merge gave the run's task its new name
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


def _merge_and_verify(context: StepContext, start: str, tip: str, message: str, advice: str) -> None:
    git, state = context.git, context.state
    attributes = context.journal.folder / "merge-attributes"
    real = (git.to_top(context.project.behind_links(path) or path) for path in _logs(state))
    logs = (json.dumps(f"/{path}", ensure_ascii=False) for path in real)
    write_atomic(attributes, "".join(f"{quoted} merge=union\n" for quoted in logs))
    options = ("--no-edit", "--no-ff", "--commit", "--no-autostash", "-m", message)
    context.trees.save_what_is_in_the_way(context.trees.snapshot(), tip)
    with taking_locks(context.project, *CHECKOUT_FILES, f"refs/heads/{state.branch}"):
        merge = (*NO_UPKEEP, "-c", f"core.attributesFile={attributes}", "merge", *options)
        if (done := git.attempt(*merge, tip)).returncode and _only_tasks_conflict(git):
            # The run moved its task to done/, and the person renumbered it. Both stay until `adopt_finish`.
            git.run("merge", "--abort")
            done = git.attempt(*merge, "--strategy=recursive", "--strategy-option=no-renames", tip)
    if done.returncode:
        conflicts = ", ".join(git.paths("diff", "--name-only", "-z", "--diff-filter=U"))
        cause = one_line(conflicts or (done.stderr or done.stdout).decode(errors="replace"))
        raise _give_up_merge(context, tr("The merge conflicts: {cause}", cause=cause), advice)
    _finish_renamed_task(context, tip)
    _verify(context, git.head() or "", tip, tr("Merged with {branch}, the checks fail.", branch=start))


def _finish_renamed_task(context: StepContext, tip: str) -> None:
    """Within the merge, so that no commit of the starting branch has the task both done and pending."""
    state, git, trees, tasks = context.state, context.git, context.trees, TaskStore(context.project)
    if state.target.kind != "task" or git.read(tip, state.target.path or "") is not None:
        return
    board = tasks.read()
    copies = [each.file for each in board.tasks if each.evidence == state.id]
    task = task_of(board.replacing(copies, ()), state)
    is_new = copies and task and task.status == "pending" and git.read(context.head, task.file) is None
    if task and is_new and (data := git.read(tip, task.file)) is not None:
        # As trees: the store would finish its change after a crash, when the merge has been undone.
        document, here, disk = decode(data, task.file), git.head() or "", trees.snapshot()
        text = with_note(document, "evidence", state.id).encode(document.encoding, errors="replace")
        without = trees.overlay(here, git.run("mktree"), [*copies, task.file])
        tree = trees.with_file(without, f"{tasks.folder('done')}/{task.subpath}", text)
        context.checkout.save("before-merge", disk)
        trees.restore(disk, trees.with_changes(disk, here, tree))
        _commit_regenerated(context, tree)


def _only_tasks_conflict(git: Git) -> bool:
    paths = git.paths("diff", "--name-only", "-z", "--diff-filter=U")
    return bool(paths) and all(path.startswith(f"{TODO_DIR}/") for path in paths)


def _verify(context: StepContext, commit: str, base: str, refusal: str) -> None:
    verified = run_every_check(context, commit, base, partial(_commit_regenerated, context))
    failures = context.state.unwaived(verified.judgement.findings)
    if verdict_of(failures) is Verdict.HELD:
        summary = tr("The merge has a possible fault. To dismiss it: `cockpit waive ID -m WHY`, and approve again.")
        raise _give_up_merge(context, summary, findings_text(failures), failures)
    if failures:
        raise _give_up_merge(context, refusal, findings_text(failures))
    context.record(verified.model_copy(update={"merging": True}))


def _commit_regenerated(context: StepContext, tree: str) -> str:
    """Into the merge that is under way, so that it is kept or undone as one; else on top of the person's commits."""
    git, checkout = context.git, context.checkout
    if git.branch() != context.state.branch:
        raise branch_has_moved(context)
    here, *parents = git.head_and_parents()
    if _merge_note(context).exists() and len(parents) > 1:
        commit = checkout.commit(parents[0], tree, git.run("log", "-1", "--format=%B", here, "--"), merged=parents[1])
    else:
        commit = regenerated_commit(context, here, tree)
    checkout.point(context.state.branch, commit)
    return commit


def fast_forward(context: StepContext) -> None:
    start, head = context.state.opened.start_branch or "", _squashed(context) or context.head
    if context.checkout.is_at(start, head):  # a crash came between the merge and the journal
        context.record(e.Merged(into=start, commit=head))
        return
    if context.state.closed and take_in_commits(context):
        return
    require_untouched(context)
    tip = context.git.tip(start) or ""
    if head == context.head or not context.git.is_ancestor(head, tip):  # else a crash came after the squash had landed
        if merge_start_branch(context):
            return
        is_made = head != context.head and context.git.resolve(f"{head}^") == tip
        if context.state.landing.squash and tip != context.head and not is_made:
            _squash(context, tip)
            return
    elif tip != head:
        context.record(e.Merged(into=start, commit=head))
        return
    if folder := checked_out_elsewhere(context, start):
        _merge_in(context, context.project.in_checkout(Path(folder).resolve()), head)
    elif context.state.opened.worktree:  # checking the branch out here would keep the person from switching to it
        ref = f"refs/heads/{start}"
        with taking_locks(context.project, ref):
            context.git.run(*NO_UPKEEP, "fetch", "-q", "--no-write-fetch-head", ".", f"{head}:{ref}")
    elif context.checkout.fast_forward_branch(start, head):
        context.checkout.switch(start, head)
    else:
        return  # it has just gained a commit, which the next step brings in
    context.record(e.Merged(into=start, commit=head))


def _squashed(context: StepContext) -> str | None:
    """The one commit that stands for the run's head, once it is made."""
    head, commit = context.state.landing.squashed or (None, None)
    return commit if head == context.head else None


def _squash(context: StepContext, tip: str) -> None:
    """The run's branch stays as it is, so a merge that is given up has changed nothing."""
    state, message = context.state, whole_message(context.git, context.state)
    message = DiscardedText(context.git, state).left_out_of_body(message)
    message = in_the_words_of(message, state.landing.message) if state.landing.message else message
    tree = context.git.tree_of(context.head)
    is_in = tree == context.git.tree_of(tip)  # the person has squashed it by hand
    commit = tip if is_in else context.checkout.commit(tip, tree, accepted(context, message)[1])
    # The stories' commits can still be reviewed once the branch is gone.
    context.trees.save_by_content(f"{state.id}/commits", tree, [context.head, commit])
    context.record(e.Squashed(head=context.head, commit=commit))


def take_in_commits(context: StepContext) -> bool:
    """What the person committed on a finished run's branch, a fix or a resolved conflict, is verified too."""
    git, here = context.git, context.git.head() or ""
    if here == context.head or git.branch() != context.state.branch or not git.is_ancestor(context.head, here):
        return False
    require_no_git_operation(context.project)
    if edited := uncommitted_work(context.project, context.state.target, context.examiner.generated()):
        files = one_line(", ".join(edited))
        raise _give_up_merge(context, tr("Commit, stash or undo your changes to {files} first.", files=files))
    merged_in = git.answer("merge-base", here, f"refs/heads/{context.state.opened.start_branch}")
    base = merged_in if merged_in and git.is_ancestor(context.state.base or "", merged_in) else context.state.base
    _verify(context, here, base or context.head, tr("With your commits, the checks fail."))
    assert context.state.verification
    context.record_based(context.state.verification.commit)
    return True


def _merge_in(context: StepContext, other: Project, head: str) -> None:
    """The starting branch is checked out there, perhaps with the process files that this run committed."""
    try:
        with run_lock(other):
            if present := open_run_among(other, *other.neighbours()):
                raise Busy(tr("“{title}” is still open; finish or abort it first", title=present.target.title))
            clear_own_locks(other)
            task = task_of((tasks := TaskStore(other)).read(), context.state)
            with taking_locks(other, *CHECKOUT_FILES, f"refs/heads/{context.state.opened.start_branch}"):
                fast_forward_under_process_files(other, context.state, head, context.tell_replaced)
            if task and task.status == "pending":  # the person may have renumbered it since the run began
                with suppress(CockpitError):
                    tasks.adopt_finish(task, context.state.id)
    except (Busy, GitError) as error:
        summary = tr("It cannot be merged in {folder}: {cause}", folder=other.root, cause=one_line(str(error)))
        raise _give_up_merge(context, summary) from None


def _merge_note(context: StepContext) -> Path:
    return context.journal.folder / "merging"


def _give_up_merge(context: StepContext, summary: str, detail: str = "", doubts: Sequence[Finding] = ()) -> NeedsPerson:
    context.record(e.Merged(into=None, why_not=f"{summary} {one_line(detail)}".strip(), doubts=tuple(doubts)))
    return NeedsPerson(Topic.REVIEW, summary, detail)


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
        head = context.checkout.commit(head, tree, accepted(context, own_message(state, "complete"))[1])
    moved = dict.fromkeys([*own, context.head], head) | moved | {context.head: head}
    moved.setdefault(state.first_head or fork, tip)
    context.record(e.Based(commit=head, expected=tree, base=tip, moved=moved))


def _recommit(context: StepContext, commit: str, tree: str, parent: str) -> str:
    shown = context.git.raw("log", "-1", "--date=raw", "--format=format:%an%x00%ae%x00%ad%x00%B", commit, "--")
    *author, message = os.fsdecode(shown).split("\0")
    return context.checkout.commit(parent, tree, message, dict(zip(_AUTHOR, author, strict=True)))
