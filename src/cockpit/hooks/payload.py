"""One hook payload, whichever agent sent it. The hook before a tool call loads this, so it imports nothing slow."""

import json
import os
import re

from cockpit.hooks.dialects import EVENTS

WRITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
SHELL_TOOLS = ("Bash", "run_shell_command")
READING_TOOLS = ("Read", "read_file")

PATCH_HEADER = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.*?)\s*$"


class Payload:
    def __init__(self, agent: str, data: bytes) -> None:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"), strict=False)
        if not text_of(fields, "hook_event_name"):
            raise ValueError("the payload has no hook_event_name")
        self.agent = agent
        self.fields: dict[str, object] = fields
        self.event, self.tool = text_of(fields, "hook_event_name"), text_of(fields, "tool_name")
        self.moment = EVENTS[agent].get(self.event)
        self.session = text_of(fields, "session_id")
        self.subagent = text_of(fields, "agent_id")
        """Names the sub-agent that calls a tool, which has a context of its own."""
        self.cwd = text_of(fields, "cwd") or os.getcwd()
        self.arguments = fields.get("tool_input")

    @property
    def command(self) -> str:
        """What a shell tool runs."""
        return text_of(self.arguments, "command") if self.tool in SHELL_TOOLS else ""

    @property
    def patch(self) -> str:
        """Codex writes files with a patch, which it may also give to the shell."""
        if self.tool == "apply_patch":
            return text_of(self.arguments, "command", "input", "patch")
        return self.command if "*** Begin Patch" in self.command and "apply_patch" in self.command else ""

    @property
    def path(self) -> str:
        """The file of a reading or writing tool."""
        name = text_of(self.arguments, "file_path", "path", "notebook_path")
        return name and self.absolute(name)

    def written(self) -> list[str]:
        if patch := self.patch:
            return [self.absolute(name) for _, name in re.findall(PATCH_HEADER, patch)]
        return [self.path] if self.tool in WRITING_TOOLS and self.path else []

    def absolute(self, name: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(name))


def text_of(fields: object, *keys: str) -> str:
    """The first of `keys` that holds text, or a list of parts with text."""
    for key in keys:
        value = fields.get(key) if isinstance(fields, dict) else None
        if isinstance(value, list):
            value = " ".join(part if isinstance(part, str) else text_of(part, "text") for part in value)
        if value and isinstance(value, str):
            return value
    return ""
