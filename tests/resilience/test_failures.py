"""What happens around a run: crashes with agents alive, a full disk, locks, and the person's own doings."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.journal import Journal
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.store import current_run
from tests.cast import MENDED, PLAN, Shop, plan, verdicts
from tests.support import Repo, wait_for

DONE = ["feat: US-001 - Part 1", "chore: complete shop"]
COCKPIT = [sys.executable, "-m", "cockpit"]


def is_alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@contextmanager
def started(argv, **options):
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def test_a_crash_with_the_agent_alive_and_the_person_gone_elsewhere(shop):
    """One story, since a real `cockpit run` is dear: a second runner, SIGKILL, a torn line, a switch of branch."""
    pid = shop.outside / "pid"
    lingering = {"write": {"src/half.py": "HALF = 1\n"}, "sh": f"echo $PPID > '{pid}'", "until": "never"}
    shop.set_up().script(implementer=[lingering, {}])
    with started([*COCKPIT, "run", PLAN, "--yes"], cwd=shop.root) as runner, started(["sleep", "600"]) as bystander:
        agent = int(wait_for(lambda: pid.exists() and pid.read_text()))
        with pytest.raises(CockpitError, match=f"already working.*{runner.pid}"):
            shop.resume()
        runner.send_signal(signal.SIGKILL)
        runner.wait()
        (shop.project.checkout_dir / "run.pid").write_text(str(bystander.pid))  # its number has been reused
        with current_run(shop.project).path.open("ab") as journal:
            journal.write('{"version": 1, "type": "Noted", "text": "半'.encode()[:-1])
        shop.git("switch", "-qc", "mine")

        assert is_alive(agent)
        assert shop.resume().question.topic is Topic.EDITED
        assert (is_alive(agent), bystander.poll(), shop.git("branch", "--show-current")) == (False, None, "mine")
    shop.git("switch", "-q", "cockpit/shop")
    assert verdicts(shop.resume()) == [("a", "unavailable"), ("a", "accepted")]
    assert (shop.subjects(), shop.git("show", "HEAD:src/half.py")) == (DONE, "HALF = 1")


@pytest.mark.slow
def test_a_disk_that_fills_stops_the_run_and_loses_nothing(shop):
    shop.set_up().script(implementer=[{"write": {"src/one.py": "ONE = 1\n"}}]).run(yes=False)
    shop.person.approve()
    # No file may grow past this, so the journal is cut short in the middle of some entry.
    room = (current_run(shop.project).path.stat().st_size + 3500) // 512
    command = ["sh", "-c", f'ulimit -f {room}; exec "$@"', "sh", *COCKPIT, "run", "--yes"]
    done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert shop.resume().stage is Stage.DONE
    assert (shop.subjects(), shop.git("status", "--porcelain")) == (DONE, "")
    assert shop.git("show", "HEAD:src/one.py") == "ONE = 1"


def test_a_lock_that_is_not_cockpits_stays_and_costs_no_attempt(shop, monkeypatch):
    monkeypatch.setattr("cockpit.git.gateway._INDEX_WAITS", (0,))
    shop.set_up().script(implementer=[{"sh": "touch .git/index.lock"}])
    question = shop.run().question
    assert (question.topic, "index.lock" in question.summary) == (Topic.UNAVAILABLE, True)
    (shop.root / ".git/index.lock").unlink()
    assert (verdicts(shop.resume()), shop.subjects()) == ([("a", "accepted")], DONE)


def test_cleaning_the_checkout_takes_nothing_of_the_runs(shop):
    cleaning = {**MENDED, "sh": "git clean -qfdx && test ! -e .agent"}
    shop.start = shop.commit({"src/cart.py": "STATE = 'fine'\n"})
    shop.configure()
    shop.write({PLAN: plan()})
    shop.script(implementer=[cleaning]).run(yes=False)
    shop.git("clean", "-qfdx")
    assert shop.resume().stage is Stage.DONE
    assert "State: DONE" in shop.read(".agent/harness/_baton.md")


@pytest.mark.slow
def test_the_users_git_is_left_as_it_was_in_an_awkward_repository(shop):
    """A detached HEAD, a subfolder, a submodule, a sparse checkout, CRLF, signing, a stash and flags."""
    library = Shop(shop.outside / "library/library")
    library.commit({"lib.py": "LIB = 1\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.root), "lib")
    shop.set_up({"far/away.txt": "far\n", "src/local.cfg": "mine\n", "src/run.sh": "true\n"})
    shop.git("branch", "other")
    shop.write({"src/cart.py": "stashed\n"})
    shop.git("stash", "-q")
    shop.git("sparse-checkout", "set", "--skip-checks", "src", "tasks", "lib")
    shop.git("switch", "-q", "--detach")
    shop.git("update-index", "--assume-unchanged", "src/local.cfg")
    shop.hook("sign", 'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo "-----BEGIN PGP SIGNATURE-----"')
    for setting in ("core.autocrlf=true", "commit.gpgSign=true", f"gpg.program={shop.root}/.git/hooks/sign"):
        shop.git("config", *setting.split("="))

    def users():
        refs = shop.git("for-each-ref", "refs/heads/main", "refs/heads/other", "refs/stash")
        flags = shop.git("ls-files", "-v", "far", "src/local.cfg")
        return refs, flags, shop.read(".git/config"), sorted(os.listdir(shop.root / ".git/hooks"))  # noqa: PTH208

    before = users()
    work = {"write": {"src/new.py": "NEW = 1\r\n"}, "sh": "chmod +x src/run.sh && ln -s new.py src/link.py"}
    shop.script(implementer=[work])
    assert Repo(shop.root / "src", git=False).json("run", f"../{PLAN}", "--yes")["state"] == "DONE"
    assert (users(), shop.subjects(), shop.git("status", "--porcelain")) == (before, DONE, "")
    assert shop.git("diff", "--summary", "main", "HEAD", "--", "src", "far", "lib").split("\n ") == [
        "create mode 120000 src/link.py",
        "create mode 100644 src/new.py",
        "mode change 100644 => 100755 src/run.sh",
    ]
    assert not (shop.root / "far").exists()
    assert all("gpgsig" in shop.git("cat-file", "commit", commit) for commit in ("HEAD", "HEAD~"))


def test_work_inside_a_submodule_is_not_accepted_unseen(shop):
    library = Shop(shop.outside / "library/library")
    library.commit({"lib.py": "LIB = 1\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library.root), "lib")
    state = shop.set_up().script(implementer=[{"write": {"lib/lib.py": "LIB = 2\n", **MENDED["write"]}}]).run()
    assert [finding.file for finding in state.stories["US-001"].last.findings] == ["lib"]
    assert (shop.subjects(), shop.read("lib/lib.py")) == ([], "LIB = 2\n")


@pytest.mark.slow
def test_a_check_that_reads_stdin_ignores_sigterm_or_holds_stdout_ends(shop, monkeypatch):
    monkeypatch.setattr("cockpit.agents.process_tree.GRACE_SECONDS", 0.2)
    pid = shop.outside / "pid"
    hangs = f"cat; test ! -e src/hang.py || {{ (trap '' TERM; exec sleep 600) & echo $! > '{pid}'; sleep 600; }}"
    shop.set_up(checks=[{"name": "tests", "run": hangs}], limits={"check_seconds": 2})
    state = shop.script(implementer=[{"write": {"src/hang.py": "HANG = 1\n"}}]).run()
    assert (verdicts(state), is_alive(int(pid.read_text()))) == ([("a", "rejected")], False)


@pytest.mark.crashes
def test_a_gigabyte_from_an_agent_and_from_a_check_leaves_memory_flat(shop):
    flood = "yes 'all is well, and this line says so at some length' | head -c 1000000000"
    shop.set_up(checks=[{"name": "tests", "run": f"test ! -e src/us_001.py || {flood}"}])
    shop.script(implementer=[{"sh": flood}])
    with started([*COCKPIT, "run", PLAN, "--yes"], cwd=shop.root) as runner:
        _, status, usage = os.wait4(runner.pid, 0)
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    assert (status, shop.subjects()) == (0, DONE)
    assert megabytes < 300


def test_files_that_never_stop_changing_become_a_question(shop):
    shop.set_up({".gitattributes": "src/log.py filter=restless\n"})
    shop.git("config", "filter.restless.clean", 'echo "LOG = $$"; touch -t 209901010000 src/log.py')
    state = shop.script(implementer=[{"write": {"src/log.py": "LOG = 0\n"}}]).run()
    assert state.question.summary == "Changed outside the run: src/log.py." and state.stories["US-001"].last.worked


def test_a_step_that_gets_no_further_becomes_a_question(shop, monkeypatch):
    monkeypatch.setattr("cockpit.runs.steps.implementing.judge", lambda *arguments: None)
    assert "gets no further" in shop.set_up().run().question.summary


@pytest.mark.slow
def test_an_agent_does_not_pass_for_cockpit(shop):
    """Neither by calling its commands, nor by putting a file back as cockpit once wrote it."""
    task = "todo/pending/step01_other.md"
    unticking = {"write": {PLAN: plan(2), "src/two.py": "TWO = 2\n"}}
    triage = {"sh": f"'{sys.executable}' -m cockpit todo abandon 01"}
    shop.set_up({task: "# Other\n"}, attempts=3).write({PLAN: plan(2)})
    state = shop.script(implementer=[{}, unticking, triage]).run()
    assert [verdict for _, verdict in verdicts(state, "US-002")] == ["rejected", "rejected", "accepted"]
    assert (shop.git("status", "--porcelain"), shop.read(task)) == ("", "# Other\n")


@pytest.mark.slow
def test_a_new_task_does_not_keep_a_finished_run_from_being_merged(shop):
    shop.set_up().run()
    shop.write({"todo/pending/step01_next.md": "# Next\n"})
    shop.person.approve(merge=True)
    assert (shop.settle().merged_into, shop.git("status", "--porcelain")) == ("main", "?? todo/")


def test_a_role_that_never_answered_is_asked_again_after_failed(shop):
    shop.set_up().script(analyzer=[{"exit": 1, "say": "no"}, {"exit": 1, "say": "never"}] * 3)
    assert shop.run("add login").stage is Stage.FAILED
    shop.person.retry()
    assert shop.resume(yes=False).question.topic is Topic.CONFIRM


def test_a_damaged_journal_names_its_line(shop):
    shop.set_up().run(yes=False)
    path = current_run(shop.project).path
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], b"\0" * 40 + b"\n", *lines[2:]]))
    with pytest.raises(CockpitError, match=r"journal.jsonl:3: entry 2 is missing"):
        Journal(path.parent)
