"""Take in a stream of any size in bounded memory."""

from collections.abc import Callable


class Tail:
    """The last `limit` bytes of a stream."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._bytes = bytearray()

    def feed(self, chunk: bytes) -> None:
        self._bytes += chunk
        del self._bytes[: -self._limit]

    @property
    def text(self) -> str:
        return self._bytes.decode(errors="replace")


class Lines:
    """Hands on whole lines, as many at a time as have come. A line is cut after `limit` bytes.

    It splits on the newline byte alone: agents print a raw U+2028 inside their JSON.
    """

    def __init__(self, limit: int, on_lines: Callable[[str], None]) -> None:
        self._limit = limit
        self._on_lines = on_lines
        self._open_line = bytearray()

    def feed(self, chunk: bytes) -> None:
        first, newline, rest = chunk.partition(b"\n")
        self._open_line += first[: self._limit - len(self._open_line)]
        if newline:
            whole, newline, unfinished = rest.rpartition(b"\n")
            self._open_line += newline + whole
            self.flush()
            self._open_line += unfinished[: self._limit]

    def flush(self) -> None:
        text, self._open_line = self._open_line.decode(errors="replace"), bytearray()
        if text:
            self._on_lines(text)
