"""The terminal app. It holds the screens, and tells the one in view when its files change."""

import sys
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from textual.app import App
from textual.message import Message
from textual.timer import Timer

from cockpit.errors import CockpitError
from cockpit.screens.base import TABS, MainScreen
from cockpit.screens.feed import RunFeed
from cockpit.text.messages import tr
from cockpit.workspace.project import Project
from cockpit.workspace.templates import bundled
from cockpit.workspace.watcher import Watcher


@dataclass
class FilesChanged(Message):
    paths: set[Path]


class CockpitApp(App[None], inherit_bindings=False):
    CSS_PATH = bundled("styles") / "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (61, "-medium"), (110, "-wide")]
    BINDINGS = [("ctrl+c", "quit")]
    TITLE = "cockpit"

    def __init__(self, project: Project, first: str = "run") -> None:
        super().__init__()
        self.animation_level = "none"
        self.feed = RunFeed(project)
        self._first = first
        self._watcher = Watcher(lambda paths: self.post_message(FilesChanged(paths)))
        self._clock: Timer | None = None

    @property
    def main_screen(self) -> MainScreen | None:
        """The tab in view, perhaps under a dialog."""
        return next(
            (screen for screen in self.screen_stack if isinstance(screen, MainScreen) and screen.is_mounted), None
        )

    async def on_mount(self) -> None:
        self.feed.refresh()
        for tab in TABS:
            self.add_mode(tab.action, partial(self._make_screen, tab.action))
        # A runner that dies changes no file, so it is looked for while there is one; idle, nothing ticks.
        self._clock = self.set_interval(1, partial(self._look_again, {self.feed.project.checkout_dir}), pause=True)
        self.mode_change_signal.subscribe(self, lambda mode: self.call_after_refresh(self._rewatch))
        await self.switch_mode(self._first)

    def on_unmount(self) -> None:
        self._watcher.close()

    def on_files_changed(self, message: FilesChanged) -> None:
        self._look_again(message.paths)

    def on_folders_changed(self) -> None:
        self._rewatch()

    def _make_screen(self, name: str) -> MainScreen:
        """A screen's code loads when it is first shown."""
        screen: MainScreen = getattr(import_module(f"cockpit.screens.{name}.screen"), f"{name.title()}Screen")(
            self.feed
        )
        return screen

    def _look_again(self, paths: set[Path]) -> None:
        self.feed.refresh()
        if screen := self.main_screen:
            screen.update(paths)
        self._rewatch()

    def _rewatch(self) -> None:
        screen = self.main_screen
        self._watcher.watch([*self.feed.folders(), *(screen.folders() if screen else ())])
        if self._clock:
            (self._clock.resume if self.feed.running else self._clock.pause)()


def open_ui(project: Project | None = None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CockpitError(tr("the UI needs a terminal; `cockpit --help` lists the commands"))
    app = CockpitApp(project or Project.find())
    app.run()
    if app.return_code:
        sys.exit(app.return_code)
