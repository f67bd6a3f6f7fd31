"""Work in UTF-8 whatever the locale says. Every hook loads this file, so it imports nothing slow."""

import io
import os
import sys


def use_utf8() -> None:
    """Call it first. Where Python takes file names and arguments for ASCII, the program starts again.

    With an option and not PYTHONUTF8, which the user's checks would inherit.
    """
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
