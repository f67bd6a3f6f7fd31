"""Claude Code."""

import json
import shlex

from cockpit.agents.access import Access
from cockpit.agents.adapter import LINE_BYTES, Invocation, Json, JsonAdapter, cause_of, user_folder
from cockpit.agents.hook import FAILED, NOTICE, Hook, text_of
from cockpit.base.messages import translatable

# A monitor would keep the program alive after its result.
_WRITING = ("--permission-mode", "acceptEdits", "--disallowedTools", "Monitor")
_READING = ("--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config")
_FLAGS = {
    Access.WRITE: (*_WRITING, "--allowedTools", "Bash"),
    Access.EXPLORE: (*_WRITING, "--allowedTools", "Bash,WebSearch,WebFetch"),
    Access.READ: _READING,
    Access.BLIND: (*_READING, "--safe-mode", "--restricted", "--disable-slash-commands", "--no-session-persistence"),
}
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # one would keep the program alive after its result
    "CLAUDE_CODE_DISABLE_CRON": "1",  # and so would a planned wake-up
    "CLAUDECODE": None,  # inherited when cockpit itself was started from Claude Code
}
_LOGIN_COMMANDS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper")
_MODEL_SETTINGS = (
    *("model", "fallbackModel", "availableModels", "modelOverrides", "modelSettings", "effortLevel"),
    *("alwaysThinkingEnabled", "forceLoginMethod", "forceLoginOrgUUID", "forceLoginGatewayUrl"),
)
_LOGIN_VARIABLES = (
    r"(ANTHROPIC|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|CLOUD_ML|VERTEX)_\w+|API_TIMEOUT_MS|MAX_THINKING_TOKENS"
    r"|CLAUDE_CODE_(USE_\w+|SKIP_\w+_(AUTH|CHECK)|(OAUTH|API_KEY|CLIENT|CERT|PROXY)_\w+|EFFORT_LEVEL|MAX_\w+_TOKENS)"
    # A gateway may refuse a request without these, and the person may have forbidden other traffic.
    r"|CLAUDE_CODE_DISABLE_(EXPERIMENTAL_BETAS|1M_CONTEXT|NONESSENTIAL_TRAFFIC)"
    r"|DISABLE_(PROMPT_CACHING\w*|TELEMETRY|ERROR_REPORTING)"
)
# Why it refuses to write a file such as `.npmrc`, whatever it was allowed: by a tool, or in a longer command.
_OWN_RULES = ("safetyCheck", "subcommandResults")
_STATUS_OF_ERROR = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429}
_REQUESTS_FAULT = ("invalid_request", "max_output_tokens")
_TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class ClaudeHook(Hook):
    settings_file = ".claude/settings.json"
    events = Hook.events | {"PostToolUseFailure": FAILED, "Notification": NOTICE}
    writing_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    path_keys = (*Hook.path_keys, "notebook_path")
    turn_key = "prompt_id"
    start_variable = "CLAUDE_PROJECT_DIR"

    @classmethod
    def matchers(cls) -> dict[str, str]:
        return super().matchers() | {NOTICE: "permission_prompt|elicitation_dialog|idle_prompt"}

    @property
    def is_idle(self) -> bool:
        return self.fields.get("notification_type") == "idle_prompt"

    def overwritten_text(self) -> str:
        return text_of(self.response, "originalFile")

    def output(self) -> str:
        parts = (super().output(), text_of(self.response, "stdout"), text_of(self.response, "stderr"))
        return "\n".join(filter(None, parts))


