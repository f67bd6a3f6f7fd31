"""In a run beside an agent, cockpit launches no worker. It briefs that agent, and waits for its work."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.git.checkout_state import CheckoutState
from cockpit.project.own_writes import forget_replaced_writes
from cockpit.project.paths import HARNESS_DIR
from cockpit.rules.event_log import record_event
from cockpit.runs.checkout import is_process_file
from cockpit.runs.model import entries as e
from cockpit.runs.model.state import BESIDE, EARLY_WRITES, StoryState
from cockpit.runs.render.artifacts import FILES
from cockpit.runs.render.briefs import brief_for
from cockpit.runs.render.harness_folder import outside_text
from cockpit.runs.step_context import RetryStep, StepContext


def handed_in_document(context: StepContext, *, changed_otherwise: bool = False) -> str:
    """The stage's artifact as the agent wrote it. Until there is one to judge, the run waits, at no cost in repairs."""
    state, name = context.state, FILES[context.state.stage]
    if state.submitted is None:
        _brief(context, e.Briefed())
        raise RetryStep
    text = outside_text(context.project, name) or (state.documents[state.stage].body if changed_otherwise else "")
    if early := _early_writes(context):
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
    _brief(context, e.Briefed(missing=missing))
    raise RetryStep


def _early_writes(context: StepContext) -> list[str]:
    """Source that changed before the plan was approved. Hooks deny such writes, but not those of a shell command."""
    state = context.state
    if EARLY_WRITES in state.waivers:
        return []
    return [path for path in context.unexpected_changes() if not is_process_file(path, state.target)]


def take_story(context: StepContext, story: StoryState) -> None:
    """All of a story's attempts are compared with the checkout as it was when the story was first briefed."""
    state = context.state
    brief = state.brief if state.brief and state.brief.story == story.id else None
    if brief and brief.before and state.submitted:
        start, before, message = brief.start, brief.before, state.submitted.message
        context.record(e.Started(story=story.id, agent=BESIDE, rung=None, start=start, before=before, message=message))
    elif brief:
        _brief(context, e.Briefed(story=story.id, start=brief.start, before=brief.before))
    else:
        forget_replaced_writes(context.project)
        start, before = context.trees.snapshot(), CheckoutState.capture(context.project)
        _brief(context, e.Briefed(story=story.id, start=start, before=before))


def _brief(context: StepContext, entry: e.Briefed) -> None:
    state = context.state
    brief = brief_for(context.project, state, state.stage)
    context.record(entry.model_copy(update={"rules": brief.rules}))
    intent = {"prompt": brief.text, "files": brief.files, "stage": state.stage.value, "rules": brief.rules}
    record_event(context.project, state.id, "intent", intent)
