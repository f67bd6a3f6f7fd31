"""Open the agent beside cockpit, find its pane, and paste into it."""

import json
import os
import re
import shutil
import subprocess
import sys
import termios
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cockpit.agents import pane_start
from cockpit.agents.adapters import all_adapters
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import printable
from cockpit.base.records import digest
from cockpit.project.paths import Project

_MARK = "@cockpit-agent"
"""A pane option: the command that `split` started there."""

_SHELL = r"-?(?:(?:ba|z|da|k|c|tc|fi|a)?sh|nu|pwsh)"
_INTERPRETER = rf"node\d*|bun|deno|[pP]ython[\d.]*|{_SHELL}"
_FIELDS = ("pane_id", "pane_pid", "pane_tty", "window_id", "pane_dead", "pane_input_off", _MARK)
_WIDTH = 60
_SECONDS = 10


@dataclass(frozen=True)
class AgentPane:
    id: str
    agent: str
    process: psutil.Process
    tty: str


def agent_panes(project: Project) -> list[AgentPane]:
    """Where an agent of this project is in the foreground now. If cockpit's own window has any, only those."""
    if not os.environ.get("TMUX") or not shutil.which("tmux"):
        return []
    try:
        listed = _tmux("list-panes", "-a", "-F", " ".join(f"#{{{name}}}" for name in _FIELDS))
    except CockpitError:
        return []
    rows = {row[0]: row for line in listed.split("\n") if len(row := line.split(" ", 6)) == len(_FIELDS)}
    own = rows.pop(os.environ.get("TMUX_PANE", ""), None)
    found = [
        (AgentPane(pane, *agent, tty), own is not None and window == own[3])
        for pane, pid, tty, window, dead, input_off, mark in rows.values()
        if "1" not in (dead, input_off) and (agent := _agent_in(project, int(pid), mark))
    ]
    return [pane for pane, is_near in found if is_near] or [pane for pane, _ in found]


def paste(project: Project, pane: AgentPane, text: str) -> bool:
    """False if the agent has left the pane. Nothing is submitted: there is no carriage return, and no last line end."""
    text, buffer = printable(text).strip(), f"cockpit-{os.urandom(4).hex()}"
    if not text:
        return False
    try:
        _tmux("load-buffer", "-b", buffer, "-", stdin=" ".join(text.split("\n")) if _reads_lines(pane.tty) else text)
        if pane in agent_panes(project):
            _tmux("paste-buffer", "-p", "-r", "-b", buffer, "-t", pane.id)
            return True
    except (CockpitError, OSError, termios.error):
        return False
    finally:
        with suppress(CockpitError):
            _tmux("delete-buffer", "-b", buffer)
    return False


def split_here(project: Project, agent: list[str], env: dict[str, str]) -> None:
    """Inside tmux: the agent goes to the left of this pane, unless one is there."""
    own = os.environ.get("TMUX_PANE") or _tmux("display-message", "-p", "#{pane_id}")
    near = _tmux("list-panes", "-t", own, "-F", "#{pane_id}").split()
    if not any(pane.id in near for pane in agent_panes(project)):
        _open_agent(project, own, agent, env)


def split_session(project: Project, cockpit: list[str], agent: list[str], env: dict[str, str]) -> str:
    """Outside tmux: the name of the project's session, made if it is not there."""
    name = f"cockpit-{re.sub(r'[^A-Za-z0-9]+', '-', project.root.name).strip('-')}-{digest(str(project.root))[:4]}"
    with suppress(CockpitError):
        _tmux("has-session", "-t", f"={name}")
        return name
    columns, lines = map(str, shutil.get_terminal_size((160, 40)))
    size = ("-x", columns, "-y", lines)
    own = _start_pane(project, ["new-session", "-d", "-s", name, *size], cockpit, {})
    _open_agent(project, own, agent, env)
    return name


