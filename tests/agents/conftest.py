import pytest

from cockpit.agents.access import Access
from cockpit.agents.exchange import Request
from cockpit.agents.launch import ask
from cockpit.project.settings import Agent


@pytest.fixture
def log_dir(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def play(repo, log_dir):
    """Ask an agent, by default a command, with these settings."""

    def play(command, *, prompt="Go.", access=Access.WRITE, cwd=repo.root, timeout=60, hooks=None, **settings):
        agent = Agent(**{"kind": "command", "command": command, **settings})
        request = Request("implementer", prompt, access, cwd, log_dir, timeout, "US-001", 2)
        return ask(repo.project, agent, request, **(hooks or {}))

    return play


@pytest.fixture
def log(log_dir):
    return lambda: (log_dir / "output.log").read_text("utf-8")
