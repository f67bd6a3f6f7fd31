"""Lists the task folders, and tells which task files have come and gone since the last listing."""

import os
from pathlib import Path
from typing import NamedTuple

from cockpit.base.messages import tr
from cockpit.project.paths import TODO_DIR
from cockpit.tasks.file_names import SUFFIXES
from cockpit.tasks.task import STATUSES, Status


class FolderListing(NamedTuple):
    names: dict[str, set[str]]
    """What each folder holds, other than folders."""
    problems: dict[str, str]
    """Why a folder cannot be read. It is listed as a task with no name, `todo/done/`, so that it shows."""

    def absent_from(self, other: "FolderListing") -> list[str]:
        """The task files that are here and not there."""
        return [
            f"{folder}/{name}"
            for folder, names in self.names.items()
            for name in names.difference(other.names.get(folder, ()))
            if not name or (name[0] != "." and name.lower().endswith(SUFFIXES))
        ]


NOTHING = FolderListing({}, {})


def status_folders(root: Path) -> list[tuple[Status, str]]:
    todo = root / TODO_DIR
    names = sorted(path.name for path in todo.iterdir() if path.is_dir()) if todo.is_dir() else []
    return [(status, f"{TODO_DIR}/{name}") for status in STATUSES for name in names if name.lower() == status]


def list_folders(root: Path) -> FolderListing:
    listing, waiting = FolderListing({}, {}), [folder for _, folder in status_folders(root)]
    while waiting:
        folder = waiting.pop()
        try:
            entries = list(os.scandir(root / folder))
        except FileNotFoundError:
            continue
        except OSError as error:
            listing.names[folder] = {""}
            listing.problems[f"{folder}/"] = tr("cannot be read: {cause}", cause=error.strerror)
            continue
        inner = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        listing.names[folder] = {entry.name for entry in entries}.difference(inner)
        waiting += [f"{folder}/{name}" for name in inner if name[0] != "."]
    return listing
