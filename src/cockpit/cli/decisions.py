"""The person's decisions. A live runner acts on them at once; otherwise `cockpit run` does."""

import click

from cockpit.actions.decisions import Decisions
from cockpit.base.errors import Exit
from cockpit.base.messages import tr
from cockpit.cli.output import json_option, show, show_json, tell
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder
from cockpit.runs.model.entries import Halt
from cockpit.runs.model.stages import PIPELINE, Flow, Stage
from cockpit.runs.pending_steps import has_agentless_steps
from cockpit.runs.render.status import status_json, status_text


@click.command()
@click.option("--merge", is_flag=True, help="At the final review: merge into the starting branch.")
@click.option("--flow", type=click.Choice([flow.value for flow in Flow]), help="At CONFIRM: switch to a lighter flow.")
@json_option
def approve(merge: bool, flow: str | None, as_json: bool) -> int:
    """Approve what the run is showing: the analysis, the plan or the change."""
    decisions = Decisions(Project.find())
    if flow and flow != decisions.state.flow:
        decisions.switch_flow(Flow(flow))
    else:
        decisions.approve(merge=merge)
    conclude(decisions, as_json)
    return Exit.WAITING if merge and decisions.state.question else Exit.OK


@click.command()
@click.option("-m", "--message", "note", required=True, help="What is wrong.")
@click.option("--story", help="The held story, if there are several.")
@click.option("--redesign", is_flag=True, help="At the final review: go back to DESIGN.")
@json_option
def reject(note: str, story: str | None, redesign: bool, as_json: bool) -> None:
    """Send the analysis, the plan, a held story or the change back, with a note."""
    decisions = Decisions(Project.find())
    decisions.reject(note, story=story, redesign=redesign)
    conclude(decisions, as_json)


@click.command()
@click.argument("text", nargs=-1, required=True)
@json_option
def answer(text: tuple[str, ...], as_json: bool) -> None:
    """Answer the analyzer's questions, or a blocked agent.

    \b
    cockpit answer "1A, 2B"
    cockpit answer "Use the staging database"
    """
    decisions = Decisions(Project.find())
    decisions.answer(" ".join(text))
    conclude(decisions, as_json)


@click.command()
@click.argument("finding", metavar="ID")
@click.option("-m", "--message", "reason", required=True, help="Why it does not count.")
@json_option
def waive(finding: str, reason: str, as_json: bool) -> None:
    """Let a finding go, for as long as its content stays the same. The ID `audit` overrides a stage's audit."""
    decisions = Decisions(Project.find())
    decisions.waive(finding, reason)
    conclude(decisions, as_json)


@click.command()
@click.argument("text", nargs=-1, required=True)
@json_option
def note(text: tuple[str, ...], as_json: bool) -> None:
    """Add a note to every later brief of this run."""
    decisions = Decisions(Project.find())
    decisions.note(" ".join(text))
    conclude(decisions, as_json)


@click.command()
@json_option
def amend(as_json: bool) -> None:
    """Approve your edits of the plan or the settings. Accepted work is kept."""
    decisions = Decisions(Project.find())
    before = decisions.state.agreement
    decisions.amend()
    tell(before.difference(decisions.state.agreement))
    conclude(decisions, as_json)


@click.command()
@click.option("-m", "--message", "note", default="", help="A note for the next attempts.")
@click.option("--by-hand", is_flag=True, help="Judge the files as they are, and launch nobody.")
@click.option(
    "--stage",
    type=click.Choice([stage.value for stage in PIPELINE], case_sensitive=False),
    help="Where a FAILED run goes back to.",
)
@json_option
def retry(note: str, by_hand: bool, stage: str | None, as_json: bool) -> None:
    """Go on after a spent ladder, an outage, a pause, your own edits or FAILED."""
    decisions = Decisions(Project.find())
    decisions.retry(note, by_hand=by_hand, stage=Stage(stage) if stage else None)
    conclude(decisions, as_json)


@click.command()
@click.argument("story", required=False)
@json_option
def skip(story: str | None, as_json: bool) -> None:
    """Skip the story in hand. Its work is saved, and stories that depend on it wait."""
    decisions = Decisions(Project.find())
    decisions.skip(story)
    conclude(decisions, as_json)


@click.command()
@json_option
def pause(as_json: bool) -> None:
    """Pause once the attempt in hand has been judged."""
    halt("pause", as_json)


@click.command()
@json_option
def stop(as_json: bool) -> None:
    """End the agent or check now. The work is saved, and it costs no attempt."""
    halt("stop", as_json)


@click.command()
@json_option
def abort(as_json: bool) -> None:
    """End the run: save its work, and go back to the starting branch."""
    halt("abort", as_json)


def halt(how: Halt, as_json: bool) -> None:
    decisions = Decisions(Project.find())
    decisions.halt(how)
    conclude(decisions, as_json)


def conclude(decisions: Decisions, as_json: bool) -> None:
    project, state = decisions.project, decisions.state
    decisions.journal.refresh()
    if has_agentless_steps(state):
        from cockpit.runs.runner import run_agentless_steps  # here, since most decisions leave it nothing to do

        run_agentless_steps(project)
        decisions.journal.refresh()
    if as_json:
        show_json(status_json(project, state))
    elif state.closed or state.question or state.awaiting or state.parked:
        show(status_text(project, state))
    else:
        tell(tr("Recorded.") if lock_holder(project) else tr("Recorded. `cockpit run` goes on."))
