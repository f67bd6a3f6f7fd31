"""The terminal app. It holds the screens, and tells the one in view when its files change."""

import asyncio
import gc
import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.message import Message
from textual.timer import Timer
from textual.widget import AwaitMount

from cockpit.base.errors import CockpitError, Exit
from cockpit.base.file_watcher import Watcher
from cockpit.base.messages import tr
from cockpit.base.signals import on_ending
from cockpit.base.variables import variable_set
from cockpit.project.paths import TODO_DIR, Project
from cockpit.project.preferences import Preferences, choose_language, load_preferences
from cockpit.project.templates import bundled
from cockpit.screens.attention import RESTORE_TITLE, SAVE_TITLE, Attention
from cockpit.screens.base import MainScreen
from cockpit.screens.feed import Feeds, RunFeed
from cockpit.screens.jobs import end_jobs
from cockpit.widgets.frames import LONGEST_WAIT_SECONDS, caught_up, frame_drawn, hold_frames
from cockpit.widgets.keys import pressed, remap
from cockpit.widgets.message_line import MessageQueue, Said, report, reporting_errors
from cockpit.widgets.textual_internals import CatchesErrors, tolerate_bad_input, write_to_terminal
from cockpit.widgets.themes import install_themes

if TYPE_CHECKING:
    from cockpit.screens.demo_guide import DemoGuide
    from cockpit.setup.demo_agent import DemoAgent

_OF_THE_SHOWN_RUN = ("run", "review")
_QUIT_SECONDS = 1.0
_PAUSE_SECONDS = 0.2
_YOUNG_OBJECTS = 20_000
"""A dialog makes ten thousand objects, so at Python's own threshold the collector would interrupt each frame."""


@dataclass
class FilesChanged(Message):
    paths: set[Path]


