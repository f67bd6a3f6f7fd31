"""A screen on which each key has its turn: the next one waits until this one's questions are answered."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable

from textual import events

from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.todo.keyboard import Keyboard, key_of
from cockpit.widgets.errors import reporting_errors
from cockpit.widgets.keys import Key


class KeyQueueScreen(MainScreen):
    def __init__(self, feed: RunFeed) -> None:
        super().__init__(feed)
        self.keyboard = Keyboard(self.update_bars)
        self._turn = asyncio.Event()

    async def before_keys(self) -> None:
        raise NotImplementedError

    async def before_turn(self, key: Key) -> None:
        raise NotImplementedError

    def after_turn(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.run_worker(self._serve)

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
        turn = self._turn = asyncio.Event()

        async def act() -> None:
            try:
                if inspect.isawaitable(result := action()):
                    await result
            finally:
                turn.set()

        super().attempt(act)

    def end_turn(self) -> None:
        """Let the next keys act, though this one's work goes on."""
        self._turn.set()

    on_screen_suspend = end_turn

    async def _serve(self) -> None:
        await self.before_keys()
        while True:
            stroke = await self.keyboard.next()
            if not self.is_active and isinstance(stroke, events.Key):  # typed ahead of a dialog or another tab
                await self.app.screen.wait_for_refresh()
                self.app.post_message(events.Key(stroke.key, stroke.character))
            elif key := key_of(stroke, self.all_keys()):
                with reporting_errors(self.app):
                    await self._take_turn(key)

    async def _take_turn(self, key: Key) -> None:
        await self.before_turn(key)
        self._turn.set()
        super().press(key)
        await self._turn.wait()
        self.after_turn()
