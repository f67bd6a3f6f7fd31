"""IMPLEMENT: the baseline, the stories, then the report. Each step follows from the journal, so a crash loses none."""

import time
from collections.abc import Sequence

from cockpit.audit.report import AuditReport, as_feedback
from cockpit.base.messages import tr, trn
from cockpit.base.printable import one_line
from cockpit.base.short_lists import name_list
from cockpit.copies.ignored_backup import back_up_ignored
from cockpit.evidence.inspection.protected_files import protected_paths
from cockpit.evidence.judgement import Finding, Judgement, Verdict
from cockpit.git.changes import Change
from cockpit.git.checkout_state import CheckoutState
from cockpit.git.ignored_files import last_ignored
from cockpit.plans.model import Criterion, Story
from cockpit.project.finding_kinds import FindingKind
from cockpit.project.own_writes import forget_replaced_writes
from cockpit.project.paths import PROGRESS_FILE
from cockpit.runs.approvals import approval_question, present_agreement
from cockpit.runs.branch_history import committed_by_run
from cockpit.runs.checkout import is_process_file
from cockpit.runs.model import entries as e
from cockpit.runs.model.ladder import next_rung, rungs
from cockpit.runs.model.questions import NeedsPerson, Topic, in_full
from cockpit.runs.model.stages import Move, Stage
from cockpit.runs.model.state import PERSON, Attempt, RunState, StoryState, StoryStatus
from cockpit.runs.render.artifacts import implementation_body
from cockpit.runs.render.briefs import story_brief
from cockpit.runs.render.commit_words import repair_title
from cockpit.runs.render.rejection import what_was_tried
from cockpit.runs.step_context import StepContext
from cockpit.runs.steps import branch, persons_files
from cockpit.runs.steps.audit_gate import failed_audit, whole_change
from cockpit.runs.steps.branch import require_untouched, start_branch
from cockpit.runs.steps.commits import accept_earlier_commit, commit_story
from cockpit.runs.steps.handing_in import take_story
from cockpit.runs.steps.persons_edits import ask_if_edit_failed
from cockpit.runs.steps.proof_try import begin_proof_try, undo_proof_try
from cockpit.runs.steps.shown_tests import arrange_tests, ask_about_dispute
from cockpit.runs.steps.story_gate import blocked_reason, collect, judge, untagged_question, was_finished


def finish_attempt(context: StepContext) -> bool:
    """Take the attempt under way one step towards a commit or a tidy checkout. False if there is none."""
    story, attempt = context.state.active_story, context.state.attempt_under_way
    if story is None or attempt is None:
        return False
    is_accepted = attempt.verdict is Verdict.ACCEPTED and story.status is StoryStatus.OPEN
    if is_accepted and accept_earlier_commit(context, story, attempt):
        return True
    branch.require_run_branch(context, attempt)
    if branch.has_persons_commits(context):
        _build_on_persons_commits(context, attempt)
    elif attempt.worked is None:
        collect(context, attempt)
    elif tried := attempt.proof_try_if("dropped"):
        undo_proof_try(context, attempt, tried)
    elif (attempt.judged is None or is_accepted) and not attempt.hooks_ran and _take_in_edits(context, attempt):
        pass  # the checks must run on the very files that are judged and committed
    elif story.proof_due:
        begin_proof_try(context, story, attempt)
    elif attempt.judged is None:
        judge(context, story, attempt)
    elif is_accepted:
        commit_story(context, story, attempt)
    else:
        _tidy(context, attempt)
    return True


def _build_on_persons_commits(context: StepContext, attempt: Attempt) -> None:
    if not context.state.adopting:
        raise branch.branch_has_moved(context)
    if attempt.worked and not attempt.hooks_ran:
        persons_files.leave_alone(context, context.process_files(persons_files.edits_since_work(context, attempt)))
    former = context.head
    branch.adopt_commits(context, committed_by_run(context.git, context.state.branch, former))
    before_edits = context.trees.with_changes(attempt.tree, former, context.head) if attempt.worked else None
    collect(context, attempt, before_edits)


def _take_in_edits(context: StepContext, attempt: Attempt) -> bool:
    """Edits after the agent has ended are the person's, and join the work only if they agree. False with none."""
    state, worked = context.state, attempt.tree
    if state.beside:
        if changed := context.snapshot().work != worked:
            collect(context, attempt)
        return changed
    if edited := persons_files.edits_since_work(context, attempt):
        persons_files.require_no_edits(context, [] if state.adopting else edited)
        persons_files.leave_alone(context, context.process_files(edited))
        collect(context, attempt, worked)
    return bool(edited)