class CockpitApp(CatchesErrors, App[None], inherit_bindings=False, inherit_css=False):
    CSS_PATH = bundled("styles") / "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (61, "-medium"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (20, "-tall")]
    ALLOW_SELECT = False
    BINDINGS = [("ctrl+c", "quit")]
    TITLE = "cockpit"

    def __init__(self, project: Project, first: str = "run", demo_agent: "DemoAgent | None" = None) -> None:
        self.feeds = Feeds(project)
        self.feed = self.feeds.home
        # Any error shows after the first frame, when it is read again. The search for plug-ins waits too.
        with suppress(CockpitError, OSError), variable_set("PYDANTIC_DISABLE_PLUGINS", "1"):
            self.feeds.refresh()
        self.DEFAULT_MODE = _screen_for(first, self.feed)  # type: ignore[misc]  # or Textual would first style an empty screen
        # Set now, or Textual's filter for NO_COLOR would turn the terminal's own colours into black on black.
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.animation_level = "none"
        self.messages = MessageQueue(self)
        self._guide: DemoGuide | None = None
        if demo_agent:
            from cockpit.screens import demo_guide

            self._guide = demo_guide.DemoGuide(self, self.feed, self.messages, demo_agent)
        self._added_modes: set[str] = set()
        self._mode_for(first, self.feed)
        self._watcher = Watcher(lambda paths: self.post_message(FilesChanged(paths)))
        self._clock: Timer | None = None
        self._collection: asyncio.TimerHandle | None = None
        self._attention = Attention(self.feeds, partial(write_to_terminal, self))
        self._preferences = Preferences()
        install_themes(self)
        self._mistake = self._apply_preferences()
        self._styled_for = self.theme
        self.stylesheet.set_variables(self.get_css_variables())

    @property
    def main_screen(self) -> MainScreen | None:
        """The tab in view, perhaps under a dialog."""
        return next((each for each in self.screen_stack if isinstance(each, MainScreen) and each.is_mounted), None)

    @property
    def is_open(self) -> bool:
        return self._clock is not None

    def on_mount(self) -> None:
        write_to_terminal(self, SAVE_TITLE)
        if not self.is_headless:
            on_ending(partial(self._end_at_signal, asyncio.get_running_loop()))
        self.mode_change_signal.subscribe(self, lambda mode: self.run_worker(self._rewatch_after_frame()))
        self.screen_change_signal.subscribe(self, lambda screen: self._on_other_screen())
        hold_frames(self)
        if self._guide:
            self._guide.begin()
        self.run_worker(self._open_after_first_frame())

    async def _open_after_first_frame(self) -> None:
        await frame_drawn(self)
        self._open()

    async def _rewatch_after_frame(self) -> None:
        await frame_drawn(self)  # a new watcher's thread would take the interpreter from the frame
        self._rewatch()

    def _open(self) -> None:
        """Finish starting up. This runs after the first frame, or before the first key if that comes sooner."""
        if self.is_open:
            return
        # A runner that dies changes no file, so a clock checks on it. The clock is paused while nothing runs.
        self._clock = self.set_interval(1, partial(self._reload, {self.feed.project.checkout_dir}), pause=True)
        if screen := self.main_screen:
            screen.is_first_frame = False
        self._reload({self.feed.project.checkout_dir})
        if not gc.isenabled():  # `__main__` turned it off. What has been loaded stays, so it need never be searched.
            gc.freeze()
            gc.set_threshold(_YOUNG_OBJECTS)
            gc.enable()
        from cockpit.git.ignored_files import mask_env_values  # here, since the first frame does without git

        mask_env_values(self.feeds.home.project)
        if self._mistake:
            report(self, self._mistake)

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual hides a change of screen for 50 ms. Here that ends as soon as the new one is filled."""
        hold_frames(self)

    def switch_mode(self, mode: str) -> AwaitMount:
        """Each checkout has Run and Review screens of its own, so nothing begun on one can land on another."""
        feed = self.feeds.shown if mode in _OF_THE_SHOWN_RUN else self.feed
        return super().switch_mode(self._mode_for(mode, feed))

    def _mode_for(self, tab: str, feed: RunFeed) -> str:
        screen = _screen_for(tab, feed)
        name = screen if feed is self.feed else f"{screen} {id(feed)}"
        if name not in self._added_modes:
            self._added_modes.add(name)
            self.add_mode(name, partial(self._make_screen, screen, feed))
        return name

    async def on_event(self, event: events.Event) -> None:
        """Hold each key until the last one's dialog is open, or text typed ahead would be taken as commands."""
        if isinstance(event, events.Key | events.MouseDown):
            self._open()
        if not isinstance(event, events.Key) or event.is_forwarded:
            return await super().on_event(event)
        self._collect_at_a_pause()
        if self._guide and self._guide.takes(pressed(event)):
            return None
        if isinstance(waited := self.screen, MainScreen):
            await waited.ready_for_keys()
            if self.screen is not waited:
                await self.screen.wait_for_refresh()
        screen, path = self.screen, (self.focused or self.screen).ancestors_with_self[:-1]
        await super().on_event(event)
        with suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                for node in path:
                    if self.screen is screen:
                        await caught_up([node])
                await asyncio.sleep(0)
                if self.screen is not screen:
                    await self.screen.wait_for_refresh()
        return None

    def _collect_at_a_pause(self) -> None:
        """Left to itself, the collector runs in the middle of a key, and can take longer than its frame."""

        def collect() -> None:
            if len(self.screen_stack) == 1:  # an open dialog would survive, and be far slower to collect later
                gc.collect(1)

        if self._collection:
            self._collection.cancel()
        self._collection = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, collect)

    def on_said(self, message: Said) -> None:
        self.messages.add(message)

    def on_message_line_mounted(self) -> None:
        self.messages.show()

    def on_message_line_clicked(self) -> None:
        self.messages.dismiss()

    def on_preferences_changed(self) -> None:
        if mistake := self._apply_preferences():
            report(self, mistake)
        choose_language(self.feed.project)
        if screen := self.main_screen:
            screen.update()
            for widget in screen.query("*"):
                widget.refresh()

    def _apply_preferences(self) -> CockpitError | None:
        """If the file has a mistake, keep the last good preferences and return the error."""
        mistake = None
        try:
            chosen = load_preferences()
            _remap(chosen)
            self._preferences = chosen
        except CockpitError as error:
            _remap(self._preferences)
            mistake = error
        self.theme = "terminal" if self.no_color else self._preferences.theme
        return mistake

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse every style again for each part of the theme that was set before the first frame."""
        if self.theme != self._styled_for:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def _end_at_signal(self, loop: asyncio.AbstractEventLoop) -> None:
        """Quit, and end any running checks. Textual cannot finish quitting without a terminal, so a thread exits."""

        def leave() -> None:
            end_jobs()
            time.sleep(_QUIT_SECONDS)
            os._exit(Exit.INTERRUPTED)

        threading.Thread(target=leave, daemon=True).start()
        if not loop.is_closed():
            loop.call_soon_threadsafe(partial(self.exit, return_code=Exit.INTERRUPTED))

    def on_unmount(self) -> None:
        self._watcher.close()
        if self._collection:
            self._collection.cancel()

    def on_files_changed(self, message: FilesChanged) -> None:
        self._reload(message.paths)

    def on_folders_changed(self) -> None:
        self._rewatch()

    def _make_screen(self, name: str, feed: RunFeed) -> MainScreen:
        """A screen's code loads when it is first shown."""
        screen: MainScreen = getattr(import_module(f"cockpit.screens.{name}.screen"), f"{name.title()}Screen")(feed)
        screen.is_first_frame = not self.is_open
        self.stylesheet.read_all([*screen.css_path])  # left to Textual, it would parse all the others again too
        for length, points in zip(self.size, (self.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS), strict=True):
            # Now, or the first resize would style every widget a second time.
            screen.add_class(max(point for point in points or () if point[0] <= length)[1], update=False)
        return screen

    def _reload(self, paths: set[Path]) -> None:
        if not self.is_running:  # a change can arrive while the screens are being taken down
            return
        with reporting_errors(self):
            self.feeds.refresh()
            self._attention.notice(self._preferences)
            if (screen := self.main_screen) and screen.feed not in self.feeds.listed:  # its checkout was removed
                if journal := screen.feed.journal:
                    journal.refresh()
                    if journal.state.merged_into:
                        screen.tell(tr("Merged into {branch}.", branch=journal.state.merged_into))
                self.switch_mode(screen.NAME)
            elif screen and not self._follow_run_tab():
                screen.update(self.feeds.changes_for(screen.feed, paths))
        self._rewatch()

    def _on_other_screen(self) -> None:
        self.messages.show()
        self.call_later(self._follow_run_tab)

    def _follow_run_tab(self) -> bool:
        """Change between the run and the turns, once no dialog is open. Whether it did."""
        screen = self.main_screen
        if not (screen and screen is self.screen and screen.NAME == "run" and self.is_running):
            return False
        if is_due := self.current_mode != self._mode_for("run", screen.feed):
            self.switch_mode("run")
        return is_due

    def _rewatch(self) -> None:
        if self._clock:
            screen = self.main_screen
            self._watcher.watch([*self.feeds.folders(), *(screen.folders() if screen else ())])
            (self._clock.resume if self.feeds.running else self._clock.pause)()


