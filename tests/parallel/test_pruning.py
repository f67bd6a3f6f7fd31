"""`gc` shows first, and never takes the only copy of anything."""

from pathlib import Path

from cockpit.cli.runs import gc
from cockpit.parallel.pruning import leftovers
from cockpit.pipeline import runner
from cockpit.pipeline.decisions import Decisions
from cockpit.pipeline.entries import Halted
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


def test_gc_shows_first_and_never_takes_unmerged_work(shop, monkeypatch):
    checkout, state = run_aside(shop.set_up())
    aborted, _ = run_aside(shop.script(otherwise={"implementer": BROKEN}))

    def prunable(days=0):
        return sorted((each.run == state.id, each.kind) for each in leftovers(shop.project, days))

    assert prunable() == [(True, "transcripts")]
    Decisions(aborted).halt(Halted(how="abort"))
    runner.settle(aborted)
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
