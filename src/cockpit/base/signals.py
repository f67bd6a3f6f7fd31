"""What a process does when it is told to end."""

import signal
from collections.abc import Callable


def on_ending(handler: Callable[[], object]) -> None:
    """Call `handler` at SIGTERM and SIGHUP. A signal that is already ignored, as under `nohup`, stays ignored."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: handler())
