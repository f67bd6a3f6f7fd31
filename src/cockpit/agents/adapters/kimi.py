"""Kimi Code."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from cockpit.agents.access import Access
from cockpit.agents.adapter import Cause, Invocation, Json, JsonAdapter, cause_of, json_or_empty, user_folder
from cockpit.agents.hook import COMPACT, FAILED, PROMPT, Hook, HookReply, text_of
from cockpit.base.messages import tr, translatable

TYPE_CHECKING = False  # importing `typing` takes half as long as starting Python
if TYPE_CHECKING:
    from pathlib import Path

_HOME = ("KIMI_CODE_HOME", ".kimi-code")
_LOGIN_FILES = ("credentials", "oauth", "device_id", "region", ".skip-migration-from-kimi-cli")
_LOG_TAIL_BYTES = 2_000_000
# Kimi reads no stdin, and Linux takes no argument of 128 KiB. A longer prompt goes into the agent file.
_ARGUMENT_BYTES = 100_000
_TOOLS = {Access.READ: "tools: [Read, Grep, Glob]\n", Access.BLIND: "tools: []\n"}
_MODEL_SETTINGS = ("default_model", "default_provider", "providers", "models", "thinking", "telemetry")

_FINAL_ERROR = r"(?m)^error: failed to run prompt: (?:(\w+\.\w+): )?((\d{3}\b)?.*)$"
_STATUS_OF_CODE = {
    "provider.auth_error": 401,
    "provider.rate_limit": 429,
    "provider.overloaded": 503,
    "provider.connection_error": 503,
    "provider.not_found": 404,
}


class KimiHook(Hook):
    user_wide = translatable("Kimi has no hooks of a project's own, so this holds for every project that uses cockpit.")
    events = Hook.events | {"PostToolUseFailure": FAILED, "PostCompact": COMPACT}
    takes_text_at = (PROMPT,)

    @classmethod
    def settings_path(cls, root: Path) -> Path:
        return user_folder(*_HOME) / "config.toml"

    def output(self) -> str:
        return text_of(self.fields, "tool_output", "error") or text_of(self.fields.get("error"), "message")

    def last_message(self) -> str:
        """The payload lacks it, so it is the last step in the log. Empty if that is not as Kimi Code 2.1 writes it."""
        texts: dict[str, str] = {}
        step = ""
        for line in self._log_lines():
            with suppress(ValueError, LookupError, TypeError):
                event = json.loads(line)["event"]
                if event["type"] == "step.begin":
                    step = event["uuid"]
                elif event["type"] == "content.part" and event["part"]["type"] == "text":
                    texts[event["stepUuid"]] = texts.get(event["stepUuid"], "") + event["part"]["text"]
        return super().last_message() or texts.get(step, "")

    def _log_lines(self) -> list[bytes]:
        for folder in user_folder(*_HOME).glob("sessions/*"):
            log = folder / (self.session.rpartition("/")[2] or "-") / "agents/main/wire.jsonl"
            with suppress(OSError, ValueError), log.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
                return [line for line in file if b'"context.append_loop_event"' in line[:100]]
        return []

    def tell_model(self, text: str) -> HookReply:
        return {"message": text}

    def tell_person(self, text: str) -> HookReply:
        return {}

    def refuse_stop(self, reason: str) -> HookReply:
        return self.refuse_tool(reason)


class Kimi(JsonAdapter):
    program = "kimi"
    rank = 30
    install = "npm install -g @moonshot-ai/kimi-code"
    keys = ("KIMI_MODEL_API_KEY",)
    permissions = {**JsonAdapter.permissions, Access.WRITE: translatable("edits any file and runs any command")}
    caveats = {Access.READ: translatable("your own hooks for this program still run")}
    has_tools_when_blind = False
    widening = ("--agent", "--agent-file", "--skills-dir", "--add-dir")
    hook = KimiHook
    process_names = ("kimi-code",)
    instruction_files = ("AGENTS.md", "KIMI.md")
    settings_folders = (".kimi", ".kimi-code", ".agents")

    def invocation(self) -> Invocation:
        flags = ["--output-format", "stream-json"]
        # Or a background task or a planned prompt keeps it alive.
        env = {"KIMI_CODE_BACKGROUND_PRINT_BACKGROUND_MODE": "exit", "KIMI_DISABLE_CRON": "1"}
        if self.read_only or self._too_long:
            flags += ["--agent-file", self.scratch.path("agent.md")]
        if self.blind:
            flags += ["--skills-dir", self.scratch.path("skills")]
            env["KIMI_CODE_HOME"] = self.scratch.path("home")
        prompt = "Do the task that ends your instructions." if self._too_long else self.plain_prompt
        return Invocation([*flags, *self.user_arguments(), f"--prompt={prompt}"], env=env)

    def prepare(self) -> None:
        body = "Follow the user's instructions exactly." if self.blind else "${base_prompt}"
        if self._too_long:
            # The body is a template. A variable that is empty here breaks up any that the prompt seems to name.
            body += "\n\n# The task\n\n" + self.request.prompt.replace("${", "$${windows_notes}{")
        profile = f"---\ndescription: one task\n{_TOOLS.get(self.request.access, '')}---\n{body}\n"
        self.scratch.write("agent.md", profile)
        if self.blind:
            real = user_folder(*_HOME, self.environment)
            self.scratch.make_folder("skills")
            self.scratch.link("home", real, _LOGIN_FILES)
            self.scratch.copy_toml(real / "config.toml", "home/config.toml", _MODEL_SETTINGS)

    @property
    def _too_long(self) -> bool:
        return len(self.request.prompt.encode(errors="replace")) > _ARGUMENT_BYTES

    def on_event(self, event: Json) -> None:
        match event:
            case {"role": "assistant", "content": str(words)} if words.startswith("UserPromptSubmit hook\n"):
                self.transcript.say(words)
            case {"role": "assistant", "content": str(words)} if not event.get("tool_calls"):
                self.say(words)
                self.end_turn()
            case {"role": "assistant"}:
                self.say(event.get("content") or "")
                for call in event.get("tool_calls") or ():
                    self.use_tool(call["function"]["name"], json_or_empty(call["function"]["arguments"]))
            case {"type": "turn.step.retrying", "error_message": str(message)}:
                self.retrying(message, cause_of(event.get("status_code")), event.get("delay_ms", 0) / 1000)
            case {"type": "session.resume_hint"}:
                self.completed = True

    def on_exit(self, code: int) -> None:
        # Kimi copies its commands' output to stderr too, so only the error that it dies with counts.
        if errors := re.findall(_FINAL_ERROR, self.stderr.text) if code == 1 else []:
            name, message, status = errors[-1]
            self.fail(message, _cause(name, message, int(status or 400)))
        elif not code and not self.saw_event:
            detail = tr("this `kimi` did nothing, as the retired kimi-cli does; run `{command}`", command=self.install)
            self.fail(detail, "setup")
        else:
            super().on_exit(code)


def _cause(code: str, message: str, status: int) -> Cause:
    if code.startswith("auth.") or re.match("No model configured|provider .* has no credential", message):
        return "login"
    if code.startswith(("model.", "config.")) or not code:  # only what goes wrong before the first step has none
        return "setup"
    return cause_of(_STATUS_OF_CODE.get(code, status))
