"""How each journal entry changes a run's state. Pure: no clock, no files."""

from functools import singledispatch

from cockpit.evidence.findings import Verdict
from cockpit.pipeline import entries as e
from cockpit.pipeline.questions import Agreement, Topic
from cockpit.pipeline.stages import PIPELINE, Move, Stage, after
from cockpit.pipeline.state import Attempt, Call, RunState, Spending, Standing, StoryState, Visit


def begin(opened: e.Opened) -> RunState:
    state = RunState(opened, opened.flow, opened.agreement, opened.branch, opened.first_agent, opened.seq, opened.ts)
    _list_stories(state, opened.agreement)
    return state


def fold(state: RunState, entry: e.Entry) -> None:
    if not (state.question or state.closed or isinstance(entry, e.Resumed | e.Waited)):
        state.seconds += max(0.0, entry.ts - state.ts)
    _apply(entry, state)
    state.seq, state.ts = entry.seq, entry.ts


@singledispatch
def _apply(entry: e.Entry, state: RunState) -> None:
    """Most entries have their own; `Waited` only stops the clock."""


@_apply.register
def _resumed(entry: e.Resumed, state: RunState) -> None:
    if state.halt != "abort":
        state.halt = None


@_apply.register
def _moved(entry: e.Moved, state: RunState) -> None:
    left, state.stage = state.stage, after(state.stage, entry.move)
    state.visit, state.question = Visit(entry.feedback), None
    if entry.move is Move.PASS:
        state.passed.add(left)
    elif entry.move is Move.FAIL:
        state.failed_at = left
    elif state.stage in PIPELINE:
        state.passed -= set(PIPELINE[PIPELINE.index(state.stage) :])
        _count_repair(entry, state, left)
    if entry.story:
        state.stories[entry.story.id] = StoryState(entry.story, is_repair=True, from_person=left is Stage.JUDGE and entry.by_person)
        state.design_fault = ""
    elif entry.move is Move.REDESIGN and state.standing(Standing.ACCEPTED):
        state.design_fault = entry.feedback
    if state.closed:
        state.halt = None
    elif left is Stage.FAILED and state.stage is state.failed_at:
        state.visit.written = state.visit.verified = True  # the gate judges what failed again, with its repairs back


def _count_repair(entry: e.Moved, state: RunState, left: Stage) -> None:
    if left is Stage.FAILED:
        state.repairs.clear()
    elif entry.by_person:
        state.repairs[state.stage] = 0
    elif entry.move is not Move.REVERIFY:
        state.repairs[left] += 1


@_apply.register
def _baselined(entry: e.Baselined, state: RunState) -> None:
    state.baseline = entry.judgement


@_apply.register
def _asked(entry: e.Asked, state: RunState) -> None:
    state.question = entry.question
    if state.halt != "abort":
        state.halt = None
    if entry.question.agreement and state.head is None:
        _list_stories(state, entry.question.agreement)


@_apply.register
def _withdrawn(entry: e.Withdrawn, state: RunState) -> None:
    topic = _close_question(state)
    if topic is Topic.UNAVAILABLE:
        _try_again(state)
    elif topic is Topic.BASELINE:
        state.baseline = None
    state.limit_streak = 0


@_apply.register
def _called(entry: e.Called, state: RunState) -> None:
    state.calls.append(Call(entry))
    state.limits.pop(entry.agent, None)
    if entry.role in ("implementer", "router"):
        _attempt(state).call = state.calls[-1]


@_apply.register
def _returned(entry: e.Returned, state: RunState) -> None:
    call = state.calls[-1]
    call.reply = entry.reply
    if entry.reply.ending == "unavailable" and not entry.reply.cost_usd:
        return
    spent = state.spending.setdefault(call.called.agent, Spending())
    spent.calls += 1
    spent.usd += entry.reply.cost_usd or 0.0
    spent.unpriced += entry.reply.cost_usd is None
    if entry.reply.ending != "unavailable":
        state.limit_streak = 0


@_apply.register
def _limited(entry: e.Limited, state: RunState) -> None:
    state.limits[entry.agent] = entry.until
    state.limit_streak += 1
    _try_again(state)


@_apply.register
def _based(entry: e.Based, state: RunState) -> None:
    state.head, state.expected, state.synced = entry.commit, entry.expected, False
    state.first_head = state.first_head or entry.commit
    state.base = entry.base or state.base
    state.branch = entry.branch or state.branch
    state.plan_uncommitted = False


