"""What `doctor` says of the hooks."""

import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress

from cockpit.bridge.hooks.dialects import EVENTS
from cockpit.bridge.records import fired_mark, last_fault
from cockpit.bridge.setup.hooks import TRUST, installed_hooks
from cockpit.errors import CockpitError
from cockpit.onboarding.doctor import Item
from cockpit.text.messages import tr
from cockpit.workspace.project import Project


def examine_hooks(project: Project) -> Iterator[Item]:
    """Hooks are optional, so nothing here stops a run."""
    for agent in EVENTS:
        try:
            if hooks := installed_hooks(project, agent):
                yield _hooks(project, agent, hooks)
        except CockpitError as error:
            yield Item(f"hooks:{agent}", "warning", str(error), tr("correct {file}", file=error.file))
    if fault := last_fault(project):
        yield Item("hook-fault", "warning", fault, tr("once that is put right, dismiss it on the Run screen"))


def _hooks(project: Project, agent: str, hooks: list[tuple[str, str | None, str]]) -> Item:
    name, again = f"hooks:{agent}", tr("run `{command}`", command=f"cockpit init --hooks {agent}")
    if missing := [event for event in EVENTS[agent] if event not in {hook[0] for hook in hooks}]:
        return Item(name, "warning", tr("there is no hook for {events}", events=", ".join(missing)), again)
    with suppress(ValueError):
        program = shlex.split(hooks[0][2])[0]
        if not shutil.which(program) and program[0] not in "$~":
            detail = tr("`{program}` is not installed, or not on the PATH", program=program)
            return Item(name, "warning", detail, again)
    if (mark := fired_mark(project, agent)).exists():
        moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(mark.stat().st_mtime))
        return Item(name, "ok", tr("last fired at {time}", time=moment))
    fix = tr(TRUST[agent]) if agent in TRUST else tr("start a new conversation in this project, and look again")
    return Item(name, "warning", tr("installed, but they have never fired"), fix)
