"""Everything that a journal can hold. `stored_as` is an entry's `type` on disk, and never changes."""

from typing import ClassVar, Literal

from pydantic import ConfigDict, Field

from cockpit.agents.exchange import Reply
from cockpit.audit.report import AuditReport
from cockpit.base.records import Record
from cockpit.evidence.judgement import Finding, Judgement
from cockpit.git.checkout_state import CheckoutState
from cockpit.git.replacements import Replacement
from cockpit.plans.model import Story
from cockpit.runs.model.defects import Defect
from cockpit.runs.model.ledger_entry import LedgerEntry
from cockpit.runs.model.questions import Agreement, Comment, Question, Topic
from cockpit.runs.model.stages import Flow, Move, Stage

FaultClass = Literal["design", "implementation", "environment"]
WhySpared = Literal["small_change", "small_fix", "no_text", "unchanged"]
Halt = Literal["pause", "stop", "abort", "park"]


class Target(Record):
    kind: Literal["plan", "task", "sentence"]
    title: str
    text: str
    path: str | None = None
    companions: tuple[str, ...] = ()
    """The files that belong with a plan, such as its spec."""


class CriterionAnswer(Record):
    text: str
    met: bool
    evidence: str
    """The checked citation: a place and its quote, or the name of a check that passed."""
    reason: str = ""


class Excused(Record):
    """A finding that does not count, and why. It is still listed at the final review."""

    finding: Finding
    by: Literal["reviewer", "person", "cockpit"]
    """cockpit excuses what follows from the person's send-back."""
    reason: str


class Review(Record):
    """The reviewer's answer on one tree, with every citation checked."""

    agent: str
    tree: str
    criteria: tuple[CriterionAnswer, ...]
    faults: tuple[Finding, ...] = ()
    cleared: tuple[Excused, ...] = ()
    fine: tuple[str, ...] = ()
    notes: tuple[Finding, ...] = ()
    """What it has reported on the story that holds nothing up."""


class Entry(Record):
    model_config = ConfigDict(populate_by_name=True)

    stored_as: ClassVar[str]
    seq: int = 0
    ts: float = 0.0

    def __init_subclass__(cls, *, stored_as: str) -> None:
        super().__init_subclass__()
        cls.stored_as = stored_as


# The run


class Opened(Entry, stored_as="Opened"):
    run: str
    name: str
    """Short and safe in a path: it names the branch, the plan and the archive."""
    target: Target
    flow: Flow
    root: str
    checkout: str | None = None
    """`Project.checkout_name`, by which the checkout is found once it has left `root`."""
    folder: str = ""
    """From the checkout's top to `root`, for one project of a monorepo."""
    start_branch: str | None
    branch: str
    agreement: Agreement
    first_agent: str | None = None
    found: str | None = None
    """For a run opened beside an agent, which works in place: a snapshot of the files that were there."""
    worktree: bool = False
    """The checkout was made for this run."""
    builds_on: str | None = None
    """The branch of the unmerged run that it starts from."""
    dismissed: tuple[LedgerEntry, ...] = ()
    """What the person dismissed in earlier runs."""


class SetUp(Entry, stored_as="SetUp"):
    """The worktree's `setup` command has run."""


class Resumed(Entry, stored_as="Resumed"):
    """A runner took the run up. The time before this entry does not count as work."""


class Waited(Entry, stored_as="Waited"):
    """The runner waited for a rate limit to end, or for its turn in a queue. That time does not count as work."""


class Moved(Entry, stored_as="Moved"):
    move: Move
    feedback: str = ""
    """What the next stage's worker must put right."""
    by_person: bool = False
    story: Story | None = None
    """The repair story that comes with the move."""


class Baselined(Entry, stored_as="Baselined"):
    judgement: Judgement


class Asked(Entry, stored_as="Asked"):
    question: Question


class Withdrawn(Entry, stored_as="Withdrawn"):
    """The pending question no longer holds, so the runner takes its step again."""


class Called(Entry, stored_as="Called"):
    role: str
    agent: str
    folder: str
    story: str | None = None
    rules: tuple[str, ...] = ()
    again: str = ""
    """Why the role's last answer would not do."""


class Returned(Entry, stored_as="Returned"):
    reply: Reply
    estimate: bool = False
    """Under a subscription nothing is billed by the call, so its cost is only what the tokens would have cost."""


class Limited(Entry, stored_as="Limited"):
    agent: str
    until: float


# The branch and the files


