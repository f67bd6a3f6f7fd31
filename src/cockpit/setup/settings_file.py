"""Write a project's first `cockpit.yaml`."""

import os
from dataclasses import dataclass
from pathlib import Path

import yaml

from cockpit.agents.launch import installed_kinds
from cockpit.base.files import write_atomic
from cockpit.base.messages import language, tr
from cockpit.evidence.detection import detect_checks
from cockpit.languages import all_languages
from cockpit.languages.common.package_folders import PackageFolder
from cockpit.project.agent_kinds import kind_names
from cockpit.project.paths import SETTINGS_FILE, TODO_DIR, Project
from cockpit.project.settings import Check, Settings, load_settings

_OWN_AGENT = "mine: {kind: command, command: [python, my_agent.py]}"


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
    def has_agents(self) -> bool:
        """False while the settings only fall back on a default agent, and no agent is installed."""
        return bool(self.installed) or "agents" in self.settings.model_fields_set

    @property
    def message(self) -> str:
        if self.written:
            return tr("Wrote {file}", file=SETTINGS_FILE)
        return tr("Kept {file} as it is", file=SETTINGS_FILE)


def project_to_set_up(start: Path, *, here: bool = False) -> Project:
    """The project around `start`; but in a monorepo that does not use cockpit yet, the package around it."""
    project, start = Project.find(start), start.resolve()
    if here:
        return Project(
            start, project.git_dir, folder="/".join(start.relative_to(project.top).parts) if project.git_dir else ""
        )
    is_used = (project.root / SETTINGS_FILE, project.root / TODO_DIR / "pending", project.state_dir / "runs")
    if project.git_dir is None or any(map(os.path.lexists, is_used)):
        return project
    top, manifests = (
        PackageFolder(project.top, project.top),
        [name for each in all_languages() for name in each.manifests],
    )
    packages = [folder for folder in top.descendants() if folder.has(*manifests)] if start != top.path else []
    around = [folder for folder in packages if start.is_relative_to(folder.path)]
    # A project with one inner package, such as its `frontend/`, is no monorepo.
    is_monorepo = len(packages) > len(around) or not top.has(*manifests)
    return project.in_folder(around[-1].name) if around and is_monorepo else project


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
    example = Check(name="tests", run="python -m pytest -q --junitxml={junit}")
    lines = [
        "version: 1",
        f"language: {language()}  # en, zh",
        "",
        *(_agent_lines(installed) if installed else _lines_without_agents()),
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


def _agent_lines(installed: tuple[str, ...]) -> list[str]:
    judge = installed[:2][-1]
    return [
        "# " + tr("A story goes to the first agent twice, to a second twice, then to the first to find the cause."),
        "agents:",
        *(f"  {kind}: {{kind: {kind}}}" for kind in installed),
        f"  # {_OWN_AGENT}",
        "",
        "# " + tr("The first agent plays every role. Another model makes a more independent judge."),
        f"# roles: {{reviewer: {judge}, auditor: {judge}}}",
    ]


def _lines_without_agents() -> list[str]:
    kinds = ", ".join(kind_names())
    return [
        "# " + no_agent_advice(),
        "# " + tr("The kinds are: {kinds}", kinds=kinds),
        "# agents:",
        f"#   {_OWN_AGENT}",
    ]


def no_agent_advice() -> str:
    return tr("No agent was found on this machine. Install one, and name it under `agents` in cockpit.yaml.")


def check_lines(check: Check) -> list[str]:
    """The check as an item of a YAML list."""
    fields = {"name": check.name, "layer": check.layer, **check.model_dump(mode="json", exclude_defaults=True)}
    style = None if check.paths else False  # a list of paths stays on one line
    text: str = yaml.safe_dump([fields], sort_keys=False, allow_unicode=True, width=1 << 20, default_flow_style=style)
    return text.rstrip("\n").split("\n")
