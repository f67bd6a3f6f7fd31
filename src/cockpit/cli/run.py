"""`run`, `status` and `context`."""

import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from threading import Event

import click

from cockpit.actions import beside
from cockpit.actions.starting import Place, prepare_queue, prepare_start
from cockpit.base.errors import CockpitError, Exit
from cockpit.base.messages import tr, translatable
from cockpit.base.signals import on_ending
from cockpit.cli.fast_commands import show_status_line
from cockpit.cli.output import json_option, show_json, show_result, tell
from cockpit.cli.question_display import show_status
from cockpit.cli.runs import detach_queue, work_queue
from cockpit.cli.terminal_questions import wait_at_terminal
from cockpit.copies.origin import origin_of
from cockpit.evidence.checks.fidelity import left_out_note
from cockpit.project.paths import Project
from cockpit.runs import runner
from cockpit.runs.budget import Orders, next_time
from cockpit.runs.journal import Journal
from cockpit.runs.model.entries import Entry, Opened
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.opening import start_runner
from cockpit.runs.queue_order import named_tasks
from cockpit.runs.render.briefs import BRIEFED, brief_for
from cockpit.runs.render.status import narrate, status_json
from cockpit.runs.step_context import RunOptions
from cockpit.runs.store import current_run, require_run

_BRIEFED = [stage.value for stage in BRIEFED]

flow_option = click.option("--flow", type=click.Choice([flow.value for flow in Flow]), help="The stages to go through.")


@click.command()
@click.argument("target", nargs=-1)
@flow_option
@click.option("--agent", help="The agent that tries each story first.")
@click.option(
    "--yes", is_flag=True, help="Approve the analysis, the plan and the result. It never merges or dismisses."
)
@click.option("--detach", is_flag=True, help="Leave the run to a background process.")
@click.option("--worktree", is_flag=True, help="Give the run a checkout of its own.")
@click.option("--all", "queued", is_flag=True, help="Queue every pending task, or the tasks named, each in a worktree.")
@click.option("--jobs", type=click.IntRange(1), help="How many of the queue run at once.")
@click.option("--patient", is_flag=True, hidden=True)
@click.option("--until", metavar="HH:MM", help="Call no agent after this time.")
@json_option
def run(
    target: tuple[str, ...],
    flow: str | None,
    agent: str | None,
    yes: bool,
    detach: bool,
    worktree: bool,
    queued: bool,
    jobs: int | None,
    patient: bool,
    until: str | None,
    as_json: bool,
) -> int:
    """Drive a plan, a task or a sentence through the stages; with no TARGET, go on with the open run.

    \b
    cockpit run tasks/prd-discounts.md
    cockpit run 03 --flow quick --worktree
    cockpit run "add a login page" --detach
    cockpit run --all --jobs 2 --yes --until 07:00
    """
    project, words = Project.find(), " ".join(target) if target else None
    if jobs and not queued:
        raise click.UsageError("--jobs needs --all")
    orders = Orders(jobs or 1, Flow(flow) if flow else None, agent, yes, next_time(until) if until else None)
    if queued:
        queue = prepare_queue(project, named_tasks(project, target) if target else None, orders)
        if detach:
            return detach_queue(queue, as_json)
        return work_queue(replace(queue, interrupted=_on_signal(), on_news=tell, patient=patient), as_json)
    project, opened = prepare_start(project, words, Place.WORKTREE if worktree else Place.CHECKOUT, orders)
    if opened and opened.worktree:
        _mention_worktree(project)
    if opened is None:
        _mention_unused(require_run(project).state, orders)
    if not detach:
        return drive(project, opened, yes=yes, as_json=as_json, until=orders.until)
    start_runner(project, opened, unattended=yes, until=until)
    tell(tr("The run goes on in the background. `cockpit` shows it."))
    if as_json:
        show_json(status_json(project, require_run(project).state))
    return Exit.OK


def _mention_worktree(checkout: Project) -> None:
    message = translatable("The run's checkout is {folder}. `cockpit --run {name} COMMAND` acts there.")
    tell(tr(message, folder=checkout.root, name=checkout.name))
    if (origin := origin_of(checkout)) and origin.left_out:
        tell(left_out_note(list(origin.left_out)))


def _mention_unused(state: RunState, orders: Orders) -> None:
    if orders.flow not in (None, state.flow, state.opened.flow) or orders.agent not in (None, state.opened.first_agent):
        tell(tr("--flow and --agent are for a new run; this one keeps its own."))


def _on_signal() -> Event:
    interrupted = Event()
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    on_ending(interrupted.set)
    return interrupted


def drive(
    project: Project,
    opened: Opened | None,
    *,
    yes: bool,
    as_json: bool,
    until: float | None = None,
    stand_in: Callable[[Journal], bool] | None = None,
) -> int:
    """Run in the foreground. `stand_in` answers questions in the person's place, for the demo."""
    interrupted = _on_signal()
    at_terminal = sys.stdin.isatty() and sys.stderr.isatty()
    options = RunOptions(
        unattended=yes,
        until=until,
        interrupted=interrupted,
        on_entry=_narrate,
        wait=stand_in or (lambda journal: at_terminal and wait_at_terminal(project, journal, interrupted)),
    )
    checkouts = project.checkouts()
    state = runner.run(project, opened, options).state
    project = next(each for each in checkouts if each.root.exists())  # a merged run's worktree is removed
    report(project, state, as_json)
    return Exit.INTERRUPTED if interrupted.is_set() else exit_code(state)


@click.command()
@click.option("--line", is_flag=True, help="One short line for a status bar; empty with no run.")
@click.option("--details", is_flag=True, help="At an approval: also list the agents and commands approved before.")
@json_option
def status(line: bool, details: bool, as_json: bool) -> None:
    """Show where the run stands, and what it is waiting for.

    \b
    tmux set -g status-right '#(cd #{q:pane_current_path} && cockpit status --line)'
    """
    if line and not as_json:
        show_status_line()
        return
    project = Project.find()
    project.require_git()
    journal = current_run(project)
    report(project, journal.state if journal else None, as_json, in_full=details)


@click.command()
@click.option("--stage", type=click.Choice(_BRIEFED, case_sensitive=False), help="Preview this stage's brief.")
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
    text = brief.text if brief else ""
    if stage:
        tell(tr("{count} characters", count=len(text)))
    elif journal and (journal.state.beside or not brief):
        text = beside.tell(project, journal)
    show_result({"stage": wanted, "role": brief and brief.role, "text": text, "size": len(text)}, text, as_json)


def report(project: Project, state: RunState | None, as_json: bool, *, in_full: bool = False) -> None:
    if as_json:
        show_json(status_json(project, state))
    else:
        show_status(project, state, in_full=in_full)


def exit_code(state: RunState) -> Exit:
    if state.stage is Stage.DONE:
        return Exit.OK
    return Exit.REJECTED if state.stage in (Stage.FAILED, Stage.ABORT) else Exit.WAITING


def _narrate(entry: Entry) -> None:
    for line in narrate(entry):
        tell(line)
