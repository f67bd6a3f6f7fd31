"""The run's own branch: making it, noticing outside changes to it, and leaving it."""

from collections.abc import Iterable

from cockpit.pipeline import entries as e
from cockpit.pipeline.opening import free_branch
from cockpit.pipeline.questions import NeedsPerson, Topic
from cockpit.pipeline.reflogs import person_moved_branch, person_moved_head
from cockpit.pipeline.state import Attempt
from cockpit.pipeline.steps.in_place import take_in_edits
from cockpit.pipeline.steps.persons_files import edits_since, leave_alone, leave_papers_alone, require_no_edits
from cockpit.pipeline.work import Look, changed_paths, is_paper, require_no_git_operation, uncommitted_work
from cockpit.pipeline.workshop import Workshop
from cockpit.text.decoding import read_document
from cockpit.text.messages import later, tr
from cockpit.text.printable import one_line
from cockpit.workspace.own_writes import own_writes
from cockpit.workspace.project import OVERRIDES_DIR, RULES_ATTRIBUTES, RULES_FILE, SETTINGS_FILE
from cockpit.workspace.replacements import Replacement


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
    base = shop.git.head() or ""
    edits_since(shop, base)
    theirs = {*shop.examiner.generated(), *own_writes(shop.project)}
    if dirty := uncommitted_work(shop.project, state.target, theirs):
        summary = tr("Commit or undo your changes to {files} first.", files=one_line(", ".join(dirty)))
        raise NeedsPerson(Topic.EDITED, summary)
    commit = _commit_papers(shop, base, f"chore: plan {state.opened.name}")
    branch = free_branch(shop.git, state.branch, f"cockpit-{state.opened.name}")
    shop.record(e.Based(commit=commit, expected=shop.git.tree_of(commit), base=base, branch=branch))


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
    is_unmade = tip is None and state.head == state.first_head and not (state.in_place or state.opened.worktree)
    if is_unmade and not (state.halt or shop.work.is_at(state.opened.start_branch, state.base)):
        start_branch(shop)  # the person has committed or switched since, so it starts again from there
        return
    is_first = state.head == state.first_head and (
        state.opened.worktree or shop.git.branch() == state.opened.start_branch
    )
    if not state.in_place and (tip in (None, state.former_head) or shop.git.is_ancestor(tip or "", shop.head)):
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
    # Edits that were carried along for a story are strays again once no story is left to judge them.
    look, edited = edits_since(
        shop, state.expected if state.desk or state.next_story() else shop.git.tree_of(shop.head)
    )
    require_no_edits(shop, edited)
    return look


def require_position(shop: Workshop) -> None:
    _require_branch(shop)
    _require_head(shop)


def has_strayed(shop: Workshop, attempt: Attempt) -> bool:
    """Whether the checkout is on another branch, and not by the doing of an agent that cockpit launched."""
    state, here = shop.state, shop.git.branch() or "HEAD"
    if here == state.branch:
        return False
    if state.in_place:  # nothing is moved back there, and a switch during the work is the gate's to find
        return attempt.started.seq < state.resumed_at and here != (attempt.worked and attempt.worked.branch)
    return person_moved_head(shop.git, attempt.started.before)


def has_persons_commits(shop: Workshop) -> bool:
    """On the run's branch, during an attempt. Those of the agent beside cannot be told from them, and are its work."""
    state = shop.state
    if state.in_place or state.beside or shop.work.is_at(state.branch, shop.head):
        return False
    return person_moved_branch(shop.git, state.branch, shop.head)


def was_overtaken(shop: Workshop, attempt: Attempt) -> bool:
    return has_strayed(shop, attempt) or has_persons_commits(shop)


def require_not_strayed(shop: Workshop, attempt: Attempt) -> None:
    if has_strayed(shop, attempt):
        raise _wrong_branch(shop.state.branch)


def return_to_head(shop: Workshop) -> None:
    """Take the worker's own commits off the run's branch, and switch back to it. The files stay as they are."""
    state, git = shop.state, shop.git
    tip = git.resolve(f"refs/heads/{state.branch}")
    if state.beside and not state.in_place and tip and person_moved_branch(git, state.branch, shop.head):
        saved, files = shop.work.save("commits", git.tree_of(tip), [tip]), changed_paths(git, shop.head, tip)
        shop.tell_replaced(Replacement(kind="commits", files=tuple(files), saved=saved))
    shop.work.point(state.branch, shop.head)


def adopt_commits(shop: Workshop, unjudged: Iterable[str] = ()) -> None:
    """The person said to go on, so their commits become the base, but for the story's work in the files `unjudged`."""
    state, git = shop.state, shop.git
    _require_branch(shop)
    require_no_git_operation(shop.project)
    tip = git.head() or ""
    if tip == state.head or state.in_place:
        return
    if lost := [
        story.id for story in state.stories.values() if story.commit and not git.is_ancestor(story.commit, tip)
    ]:
        message = later("The branch no longer holds {stories}. `git reset {commit}` brings them back.")
        raise NeedsPerson(Topic.EDITED, tr(message, stories=", ".join(lost), commit=shop.head[:10]))
    start = state.opened.start_branch and git.resolve(f"refs/heads/{state.opened.start_branch}")
    base = git.attempt("merge-base", tip, start).stdout.decode().strip() if start else ""
    # Where the starting branch has dropped commits, the base stays above them, or they would pass for the run's own.
    stays = git.is_ancestor(state.base or "", tip) and not git.is_ancestor(state.base or "", base)
    expected = shop.trees.overlay(state.expected or tip, tip, changed_paths(git, shop.head, tip))
    shop.record(e.Based(commit=tip, expected=expected, base=None if stays else base or None, unjudged=tuple(unjudged)))
    shop.record(e.Synced())


def adopt_edits(shop: Workshop) -> None:
    """The person said to go on: their commits become the base, and their edits part of the work in hand."""
    state = shop.state
    adopt_commits(shop)
    if not (state.in_place or state.brief):
        edits_since(shop, state.expected)
    leave_papers_alone(shop)
    if state.in_place and state.next_story() is None and not state.desk:
        take_in_edits(shop)
    look = shop.look()
    if state.next_story() is None and (dirty := changed_paths(shop.git, shop.head, look.work)) and not state.desk:
        summary = tr("Commit or undo your changes to {files} first.", files=one_line(", ".join(dirty)))
        raise NeedsPerson(Topic.EDITED, summary)
    is_persons = state.expected != look.work and not (state.in_place or state.brief)
    shop.record(e.Arranged(expected=look.work, story=state.desk, before_edits=state.expected if is_persons else None))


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
    leave_alone(shop, changed)
    return shop.work.own_commit(parent, shop.trees.overlay(parent, disk, filter(is_used, changed)), subject)


def _require_head(shop: Workshop) -> None:
    if shop.git.head() != shop.head and not shop.state.in_place:
        raise branch_has_moved(shop)


def branch_has_moved(shop: Workshop) -> NeedsPerson:
    return NeedsPerson(Topic.EDITED, tr("The branch {branch} has moved.", branch=shop.state.branch))


def _require_branch(shop: Workshop) -> None:
    if (shop.git.branch() or "HEAD") != shop.state.branch:
        raise _wrong_branch(shop.state.branch)


def _wrong_branch(wanted: str | None) -> NeedsPerson:
    return NeedsPerson(
        Topic.EDITED, tr("The checkout has left {branch}. Switch back to go on.", branch=wanted or "HEAD")
    )
