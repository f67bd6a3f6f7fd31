"""Run by `wrap.sh` in cockpit's Python, with a program's name and its arguments."""

import os
import signal
import sys
from importlib import import_module

sys.path.append(os.path.normpath(f"{__file__}/../../../../../.."))
code = import_module(f"cockpit.evidence.checks.reporters.around_{sys.argv[1]}").run(sys.argv[2:])
if code is None:  # it runs no tests
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvp(sys.argv[1], sys.argv[1:])
sys.exit(code if code >= 0 else 128 - code)
