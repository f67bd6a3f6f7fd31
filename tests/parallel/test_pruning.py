"""`gc` shows first, and never takes the only copy of anything."""

import os
from pathlib import Path

import pytest

from cockpit.actions.decisions import Decisions
from cockpit.cli.runs import gc
from cockpit.git.trees import Trees
from cockpit.runs import runner
from cockpit.runs.targets import find_target
from cockpit.runs.worktrees.lifecycle import prepare_in_worktree, remains
from cockpit.runs.worktrees.pruning import leftovers
from tests.cast import BROKEN
from tests.parallel.crew import run_aside
from tests.support import Repo

# What a person may have left in a merged run's worktree, and how it is undone.
TRACES = {
    "a staged edit alone": ("update-index --chmod=+x src/cart.py", "reset -q"),
    "an edit that git was told to overlook": (
        "update-index --assume-unchanged src/cart.py",
        "update-index --no-assume-unchanged src/cart.py",
    ),
    "a commit on its branch": ("commit -qm mine mine.txt", "reset -q --hard HEAD^"),
    "a lock": ("worktree lock .", "worktree unlock ."),
}


@pytest.mark.slow
def test_gc_shows_first_and_never_takes_unmerged_work(shop, monkeypatch):
    checkout, state = run_aside(shop.set_up())
    aborted, _ = run_aside(shop.script(otherwise={"implementer": BROKEN}))

    def prunable(days=0):
        return sorted((each.run == state.id, each.kind) for each in leftovers(shop.project, days))

    assert prunable() == [(True, "transcripts")]
    Decisions(aborted).halt("abort")
    runner.run_agentless_steps(aborted)
    assert prunable(days=1) == []
    assert prunable() == [(False, "transcripts"), (False, "worktree"), (True, "transcripts")]
    shop.git("merge", "--squash", state.branch)
    shop.commit()
    there = Repo(checkout.root, git=False)
    there.write({"mine.txt": "unsaved"})
    assert (True, "snapshots") in prunable() and (True, "worktree") not in prunable()
    there.write({"mine.txt": None})
    for trace, (do, undo) in TRACES.items():
        if "mine.txt" in do:
            there.write({"mine.txt": "unsaved"})
            there.git("add", "-N", "mine.txt")
        there.git(*do.split())
        assert (True, "worktree") not in prunable(), trace
        there.git(*undo.split())

    monkeypatch.chdir(shop.root)
    assert (gc.main(["--days=0"], standalone_mode=False), checkout.root.exists()) == (3, True)
    assert gc.main(["--days=0", "--yes"], standalone_mode=False) == 0
    assert not Path(f"{shop.root}.cockpit").exists()
    kept = shop.git("for-each-ref", "--format=%(refname)", "refs/cockpit")
    assert state.id not in kept and "aborted" in kept


def test_gc_shows_the_copies_of_no_run_and_keeps_each_that_is_the_only_one(repo):
    repo.commit({".gitignore": ".env\n", "a.txt": "old\n"})
    repo.commit({"a.txt": "new and whole\n"})
    trees = Trees(repo.project)
    copies = {"torn-1": ("a.txt", b"new an"), "torn-2": ("a.txt", b"old\n"), "staged-1": ("b 折.txt", b"mine\n")}
    for name, (path, content) in copies.items():
        trees.save(f"refs/cockpit/{name}", trees.with_file("HEAD", path, content), name)
    repo.write({".env": "KEY=1\n"})
    trees.restore(trees.snapshot(), trees.with_file("HEAD", ".env", b"theirs\n"))

    young = repo.json("gc")
    assert (young["items"], [each["files"] for each in young["kept"]]) == ([], [[".env"], ["b 折.txt"]])
    shown = repo.cockpit("gc", "--days=0", "--yes").stdout
    assert "stays: it is the only copy of .env" in shown and "refs/cockpit/torn-2" in shown
    left = repo.git("for-each-ref", "--format=%(refname)", "refs/cockpit").split()
    assert left == [each["place"] for each in young["kept"]]


def test_gc_takes_a_worktree_that_got_no_run_unless_somebody_has_a_use_for_it(shop):
    target, home = find_target(shop.set_up().project, "add login"), Path(f"{shop.root}.cockpit")
    if (child := os.fork()) == 0:
        try:
            for _ in range(2):
                prepare_in_worktree(shop.project, target)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    Repo(home / "add-login", git=False).write({"notes.txt": "mine\n"})
    Repo(home / "add-login-2", git=False).commit({"src/mine.py": "MINE = 1\n"})
    assert [each["place"] for each in shop.json("gc", "--yes")["items"]] == [str(home / "add-login")]
    assert [each["files"] for each in shop.json("gc")["kept"]] == [["notes.txt"]]

    about_to_open, _ = prepare_in_worktree(shop.project, target)
    assert (about_to_open.root.name, leftovers(shop.project, 0)) == ("add-login", [])
    assert (home / "add-login-2/src/mine.py").exists()


@pytest.mark.slow
def test_remains_that_another_gc_has_cleared_cost_no_later_run_its_folder(shop):
    checkout, state = run_aside(shop.set_up())
    checkout.root.rename(left := remains(state.id, checkout.root))
    (listed,) = (each for each in leftovers(shop.project, 0) if each.kind == "worktree")
    left.rename(checkout.root)
    listed.remove()
    assert (checkout.root / "src/us_001.py").exists()
