"""The queue: its order, its caps, and what becomes of it when something dies."""

import json
import os
import shlex
import shutil
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest

from cockpit.actions.decisions import Decisions
from cockpit.project.run_lock import holder_of, lock_holder, run_lock
from cockpit.runs import runner
from cockpit.runs.budget import (
    Caps,
    Orders,
    QueueRecord,
    queue_folder,
    queue_is_live,
    read_queue,
    shared_limits,
    write_queue,
)
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.opening import start_runner
from cockpit.runs.overview import find_checkout, live_runs, queue_lines, while_away
from cockpit.runs.queue import Queue, stop_queue
from cockpit.runs.queue_order import is_independent, leaves
from cockpit.runs.step_context import ACTIVITY_FILE
from cockpit.runs.store import current_run
from cockpit.tasks.store import TaskStore
from tests.cast import BROKEN
from tests.parallel.crew import ALONE, BLOCKED, OWN_FILE, merge, task, work
from tests.support import wait_for


def lines(shop):
    return [line.strip() for line in queue_lines(shop.project, live_runs(shop.project))]


@pytest.mark.slow
def test_siblings_build_on_each_other_and_one_that_waits_holds_up_only_those(shop):
    shop.set_up(task("01") | task("01.01") | task("01.02") | task("01.03") | task("02", ALONE))
    states = work(shop.script(implementer=[{}, BLOCKED, OWN_FILE]))
    assert {number: state and state.stage for number, state in states.items()} == {
        "01.01": "DONE",
        "01.02": "IMPLEMENT",
        "01.03": None,
        "02": "DONE",
    }
    assert (states["01.02"].base, states["02"].base) == (states["01.01"].head, shop.start)
    assert "Work 01.03: waits for Work 01.02" in lines(shop)
    runs = live_runs(shop.project)
    assert "2 runs done, 2 stories accepted" in while_away([run.journal for run in runs])
    assert any("which one?" in run.need for run in runs)

    Decisions(find_checkout(shop.project, "01.02")).answer("the first")
    (shop.root / "todo/pending/step02_work.md").rename(shop.root / "todo/pending/step07_work.md")
    again = work(shop, "01.01", "01.02", "07")
    assert {state.stage for state in again.values()} == {Stage.DONE}
    assert (again["01.01"].id, again["07"].id, len(shop.calls())) == (states["01.01"].id, states["02"].id, 4)

    (shop.root / "todo/pending/step07_work.md").rename(shop.root / "todo/pending/step02_work.md")
    for number in ("02", "01.01", "01.02"):
        merge(shop, number)
    assert [each.number for each in leaves(shop.project)] == ["01.03"]
    history = [json.loads(line)["title"] for line in shop.read("docs/harness/history.jsonl").splitlines()]
    assert (sorted(history), shop.git("status", "--porcelain")) == (["Work 01.01", "Work 01.02", "Work 02"], "")


def test_the_queue_follows_what_the_person_does_meanwhile(shop):
    shop.set_up(task("01") | task("02") | task("03", ALONE)).script(implementer=[BLOCKED])

    def person(news):
        if "which one?" in news:
            checkout = find_checkout(shop.project, "01")
            Decisions(checkout).halt("abort")
            runner.run_agentless_steps(checkout)
            (shop.root / "todo/abandon").mkdir()
            (shop.root / "todo/pending/step03_work.md").rename(shop.root / "todo/abandon/step03_work.md")

    states = work(shop.script(implementer=[BLOCKED]), on_news=person)
    assert (states["01"].stage, states["02"], "03" in states, len(shop.calls())) == (Stage.ABORT, None, False, 1)
    assert "Work 02: “Work 01” was aborted" in lines(shop)
    assert (stop_queue(shop.project), lines(shop)) == (False, [])


@pytest.mark.slow
def test_an_open_run_whose_folder_was_deleted_starts_afresh(shop):
    first = work(shop.set_up(task("01")).script(implementer=[BLOCKED]))["01"]
    shutil.rmtree(first.opened.root)
    Path(first.opened.root, ".agent").mkdir(parents=True)  # as its runner's last baton would
    second = work(shop)["01"]
    assert (second.stage, second.branch) == (Stage.DONE, f"{first.branch}-2")


