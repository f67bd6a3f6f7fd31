"""What a pane of `cockpit split` runs first: `pane_start TMUX BUFFER COMMAND...`.

A pane gets the variables of the tmux server, which may be older than the person's shell. Those of the shell come
through a paste buffer, so that no secret stands on a command line or in a file.
"""

import json
import os
import signal
import subprocess
import sys

_OF_THE_PANE = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "PWD", "COLUMNS", "LINES")


def main(tmux: str, buffer: str, *command: str) -> None:
    handed = subprocess.check_output([tmux, "save-buffer", "-b", buffer, "-", ";", "delete-buffer", "-b", buffer])
    variables = {name: value for name, value in json.loads(handed).items() if name not in _OF_THE_PANE}
    variables |= {name: os.environ[name] for name in _OF_THE_PANE if name in os.environ}
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(command[0], command, variables)


if __name__ == "__main__":
    main(*sys.argv[1:])
