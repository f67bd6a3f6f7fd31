"""Write a project's first `cockpit.yaml`."""

import os
from dataclasses import dataclass

import yaml

from cockpit.agents.launch import installed_kinds
from cockpit.base.files import write_atomic
from cockpit.base.messages import language, tr
from cockpit.evidence.detection import detect_checks
from cockpit.project.agent_kinds import default_kind
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.settings import Check, Settings, load_settings


@dataclass(frozen=True)
class Initialised:
    written: bool
    """False when the file was there already, and was kept."""
    settings: Settings
    """What the file says now."""
    installed: tuple[str, ...]
    """The kinds of agent on this machine."""
    unlisted: tuple[Check, ...] = ()
    """Checks that were detected, and that a kept file has nothing like."""

    @property
    def message(self) -> str:
        if self.written:
            return tr("Wrote {file}", file=SETTINGS_FILE)
        return tr("Kept {file} as it is", file=SETTINGS_FILE)


def init_project(project: Project) -> Initialised:
    """Can be repeated: it overwrites nothing, and executes nothing."""
    path, installed, checks = project.root / SETTINGS_FILE, installed_kinds(), detect_checks(project.root)
    if not os.path.lexists(path):
        write_atomic(path, settings_text(installed, checks))
        return Initialised(True, load_settings(project), installed)
    settings = load_settings(project)
    covered = {(check.layer, check.cwd) for check in settings.checks}
    unlisted = tuple(check for check in checks if (check.layer, check.cwd) not in covered)
    return Initialised(False, settings, installed, unlisted)


def settings_text(installed: tuple[str, ...], checks: list[Check]) -> str:
    agents = installed or (default_kind(),)
    example = Check(name="tests", run="python -m pytest -q --junitxml={junit}")
    lines = [
        "version: 1",
        f"language: {language()}  # en, zh",
        "",
        "# " + tr("A story goes to the first agent twice, to a second twice, then to the first as router."),
        *([] if installed else ["# " + tr("No agent was found on this machine; `cockpit doctor` says what to do.")]),
        "agents:",
        *(f"  {kind}: {{kind: {kind}}}" for kind in agents),
        "  # mine: {kind: command, command: [python, my_agent.py]}",
        "",
        "# " + tr("The first agent plays every role. Another model makes a more independent judge."),
        f"# roles: {{reviewer: {agents[:2][-1]}, auditor: {agents[:2][-1]}}}",
        "",
        "# " + tr("cockpit runs these itself. `cockpit doctor --try` shows whether it can follow each test."),
        *([] if checks else ["# " + tr("None was detected. Add the commands that must pass.")]),
        "checks:",
        *(f"  {line}" for check in checks for line in check_lines(check)),
        *([] if checks else (f"  # {line}" for line in check_lines(example))),
        "",
        "# limits: {attempt_seconds: 1800, check_seconds: 900, run_hours: 8, run_usd: null}",
    ]
    return "\n".join(lines) + "\n"


def check_lines(check: Check) -> list[str]:
    """The check as an item of a YAML list."""
    fields = {"name": check.name, "layer": check.layer, **check.model_dump(mode="json", exclude_defaults=True)}
    style = None if check.paths else False  # a list of paths stays on one line
    text: str = yaml.safe_dump([fields], sort_keys=False, allow_unicode=True, width=1 << 20, default_flow_style=style)
    return text.rstrip("\n").split("\n")
