"""Record in a plan's own file that a story is done, and change nothing else."""

import re

from cockpit.base.decoding import TextFile, decode
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.plans.json_plan import JsonPlan
from cockpit.plans.markdown_plan import PLAN_COMPLETE, STORY_DONE
from cockpit.plans.reader import open_plan
from cockpit.plans.text_edits import apply_edits

_STATUS_LINE = re.compile(rf"^[ \t>]*(?:{re.escape(STORY_DONE)}|{re.escape(PLAN_COMPLETE)})(?:\n|\Z)", re.MULTILINE)
_TICK = re.compile(r"^([ \t>|#*+.)\d-]*\[)[xX](?=\])", re.MULTILINE)


def mark_story(data: bytes, name: str, story_id: str) -> bytes:
    """Tick the story's boxes or flip its flag. A story with neither gets one status line, or a `passes` key."""
    document = decode(data, name)
    source = open_plan(document, name)
    ids = source.ids
    if story_id not in ids:
        raise CockpitError(tr("the plan has no story {id}", id=story_id), name)
    return document.encode(apply_edits(document.raw, source.story_edits(ids.index(story_id))))


def mark_complete(data: bytes, name: str) -> bytes:
    """Set the plan's own status. Markdown that has none gets a line under its title."""
    document = decode(data, name)
    source = open_plan(document, name)
    return document.encode(apply_edits(document.raw, source.completion_edits())) if source.found else data


def without_marks(data: bytes, name: str) -> str:
    """A text that is the same before and after any marking, and differs after any other edit. For comparing."""
    text = decode(data, name).text
    source = open_plan(TextFile(text), name)
    if isinstance(source, JsonPlan):
        return source.without_flags()
    if source.found:
        # Marking loses what a status said before, so the form that all states share is the fully marked one.
        edits = [edit for index in range(len(source.found)) for edit in source.story_edits(index)]
        text = apply_edits(text, edits + source.completion_edits())
    return _TICK.sub(r"\1 ", _STATUS_LINE.sub("", text))
