"""What an adapter is: how to start one program, and how to read what it prints."""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from cockpit.agents.exchange import Access, Outage, Request
from cockpit.agents.stream_events import AgentEvent, tool_event
from cockpit.agents.streams import Lines, Tail
from cockpit.base.messages import tr, translatable
from cockpit.project.settings import Agent

ANSWER_BYTES = 1 << 21
LINE_BYTES = 1 << 12

_EVENT_BYTES = 1 << 24
_STDERR_BYTES = 1 << 14
_DETAIL_LINES = 8
# A program's own retries keep its conversation alive, so they get a few minutes.
_PATIENCE_SECONDS = 240
_LONGEST_RETRY_SECONDS = 60


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str]
    """What follows the program's name."""
    stdin: str = ""
    env: Mapping[str, str | None] = field(default_factory=dict)
    """None takes a variable away."""
    driver: Sequence[str] = ()
    """A program of cockpit's own that is given the whole command, and starts it."""


class Adapter(ABC):
    """One launch of one program. It gathers the parts of the reply as the output comes."""

    program: ClassVar[str] = ""
    install: ClassVar[str] = ""
    """The command that installs the program."""
    keys: ClassVar[tuple[str, ...]] = ()
    """Variables whose API key the program bills in place of a subscription."""
    permissions: ClassVar[Mapping[Access, str]] = {
        Access.WRITE: translatable("edits files in its folder and runs any command"),
        Access.EXPLORE: translatable("edits a disposable copy, runs any command and searches the web"),
        Access.READ: translatable("reads and searches files; no commands"),
        Access.BLIND: translatable("reads its own folder only; no commands"),
    }
    caveats: ClassVar[Mapping[Access, str]] = {}
    widening: ClassVar[tuple[str, ...]] = ()
    """Flags that a read-only or blind launch leaves out of the user's `args`, with their values."""

    def __init__(self, agent: Agent, request: Request, scratch: Path, emit: Callable[[AgentEvent], None]) -> None:
        self.agent = agent
        self.request = request
        self.scratch = scratch
        """A private folder that goes when the launch ends."""
        self.emit = emit
        self.answer = ""
        self.failure: str | None = None
        self.outage: Outage | None = None
        """Set while the program cannot reach its model, and cleared when it gets through."""
        self.cost_usd: float | None = None
        self.tokens: int | None = None
        self._give_up_at: float | None = None
        self.stderr = Tail(_STDERR_BYTES)

    @abstractmethod
    def invocation(self) -> Invocation:
        """How to start the program. Touches no file, since approval shows it too."""

    def furnish(self) -> None:  # noqa: B027
        """Put into the scratch folder what the invocation names."""

    @abstractmethod
    def on_stdout(self, chunk: bytes) -> None: ...

    def on_stderr(self, chunk: bytes) -> None:
        self.stderr.feed(chunk)

    @abstractmethod
    def flush(self) -> None:
        """The output has ended, perhaps in the middle of a line."""

    @abstractmethod
    def on_exit(self, code: int) -> None:
        """The program ended by itself: settle `failure` and `outage`."""

    @property
    def gave_up(self) -> bool:
        """Whether waiting for the program's own retries has become pointless."""
        return self._give_up_at is not None and time.monotonic() >= self._give_up_at

    @property
    def read_only(self) -> bool:
        return self.request.access in (Access.READ, Access.BLIND)

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.agent.env}

    @property
    def plain_prompt(self) -> str:
        """The prompt, kept from being taken for one of the program's own slash commands."""
        prompt = self.request.prompt
        return f"Task:\n{prompt}" if prompt.lstrip().startswith("/") else prompt

    def home(self, variable: str, usual: str) -> Path:
        """Where the user's own copy of the program keeps its settings."""
        user_home = Path(self.environment.get("HOME") or Path.home())
        return Path(self.environment.get(variable) or user_home / usual).absolute()

    def user_arguments(self) -> list[str]:
        """`model` and `args` from the settings."""
        kept, dropping = ["--model", self.agent.model] if self.agent.model else [], False
        for word in self.agent.args:
            if word.startswith("-"):
                dropping = self.read_only and word.partition("=")[0] in self.widening
            if not dropping:
                kept.append(word)
        return kept

    def last_words(self, code: int) -> str:
        """The exit code, and the end of what the program wrote to stderr."""
        lines = [line[:LINE_BYTES] for line in self.stderr.text.split("\n") if line.strip()][-_DETAIL_LINES:]
        return "\n".join([tr("it exited with code {code}", code=code), *lines])

    def say(self, words: str) -> None:
        """The agent's last words are its answer."""
        if words.strip():
            self.answer = words[-ANSWER_BYTES:]
            self.got_through()
            self.emit(AgentEvent("say", words))

    def use_tool(self, name: str, arguments: Mapping[str, Any]) -> None:
        self.got_through()
        self.emit(tool_event(name, arguments, self.request.cwd))

    def got_through(self) -> None:
        if not self.gave_up:
            self.outage = self._give_up_at = None

    def give_up(self, outage: Outage) -> None:
        """Have the program stopped now."""
        self._give_up_at = 0
        self.fail(outage.detail, outage)

    def retrying(self, outage: Outage, delay: float = 0) -> None:
        """The program will call its model again in `delay` seconds."""
        # One retry can mend a login, by refreshing the token. A second cannot.
        refused_again = outage.cause == "login" and self.outage is not None and self.outage.cause == "login"
        if delay > _LONGEST_RETRY_SECONDS:
            outage = outage.model_copy(update={"retry_at": time.time() + delay})
        if refused_again or delay > _LONGEST_RETRY_SECONDS:
            self.give_up(outage)
        elif self._give_up_at is None:
            self._give_up_at = time.monotonic() + _PATIENCE_SECONDS
        self.outage = outage
        self.emit(AgentEvent("problem", tr("retrying: {cause}", cause=outage.detail)))

    def retrying_after(self, status: int | None, detail: str, delay: float = 0) -> None:
        """Whatever the HTTP status, a call that is worth retrying is an outage."""
        self.retrying(outage_for(status, detail) or Outage(cause="service", detail=detail), delay)

    def fail(self, detail: str, outage: Outage | None) -> None:
        self.failure, self.outage = detail, outage


