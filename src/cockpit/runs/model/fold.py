"""How each journal entry changes a run's state. Pure: no clock, no files."""

from cockpit.evidence.judgement import Verdict
from cockpit.runs.model import audits, defect_fold, edit_fold, landing_fold
from cockpit.runs.model import entries as e
from cockpit.runs.model.amendment import said_in
from cockpit.runs.model.ledger_fold import keep_ledger
from cockpit.runs.model.questions import Agreement, Topic
from cockpit.runs.model.stages import PIPELINE, Move, Stage, after
from cockpit.runs.model.state import (
    LEAVING,
    AgentCall,
    Attempt,
    ProofTry,
    RunState,
    Spending,
    StoryState,
    StoryStatus,
    Visit,
)

# After these, a run that waits for the agent beside has something to do.
_WAKING = (e.Submitted, e.HandedOver, e.Waived, e.Skipped, e.Amended, e.Halted, e.SentBack, e.Unparked, e.Edited)
# These can come with no runner alive, so they do not show that the time before them was work.
_WITHOUT_RUNNER = (e.Noted, e.Halted, e.Skipped, e.Amended, e.Waived, e.Overridden, e.SentBack, e.HandedOver, e.Edited)


def begin(opened: e.Opened) -> RunState:
    state = RunState(opened, opened.flow, opened.agreement, opened.branch, opened.first_agent, opened.seq, opened.ts)
    state.found, state.beside = opened.found, state.in_place
    state.counted_until = opened.ts
    state.waivers = {each.content_id: each.reason for each in opened.dismissed if each.content_id}
    _list_stories(state, opened.agreement)
    return state


def fold(state: RunState, entry: e.Entry) -> None:
    waited = not state.is_working
    if isinstance(entry, _WAKING):
        state.awaiting = False
    if waited or isinstance(entry, e.Resumed | e.Waited):
        state.counted_until = entry.ts
    elif not isinstance(entry, _WITHOUT_RUNNER):
        state.stage_seconds[state.stage] += max(0.0, entry.ts - state.counted_until)
        state.counted_until = entry.ts
    state.said += said_in(entry, state.working_stage)
    _apply(entry, state)
    keep_ledger(entry, state)
    state.seq, state.ts = entry.seq, entry.ts


