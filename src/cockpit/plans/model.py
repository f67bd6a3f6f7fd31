"""A plan as cockpit works with it, whether it was written in Markdown or JSON."""

from collections.abc import Iterable

from cockpit.base.records import Record
from cockpit.plans.aside import Aside


class Criterion(Record):
    text: str
    ticked: bool = False
    command: str | None = None
    """From `check: ...` in backticks."""
    judged: bool = True
    """False for a step that is done already, or that only says to commit or to run the tests."""


class Story(Record):
    id: str
    title: str
    criteria: tuple[Criterion, ...] = ()
    passes: bool = False
    """What the document says: a claim."""
    body: str = ""
    """The story's own text, for prompts."""
    line: int | None = None
    priority: int | None = None
    """The lowest goes first; stories with none follow, in document order."""
    depends_on: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Files, folders or globs that the story lists as its scope."""
    refactoring: bool = False


class SetAside(Record):
    """A story or a step that is not run, and keeps its status."""

    id: str
    title: str
    status: Aside
    line: int | None = None


class Plan(Record):
    title: str
    stories: tuple[Story, ...]
    goals: str = ""
    non_goals: str = ""
    branch: str | None = None
    warnings: tuple[str, ...] = ()
    """What the person should see before approving, such as a story with no criteria."""
    is_listed_work: bool = False
    """Whether it is a Markdown document that is no PRD."""
    set_aside: tuple[SetAside, ...] = ()
    left_out: tuple[int, ...] = ()
    """The lines with a box, a step or a task that is in no story."""

    def story(self, story_id: str) -> Story:
        return next(story for story in self.stories if story.id == story_id)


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
