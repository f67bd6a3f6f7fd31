"""When frames are drawn. Left to its timer, Textual shows new content in the old layout, and then draws again.

Textual has no public way to do any of this, so its private names are used here.
"""

import asyncio
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from textual.app import App
from textual.geometry import Size
from textual.message_pump import MessagePump
from textual.screen import Screen

T = TypeVar("T")

PATIENCE_SECONDS = 2
FRAME_SECONDS = 0.03
"""Work in a thread waits this long where a frame is due, so that the frame has the interpreter to itself."""
_WRITE_SECONDS = 0.002
"""Another thread writes a frame out, and would have to share the interpreter with whatever starts at once."""


class FrugalScreen(Screen[T]):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._drawn = asyncio.Event()

    async def first_frame(self) -> None:
        await self._drawn.wait()
        await asyncio.sleep(_WRITE_SECONDS)

    def _compositor_refresh(self) -> None:
        """Textual would render a frame that is being held back, and then drop it."""
        if not self.app._batch_count:
            super()._compositor_refresh()
            self._drawn.set()

    def _screen_resized(self, size: Size) -> None:
        """Textual would lay the screen out anew each time that it is told its size."""
        if size != self.outer_size:
            super()._screen_resized(size)


def hold_frames(app: App[Any]) -> None:
    """Draw nothing until the screen and its widgets have dealt with what has been done to them, and then at once."""
    held = ExitStack()
    held.enter_context(app.batch_update())

    async def release() -> None:
        with held, suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                screen = app.screen
                await caught_up([screen])
                await caught_up(screen.walk_children())
                await caught_up([screen])
        app.screen.refresh()._on_timer_update()

    app.run_worker(release(), exit_on_error=False)


async def caught_up(nodes: Iterable[MessagePump]) -> None:
    """Until each has handled the messages that it has now."""
    waits = [(node, asyncio.Event()) for node in nodes]
    for handled in [handled for node, handled in waits if node.call_later(handled.set)]:
        await handled.wait()
