"""A plan's file, in Markdown or JSON: read it, say what is wrong with it, and mark its stories done."""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from cockpit.base.decoding import TextFile, decode, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.plans.ids import id_key
from cockpit.plans.json_plan import JsonPlan
from cockpit.plans.markdown_plan import MarkdownPlan
from cockpit.plans.model import Plan
from cockpit.plans.text_edits import apply_edits
from cockpit.plans.twins import disagreements, twins_of

MAX_STORIES = 2000


class NoStories(CockpitError):
    def __init__(self, name: str) -> None:
        if _is_json(name):
            example = '{"userStories": [{"id": "US-001", "title": "...", "acceptanceCriteria": ["..."]}]}'
        else:
            example = tr("### US-001: Title\n**Acceptance Criteria:**\n- [ ] Something that can be checked")
        super().__init__(tr("no stories found. A story looks like this:\n\n{example}", example=example), name)


def open_plan(document: TextFile, name: str) -> MarkdownPlan | JsonPlan:
    source = JsonPlan(document, name) if _is_json(name) else MarkdownPlan(document, name)
    if len(source.found) > MAX_STORIES:
        raise CockpitError(tr("more than the limit of {limit} stories", limit=MAX_STORIES), name)
    return source


def parse_plan(data: bytes, name: str) -> Plan:
    """JSON if `name` ends in `.json`, else Markdown."""
    plan = open_plan(decode(data, name), name).plan()
    if not plan.stories:
        raise NoStories(name)
    return with_criteria_warning(plan)


def read_plan(path: Path, name: str | None = None) -> Plan:
    """`parse_plan`, with a warning where the same plan in the other format says something else."""
    name = name or str(path)
    plan = parse_plan(read_bytes(path, name), name)
    warnings = list(plan.warnings)
    for twin, certain in twins_of(path):
        with suppress(CockpitError):
            warnings += disagreements(plan, parse_plan(read_bytes(twin), twin.name), twin.name, certain)
    return plan.model_copy(update={"warnings": tuple(warnings)})


def with_criteria_warning(plan: Plan) -> Plan:
    if bare := [story.id for story in plan.stories if not story.criteria]:
        warning = tr("no acceptance criteria, so nothing says when it is done: {ids}", ids=", ".join(bare))
        return plan.model_copy(update={"warnings": (*plan.warnings, warning)})
    return plan


def require_runnable(plan: Plan, name: str) -> None:
    """Refuse a plan whose stories cannot be told apart or put in order."""
    seen: set[str] = set()
    for story in plan.stories:
        if id_key(story.id) in seen:
            raise CockpitError(tr("two stories have the id {id}; give each its own", id=story.id), name, story.line)
        seen.add(id_key(story.id))
    graph = {story.id: story.depends_on for story in plan.stories}
    for story in plan.stories:
        if unknown := next((other for other in story.depends_on if other not in graph), None):
            message = tr("{id} depends on {other}, which is not a story of this plan", id=story.id, other=unknown)
            raise CockpitError(message, name, story.line)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        message = tr("these stories wait for each other: {circle}", circle=" → ".join(circle))
        raise CockpitError(message, name, plan.story(circle[0]).line) from None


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


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json")
