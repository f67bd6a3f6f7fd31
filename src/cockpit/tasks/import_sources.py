"""Finds and reads what an import brings: Backlog.md's files, and any plan."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.short_lists import name_list
from cockpit.plans.aside import Aside
from cockpit.plans.json_plan import JsonPlan
from cockpit.plans.labels import fold
from cockpit.plans.places import TASK_LISTS, files_at
from cockpit.plans.plan_file import open_plan
from cockpit.plans.remarks import line_spans
from cockpit.plans.story_text import without_criteria
from cockpit.plans.work_items import WorkItem
from cockpit.tasks.backlog_md import backlog_files, backlog_task
from cockpit.tasks.foreign_task import ForeignTask
from cockpit.tasks.labels import Labels
from cockpit.tasks.task import Status

_BACKLOGS = ("backlog", ".backlog")
_TOOLS_BY_FOLDER = {".kiro": "Kiro", "openspec": "OpenSpec", ".beads": "beads", "superpowers": "superpowers"}
_SPEC_KIT, _TASK_MASTER = "spec-kit", "Task Master"
_TAGS = re.compile(r"\A(?:\[\w+\]\s*)+")


class FoundTasks(NamedTuple):
    tasks: list[ForeignTask]
    problems: list[str]
    """What was skipped, and why. The rest is read all the same."""


def read_sources(path: Path) -> FoundTasks:
    """`path` is a file, a Backlog.md folder, or a project whose usual places are searched."""
    found = FoundTasks([], [])
    if not path.is_dir():
        _take(_backlog_tasks(path, is_backlog=False) or _plan_tasks(path, found.problems), path, found)
    for file, read in _readers_in(path, found.problems) if path.is_dir() else ():
        try:
            _take(read(file), file, found)
        except CockpitError as error:
            found.problems.append(str(error))
    if not found.tasks:
        raise CockpitError("\n".join([tr("no tasks to import here"), *found.problems]), path)
    return found


def _readers_in(folder: Path, problems: list[str]) -> Iterator[tuple[Path, Callable[[Path], list[ForeignTask]]]]:
    places = {folder: folder.resolve().name in _BACKLOGS, **{folder / name: True for name in _BACKLOGS}}
    for place, is_backlog in places.items():
        for file in backlog_files(place, is_backlog=is_backlog):
            yield file, partial(_backlog_tasks, is_backlog=is_backlog)
    for file in files_at(folder, TASK_LISTS):
        yield file, partial(_plan_tasks, problems=problems)


def _take(tasks: list[ForeignTask], path: Path, found: FoundTasks) -> None:
    """A queue would run a pending task, so a deferred one waits for a later import."""
    found.tasks.extend(task for task in tasks if not task.is_deferred)
    if deferred := [task.id for task in tasks if task.is_deferred]:
        found.problems.append(f"{path}: {tr('deferred: {ids}', ids=name_list(deferred, 12))}")


def _backlog_tasks(path: Path, *, is_backlog: bool) -> list[ForeignTask]:
    task = backlog_task(read_document(path).text, path.parent.resolve() / path.name, is_backlog=is_backlog)
    if is_backlog and not task:
        raise CockpitError(tr("not a task of Backlog.md"), path)
    return [task] if task else []


def _plan_tasks(path: Path, problems: list[str]) -> list[ForeignTask]:
    source, home = open_plan(read_document(path), str(path)), path.resolve()
    items = source.items()
    if not items:
        raise CockpitError(tr("it lists no work"), path)
    if lines := source.heading().left_out:
        problems.append(f"{path}: {tr('lines {lines} are in no task', lines=line_spans(lines))}")
    tags = source.tags if isinstance(source, JsonPlan) else [""] * len(items)
    tool = _tool(home, items, tags)
    return [task for item, tag in zip(items, tags, strict=True) for task in _tasks(item, tool, home, tag)]


def _tool(path: Path, items: list[WorkItem], tags: list[str]) -> str:
    if any(tags) or path.name.endswith("tasks.json"):
        return _TASK_MASTER
    if any(re.fullmatch(r"T\d+[a-z]?", each.story.id, re.I) for item in items for each in (item, *item.parts)):
        return _SPEC_KIT
    return next((_TOOLS_BY_FOLDER[part] for part in reversed(path.parts) if part in _TOOLS_BY_FOLDER), "plan")


def _tasks(item: WorkItem, tool: str, home: Path, tag: str, parent: ForeignTask | None = None) -> Iterator[ForeignTask]:
    """The story, then those of its steps that have ids, as its children. Ids are noted as earlier imports did."""
    story, parts = item.story, [part for part in item.parts if part.story.id]
    task_id, title = story.id, _TAGS.sub("", story.title) or story.title
    if tool == _TASK_MASTER:
        task_id = f"{tag or 'master'}/{task_id.removeprefix(f'{tag}:')}"
    elif tool == _SPEC_KIT and parts and not parent and not re.fullmatch(r"T\d+[a-z]?", task_id, re.I):
        task_id, title = fold(task_id) or task_id, f"{story.id}: {story.title}"
    status: Status = "done" if story.passes else "pending"
    if status == "pending" and (item.aside is Aside.CANCELLED or (parent and parent.status == "abandon")):
        status = "abandon"
    criteria = (each.text for each in story.criteria if each.judged or each.ticked)
    titles = tuple(fold(part.story.title)[:40] or part.story.id for part in parts)
    task = ForeignTask(
        tool,
        home,
        task_id,
        title,
        status,
        without_criteria(story),
        parent.id if parent else item.parent,
        tuple(text for text in criteria if not any(title in fold(text) for title in titles)),
        story.depends_on,
        Labels(one_line(item.priority)),
        is_deferred=item.aside is Aside.DEFERRED or bool(parent and parent.is_deferred),
    )
    yield task
    for part in parts:
        yield from _tasks(part, tool, home, tag, task)
