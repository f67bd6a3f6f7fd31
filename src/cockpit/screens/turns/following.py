"""With no turn to show, follow the files: read what differs from HEAD again whenever a folder changes."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textual.timer import Timer

from cockpit.base.errors import CockpitError
from cockpit.screens.base import FoldersChanged, MainScreen

if TYPE_CHECKING:
    from cockpit.turns.uncommitted import Uncommitted, UncommittedReader

_LEAST_REST_SECONDS = 0.25
_REST_FOR_WORK = 4
"""While files keep changing, a read is followed by this many times its own length of rest."""
_POLL_REST_FOR_WORK = 1000
"""Folders beyond the watched ones are polled, with a thousandth of a core."""


class FileFollower:
    def __init__(self, screen: MainScreen) -> None:
        self._screen = screen
        self.work: Uncommitted | None = None
        self.compared_with: str | None = None
        """The verified tree that `work` was last compared with. It lags behind a new verdict until the next read."""
        self.problem = ""
        self.hooked: list[str] = []
        """The agents that have cockpit's hooks."""
        self._reader: UncommittedReader | None = None
        self._is_stale = self._is_reading = False
        self._poll: Timer | None = None

    def folders(self) -> list[Path]:
        return self.work.folders if self.work else []

    def read_again(self) -> None:
        self._is_stale = True
        if not self._is_reading:
            self._is_reading = True
            self._screen.run_worker(self._read_while_stale())

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    async def _read_while_stale(self) -> None:
        screen = self._screen
        try:
            while self._is_stale:
                self._is_stale, began = False, time.monotonic()
                await asyncio.to_thread(self._read)
                seconds = time.monotonic() - began
                if not screen.app.is_running:
                    return
                screen.update({screen.project.checkout_dir})
                screen.post_message(FoldersChanged())
                if self._poll:
                    self._poll.stop()
                if self.work and not self.work.is_watched_whole and screen.is_in_view:
                    self._poll = screen.set_timer(seconds * _POLL_REST_FOR_WORK, self.read_again)
                await asyncio.sleep(max(_LEAST_REST_SECONDS, seconds * _REST_FOR_WORK))
        finally:
            self._is_reading = False

    def _read(self) -> None:
        from cockpit.agents.adapters import all_hooks
        from cockpit.setup.hook_settings import installed_hooks
        from cockpit.turns.uncommitted import UncommittedReader

        project, verified = self._screen.project, self._screen.feed.verified
        self._reader = self._reader or UncommittedReader(project)
        tree = verified.tree if verified else None
        try:
            self.work, self.compared_with, self.problem = self._reader.read(tree), tree, ""
        except (CockpitError, OSError) as error:
            self.problem = str(error)
        with suppress(CockpitError, OSError):  # `doctor` names a mistake in an agent's settings
            self.hooked = [agent for agent in all_hooks() if installed_hooks(project, agent)]
