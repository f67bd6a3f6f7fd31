"""Queue tasks: one dialog shows what will run, in which order, and on what terms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from cockpit.actions.starting import prepare_queue
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable, trn
from cockpit.base.printable import one_line
from cockpit.project.paths import Project
from cockpit.project.settings import parse_settings
from cockpit.runs.budget import Orders
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.queue_order import earlier_siblings, leaves, unmerged_runs
from cockpit.runs.targets import find_target, lightest_flow, settings_text
from cockpit.screens.base import MainScreen
from cockpit.screens.starting import FLOW_HELP
from cockpit.tasks.task import Task
from cockpit.widgets.dialogs import Dialog, confirmation
from cockpit.widgets.keys import Key
from cockpit.widgets.safe_text import DOUBT, KEY, QUIET, AnyText, join, plain, spread

T = TypeVar("T")

_KEYS = (
    Key("submit", "enter", translatable("queue"), translatable("Take this")),
    Key("flow", "f", translatable("flow"), translatable("Take the next flow")),
    Key("unattended", "u", translatable("approvals"), translatable("Approve unattended, or not")),
    Key("more", "+ =", translatable("more"), translatable("Run more at a time")),
    Key("fewer", "-", translatable("fewer"), translatable("Run fewer at a time")),
    Key("agent", "a", translatable("agent"), translatable("Who tries first?")),
    Key("back", "q escape", translatable("back"), translatable("Close this")),
)

_TaskRow = tuple[str, str]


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
            "flow": replace(orders, flow=_after(orders.flow, list(FLOW_HELP))),
            "more": replace(orders, jobs=min(orders.jobs + 1, len(self._rows))),
            "fewer": replace(orders, jobs=max(orders.jobs - 1, 1)),
            "agent": replace(orders, agent=_after(orders.agent, [None, *self._agents])),
            "unattended": replace(orders, unattended=not orders.unattended),
        }[action]
        self._fill(self._lines)

    def _lines(self, width: int) -> list[AnyText]:
        orders, flow = self._orders, self._orders.flow or Flow.DEVELOP
        lines: list[AnyText] = [
            _term("f", flow.value, tr(FLOW_HELP[flow])),
            _term("+ -", tr("{count} at a time", count=orders.jobs)),
            _term("u", tr("unattended"), tr("approves for you; never merges or waives"))
            if orders.unattended
            else _term("u", tr("attended"), tr("each run waits for your approvals")),
        ]
        if len(self._agents) > 1:
            lines.append(_term("a", orders.agent or tr("the ladder"), tr("tries first") if orders.agent else ""))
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
        if not await screen.ask(
            confirmation(title, lambda width: [note, "", *_task_lines(rows, width)], translatable("queue"))
        ):
            return False
        given: Orders | None = feeds.queue.record.orders if feeds.queue else orders
    else:
        given = await screen.ask(
            QueueTermsDialog(title, rows, orders, list(parse_settings(settings_text(project)).agents))
        )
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


def _after(present: T, choices: Sequence[T]) -> T:
    return choices[(choices.index(present) + 1) % len(choices)] if present in choices else choices[0]
