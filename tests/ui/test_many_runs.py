"""Several runs in one pane, and the queue, by keys."""

import re
import shutil
import time

import pytest

from cockpit.app import CockpitApp
from cockpit.base.messages import set_language
from cockpit.project.preferences import Preferences
from cockpit.runs.budget import Orders, QueueRecord, Unstarted, queue_is_live, read_queue, write_queue
from cockpit.runs.journal import JOURNAL_FILE
from cockpit.runs.model.entries import Answered, Noted
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Flow
from cockpit.runs.overview import live_runs
from cockpit.runs.queue import stop_queue
from cockpit.runs.store import current_run
from cockpit.screens.attention import Attention
from cockpit.screens.feed import Feeds
from tests.parallel.crew import run_aside, task
from tests.support import Repo, wait_for
from tests.ui.driver import assert_no_bug, opened, pane
from tests.ui.journals import BEGAN, FAULT, HOSTILE, TITLES, Chronicle


def aside(repo, name, title):
    """A run in a worktree, which awaits the approval of its plan."""
    folder = repo.root.with_name(name)
    repo.git("worktree", "add", "--quiet", "--detach", str(folder))
    there = Repo(folder, git=False)
    return there, Chronicle(there, (title, "Part one"), run=f"20270115-090000-{name}").ask_approval()


async def test_one_list_has_every_need_and_keys_act_on_the_run_in_view(repo):
    Chronicle(repo).approved().ask(Topic.BLOCKED, "Which tax?")
    repo.write(task("01", title="Mine"))
    async with pane(repo.project) as ui:
        await ui.press("]")
        await ui.told("There is no other run.")
        assert "1/1" not in ui.text

        there, run = aside(repo, "cards", "Gift cards")
        run.ask(Topic.BLOCKED, "Which colour?")
        await ui.sees("! Gift cards · Which colour?")
        assert "Which tax?" in ui.text and ui.text.count("Needs you") == 1

        await ui.press("N")
        await ui.sees("2/2 Gift cards")
        assert "! Discounts · Which tax?" in ui.text
        await ui.press("2")
        await ui.sees("Mine 01")
        await ui.press("3")
        await ui.until(lambda: ui.app.screen.project == there.project)

        await ui.press("1", "R", "k", "enter")
        await ui.sees("1/2 Discounts")
        await ui.press("[")
        await ui.sees("2/2 Gift cards")
        shutil.rmtree(there.root)
        repo.git("worktree", "prune")
        await ui.until(lambda: "Gift cards" not in ui.text and "Which tax?" in ui.text)


async def test_the_morning_after_shows_what_happened_and_who_needs_the_person_an_unreadable_run_too(repo):
    repo.commit()
    asking, damaged, *_ = (aside(repo, f"run{number}", f"Task {number}")[1] for number in range(5))
    asking.approved().attempt("US-001", FAULT).attempt("US-001", FAULT).attempt("US-001")
    asking.ask(Topic.BLOCKED, "Which tax?")
    (damaged.folder / JOURNAL_FILE).write_text("not a journal\nat all\n")
    async with pane(repo.project, size=(80, 30)) as ui:
        await ui.sees("1 story accepted, 2 attempts rejected, $0.63.")
        assert "! Task 0 · Which tax?" in ui.text and "! run1 · unreadable" in ui.text and "and 2 more" in ui.text
        asking.add(Answered(lines=("VAT",)), Noted(text="Go on"))
        await ui.until(lambda: "story accepted" not in ui.text and "Which tax?" not in ui.text)


async def test_the_table_follows_each_runs_stage_progress_age_activity_and_cost(repo, monkeypatch):
    Chronicle(repo).midway()
    _, other = aside(repo, "cards", "Gift cards")
    monkeypatch.setattr("time.time", lambda: BEGAN + 3600)
    async with pane(repo.project, (70, 40)) as ui:
        await ui.until(lambda: re.search(r"! Gift cards +Confirm 0/1 +needs you +59m +58m ago *\n", ui.text))
        other.approved().attempt("US-001")
        await ui.until(lambda: re.search(r"Gift cards +Implement 1/1 .* 59m +54m ago +\$0.21", ui.text))
    assert "stories 1/1 · 59m old · active 54m ago · $0.21" in repo.cockpit("runs").stdout


