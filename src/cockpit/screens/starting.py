"""Start one run or a queue, from any screen. A runner is a process of its own, so closing the pane never harms it."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cockpit.actions.starting import Place, prepare_queue, prepare_start
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.plans.places import plan_files
from cockpit.project.paths import Project
from cockpit.project.run_lock import Busy, lock_holder
from cockpit.project.settings import parse_settings
from cockpit.runs.budget import Orders
from cockpit.runs.model.entries import Opened
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.opening import Occupied, checkout_running, require_commit, start_runner
from cockpit.runs.queue_order import earlier_siblings, leaves, unmerged_runs
from cockpit.runs.render.run_words import flow_name
from cockpit.runs.targets import find_target, lightest_flow, settings_text
from cockpit.screens.base import MainScreen
from cockpit.tasks.store import TaskStore
from cockpit.tasks.task import Task
from cockpit.widgets.dialogs import Choose, Dialog, Option, confirmation
from cockpit.widgets.keys import BACK, Key, next_of
from cockpit.widgets.safe_text import DOUBT, KEY, QUIET, AnyText, join, plain, plain_lines, spread

FLOW_HELP = {
    Flow.QUICK: translatable("build it as written"),
    Flow.FIX: translatable("diagnose, reproduce, fix"),
    Flow.DEVELOP: translatable("analyse, design, build"),
    Flow.REVIEW: translatable("analyse; change no code"),
}

_KEYS = (
    Key("submit", "enter", "queue", "Choose this"),
    Key("flow", "f", "flow", "Take the next flow"),
    Key("unattended", "u", "approvals", "Approve unattended, or not"),
    Key("more", "+ =", "more", "Run more at a time"),
    Key("fewer", "-", "fewer", "Run fewer at a time"),
    Key("agent", "a", "agent", "Who tries first?"),
    BACK,
)

_TaskRow = tuple[str, str]


class _Start(NamedTuple):
    words: str
    at_once: bool = False


async def choose_and_start(screen: MainScreen) -> None:
    """A plan, a pending task, or whatever sentence the person types."""
    listed = _plans_and_tasks(screen.feed.all_runs.home.project)
    hint = tr("Say what should be done, or pick below") if listed else tr("Say what should be done")
    dialog = Choose(tr("Run what?"), listed, filters=True, for_typed=_ways_to_start, placeholder=hint)
    if chosen := await screen.ask(dialog):
        await start_run(screen, chosen.value.words, at_once=chosen.value.at_once)


def _plans_and_tasks(project: Project) -> list[Option[_Start]]:
    plans = plan_files(project.root)
    tasks = [task for task in TaskStore(project).read().tasks if task.status == "pending"]
    return [
        *(Option(_Start(str(path)), path.relative_to(project.root).as_posix(), tr("plan")) for path in plans),
        *(Option(_Start(str(task.path)), f"{task.number or ''} {task.title}".strip(), tr("task")) for task in tasks),
    ]


def _ways_to_start(sentence: str) -> list[Option[_Start]]:
    return [
        Option(_Start(sentence, at_once=True), tr("Start a run with these words")),
        Option(_Start(sentence), tr("First choose its flow, agent and place…")),
    ]


async def start_run(screen: MainScreen, words: str, *, at_once: bool = False) -> None:
    """`words` name a plan or a task, or are a sentence. `at_once` takes the first choice of flow, agent and place."""
    feeds = screen.feed.all_runs
    project = feeds.home.project
    require_commit(project)
    target, settings = find_target(project, words), parse_settings(settings_text(project))
    if checkout := checkout_running(project, target):
        await screen.show_run(checkout)
        screen.tell(tr("It has a run already: this one."))
        return
    proposed = lightest_flow(target)
    if at_once:
        await _open(screen, words, Place.WORKTREE, Orders(flow=proposed))
        return
    flows = [
        Option[Flow | None](flow, flow_name(flow), tr(FLOW_HELP[flow]))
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
        ladder = Option[str | None](None, tr("each agent in turn"), " → ".join(rung.agent for rung in settings.rungs))
        agents = [ladder, *(Option[str | None](name, name, each.kind) for name, each in settings.agents.items())]
        if (chosen := await screen.ask(Choose(tr("Who tries first?"), agents))) is None:
            return
        agent = chosen.value
    orders = Orders(flow=flow.value, agent=agent)
    place = Place.BESIDE if beside else await _choose_place(screen, project, words, orders)
    if place is not None:
        await _open(screen, words, place, orders)


async def _open(screen: MainScreen, words: str, place: Place, orders: Orders) -> None:
    home = screen.feed.all_runs.home.project
    label = tr("making the worktree") if place is Place.WORKTREE else tr("opening the run")
    project = await screen.in_background(label, lambda job: _start(home, words, place, orders))
    await screen.show_run(project)
    if place is Place.BESIDE:
        key = screen.key_for("paste").shown
        screen.tell(tr("The run is open. {key} pastes its brief into your agent's pane.", key=key))


async def _choose_place(screen: MainScreen, project: Project, words: str, orders: Orders) -> Place | None:
    """A worktree comes first: in the person's own checkout, what they edit during an attempt passes for the agent's."""
    try:
        prepare = partial(prepare_start, project, words, Place.CHECKOUT, orders)
        await screen.in_background(tr("opening the run"), lambda job: prepare())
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
    dialog = confirmation(tr("Run it in a worktree?"), [offer, "", *plain_lines(cause)], "use a worktree")
    return Place.WORKTREE if await screen.ask(dialog) else None


def _start(project: Project, words: str, place: Place, orders: Orders) -> Project:
    checkout, opened = prepare_start(project, words, place, orders)
    _launch(checkout, opened)
    return checkout


def resume(project: Project) -> None:
    """Carry on from a decision, unless a runner is there to do it."""
    with suppress(Busy):
        _launch(project, None)


def _launch(project: Project, opened: Opened | None) -> None:
    child = start_runner(project, opened)
    threading.Thread(target=child.wait, daemon=True).start()  # or it would stay a zombie while the pane is open


class QueueTermsDialog(Dialog[Orders]):
    def __init__(self, title: str, rows: Sequence[_TaskRow], orders: Orders, agents: Sequence[str]) -> None:
        super().__init__(title, [key for key in _KEYS if key.action != "agent" or len(agents) > 1])
        self._rows, self._orders, self._agents = rows, orders, agents

    def on_mount(self) -> None:
        self._fill(self._lines)

    def act(self, action: str) -> None:
        orders = self._orders
        if action == "submit":
            self.dismiss(orders)
            return
        self._orders = {
            "flow": replace(orders, flow=next_of(FLOW_HELP, orders.flow)),
            "more": replace(orders, jobs=min(orders.jobs + 1, len(self._rows))),
            "fewer": replace(orders, jobs=max(orders.jobs - 1, 1)),
            "agent": replace(orders, agent=next_of([None, *self._agents], orders.agent)),
            "unattended": replace(orders, unattended=not orders.unattended),
        }[action]
        self._fill(self._lines)

    def _lines(self, width: int) -> list[AnyText]:
        orders, flow = self._orders, self._orders.flow or Flow.DEVELOP
        lines: list[AnyText] = [
            _term("f", flow_name(flow), tr(FLOW_HELP[flow])),
            _term("+ -", tr("{count} at a time", count=orders.jobs)),
            _term("u", tr("unattended"), tr("approves for you; never merges or dismisses"))
            if orders.unattended
            else _term("u", tr("attended"), tr("each run waits for your approvals")),
        ]
        if len(self._agents) > 1:
            lines.append(
                _term("a", orders.agent or tr("each agent in turn"), tr("tries first") if orders.agent else "")
            )
        if orders.jobs > 1 and any(detail for _, detail in self._rows):
            hint = tr("A task waits for the sibling before it, unless it has the line `Independent: yes`.")
            lines.append(plain(hint, DOUBT))
        return [*lines, "", *_task_lines(self._rows, width)]


async def queue_tasks(screen: MainScreen, chosen: Sequence[Task], last: Orders | None = None) -> bool:
    """Those of `chosen` that have no children, and the ones below the others. False if the person backs out."""
    feeds = screen.feed.all_runs
    project = feeds.home.project
    tasks, rows, proposed = await screen.in_background(tr("reading"), lambda job: _survey(project, chosen))
    title, orders = trn("Queue {count} task", "Queue {count} tasks", len(tasks)), last or proposed
    if feeds.queue and feeds.queue.live:
        note = plain(tr("They join the queue that is at work, on its terms."))
        dialog = confirmation(title, lambda width: [note, "", *_task_lines(rows, width)], "queue")
        if not await screen.ask(dialog):
            return False
        given: Orders | None = feeds.queue.record.orders if feeds.queue else orders
    else:
        agents = list(parse_settings(settings_text(project)).agents)
        given = await screen.ask(QueueTermsDialog(title, rows, orders, agents))
    if given is None:
        return False
    queue = prepare_queue(project, tasks, given)
    await screen.in_background(tr("starting the queue"), lambda job: queue.detach())
    feeds.refresh()
    screen.update()
    return True


def _survey(project: Project, chosen: Sequence[Task]) -> tuple[list[Task], list[_TaskRow], Orders]:
    runs = unmerged_runs(project)
    done = {task.file for task, state in runs if state.stage is Stage.DONE}
    tasks = [task for task in leaves(project, chosen) if task.file not in done]
    if not tasks:
        raise CockpitError(tr("Nothing here is left to run: each task is closed, or its run only awaits a merge."))
    prepare_queue(project, tasks, Orders()).check()
    known = [*tasks, *(task for task, _ in runs)]
    rows = []
    for task in tasks:
        earlier = earlier_siblings(task, known)
        detail = tr("after {task}", task=earlier[-1].number) if earlier else ""
        rows.append((one_line(f"{task.number or ''} {task.title}"), detail))
    flows = {lightest_flow(find_target(project, str(task.path))) for task in tasks}
    return tasks, rows, Orders(flow=flows.pop() if len(flows) == 1 else Flow.DEVELOP)


def _task_lines(rows: Sequence[_TaskRow], width: int) -> list[AnyText]:
    return [spread(plain(title), plain(detail, QUIET), width) for title, detail in rows]


def _term(keys: str, value: str, meaning: str = "") -> AnyText:
    return join([plain(f"{keys:<4}", KEY), plain(value, "bold"), plain(meaning, QUIET)])
