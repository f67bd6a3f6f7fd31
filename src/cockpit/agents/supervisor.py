"""The supervisor of every agent, check and hook: bounded in time, and nothing it started outlives it."""

import os
import selectors
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cockpit.agents.process_tree import ProcessTree, launch_environment
from cockpit.project.paths import Project

Sink = Callable[[bytes], None]
Ending = Literal["exited", "timeout", "stopped"]

_POLL_SECONDS = 0.1
_CHUNK = 1 << 16
_LAST_READS = 32
"""Enough to empty the largest pipe, however slow the reader. A writer that got away cannot keep it going."""


@dataclass(frozen=True)
class Finished:
    ending: Ending
    exit_code: int
    seconds: float


def never() -> bool:
    return False


def supervise(
    argv: Sequence[str],
    *,
    project: Project,
    cwd: Path,
    timeout: float,
    on_stdout: Sink,
    on_stderr: Sink | None = None,
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    should_stop: Callable[[], bool] = never,
    start: Callable[..., subprocess.Popen[bytes]] = subprocess.Popen,
) -> Finished:
    """Run `argv` to its end, handing over its output in chunks. Raises OSError if it cannot start.

    `env` is laid over this process's environment, and None in it takes a variable away.
    Without `on_stderr`, both streams go to `on_stdout`.
    """
    process_tree, started = ProcessTree(), time.monotonic()
    variables = {**launch_environment(project), "PWD": str(cwd), **(env or {}), process_tree.mark: "1"}
    # A file, not a pipe: a child that never reads its input cannot block us, and one that does sees its end.
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        child = start(
            argv,
            cwd=cwd,
            env={name: value for name, value in variables.items() if value is not None},
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if on_stderr else subprocess.STDOUT,
            start_new_session=True,
        )
    with child, selectors.DefaultSelector() as pipes:
        try:
            for pipe, sink in ((child.stdout, on_stdout), (child.stderr, on_stderr)):
                if pipe:
                    pipes.register(pipe, selectors.EVENT_READ, sink)
            process_tree.adopt(child.pid, [key.fd for key in pipes.get_map().values()])
            ending = _wait_for_end(child, pipes, process_tree, started + timeout, should_stop)
        finally:
            process_tree.end()
        for _ in range(_LAST_READS):
            if not _read_pipes(pipes, 0):
                break
    return Finished(ending, child.returncode, time.monotonic() - started)


def _wait_for_end(
    child: "subprocess.Popen[bytes]",
    pipes: selectors.BaseSelector,
    process_tree: ProcessTree,
    deadline: float,
    should_stop: Callable[[], bool],
) -> Ending:
    """Wait for the child itself, not for its pipes, which a background job may hold open for ever."""
    while child.poll() is None:
        if should_stop():
            return "stopped"
        if time.monotonic() > deadline:
            return "timeout"
        process_tree.watch()
        if pipes.get_map():
            _read_pipes(pipes, _POLL_SECONDS)
        else:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)
    return "exited"


def _read_pipes(pipes: selectors.BaseSelector, wait: float) -> bool:
    ready = pipes.select(wait)
    for key, _ in ready:
        if chunk := os.read(key.fd, _CHUNK):
            key.data(chunk)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready)
