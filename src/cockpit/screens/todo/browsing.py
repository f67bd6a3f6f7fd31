"""The Todo screen's keys that change no task: filter, sort, mark, fold, read and copy."""

from functools import partialmethod

from cockpit.base.messages import tr
from cockpit.screens.base import MainScreen
from cockpit.screens.todo.keyboard import Keyboard
from cockpit.screens.todo.keys import with_keys
from cockpit.screens.todo.live import LiveTasks
from cockpit.screens.todo.panes import TodoPanes
from cockpit.tasks.filtering import ORDERS
from cockpit.tasks.task import STATUSES
from cockpit.widgets.keys import next_of
from cockpit.widgets.safe_text import QUIET, join, plain


class Browsing:
    def __init__(self, screen: MainScreen, live: LiveTasks, panes: TodoPanes, keyboard: Keyboard) -> None:
        self._screen, self._live, self._panes, self._keyboard = screen, live, panes, keyboard
        self.why_not_sort = self.why_not_open = self.why_not_mark = self.why_not_mark_all = panes.needs_task
        self.why_not_copy = self.why_not_copy_text = panes.needs_targets
        self.do_mark_range = panes.mark_range

    async def do_filter(self) -> None:
        before = self._live.outline.query
        self._live.prepare_filter()
        question = join([plain(tr("Filter"), "bold"), plain(tr("!not 'exact #tag p:high a | b"), QUIET)], "  ")
        query = await self._keyboard.ask(question, before, self._live.filter)
        self._live.filter(before if query is None else query)

    def do_sort(self) -> None:
        self._live.sort(next_of(ORDERS, self._live.outline.order))

    def why_not_clear(self) -> str | None:
        is_set = self._panes.marks or self._panes.cut or self._live.outline.query
        return None if is_set else tr("Nothing is marked or filtered.")

    def do_clear(self) -> None:
        if self._panes.marks or self._panes.cut:
            self._panes.cut = set()
            self._panes.mark(set())
        else:
            self._live.filter("")

    def do_mark(self) -> None:
        self._panes.mark(self._panes.marks ^ {self._panes.task.file})
        self._panes.active.move(1)

    def why_not_mark_range(self) -> str | None:
        if self._panes.chosen and not self._panes.marks:
            return with_keys("Mark one end with {mark} first.")
        return self._panes.needs_task()

    def do_mark_all(self) -> None:
        marks, listed = self._panes.marks, {task.file for task in self._panes.active.listed.tasks}
        self._panes.mark(marks - listed if listed <= marks else marks | listed)

    def why_not_fold(self) -> str | None:
        if self._live.outline.query:
            return with_keys("A filter sees into folds; {clear} clears it.")
        if not self._live.outline.is_whole:
            return with_keys("This order has no tree; {sort} goes back to the numbers.")
        return self._panes.needs_task()

    why_not_fold_all = why_not_fold

    def do_fold(self) -> None:
        if not self._panes.fold():
            self._screen.tell(tr("There is nothing to fold here."))

    def do_fold_all(self) -> None:
        if not self._panes.fold_all():
            self._screen.tell(tr("There is nothing to fold here."))

    def do_next_pane(self, by: int = 1) -> None:
        self._panes.activate(next_of(STATUSES, self._panes.active.status, by))

    do_previous_pane = partialmethod(do_next_pane, -1)

    async def do_open(self) -> None:
        task = self._panes.task
        await self._screen.show_page(task.file, self._panes.badges.page(task, whole=True))

    def do_preview(self) -> None:
        self._screen.toggle_class("-preview-toggled")

    def do_copy(self) -> None:
        self._screen.copy("\n".join(task.file for task in self._panes.targets))

    def do_copy_text(self) -> None:
        self._screen.copy("\n".join(task.text for task in self._panes.targets))