@_apply.register
def _synced(entry: e.Synced, state: RunState) -> None:
    state.synced = True


@_apply.register
def _arranged(entry: e.Arranged, state: RunState) -> None:
    state.expected, state.desk, state.adopting = entry.expected, entry.desk, None
    if state.at_desk and (attempt := state.at_desk.last):
        attempt.tidied = True


@_apply.register
def _started(entry: e.Started, state: RunState) -> None:
    story = state.stories[entry.story]
    if story.last:
        story.last.look_again = False
    story.attempts.append(Attempt(entry, len(story.attempts) + 1, state.head or ""))
    story.standing, state.desk, state.adopting = Standing.OPEN, entry.story, None


@_apply.register
def _worked(entry: e.Worked, state: RunState) -> None:
    attempt = _attempt(state)
    if attempt.worked is None:
        attempt.subjects = entry.subjects
    attempt.rewrites += attempt.verdict is Verdict.ACCEPTED
    attempt.judged_before |= attempt.verdict not in (None, Verdict.UNAVAILABLE)
    attempt.worked, attempt.judged, attempt.base = entry, None, state.head or ""
    attempt.look_again = attempt.tidied = attempt.settled = False


@_apply.register
def _judged(entry: e.Judged, state: RunState) -> None:
    attempt = _attempt(state)
    attempt.judged, attempt.review = entry, entry.review or attempt.review
    story = state.stories[attempt.started.story]
    if attempt.verdict is Verdict.HELD and story.standing is Standing.OPEN:
        story.standing = Standing.HELD


@_apply.register
def _committing(entry: e.Committing, state: RunState) -> None:
    _attempt(state).commit_tries += 1


@_apply.register
def _committed(entry: e.Committed, state: RunState) -> None:
    story = state.stories[_attempt(state).started.story]
    story.standing, story.commit = Standing.ACCEPTED, entry.commit
    state.head, state.expected, state.desk = entry.commit, entry.expected, None
    state.design_fault = ""


@_apply.register
def _written(entry: e.Written, state: RunState) -> None:
    document = state.documents[entry.stage]
    document.versions.append(entry)
    document.audit = document.overridden = None
    state.visit.written = True


@_apply.register
def _verified(entry: e.Verified, state: RunState) -> None:
    if not entry.merging and state.verification and state.verification.commit != entry.commit:
        state.documents[Stage.JUDGE].audit = state.documents[Stage.JUDGE].overridden = None
    state.verification, state.fault = entry, None
    state.visit.verified, state.visit.written = True, False


@_apply.register
def _classed(entry: e.Classed, state: RunState) -> None:
    state.fault = entry


@_apply.register
def _audited(entry: e.Audited, state: RunState) -> None:
    document = state.documents[entry.stage]
    document.audits.append(entry.report)
    document.audit = entry.report


@_apply.register
def _calibrated(entry: e.Calibrated, state: RunState) -> None:
    state.visit.calibrated = entry.passed


@_apply.register
def _closing(entry: e.Closing, state: RunState) -> None:
    state.visit.closing = True


@_apply.register
def _merged(entry: e.Merged, state: RunState) -> None:
    state.merged_into, state.merge_wanted = entry.into, False
    if entry.into is None and not state.closed:
        state.visit.approval, state.reviewed = None, False


@_apply.register
def _approved(entry: e.Approved, state: RunState) -> None:
    state.question = None
    if entry.topic is Topic.BASELINE:
        state.baseline_waived = True
    elif entry.topic is Topic.INCOMPLETE:
        state.partial = True
    else:
        state.visit.approval = entry
    if entry.topic is Topic.REVIEW or state.skips(Stage.JUDGE):
        state.reviewed, state.merge_wanted = not entry.unattended, entry.merge
    if entry.agreement:
        _agree(state, entry.agreement)
        if entry.agreement.plan:
            state.plan_approval, state.approved_before_baseline = entry, state.baseline is None


@_apply.register
def _sent_back(entry: e.SentBack, state: RunState) -> None:
    if entry.story is None:
        state.visit.sent_back, state.question = entry, None
        return
    story = state.stories[entry.story]
    story.attempts[-1].sent_back = entry
    _fresh_ladder(state, story)


@_apply.register
def _answered(entry: e.Answered, state: RunState) -> None:
    state.notes += entry.lines
    state.assumptions += entry.assumptions
    state.first_agent = entry.first_agent or state.first_agent
    state.interviewed |= _close_question(state) is Topic.INTERVIEW
    _try_again(state)


