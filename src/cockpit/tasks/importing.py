"""Copies tasks from Backlog.md, spec-kit and Task Master into `todo/`, each only once. The sources never change."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import yaml

from cockpit.base.decoding import TextFile, read_document
from cockpit.base.errors import CockpitError
from cockpit.base.front_matter import split_front_matter
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.plans.fields import criterion_of
from cockpit.plans.json_text import load_json
from cockpit.plans.labels import fold, says_done
from cockpit.plans.rows import Row, read_rows
from cockpit.tasks.content import note_of, title_of, with_note
from cockpit.tasks.file_names import Parts
from cockpit.tasks.labels import Labels, labels_of
from cockpit.tasks.store import PendingChange, TaskChange, TaskStore
from cockpit.tasks.task import Status, Task

_LONGEST_TITLE = 120


_BACKLOG_FOLDERS = ("tasks", "completed", "drafts", "archive")
_BACKLOG_NAME = re.compile(r"([^\W\d]+-\d+(?:\.\d+)*)[ -]+(.*)")
_SPEC_KIT_TASK = re.compile(r"\**(T\d+[a-z]?)\b\**[:：]?\s*(?:\[\w+\]\s*)*(.*)", re.DOTALL | re.IGNORECASE)
_USUAL_PLACES = (
    *("backlog", ".backlog"),
    *("specs/*/*tasks.md", "*/tasks.md", "*tasks.md"),
    *(".taskmaster/tasks/tasks.json", "tasks/tasks.json", "*tasks.json"),
)
_GIVEN_UP = re.compile(r"cancel|abandon|won t|wont|reject|obsolete|已?取消|已?放弃")


class ForeignTask(NamedTuple):
    """A task of another tool."""

    tool: str
    home: Path
    """The file or folder within which `id` is unique."""
    id: str
    title: str
    status: Status
    text: str = ""
    parent: str | None = None
    criteria: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    labels: Labels = Labels()


class FoundTasks(NamedTuple):
    tasks: list[ForeignTask]
    problems: list[str]
    """Why some files could not be read. The others are read all the same."""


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
    parts = [f"# {title}", task.text if task.text != title else ""]
    if task.needs:
        parts.insert(1, tr("In {tool} it depended on: {ids}", tool=task.tool, ids=", ".join(task.needs)))
    if task.criteria:
        items = ("- " + criterion.strip().replace("\n", "\n  ") for criterion in task.criteria)
        parts += [tr("## Acceptance criteria"), "\n".join(items)]
    return TextFile(_front_matter(task.labels) + "\n\n".join(filter(None, parts))).text + "\n"


def _front_matter(labels: Labels) -> str:
    facts = {key: value for key, value in {"priority": labels.priority, "tags": list(labels.tags)}.items() if value}
    return f"---\n{yaml.safe_dump(facts, allow_unicode=True, width=10_000)}---\n\n" if facts else ""


def read_sources(path: Path) -> FoundTasks:
    """`path` is a file, a Backlog.md folder, or a project whose usual places are searched."""
    tasks, problems = [] if path.is_dir() else _read_file(path), []
    for file in _files_in(path) if path.is_dir() else ():
        try:
            tasks += _read_file(file)
        except CockpitError as error:
            problems.append(str(error))
    if not tasks:
        raise CockpitError("\n".join([tr("no Backlog.md, spec-kit or Task Master tasks here"), *problems]), path)
    return FoundTasks(tasks, problems)


def _files_in(folder: Path) -> list[Path]:
    places = [place for pattern in _USUAL_PLACES for place in sorted(folder.glob(pattern))]
    backlog = [file for place in (folder, *places) if place.is_dir() for file in _backlog_files(place)]
    backlog.sort(key=lambda file: [part.zfill(9) for part in re.findall(r"\d+|[^\W\d]+", file.stem.partition(" ")[0])])
    return list(dict.fromkeys(backlog + [place for place in places if place.is_file()]))


def _backlog_files(folder: Path) -> list[Path]:
    files = [*folder.glob("*.md"), *(file for name in _BACKLOG_FOLDERS for file in (folder / name).rglob("*.md"))]
    return sorted(file for file in files if _BACKLOG_NAME.fullmatch(file.stem) and "milestones" not in file.parts[-2:])


def _read_file(path: Path) -> list[ForeignTask]:
    text = read_document(path).text
    if path.suffix.lower() == ".json":
        return list(_task_master(load_json(text, str(path)), path.resolve()))
    name = _BACKLOG_NAME.fullmatch(path.stem)
    if name and (" - " in path.stem or re.search(r"(?m)^id:", split_front_matter(text)[0])):
        return [_backlog_task(text, path.parent.resolve() / path.name, name[1], name[2])]
    return list(_spec_kit(read_rows(text, str(path)), path.resolve()))


def _status(word: object, otherwise: Status = "pending") -> Status:
    return "done" if says_done(str(word)) else "abandon" if _GIVEN_UP.match(fold(str(word))) else otherwise


def _strings(value: object) -> tuple[str, ...]:
    entries = value if isinstance(value, list) else []
    return tuple(str(entry) for entry in entries if isinstance(entry, str | int | float))


def _backlog_task(text: str, path: Path, task_id: str, slug: str) -> ForeignTask:
    front_matter, body = split_front_matter(text)
    facts = _front_matter_facts(front_matter)
    areas = [folder for folder in path.parents[:3] if folder.name in _BACKLOG_FOLDERS][:2]
    archived = any(folder.name == "archive" for folder in areas)
    area = areas[-1] if archived else next(iter(areas), None)
    by_folder: Status = "abandon" if archived else "done" if area and area.name == "completed" else "pending"
    task_id = task_id.lower()
    # A project can change its prefix, and older parent ids then keep the former one.
    parent_number = re.search(r"\d[\d.]*$", str(facts.get("parent_task_id") or task_id.rpartition(".")[0]))
    body = re.sub(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?", "", body)
    body = re.sub(r"(?m)^(\s*- \[.\] )#\d+ ", r"\1", body)
    title = facts.get("title")
    return ForeignTask(
        "Backlog.md",
        area.parent if area else path.parent,
        task_id,
        title if isinstance(title, str) and title else title_of(body) or slug.replace("-", " "),
        _status(facts.get("status", ""), by_folder),
        re.sub(r"\A\s*# .*", "", body).strip(),
        f"{task_id.rpartition('-')[0]}-{parent_number[0]}" if parent_number else None,
        needs=_strings(facts.get("dependencies")),
        labels=labels_of(text),
    )


def _front_matter_facts(text: str) -> dict[str, Any]:
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(facts := yaml.load(text, yaml.BaseLoader), dict):
            return {key: value for key, value in facts.items() if key == "dependencies" or isinstance(value, str)}
    # Backlog.md has written `assignee: @name`, which is not YAML.
    return {key: value.strip("'\" ") for key, value in re.findall(r"(?m)^(\w+): +(\S.*)", text)}


def _spec_kit(rows: list[Row], path: Path) -> Iterator[ForeignTask]:
    """Each phase becomes a parent."""
    phases: list[tuple[str, list[list[Row]]]] = [("", [])]
    entry: list[Row] = []
    for row in rows:
        if row.kind == "heading" and row.level <= 2:
            phases.append((row.text if row.level == 2 else "", []))
        if row.kind == "item" and row.ticked is not None and _SPEC_KIT_TASK.match(row.unboxed):
            phases[-1][1].append(entry := [row])
        elif entry and (row.depth > entry[0].depth or (row.depth == entry[0].depth and row.kind != "item")):
            entry.append(row)
        else:
            entry = []
    for title, entries in phases:
        phase = fold(title.partition(":")[0]) or None
        if phase and entries:
            status: Status = "done" if all(rows[0].ticked for rows in entries) else "pending"
            yield ForeignTask("spec-kit", path, phase, title, status)
        for item in map(criterion_of, entries):
            if task := _SPEC_KIT_TASK.match(item.text):
                task_id, text, status = task[1], task[2], "done" if item.ticked else "pending"
                yield ForeignTask("spec-kit", path, task_id, text.partition("\n")[0] or task_id, status, text, phase)


def _task_master(data: Any, path: Path) -> Iterator[ForeignTask]:
    # A file from before tags is what the tag `master` holds now.
    tags = {"master": data} if isinstance(data, dict) and isinstance(data.get("tasks"), list) else data
    for tag, content in tags.items() if isinstance(tags, dict) else ():
        if isinstance(content, dict):
            yield from _task_master_level(content.get("tasks"), path, tag, None)


def _task_master_level(tasks: Any, path: Path, tag: str, parent: str | None) -> Iterator[ForeignTask]:
    for position, task in enumerate(tasks if isinstance(tasks, list) else (), 1):
        if isinstance(task, dict):
            own = str(task.get("id", position))
            task_id = f"{parent}.{own}" if parent else f"{tag}/{own}"
            text = "\n\n".join(str(task[key]) for key in ("description", "details") if task.get(key))
            tests = (task.get(key) for key in ("acceptanceCriteria", "testStrategy"))
            criteria = tuple(entry for test in tests if test for entry in _strings(test) or (str(test),))
            title, status = str(task.get("title") or own), _status(task.get("status", ""))
            needs = _strings(task.get("dependencies"))
            labels = Labels(one_line(str(task.get("priority") or "")))
            yield ForeignTask("Task Master", path, task_id, title, status, text, parent, criteria, needs, labels)
            yield from _task_master_level(task.get("subtasks"), path, tag, task_id)
