"""The person's decisions. Each is one journal entry: it never waits for the run lock, and the runner acts on it."""

from collections.abc import Sequence

from cockpit.actions.availability import refusal, require, require_caller, why_unasked
from cockpit.base.errors import CockpitError
from cockpit.base.messages import comma_list, tr
from cockpit.base.printable import printable
from cockpit.base.secrets import mask
from cockpit.project.paths import Project
from cockpit.rules.event_log import record_event
from cockpit.runs import approvals, approved_commands, ledger, pull_requests
from cockpit.runs.analyzer_questions import answered
from cockpit.runs.approvals import approval_question, correction, has_drift_alarm, present_agreement
from cockpit.runs.branch_history import is_merged
from cockpit.runs.budget import lift_limits
from cockpit.runs.journal import Journal, Stale
from cockpit.runs.model import entries as e
from cockpit.runs.model.ledger_entry import LedgerEntry, audit_id
from cockpit.runs.model.questions import Agreement, Comment, Question, Topic
from cockpit.runs.model.stages import PIPELINE, Flow, Move, Stage
from cockpit.runs.model.state import AUDIT, EARLY_WRITES, LEAVING, RunState, StoryState, StoryStatus
from cockpit.runs.render.rejection import sent_back_text
from cockpit.runs.store import require_run

# From CONFIRM a run can take any flow that needs nothing more than it already has.
_LIGHTER = {
    Flow.DEVELOP: (Flow.FIX, Flow.QUICK, Flow.REVIEW),
    Flow.FIX: (Flow.QUICK, Flow.REVIEW),
    Flow.QUICK: (),
    Flow.REVIEW: (),
}


def lighter_flows(state: RunState) -> tuple[Flow, ...]:
    return _LIGHTER[state.flow] if state.topic is Topic.CONFIRM else ()


def why_not_send_back(state: RunState, finding: LedgerEntry) -> str | None:
    """Nobody is sent what they cannot change."""
    if finding.status == "fixed" or (finding.status == "dismissed" and finding.id in state.defects and finding.shown):
        return tr("{id} is closed; say with `-m` what is still wrong", id=finding.id)
    is_planning = state.working_stage in (Stage.ANALYZE, Stage.CONFIRM, Stage.DESIGN)
    if is_planning and PIPELINE.index(finding.stage) > PIPELINE.index(state.working_stage):
        return tr(
            "{id} is for {stage}, and goes to its agent once the run is there", id=finding.id, stage=finding.stage
        )
    return None


def record_comments(project: Project, session: str, note: str, comments: Sequence[Comment]) -> None:
    """As feedback events, from which rules are distilled."""
    if note.strip():
        record_event(project, session, "feedback", {"tag": "review", "note": note})
    for each in comments:
        place = {"path": each.file, "line": each.line, "code": each.quote}
        record_event(project, session, "feedback", {"tag": each.tag or "review", "note": each.text, **place})


