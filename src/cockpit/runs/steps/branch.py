"""The run's own branch: making it, noticing outside changes to it, and leaving it.

A run in place has no branch. Its base and its head are commits that only `refs/cockpit/` holds.
"""

from collections.abc import Iterable

from cockpit.base.decoding import read_document
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.git.replacements import Replacement
from cockpit.project.own_writes import own_writes, write_own
from cockpit.project.paths import OVERRIDES_DIR, RULES_ATTRIBUTES, RULES_FILE, SETTINGS_FILE
from cockpit.runs.branch_history import person_moved_branch, person_moved_head
from cockpit.runs.checkout import Snapshot, require_no_git_operation, uncommitted_work
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.state import Attempt
from cockpit.runs.opening import free_branch
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.message_hook import own_commit
from cockpit.runs.steps.own_text import formatted
from cockpit.runs.steps.persons_files import edits_since, leave_alone, leave_process_files_alone, require_no_edits


def start_branch(context: StepContext) -> None:
    """Nothing in git changes before the person's approval, so this comes after it."""
    state = context.state
    if state.in_place:
        commit = _commit_process_files(context, context.head, "plan")
        context.record_based(commit, base=context.head)
        return
    require_no_git_operation(context.project)
    if context.git.branch() != state.opened.start_branch and not state.opened.worktree:
        raise _wrong_branch(state.opened.start_branch)
    base = context.git.head() or ""
    edits_since(context, base)
    theirs = {*context.examiner.generated(), *own_writes(context.project)}
    _require_clean(uncommitted_work(context.project, state.target, theirs))
    commit = _commit_process_files(context, base, "plan")
    branch = free_branch(context.git, state.branch, f"cockpit-{state.opened.name}")
    context.record_based(commit, base=base, branch=branch)


def commit_amendment(context: StepContext) -> None:
    """The amended plan and settings get a commit of their own, below any unaccepted work."""
    state = context.state
    _require_branch(context)
    commit = _commit_process_files(context, context.head, "amend the plan of")
    expected = context.trees.with_changes(state.expected or commit, context.head, commit)
    _require_head(context)
    context.record(e.Based(commit=commit, expected=expected))


def sync(context: StepContext) -> None:
    """Move the branch to the journalled commit. If the person has moved it meanwhile, it stays."""
    state = context.state
    tip = context.git.tip(state.branch)
    here = context.git.head()
    is_unmade = tip is None and state.head == state.first_head and not (state.in_place or state.opened.worktree)
    if is_unmade and not (state.halt or context.checkout.is_at(state.opened.start_branch, state.base)):
        start_branch(context)  # the person has committed or switched since, so it starts again from there
        return
    is_where_it_began = state.opened.worktree or context.git.branch() == state.opened.start_branch
    is_first = state.head == state.first_head and is_where_it_began
    if not state.in_place and (tip in (None, state.former_head) or context.git.is_ancestor(tip or "", context.head)):
        is_behind = here and (here == tip or context.git.is_ancestor(here, context.head))
        if is_behind and (is_first or context.git.branch() == state.branch):
            context.checkout.point(state.branch, context.head)
        elif not checked_out_elsewhere(context, state.branch):  # the person has gone to another branch since a crash
            context.checkout.move_branch(state.branch, context.head)
    context.record(e.Synced())


def require_untouched(context: StepContext) -> Snapshot:
    """Between attempts nobody but the person can have changed anything, and their work is never undone."""
    state = context.state
    require_position(context)
    # Edits that were carried along for a story count as outside edits again once no story is left.
    has_story = state.active_story_id or state.next_story()
    snapshot, edited = edits_since(context, state.expected if has_story else context.git.tree_of(context.head))
    require_no_edits(context, edited)
    return snapshot


def require_position(context: StepContext) -> None:
    _require_branch(context)
    _require_head(context)


def has_left_branch(context: StepContext, attempt: Attempt) -> bool:
    """Whether the checkout is on another branch, and not by the doing of an agent that cockpit launched."""
    state, here = context.state, context.git.branch() or "HEAD"
    if here == state.branch:
        return False
    if state.in_place:  # nothing is moved back there, and a switch during the work is the gate's to find
        return attempt.started.seq < state.resumed_at and here != (attempt.worked and attempt.worked.branch)
    return person_moved_head(context.git, attempt.started.before)


def has_persons_commits(context: StepContext) -> bool:
    """On the run's branch, during an attempt. Those of the agent beside cannot be told from them, and are its work."""
    state = context.state
    if state.in_place or state.beside or context.is_at_head:
        return False
    return person_moved_branch(context.git, state.branch, context.head)


def person_moved_checkout(context: StepContext, attempt: Attempt) -> bool:
    """They have committed or switched branch during the attempt."""
    return has_left_branch(context, attempt) or has_persons_commits(context)


def require_run_branch(context: StepContext, attempt: Attempt) -> None:
    if has_left_branch(context, attempt):
        raise _wrong_branch(context.state.branch)


def return_to_head(context: StepContext) -> None:
    """Take the worker's own commits off the run's branch, and switch back to it. The files stay as they are."""
    state, git = context.state, context.git
    tip = git.tip(state.branch)
    if state.beside and not state.in_place and tip and person_moved_branch(git, state.branch, context.head):
        saved, files = context.checkout.save("commits", git.tree_of(tip), [tip]), git.changed_paths(context.head, tip)
        context.tell_replaced(Replacement(kind="commits", files=tuple(files), saved=saved))
    context.checkout.point(state.branch, context.head)


