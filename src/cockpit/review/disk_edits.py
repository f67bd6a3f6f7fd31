"""What the person discards or edits outside a run's own record. The files' bytes are kept, so an undo is exact."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.base.errors import CockpitError
from cockpit.base.files import locked, write_atomic
from cockpit.base.messages import tr
from cockpit.base.records import Record
from cockpit.base.side_files import read_record, write_record
from cockpit.git.gateway import Git, nul_joined
from cockpit.git.stale_locks import taking_locks
from cockpit.project.paths import Project
from cockpit.review.notebook import Notebook

_KEPT_EDITS = 100


class Content(NamedTuple):
    mode: int
    """As `lstat` gives it."""
    data: bytes
    """For a link, where it leads."""


Files = Mapping[str, Content | None]
"""By path. None where there is no file."""

_Kept = tuple[int, str] | None


class DiskEdit(Record):
    subject: str
    """The key of the subject that it was made on."""
    place: str
    before: dict[str, _Kept]
    after: dict[str, _Kept]
    """By path, the mode and the hash of the content."""
    staged: tuple[str, ...] = ()
    """The paths that were staged just as they were on disk. The index follows them."""


class _Edits(Record):
    edits: tuple[DiskEdit, ...] = ()


class ChangedOnDisk(CockpitError):
    def __init__(self, path: str) -> None:
        super().__init__(tr("{path} is no longer as it is shown, so nothing was changed", path=path))


def read_content(project: Project, path: str) -> Content | None:
    file = project.root / path
    if file.parent.resolve() != project.file(path).parent:  # a link has taken a folder's place
        raise ChangedOnDisk(path)
    try:
        mode = file.lstat().st_mode
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        raise ChangedOnDisk(path) from None
    if stat.S_ISLNK(mode):
        return Content(stat.S_IFLNK, os.fsencode(file.readlink()))
    if not stat.S_ISREG(mode):
        raise CockpitError(tr("not a regular file"), path)
    return Content(mode, file.read_bytes())


class DiskEdits:
    """Those of one checkout, oldest first. Reading them writes nothing."""

    def __init__(self, project: Project) -> None:
        self._project, self._folder = project, Notebook(project, None).folder / "edits"
        self._path = self._folder / "edits.json"

    def read(self) -> tuple[DiskEdit, ...]:
        return (read_record(self._path, _Edits) or _Edits()).edits

    def make(self, subject: str, place: str, before: Files, after: Files, staged: Collection[str] = ()) -> None:
        """It is recorded first, so that after a crash among the files an undo gives them all back."""
        with locked(self._folder / "lock"):
            for path in before:
                if read_content(self._project, path) not in (before[path], after[path]):
                    raise ChangedOnDisk(path)
            kept = {"before": self._keep(before), "after": self._keep(after), "staged": tuple(staged)}
            self._write((*self.read(), DiskEdit.model_validate({"subject": subject, "place": place, **kept})))
            self._put(after, staged)

    def undo(self, edit: DiskEdit) -> None:
        """What was changed since in other lines stays."""
        with locked(self._folder / "lock"):
            edits = self.read()
            if edits[-1:] != (edit,):
                raise ChangedOnDisk(edit.place)
            self._put({path: self._undone(edit, path) for path in edit.before}, edit.staged)
            self._write(edits[:-1])

    def _undone(self, edit: DiskEdit, path: str) -> Content | None:
        before, after = self._load(edit.before[path]), self._load(edit.after[path])
        now = read_content(self._project, path)
        if now in (before, after):
            return before
        if now and before and after and all(stat.S_ISREG(each.mode) for each in (now, before, after)):
            with tempfile.TemporaryDirectory() as folder:
                for name, content in {"now": now, "after": after, "before": before}.items():
                    Path(folder, name).write_bytes(content.data)
                merged = Git(Path(folder)).attempt("merge-file", "--stdout", "now", "after", "before")
            if not merged.returncode:
                return Content(now.mode, merged.stdout)
        message = tr("{path} has changed there since, so nothing was undone", path=path)
        kept = edit.before[path]
        where = tr("What it held is in {file}", file=self._folder / kept[1]) if kept else ""
        raise CockpitError(f"{message}\n{where}".strip())

    def _put(self, files: Files, staged: Collection[str]) -> None:
        for path, content in files.items():
            if (now := read_content(self._project, path)) != content:
                _replace(self._project.root, path, now, content)
        if staged:
            with taking_locks(self._project, "index"):
                update = ("update-index", "--add", "--remove", "-z", "--stdin")
                Git(self._project.root).run(*update, stdin=nul_joined(staged))

    def _keep(self, files: Files) -> dict[str, _Kept]:
        kept: dict[str, _Kept] = dict.fromkeys(files)
        for path, content in files.items():
            if content:
                kept[path] = content.mode, (name := hashlib.sha256(content.data).hexdigest())
                write_atomic(self._folder / name, content.data)
        return kept

    def _load(self, kept: _Kept) -> Content | None:
        return Content(kept[0], (self._folder / kept[1]).read_bytes()) if kept else None

    def _write(self, edits: tuple[DiskEdit, ...]) -> None:
        edits = edits[-_KEPT_EDITS:]
        write_record(self._path, _Edits(edits=edits))
        used = {kept[1] for edit in edits for kept in (*edit.before.values(), *edit.after.values()) if kept}
        for file in self._folder.glob("?" * 64):
            if file.name not in used:
                file.unlink()


def _replace(root: Path, path: str, now: Content | None, content: Content | None) -> None:
    file = root / path
    if now and (content is None or stat.S_ISLNK(now.mode) or stat.S_ISLNK(content.mode)):
        file.unlink()
    if content is None:
        with suppress(OSError):  # as git does, up to the first folder that holds something
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()
    elif stat.S_ISLNK(content.mode):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(os.fsdecode(content.data))
    else:
        write_atomic(file, content.data)
        file.chmod(stat.S_IMODE(content.mode))
