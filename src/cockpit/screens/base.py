"""What the main screens share: the two bars, the keys, and work that must not freeze or crash the pane."""

import asyncio
import inspect
import os
import shlex
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult, SuspendNotSupported
from textual.message import Message
from textual.screen import Screen
from textual.worker import Worker, WorkerState

from cockpit.actions.availability import why_not
from cockpit.base.decoding import read_document
from cockpit.base.errors import CockpitError
from cockpit.base.files import write_atomic
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.preferences import THEMES, preferences_file
from cockpit.project.templates import bundled
from cockpit.screens.feed import RunFeed
from cockpit.screens.jobs import BackgroundJob
from cockpit.screens.keys import EVERYWHERE, HELP, INIT, TABS
from cockpit.widgets.bars import KeyBar, KeyClicked, TabBar
from cockpit.widgets.frames import ScreenWithHolds
from cockpit.widgets.keys import MOTION_KEYS, Key, find_key, next_of, pressed
from cockpit.widgets.lines import LineView
from cockpit.widgets.message_line import MessageLine, report, reporting_errors, say
from cockpit.widgets.safe_text import AnyText, plain_lines
from cockpit.widgets.textual_internals import CatchesErrors

T = TypeVar("T")

_AT_LINE = {
    **dict.fromkeys(("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "hx", "kak"), "+{line} {file}"),
    **dict.fromkeys(("code", "codium", "cursor"), "--goto {file}:{line}"),
    **dict.fromkeys(("subl", "zed"), "{file}:{line}"),
}


class FoldersChanged(Message):
    """A screen's `folders` have changed since its last `reload`."""


class PreferencesChanged(Message):
    """The person has edited their own settings."""


class MainScreen(CatchesErrors, ScreenWithHolds[None], inherit_bindings=False):
    """A screen lists its `KEYS`. It or one of its `parts` has `do_ACTION` for each, which may be a coroutine."""

    BLANK = True
    NAME: ClassVar[str]
    KEYS: ClassVar[Sequence[Key]] = ()

    def __init__(self, feed: RunFeed) -> None:
        super().__init__()
        self.feed, self.project = feed, feed.project
        self.keys_held = asyncio.Lock()
        """Keys wait while an action holds this, so it must open no dialog meanwhile."""
        self.is_first_frame = False
        """True until the app has drawn its first frame. The app then updates the screen again."""
        self._jobs: dict[BackgroundJob, str] = {}
        self._theme = self.app.theme
        self.parts: list[object] = []
        """Objects that handle some of the keys, with `do_` and `why_not_` methods of their own."""
        self._has_later_parts = False

    async def ready_for_keys(self) -> None:
        """The app waits for this before each key, so that none is lost or acts on what is about to go."""
        async with self.keys_held:
            pass

    async def before_dialog(self, function: Callable[[], T]) -> T:
        """Run `function` in a thread. Keys typed meanwhile wait, since they are meant for the dialog that follows."""
        async with self.keys_held:
            return await asyncio.to_thread(function)

    async def preload(self, module: str) -> None:
        """Import a slow module, so that the pane does not freeze at the `import` that follows."""
        await self.before_dialog(lambda: import_module(module))

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def moving_view(self) -> LineView | None:
        """The view that j, k, g and G move."""
        raise NotImplementedError

    def reload(self, changed: set[Path]) -> None:
        """Show the files as they are now. `changed` is empty when anything may have changed."""
        raise NotImplementedError

    def folders(self) -> list[Path]:
        """The folders to watch while the screen is in view, besides those of the run."""
        return []

    def legend(self) -> list[AnyText]:
        """What the screen's signs mean, for `?`."""
        return []

    def later_parts(self) -> list[object]:
        """Parts that are slow to import, and have only `do_` methods. The first key that needs one loads them."""
        return []

    def compose(self) -> ComposeResult:
        yield TabBar(TABS, self.NAME)
        yield from self.body()
        yield MessageLine()
        yield KeyBar()

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # Styling every widget again takes several frames' time, and only a new theme calls for it.
        event.refresh_styles, self._theme = self._theme != self.app.theme, self.app.theme
        self.update()

    def update(self, changed: set[Path] | None = None) -> None:
        with reporting_errors(self.app):
            self.reload(changed or set())
        self.update_bars()

    def reread_run(self) -> None:
        """Show a change to the run at once, without waiting for the file watcher."""
        self.feed.refresh()
        self.update()

    def update_bars(self) -> None:
        if not self.app.is_running:  # background work may end while the app closes
            return
        self.query_one(TabBar).set_facts(self.feed.facts(), needs_person=bool(self.feed.all_runs.needing_person))
        keys = [key for key in (INIT, *self.footer_keys()) if key.shown and self.why_not(key) is None]
        self.query_one(KeyBar).set_keys([*keys, HELP], next(reversed(self._jobs.values()), ""))

    def footer_keys(self) -> list[Key]:
        return [key for key in self.KEYS if key.in_footer]

    def all_keys(self) -> list[Key]:
        return [*self.KEYS, *EVERYWHERE]

    def key_for(self, action: str) -> Key:
        return next(key for key in self.all_keys() if key.action == action)

    def why_not(self, key: Key) -> str | None:
        check: Callable[[], str | None] | None = self.method(f"why_not_{key.action}")
        return check() if check and key not in TABS else None

    def why_unavailable(self, action: str) -> str | None:
        """Why an action of `actions/table.py` cannot be taken in this checkout now."""
        if self.project.git_dir is None:
            return self.init_advice()
        return why_not(action, self.feed.state, running=self.feed.running or self.is_busy)

    def on_key(self, event: events.Key) -> None:
        typing = self.focused is not None and self.focused.check_consume_key(event.key, event.character)
        if not typing and (key := find_key(self.all_keys(), pressed(event))):
            event.stop()
            event.prevent_default()
            self.press(key)

    def on_key_clicked(self, message: KeyClicked) -> None:
        self.press(message.key)

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            self.press(self.key_for(action))

    def press(self, key: Key) -> None:
        if key in TABS:
            self.app.switch_mode(key.action)
        elif key in MOTION_KEYS:
            if view := self.moving_view():
                view.press(key.action)
        elif reason := self.why_not(key):
            self.tell(reason)
        else:
            self.attempt(self.method(f"do_{key.action}"))

    def method(self, name: str) -> Any:
        """The method of that name on the screen or on one of its parts, or None."""
        found = next((getattr(owner, name) for owner in (self, *self.parts) if hasattr(owner, name)), None)
        if found is None and name.startswith("do_") and not self._has_later_parts:
            self.parts, self._has_later_parts = [*self.parts, *self.later_parts()], True
            return self.method(name)
        return found

    async def show_run(self, checkout: Project) -> None:
        """From now on, Run and Review are about that checkout."""
        self.feed.all_runs.show(checkout)
        await self.app.switch_mode("run")

    def attempt(self, action: Callable[[], Awaitable[object] | None]) -> None:
        """Run the action, in a worker if it is a coroutine, and show any error that it raises."""
        with reporting_errors(self.app):
            if inspect.isawaitable(result := action()):
                self.run_worker(self._await(result))
        self.update_bars()

    async def _await(self, result: Awaitable[object]) -> None:
        with reporting_errors(self.app):
            await result
        self.update_bars()

    def run_worker(self, *args: Any, **options: Any) -> Worker[Any]:
        return super().run_worker(*args, **{"exit_on_error": False, **options})

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR and event.worker.error:
            report(self.app, event.worker.error)

    async def in_background(self, label: str, function: Callable[[BackgroundJob], T]) -> T:
        """Run `function` in a thread, with its progress in the bottom line. Quitting asks it to stop."""
        loop = asyncio.get_running_loop()

        def show(text: str) -> None:
            if job in self._jobs and self.is_attached:
                self._jobs[job] = one_line(text or label)
                self.update_bars()

        def relay(text: str) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(show, text)

        job = BackgroundJob(relay)
        self._jobs[job] = label
        self.update_bars()
        try:
            return await asyncio.to_thread(job.run, function)
        finally:
            job.stop.set()
            del self._jobs[job]

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def stop_jobs(self) -> None:
        for job in self._jobs:
            job.stop.set()

    async def ask(self, dialog: Screen[T]) -> T:
        return await self.app.push_screen_wait(dialog)

    async def show_page(self, title: str, lines: Sequence[AnyText]) -> None:
        from cockpit.widgets.dialogs import Pager  # the first frame does without dialogs

        await self.ask(Pager(title, lines))

    def tell(self, text: str, *, error: bool = False) -> None:
        say(self.app, text, error=error)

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
                    words = _AT_LINE.get(Path(command[0]).name, "{file}") if line else "{file}"
                    command += [word.format(file=path.absolute(), line=line) for word in words.split()]
                    code = subprocess.run(command).returncode
                    problem = tr("exit code {code}", code=code) if code else None
                except (OSError, ValueError, IndexError) as error:
                    problem = error
        except SuspendNotSupported as error:
            problem = error
        self.update()
        if problem:
            raise CockpitError(tr("the editor `{editor}` failed: {cause}; set $EDITOR", editor=editor, cause=problem))

    async def do_help(self) -> None:
        from cockpit.screens.key_lists import help_page

        await self.ask(help_page(self.KEYS, self.why_not, self.legend()))

    async def do_palette(self) -> None:
        from cockpit.screens.key_lists import palette

        if chosen := await self.ask(palette(self.all_keys(), self.why_not)):
            self.press(chosen.value)

    def init_advice(self) -> str:
        """The first step in a project that is not set up; empty in one that is."""
        if self.project.git_dir is None:
            return tr("This folder is not a git repository. Run `git init` and make a first commit.")
        if self.why_not_init():
            return ""
        return tr("Press {key} to write cockpit.yaml. It finds your agents and this project's checks.", key=INIT.shown)

    def why_not_init(self) -> str | None:
        return tr("cockpit.yaml is there already.") if (self.project.root / SETTINGS_FILE).exists() else None

    async def do_init(self) -> None:
        from cockpit.setup.settings_file import init_project

        await self.in_background(tr("looking for agents and checks"), lambda job: init_project(self.project))
        self.update()
        written = read_document(self.project.root / SETTINGS_FILE).text
        await self.show_page(SETTINGS_FILE, plain_lines(written))

    def do_theme(self) -> None:
        if self.app.no_color:
            raise CockpitError(tr("NO_COLOR is set, so there is one theme"))
        self.app.theme = name = next_of(THEMES, self.app.theme)
        key = self.key_for("preferences").shown
        self.tell(tr("To keep it, press {key} and write `theme: {name}`.", key=key, name=name))

    def do_preferences(self) -> None:
        if not (path := preferences_file()).exists():
            write_atomic(path, (bundled("templates") / path.name).read_bytes())
        self.edit_file(path)
        self.post_message(PreferencesChanged())

    def feedback_defaults(self) -> dict[str, str]:
        """What the feedback form starts with: a `tag`, or a `place` as `path:line`."""
        return {}

    def texts_to_paste(self) -> dict[str, str]:
        """What this screen can paste to the agent in the next pane, by the name that the choice shows."""
        return {}

    async def do_paste(self) -> None:
        await self.preload("cockpit.screens.pasting")
        from cockpit.screens.pasting import Pasting

        await Pasting(self.app, self.feed, self.tell).choose_and_paste(self.texts_to_paste())

    async def do_feedback(self) -> None:
        from cockpit.screens.feedback import give_feedback, usual_tags

        tags = await self.before_dialog(lambda: usual_tags(self.feed.project))
        if acknowledgement := await give_feedback(self.app, self.feed, tags, self.feedback_defaults()):
            self.tell(acknowledgement)

    def do_quit(self) -> None:
        self.app.exit()
