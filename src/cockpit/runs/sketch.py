"""A run in outline, published so that the pane can draw it before the code that reads a journal has loaded."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.base.files import write_atomic
from cockpit.project.paths import Project

_VERSION = 1


class Sketch(NamedTuple):
    run: str
    title: str
    marks: dict[str, str]
    """Of each stage."""
    question: str
    stories: list[list[str]]
    """The standing, the id and the title of each."""


def publish_sketch(project: Project, sketch: Sketch) -> None:
    if sketch != read_sketch(project):
        write_atomic(_file(project), json.dumps({"version": _VERSION, **sketch._asdict()}), durable=False)


def read_sketch(project: Project) -> Sketch | None:
    """Of the checkout's run. It is only a shortcut, so without one the journal is read."""
    with suppress(OSError, ValueError, TypeError, LookupError, AttributeError):
        saved = json.loads(_file(project).read_bytes())
        if saved.pop("version") == _VERSION and saved["run"] == project.run_pointer.read_text().strip():
            return Sketch(**saved)
    return None


def _file(project: Project) -> Path:
    return project.checkout_dir / "sketch.json"