class Decisions:
    """For the run as it stands now. `asked` is the question that the person was looking at, if that is known."""

    def __init__(self, project: Project, asked: Question | None = None) -> None:
        journal = require_run(project)
        if asked and journal.state.question != asked:
            raise Stale
        self.project, self.journal = project, journal

    @property
    def state(self) -> RunState:
        return self.journal.state

    def approve(self, *, merge: bool = False, squash: bool = False, pr: bool = False, message: str = "") -> None:
        """`message` is for the squashed commit, or is the pull request's title."""
        require_caller("approve", self.project)
        state, lands = self.state, merge or squash or pr
        way = e.Approved(topic=Topic.REVIEW, merge=merge or squash, squash=squash, pr=pr, message=_message(message))
        if pr and way.merge:
            raise CockpitError(tr("a pull request is merged on GitHub, so `--pr` goes alone"))
        if way.message and not (squash or pr or (merge and state.wording.refused)):
            raise CockpitError(tr("`-m` goes with `--squash` or `--pr`"))
        if lands and state.in_place:
            raise CockpitError(tr("this run works in your own files, so there is nothing to merge"))
        if lands and state.opened.start_branch is None:
            raise CockpitError(tr("the run began on a detached HEAD, so there is no branch to merge into"))
        if pr and state.can_merge:
            pull_requests.require_ready(self.project, state)
        if state.stage is Stage.DONE and not state.merged_into and (lands or not state.reviewed):
            self.journal.append(way, seen=state.seq)
            return
        question = self._pending("approve")
        if lands and question.topic is not Topic.REVIEW:
            raise CockpitError(tr("only the final review can merge"))
        if question.topic is Topic.INCOMPLETE and not state.accepted:
            raise CockpitError(tr("no story was accepted, so there is nothing to go on with; retry or abort"))
        if self.look_again():
            raise _not_as_shown(approvals.what_changed(self.project, state, question))
        allowed = approved_commands.digests(state, question.agreement) if question.agreement else {}
        self._decide(way.model_copy(update={"topic": question.topic, "agreement": question.agreement}))
        approved_commands.remember(self.project, allowed)
        if question.topic is Topic.REVIEW and has_drift_alarm(self.project, state):
            from cockpit.audit import drift

            drift.confirm(self.project, state.settings.agent_for("auditor") or "")

    def look_again(self) -> bool:
        """Void the pending question if what it showed has changed. True if it had."""
        entry = correction(self.project, self.state)
        if entry:
            self._decide(entry)
        return entry is not None

    def switch_flow(self, flow: Flow) -> None:
        """Approve in a lighter flow; but if that brings a command that was not shown, ask again."""
        self._pending("approve")
        if flow not in lighter_flows(self.state):
            known = comma_list(lighter_flows(self.state))
            raise CockpitError(tr("only CONFIRM can switch, and only to a lighter flow: {flows}", flows=known))
        shown = _commands(self._pending("approve").agreement)
        self._decide(e.Reflowed(flow=flow))
        self._decide(e.Asked(question=approval_question(self.project, self.state, Topic.CONFIRM)))
        if _commands(self._pending("approve").agreement) <= shown:
            self.approve()

    def reject(
        self,
        note: str = "",
        comments: Sequence[Comment] = (),
        *,
        fix: Sequence[str] = (),
        story: str | None = None,
        redesign: bool = False,
    ) -> None:
        """`fix` names findings of the ledger."""
        require_caller("reject", self.project)
        if not (note.strip() or comments or fix):
            raise CockpitError(tr("say what is wrong, so that the agent can act on it"))
        state, held = self.state, self.state.held
        self._require("reject")
        findings = tuple({each.id: each for each in (ledger.find(state, name) for name in fix)}.values())
        story = story or next((each.story for each in findings if each.story in {one.id for one in held}), None)
        if story or (held and state.question is None):
            spent = [state.active_story] if state.topic is Topic.LADDER and state.active_story else []
            story = self._story(story, [*held, *spent]).id
        elif not state.closed:
            story = self._pending("reject").story
        if redesign and (state.stage not in (Stage.JUDGE, Stage.DONE) or state.skips(Stage.DESIGN)):
            raise CockpitError(tr("only the final review of a `develop` run can go back to DESIGN"))
        for finding in findings:
            if reason := why_not_send_back(state, finding):
                raise CockpitError(reason)
        sent = e.SentBack(
            note=note.strip(), comments=tuple(comments), story=story, redesign=redesign, findings=findings
        )
        if state.closed:
            self.reopen(sent_back_text(sent))
        if story is None and state.stage is Stage.IMPLEMENT:  # a plan that was put before the person again
            self._decide(e.Noted(text=sent_back_text(sent) if comments or findings else note))
        else:
            self._decide(sent)
        record_comments(self.project, state.id, note, comments)

    def reopen(self, feedback: str = "") -> None:
        """Take a run that is done, and not merged, back to its review; one with no code goes back to its analysis."""
        state = self.state
        if not state.in_place and is_merged(self.project, state):
            raise CockpitError(tr("it is merged already, so a change to it needs a run of its own"))
        move = Move.REANALYZE if state.skips(Stage.JUDGE) else Move.REJUDGE
        self.journal.append(
            e.Moved(move=move, feedback=feedback * state.skips(Stage.JUDGE), by_person=True), seen=state.seq
        )

    def answer(self, text: str) -> None:
        question = self._pending("answer")
        if question.topic is Topic.MESSAGE:
            self._decide(e.Worded(given=_message(_required_text(text))))
        elif question.topic is Topic.INTERVIEW:
            self._decide(answered(question.choices, text, self.state.settings.agents))
        else:
            asked = question.detail or question.summary
            gap = "\n\n" if "\n" in asked else " "  # else the answer would read as a part of the last option
            self._decide(e.Answered(lines=(f"{asked}{gap}→ {_required_text(text)}",)))

    def waive(self, name: str, reason: str) -> None:
        self._require("waive")
        state, reason = self.state, _required_text(reason)
        stage, audit = state.working_stage, None if state.closed else state.failed_audit
        if audit and name == AUDIT:
            self._decide(e.Overridden(stage=stage, reason=reason))
            return
        if state.forbids_writes and name == EARLY_WRITES:
            self._decide(e.Waived(finding=name, reason=reason))
            return
        found = ledger.find(state, name)
        if not found.is_open:
            raise CockpitError(tr("{id} is not open", id=found.id))
        only_for = found.story if found.content_id and not found.file and found.id not in state.defects else None
        objected = ledger.objections(state, audit) if audit else []
        self._decide(e.Waived(finding=found.content_id or found.id, reason=reason, story=only_for))
        if audit and objected and not ledger.objections(state, audit):
            named = (state.findings[audit_id(audit.series, each.id)] for each in audit.open_findings)
            self._decide(e.Overridden(stage=stage, reason="; ".join(dict.fromkeys(each.reason for each in named))))

    def note(self, text: str) -> None:
        self._require("note")
        state = self.state
        if state.topic is Topic.CONFIRM and not state.skips(Stage.ANALYZE):
            self.reject(text)
        else:
            self._decide(e.Noted(text=_required_text(text)))

    def amend(self, shown: Agreement | None = None) -> None:
        state = self.state
        self._require("amend")
        entry = e.Amended(agreement=present_agreement(self.project, state))
        if entry.agreement == state.agreement:
            raise CockpitError(tr("the plan and the settings are as approved; edit one of them first"))
        if shown and shown != entry.agreement:
            raise _not_as_shown(approvals.agreement_change(state, shown, entry.agreement))
        self._decide(entry)

    def retry(self, note: str = "", *, by_hand: bool = False, stage: Stage | None = None) -> None:
        state = self.state
        question = self._pending("retry")
        if by_hand and not (state.stage is Stage.IMPLEMENT and state.head and (state.next_story() or question.story)):
            raise CockpitError(tr("no story is in progress, so there is no work of yours to judge"))
        if stage and state.stage is not Stage.FAILED:
            raise CockpitError(tr("`--stage` is for a FAILED run; this one is at {stage}", stage=state.stage))
        if stage and stage not in (allowed := _stages_to_retry(state)):
            raise CockpitError(tr("a FAILED run can go back to: {stages}", stages=comma_list(allowed)))
        lift_limits(self.project)
        self._decide(e.Retried(note=note.strip(), by_hand=by_hand, stage=stage))

    def skip(self, story: str | None = None) -> str:
        state = self.state
        self._require("skip")
        default = state.question.story if state.question else None
        unfinished = state.stories_with(StoryStatus.OPEN, StoryStatus.HELD)
        chosen = self._story(story or default, unfinished, state.next_story())
        self._decide(e.Skipped(story=chosen.id))
        return chosen.id

    def hand_over(self) -> None:
        """From cockpit's agents to the one beside, or back."""
        self._require("handover")
        self._decide(e.HandedOver(beside=not self.state.beside))

    def halt(self, how: e.Halt) -> None:
        self._require(how)
        if how in LEAVING or self.state.question is None:
            self.journal.append(e.Halted(how=how))

    def _require(self, action: str) -> None:
        require(action, self.project, self.state)

    def _pending(self, action: str) -> Question:
        self._require(action)
        if self.state.closed:  # only a merge is left to approve
            raise CockpitError(tr("no run is open; start one with `cockpit run TARGET`"))
        if self.state.question is None or action not in self.state.question.answers:
            raise refusal(why_unasked(action, self.state), action, self.state)
        return self.state.question

    def _story(self, wanted: str | None, among: list[StoryState], default: StoryState | None = None) -> StoryState:
        named = [story for story in among if wanted and story.id.casefold() == wanted.casefold()]
        chosen = named[0] if named else None if wanted else default or (among[0] if len(among) == 1 else None)
        if chosen is None:
            raise CockpitError(
                tr("name one of these stories: {stories}", stories=comma_list(story.id for story in among))
            )
        return chosen

    def _decide(self, entry: e.Entry) -> None:
        """The runner's own entries do not make a decision stale; a changed question does."""
        asked = self.state.question
        while True:
            try:
                return self.journal.append(entry, seen=self.state.seq)
            except Stale:
                if self.state.question is not asked or self.state.closed:
                    raise


def unpark(project: Project, run: str | None = None) -> Journal:
    """Give the checkout back to a parked run; by default, to the last one."""
    from cockpit.runs import (
        opening,  # the other decisions need not load these
        runner,  # the other decisions need not load these
    )

    opening.require_commit(project)
    require("unpark", project)
    return runner.unpark(project, run)


def _not_as_shown(change: str) -> Stale:
    return Stale(f"{tr('it has changed since it was shown, so nothing is approved; look again')}\n{change}".strip())


def _stages_to_retry(state: RunState) -> list[Stage]:
    if state.stage is not Stage.FAILED or state.failed_at is None:
        return []
    reached = PIPELINE[: PIPELINE.index(state.failed_at) + 1]
    return [stage for stage in reached if stage is not Stage.CONFIRM and not state.skips(stage)]


def _commands(agreement: Agreement | None) -> set[str | None]:
    stories = agreement.plan.stories if agreement and agreement.plan else ()
    commands = (each.command for story in stories for each in story.criteria)
    return {None, agreement.settings_text if agreement else None, *commands}


def _message(text: str) -> str:
    return mask(printable(text)).strip()


def _required_text(text: str) -> str:
    if not text.strip():
        raise CockpitError(tr("the text is empty"))
    return text.strip()
