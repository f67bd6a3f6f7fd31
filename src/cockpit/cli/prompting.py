"""A run at a terminal puts its question there, and takes the answer from there or from anywhere else."""

import select
import shlex
import sys
from threading import Event

import click

from cockpit.cli import decisions
from cockpit.cli.output import tell
from cockpit.errors import CockpitError
from cockpit.pipeline.journal import Journal
from cockpit.pipeline.questions import ANSWERS
from cockpit.pipeline.status import question_text
from cockpit.text.messages import tr
from cockpit.workspace.project import Project

_POLL_SECONDS = 0.2


def wait_at_terminal(project: Project, journal: Journal, interrupted: Event) -> bool:
    """True once the journal has moved; False if the person leaves the run waiting."""
    tell(f"\n{question_text(project, journal.state)}\n")
    tell(tr("Type one of these here without `cockpit`, or `q` to leave the run waiting."))
    while not journal.refresh():
        if interrupted.is_set():
            return False
        if select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            try:
                line = sys.stdin.readline()
            except OSError:
                return False  # the pane was closed
            if not line or line.strip() == "q":
                return False
            _obey(line.strip().removeprefix("cockpit "))
    return True


def _obey(line: str) -> None:
    word, _, rest = line.partition(" ")
    if word not in {"abort", "amend", "note", *(name for names in ANSWERS.values() for name in names)}:
        tell(tr("That is none of the decisions above."))
        return
    command: click.Command = getattr(decisions, word)
    try:
        command.main([rest] if word in ("answer", "note") else shlex.split(rest), word, standalone_mode=False)
    except (CockpitError, click.ClickException, ValueError) as error:
        tell(str(error))
