"""Runs in checkouts of their own, and how they are merged."""

import json
from pathlib import Path

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.branch_history import is_merged
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.opening import Occupied, checkout_running
from cockpit.runs.overview import find_checkout, lines_without_checkout, live_runs
from cockpit.runs.targets import find_target
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree
from tests.cast import PLAN, plan
from tests.parallel.crew import BLOCKED, merge, refusal, run_aside, task, work
from tests.support import Repo


@pytest.mark.slow
def test_a_worktree_run_leaves_a_dirty_checkout_alone_and_merges_into_it(shop):
    shop.start = shop.commit({"src/cart.py": "STATE = 1\n", ".gitignore": ".env\nvendor/\nprivate\n"})
    checks = [{"name": "tests", "run": "test -e .env -a -e vendor/lib -a -e private"}]
    shop.configure(checks=checks, worktree={"setup": "mkdir vendor && touch vendor/lib", "bring": [".env"]})
    shop.write({PLAN: plan(), "src/cart.py": "STATE = 'mine'\n", ".env": "A=1\n", "private": ""})
    before = shop.git("status", "--porcelain")
    with pytest.raises(Occupied, match="--worktree"):
        shop.run()

    status = shop.json("run", PLAN, "--worktree", "--yes")
    assert (status["state"], status["stories"][0]["passes"], shop.git("status", "--porcelain")) == (
        "DONE",
        True,
        before,
    )
    assert Repo(status["folder"], git=False).read("src/cart.py") == "STATE = 1\n"
    assert shop.cockpit("--run", "shop", "approve", "--merge").returncode == 0
    assert shop.subjects() == ["chore: plan shop", "feat: US-001 - Part 1", "chore: complete shop"]
    assert shop.git("status", "--porcelain") == "M src/cart.py"


@pytest.mark.parametrize("change, number", [(("rename", "01", "Another title"), "01"), (("down", "01"), "02")])
def test_a_task_keeps_its_one_run_when_it_is_renamed_or_renumbered(shop, change, number):
    checkout, _ = run_aside(shop.set_up(task("01") | task("02", title="Other")), "01", yes=False)
    assert shop.cockpit("todo", *change).returncode == 0
    assert checkout_running(shop.project, find_target(shop.project, number)) == checkout
    assert find_checkout(shop.project, number) == checkout
    assert checkout_running(shop.project, find_target(shop.project, ({"01", "02"} - {number}).pop())) is None


def test_a_setup_that_fails_asks_the_person(shop):
    _, state = run_aside(shop.set_up(worktree={"setup": "echo no network; exit 1"}))
    assert (state.stage, state.question.topic, state.question.detail) == (
        Stage.START,
        Topic.UNAVAILABLE,
        "no network\n",
    )


def test_a_worktree_that_a_hook_refuses_is_removed_again(shop):
    shop.set_up().hook("post-checkout", "echo no licence >&2; exit 1")
    with pytest.raises(CockpitError, match="no licence"):
        run_aside(shop)
    assert (shop.project.checkouts(), Path(f"{shop.root}.cockpit").exists()) == ([shop.project], False)


@pytest.mark.slow
def test_a_run_beside_an_open_one_starts_from_where_that_one_did(shop):
    shop.set_up({PLAN: plan(2)} | task("01")).script(implementer=[{}, BLOCKED])
    assert shop.run().branch == shop.git("branch", "--show-current") != "main"
    checkout, opened = prepare_in_worktree(shop.project, find_target(shop.project, "01"))
    assert (opened.start_branch, Repo(checkout.root, git=False).git("rev-parse", "HEAD")) == ("main", shop.start)


@pytest.mark.slow
def test_a_run_waits_for_the_one_that_it_builds_on_be_that_thrown_away_or_squashed(shop):
    same_line = [{"write": {"src/us_001.py": f"VALUE = {number}\n"}} for number in (0, 1)]
    states = work(shop.set_up(task("01") | task("02") | task("03")).script(implementer=same_line), "01", "02")
    first = states["01"]
    assert "Merge that first" in refusal(shop, "02")
    assert any(run.need.startswith("Not merged. It builds on") for run in live_runs(shop.project))

    shop.git("worktree", "remove", str(find_checkout(shop.project, "01").root))
    assert first.branch in lines_without_checkout(shop.project)[0]
    shop.git("branch", "-D", first.branch)
    assert (lines_without_checkout(shop.project), work(shop, "03")) == ([], {"03": None})
    assert "thrown away" in refusal(shop, "02")

    shop.git("branch", first.branch, first.head)
    shop.git("merge", "--squash", first.branch)
    squashed = shop.commit()
    merge(shop, "02")
    assert (shop.read("src/us_001.py"), shop.git("status", "--porcelain")) == ("VALUE = 1\n", "")
    assert [json.loads(line)["title"] for line in shop.read("docs/harness/history.jsonl").splitlines()] == [
        "Work 01",
        "Work 02",
    ]
    shop.git("checkout", "-q", "-B", "main", squashed)
    shop.commit({"src/us_001.py": "VALUE = 'changed since'\n"})
    assert is_merged(shop.project, first)


@pytest.mark.slow
def test_a_conflict_that_the_person_resolves_on_a_finished_run_is_verified_and_merged(shop):
    checkout, _ = run_aside(shop.set_up())
    shop.commit({"src/us_001.py": "VALUE = 'theirs'\n"})
    assert "conflicts: src/us_001.py" in refusal(shop, "shop")
    there = Repo(checkout.root, git=False)
    there.git("merge", "--no-edit", "-X", "ours", "main")
    there.commit({"src/us_001.py": "VALUE = 'BROKEN'\n"})
    assert "With your commits, the checks fail." in refusal(shop, "shop")
    there.commit({"src/us_001.py": "VALUE = 'both'\n"})
    merge(shop, "shop")
    assert shop.read("src/us_001.py") == "VALUE = 'both'\n"
