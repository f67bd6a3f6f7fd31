"""A file's bytes with some of its changed lines taken back. Every other byte stays as it is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cockpit.base.decoding import decode
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.git.gateway import LINK, SUBMODULE
from cockpit.review.diffs import FileDiff, Line

_UTF8_MARK = b"\xef\xbb\xbf"


class Selection(NamedTuple):
    file: FileDiff
    lines: frozenset[Line] = frozenset()
    """Changed ones. With none, the whole file is meant, with its name and its mode."""

    @property
    def is_whole(self) -> bool:
        file = self.file
        if not self.lines or any(side and side.mode in (LINK, SUBMODULE) for side in (file.old, file.new)):
            return True
        return not (file.old and file.new) and len(self.lines) == sum(file.counts)

    @property
    def paths(self) -> list[str]:
        sides = (self.file.old, self.file.new)
        return list(dict.fromkeys(side.path for side in sides if side)) if self.is_whole else [self.file.path]

    @property
    def place(self) -> str:
        if self.is_whole:
            return self.file.path
        numbers = [line.new for line in self.lines if line.sign == "+"] or [min(line.new for line in self.lines)]
        first, last = min(numbers), max(numbers)
        return f"{self.file.path}:{first}" + (f"-{last}" if last > first else "")


class _Lines(NamedTuple):
    """A file's lines with their ends, each as the bytes of its own encoding."""

    mark: bytes
    lines: list[bytes]
    encoding: str
    """`ascii` for any in which a line feed is one byte."""

    def ending_near(self, number: int) -> bytes:
        crlf, lf = ("\r\n".encode(self.encoding), "\n".encode(self.encoding))
        ended = [line for line in self.lines[max(0, number - 2) : number] if line.endswith(lf)]
        return crlf if ended and ended[-1].endswith(crlf) else lf


def in_short(places: Sequence[str]) -> str:
    """Short enough for a commit's subject."""
    return one_line(places[0]) + (f" (+{len(places) - 1})" if places[1:] else "")


def without_lines(selection: Selection, old: bytes, new: bytes) -> bytes:
    """`new`, without the selected added lines and with the selected removed ones of `old`."""
    before, after = _split(old, selection.file.path), _split(new, selection.file.path)
    if old and new and before.encoding != after.encoding:
        raise _other_encoding()
    shape = after if new else before
    kept: list[tuple[bytes, bool]] = []
    position = 0
    for hunk in selection.file.hunks:
        for removed, added in hunk.pairs:
            if added and added.new > position + 1:
                kept += [(line, False) for line in after.lines[position : added.new - 1]]
                position = added.new - 1
            if removed and removed in selection.lines:
                kept += [(line, False) for line in after.lines[position : removed.new - 1]]
                position = max(position, removed.new - 1)
                kept.append((before.lines[removed.old - 1], True))
            if added:
                kept += [] if added in selection.lines else [(after.lines[added.new - 1], False)]
                position = added.new
    kept += [(line, False) for line in after.lines[position:]]
    if shape.encoding == "ascii":
        _require_one_encoding(*(b"".join(line for line, is_old in kept if is_old is side) for side in (True, False)))
    lines, line_feed = [line for line, _ in kept], "\n".encode(shape.encoding)
    ended = [line if line.endswith(line_feed) else line + shape.ending_near(len(shape.lines)) for line in lines[:-1]]
    is_first_back = any(line.sign == "-" and line.old == 1 for line in selection.lines)
    return (before.mark if is_first_back else shape.mark) + b"".join([*ended, *lines[-1:]])


def has_same_lines(one: bytes, other: bytes, name: str) -> bool:
    """Whatever their line ends, and whether they are stored in UTF-8 or a wide encoding."""

    def bare(data: bytes) -> list[bytes]:
        split = _split(data, name)
        lines = split.lines if split.encoding == "ascii" else [x.decode(split.encoding).encode() for x in split.lines]
        return [line.rstrip(b"\r\n") for line in lines]

    return one == other or bare(one) == bare(other)


def _split(data: bytes, name: str) -> _Lines:
    """At line feeds alone, as the diff counts lines."""
    if b"\0" in data or data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        with suppress(CockpitError):
            text = decode(data, name)
            return _Lines(text.mark, _ended(text.raw.split("\n"), text.encoding), text.encoding)
    mark = _UTF8_MARK if data.startswith(_UTF8_MARK) else b""
    return _Lines(mark, _ended(data[len(mark) :].decode("latin_1").split("\n"), "latin_1"), "ascii")


def _ended(pieces: list[str], encoding: str) -> list[bytes]:
    return [line.encode(encoding) for line in (*(f"{piece}\n" for piece in pieces[:-1]), pieces[-1]) if line]


def _require_one_encoding(*parts: bytes) -> None:
    telling = [part for part in parts if not part.isascii()]
    if len({part.decode(errors="ignore").encode() == part for part in telling}) > 1:
        raise _other_encoding()


def _other_encoding() -> CockpitError:
    return CockpitError(tr("the file's encoding has changed too, so only all of it can be discarded"))
