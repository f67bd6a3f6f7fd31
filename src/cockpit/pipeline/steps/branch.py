"""The run's own branch: making it, noticing outside changes to it, and leaving it."""

from cockpit.pipeline import entries as e
from cockpit.pipeline.opening import free_branch
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.state import Attempt
from cockpit.pipeline.steps.in_place import take_in_edits
from cockpit.pipeline.work import Look, changed_paths, is_paper, require_no_git_operation, uncommitted_work
from cockpit.pipeline.workshop import Workshop
from cockpit.text.decoding import read_document
from cockpit.text.messages import later, tr
from cockpit.text.printable import one_line
from cockpit.workspace.own_writes import record_own_writes
from cockpit.workspace.project import OVERRIDES_DIR, RULES_ATTRIBUTES, RULES_FILE, SETTINGS_FILE


def start_branch(shop: Workshop) -> None:
    """Nothing in git changes before the person's approval, so this comes after it."""
    state = shop.state
    if state.in_place:
        commit = _commit_papers(shop, shop.head, f"chore: plan {state.opened.name}")
        shop.record(e.Based(commit=commit, expected=shop.git.tree_of(commit), base=shop.head))
        return
    require_no_git_operation(shop.project)
    if shop.git.branch() != state.opened.start_branch and not state.opened.worktree:
        raise _wrong_branch(state.opened.start_branch)
    if dirty := uncommitted_work(shop.project, state.target, shop.examiner.generated()):
        summary = tr("Commit or undo your changes to {files} first.", files=one_line(", ".join(dirty)))
        raise NeedsPerson(Topic.EDITED, summary)
    commit = _commit_papers(shop, shop.head, f"chore: plan {state.opened.name}")
    branch = free_branch(shop.git, state.branch, f"cockpit-{state.opened.name}")
    shop.record(e.Based(commit=commit, expected=shop.git.tree_of(commit), base=shop.head, branch=branch))


def commit_amendment(shop: Workshop) -> None:
    """The amended plan and settings get a commit of their own, under any work in hand."""
    state = shop.state
    _require_branch(shop)
    commit = _commit_papers(shop, shop.head, f"chore: amend the plan of {state.opened.name}")
    expected = shop.trees.overlay(state.expected or commit, commit, changed_paths(shop.git, shop.head, commit))
    _require_head(shop)
    shop.record(e.Based(commit=commit, expected=expected))


def sync(shop: Workshop) -> None:
    """Move the branch to the journalled commit. One that went elsewhere meanwhile is the person's."""
    state = shop.state
    tip = shop.git.resolve(f"refs/heads/{state.branch}")
    here = shop.git.head()
    is_first = state.head == state.first_head and (
        state.opened.worktree or shop.git.branch() == state.opened.start_branch
    )
    if not state.in_place and (tip is None or shop.git.is_ancestor(tip, shop.head)):
        is_behind = here and (here == tip or shop.git.is_ancestor(here, shop.head))
        if is_behind and (is_first or shop.git.branch() == state.branch):
            shop.work.point(state.branch, shop.head)
        elif not checked_out_elsewhere(shop, state.branch):  # the person has gone to another branch since a crash
            shop.work.move_branch(state.branch, shop.head)
    shop.record(e.Synced())


def require_untouched(shop: Workshop) -> Look:
    """Between attempts nobody but the person can have changed anything, and their work is never undone."""
    state = shop.state
    require_position(shop)
    generated = shop.examiner.generated()
    look = shop.work.look(shop.head, generated)
    # Edits that were carried along for a story are strays again once no story is left to judge them.
    expected = state.expected if state.desk or state.next_story() else shop.git.tree_of(shop.head)
    edited = shop.work.touched(expected or look.work, look.work, generated)
    in_force = (SETTINGS_FILE, state.agreement.plan_path, state.target.path)
    if others := [path for path in edited if is_paper(path, state.target) and path not in in_force]:
        _leave_alone(shop, others)
        look, edited = shop.look(), [path for path in edited if path not in others]
    if edited:
        summary = tr("Changed outside the run: {files}.", files=one_line(", ".join(edited)))
        amend = tr("`amend` approves a changed plan or settings; otherwise the approved copies stay in force.")
        raise NeedsPerson(Topic.EDITED, summary, amend if set(edited) & set(in_force) else "")
    return look


