"""Keys wait their turn here, and questions are put in the bottom line.

A dialog takes a moment to open, and a title typed in that moment would be run as commands. These prompts read from the
same queue as the commands do, so each key means what it would have meant if it had been typed slowly.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from textual import events

from cockpit.base.messages import translatable
from cockpit.base.printable import printable
from cockpit.widgets.keys import Key, find_key, pressed
from cockpit.widgets.safe_text import Line

if TYPE_CHECKING:
    from cockpit.screens.todo.prompt import PromptLine

Stroke = events.Key | events.Paste | Key
"""A `Key` comes from the mouse or the palette."""

CANCEL = Key("cancel", "escape", translatable("cancel"), translatable("Close this"))
_SUBMIT = Key("submit", "enter", translatable("OK"), translatable("Take this"))


class Keyboard:
    def __init__(self, on_prompt: Callable[[], None]) -> None:
        self.question: Sequence[Line] = ()
        self.answers: Sequence[Key] = ()
        self.typing = False
        self.count = 0
        """Of strokes taken so far."""
        self._on_prompt = on_prompt
        self._waiting: deque[Stroke] = deque()
        self._arrived = asyncio.Event()

    @cached_property
    def line(self) -> "PromptLine":
        """It is made after the first frame, which an input's code and styles would hold up."""
        from cockpit.screens.todo.prompt import PromptLine

        return PromptLine()

    @property
    def is_idle(self) -> bool:
        """Whether someone is waiting for a key."""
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

    async def choose(self, question: Sequence[Line], answers: Sequence[Key]) -> str | None:
        """The answer's action. Any other key but Enter leaves the question, and then does what it always does."""
        with self._asking(question, answers):
            while key_of(stroke := await self.next(), [_SUBMIT]):
                pass
        if not (key := key_of(stroke, [*answers, CANCEL])):
            self._waiting.appendleft(stroke)
        return key.action if key and key is not CANCEL else None

    async def ask(
        self, question: Line, value: str = "", on_edit: Callable[[str], None] = lambda text: None
    ) -> str | None:
        """One line of text; None if the person backs out."""
        line = self.line
        line.value = printable(value)
        line.cursor_position = len(line.value)
        with self._asking([question], [_SUBMIT, CANCEL], typing=True):
            while not (key := key_of(stroke := await self.next(), self.answers)) and not isinstance(stroke, Key):
                await line.take(stroke)
                on_edit(line.value)
        return line.value.strip() if key is _SUBMIT else None

    @contextmanager
    def _asking(self, question: Sequence[Line], answers: Sequence[Key], *, typing: bool = False) -> Iterator[None]:
        self._set(question, answers, typing)
        try:
            yield
        finally:
            self._set((), (), False)

    def _set(self, question: Sequence[Line], answers: Sequence[Key], typing: bool) -> None:
        self.question, self.answers, self.typing = question, answers, typing
        self.line.display = self.line.has_focus = typing
        self._on_prompt()


def key_of(stroke: Stroke, keys: Sequence[Key]) -> Key | None:
    if isinstance(stroke, Key):
        return stroke if stroke in keys else None
    return find_key(keys, pressed(stroke)) if isinstance(stroke, events.Key) else None


def __getattr__(name: str) -> object:
    """`PromptLine` keeps its released name, though the first frame does not load it."""
    if name != "PromptLine":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cockpit.screens.todo.prompt import PromptLine

    return PromptLine
