"""Gemini CLI."""

import json
import re
from typing import Any

from cockpit.agents.adapter import Invocation, JsonAdapter, outage_for
from cockpit.agents.exchange import Access, Outage
from cockpit.agents.scratch_home import link_into, read_json_settings
from cockpit.agents.stream_events import AgentEvent
from cockpit.base.messages import translatable

# Neither the default mode nor `plan` is read-only: the model can leave them. A policy holds.
_READ_ONLY_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
"""
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env")
_MODEL_SETTINGS = ("security", "model", "modelConfigs", "privacy", "telemetry", "general")

# The exit code is the HTTP status modulo 256. Its own code for a failed login is 41.
_STATUS_OF_EXIT = {41: 401} | {status % 256: status for status in (401, 402, 403, 404, 429, 500, 502, 503, 504, 529)}
_RETRY = re.compile(r"(?m)^Attempt \d+ failed(?: with status (\d{3}))?\.")


class Gemini(JsonAdapter):
    program = "gemini"
    install = "npm install -g @google/gemini-cli"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    caveats = {
        Access.READ: translatable("your own hooks for this program still run"),
        Access.BLIND: translatable("settings that an administrator manages still apply"),
    }
    widening = ("--yolo", "-y", "--approval-mode", "--policy", "--include-directories", "--resume", "-r")

    _error_type = ""

    def invocation(self) -> Invocation:
        policy = ("--policy", str(self.scratch / "read-only.toml"), "--allowed-mcp-server-names", "none")
        flags = ["-o", "stream-json", "--skip-trust", *(policy if self.read_only else ("--approval-mode", "yolo"))]
        env = {"GEMINI_CLI_HOME": str(self.scratch / "home")}
        return Invocation([*flags, *self.user_arguments()], self.plain_prompt, env)

    def furnish(self) -> None:
        (self.scratch / "read-only.toml").write_text(_READ_ONLY_POLICY)
        real, home = self.home("GEMINI_CLI_HOME", "."), self.scratch / "home"
        settings = read_json_settings(real / ".gemini/settings.json")
        if self.request.access == Access.BLIND:
            settings = {key: settings[key] for key in _MODEL_SETTINGS if key in settings}
            link_into(home / ".gemini", real / ".gemini", _LOGIN_FILES)
        else:
            own = {path.name for path in real.glob(".gemini/*")} - {"settings.json"}
            link_into(home / ".gemini", real / ".gemini", own)
        link_into(home, real, (".env",) if self.request.access == Access.BLIND else (".env", ".agents"))
        # Otherwise it takes each `@word` of a prompt, such as a decorator in a diff, for any file of a like name,
        # and rewrites it. No flag sets this, which is why every launch has a home of its own.
        context = settings.get("context") or {}
        filtering = {**(context.get("fileFiltering") or {}), "enableRecursiveFileSearch": False}
        settings["context"] = {**context, "fileFiltering": filtering}
        (home / ".gemini/settings.json").write_text(json.dumps(settings))

    def on_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(fragment)}:
                self.say_more(fragment)
            case {"type": "tool_use", "tool_name": str(name)}:
                self.use_tool(name, event.get("parameters") or {})
            case {"type": "error", "message": str(message)}:
                self.emit(AgentEvent("problem", message))
            case {"type": "result"}:
                self.completed = event["status"] == "success"
                if error := event.get("error"):
                    self._error_type = str(error.get("type"))
                    self.failure = str(error["message"])
                self.tokens = int(event["stats"]["total_tokens"])

    def on_stderr(self, chunk: bytes) -> None:
        """Its retries show nowhere else, and the output of its commands never comes here."""
        super().on_stderr(chunk)
        if retry := _RETRY.search(chunk.decode(errors="replace")):
            self.retrying_after(int(retry[1]) if retry[1] else None, retry[0])

    def on_exit(self, code: int) -> None:
        detail = self.failure or self.last_words(code)
        if self._error_type.endswith("QuotaError"):
            self.fail(detail, Outage(cause="rate_limit", detail=detail))
        elif code in _STATUS_OF_EXIT and (self.failure or not self.heard):
            self.fail(detail, outage_for(_STATUS_OF_EXIT[code], detail))
        elif self.failure and "fetch failed" in self.failure:
            self.fail(detail, Outage(cause="service", detail=detail))
        elif self.failure:
            self.fail(detail, None)
        else:
            super().on_exit(code)
