import os
from pathlib import Path

import pytest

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


def _has_a_route():
    return len(Path("/proc/net/route").read_text().splitlines()) > 1
