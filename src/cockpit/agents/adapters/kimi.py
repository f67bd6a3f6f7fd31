"""Kimi Code."""

import re
from typing import Any

from cockpit.agents.adapter import Invocation, JsonAdapter, json_or_empty, outage_for
from cockpit.agents.exchange import Access, Outage
from cockpit.agents.scratch_home import copy_toml_keys, link_into
from cockpit.base.messages import tr, translatable

# Kimi reads no stdin, and Linux takes no argument of 128 KiB. A longer prompt goes into the agent file.
_ARGUMENT_BYTES = 100_000
_TOOLS = {Access.READ: "tools: [Read, Grep, Glob]\n", Access.BLIND: "tools: []\n"}
_MODEL_SETTINGS = ("default_model", "default_provider", "providers", "models", "thinking", "telemetry")

_FINAL_ERROR = re.compile(r"(?m)^error: failed to run prompt: (?:(\w+\.\w+): )?((\d{3}\b)?.*)$")
_STATUS_OF_CODE = {
    "provider.auth_error": 401,
    "provider.rate_limit": 429,
    "provider.overloaded": 503,
    "provider.connection_error": 503,
    "provider.not_found": 404,
}


class Kimi(JsonAdapter):
    program = "kimi"
    install = "npm install -g @moonshot-ai/kimi-code"
    keys = ("KIMI_MODEL_API_KEY",)
    permissions = {
        **JsonAdapter.permissions,
        Access.WRITE: translatable("edits any file and runs any command"),
        Access.BLIND: translatable("sees its prompt only; no tools"),
    }
    caveats = {
        Access.READ: translatable("your own hooks for this program still run"),
        Access.BLIND: translatable("with no tools, it misses a file that is too large for its prompt"),
    }
    widening = ("--agent", "--agent-file", "--skills-dir", "--add-dir")

    def invocation(self) -> Invocation:
        flags = ["--output-format", "stream-json"]
        env = {"KIMI_CODE_BACKGROUND_PRINT_BACKGROUND_MODE": "exit"}  # or a background task keeps it alive
        if self.read_only or self._too_long:
            flags += ["--agent-file", str(self.scratch / "agent.md")]
        if self.request.access == Access.BLIND:
            flags += ["--skills-dir", str(self.scratch / "skills")]
            env["KIMI_CODE_HOME"] = str(self.scratch / "home")
        prompt = "Do the task that ends your instructions." if self._too_long else self.plain_prompt
        return Invocation([*flags, *self.user_arguments(), f"--prompt={prompt}"], env=env)

    def furnish(self) -> None:
        blind = self.request.access == Access.BLIND
        body = "Follow the user's instructions exactly." if blind else "${base_prompt}"
        if self._too_long:
            # The body is a template. A variable that is empty here breaks up any that the prompt seems to name.
            body += "\n\n# The task\n\n" + self.request.prompt.replace("${", "$${windows_notes}{")
        profile = f"---\ndescription: one task\n{_TOOLS.get(self.request.access, '')}---\n{body}\n"
        (self.scratch / "agent.md").write_bytes(profile.encode(errors="replace"))
        if blind:
            real, home = self.home("KIMI_CODE_HOME", ".kimi-code"), self.scratch / "home"
            (self.scratch / "skills").mkdir()
            link_into(home, real, ("credentials", "oauth", "device_id", "region", ".skip-migration-from-kimi-cli"))
            copy_toml_keys(real / "config.toml", home / "config.toml", _MODEL_SETTINGS)

    @property
    def _too_long(self) -> bool:
        return len(self.request.prompt.encode(errors="replace")) > _ARGUMENT_BYTES

    def on_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"role": "assistant"}:
                self.say(event.get("content") or "")
                for call in event.get("tool_calls") or ():
                    self.use_tool(call["function"]["name"], json_or_empty(call["function"]["arguments"]))
            case {"type": "turn.step.retrying", "error_message": str(message)}:
                self.retrying_after(event.get("status_code"), message, event.get("delay_ms", 0) / 1000)
            case {"type": "session.resume_hint"}:
                self.completed = True

    def on_exit(self, code: int) -> None:
        # Kimi copies its commands' output to stderr too, so only the error that it dies with counts.
        if errors := _FINAL_ERROR.findall(self.stderr.text) if code == 1 else []:
            name, message, status = errors[-1]
            self.fail(message, _outage(name, message, int(status or 400)))
        elif not code and not self.heard:
            detail = tr("this `kimi` did nothing, as the retired kimi-cli does; run `{command}`", command=self.install)
            self.fail(detail, Outage(cause="setup", detail=detail))
        else:
            super().on_exit(code)


def _outage(code: str, message: str, status: int) -> Outage | None:
    if code.startswith("auth.") or re.match("No model configured|provider .* has no credential", message):
        return Outage(cause="login", detail=message)
    if code.startswith(("model.", "config.")) or not code:  # only what goes wrong before the first step has none
        return Outage(cause="setup", detail=message)
    return outage_for(_STATUS_OF_CODE.get(code, status), message)
