"""`cockpit check` and `cockpit events`."""

import os
import re
import select
import shlex
import signal
import subprocess
import termios
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import get_args

import click

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line, printable
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.project.paths import Project
from cockpit.rules.event_log import EventKind, read_events, record_event

_KEPT_BYTES = 4000
_CHUNK = 1 << 16
_LAST_READS = 32
# It could not start, or someone ended it.
_NOT_JUDGED = (126, 127, *(128 + number for number in (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGTERM)))


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--tag", "kind", help="The kind of check, which a rule's tag can name. The default is the program.")
@click.argument("command", nargs=-1, required=True)
def check(kind: str | None, command: tuple[str, ...]) -> int:
    """Run COMMAND with its own input, output and exit code, and record the result as an event.

    \b
    cockpit check -- pytest -q
    cockpit check -- sh -c 'make lint && make test'
    """
    started = time.monotonic()
    project = Project.find()
    exit_code, output = _run(command)
    result = "passed" if exit_code == 0 else "unavailable" if exit_code in _NOT_JUDGED else "failed"
    failure = printable(output).strip() if result == "failed" else ""
    payload = {
        "kind": kind or Path(command[0]).name,
        "result": result,
        "failure": failure,
        "files": _files_named(project, failure),
        "command": shlex.join(command),
        "passed": exit_code == 0,
        "exit_code": exit_code,
        "seconds": round(time.monotonic() - started, 3),
    }
    try:
        record_event(project, "", "check", payload)
    except OSError as error:
        tell(tr("cockpit: the result was not recorded: {cause}", cause=error))
    return exit_code


def _files_named(project: Project, output: str) -> list[str]:
    files = []
    for name in dict.fromkeys(re.findall(r"[\w./-]+\.\w+", output)):
        with suppress(CockpitError, OSError):
            files += [project.relative(Path(name))] if Path(name).is_file() else []
    return [path for path in files if not re.search(r"(?:^|/)(?:\.venv|node_modules|site-packages)/", path)]


def _run(command: tuple[str, ...]) -> tuple[int, str]:
    """The exit code, as a shell gives it, and the end of the output."""
    relay = Relay()
    try:
        child = subprocess.Popen(command, stdout=relay.stdout, stderr=relay.stderr, close_fds=False)
    except OSError as error:
        tell(f"cockpit: {command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126, ""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: child.send_signal(number))
    for number in (signal.SIGINT, signal.SIGQUIT):  # the terminal sends these to the command itself
        signal.signal(number, signal.SIG_IGN)
    output, code = relay.pump(child), child.wait()
    return code if code >= 0 else 128 - code, output


class Relay:
    """Passes a command's output on as it comes, and keeps its end. A command that had a terminal still has one."""

    def __init__(self) -> None:
        self._tail = b""
        self._targets: dict[int, int] = {}
        self.stdout = self._open(1)
        # One channel for both keeps their order.
        self.stderr = self.stdout if os.path.sameopenfile(1, 2) else self._open(2)

    def pump(self, child: "subprocess.Popen[bytes]") -> str:
        """Relay until the child ends, and give the end of its output. Its background processes are not waited for."""
        for end in {self.stdout, self.stderr}:
            os.close(end)
        while self._targets and child.poll() is None:
            self._pass_on(0.1)
        for _ in range(_LAST_READS):
            self._pass_on(0)
        # Half a line may hold half a secret, which no mask would know.
        whole = self._tail if len(self._tail) < _KEPT_BYTES else self._tail.partition(b"\n")[2]
        return whole.decode(errors="replace")

    def _open(self, target: int) -> int:
        source, end = os.openpty() if os.isatty(target) else os.pipe()
        if os.isatty(target):
            modes = termios.tcgetattr(end)
            modes[1] &= ~termios.OPOST  # the real terminal does that
            termios.tcsetattr(end, termios.TCSANOW, modes)
            termios.tcsetwinsize(end, termios.tcgetwinsize(target))
        self._targets[source] = target
        return end

    def _pass_on(self, seconds: float) -> None:
        for source in select.select(list(self._targets), [], [], seconds)[0]:
            with suppress(OSError):  # the command closed its terminal, or the reader has gone
                if chunk := os.read(source, _CHUNK):
                    self._tail = (self._tail + chunk)[-_KEPT_BYTES:]
                    while chunk:
                        select.select([], [self._targets[source]], [])
                        chunk = chunk[os.write(self._targets[source], chunk) :]
                    continue
            os.close(source)
            del self._targets[source]


@click.command()
@click.option("--event", "kind", type=click.Choice(get_args(EventKind)), help="Only this kind of event.")
@click.option("--session", metavar="ID", help="Only this session's events.")
@click.option("--last", type=click.IntRange(min=1), metavar="N", help="Only the last N.")
@json_option
def events(kind: str | None, session: str | None, last: int | None, as_json: bool) -> None:
    """Print what was asked, written, checked and corrected in this project, oldest first.

    \b
    cockpit events --last 20
    cockpit events --event check --json
    """
    recorded = read_events(Project.find())
    fitting = (e for e in recorded if kind in (None, e.get("event")) and session in (None, e.get("session_id")))
    wanted = deque(fitting, last)
    if as_json:
        show_json({"events": list(wanted)})
    elif wanted:
        for event in wanted:
            payload = one_line(_in_words(event.get("payload")))
            show(f"{event.get('ts')}  {event.get('event')!s:10}  {event.get('session_id') or '-'}  {payload}")
    else:
        tell(tr("No events to show."))


def _in_words(value: object) -> str:
    """Each field by the name that `--json` gives it. Empty ones are left out."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {words}" for key, each in value.items() if (words := _in_words(each)))
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if isinstance(value, bool):
        return tr("yes") if value else tr("no")
    return "" if value is None else str(value)
