"""A run at a terminal puts its question there, and takes the answer from there or from anywhere else."""

import os
import re
import select
import shlex
import sys
import termios
from contextlib import suppress
from threading import Event

import click

from cockpit.actions.table import ACTIONS
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.cli import decisions
from cockpit.cli.output import tell
from cockpit.project.paths import Project
from cockpit.runs.journal import Journal
from cockpit.runs.render.status import question_text

_POLL_SECONDS = 0.2
_LEAVE = "q"


def _is_in_foreground() -> bool:
    """A background job that touches its terminal is suspended, and would hold the run lock all the while."""
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return True  # not its controlling terminal, so there is no job control


def wait_at_terminal(project: Project, journal: Journal, interrupted: Event) -> bool:
    """True once the journal has moved; False if the person leaves the run waiting."""
    if not _is_in_foreground():
        return False
    with suppress(termios.error):  # the pane was closed
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # else a second `approve` would approve what nobody has seen
    tell(f"\n{question_text(project, journal.state)}\n")
    tell(tr("Type one of these here without `cockpit`, or `q` to leave the run waiting."))
    line: str | None = ""
    while not journal.refresh():
        if interrupted.is_set() or line == _LEAVE:
            with suppress(OSError):
                tell("")  # Ctrl-C and Ctrl-D leave the cursor on the prompt's line
            return False
        line = _next_line(prompts=line is not None)
        if line and line != _LEAVE:
            _run_decision(line.removeprefix("cockpit "))
    return True


def _next_line(*, prompts: bool) -> str | None:
    """None while nothing has been typed."""
    try:
        if prompts:
            print("> ", end="", file=sys.stderr, flush=True)
        if not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            return None
        line = sys.stdin.buffer.readline()
    except OSError:
        return _LEAVE  # the pane was closed
    # A terminal's backspace can cut a Chinese character in two.
    return line.decode(errors="ignore").strip() if line else _LEAVE


def _run_decision(line: str) -> None:
    word, _, rest = line.partition(" ")
    if word not in ACTIONS or ACTIONS[word].cli != "decisions":
        tell(tr("That is none of the decisions above."))
        return
    command: click.Command = getattr(decisions, word)
    try:
        command.main(_arguments(command, rest.strip()), word, standalone_mode=False)
    except click.ClickException as error:
        tell(error.format_message())
    except (CockpitError, ValueError) as error:
        tell(str(error))


def _arguments(command: click.Command, typed: str) -> list[str]:
    """As a shell would split them, but prose needs no quotes: `reject -m it's too slow --redesign`."""
    if command in (decisions.answer, decisions.note):
        return ["--", _unquoted(typed)]
    with suppress(ValueError, click.UsageError):
        words = shlex.split(typed)
        context = click.Context(command, help_option_names=[])
        command.parse_args(context, list(words))
        if not context.params.get("more"):  # `reject` takes further words for the ids of findings
            return words
    options = "|".join(name for param in command.params for name in param.opts if name.startswith("--"))
    prose = rf"(?<!\S)(-m|--message)\s+(.+?)(?=\s+(?:{options})\b|$)"
    return shlex.split(re.sub(prose, lambda found: f"{found[1]} {shlex.quote(_unquoted(found[2]))}", typed, count=1))


def _unquoted(prose: str) -> str:
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", prose)
    return quoted[2] if quoted else prose
