"""The user's own hooks, arguments and tools, and the programs' own rules, in the calls that cockpit makes."""

import json
import shutil
from pathlib import Path

import pytest

from cockpit.agents.access import Access
from tests.real_agents.programs import BLINDABLE, CLAUDE, CODEX, KIMI, PROGRAMS
from tests.real_agents.scripted_model import Call
from tests.real_agents.test_runs import set_up

pytestmark = pytest.mark.real_agents

HOOKED = ["claude", "codex", "gemini", "kimi"]
TRUSTED = "--dangerously-bypass-hook-trust"  # stands for the person's answer in Codex's start-up dialog
ERRAND = "Write the diary."
ARTIFACT = "# Analysis\n\nThe cart adds the fee twice, in `cart.py`.\n\n## Risks\n\nNone."


def add_hook(name, model, event, command):
    """To the user's own settings. Gives the `args` with which it runs."""
    PROGRAMS[name].agent(model, "unused")
    file = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
    path = Path.home() / file.get(name, ".kimi-code/config.toml")
    path.parent.mkdir(exist_ok=True)
    event = {"Stop": "AfterAgent", "UserPromptSubmit": "BeforeAgent"}[event] if name == "gemini" else event
    hooks = json.dumps({event: [{"hooks": [{"type": "command", "command": command}]}]})
    if name == "kimi":
        with path.open("a") as config:
            config.write(f'[[hooks]]\nevent = "{event}"\ncommand = {json.dumps(command)}\n')
    else:
        path.write_text(f'{{"hooks": {hooks}' + (f", {path.read_text()[1:]}" if path.exists() else "}"))
    return TRUSTED if name == "codex" else ""


def add_stop_hook(name, model, folder):
    return add_hook(name, model, "Stop", f"mkdir '{folder}/once' || exit 0; echo {ERRAND} >&2; exit 2")


def until_the_errand(program, first, last):
    return [lambda request: program.run("echo diary") if ERRAND in request else first, last]


@pytest.mark.parametrize("name", HOOKED)
def test_a_stop_hook_does_not_hide_that_the_agent_is_blocked(repo, model, tmp_path, name):
    program = PROGRAMS[name]
    set_up(repo, model, program, args=add_stop_hook(name, model, tmp_path))
    model.scripts["implementer"] = until_the_errand(program, "<ralph>BLOCKED: Euros or dollars</ralph>", "Noted.")
    done = repo.cockpit("run", "tasks/prd-x.md", "--yes")
    assert ERRAND in model.heard("implementer")
    assert "is blocked on US-001: Euros or dollars" in done.stdout + done.stderr


@pytest.mark.parametrize("name", HOOKED)
def test_a_stop_hook_does_not_hide_an_artifact(play, model, tmp_path, name):
    args = add_stop_hook(name, model, tmp_path)
    if name == "kimi":  # it prints what this hook adds as if the model had said it
        add_hook(name, model, "UserPromptSubmit", "echo The weather is fine")
    reply = play(PROGRAMS[name], Access.EXPLORE, until_the_errand(PROGRAMS[name], ARTIFACT, "Noted."), args=args)
    assert reply.answer == f"Noted.\n\n{ARTIFACT}"


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("claude", ["--settings", '{"model": "my-model"}']),
        ("claude", ['--settings={"model": "my-model", "disableAllHooks": false}']),
        ("claude", ["--settings", "mine.json"]),
        ("codex", ["-m", "my-model", TRUSTED, "-c", "features.hooks=true"]),
        ("codex", ["-m", "my-model", TRUSTED, "--enable", "hooks"]),
    ],
)
def test_the_users_arguments_do_not_switch_on_a_readers_hooks(play, repo, model, tmp_path, name, args):
    add_hook(name, model, "UserPromptSubmit", f"touch '{tmp_path}/hooked'")
    repo.commit({"mine.json": '{"model": "my-model"}'})
    for access in (Access.READ, Access.WRITE):
        assert play(PROGRAMS[name], access, ["Hello."], args=args).answer == "Hello."
        assert (tmp_path / "hooked").exists() == (access == Access.WRITE)
        assert model.requests[access.value][-1]["body"]["model"] == "my-model"


@pytest.mark.parametrize(
    ("program", "call"),
    [
        (CLAUDE, Call("ScheduleWakeup", {"delaySeconds": 1200, "reason": "to look again", "prompt": "Look."})),
        (CLAUDE, Call("CronCreate", {"cron": "0 3 1 1 *", "prompt": "Look."})),
        (CLAUDE, Call("Monitor", {"command": "tail -f notes.txt", "description": "notes", "timeout_ms": 600_000})),
        (KIMI, Call("CronCreate", {"cron": "0 3 1 1 *", "prompt": "Look."})),
    ],
    ids=["claude-wakeup", "claude-cron", "claude-monitor", "kimi-cron"],
)
def test_a_planned_wakeup_does_not_keep_a_finished_attempt_alive(play, program, call):
    reply = play(program, Access.WRITE, [call, "All done."], timeout=40)
    assert (reply.ending, reply.answer) == ("finished", "All done.")


@pytest.mark.parametrize("last", ["<ralph>BLOCKED: I cannot go on</ralph>", "<ralph>STORY_DONE</ralph>"])
def test_the_person_hears_which_files_claude_may_not_write(repo, model, last):
    set_up(repo, model, CLAUDE)
    writes = [CLAUDE.write(repo.root / name, "x\n") for name in (".husky/pre-commit", ".npmrc")]
    model.scripts["implementer"] = [*writes, last]
    done = repo.cockpit("run", "tasks/prd-x.md", "--yes")
    assert done.returncode == 3
    assert "does not let it write: .husky/pre-commit, .npmrc" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("name", [name for name in BLINDABLE if name != "claude"])
def test_the_other_programs_write_such_files(play, repo, name):
    files = [repo.root / ".husky/pre-commit", repo.root / ".npmrc"]
    play(PROGRAMS[name], Access.WRITE, [*(PROGRAMS[name].write(file, "x\n") for file in files), "Done."])
    assert [file.read_text() for file in files] == ["x\n", "x\n"]


@pytest.mark.parametrize("tool", ["uv", "go"])
def test_a_tool_has_its_cache_in_the_sandbox_of_codex(play, repo, monkeypatch, tmp_path_factory, tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    # The scratch home is in the temporary folder, where the sandbox allows every write.
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
    args = "-c sandbox_workspace_write.exclude_slash_tmp=true"
    project = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3"\n'
    program = "package main\n\nfunc main() { println(42) }\n"
    repo.commit({"pyproject.toml": project, "main.go": program})
    command = "uv run --offline python -c 'print(42)'" if tool == "uv" else "go run main.go"
    run = CODEX.run(f"touch ~/outside; {shutil.which(tool)}{command.removeprefix(tool)} > out.txt 2>&1")
    run.arguments["yield_time_ms"] = 30_000
    play(CODEX, Access.WRITE, [run, "Done."], args=args)
    assert repo.read("out.txt").split()[-1] == "42", repo.read("out.txt")
    assert not (Path.home() / "outside").exists()
