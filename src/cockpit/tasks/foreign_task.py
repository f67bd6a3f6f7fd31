"""A task of another tool, as an import takes it."""

from pathlib import Path
from typing import NamedTuple

from cockpit.tasks.labels import Labels
from cockpit.tasks.task import Status


class ForeignTask(NamedTuple):
    tool: str
    home: Path
    """The file or folder within which `id` is unique."""
    id: str
    title: str
    status: Status
    text: str = ""
    parent: str | None = None
    criteria: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    labels: Labels = Labels()
    is_deferred: bool = False
