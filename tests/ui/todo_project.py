"""The Todo screen on a few tasks."""

import unicodedata
from contextlib import asynccontextmanager

from textual import events

from tests.ui.driver import Pane, pane

_NAMED = {" ": "space", "\n": "enter", "\x1b": "escape", "\x15": "ctrl+u", "\b": "backspace"}


class Todo(Pane):
    def __init__(self, pilot):
        super().__init__(pilot)
        self.screen = self.app.screen

    async def keys(self, typed):
        """All at once, as from a fast typist on a slow line."""
        before = self.screen.keyboard.count
        for char in typed:
            self.app.post_message(
                events.Key(_NAMED.get(char, char), None if unicodedata.category(char) == "Cc" else char)
            )
        await self.until(lambda: self.screen.keyboard.count >= before + len(typed))
        await self.settled()

    async def settled(self):
        for _ in range(2):  # a frame asks for the badges of the rows that it has drawn
            await self.until(lambda: self.screen.keyboard.is_idle and self.screen.live.is_idle)
            await self.app.screen.wait_for_refresh()

    @property
    def rows(self):
        return [task.title for task in self.screen.panes.active.listed.tasks]

    @property
    def at(self):
        task = self.screen.panes.chosen
        return task and f"{task.status} {task.number} {task.title}"


@asynccontextmanager
async def todo_screen(todo, size=(60, 20)):
    async with pane(todo.project, size, first="todo") as opened:
        ui = Todo(opened.pilot)
        await ui.settled()
        yield ui
