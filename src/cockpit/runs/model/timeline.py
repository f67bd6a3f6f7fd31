"""A run's history, folded from its journal: what happened at which stage, and the ways back that it took."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import MAIN_PATH, Stage, after


class Event(NamedTuple):
    """A journal entry, with what only the entries before it can tell."""

    entry: e.Entry
    stage: Stage
    """Where the run was. For a failed run, the stage that it failed at."""
    story: str | None
    """The story that was last begun."""
    attempt: int


class WayBack(NamedTuple):
    source: Stage
    target: Stage
    reason: str


class Timeline:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.ways_back: list[WayBack] = []
        self.approvals: dict[Stage, e.Approved] = {}
        self.stage = Stage.START
        """The last stage at which there was work: the one at which a run failed or was aborted."""
        self._position = Stage.START
        self._story: str | None = None
        self._attempts: Counter[str | None] = Counter()
        self._proof_is_due = False
        self._note = ""

    def catch_up(self, entries: Sequence[e.Entry]) -> "Timeline":
        """`entries` is the whole journal, of which only the new part is read."""
        for entry in entries[len(self.events) :]:
            self._count_attempt(entry)
            self.events.append(Event(entry, self.stage, self._story, self._attempts[self._story]))
            if isinstance(entry, e.Moved):
                self._move(entry)
            elif isinstance(entry, e.SentBack) and entry.story is None:
                self._note = note_of(entry)
            elif isinstance(entry, e.Retried):
                self._note = entry.note
            elif isinstance(entry, e.Approved) and self._position in MAIN_PATH:
                self.approvals[self.stage] = entry
        return self

    def _count_attempt(self, entry: e.Entry) -> None:
        """Work that the agent beside hands in for more proof replaces its attempt, and so keeps the number."""
        if isinstance(entry, e.Started):
            self._attempts[entry.story] += not (self._proof_is_due and entry.story == self._story)
            self._story = entry.story
        if isinstance(entry, e.ProofAsked | e.ProofStarted | e.Started | e.Worked | e.Judged):
            self._proof_is_due = isinstance(entry, e.ProofAsked)

    def _move(self, entry: e.Moved) -> None:
        source, self._position = self.stage, after(self._position, entry.move)
        if self._position in MAIN_PATH:
            self.stage = self._position
        if source in MAIN_PATH and MAIN_PATH.index(self.stage) < MAIN_PATH.index(source):
            reason = (self._note if entry.by_person else "") or (entry.story.title if entry.story else entry.feedback)
            self.ways_back.append(WayBack(source, self.stage, reason))
        self._note = ""


def note_of(sent: e.SentBack) -> str:
    """The first thing that the person said was wrong."""
    said = [sent.note, *(each.text for each in sent.comments), *(each.title for each in sent.findings)]
    return next(filter(None, said), "")
