"""What surrounds every command: the language, the one clear error and the exit code. It loads no click."""

import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from cockpit.cli.output import tell
from cockpit.errors import CockpitError, Exit, Stopped
from cockpit.text.decoding import read_document
from cockpit.text.messages import set_language
from cockpit.workspace.preferences import own_language
from cockpit.workspace.project import SETTINGS_FILE, Project

_CHINESE = re.compile(r"""["']?\blanguage["']?\s*:\s*["']?zh\b""")


def run_command(command: Callable[[], int | None]) -> NoReturn:
    """A command returns its exit code, or None for success."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        choose_language(Project.find())
        sys.exit(command() or Exit.OK)
    except (KeyboardInterrupt, Stopped):
        sys.exit(Exit.INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # `| head` has read enough
        sys.exit(Exit.REJECTED)
    except CockpitError as error:
        tell(f"cockpit: {error}")
    except OSError as error:
        tell(f"cockpit: {CockpitError(error.strerror or str(error), error.filename)}")
    sys.exit(Exit.BAD_INPUT)


def choose_language(project: Project) -> None:
    """A glance at the settings, since commands that need no settings must not pay for parsing them."""
    with suppress(CockpitError):
        if (path := project.root / SETTINGS_FILE).exists():
            lines = read_document(path).text.split("\n")
            set_language("zh" if any(_CHINESE.search(line.partition("#")[0]) for line in lines) else "en")
        else:
            set_language(own_language())