def work_on_stories(context: StepContext) -> bool:
    """One step. False when no story is left that can be worked on."""
    state = context.state
    story, active_story = state.next_story(), state.active_story
    if state.adopting:
        _adopt(context, story)
    elif active_story and active_story.status is StoryStatus.HELD and (state.in_place or state.beside):
        _require_all_accepted(context)  # setting it aside would take files from under the agent beside
    elif active_story and active_story is not story and (story or active_story.status is not StoryStatus.HELD):
        _set_aside_story(context)
    elif story:
        _go_on_with(context, story)
    else:
        _require_all_accepted(context)
        return False
    return True


def _go_on_with(context: StepContext, story: StoryState) -> None:
    last = story.last
    ask_if_edit_failed(context.state, story)
    if last and context.state.active_story_id is None and (last.look_again or last.sent_back):
        _bring_back_story(context, story, last)
    elif arrange_tests(context, story):
        pass
    elif last and last.verdict is Verdict.UNAVAILABLE and not last.settled and _is_obstacle(last):
        _raise_obstacle(context, story, last)
    elif last and context.state.active_story_id and (last.look_again or _awaits_judgement(last)):
        if not context.state.beside:
            branch.require_untouched(context)
        collect(context, last)
    elif context.state.beside:
        take_story(context, story)
    else:
        _attempt(context, story)


def _attempt(context: StepContext, story: StoryState) -> None:
    state = context.state
    ask_about_dispute(state, story)
    index = next_rung(state, story, time.time())
    if index is None:
        last = story.attempts[-1].findings
        cause = one_line(last[0].message if last else "")
        summary = tr("No agent could finish {story}: {cause}", story=story.id, cause=cause)
        raise NeedsPerson(Topic.LADDER, summary + _refusals(story.attempts), what_was_tried(story), story.id)
    rung = rungs(state)[index]
    context.await_turn(rung.agent, for_attempt=True)
    start = branch.require_untouched(context).disk
    forget_replaced_writes(context.project)
    brief = story_brief(context.project, state, story, router=rung.router)
    now = CheckoutState.capture(context.project)
    context.keep_private(now.ignored)
    back_up_ignored(context.project, state.settings.copies, list(dict.fromkeys(last_ignored(context.project))))
    before, agent = _before(now, story), rung.agent
    context.record(e.Started(story=story.id, agent=agent, rung=index, router=rung.router, start=start, before=before))
    context.call(brief, agent, attempt=len(story.attempts), start=start)


def _adopt(context: StepContext, story: StoryState | None) -> None:
    """Work done by hand is judged like anyone's; other edits are carried along."""
    state = context.state
    if story and state.adopting in ("judge", "judge_edits") and context.git.branch() == state.branch:
        persons_files.leave_process_files_alone(context)
        snapshot, edited = persons_files.edits_since(context, state.expected)
        if state.adopting == "judge" or edited:
            start = context.trees.overlay(snapshot.disk, state.expected or snapshot.work, [PROGRESS_FILE])
            committed = context.git.changed_paths(context.head, context.git.head() or context.head)
            branch.adopt_commits(context, (path for path in committed if not is_process_file(path, state.target)))
            before = CheckoutState.capture(context.project)
            context.record(e.Started(story=story.id, agent=PERSON, rung=None, start=start, before=before))
            return
    branch.adopt_edits(context)


def _before(now: CheckoutState, story: StoryState) -> CheckoutState:
    """The checkout to compare with. Ignored files are compared with the story's first attempt."""
    if not story.attempts:
        return now
    first = story.attempts[0].started.before
    return now.model_copy(update=first.model_dump(include={"ignored", "taken_ns", "submodule_edits"}))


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
    committed = context.git.changed_paths(started.before.head or context.head, context.head)  # by the person
    touched = set(context.checkout.touched(started.start, disk)).difference(edited, () if state.in_place else committed)
    change = Change(context.git, started.start, disk)
    restored = [path for path in protected_paths(change, state.settings, state.agreement.plan_path) if path in touched]
    forged = any(finding.file == PROGRESS_FILE for finding in attempt.findings)
    wanted = context.trees.overlay(disk, started.start, restored)
    if (forged or attempt.commit_tries) and PROGRESS_FILE not in edited:
        wanted = context.trees.overlay(wanted, started.start if forged else worked.tree, [PROGRESS_FILE])
    context.checkout.replace(disk, wanted, f"before-tidy-{len(state.calls)}")
    persons_files.leave_alone(context, restored)
    branch.take_off_workers_commits(context, disk)
    expected = context.trees.overlay(context.snapshot().work, worked.tree, edited)
    context.record(e.Arranged(expected=expected, story=state.active_story_id))


