"""Moves and writes of task files. A change is applied whole or not at all, and is kept for undo and redo."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.base.decoding import read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.files import locked, write_atomic
from cockpit.base.messages import tr, translatable
from cockpit.base.side_files import DamagedFile, read_record, write_record
from cockpit.project.own_writes import record_own_writes
from cockpit.project.paths import Project
from cockpit.tasks.index import lock_file
from cockpit.tasks.task import comparable

MAX_UNDO = 200


class Conflict(CockpitError):
    """The files are not as the step expects."""


class Refusal(CockpitError):
    """There was nothing to do, and nothing has gone wrong."""


class FileMove(NamedTuple):
    source: str
    target: str

    @property
    def files(self) -> tuple[str, ...]:
        return self.source, self.target

    def reverse(self) -> "FileMove":
        return FileMove(self.target, self.source)

    def apply(self, root: Path) -> None:
        if not os.path.lexists(root / self.source):
            raise Conflict(tr("has been moved or deleted"), self.source)
        _rename(root / self.source, root, self.target)

    def take_back(self, root: Path) -> None:
        """Undo the move, however far it had got before a crash."""
        source, target = root / self.source, root / self.target
        if os.path.lexists(target):
            if not os.path.lexists(source):
                self.reverse().apply(root)
            elif os.path.samestat(source.lstat(), target.lstat()):
                target.unlink()


class FileWrite(NamedTuple):
    """None stands for no file."""

    file: str
    old: bytes | None
    new: bytes | None

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file,)

    def reverse(self) -> "FileWrite":
        return FileWrite(self.file, self.new, self.old)

    def apply(self, root: Path) -> None:
        path = root / self.file
        if self.old is not None and _content(path) != self.old:
            raise Conflict(tr("has been edited or moved in the meantime"), self.file)
        if self.new is None:
            path.unlink()
        elif self.old is not None:
            write_atomic(path, self.new)
        else:
            draft = path.with_name(f".cockpit-{os.urandom(6).hex()}.new")
            try:
                write_atomic(draft, self.new)
                _rename(draft, root, self.file)
            finally:
                draft.unlink(missing_ok=True)

    def take_back(self, root: Path) -> None:
        if _content(root / self.file) == self.new:
            self.reverse().apply(root)


Step = FileMove | FileWrite


def moves(targets: Mapping[str, str]) -> list[Step]:
    """Moves in an order in which each finds its target free.

    A file whose name another one wants steps aside first, under a name that still lists as a task.
    """
    targets = {source: target for source, target in targets.items() if source != target}
    wanted = {comparable(target) for target in targets.values()}
    aside = {source: f"{source}.moving.md" for source in targets if comparable(source) in wanted}
    final = (FileMove(aside.get(old, old), new) for old, new in targets.items())
    return [*map(FileMove, aside, aside.values()), *final]


class _StoredChange(NamedTuple):
    label: str
    steps: list[tuple[str, str] | tuple[str, str | None, str | None]]
    """A `FileMove` or a `FileWrite` each. Latin-1 gives every byte a character, so any content comes back as it was."""
    entry: str = ""
    """For an undo or a redo under way, the record that it replays. It is complete once that record has moved."""


class History:
    def __init__(self, project: Project) -> None:
        self._project = project
        folder = project.checkout_dir / "todo"
        self._undo, self._redo = folder / "undo", folder / "redo"
        self._intent = folder / "unfinished.json"
        self._progress = folder / "unfinished.count"
        """Its size is the number of steps made."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Take the writers' lock, and first take back any change that a killed writer left half done."""
        with locked(lock_file(self._project)):
            self._take_back()
            yield

    def commit(self, label: str, steps: Sequence[Step]) -> None:
        self._run(label, steps)
        self._intent.replace(self._next_change())

    def note(self, label: str, steps: Sequence[Step]) -> None:
        """Keep for undo a change that something else has made."""
        write_record(self._next_change(), _stored(label, steps))

    def undo(self) -> tuple[str, list[Step]]:
        """Reverse the last change. One that can no longer be reversed is dropped, so that it blocks no other."""
        if not (entries := _entries(self._undo)):
            raise Refusal(tr("nothing to undo"))
        label, steps = _load(entries[-1])
        failure = translatable("“{change}” can no longer be undone, and stays: {cause}")
        return self._replay(entries[-1], label, [step.reverse() for step in reversed(steps)], self._redo, failure)

    def redo(self) -> tuple[str, list[Step]]:
        """Make again the change that was undone last."""
        if not (entries := _entries(self._redo)):
            raise Refusal(tr("nothing to redo"))
        failure = translatable("“{change}” can no longer be redone: {cause}")
        return self._replay(entries[-1], *_load(entries[-1]), self._undo, failure)

    def _replay(self, entry: Path, label: str, steps: list[Step], to: Path, failure: str) -> tuple[str, list[Step]]:
        try:
            self._run(label, steps, f"{entry.parent.name}/{entry.name}")
        except Conflict as error:
            entry.unlink()
            raise CockpitError(tr(failure, change=label, cause=error)) from None
        entry.replace(_next_entry(to))
        self._intent.unlink()
        return label, steps

    def _next_change(self) -> Path:
        """Where a new change is kept. It ends what could be redone, and the oldest changes make room for it."""
        for old in (*_entries(self._redo), *_entries(self._undo)[: 1 - MAX_UNDO]):
            old.unlink()
        return _next_entry(self._undo)

    def _run(self, label: str, steps: Sequence[Step], entry: str = "") -> None:
        self._progress.parent.mkdir(parents=True, exist_ok=True)
        self._progress.write_bytes(b"")
        write_record(self._intent, _stored(label, steps, entry))
        try:
            with self._progress.open("ab", buffering=0) as progress:
                for step in steps:
                    step.apply(self._project.root)
                    progress.write(b".")
        except BaseException as error:
            self._take_back(last_began=not isinstance(error, Conflict))
            if isinstance(error, OSError):
                raise CockpitError(tr("nothing was changed: {cause}", cause=error.strerror), error.filename) from None
            raise
        record_own_writes(self._project, {self._project.root / file for step in steps for file in step.files})

    def _take_back(self, *, last_began: bool = True) -> None:
        if not self._intent.exists():
            return
        saved = read_record(self._intent, _StoredChange)
        if saved and saved.entry and not (self._intent.parent / saved.entry).exists():
            self._intent.unlink()
            return
        made = self._progress.stat().st_size if self._progress.exists() else 0
        steps = _load(self._intent)[1][: made + last_began]
        with self._progress.open("ab") as progress:
            for index, step in reversed(list(enumerate(steps))):
                progress.truncate(index)
                step.take_back(self._project.root)
        self._intent.unlink()


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.json"))


