"""What the hooks leave for the UI and for `doctor`: that they fire, and their last fault."""

import json
import time
from pathlib import Path
from typing import Any

from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.project.paths import Project

FORMAT_VERSION = 1


def bridge_dir(project: Project) -> Path:
    """Below the folder that the UI watches, since it is written at every step of the agent."""
    return project.checkout_dir / "bridge"


def read_record(path: Path) -> dict[str, Any]:
    """Empty if it is missing, damaged or of another version: these records are a help, and can be done without."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.pop("version", None) == FORMAT_VERSION else {}


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_atomic(path, json.dumps({"version": FORMAT_VERSION, **record}))


def fired_mark(project: Project, agent: str) -> Path:
    """Its time is when one of the agent's hooks last fired."""
    return bridge_dir(project) / f"fired-{agent}"


def record_fault(folder: str, agent: str, event: str, error: Exception) -> None:
    project = Project.find(Path(folder))
    if project.git_dir:
        cause = str(error) if isinstance(error, CockpitError) else f"{type(error).__name__}: {error}"
        record = {"ts": time.time(), "hook": f"{agent} {event}".strip(), "cause": mask(cause)}
        write_record(_fault_file(project), record)


def last_fault(project: Project) -> str | None:
    if not (fault := read_record(_fault_file(project))):
        return None
    return tr(
        "A hook failed at {time} ({hook}), and the agent went on unchecked: {cause}",
        time=time.strftime("%H:%M", time.localtime(fault.get("ts"))),
        hook=one_line(str(fault.get("hook"))),
        cause=one_line(str(fault.get("cause"))),
    )


def dismiss_fault(project: Project) -> None:
    _fault_file(project).unlink(missing_ok=True)


def _fault_file(project: Project) -> Path:
    return project.checkout_dir / "hook-fault.json"
