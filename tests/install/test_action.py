"""The action's steps, in a clone as actions/checkout leaves it. `run.sh action` tries the one that installs."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.install.action_steps import ACTION, ROOT, SHELL_STEPS, run_action
from tests.support import Repo, plain_git_environment

SETTINGS = {"version": 1, "checks": [{"name": "tests", "run": "! grep BROKEN a.py"}], "limits": {"proof_seconds": 0}}
MERGE = "refs/pull/1/merge"


@pytest.fixture
def pull_request(repo, tmp_path):
    """It makes the merge commit of a change, and checks it out. The base gains a doubt before and after that merge."""

    def check_out(text, *, base="main", depth=1, more=None):
        repo.commit({"a.py": "x = 1\n", "cockpit.yaml": json.dumps(SETTINGS | {"require_proof": False})})
        repo.git("branch", "-M", base)
        repo.git("switch", "-q", "--detach")
        head = repo.commit({"a.py": text} | (more or {}))
        repo.git("switch", "-q", base)
        repo.commit({"before.py": "y = 1  # ruff: noqa\n"})
        repo.git("switch", "-q", "--detach")
        repo.git("merge", "-q", "--no-edit", head)
        repo.git("update-ref", MERGE, "HEAD")
        repo.git("switch", "-q", base)
        repo.commit({"after.py": "z = 1  # ruff: noqa\n"})

        clone = Repo(tmp_path / "workspace")
        clone.git("remote", "add", "origin", repo.root.as_uri())
        wanted = [f"--depth={depth}", "origin"] if depth else ["origin", "+refs/heads/*:refs/remotes/origin/*"]
        clone.git("fetch", "-q", "--no-tags", *wanted, f"+{MERGE}:refs/remotes/pull/1/merge")
        clone.git("checkout", "-q", "--detach", "refs/remotes/pull/1/merge")
        return clone

    return check_out


def judge(clone, target="main", **inputs):
    """The exit code, and the head of each error and warning."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment, event = plain_git_environment() | {"PATH": path}, {"github.base_ref": target}
    inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
    done, _ = run_action(clone.root, clone.root.parent, environment, event=event, inputs=inputs, steps=SHELL_STEPS[1:])
    return done.returncode, [line for line in done.stdout.splitlines() if line.startswith(("::error", "::warning"))]


def test_the_manual_names_every_input():
    page = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `([\w-]+)` \| \D", page, re.MULTILINE) == list(ACTION["inputs"])


def test_no_value_is_pasted_into_a_script():
    assert len(SHELL_STEPS) == 2 and [step["name"] for step in SHELL_STEPS if "${{" in step["run"]] == []


@pytest.mark.slow
def test_a_shallow_merge_commit_is_annotated_for_its_own_change_alone(pull_request):
    base = "release/$(touch${IFS}ran);'1"
    clone = pull_request("x = 1\nBROKEN = 2  # ruff: noqa\n", base=base)
    code, (fault, doubt) = judge(clone, base)
    assert (code, clone.git("status", "--porcelain")) == (1, "")
    assert fault.startswith("::error title=cockpit%3A check-failed")
    assert doubt.startswith("::warning title=cockpit%3A suppression,file=a.py,line=2::")


@pytest.mark.slow
@pytest.mark.parametrize("depth, inputs, code", [(0, {}, 0), (0, {"fail_on": "doubt"}, 3), (2, {"base": "HEAD^"}, 0)])
def test_a_clone_with_enough_history_needs_no_access_to_its_origin(pull_request, tmp_path, depth, inputs, code):
    clone = pull_request("x = 2  # ruff: noqa\n", depth=depth)
    clone.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    ended, (doubt,) = judge(clone, **inputs)
    assert (ended, "file=a.py,line=1" in doubt) == (code, True)


@pytest.mark.slow
def test_a_project_of_a_monorepo_is_annotated_from_the_repositorys_top(repo, pull_request):
    repo.commit({"web/cockpit.yaml": json.dumps(SETTINGS | {"checks": [{"name": "web", "run": "test -e b.py"}]})})
    clone = pull_request("x = 1\n", more={"web/b.py": "y = 1  # ruff: noqa\n"})
    code, found = judge(clone, working_directory="web")
    assert (code, any("suppression,file=web/b.py,line=1" in each for each in found)) == (0, True)


@pytest.mark.parametrize("base, words", [("", "give the action a base"), ("--all", "could not be fetched")])
def test_with_no_base_the_job_fails_and_says_why(pull_request, base, words):
    code, (error,) = judge(pull_request("x = 2\n"), base)
    assert (code, words in error) == (2, True)
