"""The record of one talk, from which it resumes."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import Field, FiniteFloat

from cockpit.base.errors import CockpitError
from cockpit.base.files import locked_or_refused
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.base.records import Record
from cockpit.base.side_files import DamagedFile, read_record, write_record
from cockpit.clarifier.talk_files import talk_files, talks_dir
from cockpit.project.paths import Project
from cockpit.runs.model.questions import Choice
from cockpit.tasks.content import title_of

Turn = Literal["agent", "questions", "draft"]

_STAGE_TEXTS = {
    "agent": translatable("interrupted"),
    "questions": translatable("has questions"),
    "draft": translatable("has a draft"),
}


class KnownTask(Record):
    """A task as it was when last seen, by which it is found again after a move."""

    file: str
    text: str


class TalkRound(Record):
    """The agent's questions or draft, and the person's reply."""

    facts: str = ""
    questions: tuple[Choice, ...] = ()
    summary: str = ""
    draft: str = ""
    cost_usd: FiniteFloat | None = None
    passed: int = 0
    """How many of the questions the person has answered or passed over."""
    said: tuple[str, ...] = ()
    outdated: bool = False
    """The task was edited after this draft was made."""


class Talk(Record):
    version: Literal[1] = 1
    id: str = Field(default_factory=lambda: f"talk-{os.urandom(3).hex()}", pattern=r"^talk-\w+$")
    updated: FiniteFloat = 0.0
    idea: str = ""
    task: KnownTask | None = None
    parent: KnownTask | None = None
    rounds: tuple[TalkRound, ...] = ()

    @property
    def title(self) -> str:
        return one_line((title_of(self.task.text) or self.task.file) if self.task else self.idea)

    @property
    def last(self) -> TalkRound:
        return self.rounds[-1] if self.rounds else TalkRound()

    @property
    def questions(self) -> tuple[Choice, ...]:
        """Those that still wait for an answer."""
        return self.last.questions[self.last.passed :]

    @property
    def stage(self) -> Turn:
        """Whose turn it is: the agent's, or the person's, to answer or to judge."""
        if self.questions:
            return "questions"
        return "draft" if self.last.draft and not (self.last.said or self.last.outdated) else "agent"

    @property
    def stage_text(self) -> str:
        return tr(_STAGE_TEXTS[self.stage])

    def with_last(self, **changes: object) -> "Talk":
        return self.model_copy(update={"rounds": (*self.rounds[:-1], self.last.model_copy(update=changes))})


class Talks:
    def __init__(self, project: Project) -> None:
        self._project = project

    def all(self) -> tuple[list[Talk], list[CockpitError]]:
        """The open talks, the latest first, and why any others cannot be read."""
        talks, problems = list[Talk](), []
        for path in talk_files(self._project):
            try:
                talks += filter(None, [_load(path)])
            except CockpitError as error:
                problems.append(error)
        return sorted(talks, key=lambda talk: -talk.updated), problems

    def folder(self, talk: Talk) -> Path:
        return talks_dir(self._project) / talk.id

    def save(self, talk: Talk) -> Talk:
        talk = talk.model_copy(update={"updated": time.time()})
        write_record(self._file(talk), talk, indent=1)
        return talk

    def end(self, talk: Talk) -> Path:
        return self._file(talk).replace(self.folder(talk) / "talk.json")

    @contextmanager
    def holding(self, talk: Talk) -> Iterator[None]:
        """Lock the talk. It refuses if another caller holds it, or if `talk` is out of date."""
        busy = CockpitError(tr("the clarifier is already at work on this talk"))
        with locked_or_refused(self.folder(talk) / "lock", busy):
            if _load(self._file(talk)) != talk:
                raise CockpitError(tr("this talk has gone on elsewhere; look at it again"))
            yield

    def _file(self, talk: Talk) -> Path:
        return self.folder(talk).with_suffix(".json")


def encodable(text: str) -> str:
    """Without the half characters that a bad byte in an argument leaves."""
    return text.encode(errors="replace").decode()


def _load(path: Path) -> Talk | None:
    talk = read_record(path, Talk)
    if talk and talk.id != path.stem:
        raise DamagedFile(path)
    return talk