class Based(Entry, stored_as="Based"):
    """The next story builds on `commit`. Written before the branch is moved to it."""

    commit: str
    expected: str
    """The work that should be on disk."""
    base: str | None = None
    """What the whole change is compared with, where that has moved too."""
    branch: str | None = None
    moved: dict[str, str] = {}
    """The new id of each of the run's commits, where they were put on another base."""
    unjudged: tuple[str, ...] = ()
    """The files in which `commit` holds work on the active story, which still has to pass its gate."""


class Replaced(Entry, stored_as="Replaced"):
    """Files left the disk, or could not be removed."""

    replacement: Replacement


class Synced(Entry, stored_as="Synced"):
    """The branch is at the commit that was last `Based`."""


class Arranged(Entry, stored_as="Arranged"):
    """The files are `expected`, and hold the unaccepted work of `story`, if any."""

    expected: str
    story: str | None = Field(default=None, alias="desk")
    before_edits: str | None = None
    """The work without the edits that the person has just had carried along."""


class Parked(Entry, stored_as="Parked"):
    work: str
    left: str | None = None
    """In place: the files without the run's work."""


class Left(Entry, stored_as="Left"):
    """The parked run has given the checkout back."""


class Rebased(Entry, stored_as="Rebased"):
    """A run in place is now based on what was done while it was parked."""

    base: str
    head: str
    expected: str
    work: str = ""
    left: str | None = None
    """`work` and `left` replace those of the `Parked` entry."""


class Unparked(Entry, stored_as="Unparked"):
    """The run has the checkout again."""


# The agent beside


class Briefed(Entry, stored_as="Briefed"):
    """The run waits for the agent in the next pane."""

    story: str | None = None
    start: str = ""
    before: CheckoutState | None = None
    missing: str = ""
    """Why the gate could not judge what was handed in."""
    rules: tuple[str, ...] = ()


class Submitted(Entry, stored_as="Submitted"):
    """The agent asks for the gate. Its `message` is a claim."""

    message: str = ""


class HandedOver(Entry, stored_as="HandedOver"):
    beside: bool


# A story


class Started(Entry, stored_as="Started"):
    story: str
    agent: str
    rung: int | None
    """None for work that no rung of the ladder did."""
    router: bool = False
    start: str
    """The files when it began, cockpit's own writes included."""
    before: CheckoutState
    message: str = ""
    """The final message of an agent that cockpit did not launch."""


class Worked(Entry, stored_as="Worked"):
    tree: str
    ref: str
    subjects: tuple[str, ...] = ()
    """The commits that the worker made itself."""
    branch: str = ""
    """Where it left the checkout; `HEAD` when detached."""
    before_edits: str | None = None
    """The work without the edits that the person has just had carried along."""
    left_alone: tuple[str, ...] = ()
    """The tasks and notes that were taken for the person's."""
    base: str | None = None
    """What it is compared with, where the run's head holds a part of the work."""
    asks: bool = False
    """The worker changed nothing, and its message asks the person something."""


class Judged(Entry, stored_as="Judged"):
    judgement: Judgement
    review: Review | None = None
    excused: tuple[Excused, ...] = ()


class Reported(Entry, stored_as="Reported"):
    """By a reviewer or the verifier. The tests that came with the defects have been run."""

    defects: tuple[Defect, ...]
    fixed: tuple[str, ...] = ()
    """Earlier notes that it calls mended, with a quote of new code that cockpit found."""


class ProofAsked(Entry, stored_as="ProofAsked"):
    """The evidence has no fault, but lacks proof. The attempt gets one extra try before it is `Judged`."""

    judgement: Judgement
    """With any waived findings, and before the reviewer."""


class ProofStarted(Entry, stored_as="ProofStarted"):
    start: str
    """The files when the try began, cockpit's own writes included."""
    head_moves: int
    """The length of HEAD's reflog."""


class ProofDropped(Entry, stored_as="ProofDropped"):
    """The earlier work stands. Written before any file is put back."""

    why: str
    again: bool = False
    """A stop or a crash cut the try short, so it is made anew."""


class ProofUndone(Entry, stored_as="ProofUndone"):
    """What the dropped try changed is put back."""


class Committing(Entry, stored_as="Committing"):
    """cockpit is about to commit the accepted attempt."""


class Committed(Entry, stored_as="Committed"):
    commit: str
    expected: str