@_apply.register
def _waived(entry: e.Waived, state: RunState) -> None:
    had_failures = bool(state.failures)
    state.waivers[entry.finding] = entry.reason
    for story in state.standing(Standing.OPEN, Standing.HELD):
        last = story.last
        if last and last.findings and all(finding.id in state.waivers for finding in last.findings):
            story.standing, last.look_again, last.sent_back = Standing.OPEN, True, None
            _close_question_about(state, story)
    if state.stage is Stage.FAILED and had_failures and not state.failures:
        state.visit.retried, state.question = e.Retried(), None


@_apply.register
def _overridden(entry: e.Overridden, state: RunState) -> None:
    state.documents[entry.stage].overridden = entry.reason
    if _close_question(state) is Topic.FAILED:
        state.visit.retried = e.Retried()


@_apply.register
def _noted(entry: e.Noted, state: RunState) -> None:
    state.notes.append(entry.text)


@_apply.register
def _amended(entry: e.Amended, state: RunState) -> None:
    _agree(state, entry.agreement)
    topic = state.question.topic if state.question else None
    if topic is Topic.BASELINE:
        state.baseline = None
    if topic not in (Topic.INTERVIEW, Topic.FAILED, Topic.PAUSED):
        state.question = None
    if topic in (Topic.LADDER, Topic.BLOCKED) and state.at_desk and state.at_desk.standing is Standing.OPEN:
        _fresh_ladder(state, state.at_desk)
    _try_again(state)


@_apply.register
def _retried(entry: e.Retried, state: RunState) -> None:
    about = state.stories.get(state.question.story or "") if state.question else None
    topic = _close_question(state)
    state.notes += [entry.note] if entry.note else []
    state.visit.retried, state.limit_streak = entry, 0
    if topic is Topic.BASELINE:
        state.baseline = None
    elif topic is Topic.BUDGET:
        state.budget_from = (state.seconds, state.usd)
    elif topic is Topic.INCOMPLETE:
        for story in state.standing(Standing.SKIPPED):
            _fresh_ladder(state, story)
    elif topic is Topic.HELD and about and about.last:
        about.standing, about.last.look_again = Standing.OPEN, True
    elif topic is Topic.LADDER and about and not entry.by_hand:
        _fresh_ladder(state, about)
    if state.head and topic not in (Topic.PAUSED, Topic.BUDGET):
        state.adopting = "judge" if entry.by_hand else "judge_edits" if topic is Topic.LADDER else "carry"
    _try_again(state)


@_apply.register
def _skipped(entry: e.Skipped, state: RunState) -> None:
    story = state.stories[entry.story]
    story.standing = Standing.SKIPPED
    _close_question_about(state, story)


@_apply.register
def _reflowed(entry: e.Reflowed, state: RunState) -> None:
    state.flow, state.question = entry.flow, None


@_apply.register
def _halted(entry: e.Halted, state: RunState) -> None:
    if entry.how == "abort":
        state.question = None
    if state.halt != "abort":
        state.halt = entry.how


def _attempt(state: RunState) -> Attempt:
    return state.stories[state.desk or ""].attempts[-1]


def _close_question(state: RunState) -> Topic | None:
    question, state.question = state.question, None
    return question.topic if question else None


def _close_question_about(state: RunState, story: StoryState) -> None:
    question = state.question
    if question and (question.story == story.id or question.topic in (Topic.HELD, Topic.INCOMPLETE)):
        state.question = None


def _fresh_ladder(state: RunState, story: StoryState) -> None:
    story.standing, story.ladder_from = Standing.OPEN, len(story.attempts)
    if story.last:
        story.last.settled = True
    _close_question_about(state, story)


def _try_again(state: RunState) -> None:
    """Whatever could not be judged, or was waiting on an answer, gets another go."""
    attempt = state.at_desk.last if state.at_desk else None
    if attempt and attempt.verdict is Verdict.UNAVAILABLE:
        attempt.settled = True
    document = state.documents[state.stage]
    if document.audit and document.audit.verdict == Verdict.UNAVAILABLE:
        document.audit = None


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
        if kept.standing is Standing.DROPPED or (not kept.attempts and kept.standing is not Standing.SKIPPED):
            kept.standing = Standing.UNVERIFIED if story.passes else Standing.OPEN
        state.stories[story.id] = kept
    for gone in before.values():
        if gone.is_repair or gone.standing is Standing.ACCEPTED:
            state.stories[gone.id] = gone
        elif gone.attempts:
            gone.standing = Standing.DROPPED
            state.stories[gone.id] = gone
