import logging
import os
import signal
import subprocess
import sys
import threading
import traceback

import psutil
import pytest

from cockpit.git.gateway import Git, GitError
from tests.beside.agent import Agent, building
from tests.cast import MENDED
from tests.parallel.crew import run_aside
from tests.support import wait_for

LOCALES = [{}, {"LANG": "de_DE.UTF-8", "LC_ALL": "C.UTF-8"}, {"LANGUAGE": "zh_CN:en", "LC_ALL": ""}]


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.slow
def test_the_users_hooks_and_filters_keep_their_locale_exactly(shop, monkeypatch, locale):
    shop.set_up({".gitattributes": "src/* filter=spy\n"}).script(implementer=[MENDED])
    for name in ("LANG", "LANGUAGE", "LC_ALL"):
        monkeypatch.delenv(name, raising=False)
    for name, value in locale.items():
        monkeypatch.setenv(name, value)
    tell = f'"${{LANG-unset}},${{LANGUAGE-unset}},${{LC_ALL-unset}}" >> "{shop.outside}/seen"'
    programs = ("post-checkout", "pre-commit", "reference-transaction")
    for name in programs:
        shop.hook(name, f"echo {name} {tell}")
    shop.git("config", "filter.spy.clean", f"echo filter {tell}; cat")

    assert run_aside(shop)[1].stage == "DONE"
    expected = ",".join(locale.get(name, "unset") for name in ("LANG", "LANGUAGE", "LC_ALL"))
    seen = set((shop.outside / "seen").read_text().splitlines())
    assert seen == {f"{name} {expected}" for name in (*programs, "filter")}


@pytest.mark.parametrize("data", [b"", b"\n", b"a\r\n\n", bytes(range(256)) * 4096], ids=len)
def test_bytes_go_in_and_come_out_unchanged(repo, data):
    git = Git(repo.root)
    assert git.raw("cat-file", "blob", git.run("hash-object", "-w", "--stdin", stdin=data)) == data


def test_the_variables_of_a_git_hook_that_called_cockpit_aim_nothing_elsewhere(repo, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert Git(repo.root).run("rev-parse", "--git-dir") == ".git"


def test_a_folder_that_is_gone_is_never_replaced_by_the_current_one(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    with pytest.raises(GitError, match=r"cannot start git: .*gone"):
        Git(repo.root / "gone").attempt("status")


def test_a_folder_that_goes_as_git_starts_is_an_error(repo, monkeypatch):
    folder = repo.root / "going"
    folder.mkdir()
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr("cockpit.git.gateway._require_git", lambda _path: folder.rmdir())
    with pytest.raises(GitError, match="going"):
        Git(folder).run("status")


def test_a_missing_git_is_named(shop, monkeypatch):
    shop.set_up()
    monkeypatch.setenv("PATH", str(shop.outside))
    done = shop.cockpit("verify", fresh=True)
    assert done.returncode == 2 and "cannot start git: git is not installed" in done.stderr


def test_no_argument_is_logged(repo, caplog):
    with caplog.at_level(logging.DEBUG):
        Git(repo.root).attempt("config", "api.token", "correct-horse")
    assert "correct-horse" in repo.read(".git/config") and "correct-horse" not in caplog.text


def test_an_interrupt_ends_the_command(repo):
    os.mkfifo(pipe := repo.root / "never written")
    waiting = []

    def is_reading():
        stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident])
        return any(frame.name == "communicate" for frame in stack)

    def interrupt():
        waiting.extend(wait_for(lambda: [each for each in psutil.Process().children() if each.name() == "git"]))
        wait_for(is_reading)  # an interrupt while it is still being started is another matter
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    Git(repo.root).run("--version")  # GitPython starts git when it is loaded
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    (thread := threading.Thread(target=interrupt)).start()
    with pytest.raises(KeyboardInterrupt):
        Git(repo.root).run("hash-object", str(pipe))
    thread.join()
    signal.signal(signal.SIGINT, earlier)
    assert psutil.wait_procs(waiting, timeout=30)[1] == []


@pytest.mark.slow
def test_gitpython_runs_the_commands_but_no_hook_or_quick_command_loads_it(shop):
    agent = Agent(building(shop, files={".gitignore": ".env\n", ".env": "API_KEY=correct horse\n"}))
    shop.write({"todo/pending/01_a.md": "# A\n", "src/new.py": "x\n"})

    def loads_gitpython(*words, stdin=""):
        command = [sys.executable, "-X", "importtime", "-m", "cockpit", *words]
        done = subprocess.run(command, cwd=shop.root, input=stdin, capture_output=True, text=True, check=True)
        assert "the hook failed" not in done.stderr
        return "git.cmd" in done.stderr.split()

    moments = {
        "start": {"source": "startup"},
        "prompt": {"prompt": "Use correct horse."},
        "before": agent.writing("src/new.py"),
        "after": agent.writing("src/new.py"),
        "stop": {"last_assistant_message": "Which currency?"},
    }
    for moment, fields in moments.items():
        assert not loads_gitpython("hook", "claude", stdin=agent.payload(moment, **fields)), moment
    assert not loads_gitpython("todo", "list") and not loads_gitpython("status", "--line")
    assert loads_gitpython("gc")
