"""Copies the tasks of other tools into `todo/`, each only once. The sources never change."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import yaml

from cockpit.base.decoding import TextFile
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.tasks.content import note_of, with_note
from cockpit.tasks.file_names import Parts
from cockpit.tasks.foreign_task import ForeignTask
from cockpit.tasks.labels import Labels
from cockpit.tasks.store import PendingChange, TaskChange, TaskStore
from cockpit.tasks.task import Task

_LONGEST_TITLE = 120


class ImportedTask(NamedTuple):
    source: ForeignTask
    title: str
    number: str | None
    file: str
    new: bool
    """False if an earlier import brought it."""


def preview(store: TaskStore, tasks: Sequence[ForeignTask]) -> list[ImportedTask]:
    """What `import_tasks` would do. It writes nothing."""
    return _place(PendingChange(store, store.read()), tasks)


def import_tasks(store: TaskStore, tasks: Sequence[ForeignTask]) -> tuple[TaskChange, list[ImportedTask]]:
    imports: list[ImportedTask] = []
    return store.change(tr("import tasks"), [], lambda draft, _: imports.extend(_place(draft, tasks))), imports


def _place(draft: PendingChange, tasks: Sequence[ForeignTask]) -> list[ImportedTask]:
    """A task is known by its tool and id, with the same place or, if the source has moved, the same title."""
    root = draft.board.root
    noted = [(note, task) for task in draft.board.tasks if (note := note_of(task.text, "imported"))]
    by_origin = dict(noted)
    by_title = {(note.rpartition(" ")[0], task.title): task for note, task in noted}
    uses = Counter(_origin(task, root) for task in tasks)
    placed: dict[tuple[Path, str | None], Parts] = {}
    imports = []
    for task in _parents_first(tasks):
        origin, title = _origin(task, root), one_line(task.title, _LONGEST_TITLE)
        if uses[origin] > 1:
            origin += f"#{quote(title)}"
        known = by_origin.get(origin) or by_title.get((origin.rpartition(" ")[0], title))
        if known and (origin in by_origin or _same_source(known, origin, root)):
            parts = known.parts
            imports.append(ImportedTask(task, known.title, known.number, known.file, new=False))
        else:
            text = with_note(TextFile(_text(task, title)), "imported", origin)
            parts = draft.create(placed.get((task.home, task.parent), ()), title, text, task.status)
            imports.append(ImportedTask(task, title, draft.board.naming.number(parts), draft.created[-1], new=True))
        placed.setdefault((task.home, task.id), parts)
    return imports


def _origin(task: ForeignTask, root: Path) -> str:
    """Three words: the tool, the id and the place."""
    words = (task.tool.lower().replace(" ", "-"), task.id, os.path.relpath(task.home, root))
    return " ".join(quote(word.encode(errors="replace")) for word in words)


def _same_source(imported: Task, origin: str, root: Path) -> bool:
    """Two features of one project may both have a `T001 Set up`, so a title alone proves nothing."""
    notes = (note_of(imported.text, "imported") or "", origin)
    then, now = (note.rpartition(" ")[2].partition("#")[0] for note in notes)
    return then == now or not os.path.lexists(root / unquote(then))


def _parents_first(tasks: Sequence[ForeignTask]) -> list[ForeignTask]:
    parents = {(task.home, task.id): task.parent for task in tasks}

    def depth(task: ForeignTask) -> int:
        above: set[str | None] = set()
        parent = task.parent
        while parent and (task.home, parent) in parents and parent not in above:
            above.add(parent)
            parent = parents[task.home, parent]
        return len(above)

    return sorted(tasks, key=depth)


def _text(task: ForeignTask, title: str) -> str:
    # A title that had to be cut stands whole in the text.
    parts = [f"# {title}", task.title if len(task.title) > len(title) else "", task.text if task.text != title else ""]
    if task.needs:
        parts.insert(1, tr("In {tool} it depended on: {ids}", tool=task.tool, ids=", ".join(task.needs)))
    if task.criteria:
        items = ("- " + criterion.strip().replace("\n", "\n  ") for criterion in task.criteria)
        parts += [tr("## Acceptance criteria"), "\n".join(items)]
    return TextFile(_front_matter(task.labels) + "\n\n".join(filter(None, parts))).text + "\n"


def _front_matter(labels: Labels) -> str:
    facts = {key: value for key, value in {"priority": labels.priority, "tags": list(labels.tags)}.items() if value}
    return f"---\n{yaml.safe_dump(facts, allow_unicode=True, width=10_000)}---\n\n" if facts else ""
