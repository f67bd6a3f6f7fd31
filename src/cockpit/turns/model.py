"""A turn: what the person's own agent did between a prompt and its stop. Hooks load this, so it is not pydantic."""

from cockpit.base.plain import Frozen, Plain, fresh

MOST_SENT_BACK = 2
MOST_LISTED_FILES = 200
PATIENCE_SECONDS = 10.0
"""How long a stop with a claim of being done waits for the checks."""
LONGEST_WAIT_SECONDS = 25.0
"""And how long in all, once one has failed. Kimi ends a hook after 30."""

# Why a turn that changed files has no verdict.
DUE = "due"
"""It is being verified, or is next."""
UNSEEN_COMMANDS = "unseen commands"
"""The checks have commands that the person has not seen."""
SUPERSEDED = "superseded"
"""A later turn's verdict covers it."""
OFF = "off"
"""The settings say `live: {verify: false}`."""
IN_A_RUN = "in a run"
"""The run's gates judge it."""
REWOUND = "rewound"
"""It was taken back before its verdict came."""


class ChangedFile(Frozen):
    path: str
    change: str
    """`added`, `edited` or `deleted`."""
    added: int | None = None
    removed: int | None = None
    """Lines. None for a binary file."""


class TurnVerdict(Plain):
    """What a list or a hook needs of a judgement. `judgements.py` has all of it."""

    verdict: str
    """As `cockpit verify` names it."""
    headline: str = ""
    """The first finding, or why nothing could be judged, in one line."""
    further: list[tuple[str, str]] = fresh(list)
    """The next few findings and unproven lines, each as a mark and one line."""
    marks: list[tuple[str, str]] = fresh(list)
    """As `summary_marks` gives them."""
    proven: int = 0
    judged: int = 0
    """Lines."""
    faults: dict[str, int] = fresh(dict)
    """By its id, the turn in which each fault first showed."""
    is_blamed: bool = False
    """A fault is this conversation's: not another's, and not in files that another agent may have changed."""
    hides_failure: bool = False
    """No fault, but only because tests that now fail were skipped, deleted or, after a fault went back, rewritten."""
    for_agent: str = ""
    """The faults as they go back. Empty if they do not."""


class Turn(Plain):
    number: int
    agent: str
    conversation: str
    prompt: str
    began: float
    opened_on: str
    """The tree of the files at the prompt."""
    head: str | None = None
    """The commit that was checked out then."""
    reflog_size: int = 0
    """How long the reflog of HEAD was, in bytes."""
    large_files: dict[str, int] = fresh(dict)
    """What the snapshot left out, each with the time of its last change."""
    run: str = ""
    """The run that was open."""

    ended: float | None = None
    """None while the agent works, which it does again after it was sent back."""
    last_words: str = ""
    """How its last message begins, or the sentence in which it claimed to be done."""
    claimed: bool = False
    asked: bool = False
    """It stopped with a question for the person."""
    interrupted: bool = False
    """It ended without a stop."""
    before: str = ""
    after: str = ""
    """Trees that differ in just what this turn changed."""
    pulled: str = ""
    """`before`, with what the turn only fetched by a pull, a merge or a switch of branch."""
    last_head: str | None = None
    branch: str | None = None
    """What was checked out at the end."""
    files: list[ChangedFile] = fresh(list)
    """The first `MOST_LISTED_FILES`."""
    file_count: int = 0
    added: int = 0
    removed: int = 0
    others_files: list[str] = fresh(list)
    """Changed meanwhile by the person or by another agent. They are not judged as its work, and not rewound."""
    too_large: list[str] = fresh(list)
    """Written or deleted meanwhile, but in no snapshot."""
    moved_in: list[str] = fresh(list)
    """Added, but older than the turn and in no snapshot before it. It may be the only copy, so a rewind leaves it."""
    shared_with: list[int] = fresh(list)
    """Turns of other conversations that may have made some of its changes."""

    unjudged: str = ""
    """One of the reasons above."""
    progress: str = ""
    """While it is verified: the step under way."""
    is_worth_waiting_for: bool = True
    """A fault may come soon, and would go back."""
    base: str = ""
    tree: str = ""
    """The change that is judged: this turn, and the earlier ones that were not accepted."""
    covers: list[int] = fresh(list)
    """The turns whose change it takes over directly."""
    since: int = 0
    """The earliest turn in that change."""
    result: TurnVerdict | None = None
    awaited_until: float = 0.0
    """Until then its stop waits, to send a fault back."""
    sent_back: int = 0
    is_told: bool = False
    """The agent has had the faults of `result`, or the news of a rewind."""
    caught: str = ""
    """The headline of the fault, if it ever claimed to be done while there was one."""
    is_alerted: bool = False
    """The person's `notify` command has been told of a false claim."""
    approved: bool = False
    """The person takes it as it is, so later verdicts start after it."""
    rewound_to: str = ""
    """If it was rewound, the tree of the files just after that."""

    @property
    def verdict(self) -> str | None:
        return self.result.verdict if self.result else None

    @property
    def is_settled(self) -> bool:
        """Whether later verdicts leave its change out."""
        is_nobodys_job = self.unjudged in (OFF, IN_A_RUN) or not self.file_count
        return is_nobodys_job or self.approved or self.verdict == "accepted" or bool(self.rewound_to)
