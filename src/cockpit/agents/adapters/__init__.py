"""One module for each kind of agent, with all that cockpit knows of it. docs/agents.md says how to add one.

The hook before a tool call loads its agent's module at every step, so a module imports nothing slow at its top.
"""

from cockpit.agents.adapter import Adapter
from cockpit.agents.hook import Hook
from cockpit.project.agent_kinds import find_kind, kind_names


def adapter_for(kind: str) -> type[Adapter]:
    found = find_kind(kind)
    if not (found and issubclass(found, Adapter)):
        raise KeyError(kind)
    return found


def all_adapters() -> dict[str, type[Adapter]]:
    return {kind: adapter_for(kind) for kind in kind_names()}


def hook_for(kind: str) -> type[Hook] | None:
    return adapter_for(kind).hook if find_kind(kind) else None


def all_hooks() -> dict[str, type[Hook]]:
    """Of the kinds that have hooks."""
    return {kind: adapter.hook for kind, adapter in all_adapters().items() if adapter.hook}


def instruction_files() -> list[str]:
    return sorted({name for adapter in all_adapters().values() for name in adapter.instruction_files})


def settings_folders() -> list[str]:
    return sorted({name for adapter in all_adapters().values() for name in adapter.settings_folders})


def is_agents_exclude(line: str) -> bool:
    """Whether a line of `.git/info/exclude` is one that an agent's program adds for its own working files."""
    folders = tuple(f"{name}/" for adapter in all_adapters().values() for name in adapter.git_excludes)
    return line.removeprefix("**").removeprefix("/").startswith(folders)
