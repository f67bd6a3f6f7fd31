"""One story, one commit: made by cockpit, through the user's hooks, from exactly what was judged."""

import time
from contextlib import suppress

from cockpit.agents.process import supervise
from cockpit.agents.streams import Tail
from cockpit.errors import CockpitError, Stopped
from cockpit.evidence.findings import Finding, Severity
from cockpit.evidence.report import summary_marks
from cockpit.pipeline import entries as e
from cockpit.pipeline.reflogs import MARKED
from cockpit.pipeline.state import Attempt, StoryState
from cockpit.pipeline.steps.branch import return_to_head, was_overtaken
from cockpit.pipeline.steps.persons_files import edits_since
from cockpit.pipeline.steps.story_gate import learn_from
from cockpit.pipeline.work import changed_paths
from cockpit.pipeline.workshop import Again, Workshop
from cockpit.plans.marks import mark_story
from cockpit.plans.progress import append_entry
from cockpit.text.messages import tr
from cockpit.text.printable import one_line, printable
from cockpit.text.secrets import mask
from cockpit.workspace.files import write_atomic
from cockpit.workspace.git import NO_UPKEEP, GitError, index_waits, is_index_busy
from cockpit.workspace.git_locks import CHECKOUT_FILES, taking_locks
from cockpit.workspace.own_writes import own_writes, write_own

_MAX_REWRITES = 3
_GIT_FATAL = 128
_KEPT_OUTPUT = 4000
_LISTED_FILES = 30


def commit_story(shop: Workshop, story: StoryState, attempt: Attempt) -> None:
    """One step; the runner calls again until the commit is there, or the attempt has to be judged anew."""
    assert attempt.worked
    judged = attempt.worked.tree
    look = edits_since(shop, judged)[0] if attempt.hooks_ran and not shop.state.beside else shop.look()
    present = _without_books(shop, look.work, judged) if attempt.commit_tries else look.work
    if present != judged and attempt.rewrites >= _MAX_REWRITES:
        files = one_line(", ".join(changed_paths(shop.git, judged, present)))
        _refuse(shop, attempt, tr("A hook or a check rewrites {files} every time.", files=files))
    elif present != judged:
        shop.record(e.Worked(tree=present, ref=shop.work.save(f"rewritten-{len(shop.state.calls)}", look.disk)))
    elif shop.state.in_place:
        _accept_in_place(shop, story, attempt, look.disk)
    elif made := attempt.commit_tries and _made_commit(shop, judged):
        _accept(shop, story, attempt, made)
    else:
        _commit(shop, story, attempt, look.disk)


def accept_overtaken_commit(shop: Workshop, story: StoryState, attempt: Attempt) -> bool:
    """The story's commit may be made, and the person may have committed or switched since. False unless so."""
    assert attempt.worked
    if shop.state.in_place or not attempt.hooks_ran or not was_overtaken(shop, attempt):
        return False
    own = f"--grep=^Cockpit-Run: {shop.state.id}$"
    listed = shop.git.attempt("rev-list", "--parents", own, f"{shop.head}..refs/heads/{shop.state.branch}", "--")
    for commit, *parents in map(str.split, listed.stdout.decode().splitlines()):
        if parents == [shop.head] and _without_books(shop, commit, attempt.worked.tree) == attempt.worked.tree:
            shop.record(e.Committed(commit=commit, expected=shop.git.tree_of(commit)))
            return True
    return False


def _accept_in_place(shop: Workshop, story: StoryState, attempt: Attempt, disk: str) -> None:
    """The snapshot is the next story's base. Committing is left to the person."""
    tree = _with_books(shop, story, attempt)
    _begin(shop, attempt, disk, shop.trees.overlay(disk, tree, _unedited_books(shop, disk)))
    commit = shop.work.own_commit(shop.head, tree, shop.state.settings.commit_subject(story.id, story.story.title))
    _accept(shop, story, attempt, commit)


def _accept(shop: Workshop, story: StoryState, attempt: Attempt, commit: str) -> None:
    _keep_books_on_disk(shop, story, attempt, commit)
    shop.record(e.Committed(commit=commit, expected=shop.git.tree_of(commit)))


def _commit(shop: Workshop, story: StoryState, attempt: Attempt, disk: str) -> None:
    assert attempt.worked
    state, git, judged = shop.state, shop.git, attempt.worked.tree
    tree = _with_books(shop, story, attempt)
    books = _unedited_books(shop, disk)
    attempt.started.before.restore_visibility(shop.project, shop.tell_replaced)
    if not shop.work.is_at(state.branch, shop.head):
        return_to_head(shop)
    _begin(shop, attempt, disk, shop.trees.overlay(disk, tree, books))
    shop.work.stage(tree)
    subject = state.settings.commit_subject(story.id, story.story.title)
    message = f"{subject}\n\nCockpit-Run: {state.id}\nCockpit-Story: {one_line(mask(story.id))}\n"
    began, failure = state.seq, _git_commit(shop, message)
    if failure is not None and (tidied := [p for p in changed_paths(git, tree, shop.trees.snapshot()) if p in books]):
        shop.work.stage(shop.trees.overlay(tree, shop.trees.snapshot(), tidied))
        failure = _git_commit(shop, message)  # a formatter had its say on the plan or the log
    if was_overtaken(shop, attempt) or _without_books(shop, shop.look().work, judged) != judged:
        return  # the person or a hook came between, and the next step sees to that
    shop.journal.refresh()
    if failure is not None:
        _refuse(shop, attempt, tr("A git hook refused the commit."), failure)
    elif not (made := _made_commit(shop, judged)):
        _refuse(shop, attempt, tr("A git hook committed something other than the files that were judged."))
    elif state.seq == began:  # else the person decided something while the hooks ran, and that comes first
        _accept(shop, story, attempt, made)