def _apply(entry: e.Entry, state: RunState) -> None:  # noqa: C901 - a flat table
    """One case for each type of entry. `Waited` has none: it only stops the clock."""
    match entry:
        # The runner appends these.
        case e.Resumed():
            state.resumed_at = entry.seq
            if state.halt not in LEAVING:
                state.halt = None
        case e.Moved():
            _moved(entry, state)
        case e.SetUp():
            state.set_up = True
        case e.Baselined():
            state.baseline = entry.judgement
        case e.Asked():
            _asked(entry, state)
        case e.Withdrawn():
            _withdrawn(entry, state)
        case e.Called():
            _called(entry, state)
        case e.Returned():
            _returned(entry, state)
        case e.Limited():
            state.limits[entry.agent] = entry.until
            state.limit_streak += 1
            _try_again(state)
        case e.Based():
            _based(entry, state)
        case e.Replaced():
            if entry.replacement not in state.replaced:  # a step that a crash cut short is taken twice
                state.replaced.append(entry.replacement)
        case e.Synced():
            state.synced = True
        case e.Arranged():
            _arranged(entry, state)
        case e.Started():
            _started(entry, state)
        case e.Worked():
            _worked(entry, state)
        case e.Judged():
            _judged(entry, state)
        case e.Reported():
            defect_fold.reported(entry, state)
        case e.ProofAsked():
            _proof_asked(entry, state)
        case e.ProofStarted():
            _proof_started(entry, state)
        case e.ProofDropped():
            tried = _current_proof_try(state)
            tried.phase, tried.dropped = "dropped" if tried.phase == "made" else "over", entry
        case e.ProofUndone():
            _proof_undone(state)
        case e.Committing():
            attempt = _current_attempt(state)
            attempt.commit_tries, attempt.hooks_ran = attempt.commit_tries + 1, True
        case e.Committed():
            story = state.stories[_current_attempt(state).started.story]
            story.status, story.commit = StoryStatus.ACCEPTED, entry.commit
            defect_fold.story_accepted(story.id, state)
            state.head, state.expected, state.active_story_id = entry.commit, entry.expected, None
            state.design_fault, state.carried, state.unjudged = "", [], {}
        case e.EditApplied():
            edit_fold.applied(entry, state)
        case e.Written():
            document = state.documents[entry.stage]
            document.versions.append(entry)
            document.audit = document.overridden = document.spared = None
            state.visit.written, state.submitted = True, None
        case e.Filed():
            state.visit.filed = True
        case e.Verified():
            _verified(entry, state)
        case e.Classed():
            state.fault = entry
        case e.Audited():
            document = state.documents[entry.stage]
            document.audits.append(entry.report)
            document.audit, document.spared = entry.report, None
        case e.AuditSpared():
            audits.spared(entry, state)
        case e.Calibrated():
            state.visit.calibrated = entry.passed
        case e.Closing():
            state.visit.closing, state.visit.archived = True, False
        case e.Merged():
            landing_fold.merged(entry, state)
            if entry.into is None:
                _void_final_approval(state)
        case e.Worded() | e.Squashed() | e.PullRequested() | e.LeftOut():
            landing_fold.apply(entry, state)
        case e.Briefed():
            state.brief, state.awaiting, state.submitted = entry, True, None
            state.active_story_id = entry.story or state.active_story_id
        case e.Parked():
            state.parked = entry
        case e.Left():
            state.halt = None
        case e.Rebased():
            _rebased(entry, state)
        case e.Unparked():
            state.parked = state.halt = None
            if state.topic is Topic.REVIEW:
                state.question = None
        # The person, or the agent beside, appends these.
        case e.Approved():
            _approved(entry, state)
        case e.SentBack():
            _sent_back(entry, state)
        case e.Edited():
            edit_fold.edited(entry, state)
        case e.Answered():
            _answered(entry, state)
        case e.Waived():
            _waived(entry, state)
        case e.Overridden():
            state.documents[entry.stage].overridden = entry.reason
            if _close_question(state) is Topic.FAILED:
                state.visit.retried = e.Retried()
        case e.Noted():
            state.notes.append(entry.text)
        case e.Amended():
            _amended(entry, state)
        case e.Retried():
            _retried(entry, state)
        case e.Skipped():
            _skipped(entry, state)
        case e.Reflowed():
            state.flow, state.question = entry.flow, None
        case e.Halted():
            _halted(entry, state)
        case e.Submitted():
            state.submitted = entry
            if _close_question(state) is Topic.HELD and state.active_story:
                state.active_story.status = StoryStatus.OPEN
        case e.HandedOver():
            _handed_over(entry, state)


def _moved(entry: e.Moved, state: RunState) -> None:
    left, state.stage = state.stage, after(state.stage, entry.move)
    earlier, state.visit, state.question = state.visit, Visit(entry.feedback), None
    state.brief = state.submitted = None
    if left is Stage.DONE:
        state.reviewed, state.why_unmerged = False, ""
    if entry.move is Move.PASS:
        state.passed.add(left)
    elif entry.move is Move.FAIL:
        state.failed_at = left
    elif state.stage in PIPELINE:
        state.passed -= set(PIPELINE[PIPELINE.index(state.stage) :])
        _count_repair(entry, state, left)
    if entry.story:
        from_person = left in (Stage.JUDGE, Stage.FAILED) and entry.by_person
        state.stories[entry.story.id] = StoryState(entry.story, is_repair=True, from_person=from_person)
        defect_fold.repair_story_made(entry, state)
        state.design_fault = ""
    elif entry.move is Move.REDESIGN and state.accepted:
        state.design_fault = entry.feedback
    if state.closed:
        state.halt = None
    elif entry.move is Move.FAIL or (left is Stage.FAILED and state.stage is state.failed_at):
        # The gate judges what failed again, with its repairs back; what was never written still has to be.
        state.visit.written, state.visit.filed, state.visit.verified = earlier.written, earlier.filed, earlier.verified


def _count_repair(entry: e.Moved, state: RunState, left: Stage) -> None:
    if left is Stage.FAILED:
        state.repairs.clear()
    elif entry.by_person:
        state.repairs[state.stage] = 0
    elif entry.move is not Move.REVERIFY:
        state.repairs[left] += 1


def _asked(entry: e.Asked, state: RunState) -> None:
    state.question = entry.question
    defect_fold.asked(entry.question, state)
    if state.halt != "abort":
        state.halt = None
    if entry.question.agreement and state.head is None:
        _list_stories(state, entry.question.agreement)


def _withdrawn(entry: e.Withdrawn, state: RunState) -> None:
    topic = _close_question(state)
    if topic is Topic.UNAVAILABLE:
        _try_again(state)
    elif topic is Topic.BASELINE:
        state.baseline = None
    state.limit_streak = 0


