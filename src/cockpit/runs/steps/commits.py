"""One story, one commit: made by cockpit, through the user's hooks, from exactly what was judged."""

import time
from contextlib import suppress
from pathlib import PurePosixPath

from cockpit.agents.streams import Tail
from cockpit.agents.supervisor import supervise
from cockpit.base.errors import CockpitError, Stopped
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask
from cockpit.evidence.judgement import Finding
from cockpit.evidence.report import summary_marks
from cockpit.git.gateway import NO_UPKEEP, GitError, index_waits, is_index_busy, start_git
from cockpit.git.stale_locks import CHECKOUT_FILES, taking_locks
from cockpit.plans.plan_file import mark_story
from cockpit.plans.progress import append_entry
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.own_writes import own_writes, write_own
from cockpit.runs.branch_history import MARKED
from cockpit.runs.commit_message import Message, usual_form
from cockpit.runs.discarded_text import DiscardedText
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import NeedsPerson, Topic
from cockpit.runs.model.state import Attempt, StoryState
from cockpit.runs.obstacles import obstacles
from cockpit.runs.render.commit_words import files_of, story_message
from cockpit.runs.step_context import RetryStep, StepContext
from cockpit.runs.steps.branch import person_moved_checkout, return_to_head
from cockpit.runs.steps.message_hook import accepted
from cockpit.runs.steps.own_text import formatted, writable
from cockpit.runs.steps.persons_files import edits_since
from cockpit.runs.steps.story_gate import learn_from

_MAX_REWRITES = 3
_GIT_FATAL = 128
_KEPT_OUTPUT = 4000
_LISTED_FILES = 30


