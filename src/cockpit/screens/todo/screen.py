"""The Todo screen: what each key does, and why one cannot act."""

import asyncio
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from cockpit.base.messages import tr, translatable, trn
from cockpit.clarifier.talk_files import talk_files
from cockpit.project.templates import bundled
from cockpit.screens.base import FoldersChanged
from cockpit.screens.feed import RunFeed
from cockpit.screens.todo.badges import Badges, legend
from cockpit.screens.todo.key_queue import KeyQueueScreen
from cockpit.screens.todo.keys import KEYS, with_keys
from cockpit.screens.todo.live import LiveTasks
from cockpit.screens.todo.panes import TaskPane, TodoPanes
from cockpit.screens.todo.triage import Triage
from cockpit.tasks.file_operations import Refusal
from cockpit.tasks.task import STATUSES, Task
from cockpit.widgets.bars import KeyBar
from cockpit.widgets.cursor_keys import MOTION_KEYS
from cockpit.widgets.errors import report
from cockpit.widgets.keys import Key
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import DOUBT, Line, plain, spread

if TYPE_CHECKING:
    from cockpit.screens.todo.clarifying import Conversation

_AT_ONCE = {"done", "abandon", "reopen", "mark", "mark_range", "fold", "fold_all", *(key.action for key in MOTION_KEYS)}
"""These need only the rows in view. Other keys wait until earlier changes are on disk."""


