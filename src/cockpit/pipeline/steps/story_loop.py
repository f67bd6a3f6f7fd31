"""IMPLEMENT, one step at a time. Each step follows from the journal alone, so a crash loses none."""

import time

from cockpit.copies.ignored_backup import back_up_ignored
from cockpit.evidence.findings import Verdict
from cockpit.evidence.inspection.protection import protected_paths
from cockpit.pipeline import entries as e
from cockpit.pipeline.ladder import next_rung, rungs
from cockpit.pipeline.papers.briefs import story_brief
from cockpit.pipeline.papers.feedback import what_was_tried
from cockpit.pipeline.questions import NeedsPerson, Topic, in_full
from cockpit.pipeline.reflogs import committed_by_run
from cockpit.pipeline.state import PERSON, Attempt, Standing, StoryState
from cockpit.pipeline.steps.branch import (
    adopt_commits,
    adopt_edits,
    branch_has_moved,
    has_persons_commits,
    require_not_strayed,
    require_untouched,
    return_to_head,
)
from cockpit.pipeline.steps.commits import accept_overtaken_commit, commit_story
from cockpit.pipeline.steps.handing_in import take_story
from cockpit.pipeline.steps.persons_files import (
    edits_since,
    edits_since_work,
    leave_alone,
    leave_papers_alone,
    require_no_edits,
)
from cockpit.pipeline.steps.shelf import clear_desk, take_from_shelf
from cockpit.pipeline.steps.story_gate import blocked_reason, collect, judge, was_finished
from cockpit.pipeline.work import changed_paths, is_paper
from cockpit.pipeline.workshop import Workshop
from cockpit.text.messages import tr, trn
from cockpit.text.printable import one_line
from cockpit.workspace.changes import Change
from cockpit.workspace.checkout import CheckoutState
from cockpit.workspace.ignored_files import last_ignored
from cockpit.workspace.own_writes import forget_replaced_writes
from cockpit.workspace.project import PROGRESS_FILE


def finish_attempt(shop: Workshop) -> bool:
    """Take the attempt in hand one step towards a commit or a tidy checkout. False if there is none."""
    story, attempt = shop.state.at_desk, shop.state.attempt_under_way
    if story is None or attempt is None:
        return False
    is_accepted = attempt.verdict is Verdict.ACCEPTED and story.standing is Standing.OPEN
    if is_accepted and accept_overtaken_commit(shop, story, attempt):
        return True
    require_not_strayed(shop, attempt)
    if has_persons_commits(shop):
        _build_on_persons_commits(shop, attempt)
    elif attempt.worked is None:
        collect(shop, attempt)
    elif (attempt.judged is None or is_accepted) and not attempt.hooks_ran and _take_in_edits(shop, attempt):
        pass  # the checks must run on the very files that are judged and committed
    elif attempt.judged is None:
        judge(shop, story, attempt)
    elif is_accepted:
        commit_story(shop, story, attempt)
    else:
        _tidy(shop, attempt)
    return True


def _build_on_persons_commits(shop: Workshop, attempt: Attempt) -> None:
    if not shop.state.adopting:
        raise branch_has_moved(shop)
    if attempt.worked and not attempt.hooks_ran:
        leave_alone(shop, _papers_among(shop, edits_since_work(shop, attempt)))
    former = shop.head
    adopt_commits(shop, committed_by_run(shop.git, shop.state.branch, former))
    committed = changed_paths(shop.git, former, shop.head)
    collect(shop, attempt, shop.trees.overlay(attempt.worked.tree, shop.head, committed) if attempt.worked else None)


def _take_in_edits(shop: Workshop, attempt: Attempt) -> bool:
    """Once the agent has ended they are the person's, and join the work only at their word. False if there are none."""
    assert attempt.worked
    state, worked = shop.state, attempt.worked.tree
    if state.beside:
        if changed := shop.look().work != worked:
            collect(shop, attempt)
        return changed
    if edited := edits_since_work(shop, attempt):
        require_no_edits(shop, [] if state.adopting else edited)
        leave_alone(shop, _papers_among(shop, edited))
        collect(shop, attempt, worked)
    return bool(edited)


