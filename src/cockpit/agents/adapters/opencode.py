"""OpenCode."""

import json
import re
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

    def prepare(self) -> None:
        if not self.blind:
            return
        from cockpit.agents.user_settings import merged

        # Its logins are kept with its data, which stays where it is.
        root, environment = self.request.root, self.environment
        real = user_folder("XDG_CONFIG_HOME", ".config", environment) / "opencode"
        files = [real / name for name in ("config.json", *self.settings_files)]
        files += [root / environment["OPENCODE_CONFIG"]] if environment.get("OPENCODE_CONFIG") else []
        folders = [root, root / ".opencode"]
        folders += [root / environment["OPENCODE_CONFIG_DIR"]] if environment.get("OPENCODE_CONFIG_DIR") else []
        files += [folder / name for folder in folders for name in self.settings_files]
        layers = (_anchored(self.scratch.read_json(file, _MODEL_SETTINGS), str(file.parent)) for file in files)
        self.scratch.make_folder("home/opencode")
        self.scratch.write("home/opencode/opencode.json", json.dumps(merged(layers), ensure_ascii=False))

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


def _anchored(settings: Json, folder: str) -> Json:
    """`{file:NAME}` is read from the folder of the settings file that holds it."""
    prefix = "{file:" + json.dumps(folder)[1:-1] + "/"
    return json_or_empty(re.sub(r"\{file:(?![/~]|\{env:)", lambda _: prefix, json.dumps(settings)))
