"""Claude Code."""

from cockpit.agents.access import Access
from cockpit.agents.adapter import Invocation, Json, JsonAdapter, cause_of
from cockpit.agents.hook import FAILED, NOTICE, Hook, text_of
from cockpit.base.messages import translatable

_READING = ("--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob", "--strict-mcp-config")
_FLAGS = {
    Access.WRITE: ("--permission-mode", "acceptEdits", "--allowedTools", "Bash"),
    Access.EXPLORE: ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,WebSearch,WebFetch"),
    # A hook is a command, and would run whatever the tools are.
    Access.READ: (*_READING, "--settings", '{"disableAllHooks":true}'),
    Access.BLIND: (*_READING, "--safe-mode", "--restricted", "--disable-slash-commands", "--no-session-persistence"),
}
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # one would keep the program alive after its result
    "CLAUDECODE": None,  # inherited when cockpit itself was started from Claude Code
}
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

    def invocation(self) -> Invocation:
        flags = ["-p", "--output-format", "stream-json", "--verbose", *_FLAGS[self.request.access]]
        return Invocation([*flags, *self.user_arguments()], self.plain_prompt, _ENVIRONMENT)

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
        self.tokens = sum(int(result["usage"].get(count) or 0) for count in _TOKEN_COUNTS)
