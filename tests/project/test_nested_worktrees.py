"""A worktree inside the checkout, as Claude Code keeps them, is no part of its work."""

import pytest

from cockpit.git.trees import Trees
from cockpit.runs.model.stages import Stage
from tests.support import Repo

IDEA = ".claude/worktrees/idea"
EVERYWHERE = [{"name": "tests", "run": "! grep -rn --include='*.py' BROKEN ."}]


def add_worktree(repo):
    repo.git("worktree", "add", "-q", "-b", "idea", IDEA)
    return Repo(repo.root / IDEA, git=False)


@pytest.mark.parametrize("ignored", ["", pytest.param(".claude/\n", marks=pytest.mark.slow)])
def test_a_run_neither_judges_nor_commits_nor_changes_it(shop, ignored):
    idea = add_worktree(shop.set_up({".gitignore": ignored}, checks=EVERYWHERE))
    idea.write({"src/cart.py": "STATE = 'BROKEN'\n"})
    assert shop.json("verify")["verdict"] == "accepted"
    assert shop.run().stage == Stage.DONE
    assert (shop.git("ls-files", ".claude"), idea.git("status", "--porcelain")) == ("", "M src/cart.py")


def test_a_fault_of_the_checkout_still_counts_beside_it(shop):
    add_worktree(shop.set_up(checks=EVERYWHERE)).write({"src/cart.py": "STATE = 'BROKEN'\n"})
    shop.write({"src/new.py": "STATE = 'BROKEN'\n"})
    assert shop.json("verify")["verdict"] == "rejected"


def test_work_there_changes_no_snapshot_even_once_it_is_committed_as_a_link(repo):
    repo.commit({"a": "1"})
    idea = add_worktree(repo)
    repo.commit()
    idea.commit({"a": "2"})
    assert Trees(repo.project).snapshot() == repo.git("rev-parse", "HEAD^{tree}")


def test_it_is_known_after_the_checkout_has_moved(repo):
    repo.commit({"a": "1"})
    add_worktree(repo)
    repo.root = repo.root.rename(repo.root.with_name("moved"))
    assert Trees(repo.project).snapshot() == repo.git("rev-parse", "HEAD^{tree}")


def test_another_repository_in_its_place_is_still_work(repo):
    repo.commit({"a": "1"})
    Repo(repo.root / IDEA).commit({"b": "1"})
    assert Trees(repo.project).snapshot() != repo.git("rev-parse", "HEAD^{tree}")
