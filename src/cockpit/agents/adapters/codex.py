"""Codex."""

import re
import shlex
import time
from collections.abc import Iterable
from contextlib import suppress

from cockpit.agents.access import Access
from cockpit.agents.adapter import Cause, Invocation, Json, JsonAdapter, cause_of, json_or_empty, user_folder
from cockpit.agents.hook import NOTICE, FileWrite, Hook, text_of
from cockpit.base.messages import translatable

# Given with `-c`, so that a flag in the user's `args` wins, and a version that lacks a feature passes over it.
_ALWAYS = ('approval_policy="never"', "features.unbounded_connection_retries=false")
_SETTINGS = {
    Access.WRITE: ('sandbox_mode="workspace-write"',),
    Access.EXPLORE: (
        'sandbox_mode="workspace-write"',
        "sandbox_workspace_write.network_access=true",
        'web_search="live"',
    ),
    Access.READ: ("features.hooks=false", "notify=[]"),
    Access.BLIND: (
        "project_doc_max_bytes=0",
        "skills.include_instructions=false",
        "agents.enabled=false",
        'web_search="disabled"',
        *(f"features.{name}=false" for name in ("hooks", "apps", "plugins", "view_image", "shell_tool")),
    ),
}
_FLAGS = {Access.READ: ("-s", "read-only"), Access.BLIND: ("-s", "read-only", "--ephemeral", "--ignore-rules")}
_MODEL_SETTINGS = (
    "model",
    "model_provider",
    "model_providers",
    "model_reasoning_effort",
    "model_context_window",
    "service_tier",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "oss_provider",
    "cli_auth_credentials_store",
    "analytics",
    "feedback",
    "check_for_update_on_startup",
)

# Codex's error events carry no code, only a sentence of its own.
_STATUS = r"\bstatus:? (\d{3})\b"
_STATUS_OF_SENTENCE = {
    r"hit your usage limit|rate limit": 429,
    r"quota exceeded|out of credits|upgrade to plus": 402,
    r"access token|refresh token|(log|sign) in again|missing environment variable": 401,
    r"high demand|at capacity|overloaded|connection failed|error sending request|stream disconnected|timed out": 503,
}
_RESET = r"(?i)try again at (?:(\w{3}) (\d+)\w*, (\d{4}) )?(\d+:\d\d [AP]M)"
_PATCH_HEADER = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.*?)\s*$"
_OPERATIONS = {"Add File": "create", "Delete File": "delete"}


class CodexHook(Hook):
    settings_file = ".codex/hooks.json"
    trust = translatable("Codex skips hooks until you trust the folder and them: start it here, and accept both.")
    events = Hook.events | {"PermissionRequest": NOTICE}
    turn_key = "turn_id"
    reports_failure = False
    # Or it keeps 2,500 tokens, which it takes for 10,000 bytes: a third of a brief in Chinese.
    text_options = {"additionalContextLimit": 0}
    refusal_bytes = 10_000  # no setting lifts this one

    def writes(self) -> list[FileWrite]:
        """Codex writes files with a patch, which it may also give to the shell."""
        if self.tool == "apply_patch":
            patch = text_of(self.arguments, "command", "input", "patch")
        elif "*** Begin Patch" in self.command and "apply_patch" in self.command:
            patch = self.command
        else:
            return super().writes()
        parts = re.split(_PATCH_HEADER, patch)
        return [
            (self.absolute(name), _OPERATIONS.get(action, "edit"), _signed(body, "-"), _signed(body, "+"))
            for action, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
        ]


