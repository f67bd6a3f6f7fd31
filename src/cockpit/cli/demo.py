"""`demo`."""

import os
import sys
import tempfile
from pathlib import Path

import click

from cockpit.base.errors import Exit
from cockpit.base.messages import LANGUAGES, language, set_language, tr
from cockpit.cli.output import json_option, tell
from cockpit.cli.run import drive
from cockpit.setup.demo import build_demo, demo_opening, play_the_person, play_the_turns
from cockpit.setup.demo_agent import DemoAgent

_PAUSE_SECONDS = 0.4


@click.command()
@click.option("--headless", is_flag=True, help="Print the run instead of opening the UI. A script plays the person.")
@click.option("--language", "spoken", type=click.Choice(LANGUAGES), help="The language of the UI.")
@click.option("--pause", type=click.FloatRange(0, 60), default=_PAUSE_SECONDS, hidden=True)
@json_option
@click.pass_context
def demo(context: click.Context, headless: bool, spoken: str | None, pause: float, as_json: bool) -> int:
    """Watch scripted agents go through the real gates, in a scratch project. It needs no agent and no key."""
    headless = headless or as_json or not (sys.stdin.isatty() and sys.stdout.isatty())
    set_language(spoken or language())
    folder = Path(tempfile.mkdtemp(prefix="cockpit-demo-"))
    pause = 0 if headless else pause
    project = build_demo(folder, pause=pause, language=language())
    os.chdir(project.root)
    tell(tr("The agents are scripts; the gates are real. The project is in {folder}", folder=project.root))
    agent = DemoAgent(project, pause)
    if headless:
        tell(tr("A script plays the person too: it gives the approvals, and accepts one rule."))
        play_the_turns(agent, tell)
        opened = demo_opening(project)
        return drive(project, opened, yes=True, as_json=as_json, stand_in=lambda _: play_the_person(project, tell))
    context.obj(agent)
    return Exit.OK
