"""The two things that happen to task files. Each checks before it acts, and has an exact reverse."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from cockpit.base.decoding import read_bytes
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.tasks.task import comparable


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
        """From wherever a crash left it."""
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
    return [
        *map(FileMove, aside, aside.values()),
        *(FileMove(aside.get(old, old), new) for old, new in targets.items()),
    ]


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
