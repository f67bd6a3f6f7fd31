"""Picks a hook, the UI or a command before importing any of them."""

import gc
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
    from cockpit.hooks.main import run_hook

    code = run_hook(agent)
    gc.freeze()  # or Python searches it at the exit
    return code


def _dispatch() -> int | None:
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
