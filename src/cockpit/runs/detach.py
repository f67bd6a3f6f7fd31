"""Start a runner that outlives whoever asked for it."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from cockpit.project.paths import Project
from cockpit.project.run_lock import run_lock
from cockpit.runs.model.entries import Opened
from cockpit.runs.opening import open_or_resume

LOG_FILE = "runner.log"


def start_runner(
    project: Project, opened: Opened | None = None, *, unattended: bool = False, until: str | None = None
) -> "subprocess.Popen[bytes]":
    """It takes up the run that is `opened` here, or else the checkout's own. Closing the pane does not reach it."""
    with run_lock(project):  # refuse now what the runner would refuse unseen
        open_or_resume(project, opened)
    options = [*(["--yes"] if unattended else []), *(["--until", until] if until else [])]
    return detached(project, ["run", *options], project.checkout_dir)


def detached(project: Project, arguments: Sequence[str], folder: Path) -> "subprocess.Popen[bytes]":
    """`cockpit ARGUMENTS` in a session of its own, with its log in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOG_FILE).open("wb") as log:
        return subprocess.Popen(
            # -P: a `cockpit` folder in the project must not stand in for the program.
            [sys.executable, "-P", "-m", "cockpit", *arguments],
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
