"""The list of all runs: go to one, start another, and stop or resume the queue."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from cockpit.actions.starting import stop_queue
from cockpit.base.messages import tr, translatable
from cockpit.runs.overview import QueueView
from cockpit.runs.queue_order import leaves
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.screens.queueing import queue_tasks
from cockpit.screens.run.other_runs import queue_rows, run_row
from cockpit.widgets.dialogs import Choose, Option, Pager, confirmation

_Choice = Callable[[], Awaitable[object]]


async def list_runs(screen: MainScreen, news: str, start_another: _Choice) -> None:
    feeds, queue = screen.feed.all_runs, screen.feed.all_runs.queue
    options = [Option[_Choice](partial(screen.show_run, feed.project), *_row(feed)) for feed in feeds.listed]
    for title, why in queue_rows(feeds):
        explain = partial(screen.ask, Pager(title.plain, why.plain))
        options.append(Option(explain, title.plain, why.plain))
    options.append(Option(start_another, tr("Start another run…")))
    if queue and queue.live:
        options.append(Option(partial(_stop, screen), tr("Stop the queue…")))
    elif queue:
        options.append(Option(partial(_go_on, screen, queue), tr("Go on with the queue…")))
        options.append(Option(partial(_end, screen), tr("Forget the queue")))
    dialog = Choose(tr("All runs"), options, body=news, first=feeds.listed.index(screen.feed))
    if chosen := await screen.ask(dialog):
        await chosen.value()


def _row(feed: RunFeed) -> tuple[str, str]:
    title, detail = run_row(feed)
    return title.plain, detail.plain


async def _stop(screen: MainScreen) -> None:
    body = tr("Its runs stop now, with their work saved, and it starts no more.")
    if await screen.ask(confirmation(tr("Stop the queue?"), body, translatable("stop it"))):
        await _end(screen)


async def _end(screen: MainScreen) -> None:
    feeds = screen.feed.all_runs
    stop_queue(feeds.home.project)
    feeds.refresh()
    screen.update()


async def _go_on(screen: MainScreen, queue: QueueView) -> None:
    project = screen.feed.all_runs.home.project
    tasks = [task for task in leaves(project) if task.file in queue.record.tasks]
    await queue_tasks(screen, tasks, replace(queue.record.orders, until=None))
