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
from cockpit.cli.question_display import print_lines, rendered, terminal_size
from cockpit.project.paths import Project
from cockpit.runs.journal import Journal
from cockpit.runs.render.question_text import agents_and_commands
from cockpit.runs.render.status import QuestionParts, question_parts

_POLL_SECONDS = 0.2
_LEAVE = "q"
_DETAILS = re.compile(r"(cockpit +)?(status +--)?details")
_LEAST_PAGE = 5


class _Pages:
    """Shows a question from its top, a screenful at a time. It can be answered on any page."""

    def __init__(self, question: QuestionParts) -> None:
        advice = tr("Type one of these here without `cockpit`, or `q` to leave the run waiting.")
        self._unread = rendered(f"{question.markdown}\n\n{question.ways_markdown}\n{advice}", sys.stderr)

    def show_next(self) -> None:
        rows = terminal_size(sys.stderr).lines
        count = len(self._unread) if not rows or len(self._unread) < rows else max(_LEAST_PAGE, rows - 3)
        print_lines(self._unread[:count], sys.stderr)
        self._unread = self._unread[count:]
        if self._unread:
            tell(tr("… {count} more lines. Enter shows them; `q` leaves.", count=len(self._unread)))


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
    pages = _Pages(question_parts(project, journal.state))
    tell("")
    pages.show_next()
    line: str | None = ""
    while not journal.refresh():
        if interrupted.is_set() or line == _LEAVE:
            with suppress(OSError):
                tell("")  # Ctrl-C and Ctrl-D leave the cursor on the prompt's line
            return False
        line = _next_line(prompts=line is not None)
        if line == "":
            pages.show_next()
        elif line and _DETAILS.fullmatch(line):
            print_lines(rendered(agents_and_commands(project, journal.state), sys.stderr), sys.stderr)
        elif line and line != _LEAVE:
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