def take_off_workers_commits(context: StepContext, disk: str) -> None:
    """As `return_to_head`, with the commits saved under the files `disk`."""
    if not context.is_at_head:
        context.checkout.save(f"commits-{len(context.state.calls)}", disk, [context.git.tip(context.state.branch)])
    return_to_head(context)


def adopt_commits(context: StepContext, unjudged: Iterable[str] = ()) -> None:
    """The person said to go on, so their commits become the base, but for the story's work in the files `unjudged`."""
    state, git = context.state, context.git
    _require_branch(context)
    require_no_git_operation(context.project)
    tip = git.head() or ""
    if tip == state.head or state.in_place:
        return
    if lost := [each.id for each in state.stories.values() if each.commit and not git.is_ancestor(each.commit, tip)]:
        message = translatable("The branch no longer holds {stories}. `git reset {commit}` brings them back.")
        raise NeedsPerson(Topic.EDITED, tr(message, stories=", ".join(lost), commit=context.head[:10]))
    start = git.tip(state.opened.start_branch)
    base = git.answer("merge-base", tip, start) if start else ""
    # Where the starting branch has dropped commits, the base stays above them, or they would pass for the run's own.
    stays = git.is_ancestor(state.base or "", tip) and not git.is_ancestor(state.base or "", base)
    expected, new_base = context.trees.with_changes(state.expected or tip, context.head, tip), None if stays else base
    context.record(e.Based(commit=tip, expected=expected, base=new_base or None, unjudged=tuple(unjudged)))
    context.record(e.Synced())


def adopt_edits(context: StepContext) -> None:
    """The person said to go on: their commits become the base, and their edits part of the active story."""
    state = context.state
    adopt_commits(context)
    if not (state.in_place or state.brief):
        edits_since(context, state.expected)
    leave_process_files_alone(context)
    no_story_is_left = state.next_story() is None and not state.active_story_id
    if state.in_place and no_story_is_left:
        _join_edits_in_place(context)
    snapshot = context.snapshot()
    if no_story_is_left:
        _require_clean(context.git.changed_paths(context.head, snapshot.work))
    is_persons = state.expected != snapshot.work and not (state.in_place or state.brief)
    before_edits = state.expected if is_persons else None
    context.record(e.Arranged(expected=snapshot.work, story=state.active_story_id, before_edits=before_edits))


def _require_clean(dirty: list[str]) -> None:
    if dirty:
        summary = tr("Commit, stash or undo your changes to {files} first.", files=one_line(", ".join(dirty)))
        raise NeedsPerson(Topic.EDITED, summary)


def _join_edits_in_place(context: StepContext) -> None:
    """No story is left to judge the edits, so they join the change that is verified and reviewed."""
    work = context.snapshot().work
    if context.git.changed_paths(context.head, work):
        commit = context.trees.save_by_content(f"{context.state.id}/edits", work, [context.head]).commit
        context.record(e.Based(commit=commit, expected=work))


def checked_out_elsewhere(context: StepContext, branch: str) -> str | None:
    """The folder of another worktree that is on `branch`."""
    folder = context.git.run("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}").split("\n")[0]
    return folder if folder and context.git.branch() != branch else None


def _commit_process_files(context: StepContext, parent: str, verb: str) -> str:
    """Commit the process files that the run uses, as approved. Any others stay uncommitted."""
    state, disk = context.state, context.trees.snapshot()
    agreement = state.agreement
    approved = {SETTINGS_FILE: agreement.settings_text, agreement.plan_path: agreement.plan_text}

    def is_used(path: str) -> bool:
        if path in approved:
            file = context.project.root / path
            return file.is_file() and read_document(file, path).text == approved[path]
        named = (state.target.path, *state.target.companions, RULES_FILE, RULES_ATTRIBUTES)
        return path in named or path.startswith(f"{OVERRIDES_DIR}/")

    changed = context.process_files(context.git.compare(parent, disk))
    leave_alone(context, changed)
    tree = tidy = context.trees.overlay(parent, disk, filter(is_used, changed))
    plan = agreement.plan_path
    if plan and state.target.kind != "plan" and plan in context.git.compare(parent, tree):
        tidy = formatted(context, tree, [plan])  # the designer wrote it, and no implementer may mend it
    commit = own_commit(context, parent, tidy, verb)
    if plan and tidy != tree:
        write_own(context.project, plan, context.git.as_checked_out(tidy, plan))
    return commit


def _require_head(context: StepContext) -> None:
    if context.git.head() != context.head and not context.state.in_place:
        raise branch_has_moved(context)


def branch_has_moved(context: StepContext) -> NeedsPerson:
    return NeedsPerson(Topic.EDITED, tr("The branch {branch} has moved.", branch=context.state.branch))


def _require_branch(context: StepContext) -> None:
    if (context.git.branch() or "HEAD") != context.state.branch:
        raise _wrong_branch(context.state.branch)


def _wrong_branch(wanted: str | None) -> NeedsPerson:
    summary = tr("The checkout has left {branch}. Switch back to go on.", branch=wanted or "HEAD")
    return NeedsPerson(Topic.EDITED, summary)
