import json

import pytest

from cockpit.actions import turns as actions
from cockpit.hooks import turn_hooks
from cockpit.turns import store
from cockpit.turns.model import DUE
from cockpit.turns.verifying import Verifier
from tests.beside.agent import Agent, refusal

SETTINGS = {
    "version": 1,
    "checks": [{"name": "lint", "layer": "static", "run": "! grep -rHn BROKEN src"}],
    "require_proof": False,
}
LINES = "".join(f"line {number}\n" for number in range(1, 21))


class Beside(Agent):
    def turn(self, files, last_words="Done.", prompt="Work"):
        """The files are written as a shell command writes them. Gives the reason if the stop is refused."""
        self.is_prompted(prompt)
        self.runs(lambda: self.repo.write(files))
        return refusal(self.stops(last_words))

    def runs(self, effect, command="./edit.sh"):
        self.hook("before", **self.running(command))
        effect()
        return self.hook("after", **self.running(command))

    @property
    def turns(self):
        return store.all_turns(self.repo.project)

    def configure(self, **settings):
        self.repo.write({"cockpit.yaml": json.dumps(SETTINGS | settings)})


def verify_now(project):
    verifier = Verifier(project, lambda: False)
    while due := [turn for turn in verifier.turns() if turn.unjudged == DUE]:
        verifier.verify(due[0].number)


@pytest.fixture
def detached(repo, monkeypatch):
    """An agent whose turns are verified by a process of their own, as they are for a user."""
    monkeypatch.delenv("COCKPIT_ROLE", raising=False)
    agent = Beside(repo)
    agent.configure()
    repo.commit({"src/cart.txt": LINES, ".gitignore": ".env\n"})
    actions.allow_commands(repo.project, actions.own_commands(repo.project))
    return agent


@pytest.fixture
def agent(detached, monkeypatch):
    """The verifier is called in this process, which spares its start."""
    for module in (turn_hooks, actions):
        monkeypatch.setattr(module, "start_verifier", verify_now)
    return detached


@pytest.fixture
def unverified(detached, monkeypatch):
    """Turns stay due until the test calls `verify_now`."""
    for module in (turn_hooks, actions):
        monkeypatch.setattr(module, "start_verifier", lambda project: None)
    monkeypatch.setattr(turn_hooks, "PATIENCE_SECONDS", 0)
    return detached
