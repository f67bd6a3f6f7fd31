"""`run`, `status` and `context`."""

import signal
import sys
from threading import Event

import click

from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.cli.prompting import wait_at_terminal
from cockpit.errors import CockpitError, Exit
from cockpit.pipeline import runner
from cockpit.pipeline.beside import context_text
from cockpit.pipeline.decisions import require_person
from cockpit.pipeline.detach import start_runner
from cockpit.pipeline.entries import Entry, Opened
from cockpit.pipeline.opening import opening_for, require_commit
from cockpit.pipeline.papers.narration import narrate
from cockpit.pipeline.papers.preview import BRIEFED, brief_for
from cockpit.pipeline.runs import current_run, require_run
from cockpit.pipeline.stages import Flow, Stage
from cockpit.pipeline.state import RunState
from cockpit.pipeline.status import status_json, status_text
from cockpit.text.messages import tr
from cockpit.workspace.project import Project

flow_option = click.option("--flow", type=click.Choice([flow.value for flow in Flow]), help="The stages to go through.")


@click.command()
@click.argument("target", nargs=-1)
@flow_option
@click.option("--agent", help="The agent that tries each story first.")
@click.option("--yes", is_flag=True, help="Approve the analysis, the plan and the result. It never merges or waives.")
@click.option("--detach", is_flag=True, help="Leave the run to a background process.")
@json_option
def run(target: tuple[str, ...], flow: str | None, agent: str | None, yes: bool, detach: bool, as_json: bool) -> int:
    """Drive a plan, a task or a sentence through the stages; with no TARGET, go on with the open run.

    \b
    cockpit run tasks/prd-discounts.md
    cockpit run 03 --flow quick
    cockpit run "add a login page" --detach
    """
    project = Project.find()
    require_commit(project)
    if yes:
        require_person(project)
    opened = opening_for(project, " ".join(target) if target else None, Flow(flow) if flow else None, agent)
    if detach:
        start_runner(project, opened, unattended=yes)
        tell(tr("The run goes on in the background. `cockpit` shows it."))
        if as_json:
            show_json(status_json(project, require_run(project).state))
        return Exit.OK
    return drive(project, opened, yes=yes, as_json=as_json)


def drive(project: Project, opened: Opened | None, *, yes: bool, as_json: bool) -> int:
    interrupted = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # closing the pane never harms a run
    at_terminal = sys.stdin.isatty() and sys.stderr.isatty()
    attendance = runner.Attendance(
        unattended=yes,
        interrupted=interrupted,
        on_entry=_narrate,
        wait=lambda journal: at_terminal and wait_at_terminal(project, journal, interrupted),
    )
    state = runner.run(project, opened, attendance).state
    report(project, state, as_json)
    return Exit.INTERRUPTED if interrupted.is_set() else exit_code(state)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show where the run stands, and what it is waiting for."""
    project = Project.find()
    project.require_git()
    journal = current_run(project)
    report(project, journal.state if journal else None, as_json)


@click.command()
@click.option(
    "--stage",
    type=click.Choice([stage.value for stage in BRIEFED], case_sensitive=False),
    help="Preview this stage's brief.",
)
@json_option
def context(stage: str | None, as_json: bool) -> None:
    """Print the current brief, or preview a stage's with this project's overrides.

    \b
    cockpit context --stage design
    """
    project = Project.find()
    journal = current_run(project)
    state = journal.state if journal and not journal.state.closed else None
    if stage is None and state is None:
        raise CockpitError(tr("no run is open; `--stage` previews a brief without one"))
    wanted = Stage(stage) if stage else state.stage if state else Stage.START
    brief = brief_for(project, state, wanted) if wanted in BRIEFED else None
    text = (
        context_text(project, state)
        if state and not stage and (state.beside or not brief)
        else brief.text
        if brief
        else ""
    )
    tell(tr("{count} characters", count=len(text)))
    if as_json:
        show_json({"stage": wanted, "role": brief and brief.role, "text": text, "size": len(text)})
    else:
        show(text)


def report(project: Project, state: RunState | None, as_json: bool) -> None:
    if as_json:
        show_json(status_json(project, state))
    else:
        show(status_text(project, state))


def exit_code(state: RunState) -> Exit:
    if state.stage is Stage.DONE:
        return Exit.OK
    return Exit.REJECTED if state.stage in (Stage.FAILED, Stage.ABORT) else Exit.WAITING


def _narrate(entry: Entry) -> None:
    for line in narrate(entry):
        tell(line)
