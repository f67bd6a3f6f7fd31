"""`split`, `hook` and `mcp`, and the hooks and skills of `init`."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from cockpit.agents.adapters import adapter_for, all_hooks
from cockpit.base.errors import CockpitError
from cockpit.base.messages import tr, translatable, trn
from cockpit.cli.output import show, show_json, tell
from cockpit.project.agent_kinds import default_kind
from cockpit.project.paths import SETTINGS_FILE, Project

if TYPE_CHECKING:
    from cockpit.turns.commands import Command


@click.command()
@click.argument("agent", type=click.Choice(list(all_hooks())))
def hook(agent: str) -> int:
    """Answer one hook payload on stdin. `cockpit init --hooks AGENT` has the agent call this.

    \b
    cockpit hook claude < payload.json
    """
    from cockpit.hooks.main import run_hook

    return run_hook(agent)


@click.command()
def mcp() -> None:
    """Serve this project to an agent over MCP, on stdin and stdout.

    \b
    claude mcp add cockpit -- cockpit mcp
    codex mcp add cockpit -- cockpit mcp
    """
    from cockpit.agents.parent_variables import take_agents_variables
    from cockpit.mcp.server import serve

    take_agents_variables()
    serve(Project.find())


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("agent", nargs=-1, metavar="[AGENT [ARGUMENT]...]")
def split(agent: tuple[str, ...]) -> None:
    """Open an agent and cockpit side by side in tmux. AGENT is one of cockpit.yaml, or a program.

    \b
    cockpit split
    cockpit split claude --continue
    """
    from cockpit.agents import tmux

    project = Project.find()
    if not shutil.which("tmux"):
        raise CockpitError(tr("`{program}` is not installed, or not on the PATH", program="tmux"))
    command, env = _agent_command(project, agent)
    ui = [sys.executable, "-P", "-m", "cockpit"]
    if os.environ.get("TMUX"):
        tmux.split_here(project, command, env)
        then = ui
    else:
        then = ["tmux", "attach-session", "-t", tmux.split_session(project, ui, command, env)]
    if sys.stdin.isatty() and sys.stdout.isatty():
        os.execvp(then[0], then)
    typed = "cockpit" if then is ui else " ".join(then)
    tell(tr("The agent's pane is open. At a terminal, run `{command}`.", command=typed))


def _agent_command(project: Project, words: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """As the person would start it: `args` and `wrapper` are for the runs that cockpit drives."""
    from cockpit.project.settings import load_settings

    settings = load_settings(project)
    name, *arguments = words or [settings.rungs[0].agent]
    command, env = [name], {}
    if agent := settings.agents.get(name):
        if not (interactive := adapter_for(agent.kind).interactive_command(agent)):
            message = translatable("`{name}` cannot be talked to; name a program, as in `{command}`")
            raise CockpitError(tr(message, name=name, command=f"cockpit split {default_kind()}"))
        command, env = interactive, agent.env
    if not (found := shutil.which(command[0]) or shutil.which(project.root / command[0])):
        raise CockpitError(tr("`{program}` is not installed, or not on the PATH", program=command[0]))
    return [os.path.abspath(found), *command[1:], *arguments], env  # noqa: PTH100  (a link's own name is the agent's)


def set_up_integrations(agents: Sequence[str], *, skills: bool, undo: bool, dry_run: bool, as_json: bool) -> None:
    """Show what will change, ask if there is a terminal, and do it."""
    from cockpit.actions import turns as actions
    from cockpit.hooks.status_files import fired_mark
    from cockpit.setup.hook_settings import hook_setup
    from cockpit.setup.skills import skill_setup

    project = Project.find()
    setups = {agent: hook_setup(project, agent, undo=undo) for agent in agents}
    setups |= {"skills": skill_setup(project, undo=undo)} if skills else {}
    files = [
        {"path": str(each.path).removeprefix(f"{project.root}/"), "action": each.action}
        | ({"diff": each.diff()} if name in agents else {})
        for name, setup in setups.items()
        for each in setup.changes
    ]
    say = tell if as_json else show
    for file in files:
        say(f"{file['path']}\n{file['diff']}\n" if "diff" in file else f"{'-' if undo else '+'} {file['path']}")
    commands = _commands_after_a_turn(project, say) if agents and not undo else []
    is_new = not set(commands).isdisjoint(actions.commands_to_allow(project)) if commands else False
    if (files or is_new) and not dry_run and not as_json and sys.stdin.isatty():
        click.confirm(tr("Make these changes?"), default=True, err=True, abort=True)
    if agents and project.git_dir and not (undo or dry_run):
        actions.allow_commands(project, commands)
    for name, setup in setups.items():
        if setup.changes and not dry_run:
            setup.apply(undoes=undo)
            fired_mark(project, name).unlink(missing_ok=True)
    notes = [note for setup in setups.values() for note in setup.notes]
    if as_json:
        show_json(
            {
                "written": bool(files) and not dry_run,
                "files": files,
                "notes": notes,
                "commands": [each.run for each in commands],
            }
        )
        return
    changed = trn("{count} file was changed.", "{count} files were changed.", len(files))
    unchanged = tr("They may run.") if is_new and not dry_run else tr("Nothing to change.")
    outcome = unchanged if not files else tr("Nothing was saved.") if dry_run else changed
    show("\n".join([*notes, outcome]))
    if files and not (dry_run or undo):
        show(tr("They take effect in a new conversation. The same command with --undo takes them out."))
        if agents:
            show(tr("Next: `cockpit split` opens the agent with cockpit beside it."))
        elif not (project.root / SETTINGS_FILE).exists():
            show(tr("Next: `cockpit init` writes cockpit.yaml."))


def _commands_after_a_turn(project: Project, say: Callable[[str], None]) -> "list[Command]":
    """Show them."""
    from cockpit.actions.turns import own_commands
    from cockpit.turns.text import command_lines

    if not project.git_dir:
        say(tr("Turns are recorded only in a git repository."))
        return []
    try:
        commands = own_commands(project)
    except CockpitError as error:  # the hooks are of use anyway, and the pane asks once the settings are mended
        say(str(error))
        return []
    if commands:
        say("\n  ".join([tr("After each turn, cockpit will run these in a private copy:"), *command_lines(commands)]))
    elif (project.root / SETTINGS_FILE).exists():
        say(tr("No check will run after a turn. Add your test command under `checks` in cockpit.yaml."))
    else:
        say(tr("No check will run after a turn. `cockpit init` writes cockpit.yaml, which lists them."))
    return commands
