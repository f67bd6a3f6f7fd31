"""`doctor --try`: have each agent answer once, started as each of its roles starts it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import get_args

from cockpit.agents.access import Access
from cockpit.agents.adapters import adapter_for
from cockpit.agents.exchange import OUTPUT_FILE, Reply, Request
from cockpit.agents.launch import ask, missing
from cockpit.audit.subject import audit_folder
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.copies.private_copy import private_copy
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.run_lock import run_lock
from cockpit.project.settings import Role, Settings, load_settings
from cockpit.runs.approved_commands import ROLE_ACCESS
from cockpit.setup.doctor import Diagnosis

_PROMPT = "This only tests the connection. Use no tool, and answer with the one word OK."
_SECONDS = 90


def try_logins(project: Project, on_progress: Callable[[str], None]) -> Iterator[Diagnosis]:
    """A writer is tried in a private copy too, since its hooks may write."""
    settings = load_settings(project)
    if not (uses := _uses(project, settings)):
        return
    with run_lock(project), private_copy(project, settings) as copy, audit_folder(project, ()) as neutral:
        for number, ((name, access), roles) in enumerate(uses.items(), 1):
            on_progress(tr("asking {agent}, as {roles}", agent=name, roles=", ".join(roles)))
            cwd, env = (neutral, {}) if access is Access.BLIND else (copy.root, copy.variables)
            logs = project.checkout_dir / "doctor" / f"login-{number}"
            reply = ask(
                project, settings.agents[name], Request(roles[0], _PROMPT, access, cwd, logs, _SECONDS, env=env)
            )
            yield _diagnosis(name, access, ", ".join(roles), reply, logs / OUTPUT_FILE)


def _uses(project: Project, settings: Settings) -> dict[tuple[str, Access], list[str]]:
    """The roles of each installed agent that has a login, by access."""
    uses = {(rung.agent, Access.WRITE): ["implementer"] for rung in settings.rungs}
    for role in get_args(Role):
        if name := settings.agent_for(role):
            uses.setdefault((name, ROLE_ACCESS.get(role, Access.EXPLORE)), []).append(role)
    able = {name for name, agent in settings.agents.items() if adapter_for(agent.kind).has_login}
    return {
        use: roles for use, roles in uses.items() if use[0] in able and not missing(project, settings.agents[use[0]])
    }


def _diagnosis(agent: str, access: Access, roles: str, reply: Reply, log: Path) -> Diagnosis:
    name = f"login:{agent}:{access}"
    if reply.ending == "finished":
        return Diagnosis(name, "ok", tr("answers as {roles}", roles=roles))
    detail = tr("no answer as {roles}: {cause}", roles=roles, cause=one_line(reply.detail))
    see = tr("see {log}; ", log=log)
    if reply.outage and reply.outage.cause == "rate_limit":  # a run waits for that to end
        return Diagnosis(name, "warning", detail, see + tr("try again later"))
    fix = tr("log in to the program, or correct `agents.{name}` in {file}", name=agent, file=SETTINGS_FILE)
    return Diagnosis(name, "problem", detail, see + fix)
