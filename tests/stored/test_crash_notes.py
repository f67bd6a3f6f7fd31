"""Each folder of `v1/killed/` is a home folder as version 1 left it, when it was killed in the middle of a step."""

import psutil
import pytest

from cockpit.git.stale_locks import clear_own_locks
from cockpit.project.paths import Project
from cockpit.runs.steps.merging import undo_landings
from tests.support import Repo


@pytest.fixture
def killed(thaw, v1, monkeypatch):
    is_alive = psutil.pid_exists
    monkeypatch.setattr(psutil, "pid_exists", lambda pid: pid not in (26499, 27597) and is_alive(pid))  # the claims'
    return lambda name: thaw(v1 / "killed" / name)


def notes(shop, pattern):
    return list(shop.project.state_dir.glob(pattern))


def test_only_the_locks_that_the_killed_git_took_are_cleared(killed):
    shop = killed("landing")
    shop.write({".git/refs/heads/other.lock": ""})
    clear_own_locks(shop.project)
    assert [path.name for path in (shop.root / ".git").rglob("*.lock")] == ["other.lock"]
    assert notes(shop, "checkout/git-at-work/*") == []


def test_a_fast_forward_that_did_not_reach_the_branch_is_taken_back_and_made_again(killed):
    shop = killed("landing")
    worktree = shop.root.parent / "shop.cockpit/shop"
    assert shop.read("src/cart.py") == "STATE = 'mended'\n"
    undo_landings(Project.find(worktree), lambda replacement: None)
    assert (shop.git("status", "--porcelain"), shop.read("progress.txt")) == ("M progress.txt", "Start\nMine\n")
    assert notes(shop, "checkout/landing.json") == []

    assert Repo(worktree, git=False).cockpit("run").returncode == 0
    assert shop.git("show", "main:src/new.py") == "NEW = 1" and shop.read("progress.txt").endswith("Mine\n")


def test_a_merge_that_was_not_verified_is_taken_back_and_made_again(killed):
    shop = killed("merging")
    unverified = shop.git("rev-parse", "HEAD")
    assert shop.resume().merged_into == "main"
    assert unverified not in shop.git("rev-list", "main") and notes(shop, "runs/*/merging") == []
    assert (shop.read("src/other.py"), shop.read("src/new.py")) == ("OTHER = 1\n", "NEW = 1\n")
    assert (shop.git("branch", "--show-current"), shop.git("status", "--porcelain")) == ("main", "")


def test_a_worktree_whose_run_never_opened_is_cleared(killed):
    shop = killed("claim")
    assert len(shop.git("worktree", "list").splitlines()) == 2
    assert shop.cockpit("gc", "--yes").returncode == 0
    assert (len(shop.git("worktree", "list").splitlines()), notes(shop, "claims/*")) == (1, [])
    assert not (shop.root.parent / "shop.cockpit").exists()


def test_half_a_change_to_tasks_is_taken_back_before_the_next(killed):
    shop = killed("tasks")
    assert shop.cockpit("todo", "add", "Next").returncode == 0
    assert shop.git("status", "--porcelain") == "?? todo/pending/step03_next.md"
    assert notes(shop, "checkout/todo/unfinished.json") == []
