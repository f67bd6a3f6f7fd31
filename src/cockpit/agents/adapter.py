"""The base of every agent's adapter: what the program can do, how to start it, and how to read what it prints.

The hook before a tool call loads this file, so it imports nothing slow at its top.
"""

from __future__ import annotations

import json
import os
import time
from abc import ABC, abstractmethod
from contextlib import suppress

from cockpit.agents.access import Access
from cockpit.agents.streams import Lines, Tail
from cockpit.base.messages import tr, translatable
from cockpit.project.agent_kinds import AgentKind

TYPE_CHECKING = False  # importing `typing` takes half as long as starting Python
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path
    from typing import Any, TypeAlias

    from cockpit.agents.exchange import OutageCause, Request
    from cockpit.agents.hook import Hook
    from cockpit.agents.scratch_folder import ScratchFolder
    from cockpit.agents.transcript import Transcript
    from cockpit.project.settings import Agent

Json: TypeAlias = "dict[str, Any]"
Cause: TypeAlias = "OutageCause | None"
"""Why a program cannot work. None is a failure of the attempt itself."""

ANSWER_BYTES = 1 << 21
LINE_BYTES = 1 << 12

_EVENT_BYTES = 1 << 24
_STDERR_BYTES = 1 << 14
_DETAIL_LINES = 8
_KEPT_ANSWERS = 20
# A program's own retries keep its conversation alive, so they get a few minutes.
_PATIENCE_SECONDS = 240
_LONGEST_RETRY_SECONDS = 60
_CAUSES: dict[int, Cause] = {401: "login", 402: "login", 403: "login", 404: "setup", 429: "rate_limit"}


class Invocation:
    """`arguments` follow the program's name, and None in `env` takes a variable away.

    `driver` is a program of cockpit's own that is given the whole command, and starts it.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        stdin: str = "",
        env: Mapping[str, str | None] | None = None,
        driver: Sequence[str] = (),
    ) -> None:
        self.arguments, self.stdin, self.env, self.driver = arguments, stdin, env or {}, driver


class Adapter(AgentKind, ABC):
    """The class describes a program. An instance is one launch, and gathers the reply as the output comes."""

    install = ""
    """The command that installs the program."""
    has_login = True
    keys: tuple[str, ...] = ()
    """Variables whose API key the program bills in place of a subscription."""
    permissions: Mapping[Access, str] = {
        Access.WRITE: translatable("edits files in its folder and runs any command"),
        Access.EXPLORE: translatable("edits a disposable copy, runs any command and searches the web"),
        Access.READ: translatable("reads and searches files; no commands"),
        Access.BLIND: translatable("reads its own folder only; no commands"),
    }
    caveats: Mapping[Access, str] = {}
    """Where the program falls short of the access that is asked for."""
    has_tools_when_blind = True
    """Without them an auditor sees only its prompt, and approval says so in place of the blind entries above."""
    widening: tuple[str, ...] = ()
    """Flags that a read-only or blind launch leaves out of the user's `args`, with their values."""

    hook: type[Hook] | None = None
    trims_mcp_environment = False
    """Whether it starts an MCP server with only a few of its own variables."""
    process_names: tuple[str, ...] = ()
    """What it may be called in a tmux pane, apart from `program`."""
    instruction_files: tuple[str, ...] = ("AGENTS.md",)
    settings_files: tuple[str, ...] = ()
    settings_folders: tuple[str, ...] = ()
    """These three name what it loads from a project unasked. A blind auditor never gets a file under such a name."""
    rule_files: tuple[str, ...] = ()
    """Globs of its other instruction files, from the folder that they are about. `rules import` reads them."""
    git_excludes: tuple[str, ...] = ()
    """Folders of its own working files, which it adds to `.git/info/exclude` when it starts."""
    skills_folder = ".agents/skills"
    skill_homes: tuple[tuple[str, str], ...] = ()
    """For a program that works outside the project, `user_folder`s whose `skills` get a copy if the folder exists."""

    @classmethod
    def interactive_command(cls, agent: Agent) -> list[str] | None:
        """How a person starts the program to talk to it, if they can."""
        return [*(agent.command or [cls.program]), *(["--model", agent.model] if agent.model else [])]

    def __init__(self, agent: Agent, request: Request, scratch: ScratchFolder, transcript: Transcript) -> None:
        self.agent = agent
        self.request = request
        self.scratch = scratch
        self.transcript = transcript
        self.answer = ""
        self.earlier_answers: list[str] = []
        """What it said each time that it meant to stop, and a hook of the user's made it go on."""
        self.refused: list[str] = []
        self.failure: str | None = None
        self.outage: tuple[OutageCause, str, float | None] | None = None
        """The cause, the detail and when to retry. Set while the program cannot reach its model."""
        self.cost_usd: float | None = None
        self.tokens: int | None = None
        self._give_up_at: float | None = None
        self.stderr = Tail(_STDERR_BYTES)

    @property
    def program_words(self) -> Sequence[str]:
        """What stands before the invocation's arguments."""
        return self.agent.command or (self.program,)

    @abstractmethod
    def invocation(self) -> Invocation:
        """How to start the program. Touches no file, since approval shows it too."""

    def prepare(self) -> None:
        """Before a real launch: read the user's settings, and put into the scratch folder what the invocation names."""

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
    def blind(self) -> bool:
        return self.request.access == Access.BLIND

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.agent.env}

    @property
    def plain_prompt(self) -> str:
        """The prompt, kept from being taken for one of the program's own slash commands."""
        prompt = self.request.prompt
        return f"Task:\n{prompt}" if prompt.lstrip().startswith("/") else prompt

    def user_arguments(self) -> list[str]:
        """`model` and `args` from the settings."""
        kept, dropping = ["--model", self.agent.model] if self.agent.model else [], False
        for word in self.agent.args:
            if word.startswith("-"):
                dropping = self.read_only and word.partition("=")[0] in self.widening
            if not dropping:
                kept.append(word)
        return kept

    def exit_detail(self, code: int) -> str:
        """The exit code, and the end of what the program wrote to stderr."""
        lines = [line[:LINE_BYTES] for line in self.stderr.text.split("\n") if line.strip()][-_DETAIL_LINES:]
        return "\n".join([tr("it exited with code {code}", code=code), *lines])

    def say(self, words: str) -> None:
        """The last thing that the agent says is its answer."""
        if words.strip():
            self.answer = words[-ANSWER_BYTES:]
            self.clear_outage()
            self.transcript.say(words)

    def end_turn(self) -> None:
        """It meant to stop here, so nothing that it says later replaces this answer."""
        self.earlier_answers = [*self.earlier_answers[:_KEPT_ANSWERS], self.answer]
        self.answer = ""

    @property
    def whole_answer(self) -> str:
        """A writer's last signal counts, so its answers keep their order. Any other role's document goes last."""
        answers = [each for each in (*self.earlier_answers, self.answer) if each.strip()]
        if self.request.access != Access.WRITE:
            # One that begins like an earlier one is that document, written again.
            answers = sorted({each.strip().partition("\n")[0]: each for each in answers}.values(), key=len)
        return "\n\n".join(answers)[-ANSWER_BYTES:]

    def use_tool(self, name: str, arguments: Mapping[str, Any]) -> None:
        self.clear_outage()
        self.transcript.tool(name, arguments, self.request.cwd)

    def clear_outage(self) -> None:
        if not self.gave_up:
            self.outage = self._give_up_at = None

    def give_up(self, detail: str, cause: Cause, retry_at: float | None = None) -> None:
        """Have the program stopped now."""
        self._give_up_at = 0
        self.fail(detail, cause, retry_at)

    def retrying(self, detail: str, cause: Cause, delay: float = 0, retry_at: float | None = None) -> None:
        """The program will call its model again in `delay` seconds. Whatever it thinks worth a retry is an outage."""
        # One retry can mend a login, by refreshing the token. A second cannot.
        refused_again = cause == "login" and self.outage is not None and self.outage[0] == "login"
        if delay > _LONGEST_RETRY_SECONDS:
            retry_at = time.time() + delay
        if refused_again or delay > _LONGEST_RETRY_SECONDS:
            self.give_up(detail, cause, retry_at)
        elif self._give_up_at is None:
            self._give_up_at = time.monotonic() + _PATIENCE_SECONDS
        self.outage = (cause or "service", detail, retry_at)
        self.transcript.problem(tr("retrying: {cause}", cause=detail))

    def fail(self, detail: str, cause: Cause = None, retry_at: float | None = None) -> None:
        self.failure, self.outage = detail, (cause, detail, retry_at) if cause else None


