"""The order in which stories are worked on."""

from collections.abc import Iterable

from cockpit.plans.model import Story


def in_work_order(stories: Iterable[Story]) -> list[Story]:
    """By dependency, then priority, then document order. A dependency that is not among `stories` counts as met."""
    waiting = sorted(stories, key=lambda story: (story.priority is None, story.priority or 0))
    open_ids = {story.id for story in waiting}
    ordered: list[Story] = []
    while waiting:
        # In a circle none is ready; `require_runnable` reports that, and here no story may be lost.
        ready = next((index for index, story in enumerate(waiting) if open_ids.isdisjoint(story.depends_on)), 0)
        ordered.append(waiting.pop(ready))
        open_ids.discard(ordered[-1].id)
    return ordered
