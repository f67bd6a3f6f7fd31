import os

import pytest


@pytest.fixture(autouse=True)
def not_launched(monkeypatch):
    """These tests stand for the person's own agent, even where cockpit runs them."""
    for name in [name for name in os.environ if name in ("COCKPIT_ROLE", "HERMES_HOME")]:
        monkeypatch.delenv(name)
