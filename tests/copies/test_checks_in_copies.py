"""`verify` leaves the checkout alone, and a copy that is not like the checkout excuses nothing."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from cockpit.evidence.verification import verify_checkout
from cockpit.runs import runner
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.targets import find_target
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree
from tests.cast import PLAN
from tests.evidence.shops import FEES, PYTEST, PYTHON, found
from tests.support import Repo, wait_for
from tests.ui.driver import tmux

BESIDE = "tests/test_beside.py"
NEEDS_A_NEIGHBOUR = {
    BESIDE: "from library.fees import fine\n\n\ndef test_rate():\n    rate = open('../rate').read()\n"
    "    assert fine(1) == int(rate)\n"
}


def settings(*checks, **more):
    listed = [{"name": f"check{number}", **check} for number, check in enumerate(checks, 1)]
    return {"cockpit.yaml": json.dumps({"version": 1, "checks": listed, "require_proof": False, **more})}


def in_worktree(shop):
    checkout, opened = prepare_in_worktree(shop.project, find_target(shop.project, str(shop.root / PLAN)))
    return Repo(checkout.root, git=False), runner.run(checkout, opened, runner.RunOptions(unattended=True)).state


@pytest.mark.parametrize(("ending", "verdict"), [("true", "accepted"), ("false", "held")])
def test_a_formatter_rewrites_nothing_of_the_persons(repo, ending, verdict):
    formatter = {"layer": "static", "run": f"echo tidy > app.cfg; echo 1 > report.out; echo $$; {ending}"}
    repo.commit({"app.cfg": "one\n"} | settings(formatter))
    repo.write({"app.cfg": "two\n"})
    judgement = verify_checkout(repo.project).judgement
    assert (repo.read("app.cfg"), repo.git("status", "--porcelain")) == ("two\n", "M app.cfg")
    assert any("app.cfg" in note for note in judgement.notes)
    assert (judgement.checks[0].status == "passed") == (verdict == "accepted")


def test_a_failing_test_that_rewrites_a_file_stays_in_the_copy(repo):
    repo.commit({"app.cfg": "one\n"} | settings({"run": "grep -q one app.cfg || { echo gone > app.cfg; false; }"}))
    repo.write({"app.cfg": "two\n"})
    assert (verify_checkout(repo.project).judgement.verdict, repo.read("app.cfg")) == ("rejected", "two\n")


def test_what_a_known_failure_rewrites_in_the_checkout_is_told_and_not_reverted(repo):
    repo.commit({"app.cfg": "one\n"} | settings({"run": "echo $$ > app.cfg; echo 'FAILED test_old'; false"}))
    repo.write({"app.cfg": "two\n"})
    command = next(note for note in verify_checkout(repo.project).judgement.notes if "git restore" in note)
    assert repo.read("app.cfg") != "two\n"
    subprocess.run(command.partition(": ")[2], shell=True, cwd=repo.root, check=True)
    assert repo.read("app.cfg") == "two\n"


@pytest.mark.slow
def test_a_test_that_is_red_only_in_the_copy_is_no_known_failure(repo):
    repo.commit(PYTHON | NEEDS_A_NEIGHBOUR | {"tests/test_fees.py": "", "../rate": "25"} | settings({"run": PYTEST}))
    repo.write({FEES: PYTHON[FEES] + "\nLATE = 1\n"})
    judgement = verify_checkout(repo.project).judgement
    assert (found(judgement), "FileNotFoundError" in " ".join(judgement.notes)) == (("accepted",), True)
    repo.write({FEES: PYTHON[FEES].replace("25", "30")})
    assert found(verify_checkout(repo.project).judgement) == ("held", "inconclusive")


def test_a_failure_that_reads_the_same_in_the_copy_but_is_another_excuses_nothing(repo):
    test = "import os\n\n\ndef test_flag():\n    assert bool(os.path.exists('../rate')), 'no'\n"
    test += "    assert bool(open('flag.cfg').read()), 'no'\n"
    repo.commit({".gitignore": "", "test_flag.py": test, "flag.cfg": "on", "../rate": ""} | settings({"run": PYTEST}))
    repo.write({"flag.cfg": ""})
    assert found(verify_checkout(repo.project).judgement) == ("held", "inconclusive")


def test_a_shared_neighbour_makes_the_copy_faithful(repo):
    shared = settings({"run": PYTEST}, copies={"shared": ["../rate"]})
    repo.commit(PYTHON | NEEDS_A_NEIGHBOUR | {"tests/test_fees.py": "", "../rate": "25"} | shared)
    repo.write({FEES: PYTHON[FEES].replace("25", "30")})
    assert found(verify_checkout(repo.project).judgement) == ("rejected", "test-failed")


def test_a_worktree_that_fails_where_the_checkout_passes_judges_nothing(shop):
    check = {"name": "tests", "run": "cat data/big > /dev/null"}
    shop.set_up({".gitignore": "data/\n", "data/big": "x" * 200_000}, checks=[check], copies={"max_mb": 0.1})
    worktree, state = in_worktree(shop)
    assert state.question.topic is Topic.BASELINE
    assert "No such file" in state.baseline.unavailable and "data/" in state.baseline.unavailable
    worktree.cockpit("approve")
    assert worktree.json("run", "--yes")["stories"][0]["attempts"][0]["verdict"] == "unavailable"


@pytest.mark.slow
def test_a_failure_of_the_checkout_too_is_known_in_a_worktree_even_if_the_person_has_mended_it(shop):
    shop.set_up(checks=[{"name": "lint", "layer": "static", "run": "grep -q mended src/cart.py"}])
    shop.write({"src/cart.py": "STATE = 'mended'\n"})
    assert in_worktree(shop)[1].stage is Stage.DONE


@pytest.mark.slow
def test_a_worktree_has_private_copies_of_all_that_git_leaves_out(shop, tmp_path, monkeypatch):
    library = Repo(tmp_path / "library")
    library.commit({"lib.txt": "real\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "sub")
    (shop.root / "far").symlink_to(library.root)
    files = {".gitignore": ".env\nfar\nnode_modules/\n", ".env": "A=1\n", "node_modules/a/index.js": "real\n"}
    monkeypatch.setenv("SHOP_DB", str(shop.root / ".env"))
    shop.set_up(files, checks=[{"name": "tests", "run": "cat sub/lib.txt node_modules/a/index.js"}])
    shop.script(
        implementer=[{"sh": 'for f in "$SHOP_DB" far/lib.txt node_modules/a/index.js; do echo 2 >> "$f"; done'}]
    )
    worktree, state = in_worktree(shop)
    assert (state.stage, worktree.read(".env"), worktree.git("status", "--porcelain")) == (Stage.DONE, "A=1\n2\n", "")
    assert (shop.read(".env"), library.read("lib.txt"), shop.read("node_modules/a/index.js")) == (
        "A=1\n",
        "real\n",
        "real\n",
    )
    worktree.cockpit("approve", "--merge")
    (kept,) = shop.json("gc", "--days", "0", "--yes")["kept"]
    assert (worktree.root.exists(), shop.git("show", f"{kept['revision']}:.env")) == (False, "A=1\n2")


@pytest.mark.parametrize("target", ["../far", "{far}"])
@pytest.mark.slow
def test_a_tracked_link_out_of_a_worktree_leads_to_a_copy_and_is_committed_as_it_was(shop, tmp_path, target):
    shop.write({"../far/rows": "real\n", "data/big": "shared\n"})
    (shop.root / "far").symlink_to(target := target.format(far=tmp_path / "far"))
    checks = [{"name": "tests", "run": "cat data/big && echo run >> far/rows"}]
    worktree, state = in_worktree(shop.set_up({".gitignore": "data/\n"}, checks=checks, copies={"shared": ["data/"]}))
    assert (state.stage, shop.read("far/rows"), "run" in worktree.read("far/rows")) == (Stage.DONE, "real\n", True)
    worktree.cockpit("approve", "--merge")
    shop.cockpit("gc", "--days", "0", "--yes")
    assert (shop.git("show", "main:far"), shop.read("src/us_001.py"), worktree.root.exists()) == (
        target,
        "VALUE = 0\n",
        False,
    )
    assert (shop.git("ls-files", "data"), shop.read("data/big")) == ("", "shared\n")


@pytest.mark.slow
def test_a_setup_installs_first_and_the_copy_brings_the_rest(shop):
    files = {".gitignore": "node_modules/\n.venv/\n", "node_modules/old": "", ".venv/tool": ""}
    worktree, _ = in_worktree(shop.set_up(files, worktree={"setup": "mkdir node_modules"}))
    assert (list((worktree.root / "node_modules").iterdir()), worktree.read(".venv/tool")) == ([], "")


def slow_check(repo):
    """Gives a function that waits for the check, and gives its process."""
    note = repo.root.parent / "pid"
    repo.commit({"app.cfg": "one\n"} | settings({"run": f"echo $$ > {note}.new; mv {note}.new {note}; exec sleep 90"}))
    repo.write({"app.cfg": "two\n"})
    return lambda: psutil.Process(int(wait_for(lambda: note.exists() and note.read_text())))


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


CLIENT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
VERIFY_BY_MCP = [
    {"id": 1, "method": "initialize", "params": CLIENT},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/call", "params": {"name": "verify", "arguments": {}}},
]


@pytest.mark.parametrize(
    ("number", "command"), [(signal.SIGTERM, "verify"), (signal.SIGHUP, "verify"), (signal.SIGTERM, "mcp")]
)
@pytest.mark.slow
def test_a_signal_ends_the_check_and_removes_a_temporary_copy(repo, tmp_path, number, command):
    started, scratch = slow_check(repo), tmp_path / "tmp"
    scratch.mkdir()
    env = os.environ | {"XDG_CACHE_HOME": os.devnull, "TMPDIR": str(scratch)}
    program = [sys.executable, "-m", "cockpit", command]
    with subprocess.Popen(program, cwd=repo.root, env=env, stdin=subprocess.PIPE, text=True) as process:
        print(
            *(json.dumps({"jsonrpc": "2.0"} | each) for each in VERIFY_BY_MCP), sep="\n", file=process.stdin, flush=True
        )
        check = started()
        assert Path(check.cwd()).is_relative_to(scratch)
        process.send_signal(number)
        process.wait(60)
    assert (process.returncode, has_ended(check), list(scratch.iterdir())) == (130, True, [])


def test_a_hangup_ends_the_check_of_a_run_in_the_foreground(repo):
    started = slow_check(repo)
    repo.commit()
    command = [sys.executable, "-m", "cockpit", "run", "add a thing", "--flow", "quick"]
    with subprocess.Popen(command, cwd=repo.root) as process:
        check = started()
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, has_ended(check)) == (130, True)


def test_closing_the_pane_ends_its_check_and_itself(repo):
    started = slow_check(repo)
    with tmux(repo.root) as ui:
        ui.sees("No run yet.")
        ui.press("v")
        check = started()
        pane = check.parent()
    wait_for(lambda: has_ended(check) and has_ended(pane))
