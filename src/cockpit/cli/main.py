"""The command table. A command's module loads only when it is called."""

import importlib
import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

import click

from cockpit import __version__
from cockpit.cli.output import tell
from cockpit.errors import CockpitError, Exit, Stopped
from cockpit.text.decoding import read_document
from cockpit.text.messages import set_language
from cockpit.workspace.preferences import own_language
from cockpit.workspace.project import SETTINGS_FILE, Project

_MODULES = {
    "setup": ("init", "doctor"),
    "demo": ("demo",),
    "run": ("run", "status", "context"),
    "decisions": ("approve", "reject", "answer", "waive", "note", "amend", "retry", "skip", "pause", "stop", "abort"),
    "report": ("report", "attempts", "restore"),
    "runs": ("runs", "gc"),
    "beside": ("start", "advance", "handover", "park", "unpark"),
    "verify": ("verify",),
    "events": ("check", "events"),
    "audit": ("audit",),
    "rules": ("rules",),
    "feedback": ("feedback", "watch"),
    "prd": ("prd",),
    "todo": ("todo",),
    "clarify": ("clarify",),
}
_COMMANDS = {name: module for module, names in _MODULES.items() for name in names}
_CHINESE = re.compile(r"""["']?\blanguage["']?\s*:\s*["']?zh\b""")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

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
    if run_name:
        from cockpit.parallel.overview import find_checkout

        os.chdir(find_checkout(Project.find(), run_name).root)
    if context.invoked_subcommand is None:
        context.obj()


def run_cli(arguments: list[str], open_ui: Callable[[], None]) -> NoReturn:
    """A command returns its exit code, or None for success."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _choose_language()
        sys.exit(cockpit.main(arguments, "cockpit", standalone_mode=False, obj=open_ui) or Exit.OK)
    except click.ClickException as error:
        error.show()
    except (click.Abort, KeyboardInterrupt, Stopped):
        sys.exit(Exit.INTERRUPTED)
    except CockpitError as error:
        tell(f"cockpit: {error}")
    except OSError as error:
        tell(f"cockpit: {CockpitError(error.strerror or str(error), error.filename)}")
    sys.exit(Exit.BAD_INPUT)


def _choose_language() -> None:
    """A glance at the settings, since commands that need no settings must not pay for parsing them."""
    with suppress(CockpitError):
        if not (path := Project.find().root / SETTINGS_FILE).exists():
            set_language(own_language())
        elif any(_CHINESE.search(line.partition("#")[0]) for line in read_document(path).text.split("\n")):
            set_language("zh")