class JsonAdapter(Adapter):
    """For a program that prints a JSON event a line. Exit 0 proves nothing: it must also print its last event."""

    def __init__(self, agent: Agent, request: Request, scratch: Path, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(agent, request, scratch, emit)
        self.completed = False
        self.heard = False
        self._lines = Lines(_EVENT_BYTES, self._on_lines)
        self._message = Tail(ANSWER_BYTES)
        self._spoken = Lines(LINE_BYTES, lambda words: emit(AgentEvent("say", words)))

    @abstractmethod
    def on_event(self, event: dict[str, Any]) -> None: ...

    def on_stdout(self, chunk: bytes) -> None:
        self._lines.feed(chunk)

    def flush(self) -> None:
        self._lines.flush()
        self._end_message()

    def say_more(self, fragment: str) -> None:
        """For a program that sends its words in pieces. A tool call ends the message."""
        self.got_through()
        for sink in (self._message, self._spoken):
            sink.feed(fragment.encode(errors="replace"))

    def use_tool(self, name: str, arguments: Mapping[str, Any]) -> None:
        self._end_message()
        super().use_tool(name, arguments)

    def _end_message(self) -> None:
        self._spoken.flush()
        if self._message.text.strip():
            self.answer = self._message.text
        self._message = Tail(ANSWER_BYTES)

    def on_exit(self, code: int) -> None:
        if self.failure is not None:
            return
        if not self.heard:
            # A flag that this version lacks, a broken settings file, or another program of the same name.
            self.outage = Outage(cause="setup", detail=self.last_words(code))
        elif code:
            self.failure = self.last_words(code)
        elif not self.completed:
            self.failure = tr("it ended without finishing its turn")
        else:
            self.got_through()

    def _on_lines(self, text: str) -> None:
        if not text.startswith("{") and "\n{" not in text:
            self.emit(AgentEvent("say", text))
            return
        for line in text.split("\n"):
            if not line.startswith("{"):
                self.emit(AgentEvent("say", line))
                continue
            # These programs change quickly. An event of an unknown shape is passed over.
            with suppress(ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
                event = json.loads(line, strict=False)
                self.heard = True
                self.on_event(event)


def outage_for(status: int | None, detail: str) -> Outage | None:
    """What an HTTP status means. None is no connection; a status that blames the request is no outage."""
    if status in (401, 402, 403):
        return Outage(cause="login", detail=detail)
    if status == 429:
        return Outage(cause="rate_limit", detail=detail)
    if status == 404:
        return Outage(cause="setup", detail=detail)
    if status is None or status == 408 or status >= 500:
        return Outage(cause="service", detail=detail)
    return None


def json_or_empty(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {}
