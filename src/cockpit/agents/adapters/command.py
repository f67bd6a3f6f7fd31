"""Any program: the prompt goes in, and what it prints is the answer.

It also stands for the agents that have no module of their own, so their files and processes are named here.
"""

from __future__ import annotations

import re

from cockpit.agents.access import Access
from cockpit.agents.adapter import ANSWER_BYTES, LINE_BYTES, Adapter, Invocation
from cockpit.agents.streams import Lines, Tail
from cockpit.base.messages import translatable

TYPE_CHECKING = False  # importing `typing` takes half as long as starting Python
if TYPE_CHECKING:
    from cockpit.agents.exchange import Request
    from cockpit.agents.scratch_folder import ScratchFolder
    from cockpit.agents.transcript import Transcript
    from cockpit.project.settings import Agent

_PLACEHOLDER = r"\{(prompt|prompt_file|model)\}"


class Command(Adapter):
    rank = 1000
    has_login = False
    permissions = dict.fromkeys(Access, translatable("not limited by cockpit"))
    caveats = {
        Access.BLIND: translatable("this agent starts in a neutral folder, but cockpit cannot limit what it reads"),
    }
    process_names = ("aider", "hermes", "openclaw")
    instruction_files = ("AGENT.md", "QWEN.md", "copilot-instructions.md")
    rule_files = (
        *(".cursorrules", ".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md", ".windsurfrules", ".windsurf/rules/*.md"),
        *(".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"),
        *(".clinerules", ".clinerules/*.md", ".roo/rules/*.md"),
    )
    settings_folders = (".qwen", ".cursor", ".windsurf", ".cline", ".roo", ".aider", ".goose")
    skill_homes = (("", ".openclaw"), ("HERMES_HOME", ".hermes"))

    @classmethod
    def interactive_command(cls, agent: Agent) -> list[str] | None:
        return None if any("{prompt" in word for word in agent.command) else list(agent.command)

    def __init__(self, agent: Agent, request: Request, scratch: ScratchFolder, transcript: Transcript) -> None:
        super().__init__(agent, request, scratch, transcript)
        self._stdout = Tail(ANSWER_BYTES)
        self._printed, self._warned = Lines(LINE_BYTES, transcript.say), Lines(LINE_BYTES, transcript.say)

    @property
    def program_words(self) -> tuple[str, ...]:
        """The rest of the command is among the arguments, where its placeholders are filled in."""
        return self.agent.command[:1]

    def invocation(self) -> Invocation:
        words = [*self.agent.command[1:], *self.agent.args]
        values = {
            "prompt": self.request.prompt,
            "prompt_file": self.scratch.path("prompt.md"),
            "model": self.agent.model or "",
        }
        placed = any("{prompt}" in word or "{prompt_file}" in word for word in words)
        arguments = [re.sub(_PLACEHOLDER, lambda match: values[match[1]], word) for word in words]
        return Invocation(arguments, "" if placed else self.request.prompt)

    def prepare(self) -> None:
        self.scratch.write("prompt.md", self.request.prompt)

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
            self.failure = self.exit_detail(code)
