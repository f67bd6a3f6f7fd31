"""A run as its journal has it. `fold.py` builds it; everything else only reads it."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, NamedTuple

from cockpit.agents.exchange import Reply
from cockpit.audit.report import AuditReport
from cockpit.base.plain import Plain, fresh
from cockpit.evidence.judgement import Finding, Judgement, Verdict
from cockpit.git.replacements import Replacement
from cockpit.plans.model import Story, in_work_order
from cockpit.project.finding_kinds import Severity
from cockpit.project.settings import Settings, parse_settings
from cockpit.runs.model import entries as e
from cockpit.runs.model.amendment import Amendment
from cockpit.runs.model.defects import Defect, DefectState
from cockpit.runs.model.landing import Landing, Wording
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.questions import Agreement, Question, Topic
from cockpit.runs.model.stages import CLOSED, SKIPPED, Flow, Stage

PERSON, BESIDE = "person", "beside"

LEAVING = ("abort", "park")

AUDIT = "audit"
"""The name by which the person overrides a stage's audit."""
EARLY_WRITES = "early-writes"
"""The name by which the person waives source changes that came before the plan."""


class StoryStatus(StrEnum):
    OPEN = "open"
    HELD = "held"
    ACCEPTED = "accepted"
    SKIPPED = "skipped"
    DROPPED = "dropped"
    """Begun, and then amended out of the plan."""
    UNVERIFIED = "unverified"
    """Ticked in the plan before the run: cockpit has no evidence for it."""


class AgentCall(Plain):
    called: e.Called
    reply: Reply | None = None


class ProofTry(Plain):
    """An attempt's extra try for more proof, with the work from before it."""

    judgement: Judgement
    worked: e.Worked
    base: str
    call: AgentCall | None
    phase: Literal["due", "made", "dropped", "over"] = "due"
    """`made`: the attempt holds the try's call and work. `dropped`: that work is still to be put back."""
    start: str = ""
    written: str | None = None
    """The try's work as it was first collected: before any check or person changed it."""
    dropped: e.ProofDropped | None = None
    is_stale: bool = False
    """`judgement` has been used, or the plan or the settings have changed since."""


class Attempt(Plain):
    started: e.Started
    number: int
    base: str
    call: AgentCall | None = None
    worked: e.Worked | None = None
    subjects: tuple[str, ...] = ()
    judged: e.Judged | None = None
    judged_before: bool = False
    """These files are being judged again: after a waiver, a hook's rewrite or an outage."""
    review: e.Review | None = None
    sent_back: e.SentBack | None = None
    commit_tries: int = 0
    hooks_ran: bool = False
    """Git hooks have run since the work was collected, so a change to the files may come from them."""
    rewrites: int = 0
    """How often the hooks changed the files between acceptance and commit."""
    look_again: bool = False
    """The files are to be judged once more, with no new work."""
    tidied: bool = False
    """It was not accepted, and the files are ready for the next step."""
    settled: bool = False
    """The person has dealt with whatever kept it from being judged."""
    proof_try: ProofTry | None = None
    is_edited: bool = False
    """The person has changed its work in a review."""

    @property
    def agent(self) -> str:
        return self.started.agent

    @property
    def reply(self) -> Reply | None:
        return self.call.reply if self.call else None

    @property
    def tree(self) -> str:
        """The work as it was collected. Ask only once it has been."""
        assert self.worked
        return self.worked.tree

    @property
    def verdict(self) -> Verdict | None:
        if self.sent_back:
            return Verdict.REJECTED
        return self.judged.judgement.verdict if self.judged else None

    def proof_try_if(self, phase: Literal["due", "made", "dropped"]) -> ProofTry | None:
        return self.proof_try if self.proof_try and self.proof_try.phase == phase else None

    @property
    def evidence_at_hand(self) -> Judgement | None:
        """What the checks said of these very files, before the try for more proof."""
        tried = self.proof_try
        is_same = tried and self.worked and (self.tree, self.base) == (tried.worked.tree, tried.base)
        return tried.judgement if tried and is_same and not tried.is_stale else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.judged.judgement.findings if self.judged else ()