def _next_entry(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    entries = _entries(folder)
    return folder / f"{int(entries[-1].stem) + 1 if entries else 1:09}.json"


def _stored(label: str, steps: Sequence[Step], entry: str = "") -> _StoredChange:
    rows: list[Any] = [[each.decode("latin-1") if isinstance(each, bytes) else each for each in s] for s in steps]
    return _StoredChange(label, rows, entry)


def _content(path: Path) -> bytes | None:
    return read_bytes(path) if path.is_file() else None


def _rename(source: Path, root: Path, file: str) -> None:
    """`rename` would replace a file that appeared a moment ago; `link` refuses to."""
    target = root / file
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        if os.path.lexists(target):
            raise Conflict(tr("already exists, and a move never overwrites"), file) from None
        source.rename(target)  # a file system with no hard links
    else:
        source.unlink()


def _load(path: Path) -> tuple[str, list[Step]]:
    with suppress(UnicodeEncodeError):
        if saved := read_record(path, _StoredChange):
            return saved.label, [FileMove(*row) if len(row) == 2 else _write(*row) for row in saved.steps]
    raise DamagedFile(path)


def _write(file: str, old: str | None, new: str | None) -> FileWrite:
    return FileWrite(file, *(None if text is None else text.encode("latin-1") for text in (old, new)))
