"""The tasks as the screen has them. One thread does all the file work, in the order in which it was asked for."""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cockpit.base.errors import CockpitError
from cockpit.project.paths import OVERRIDES_DIR, TODO_DIR, Project
from cockpit.screens.todo.tree_rows import Outline
from cockpit.tasks.board import Board
from cockpit.tasks.file_names import SUFFIXES
from cockpit.tasks.filtering import Order
from cockpit.tasks.index import TaskIndex
from cockpit.tasks.task import STATUSES, Status, Task
from cockpit.widgets.frames import FRAME_SECONDS

if TYPE_CHECKING:
    from cockpit.tasks.store import TaskChange, TaskStore
    from cockpit.tasks.template import Gaps, TaskTemplate

T = TypeVar("T")

# The UI waits up to this long for the interpreter while the file thread is busy, and does so many times a frame.
_SWITCH_SECONDS = 0.0002
_MOST_GAPS = 2000


class LiveTasks:
    def __init__(
        self,
        project: Project,
        on_change: Callable[[dict[str, str] | None], None],
        on_error: Callable[[Exception], None],
        frame_drawn: Callable[[], Awaitable[None]],
    ) -> None:
        """`on_change` gets the new path of each task that has moved; None if only badges have changed."""
        self._usual_switch = sys.getswitchinterval()
        self.outline = self._latest = Outline(Board(project.root, ()))
        self.is_read = False
        """Until then only the tasks in view have their text, so nothing may act on them."""
        self.leaving: dict[str, Status] = {}
        """Tasks on their way to another status. They leave the screen before their files have moved."""
        self.folders = [project.root / TODO_DIR]
        self._project, self._on_change, self._on_error = project, on_change, on_error
        self._frame_drawn = frame_drawn
        self._thread = ThreadPoolExecutor(1)
        self._jobs: set[asyncio.Task[object]] = set()
        self._gap_jobs: set[asyncio.Task[object]] = set()
        """The jobs that look for unfilled sections. Keys never wait for them."""
        self._query = ""
        self._order: Order = "number"
        self._changed: set[Path] | None = set()
        """What the next read is to check for edits; None for everything."""
        self._is_closed = self._needs_read = False
        self._template: TaskTemplate | None = None
        self._gaps: dict[str, Gaps | None] = {}
        self._unchecked: set[str] = set()

    @property
    def board(self) -> Board:
        return self.outline.board

    @cached_property
    def store(self) -> "TaskStore":
        from cockpit.tasks.store import TaskStore  # the first frame does without the code that changes tasks

        return TaskStore(self._project)

    @property
    def is_idle(self) -> bool:
        return self.is_read and not (self._jobs or self._gap_jobs)

    @property
    def is_filtering(self) -> bool:
        return (self._query, self._order) != (self.outline.query, self.outline.order)

    def read_top(self, rows: Mapping[Status, int]) -> None:
        """For the first frame, which waits only for the files that it shows."""
        with suppress(OSError):  # the full read reports it
            self.outline = Outline(TaskIndex(self._project).read_top(rows))

    async def idle(self) -> None:
        while self._jobs:
            await asyncio.wait(self._jobs)

    def close(self) -> None:
        """Wait for the changes that are still queued."""
        self._thread.shutdown()
        self._is_closed = True
        sys.setswitchinterval(self._usual_switch)

    def refresh(self, changed: set[Path]) -> None:
        """`changed` is empty when anything may have changed."""
        todo, overrides = self._project.root / TODO_DIR, self._project.root / OVERRIDES_DIR
        ours = {path for path in changed if path.is_relative_to(todo)}
        if not changed or any(path.is_relative_to(overrides) for path in changed):
            self._ask_for_read(None)
        elif ours:
            self._ask_for_read(ours if all(path.suffix.lower() in SUFFIXES for path in ours) else None)

    def filter(self, query: str) -> None:
        self._query = query.strip()
        self._ask_for_read(set())

    def sort(self, order: Order) -> None:
        self._order = order
        self._ask_for_read(set())

    def prepare_filter(self) -> None:
        """Work out what a filter searches while the person begins to type."""
        for each in self.outline.filters.values():
            self._thread.submit(each.prepare)

    def write(self, change: Callable[[], "TaskChange"]) -> "asyncio.Task[TaskChange | None]":
        """The result is None if the change failed. `on_error` has then been called."""
        return self._start(self._write(change, ()), self._jobs)

    def send(
        self, tasks: Sequence[Task], status: Status, change: Callable[[], "TaskChange"]
    ) -> "asyncio.Task[TaskChange | None]":
        """Like `write`, for a change of status. The rows leave the screen at once."""
        self.leaving |= {task.file: status for task in tasks}
        self._on_change({})
        if not self._jobs:
            self._thread.submit(time.sleep, FRAME_SECONDS)
        return self._start(self._write(change, tasks), self._jobs)

    def gaps(self, task: Task) -> "Gaps | None":
        """The unfilled sections, or None until `on_change` is called. Parsing is slow, so only rows in view ask."""
        if task.text not in self._gaps:
            if not self._unchecked:
                self._start(self._check_gaps(), self._gap_jobs)
            self._unchecked.add(task.text)
        return self._gaps.get(task.text)

    def _start(self, work: Coroutine[object, object, T], jobs: "set[asyncio.Task[object]]") -> "asyncio.Task[T]":
        job = asyncio.create_task(work)
        jobs.add(job)
        job.add_done_callback(jobs.discard)
        return job

    async def _in_thread(self, work: Callable[[], T]) -> T | None:
        try:
            # Shielded: quitting must not drop a change that the screen has shown as made.
            thread = None if self._is_closed else self._thread
            return await asyncio.shield(asyncio.get_running_loop().run_in_executor(thread, work))
        except Exception as error:
            self._on_error(error)
            return None

    def _ask_for_read(self, changed: set[Path] | None) -> None:
        self._changed = None if changed is None or self._changed is None else self._changed | changed
        if not self._needs_read:
            self._needs_read = True
            self._start(self._read(), self._jobs)

    async def _read(self) -> None:
        if not self.is_read:
            await self._frame_drawn()  # the thread would take the interpreter from the first frame
        while self._needs_read:
            changed, view, self._changed = self._changed, (self._query, self._order), set()
            seen = await self._in_thread(partial(self._read_files, changed))
            self._needs_read = self._changed != set() or view != (self._query, self._order)
            self._publish(seen, always=changed is None)

    def _read_files(self, changed: set[Path] | None) -> tuple[Outline, dict[str, str]]:
        if changed is None:
            self.folders = self._find_folders()
            self._notice_template()
        is_known = changed is not None and self.store.has_seen(changed, self._latest.board)
        return self._arrange(self._latest.board if is_known else self.store.read(changed), {})

    async def _write(self, change: Callable[[], "TaskChange"], leaving: Sequence[Task]) -> "TaskChange | None":
        def work() -> tuple["TaskChange", tuple[Outline, dict[str, str]]]:
            made = change()
            return made, self._arrange(made.board, made.moved)

        made, seen = await self._in_thread(work) or (None, None)
        for task in leaving:
            self.leaving.pop(task.file, None)
        self._publish(seen, always=True)
        return made

    def _arrange(self, board: Board, moved: dict[str, str]) -> tuple[Outline, dict[str, str]]:
        earlier, query, order = self._latest, self._query, self._order
        if board is earlier.board and (query, order) == (earlier.query, earlier.order):
            return earlier, moved
        self._latest = Outline(board, query, order, earlier)
        return self._latest, moved if board is earlier.board else self._latest.moves_since(earlier, moved)

    def _publish(self, seen: tuple[Outline, dict[str, str]] | None, *, always: bool) -> None:
        outline, moved = seen or (self.outline, {})
        if always or outline is not self.outline:
            if not (self.is_read or self._is_closed):  # not sooner: the switching would slow the first frame
                sys.setswitchinterval(_SWITCH_SECONDS)
            self.outline, self.is_read = outline, True
            self._on_change(moved)

    async def _check_gaps(self) -> None:
        await self._frame_drawn()  # the parser would take the interpreter from the frame
        texts, self._unchecked = self._unchecked, set()
        self._gaps = {} if len(self._gaps) > _MOST_GAPS else self._gaps
        self._gaps |= dict.fromkeys(texts)
        found = await self._in_thread(partial(self._find_gaps, texts))
        self._gaps |= found or {}
        if found and any(found.values()):
            self._on_change(None)

    def _find_gaps(self, texts: set[str]) -> "dict[str, Gaps]":
        self._template = self._template or self._load_template()
        found = {}
        for text in texts:
            with suppress(CockpitError):  # past the parser's limits
                found[text] = self._template.gaps(text)
        return found

    def _notice_template(self) -> None:
        template = None
        with suppress(CockpitError):  # the rows that need it will say so; the tasks are still listed
            template = self._load_template() if self._gaps else None
        if template != self._template:
            self._template, self._gaps = template, {}

    def _load_template(self) -> "TaskTemplate":
        from cockpit.tasks.template import load_template  # the first frame must not wait for a Markdown parser

        return load_template(self._project)

    def _find_folders(self) -> list[Path]:
        todo, overrides = self._project.root / TODO_DIR, self._project.root / OVERRIDES_DIR
        tops = [todo / status for status in STATUSES]
        tops += [path for path in todo.glob("*") if path.name.lower() in STATUSES and path not in tops]
        inner = [Path(folder) for top in tops for folder, _, _ in os.walk(top)]
        return [todo, *inner, *([overrides] if overrides.is_dir() else [])]
