"""Runs in checkouts of their own, the queue, and pruning."""

import json
from pathlib import Path

import pytest

from cockpit.parallel.overview import find_checkout, live_runs, queue_lines, while_away
from cockpit.parallel.pruning import leftovers
from cockpit.parallel.queue import Orders, Queue, is_independent, leaves
from cockpit.parallel.worktrees import prepare_in_worktree
from cockpit.pipeline import runner
from cockpit.pipeline.decisions import Decisions
from cockpit.pipeline.entries import Halted
from cockpit.pipeline.questions import Topic
from cockpit.pipeline.stages import Flow, Stage
from cockpit.pipeline.targets import find_target
from tests.cast import BROKEN, PLAN, plan
from tests.support import Repo

BLOCKED = {"say": "<ralph>BLOCKED: which one?</ralph>"}


def task(number, more=""):
    return {f"todo/pending/step{number}_work.md": f"# Work {number}\n\n{more}\n\n## Acceptance criteria\n- It works\n"}


def run_aside(shop):
    checkout, opened = prepare_in_worktree(shop.project, find_target(shop.project, str(shop.root / PLAN)))
    return checkout, runner.run(checkout, opened, runner.Attendance(unattended=True)).state


def work(shop, jobs=1):
    queue = Queue(shop.project, leaves(shop.project), Orders(jobs, Flow.QUICK, unattended=True))
    return {job.task.number: job.state for job in queue.work()}


def merge(checkout):
    Decisions(checkout).approve(merge=True)
    runner.settle(checkout)


def test_a_worktree_run_leaves_a_dirty_checkout_alone_and_merges_into_it(shop):
    shop.start = shop.commit({"src/cart.py": "STATE = 1\n", ".gitignore": ".env\nvendor/\nprivate\n"})
    checks = [{"name": "tests", "run": "test -e .env -a -e vendor/lib -a ! -e private"}]
    shop.configure(checks=checks, worktree={"setup": "mkdir vendor && touch vendor/lib", "bring": [".env"]})
    shop.write({PLAN: plan(), "src/cart.py": "STATE = 'mine'\n", ".env": "A=1\n", "private": ""})
    before = shop.git("status", "--porcelain")
    assert "--worktree" in shop.cockpit("run", PLAN).stderr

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


def test_a_setup_that_fails_asks_the_person(shop):
    _, state = run_aside(shop.set_up(worktree={"setup": "echo no network; exit 1"}))
    assert (state.stage, state.question.topic, state.question.detail) == (
        Stage.START,
        Topic.UNAVAILABLE,
        "no network\n",
    )


def test_siblings_build_on_each_other_and_one_that_waits_holds_up_only_those(shop):
    shop.set_up(task("01") | task("01.01") | task("01.02") | task("01.03") | task("02", "Independent: yes"))
    states = work(shop.script(implementer=[{}, BLOCKED]))
    assert {number: state and state.stage for number, state in states.items()} == {
        "01.01": "DONE",
        "01.02": "IMPLEMENT",
        "01.03": None,
        "02": "DONE",
    }
    assert (states["01.02"].base, states["02"].base) == (states["01.01"].head, shop.start)
    assert "Work 01.03: waits for Work 01.02" in queue_lines(shop.project)
    assert "2 runs done, 2 stories accepted" in while_away(live_runs(shop.project))
    assert "which one?" in shop.json("runs")["runs"][1]["needs"]

    Decisions(find_checkout(shop.project, "01.02")).answer("the first")
    again = work(shop, jobs=2)
    assert {state.stage for state in again.values()} == {Stage.DONE}
    assert (again["01.01"].id, len(shop.calls())) == (states["01.01"].id, 5)

    assert "Merge that first" in shop.cockpit("--run", "01.02", "approve", "--merge").stderr
    for number in ("02", "01.01", "01.02"):
        merge(find_checkout(shop.project, number))
    assert [each.number for each in leaves(shop.project)] == ["01.03"]
    assert [json.loads(line)["title"] for line in shop.read("docs/harness/history.jsonl").splitlines()].count(
        "Work 02"
    ) == 1
    assert shop.git("status", "--porcelain") == ""


def test_a_queues_cap_stops_it_and_says_which(shop):
    shop.set_up(task("01") | task("02"), attempts=3, limits={"queue_attempts": 1}).script(implementer=[BROKEN])
    done = shop.cockpit("run", "--all", "--yes", "--flow", "quick")
    assert (done.returncode, len(shop.calls())) == (3, 1)
    assert "The queue stopped: The limit queue_attempts (1) is used up." in done.stdout


@pytest.mark.parametrize(
    ("text", "independent"),
    [
        ("---\nindependent: true\n---\n# A", True),
        ("# A\n- **Independent:** yes", True),
        ("# A\n独立：是", True),
        ("# A\nIndependent: no", False),
        ("# A\nIndependent shops need this.", False),
    ],
)
def test_a_task_says_that_it_is_independent(shop, text, independent):
    shop.write({"todo/pending/step01_a.md": text})
    assert is_independent(leaves(shop.project)[0]) is independent


def test_gc_shows_first_and_never_takes_unmerged_work(shop):
    checkout, state = run_aside(shop.set_up())
    aborted, _ = run_aside(shop.script(otherwise={"implementer": BROKEN}))
    Decisions(aborted).halt(Halted(how="abort"))
    runner.settle(aborted)

    def prunable(days=0):
        return sorted((each.run == state.id, each.kind) for each in leftovers(shop.project, days))

    assert prunable(days=1) == []
    assert prunable() == [(False, "transcripts"), (False, "worktree"), (True, "transcripts")]
    shop.git("merge", "--squash", state.branch)
    shop.commit()
    (checkout.root / "mine.txt").write_text("unsaved")
    assert (True, "snapshots") in prunable() and (True, "worktree") not in prunable()
    (checkout.root / "mine.txt").unlink()

    assert (shop.cockpit("gc", "--days", "0").returncode, checkout.root.exists()) == (3, True)
    assert shop.json("gc", "--days", "0", "--yes")["removed"] is True
    assert not Path(f"{shop.root}.cockpit").exists()
    kept = shop.git("for-each-ref", "--format=%(refname)", "refs/cockpit")
    assert state.id not in kept and "aborted" in kept
