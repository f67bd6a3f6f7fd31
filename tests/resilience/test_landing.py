"""A merge that does not reach the person's branch leaves their checkout as they had it."""

import pytest

from cockpit.git.gateway import GitError
from cockpit.git.stale_locks import CHECKOUT_FILES, clear_own_locks, taking_locks
from cockpit.runs.steps.merging import fast_forward_under_process_files, undo_landings
from tests.cast import PLAN, plan
from tests.parallel.crew import run_aside
from tests.resilience.killing import Killer


@pytest.mark.slow
def test_a_refusal_or_a_crash_is_taken_back_and_what_the_person_did_since_stays(shop, monkeypatch):
    shop.commit({"src/cart.py": "STATE = 1\n", "progress.txt": "Start\n"})
    shop.configure()
    shop.write({PLAN: plan()})
    built = {"src/cart.py": "STATE = 2\n", "src/new.py": "NEW = 1\n", "src/local.cfg": "theirs\n"}
    worktree, state = run_aside(shop.script(implementer=[{"write": built}]))
    shop.write({"progress.txt": "Start\nStaged\n"})
    shop.git("add", "progress.txt", PLAN)
    shop.write({"progress.txt": "Start\nMine\n", "src/cart.py": "STATE = 'mine'\n"})

    told = []

    def checkout():
        return shop.git("status", "--porcelain", "-uall"), shop.git("diff"), shop.git("diff", "--cached")

    def land():
        with taking_locks(shop.project, *CHECKOUT_FILES, "refs/heads/main"):
            fast_forward_under_process_files(shop.project, state, state.head, told.append)

    def crash(point):
        assert Killer(shop, by_kind=True, only=point).is_killed_in(land)
        clear_own_locks(shop.project)

    def saved(kind, path):
        """By what the person was told."""
        return {shop.git("show", f"{each.saved}:{path}") for each in told if each.kind == kind and path in each.files}

    before = checkout()
    with pytest.raises(GitError, match=r"src/cart\.py"):
        land()
    assert checkout() == before

    shop.write({"src/cart.py": "STATE = 1\n"})
    before = checkout()
    crash("in a file of")
    assert checkout() != before
    undo_landings(worktree, told.append)
    assert checkout() == before

    shop.write({".git/info/exclude": "local.cfg\n", "src/local.cfg": "mine\n"})
    with pytest.raises(GitError), monkeypatch.context() as patch:  # in this process, to hear what it tells
        patch.setenv("GIT_CONFIG_PARAMETERS", "'merge.verifySignatures=true'")
        land()
    crash("in reference-transaction of")
    shop.write({"src/new.py": "NEW = 'typed after the crash'\n"})
    with pytest.raises(GitError, match=r"src/new\.py"):
        land()
    assert (shop.read("src/new.py"), shop.read("src/cart.py")) == ("NEW = 'typed after the crash'\n", "STATE = 1\n")

    shop.write({"src/new.py": None})
    land()
    assert (shop.git("rev-parse", "main"), checkout()[0]) == (state.head, "M progress.txt")
    assert "mine" in saved("files", "src/local.cfg") and saved("staged", "progress.txt") == {"Start\nStaged"}