def _remap(preferences: Preferences) -> None:
    """Only a person who has chosen keys waits for every screen's keys to load."""
    if preferences.keys:
        from cockpit.screens.keymap import chosen_presses

        remap(chosen_presses(preferences.keys))
    else:
        remap({})


def _screen_for(tab: str, feed: RunFeed) -> str:
    return "turns" if tab == "run" and feed.shows_turns else tab


def first_screen(project: Project) -> str:
    """Todo if there are pending tasks and no run or turn to show, or else Run."""
    if Feeds(project).have_runs or (project.harness_dir / "_baton.md").exists():
        return "run"
    if project.git_dir and (project.turns_dir.exists() or project.seen_commands_file.exists()):
        return "run"
    with suppress(OSError), os.scandir(project.root / TODO_DIR / "pending") as entries:
        if any(not entry.name.startswith(".") for entry in entries):
            return "todo"
    return "run"


def open_ui(project: Project | None = None, demo_agent: "DemoAgent | None" = None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CockpitError(tr("the UI needs a terminal; `cockpit --help` lists the commands"))
    project = project or Project.find()
    tolerate_bad_input()
    app = CockpitApp(project, first_screen(project), demo_agent)
    app.run()
    with suppress(OSError):  # the terminal may be gone
        print(RESTORE_TITLE, end="", flush=True)
    if app.return_code:
        sys.exit(app.return_code)
