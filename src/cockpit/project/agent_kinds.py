"""Find the kinds of agent. Each is a plug-in: a module `agents/adapters/KIND.py` with a class named like it.

The settings must know the kinds, and lie below the adapters. So what they need of a kind is declared here, and its
module is loaded by name. The hook before a tool call loads this file, so it imports nothing slow.
"""

import os
from functools import cache
from importlib import import_module

_PACKAGE = "cockpit.agents.adapters"
_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), *_PACKAGE.split(".")[1:])


class AgentKind:
    program = ""
    """The usual program. Without one, the settings must give `command`."""
    rank = 100
    """Its place wherever kinds are listed. The first is the default agent."""


def find_kind(kind: str) -> type[AgentKind] | None:
    """Loads that one module."""
    if kind not in _module_names():
        return None
    found: type[AgentKind] = getattr(import_module(f"{_PACKAGE}.{kind}"), kind.title().replace("_", ""))
    return found


def kind_names() -> list[str]:
    ranks = {name: kind.rank for name in _module_names() if (kind := find_kind(name))}
    return sorted(ranks, key=lambda name: (ranks[name], name))


def default_kind() -> str:
    return kind_names()[0]


@cache
def _module_names() -> list[str]:
    return [name[:-3] for name in os.listdir(_FOLDER) if name.endswith(".py") and name[0].isalpha()]
