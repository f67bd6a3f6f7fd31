"""Beside, cockpit launches no worker: it briefs the agent in the next pane, and waits for it to hand its work in."""

from cockpit.pipeline import entries as e
from cockpit.pipeline.papers.artifacts import FILES
from cockpit.pipeline.papers.harness import outside_text
from cockpit.pipeline.papers.preview import brief_for
from cockpit.pipeline.state import BESIDE, EARLY_WRITES, StoryState
from cockpit.pipeline.steps.in_place import early_writes
from cockpit.pipeline.workshop import Again, Workshop
from cockpit.rules.events import record_event
from cockpit.text.messages import tr
from cockpit.text.printable import one_line
from cockpit.workspace.checkout import CheckoutState
from cockpit.workspace.own_writes import forget_replaced_writes
from cockpit.workspace.project import HARNESS_DIR


def handed_in_document(shop: Workshop, *, changed_otherwise: bool = False) -> str:
    """The stage's artifact as the agent wrote it. Until there is one to judge, the run waits, at no cost in repairs."""
    state, name = shop.state, FILES[shop.state.stage]
    if state.submitted is None:
        _brief(shop, e.Briefed())
        raise Again
    text = outside_text(shop.project, name) or (state.documents[state.stage].body if changed_otherwise else "")
    if early := early_writes(shop):
        missing = tr(
            "Source changed before the plan was approved: {files}. "
            "Undo that; or the person runs `cockpit waive {name} -m WHY`.",
            files=one_line(", ".join(early)),
            name=EARLY_WRITES,
        )
    elif not text.strip():
        missing = tr("{file} has not been written since the last gate.", file=f"{HARNESS_DIR}/{name}")
    else:
        return text
    _brief(shop, e.Briefed(missing=missing))
    raise Again


def take_story(shop: Workshop, story: StoryState) -> None:
    """All of a story's attempts are held against the checkout as it was when the story was first briefed."""
    state = shop.state
    brief = state.brief if state.brief and state.brief.story == story.id else None
    if brief and brief.before and state.submitted:
        message = state.submitted.message
        shop.record(
            e.Started(story=story.id, agent=BESIDE, rung=None, start=brief.start, before=brief.before, message=message)
        )
    elif brief:
        _brief(shop, e.Briefed(story=story.id, start=brief.start, before=brief.before))
    else:
        forget_replaced_writes(shop.project)
        _brief(shop, e.Briefed(story=story.id, start=shop.trees.snapshot(), before=CheckoutState.capture(shop.project)))


def _brief(shop: Workshop, entry: e.Briefed) -> None:
    state = shop.state
    brief = brief_for(shop.project, state, state.stage)
    shop.record(entry.model_copy(update={"rules": brief.rules}))
    intent = {"prompt": brief.text, "files": brief.files, "stage": state.stage.value, "rules": brief.rules}
    record_event(shop.project, state.id, "intent", intent)
