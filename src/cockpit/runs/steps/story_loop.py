"""IMPLEMENT, one step at a time. Each step follows from the journal alone, so a crash loses none."""

import time

from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.copies.ignored_backup import back_up_ignored
from cockpit.evidence.findings import Verdict
from cockpit.evidence.inspection.protected_files import protected_paths
from cockpit.git.changes import Change
from cockpit.git.checkout_state import CheckoutState
from cockpit.git.ignored_files import last_ignored
from cockpit.project.own_writes import forget_replaced_writes
from cockpit.project.paths import PROGRESS_FILE
from cockpit.runs.checkout import changed_paths, is_process_file
from cockpit.runs.model import entries as e
from cockpit.runs.model.ladder import next_rung, rungs
from cockpit.runs.model.questions import NeedsPerson, Topic, in_full
from cockpit.runs.model.state import PERSON, Attempt, StoryState, StoryStatus
from cockpit.runs.reflogs import committed_by_run
from cockpit.runs.render.briefs import story_brief
from cockpit.runs.render.rejection import what_was_tried
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps.branch import (
    adopt_commits,
    adopt_edits,
    branch_has_moved,
    has_persons_commits,
    require_run_branch,
    require_untouched,
    return_to_head,
)
from cockpit.runs.steps.commits import accept_earlier_commit, commit_story
from cockpit.runs.steps.handing_in import take_story
from cockpit.runs.steps.persons_files import (
    edits_since,
    edits_since_work,
    leave_alone,
    leave_process_files_alone,
    require_no_edits,
)
from cockpit.runs.steps.set_aside import bring_back_story, set_aside_story
from cockpit.runs.steps.story_gate import blocked_reason, collect, judge, was_finished


def finish_attempt(context: StepContext) -> bool:
    """Take the attempt under way one step towards a commit or a tidy checkout. False if there is none."""
    story, attempt = context.state.active_story, context.state.attempt_under_way
    if story is None or attempt is None:
        return False
    is_accepted = attempt.verdict is Verdict.ACCEPTED and story.status is StoryStatus.OPEN
    if is_accepted and accept_earlier_commit(context, story, attempt):
        return True
    require_run_branch(context, attempt)
    if has_persons_commits(context):
        _build_on_persons_commits(context, attempt)
    elif attempt.worked is None:
        collect(context, attempt)
    elif (attempt.judged is None or is_accepted) and not attempt.hooks_ran and _take_in_edits(context, attempt):
        pass  # the checks must run on the very files that are judged and committed
    elif attempt.judged is None:
        judge(context, story, attempt)
    elif is_accepted:
        commit_story(context, story, attempt)
    else:
        _tidy(context, attempt)
    return True


def _build_on_persons_commits(context: StepContext, attempt: Attempt) -> None:
    if not context.state.adopting:
        raise branch_has_moved(context)
    if attempt.worked and not attempt.hooks_ran:
        leave_alone(context, _process_files_among(context, edits_since_work(context, attempt)))
    former = context.head
    adopt_commits(context, committed_by_run(context.git, context.state.branch, former))
    committed = changed_paths(context.git, former, context.head)
    collect(
        context,
        attempt,
        context.trees.overlay(attempt.worked.tree, context.head, committed) if attempt.worked else None,
    )


def _take_in_edits(context: StepContext, attempt: Attempt) -> bool:
    """Edits after the agent has ended are the person's, and join the work only if they agree. False with none."""
    assert attempt.worked
    state, worked = context.state, attempt.worked.tree
    if state.beside:
        if changed := context.snapshot().work != worked:
            collect(context, attempt)
        return changed
    if edited := edits_since_work(context, attempt):
        require_no_edits(context, [] if state.adopting else edited)
        leave_alone(context, _process_files_among(context, edited))
        collect(context, attempt, worked)
    return bool(edited)


def _process_files_among(context: StepContext, paths: list[str]) -> list[str]:
    return [path for path in paths if is_process_file(path, context.state.target)]


def work_on_stories(context: StepContext) -> bool:
    """One step. False when no story is left that can be worked on."""
    state = context.state
    story, active_story = state.next_story(), state.active_story
    if state.adopting:
        _adopt(context, story)
    elif active_story and active_story.status is StoryStatus.HELD and (state.in_place or state.beside):
        _require_all_accepted(context)  # setting it aside would take files from under the agent beside
    elif active_story and active_story is not story and (story or active_story.status is not StoryStatus.HELD):
        set_aside_story(context)
    elif story:
        _go_on_with(context, story)
    else:
        _require_all_accepted(context)
        return False
    return True


def _go_on_with(context: StepContext, story: StoryState) -> None:
    last = story.last
    if last and context.state.active_story_id is None and (last.look_again or last.sent_back):
        bring_back_story(context, story, last)
    elif last and last.verdict is Verdict.UNAVAILABLE and not last.settled and _is_obstacle(last):
        _raise_obstacle(context, story, last)
    elif last and context.state.active_story_id and (last.look_again or _awaits_judgement(last)):
        if not context.state.beside:
            require_untouched(context)
        collect(context, last)
    elif context.state.beside:
        take_story(context, story)
    else:
        _attempt(context, story)


def _attempt(context: StepContext, story: StoryState) -> None:
    state = context.state
    index = next_rung(state, story, time.time())
    if index is None:
        last = story.attempts[-1].findings
        summary = tr(
            "Nobody got {story} through: {cause}", story=story.id, cause=one_line(last[0].message if last else "")
        )
        raise NeedsPerson(Topic.LADDER, summary, what_was_tried(story), story.id)
    rung = rungs(state)[index]
    context.await_turn(rung.agent, for_attempt=True)
    start = require_untouched(context).disk
    forget_replaced_writes(context.project)
    brief = story_brief(context.project, state, story, router=rung.router)
    now = CheckoutState.capture(context.project)
    context.keep_private(now.ignored)
    back_up_ignored(context.project, state.settings.copies, list(dict.fromkeys(last_ignored(context.project))))
    before = _before(now, story)
    context.record(
        e.Started(story=story.id, agent=rung.agent, rung=index, router=rung.router, start=start, before=before)
    )
    context.call(brief, rung.agent, attempt=len(story.attempts))


