"""What the Run screen makes of each state of a run."""

import json
import re
import time
from contextlib import ExitStack

import pytest

from cockpit.app import CockpitApp
from cockpit.base.messages import set_language, tr
from cockpit.project.run_lock import run_lock
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import ANSWERS, Choice, Topic
from cockpit.runs.model.stages import Move
from cockpit.screens.feed import Feeds
from tests.support import Repo
from tests.ui.driver import assert_no_bug, opened, pane
from tests.ui.journals import BEGAN, DOUBT, FAULT, HOSTILE, TITLES, Chronicle

OUTPUT = "Edit shop/cart.py +6 -1\nRun  python -m pytest -q\n"
BATON = ".agent/harness/_baton.md"


@pytest.fixture
def at_work(repo, monkeypatch):
    """A runner holds the lock, and the clock stands 42 seconds after the journal's last entry."""
    with ExitStack() as stack:

        def begin(run):
            stack.enter_context(run_lock(repo.project))
            monkeypatch.setattr("time.time", lambda: run.now + 42)
            return stack

        yield begin


def working(run, at_work):
    at_work(run.midway().begin("US-002", 1, OUTPUT))


def held(run, at_work):
    run.midway().attempt("US-002", DOUBT, rung=1).ask(Topic.HELD, f"US-002: {DOUBT.message}", story="US-002")


def approval(run, at_work):
    run.ask_approval(tr("The plan awaits your approval."))


@pytest.mark.parametrize(
    ("scene", "language", "size"),
    [
        *((held, language, (width, 24)) for language in TITLES for width in (40, 60, 120)),
        (working, "en", (60, 20)),
        (working, "zh", (40, 14)),
        (approval, "en", (60, 30)),
        (None, "zh", (60, 16)),
    ],
    ids=lambda value: "x".join(map(str, value)) if isinstance(value, tuple) else None,
)
def test_looks(snap_compare, repo, at_work, monkeypatch, scene, language, size):
    set_language(language)
    monkeypatch.setattr("time.localtime", time.gmtime)
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{BEGAN} +0000")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{BEGAN} +0000")
    if scene:
        scene(Chronicle(repo, TITLES[language]), at_work)
    assert snap_compare(CockpitApp(repo.project), terminal_size=size, run_before=opened)
    assert_no_bug()


async def test_every_question_shows_its_reason_and_its_keys_in_a_small_pane(repo):
    run = Chronicle(repo).midway()
    async with pane(repo.project, (40, 14)) as ui:
        for topic in Topic:
            choices = [Choice(text="Which?", options=("this", "that"))] * (topic is Topic.INTERVIEW)
            run.ask(topic, f"About {topic}: " + "it is a long story. " * 9, story="US-002", choices=choices)
            first = ui.app.screen.key_for("start" if topic is Topic.PAUSED else ANSWERS[topic][0])
            await ui.until(
                lambda topic=topic, first=first: re.search(rf"About {topic}:(.|\n)* {first.shown} \w", ui.text)
            )
            assert "? help" in ui.text


async def test_an_approval_opens_at_its_top_though_the_text_before_it_was_to_scroll_to_its_end(repo):
    Chronicle(repo).ask_approval("The plan awaits your approval.")
    async with pane(repo.project, (60, 20)) as ui:
        await ui.sees("Approving starts")
        screen = ui.app.main_screen
        screen.panels.show_text("agent", ["output"] * 99, "a call", follows=True)
        screen.update()  # in the same frame, as when a call ends and its question follows at once
        await screen.wait_for_refresh()
        await ui.pilot.pause()
        assert "Approving starts" in ui.text and screen.panels.text.max_scroll_y > 0


async def test_a_parked_run_names_its_key_and_a_question_says_nothing_twice(repo):
    run = Chronicle(repo).midway().ask(Topic.BUDGET, "The budget is spent.")
    async with pane(repo.project, (60, 24)) as ui:
        await ui.sees("Open findings")
        above_timeline = ui.text.partition("Timeline")[0]
        assert (above_timeline.count(FAULT.message), ui.text.count("enter read")) == (1, 1)
        assert "w dismiss a finding" in ui.text
        run.add(e.Parked(work=run.head))
        await ui.sees("Parked. P takes it up again.")


async def test_a_held_story_is_shown_while_the_next_one_streams(repo, at_work):
    run = Chronicle(repo).approved().attempt("US-001", DOUBT).begin("US-002", output="line 0\n")
    at_work(run)
    async with pane(repo.project) as ui:
        await ui.sees("US-001: test_shipping was changed")
        assert "w dismiss" in ui.text and "p pause" in ui.text
        run.log.write_text("".join(f"line {n}\n" for n in range(20_000)))
        await ui.sees("line 19999")
        await ui.press("tab", "ctrl+u")
        with run.log.open("a") as log:
            log.write("more\n" * 500)
        await ui.sees("scrolled back")
        assert "line 1998" in ui.text
        await ui.press("G")
        await ui.sees("more")


async def test_a_rate_limit_counts_down_and_a_dead_runner_is_noticed(repo, at_work):
    run = Chronicle(repo).midway()
    run.add(e.Limited(agent="codex", until=run.now + 20 + 42 + 3725))
    runner = at_work(run)
    async with pane(repo.project) as ui:
        await ui.sees("codex is rate-limited; going on in 1:02:05")
        assert "Needs you" not in ui.text
        runner.close()
        await ui.sees("No runner is at work.")
        assert "s go on" in ui.text


