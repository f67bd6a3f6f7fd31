"""`kind: command`, and what every launch shares: the logs, the bounds and the description."""

import sys
import tracemalloc

import pytest

from cockpit.agents.access import Access
from cockpit.agents.adapter import ANSWER_BYTES
from cockpit.agents.launch import describe, missing
from cockpit.project.agent_kinds import kind_names
from cockpit.project.settings import Agent

PROMPT = "折扣 $(touch hacked) {prompt_file}\r\n'second' line\n"


def shell(script):
    return ["sh", "-c", script]


@pytest.mark.parametrize("command", [["cat"], ["cat", "{prompt_file}", "-"], ["printf", "%s", "{prompt}"]])
def test_the_prompt_arrives_once_and_exactly(play, log_dir, command):
    reply = play(command, prompt=PROMPT)
    assert (reply.ending, reply.answer, reply.cost_usd, reply.tokens) == ("finished", PROMPT, None, None)
    assert (log_dir / "prompt.md").read_bytes() == PROMPT.encode()


def test_it_is_told_its_part_and_gets_its_settings(play):
    script = 'echo $COCKPIT_ROLE $COCKPIT_STORY $COCKPIT_ATTEMPT $MINE $WRAPPED "$@"'
    reply = play([*shell(script), "sh"], args="-m {model}", model="big", env={"MINE": "m"}, wrapper="env WRAPPED=w")
    assert reply.answer == "implementer US-001 2 m w -m big\n"


def test_a_bad_exit_is_a_failure_whatever_it_printed(play):
    reply = play(shell("echo 401 rate limit; echo it broke >&2; exit 3"))
    assert (reply.ending, reply.outage, reply.answer) == ("failed", None, "401 rate limit\n")
    assert reply.detail == "it exited with code 3\nit broke"


@pytest.mark.parametrize("command", [["no-such-program"], ["./absent.sh"], [sys.executable, "absent.py"]])
def test_a_missing_program_is_an_outage(play, log, command):
    reply = play(command)
    assert (reply.ending, reply.outage.cause) == ("unavailable", "missing")
    assert command[-1] in reply.outage.detail
    assert command[-1] in log()


def test_only_the_wrapper_must_exist(repo):
    assert missing(repo.project, Agent(kind="claude", command="inside-only", wrapper="env")) is None
    assert missing(repo.project, Agent(kind="command", command="sh", wrapper="no-box")).cause == "missing"


def test_a_file_that_cannot_be_executed_is_an_outage(play, repo):
    repo.write({"agent": b"\x00\x01"})
    (repo.root / "agent").chmod(0o755)
    assert play(["./agent"]).outage.cause == "setup"


def test_a_prompt_that_no_argument_can_hold(play):
    assert play(["printf", "%s", "{prompt}"], prompt="a\0b\ud800").answer == "a\ufffdb?"
    assert "{prompt_file}" in play(["echo", "{prompt}"], prompt="x" * 3_000_000).outage.detail


def test_a_timeout_keeps_what_was_said(play):
    reply = play(shell("printf half; sleep 600"), timeout=1)
    assert (reply.ending, reply.answer) == ("timeout", "half")


def test_the_log_is_live(play, log):
    events = []
    hooks = {"should_stop": lambda: log() == "first\n", "on_event": events.append}
    assert play(shell("echo first; sleep 600"), hooks=hooks).ending == "stopped"
    assert [event.line for event in events] == ["first"]


def test_the_log_is_plain_and_masked(play, log):
    script = (
        r'printf "\033[31mred\033[0m \033]0;x\007\377\n10%%\r99%%\r\n\n%0395d $MY_KEY\n" 0; echo $MY_KEY >&2; exit 1'
    )
    reply = play(shell(script), env={"MY_KEY": "opensesame"})
    assert {"red \ufffd]0;x\ufffd\ufffd", "99%", "[secret]"} <= set(log().split("\n"))
    assert "open" not in log() + reply.detail


