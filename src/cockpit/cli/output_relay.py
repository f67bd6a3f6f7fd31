"""Pass a command's output on as it comes, and keep its end. A command that had a terminal still has one."""

import os
import select
import subprocess
import termios
from contextlib import suppress

_KEPT_BYTES = 4000
_CHUNK = 1 << 16
_LAST_READS = 32


class Relay:
    def __init__(self) -> None:
        self._tail = b""
        self._targets: dict[int, int] = {}
        self.stdout = self._open(1)
        # One channel for both keeps their order.
        self.stderr = self.stdout if os.path.sameopenfile(1, 2) else self._open(2)

    def pump(self, child: "subprocess.Popen[bytes]") -> str:
        """Until the child ends: what it left running in the background is not waited for."""
        for end in {self.stdout, self.stderr}:
            os.close(end)
        while self._targets and child.poll() is None:
            self._pass_on(0.1)
        for _ in range(_LAST_READS):
            self._pass_on(0)
        # Half a line may hold half a secret, which no mask would know.
        whole = self._tail if len(self._tail) < _KEPT_BYTES else self._tail.partition(b"\n")[2]
        return whole.decode(errors="replace")

    def _open(self, target: int) -> int:
        source, end = os.openpty() if os.isatty(target) else os.pipe()
        if os.isatty(target):
            modes = termios.tcgetattr(end)
            modes[1] &= ~termios.OPOST  # the real terminal does that
            termios.tcsetattr(end, termios.TCSANOW, modes)
            termios.tcsetwinsize(end, termios.tcgetwinsize(target))
        self._targets[source] = target
        return end

    def _pass_on(self, seconds: float) -> None:
        for source in select.select(list(self._targets), [], [], seconds)[0]:
            with suppress(OSError):  # the command closed its terminal, or the reader has gone
                if chunk := os.read(source, _CHUNK):
                    self._tail = (self._tail + chunk)[-_KEPT_BYTES:]
                    while chunk:
                        select.select([], [self._targets[source]], [])
                        chunk = chunk[os.write(self._targets[source], chunk) :]
                    continue
            os.close(source)
            del self._targets[source]
