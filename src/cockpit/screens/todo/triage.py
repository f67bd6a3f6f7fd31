"""The Todo screen's keys that change tasks, and the questions that go with them."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial, partialmethod
from typing import TYPE_CHECKING

from cockpit.base.messages import tr, translatable, trn
from cockpit.screens.base import MainScreen
from cockpit.screens.todo.badges import name_of
from cockpit.screens.todo.keyboard import Keyboard
from cockpit.screens.todo.keys import with_keys
from cockpit.screens.todo.live import LiveTasks
from cockpit.screens.todo.panes import TodoPanes
from cockpit.tasks.task import Status, Task
from cockpit.widgets.keys import CANCEL, Key
from cockpit.widgets.safe_text import QUIET, AnyText, cut, plain

if TYPE_CHECKING:
    from cockpit.tasks.placing import End, Side
    from cockpit.tasks.renumbering import Direction
    from cockpit.tasks.store import TaskChange

_WITH = Key("with", "y", "all")
_WITHOUT = Key("without", "n", "only this")
_FINISH = Key("finish", "y", "finish it")
_NOT_NOW = Key("no", "n", "not now")
_CHILDREN_SHOWN = 3


class Triage:
    def __init__(self, screen: MainScreen, live: LiveTasks, panes: TodoPanes, keyboard: Keyboard) -> None:
        self._screen, self._live, self._panes, self._keyboard = screen, live, panes, keyboard
        self.why_not_edit, self.why_not_rename = panes.needs_task, panes.needs_readable_task
        self.why_not_renumber = panes.needs_targets

    def _needs_other_status(self, status: Status, refusal: str) -> str | None:
        return refusal if self._panes.active.status == status else self._panes.needs_targets()

    def why_not_done(self) -> str | None:
        return self._needs_other_status("done", with_keys("It is done already; {reopen} reopens it."))

    async def do_done(self) -> None:
        tasks = await self._with_children(tr("Finish those too?"))
        while tasks:
            sent = self._send(tasks, "done", partial(self._live.store.finish, tasks))
            # Keys wait for the files only when a question may follow.
            parents = {parent for task in tasks if (parent := self._live.board.parent(task))}
            last = any(parent.status == "pending" and not self._open_below([parent]) for parent in parents)
            change = await sent if last else None
            ready = change.board.ready_parents(change.tasks) if change else []
            tasks = ready if ready and await self._offer(ready) else []

    def why_not_abandon(self) -> str | None:
        refusal = with_keys("It is abandoned already; {reopen} reopens it.")
        return self._needs_other_status("abandon", refusal)

    async def do_abandon(self) -> None:
        if tasks := await self._with_children(tr("Abandon those too?")):
            reason = await self._keyboard.ask(_question(tr("Abandon {tasks}. Why? (optional)", tasks=_names(tasks))))
            if reason is not None:
                self._send(tasks, "abandon", partial(self._live.store.abandon, tasks, reason=reason))

    def why_not_reopen(self) -> str | None:
        return self._needs_other_status("pending", tr("It is pending already."))

    def do_reopen(self) -> None:
        tasks = self._panes.targets
        self._send(tasks, "pending", partial(self._live.store.reopen, tasks))

    async def do_new(self, parent: Task | None = None) -> None:
        question = tr("New child of {task}", task=name_of(parent)) if parent else tr("New task")
        title = await self._keyboard.ask(_question(question))
        if title and (change := await self._write(partial(self._live.store.add, title, parent=parent))):
            await self.reveal(change.tasks)

    def why_not_child(self) -> str | None:
        if (task := self._panes.chosen) and len(self._live.board.numbered(task.parts)) != 1:
            return with_keys("It has no number of its own; {renumber} gives it one.")
        return self._panes.needs_task()

    async def do_child(self) -> None:
        await self.do_new(self._panes.task)

    def do_edit(self) -> None:
        task = self._panes.task
        with self._live.store.editing(task):
            self._screen.edit_file(task.path)

    async def do_rename(self) -> None:
        task = self._panes.task
        title = await self._keyboard.ask(_question(tr("Rename {task}", task=task.number or task.subpath)), task.title)
        if title and title != task.title:
            await self._write(partial(self._live.store.rename, task, title))

    def _needs_neighbours(self) -> str | None:
        if self._live.outline.query:
            return with_keys("The filter hides its neighbours; {clear} clears it.")
        if not self._live.outline.is_whole:
            return with_keys("This order has no tree; {sort} goes back to the numbers.")
        return self._needs_numbers()

    def _needs_numbers(self) -> str | None:
        return None if self._panes.marks else self.why_not_child()

    why_not_to_top = why_not_to_bottom = why_not_cut = _needs_numbers
    why_not_raise = why_not_lower = why_not_indent = why_not_outdent = _needs_neighbours

    async def _move(self, direction: "Direction") -> None:
        await self._write(partial(self._live.store.move, self._panes.targets, direction))

    do_raise, do_lower = partialmethod(_move, "up"), partialmethod(_move, "down")
    do_indent, do_outdent = partialmethod(_move, "indent"), partialmethod(_move, "outdent")

    async def _move_to_end(self, end: "End") -> None:
        await self._write(partial(self._live.store.move_to_end, self._panes.targets, end))

    do_to_top, do_to_bottom = partialmethod(_move_to_end, "top"), partialmethod(_move_to_end, "bottom")

    async def do_renumber(self) -> None:
        tasks = self._panes.targets
        question = tr("Which number for {tasks}? Empty takes the next one.", tasks=_names(tasks))
        if (number := await self._keyboard.ask(_question(question))) is not None:
            await self._write(partial(self._live.store.renumber, tasks, number or None))

    def do_cut(self) -> None:
        self._panes.cut = {task.file for task in self._panes.targets}
        self._panes.mark(set())
        self._screen.tell(with_keys("Go to the place; {put_above} pastes above, {put_below} below."))

    def why_not_put_above(self) -> str | None:
        return self.why_not_child() if self._panes.cut else with_keys("Nothing is cut; {cut} cuts a task.")

    why_not_put_below = why_not_put_above

    async def _put(self, side: "Side") -> None:
        tasks = [task for task in self._live.board.tasks if task.file in self._panes.cut]
        if change := await self._write(partial(self._live.store.move_beside, tasks, side, self._panes.task)):
            self._panes.cut = set()
            await self.reveal(change.tasks)

    do_put_above, do_put_below = partialmethod(_put, "before"), partialmethod(_put, "after")

    async def do_undo(self) -> None:
        await self._replay(self._live.store.undo, translatable("undone: {change}"))

    async def do_redo(self) -> None:
        await self._replay(self._live.store.redo, translatable("redone: {change}"))

    async def _replay(self, replay: Callable[[], "TaskChange"], message: str) -> None:
        before = self._panes.chosen
        if change := await self._live.write(replay):
            self._screen.tell(tr(message, change=change.label))
            if not (before and before.file in change.moved):
                await self.reveal(change.tasks)

    async def reveal(self, tasks: Sequence[Task]) -> None:
        """Put the cursor on the first of them. The filter is cleared if it hides that one."""
        await self._live.idle()
        if first := min(tasks, key=lambda task: task.parts, default=None):
            if self._live.outline.trees[first.status].index_of(first.file) is None:
                self._live.filter("")
                await self._live.idle()
            self._panes.go_to(first.file)

    async def _with_children(self, question: str) -> list[Task]:
        """The tasks to close; none if the person backs out."""
        tasks = self._panes.targets
        if not (left := self._open_below([task for task in tasks if task.status == "pending"])):
            return tasks
        heading = trn(
            "{count} task is pending below {tasks}.",
            "{count} tasks are pending below {tasks}.",
            len(left),
            tasks=_names(tasks),
        )
        width = self._panes.active.row_width
        lines = [cut(plain(f"  {name_of(task)}", QUIET), width) for task in left[:_CHILDREN_SHOWN]]
        if len(left) > _CHILDREN_SHOWN:
            lines.append(plain("  …", QUIET))
        answer = await self._keyboard.choose([heading, *lines, _question(question)], [_WITH, _WITHOUT, CANCEL])
        if answer is None:
            self._screen.tell(tr("Nothing was changed."))
        return {"with": tasks + left, "without": tasks}.get(answer or "", [])

    async def _offer(self, parents: Sequence[Task]) -> bool:
        lines = [tr("Nothing is pending below {tasks}.", tasks=_names(parents)), _question(tr("Finish it too?"))]
        return await self._keyboard.choose(lines, [_FINISH, _NOT_NOW]) == "finish"

    def _open_below(self, tasks: Sequence[Task]) -> list[Task]:
        return [task for task in self._live.board.open_children(tasks) if task.file not in self._live.leaving]

    def _send(
        self, tasks: Sequence[Task], status: Status, change: Callable[[], "TaskChange"]
    ) -> "asyncio.Task[TaskChange | None]":
        sent = self._live.send(tasks, status, change)
        sent.add_done_callback(lambda job: self._report(None if job.cancelled() else job.result()))
        return sent

    async def _write(self, change: Callable[[], "TaskChange"]) -> "TaskChange | None":
        self._report(made := await self._live.write(change))
        return made

    def _report(self, change: "TaskChange | None") -> None:
        if change:
            self._screen.tell(with_keys("{undo} undoes: {change}", change=change.label))


def _question(text: str) -> AnyText:
    return plain(text, "bold")


def _names(tasks: Sequence[Task]) -> str:
    return name_of(tasks[0]) if len(tasks) == 1 else tr("these {count} tasks", count=len(tasks))