def test_another_checkouts_question_rings_the_bell_and_marks_the_title(repo):
    repo.commit()
    feeds, written = Feeds(repo.project), []
    attention = Attention(feeds, written.append)
    for name in ("", "cards", "refunds"):  # the last two ask in the same words
        if name:
            aside(repo, name, name)
        feeds.refresh()
        attention.notice(Preferences(desktop=False))
    assert written[1:] == ["\x1b]2;! cockpit · my shop · Needs you\x1b\\", "\a", "\a"]


async def test_a_dirty_checkout_is_offered_a_worktree(shop):
    shop.set_up(task("01")).write({"src/cart.py": "STATE = 'mine'\n"})
    async with pane(shop.project, first="todo") as ui:
        await ui.sees("Work 01")
        for key, next_question in (("s", "Which flow"), ("enter", "Who tries first?"), ("enter", "in a worktree?")):
            await ui.press(key)
            await ui.sees(next_question)
        assert "src/cart.py" in ui.text
        await ui.press("y")
        await ui.sees("1/1 Work 01")
        (run,) = live_runs(shop.project)
        await ui.until(lambda: ui.app.feeds.shown.state.question and not ui.app.feeds.running)
        await ui.press("s")
        await ui.sees("Run what?")
    assert (run.state.opened.worktree, current_run(shop.project)) == (True, None)
    assert shop.git("status", "--porcelain") == "M src/cart.py"


@pytest.mark.slow
async def test_a_parent_queues_its_leaves_and_the_list_of_runs_stops_the_queue(shop):
    shop.set_up(task("01") | task("01.01") | task("01.02") | task("02"))
    run_aside(shop, "01.01", yes=False)
    try:
        async with pane(shop.project, first="todo") as ui:
            await ui.sees("! needs you")
            await ui.press("s")
            await ui.sees("Queue 2 tasks")
            assert "after 01.01" in ui.text
            await ui.press("f", "+", "+", "u", "u", "enter")
            await ui.sees("… queued")
            assert read_queue(shop.project).orders == Orders(2, Flow.FIX)

            await ui.press("1")
            await ui.sees("waits for Work 01.01")
            await ui.press("R", "G", "enter")
            await ui.sees("Stop the queue?")
            await ui.press("y")
            await ui.sees("You stopped the queue.")
    finally:
        stop_queue(shop.project)
        wait_for(lambda: not queue_is_live(shop.project))


@pytest.mark.parametrize(("language", "width", "keys"), [("en", 60, "N"), ("zh", 40, "")])
def test_looks(snap_compare, repo, monkeypatch, language, width, keys):
    monkeypatch.setattr("cockpit.runs.overview.local_time", lambda moment: "2027-01-15 08:00")
    monkeypatch.setattr("time.time", lambda: BEGAN + 900)
    monkeypatch.setattr("time.localtime", time.gmtime)
    set_language(language)
    repo.commit(task("05"))
    first, second, third, *_ = TITLES[language]
    aside(repo, "one", first)[1].approved().attempt("US-001", FAULT).ask(Topic.BLOCKED, "Round half up?")
    aside(repo, "two", third)[1].ask(Topic.UNAVAILABLE, HOSTILE)
    waiting = Unstarted(file="todo/pending/step05_work.md", title=second, why="queued")
    write_queue(repo.project, QueueRecord(unstarted=(waiting,), stopped="It is past --until 07:00."))
    assert snap_compare(CockpitApp(repo.project), press=keys, terminal_size=(width, 24), run_before=opened)
    assert_no_bug()
