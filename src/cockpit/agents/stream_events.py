"""The one event type that every agent's stream is turned into."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from cockpit.base.messages import tr, translatable

Kind = Literal["say", "edit", "read", "run", "search", "tool", "problem"]

_LABELS: dict[Kind, str] = {
    "edit": translatable("Edit {subject}"),
    "read": translatable("Read {subject}"),
    "run": translatable("Run  {subject}"),
    "search": translatable("Find {subject}"),
    "tool": translatable("Tool {subject}"),
}
# The programs name their tools alike, but for case and underscores.
_TOOLS: dict[Kind, str] = {
    "edit": "write|edit|multiedit|notebookedit|writefile|replace|applypatch|delete|move",
    "read": "read|readfile|listdirectory|list",
    "run": "bash|shell|runshellcommand|execute",
    "search": "grep|glob|grepsearch|search|websearch|googlewebsearch|webfetch|fetchurl|fetch",
}
_SUBJECTS = ("command", "pattern", "query", "url", "filepath", "notebookpath", "dirpath", "path", "description")
_DIFFED_CHARS = 50_000


@dataclass(frozen=True)
class AgentEvent:
    kind: Kind
    text: str

    @property
    def line(self) -> str:
        """The event as output.log shows it."""
        if self.kind in _LABELS:
            return tr(_LABELS[self.kind], subject=self.text)
        return f"! {self.text}" if self.kind == "problem" else self.text


def tool_event(name: str, arguments: Mapping[str, Any], cwd: Path) -> AgentEvent:
    """A tool call in a few words, such as the file and the size of an edit."""
    given = {_plain(key): value for key, value in arguments.items() if isinstance(value, str)}
    kind: Kind = next((kind for kind, names in _TOOLS.items() if _plain(name) in names.split("|")), "tool")
    subject = next((given[key] for key in _SUBJECTS if given.get(key)), "").removeprefix(f"{cwd}/")
    if kind == "tool" or not subject:
        return AgentEvent("tool", f"{name} {subject}".strip())
    new = given.get("newstring", given.get("content"))
    if kind == "edit" and new is not None:
        subject += _size_of_edit(given.get("oldstring", ""), new)
    return AgentEvent(kind, subject)


def _plain(name: str) -> str:
    return re.sub("[_-]", "", name).lower()


def _size_of_edit(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    kept = 0
    if len(old) + len(new) < _DIFFED_CHARS:
        kept = sum(block.size for block in difflib.SequenceMatcher(None, before, after).get_matching_blocks())
    return f" +{len(after) - kept}" + (f" -{len(before) - kept}" if before else "")
