"""Drive the app by keys: in process for behaviour and snapshots, and in a real tmux for the whole path."""

import asyncio
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager

import pytest
from rich.cells import cell_len
from textual._context import visible_screen_stack

from cockpit.app import CockpitApp
from cockpit.widgets.message_line import log_file
from tests.support import wait_for

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


def assert_no_bug():
    """The app survives its own bugs, so a test has to ask."""
    assert not log_file().exists(), log_file().read_text(encoding="utf-8")


class Pane:
    def __init__(self, pilot, expects_bugs=False):
        self.pilot, self.app, self.expects_bugs = pilot, pilot.app, expects_bugs

    @property
    def text(self):
        """The screen, as a person sees it."""
        visible_screen_stack.set(self.app._background_screens)  # what shows around a dialog
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    @property
    def messages(self):
        """Those in the message line, and the errors that wait for their turn there."""
        return [each.text for each in (*self.app.messages.errors, self.app.messages.notice) if each]

    async def sees(self, wanted, seconds=60):
        await self.until(lambda: wanted in self.text, seconds)

    async def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while self.app._batch_count or not condition():  # nobody sees a frame that is held back
            if not self.expects_bugs:
                assert_no_bug()
            assert time.monotonic() < deadline, f"the condition never held on:\n{self.text}"
            await asyncio.sleep(0.03)

    async def told(self, wanted):
        await self.until(lambda: any(wanted in text for text in self.messages))

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def click(self, text):
        """On the last place that shows it."""
        await self.sees(text)
        await self.pilot.pause()
        y, line = [row for row in enumerate(self.text.split("\n")) if text in row[1]][-1]
        await self.pilot.click(offset=(cell_len(line.partition(text)[0]), y))

    async def type(self, text):
        """Into the dialog's input, and then Enter."""
        await self.until(lambda: self.app.focused is not None)
        self.app.focused.value = text
        await self.pilot.pause()
        await self.press("enter")


async def opened(pilot):
    """Past the first frame."""
    await Pane(pilot, expects_bugs=True).until(lambda: pilot.app.is_open)
    await pilot.pause()


@asynccontextmanager
async def pane(project, size=(60, 30), first="run", *, expects_bugs=False):
    async with CockpitApp(project, first).run_test(size=size) as pilot:
        await opened(pilot)
        yield Pane(pilot, expects_bugs)
    if not expects_bugs:
        assert_no_bug()


class Tmux:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *args):
        done = subprocess.run(
            ["tmux", "-u", "-f", os.devnull, "-L", self.socket, *args], capture_output=True, encoding="utf-8"
        )
        return done.stdout

    @property
    def text(self):
        return self("capture-pane", "-p")

    def sees(self, wanted):
        try:
            wait_for(lambda: wanted in self.text)
        except AssertionError:
            raise AssertionError(f"{wanted!r} never showed on:\n{self.text}") from None

    def press(self, *keys):
        self("send-keys", *keys)

    def type(self, text):
        self("send-keys", "-l", text)
        self.press("Enter")


@contextmanager
def tmux(folder, *args, size=(60, 30)):
    """`cockpit ARGS` in a private tmux server."""
    server = Tmux(f"cockpit-test-{os.urandom(4).hex()}")
    command = shlex.join(
        ["env", "-u", "COLUMNS", "-u", "LINES", "LANG=C.UTF-8", sys.executable, "-m", "cockpit", *args]
    )
    server("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(folder), command)
    try:
        yield server
        assert_no_bug()
    finally:
        server("kill-server")
