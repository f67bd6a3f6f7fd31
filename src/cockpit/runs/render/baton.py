"""`_baton.md`: where the run stands, for whoever picks it up."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.runs.foreign_baton import OWN_MARK
from cockpit.runs.model.stages import MAX_REPAIRS, PIPELINE, Stage
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.artifacts import local_time
from cockpit.runs.render.phrases import next_action, stage_mark, standing_word

BATON_FILE = "_baton.md"
FORMAT_VERSION = 1


def baton_text(state: RunState) -> str:
    facts = [
        f"State: {state.stage}",  # in English in every language: programs read it
        tr("Mode: {mode}", mode=mode(state)),
        tr("Run: {run}, flow {flow}", run=state.id, flow=state.flow),
        tr("Branch: {branch}", branch=state.branch),
        tr("Updated: {time}", time=local_time(state.ts)),
    ]
    stories = [
        f"- [{'x' if story.status is StoryStatus.ACCEPTED else ' '}] {one_line(f'{story.id} {story.story.title}')}"
        f" ({standing_word(state, story)}"
        + "".join(f"; {attempt.agent}: {attempt.verdict or '…'}" for attempt in story.attempts)
        + ")"
        for story in state.stories.values()
    ]
    blocks = [
        f"{OWN_MARK} {FORMAT_VERSION}. {tr('Rendered from the journal: an edit here is only a claim.')} -->",
        f"# {one_line(state.target.title)}",
        "\n".join(f"- {fact}" for fact in facts),
        f"## {tr('Stages')}",
        "\n".join(_stage_line(state, stage) for stage in PIPELINE),
        *([f"## {tr('Stories')}", "\n".join(stories)] if stories else []),
        f"## {tr('Next action')}",
        next_action(state),
    ]
    return "\n\n".join(blocks) + "\n"


def mode(state: RunState) -> str:
    if state.stage in PIPELINE and state.visit.feedback:
        return "DESIGN_FIX" if state.stage is Stage.DESIGN else "REVIEW_FIX"
    return "RETRY_FIX" if state.active_story and len(state.active_story.attempts) > 1 else "NORMAL"


def _stage_line(state: RunState, stage: Stage) -> str:
    mark = stage_mark(state, stage)
    if mark == "skipped":
        return f"- [-] {stage} ({tr('skipped')})"
    repairs = tr("repairs {used}/{limit}", used=state.repairs[stage], limit=MAX_REPAIRS)
    return f"- [{'x' if mark == 'passed' else ' '}] {stage}" + ("" if stage is Stage.CONFIRM else f" ({repairs})")
