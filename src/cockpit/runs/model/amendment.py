"""One thing that the person said during a run. The fold keeps them, and `runs/amendments.py` puts them into words."""

from typing import NamedTuple

from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Comment
from cockpit.runs.model.stages import Stage


class Amendment(NamedTuple):
    seq: int
    stage: Stage
    text: str
    comments: tuple[Comment, ...] = ()
    is_send_back: bool = False
    story: str | None = None
    """The held story that was sent back."""
    edit: e.Edited | None = None
    """For what the person did to the code, in place of words."""

    @property
    def is_about_code(self) -> bool:
        is_planning = self.stage in (Stage.ANALYZE, Stage.CONFIRM, Stage.DESIGN)
        return self.edit is not None or (self.is_send_back and not is_planning)


def said_in(entry: e.Entry, stage: Stage) -> list[Amendment]:
    match entry:
        case e.SentBack() if entry.note or entry.comments:
            return [Amendment(entry.seq, stage, entry.note, entry.comments, is_send_back=True, story=entry.story)]
        case e.Edited() if not entry.undoes:
            return [Amendment(entry.seq, stage, "", edit=entry)]
        case e.Answered():
            return [Amendment(entry.seq, stage, line) for line in entry.lines]
        case e.Noted():
            return [Amendment(entry.seq, stage, entry.text)]
        case e.Retried() if entry.note:
            return [Amendment(entry.seq, stage, entry.note)]
    return []