class Claude(JsonAdapter):
    program = "claude"
    rank = 10
    install = "npm install -g @anthropic-ai/claude-code"
    keys = ("ANTHROPIC_API_KEY",)
    caveats = {Access.BLIND: translatable("settings that an administrator manages still apply")}
    widening = (
        *("--dangerously-skip-permissions", "--permission-mode", "--tools", "--allowedTools", "--allowed-tools"),
        *("--mcp-config", "--add-dir", "--continue", "-c"),
    )
    hook = ClaudeHook
    instruction_files = ("CLAUDE.md", "AGENTS.md")
    rule_files = (".claude/CLAUDE.md", ".claude/rules/**/*.md")
    settings_files = (".mcp.json",)
    settings_folders = git_excludes = (".claude",)
    skills_folder = ".claude/skills"

    _error: str = ""
    _limit_ends: float | None = None
    _refused_calls: frozenset[str] = frozenset()

    def invocation(self) -> Invocation:
        flags = ["-p", "--output-format", "stream-json", "--verbose", *_FLAGS[self.request.access]]
        # Only the last `--settings` counts, so this one holds what is kept of the user's.
        settings = ["--settings", self.scratch.path("settings.json")] if self.read_only else []
        return Invocation([*flags, *self.user_arguments(), *settings], self.plain_prompt, _ENVIRONMENT)

    def prepare(self) -> None:
        if self.read_only:
            settings = self._login_settings() if self.blind else self._given_settings()
            # A hook is a command, and would run whatever the tools are.
            self.scratch.write("settings.json", json.dumps(settings | {"disableAllHooks": True}))

    def _given(self, flag: str) -> str | None:
        """The last value of a flag in the user's `command` and `args`."""
        words = [*self.agent.command, *self.agent.args]
        words = [part for word in words for part in (word.split("=", 1) if word.startswith(f"{flag}=") else [word])]
        return next((words[at] for at in reversed(range(1, len(words))) if words[at - 1] == flag), None)

    def _given_settings(self) -> Json:
        given = self._given("--settings") or "{}"
        if given.lstrip().startswith("{"):
            return self.scratch.parse_json(given, "--settings")
        file = (self.request.root if self.blind else self.request.cwd) / given
        file.stat()  # as for the program itself, a missing file is an error
        return self.scratch.read_json(file)

    def _login_settings(self) -> Json:
        """`--restricted` reads no settings file, and would fall back on a stored subscription."""
        from cockpit.agents.user_settings import login_variables, merged

        root, sources = self.request.root, self._given("--setting-sources")
        files = {
            "user": user_folder("CLAUDE_CONFIG_DIR", ".claude", self.environment) / "settings.json",
            "project": root / ".claude/settings.json",
            "local": root / ".claude/settings.local.json",
        }
        layers = [self.scratch.read_json(file) for name, file in files.items() if sources is None or name in sources]
        settings = merged([*layers, self._given_settings()])
        in_project = f"cd {shlex.quote(str(root))} || exit; "  # a command may name a file from there
        return {
            **{key: settings[key] for key in _MODEL_SETTINGS if key in settings},
            **{key: f"{in_project}{settings[key]}" for key in _LOGIN_COMMANDS if settings.get(key)},
            "env": login_variables(settings.get("env"), _LOGIN_VARIABLES, root),
        }

    def on_event(self, event: Json) -> None:
        match event:
            case {"type": "assistant", "error": str(error)}:
                self._error = error
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                self._error = ""
                for block in blocks:
                    self._on_block(block)
            case {"subtype": "api_retry"}:
                status = event.get("error_status")
                detail = f"{status or ''} {event.get('error', '')}".strip()
                self.retrying(detail, cause_of(status), event.get("retry_delay_ms", 0) / 1000)
            case {"subtype": "permission_denied", "message": str(message)}:
                self.transcript.problem(message)
                if event.get("decision_reason_type") in _OWN_RULES:
                    self._refused_calls |= {event["tool_use_id"]}
            case {"type": "user", "hook_feedback": {"event": "Stop"}}:
                self.end_turn()
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": ends}}:
                self._limit_ends = float(ends)
            case {"type": "result"}:
                self._on_result(event)

    def _on_block(self, block: Json) -> None:
        if block["type"] == "text":
            self.say(block["text"])
        elif block["type"] == "tool_use":
            self.use_tool(block["name"], block["input"])

    def _on_result(self, result: Json) -> None:
        words = str(result.get("result") or "; ".join(result.get("errors", ())))
        if not result.get("is_error"):
            self.completed, self.answer = True, words or self.answer
        elif result.get("terminal_reason") == "api_error" or self._error:
            status = _STATUS_OF_ERROR.get(self._error) or result.get("api_error_status")
            cause = cause_of(status or (400 if self._error in _REQUESTS_FAULT else None))
            self.fail(words, cause, self._limit_ends if cause == "rate_limit" else None)
        else:
            self.fail(words or str(result.get("subtype")))
        if (cost := result.get("total_cost_usd")) is not None:  # first, since a cap depends on it
            self.cost_usd = float(cost)
        for denial in result.get("permission_denials") or ():
            if denial["tool_use_id"] in self._refused_calls:
                subject = text_of(denial["tool_input"], *ClaudeHook.path_keys, "command")
                self.refused.append(subject.removeprefix(f"{self.request.cwd}/")[:LINE_BYTES])
        self.tokens = sum(int(result["usage"].get(count) or 0) for count in _TOKEN_COUNTS)