class JsonAdapter(Adapter):
    """For a program that prints a JSON event a line. Exit 0 proves nothing: it must also print its last event."""

    def __init__(self, agent: Agent, request: Request, scratch: ScratchFolder, transcript: Transcript) -> None:
        super().__init__(agent, request, scratch, transcript)
        self.completed = False
        self.saw_event = False
        self._lines = Lines(_EVENT_BYTES, self._on_lines)
        self._message = Tail(ANSWER_BYTES)
        self._spoken = Lines(LINE_BYTES, transcript.say)

    @abstractmethod
    def on_event(self, event: Json) -> None: ...

    def on_stdout(self, chunk: bytes) -> None:
        self._lines.feed(chunk)

    def flush(self) -> None:
        self._lines.flush()
        self._end_message()

    def say_more(self, fragment: str) -> None:
        """For a program that sends its words in pieces. A tool call ends the message."""
        self.clear_outage()
        for sink in (self._message, self._spoken):
            sink.feed(fragment.encode(errors="replace"))

    def use_tool(self, name: str, arguments: Mapping[str, Any]) -> None:
        self._end_message()
        super().use_tool(name, arguments)

    def end_turn(self) -> None:
        self._end_message()
        super().end_turn()

    def _end_message(self) -> None:
        self._spoken.flush()
        if self._message.text.strip():
            self.answer = self._message.text
        self._message = Tail(ANSWER_BYTES)

    def on_exit(self, code: int) -> None:
        if self.failure is not None:
            return
        if not self.saw_event:
            # A flag that this version lacks, a broken settings file, or another program of the same name.
            self.fail(self.exit_detail(code), "setup")
        elif code:
            self.failure = self.exit_detail(code)
        elif not self.completed:
            self.failure = tr("it ended without finishing its turn")
        else:
            self.clear_outage()

    def _on_lines(self, text: str) -> None:
        if not text.startswith("{") and "\n{" not in text:
            self.transcript.say(text)
            return
        for line in text.split("\n"):
            if not line.startswith("{"):
                self.transcript.say(line)
                continue
            # These programs change quickly. An event of an unknown shape is passed over.
            with suppress(ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
                event = json.loads(line, strict=False)
                self.saw_event = True
                self.on_event(event)


def cause_of(status: int | None) -> Cause:
    """What an HTTP status means. None is no connection; a status that blames the request is no outage."""
    if status is None or status == 408 or status >= 500:
        return "service"
    return _CAUSES.get(status)


def user_folder(variable: str, usual: str, environment: Mapping[str, str] = os.environ) -> Path:
    """Where the user's own copy of a program keeps its settings: in `variable`, or at `usual` in their home."""
    from pathlib import Path

    return Path(environment.get(variable) or Path(environment.get("HOME") or Path.home(), usual)).absolute()


def json_or_empty(text: str) -> Json:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {}