class Codex(JsonAdapter):
    program = "codex"
    rank = 20
    install = "npm install -g @openai/codex"
    keys = ("CODEX_API_KEY",)
    permissions = {
        **JsonAdapter.permissions,
        Access.WRITE: translatable(
            "edits files and runs commands in a sandbox: its folder and build caches, no network"
        ),
        Access.READ: translatable("reads files and runs commands in a read-only sandbox"),
    }
    caveats = {Access.READ: translatable("your own plug-ins and MCP servers for this program still start")}
    has_tools_when_blind = False
    widening = (
        "--dangerously-bypass-approvals-and-sandbox",
        "--yolo",
        "--approve-for-me",
        "-s",
        "--sandbox",
        "--add-dir",
        "--enable",
    )
    hook = CodexHook
    trims_mcp_environment = True
    settings_folders = (".codex", ".agents")

    _caches: tuple[str, ...] = ()
    _thread = ""

    def invocation(self) -> Invocation:
        access = self.request.access
        always, limits = ([word for each in group for word in ("-c", each)] for group in (_ALWAYS, _SETTINGS[access]))
        flags = ["exec", "--json", "--skip-git-repo-check", *always, *_FLAGS.get(access, ())]
        flags += [word for cache in self._caches for word in ("--add-dir", cache)]
        # The later `-c` wins: a writer's limits are the user's to change, and a reader's are not.
        flags += [*self.user_arguments(), *limits] if self.read_only else [*limits, *self.user_arguments()]
        # No flag keeps the user's own AGENTS.md out; only another home does.
        env = {"CODEX_HOME": self.scratch.path("home")} if self.blind else {}
        return Invocation([*flags, "-"], self.request.prompt, env)

    def prepare(self) -> None:
        if not self.read_only and not self.agent.wrapper:  # a wrapper may have other folders than this machine
            from cockpit.agents.tool_caches import tool_caches

            self._caches = tuple(tool_caches(self.environment, self.scratch.path("")))
        if self.blind:
            real = user_folder("CODEX_HOME", ".codex", self.environment)
            self.scratch.link("home", real, ("auth.json", ".env"))
            for settings in (real / "config.toml", *real.glob("*.config.toml")):
                self.scratch.copy_toml(settings, f"home/{settings.name}", _MODEL_SETTINGS)

    def on_event(self, event: Json) -> None:
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self._thread = thread
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(words)}}:
                self.say(words)
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                self.use_tool("shell", {"command": _without_shell(command)})
            case {"type": "item.completed", "item": {"type": "file_change", "changes": list(changes)}}:
                for change in changes:
                    self.use_tool("edit", change)
            case {"type": "item.completed", "item": {"type": "web_search"} as item}:
                self.use_tool("search", item)
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "tool": str(tool)}}:
                self.use_tool(tool, {})
            case {"type": "error", "message": str(message)} if message.startswith("Reconnecting"):
                detail = message.partition("(")[2].removesuffix(")") or message
                cause, retry_at = _outage(detail)
                self.retrying(detail, cause, retry_at=retry_at)
            case {"type": "item.completed", "item": {"type": "error", "message": str(message)}}:
                self.transcript.problem(message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.fail(message, *_outage(message))
            case {"type": "turn.completed"}:
                self.completed = True
                self.tokens = int(event["usage"]["input_tokens"]) + int(event["usage"]["output_tokens"])

    def on_exit(self, code: int) -> None:
        super().on_exit(code)
        if self._thread and not self.read_only:
            home = user_folder("CODEX_HOME", ".codex", self.environment)
            for log in home.glob(f"sessions/*/*/*/*-{self._thread}.jsonl"):
                with suppress(OSError), log.open(encoding="utf-8", errors="replace") as lines:
                    self._find_refused_stops(lines)

    def _find_refused_stops(self, log: Iterable[str]) -> None:
        """The stream does not show where a hook made it go on. Its log does."""
        said = ""
        for line in log:
            match json_or_empty(line).get("payload"):
                case {"item": {"type": "AgentMessage"} as message}:
                    said = text_of(message, "content")
                case {"item": {"type": "HookPrompt"}}:
                    self.earlier_answers.append(said)
                    said = ""
        self.answer = said if self.earlier_answers else self.answer


def _signed(patch: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in patch.split("\n") if line.startswith(sign))


def _without_shell(command: str) -> str:
    """`pytest -q` for `/bin/bash -lc 'pytest -q'`."""
    with suppress(ValueError):
        _, flag, script = shlex.split(command)
        if flag in ("-lc", "-c"):
            return script
    return command


def _outage(message: str) -> tuple[Cause, float | None]:
    named = (status for pattern, status in _STATUS_OF_SENTENCE.items() if re.search(pattern, message, re.IGNORECASE))
    status = int(given[1]) if (given := re.search(_STATUS, message)) else next(named, 400)
    return cause_of(status), reset_time(message, time.time()) if status == 429 else None


def reset_time(message: str, timestamp: float) -> float | None:
    """Codex gives the end of a limit in local time, to the minute, and with a date unless it is today."""
    from datetime import datetime, timedelta

    if not (found := re.search(_RESET, message)):
        return None
    now = datetime.fromtimestamp(timestamp)
    month, day, year, clock = found.groups()
    with suppress(ValueError):
        date = datetime.strptime(f"{month} {day} {year}", "%b %d %Y") if month else now
        moment = datetime.combine(date, datetime.strptime(clock, "%I:%M %p").time()) + timedelta(minutes=1)
        return (moment if month or moment > now else moment + timedelta(days=1)).timestamp()
    return None
