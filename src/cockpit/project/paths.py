"""Where things are in the user's project. Standard library only, and it runs no git."""

import os
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.plain import Frozen
from cockpit.project.find_checkout import (
    PROJECTS_FOLDER,
    RUN_POINTER,
    TURNS_FOLDER,
    Place,
    common_dir_of,
    find_project,
    folder_of_records,
    git_dir_of,
    records_in,
)
from cockpit.project.find_checkout import SETTINGS_FILE as SETTINGS_FILE

PROGRESS_FILE = "progress.txt"
RULES_FILE = ".agent/rules.jsonl"
RULES_ATTRIBUTES = ".agent/.gitattributes"
OVERRIDES_DIR = ".agent/templates"
HARNESS_DIR = ".agent/harness"
ARCHIVE_DIR = "docs/harness"
TODO_DIR = "todo"
PLANS_DIR = "tasks"


class Project(Frozen):
    root: Path
    git_dir: Path | None
    is_for_turns: bool = False
    """An agent may be at work in the checkout, so nothing runs there. Snapshots leave out what is too large."""
    folder: str = ""
    """From the checkout's top to `root`, for one project of a monorepo."""

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        """The project around `start`; without git, the nearest folder with settings or tasks, else `start`."""
        start = (start or Path.cwd()).resolve()
        folders = (start, *start.parents)
        if place := find_project(str(start)):
            return cls(Path(place.root), Path(place.git_dir), folder=place.folder)
        marks = (SETTINGS_FILE, f"{TODO_DIR}/pending")
        return cls(next((folder for folder in folders if any((folder / m).exists() for m in marks)), start), None)

    def require_git(self) -> Path:
        if self.git_dir is None:
            raise CockpitError(tr("not a git repository; run `git init` and make a first commit"), self.root)
        return self.git_dir

    @cached_property
    def top(self) -> Path:
        """Of the checkout."""
        return self.top_of(self.root)

    def top_of(self, root: Path | str) -> Path:
        """Of the checkout in which this project's root is `root`."""
        return Path(root).parents[self.folder.count("/")] if self.folder else Path(root)

    @property
    def name(self) -> str:
        """It tells the project's checkouts apart."""
        return (self.top if self.git_dir and self.git_dir.parent.name == "worktrees" else self.root).name

    @property
    def place(self) -> Place:
        return Place(str(self.top), str(self.require_git()), self.folder)

    def file(self, path: str) -> Path:
        """With no `..` in it, also for a file elsewhere in the checkout."""
        return Path(os.path.normpath(self.root / path))

    def in_checkout(self, top: Path) -> "Project":
        """This project in another checkout. Its folder need not be there."""
        git_dir = git_dir_of(str(top))
        return Project(top / self.folder, Path(git_dir) if git_dir else None, folder=self.folder)

    def in_folder(self, folder: str) -> "Project":
        """Another project of this checkout."""
        return Project(self.top / folder, self.git_dir, folder=folder)

    def neighbours(self) -> list["Project"]:
        """The checkout's other projects in which cockpit may have worked."""
        records = self.git_dir.glob(f"cockpit/{PROJECTS_FOLDER}/*") if self.git_dir else ()
        folders = ["", *sorted(folder_of_records(each.name) for each in records)]
        return [self.in_folder(folder) for folder in folders if folder != self.folder]

    @property
    def common_dir(self) -> Path:
        """The git folder that all worktrees share."""
        return Path(common_dir_of(str(self.require_git())))

    @property
    def state_dir(self) -> Path:
        """The project's records, for all its checkouts. They survive `git clean` and a removed worktree."""
        return Path(records_in(str(self.common_dir), self.folder)) if self.git_dir else self.root / ".agent" / "cockpit"

    @property
    def repository_dir(self) -> Path:
        """For what all the projects of a repository share."""
        return self.in_folder("").state_dir

    @cached_property
    def checkout_dir(self) -> Path:
        """cockpit's records for this checkout alone: its lock, its current run and its private index."""
        return (Path(records_in(str(self.git_dir), self.folder)) if self.git_dir else self.state_dir) / "checkout"

    @property
    def checkout_name(self) -> str:
        """It tells the repository's checkouts apart, and stays the same when they are moved."""
        return os.path.relpath(self.checkout_dir, self.state_dir)

    @cached_property
    def turns_dir(self) -> Path:
        return self.checkout_dir / TURNS_FOLDER

    @property
    def seen_commands_file(self) -> Path:
        """The commands that may run after a turn, in any checkout of the project."""
        return self.state_dir / "seen-commands.json"

    @property
    def work_dir(self) -> Path:
        """For what checks and snapshots keep. Turns have their own, since they are verified without the run lock."""
        return self.turns_dir / "work" if self.is_for_turns else self.checkout_dir

    def for_turns(self) -> "Project":
        return self._replace(is_for_turns=True)

    @property
    def run_pointer(self) -> Path:
        """It names the checkout's open run, or its last one."""
        return self.checkout_dir / RUN_POINTER

    @property
    def queue_file(self) -> Path:
        """What the last queue was asked to do."""
        return self.state_dir / "queue" / "queue.json"

    @property
    def personal_rules_file(self) -> Path:
        return self.state_dir / "rules.jsonl"

    @property
    def has_rules(self) -> bool:
        return (self.root / RULES_FILE).exists() or self.personal_rules_file.exists()

    @property
    def launch_mark(self) -> str:
        """The variable that every agent and check of this project inherits."""
        return f"COCKPIT_PROJECT_{zlib.crc32(os.fsencode(self.state_dir)):08x}"

    @property
    def verdict_due_mark(self) -> Path:
        """This file exists from when the person's own agent submits its work until it has been told the verdict."""
        return self.checkout_dir / "unheard"

    @property
    def harness_dir(self) -> Path:
        return self.root / HARNESS_DIR

    def checkouts(self) -> list["Project"]:
        """This one first, and then the project in each other worktree that has it."""
        if self.git_dir is None:
            return [self]
        roots = [self.common_dir.parent]
        for pointer in sorted(self.common_dir.glob("worktrees/*/gitdir")):
            with suppress(OSError):
                roots.append((pointer.parent / os.fsdecode(pointer.read_bytes().strip())).resolve().parent)
        found = (self.in_checkout(top) for top in roots if top != self.top)
        others = (each for each in found if each.root.is_dir())
        return [self, *(each for each in others if each.git_dir and each.common_dir == self.common_dir)]

    def behind_links(self, path: str) -> str | None:
        """The file that a write to `path` reaches, from the root. None if that is outside the checkout."""
        real = Path(os.path.realpath(self.root / path))
        return Path(os.path.relpath(real, self.root)).as_posix() if real.is_relative_to(self.top) else None

    def relative(self, path: Path) -> str:
        """`path` from the root."""
        resolved = path.resolve()
        if not resolved.is_relative_to(self.root):
            raise CockpitError(tr("outside the project at {root}", root=self.root), path)
        return resolved.relative_to(self.root).as_posix()