@pytest.mark.parametrize(
    ("last", "uncounted"),
    [(lambda now: e.Limited(agent="codex", until=now + 3600), 0), (lambda now: e.Halted(how="pause"), 20 + 42)],
    ids=["a rate limit is no work", "a decision does not set the clock back"],
)
def test_the_clock_counts_as_the_journal_will(repo, at_work, last, uncounted):
    run = Chronicle(repo).midway()
    at_work(run.add(last(run.now)))
    feed = Feeds(repo.project).home
    feed.refresh()
    assert feed.since_last_entry() == uncounted


async def test_a_runner_on_its_way_is_not_taken_for_dead(repo):
    Chronicle(repo).midway()
    async with pane(repo.project) as ui:
        await ui.sees("No runner is at work.")
        repo.write({".git/cockpit/checkout/run.pid": "", ".git/cockpit/checkout/runner.log": ""})
        await ui.until(lambda: "Needs you" not in ui.text)
        await ui.press("p")
        await ui.told("still starting")


async def test_earlier_calls_and_their_exact_prompts(repo):
    Chronicle(repo).midway()
    async with pane(repo.project) as ui:
        await ui.press("h")
        await ui.sees("First try")
        assert "Evidence · US-002, try 1" in ui.text
        await ui.press("o")
        await ui.sees("The brief of call 2")


async def test_a_long_plan_keeps_the_story_in_hand_in_view(repo):
    run = Chronicle(repo, ["Big", *(f"Part {n}" for n in range(1, 61))]).approved()
    for number in range(1, 41):
        run.attempt(f"US-{number:03}")
    run.attempt("US-041", FAULT)
    async with pane(repo.project, (60, 24)) as ui:
        await ui.sees("US-041 Part 41")
        assert "40 of 60 stories" in ui.text and "Judge" in ui.text
        await ui.press("G", "k", "k", "k")
        await ui.sees("US-060 Part 60")


@pytest.mark.parametrize(("move", "shown"), [(Move.FAIL, "✗ Implement"), (Move.ABORT, "✗ Aborted")])
async def test_a_run_that_ended_badly(repo, move, shown):
    Chronicle(repo).midway().add(e.Moved(move=move))
    async with pane(repo.project) as ui:
        await ui.sees(shown)
        assert "✓ Implement" not in ui.text


async def test_a_damaged_journal_is_named_and_the_screen_recovers_with_it(repo):
    journal = Chronicle(repo).ask_approval().folder / "journal.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join([lines[0], "\0garbage\n", *lines[2:]]))
    async with pane(repo.project, (120, 20)) as ui:
        await ui.sees("journal.jsonl:3: entry 2 is missing")
        journal.write_text("".join(lines))
        await ui.sees("The plan awaits your approval.")


async def test_another_tools_baton_is_unverified_and_followed_live(repo):
    def baton(state, *done):
        repo.write({BATON: f"# 接力棒\n\n| 当前状态 | {state} |\n\n" + "".join(f"- [x] {each}\n" for each in done)})

    baton("CONFIRM", "START", "ANALYZE")
    async with pane(repo.project) as ui:
        await ui.sees("● Confirm")
        assert "? Analyze" in ui.text and "Unverified" in ui.text
        baton("VERIFY", "START", "ANALYZE")
        await ui.sees("● Verify")
        assert re.search(r"^ ! .*CONFIRM.*VERIFY", ui.text, re.MULTILINE) and "✓" not in ui.text


async def test_an_empty_folder_teaches_the_first_step_on_every_screen(tmp_path):
    async with pane(Repo(tmp_path / "bare", git=False).project) as ui:
        await ui.sees("git init")
    async with pane(Repo(tmp_path / "new").project, (40, 20)) as ui:
        for tab, step in {"1": "Press I to write", "2": "add a task", "3": "Nothing", "4": "Record a mistake"}.items():
            await ui.press(tab)
            await ui.sees("I init")
            await ui.sees(step)


async def test_hostile_text_is_harmless_on_every_screen_and_dialog(tmp_path):
    repo = Repo(tmp_path / "[b]\x1b]0;owned\x07")
    repo.write({"todo/pending/step01_x.md": f"# {HOSTILE}\n", "[red]\x1b.py": HOSTILE})
    repo.write(
        {
            ".agent/rules.jsonl": json.dumps(
                {"rule_id": "r_1", "status": "active", "condition": HOSTILE, "action": HOSTILE}
            )
            + "\n"
        }
    )
    doubt = DOUBT.model_copy(update={"message": HOSTILE, "file": HOSTILE, "evidence": HOSTILE})
    run = Chronicle(repo, [HOSTILE] * 3).approved().attempt("US-001", doubt, output=HOSTILE)
    run.ask(Topic.HELD, HOSTILE, detail=HOSTILE, story="US-001")
    async with pane(repo.project, (120, 30)) as ui:
        for keys in ("1", "w", "escape o", "q h", "3", "2", "enter", "q 4", "enter"):
            await ui.press(*keys.split())
            await ui.sees("[/bold][@click=app.quit]x")
            assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", ui.text)
