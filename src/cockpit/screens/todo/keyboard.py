"""The Todo screen's queue of keys, and the questions that it asks in the bottom line.

A dialog takes a moment to open, and a title typed in that moment would be run as commands. These prompts read from the
same queue as the commands do, so each key means what it would have meant if it had been typed slowly.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from textual import events
from textual.widget import Widget

from cockpit.base.printable import printable
from cockpit.widgets.keys import CANCEL, SUBMIT, Key, find_key, pressed
from cockpit.widgets.safe_text import AnyText

if TYPE_CHECKING:
    from cockpit.screens.todo.prompt_line import PromptLine

Stroke = events.Key | events.Paste | Key
"""A `Key` comes from the mouse or the palette."""


class Keyboard:
    def __init__(self, on_prompt: Callable[[], None], mount: Callable[[Widget], Awaitable[None]]) -> None:
        self.question: Sequence[AnyText] = ()
        self.answers: Sequence[Key] = ()
        self._line: PromptLine | None = None
        self.count = 0
        """How many strokes have been taken from the queue."""
        self._on_prompt, self._mount = on_prompt, mount
        self._waiting: deque[Stroke] = deque()
        self._arrived = asyncio.Event()
        self.turn_ended = asyncio.Event()
        """The next key waits for this. An action that goes on in the background sets it early."""

    @property
    def is_idle(self) -> bool:
        """Whether the queue is empty and the screen is waiting for a key."""
        return not self._arrived.is_set()

    def put(self, stroke: Stroke) -> None:
        self._waiting.append(stroke)
        self._arrived.set()

    async def next(self) -> Stroke:
        while not self._waiting:
            self._arrived.clear()
            await self._arrived.wait()
        self.count += 1
        return self._waiting.popleft()

    async def choose(self, question: Sequence[AnyText], answers: Sequence[Key]) -> str | None:
        """The answer's action. Any other key but Enter leaves the question, and then does what it always does."""
        with self._asking(question, answers):
            while key_of(stroke := await self.next(), [SUBMIT]):
                pass
        if not (key := key_of(stroke, [*answers, CANCEL])):
            self._waiting.appendleft(stroke)
        return key.action if key and key is not CANCEL else None

    async def ask(
        self, question: AnyText, value: str = "", on_edit: Callable[[str], None] = lambda text: None
    ) -> str | None:
        """One line of text; None if the person backs out."""
        line = await self._prompt_line()
        line.value = printable(value)
        line.cursor_position = len(line.value)
        with self._asking([question], [SUBMIT, CANCEL], typing=True):
            while not (key := key_of(stroke := await self.next(), self.answers)) and not isinstance(stroke, Key):
                await line.take(stroke)
                on_edit(line.value)
        return line.value.strip() if key is SUBMIT else None

    async def _prompt_line(self) -> "PromptLine":
        """Made at the first question, since styling an input would slow the first frame."""
        if self._line is None:
            from cockpit.screens.todo.prompt_line import PromptLine

            self._line = PromptLine()
            await self._mount(self._line)
        return self._line

    @contextmanager
    def _asking(self, question: Sequence[AnyText], answers: Sequence[Key], *, typing: bool = False) -> Iterator[None]:
        self._set(question, answers, typing)
        try:
            yield
        finally:
            self._set((), (), False)

    def _set(self, question: Sequence[AnyText], answers: Sequence[Key], typing: bool) -> None:
        self.question, self.answers = question, answers
        if self._line:
            self._line.display = self._line.has_focus = typing
        self._on_prompt()


def key_of(stroke: Stroke, keys: Sequence[Key]) -> Key | None:
    if isinstance(stroke, Key):
        return stroke if stroke in keys else None
    return find_key(keys, pressed(stroke)) if isinstance(stroke, events.Key) else None
