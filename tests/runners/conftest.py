import os
from pathlib import Path

import pytest

from cockpit.agents.supervisor import never
from cockpit.evidence.checks.one_check import run_check
from cockpit.project.settings import Check

# Each test has a home of its own, in which Rust is not installed and Go would compile its library again.
TOOL_FOLDERS = {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GOCACHE": ".cache/go-build"}
TOOL_HOMES = {name: os.environ.get(name, str(Path.home() / folder)) for name, folder in TOOL_FOLDERS.items()}


@pytest.fixture(autouse=True)
def _tools(monkeypatch):
    for name, value in {**TOOL_HOMES, "RUST_BACKTRACE": "0", "npm_config_update_notifier": "false"}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def run(repo, tmp_path):
    def run(command, files=None, **more):
        repo.write(files or {})
        check = Check(name="tests", run=command, **more)
        return run_check(check, repo.root, repo.project, tmp_path / "log", 120, never, {})

    return run
