"""The record of the checkout that a run's worktree was filled from."""

import os
from pathlib import Path

from cockpit.base.records import Record
from cockpit.base.side_files import read_cache, write_record
from cockpit.copies.relocation import Relocation
from cockpit.project.paths import Project


class Origin(Record):
    root: str
    places: dict[str, str]
    variables: dict[str, str]
    left_out: tuple[str, ...] = ()
    filled_ns: int = 0
    """By the file system's clock: an ignored file that changed later than this was edited in the worktree."""

    def save(self, worktree: Project) -> None:
        write_record(_file(worktree), self)


def origin_of(project: Project) -> Origin | None:
    """None for a checkout that cockpit did not fill, and for a damaged record."""
    return read_cache(_file(project), Origin)


def variables_for(project: Project) -> dict[str, str]:
    """This process's environment. In a worktree, whatever named the first checkout names the worktree."""
    origin = origin_of(project)
    return {**os.environ, **(Relocation(origin.places).variables(os.environ) | origin.variables if origin else {})}


def command_for(project: Project, command: str) -> str:
    origin = origin_of(project)
    return Relocation(origin.places).text(command) if origin else command


def _file(project: Project) -> Path:
    return project.checkout_dir / "origin.json"