class TodoScreen(KeyQueueScreen):
    NAME = "todo"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "todo.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.live = LiveTasks(self.project, self._show_tasks, self._show_error)
        self.badges = Badges(self.live, feed)
        self.panes = TodoPanes(self.live, self.badges)
        self.triage = Triage(self.live, self.panes, self.keyboard, self.tell)
        self._status = TextView(id="status")
        self._said, self._talks = "", 0
        self._shown: tuple[object, ...] = ()
        self._folders = self.live.folders

    @property
    def chosen(self) -> Task:
        assert self.panes.chosen
        return self.panes.chosen

    def body(self) -> ComposeResult:
        yield from self.panes.compose()
        yield self._status

    def moving_view(self) -> LineView:
        return self.panes.active

    def folders(self) -> list[Path]:
        return self._folders

    def reload(self, changed: set[Path]) -> None:
        self.live.refresh(changed)
        self._talks = len(talk_files(self.project))
        if self.badges.notice_run():
            self.panes.redraw()

    def on_mount(self) -> None:
        self.live.glimpse(self.app.size.height)
        self.panes.show()

    def on_unmount(self) -> None:
        self.live.close()

    def _show_tasks(self, moved: dict[str, str] | None) -> None:
        if not self.app.is_running:
            return
        if moved is None:
            self.panes.redraw()
            return
        self.badges.notice_run()
        self.set_class(self.live.loaded and not self.live.board.tasks, "-empty")
        before = self.panes.active
        self.panes.show(moved)
        if self.panes.active is not before:
            self._said = tr("The task was moved, and the cursor with it.")
        if self._folders != self.live.folders:
            self._folders = self.live.folders
            self.post_message(FoldersChanged())
        self.update_bars()

    def _show_error(self, error: Exception) -> None:
        if isinstance(error, Refusal):
            task = self.live.board.at(error.file or "")
            self.tell(f"{task.number or task.title} {error.message}" if task else str(error))
        else:
            report(self.app, error)

    async def before_keys(self) -> None:
        await self.first_frame()
        self.live.start()
        await self.mount(self.keyboard.line)
        await self.live.idle()

    async def before_turn(self, key: Key) -> None:
        if key.action not in _AT_ONCE or self.live.is_filtering:
            await self.live.idle()
        self._said = ""

    def after_turn(self) -> None:
        self.panes.show_preview()
        self.update_bars()

    def on_line_view_moved(self, message: LineView.Moved) -> None:
        if isinstance(message.view, TaskPane) and message.view is not self.panes.active:
            self.panes.activate(message.view.status)
        self.panes.show_preview()
        self.update_bars()

    def on_line_view_chosen(self) -> None:
        self.press(self.key_for("open"))

    def on_fold_clicked(self) -> None:
        self.press(self.key_for("fold"))

    # The bottom lines.

    def tell(self, text: str, *, error: bool = False) -> None:
        """A toast would cover the list on every key, so it is for errors, which must outlast the next one."""
        if error or (text and not self.is_active):
            super().tell(text, error=error)
        else:
            self._said = text
            self.update_bars()

    def update_bars(self) -> None:
        if not self.app.is_running:
            return
        keyboard, query, marks = self.keyboard, self.live.outline.query, len(self.panes.marks)
        if keyboard.answers:
            self.query_one(KeyBar).set_keys(keyboard.answers)
        else:
            super().update_bars()
        facts = [f"/{query}"] if query else []
        facts += [tr("{count} marked", count=marks)] if marks else []
        facts += [with_keys("{idea} ") + trn("{count} talk", "{count} talks", self._talks)] if self._talks else []
        if (shown := (keyboard.question, self._said, facts)) != self._shown:
            self._shown = shown
            self._status.set_class(bool(keyboard.question), "-asking")
            self._status.set_lines(keyboard.question or partial(_status_lines, self._said, " · ".join(facts)))

    def footer_keys(self) -> list[Key]:
        return [self.key_for("new"), self.key_for("idea")] if self.has_class("-empty") else super().footer_keys()

    def legend(self) -> list[Line]:
        return legend()

    # Triage.

    def _needs_task(self) -> str | None:
        return None if self.panes.chosen else with_keys(translatable("There is no task here; {new} adds one."))

    def _needs_targets(self, unless: str = "", refusal: str = "") -> str | None:
        if self.panes.active.status == unless:
            return refusal
        return None if self.panes.marks else self._needs_task()

    def _needs_readable_task(self) -> str | None:
        return self._needs_task() or self.chosen.problem

    def why_not_child(self) -> str | None:
        if self.panes.chosen and len(self.live.board.numbered(self.chosen.parts)) != 1:
            return with_keys(translatable("It has no number of its own; {renumber} gives it one."))
        return self._needs_task()

    def _needs_place(self) -> str | None:
        if self.live.outline.query:
            return with_keys(translatable("The filter hides its neighbours; {clear} clears it."))
        return None if self.panes.marks else self.why_not_child()

    def why_not_done(self) -> str | None:
        return self._needs_targets("done", with_keys(translatable("It is done already; {reopen} reopens it.")))

    def why_not_abandon(self) -> str | None:
        return self._needs_targets("abandon", with_keys(translatable("It is abandoned already; {reopen} reopens it.")))

    def why_not_reopen(self) -> str | None:
        return self._needs_targets("pending", tr("It is pending already."))

    why_not_raise = why_not_lower = why_not_indent = why_not_outdent = _needs_place
    why_not_renumber = why_not_copy = why_not_copy_text = _needs_targets
    why_not_edit = why_not_open = why_not_mark = why_not_mark_all = _needs_task
    why_not_rename = _needs_readable_task

    async def do_done(self) -> None:
        await self.triage.finish()

    async def do_abandon(self) -> None:
        await self.triage.abandon()

    def do_reopen(self) -> None:
        self.triage.reopen()

    async def do_new(self) -> None:
        await self.triage.add(None)

    async def do_child(self) -> None:
        await self.triage.add(self.chosen)

    async def do_rename(self) -> None:
        await self.triage.rename(self.chosen)

    async def do_raise(self) -> None:
        await self.triage.move("up")

    async def do_lower(self) -> None:
        await self.triage.move("down")

    async def do_indent(self) -> None:
        await self.triage.move("indent")

    async def do_outdent(self) -> None:
        await self.triage.move("outdent")

    async def do_renumber(self) -> None:
        await self.triage.renumber()

    async def do_undo(self) -> None:
        await self.triage.undo()

    def do_edit(self) -> None:
        task = self.chosen
        try:
            self.edit_file(task.path)
        finally:
            self.live.store.edited(task)

    # Looking.

    async def do_filter(self) -> None:
        before = self.live.outline.query
        query = await self.keyboard.ask(plain(tr("Filter by title and text"), "bold"), before, self.live.filter)
        self.live.filter(before if query is None else query)

    def why_not_clear(self) -> str | None:
        return None if self.panes.marks or self.live.outline.query else tr("Nothing is marked or filtered.")

    def do_clear(self) -> None:
        if self.panes.marks:
            self.panes.mark(set())
        else:
            self.live.filter("")

    def do_mark(self) -> None:
        self.panes.mark(self.panes.marks ^ {self.chosen.file})
        self.panes.active.move(1)

    def why_not_mark_range(self) -> str | None:
        return self._needs_task() or (
            None if self.panes.marks else with_keys(translatable("Mark one end with {mark} first."))
        )

    def do_mark_range(self) -> None:
        self.panes.mark_range()

    def do_mark_all(self) -> None:
        listed = {task.file for task in self.panes.active.listed.tasks}
        self.panes.mark(self.panes.marks - listed if listed <= self.panes.marks else self.panes.marks | listed)

    def why_not_fold(self) -> str | None:
        return (
            with_keys(translatable("A filter sees into folds; {clear} clears it."))
            if self.live.outline.query
            else self._needs_task()
        )

    why_not_fold_all = why_not_fold

    def do_fold(self) -> None:
        if not self.panes.fold():
            self.tell(tr("There is nothing to fold here."))

    def do_fold_all(self) -> None:
        if not self.panes.fold_all():
            self.tell(tr("There is nothing to fold here."))

    def do_next_pane(self, by: int = 1) -> None:
        self.panes.activate(STATUSES[(STATUSES.index(self.panes.active.status) + by) % len(STATUSES)])

    def do_previous_pane(self) -> None:
        self.do_next_pane(-1)

    async def do_open(self) -> None:
        from cockpit.widgets.dialogs import Pager

        await self.app.push_screen_wait(Pager(self.chosen.file, self.badges.page(self.chosen, whole=True)))

    def do_preview(self) -> None:
        self.toggle_class("-no-preview")

    def do_copy(self) -> None:
        self.copy("\n".join(task.file for task in self.panes.targets))

    def paste_at_hand(self) -> dict[str, str]:
        texts = [f"{tr('The task in {file}:', file=task.file)}\n\n{task.text.strip()}" for task in self.panes.targets]
        return {tr("The selected task"): "\n\n".join(texts)} if texts else {}

    def do_copy_text(self) -> None:
        self.copy("\n".join(task.text for task in self.panes.targets))

    # Agents.

    def why_not_start(self) -> str | None:
        if self.panes.active.status != "pending":
            return with_keys(translatable("Only a pending task can run; {reopen} reopens it."))
        return self._needs_readable_task()

    why_not_queue = why_not_start

    async def do_queue(self) -> None:
        tasks = self.panes.targets
        await asyncio.to_thread(import_module, "cockpit.screens.run_list.queueing")
        from cockpit.screens.run_list.queueing import queue_tasks

        if await queue_tasks(self, tasks):
            self.panes.mark(set())
            self.tell(tr("Queued. {key} shows the runs.", key=self.key_for("run").shown))

    async def do_start(self) -> None:
        task = self.chosen
        if self.panes.marks or self.live.board.open_children([task]):
            await self.do_queue()
            return
        await asyncio.to_thread(import_module, "cockpit.screens.starting")
        from cockpit.screens.starting import start_run

        await start_run(self, str(task.path))

    def why_not_idea(self) -> str | None:
        return with_keys(translatable("The clarifier is at work; {stop} stops it.")) if self.is_busy else None

    def why_not_clarify(self) -> str | None:
        if self.panes.active.status != "pending":
            return with_keys(translatable("Only a pending task is clarified; {reopen} reopens it."))
        return self.why_not_idea() or self._needs_readable_task()

    async def do_clarify(self) -> None:
        task = self.chosen
        await (await self._conversation()).about(task)

    async def do_idea(self) -> None:
        await (await self._conversation()).pick()

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else tr("The clarifier is not at work.")

    def do_stop(self) -> None:
        self.stop_jobs()

    async def _conversation(self) -> "Conversation":
        await asyncio.to_thread(import_module, "cockpit.screens.todo.clarifying")
        from cockpit.screens.todo.clarifying import Conversation

        return Conversation(self)


def _status_lines(said: str, facts: str, width: int) -> list[Line]:
    left, right = plain(said), plain(facts, DOUBT)
    return [spread(left, right, width)] if left.cell_len + right.cell_len < width or not said else [left]
