"""The person's `notify` command. The runner calls it, so it fires once, whether or not a pane is open."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.base.printable import one_line
from cockpit.base.secrets import mask
from cockpit.project.paths import Project
from cockpit.project.preferences import NOTIFY_FIELDS, load_preferences
from cockpit.runs.model.stages import Stage
from cockpit.runs.model.state import RunState
from cockpit.runs.render.phrases import stage_label


class Alerts:
    """Each question is told once, and none that was there before this runner."""

    def __init__(self, project: Project, state: RunState) -> None:
        self._project, self._told, self._was_closed = project, state.question, state.closed

    def asks(self, state: RunState) -> None:
        if state.question and state.question is not self._told:
            self._told = state.question
            notify(self._project, state.question.topic, f"{stage_label(state.stage)}: {state.question.summary}")

    def ends(self, state: RunState) -> None:
        if state.stage is Stage.DONE and not (self._was_closed or state.reviewed):
            notify(self._project, "done", f"{stage_label(state.stage)}: {state.target.title}")


def notify(project: Project, event: str, message: str) -> None:
    """The message goes as a whole argument or a variable, never into a command line. A failure stops no run."""
    title, message = one_line(f"cockpit · {project.name}"), one_line(mask(message))
    try:
        if not (command := load_preferences().notify):
            return
        fields = dict(zip(NOTIFY_FIELDS, (title, message), strict=True))
        variables = {"TITLE": title, "MESSAGE": message, "EVENT": event, "FOLDER": str(project.root)}
        child = subprocess.Popen(
            [fields.get(word, os.path.expanduser(word)) for word in command],  # noqa: PTH111 - Path would mangle a URL
            cwd=Path.home(),  # a relative name must not find a program of the project
            env=os.environ | {f"COCKPIT_{name}": value for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except (CockpitError, OSError, ValueError) as error:
        print(one_line(tr("the notify command could not run: {cause}", cause=error)), file=sys.stderr)
        return
    threading.Thread(target=child.wait, daemon=True).start()
