"""What `doctor` says of the hooks."""

import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress

from cockpit.agents.adapters import all_hooks
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr
from cockpit.hooks.status_files import fired_mark, last_fault
from cockpit.project.paths import Project
from cockpit.setup.doctor import Diagnosis
from cockpit.setup.hook_settings import HookEntry, installed_hooks


def examine_hooks(project: Project) -> Iterator[Diagnosis]:
    """Hooks are optional, so nothing here stops a run."""
    for agent in all_hooks():
        try:
            if hooks := installed_hooks(project, agent):
                yield _hooks(project, agent, hooks)
        except CockpitError as error:
            yield Diagnosis(f"hooks:{agent}", "warning", str(error), tr("correct {file}", file=error.file))
    if fault := last_fault(project):
        yield Diagnosis("hook-fault", "warning", fault, tr("once that is put right, dismiss it on the Run screen"))


def _hooks(project: Project, agent: str, hooks: list[HookEntry]) -> Diagnosis:
    dialect = all_hooks()[agent]
    name, again = f"hooks:{agent}", tr("run `{command}`", command=f"cockpit init --hooks {agent}")
    if missing := [event for event in dialect.events if event not in {hook[0] for hook in hooks}]:
        return Diagnosis(name, "warning", tr("there is no hook for {events}", events=", ".join(missing)), again)
    with suppress(ValueError):
        program = shlex.split(hooks[0][2])[0]
        if not shutil.which(program) and program[0] not in "$~":
            detail = tr("`{program}` is not installed, or not on the PATH", program=program)
            return Diagnosis(name, "warning", detail, again)
    if (mark := fired_mark(project, agent)).exists():
        moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(mark.stat().st_mtime))
        return Diagnosis(name, "ok", tr("last fired at {time}", time=moment))
    fix = tr(dialect.trust) if dialect.trust else tr("start a new conversation in this project, and look again")
    return Diagnosis(name, "warning", tr("installed, but they have never fired"), fix)
