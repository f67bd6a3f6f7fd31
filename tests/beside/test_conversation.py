"""The hooks that brief, record and inject."""

import json

import pytest

from cockpit.actions import beside
from cockpit.agents.adapters import all_hooks
from cockpit.agents.process_tree import launch_environment
from cockpit.hooks.status_files import last_fault
from cockpit.rules.event_log import read_events
from tests.beside.agent import Agent, building, heard, start


def rules(**scopes):
    lines = (
        {"rule_id": name, "version": 1, "status": "active", "scope": scope, "condition": "c", "action": f"mind {name}"}
        for name, scope in scopes.items()
    )
    return {".agent/rules.jsonl": "".join(json.dumps(line) + "\n" for line in lines)}


def events(repo, kind):
    return [event["payload"] for event in read_events(repo.project) if event["event"] == kind]


@pytest.mark.slow
def test_a_conversation_hears_each_brief_once_and_again_after_compaction(shop):
    building(shop)
    for name in ("claude", "codex", "gemini"):
        agent = Agent(shop, name)
        assert "Part 1 works" in agent.begins()
        assert agent.is_prompted() == ""
        assert "Part 1 works" in agent.begins("compact")
    for agent in (Agent(shop, "kimi"), Agent(shop, "gemini", "s2")):
        assert "Part 1 works" in agent.is_prompted()
        assert agent.hook("compact") == {}
        assert "Part 1 works" in agent.is_prompted()

    agent = Agent(shop)
    beside.ask_person(shop.project, "Which currency?")
    assert "Waiting for the person" in agent.is_prompted()
    shop.person.answer("Euros")
    assert "Which currency? → Euros" in agent.wrote("src/a.py")
    shop.person.note("x" * 20_000)
    assert len(text := agent.is_prompted()) < 10_000 and "Run `cockpit context` for all of it" in text
    shop.person.halt("abort")
    shop.settle()
    assert "aborted" in agent.is_prompted() and agent.is_prompted() == ""
    assert last_fault(shop.project) is None


@pytest.mark.slow
def test_with_no_run_they_record_and_inject(repo):
    repo.commit({**rules(r_api=["src/api"], r_db=["src/db"], r_all=[]), "src/db/x.py": ""})
    for name in all_hooks():
        agent = Agent(repo, name)
        said = agent.begins() + agent.is_prompted("Use the token ghp_" + "a" * 36)
        assert said.count("mind r_all") == 1 and "r_api" not in said
        said = agent.wrote("src/api/a.py", "one\ntwo\n") + agent.is_prompted()
        assert "mind r_api" in said and "r_db" not in said and "r_all" not in said
        assert agent.wrote("src/api/a.py") + agent.is_prompted() == ""
        assert "mind r_db" in heard(agent.hook("after", **agent.running("cat src/db/x.py"))) + agent.is_prompted()
        assert agent.stops("All done.") == {}
    reading = {"tool_name": "Read", "tool_input": {"file_path": "src/db/x.py"}}
    assert "mind r_db" in heard(Agent(repo).hook("after", agent_id="explorer", **reading))
    assert events(repo, "intent")[0]["prompt"] == "Use the token [secret]"
    written = [(each["agent"], each["path"], each["summary"]) for each in events(repo, "generation")]
    assert written == [(name, "src/api/a.py", size) for name in all_hooks() for size in ("+2 -0", "+1 -0")]
    assert repo.git("status", "--porcelain") == "?? src/api/"


def test_a_check_is_recorded_as_passed_only_when_the_payload_says_so(repo):
    claude, codex, gemini = (Agent(repo, name) for name in ("claude", "codex", "gemini"))
    claude.hook("after", **claude.running("cd x && uv run pytest -q"), tool_response={"stdout": "3 passed"})
    claude.hook("failed", **claude.running("npm test"), error="Exit code 1\nboom")
    claude.hook("after", **claude.running("pytest | tail -1"), tool_response={"stdout": "1 failed, 2 passed"})
    codex.hook("after", **codex.running("go test ./..."), tool_response="ok")
    gemini.hook("after", **gemini.running("make test"), tool_response={"llmContent": "Output: no\nExit Code: 2"})
    claude.hook("after", tool_name="Bash", tool_input={"command": "pytest", "run_in_background": True})
    gemini.hook("after", **gemini.running("make test &"))
    for command in ("ls tests", "pip install pytest", "cockpit check -- pytest"):
        claude.hook("after", **claude.running(command))
    assert [each["passed"] for each in events(repo, "check")] == [True, False, False, None, False, None, None]


def test_an_agent_that_cockpit_launched_is_told_nothing_and_not_recorded(shop, monkeypatch):
    start(shop.set_up(rules(r_all=[])), "add login")
    before = list(read_events(shop.project))
    marks = {name: "1" for name in launch_environment(shop.project) if name.startswith("COCKPIT_PROJECT_")}
    for variables in ({"COCKPIT_ROLE": "auditor"}, marks):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            agent = Agent(shop)
            assert [agent.begins(), agent.is_prompted(), agent.wrote("a.py"), agent.stops("Done.")] == ["", "", "", {}]
    assert list(read_events(shop.project)) == before


def test_kimis_hooks_leave_other_projects_alone(repo):
    assert Agent(repo, "kimi").is_prompted() == ""
    assert not repo.project.state_dir.exists()
