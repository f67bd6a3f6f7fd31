"""The Todo screen. Its keys act one at a time: the next waits until the questions of the last are answered."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from textual import events
from textual.app import ComposeResult

from cockpit.base.messages import tr, translatable, trn
from cockpit.clarifier.talk_files import talk_files
from cockpit.project.templates import bundled
from cockpit.screens.base import FoldersChanged, MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.todo.badges import Badges, legend
from cockpit.screens.todo.browsing import Browsing
from cockpit.screens.todo.keyboard import Keyboard, key_of
from cockpit.screens.todo.keys import KEYS, with_keys
from cockpit.screens.todo.live import LiveTasks
from cockpit.screens.todo.panes import TaskPane, TodoPanes, layout_classes, rows_in_view
from cockpit.screens.todo.triage import Triage
from cockpit.tasks.task import Task
from cockpit.widgets.bars import KeyBar
from cockpit.widgets.frames import caught_up, frame_drawn
from cockpit.widgets.keys import MOTION_KEYS, Key
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.message_line import report, reporting_errors
from cockpit.widgets.safe_text import DOUBT, AnyText, plain, spread

_AT_ONCE = {"done", "abandon", "reopen", "mark", "mark_range", "fold", "fold_all", *(key.action for key in MOTION_KEYS)}
"""These need only the rows in view. Other keys wait until earlier changes are on disk."""
_ORDER_NAMES = {"priority": translatable("by priority"), "tag": translatable("by tag")}


class TodoScreen(MainScreen):
    NAME = "todo"
    KEYS = KEYS
    CSS_PATH = bundled("styles") / "todo.tcss"

    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.live = LiveTasks(self.project, self._show_tasks, self._show_error, self._frame_drawn)
        self.live.read_top(rows_in_view(self.app.size.height))
        self.badges = Badges(self.live, feed)
        self.panes = TodoPanes(self.live, self.badges)
        self._status = TextView(id="status")
        self.keyboard = Keyboard(self.update_bars, partial(self.mount, after=self._status))
        self.triage = Triage(self, self.live, self.panes, self.keyboard)
        self.parts = [self.triage, Browsing(self, self.live, self.panes, self.keyboard)]
        self._notice, self._talks = "", 0
        self._shown: tuple[object, ...] = ()
        self._folders = self.live.folders
        # Now, or every widget would be styled a second time before the first frame.
        classes = layout_classes(*self.app.size, self.live.outline.totals["pending"])
        classes["-empty"] = not self.live.board.tasks
        self.update_classes(classes, update=False)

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
        if self.badges.update_runs():
            self.panes.redraw()

    def on_mount(self) -> None:
        self.panes.show()
        self.run_worker(self._serve_keys)

    def on_resize(self, event: events.Resize) -> None:
        self.panes.fit()

    def on_unmount(self) -> None:
        self.live.close()

    async def _frame_drawn(self) -> None:
        if self.is_first_frame:  # the app draws nothing until it handles messages
            await caught_up([self.app])
        await frame_drawn(self.app)

    def _show_tasks(self, moved: dict[str, str] | None) -> None:
        if not self.app.is_running:
            return
        if moved is None:
            self.panes.redraw()
            return
        self.badges.update_runs()
        self.set_class(not self.live.board.tasks, "-empty")
        before = self.panes.active
        self.panes.show(moved)
        if self.panes.active is not before:
            self._notice = tr("The task was moved, and the cursor with it.")
        if self._folders != self.live.folders:
            self._folders = self.live.folders
            self.post_message(FoldersChanged())
        self.update_bars()

    def _show_error(self, error: Exception) -> None:
        from cockpit.tasks.file_operations import Refusal

        if isinstance(error, Refusal):
            task = self.live.board.at(error.file or "")
            self.tell(f"{task.number or task.title} {error.message}" if task else str(error))
        else:
            report(self.app, error)

    # The queue of keys.

    def on_key(self, event: events.Key) -> None:
        event.prevent_default()
        if event.key != "ctrl+c":
            event.stop()
            self.keyboard.put(event)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self.keyboard.put(event)

    def press(self, key: Key) -> None:
        self.keyboard.put(key)

    def attempt(self, action: Callable[[], Awaitable[object] | None]) -> None:
        ended = self.keyboard.turn_ended = asyncio.Event()

        async def act() -> None:
            try:
                if inspect.isawaitable(result := action()):
                    await result
            finally:
                ended.set()

        super().attempt(act)

    def on_screen_suspend(self) -> None:
        self.keyboard.turn_ended.set()

    async def _serve_keys(self) -> None:
        while True:
            stroke = await self.keyboard.next()
            if not self.is_active and isinstance(stroke, events.Key):  # typed ahead of a dialog or another tab
                await self.app.screen.wait_for_refresh()
                self.app.post_message(events.Key(stroke.key, stroke.character))
            elif key := key_of(stroke, self.all_keys()):
                with reporting_errors(self.app):
                    await self._take_turn(key)

    async def _take_turn(self, key: Key) -> None:
        if key.action not in _AT_ONCE or self.live.is_filtering or not self.live.is_read:
            await self.live.idle()
        self._notice = ""
        self.keyboard.turn_ended.set()  # a key that only moves, or cannot act, has nothing to wait for
        super().press(key)
        await self.keyboard.turn_ended.wait()
        self.panes.show_preview()
        self.update_bars()

    # The mouse.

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
        """Notices go in the status line until the next key. Errors must outlast that, so they use the message line."""
        if error or (text and not self.is_active):
            super().tell(text, error=error)
        else:
            self._notice = text
            self.update_bars()

    def update_bars(self) -> None:
        if not self.app.is_running:
            return
        keyboard, query, marks = self.keyboard, self.live.outline.query, len(self.panes.marks)
        if keyboard.answers:
            self.query_one(KeyBar).set_keys(keyboard.answers)
        else:
            super().update_bars()
        facts, talks = [f"/{query}"] if query else [], trn("{count} talk", "{count} talks", self._talks)
        facts += [tr(_ORDER_NAMES[order])] if (order := self.live.outline.order) != "number" else []
        facts += [tr("{count} marked", count=marks)] if marks else []
        facts += [tr("{count} cut", count=len(self.panes.cut))] if self.panes.cut else []
        facts += [f"{self.key_for('idea').shown or ':'} {talks}"] if self._talks else []
        if (shown := (keyboard.question, self._notice, facts)) != self._shown:
            self._shown = shown
            self._status.set_class(bool(keyboard.question), "-asking")
            self._status.set_lines(keyboard.question or partial(_status_lines, self._notice, " · ".join(facts)))

    def footer_keys(self) -> list[Key]:
        return [self.key_for("new"), self.key_for("idea")] if self.has_class("-empty") else super().footer_keys()

    def legend(self) -> list[AnyText]:
        return legend()

    def texts_to_paste(self) -> dict[str, str]:
        texts = [f"{tr('The task in {file}:', file=task.file)}\n\n{task.text.strip()}" for task in self.panes.targets]
        return {tr("The selected task"): "\n\n".join(texts)} if texts else {}

    # Agents. Their code is slow to import, so each key loads it when it is pressed.

    def why_not_start(self) -> str | None:
        if self.panes.active.status != "pending":
            return with_keys("Only a pending task can run; {reopen} reopens it.")
        return self.panes.needs_readable_task()

    why_not_queue = why_not_start

    async def do_queue(self) -> None:
        tasks = self.panes.targets
        await self.preload("cockpit.screens.starting")
        from cockpit.screens.starting import queue_tasks

        if await queue_tasks(self, tasks):
            self.panes.mark(set())
            self.tell(tr("Queued. {key} shows the runs.", key=self.key_for("run").shown))

    async def do_start(self) -> None:
        task = self.panes.task
        if self.panes.marks or self.live.board.open_children([task]):
            await self.do_queue()
            return
        await self.preload("cockpit.screens.starting")
        from cockpit.screens.starting import start_run

        await start_run(self, str(task.path))

    def why_not_idea(self) -> str | None:
        return with_keys("The clarifier is at work; {stop} stops it.") if self.is_busy else None

    def why_not_clarify(self) -> str | None:
        if self.panes.active.status != "pending":
            return with_keys("Only a pending task is clarified; {reopen} reopens it.")
        return self.why_not_idea() or self.panes.needs_readable_task()

    async def do_clarify(self) -> None:
        await self.do_idea(self.panes.task)

    async def do_idea(self, task: Task | None = None) -> None:
        await self.preload("cockpit.screens.todo.clarifying")
        from cockpit.screens.todo.clarifying import ClarifierDialogs

        dialogs = ClarifierDialogs(self, self.keyboard, self.triage)
        await (dialogs.about(task) if task else dialogs.pick())

    def why_not_stop(self) -> str | None:
        return None if self.is_busy else tr("The clarifier is not at work.")

    do_stop = MainScreen.stop_jobs


def _status_lines(notice: str, facts: str, width: int) -> list[AnyText]:
    left, right = plain(notice), plain(facts, DOUBT)
    return [spread(left, right, width)] if left.cell_len + right.cell_len < width or not notice else [left]
