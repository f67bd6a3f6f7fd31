"""The person's decisions. A live runner acts on them at once; otherwise `cockpit run` does."""

from collections.abc import Callable
from functools import wraps

import click

from cockpit.actions.decisions import Decisions
from cockpit.base.errors import Exit
from cockpit.base.messages import tr
from cockpit.cli.output import json_option, show_json, tell
from cockpit.cli.question_display import show_status
from cockpit.project.paths import Project
from cockpit.project.run_lock import lock_holder
from cockpit.runs.model.stages import PIPELINE, Flow, Stage
from cockpit.runs.pending_steps import has_agentless_steps
from cockpit.runs.render.status import status_json

_STAGES = click.Choice([stage.value for stage in PIPELINE], case_sensitive=False)


def decision(decide: Callable[..., None]) -> Callable[..., None]:
    """Make a command's body of `decide`. It is given the run's `Decisions`, and the outcome is printed after it."""

    @json_option
    @wraps(decide)
    def command(as_json: bool, **parameters: object) -> None:
        decisions = Decisions(Project.find())
        decide(decisions, **parameters)
        conclude(decisions, as_json)

    return command


@click.command()
@click.option("--merge", is_flag=True, help="At the final review: merge into the starting branch.")
@click.option("--squash", is_flag=True, help="At the final review: merge as one commit.")
@click.option("--pr", is_flag=True, help="At the final review: push the run's branch, and open a pull request with gh.")
@click.option("-m", "--message", default="", help="The squashed commit's subject, or the pull request's title.")
@click.option("--flow", type=click.Choice([flow.value for flow in Flow]), help="At CONFIRM: switch to a lighter flow.")
@json_option
def approve(merge: bool, squash: bool, pr: bool, message: str, flow: str | None, as_json: bool) -> int:
    """Approve what the run is showing: the analysis, the plan or the change."""
    decisions = Decisions(Project.find())
    if flow and flow != decisions.state.flow:
        decisions.switch_flow(Flow(flow))
    else:
        decisions.approve(merge=merge, squash=squash, pr=pr, message=message)
    conclude(decisions, as_json)
    return Exit.WAITING if (merge or squash or pr) and decisions.state.question else Exit.OK


@click.command()
@click.option("-m", "--message", "note", default="", help="What is wrong.")
@click.option("--fix", multiple=True, metavar="ID...", help="Findings to send back; `cockpit findings` lists them.")
@click.argument("more", nargs=-1, metavar="")
@click.option("--story", help="The held story, if there are several.")
@click.option("--redesign", is_flag=True, help="At the final review: go back to DESIGN.")
@decision
def reject(
    decisions: Decisions, note: str, fix: tuple[str, ...], more: tuple[str, ...], story: str | None, redesign: bool
) -> None:
    """Send the analysis, the plan, a held story or the change back, with a note or with findings.

    \b
    cockpit reject -m "Name the coupon code"
    cockpit reject --fix judge-F1 3fa9c2d1
    """
    if not (note or fix):
        raise click.UsageError("Missing option '-m' / '--message', or '--fix'.")
    if more and not fix:
        raise click.UsageError(f"Got unexpected extra argument ({more[0]}).")
    decisions.reject(note, fix=[*fix, *more], story=story, redesign=redesign)


@click.command()
@click.argument("text", nargs=-1, required=True)
@decision
def answer(decisions: Decisions, text: tuple[str, ...]) -> None:
    """Answer the analyzer's questions, or a blocked agent.

    \b
    cockpit answer "1A, 2B"
    cockpit answer "Use the staging database"
    """
    decisions.answer(" ".join(text))


@click.command()
@click.argument("finding", metavar="ID")
@click.option("-m", "--message", "reason", required=True, help="Why it does not count.")
@decision
def waive(decisions: Decisions, finding: str, reason: str) -> None:
    """Dismiss a finding, in this run and later ones. The ID `audit` dismisses a stage's whole audit."""
    decisions.waive(finding, reason)


@click.command()
@click.argument("text", nargs=-1, required=True)
@decision
def note(decisions: Decisions, text: tuple[str, ...]) -> None:
    """Add a note to every later brief of this run."""
    decisions.note(" ".join(text))


@click.command()
@decision
def amend(decisions: Decisions) -> None:
    """Approve your edits of the plan or the settings. Accepted work is kept."""
    before = decisions.state.agreement
    decisions.amend()
    tell(before.difference(decisions.state.agreement))


@click.command()
@click.option("-m", "--message", "note", default="", help="A note for the next attempts.")
@click.option("--by-hand", is_flag=True, help="Judge the files as they are, and launch nobody.")
@click.option("--stage", type=_STAGES, help="Where a FAILED run goes back to.")
@decision
def retry(decisions: Decisions, note: str, by_hand: bool, stage: str | None) -> None:
    """Go on after the agents' last attempt, an outage, a pause, your own edits or FAILED."""
    decisions.retry(note, by_hand=by_hand, stage=Stage(stage) if stage else None)


@click.command()
@click.argument("story", required=False)
@decision
def skip(decisions: Decisions, story: str | None) -> None:
    """Skip the story in progress. Its work is saved, and stories that depend on it wait."""
    decisions.skip(story)


@click.command()
@decision
def pause(decisions: Decisions) -> None:
    """Pause once the attempt in progress has been judged."""
    decisions.halt("pause")


@click.command()
@decision
def stop(decisions: Decisions) -> None:
    """End the agent or check now. The work is saved, and it costs no attempt."""
    decisions.halt("stop")


@click.command()
@decision
def abort(decisions: Decisions) -> None:
    """End the run: save its work, and go back to the starting branch."""
    decisions.halt("abort")


def conclude(decisions: Decisions, as_json: bool) -> None:
    project, state = decisions.project, decisions.state
    decisions.journal.refresh()
    if has_agentless_steps(state):
        from cockpit.runs.runner import run_agentless_steps  # here, since most decisions leave it nothing to do

        checkouts = project.checkouts()
        run_agentless_steps(project)
        project = next(each for each in checkouts if each.root.exists())  # a merged run's worktree is removed
        decisions.journal.refresh()
    if as_json:
        show_json(status_json(project, state))
    elif state.closed or state.question or state.awaiting or state.parked:
        show_status(project, state)
    else:
        tell(tr("Recorded.") if lock_holder(project) else tr("Recorded. `cockpit run` goes on."))
