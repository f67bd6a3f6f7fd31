"""Start or resume a run from any screen. The runner is a process of its own, so closing the pane never harms it."""

import threading
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError
from cockpit.pipeline.decisions import require_person
from cockpit.pipeline.detach import start_runner
from cockpit.pipeline.opening import prepare_run, require_commit
from cockpit.pipeline.stages import Flow
from cockpit.pipeline.targets import find_target, lightest_flow, settings_text
from cockpit.screens.base import MainScreen
from cockpit.text.messages import later, tr
from cockpit.widgets.dialogs import Choose, Option
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import Busy
from cockpit.workspace.settings import parse_settings

if TYPE_CHECKING:
    from cockpit.pipeline.entries import Opened

FLOW_HELP = {
    Flow.QUICK: later("build it as written"),
    Flow.FIX: later("diagnose, reproduce, fix"),
    Flow.DEVELOP: later("analyse, design, build"),
    Flow.REVIEW: later("analyse; change no code"),
}


async def start_run(screen: MainScreen, words: str) -> None:
    """`words` name a plan or a task, or are a sentence. The person picks the flow and the agent."""
    project, app = screen.project, screen.app
    require_person(project)
    require_commit(project)
    if state := screen.feed.open_state:
        raise CockpitError(tr("“{title}” is still open; finish or abort it first", title=state.target.title))
    target, settings = find_target(project, words), parse_settings(settings_text(project))
    proposed = lightest_flow(target)
    flows = [
        Option(flow, flow.value, tr(FLOW_HELP[flow])) for flow in sorted(FLOW_HELP, key=lambda flow: flow != proposed)
    ]
    flow = await app.push_screen_wait(Choose(tr("Which flow for {title}?", title=target.title), flows))
    if flow is None:
        return
    agent = None
    if len(settings.agents) > 1 and flow.value is not Flow.REVIEW:
        ladder = Option[str | None](None, tr("the ladder"), " → ".join(rung.agent for rung in settings.rungs))
        agents = [ladder, *(Option[str | None](name, name, each.kind) for name, each in settings.agents.items())]
        if (chosen := await app.push_screen_wait(Choose(tr("Who tries first?"), agents))) is None:
            return
        agent = chosen.value
    await screen.in_background(
        tr("opening the run"), lambda job: _launch(project, prepare_run(project, target, flow.value, agent))
    )
    screen.feed.refresh()
    await app.switch_mode("run")


def resume(project: Project) -> None:
    """Carry on from a decision, unless a runner is there to do it."""
    try:
        _launch(project, None)
    except Busy:
        return


def _launch(project: Project, opened: "Opened | None") -> None:
    child = start_runner(project, opened)
    threading.Thread(target=child.wait, daemon=True).start()  # or it would stay a zombie while the pane is open