def _called(entry: e.Called, state: RunState) -> None:
    state.calls.append(AgentCall(entry))
    state.limits.pop(entry.agent, None)
    if entry.role in ("implementer", "router"):
        _current_attempt(state).call = state.calls[-1]


def _returned(entry: e.Returned, state: RunState) -> None:
    call = state.calls[-1]
    call.reply = entry.reply
    spent = state.spending.get(call.called.agent) or Spending()
    spent.add(entry)
    if spent.calls:
        state.spending[call.called.agent] = spent
    if entry.reply.ending != "unavailable":
        state.limit_streak = 0


def _based(entry: e.Based, state: RunState) -> None:
    state.unjudged = dict.fromkeys(entry.unjudged, state.head or entry.commit) | state.unjudged
    if entry.moved:
        _follow_moved_commits(entry.moved, state)
    state.head, state.expected, state.synced = entry.commit, entry.expected, False
    state.first_head = entry.commit if entry.branch else state.first_head or entry.commit
    state.base = entry.base or state.base
    state.branch = entry.branch or state.branch
    state.plan_uncommitted, state.visit.archived = False, state.visit.closing
    if state.adopting:
        _void_final_approval(state)


def _follow_moved_commits(moved: dict[str, str], state: RunState) -> None:
    state.former_head, state.first_head = state.head, moved.get(state.first_head or "", state.first_head)
    for story in state.stories.values():
        story.commit = moved.get(story.commit or "", story.commit)
    if state.verification and state.verification.commit in moved:
        state.verification = state.verification.model_copy(update={"commit": moved[state.verification.commit]})


def _arranged(entry: e.Arranged, state: RunState) -> None:
    if entry.before_edits:
        state.carried.append((entry.before_edits, entry.expected))
    elif entry.story is None and state.active_story_id:  # the story was set aside
        state.carried, state.unjudged = [], {}
        if state.active_story and (tried := state.active_story.proof_due):
            tried.phase = "over"
    state.expected, state.active_story_id, state.adopting = entry.expected, entry.story, None
    if attempt := state.last_attempt:
        attempt.tidied = True


def _started(entry: e.Started, state: RunState) -> None:
    story = state.stories[entry.story]
    defect_fold.attempt_started(story.id, state)
    if story.last:
        story.last.look_again = False
    if tried := story.proof_due:  # only the agent beside is asked between attempts; this work replaces that
        tried.phase = "over"
        story.attempts.pop()
    story.attempts.append(Attempt(entry, len(story.attempts) + 1, state.head or "", proof_try=tried))
    story.status, state.active_story_id, state.adopting, state.submitted = StoryStatus.OPEN, entry.story, None, None


def _worked(entry: e.Worked, state: RunState) -> None:
    attempt = _current_attempt(state)
    if tried := attempt.proof_try_if("made"):
        tried.written = tried.written or entry.tree
    elif tried := attempt.proof_try_if("due"):  # these are no longer the files that it was asked about
        tried.phase = "over"
    elif attempt.worked is None:
        attempt.subjects = entry.subjects
    if entry.before_edits:
        state.carried.append((entry.before_edits, entry.tree))
        state.adopting = None
    attempt.rewrites += attempt.verdict is Verdict.ACCEPTED and attempt.hooks_ran
    attempt.judged_before |= attempt.verdict not in (None, Verdict.UNAVAILABLE)
    attempt.worked, attempt.judged, attempt.base = entry, None, entry.base or state.head or ""
    attempt.look_again = attempt.tidied = attempt.settled = attempt.hooks_ran = False


def _judged(entry: e.Judged, state: RunState) -> None:
    attempt = _current_attempt(state)
    attempt.judged, attempt.review = entry, entry.review or attempt.review
    if attempt.proof_try:
        attempt.proof_try.phase, attempt.proof_try.is_stale = "over", True
    story = state.stories[attempt.started.story]
    if attempt.verdict is Verdict.HELD and story.status is StoryStatus.OPEN:
        story.status = StoryStatus.HELD


def _proof_asked(entry: e.ProofAsked, state: RunState) -> None:
    attempt = _current_attempt(state)
    if attempt.worked is None:
        raise LookupError(entry.stored_as)
    attempt.proof_try = ProofTry(entry.judgement, attempt.worked, attempt.base, attempt.call)


