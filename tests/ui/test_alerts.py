"""Reaching the person who has no pane open: the `notify` command and the status line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cockpit.project.preferences import preferences_file
from cockpit.project.run_lock import lock_holder, run_lock
from cockpit.project.status_line import status_line
from tests.cast import PLAN
from tests.support import wait_for

QUESTION = "#(touch a) $(touch b) `touch c` '; touch d"


def notify_with(*command):
    preferences_file().parent.mkdir(parents=True)
    preferences_file().write_text(json.dumps({"notify": command}))


@pytest.mark.slow
def test_a_detached_runner_notifies_once_with_the_reason_as_data(shop):
    heard = shop.outside / "heard"
    notify_with("sh", "-c", 'printf "%s|%s|%s\\n" "$COCKPIT_EVENT" "$PWD" "$1" >> "$0"', str(heard), "{message}")
    shop.set_up().script(implementer=[{"say": f"<ralph>BLOCKED: {QUESTION}</ralph>"}])
    shop.cockpit("run", PLAN, "--yes", "--detach")
    wait_for(lambda: heard.exists() and heard.read_text() and not lock_holder(shop.project))
    line = shop.cockpit("status", "--line").stdout
    assert line.startswith("! IMPLEMENT 0/1 a is blocked on US-001: ♯(touch a)") and len(line) <= 61

    shop.resume()
    shop.person.answer("euros")
    assert status_line(shop.project) == "! IMPLEMENT 0/1 no runner"
    with run_lock(shop.project):
        assert status_line(shop.project) == "● IMPLEMENT 0/1"
    shop.resume()
    wait_for(lambda: "done|" in heard.read_text())
    assert heard.read_text().splitlines() == [
        f"blocked|{Path.home()}|IMPLEMENT: a is blocked on US-001: {QUESTION}",
        f"done|{Path.home()}|DONE: PRD: Shop",
    ]
    assert status_line(shop.project) == "✓ DONE 1/1 unreviewed"


def test_a_broken_notify_command_is_reported_and_stops_nothing(shop, capsys):
    notify_with("./no-such-program")
    assert shop.set_up().run(yes=False).question.topic == "confirm"
    assert "the notify command could not run" in capsys.readouterr().err


def test_a_relative_config_folder_does_not_lead_into_the_project(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", ".")
    assert preferences_file() == Path.home() / ".config/cockpit/ui.yaml"


@pytest.mark.parametrize("command", ["status --line", "todo list", "todo list --json"])
def test_the_quick_commands_load_nothing_heavy(tmp_path, command):
    words = [sys.executable, "-X", "importtime", "-m", "cockpit", *command.split()]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.split("\n")}
    assert "cockpit.cli.fast_commands" in loaded and not loaded & {"click", "pydantic", "yaml", "textual", "subprocess"}
