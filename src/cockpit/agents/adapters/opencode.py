"""OpenCode."""

import json
import time
from typing import Any

from cockpit.agents.adapter import Invocation, JsonAdapter, json_or_empty, outage_for
from cockpit.agents.exchange import Access, Outage
from cockpit.agents.scratch_home import copy_json_keys
from cockpit.base.messages import translatable

# Asking would end the run, since nobody is there to answer. A denial lets the model go another way.
_INSIDE = {"external_directory": "deny"}
_READING = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow", **_INSIDE}
_MODEL_SETTINGS = ("model", "small_model", "provider", "enabled_providers", "disabled_providers", "autoupdate")
_BLINDING = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")


class Opencode(JsonAdapter):
    program = "opencode"
    install = "npm install -g opencode-ai"
    caveats = {
        Access.READ: translatable("your own plug-ins and MCP servers for this program still start"),
        Access.BLIND: translatable("settings that an administrator manages still apply"),
    }
    widening = ("--auto", "--agent", "--continue", "-c")

    def invocation(self) -> Invocation:
        flags = ["run", "--format", "json", "--title", "task"]  # with no title it pays a model to think of one
        env: dict[str, str | None] = {
            "OPENCODE_PERMISSION": self.environment.get("OPENCODE_PERMISSION") or json.dumps(_INSIDE)
        }
        if self.read_only:
            # An agent's own rules come last, so nothing that the user or the project allows can undo them.
            reader = {"reader": {"mode": "primary", "permission": _READING}}
            inline = json_or_empty(self.environment.get("OPENCODE_CONFIG_CONTENT", ""))
            env["OPENCODE_CONFIG_CONTENT"] = json.dumps({**inline, "agent": reader})
            flags += ["--agent", "reader"]
        if self.request.access == Access.BLIND:
            flags.append("--pure")
            env |= {f"OPENCODE_DISABLE_{name}": "1" for name in _BLINDING}
            env |= {"XDG_CONFIG_HOME": str(self.scratch / "home"), "OPENCODE_CONFIG": None, "OPENCODE_CONFIG_DIR": None}
        return Invocation([*flags, *self.user_arguments()], self.request.prompt, env)

    def furnish(self) -> None:
        if self.request.access != Access.BLIND:
            return
        # Its logins are kept with its data, which stays where it is.
        real, blind = self.home("XDG_CONFIG_HOME", ".config") / "opencode", self.scratch / "home" / "opencode"
        blind.mkdir(parents=True)
        for name in ("config.json", "opencode.json", "opencode.jsonc"):
            copy_json_keys(real / name, blind / name, _MODEL_SETTINGS)
        if self.environment.get("OPENCODE_CONFIG"):
            copy_json_keys(self.home("OPENCODE_CONFIG", ""), blind / "opencode.jsonc", _MODEL_SETTINGS)

    def on_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "text", "part": {"text": str(words)}}:
                self.say(words)
            case {"type": "tool_use", "part": {"tool": str(name), "state": dict(state)}}:
                self.use_tool(name, state.get("input") or {})
            case {"type": "step_finish", "part": dict(step)}:
                self.completed = step["reason"] == "stop"
                # It says 0 for a model whose price it does not know.
                self.cost_usd = (self.cost_usd or 0) + float(step.get("cost") or 0) or None
                self.tokens = (self.tokens or 0) + int(step["tokens"]["total"])
            case {"type": "error", "error": {"name": str(name)} as error}:
                data = error.get("data") or {}
                detail = str(data.get("message") or name)
                self.fail(detail, self._outage(name, data, detail))

    def _outage(self, name: str, data: dict[str, Any], detail: str) -> Outage | None:
        if name == "ProviderAuthError":
            return Outage(cause="login", detail=detail)
        if name != "APIError":
            return None if self.tokens or name == "ContextOverflowError" else Outage(cause="setup", detail=detail)
        outage = outage_for(data.get("statusCode"), detail)
        wait = str((data.get("responseHeaders") or {}).get("retry-after"))
        return (
            outage.model_copy(update={"retry_at": time.time() + int(wait)}) if outage and wait.isdecimal() else outage
        )
