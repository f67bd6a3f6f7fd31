"""Whether an action of the table can be taken now, and why not. The keys and the commands give the same reason."""

from typing import TYPE_CHECKING

from cockpit.actions import table
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.project.paths import Project

if TYPE_CHECKING:  # the pane asks before it has loaded the code of runs
    from cockpit.runs.model.state import RunState


def why_not(name: str, state: "RunState | None", *, running: bool = False) -> str | None:
    """`state` is the checkout's run, and `running` says that the run lock is held."""
    reasons = (_why_unmet(need, name, state, running) for need in table.ACTIONS[name].needs)
    return next(filter(None, reasons), None)


def require_caller(name: str, project: Project) -> None:
    from cockpit.agents.process_tree import launched_by_cockpit

    if table.ACTIONS[name].who == table.PERSON and launched_by_cockpit(project):
        raise CockpitError(tr("this is the person's decision, and cockpit launched the caller"))


def require(name: str, project: Project, state: "RunState | None" = None) -> None:
    """An action that needs an idle checkout takes the run lock itself, which refuses it if a runner is at work."""
    require_caller(name, project)
    if reason := why_not(name, state):
        raise refusal(reason, name, state)


def _why_unmet(need: str, name: str, state: "RunState | None", running: bool) -> str | None:
    if need == table.IDLE_CHECKOUT:
        return tr("cockpit is at work in this checkout.") if running else None
    if need == table.QUESTION and state and name in state.open_decisions:
        return None
    if need == table.FINDING and state and any(each.is_open for each in state.findings.values()):
        return None
    if state is None or state.closed:
        return tr("no run is open; start one with `cockpit run TARGET`")
    if need == table.QUESTION:
        return why_unasked(name, state)
    if need == table.FINDING and not (state.failed_audit or state.forbids_writes):
        return tr("No finding is open.")
    if need == table.NO_ATTEMPT and state.attempt_under_way:
        return tr("an attempt is under way; pause or stop first")
    return None


def why_unasked(name: str, state: "RunState") -> str:
    from cockpit.runs.render.phrases import stage_label  # here, since the first frame must not load pydantic

    if state.question is None:
        return tr("nothing awaits a decision; the run is at {stage}", stage=stage_label(state.stage))
    return tr("`{decision}` does not answer this: {question}", decision=name, question=state.question.summary)


def refusal(reason: str, name: str, state: "RunState | None") -> CockpitError:
    """For a command, with the ones that would do. The pane shows its keys beside the question."""
    if state and state.question and reason == why_unasked(name, state):
        reason += "\n" + tr("Use: {ways}", ways=", ".join(state.question.answers))
    return CockpitError(reason)
