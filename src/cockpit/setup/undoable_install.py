"""A change to files that can be shown first, and a receipt from which it can be undone exactly."""

import difflib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.base.decoding import decode, read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.side_files import read_cache, write_record
from cockpit.hooks.status_files import bridge_dir
from cockpit.project.own_writes import record_own_writes
from cockpit.project.paths import Project


@dataclass(frozen=True)
class PlannedWrite:
    path: Path
    before: bytes | None
    after: bytes | None
    """None is no file."""

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "edit"

    def diff(self) -> str:
        """With no lines of context, since settings may hold keys."""
        before, after = (decode(data or b"", str(self.path)).text.splitlines() for data in (self.before, self.after))
        lines = list(difflib.unified_diff(before, after, lineterm="", n=0))[2:]
        return "\n".join(line for line in lines if not line.startswith("@@"))


@dataclass
class Receipt:
    """What an undo must know of the files as they were."""

    folders: list[str] = field(default_factory=list)
    """Those that the install made. One in the checkout is relative to it, since that may move."""
    files: dict[str, str] = field(default_factory=dict)
    """The fingerprint of each skill file that it wrote."""
    existed: bool = False
    blank: str | None = None
    """Whether the settings file existed, and its text if that was only white space and comments."""
    empty: list[tuple[tuple[str | int, ...], str]] = field(default_factory=list)
    """The place of each JSON container that was empty, and the text between its brackets."""


@dataclass
class Setup:
    """The install, or its undo, of one agent's hooks or of the skills."""

    project: Project
    name: str
    changes: list[PlannedWrite] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.project.require_git()
        self._file = bridge_dir(self.project) / f"installed-{self.name}.json"
        self._stored = read_cache(self._file, Receipt)
        self.receipt = self._stored or Receipt()

    def change(self, path: Path, after: bytes | None) -> None:
        if (before := bytes_or_none(path)) != after:
            self.changes.append(PlannedWrite(path, before, after))

    def apply(self, *, undoes: bool) -> None:
        for each in self.changes:
            if bytes_or_none(each.path) != each.before:
                raise CockpitError(tr("has been edited or moved in the meantime"), each.path)
        made = [folder for each in self.changes for folder in each.path.parents if not folder.exists()]
        root = self.project.root
        folders = sorted({*(root / folder for folder in self.receipt.folders), *made}, reverse=True)
        if not undoes:
            self.receipt.folders = [str(folder).removeprefix(f"{root}/") for folder in folders]
            write_record(self._file, self.receipt)
        for each in self.changes:
            if each.after is None:
                each.path.unlink()
            else:
                write_atomic(each.path, each.after)
        record_own_writes(self.project, [each.path for each in self.changes if each.path.is_relative_to(root)])
        if undoes:
            self._remove_empty(folders)

    def _remove_empty(self, folders: list[Path]) -> None:
        """With no receipt, as in another clone, the folders of the deleted files go if they are empty."""
        gone = [each.path for each in self.changes if each.after is None and not self._stored]
        for folder in [*folders, *(up for path in gone for up in path.parents if self.project.root in up.parents)]:
            with suppress(OSError):
                folder.rmdir()
        self._file.unlink(missing_ok=True)


def bytes_or_none(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None
