"""A scratch project whose agents are scripts, for the real engine to drive."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import yaml

from cockpit.actions.decisions import Decisions
from cockpit.actions.starting import Place, prepare_start
from cockpit.actions.turns import own_commands, rewind
from cockpit.base.messages import tr
from cockpit.evidence.report import marks_line, summary_marks
from cockpit.git.gateway import Git
from cockpit.project.paths import SETTINGS_FILE, Project
from cockpit.project.templates import bundled
from cockpit.rules.distilling import distill, usual_drafter
from cockpit.rules.editing import DEFAULT_TEAM, Editor
from cockpit.rules.rule_text import hits_text
from cockpit.runs.budget import Orders
from cockpit.runs.model.entries import Opened
from cockpit.runs.opening import start_runner
from cockpit.setup.demo_agent import SCENES, DemoAgent
from cockpit.turns.commands import note_as_seen
from cockpit.turns.judgements import judgement_of
from cockpit.turns.text import status_of

TASK = "todo/pending/step01_discounts.md"

_GIT_SETTINGS = {
    "user.name": "cockpit demo",
    "user.email": "demo@localhost",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
}


def build_demo(folder: Path, *, pause: float, language: str) -> Project:
    """`pause` is the seconds that an agent waits after each line, so that a person can follow.

    The settings name no path. So this process, and all that it starts, finds their two commands through its PATH.
    """
    root, source = folder.resolve() / "shop", bundled("templates") / "demo"
    shutil.copytree(source / "project", root, ignore=shutil.ignore_patterns("__pycache__"))
    _put_on_path(root.with_name("bin"), {"python": [], "scripted-agent": [str(source / "actor.py")]})
    agent = {"kind": "command", "command": ["scripted-agent"], "env": {"DEMO_PAUSE": str(pause)}}
    settings = {
        "version": 1,
        "language": language,
        "agents": {"script1": agent, "script2": agent},
        "checks": [{"name": "tests", "run": "python -B tests/run.py {junit}"}],
    }
    (root / SETTINGS_FILE).write_text(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), encoding="utf-8")
    git = Git(root)
    git.run("init", "--quiet", "--template=", "--initial-branch=main")
    for name, value in _GIT_SETTINGS.items():
        git.run("config", name, value)
    git.run("add", "--all", "--force")
    git.run("commit", "--quiet", "--message", "Start the shop")
    project = Project.find(root)
    note_as_seen(project, own_commands(project))
    return project


def _put_on_path(folder: Path, commands: dict[str, list[str]]) -> None:
    """Each command is this Python with some arguments."""
    folder.mkdir()
    for name, arguments in commands.items():
        line = shlex.join([sys.executable, *arguments])
        (folder / name).write_text(f'#!/bin/sh\nexec {line} "$@"\n', encoding="utf-8")
        (folder / name).chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ.get('PATH', os.defpath)}"


def demo_opening(project: Project) -> Opened | None:
    """Commit what the agent beside wrote, since a run starts on a clean tree."""
    git = Git(project.root)
    git.run("add", "--all")
    git.run("commit", "--quiet", "--allow-empty", "--message", "Add a sales tax")
    _, opened = prepare_start(project, str(project.root / TASK), Place.CHECKOUT, Orders())
    return opened


def start_demo_run(project: Project) -> None:
    start_runner(project, demo_opening(project))


def play_the_turns(agent: DemoAgent, tell: Callable[[str], None]) -> None:
    """With no screen: tell each turn's verdict, and rewind the one that fails."""
    for scene in SCENES:
        turn = agent.play(scene)
        tell(f"{status_of(turn)[0]} {turn.number} {turn.prompt} · {turn.agent}: “{turn.last_words}”")
        if turn.result and (judgement := judgement_of(agent.project, turn)):
            marks = marks_line(summary_marks(judgement))
            tell("\n".join(f"  {line}" for line in (marks, turn.result.headline) if line))
        if turn.verdict == "rejected":
            tell(tr("The script, as the person: {command}", command=f"cockpit rewind {turn.number}"))
            rewind(agent.project, turn.number)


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