def _begin(shop: Workshop, attempt: Attempt, disk: str, with_books: str) -> None:
    if attempt.commit_tries and disk != with_books:  # else the attempt's own ref holds these files
        shop.work.save("before-commit", disk)
    shop.record(e.Committing())
    if not (shop.state.in_place or shop.work.is_at(shop.state.branch, shop.head)):
        raise Again  # the person has just switched or committed
    shop.trees.restore(disk, with_books)


def _git_commit(shop: Workshop, message: str) -> str | None:
    """What the hooks printed, if they refused."""
    file = shop.journal.folder / "commit-message.txt"
    write_atomic(file, message)
    waits = index_waits()
    while True:
        output = Tail(_KEPT_OUTPUT)
        with taking_locks(shop.project, *CHECKOUT_FILES, f"refs/heads/{shop.state.branch}"):
            finished = supervise(
                ["git", *NO_UPKEEP, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file", str(file)],
                project=shop.project,
                cwd=shop.project.root,
                timeout=shop.state.settings.limits.check_seconds,
                on_stdout=output.feed,
                env=MARKED,
                should_stop=shop.should_stop,
            )
        text = mask(printable(output.text)).strip()
        if not (finished.exit_code == _GIT_FATAL and is_index_busy(text) and next(waits, False)):
            break
    if finished.ending == "stopped":
        raise Stopped
    # No identity, no signing key, a lock, a kill from outside: nothing that an agent can mend.
    if finished.exit_code == _GIT_FATAL or (finished.exit_code < 0 and finished.ending == "exited"):
        raise GitError(tr("git failed: {cause}", cause=text or finished.exit_code))
    if finished.ending == "timeout":
        return tr("it did not finish within {seconds:g} seconds", seconds=shop.state.settings.limits.check_seconds)
    return text if finished.exit_code else None


def _made_commit(shop: Workshop, judged: str) -> str | None:
    """HEAD, if it is the one commit on the story's base and holds what was judged."""
    commit, *parents = shop.git.head_and_parents()
    return commit if parents == [shop.head] and _without_books(shop, commit, judged) == judged else None


def _without_books(shop: Workshop, tree: str, judged: str) -> str:
    return shop.trees.overlay(tree, judged, shop.books)


def _is_outside(shop: Workshop, path: str) -> bool:
    return shop.project.behind_links(path) is None


def _with_books(shop: Workshop, story: StoryState, attempt: Attempt) -> str:
    assert attempt.worked
    tree, books = attempt.worked.tree, {}
    for path in shop.books:
        content = shop.git.read(tree, path)
        is_committed = content is not None or (path == shop.progress_log and not _is_ignored(shop, path))
        if is_committed and not _is_outside(shop, path):
            books[path] = _entered(shop, story, attempt, path, content or b"")
    return shop.trees.with_files(tree, books)


def _keep_books_on_disk(shop: Workshop, story: StoryState, attempt: Attempt, commit: str) -> None:
    """A plan or log that git ignores, or that the person has edited, gets its entry in place."""
    own = own_writes(shop.project).intersection(shop.books)
    edited = own & set(changed_paths(shop.git, commit, shop.trees.snapshot())) if own else own
    for path in shop.books:
        file = shop.project.root / path
        if path in edited or shop.git.read(commit, path) is None or _is_outside(shop, path):
            with suppress(CockpitError):  # an edit may have taken the story out
                content = file.read_bytes() if file.exists() else b""
                entered = _entered(shop, story, attempt, path, content)
                # A crash may have come between this write and the journal.
                if path != shop.progress_log or not content.endswith(entered[len(content) :].lstrip(b"\r\n\0")):
                    write_own(shop.project, path, entered)


def _entered(shop: Workshop, story: StoryState, attempt: Attempt, path: str, content: bytes) -> bytes:
    assert attempt.worked and attempt.judged
    if path != shop.progress_log:
        return content if story.is_repair else mark_story(content, path, story.id)
    files = [path for path in changed_paths(shop.git, attempt.base, attempt.worked.tree) if path != shop.progress_log]
    shown = files[:_LISTED_FILES] + [f"(+{len(files) - _LISTED_FILES})"] * (len(files) > _LISTED_FILES)
    lines = [
        tr("Finished in attempt {number}, by {agent}", number=attempt.number, agent=attempt.agent),
        tr("Evidence: {marks}", marks=", ".join(text for _, text in summary_marks(attempt.judged.judgement))),
        tr("Files: {files}", files=", ".join(shown)),
    ]
    day = time.strftime("%Y-%m-%d", time.localtime(attempt.judged.ts))
    return append_entry(
        content, one_line(mask(f"{day} - {story.id} - {story.story.title}")), [one_line(mask(x), 2000) for x in lines]
    )


def _unedited_books(shop: Workshop, disk: str) -> list[str]:
    """Not those in which the person has edits of their own."""
    edited = own_writes(shop.project) & set(changed_paths(shop.git, shop.head, disk))
    return [path for path in shop.books if path not in edited]


def _is_ignored(shop: Workshop, path: str) -> bool:
    return shop.git.attempt("check-ignore", "--quiet", "--", path).returncode == 0


def _refuse(shop: Workshop, attempt: Attempt, message: str, output: str = "") -> None:
    assert attempt.judged
    finding = Finding(
        kind="commit-hook",
        severity=Severity.FAULT,
        message=message,
        evidence=output,
        suggestion=tr("Mend what the hook reports. Do not change or bypass the hook."),
    )
    judgement = attempt.judged.judgement.model_copy(update={"findings": (finding,)})
    shop.record(e.Judged(judgement=judgement, review=attempt.judged.review, excused=attempt.judged.excused))
    learn_from(shop, attempt, [finding])
