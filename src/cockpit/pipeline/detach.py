"""Start a runner that outlives whoever asked for it."""

import subprocess
import sys

from cockpit.pipeline.entries import Opened
from cockpit.pipeline.opening import open_or_resume
from cockpit.workspace.project import Project
from cockpit.workspace.run_lock import run_lock

LOG_FILE = "runner.log"


def start_runner(
    project: Project, opened: Opened | None = None, *, unattended: bool = False
) -> "subprocess.Popen[bytes]":
    """It takes up the run that is `opened` here, or else the checkout's own. Closing the pane does not reach it."""
    with run_lock(project):  # refuse now what the runner would refuse unseen
        open_or_resume(project, opened)
    with (project.checkout_dir / LOG_FILE).open("wb") as log:
        return subprocess.Popen(
            # -P: a `cockpit` folder in the project must not stand in for the program.
            [sys.executable, "-P", "-m", "cockpit", "run", *["--yes"] * unattended],
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
