"""Nothing that a supervised process starts outlives it."""

import os
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import psutil
import pytest

from cockpit.agents import process_tree, supervisor
from cockpit.agents.process_tree import end_leftovers, launch_environment, launched_by_cockpit
from cockpit.agents.supervisor import supervise
from tests.support import Repo

SETSID = f"{sys.executable} -S -c 'import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])'"
SLEEPER = "sh -c 'echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600'"
QUIET = ">/dev/null 2>&1"
DESCENDANTS = {
    "a background job that holds stdout": f"{SLEEPER} &",
    "a session of its own": f"{SETSID} {SLEEPER} {QUIET} &",
    "ignoring SIGTERM": f"trap '' TERM; {SETSID} {SLEEPER} &",
    "an orphan": f"({SETSID} {SLEEPER} {QUIET} &) ;",
    "an orphan with an empty environment": f"(env -i {SLEEPER} {QUIET} &) ;",
}
if sys.platform == "linux":
    DESCENDANTS["known only by its stdout"] = f"(env -i {SETSID} {SLEEPER} &) ;"


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(process_tree, "GRACE_SECONDS", 0.2)


def run(repo, script, timeout=60, **options):
    output = bytearray()
    options = {"project": repo.project, "cwd": repo.root, "timeout": timeout, "on_stdout": output.extend, **options}
    return supervise(["sh", "-c", script], **options), output.decode()


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("descendant", DESCENDANTS)
def test_stop_ends_every_descendant(repo, descendant):
    finished, _ = run(repo, f"{DESCENDANTS[descendant]} sleep 600", should_stop=(repo.root / "pid").exists)
    assert finished.ending == "stopped"
    assert not alive(repo.read("pid"))


@pytest.mark.parametrize("descendant", DESCENDANTS)
def test_a_normal_exit_ends_every_descendant(repo, descendant):
    finished, output = run(repo, f"{DESCENDANTS[descendant]} until [ -e pid ]; do sleep 0.02; done; echo bye; exit 7")
    assert (finished.ending, finished.exit_code, output) == ("exited", 7, "bye\n")
    assert not alive(repo.read("pid"))


def test_a_timeout_ends_a_child_that_ignores_sigterm_and_keeps_forking(repo):
    finished, _ = run(repo, "trap '' TERM; while :; do sleep 600 & echo $! >> pids; sleep 0.05; done", timeout=1)
    assert finished.ending == "timeout"
    assert not any(map(alive, repo.read("pids").split()))


def test_a_child_may_tidy_up_when_stopped(repo, monkeypatch):
    monkeypatch.setattr(process_tree, "GRACE_SECONDS", 30)
    script = "sleep 600 & trap 'echo tidied; exit' TERM; : > ready; wait"
    assert "tidied" in run(repo, script, should_stop=(repo.root / "ready").exists)[1]


def test_an_interrupt_ends_the_family(repo):
    def interrupt():
        if (repo.root / "pid").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(repo, SLEEPER, should_stop=interrupt)
    assert not alive(repo.read("pid"))


def test_a_child_that_closes_its_output_is_still_waited_for(repo):
    assert run(repo, "exec >&- 2>&-; sleep 0.3; exit 5")[0].exit_code == 5


def test_input_that_is_never_read_blocks_nothing(repo):
    assert run(repo, "echo hi", stdin=b"x" * 5_000_000)[1] == "hi\n"


def test_the_environment_is_laid_over_ours(repo, monkeypatch):
    for name in ("KEPT", "GONE", "GIT_DIR"):
        monkeypatch.setenv(name, "1")
    assert run(repo, "echo $KEPT,$GONE,$GIT_DIR,$NEW", env={"GONE": None, "NEW": "2"})[1] == "1,,,2\n"


def test_leftovers_of_this_checkout_alone_are_ended(repo, tmp_path):
    projects = (repo.project, Repo(tmp_path / "other").project)
    ours, theirs = (subprocess.Popen(["sleep", "600"], env=launch_environment(project)) for project in projects)
    try:
        end_leftovers(repo.project)
        assert (alive(ours.pid), alive(theirs.pid)) == (False, True)
    finally:
        for process in (ours, theirs):
            process.kill()
            process.wait()


def test_a_descendant_knows_that_it_was_launched_even_with_an_empty_environment(repo):
    question = "from cockpit.agents.process_tree import *; print(launched_by_cockpit(Project.find()))"
    assert run(repo, f"env -i {sys.executable} -c '{question}'; true")[1] == "True\n"
    assert not launched_by_cockpit(repo.project)


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a pipe be enlarged")
def test_what_is_left_in_the_pipe_is_read_however_long_that_takes(repo, monkeypatch):
    def start_and_wait(*arguments, **options):
        child = subprocess.Popen(*arguments, **options)
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        return child

    monkeypatch.setattr(supervisor, "time", SimpleNamespace(monotonic=count(step=60).__next__))
    fill = "import fcntl, os; fcntl.fcntl(1, fcntl.F_SETPIPE_SZ, 1 << 20); os.write(1, bytes(1_000_000))"
    chunks, place = [], {"project": repo.project, "cwd": repo.root}
    supervise([sys.executable, "-c", fill], timeout=1e9, on_stdout=chunks.append, start=start_and_wait, **place)
    assert sum(map(len, chunks)) == 1_000_000
