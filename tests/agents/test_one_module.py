"""All that cockpit knows of an agent is in that agent's module."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cockpit
from cockpit.agents.adapters import all_adapters, instruction_files, settings_folders
from cockpit.base.errors import CockpitError
from cockpit.project.settings import parse_settings
from cockpit.project.templates import bundled

SOURCE = Path(cockpit.__file__).parent

NEWCOMER = """
from cockpit.agents.adapter import Invocation, JsonAdapter
from cockpit.agents.hook import BEFORE, Hook


class NewBotHook(Hook):
    settings_file = ".newbot/hooks.json"
    events = {"WillAct": BEFORE}
    shell_tool = "exec"

    def refuse_tool(self, reason):
        return {"veto": reason}


class NewBot(JsonAdapter):
    program = "newbot"
    hook = NewBotHook
    instruction_files = ("NEWBOT.md",)
    skills_folder = ".newbot/skills"
    has_tools_when_blind = False

    def invocation(self):
        return Invocation(["--json"], self.request.prompt)

    def on_event(self, event):
        self.say(event["text"])
        self.completed = True
"""


def words_in_code(tree):
    """Names and texts, but not docstrings, where an agent may be an example."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Constant) and node in docstrings):
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


def compares_with(node, text):
    return isinstance(node, ast.Compare) and re.search(rf"\.kind\b.*'{text}'", ast.unparse(node))


def test_no_other_code_names_an_agent():
    adapters = all_adapters()
    names = {*adapters, *(name for each in adapters.values() for name in each.process_names)} - {"command"}
    files = (rf"(?<![\w)\]]){re.escape(name)}\b" for name in (*instruction_files(), *settings_folders()))
    named = re.compile("|".join([*(rf"(?<![a-z]){name}(?![a-z])" for name in names), *files]), re.IGNORECASE)
    found = []
    for path in SOURCE.rglob("*.py"):
        # The client is a program of its own, which the `acp` adapter starts.
        if path.name != "acp_client.py" and not (path.parent.name == "adapters" and path.stem in adapters):
            tree = ast.parse(path.read_bytes())
            # What most programs read is the default of the base class.
            allowed = ("AGENTS.md", ".agents/skills") if path.name == "adapter.py" else ()
            found += [f"{path}: {word}" for word in words_in_code(tree) if named.search(word) and word not in allowed]
            found += [f"{path}:{node.lineno}" for node in ast.walk(tree) if compares_with(node, "command")]
    assert found == []


def test_the_adapters_load_nothing_slow_and_nothing_that_loads_them():
    code = "from cockpit.agents.adapters import all_adapters; all_adapters(); import sys; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"typing", "pathlib", "dataclasses", "subprocess", "pydantic", "cockpit.project.settings"}


@pytest.mark.parametrize(("kind", "hint"), [("Claud", "did you mean `claude`? (known"), ("../hook", ": known")])
def test_an_unknown_kind_gets_the_nearest_and_the_list(kind, hint):
    with pytest.raises(CockpitError) as raised:
        parse_settings(f"version: 1\nagents:\n  mine: {{kind: {kind}}}")
    assert raised.value.line == 3
    assert f"{hint}: claude, codex, kimi, gemini, opencode, acp, command" in str(raised.value)


@pytest.mark.slow
def test_one_new_module_adds_an_agent(repo, tmp_path_factory, monkeypatch):
    place = tmp_path_factory.mktemp("installation")
    shutil.copytree(SOURCE, place / "cockpit")
    shutil.copytree(bundled("templates"), place / "cockpit/templates", dirs_exist_ok=True)
    (place / "cockpit/agents/adapters/new_bot.py").write_text(NEWCOMER)
    answer = json.dumps({"blockers": [{"title": "Vague", "file": "notes.md", "quote": "Do things."}]})
    (place / "newbot").write_text(f"#!/bin/sh\nls >{place}/seen\ncat <<'E'\n{json.dumps({'text': answer})}\nE\n")
    (place / "newbot").chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(place))
    monkeypatch.setenv("PATH", str(place), prepend=":")

    def run(*arguments, stdin=""):
        command = [sys.executable, "-m", "cockpit", *arguments]
        return json.loads(subprocess.run(command, cwd=repo.root, input=stdin.encode(), stdout=subprocess.PIPE).stdout)

    assert "new_bot" in run("init", "--json")["agents"]
    settings = "version: 1\nagents: {mine: {kind: new_bot}}\n"
    repo.commit({"cockpit.yaml": settings, "notes.md": "Do things.\n", "NEWBOT.md": "Be kind.\n"})

    report = run("audit", "notes.md", "NEWBOT.md", "--json")
    assert (report["blockers"][0]["title"], "no tools" in report["caveat"]) == ("Vague", True)
    assert "NEWBOT.md.audited" in (place / "seen").read_text().split()

    run("init", "--hooks", "new_bot", "--skills", "--json")
    assert json.loads(repo.read(".newbot/hooks.json"))["hooks"]["WillAct"][0]["matcher"] == "Edit|Write|exec|mcp_.*"
    assert (repo.root / ".newbot/skills/cockpit-todo/SKILL.md").exists()

    run("start", "add login", "--json")
    call = {"hook_event_name": "WillAct", "tool_name": "exec", "tool_input": {"command": "cockpit approve"}}
    assert "person's decision" in run("hook", "new_bot", stdin=json.dumps(call))["veto"]
