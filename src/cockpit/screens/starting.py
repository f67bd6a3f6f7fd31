"""Start or resume a run from any screen. The runner is a process of its own, so closing the pane never harms it."""

import threading

from cockpit.actions.starting import Place, prepare_start
from cockpit.base.messages import tr, translatable
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, lock_holder
from cockpit.project.settings import parse_settings
from cockpit.runs.budget import Orders
from cockpit.runs.model.entries import Opened
from cockpit.runs.model.stages import Flow
from cockpit.runs.opening import Occupied, checkout_running, require_commit, start_runner
from cockpit.runs.targets import find_target, lightest_flow, settings_text
from cockpit.screens.base import MainScreen
from cockpit.widgets.dialogs import Choose, Option, confirmation
from cockpit.widgets.safe_text import plain_lines

FLOW_HELP = {
    Flow.QUICK: translatable("build it as written"),
    Flow.FIX: translatable("diagnose, reproduce, fix"),
    Flow.DEVELOP: translatable("analyse, design, build"),
    Flow.REVIEW: translatable("analyse; change no code"),
}


async def start_run(screen: MainScreen, words: str) -> None:
    """`words` name a plan or a task, or are a sentence. The person picks the flow, the agent and the place."""
    feeds = screen.feed.all_runs
    project = feeds.home.project
    require_commit(project)
    target, settings = find_target(project, words), parse_settings(settings_text(project))
    if checkout := checkout_running(project, target):
        await screen.show_run(checkout)
        screen.tell(tr("It has a run already: this one."))
        return
    proposed = lightest_flow(target)
    flows = [
        Option[Flow | None](flow, flow.value, tr(FLOW_HELP[flow]))
        for flow in sorted(FLOW_HELP, key=lambda flow: flow != proposed)
    ]
    own = Option[Flow | None](None, tr("beside…"), tr("your agent in the next pane works"))
    title = tr("Which flow for {title}?", title=target.title)
    flow = await screen.ask(Choose(title, [*flows, own]))
    if beside := flow is own:
        flow = await screen.ask(Choose(title, flows))
    if flow is None:
        return
    agent = None
    if len(settings.agents) > 1 and flow.value is not Flow.REVIEW and not beside:
        ladder = Option[str | None](None, tr("the ladder"), " → ".join(rung.agent for rung in settings.rungs))
        agents = [ladder, *(Option[str | None](name, name, each.kind) for name, each in settings.agents.items())]
        if (chosen := await screen.ask(Choose(tr("Who tries first?"), agents))) is None:
            return
        agent = chosen.value
    orders = Orders(flow=flow.value, agent=agent)
    place = Place.BESIDE if beside else await _choose_place(screen, project, words, orders)
    if place is None:
        return
    label = tr("making the worktree") if place is Place.WORKTREE else tr("opening the run")
    project = await screen.in_background(label, lambda job: _start(feeds.home.project, words, place, orders))
    await screen.show_run(project)
    if beside:
        screen.tell(
            tr("The run is open. {key} pastes its brief into your agent's pane.", key=screen.key_for("paste").shown),
        )


async def _choose_place(screen: MainScreen, project: Project, words: str, orders: Orders) -> Place | None:
    """A worktree comes first: in the person's own checkout, what they edit during an attempt passes for the agent's."""
    try:
        await screen.in_background(
            tr("opening the run"), lambda job: prepare_start(project, words, Place.CHECKOUT, orders)
        )
    except Occupied as obstacle:
        return await _offer_a_worktree(screen, obstacle.cause)
    if lock_holder(project):
        return await _offer_a_worktree(screen, tr("cockpit is at work in this checkout."))
    places = [
        Option(Place.WORKTREE, tr("a worktree"), tr("you can go on working here")),
        Option(Place.CHECKOUT, tr("this checkout"), tr("your edits pause the run")),
    ]
    chosen = await screen.ask(Choose(tr("Where should the agents work?"), places))
    return chosen.value if chosen else None


async def _offer_a_worktree(screen: MainScreen, cause: str) -> Place | None:
    offer = tr("A worktree is a checkout of its own. It starts from your last commit, and leaves your files alone.")
    dialog = confirmation(tr("Run it in a worktree?"), [offer, "", *plain_lines(cause)], translatable("use a worktree"))
    return Place.WORKTREE if await screen.ask(dialog) else None


def _start(project: Project, words: str, place: Place, orders: Orders) -> Project:
    checkout, opened = prepare_start(project, words, place, orders)
    _launch(checkout, opened)
    return checkout


def resume(project: Project) -> None:
    """Carry on from a decision, unless a runner is there to do it."""
    try:
        _launch(project, None)
    except Busy:
        return


def _launch(project: Project, opened: Opened | None) -> None:
    child = start_runner(project, opened)
    threading.Thread(target=child.wait, daemon=True).start()  # or it would stay a zombie while the pane is open
