"""Work beside your own agent: `start`, `advance`, `handover`, `park` and `unpark`."""

import errno

import click

from cockpit.actions import beside
from cockpit.actions.decisions import Decisions
from cockpit.actions.decisions import unpark as unpark_run
from cockpit.actions.starting import Place, prepare_start
from cockpit.base.errors import CockpitError, Exit
from cockpit.base.messages import tr
from cockpit.cli.decisions import decision
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.cli.run import flow_option, report
from cockpit.project.paths import Project
from cockpit.runs import runner
from cockpit.runs.budget import Orders
from cockpit.runs.model.stages import Flow
from cockpit.runs.render.status import status_json, status_text
from cockpit.runs.step_context import RunOptions

_EXITS = {
    "passed": Exit.OK,
    "rejected": Exit.REJECTED,
    "unproven": Exit.REJECTED,
    "waiting": Exit.WAITING,
    "running": Exit.WAITING,
}


@click.command()
@click.argument("target", nargs=-1, required=True)
@flow_option
@json_option
def start(target: tuple[str, ...], flow: str | None, as_json: bool) -> None:
    """Open a run for the agent in the next pane, on this branch and with the files as they are.

    \b
    cockpit start 03
    cockpit start "add a login page" --flow quick
    """
    orders = Orders(flow=Flow(flow) if flow else None)
    project, opened = prepare_start(Project.find(), " ".join(target), Place.BESIDE, orders)
    options = RunOptions(on_progress=lambda step: tell(f"… {step}") if step else None)
    state = runner.run(project, opened, options).state
    if as_json:
        show_json(status_json(project, state))
    else:
        show(status_text(project, state) if state.question else beside.context_text(project, state))


@click.command()
@click.option("-m", "--message", default="", help="What was done. Its claims are checked.")
@click.option("--wait", type=click.FloatRange(0), metavar="SECONDS", help="Answer `running` after this long.")
@json_option
def advance(message: str, wait: float | None, as_json: bool) -> int:
    """Ask for the current gate. The answer is the next brief, or what is missing.

    \b
    cockpit advance -m "Added the discount, with 3 tests"
    """
    project = Project.find()
    try:
        answer = beside.advance(project, message, wait=wait)
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise
        way = tr(
            "cannot be written from here. In a sandbox, use cockpit's MCP tool `advance`; "
            "with hooks, say that you are done and stop"
        )
        raise CockpitError(way, project.state_dir) from None
    if as_json:
        show_json({"outcome": answer.outcome, "text": answer.text, **status_json(project, answer.state)})
    else:
        show(answer.text)
    return _EXITS[answer.outcome]


@click.command()
@decision
def handover(decisions: Decisions) -> None:
    """Hand the run from cockpit's agents to the one beside, or back."""
    decisions.hand_over()


@click.command()
@decision
def park(decisions: Decisions) -> None:
    """Set the run aside with its work, and free the checkout."""
    decisions.halt("park")


@click.command()
@click.argument("run", required=False)
@json_option
def unpark(run: str | None, as_json: bool) -> None:
    """Take a parked run up again; by default, the last one."""
    project = Project.find()
    report(project, unpark_run(project, run).state, as_json)
