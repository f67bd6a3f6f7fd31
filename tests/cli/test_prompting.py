"""The question of a run, at a real terminal."""

import os
import select
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from threading import Event

import pytest

from cockpit.cli import decisions
from cockpit.cli.terminal_questions import _arguments, wait_at_terminal
from cockpit.runs.store import require_run
from tests.support import wait_for
from tests.ui.driver import Tmux, needs_tmux


def test_only_what_is_typed_after_the_question_answers_it(shop, monkeypatch):
    shop.set_up().run(yes=False)
    monkeypatch.chdir(shop.root)
    keyboard, terminal = os.openpty()
    screen = bytearray()

    def answer(*lines):
        for line in lines:
            start = len(screen)
            while b"\n> " not in screen[start:]:
                screen.extend(os.read(keyboard, 4096))
            os.write(keyboard, line + b"\n")

    def ask(*lines):
        pool.submit(answer, *lines)
        return wait_at_terminal(shop.project, require_run(shop.project), Event())

    with (
        ThreadPoolExecutor() as pool,
        os.fdopen(terminal, "w") as shown,
        os.fdopen(os.dup(terminal)) as typed,
        redirect_stderr(shown),
    ):
        monkeypatch.setattr("sys.stdin", typed)
        os.write(keyboard, b"approve\n")
        select.select([typed], [], [])
        assert not ask(b"", b"yes", b"reject", b"q")
        assert shop.state.question.topic == "confirm"
        assert (screen.count(b"none of the decisions"), screen.count(b"Missing option '-m'")) == (1, 1)
        assert ask("note 用欧".encode() + "元".encode()[:2] + "元".encode())
        assert ask(b"cockpit approve")
    os.close(keyboard)
    assert (shop.state.notes, shop.state.question) == (["用欧元"], None)


@pytest.mark.parametrize(
    ("command", "typed", "meant"),
    [
        ("reject", "-m it's too slow", ["-m", "it's too slow"]),
        ("reject", "-m add a --quiet flag --redesign", ["-m", "add a --quiet flag", "--redesign"]),
        ("reject", '-m "too slow" --story US-001', ["-m", "too slow", "--story", "US-001"]),
        ("waive", "-m fine F1", ["-m", "fine", "F1"]),
        ("waive", "F1 --message the stub is wrong", ["F1", "--message", "the stub is wrong"]),
        ("answer", '"1A, 2B"', ["--", "1A, 2B"]),
        ("answer", '--force, and "only" then', ["--", '--force, and "only" then']),
    ],
)
def test_prose_needs_no_quotes(command, typed, meant):
    assert _arguments(getattr(decisions, command), typed) == meant


@needs_tmux
@pytest.mark.slow
def test_a_background_job_leaves_its_question_waiting(shop):
    shop.set_up().run(yes=False)
    shell, code = Tmux(f"cockpit-test-{os.urandom(4).hex()}"), shop.outside / "code"
    script = 'set -m; "$0" -m cockpit run & wait $!; echo $? > "$1.new"; mv "$1.new" "$1"'
    shell("new-session", "-d", "-c", str(shop.root), "bash", "-c", script, sys.executable, str(code))
    try:
        wait_for(code.exists)
    finally:
        shell("kill-server")
    assert code.read_text() == "3\n"
