"""The entries that the runner appends."""

from cockpit.evidence.findings import Verdict
from cockpit.runs.model import entries as e
from cockpit.runs.model.fold.common import (
    apply,
    attempt_in_hand,
    close_question,
    list_stories,
    try_again,
    void_final_approval,
)
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import PIPELINE, Move, Stage, after
from cockpit.runs.model.state import LEAVING, Attempt, Call, RunState, Spending, StoryState, StoryStatus, Visit


@apply.register
def _resumed(entry: e.Resumed, state: RunState) -> None:
    state.resumed_at = entry.seq
    if state.halt not in LEAVING:
        state.halt = None


@apply.register
def _moved(entry: e.Moved, state: RunState) -> None:
    left, state.stage = state.stage, after(state.stage, entry.move)
    earlier, state.visit, state.question = state.visit, Visit(entry.feedback), None
    state.brief = state.submitted = None
    if entry.move is Move.PASS:
        state.passed.add(left)
    elif entry.move is Move.FAIL:
        state.failed_at = left
    elif state.stage in PIPELINE:
        state.passed -= set(PIPELINE[PIPELINE.index(state.stage) :])
        _count_repair(entry, state, left)
    if entry.story:
        state.stories[entry.story.id] = StoryState(
            entry.story, is_repair=True, from_person=left is Stage.JUDGE and entry.by_person
        )
        state.design_fault = ""
    elif entry.move is Move.REDESIGN and state.stories_with(StoryStatus.ACCEPTED):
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


@apply.register
def _set_up(entry: e.SetUp, state: RunState) -> None:
    state.set_up = True


@apply.register
def _baselined(entry: e.Baselined, state: RunState) -> None:
    state.baseline = entry.judgement


@apply.register
def _asked(entry: e.Asked, state: RunState) -> None:
    state.question = entry.question
    if state.halt != "abort":
        state.halt = None
    if entry.question.agreement and state.head is None:
        list_stories(state, entry.question.agreement)


@apply.register
def _withdrawn(entry: e.Withdrawn, state: RunState) -> None:
    topic = close_question(state)
    if topic is Topic.UNAVAILABLE:
        try_again(state)
    elif topic is Topic.BASELINE:
        state.baseline = None
    state.limit_streak = 0


@apply.register
def _called(entry: e.Called, state: RunState) -> None:
    state.calls.append(Call(entry))
    state.limits.pop(entry.agent, None)
    if entry.role in ("implementer", "router"):
        attempt_in_hand(state).call = state.calls[-1]


@apply.register
def _returned(entry: e.Returned, state: RunState) -> None:
    call = state.calls[-1]
    call.reply = entry.reply
    spent = state.spending.get(call.called.agent) or Spending()
    spent.add(entry)
    if spent.calls:
        state.spending[call.called.agent] = spent
    if entry.reply.ending != "unavailable":
        state.limit_streak = 0


@apply.register
def _limited(entry: e.Limited, state: RunState) -> None:
    state.limits[entry.agent] = entry.until
    state.limit_streak += 1
    try_again(state)


@apply.register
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
        void_final_approval(state)


def _follow_moved_commits(moved: dict[str, str], state: RunState) -> None:
    state.former_head, state.first_head = state.head, moved.get(state.first_head or "", state.first_head)
    for story in state.stories.values():
        story.commit = moved.get(story.commit or "", story.commit)
    if state.verification and state.verification.commit in moved:
        state.verification = state.verification.model_copy(update={"commit": moved[state.verification.commit]})


@apply.register
def _replaced(entry: e.Replaced, state: RunState) -> None:
    if entry.replacement not in state.replaced:  # a step that a crash cut short is taken twice
        state.replaced.append(entry.replacement)


@apply.register
def _synced(entry: e.Synced, state: RunState) -> None:
    state.synced = True


@apply.register
def _arranged(entry: e.Arranged, state: RunState) -> None:
    if entry.before_edits:
        state.carried.append((entry.before_edits, entry.expected))
    elif entry.story is None and state.active_story_id:  # the story was set aside
        state.carried, state.unjudged = [], {}
    state.expected, state.active_story_id, state.adopting = entry.expected, entry.story, None
    if attempt := state.last_attempt:
        attempt.tidied = True


