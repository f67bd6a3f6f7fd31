"""OpenCode."""

import json
import time

from cockpit.agents.access import Access
from cockpit.agents.adapter import Invocation, Json, JsonAdapter, cause_of, json_or_empty, user_folder
from cockpit.base.messages import translatable

# Asking would end the run, since nobody is there to answer. A denial lets the model go another way.
_INSIDE = {"external_directory": "deny"}
_READING = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow", **_INSIDE}
_MODEL_SETTINGS = ("model", "small_model", "provider", "enabled_providers", "disabled_providers", "autoupdate")
_BLINDING = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")


class Opencode(JsonAdapter):
    program = "opencode"
    rank = 50
    install = "npm install -g opencode-ai"
    caveats = {
        Access.READ: translatable("your own plug-ins and MCP servers for this program still start"),
        Access.BLIND: translatable("settings that an administrator manages still apply"),
    }
    widening = ("--auto", "--agent", "--continue", "-c")
    settings_files = ("opencode.json", "opencode.jsonc")
    settings_folders = (".opencode", ".agents")

    def invocation(self) -> Invocation:
        flags = ["run", "--format", "json", "--title", "task"]  # with no title it pays a model to think of one
        permission = self.environment.get("OPENCODE_PERMISSION") or json.dumps(_INSIDE)
        env: dict[str, str | None] = {"OPENCODE_PERMISSION": permission}
        if self.read_only:
            # An agent's own rules come last, so nothing that the user or the project allows can undo them.
            reader = {"reader": {"mode": "primary", "permission": _READING}}
            inline = json_or_empty(self.environment.get("OPENCODE_CONFIG_CONTENT", ""))
            env["OPENCODE_CONFIG_CONTENT"] = json.dumps({**inline, "agent": reader})
            flags += ["--agent", "reader"]
        if self.blind:
            flags.append("--pure")
            env |= {f"OPENCODE_DISABLE_{name}": "1" for name in _BLINDING}
            env |= {"XDG_CONFIG_HOME": self.scratch.path("home"), "OPENCODE_CONFIG": None, "OPENCODE_CONFIG_DIR": None}
        return Invocation([*flags, *self.user_arguments()], self.request.prompt, env)

    def write_files(self) -> None:
        if not self.blind:
            return
        # Its logins are kept with its data, which stays where it is.
        real = user_folder("XDG_CONFIG_HOME", ".config", self.environment) / "opencode"
        self.scratch.make_folder("home/opencode")
        sources = [(name, real / name) for name in ("config.json", *self.settings_files)]
        if self.environment.get("OPENCODE_CONFIG"):
            sources.append(("opencode.jsonc", user_folder("OPENCODE_CONFIG", "", self.environment)))
        for name, source in sources:
            if settings := self.scratch.read_json(source, _MODEL_SETTINGS):
                self.scratch.write(f"home/opencode/{name}", json.dumps(settings))

    def on_event(self, event: Json) -> None:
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
                self._on_error(name, error.get("data") or {})

    def _on_error(self, name: str, data: Json) -> None:
        detail = str(data.get("message") or name)
        if name == "ProviderAuthError":
            self.fail(detail, "login")
        elif name == "APIError":
            wait = str((data.get("responseHeaders") or {}).get("retry-after"))
            self.fail(detail, cause_of(data.get("statusCode")), time.time() + int(wait) if wait.isdecimal() else None)
        else:
            self.fail(detail, None if self.tokens or name == "ContextOverflowError" else "setup")
