"""Pasting and splitting, in private tmux servers."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from cockpit.actions import beside
from cockpit.agents import tmux
from cockpit.runs import runner
from tests.beside.agent import Agent, building
from tests.cast import BROKEN
from tests.support import Repo, wait_for
from tests.ui.driver import Tmux, needs_tmux, pane

pytestmark = needs_tmux

# Like the real programs, it asks for bracketed pastes and reads key by key.
LISTENER = """
import os, sys, tty
tty.setraw(0)
print("\\x1b[?2004hready", flush=True)
while (keys := os.read(0, 65536)) != b"q":
    with open(sys.argv[0] + ".heard", "ab") as file:
        file.write(keys)
"""


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "bin/claude"
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable} -S\n{LISTENER}")
    path.chmod(0o755)
    return path


@pytest.fixture
def server(monkeypatch):
    """The default server of a folder of its own, so that `cockpit split` finds no other."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMUX_TMPDIR", folder)
        private = Tmux("default")
        yield private
        private("kill-server")


@pytest.fixture
def agent_pane(shop, server, program, monkeypatch):
    server("new-session", "-d", "-c", str(shop.root), "bash", "--norc")
    monkeypatch.setenv("TMUX", server("display-message", "-p", "#{socket_path},#{pid},0").strip())
    server.type(shlex.quote(str(program)))
    server.sees("ready")
    return server


def pasted(program):
    """And forget it."""
    file = Path(f"{program}.heard")
    text = wait_for(lambda: file.exists() and (data := file.read_bytes()).endswith(b"\x1b[201~") and data.decode())
    file.unlink()
    return text


def test_a_paste_is_bracketed_unsubmitted_and_never_goes_to_a_shell(shop, agent_pane, program):
    [target] = tmux.agent_panes(shop.project)
    assert tmux.agent_panes(Repo(shop.outside / "other").project) == []
    assert tmux.paste(shop.project, target, "折扣 $(x);\r\n\x1b[201~\rtouch y\x9b201~\n")
    assert pasted(program) == "\x1b[200~折扣 $(x);\n\ufffd[201~\ufffdtouch y\ufffd201~\x1b[201~"

    target.process.suspend()
    agent_pane.sees("Stopped")
    assert not tmux.paste(shop.project, target, "touch never")
    target.process.kill()
    agent_pane.type("sleep 100 claude; less claude")
    assert tmux.agent_panes(shop.project) == []
    assert "never" not in agent_pane.text and agent_pane("list-buffers") == ""


def test_split_opens_the_agent_left_of_cockpit_once(tmp_path, server, program, monkeypatch):
    repo = Repo(tmp_path / "a #{b} shop;")
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    assert "not installed" in repo.cockpit("split", "nobody").stderr
    for _ in range(2):
        assert repo.cockpit("split", "claude").returncode == 0
    server.sees("ready")
    panes = server("list-panes", "-a", "-F", "#{pane_left} #{pane_active} #{pane_current_path}").splitlines()
    assert panes == [f"0 1 {repo.root}", f"{panes[1].split()[0]} 0 {repo.root}"]


def test_inside_tmux_split_uses_this_window_and_knows_any_program_that_it_started(repo, server, program, monkeypatch):
    mine = program.rename(program.with_name("my agent"))
    server("new-session", "-d", "-x", "160", "-c", str(repo.root), "bash", "--norc")
    monkeypatch.setenv("TMUX", server("display-message", "-p", "#{socket_path},#{pid},0").strip())
    monkeypatch.setenv("TMUX_PANE", "%0")
    for _ in range(2):
        tmux.split_here(repo.project, [str(mine), "a;"], {})
        server.sees("ready")
    assert server("list-panes", "-F", "#{pane_id} #{pane_width}").splitlines() == ["%1 99", "%0 60"]
    assert [(each.id, each.agent) for each in tmux.agent_panes(repo.project)] == [("%1", "my agent")]