@pytest.mark.parametrize("flood", ["yes", "yes 折扣折扣折扣折扣", "tr '\\0' x </dev/zero", "yes ''"])
def test_a_flood_takes_little_memory_and_disk_and_keeps_its_end(play, log, flood):
    play(["true"])
    tracemalloc.start()
    reply = play(shell(f"{flood} | head -c 40000000; echo; echo the end"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert reply.answer.endswith("\nthe end\n")
    assert len(reply.answer) <= ANSWER_BYTES
    assert log().endswith("the end\n")
    assert len(log()) < 1_500_000
    assert peak < 16_000_000


@pytest.mark.parametrize("access", [Access.BLIND, Access.EXPLORE])
@pytest.mark.parametrize(
    "command", [[sys.executable, "tools/agent.py"], ["tools/agent.py"], [sys.executable, "-m", "tools.agent"]]
)
def test_a_relative_script_works_from_another_folder(play, repo, tmp_path_factory, access, command):
    script = "import os, pathlib; print(pathlib.Path(__file__).with_name('words').read_text(), os.getcwd())"
    repo.write({"tools/agent.py": f"#!{sys.executable}\n{script}", "tools/words": "hello"})
    (repo.root / "tools/agent.py").chmod(0o755)
    elsewhere = tmp_path_factory.mktemp("elsewhere").resolve()
    assert play(command, access=access, cwd=elsewhere).answer == f"hello {elsewhere}\n"


def test_work_in_a_copy_does_not_stray_into_the_project(play, repo, tmp_path):
    repo.write({"notes.txt": "real"})
    (tmp_path / "notes.txt").write_text("copy")
    assert play(["cat", "notes.txt"], access=Access.EXPLORE, cwd=tmp_path).answer == "copy"


def test_a_blind_launch_does_not_name_the_project(play, repo, tmp_path_factory, monkeypatch):
    repo.write({"agent.sh": 'echo "$0" "$@"; env; pwd; cat "$DATA"', "data": "still readable"})
    for name, value in {"OLDPWD": repo.root, "PWD": repo.root, "VIRTUAL_ENV": repo.root / ".venv"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PATH", f"{repo.root}/.venv/bin", prepend=":")
    monkeypatch.setenv("GIT_DIR", f"{repo.root}/.git")
    elsewhere, env = tmp_path_factory.mktemp("elsewhere"), {"DATA": f"{repo.root}/data"}
    reply = play(["sh", "agent.sh", "{prompt_file}"], access=Access.BLIND, cwd=elsewhere, env=env)
    assert reply.answer.endswith("still readable")
    assert repo.root.name not in reply.answer
    assert "GIT_DIR" not in reply.answer
    assert repo.read("data") == "still readable"


@pytest.mark.parametrize("access", [Access.READ, Access.EXPLORE])
def test_a_prompt_names_the_private_copy_in_place_of_the_project(play, repo, log_dir, tmp_path_factory, access):
    copy = tmp_path_factory.mktemp("copy")
    reply = play(["cat"], prompt=f"Fix {repo.root}/a.py, not {repo.root}-old/a.py", access=access, cwd=copy)
    assert reply.answer == (log_dir / "prompt.md").read_text() == f"Fix {copy}/a.py, not {repo.root}-old/a.py"


@pytest.mark.parametrize("kind", kind_names())
@pytest.mark.parametrize("access", Access)
def test_every_mode_is_described_the_same_each_time(kind, access):
    agent = Agent(kind=kind, command="prog", args="--mine", wrapper="box --", env={"A_TOKEN": "opensesame"})
    description = describe(agent, access)
    assert description == describe(agent, access)
    assert description.command.startswith("A_TOKEN=[secret] box -- prog")
    assert "--mine" in description.command
    assert description.permissions


def test_a_description_names_the_key_that_would_be_billed(monkeypatch):
    assert describe(Agent(kind="claude"), Access.WRITE).billed_key is None
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert describe(Agent(kind="claude"), Access.WRITE).billed_key == "ANTHROPIC_API_KEY"
    assert describe(Agent(kind="claude", env={"ANTHROPIC_API_KEY": ""}), Access.WRITE).billed_key is None


@pytest.mark.parametrize("args", ["-s danger-full-access --oss", "--oss --sandbox=danger-full-access"])
def test_arguments_that_widen_permissions_reach_only_a_writer(args):
    agent = Agent(kind="codex", args=args)
    assert "danger" in describe(agent, Access.WRITE).command
    reading = describe(agent, Access.READ).command
    assert "-s read-only --oss " in reading and "danger" not in reading
