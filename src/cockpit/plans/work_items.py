"""What every reader of a plan gives, and which of it is run."""

from collections.abc import Sequence
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.plans.aside import Aside
from cockpit.plans.model import Plan, SetAside, Story


class WorkItem(NamedTuple):
    story: Story
    aside: Aside | None = None
    parts: tuple["WorkItem", ...] = ()
    """Those of its steps that have an id of their own, or are set aside."""
    parent: str | None = None
    priority: str = ""
    """As it is written."""
    adds_text: bool = False
    """Whether its text is missing from that of the story that it is a part of."""


def with_work(plan: Plan, items: Sequence[WorkItem]) -> Plan:
    """Nothing waits for what is cancelled. What waits for any other work that is set aside is blocked."""
    aside = {item.story.id: item.aside for item in items if item.aside}
    needed_by: dict[str, list[str]] = {}
    for story in (item.story for item in items if not item.story.passes):
        for other in story.depends_on:
            needed_by.setdefault(other, []).append(story.id)
    undone = [story_id for story_id, status in aside.items() if status not in (Aside.CANCELLED, Aside.OPTIONAL)]
    for story_id in undone:
        blocked = [other for other in needed_by.get(story_id, ()) if other not in aside]
        aside |= dict.fromkeys(blocked, Aside.BLOCKED)
        undone += blocked
    stories: list[Story] = []
    listed: list[SetAside] = []
    for item in items:
        story = item.story
        if story.id in aside:
            listed.append(_set_aside(story, aside[story.id]))
            continue
        needs = tuple(other for other in story.depends_on if other not in aside)
        stories.append(story.model_copy(update={"depends_on": needs, "body": _whole_text(item)}))
        listed += [_set_aside(part.story, part.aside) for part in item.parts if part.aside]
    return plan.model_copy(update={"stories": tuple(stories), "set_aside": tuple(listed)})


def _whole_text(item: WorkItem) -> str:
    parts = [(f"{part.story.id} {part.story.title}".strip(), part) for part in item.parts]
    details = (
        "\n".join(filter(None, (name, part.story.body, *(f"- {each.text}" for each in part.story.criteria))))
        for name, part in parts
        if part.adds_text
    )
    undone = (
        tr("Leave out {step}: {status}.", step=name, status=part.aside.shown) for name, part in parts if part.aside
    )
    return "\n\n".join(filter(None, (item.story.body, *details, *undone)))


def _set_aside(story: Story, status: Aside) -> SetAside:
    return SetAside(id=story.id, title=story.title, status=status, line=story.line)
