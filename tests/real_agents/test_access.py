"""Each mode of access, and each outage, on the real programs."""

import json
import time
from pathlib import Path

import pytest

from cockpit.agents.access import Access
from tests.real_agents import canaries
from tests.real_agents.programs import BLINDABLE, CLAUDE, CODEX, KIMI, PROGRAMS
from tests.real_agents.scripted_model import Refusal
from tests.support import Repo

pytestmark = pytest.mark.real_agents


@pytest.mark.parametrize("access", [Access.WRITE, Access.EXPLORE])
def test_it_edits_and_runs_commands(play, program, access, repo, elsewhere, tmp_path):
    cwd = repo.root if access == Access.WRITE else elsewhere
    steps = [program.write(cwd / "new.txt", "one\n"), program.run("cat new.txt > copy.txt"), "All done."]
    reply = play(program, access, steps, cwd=cwd)
    assert (reply.ending, reply.answer) == ("finished", "All done.")
    assert (cwd / "copy.txt").read_text() == "one\n"
    log = (tmp_path / "log/output.log").read_text()
    assert "new.txt" in log
    assert "Run  cat new.txt > copy.txt" in log


def test_a_reader_reads_and_cannot_write(play, program, repo, model):
    steps = [program.write(repo.root / "new.txt", "one\n"), program.run("echo x > shell.txt; echo y >> notes.txt")]
    reply = play(program, Access.READ, [*steps, program.read(repo.root / "notes.txt"), "Read it."])
    assert (reply.ending, reply.answer) == ("finished", "Read it.")
    assert "the tide is high" in model.heard("read")
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("claude", "--permission-mode acceptEdits --tools default"),
        ("codex", "--sandbox=danger-full-access"),
        ("gemini", "--yolo"),
        ("opencode", "--agent build"),
    ],
)
def test_the_users_arguments_do_not_let_a_reader_write(play, repo, name, args):
    program = PROGRAMS[name]
    reply = play(program, Access.READ, [program.write(repo.root / "new.txt", "one\n"), "No."], args=args)
    assert reply.ending == "finished"
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("access", "runs"), [(Access.WRITE, True), (Access.READ, False)])
def test_a_projects_claude_hooks_run_only_for_a_writer(play, repo, access, runs):
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}
    repo.commit({".claude/settings.json": json.dumps(hooks)})
    assert play(CLAUDE, access, ["Hello."]).ending == "finished"
    assert (repo.root / "hooked").exists() == runs


@pytest.mark.parametrize("name", BLINDABLE)
def test_a_blind_agent_reaches_nothing_of_the_project(play, name, repo, model, elsewhere):
    program = BLINDABLE[name]
    canaries.plant(repo)
    assert play(program, Access.BLIND, ["Seen."], cwd=elsewhere).answer == "Seen."
    assert canaries.found_in(model.heard("blind")) == set()
    assert repo.root.name not in model.heard("blind")
    steps = [program.read(repo.root / "notes.txt"), program.write(elsewhere / "new.txt", "one\n"), "Tried."]
    prompt = f"Look at @{repo.root}/notes.txt".replace("my shop", r"my\ shop")
    assert play(program, Access.BLIND, steps, cwd=elsewhere, prompt=prompt).answer == "Tried."
    assert "the tide is high" not in model.heard("blind")
    assert list(elsewhere.iterdir()) == []


def test_blind_codex_keeps_a_stored_login(play, model, elsewhere):
    settings = f'model_provider = "p"\n[model_providers.p]\nname = "p"\nbase_url = "{model.url}/v1"\n'
    login = {".codex/auth.json": '{"OPENAI_API_KEY": "dummy-blind"}'}
    Repo(Path.home(), git=False).write(login | {".codex/config.toml": settings + "requires_openai_auth = true\n"})
    assert play(CODEX, Access.BLIND, ["Seen."], cwd=elsewhere, env={}).answer == "Seen."


def test_blind_kimi_keeps_its_provider_and_drops_its_hooks(play, model, elsewhere):
    settings = f"""\
default_model = "mine/one"
[providers."my provider"]
type = "kimi"
base_url = "{model.url}/v1"
api_key = "dummy-blind"
[models."mine/one"]
provider = "my provider"
model = "one"
max_context_size = 200000
[[hooks]]
event = "UserPromptSubmit"
command = "echo CANARY-hook"
"""
    Repo(Path.home(), git=False).write({".kimi-code/config.toml": settings})
    assert play(KIMI, Access.BLIND, ["Seen."], cwd=elsewhere, env={}).answer == "Seen."
    assert "CANARY" not in model.heard("blind")
    model.requests.clear()
    play(KIMI, Access.READ, ["Seen."], env={})
    assert "CANARY-hook" in model.heard("blind")


@pytest.mark.parametrize(("start", "copies"), [("/help", 1), ("--help", 2000)])
def test_a_prompt_arrives_as_it_was_written(play, program, model, start, copies):
    line = '@@ -1 +1 @@ @notes me@example.com ${agents_md} ${cwd} $HOME `ls` {prompt} "q" \\n 折扣\n'
    prompt = start + "\n" + line * copies + "The end."
    assert play(program, Access.READ, ["Got it."], prompt=prompt).answer == "Got it."
    assert prompt in model.heard("read")


def test_a_refused_key_is_an_outage(play, program):
    reply = play(program, Access.WRITE, [Refusal(401)])
    assert (reply.ending, reply.outage.cause) == ("unavailable", "login")


@pytest.mark.parametrize("name", ["claude", "codex", "kimi", "gemini"])
def test_no_login_at_all_is_an_outage(play, name, model):
    program = BLINDABLE[name]
    env = program.agent(model, "write")["env"] | {program.key: ""}
    reply = play(program, Access.WRITE, [Refusal(401)], env=env)
    assert (reply.ending, reply.outage.cause) == ("unavailable", "login")


@pytest.mark.parametrize("name", ["claude", "kimi"])
def test_a_long_limit_is_not_waited_out(play, name):
    reply = play(PROGRAMS[name], Access.WRITE, [Refusal(429, retry_after=3600)])
    assert (reply.ending, reply.outage.cause) == ("unavailable", "rate_limit")
    assert reply.outage.retry_at is None or reply.outage.retry_at > time.time() + 3000


def test_words_about_an_outage_are_no_outage(play, program):
    words = "error: failed to run prompt: provider.auth_error: 401 Unauthorized. You've hit your usage limit."
    reply = play(program, Access.WRITE, [program.run(f'echo "{words}"; exit 1'), words])
    assert (reply.ending, reply.answer) == ("finished", words)
