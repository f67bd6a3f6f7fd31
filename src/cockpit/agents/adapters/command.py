"""Any program: the prompt goes in, and what it prints is the answer."""

import re
from collections.abc import Callable
from pathlib import Path

from cockpit.agents.adapter import ANSWER_BYTES, LINE_BYTES, Adapter, Invocation
from cockpit.agents.exchange import PROMPT_FILE, Access, Request
from cockpit.agents.stream_events import AgentEvent
from cockpit.agents.streams import Lines, Tail
from cockpit.base.messages import translatable
from cockpit.project.settings import Agent

_PLACEHOLDER = re.compile(r"\{(prompt|prompt_file|model)\}")


class Command(Adapter):
    permissions = dict.fromkeys(Access, translatable("whatever the command may do"))
    caveats = {
        Access.BLIND: translatable("this agent starts in a neutral folder, but cockpit cannot limit what it reads"),
    }

    def __init__(self, agent: Agent, request: Request, scratch: Path, emit: Callable[[AgentEvent], None]) -> None:
        super().__init__(agent, request, scratch, emit)
        self._stdout = Tail(ANSWER_BYTES)
        self._printed, self._warned = (Lines(LINE_BYTES, lambda text: emit(AgentEvent("say", text))) for _ in range(2))

    def invocation(self) -> Invocation:
        words = [*self.agent.command[1:], *self.agent.args]
        values = {
            "prompt": self.request.prompt,
            "prompt_file": str(self.scratch / PROMPT_FILE),
            "model": self.agent.model or "",
        }
        placed = any("{prompt}" in word or "{prompt_file}" in word for word in words)
        arguments = [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in words]
        return Invocation(arguments, "" if placed else self.request.prompt)

    def furnish(self) -> None:
        (self.scratch / PROMPT_FILE).write_bytes(self.request.prompt.encode(errors="replace"))

    def on_stdout(self, chunk: bytes) -> None:
        self._stdout.feed(chunk)
        self._printed.feed(chunk)

    def on_stderr(self, chunk: bytes) -> None:
        super().on_stderr(chunk)
        self._warned.feed(chunk)

    def flush(self) -> None:
        self._printed.flush()
        self._warned.flush()
        self.answer = self._stdout.text

    def on_exit(self, code: int) -> None:
        if code:
            self.failure = self.last_words(code)