def require_position(shop: Workshop) -> None:
    _require_branch(shop)
    _require_head(shop)


def has_strayed(shop: Workshop, attempt: Attempt) -> bool:
    """Whether the checkout changed branch while no runner watched, which may well be the person's doing."""
    known = (shop.state.branch, attempt.worked and attempt.worked.branch)
    return attempt.started.seq < shop.state.resumed_at and (shop.git.branch() or "HEAD") not in known


def require_not_strayed(shop: Workshop, attempt: Attempt) -> None:
    if has_strayed(shop, attempt):
        raise _wrong_branch(shop.state.branch)


def adopt_edits(shop: Workshop) -> None:
    """The person said to go on: their commits become the base, and their edits part of the work in hand."""
    state = shop.state
    _require_branch(shop)
    require_no_git_operation(shop.project)
    tip = shop.git.head() or ""
    if tip != state.head and not state.in_place:
        lost = [
            story.id for story in state.stories.values() if story.commit and not shop.git.is_ancestor(story.commit, tip)
        ]
        if lost:
            message = later("The branch no longer holds {stories}. `git reset {commit}` brings them back.")
            raise NeedsPerson(Topic.EDITED, tr(message, stories=", ".join(lost), commit=shop.head[:10]))
        start = state.opened.start_branch and shop.git.resolve(f"refs/heads/{state.opened.start_branch}")
        base = shop.git.attempt("merge-base", tip, start).stdout.decode().strip() if start else None
        shop.record(e.Based(commit=tip, expected=state.expected or tip, base=base or None))
        shop.record(e.Synced())
    leave_papers_alone(shop)
    if state.in_place and state.next_story() is None and not state.desk:
        take_in_edits(shop)
    look = shop.look()
    if state.next_story() is None and (dirty := changed_paths(shop.git, shop.head, look.work)) and not state.desk:
        summary = tr("Commit or undo your changes to {files} first.", files=one_line(", ".join(dirty)))
        raise NeedsPerson(Topic.EDITED, summary)
    shop.record(e.Arranged(expected=look.work, desk=state.desk))


def leave_papers_alone(shop: Workshop) -> None:
    """The person's uncommitted settings, plans and tasks stay on disk, and out of every story."""
    edited = changed_paths(shop.git, shop.head, shop.trees.snapshot())
    _leave_alone(shop, [path for path in edited if is_paper(path, shop.state.target)])


def checked_out_elsewhere(shop: Workshop, branch: str) -> str | None:
    """The folder of another worktree that is on `branch`."""
    folder = shop.git.run("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}").split("\n")[0]
    return folder if folder and shop.git.branch() != branch else None


def _commit_papers(shop: Workshop, parent: str, subject: str) -> str:
    """Commit the papers that the run uses, as approved. Any others stay uncommitted."""
    state, disk = shop.state, shop.trees.snapshot()
    agreement = state.agreement
    approved = {SETTINGS_FILE: agreement.settings_text, agreement.plan_path: agreement.plan_text}

    def is_used(path: str) -> bool:
        if path in approved:
            file = shop.project.root / path
            return file.is_file() and read_document(file, path).text == approved[path]
        return path in (state.target.path, RULES_FILE, RULES_ATTRIBUTES) or path.startswith(f"{OVERRIDES_DIR}/")

    changed = [path for path in changed_paths(shop.git, parent, disk) if is_paper(path, state.target)]
    _leave_alone(shop, changed)
    return shop.work.own_commit(parent, shop.trees.overlay(parent, disk, filter(is_used, changed)), subject)


def _leave_alone(shop: Workshop, paths: list[str]) -> None:
    if paths:
        record_own_writes(shop.project, [shop.project.root / path for path in paths])


def _require_head(shop: Workshop) -> None:
    if shop.git.head() != shop.head and not shop.state.in_place:
        raise NeedsPerson(Topic.EDITED, tr("The branch {branch} has moved.", branch=shop.state.branch))


def _require_branch(shop: Workshop) -> None:
    if (shop.git.branch() or "HEAD") != shop.state.branch:
        raise _wrong_branch(shop.state.branch)


def _wrong_branch(wanted: str | None) -> NeedsPerson:
    return NeedsPerson(
        Topic.EDITED, tr("The checkout has left {branch}. Switch back to go on.", branch=wanted or "HEAD")
    )
