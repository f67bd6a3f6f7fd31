"""Gemini CLI."""

import json
import re
from collections.abc import Mapping

from cockpit.agents.access import Access
from cockpit.agents.adapter import Invocation, Json, JsonAdapter, cause_of, user_folder
from cockpit.agents.hook import AFTER, BEFORE, COMPACT, END, NOTICE, PROMPT, START, STOP, Hook, HookReply, text_of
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
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")
_LOGIN_VARIABLES = (
    r"GEMINI_(API_KEY\w*|MODEL|DEFAULT_AUTH_TYPE|CLI_CUSTOM_HEADERS)|CODE_ASSIST_\w+"
    r"|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|(CLOUD|GENAI)_\w+|\w+_BASE_URL)"
)
_MODEL_SETTINGS = ("security", "model", "modelConfigs", "privacy", "telemetry", "general")

# The exit code is the HTTP status modulo 256. Its own code for a failed login is 41.
_STATUS_OF_EXIT = {41: 401} | {status % 256: status for status in (401, 402, 403, 404, 429, 500, 502, 503, 504, 529)}
_RETRY = r"(?m)^Attempt \d+ failed(?: with status (\d{3}))?\."


class GeminiHook(Hook):
    settings_file = ".gemini/settings.json"
    start_variable = "GEMINI_PROJECT_DIR"
    trust = translatable("Gemini CLI runs a project's hooks only in a folder that you have trusted.")
    events = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE,
        "AfterTool": AFTER,
        "AfterAgent": STOP,
        "PreCompress": COMPACT,
        "Notification": NOTICE,
        "SessionEnd": END,
    }
    writing_tools = ("write_file", "replace")
    reading_tool = "read_file"
    shell_tool = "run_shell_command"
    background_key = "is_background"

    @classmethod
    def matchers(cls) -> dict[str, str]:
        return super().matchers() | {COMPACT: "manual"}  # `auto` fires before every request, compressing or not

    def overwritten_text(self) -> str:
        return text_of(self.response.get("returnDisplay"), "originalContent") if isinstance(self.response, dict) else ""

    def output(self) -> str:
        return text_of(self.response, "llmContent") or super().output()

    def prompt(self) -> str:
        """Without what earlier hooks added to it."""
        return re.sub(r"(?s)<hook_context>.*?</hook_context>\s*", "", super().prompt())

    def last_message(self) -> str:
        return text_of(self.fields, "prompt_response")

    def refuse_tool(self, reason: str) -> HookReply:
        return {"decision": "deny", "reason": reason}

    refuse_stop = refuse_tool


class Gemini(JsonAdapter):
    program = "gemini"
    rank = 40
    install = "npm install -g @google/gemini-cli"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    caveats = {
        Access.READ: translatable("your own hooks for this program still run"),
        Access.BLIND: translatable("settings that an administrator manages still apply"),
    }
    widening = ("--yolo", "-y", "--approval-mode", "--policy", "--include-directories", "--resume", "-r")
    hook = GeminiHook
    instruction_files = ("GEMINI.md",)
    rule_files = (".gemini/GEMINI.md",)
    settings_folders = (".gemini", ".agents")

    _error_type = ""
    _login: Mapping[str, str] = {}

    def invocation(self) -> Invocation:
        policy = ("--policy", self.scratch.path("read-only.toml"), "--allowed-mcp-server-names", "none")
        flags = ["-o", "stream-json", "--skip-trust", *(policy if self.read_only else ("--approval-mode", "yolo"))]
        env = {**self._login, "GEMINI_CLI_HOME": self.scratch.path("home")}
        return Invocation([*flags, *self.user_arguments()], self.plain_prompt, env)

    def prepare(self) -> None:
        from cockpit.agents.user_settings import merged

        self.scratch.write("read-only.toml", _READ_ONLY_POLICY)
        real = user_folder("GEMINI_CLI_HOME", ".", self.environment)
        settings = self.scratch.read_json(real / ".gemini/settings.json", _MODEL_SETTINGS if self.blind else None)
        if self.blind:
            own = self.scratch.read_json(self.request.root / ".gemini/settings.json")
            auth = (
                {"auth": security["auth"]}
                if isinstance(security := own.get("security"), dict) and "auth" in security
                else {}
            )
            settings = merged([settings, {"security": auth}, {"model": own["model"]} if "model" in own else {}])
        if self.request.cwd != self.request.root:
            self._login = self._login_from_env_file()
        every_file = {path.name for path in real.glob(".gemini/*")} - {"settings.json"}
        self.scratch.link("home/.gemini", real / ".gemini", _LOGIN_FILES if self.blind else every_file)
        self.scratch.link("home", real, () if self.blind else (".env", ".agents"))
        # Otherwise it takes each `@word` of a prompt, such as a decorator in a diff, for any file of a like name,
        # and rewrites it. No flag sets this, which is why every launch has a home of its own.
        context = settings.get("context") or {}
        filtering = {**(context.get("fileFiltering") or {}), "enableRecursiveFileSearch": False}
        settings["context"] = {**context, "fileFiltering": filtering}
        self.scratch.write("home/.gemini/settings.json", json.dumps(settings))

    def _login_from_env_file(self) -> dict[str, str]:
        """From the nearest such file, as seen from the project. The rest of it may hold instructions."""
        from cockpit.agents.user_settings import login_variables, read_env_file

        root, environment = self.request.root, self.environment
        folders = (root, *root.parents, user_folder("GEMINI_CLI_HOME", ".", environment))
        for file in (folder / name for folder in folders for name in (".gemini/.env", ".env")):
            if login := login_variables(read_env_file(file), _LOGIN_VARIABLES, root):
                return {name: value for name, value in login.items() if name not in environment}
        return {}

    def on_event(self, event: Json) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(fragment)}:
                self.say_more(fragment)
            case {"type": "tool_use", "tool_name": str(name)}:
                self.use_tool(name, event.get("parameters") or {})
            case {"type": "error", "message": str(message)}:
                if message.startswith("Agent execution blocked"):  # by a hook at its stop
                    self.end_turn()
                self.transcript.problem(message)
            case {"type": "result"}:
                self.completed = event["status"] == "success"
                if error := event.get("error"):
                    self._error_type = str(error.get("type"))
                    self.failure = str(error["message"])
                self.tokens = int(event["stats"]["total_tokens"])

    def on_stderr(self, chunk: bytes) -> None:
        """Its retries show nowhere else, and the output of its commands never comes here."""
        super().on_stderr(chunk)
        if retry := re.search(_RETRY, chunk.decode(errors="replace")):
            self.retrying(retry[0], cause_of(int(retry[1]) if retry[1] else None))

    def on_exit(self, code: int) -> None:
        detail = self.failure or self.exit_detail(code)
        if self._error_type.endswith("QuotaError"):
            self.fail(detail, "rate_limit")
        elif code in _STATUS_OF_EXIT and (self.failure or not self.saw_event):
            self.fail(detail, cause_of(_STATUS_OF_EXIT[code]))
        elif self.failure and "fetch failed" in self.failure:
            self.fail(detail, "service")
        elif self.failure:
            self.fail(detail)
        else:
            super().on_exit(code)
