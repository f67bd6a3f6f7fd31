"""An agent's hooks: where they are installed, what one call says, and how it is answered.

`Hook` is the dialect that most programs share, and an agent's module overrides what differs.
The hook before a tool call loads this file, so it imports nothing slow.
"""

from __future__ import annotations

import json
import os

from cockpit.project.find_checkout import find_conversations_project

TYPE_CHECKING = False  # importing `typing` takes half as long as starting Python
if TYPE_CHECKING:
    from pathlib import Path

START, PROMPT, BEFORE, AFTER, FAILED, STOP, COMPACT = "start", "prompt", "before", "after", "failed", "stop", "compact"
NOTICE, END = "notice", "end"

HookReply = dict[str, object]
FileWrite = tuple[str, str, str, str]
"""An absolute path; `create`, `edit` or `delete`; the text that goes; and the text that comes."""


class Hook:
    """The class describes an agent's hooks, and an instance is one call."""

    settings_file = ""
    """From the project's root. Hooks go into a `.toml` file as `[[hooks]]` tables, and into JSON under `hooks`."""
    user_wide = ""
    """If the hooks fire in every project, the message that says so."""
    trust = ""
    """If the person must allow the hooks before they fire, the message that says how."""
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE,
        "PostToolUse": AFTER,
        "Stop": STOP,
        "SessionEnd": END,
    }
    takes_text_at: tuple[str, ...] = (START, PROMPT, AFTER, FAILED)
    """The moments at which text that a hook adds reaches the model."""
    text_options: dict[str, object] = {}
    """More fields for the hooks of those moments, in the settings."""
    refusal_bytes: int | None = None
    """If it cuts the reason for refusing a stop, at how many bytes."""
    writing_tools: tuple[str, ...] = ("Edit", "Write")
    reading_tool = "Read"
    shell_tool = "Bash"
    path_keys: tuple[str, ...] = ("file_path", "path")
    background_key = "run_in_background"
    turn_key = ""
    """The field that differs for each prompt of the person's, if there is one."""
    start_variable = ""
    """The variable that names the folder where the agent was started. Without one, the payload's `cwd` does."""
    reports_failure = True
    """Whether a command that failed shows as such, by its event or by an exit code in its output."""

    @classmethod
    def settings_path(cls, root: Path) -> Path:
        return root / cls.settings_file

    @classmethod
    def matchers(cls) -> dict[str, str]:
        """By moment, the calls that a hook is limited to."""
        acting = "|".join([*cls.writing_tools, cls.shell_tool, "mcp_.*"])
        return {BEFORE: acting, AFTER: f"{acting}|{cls.reading_tool}", FAILED: f"{cls.shell_tool}|mcp_.*"}

    def __init__(self, agent: str, payload: bytes) -> None:
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"), strict=False)
        if not text_of(fields, "hook_event_name"):
            raise ValueError("the payload has no hook_event_name")
        self.agent = agent
        self.fields: dict[str, object] = fields
        self.event, self.tool = text_of(fields, "hook_event_name"), text_of(fields, "tool_name")
        self.moment = self.events.get(self.event)
        self.session = text_of(fields, "session_id")
        self.subagent = text_of(fields, "agent_id")
        """Names the sub-agent that calls a tool, which has a context of its own."""
        self.cwd = text_of(fields, "cwd") or os.getcwd()
        self.place = find_conversations_project(os.environ.get(self.start_variable), self.cwd)
        self.root = self.place.root if self.place else self.cwd
        """Of the project that the conversation belongs to."""
        self.arguments: dict[str, object] = given if isinstance(given := fields.get("tool_input"), dict) else {}
        self.response: object = fields.get("tool_response")
        self.command = text_of(self.arguments, "command") if self.tool == self.shell_tool else ""
        name = text_of(self.arguments, *self.path_keys)
        self.path = name and self.absolute(name)
        """The file of a reading or writing tool."""

    @property
    def is_in_the_background(self) -> bool:
        """The tool then reports that the command has started, and not how it ended."""
        return bool(self.arguments.get(self.background_key)) or self.command.rstrip().endswith("&")

    @property
    def is_idle(self) -> bool:
        """Whether a notice says that the agent waits for a prompt. Any other says that it waits for a permission."""
        return False

    def absolute(self, name: str) -> str:
        return os.path.join(self.cwd, os.path.expanduser(name))

    def writes(self) -> list[FileWrite]:
        if self.tool not in self.writing_tools or not self.path:
            return []
        is_whole = "content" in self.arguments
        edits = listed if isinstance(listed := self.arguments.get("edits"), list) else [self.arguments]
        old = (is_whole and self.overwritten_text()) or "\n".join(text_of(each, "old_string") for each in edits)
        new = "\n".join(text_of(each, "content", "new_string", "new_source") for each in edits)
        return [(self.path, "create" if is_whole and not old else "edit", old, new)]

    def overwritten_text(self) -> str:
        """What a file held before the tool wrote it whole, if the payload says."""
        return ""

    def output(self) -> str:
        """What the shell tool printed."""
        return text_of(self.fields, "tool_response", "error")

    def prompt(self) -> str:
        return text_of(self.fields, "prompt")

    def last_message(self) -> str:
        return text_of(self.fields, "last_assistant_message")

    def tell_model(self, text: str) -> HookReply:
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": text}}

    def tell_person(self, text: str) -> HookReply:
        """It shows in the agent's own pane."""
        return {"systemMessage": text}

    def refuse_tool(self, reason: str) -> HookReply:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.event, **decision}}

    def refuse_stop(self, reason: str) -> HookReply:
        return {"decision": "block", "reason": reason}


def text_of(fields: object, *keys: str) -> str:
    """The first of `keys` that holds text, or a list of parts with text."""
    for key in keys:
        value = fields.get(key) if isinstance(fields, dict) else None
        if isinstance(value, list):
            value = " ".join(part if isinstance(part, str) else text_of(part, "text") for part in value)
        if value and isinstance(value, str):
            return value
    return ""
