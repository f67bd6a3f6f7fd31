"""A log of each conversation's tool calls in its present turn. The hook before a tool call loads this file.

Times are the file system's own, so that they can be compared with those of the files that a call wrote.
"""

import json
import os
import zlib

from cockpit.project.find_checkout import TURNS_FOLDER

# What a line of the log says.
COMMAND_BEGAN, COMMAND_ENDED, WROTE, DID, WAITS = "began", "ended", "wrote", "did", "waits"
WILL_WRITE = "will write"
"""The person may still refuse it. `WROTE` follows if it ran."""
COMMAND_GOES_ON = "goes on"
"""In place of `COMMAND_ENDED`, for one that was left in the background."""
CHECKING = "checking"
"""The command that began is one of the project's checks."""

Entry = tuple[int, str, str]
"""A time in nanoseconds, one of the words above, and a path or a text."""


def conversation_name(agent: str, session: str) -> str:
    return f"{agent}-{zlib.crc32(session.encode(errors='replace')):08x}"


def command_key(command: str) -> str:
    """It pairs a command's end with its beginning: an agent may report an end only after the next has begun."""
    return f"{zlib.crc32(command.encode(errors='replace')):08x}"


def calls_folder(checkout_dir: str) -> str:
    return os.path.join(checkout_dir, TURNS_FOLDER, "calls")


def tools_heard_mark(agent: str) -> str:
    """A file beside the logs. It exists once the agent's hook before a tool call has fired."""
    return f"heard-{agent}"


def note_tools_heard(checkout_dir: str, agent: str) -> None:
    if os.path.isdir(folder := calls_folder(checkout_dir)):
        os.close(os.open(os.path.join(folder, tools_heard_mark(agent)), os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o666))


def note_call(checkout_dir: str, conversation: str, *said: tuple[str, str]) -> None:
    """Before a conversation's first recorded prompt there is no log, and nothing is written."""
    try:
        log = os.open(os.path.join(calls_folder(checkout_dir), conversation), os.O_WRONLY | os.O_APPEND)
    except FileNotFoundError:
        return
    try:
        os.utime(log)
        now = os.fstat(log).st_ctime_ns
        os.write(log, "".join(json.dumps([now, *each]) + "\n" for each in said).encode())
    finally:
        os.close(log)


def read_calls(checkout_dir: str, conversation: str, last_bytes: int | None = None) -> list[Entry]:
    try:
        with open(os.path.join(calls_folder(checkout_dir), conversation), "rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - last_bytes) if last_bytes else 0)
            lines = log.read().splitlines()
    except FileNotFoundError:
        return []
    return [entry for line in lines if (entry := _entry(line))]


def _entry(line: bytes) -> Entry | None:
    try:
        fields = json.loads(line)
    except ValueError:
        return None
    match fields:
        case [int(at), str(word), str(text)]:
            return at, word, text
    return None