def _adopt(context: StepContext, story: StoryState | None) -> None:
    """Work done by hand is judged like anyone's; other edits are carried along."""
    state = context.state
    if story and state.adopting in ("judge", "judge_edits") and context.git.branch() == state.branch:
        leave_process_files_alone(context)
        snapshot, edited = edits_since(context, state.expected)
        if state.adopting == "judge" or edited:
            start = context.trees.overlay(snapshot.disk, state.expected or snapshot.work, [PROGRESS_FILE])
            committed = changed_paths(context.git, context.head, context.git.head() or context.head)
            adopt_commits(context, (path for path in committed if not is_process_file(path, state.target)))
            before = CheckoutState.capture(context.project)
            context.record(e.Started(story=story.id, agent=PERSON, rung=None, start=start, before=before))
            return
    adopt_edits(context)


def _before(now: CheckoutState, story: StoryState) -> CheckoutState:
    """The checkout to compare with. Ignored files are compared with the story's first attempt."""
    if not story.attempts:
        return now
    first = story.attempts[0].started.before
    return now.model_copy(
        update={"ignored": first.ignored, "taken_ns": first.taken_ns, "submodule_edits": first.submodule_edits}
    )


def _tidy(context: StepContext, attempt: Attempt) -> None:
    """The next attempt goes on from these files, but with nothing protected changed and nothing hidden."""
    state, started, worked = context.state, attempt.started, attempt.worked
    assert worked
    if state.beside and state.in_place:  # the agent is told what to put back
        context.record(e.Arranged(expected=worked.tree, story=state.active_story_id))
        return
    edited = _edited_since_the_work(context, attempt)
    started.before.restore_visibility(context.project, context.tell_replaced)
    disk = context.trees.snapshot()
    committed = changed_paths(context.git, started.before.head or context.head, context.head)  # by the person
    touched = set(context.checkout.touched(started.start, disk)).difference(edited, () if state.in_place else committed)
    change = Change(context.git, started.start, disk)
    restored = [path for path in protected_paths(change, state.settings, state.agreement.plan_path) if path in touched]
    forged = any(finding.file == PROGRESS_FILE for finding in attempt.findings)
    wanted = context.trees.overlay(disk, started.start, restored)
    if (forged or attempt.commit_tries) and PROGRESS_FILE not in edited:
        wanted = context.trees.overlay(wanted, started.start if forged else worked.tree, [PROGRESS_FILE])
    context.checkout.replace(disk, wanted, f"before-tidy-{len(state.calls)}")
    leave_alone(context, restored)
    if not context.checkout.is_at(state.branch, context.head):
        context.checkout.save(f"commits-{len(state.calls)}", disk, [context.git.resolve(f"refs/heads/{state.branch}")])
    return_to_head(context)
    context.record(
        e.Arranged(
            expected=context.trees.overlay(context.snapshot().work, worked.tree, edited), story=state.active_story_id
        )
    )


def _edited_since_the_work(context: StepContext, attempt: Attempt) -> set[str]:
    """The person's edits. A file that is as the attempt found it is none: cockpit may have put it back."""
    assert attempt.worked
    if context.state.beside or attempt.hooks_ran:
        return set()
    edited = set(edits_since_work(context, attempt))
    return edited and edited.intersection(changed_paths(context.git, attempt.started.start, context.trees.snapshot()))


def _awaits_judgement(attempt: Attempt) -> bool:
    """The work was finished, and what kept it from being judged has been dealt with."""
    return attempt.verdict is Verdict.UNAVAILABLE and was_finished(attempt)


def _is_obstacle(attempt: Attempt) -> bool:
    """Whether the person has to hear why it was not judged. After a stop or a crash the story just goes on."""
    return was_finished(attempt) or bool(attempt.reply and attempt.reply.ending != "stopped")


def _raise_obstacle(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    assert attempt.judged
    if attempt.reply and attempt.reply.outage:
        context.handle_outage(attempt.agent, attempt.reply.outage)
    if reason := blocked_reason(attempt):
        summary = tr(
            "{agent} is blocked on {story}: {cause}", agent=attempt.agent, story=story.id, cause=one_line(reason)
        )
        raise NeedsPerson(Topic.BLOCKED, summary, in_full(reason), story.id)
    cause = attempt.judged.judgement.unavailable or ""
    summary = tr("{story} could not be judged: {cause}", story=story.id, cause=one_line(cause))
    raise NeedsPerson(Topic.UNAVAILABLE, summary, in_full(cause), story.id)


def _require_all_accepted(context: StepContext) -> None:
    state = context.state
    if held := state.stories_with(StoryStatus.HELD):
        story = state.active_story if state.active_story in held else held[0]
        assert story and story.last
        doubts = state.unwaived(story.last.findings, story.id)
        summary = trn(
            "{story} is held by a doubt: {first}",
            "{story} is held by {count} doubts: {first}",
            len(doubts),
            story=story.id,
            first=one_line(doubts[0].message),
        )
        raise NeedsPerson(Topic.HELD, summary, story=story.id)
    left = state.stories_with(StoryStatus.SKIPPED, StoryStatus.OPEN)
    if left and not state.partial:
        summary = tr("Skipped, or waiting for a skipped story: {stories}.", stories=", ".join(s.id for s in left))
        raise NeedsPerson(Topic.INCOMPLETE, summary)