def _open_agent(project: Project, own: str, agent: list[str], env: dict[str, str]) -> None:
    width = int(_tmux("display-message", "-p", "-t", own, "#{pane_width}"))
    size = str(max(width - _WIDTH - 1, width // 2))
    pane = _start_pane(project, ["split-window", "-h", "-b", "-l", size, "-t", own], agent, env)
    with suppress(CockpitError):  # it has ended already
        _tmux("set-option", "-p", "-t", pane, _MARK, json.dumps(agent))


def _start_pane(project: Project, opening: list[str], command: list[str], env: dict[str, str]) -> str:
    """The pane's id. It gets this process's variables and `env`, and closes with the command: no shell is involved."""
    buffer, folder = f"cockpit-{os.urandom(4).hex()}", str(project.root).replace("#", "##")
    tmux = os.path.abspath(shutil.which("tmux") or "tmux")  # noqa: PTH100  (a link may lead to another program's name)
    starter = [sys.executable, "-I", "-S", pane_start.__file__, tmux, buffer, *command]
    opening = [*opening, "-P", "-F", "#{pane_id}", "-c", folder, "--", *starter]
    # In one call, since a server with no session ends when its client does.
    loading = ("start-server", ";", "load-buffer", "-b", buffer, "-", ";")
    try:
        return _tmux(*opening, first=loading, stdin=json.dumps({**os.environ, **env}))
    except CockpitError:
        with suppress(CockpitError):
            _tmux("delete-buffer", "-b", buffer)
        raise


def _agent_in(project: Project, pid: int, mark: str) -> tuple[str, psutil.Process] | None:
    """An agent that is suspended, or has ended and left its shell, is not in the terminal's foreground group."""
    with suppress(psutil.Error, OSError, ValueError):
        first, group, started = psutil.Process(pid), _foreground_group(pid), json.loads(mark or "[]")
        for process in (first, *first.children(recursive=True)):
            with suppress(psutil.Error, OSError):
                name = _agent_name(process.cmdline(), started) if os.getpgid(process.pid) == group else None
                if name and process.status() != psutil.STATUS_STOPPED and Project.find(Path(process.cwd())) == project:
                    return name, process
    return None


def _foreground_group(pid: int) -> int:
    if (stat := Path(f"/proc/{pid}/stat")).exists():
        return int(stat.read_bytes().rpartition(b")")[2].split()[5])
    return int(subprocess.run(["ps", "-o", "tpgid=", "-p", str(pid)], capture_output=True).stdout)


def _agent_name(command: list[str], started: list[str]) -> str | None:
    """A known program, or the one that `split` started; for a script, its interpreter is passed over."""
    names = [Path(word).name.removesuffix(".js").removesuffix(".mjs").removesuffix(".exe") for word in command]
    if names and re.fullmatch(_INTERPRETER, names[0]):
        operands = [name for name, word in zip(names, command, strict=True) if word[:1] != "-"][1:]
        names = [] if "-c" in command[:3] else operands
    if not names:
        return None
    is_started = started and (command[1:] == started[1:] or names[0] == Path(started[0]).name)
    known = {name for each in all_adapters().values() for name in (each.program, *each.process_names) if name}
    return names[0] if names[0] in known or (is_started and names[0] in {Path(w).name for w in started}) else None


def _reads_lines(tty: str) -> bool:
    """Such a program would take each line of a paste as entered."""
    descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        return bool(termios.tcgetattr(descriptor)[3] & termios.ICANON)
    finally:
        os.close(descriptor)


def _tmux(*arguments: str, first: tuple[str, ...] = (), stdin: str = "") -> str:
    # tmux takes an argument's last semicolon for the end of a command.
    command = ["tmux", "-u", *first, *(re.sub(r";\Z", r"\\;", each) for each in arguments)]
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise CockpitError(tr("tmux does not answer")) from None
    if done.returncode:
        raise CockpitError(f"tmux: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace").rstrip("\n")