def _papers_among(shop: Workshop, paths: list[str]) -> list[str]:
    return [path for path in paths if is_paper(path, shop.state.target)]


def work_on_stories(shop: Workshop) -> bool:
    """One step. False when no story is left that can be worked on."""
    state = shop.state
    story, at_desk = state.next_story(), state.at_desk
    if state.adopting:
        _adopt(shop, story)
    elif at_desk and at_desk.standing is Standing.HELD and (state.in_place or state.beside):
        _require_all_accepted(shop)  # setting it aside would take files from under the agent beside
    elif at_desk and at_desk is not story and (story or at_desk.standing is not Standing.HELD):
        clear_desk(shop)
    elif story:
        _go_on_with(shop, story)
    else:
        _require_all_accepted(shop)
        return False
    return True


def _go_on_with(shop: Workshop, story: StoryState) -> None:
    last = story.last
    if last and shop.state.desk is None and (last.look_again or last.sent_back):
        take_from_shelf(shop, story, last)
    elif last and last.verdict is Verdict.UNAVAILABLE and not last.settled and _is_obstacle(last):
        _raise_obstacle(shop, story, last)
    elif last and shop.state.desk and (last.look_again or _awaits_judgement(last)):
        if not shop.state.beside:
            require_untouched(shop)
        collect(shop, last)
    elif shop.state.beside:
        take_story(shop, story)
    else:
        _attempt(shop, story)


def _attempt(shop: Workshop, story: StoryState) -> None:
    state = shop.state
    index = next_rung(state, story, time.time())
    if index is None:
        last = story.attempts[-1].findings
        summary = tr(
            "Nobody got {story} through: {cause}", story=story.id, cause=one_line(last[0].message if last else "")
        )
        raise NeedsPerson(Topic.LADDER, summary, what_was_tried(story), story.id)
    rung = rungs(state)[index]
    shop.await_turn(rung.agent, for_attempt=True)
    start = require_untouched(shop).disk
    forget_replaced_writes(shop.project)
    brief = story_brief(shop.project, state, story, router=rung.router)
    now = CheckoutState.capture(shop.project)
    shop.keep_private(now.ignored)
    back_up_ignored(shop.project, state.settings.copies, list(dict.fromkeys(last_ignored(shop.project))))
    before = _before(now, story)
    shop.record(e.Started(story=story.id, agent=rung.agent, rung=index, router=rung.router, start=start, before=before))
    shop.call(brief, rung.agent, attempt=len(story.attempts))


def _adopt(shop: Workshop, story: StoryState | None) -> None:
    """Work done by hand is judged like anyone's; other edits are carried along."""
    state = shop.state
    if story and state.adopting in ("judge", "judge_edits") and shop.git.branch() == state.branch:
        leave_papers_alone(shop)
        look, edited = edits_since(shop, state.expected)
        if state.adopting == "judge" or edited:
            start = shop.trees.overlay(look.disk, state.expected or look.work, [PROGRESS_FILE])
            committed = changed_paths(shop.git, shop.head, shop.git.head() or shop.head)
            adopt_commits(shop, (path for path in committed if not is_paper(path, state.target)))
            before = CheckoutState.capture(shop.project)
            shop.record(e.Started(story=story.id, agent=PERSON, rung=None, start=start, before=before))
            return
    adopt_edits(shop)


def _before(now: CheckoutState, story: StoryState) -> CheckoutState:
    """An ignored file that an earlier attempt made is still this story's doing."""
    if not story.attempts:
        return now
    first = story.attempts[0].started.before
    return now.model_copy(
        update={"ignored": first.ignored, "taken_ns": first.taken_ns, "submodule_edits": first.submodule_edits}
    )


