"""A run that is killed again and again ends as one that never was."""

import pytest

from cockpit.project.paths import RULES_FILE
from cockpit.runs.queue_order import every_run
from tests.cast import Shop
from tests.resilience import scenarios
from tests.resilience.killing import Killer, Unharmed


@pytest.mark.slow
def test_a_kill_after_each_kind_of_entry_and_of_git_write(tmp_path):
    passed, ends = [], []
    for scenario in (scenarios.rejection_and_merge, scenarios.beside_with_a_park, scenarios.develop):
        shop = Shop(tmp_path / scenario.__name__ / "shop")
        scenario(shop, Killer(shop, by_kind=True, passed=passed))
        ends.append(scenarios.outcome(shop))
    merged, beside, developed = ends
    assert [(end["ends"][0][0], end["debris"], end["baton"]) for end in ends] == [("DONE", [], True)] * 3
    assert (merged["status"], merged["verdicts"]) == (["## main"], [("US-001", "accepted", ["rejected", "accepted"])])
    assert sorted(merged["subjects"]["main"]) == [
        *("Merge main into cockpit/shop", "Start", "chore: complete shop", "feat: US-001 - Part 1", "theirs")
    ]
    assert [line for line in beside["change"] if line.startswith("+++ b/src")] == ["+++ b/src/half.py"]
    assert (len(developed["status"]), len(developed["builders"])) == (1, 2)
    for write in ("update-ref of a copy", "update-ref", "symbolic-ref", "read-tree", "read-tree -u", "commit", "merge"):
        assert {f"in git {write}", f"after git {write}"} <= set(passed)
    written = (
        "Resumed Moved Baselined Asked Called Returned Based Synced Arranged Parked Left Rebased Unparked Briefed "
    )
    written += "Started Worked Judged Committing Committed Written Filed Verified Audited Closing Merged"
    assert {f"entry {kind}" for kind in written.split()} <= set(passed)


@pytest.mark.slow
def test_a_kill_at_each_kind_of_step_that_only_a_worktree_takes(shop):
    killer = Killer(shop, by_kind=True, only=r"worktree|setup|fast-forward|reset|--stdin|claims|opening|removing")
    scenarios.worktree_from_making_to_removal(shop, killer)
    end = scenarios.outcome(shop)
    assert (end["ends"], end["debris"], end["worktrees"]) == ([("DONE", None, "main", True, {})], [], [[], []])
    assert (len(end["builders"]), len(end["subjects"]["main"])) == (1, 4)
    assert end["status"] == [
        *("## main", " M .agent/rules.jsonl", " M cockpit.yaml", " M progress.txt", " M src/cart.py"),
        *("A  src/staged.py", "?? todo/pending/step02_work.md"),
    ]
    assert (shop.read(RULES_FILE), '"attempts": 4' in shop.read("cockpit.yaml")) == ('{"a": 1}\n{"b": 2}\n', True)
    assert shop.read("progress.txt") == shop.git("show", "HEAD:progress.txt") + "\nMine\n"
    assert {"between the files of git worktree", "in a file of git fast-forward", "in setup"} <= set(killer.passed)


def compare(scenario, folder, **how):
    unharmed, killed = Shop(folder / "unharmed/shop"), Shop(folder / "killed/shop")
    scenario(unharmed, Unharmed(unharmed))
    assert all(state.closed for state in every_run(unharmed.project))
    killer = Killer(killed, **how)
    scenario(killed, killer)
    assert scenarios.outcome(killed) == scenarios.outcome(unharmed)
    return killer


@pytest.mark.crashes
@pytest.mark.parametrize("scenario", [scenarios.squash_from_a_worktree, scenarios.pull_request_and_then_a_squash])
def test_a_kill_at_each_kind_of_step_of_a_landing(scenario, tmp_path):
    assert "entry Squashed" in compare(scenario, tmp_path, by_kind=True).passed


@pytest.mark.crashes
@pytest.mark.parametrize(("stride", "offset"), [(1, 0), (3, 0), (3, 1), (3, 2)])
@pytest.mark.parametrize("scenario", scenarios.SCENARIOS)
def test_a_kill_at_every_point(scenario, stride, offset, tmp_path):
    """A resumed step may take another way, so the strides let it get further before the next kill."""
    killer = compare(scenario, tmp_path, stride=stride, offset=offset)
    print(f"{scenario.__name__}: {killer.kills} kills")
    assert killer.kills