@pytest.mark.parametrize(("cap", "limit", "calls"), [("queue_attempts", 1, 1), ("queue_hours", 1e-09, 0)])
@pytest.mark.slow
def test_a_queues_cap_stops_it_and_says_which(shop, cap, limit, calls):
    shop.set_up(task("01") | task("02", ALONE), attempts=3, limits={cap: limit}).script(implementer=[BROKEN])
    assert (work(shop)["02"], len(shop.calls())) == (None, calls)
    assert f"The queue stopped: The limit {cap} ({limit:g}) is used up." in lines(shop)
    assert lines(shop)[-1] == "`cockpit run --all --flow=quick --yes` goes on with the queue."


def test_a_queue_starts_nothing_past_its_deadline(shop):
    assert work(shop.set_up(task("01")), until=time.time() - 1) == {"01": None}
    assert lines(shop)[0].startswith("The queue stopped: It is past --until")


@pytest.mark.slow
def test_a_killed_queue_hands_on_no_deadline_that_has_passed(shop):
    write_queue(shop.set_up(task("01")).project, QueueRecord(caps=Caps(until=time.time() - 1), unfinished=True))
    assert work(shop)["01"].stage is Stage.DONE


@pytest.mark.slow
def test_a_damaged_request_to_add_tasks_is_told_and_stops_no_queue(shop):
    shop.set_up(task("01"))
    (added := queue_folder(shop.project) / "added").mkdir(parents=True)
    (added / "1.json").write_text('{"tasks": 1')
    news = []
    assert work(shop, on_news=news.append)["01"].stage is Stage.DONE
    assert "A request to add tasks was damaged. Queue those tasks again." in news


def test_the_caps_of_a_killed_queue_hold_for_its_runs_and_for_the_next_queue(shop):
    class Killed(BaseException):
        pass

    def die(news):
        raise Killed

    result = json.dumps({"type": "result", "result": "I did nothing.", "total_cost_usd": 0.6})
    costly = {"kind": "claude", "command": ["sh", "-c", f"echo '{result}'"]}
    shop.set_up(task("01") | task("02", ALONE), agents={"a": costly}, limits={"queue_usd": 0.5})
    morning = time.time() + 3600
    with pytest.raises(Killed):
        work(shop, until=morning, on_news=die)
    assert lines(shop)[0] == "The queue was killed."

    checkout = find_checkout(shop.project, "01")
    Decisions(checkout).retry()
    state = runner.run(checkout).state
    assert (len(state.calls), "queue_usd (0.5) is used up. The queue was killed" in state.question.summary) == (1, True)

    Decisions(checkout).retry()
    with run_lock(checkout):  # its runner is at work all through the next queue
        assert work(shop, "02") == {"02": None}
        record = read_queue(shop.project)
        assert (record.caps.until, record.stopped) == (morning, "The limit queue_usd (0.5) is used up.")
        assert not stop_queue(shop.project)
    assert (Decisions(checkout).state.halt, read_queue(shop.project)) == ("stop", None)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"agents": {"a": "soon"}}'])
def test_a_damaged_note_of_rate_limits_holds_nobody_up(repo, text):
    repo.write({".git/cockpit/rate-limits.json": text})
    assert shared_limits(repo.project) == {}


