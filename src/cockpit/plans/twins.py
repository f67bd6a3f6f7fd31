"""The same plan kept twice, in Markdown and in JSON. Loops update only one of them, so they drift apart."""

from collections.abc import Iterator
from pathlib import Path

from cockpit.base.messages import tr
from cockpit.plans.ids import id_key
from cockpit.plans.labels import fold
from cockpit.plans.model import Plan
from cockpit.project.paths import PLANS_DIR, Project

_RALPH_PLANS = ("prd.json", f"{PLANS_DIR}/prd.json", "scripts/ralph/prd.json")


def twins_of(path: Path) -> Iterator[tuple[Path, bool]]:
    """Files that may be this plan in the other format, and whether the name alone makes that certain."""
    path = path.resolve()
    root = Project.find(path.parent).root
    if path.suffix.lower() == ".json":
        namesakes = [path.with_name(f"{path.stem.removesuffix('-status')}.md")]
        others = [
            file for folder in (path.parent, root / PLANS_DIR) for file in sorted(folder.glob("[pP][rR][dD]*.md"))
        ]
    else:
        namesakes = [path.with_suffix(".json"), path.with_name(f"{path.stem}-status.json")]
        others = [path.with_name("prd.json"), *(root / name for name in _RALPH_PLANS)]
    for file in dict.fromkeys(namesakes + others):
        if file.is_file():
            yield file, file in namesakes


def disagreements(plan: Plan, twin: Plan, twin_name: str, certain: bool) -> list[str]:
    """One warning, or none if they agree or `twin` is another plan altogether."""
    if not certain and not _same_work(plan, twin):
        return []
    ours, theirs = ({id_key(story.id): story for story in side.stories} for side in (plan, twin))
    pairs = [(story, theirs[key]) for key, story in ours.items() if key in theirs]
    differences = {
        tr("only here"): [story.id for key, story in ours.items() if key not in theirs],
        tr("only there"): [story.id for key, story in theirs.items() if key not in ours],
        tr("another title"): [a.id for a, b in pairs if fold(a.title) != fold(b.title)],
        tr("other criteria"): [
            a.id
            for a, b in pairs
            if a.criteria and b.criteria and [_gist(c.text) for c in a.criteria] != [_gist(c.text) for c in b.criteria]
        ],
        tr("done in only one"): [a.id for a, b in pairs if a.passes != b.passes],
    }
    details = "; ".join(f"{kind}: {', '.join(ids)}" for kind, ids in differences.items() if ids)
    message = tr("{twin} disagrees with this plan, and is not used ({details})", twin=twin_name, details=details)
    return [message] if details else []


def _gist(text: str) -> str:
    """Conversion to JSON drops markup."""
    return "".join(filter(str.isalnum, text.casefold()))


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
