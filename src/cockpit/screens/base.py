"""What the main screens share: the two bars, the keys, and work that must not freeze or crash the pane."""

import asyncio
import inspect
import os
import shlex
import subprocess
import threading
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult, SuspendNotSupported
from textual.message import Message
from textual.screen import Screen

from cockpit.errors import CockpitError, Stopped
from cockpit.screens.feed import RunFeed
from cockpit.text.messages import later, tr
from cockpit.text.printable import one_line, printable
from cockpit.widgets.bars import KeyBar, KeyClicked, TabBar
from cockpit.widgets.dialogs import Choose, Option, Pager
from cockpit.widgets.ink import ACCENT, KEY, QUIET, Line, ink, join
from cockpit.widgets.keys import Key, find_key, pressed
from cockpit.widgets.lines import LineView
from cockpit.widgets.motion import MOTION_KEYS, move

T = TypeVar("T")

TABS = (
    Key("run", "1", later("Run"), later("Show the run")),
    Key("todo", "2", later("Todo"), later("Show the tasks")),
    Key("review", "3", later("Review"), later("Review the change")),
    Key("rules", "4", later("Rules"), later("Show the rules")),
)
HELP = Key("help", "?", later("help"), later("List the keys"))
SHARED_KEYS = (
    Key("feedback", "f", later("feedback"), later("Record a mistake, for a rule to be learned from")),
    Key("palette", ":", later("palette"), later("Find a command by its name")),
    HELP,
    Key("quit", "q", later("quit"), later("Quit; a run goes on without this pane")),
)


class FoldersChanged(Message):
    """A screen's `folders` have changed since its last `reload`."""


class Job:
    """What a background function is given, to report its progress and to hear that it should stop."""

    def __init__(self, on_progress: Callable[[str], None]) -> None:
        self.on_progress = on_progress
        self.stop = threading.Event()

    def should_stop(self) -> bool:
        return self.stop.is_set()