class StoryState(Plain):
    story: Story
    status: StoryStatus = StoryStatus.OPEN
    attempts: list[Attempt] = fresh(list)
    ladder_from: int = 0
    """Attempts before this index belong to a ladder that the person started afresh."""
    commit: str | None = None
    is_repair: bool = False
    from_person: bool = False
    is_for_defects: bool = False
    """A repair of nothing but the verifier's shown defects."""

    @property
    def id(self) -> str:
        return self.story.id

    @property
    def last(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def was_back_for_taste(self) -> bool:
        """That happens once. Later opinions of the reviewer's are notes."""
        return any(finding.kind.is_taste for attempt in self.attempts for finding in attempt.findings)

    @property
    def proof_due(self) -> ProofTry | None:
        return self.last.proof_try_if("due") if self.last else None


class PersonsEdit(Plain):
    entry: e.Edited
    applied_at: int = 0
    """The entry with which it reached the files."""
    commit: str | None = None
    is_undone: bool = False


class Document(Plain):
    """A stage's artifact."""

    versions: list[e.Written] = fresh(list)
    audits: list[AuditReport] = fresh(list)
    audit: AuditReport | None = None
    """The audit of the latest version."""
    overridden: str | None = None
    spared: e.WhySpared | None = None
    """Why the latest version needed no call to the auditor."""

    @property
    def body(self) -> str:
        return self.versions[-1].body if self.versions else ""


class Visit(Plain):
    """What has happened since the run last moved."""

    feedback: str = ""
    written: bool = False
    filed: bool = False
    verified: bool = False
    approval: e.Approved | None = None
    sent_back: e.SentBack | None = None
    retried: e.Retried | None = None
    calibrated: bool | None = None
    edited: bool = False
    """The person has changed the final change. Only the checks run again, and a failure is theirs to decide."""
    closing: bool = False
    archived: bool = False


class Spending(Plain):
    calls: int = 0
    usd: float = 0.0
    unpriced: int = 0
    """Calls whose program did not say what they cost."""
    estimate: bool = False

    def add(self, entry: e.Returned) -> None:
        reply = entry.reply
        if reply.ending != "unavailable" or reply.cost_usd:
            self.calls += 1
            self.usd += reply.cost_usd or 0.0
            self.unpriced += reply.cost_usd is None
            self.estimate |= entry.estimate and bool(reply.cost_usd)


class Usage(NamedTuple):
    """What a run has used, to compare with its limits."""

    seconds: float = 0.0
    usd: float = 0.0
    attempts: float = 0

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(*(now - then for now, then in zip(self, earlier, strict=True)))


class RunState(Plain):
    opened: e.Opened
    flow: Flow
    agreement: Agreement
    branch: str
    first_agent: str | None
    seq: int = 0
    ts: float = 0.0
    counted_until: float = 0.0
    resumed_at: int = 0
    """The entry with which the present runner took the run up."""
    stage: Stage = Stage.START
    visit: Visit = fresh(Visit)
    passed: set[Stage] = fresh(set)
    repairs: Counter[Stage] = fresh(Counter)
    failed_at: Stage | None = None
    question: Question | None = None
    halt: str | None = None
    parked: e.Parked | None = None

    beside: bool = False
    """The agent in the next pane does the work."""
    brief: e.Briefed | None = None
    awaiting: bool = False
    """The agent beside has its brief, and has not handed its work in."""
    submitted: e.Submitted | None = None

    set_up: bool = False
    baseline: Judgement | None = None
    baseline_waived: bool = False
    plan_approval: e.Approved | None = None
    approved_before_baseline: bool = False
    stories: dict[str, StoryState] = fresh(dict)
    documents: dict[Stage, Document] = fresh(lambda: {stage: Document() for stage in Stage})
    verification: e.Verified | None = None
    verified: list[Judgement] = fresh(list)
    """Of every verification so far."""
    defects: dict[str, DefectState] = fresh(dict)
    """What the reviewers and the verifier reported, by id."""
    fault: e.Classed | None = None
    design_fault: str = ""
    """Why built code went back to DESIGN, until a story has answered it."""

    found: str | None = None
    """For a run in place: a commit of the files that it started from."""
    base: str | None = None
    """The commit that the whole change is compared with. None until the branch is made."""
    first_head: str | None = None
    head: str | None = None
    synced: bool = True
    former_head: str | None = None
    """Where the branch was before the run's commits were put on another base."""
    expected: str | None = None
    """The tree that should be on disk."""
    active_story_id: str | None = None
    """The story whose unaccepted work is in the files."""
    plan_uncommitted: bool = False
    adopting: Literal["carry", "judge", "judge_edits"] | None = None
    """The person said to go on with the files as they are: carry them along, judge them, or judge them if edited."""
    carried: list[tuple[str, str]] = fresh(list)
    """The person's edits within the active story's work: each as the trees before and after it."""
    unjudged: dict[str, str] = fresh(dict)
    """Unaccepted work that the person's commits put on the branch: for each file, the commit before it."""
    replaced: list[Replacement] = fresh(list)

    notes: list[str] = fresh(list)
    said: list[Amendment] = fresh(list)
    edits: list[PersonsEdit] = fresh(list)
    assumptions: list[str] = fresh(list)
    interviewed: bool = False
    waivers: dict[str, str] = fresh(dict)
    findings: dict[str, LedgerEntry] = fresh(dict)
    """The ledger, by id."""
    sent_with: dict[str, str | None] = fresh(dict)
    """For each finding that was sent back to an implementer: the story that repairs it, once there is one."""
    partial: bool = False
    """The person chose to go on without the stories that were skipped."""
    reviewed: bool = False
    merge_wanted: bool = False
    merged_into: str | None = None
    why_unmerged: str = ""
    """Why the last merge was given up."""
    merge_doubts: tuple[Finding, ...] = ()
    landing: Landing = fresh(Landing)
    wording: Wording = fresh(Wording)

    calls: list[AgentCall] = fresh(list)
    spending: dict[str, Spending] = fresh(dict)
    limits: dict[str, float] = fresh(dict)
    limit_streak: int = 0
    stage_seconds: dict[Stage, float] = fresh(lambda: dict.fromkeys(Stage, 0.0))
    """Time at work: waiting for the person or for a rate limit is left out."""
    budget_from: Usage = fresh(Usage)
    """What was already used when the person last renewed the budget."""
    waived_only_for: dict[str, set[str]] = fresh(dict)
    """A story's finding that names no file, as "nothing changed", has the same id in every story."""

    # Too large to compare or print by its fields.
    __eq__, __hash__, __repr__ = object.__eq__, object.__hash__, object.__repr__

    @property
    def id(self) -> str:
        return self.opened.run

    @property
    def target(self) -> e.Target:
        return self.opened.target

    @property
    def settings(self) -> Settings:
        return parse_settings(self.agreement.settings_text)

    @property
    def seconds(self) -> float:
        return sum(self.stage_seconds.values())

    @property
    def topic(self) -> Topic | None:
        """The topic of the pending question."""
        return self.question.topic if self.question else None

    @property
    def accepted(self) -> list[StoryState]:
        return self.stories_with(StoryStatus.ACCEPTED)

    @property
    def held(self) -> list[StoryState]:
        return self.stories_with(StoryStatus.HELD)

    @property
    def closed(self) -> bool:
        return self.stage in CLOSED

    @property
    def is_working(self) -> bool:
        """The next step is cockpit's. Only such time counts as work."""
        return not (self.closed or self.question or self.awaiting or self.parked)

    @property
    def in_place(self) -> bool:
        return self.opened.found is not None

    @property
    def usage(self) -> Usage:
        made = (each for story in self.stories.values() for each in story.attempts if each.started.rung is not None)
        attempts = sum(attempt.verdict is not Verdict.UNAVAILABLE for attempt in made)
        return Usage(self.seconds, sum(spent.usd for spent in self.spending.values()), attempts)

    @property
    def in_call(self) -> bool:
        return bool(self.calls) and self.calls[-1].reply is None

    def limit_waited_for(self, now: float) -> tuple[float, str] | None:
        """The end of the rate limit that a runner would be sitting out, and whose it is."""
        if self.question or self.in_call:
            return None
        return min(((until, agent) for agent, until in self.limits.items() if until > now), default=None)

    def uncounted_seconds(self, now: float) -> float:
        """What the next entry of a live runner will add to `seconds`."""
        return max(0.0, now - self.counted_until) if self.is_working and not self.limit_waited_for(now) else 0.0

    @property
    def active_story(self) -> StoryState | None:
        return self.stories.get(self.active_story_id or "")

    @property
    def last_attempt(self) -> Attempt | None:
        """The last attempt at the active story."""
        return self.active_story.last if self.active_story else None

    @property
    def attempt_under_way(self) -> Attempt | None:
        """The last attempt, until it is committed or tidied away."""
        attempt = self.last_attempt
        return attempt if attempt and not attempt.tidied else None

    @property
    def failures(self) -> list[Finding]:
        """What the last verification found, waivers aside."""
        found = self.unwaived(self.verification.judgement.findings if self.verification else ())
        return [*found, *(defect.finding for defect in self.shown_defects(None))]

    @property
    def faults(self) -> list[Finding]:
        """The failures that are certain, and so go back to an agent."""
        return [finding for finding in self.failures if finding.severity is Severity.FAULT]

    @property
    def waivable(self) -> list[Finding]:
        stories = self.stories_with(StoryStatus.HELD, StoryStatus.OPEN)
        found = [each for story in stories if story.last for each in self.unwaived(story.last.findings, story.id)]
        shown = [each.finding for story in stories for each in self.shown_defects(story.id)]
        found += [finding for finding in shown if all(finding.id != each.id for each in found)]
        return [*found, *self.failures, *self.unwaived(self.merge_doubts)]

    @property
    def working_stage(self) -> Stage:
        """The present stage, or the one that a FAILED run failed at."""
        return (self.failed_at if self.stage is Stage.FAILED else None) or self.stage

    @property
    def failed_audit(self) -> AuditReport | None:
        audit = self.documents[self.working_stage].audit
        return audit if audit and audit.verdict != "accepted" else None

    @property
    def forbids_writes(self) -> bool:
        """The agent beside may not change source yet. The person can waive that as `EARLY_WRITES`."""
        return self.beside and self.working_stage in (Stage.ANALYZE, Stage.DESIGN)

    @property
    def can_merge(self) -> bool:
        """An approval now could also merge."""
        is_final = self.question.topic is Topic.REVIEW if self.question else self.stage is Stage.DONE
        return bool(is_final and self.opened.start_branch and not (self.in_place or self.merged_into))

    @property
    def is_landing(self) -> bool:
        """A merge or a pull request has been asked for, and is not made yet."""
        return self.merge_wanted or self.landing.pr_wanted

    @property
    def can_reopen(self) -> bool:
        """It is done, and can still be sent back."""
        is_kept = self.reviewed and self.in_place
        return self.stage is Stage.DONE and not (self.merged_into or self.is_landing or is_kept)

    @property
    def open_decisions(self) -> list[str]:
        """The decisions that answer what awaits the person."""
        if self.closed:
            is_unread = self.stage is Stage.DONE and not (self.reviewed or self.merged_into)
            return ["approve"] * (is_unread or self.can_merge) + ["reject"] * self.can_reopen
        for_held = ("waive", "reject") if self.held else ()
        for_test = ("waive",) if self.active_story_id and self.shown_defects(self.active_story_id) else ()
        return list(dict.fromkeys([*(self.question.answers if self.question else ()), *for_held, *for_test]))

    @property
    def standing_edits(self) -> list[e.Edited]:
        """What the person has discarded or edited, and not undone."""
        return [each.entry for each in self.edits if not (each.is_undone or each.entry.undoes)]

    def edited_tree(self, story: StoryState | None) -> str | None:
        """The story's work, or the whole change, with the person's edits, while the run's own record lacks them."""
        own = [each for each in self.edits if each.entry.story == (story.id if story else None)]
        collected = story.last.worked.seq if story and story.last and story.last.worked else self.seq
        return own[-1].entry.after if own and not 0 < own[-1].applied_at <= collected else None

    def waivers_for(self, story: str | None) -> dict[str, str]:
        """The waivers that hold for `story`; all of them if it is None."""
        only_for = self.waived_only_for if story else {}
        return {name: why for name, why in self.waivers.items() if story in only_for.get(name, (story,))}

    def unwaived(self, findings: Iterable[Finding], story: str | None = None) -> list[Finding]:
        waivers = self.waivers_for(story)
        return [finding for finding in findings if finding.id not in waivers]

    def shown_defects(self, story: str | None) -> list[Defect]:
        """The open ones that `story` has to mend. With None, the verifier's that no repair story has taken on yet."""
        known = (each.defect for each in self.defects.values() if each.story == story and not each.is_fixed)
        return [defect for defect in known if defect.is_shown and defect.id not in self.waivers]

    def skips(self, stage: Stage) -> bool:
        return stage in SKIPPED[self.flow]

    def stories_with(self, *statuses: StoryStatus) -> list[StoryState]:
        return [story for story in self.stories.values() if story.status in statuses]

    def waits_for(self, story: StoryState) -> list[str]:
        done, known = (StoryStatus.ACCEPTED, StoryStatus.UNVERIFIED), self.stories
        return [name for name in story.story.depends_on if name not in known or known[name].status not in done]

    def in_order(self) -> list[StoryState]:
        return [self.stories[story.id] for story in in_work_order([each.story for each in self.stories.values()])]

    def next_story(self) -> StoryState | None:
        if self.active_story and self.active_story.status is StoryStatus.OPEN:
            return self.active_story
        return next((s for s in self.in_order() if s.status is StoryStatus.OPEN and not self.waits_for(s)), None)

    def accepted_commands(self) -> tuple[str, ...]:
        """The `check:` commands of the accepted stories' criteria."""
        return tuple(each.command for story in self.accepted for each in story.story.criteria if each.command)

    def excused(self) -> list[tuple[str, e.Excused]]:
        """What was waived or cleared in the accepted stories, by story."""
        judged = ((story.id, story.last.judged) for story in self.accepted if story.last)
        return [(story, each) for story, entry in judged if entry for each in entry.excused]
