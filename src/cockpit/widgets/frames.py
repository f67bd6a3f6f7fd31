"""When frames are drawn. Left to its timer, Textual shows new content in the old layout, and then draws again."""

import asyncio
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.screen import Screen

T = TypeVar("T")

LONGEST_WAIT_SECONDS = 2
FRAME_SECONDS = 0.03
"""Work in a thread waits this long when a frame is due, so that the frame has the interpreter to itself."""
_WRITE_SECONDS = 0.002
"""The time that Textual's writer thread needs to send a frame to the terminal."""

_holds: WeakKeyDictionary[App[Any], list[asyncio.Event]] = WeakKeyDictionary()
"""For each hold that an app has now, an event that is set at its end."""


class ScreenWithHolds(Screen[T]):
    """Does no work for a frame that would not be shown."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._fitted_to = self.app.size

    @property
    def is_in_view(self) -> bool:
        """On top, or behind a dialog."""
        return super().is_current

    @property
    def is_current(self) -> bool:
        """Textual renders a current screen after each layout, even when it will drop the frame."""
        return self.is_in_view and not frames_are_held(self.app)

    def on_mount(self) -> None:
        hold_frames(self.app)

    def on_resize(self, event: events.Resize) -> None:
        """A new screen is told its size several times, and Textual would lay it out again for each."""
        if event.size == self._fitted_to == self.outer_size:
            event.prevent_default()
        self._fitted_to = event.size


def hold_frames(app: App[Any]) -> None:
    """Draw nothing until the screen and its widgets have handled their pending messages."""
    held, ended, holds = ExitStack(), asyncio.Event(), _holds.setdefault(app, [])
    holds.append(ended)
    held.callback(ended.set)
    held.callback(holds.remove, ended)
    held.enter_context(app.batch_update())

    async def release() -> None:
        with held, suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                screen = app.screen
                await caught_up([screen])
                await caught_up(screen.walk_children())
                await caught_up([screen])
        app.screen.refresh()

    app.run_worker(release(), exit_on_error=False)


def frames_are_held(app: App[Any]) -> bool:
    return bool(_holds.get(app))


async def frame_drawn(app: App[Any]) -> None:
    """Wait until no frame is held back, and the screen is on the terminal."""
    while frames_are_held(app):
        await _holds[app][0].wait()
    await app.screen.wait_for_refresh()
    await asyncio.sleep(_WRITE_SECONDS)


async def caught_up(nodes: Iterable[MessagePump]) -> None:
    """Wait until each node has handled the messages that it has now."""
    waits = [(node, asyncio.Event()) for node in nodes]
    for handled in [handled for node, handled in waits if node.call_later(handled.set)]:
        await handled.wait()