def commit_story(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    """One step; the runner calls again until the commit is there, or the attempt has to be judged anew."""
    judged = attempt.tree
    snapshot = edits_since(context, judged)[0] if attempt.hooks_ran and not context.state.beside else context.snapshot()
    present = _without_progress(context, snapshot.work, judged) if attempt.commit_tries else snapshot.work
    if present != judged and attempt.rewrites >= _MAX_REWRITES:
        files = one_line(", ".join(context.git.changed_paths(judged, present)))
        _refuse(context, attempt, tr("A hook or a check rewrites {files} every time.", files=files))
    elif present != judged:
        ref = context.checkout.save(f"rewritten-{len(context.state.calls)}", snapshot.disk)
        context.record(e.Worked(tree=present, ref=ref))
    elif context.state.in_place:
        _accept_in_place(context, story, attempt, snapshot.disk)
    elif made := attempt.commit_tries and _made_commit(context, judged):
        _accept(context, story, attempt, made)
    else:
        _commit(context, story, attempt, snapshot.disk)


def accept_earlier_commit(context: StepContext, story: StoryState, attempt: Attempt) -> bool:
    """Accept the story's commit if it was made before the person committed or switched. Returns whether it was."""
    if context.state.in_place or not attempt.hooks_ran or not person_moved_checkout(context, attempt):
        return False
    own, commits = f"--grep=^Cockpit-Run: {context.state.id}$", f"{context.head}..refs/heads/{context.state.branch}"
    listed = context.git.answer("rev-list", "--parents", own, commits, "--")
    for commit, *parents in map(str.split, listed.splitlines()):
        if parents == [context.head] and _without_progress(context, commit, attempt.tree) == attempt.tree:
            context.record(e.Committed(commit=commit, expected=context.git.tree_of(commit)))
            return True
    return False


def _accept_in_place(context: StepContext, story: StoryState, attempt: Attempt, disk: str) -> None:
    """The snapshot is the next story's base. Committing is left to the person."""
    tree = _with_progress(context, story, attempt)
    _begin(context, attempt, disk, context.trees.overlay(disk, tree, _unedited_progress_files(context, disk)))
    _accept(context, story, attempt, context.checkout.own_commit(context.head, tree, _message(context, story).text))


def _message(context: StepContext, story: StoryState) -> Message:
    message = story_message(context.state, story, files_of(context.git, context.state, story))
    return DiscardedText(context.git, context.state).left_out_of_body(message)


def _accept(context: StepContext, story: StoryState, attempt: Attempt, commit: str) -> None:
    _record_progress_on_disk(context, story, attempt, commit)
    context.record(e.Committed(commit=commit, expected=context.git.tree_of(commit)))


def _commit(context: StepContext, story: StoryState, attempt: Attempt, disk: str) -> None:
    state, git, judged = context.state, context.git, attempt.tree
    tree = _with_progress(context, story, attempt)
    progress_files = _unedited_progress_files(context, disk)
    attempt.started.before.restore_visibility(context.project, context.tell_replaced)
    if not context.is_at_head:
        return_to_head(context)
    _begin(context, attempt, disk, context.trees.overlay(disk, tree, progress_files))
    context.checkout.stage(tree)
    message = usual_form(_message(context, story), state.wording).text
    began, failure = state.seq, _git_commit(context, message)
    if failure is not None and (reworded := accepted(context, _message(context, story))[0].text) != message:
        failure = _git_commit(context, message := reworded)
    if failure is not None and (tidied := git.compare(tree, context.trees.snapshot()).keys() & progress_files):
        context.checkout.stage(context.trees.overlay(tree, context.trees.snapshot(), tidied))
        failure = _git_commit(context, message)  # a hook has formatted the plan or the log
    if failure is not None and any(path in failure for path in progress_files):
        failure = _commit_with_other_progress(
            context, attempt, message, [path for path in progress_files if path in failure]
        )
    if person_moved_checkout(context, attempt) or _without_progress(context, context.snapshot().work, judged) != judged:
        return  # the person or a hook changed something meanwhile, which the next step handles
    context.journal.refresh()
    if failure is not None:
        _refuse(context, attempt, tr("A git hook refused the commit."), failure)
    elif not (made := _made_commit(context, judged)):
        _refuse(context, attempt, tr("A git hook committed something other than the files that were judged."))
    elif all(isinstance(each, e.Worded | e.LeftOut | e.Replaced) for each in context.journal.entries[began:]):
        # Else the person decided something while the hooks ran, and that comes first.
        _accept(context, story, attempt, made)


def _commit_with_other_progress(context: StepContext, attempt: Attempt, message: str, named: list[str]) -> str | None:
    """A hook has named the plan or the log. Try those formatted, and then without cockpit's own text."""
    trees, failure = context.trees, None
    tree = trees.staged() or attempt.tree
    tidy, bare = formatted(context, tree, named), trees.overlay(tree, attempt.tree, named)
    for candidate in [tidy, bare] if tidy != tree else [bare]:
        disk = trees.snapshot()
        trees.restore(disk, trees.overlay(disk, candidate, named))
        context.checkout.stage(candidate)
        if (failure := _git_commit(context, message)) is None:
            if candidate == bare != tree:
                context.record(e.LeftOut(files=tuple(context.git.compare(bare, tree)), check="pre-commit"))
            return None
    plan, work = context.state.agreement.plan_path, context.git.compare(attempt.base, attempt.tree)
    if failure and plan and plan in failure and not any(PurePosixPath(path).name in failure for path in work):
        raise NeedsPerson(
            Topic.UNAVAILABLE, tr("A git hook refuses {file}, which no agent may change.", file=plan), failure
        )
    return failure


def _begin(context: StepContext, attempt: Attempt, disk: str, with_progress: str) -> None:
    if attempt.commit_tries and disk != with_progress:  # else the attempt's own ref holds these files
        context.checkout.save("before-commit", disk)
    context.record(e.Committing())
    if not (context.state.in_place or context.is_at_head):
        raise RetryStep  # the person has just switched or committed
    context.trees.restore(disk, with_progress)


def _git_commit(context: StepContext, message: str) -> str | None:
    """What the hooks printed, if they refused."""
    file = context.journal.folder / "commit-message.txt"
    write_atomic(file, message.encode(errors="replace"))
    waits = index_waits()
    while True:
        output = Tail(_KEPT_OUTPUT)
        with taking_locks(context.project, *CHECKOUT_FILES, f"refs/heads/{context.state.branch}"):
            finished = supervise(
                ["git", *NO_UPKEEP, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file", str(file)],
                project=context.project,
                cwd=context.project.root,
                timeout=context.state.settings.limits.check_seconds,
                on_stdout=output.feed,
                on_stderr=output.feed,
                start=start_git,
                env=MARKED,
                should_stop=context.should_stop,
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
        return tr("it did not finish within {seconds:g} seconds", seconds=context.state.settings.limits.check_seconds)
    return text if finished.exit_code else None


def _made_commit(context: StepContext, judged: str) -> str | None:
    """HEAD, if it is the one commit on the story's base and holds what was judged."""
    commit, *parents = context.git.head_and_parents()
    return commit if parents == [context.head] and _without_progress(context, commit, judged) == judged else None


def _without_progress(context: StepContext, tree: str, judged: str) -> str:
    return context.trees.overlay(tree, judged, context.progress_files)


def _is_outside(context: StepContext, path: str) -> bool:
    return context.project.behind_links(path) is None


def _with_progress(context: StepContext, story: StoryState, attempt: Attempt) -> str:
    tree, progress_files = attempt.tree, {}
    for path in context.progress_files:
        content = context.git.read(tree, path)
        is_new_log = content is None and path == context.progress_log and bool(writable(context, tree, [path]))
        is_committed = content is not None or (is_new_log and not _is_ignored(context, path))
        if is_committed and not _is_outside(context, path):
            progress_files[path] = _with_entry(context, story, attempt, path, content or b"")
    return context.trees.with_files(tree, progress_files)


def _record_progress_on_disk(context: StepContext, story: StoryState, attempt: Attempt, commit: str) -> None:
    """A plan or log that git ignores, or that the person has edited, gets its entry in place."""
    own = own_writes(context.project).intersection(context.progress_files)
    edited = own & set(context.git.compare(commit, context.trees.snapshot())) if own else own
    for path in context.progress_files:
        file = context.project.root / path
        is_absent = context.git.read(commit, path) is None and path not in context.state.landing.left_out
        if is_absent and path == context.progress_log and obstacles(context.project, commit, [path]):
            continue
        if path in edited or is_absent or _is_outside(context, path):
            with suppress(CockpitError):  # an edit may have taken the story out
                content = file.read_bytes() if file.exists() else b""
                updated = _with_entry(context, story, attempt, path, content)
                # A crash may have come between this write and the journal.
                if path != context.progress_log or not content.endswith(updated[len(content) :].lstrip(b"\r\n\0")):
                    write_own(context.project, path, updated)


def _with_entry(context: StepContext, story: StoryState, attempt: Attempt, path: str, content: bytes) -> bytes:
    assert attempt.judged
    if path != context.progress_log:
        return content if story.is_repair else mark_story(content, path, story.id)
    files = [each for each in context.git.compare(attempt.base, attempt.tree) if each != context.progress_log]
    shown = [*files[:_LISTED_FILES], f"(+{len(files) - _LISTED_FILES})"] if len(files) > _LISTED_FILES else files
    lines = [
        tr("Finished in attempt {number}, by {agent}", number=attempt.number, agent=attempt.agent),
        tr("Evidence: {marks}", marks=", ".join(text for _, text in summary_marks(attempt.judged.judgement))),
        tr("Files: {files}", files=", ".join(shown)),
    ]
    day = time.strftime("%Y-%m-%d", time.localtime(attempt.judged.ts))
    heading = one_line(mask(f"{day} - {story.id} - {story.story.title}"))
    return append_entry(content, heading, [one_line(mask(line), 2000) for line in lines])


def _unedited_progress_files(context: StepContext, disk: str) -> list[str]:
    """The plan and the log, unless the person has edits of their own in them."""
    edited = own_writes(context.project) & set(context.git.compare(context.head, disk))
    return [path for path in context.progress_files if path not in edited]


def _is_ignored(context: StepContext, path: str) -> bool:
    return context.git.attempt("check-ignore", "--quiet", "--", path).returncode == 0


def _refuse(context: StepContext, attempt: Attempt, message: str, output: str = "") -> None:
    assert attempt.judged
    suggestion = tr("Mend what the hook reports. Do not change or bypass the hook.")
    finding = Finding(kind=FindingKind.COMMIT_HOOK, message=message, evidence=output, suggestion=suggestion)
    judgement = attempt.judged.judgement.model_copy(update={"findings": (finding,)})
    context.record(e.Judged(judgement=judgement, review=attempt.judged.review, excused=attempt.judged.excused))
    learn_from(context, attempt, [finding])
