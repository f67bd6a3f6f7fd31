"""output.log: a short line per event, masked, written as it happens and only ever appended to."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from cockpit.agents.stream_events import AgentEvent, tool_event
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask

_FULL_BYTES = 1 << 20
"""Past this much the log only samples a line a second, and then shows the end."""

_LINE_COST = 40  # so that a flood of tiny lines counts too
_LINE_CHARS = 400
_EVENT_CHARS = 1 << 17
_LAST_LINES = 40
_SAMPLE_SECONDS = 1.0


class Transcript:
    def __init__(
        self, file: BinaryIO, env: Mapping[str, str], on_event: Callable[[AgentEvent], None] | None = None
    ) -> None:
        self._file = file
        self._env = env
        self._on_event = on_event
        self._taken = 0
        self._next_sample = 0.0
        self._held: deque[AgentEvent] = deque(maxlen=_LAST_LINES)

    def say(self, text: str) -> None:
        self._add(AgentEvent("say", text))

    def problem(self, text: str) -> None:
        self._add(AgentEvent("problem", text))

    def tool(self, name: str, arguments: Mapping[str, Any], cwd: Path) -> None:
        self._add(tool_event(name, arguments, cwd))

    def _add(self, event: AgentEvent) -> None:
        if self._taken < _FULL_BYTES:
            text = event.text[:_EVENT_CHARS]
            self._taken += len(text) + _LINE_COST * (text.count("\n") + 1)
            self._write(self._split(event))
            return
        if not self._next_sample:
            self._write([AgentEvent("problem", tr("too much output; the rest is sampled"))])
        ending = event.text[-_EVENT_CHARS // 8 :] if event.kind == "say" else event.text[: _EVENT_CHARS // 8]
        self._held.append(AgentEvent(event.kind, ending))
        if time.monotonic() >= self._next_sample:
            self._next_sample = time.monotonic() + _SAMPLE_SECONDS
            self._write(self._split(event)[:1])

    def catch_up(self) -> None:
        """Show the last of the lines that sampling held back."""
        lines = [line for event in self._held for line in self._split(event, _LAST_LINES)]
        self._held.clear()
        self._write(lines[-_LAST_LINES:])

    def masked(self, text: str) -> str:
        return mask(printable(text), self._env)

    def _split(self, event: AgentEvent, last: int = 0) -> list[AgentEvent]:
        """What the agent says keeps its lines, and any other event becomes one. Secrets are masked before a cut."""
        # A progress bar redraws its line; only the last drawing counts.
        drawn = [line.rstrip().rpartition("\r")[2] for line in event.text[:_EVENT_CHARS].split("\n")]
        text = self.masked("\n".join(line[: _LINE_CHARS * 4] for line in drawn[-last:] if line))
        if event.kind != "say":
            return [AgentEvent(event.kind, one_line(text, _LINE_CHARS))]
        lines = (line if len(line) <= _LINE_CHARS else line[: _LINE_CHARS - 1] + "…" for line in text.split("\n"))
        return [AgentEvent("say", line.expandtabs(4)) for line in lines if line]

    def _write(self, events: list[AgentEvent]) -> None:
        self._file.write("".join(f"{event.line}\n" for event in events).encode())
        self._file.flush()
        if self._on_event:
            for event in events:
                self._on_event(event)
