"""A run in a few words, published so that a status bar need not fold the journal every few seconds."""

import json
from contextlib import suppress
from pathlib import Path

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder

_VERSION = 1
_LINE_CHARACTERS = 60


def publish_status_line(project: Project, run: str, text: str, *, needs_runner: bool) -> None:
    from cockpit.base.files import write_atomic  # the reader does not pay for it

    glance = {"version": _VERSION, "run": run, "text": text, "needs_runner": needs_runner}
    if glance != _read(project):
        write_atomic(_file(project), json.dumps(glance), durable=False)


def status_line(project: Project) -> str:
    """Empty with no run. tmux expands `#` more than once, so no escape of it is safe; it becomes a sharp sign."""
    glance = _read(project)
    if not (glance and project.run_pointer.exists() and project.run_pointer.read_text().strip() == glance.get("run")):
        return ""
    text = str(glance.get("text"))
    if glance.get("needs_runner") and lock_holder(project) is None:
        text = f"!{text[1:]} {tr('no runner')}"
    return one_line(text, _LINE_CHARACTERS).replace("#", "♯")


def _read(project: Project) -> dict[str, object]:
    with suppress(OSError, ValueError):
        glance = json.loads(_file(project).read_bytes())
        if isinstance(glance, dict) and glance.get("version") == _VERSION:
            return glance
    return {}


def _file(project: Project) -> Path:
    return project.checkout_dir / "glance.json"