@apply.register
def _started(entry: e.Started, state: RunState) -> None:
    story = state.stories[entry.story]
    if story.last:
        story.last.look_again = False
    story.attempts.append(Attempt(entry, len(story.attempts) + 1, state.head or ""))
    story.status, state.active_story_id, state.adopting, state.submitted = StoryStatus.OPEN, entry.story, None, None


@apply.register
def _worked(entry: e.Worked, state: RunState) -> None:
    attempt = attempt_in_hand(state)
    if attempt.worked is None:
        attempt.subjects = entry.subjects
    if entry.before_edits:
        state.carried.append((entry.before_edits, entry.tree))
        state.adopting = None
    attempt.rewrites += attempt.verdict is Verdict.ACCEPTED and attempt.hooks_ran
    attempt.judged_before |= attempt.verdict not in (None, Verdict.UNAVAILABLE)
    attempt.worked, attempt.judged, attempt.base = entry, None, entry.base or state.head or ""
    attempt.look_again = attempt.tidied = attempt.settled = attempt.hooks_ran = False


@apply.register
def _judged(entry: e.Judged, state: RunState) -> None:
    attempt = attempt_in_hand(state)
    attempt.judged, attempt.review = entry, entry.review or attempt.review
    story = state.stories[attempt.started.story]
    if attempt.verdict is Verdict.HELD and story.status is StoryStatus.OPEN:
        story.status = StoryStatus.HELD


@apply.register
def _committing(entry: e.Committing, state: RunState) -> None:
    attempt = attempt_in_hand(state)
    attempt.commit_tries, attempt.hooks_ran = attempt.commit_tries + 1, True


@apply.register
def _committed(entry: e.Committed, state: RunState) -> None:
    story = state.stories[attempt_in_hand(state).started.story]
    story.status, story.commit = StoryStatus.ACCEPTED, entry.commit
    state.head, state.expected, state.active_story_id = entry.commit, entry.expected, None
    state.design_fault, state.carried, state.unjudged = "", [], {}


@apply.register
def _written(entry: e.Written, state: RunState) -> None:
    document = state.documents[entry.stage]
    document.versions.append(entry)
    document.audit = document.overridden = None
    state.visit.written, state.submitted = True, None


@apply.register
def _filed(entry: e.Filed, state: RunState) -> None:
    state.visit.filed = True


@apply.register
def _verified(entry: e.Verified, state: RunState) -> None:
    if not entry.merging and state.verification and state.verification.commit != entry.commit:
        state.documents[Stage.JUDGE].audit = state.documents[Stage.JUDGE].overridden = None
    state.verification, state.fault = entry, None
    state.visit.verified, state.visit.written = True, False


@apply.register
def _classed(entry: e.Classed, state: RunState) -> None:
    state.fault = entry


@apply.register
def _audited(entry: e.Audited, state: RunState) -> None:
    document = state.documents[entry.stage]
    document.audits.append(entry.report)
    document.audit = entry.report


@apply.register
def _calibrated(entry: e.Calibrated, state: RunState) -> None:
    state.visit.calibrated = entry.passed


@apply.register
def _closing(entry: e.Closing, state: RunState) -> None:
    state.visit.closing = True


@apply.register
def _merged(entry: e.Merged, state: RunState) -> None:
    state.merged_into, state.merge_wanted, state.why_unmerged = entry.into, False, entry.why_not
    if entry.into is None:
        void_final_approval(state)


@apply.register
def _briefed(entry: e.Briefed, state: RunState) -> None:
    state.brief, state.awaiting, state.submitted = entry, True, None
    state.active_story_id = entry.story or state.active_story_id


@apply.register
def _parked(entry: e.Parked, state: RunState) -> None:
    state.parked = entry


@apply.register
def _left(entry: e.Left, state: RunState) -> None:
    state.halt = None


@apply.register
def _rebased(entry: e.Rebased, state: RunState) -> None:
    state.found, state.brief = entry.head, None
    state.parked = e.Parked(work=entry.work, left=entry.left)
    if state.head:
        state.base = state.first_head = entry.base
        state.head, state.expected = entry.head, entry.expected


@apply.register
def _unparked(entry: e.Unparked, state: RunState) -> None:
    state.parked = state.halt = None
    if state.question and state.question.topic is Topic.REVIEW:
        state.question = None
