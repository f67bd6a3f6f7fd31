"""Record in a plan's own file that a story is done, and change nothing else."""

from cockpit.base.decoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.plans.reader import open_plan
from cockpit.plans.text_edits import apply_edits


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
