"""A scratch project whose agents are scripts, for the real engine to drive."""

import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import yaml

from cockpit.actions.decisions import Decisions
from cockpit.base.messages import tr
from cockpit.git.gateway import Git
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.templates import bundled
from cockpit.rules.distilling import distill, usual_drafter
from cockpit.rules.editing import DEFAULT_TEAM, Editor
from cockpit.rules.rule_text import hits_text

TASK = "todo/pending/step01_discounts.md"

_GIT_SETTINGS = {
    "user.name": "cockpit demo",
    "user.email": "demo@localhost",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


def build_demo(folder: Path, *, pause: float, language: str) -> Project:
    """`pause` is the seconds that an agent waits after each line, so that a person can follow."""
    root, source = folder.resolve() / "shop", bundled("templates") / "demo"
    shutil.copytree(source / "project", root, ignore=shutil.ignore_patterns("__pycache__"))
    agent = {
        "kind": "command",
        "command": [sys.executable, str(source / "actor.py")],
        "env": {"DEMO_PAUSE": str(pause)},
    }
    settings = {
        "version": 1,
        "language": language,
        "agents": {"script1": agent, "script2": agent},
        "checks": [{"name": "tests", "run": f"{shlex.quote(sys.executable)} -B tests/run.py {{junit}}"}],
    }
    (root / SETTINGS_FILE).write_text(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), encoding="utf-8")
    git = Git(root)
    git.run("init", "--quiet", "--template=", "--initial-branch=main")
    for name, value in _GIT_SETTINGS.items():
        git.run("config", name, value)
    git.run("add", "--all", "--force")
    git.run("commit", "--quiet", "--message", "Start the shop")
    return Project.find(root)


def play_the_person(project: Project, tell: Callable[[str], None]) -> bool:
    """Do what a person would in the UI: distil rules, accept them and retry. False if there is no rule to accept."""
    drafted = distill(project, usual_drafter(project)).drafted
    for rule_id in drafted:
        editor = Editor(project)
        edit = editor.accept(rule_id, {}, DEFAULT_TEAM)
        tell(tr("The script, as the person: {command}", command="cockpit rules distill"))
        tell(f"  {rule_id}  {edit.rule.sentence()} ({hits_text(edit.rule.trigger_count)})")
        tell(tr("The script, as the person: {command}", command=f"cockpit rules accept {rule_id}; cockpit retry"))
        for line in edit.trial.lines() if edit.trial else ():
            tell(f"  {line}")
        editor.save(edit)
    if drafted:
        Decisions(project).retry()
    return bool(drafted)
