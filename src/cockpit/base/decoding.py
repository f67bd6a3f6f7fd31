"""The one way to read a user's text file, and to write it back as it was saved."""

import codecs
import stat
from dataclasses import dataclass
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr

MAX_BYTES = 16 * 1024 * 1024

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@dataclass(frozen=True)
class TextFile:
    """Decoded text. `raw` keeps the file's line ends, so `encode(raw)` gives back the same bytes."""

    raw: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def text(self) -> str:
        return self.raw.replace("\r\n", "\n").replace("\r", "\n") if "\r" in self.raw else self.raw

    @property
    def newline(self) -> str:
        return next((end for end in ("\r\n", "\n", "\r") if end in self.raw), "\n")

    def encode(self, raw: str) -> bytes:
        return self.mark + raw.encode(self.encoding)


def decode(data: bytes, name: str, limit: int = MAX_BYTES) -> TextFile:
    """Read UTF-8, UTF-16, UTF-32 or GB18030. `name` is for the error."""
    _check_size(len(data), name, limit)
    marks = _MARKS if data[:1] in b"\x00\xef\xfe\xff" else ()
    mark, marked = next(((mark, encoding) for mark, encoding in marks if data.startswith(mark)), (b"", None))
    body = data[len(mark) :]
    for encoding in [marked] if marked else _guesses(body):
        try:
            raw = body.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in raw:
            return TextFile(raw, encoding, mark)
    raise CockpitError(tr("not text in UTF-8, UTF-16 or GB18030; save it as UTF-8"), name, _first_bad_line(body))


def read_bytes(path: Path, name: str | None = None, limit: int = MAX_BYTES) -> bytes:
    name = name or str(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise CockpitError(tr("not a regular file"), name)
        _check_size(status.st_size, name, limit)
        return path.read_bytes()
    except FileNotFoundError:
        raise CockpitError(tr("no such file"), name) from None
    except OSError as error:
        raise CockpitError(tr("cannot be read: {cause}", cause=error.strerror), name) from None


def read_document(path: Path, name: str | None = None) -> TextFile:
    return decode(read_bytes(path, name), name or str(path))


def _guesses(data: bytes) -> list[str]:
    if b"\0" not in data:
        return ["utf-8", "gb18030"]
    if data.count(0) * 8 < len(data) and data.decode(errors="ignore").encode() == data:
        return ["utf-8"]  # with a stray zero, which is refused; as UTF-16 it would pass for Chinese
    # UTF-16 with no mark: spaces and line ends put their zero on one side.
    return ["utf-16-le" if data[1::2].count(0) >= data[::2].count(0) else "utf-16-be"]


def _check_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise CockpitError(tr("larger than the limit of {limit} MB", limit=limit >> 20), name)


def _first_bad_line(data: bytes) -> int:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start) + 1
    return data.count(b"\n", 0, data.find(b"\0")) + 1
