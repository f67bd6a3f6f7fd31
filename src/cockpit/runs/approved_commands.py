"""The agents and commands that an approval lets run, and which of them the person has approved here before."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from cockpit.agents.access import Access
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project
from cockpit.project.settings import Role, Settings, parse_settings
from cockpit.runs.model.questions import Agreement
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState

ROLE_ACCESS: dict[Role, Access] = {
    "designer": Access.READ,
    "reviewer": Access.READ,
    "verifier": Access.READ,
    "auditor": Access.BLIND,
}

Novelty = Literal["new", "changed"]


class AgentUse(NamedTuple):
    name: str
    access: Access
    roles: tuple[Role, ...]
    """Empty where it writes the code."""
    settings: str

    @property
    def key(self) -> str:
        return f"agent {self.access.name} {self.name}"


class Command(NamedTuple):
    kind: Literal["setup", "check", "criterion"]
    name: str
    """Of the check, or of the criterion's story."""
    run: str
    folder: str = "."

    @property
    def key(self) -> str:
        """Story ids come again in every plan, so a criterion's command is known by its text."""
        return f"{self.kind} {_digest(self.run) if self.kind == 'criterion' else self.name}"


class _Approved(NamedTuple):
    digests: dict[str, str]


def design_is_ahead(state: RunState) -> bool:
    return state.stage is Stage.CONFIRM and not state.skips(Stage.DESIGN) and not state.beside


def agent_uses(state: RunState, settings: Settings) -> list[AgentUse]:
    """Each agent once for each access that it is given. The writers come first, in the order in which they try."""
    writers = () if state.beside else (state.first_agent, *(rung.agent for rung in settings.rungs))
    roles: dict[tuple[str, Access], list[Role]] = {
        (name, Access.WRITE): [] for name in writers if name and name in settings.agents
    }
    for role, access in ROLE_ACCESS.items():
        if (name := settings.agent_for(role)) and (role != "designer" or design_is_ahead(state)):
            roles.setdefault((name, access), []).append(role)
    return [
        AgentUse(name, access, tuple(played), settings.agents[name].model_dump_json(exclude_defaults=True))
        for (name, access), played in roles.items()
    ]


def commands(state: RunState, agreement: Agreement, settings: Settings) -> list[Command]:
    setup = settings.worktree.setup if state.opened.worktree else None
    stories = agreement.plan.stories if agreement.plan else ()
    return [
        *([Command("setup", "", setup)] if setup else []),
        *(Command("check", check.name, check.run, check.cwd) for check in settings.checks),
        *(Command("criterion", story.id, each.command) for story in stories for each in story.criteria if each.command),
    ]


def digests(state: RunState, agreement: Agreement) -> dict[str, str]:
    """By key, for all that approving `agreement` would let run."""
    if state.flow is Flow.REVIEW:
        return {}
    settings = parse_settings(agreement.settings_text)
    agents = {use.key: _digest(use.settings) for use in agent_uses(state, settings)}
    return agents | {each.key: _digest(f"{each.folder}\0{each.run}") for each in commands(state, agreement, settings)}


def unapproved(project: Project, state: RunState, agreement: Agreement) -> dict[str, Novelty]:
    """By key, what is not as the person last approved it in this project."""
    known = _read(project)
    return {
        key: "changed" if key in known else "new"
        for key, digest in digests(state, agreement).items()
        if known.get(key) != digest
    }


def remember(project: Project, approved: Mapping[str, str]) -> None:
    """If this fails, the next approval only shows them in full again."""
    known = _read(project)
    if not approved.items() <= known.items():
        with suppress(OSError):
            write_record(_file(project), _Approved({**known, **approved}), durable=False)


def _read(project: Project) -> dict[str, str]:
    record = read_cache(_file(project), _Approved)
    return record.digests if record else {}


def _digest(text: str) -> str:
    """A command or an agent's `env` may hold a secret, so only this is kept."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _file(project: Project) -> Path:
    return project.state_dir / "approved-commands.json"
