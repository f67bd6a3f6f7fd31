"""The Todo screen's queue of keys, and the questions that it asks in the bottom line.

A dialog takes a moment to open, and a title typed in that moment would be run as commands. These prompts read from the
same queue as the commands do, so each key means what it would have meant if it had been typed slowly.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from cockpit.base.printable import printable
from cockpit.widgets.dialogs import TextLine
from cockpit.widgets.keys import CANCEL, SUBMIT, Key, find_key, pressed
from cockpit.widgets.safe_text import AnyText

Stroke = events.Key | events.Paste | Key
"""A `Key` comes from the mouse or the palette."""

_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class PromptLine(TextLine, can_focus=False):
    """The input for answers. It never takes the focus, or keys would reach it without passing through the queue."""

    async def take(self, stroke: events.Key | events.Paste) -> None:
        if isinstance(stroke, events.Paste):
            self.on_paste(stroke)
        elif stroke.is_printable and stroke.character:
            self.replace(stroke.character, *sorted(self.selection))
        elif stroke.key in _EDITS:
            await self.run_action(_EDITS[stroke.key])


class Keyboard:
    def __init__(self, on_prompt: Callable[[], None]) -> None:
        self.question: Sequence[AnyText] = ()
        self.answers: Sequence[Key] = ()
        self.line = PromptLine()
        self.count = 0
        """How many strokes have been taken from the queue."""
        self._on_prompt = on_prompt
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
        line = self.line
        line.value = printable(value)
        line.cursor_position = len(line.value)
        with self._asking([question], [SUBMIT, CANCEL], typing=True):
            while not (key := key_of(stroke := await self.next(), self.answers)) and not isinstance(stroke, Key):
                await line.take(stroke)
                on_edit(line.value)
        return line.value.strip() if key is SUBMIT else None

    @contextmanager
    def _asking(self, question: Sequence[AnyText], answers: Sequence[Key], *, typing: bool = False) -> Iterator[None]:
        self._set(question, answers, typing)
        try:
            yield
        finally:
            self._set((), (), False)

    def _set(self, question: Sequence[AnyText], answers: Sequence[Key], typing: bool) -> None:
        self.question, self.answers = question, answers
        self.line.display = self.line.has_focus = typing
        self._on_prompt()


def key_of(stroke: Stroke, keys: Sequence[Key]) -> Key | None:
    if isinstance(stroke, Key):
        return stroke if stroke in keys else None
    return find_key(keys, pressed(stroke)) if isinstance(stroke, events.Key) else None
