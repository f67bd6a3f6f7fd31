"""The baton for a person. `_baton.md` is for programs, and keeps the stored names."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.base.short_lists import and_more
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.artifacts import local_time
from cockpit.runs.render.phrases import duration, next_action, stage_name, status_word
from cockpit.runs.render.run_words import flow_name, known_cost

_MOST_LISTED = 30


def baton_sections(state: RunState, claim: str | None) -> dict[str, list[str]]:
    """What whoever takes the run over has to know, by heading. `claim` is what a hand-edited baton gets wrong."""
    left = [story for story in state.in_order() if story.status is not StoryStatus.ACCEPTED]
    sections = {
        tr("Now at: {stage}", stage=stage_name(state.stage)): [next_action(state), *filter(None, [claim])],
        tr("Still to do"): [f"{story.id} {story.story.title} ({status_word(state, story)})" for story in left],
        tr("Accepted so far"): [f"{each.id} {each.story.title} ({(each.commit or '')[:7]})" for each in state.accepted],
        tr("Open findings"): [f"{each.place} {each.title}" for each in open_findings(state)],
        tr("What you told the agents"): state.notes,
        tr("Assumed"): state.assumptions,
        tr("This run"): [
            " · ".join(filter(None, (flow_name(state.flow), duration(state.seconds), known_cost(state)))),
            tr("Branch: {branch}", branch=state.branch),
            tr("Updated: {time}", time=local_time(state.ts)),
        ],
    }
    return {title: _listed(items) for title, items in sections.items() if items}


def _listed(items: list[str]) -> list[str]:
    return [*(one_line(mask(item), 400) for item in items[:_MOST_LISTED]), *and_more(len(items) - _MOST_LISTED)]
