"""The `cockpit` command. A subcommand's module loads only when it is called."""

import importlib
import os
from collections.abc import Callable

import click

from cockpit import __version__
from cockpit.actions.table import ACTIONS
from cockpit.base.errors import Exit
from cockpit.base.messages import language
from cockpit.cli.entry import follow_moves
from cockpit.cli.help_layout import HelpLayout
from cockpit.cli.translated_help import TranslatedHelp
from cockpit.project.paths import Project

_COMMANDS = {name: action.cli for name, action in ACTIONS.items() if action.cli}
_SECTIONS = {
    "Setting up": ("setup", "demo"),
    "Tasks and plans": ("todo", "clarify", "prd"),
    "Runs": ("run", "runs", "report"),
    "Your decisions": ("decisions",),
    "Beside your own agent": ("turns", "beside", "integrations"),
    "Judging, with no run": ("verify", "audit"),
    "Learning from mistakes": ("rules", "feedback", "events"),
}


class LazyGroup(HelpLayout):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def sections(self, ctx: click.Context) -> dict[str, list[str]]:
        return {
            title: [name for module in modules for name in _COMMANDS if _COMMANDS[name] == module]
            for title, modules in _SECTIONS.items()
        }

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for near in get_close_matches(args[0], _COMMANDS, 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {near!r}?")
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"cockpit.cli.{_COMMANDS[cmd_name]}"), cmd_name)
        return command


@click.group(cls=LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cockpit")
@click.option("--run", "run_name", metavar="NAME", help="Act in the checkout of this run or task; see `runs`.")
@click.pass_context
def cockpit(context: click.Context, run_name: str | None) -> None:
    """Hold coding agents to a process, and to evidence. With no command, open the UI.

    \b
    cockpit demo                   watch a scripted run
    cockpit init                   write cockpit.yaml for this project
    cockpit run tasks/prd-x.md     turn a plan into verified commits
    cockpit verify --base main     judge this checkout, with no agent
    """
    if context.invoked_subcommand != "hook":
        follow_moves()
    if run_name:
        from cockpit.runs.overview import find_checkout

        os.chdir(find_checkout(Project.find(), run_name).root)
    if context.invoked_subcommand not in (None, "hook"):
        from cockpit.git.ignored_files import mask_env_values

        mask_env_values(Project.find())
    if context.invoked_subcommand is None:
        context.obj()


def dispatch(arguments: list[str], open_ui: Callable[[], None]) -> int | None:
    if language() != "en":
        click.Context.formatter_class = TranslatedHelp
    try:
        code: int | None = cockpit.main(arguments, "cockpit", standalone_mode=False, obj=open_ui)
    except click.ClickException as error:
        error.show()
        return Exit.BAD_INPUT
    except click.Abort:
        return Exit.INTERRUPTED
    return code
