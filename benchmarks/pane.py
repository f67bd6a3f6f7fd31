"""An app in a pseudo-terminal, timed from outside. Run as a script, it is that app: `pane.py SCREEN STALLS`."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

_TICK = 0.005
_PATIENCE = 120
_COLOUR = "\x1b[0m"
"""It ends each coloured piece of a frame, and is in none of the other things that an app writes."""


class Pane:
    def __init__(self, command: list[str], folder: Path) -> None:
        self._terminal, inner = pty.openpty()
        termios.tcsetwinsize(inner, (40, 60))
        self.began = time.monotonic()
        self.process = subprocess.Popen(command, cwd=folder, stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)

    def __enter__(self) -> "Pane":
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)

    @property
    def processor_seconds(self) -> float:
        import psutil  # not in the app that is served

        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def send(self, keys: str) -> None:
        os.write(self._terminal, keys.encode())

    def sees(self, text: str | re.Pattern[bytes]) -> float:
        """The moment when it was drawn."""
        wanted = re.compile(re.escape(text.encode())) if isinstance(text, str) else text
        seen, deadline = b"", time.monotonic() + _PATIENCE
        while not wanted.search(seen):
            if not select.select([self._terminal], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"{text!r} never showed")
            seen = seen[-200:] + os.read(self._terminal, 1 << 16)
        return time.monotonic()

    def drain(self, quiet: float, longest: float = _PATIENCE) -> None:
        deadline = time.monotonic() + longest
        while time.monotonic() < deadline and select.select([self._terminal], [], [], quiet)[0]:
            os.read(self._terminal, 1 << 16)

    def cost_of_keys(self, keys: str) -> tuple[list[float], float]:
        """Their times, and the mean processor time of one, which other load on the machine changes far less."""
        before, times = self.processor_seconds, self.time_keys(keys)
        return times, (self.processor_seconds - before) / len(keys) * 1000

    def time_keys(self, keys: str, pause: float = 0.08, shows: str | re.Pattern[bytes] = _COLOUR) -> list[float]:
        """Milliseconds from each key to the start of the first frame after it, or to what it `shows`."""
        times = []
        for key in keys:
            self.drain(pause, 1)
            began = time.monotonic()
            self.send(key)
            times.append((self.sees(shows) - began) * 1000)
        return times


def served(screen: str, stalls: Path) -> list[str]:
    return [sys.executable, __file__, screen, str(stalls)]


def longest_stall(stalls: Path, since: float) -> float:
    """The most milliseconds that a 5 ms timer inside the app was kept waiting."""
    rows = [line.split() for line in stalls.read_text().split("\n")[:-1]]
    return max(float(late) for when, late in rows if float(when) >= since) * 1000


def _serve(screen: str, stalls: str) -> None:
    import asyncio
    import gc

    gc.disable()  # as `cockpit.__main__` does, until the first frame
    from cockpit.app import CockpitApp
    from cockpit.project.paths import Project

    async def watch(pilot: object) -> None:
        with Path(stalls).open("w", buffering=1) as log:
            while True:
                before = time.monotonic()
                await asyncio.sleep(_TICK)
                print(before, time.monotonic() - before - _TICK, file=log)

    CockpitApp(Project.find(), screen).run(auto_pilot=watch)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
