import os
from pathlib import Path

import pytest

from cockpit.agents.exchange import Request
from cockpit.agents.launch import ask
from cockpit.project.settings import Agent
from tests.real_agents.programs import PROGRAMS
from tests.real_agents.scripted_model import ScriptedModel
from tests.support import HOSTILE_GIT


@pytest.fixture(autouse=True)
def _plain_git(own_world, monkeypatch):
    """Under the hostile settings a commit's subject is unreadable, so its leak would go unseen."""
    for name in HOSTILE_GIT:
        monkeypatch.delenv(name)


@pytest.fixture
def model():
    isolated = "COCKPIT_TEST_PROGRAMS" in os.environ and not _has_a_route()
    assert isolated, "run these through `make test-agents`, which keeps them from your logins and the network"
    with ScriptedModel() as server:
        yield server
        server.shutdown()


@pytest.fixture(params=PROGRAMS)
def program(request):
    return PROGRAMS[request.param]


@pytest.fixture
def play(repo, model, tmp_path):
    repo.commit({"notes.txt": "the tide is high\n"})

    def play(program, access, steps, *, prompt="Go.", cwd=repo.root, timeout=120, **settings):
        model.scripts[access.value] = steps
        agent = Agent(**program.agent(model, access.value) | settings)
        reply = ask(repo.project, agent, Request("tester", prompt, access, cwd, tmp_path / "log", timeout))
        print(reply, (tmp_path / "log/output.log").read_text())
        return reply

    return play


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


def _has_a_route():
    return len(Path("/proc/net/route").read_text().splitlines()) > 1
