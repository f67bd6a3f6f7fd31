"""A run's question for a person at a terminal: its Markdown is rendered for the terminal's width."""

import os
import sys
from typing import TYPE_CHECKING, TextIO

from cockpit.cli.output import show
from cockpit.project.paths import Project
from cockpit.runs.model.state import RunState
from cockpit.runs.render.status import question_parts, status_text

if TYPE_CHECKING:
    from rich.text import Text

_WIDEST = 120
_USUAL_WIDTH = 80


def terminal_size(stream: TextIO) -> os.terminal_size:
    """Either number is 0 where the terminal does not tell it."""
    try:
        return os.get_terminal_size(stream.fileno())
    except OSError:
        return os.terminal_size((0, 0))


def rendered(markdown: str, stream: TextIO) -> "list[Text]":
    from cockpit.base.styled_markdown import styled_lines  # here, since a pipe gets the Markdown as it is

    return styled_lines(markdown, min(terminal_size(stream).columns or _USUAL_WIDTH, _WIDEST))


def print_lines(lines: "list[Text]", stream: TextIO) -> None:
    from rich.console import Console

    console = Console(file=stream, highlight=False)
    for line in lines:
        console.print(line, soft_wrap=True, end="\n")


def show_status(project: Project, state: RunState | None, *, in_full: bool = False) -> None:
    """A question that has scrolled out of sight is said again, above the ways to answer it."""
    stream = sys.stdout
    if not (state and state.question and not state.parked and stream.isatty()):
        show(status_text(project, state, in_full=in_full))
        return
    question = question_parts(project, state, in_full=in_full)
    lines, ways = rendered(question.markdown, stream), rendered(question.ways_markdown, stream)
    is_too_tall = 0 < terminal_size(stream).lines <= len(lines) + len(ways) + 1
    print_lines(lines, stream)
    print(file=stream)
    print_lines([*(rendered(question.heading, stream) if is_too_tall else ()), *ways], stream)
