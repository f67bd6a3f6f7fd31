"""What surrounds every command: the language, the one clear error and the exit code. It loads no click."""

import os
import sys
from collections.abc import Callable
from typing import NoReturn

from cockpit.base.errors import CockpitError, Exit, Stopped
from cockpit.base.signals import on_ending
from cockpit.cli.output import tell
from cockpit.project.paths import Project
from cockpit.project.preferences import choose_language


def _interrupt() -> None:
    """As Ctrl-C, so that checks are ended and temporary copies removed. A second signal does not cut that short."""
    on_ending(lambda: None)
    raise KeyboardInterrupt


def follow_moves() -> None:
    """Before anything looks for a run. Most repositories have no worktree, and load nothing for it."""
    project = Project.find()
    if project.git_dir and (project.common_dir / "worktrees").exists():
        from cockpit.copies import moved_worktrees

        moved_worktrees.follow_moves(project)


def run_command(command: Callable[[], int | None]) -> NoReturn:
    """A command returns its exit code, or None for success."""
    on_ending(_interrupt)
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