@pytest.mark.slow
def test_jobs_run_together_and_outlive_a_killed_runner_and_a_killed_queue(shop):
    go, here = shop.outside / "go", shop.outside / "here"
    here.mkdir()
    cue = OWN_FILE | {"sh": f"{OWN_FILE['sh']}; touch {shlex.quote(str(here))}/$PPID", "until": str(go)}
    shop.set_up(task("01", ALONE, "折扣") | task("02", ALONE) | task("03", ALONE)).script({"implementer": cue})
    queue = Queue(shop.project, leaves(shop.project)[:2], Orders(2, Flow.QUICK, None, True, time.time() + 3600))
    try:
        assert queue.detach()
        wait_for(lambda: len(list(here.iterdir())) == 2)
        assert not Queue(shop.project, leaves(shop.project)[2:], Orders()).detach()
        wait_for(lambda: [each.why for each in read_queue(shop.project).unstarted] == ["queued"])

        os.kill(lock_holder(find_checkout(shop.project, "01")), signal.SIGKILL)
        wait_for(lambda: len(list(here.iterdir())) == 3)

        os.kill(holder_of(queue_folder(shop.project)), signal.SIGKILL)
        wait_for(lambda: not queue_is_live(shop.project))
        killed = read_queue(shop.project)
        assert Queue(shop.project, queue.tasks, replace(queue.orders, until=None)).detach()
        wait_for(lambda: not read_queue(shop.project).unstarted)
        resumed = read_queue(shop.project)
        assert killed.caps.until and (resumed.caps, resumed.runs) == (killed.caps, killed.runs)
    finally:
        stop_queue(shop.project)
        try:
            wait_for(lambda: not queue_is_live(shop.project))
        finally:
            go.touch()
    assert [(run.running, run.state.question.topic) for run in live_runs(shop.project)] == [(False, "paused")] * 2
    assert work(shop, "01")["01"].stage is Stage.DONE


@pytest.mark.slow
def test_a_run_that_the_person_sets_going_waits_for_its_turn(shop):
    go, here = shop.outside / "go", shop.outside / "here"
    here.mkdir()
    cue = OWN_FILE | {"sh": f"{OWN_FILE['sh']}; touch {shlex.quote(str(here))}/$PPID", "until": str(go)}
    work(shop.set_up(task("01", ALONE) | task("02", ALONE)).script({"implementer": BLOCKED}))
    shop.script({"implementer": cue})
    checkouts, runners = [find_checkout(shop.project, number) for number in ("01", "02")], []
    activity = current_run(checkouts[1]).folder / ACTIVITY_FILE
    try:
        for checkout in checkouts:
            Decisions(checkout).answer("the first")
            runners.append(start_runner(checkout, unattended=True))
            wait_for(lambda: any(here.iterdir()))
        wait_for(lambda: len(list(here.iterdir())) == 2 or "1 at a time" in activity.read_text())
        assert len(list(here.iterdir())) == 1
    finally:
        go.touch()
        codes = [each.wait() for each in runners]
    assert (codes, len(list(here.iterdir()))) == ([0, 0], 2)


@pytest.mark.slow
def test_a_queue_at_work_takes_the_new_order_of_its_tasks(shop):
    shop.set_up(task("01", ALONE) | task("02", ALONE) | task("03", ALONE)).script({"implementer": BLOCKED})
    store, started = TaskStore(shop.project), []

    def person(news):
        if news.endswith("started"):
            started.append(news)
        if news == "Work 01: started":
            store.move([store.read().get("03")], "up")  # they take each other's paths

    work(shop, on_news=person)
    assert started == [f"Work {number}: started" for number in ("01", "03", "02")]


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.slow
def test_a_task_that_was_moved_after_it_ran_is_the_one_that_its_merge_finishes(shop, is_committed):
    state = work(shop.set_up(task("01", title="Other") | task("02", ALONE)), "02")["02"]
    store = TaskStore(shop.project)
    store.move([store.read().get("02")], "up")
    if is_committed:
        shop.git("add", "todo")
        shop.git("commit", "-m", "Reorder")
    merge(shop, "01")
    tasks = [(each.file, each.evidence) for each in store.read().tasks]
    assert tasks == [("todo/done/step01_work.md", state.id), ("todo/pending/step02_other.md", None)]


@pytest.mark.parametrize(
    ("text", "independent"),
    [
        ("---\nindependent: true\n---\n# A", True),
        ("# A\n- **Independent:** yes", True),
        ("# A\n独立：是", True),
        ("# A\r\nIndependent: yes\r\n", True),
        pytest.param("# A" + "\n" * 200_000 + "The end", False, id="many blank lines"),
        ("# A\nIndependent: no", False),
        ("# A\nIndependent shops need this.", False),
    ],
)
def test_a_task_says_that_it_is_independent(shop, text, independent):
    shop.write({"todo/pending/step01_a.md": text})
    assert is_independent(leaves(shop.project)[0]) is independent
