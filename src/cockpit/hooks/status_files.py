"""What the hooks leave for the UI and for `doctor`: that they fire, and their last fault."""

import time
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.plain import Frozen
from cockpit.base.printable import one_line
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project


class _HookFault(Frozen):
    ts: float
    hook: str
    cause: str


def bridge_dir(project: Project) -> Path:
    """A subfolder, so that the UI's watcher does not wake at every step of the agent."""
    return project.checkout_dir / "bridge"


def fired_mark(project: Project, agent: str) -> Path:
    """Its time is when one of the agent's hooks last fired."""
    return bridge_dir(project) / f"fired-{agent}"


def record_fault(folder: str, agent: str, event: str, error: Exception) -> None:
    from cockpit.base.secrets import mask  # here, since the first frame does without it

    project = Project.find(Path(folder))
    if project.git_dir:
        cause = str(error) if isinstance(error, CockpitError) else f"{type(error).__name__}: {error}"
        write_record(_fault_file(project), _HookFault(time.time(), f"{agent} {event}".strip(), mask(cause)))


def last_fault(project: Project) -> str | None:
    if not (fault := read_cache(_fault_file(project), _HookFault)):
        return None
    when, hook = time.strftime("%H:%M", time.localtime(fault.ts)), one_line(fault.hook)
    message = translatable("A hook failed at {time} ({hook}), and the agent went on unchecked: {cause}")
    return tr(message, time=when, hook=hook, cause=one_line(fault.cause))


def dismiss_fault(project: Project) -> None:
    _fault_file(project).unlink(missing_ok=True)


def _fault_file(project: Project) -> Path:
    return project.checkout_dir / "hook-fault.json"
