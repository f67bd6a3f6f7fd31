"""The baton for a person, as Markdown. `_baton.md` is for programs, and keeps the stored names."""

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.evidence.report import escaped
from cockpit.runs.ledger import open_findings
from cockpit.runs.model.state import RunState, StoryStatus
from cockpit.runs.render.artifacts import local_time
from cockpit.runs.render.phrases import duration, next_action, stage_name, status_word
from cockpit.runs.render.run_words import flow_name, known_cost

_MOST_LISTED = 30


def baton_view(state: RunState, claim: str | None) -> str:
    """What whoever takes the run over has to know. `claim` is what a hand-edited baton gets wrong."""
    stories = state.in_order()
    done = [story for story in stories if story.status is StoryStatus.ACCEPTED]
    left = [story for story in stories if story.status is not StoryStatus.ACCEPTED]
    sections = {
        tr("Still to do"): [f"{s.id} {s.story.title} ({status_word(state, s)})" for s in left],
        tr("Accepted so far"): [f"{story.id} {story.story.title} ({(story.commit or '')[:7]})" for story in done],
        tr("Open findings"): [f"{each.place} {each.title}" for each in open_findings(state)],
        tr("What you told the agents"): state.notes,
        tr("Assumed"): state.assumptions,
        tr("This run"): [
            " · ".join(filter(None, (flow_name(state.flow), duration(state.seconds), known_cost(state)))),
            tr("Branch: {branch}", branch=state.branch),
            tr("Updated: {time}", time=local_time(state.ts)),
        ],
    }
    blocks = [f"## {tr('Now at: {stage}', stage=stage_name(state.stage))}", _safe(next_action(state))]
    blocks += [f"**{_safe(claim)}**"] if claim else []
    for title, items in sections.items():
        more = [tr("and {count} more", count=len(items) - _MOST_LISTED)] if len(items) > _MOST_LISTED else []
        if items:
            blocks += [f"## {title}", "\n".join(f"- {_safe(item)}" for item in [*items[:_MOST_LISTED], *more])]
    return "\n\n".join(blocks)


def _safe(text: str) -> str:
    return escaped(one_line(mask(text), 400).replace("`", ""))
