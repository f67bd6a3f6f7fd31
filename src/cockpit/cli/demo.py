"""`demo`."""

import os
import sys
import tempfile
from pathlib import Path

import click

from cockpit.actions.starting import Place, prepare_start
from cockpit.base.errors import Exit
from cockpit.base.messages import LANGUAGES, language, set_language, tr
from cockpit.cli.output import json_option, tell
from cockpit.cli.run import drive
from cockpit.runs.budget import Orders
from cockpit.runs.opening import start_runner
from cockpit.setup.demo import TASK, build_demo, play_the_person

_PAUSE_SECONDS = 0.7


@click.command()
@click.option("--headless", is_flag=True, help="Print the run instead of opening the UI. A script plays the person.")
@click.option("--language", "spoken", type=click.Choice(LANGUAGES), help="The language of the UI.")
@json_option
@click.pass_context
def demo(context: click.Context, headless: bool, spoken: str | None, as_json: bool) -> int:
    """Watch scripted agents go through the real gates, in a scratch project. It needs no agent and no key."""
    headless = headless or as_json or not (sys.stdin.isatty() and sys.stdout.isatty())
    set_language(spoken or language())
    folder = Path(tempfile.mkdtemp(prefix="cockpit-demo-"))
    project = build_demo(folder, pause=0 if headless else _PAUSE_SECONDS, language=language())
    os.chdir(project.root)
    tell(tr("The agents are scripts; the gates are real. The project is in {folder}", folder=project.root))
    _, opened = prepare_start(project, TASK, Place.CHECKOUT, Orders())
    if headless:
        tell(tr("A script plays the person too: it gives the approvals, and accepts one rule."))
        return drive(project, opened, yes=True, as_json=as_json, stand_in=lambda _: play_the_person(project, tell))
    start_runner(project, opened)
    context.obj()
    return Exit.OK