def test_a_pane_gets_the_shells_variables_and_not_those_of_an_older_server(repo, server, monkeypatch):
    monkeypatch.setenv("STALE_KEY", "old")
    server("new-session", "-d", "-s", "earlier", "cat")
    monkeypatch.delenv("STALE_KEY")
    secret = "s3cret 折扣 '#{x}'\n" + "long" * 9000 + ";"
    monkeypatch.setenv("SHOP_KEY", secret)
    monkeypatch.setenv("TERM", "of-the-shell")
    name = tmux.split_session(repo.project, ["cat"], ["cat", "-"], {"OWN_KEY": "s3cret too"})
    panes = [psutil.Process(int(pid)) for pid in server("list-panes", "-t", name, "-F", "#{pane_pid}").split()]
    wait_for(lambda: all(each.cmdline()[:1] == ["cat"] for each in panes))
    agent, own = (each.environ() for each in panes)
    assert (agent["SHOP_KEY"], own["SHOP_KEY"], agent["OWN_KEY"]) == (secret, secret, "s3cret too")
    assert "STALE_KEY" not in agent and "OWN_KEY" not in own
    assert agent["TERM"] != "of-the-shell" and agent["TMUX_PANE"] != own["TMUX_PANE"]
    assert "s3cret" not in server("list-panes", "-a", "-F", "#{pane_start_command}")
    assert server("list-buffers") == ""


async def test_review_comments_are_pasted(shop):
    shop.set_up().write(BROKEN["write"])
    async with pane(shop.project, first="review") as ui:
        await ui.sees("cart.py")
        await ui.until(lambda: not ui.app.screen.review.needs_session())
        await ui.press("tab", "G", "i")
        await ui.sees("no tag")
        await ui.press(*"Why?", "enter")
        await ui.until(lambda: "no tag" not in ui.text and ui.app.screen.texts_to_paste())
        await ui.press("@")
        await ui.until(lambda: "src/cart.py" in ui.app.clipboard and "Why?" in ui.app.clipboard)


@pytest.mark.slow
async def test_the_keys_paste_answer_and_tell_the_agent(shop, agent_pane, program, monkeypatch):
    monkeypatch.setattr("cockpit.screens.deciding.resume", lambda project: None)
    monkeypatch.setattr("cockpit.screens.run.acting.resume", lambda project: None)
    building(shop).write(BROKEN["write"])
    beside.submit(shop.project)
    runner.run(shop.project)
    beside.ask_person(shop.project, "Which currency?")
    async with pane(shop.project) as ui:
        await ui.sees("asks: Which currency?")
        await ui.press("i")
        await ui.type("Euros")
        await ui.sees("Tell the waiting agent?")
        await ui.press("y")
        await ui.told("Pasted")
        assert "Which currency? → Euros" in pasted(program)

        await ui.press("@")
        await ui.sees("Failed checks")
        await ui.press("enter")
        await ui.until(Path(f"{program}.heard").exists)
        assert "BROKEN" in pasted(program)

        monkeypatch.delenv("TMUX")
        await ui.press("@")
        await ui.sees("The brief")
        await ui.press("j", "enter")
        await ui.told("clipboard")
        assert "Part 1 works" in ui.app.clipboard

        await ui.press("P")
        await ui.sees("Park the run?")
        await ui.press("y")
        await ui.sees("No run yet")
        assert "BROKEN" not in shop.read("src/cart.py")

        monkeypatch.chdir(shop.root)
        Agent(shop).send("{")
        await ui.sees("A hook failed")
        await ui.press("D")
        await ui.until(lambda: "A hook failed" not in ui.text)

        await ui.press("P")
        await ui.sees("which parked run?")
        await ui.press("enter")
        await ui.sees("US-001")
        await ui.until(lambda: not ui.app.screen.is_busy)
        assert "BROKEN" in shop.read("src/cart.py")


async def test_a_task_is_pasted_and_started_beside_and_the_run_handed_over(shop, monkeypatch):
    monkeypatch.setattr("cockpit.screens.starting._launch", lambda project, opened: runner.run(project, opened))
    shop.set_up({"todo/pending/step01_login.md": "# Login\n\nWith passkeys.\n"})
    async with pane(shop.project, first="todo") as ui:
        await ui.sees("Login")
        await ui.press("@")
        await ui.sees("clipboard")
        assert ui.app.clipboard == "The task in todo/pending/step01_login.md:\n\n# Login\n\nWith passkeys."
        await ui.press("s")
        await ui.sees("beside…")
        await ui.press("G", "enter")
        await ui.until(lambda: "Which flow" in ui.text and "beside…" not in ui.text)
        await ui.press("enter")
        await ui.told("pastes its brief")
        assert shop.state.beside and shop.state.in_place
        await ui.press("H")
        await ui.sees("Let cockpit's agents go on?")
        await ui.press("y")
        await ui.until(lambda: not shop.state.beside)
