"""Picks a hook, the UI or a command before importing any of them."""

import atexit
import gc
import os
import sys

from cockpit.base.utf8 import use_utf8

TYPE_CHECKING = False  # importing `typing` would slow every hook
if TYPE_CHECKING:
    from cockpit.setup.demo_agent import DemoAgent


def main() -> None:
    use_utf8()
    if len(sys.argv) == 3 and sys.argv[1] == "hook" and not sys.argv[2].startswith("-"):
        sys.exit(_hook(sys.argv[2]))
    from cockpit.cli.entry import run_command
    from cockpit.cli.fast_commands import quick_command

    if quick := quick_command(sys.argv[1:], _open_ui):
        gc.disable()  # until the exit, or the UI's first frame
    run_command(quick or _dispatch)


def _hook(agent: str) -> int:
    gc.disable()  # the process is short, and searching it for garbage would take a tenth of its time
    sys.setswitchinterval(0.0002)  # or a thread that starts git waits 5 ms for its turn after each system call
    codes: list[int] = []
    atexit.register(_leave_at_once, codes)  # now, so that it comes after the clean-up that the hook's work registers
    from cockpit.hooks.main import run_hook

    codes.append(run_hook(agent))
    return codes[0]


def _leave_at_once(codes: list[int]) -> None:
    """The agent need not wait while Python takes its modules apart. There is no code if a signal ended the hook."""
    if codes:
        sys.stdout.flush()
        os._exit(codes[0])


def _dispatch() -> int | None:
    gc.set_threshold(50_000)  # modules and syntax trees are many objects, and none of them is garbage
    from cockpit.cli.main import dispatch

    return dispatch(sys.argv[1:], _open_ui)


def _open_ui(demo_agent: "DemoAgent | None" = None) -> None:
    gc.disable()  # until the first frame
    from cockpit.base.variables import variable_set
    from cockpit.cli.entry import follow_moves

    follow_moves()
    with variable_set("TEXTUAL_FPS", "240"):  # a new screen's frame waits for Textual's next tick
        from cockpit.app import open_ui
    open_ui(demo_agent=demo_agent)


if __name__ == "__main__":
    main()
