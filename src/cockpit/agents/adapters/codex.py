"""Codex."""

import re
import shlex
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from cockpit.agents.adapter import Invocation, JsonAdapter, outage_for
from cockpit.agents.exchange import Access, Outage
from cockpit.agents.scratch_home import copy_toml_keys, link_into
from cockpit.agents.stream_events import AgentEvent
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
    Access.READ: ("features.hooks=false",),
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
    "cli_auth_credentials_store",
    "analytics",
    "feedback",
    "check_for_update_on_startup",
)

# Codex's error events carry no code, only a sentence of its own.
_STATUS = re.compile(r"\bstatus:? (\d{3})\b")
_STATUS_OF_SENTENCE = {
    r"hit your usage limit|rate limit": 429,
    r"quota exceeded|out of credits|upgrade to plus": 402,
    r"access token|refresh token|(log|sign) in again|missing environment variable": 401,
    r"high demand|at capacity|overloaded|connection failed|error sending request|stream disconnected|timed out": 503,
}
_RESET = re.compile(r"try again at (?:(\w{3}) (\d+)\w*, (\d{4}) )?(\d+:\d\d [AP]M)", re.IGNORECASE)


class Codex(JsonAdapter):
    program = "codex"
    install = "npm install -g @openai/codex"
    keys = ("CODEX_API_KEY",)
    permissions = {
        **JsonAdapter.permissions,
        Access.WRITE: translatable("edits files and runs commands in a sandbox: its folder only, no network"),
        Access.READ: translatable("reads files and runs commands in a read-only sandbox"),
        Access.BLIND: translatable("sees its prompt only; no tools"),
    }
    caveats = {
        Access.READ: translatable("your own plug-ins and MCP servers for this program still start"),
        Access.BLIND: translatable("with no tools, it misses a file that is too large for its prompt"),
    }
    widening = (
        "--dangerously-bypass-approvals-and-sandbox",
        "--yolo",
        "--approve-for-me",
        "-s",
        "--sandbox",
        "--add-dir",
    )

    def invocation(self) -> Invocation:
        access = self.request.access
        settings = [word for setting in (*_ALWAYS, *_SETTINGS[access]) for word in ("-c", setting)]
        flags = ["exec", "--json", "--skip-git-repo-check", *settings, *_FLAGS.get(access, ())]
        # No flag keeps the user's own AGENTS.md out; only another home does.
        env = {"CODEX_HOME": str(self.scratch / "home")} if access == Access.BLIND else {}
        return Invocation([*flags, *self.user_arguments(), "-"], self.request.prompt, env)

    def furnish(self) -> None:
        if self.request.access == Access.BLIND:
            real, blind = self.home("CODEX_HOME", ".codex"), self.scratch / "home"
            link_into(blind, real, ("auth.json", ".env"))
            for settings in (real / "config.toml", *real.glob("*.config.toml")):
                copy_toml_keys(settings, blind / settings.name, _MODEL_SETTINGS)

    def on_event(self, event: dict[str, Any]) -> None:
        match event:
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
                cause = message.partition("(")[2].removesuffix(")") or message
                self.retrying(_outage(cause) or Outage(cause="service", detail=cause))
            case {"type": "item.completed", "item": {"type": "error", "message": str(message)}}:
                self.emit(AgentEvent("problem", message))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.fail(message, _outage(message))
            case {"type": "turn.completed"}:
                self.completed = True
                self.tokens = int(event["usage"]["input_tokens"]) + int(event["usage"]["output_tokens"])


def _without_shell(command: str) -> str:
    """`pytest -q` for `/bin/bash -lc 'pytest -q'`."""
    with suppress(ValueError):
        _, flag, script = shlex.split(command)
        if flag in ("-lc", "-c"):
            return script
    return command


def _outage(message: str) -> Outage | None:
    named = (status for pattern, status in _STATUS_OF_SENTENCE.items() if re.search(pattern, message, re.IGNORECASE))
    status = int(given[1]) if (given := _STATUS.search(message)) else next(named, 400)
    if status == 429:
        return Outage(cause="rate_limit", detail=message, retry_at=reset_time(message, datetime.now()))
    return outage_for(status, message)


def reset_time(message: str, now: datetime) -> float | None:
    """Codex gives the end of a limit in local time, to the minute, and with a date unless it is today."""
    if not (found := _RESET.search(message)):
        return None
    month, day, year, clock = found.groups()
    with suppress(ValueError):
        date = datetime.strptime(f"{month} {day} {year}", "%b %d %Y") if month else now
        moment = datetime.combine(date, datetime.strptime(clock, "%I:%M %p").time()) + timedelta(minutes=1)
        return (moment if month or moment > now else moment + timedelta(days=1)).timestamp()
    return None