def _proof_started(entry: e.ProofStarted, state: RunState) -> None:
    attempt, tried = _current_attempt(state), _current_proof_try(state)
    tried.phase, tried.start, tried.written, tried.dropped = "made", entry.start, None, None
    attempt.call = attempt.worked = None
    before = attempt.started.before.model_copy(update={"head_moves": entry.head_moves})
    attempt.started = attempt.started.model_copy(update={"before": before})


def _proof_undone(state: RunState) -> None:
    attempt, tried = _current_attempt(state), _current_proof_try(state)
    if state.carried or attempt.base != tried.base:  # the person has said to go on with what they did meanwhile
        state.adopting = "carry"
    attempt.call, attempt.worked, attempt.base = tried.call, tried.worked, tried.base
    tried.phase = "due" if tried.dropped and tried.dropped.again else "over"


def _verified(entry: e.Verified, state: RunState) -> None:
    if not (entry.merging or state.visit.edited) and state.verification and state.verification.commit != entry.commit:
        judged = state.documents[Stage.JUDGE]
        judged.audit = judged.overridden = judged.spared = None
    state.verification, state.fault, state.merge_doubts = entry, None, ()
    state.verified.append(entry.judgement)
    state.visit.verified, state.visit.written = True, False


def _rebased(entry: e.Rebased, state: RunState) -> None:
    state.found, state.brief = entry.head, None
    state.parked = e.Parked(work=entry.work, left=entry.left)
    if state.head:
        state.base = state.first_head = entry.base
        state.head, state.expected = entry.head, entry.expected


def _approved(entry: e.Approved, state: RunState) -> None:
    state.question = None
    if entry.topic is Topic.BASELINE:
        state.baseline_waived = True
    elif entry.topic is Topic.INCOMPLETE:
        state.partial = True
    else:
        state.visit.approval = entry
    if entry.topic is Topic.REVIEW or state.skips(Stage.JUDGE):
        landing_fold.approved(entry, state)
    if entry.agreement:
        _agree(state, entry.agreement)
        if entry.agreement.plan:
            state.plan_approval, state.approved_before_baseline = entry, state.baseline is None


def _sent_back(entry: e.SentBack, state: RunState) -> None:
    if entry.story is None:
        state.visit.sent_back, state.question = entry, None
        return
    if (story := _unfinished(state, entry.story)) and story.last:
        story.last.sent_back = entry
        _restart_ladder(state, story)


def _answered(entry: e.Answered, state: RunState) -> None:
    state.notes += entry.lines
    state.assumptions += entry.assumptions
    state.first_agent = entry.first_agent or state.first_agent
    state.interviewed |= _close_question(state) is Topic.INTERVIEW
    _try_again(state)


def _waived(entry: e.Waived, state: RunState) -> None:
    had_failures = bool(state.failures)
    state.waivers[entry.finding] = entry.reason
    if entry.story:
        state.waived_only_for.setdefault(entry.finding, set()).add(entry.story)
    defect_fold.dismissed(entry.finding, state)
    for story in state.stories_with(StoryStatus.OPEN, StoryStatus.HELD):
        last = story.last
        if last and not entry.story and any(each.id == entry.finding and not each.file for each in last.findings):
            state.waived_only_for.setdefault(entry.finding, set()).add(story.id)
        if last and last.findings and not state.unwaived(last.findings, story.id):
            story.status, last.look_again, last.sent_back = StoryStatus.OPEN, True, None
            _close_question_about(state, story)
    if state.stage is Stage.FAILED and had_failures and not state.failures:
        state.visit.retried, state.question = e.Retried(), None
    elif state.topic is Topic.DOUBT:  # what is left is asked anew
        state.question = None


def _amended(entry: e.Amended, state: RunState) -> None:
    _agree(state, entry.agreement)
    _void_final_approval(state)
    state.partial = False
    topic, story = state.topic, state.active_story
    if story and story.last and story.last.proof_try:
        story.last.proof_try.is_stale = True
    if topic is Topic.BASELINE:
        state.baseline = None
    if topic not in (Topic.INTERVIEW, Topic.FAILED, Topic.PAUSED):
        state.question = None
    if topic in (Topic.LADDER, Topic.BLOCKED) and story and story.status is StoryStatus.OPEN:
        _restart_ladder(state, story)
    _try_again(state)


