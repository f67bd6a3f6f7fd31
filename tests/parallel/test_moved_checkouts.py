"""Runs after their repository or their worktree has been moved, renamed or copied."""

import shutil
from pathlib import Path

import pytest

from cockpit.copies.origin import command_for, origin_of
from cockpit.copies.slots import orphans
from cockpit.runs.overview import find_checkout
from cockpit.runs.store import parked_runs
from tests.parallel.crew import run_aside
from tests.support import Repo


@pytest.fixture
def shop(shop):
    """One folder down, so that its agents' script stays where it is when that folder moves."""
    (shop.root.parent / "work").mkdir()
    shop.root = shop.root.rename(shop.root.parent / "work/shop")
    return shop


def move(shop, *, with_worktrees):
    if with_worktrees:
        shop.root = shop.root.parent.rename(shop.root.parent.with_name("new place")) / shop.root.name
    else:
        shop.root = shop.root.rename(shop.root.with_name("store"))


@pytest.mark.slow
@pytest.mark.parametrize("with_worktrees", [True, False])
def test_a_worktrees_run_goes_on_and_is_merged_after_a_move(shop, with_worktrees):
    run_aside(shop.set_up(), yes=False)
    old = shop.root
    move(shop, with_worktrees=with_worktrees)

    folder = Path(shop.json("--run", "shop", "status")["folder"])
    assert folder == shop.root.parent / "shop.cockpit/shop"
    checkout = find_checkout(shop.project, "shop")
    assert command_for(checkout, f"ls {old}/src {shop.root}/src").count(f"{folder}/src") == 2
    assert Path(origin_of(checkout).variables["PYTHONPATH"]).parent not in orphans()

    assert shop.cockpit("--run", "shop", "run", "--yes").returncode == 0
    assert shop.cockpit("--run", "shop", "approve", "--merge").returncode == 0
    assert ("feat: US-001 - Part 1" in shop.subjects(), folder.exists()) == (True, False)


def test_a_moved_worktree_finds_its_run_from_inside(shop):
    checkout, state = run_aside(shop.set_up(), yes=False)
    inside = Repo(checkout.root.rename(checkout.root.with_name("other")), git=False)
    assert inside.json("status")["folder"] == str(inside.root)
    assert shop.json("--run", state.id, "status")["folder"] == str(inside.root)


def test_a_parked_run_is_still_the_checkouts(shop):
    state = shop.set_up().run(yes=False)
    assert shop.cockpit("park").returncode == 0
    move(shop, with_worktrees=False)
    assert [(each.state.id, each.state.opened.root) for each in parked_runs(shop.project)] == [
        (state.id, str(shop.root))
    ]


def test_a_copy_of_the_repository_takes_no_worktree_from_the_original(shop):
    checkout, _ = run_aside(shop.set_up(), yes=False)
    copy = Repo(shutil.copytree(shop.root, shop.root.with_name("backup"), symlinks=True), git=False)
    assert copy.cockpit("--run", "shop", "status").returncode == 2
    assert find_checkout(shop.project, "shop") == checkout
