"""Everything that can be done to tasks. Each call is one change: whole or not at all, and one undo."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from cockpit.base.decoding import TextFile, decode, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.printable import one_line
from cockpit.project.own_writes import record_own_writes
from cockpit.tasks.board import Board
from cockpit.tasks.content import with_note, with_title, without_notes
from cockpit.tasks.dependencies import Dependencies
from cockpit.tasks.file_names import Parts, parse_name
from cockpit.tasks.file_operations import FileMove, FileWrite, History, Step, moves
from cockpit.tasks.index import TaskIndex
from cockpit.tasks.placing import End, Placing, Side
from cockpit.tasks.renumbering import REVIEWS_DIR, Direction, Numbers, arrange, family_of, require_own_number
from cockpit.tasks.task import Status, Task

MAX_TITLE = 500

_LABELS = {
    "pending": translatable("reopen {tasks}"),
    "done": translatable("finish {tasks}"),
    "abandon": translatable("abandon {tasks}"),
    "up": translatable("move {tasks} up"),
    "down": translatable("move {tasks} down"),
    "top": translatable("move {tasks} to the top"),
    "bottom": translatable("move {tasks} to the bottom"),
    "before": translatable("move {tasks} before {other}"),
    "after": translatable("move {tasks} after {other}"),
    "indent": translatable("indent {tasks}"),
    "outdent": translatable("outdent {tasks}"),
}


class TaskChange(NamedTuple):
    label: str
    """What was done, or undone, for people."""
    tasks: list[Task]
    """The tasks that it was about, as they are now."""
    moved: dict[str, str]
    """The new path of every file that moved, by its old one."""
    board: Board


class PendingChange:
    """A change to the task files while it is being put together."""

    def __init__(self, index: TaskIndex, board: Board) -> None:
        self.board = board
        self.numbers = Numbers(index.project, board)
        self.targets: dict[str, str] = {}
        """The new path of each file that moves."""
        self.created: list[str] = []
        self.writes: list[Step] = []
        self._root, self._index = index.root, index

    def current(self, task: Task) -> Task:
        """`task` as it is now. Another writer may have changed its status since it was read."""
        found = self.board.follow(task)
        if not found or found.name.slug != task.name.slug:
            raise CockpitError(tr("has been moved or deleted"), task.file)
        if not found.subpath:
            raise CockpitError(found.problem or "", found.file)
        return found

    def create(self, parent: Parts, title: str, text: str, status: Status = "pending") -> Parts:
        parts, naming = self.numbers.take(parent), self.board.naming
        file = f"{self._index.folder(status)}/{naming.stem(parts, naming.slug(title))}.md"
        self.writes.append(FileWrite(file, None, text.encode(errors="replace")))
        self.created.append(file)
        return parts

    def edit(self, task: Task, rewrite: Callable[[TextFile], str]) -> None:
        """The file keeps its encoding."""
        old = read_bytes(task.path, task.file)
        document = decode(old, task.file)
        new = document.encode(rewrite(document))
        if new == old:
            return
        if task.path.is_symlink() and not task.path.resolve().is_relative_to(self._root):
            raise CockpitError(tr("outside the project at {root}", root=self._root), task.file)
        self.writes.append(FileWrite(task.file, old, new))

    def set_name(self, task: Task, parts: Parts, slug: str) -> None:
        """A review has the name of its task, so it is renamed too."""
        path = PurePosixPath(task.file)
        name = (self.board.naming.stem(parts, slug, task.name) if parts else slug) + path.suffix
        self.targets[task.file] = str(path.with_name(name))
        if os.path.lexists(self._root / REVIEWS_DIR / path.name):
            self.targets[f"{REVIEWS_DIR}/{path.name}"] = f"{REVIEWS_DIR}/{name}"

    def set_numbers(self, numbers: Mapping[Task, Parts]) -> None:
        for task, parts in numbers.items():
            self.set_name(task, parts, task.name.slug)

    def update_dependencies(self) -> None:
        dependencies, written = Dependencies(self.board, self.targets), {step.files[0] for step in self.writes}
        for task in dependencies.outdated():
            if task.file not in written and not task.path.is_symlink():
                self.edit(task, lambda document: dependencies.updated(document.raw))

    def placing(self) -> Placing:
        reviews = {path.name for path in (self._root / REVIEWS_DIR).glob("*")}
        return Placing(self.board, self.numbers, lambda task: 1 + (task.file.rpartition("/")[2] in reviews))


class TaskStore(TaskIndex):
    """Keep one for as long as tasks are on show: it rereads only what changed."""

    def add(self, title: str, *, parent: Task | None = None, text: str | None = None) -> TaskChange:
        """`text` is the whole file; without it, the project's template."""
        from cockpit.tasks.template import load_template  # listing must not load a Markdown parser

        title = clean_title(title)
        content = load_template(self.project).new_task(title) if text is None else text

        def plan(draft: PendingChange, parents: list[Task]) -> None:
            for task in parents:
                require_own_number(draft.board, task)
            draft.create(parents[0].parts if parents else (), title, content)

        return self.change(tr("add {tasks}", tasks=one_line(title, 60)), [parent] if parent else [], plan)

    def finish(self, tasks: Sequence[Task], *, evidence: str | None = None) -> TaskChange:
        """`evidence` is the id of the run that verified them."""
        note = partial(with_note, kind="evidence", value=evidence) if evidence else None
        return self._set_status(tasks, "done", note)

    def adopt_finish(self, task: Task, evidence: str) -> None:
        """A merge has brought the finished copy of `task` under an older name. The task takes that copy's place."""
        board = self.read()
        copy = next((each for each in board.tasks if each.evidence == evidence), None)
        if not (copy and (copy.title == task.title or copy.parts == task.parts) and board.at(task.file) == task):
            return

        def plan(draft: PendingChange, tasks: list[Task]) -> None:
            draft.writes.append(FileWrite(copy.file, read_bytes(copy.path, copy.file), None))
            draft.edit(tasks[0], partial(with_note, kind="evidence", value=evidence))
            draft.targets[task.file] = f"{self.folder('done')}/{task.subpath}"

        self.change(tr(_LABELS["done"], tasks=_names([task])), [task], plan)

    def abandon(self, tasks: Sequence[Task], *, reason: str = "") -> TaskChange:
        note = partial(with_note, kind="abandoned", value=one_line(reason, 2000), label=tr("Abandoned:"))
        return self._set_status(tasks, "abandon", note if reason.strip() else None)

    def reopen(self, tasks: Sequence[Task]) -> TaskChange:
        return self._set_status(tasks, "pending", None)

    def rename(self, task: Task, title: str) -> TaskChange:
        """Change its heading and its file name. The number stays."""
        title = clean_title(title)

        def plan(draft: PendingChange, tasks: list[Task]) -> None:
            slug = draft.board.naming.slug(title)
            # With no number in front, `3_ways_to_pay` would pass for task 3.
            parts = tasks[0].parts or (draft.numbers.take(()) if parse_name(slug).parts else ())
            draft.edit(tasks[0], lambda document: with_title(document, title))
            draft.set_name(tasks[0], parts, slug)

        return self.change(tr("rename {tasks}", tasks=_names([task])), [task], plan)

    def rewrite(self, task: Task, text: str) -> TaskChange:
        """Replace its text, unless the file was edited after `task` was read. Encoding and line ends stay."""

        def replace(document: TextFile) -> str:
            if document.text != task.text:
                raise CockpitError(tr("has been edited or moved in the meantime"), task.file)
            return TextFile(text.encode(errors="replace").decode()).text.replace("\n", document.newline)

        label = tr("rewrite {tasks}", tasks=_names([task]))
        return self.change(label, [task], lambda draft, tasks: draft.edit(tasks[0], replace))

    @contextmanager
    def editing(self, task: Task) -> Iterator[None]:
        """Around the person's editor. The edit can then be undone, and an open run does not take it for an agent's."""
        before = _bytes_of(task)
        try:
            yield
        finally:
            record_own_writes(self.project, [task.path])
            if before is not None and (after := _bytes_of(task)) not in (None, before):
                history = History(self.project)
                with history.writing():
                    history.note(tr("edit {tasks}", tasks=_names([task])), [FileWrite(task.file, before, after)])

    def move(self, tasks: Sequence[Task], direction: Direction) -> TaskChange:
        def plan(draft: PendingChange, current: list[Task]) -> None:
            draft.set_numbers(arrange(draft.board, draft.numbers, current, direction))

        return self.change(tr(_LABELS[direction], tasks=_names(tasks)), tasks, plan)

    def move_to_end(self, tasks: Sequence[Task], end: End) -> TaskChange:
        def plan(draft: PendingChange, current: list[Task]) -> None:
            draft.set_numbers(draft.placing().at_end(current, end))

        return self.change(tr(_LABELS[end], tasks=_names(tasks)), tasks, plan)

    def move_beside(self, tasks: Sequence[Task], side: Side, anchor: Task) -> TaskChange:
        def plan(draft: PendingChange, current: list[Task]) -> None:
            draft.set_numbers(draft.placing().beside(current, side, draft.current(anchor)))

        return self.change(tr(_LABELS[side], tasks=_names(tasks), other=_names([anchor])), tasks, plan)

    def renumber(self, tasks: Sequence[Task], number: str | None = None) -> TaskChange:
        """With no `number`, each gets the next one of its level: the cure for a missing or duplicate number."""
        wanted = None if number is None else _parse_number(number)

        def plan(draft: PendingChange, current: list[Task]) -> None:
            if wanted:
                draft.set_numbers(draft.placing().at_number(current, wanted))
                return
            for task in current:
                parts = draft.numbers.take(task.parts[:-1])
                draft.set_numbers({each: parts + each.parts[len(parts) :] for each in family_of(draft.board, task)})

        return self.change(tr("renumber {tasks}", tasks=_names(tasks)), tasks, plan)

    def undo(self) -> TaskChange:
        """Take back the last change made in this checkout, by any process."""
        return self._replay(History.undo)

    def redo(self) -> TaskChange:
        return self._replay(History.redo)

    def change(
        self, label: str, tasks: Sequence[Task], plan: Callable[[PendingChange, list[Task]], None]
    ) -> TaskChange:
        """Under the writers' lock, let `plan` fill a draft, and apply that. `plan` gets `tasks` as they are now."""
        history = History(self.project)
        with history.writing():
            draft = PendingChange(self, self.scan([task.path for task in tasks] if tasks else None))
            current = list(dict.fromkeys(map(draft.current, tasks)))
            plan(draft, current)
            draft.update_dependencies()
            if steps := draft.writes + moves(draft.targets):
                draft.numbers.save()
                history.commit(label, steps)
            return self._outcome(label, steps, draft.created or [draft.targets.get(t.file, t.file) for t in current])

    def _replay(self, replay: Callable[[History], tuple[str, list[Step]]]) -> TaskChange:
        history = History(self.project)
        with history.writing():
            label, steps = replay(history)
            return self._outcome(label, steps, [step.files[-1] for step in steps])

    def _set_status(self, tasks: Sequence[Task], status: Status, note: Callable[[TextFile], str] | None) -> TaskChange:
        def renote(document: TextFile) -> str:
            bare = without_notes(document.raw, "evidence", "abandoned")
            return note(TextFile(bare)) if note else bare

        def plan(draft: PendingChange, current: list[Task]) -> None:
            for task in current:
                if note or (task.status != status and not task.problem):
                    draft.edit(task, renote)
                if task.status != status:
                    draft.targets[task.file] = f"{self.folder(status)}/{task.subpath}"

        return self.change(tr(_LABELS[status], tasks=_names(tasks)), tasks, plan)

    def _outcome(self, label: str, steps: Sequence[Step], files: Sequence[str]) -> TaskChange:
        board = self.scan(self.root / file for step in steps for file in step.files)
        origins: dict[str, str] = {}
        for step in steps:
            if isinstance(step, FileMove):
                origins[step.target] = origins.pop(step.source, step.source)
        tasks = [task for file in dict.fromkeys(files) if (task := board.at(file))]
        return TaskChange(label, tasks, {old: new for new, old in origins.items()}, board)


def clean_title(title: str) -> str:
    if not title.strip() or len(title) > MAX_TITLE:
        raise CockpitError(tr("a title needs 1 to {limit} characters", limit=MAX_TITLE))
    return one_line(title, MAX_TITLE)


def _parse_number(text: str) -> Parts:
    name = parse_name(text.strip())
    if not name.parts or name.slug:
        raise CockpitError(tr("`{text}` is no task number; write it as 07 or 07.02", text=one_line(text, 60)))
    return name.parts


def _bytes_of(task: Task) -> bytes | None:
    try:
        return read_bytes(task.path, task.file)
    except CockpitError:
        return None


def _names(tasks: Sequence[Task]) -> str:
    return one_line(", ".join(task.number or task.title for task in tasks), 60)
