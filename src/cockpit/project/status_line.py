"""A run in a few words, published so that a status bar need not fold the journal every few seconds."""

from pathlib import Path
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.side_files import read_cache, write_record
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder

_LINE_CHARACTERS = 60


class _Published(NamedTuple):
    run: str
    text: str
    needs_runner: bool


def publish_status_line(project: Project, run: str, text: str, *, needs_runner: bool) -> None:
    if (line := _Published(run, text, needs_runner)) != read_cache(_file(project), _Published):
        write_record(_file(project), line, durable=False)


def status_line(project: Project) -> str:
    """Empty with no run."""
    line = read_cache(_file(project), _Published)
    if not (line and project.run_pointer.exists() and project.run_pointer.read_bytes().strip() == line.run.encode()):
        return ""
    text = line.text
    if line.needs_runner and lock_holder(project) is None:
        text = f"!{text[1:]} {tr('no runner')}"
    return for_tmux(text)


def for_tmux(text: str) -> str:
    """tmux expands `#` more than once, so no escape of it is safe; it becomes a sharp sign."""
    return one_line(text, _LINE_CHARACTERS).replace("#", "♯")


def published_at(project: Project) -> float:
    return _file(project).stat().st_mtime


def _file(project: Project) -> Path:
    return project.checkout_dir / "glance.json"