class EditApplied(Entry, stored_as="EditApplied"):
    """The person's edit is in the files. Written before the branch is moved to `commit`."""

    edit: int
    """The `seq` of its `Edited`."""
    expected: str | None
    """None if it no longer fits the work, and was given up."""
    commit: str | None = None
    """None for an edit of a story, which goes into the story's commit."""


# A stage's document


class Written(Entry, stored_as="Written"):
    stage: Stage
    body: str
    problems: tuple[str, ...] = ()
    """What the template and the claims rules found wrong."""
    author: str = "cockpit"
    commit: str | None = None
    """The code that it describes."""
    plan_path: str | None = None
    plan_text: str = ""
    agents_part: str = ""
    """What the agent wrote, where the rest of `body` is cockpit's."""


class Filed(Entry, stored_as="Filed"):
    """The designer's plan is in its file."""


class Verified(Entry, stored_as="Verified"):
    commit: str
    judgement: Judgement
    merging: bool = False
    """Of the approved change joined with the starting branch."""


class Classed(Entry, stored_as="Classed"):
    """The verifier's reading of why verification failed."""

    fault: FaultClass
    reason: str


class Audited(Entry, stored_as="Audited"):
    stage: Stage
    report: AuditReport


class AuditSpared(Entry, stored_as="AuditSpared"):
    """The stage needs no call to the auditor."""

    stage: Stage
    why: WhySpared


class Calibrated(Entry, stored_as="Calibrated"):
    passed: bool


class Closing(Entry, stored_as="Closing"):
    """The approved change is being archived."""


class Merged(Entry, stored_as="Merged"):
    into: str | None
    """None when the merge was given up."""
    why_not: str = ""
    doubts: tuple[Finding, ...] = ()
    """Those that alone stopped it."""
    commit: str | None = None
    """What the branch was moved to."""


class Squashed(Entry, stored_as="Squashed"):
    """`commit` holds the files of `head`, on top of the starting branch. Written before that is moved to it."""

    head: str
    commit: str


class PullRequested(Entry, stored_as="PullRequested"):
    url: str


class Worded(Entry, stored_as="Worded"):
    """The project's hook took a `form` of cockpit's message, or `refused` every one; or the person has `given` one."""

    form: str = ""
    refused: str = ""
    given: str = ""


class LeftOut(Entry, stored_as="LeftOut"):
    """cockpit's own text in these files would fail a check, or replace something, so it does not land."""

    files: tuple[str, ...]
    check: str = ""
    obstacle: str = ""
    """What stands in their way."""


# The person's decisions


class Approved(Entry, stored_as="Approved"):
    topic: Topic
    agreement: Agreement | None = None
    unattended: bool = False
    merge: bool = False
    squash: bool = False
    """With `merge`."""
    pr: bool = False
    message: str = ""


class SentBack(Entry, stored_as="SentBack"):
    note: str
    comments: tuple[Comment, ...] = ()
    story: str | None = None
    redesign: bool = False
    findings: tuple[LedgerEntry, ...] = ()
    """Those that are to be fixed, as the person saw them."""


class Edited(Entry, stored_as="Edited"):
    """The person discarded or edited something in a review. The runner puts it in the files."""

    kind: Literal["discard", "edit", "undo"]
    before: str
    after: str
    """The tree that was shown, and that tree with the edit."""
    subject: str
    """What it is, in English, for its commit."""
    place: str
    """The lines or the files."""
    patch: str = ""
    """Its first lines, for the later roles."""
    story: str | None = None
    undoes: int | None = None
    """The `seq` of the edit that it takes back."""


class Answered(Entry, stored_as="Answered"):
    lines: tuple[str, ...]
    assumptions: tuple[str, ...] = ()
    first_agent: str | None = None


class Waived(Entry, stored_as="Waived"):
    finding: str
    reason: str
    story: str | None = None
    """The one story for which it holds, if the finding names no file."""


class Overridden(Entry, stored_as="Overridden"):
    """The person overrides a stage's failed audit."""

    stage: Stage
    reason: str


class Noted(Entry, stored_as="Noted"):
    text: str


class Amended(Entry, stored_as="Amended"):
    agreement: Agreement


class Retried(Entry, stored_as="Retried"):
    note: str = ""
    by_hand: bool = False
    """Judge the files as they are, and launch nobody."""
    stage: Stage | None = None


class Skipped(Entry, stored_as="Skipped"):
    story: str


class Reflowed(Entry, stored_as="Reflowed"):
    flow: Flow


class Halted(Entry, stored_as="Halted"):
    how: Halt
