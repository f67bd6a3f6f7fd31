"""The commands, the hook, the MCP server and the keys all follow the table of actions."""

import click
import pytest

from cockpit.actions.availability import why_not
from cockpit.actions.starting import Place, prepare_start
from cockpit.actions.table import ACTIONS, ANYONE, PERSON
from cockpit.base.errors import CockpitError
from cockpit.cli.main import cockpit
from cockpit.hooks.persons_commands import persons_command
from cockpit.mcp.server import Tools
from cockpit.runs.budget import Orders
from cockpit.runs.opening import OpenAlready
from tests.cast import BROKEN
from tests.parallel.crew import run_aside, task

ARGUMENTS = {
    "turns --approve": "1",
    "rewind": "1",
    "reject": "-m no",
    "answer": "yes",
    "waive": "x -m why",
    "note": "text",
    "restore": "US-001/1",
    "gc --yes": "--days 0",
    "rules": "tidy",
}


def test_each_action_is_a_command_or_an_option_of_one():
    for name in ACTIONS:
        first, _, second = name.partition(" ")
        command = cockpit.get_command(click.Context(cockpit), first)
        parts = [*getattr(command, "commands", ()), *(option for param in command.params for option in param.opts)]
        assert not second or second in parts, name


def test_the_hook_denies_and_the_server_omits_just_what_an_agent_may_not_do():
    for name, action in ACTIONS.items():
        typed = f"{name} undo" if name in ("rules", "todo") else name
        assert persons_command(f"cockpit {typed}") == (None if action.who == ANYONE else f"cockpit {typed}")
        assert action.who == ANYONE or not action.tools
    offered = {tool for action in ACTIONS.values() for tool in action.tools}
    assert offered == {name for name in vars(Tools) if not name.startswith("_")} - {"close"}


def test_a_process_that_cockpit_launched_is_refused_each_action_of_the_person(shop, monkeypatch):
    state = shop.set_up(task("01"), roles=["auditor"], audits=[]).script(implementer=[BROKEN]).run()
    monkeypatch.setenv(shop.project.launch_mark, "1")
    for name in (name for name, action in ACTIONS.items() if action.who == PERSON and name != "clarify --agree"):
        done = shop.cockpit(*name.split(), *ARGUMENTS.get(name, "").split())
        assert (name, done.returncode, "person" in done.stderr) == (name, 2, True)
    assert shop.state.seq == state.seq


def test_a_command_refuses_for_the_reason_that_a_key_gives(shop):
    state = shop.set_up().run(yes=False)
    refused = [name for name, action in ACTIONS.items() if why_not(name, state)]
    assert refused == ["answer", "waive", "retry"]
    for name in refused:
        done = shop.cockpit(name, *ARGUMENTS.get(name, "").split())
        assert (done.returncode, why_not(name, state) in done.stderr) == (2, True)


def test_a_task_has_one_open_run_whichever_way_it_starts(shop):
    checkout, state = run_aside(shop.set_up(task("01")), "01", yes=False)
    for place in (Place.CHECKOUT, Place.BESIDE):
        with pytest.raises(OpenAlready) as refusal:
            prepare_start(shop.project, "01", place, Orders())
        assert refusal.value.checkout == checkout
    with pytest.raises(CockpitError, match="has an open run already"):
        Tools(shop.project).start("todo/pending/step01_work.md")
    assert prepare_start(shop.project, "01", Place.WORKTREE, Orders()) == (checkout, None)
    assert (shop.state, state.closed) == (None, False)
