"""The three trees and the preview, with the cursor, the marks and the folds."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.widget import Widget

from cockpit.base.messages import tr, translatable
from cockpit.screens.todo.badges import CUT_SIGN, Badge, Badges, first_steps, priority_text, tags_text
from cockpit.screens.todo.keys import with_keys
from cockpit.screens.todo.live import LiveTasks
from cockpit.screens.todo.tree_rows import Tree
from cockpit.tasks.labels import Labels
from cockpit.tasks.task import STATUSES, Status, Task
from cockpit.widgets.bars import item_at
from cockpit.widgets.containers import Column, Group
from cockpit.widgets.lines import LineView, TextView
from cockpit.widgets.safe_text import CURRENT, DOUBT, QUIET, AnyText, cut, join, plain, spread

TITLES: dict[Status, str] = {
    "pending": translatable("Pending"),
    "done": translatable("Done"),
    "abandon": translatable("Abandoned"),
}

_EMPTY: dict[Status, str] = {
    "pending": translatable("Nothing is pending. {new} adds a task."),
    "done": translatable("Nothing is done yet."),
    "abandon": translatable("Nothing is abandoned."),
}
_FULL_NUMBERS_FROM = 50
"""Below this width a child that stands under its parent shows only its own part of the number."""
_PRIORITY_CELLS, _LEAST_TAG_CELLS = 8, 6
_FEW_ROWS = 20
_ROWS_OF_OTHER_LISTS = 3
_ROWS_AROUND_LIST = 9
"""The bars, the counts and the smallest useful preview."""


class FoldClicked(Message):
    pass


class TaskPane(LineView):
    def __init__(self, status: Status) -> None:
        super().__init__(id=status)
        self.status = status
        self.listed = Tree()
        self.heading = ""

    @property
    def chosen(self) -> Task | None:
        return self.listed.tasks[self.cursor] if self.listed.tasks else None

    def indent(self, index: int, width: int) -> int:
        """Capped, so that most of the row is left for the title."""
        return min(2 * self.listed.depths[index], width // 5)

    def on_resize(self) -> None:
        self.set_title(self.heading)

    def on_click(self, event: events.Click) -> None:
        self.has_cursor = bool(self.listed.tasks)
        offset = event.get_content_offset(self)
        index = offset.y + self.scroll_offset.y if offset else self.count
        if offset and index < len(self.listed.tasks) and 1 <= offset.x - self.indent(index, self.row_width) <= 3:
            event.prevent_default()
            self.put_cursor(index)
            self.post_message(self.Moved(self))
            self.post_message(FoldClicked())


class Counts(Widget):
    """All three counts, where there is room for one pane only."""

    def __init__(self, on_pick: Callable[[Status], None]) -> None:
        super().__init__()
        self._on_pick = on_pick
        self.counts: dict[Status, int] = dict.fromkeys(STATUSES, 0)
        self.current: Status = "pending"

    def render(self) -> Text:
        return join(self._cells(), "")

    def on_click(self, event: events.Click) -> None:
        if status := item_at(zip(STATUSES, (cell.cell_len for cell in self._cells()), strict=True), event.x):
            self._on_pick(status)

    def _cells(self) -> list[Text]:
        for letters in (None, 5, 1):
            cells = []
            for status, count in self.counts.items():
                label = f"{tr(TITLES[status])[: None if status == self.current else letters]} {count}"
                cells.append(plain(f" {label} ", CURRENT if status == self.current else QUIET))
            if sum(cell.cell_len for cell in cells) <= self.size.width:
                break
        return cells


def layout_classes(width: int, height: int, rows: int) -> dict[str, bool]:
    is_beside = width >= 110 or (width >= 90 and height < _FEW_ROWS)
    one_list = not is_beside or height < 30
    is_crowded = height < _FEW_ROWS and rows + _ROWS_AROUND_LIST > height
    return {"-one-list": one_list, "-beside": is_beside, "-stacked": not is_beside, "-crowded": is_crowded}


def rows_in_view(height: int) -> dict[Status, int]:
    """The most that each list can show when the screen opens."""
    return {status: height if status == "pending" else _ROWS_OF_OTHER_LISTS for status in STATUSES}


class TodoPanes:
    def __init__(self, live: LiveTasks, badges: Badges) -> None:
        self.lists = {status: TaskPane(status) for status in STATUSES}
        self.active = self.lists["pending"].add_class("-active", update=False)
        self.preview = TextView(id="preview")
        self.marks: set[str] = set()
        """The marked files. All are in the active pane, so that no key acts on a task in another."""
        self.cut: set[str] = set()
        """The files that wait to be pasted. Nothing moves until then."""
        self.folded: set[str] = set()
        self._live, self.badges = live, badges
        self._counts = Counts(self.activate)
        self._view = "", "number"
        self._column = Column(id="lists")
        self._page: tuple[str, Sequence[AnyText]] = ("", ())

    @property
    def chosen(self) -> Task | None:
        return self.active.chosen

    @property
    def task(self) -> Task:
        """`chosen`, for a key that has checked `needs_task`."""
        assert self.chosen
        return self.chosen

    @property
    def targets(self) -> list[Task]:
        """The marked tasks in their order, or else the one at the cursor."""
        if self.marks:
            return [task for task in self._live.board.tasks if task.file in self.marks]
        return [self.chosen] if self.chosen else []

    def needs_task(self) -> str | None:
        return None if self.chosen else with_keys("There is no task here; {new} adds one.")

    def needs_targets(self) -> str | None:
        return None if self.marks else self.needs_task()

    def needs_readable_task(self) -> str | None:
        return self.needs_task() or self.task.problem

    def compose(self) -> ComposeResult:
        with Group(id="panes"):
            with self._column:
                yield self._counts
                yield from self.lists.values()
            yield self.preview

    def show(self, moved: dict[str, str] | None = None) -> None:
        """List the tasks as they are now. Cursors, marks and folds stay with their tasks, wherever those `moved`."""
        live, moved = self._live, moved or {}
        self.folded = {moved.get(file, file) for file in self.folded}
        marked = (live.board.at(moved.get(file, file)) for file in self.marks if file not in live.leaving)
        self.marks = {task.file for task in marked if task and task.status == self.active.status}
        self.cut = {now for file in self.cut if live.board.at(now := moved.get(file, file))}
        anchors = {pane: moved.get(t.file, t.file) if (t := pane.chosen) else None for pane in self.lists.values()}
        view = live.outline.query, live.outline.order
        # A new filter or order puts what is looked for first. When a filter is cleared, the cursor stays on its task.
        starts_over = view != self._view and not live.outline.is_whole and (bool(view[0]) or view[1] != self._view[1])
        for pane, anchor in anchors.items():
            self._fill(pane, anchor)
            if starts_over:
                pane.put_cursor(0)
        anchor, is_new_view, self._view = anchors[self.active], view != self._view, view
        if anchor and not starts_over and (is_new_view or anchor in moved.values()) and anchor not in live.leaving:
            self.go_to(anchor)
        self.activate(self.active.status)

    def go_to(self, file: str) -> None:
        """Put the cursor on a task, in whatever pane or fold it is."""
        task = self._live.board.at(file)
        tree = self._live.outline.trees[task.status] if task else Tree()
        if task and (index := tree.index_of(file)) is not None:
            self.folded -= {above.file for above in tree.above(index)}
            self._fill(self.lists[task.status], file)
            self.activate(task.status)

    def activate(self, status: Status) -> None:
        if status != self.active.status:
            self.active, self.marks = self.lists[status], set()
        for pane in self.lists.values():
            pane.has_cursor = pane is self.active and bool(pane.listed.tasks)
            pane.set_class(pane is self.active, "-active")
        self._show_counts()
        self.fit()
        self.redraw()

    def fit(self) -> None:
        """The list in hand gets the room. The other lists and the preview get what it can spare."""
        if not self._column.is_attached:
            return
        screen, rows = self._column.screen, self._live.outline.totals[self.active.status]
        classes = layout_classes(*screen.size, rows)
        if any(screen.has_class(name) != wanted for name, wanted in classes.items()):
            screen.update_classes(classes)
        self._column.styles.height = min(rows + 2, screen.size.height) if classes["-stacked"] else None

    def redraw(self) -> None:
        for pane in self.lists.values():
            pane.refresh()
        self.show_preview()

    def mark(self, files: set[str]) -> None:
        self.marks = files
        self.active.refresh()

    def mark_range(self) -> None:
        tasks, here = self.active.listed.tasks, self.active.cursor
        others = (index for index, task in enumerate(tasks) if task.file in self.marks and index != here)
        first, last = sorted((here, min(others, key=lambda index: abs(index - here), default=here)))
        self.mark(self.marks | {task.file for task in tasks[first : last + 1]})

    def fold(self) -> bool:
        """On a child with no children, it folds the parent. False if there is neither."""
        pane = self.active
        own = self._fold_sign(pane, pane.cursor) != " "
        for task in [pane.listed.tasks[pane.cursor]] if own else pane.listed.above(pane.cursor)[:1]:
            self.folded ^= {task.file}
            self._fill(pane, task.file)
            return True
        return False

    def fold_all(self) -> bool:
        pane, parents = self.active, self._live.outline.trees[self.active.status].parents()
        anchor = pane.listed.tasks[pane.cursor]
        if any(pane.listed.depths):
            self.folded, anchor = self.folded | parents, [anchor, *pane.listed.above(pane.cursor)][-1]
        else:
            self.folded -= parents
        self._fill(pane, anchor.file)
        return bool(parents)

    def show_preview(self) -> None:
        task, live = self.chosen, self._live
        lines = self.badges.page(task) if task else first_steps() if not live.board.tasks else []
        title = task.file.removeprefix("todo/") if task else ""
        if (title, lines) != self._page:
            if title != self._page[0]:
                self.preview.set_title(title)
                self.preview.scroll_to(y=0, animate=False, immediate=True)
            self._page = title, lines
            self.preview.set_lines(lines)

    def _show_counts(self) -> None:
        outline, leaving = self._live.outline, self._live.leaving
        shifts = dict.fromkeys(STATUSES, 0)
        for file, status in leaving.items():
            if task := outline.board.at(file):
                shifts[task.status] -= 1
                shifts[status] += 1
        counts = {status: max(0, len(outline.trees[status].tasks) + shifts[status]) for status in STATUSES}
        if (counts, self.active.status) != (self._counts.counts, self._counts.current):
            self._counts.counts, self._counts.current = counts, self.active.status
            self._counts.refresh()
        for status, pane in self.lists.items():
            total = f"/{outline.totals[status] + shifts[status]}" if outline.query else ""
            if (title := f"{tr(TITLES[status])} {counts[status]}{total}") != pane.heading:
                pane.heading = title
                pane.set_title(title)

    def _fill(self, pane: TaskPane, anchor: str | None) -> None:
        """The task `anchor` keeps the cursor, and its place on the screen. A filter also lists folded tasks."""
        live, row, before = self._live, pane.cursor - pane.scroll_offset.y, pane.cursor
        leaving = [file for file in live.leaving if (task := live.board.at(file)) and task.status == pane.status]
        pane.listed = live.outline.trees[pane.status].without(leaving, self.folded if live.outline.is_whole else ())
        pane.show(len(pane.listed.tasks) or 1, lambda index, width: self._row(pane, index, width))
        if (index := pane.listed.index_of(anchor)) is not None and index != before:
            pane.scroll_to(y=index - row, animate=False, immediate=True)
        if index != before:
            pane.put_cursor(pane.cursor if index is None else index)

    def _row(self, pane: TaskPane, index: int, width: int) -> Text:
        live = self._live
        if not pane.listed.tasks:
            empty = tr("Nothing here matches.") if live.outline.query else with_keys(_EMPTY[pane.status])
            return plain(f" {empty}", QUIET)
        task = pane.listed.tasks[index]
        marks = f"{'' if pane.has_cursor else ' '}{self._mark_sign(task)}"
        head = f"{marks}{' ' * pane.indent(index, width)}{self._fold_sign(pane, index)} "
        number = task.name.number
        parent = live.board.parent(task) if live.outline.is_whole else None
        if parent and parent.status == task.status and (width < _FULL_NUMBERS_FROM or len(number) > width // 5):
            number = f".{task.parts[-1]:0{len(number.rpartition('.')[2])}}"
        return _drawn(head, number, task.title, task.labels, self.badges.of(task), width)

    def _mark_sign(self, task: Task) -> str:
        return "*" if task.file in self.marks else CUT_SIGN if task.file in self.cut else " "

    def _fold_sign(self, pane: TaskPane, index: int) -> str:
        task = pane.listed.tasks[index]
        if pane.listed.has_children(index):
            return "▾"
        hides = task.file in self.folded and self._live.outline.is_whole
        return "▸" if hides and any(each.status == task.status for each in self._live.board.descendants(task)) else " "


@lru_cache(512)
def _drawn(head: str, number: str, title: str, labels: Labels, badges: tuple[Badge, ...], width: int) -> Text:
    """When room is short, badges lose their words and tags shrink before the title is cut."""
    style = f"bold {DOUBT}" if "*" in head else f"italic {QUIET}" if CUT_SIGN in head else ""
    left = join([plain(head, style), join([plain(number, QUIET), plain(title, style)])], "")
    tags, priority = tags_text(labels), cut(priority_text(labels), _PRIORITY_CELLS)
    right = join([tags, priority, *(badge.long() for badge in badges)])
    if left.cell_len + right.cell_len >= width:
        right = join([priority, *(badge.short() for badge in badges)])
        room = max(width - left.cell_len - right.cell_len - 2, width // 5 if width >= _FULL_NUMBERS_FROM else 0)
        right = join([cut(tags, room if room >= min(tags.cell_len, _LEAST_TAG_CELLS) else 0), right])
    return spread(left, right, width, width // 2)
