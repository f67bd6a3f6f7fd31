"""output.log: an agent's stream as a short, masked line for each event, written as it happens."""

import difflib
import re
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

from cockpit.base.messages import tr, translatable
from cockpit.base.plain import Frozen
from cockpit.base.printable import one_line, printable
from cockpit.base.secrets import mask

Kind = Literal["say", "edit", "read", "run", "search", "tool", "problem"]

_LABELS: dict[Kind, str] = {
    "edit": translatable("Edit {subject}"),
    "read": translatable("Read {subject}"),
    "run": translatable("Run  {subject}"),
    "search": translatable("Find {subject}"),
    "tool": translatable("Tool {subject}"),
}
# The programs name their tools alike, but for case and underscores.
_TOOLS: dict[Kind, str] = {
    "edit": "write|edit|multiedit|notebookedit|writefile|replace|applypatch|delete|move",
    "read": "read|readfile|listdirectory|list",
    "run": "bash|shell|runshellcommand|execute",
    "search": "grep|glob|grepsearch|search|websearch|googlewebsearch|webfetch|fetchurl|fetch",
}
_SUBJECTS = ("command", "pattern", "query", "url", "filepath", "notebookpath", "dirpath", "path", "description")
_DIFFED_CHARS = 50_000
_FULL_BYTES = 1 << 20
"""Past this much the log only samples a line a second, and then shows the end."""

_LINE_COST = 40  # so that a flood of tiny lines counts too
_LINE_CHARS = 400
_EVENT_CHARS = 1 << 17
_LAST_LINES = 40
_SAMPLE_SECONDS = 1.0


class AgentEvent(Frozen):
    kind: Kind
    text: str

    @property
    def line(self) -> str:
        """The event as output.log shows it."""
        if self.kind in _LABELS:
            return tr(_LABELS[self.kind], subject=self.text)
        return f"! {self.text}" if self.kind == "problem" else self.text


def tool_event(name: str, arguments: Mapping[str, Any], cwd: Path) -> AgentEvent:
    """A tool call in a few words, such as the file and the size of an edit."""
    given = {_plain(key): value for key, value in arguments.items() if isinstance(value, str)}
    kind: Kind = next((kind for kind, names in _TOOLS.items() if _plain(name) in names.split("|")), "tool")
    subject = next((given[key] for key in _SUBJECTS if given.get(key)), "").removeprefix(f"{cwd}/")
    if kind == "tool" or not subject:
        return AgentEvent("tool", f"{name} {subject}".strip())
    new = given.get("newstring", given.get("content"))
    if kind == "edit" and new is not None:
        subject += _size_of_edit(given.get("oldstring", ""), new)
    return AgentEvent(kind, subject)


def _plain(name: str) -> str:
    return re.sub("[_-]", "", name).lower()


def _size_of_edit(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    kept = 0
    if len(old) + len(new) < _DIFFED_CHARS:
        kept = sum(block.size for block in difflib.SequenceMatcher(None, before, after).get_matching_blocks())
    return f" +{len(after) - kept}" + (f" -{len(before) - kept}" if before else "")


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
