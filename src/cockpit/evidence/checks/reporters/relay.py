"""Run a program, and pass on its output line by line."""

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread
from typing import IO


def relay(command: list[str], shown: Callable[[str], str]) -> int:
    """`shown` is given each line of both streams, and says what to print in its place. The result is the exit code."""
    # One pipe keeps the order of the lines, where both streams end in the same place anyway.
    is_one = os.path.sameopenfile(1, 2)
    errors = subprocess.STDOUT if is_one else subprocess.PIPE
    child, lock = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, close_fds=False), Lock()

    def copy(source: IO[bytes], target: int) -> None:
        for line in source:
            with lock:
                data = shown(line.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            with suppress(BrokenPipeError):
                while data:
                    data = data[os.write(target, data) :]

    streams = [(child.stdout, 1)] if is_one else [(child.stdout, 1), (child.stderr, 2)]
    threads = [Thread(target=copy, args=each, daemon=True) for each in streams]
    for thread in threads:
        thread.start()
    code = child.wait()
    for thread in threads:
        thread.join(5)  # a server that a test left running may hold the pipe open
    return code
