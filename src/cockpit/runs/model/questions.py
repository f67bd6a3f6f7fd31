"""What a run can ask of the person, and which decisions answer it."""

import difflib
from enum import StrEnum

from cockpit.base.printable import one_line
from cockpit.base.records import Record
from cockpit.plans.model import Plan


class Topic(StrEnum):
    INTERVIEW = "interview"
    CONFIRM = "confirm"
    PLAN = "plan"
    BASELINE = "baseline"
    BLOCKED = "blocked"
    ASKED = "asked"
    """A question of the analyzer or the designer; or of the agent beside, which keeps its brief meanwhile."""
    HELD = "held"
    DOUBT = "doubt"
    """Of the final checks, so no story is held."""
    LADDER = "ladder"
    INCOMPLETE = "incomplete"
    UNAVAILABLE = "unavailable"
    EDITED = "edited"
    PAUSED = "paused"
    BUDGET = "budget"
    MESSAGE = "message"
    """The project's hook takes no form of a commit's message."""
    REVIEW = "review"
    FAILED = "failed"


# Besides these, `note`, `amend` and `abort` are always open.
ANSWERS: dict[Topic, tuple[str, ...]] = {
    Topic.INTERVIEW: ("answer",),
    Topic.CONFIRM: ("approve", "reject"),
    Topic.PLAN: ("approve", "reject"),
    Topic.BASELINE: ("retry", "approve"),
    Topic.BLOCKED: ("answer", "retry", "skip"),
    Topic.ASKED: ("answer",),
    Topic.HELD: ("waive", "reject", "retry", "skip"),
    Topic.DOUBT: ("waive", "reject", "retry"),
    Topic.LADDER: ("retry", "skip", "waive", "reject"),
    Topic.INCOMPLETE: ("retry", "approve"),
    Topic.UNAVAILABLE: ("retry",),
    Topic.EDITED: ("retry",),
    Topic.PAUSED: ("retry",),
    Topic.BUDGET: ("retry",),
    Topic.MESSAGE: ("answer", "retry"),
    Topic.REVIEW: ("approve", "reject"),
    Topic.FAILED: ("retry", "reject", "waive"),
}

# Their cause may have gone since, so resuming the run looks again without a decision.
TRANSIENT = (Topic.BASELINE, Topic.UNAVAILABLE, Topic.EDITED, Topic.PAUSED, Topic.MESSAGE)


class Spec(Record):
    path: str
    text: str
    """As much of it as a brief has room for."""
    is_whole: bool


class Agreement(Record):
    """The copies that an approval puts in force, whatever the working tree says later."""

    settings_text: str
    plan: Plan | None = None
    plan_path: str | None = None
    """None when the plan is a task or a sentence taken as one story."""
    plan_text: str = ""
    specs: tuple[Spec, ...] = ()

    def difference(self, newer: "Agreement") -> str:
        specs = tuple("\n".join(spec.text for spec in side.specs) for side in (self, newer))
        pairs = ((self.settings_text, newer.settings_text), (self.plan_text, newer.plan_text), specs)
        diffs = (list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm="", n=1)) for old, new in pairs)
        return "\n".join(line for diff in diffs for line in diff[2:])


class Choice(Record):
    """One of the analyzer's questions."""

    text: str
    options: tuple[str, ...]
    default: int = 0


class Question(Record):
    topic: Topic
    summary: str
    detail: str = ""
    story: str | None = None
    agreement: Agreement | None = None
    """What approving would put in force."""
    choices: tuple[Choice, ...] = ()

    @property
    def answers(self) -> tuple[str, ...]:
        return ANSWERS[self.topic]


class Comment(Record):
    """The person's remark on some lines of a change or a document."""

    text: str
    file: str
    line: int
    last_line: int | None = None
    tag: str = ""
    quote: str = ""

    @property
    def place(self) -> str:
        if not self.line:
            return self.file
        return f"{self.file}:{self.line}" + (f"-{self.last_line}" if self.last_line not in (None, self.line) else "")


def in_full(cause: str) -> str:
    """A question's detail: the cause, if the summary's one line had to cut it short."""
    return cause if one_line(cause) != one_line(cause, len(cause)) else ""


class NeedsPerson(Exception):
    """Raised by a step that cannot go on; the runner puts the question in the journal."""

    def __init__(self, topic: Topic, summary: str, detail: str = "", story: str | None = None) -> None:
        super().__init__(summary)
        self.question = Question(topic=topic, summary=summary, detail=detail, story=story)
