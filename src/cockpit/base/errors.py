"""The error that a person can act on, and the exit codes."""

from enum import IntEnum
from os import PathLike


class Exit(IntEnum):
    OK = 0
    REJECTED = 1
    BAD_INPUT = 2
    WAITING = 3
    INTERRUPTED = 130


class CockpitError(Exception):
    """Bad input or an impossible request. Shown as one message, never as a traceback."""

    def __init__(self, message: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        self.message = message
        self.file = None if file is None else str(file)
        self.line = line
        place = ":".join(str(part) for part in (self.file, line) if part)
        super().__init__(f"{place}: {message}" if place else message)


class Stopped(Exception):
    """The person asked for the current work to stop."""
