"""A scratch project whose agents are scripts, for the real engine to drive."""

import shlex
import shutil
import sys
from pathlib import Path

import yaml

from cockpit.workspace.git import Git
from cockpit.workspace.project import SETTINGS_FILE, Project
from cockpit.workspace.templates import bundled

TASK = "todo/pending/step01_discounts.md"

_GIT_SETTINGS = {
    "user.name": "cockpit demo",
    "user.email": "demo@localhost",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


def build_demo(folder: Path, *, pause: float, language: str) -> Project:
    """`pause` is the seconds that an agent lingers over each line, for a person to follow."""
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