def _edited_since_the_work(context: StepContext, attempt: Attempt) -> set[str]:
    """The person's edits. A file that is as the attempt found it is none: cockpit may have put it back."""
    if context.state.beside or attempt.hooks_ran:
        return set()
    edited = set(persons_files.edits_since_work(context, attempt))
    return edited and edited.intersection(context.git.changed_paths(attempt.started.start, context.trees.snapshot()))


def _awaits_judgement(attempt: Attempt) -> bool:
    """The work was finished, and what kept it from being judged has been dealt with."""
    return attempt.verdict is Verdict.UNAVAILABLE and was_finished(attempt)


def _is_obstacle(attempt: Attempt) -> bool:
    """Whether the person must be told why it was not judged. After a stop or a crash the story just goes on."""
    return was_finished(attempt) or bool(attempt.reply and attempt.reply.ending != "stopped")


def _raise_obstacle(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    assert attempt.judged
    if attempt.reply and attempt.reply.outage:
        context.handle_outage(attempt.agent, attempt.reply.outage)
    if asked := untagged_question(attempt):
        summary = tr("{agent} asks: {question}", agent=attempt.agent, question=one_line(asked.sentence))
        summary += _refusals([attempt])
        raise NeedsPerson(Topic.BLOCKED, summary, "" if asked.text == asked.sentence else asked.text, story.id)
    if reason := blocked_reason(attempt):
        cause = one_line(reason)
        summary = tr("{agent} is blocked on {story}: {cause}", agent=attempt.agent, story=story.id, cause=cause)
        raise NeedsPerson(Topic.BLOCKED, summary + _refusals([attempt]), in_full(reason), story.id)
    cause = attempt.judged.judgement.unavailable or ""
    summary = tr("{story} could not be judged: {cause}", story=story.id, cause=one_line(cause))
    raise NeedsPerson(Topic.UNAVAILABLE, summary, in_full(cause), story.id)


def _refusals(attempts: Sequence[Attempt]) -> str:
    """What to add to a question, since an agent may not say why it left a file alone, and no retry changes it."""
    refused = dict.fromkeys(one_line(each, 60) for one in attempts if one.reply for each in one.reply.refused)
    if not refused:
        return ""
    return " " + tr(
        "(The agent's own program does not let it write: {files}. Make that change yourself, or use another agent.)",
        files=name_list(refused),
    )


def _require_all_accepted(context: StepContext) -> None:
    state = context.state
    if held := state.held:
        story = state.active_story if state.active_story in held else held[0]
        assert story and story.last
        doubts = state.unwaived(story.last.findings, story.id)
        summary = trn(
            "{story} needs your decision on a possible fault: {first}",
            "{story} needs your decision on {count} possible faults: {first}",
            len(doubts),
            story=story.id,
            first=one_line(doubts[0].message),
        )
        raise NeedsPerson(Topic.HELD, summary + _refusals([story.last]), story=story.id)
    left = state.stories_with(StoryStatus.SKIPPED, StoryStatus.OPEN)
    if left and not state.partial:
        summary = tr("Skipped, or waiting for a skipped story: {stories}.", stories=", ".join(s.id for s in left))
        raise NeedsPerson(Topic.INCOMPLETE, summary)


def _set_aside_story(context: StepContext) -> None:
    """Take a held or skipped story's work off the disk. It stays in a ref, and the person's own edits stay on disk."""
    state, base = context.state, context.git.tree_of(context.head)
    story = state.active_story
    assert story
    if not (state.in_place or context.is_at_head):
        branch.require_untouched(context)
    persons_files.leave_process_files_alone(context)
    snapshot = context.snapshot() if state.beside else persons_files.edits_since(context, state.expected)[0]
    if story.status is StoryStatus.HELD and snapshot.work != base:
        branch.require_untouched(context)
    # A held story comes back, with the edits that were carried along. Beside, any edit may be the agent's.
    is_whole = story.status is StoryStatus.HELD or state.beside
    wanted = (
        base
        if is_whole
        else persons_files.with_persons_edits(context, base, state.expected or snapshot.work, snapshot.work)
    )
    context.checkout.set_work(snapshot, wanted, "set-aside")
    context.record(e.Arranged(expected=base))


def _bring_back_story(context: StepContext, story: StoryState, attempt: Attempt) -> None:
    """Put work that was set aside on top of what has been accepted since."""
    assert attempt.worked
    work = _replayed(context, attempt.base, attempt.tree)
    snapshot = context.snapshot()
    if snapshot.work != work:  # else a crash came between the files and the journal
        snapshot = branch.require_untouched(context)
    if work:
        context.checkout.set_work(snapshot, work, "before-return")
    context.record(e.Arranged(expected=work or snapshot.work, story=story.id))
    if work is None:
        conflict = Finding(
            kind=FindingKind.CONFLICT,
            message=tr("The work conflicts with stories that were accepted while it was held."),
            suggestion=tr("Do the story again on the present code. The earlier work is {ref}.", ref=attempt.worked.ref),
        )
        context.record(e.Worked(tree=snapshot.work, ref=attempt.worked.ref))
        context.record(e.Judged(judgement=Judgement(findings=(conflict,))))


def _replayed(context: StepContext, base: str, tree: str) -> str | None:
    """The change from `base` to `tree`, on the run's head. None on a conflict."""
    if base == context.head:
        return tree
    git = context.git
    merged = context.trees.replay(base, context.trees.overlay(tree, base, [PROGRESS_FILE]), context.head)
    if merged is None or PROGRESS_FILE not in git.changed_paths(base, tree):
        return merged
    # Every story appends to this file, which git would always call a conflict.
    notes = (git.read(tree, PROGRESS_FILE) or b"").removeprefix(git.read(base, PROGRESS_FILE) or b"")
    return context.trees.with_file(merged, PROGRESS_FILE, (git.read(merged, PROGRESS_FILE) or b"") + notes)


def implement(context: StepContext) -> None:
    state = context.state
    if state.head is None:
        _prepare(context)
        return
    if work_on_stories(context):
        return
    require_untouched(context)
    versions = state.documents[Stage.IMPLEMENT].versions
    if state.design_fault:  # the revised plan brought no new story, yet the code has to follow
        why = tr("The design was revised for the reasons below, and is not yours to change. Make the code follow it.")
        story = repair_story(state, tr("Follow the revised design"), f"{why}\n\n{state.design_fault}")
        context.record(e.Moved(move=Move.REPAIR, by_person=True, story=story))
    elif not state.visit.written or versions[-1].commit != state.head:
        body = implementation_body(context.project, state, whole_change(context))
        context.record(e.Written(stage=Stage.IMPLEMENT, body=body, commit=state.head))
    elif report := failed_audit(context):
        if not state.skips(Stage.DESIGN) and any(each.fault == "design" for each in report.open_findings):
            context.repair(Move.REDESIGN, as_feedback(report))
        else:
            context.repair(Move.REPAIR, as_feedback(report), audit_repair(state, report))
    else:
        context.advance()


def take_baseline(context: StepContext) -> None:
    context.record(e.Baselined(judgement=context.examiner.baseline(context.snapshot().work)))


def repair_story(state: RunState, title: str, body: str, criteria: Sequence[str] = ()) -> Story:
    """A repair needs no proving test: the check or audit that called for it runs again afterwards."""
    number = 1 + sum(story.is_repair for story in state.stories.values())
    while f"FIX-{number}" in state.stories:
        number += 1
    listed = tuple(Criterion(text=one_line(text, 600)) for text in criteria or [title])
    return Story(id=f"FIX-{number}", title=title, body=body, criteria=listed, refactoring=True)


def audit_repair(state: RunState, report: AuditReport) -> Story:
    criteria = [tr("Resolved: {place} {what}", place=each.place, what=each.title) for each in report.open_findings]
    title = repair_title([each.title for each in report.open_findings], tr("Repair what the audit found"))
    return repair_story(state, title, as_feedback(report), criteria)


def _prepare(context: StepContext) -> None:
    state = context.state
    if state.baseline is None:
        take_baseline(context)
        return
    fails_already = any(check.status == "known" and check.total is None for check in state.baseline.checks)
    approved_unwarned = state.approved_before_baseline and fails_already
    if present_agreement(context.project, state) != state.agreement or approved_unwarned:
        context.ask(approval_question(context.project, state, Topic.PLAN))
    elif state.baseline.unavailable and not state.baseline_waived:
        summary = tr("A check is unavailable: {cause}", cause=one_line(state.baseline.unavailable))
        raise NeedsPerson(Topic.BASELINE, summary, tr("Approve to go on anyway, if the first story sets it up."))
    else:
        start_branch(context)