def _tidy(shop: Workshop, attempt: Attempt) -> None:
    """The next attempt goes on from these files, but with nothing protected changed and nothing hidden."""
    state, started, worked = shop.state, attempt.started, attempt.worked
    assert worked
    if state.beside and state.in_place:  # the agent is told what to put back
        shop.record(e.Arranged(expected=worked.tree, story=state.desk))
        return
    edited = _edited_since_the_work(shop, attempt)
    started.before.restore_visibility(shop.project, shop.tell_replaced)
    disk = shop.trees.snapshot()
    committed = changed_paths(shop.git, started.before.head or shop.head, shop.head)  # by the person, meanwhile
    touched = set(shop.work.touched(started.start, disk)).difference(edited, () if state.in_place else committed)
    change = Change(shop.git, started.start, disk)
    restored = [path for path in protected_paths(change, state.settings, state.agreement.plan_path) if path in touched]
    forged = any(finding.file == PROGRESS_FILE for finding in attempt.findings)
    wanted = shop.trees.overlay(disk, started.start, restored)
    if (forged or attempt.commit_tries) and PROGRESS_FILE not in edited:
        wanted = shop.trees.overlay(wanted, started.start if forged else worked.tree, [PROGRESS_FILE])
    shop.work.replace(disk, wanted, f"before-tidy-{len(state.calls)}")
    leave_alone(shop, restored)
    if not shop.work.is_at(state.branch, shop.head):
        shop.work.save(f"commits-{len(state.calls)}", disk, [shop.git.resolve(f"refs/heads/{state.branch}")])
    return_to_head(shop)
    shop.record(e.Arranged(expected=shop.trees.overlay(shop.look().work, worked.tree, edited), story=state.desk))


def _edited_since_the_work(shop: Workshop, attempt: Attempt) -> set[str]:
    """By the person. What is as the attempt found it may have been put back just before a crash."""
    assert attempt.worked
    if shop.state.beside or attempt.hooks_ran:
        return set()
    edited = set(edits_since_work(shop, attempt))
    return edited and edited.intersection(changed_paths(shop.git, attempt.started.start, shop.trees.snapshot()))


def _awaits_judgement(attempt: Attempt) -> bool:
    """The work was finished, and what kept it from being judged has been dealt with."""
    return attempt.verdict is Verdict.UNAVAILABLE and was_finished(attempt)


def _is_obstacle(attempt: Attempt) -> bool:
    """A stop or a crash is none: the story just goes on."""
    return was_finished(attempt) or bool(attempt.reply and attempt.reply.ending != "stopped")


def _raise_obstacle(shop: Workshop, story: StoryState, attempt: Attempt) -> None:
    assert attempt.judged
    if attempt.reply and attempt.reply.outage:
        shop.give_way(attempt.agent, attempt.reply.outage)
    if reason := blocked_reason(attempt):
        summary = tr(
            "{agent} is blocked on {story}: {cause}", agent=attempt.agent, story=story.id, cause=one_line(reason)
        )
        raise NeedsPerson(Topic.BLOCKED, summary, in_full(reason), story.id)
    cause = attempt.judged.judgement.unavailable or ""
    summary = tr("{story} could not be judged: {cause}", story=story.id, cause=one_line(cause))
    raise NeedsPerson(Topic.UNAVAILABLE, summary, in_full(cause), story.id)


def _require_all_accepted(shop: Workshop) -> None:
    state = shop.state
    if held := state.standing(Standing.HELD):
        story = state.at_desk if state.at_desk in held else held[0]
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
    left = state.standing(Standing.SKIPPED, Standing.OPEN)
    if left and not state.partial:
        summary = tr("Skipped, or waiting for a skipped story: {stories}.", stories=", ".join(s.id for s in left))
        raise NeedsPerson(Topic.INCOMPLETE, summary)