class MainScreen(Screen[None], inherit_bindings=False):
    """A screen lists its `KEYS`, and has `do_ACTION` for each; that may be a coroutine, and await dialogs."""

    NAME: ClassVar[str]
    KEYS: ClassVar[Sequence[Key]] = ()

    def __init__(self, feed: RunFeed) -> None:
        super().__init__()
        self.feed, self.project = feed, feed.project
        self._jobs: dict[Job, str] = {}

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def moving_view(self) -> LineView | None:
        """The view that j, k, g and G move."""
        raise NotImplementedError

    def reload(self, changed: set[Path]) -> None:
        """Show the files as they are now. `changed` is empty when anything may have changed."""
        raise NotImplementedError

    def folders(self) -> list[Path]:
        """To watch while the screen shows, besides the run's own."""
        return []

    def legend(self) -> list[Line]:
        """What the screen's signs mean, for `?`."""
        return []

    def compose(self) -> ComposeResult:
        yield TabBar(TABS, self.NAME)
        yield from self.body()
        yield KeyBar()

    def on_screen_resume(self) -> None:
        self.update()

    def update(self, changed: set[Path] | None = None) -> None:
        try:
            self.reload(changed or set())
        except (CockpitError, OSError) as error:
            self.tell(str(error), error=True)
        self.update_bars()

    def update_bars(self) -> None:
        state = self.feed.open_state
        self.query_one(TabBar).set_facts(self.feed.facts(), needs_person=bool(state and state.question))
        keys = [key for key in self.footer_keys() if self.why_not(key) is None]
        self.query_one(KeyBar).set_keys([*keys, HELP], next(reversed(self._jobs.values()), ""))

    def footer_keys(self) -> list[Key]:
        return [key for key in self.KEYS if key.in_footer]

    def all_keys(self) -> list[Key]:
        return [*self.KEYS, *MOTION_KEYS, *TABS, *SHARED_KEYS]

    def key_for(self, action: str) -> Key:
        return next(key for key in self.all_keys() if key.action == action)

    def why_not(self, key: Key) -> str | None:
        check: Callable[[], str | None] | None = getattr(self, f"why_not_{key.action}", None)
        return check() if check and key not in TABS else None

    def on_key(self, event: events.Key) -> None:
        typing = self.focused is not None and self.focused.check_consume_key(event.key, event.character)
        if not typing and (key := find_key(self.all_keys(), pressed(event))):
            event.stop()
            event.prevent_default()
            self.press(key)

    def on_key_clicked(self, message: KeyClicked) -> None:
        self.press(message.key)

    def press(self, key: Key) -> None:
        if key in TABS:
            self.app.switch_mode(key.action)
        elif key in MOTION_KEYS:
            if view := self.moving_view():
                move(view, key.action)
        elif reason := self.why_not(key):
            self.tell(reason)
        else:
            self.attempt(getattr(self, f"do_{key.action}"))

    def attempt(self, action: Callable[[], Awaitable[object] | None]) -> None:
        """Do it, and say what went wrong instead of going down."""
        try:
            if inspect.isawaitable(result := action()):
                self.run_worker(self._await(result))
        except (CockpitError, OSError) as error:
            self.tell(str(error), error=True)
        self.update_bars()

    async def _await(self, result: Awaitable[object]) -> None:
        try:
            await result
        except Stopped:
            self.tell(tr("Stopped."))
        except (CockpitError, OSError) as error:
            self.tell(str(error), error=True)
        self.update_bars()

    async def in_background(self, label: str, function: Callable[[Job], T]) -> T:
        """Run `function` in a thread, with its progress in the bottom line. Quitting asks it to stop."""
        loop = asyncio.get_running_loop()

        def show(text: str) -> None:
            if job in self._jobs and self.is_attached:
                self._jobs[job] = one_line(text or label)
                self.update_bars()

        def report(text: str) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(show, text)

        job = Job(report)
        self._jobs[job] = label
        self.update_bars()
        try:
            return await asyncio.to_thread(function, job)
        finally:
            job.stop.set()
            del self._jobs[job]

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def stop_jobs(self) -> None:
        for job in self._jobs:
            job.stop.set()

    def tell(self, text: str, *, error: bool = False) -> None:
        self.app.clear_notifications()
        self.notify(
            printable(text), severity="error" if error else "information", markup=False, timeout=8 if error else 4
        )

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.tell(tr("Copied."))

    def edit_file(self, path: Path, line: int | None = None) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        problem: object = None
        try:
            # An exception that left this block would skip the resume, and leave the pane dead.
            with self.app.suspend():
                try:
                    command = shlex.split(editor)
                    jumps = line and Path(command[0]).name in ("vi", "vim", "nvim", "nano", "emacs", "micro", "hx")
                    code = subprocess.run([*command, *[f"+{line}"] * bool(jumps), str(path.absolute())]).returncode
                    problem = tr("exit code {code}", code=code) if code else None
                except (OSError, ValueError, IndexError) as error:
                    problem = error
        except SuspendNotSupported as error:
            problem = error
        self.update()
        if problem:
            raise CockpitError(tr("the editor `{editor}` failed: {cause}; set $EDITOR", editor=editor, cause=problem))

    async def do_help(self) -> None:
        groups = {tr("This screen"): self.KEYS, tr("Everywhere"): [*MOTION_KEYS, *TABS, *SHARED_KEYS]}
        lines: list[Line] = []
        for title, keys in groups.items():
            lines.append(ink(title, f"bold {ACCENT}"))
            for key in keys:
                lines.append(join([ink(f"{key.shown:<6}", KEY), ink(tr(key.help), QUIET if self.why_not(key) else "")]))
        if legend := self.legend():
            lines += [ink(tr("Signs"), f"bold {ACCENT}"), *legend]
        await self.app.push_screen_wait(Pager(tr("Keys"), lines))

    async def do_palette(self) -> None:
        keys = [key for key in self.all_keys() if key not in MOTION_KEYS and key.action != "palette"]
        options = [Option(key, tr(key.help), key.shown) for key in keys]
        if chosen := await self.app.push_screen_wait(Choose(tr("Commands"), options, filters=True)):
            self.press(chosen.value)

    def feedback_at_hand(self) -> dict[str, str]:
        """What the feedback form starts with: a `tag`, or a `place` as `path:line`."""
        return {}

    async def do_feedback(self) -> None:
        from cockpit.screens.feedback import give_feedback

        await give_feedback(self)

    def do_quit(self) -> None:
        self.app.exit()
