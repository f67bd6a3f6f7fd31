"""A plan's file, in Markdown or JSON: read it, say what is wrong with it, and mark its stories done."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from cockpit.base.decoding import TextFile, decode, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.plans.aside import Aside
from cockpit.plans.companions import current_tag
from cockpit.plans.ids import id_key
from cockpit.plans.issue_lines import IssueLines
from cockpit.plans.json_plan import JsonPlan
from cockpit.plans.labels import fold
from cockpit.plans.markdown_plan import MarkdownPlan
from cockpit.plans.model import Plan, Story
from cockpit.plans.places import RALPH_PLANS
from cockpit.plans.text_edits import apply_edits
from cockpit.plans.work_items import WorkItem, with_work
from cockpit.project.paths import PLANS_DIR, Project

MAX_STORIES = 2000


class NoStories(CockpitError):
    def __init__(self, name: str) -> None:
        if _is_json(name):
            example = '{"userStories": [{"id": "US-001", "title": "...", "acceptanceCriteria": ["..."]}]}'
        else:
            example = tr("### US-001: Title\n**Acceptance Criteria:**\n- [ ] Something that can be checked")
        super().__init__(tr("no stories found. A story looks like this:\n\n{example}", example=example), name)


def open_plan(document: TextFile, name: str) -> MarkdownPlan | JsonPlan | IssueLines:
    """By the name's ending."""
    if name.lower().endswith(".jsonl"):
        return IssueLines(document, name)
    return JsonPlan(document, name) if _is_json(name) else MarkdownPlan(document, name)


def parse_plan(data: bytes, name: str, tag: str = "master") -> Plan:
    source = open_plan(decode(data, name), name)
    items = source.items()
    if not items:
        raise NoStories(name)
    if sum(not (item.story.passes or item.aside) for item in items) > MAX_STORIES:
        raise CockpitError(tr("more than the limit of {limit} stories", limit=MAX_STORIES), name)
    if isinstance(source, JsonPlan):
        items = _under_one_tag(items, source.tags, tag)
    return with_criteria_warning(with_work(source.heading(), items))


def parse_prd(text: str, name: str) -> Plan:
    """A plan that a model wrote must have stories, and not merely list work."""
    document = TextFile(text)
    if not MarkdownPlan(document, name).stories.has_prd_stories:
        raise NoStories(name)
    return parse_plan(text.encode(errors="replace"), name)


def read_plan(path: Path, name: str | None = None) -> Plan:
    """It warns if a copy of the plan in the other format differs. Agents' loops update only one of the two."""
    name = name or str(path)
    plan = parse_plan(read_bytes(path, name), name, current_tag(path))
    warnings = list(plan.warnings)
    for twin, certain in _in_other_format(path):
        with suppress(CockpitError):
            warnings += _disagreements(plan, parse_plan(read_bytes(twin), twin.name), twin.name, certain)
    return plan.model_copy(update={"warnings": tuple(warnings)})


def with_criteria_warning(plan: Plan) -> Plan:
    if bare := [story.id for story in plan.stories if not (story.criteria or story.passes)]:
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
    graph = {story.id: () if story.passes else story.depends_on for story in plan.stories}
    for story in plan.stories:
        if unknown := next((other for other in graph[story.id] if other not in graph), None):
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
    if story_id not in source.ids:
        raise CockpitError(tr("the plan has no story {id}", id=story_id), name)
    return document.encode(apply_edits(document.raw, source.story_edits(source.ids.index(story_id))))


def mark_complete(data: bytes, name: str) -> bytes:
    """Set the plan's own status. Markdown that has none gets a line under its title."""
    document = decode(data, name)
    source = open_plan(document, name)
    return document.encode(apply_edits(document.raw, source.completion_edits())) if source.ids else data


def _is_json(name: str) -> bool:
    return name.lower().endswith((".json", ".jsonc", ".jsonl"))


def _under_one_tag(items: list[WorkItem], tags: list[str], current: str) -> list[WorkItem]:
    """As in Task Master, only the current tag is worked on. If the file has no such tag, the first."""
    current = current if current in tags else tags[0]
    tagged = zip(items, tags, strict=True)
    kept = ((item, tag) for item, tag in tagged if tag == current or not item.story.passes)
    return [item if tag == current else item._replace(aside=item.aside or Aside.OTHER_TAG) for item, tag in kept]


def _in_other_format(path: Path) -> Iterator[tuple[Path, bool]]:
    """Files that may be this plan in the other format, and whether the name alone makes that certain."""
    path = path.resolve()
    root = Project.find(path.parent).root
    if path.suffix.lower() == ".json":
        namesakes = [path.with_name(f"{path.stem.removesuffix('-status')}.md")]
        folders = (path.parent, root / PLANS_DIR)
        others = [file for folder in folders for file in sorted(folder.glob("[pP][rR][dD]*.md"))]
    else:
        namesakes = [path.with_suffix(".json"), path.with_name(f"{path.stem}-status.json")]
        others = [path.with_name("prd.json"), *(root / name for name in RALPH_PLANS)]
    for file in dict.fromkeys(namesakes + others):
        if file.is_file():
            yield file, file in namesakes


def _disagreements(plan: Plan, twin: Plan, twin_name: str, certain: bool) -> list[str]:
    """One warning, or none if they agree or `twin` is another plan altogether."""
    if not certain and not _same_work(plan, twin):
        return []
    ours, theirs = ({id_key(story.id): story for story in side.stories} for side in (plan, twin))
    pairs = [(story, theirs[key]) for key, story in ours.items() if key in theirs]
    differences = {
        tr("only here"): [story.id for key, story in ours.items() if key not in theirs],
        tr("only there"): [story.id for key, story in theirs.items() if key not in ours],
        tr("another title"): [a.id for a, b in pairs if fold(a.title) != fold(b.title)],
        tr("other criteria"): [a.id for a, b in pairs if a.criteria and b.criteria and _letters(a) != _letters(b)],
        tr("done in only one"): [a.id for a, b in pairs if a.passes != b.passes],
    }
    details = "; ".join(f"{kind}: {', '.join(ids)}" for kind, ids in differences.items() if ids)
    message = tr("{twin} disagrees with this plan, and is not used ({details})", twin=twin_name, details=details)
    return [message] if details else []


def _letters(story: Story) -> list[str]:
    """The letters and digits of each criterion, since conversion to JSON drops markup."""
    return ["".join(filter(str.isalnum, each.text.casefold())) for each in story.criteria]


def _same_work(plan: Plan, twin: Plan) -> bool:
    """Ids prove nothing, since every plan has a US-001, and conversion may split and reword the stories."""
    if plan.branch not in (None, "main", "master") and plan.branch == twin.branch:
        return True
    ours, theirs = ({fold(story.title) for story in side.stories} for side in (plan, twin))
    if 3 * len(ours & theirs) >= min(len(ours), len(theirs)):
        return True
    fewer, more = sorted((_vocabulary(plan), _vocabulary(twin)), key=len)
    return len(fewer) >= 8 and 2 * len(fewer & more) >= len(fewer)


def _vocabulary(plan: Plan) -> set[str]:
    return {word for story in plan.stories for word in fold(story.title).split() if len(word) > 2}
