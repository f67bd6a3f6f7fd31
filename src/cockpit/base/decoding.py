"""The one place where bytes of an unknown encoding become text, and go back as they were saved."""

import math
import re
import stat
from collections.abc import Sequence
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable
from cockpit.base.plain import Frozen

MAX_BYTES = 16 * 1024 * 1024

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "cp1252"]
# Almost any bytes are valid UTF-16, so without a byte order mark it is offered only for data that is rich in zeros.
_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_CHINESE_WORD = re.compile(rb"[\x81-\xfe]{4}")  # two characters; a Western word hardly has four such letters in a row


class TextFile(Frozen):
    """Decoded text. `raw` keeps the file's line ends, so `encode(raw)` gives back the same bytes."""

    raw: str
    encoding: str = "utf_8"
    mark: bytes = b""
    name: str | None = None

    @property
    def text(self) -> str:
        return self.raw.replace("\r\n", "\n").replace("\r", "\n") if "\r" in self.raw else self.raw

    @property
    def newline(self) -> str:
        return next((end for end in ("\r\n", "\n", "\r") if end in self.raw), "\n")

    def encode(self, raw: str) -> bytes:
        try:
            return self.mark + raw.encode(self.encoding)
        except UnicodeEncodeError as error:
            message = translatable("its encoding, {encoding}, cannot hold {char}; save it as UTF-8")
            raise CockpitError(tr(message, encoding=self.encoding, char=repr(raw[error.start])), self.name) from None


def decode(data: bytes, name: str, limit: int = MAX_BYTES) -> TextFile:
    """A document in UTF-8, UTF-16, UTF-32, GB18030 or Windows-1252. `name` is for the error that refuses all else."""
    _check_size(len(data), name, limit)
    document = _detect(data, name)
    if document is None or "\0" in document.raw:
        raise CockpitError(tr("not text in UTF-8, UTF-16 or GB18030; save it as UTF-8"), name, _first_bad_line(data))
    return document


def decode_together(documents: Sequence[bytes]) -> list[TextFile] | None:
    """Many small documents with one call of the library, if it finds them all to be plain UTF-8. Else `decode` each."""
    whole = _detect(b"\n".join(documents), None) if sum(map(len, documents)) <= MAX_BYTES else None
    if not whole or whole.encoding != "utf_8" or whole.mark or "\0" in whole.raw or "\ufeff" in whole.raw:
        return None
    return [TextFile(data.decode(whole.encoding), whole.encoding) for data in documents]


def shown_text(data: bytes) -> str:
    """For what is only shown or searched, and so is never refused. Binary data gives a text with `\\0` in it."""
    document = _detect(data, None, "latin_1")
    assert document  # every byte is a character of Latin-1
    return document.raw


def source_text(data: bytes) -> str | None:
    """A file of the project, with its own line ends. None if it is binary or huge."""
    return None if len(data) > MAX_BYTES or "\0" in (text := shown_text(data)) else text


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


def may_hold(data: bytes, word: str) -> bool:
    """False if the ASCII `word` is not in the document, whatever its encoding. Then it need not be decoded."""
    return word.encode() in data.replace(b"\0", b"")


def texts_to_search(data: bytes) -> set[str]:
    """For finding secrets. A shell's `>>` can leave two encodings in a file; its ASCII alone shows both parts."""
    return {shown_text(data), data.translate(None, bytes([0, *range(128, 256)])).decode("ascii")}


def _detect(data: bytes, name: str | None, *more_encodings: str) -> TextFile | None:
    from charset_normalizer import from_bytes  # here, so that a command that reads no document does not load it

    offered = [*(_WIDE_ENCODINGS if 16 * data.count(0) > len(data) else _ENCODINGS), *more_encodings]
    # With no threshold it lists every encoding that fits. A `coding:` line in the text may be out of date.
    matches = from_bytes(data, cp_isolation=offered, threshold=math.inf, preemptive_behaviour=False)
    # It ranks by likeness to prose, and would misread UTF-8 that is rich in symbols, or English with a Chinese word.
    preferred = ("utf_8", "gb18030") if _CHINESE_WORD.search(data) else ("utf_8",)
    match = min(matches, key=lambda each: [name not in each.could_be_from_charset for name in preferred], default=None)
    if match is None:
        return None
    encoding = match.encoding
    if encoding in ("utf_16", "utf_32"):  # the match does not tell the byte order, which writing back needs
        encoding += "_le" if data[0] == 0xFF else "_be"
    mark = "\ufeff".encode(encoding) if match.bom else b""
    return TextFile(data[len(mark) :].decode(encoding), encoding, mark, name)


def _check_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise CockpitError(tr("larger than the limit of {limit} MB", limit=limit >> 20), name)


def _first_bad_line(data: bytes) -> int:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start) + 1
    return data.count(b"\n", 0, data.find(b"\0")) + 1
