"""The keys that switch between runs, on the Run screen and among the turns."""

from functools import partialmethod

from cockpit.base.messages import tr
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import RunFeed


class RunSwitching:
    def __init__(self, screen: MainScreen) -> None:
        self._screen, self._feed = screen, screen.feed

    def why_not_next_run(self) -> str | None:
        return None if len(self._feed.all_runs.listed) > 1 else tr("There is no other run.")

    why_not_previous_run = why_not_next_run

    async def do_next_run(self, by: int = 1) -> None:
        await self._screen.show_run(self._feed.all_runs.cycle_from(self._feed, by)[0].project)

    do_previous_run = partialmethod(do_next_run, -1)

    def next_in_need(self) -> RunFeed | None:
        """The next of the other runs that needs the person."""
        needing = set(self._feed.all_runs.needing_person) - {self._feed}
        return next((feed for feed in self._feed.all_runs.cycle_from(self._feed) if feed in needing), None)