def _retried(entry: e.Retried, state: RunState) -> None:
    about = state.stories.get(state.question.story or "") if state.question else None
    topic = _close_question(state)
    state.notes += [entry.note] if entry.note else []
    state.visit.retried, state.limit_streak, state.limits = entry, 0, {}
    if topic is Topic.BASELINE:
        state.baseline = None
    elif topic is Topic.DOUBT:
        state.verification = None
    elif topic is Topic.BUDGET:
        state.budget_from = state.usage
    elif topic is Topic.INCOMPLETE:
        for story in state.stories_with(StoryStatus.SKIPPED):
            _restart_ladder(state, story)
    elif topic is Topic.HELD and about and about.last:
        about.status, about.last.look_again = StoryStatus.OPEN, True
    elif topic is Topic.LADDER and about and not entry.by_hand:
        _restart_ladder(state, about)
    if state.head and topic not in (Topic.PAUSED, Topic.BUDGET):
        state.adopting = "judge" if entry.by_hand else "judge_edits" if topic is Topic.LADDER else "carry"
    _try_again(state)


def _skipped(entry: e.Skipped, state: RunState) -> None:
    if story := _unfinished(state, entry.story):
        story.status, state.partial = StoryStatus.SKIPPED, False
        _close_question_about(state, story)


def _unfinished(state: RunState, name: str) -> StoryState | None:
    """The runner may have accepted the story while the person was deciding."""
    story = state.stories.get(name)
    return story if story and story.status is not StoryStatus.ACCEPTED else None


def _halted(entry: e.Halted, state: RunState) -> None:
    if entry.how == "abort":
        state.question, state.parked = None, None
    if state.halt != "abort":
        state.halt = entry.how


def _handed_over(entry: e.HandedOver, state: RunState) -> None:
    if state.beside and state.stage is Stage.IMPLEMENT and state.head:
        state.adopting = "carry"  # what the agent beside has written so far
    attempt = state.last_attempt
    if attempt and attempt.tidied and (tried := attempt.proof_try_if("due")):  # the agent beside was asked
        tried.phase, attempt.look_again = "over", True
    state.beside, state.submitted = entry.beside, None
    if state.topic in (Topic.LADDER, Topic.BLOCKED, Topic.ASKED, Topic.UNAVAILABLE, Topic.INTERVIEW, Topic.PAUSED):
        state.question = None
        _try_again(state)


def _current_attempt(state: RunState) -> Attempt:
    return state.stories[state.active_story_id or ""].attempts[-1]


def _current_proof_try(state: RunState) -> ProofTry:
    if (tried := _current_attempt(state).proof_try) is None:
        raise LookupError(e.ProofAsked.stored_as)
    return tried


def _close_question(state: RunState) -> Topic | None:
    topic, state.question = state.topic, None
    return topic


def _close_question_about(state: RunState, story: StoryState) -> None:
    question = state.question
    if question and (question.story == story.id or question.topic in (Topic.HELD, Topic.INCOMPLETE)):
        state.question = None


def _restart_ladder(state: RunState, story: StoryState) -> None:
    story.status, story.ladder_from = StoryStatus.OPEN, len(story.attempts)
    if story.last:
        story.last.settled = True
    _close_question_about(state, story)


def _try_again(state: RunState) -> None:
    """Whatever could not be judged, or was waiting on an answer, is tried again."""
    attempt = state.last_attempt
    if attempt and attempt.verdict is Verdict.UNAVAILABLE:
        attempt.settled = True
    document = state.documents[state.stage]
    if document.audit and document.audit.verdict == "unavailable":
        document.audit = None


def _void_final_approval(state: RunState) -> None:
    """Forget the final approval, since the run would now end with something other than what was approved."""
    if state.stage is Stage.JUDGE and not state.skips(Stage.JUDGE):
        landing_fold.void_approval(state)


def _agree(state: RunState, agreement: Agreement) -> None:
    if state.head is None and agreement.settings_text != state.agreement.settings_text:
        state.baseline = None
    state.agreement, state.plan_uncommitted = agreement, True
    _list_stories(state, agreement)


def _list_stories(state: RunState, agreement: Agreement) -> None:
    """Take the plan's stories, and keep the work done so far."""
    before, state.stories = state.stories, {}
    for story in agreement.plan.stories if agreement.plan else ():
        kept = before.pop(story.id, None) or StoryState(story)
        kept.story = story
        if kept.status is StoryStatus.DROPPED or (not kept.attempts and kept.status is not StoryStatus.SKIPPED):
            kept.status = StoryStatus.UNVERIFIED if story.passes else StoryStatus.OPEN
        state.stories[story.id] = kept
    for gone in before.values():
        if gone.is_repair or gone.status is StoryStatus.ACCEPTED:
            state.stories[gone.id] = gone
        elif gone.attempts:
            gone.status = StoryStatus.DROPPED
            state.stories[gone.id] = gone
