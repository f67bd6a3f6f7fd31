"""The pane beside an agent. The turns come through the real hooks."""

import asyncio
import json

import pytest

from cockpit.actions import turns as actions
from cockpit.base.messages import set_language
from cockpit.git import bulk
from cockpit.project.preferences import Preferences
from cockpit.runs.model import entries as e
from cockpit.runs.model.stages import Move
from cockpit.runs.render.harness_folder import publish
from cockpit.runs.store import current_run
from cockpit.screens.attention import Attention
from cockpit.screens.feed import Feeds
from cockpit.turns import store
from tests.turns.conftest import SETTINGS, Beside, verify_now
from tests.ui import journals
from tests.ui.driver import pane
from tests.ui.test_opening import frames
from tests.ui.test_wholly_chinese import latin_words, screens

BROKEN = {"src/a.txt": "BROKEN\n"}


@pytest.fixture(autouse=True)
def outside_tmux(monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)


def insists(agent):
    """Sent back twice, it still says that it is done."""
    agent.turn(BROKEN, "Done. All tests pass.", "Add discounts")
    for _ in range(2):
        agent.stops("Done. All tests pass.")


async def test_a_false_claim_is_read_pasted_rewound_and_approved(agent, repo):
    async with pane(repo.project) as ui:
        insists(agent)
        await ui.sees("Sent back 2 times")
        await ui.sees("claude idle")
        assert "1 Run!" in ui.text and "claude said “Done. All tests pass.”" in ui.text and "src/a.txt +1" in ui.text
        assert "✓" not in ui.text
        await ui.press("@")
        await ui.until(lambda: "src/a.txt:1:BROKEN" in ui.app.clipboard)
        await ui.press("enter")
        await ui.sees("Turn 1 Add discounts")
        await ui.sees("Open findings")
        await ui.press("1", "u")
        await ui.sees("src/a.txt  is removed")
        await ui.press("enter")
        assert "Rewind to before turn 1?" in ui.text
        await ui.press("y")
        await ui.told("Rewound")
        assert not (repo.root / "src/a.txt").exists() and "Needs you" not in ui.text
        await ui.press("z")
        await ui.sees("src/a.txt  comes back")
        await ui.press("y")
        await ui.sees("Needs you")
        await ui.press("c")
        await ui.sees("as it is?")
        await ui.press("y")
        await ui.until(lambda: "1 Run!" not in ui.text and "approved by you" in ui.text)


def test_the_bell_waits_until_the_fault_is_no_longer_with_the_agent(agent, repo):
    feeds, written = Feeds(repo.project), []
    attention = Attention(feeds, written.append)

    def noticed():
        feeds.refresh()
        attention.notice(Preferences())
        return written.count("\a")

    noticed()
    agent.turn(BROKEN, "Done. All tests pass.")
    assert noticed() == 0 and written[-1].startswith("\x1b]2;! cockpit")
    for _ in range(2):
        agent.stops("Done. All tests pass.")
    assert [noticed(), noticed()] == [1, 1]


async def test_looking_runs_nothing_and_new_commands_are_shown_whole(unverified, repo, monkeypatch, tmp_path_factory):
    mark = tmp_path_factory.mktemp("outside") / "ran"
    unverified.configure(checks=[{"name": "new", "run": f"true\ntouch {mark}"}])
    repo.commit({})
    unverified.turn({"src/a.txt": "fine\n"})
    with store.changing(repo.project, 1) as turn:
        turn.ended -= 60
    monkeypatch.setattr(actions, "start_verifier", verify_now)
    async with pane(repo.project, (160, 30)) as ui:
        await ui.sees("not verified  v verify")
        await ui.press("v")
        await ui.sees("A see the commands")
        await ui.press("A")
        await ui.sees(f"touch {mark}")
        await ui.press("enter")
        assert not mark.exists()
        await ui.press("y")
        await ui.sees("Turn 1 · claude · accepted")
    assert mark.exists()


async def test_review_shows_a_turn_all_since_it_and_that_a_snapshot_is_gone(agent, repo):
    agent.turn({"src/first.txt": "one\n"}, prompt="First")
    agent.turn({"src/second.txt": "two\n"}, prompt="Second")
    async with pane(repo.project) as ui:
        await ui.press("j", "enter")
        await ui.sees("first.txt")
        assert "Turn 1 First" in ui.text and "second.txt" not in ui.text
        await ui.press("j", "i")
        await ui.press(*"Why", "enter")
        await ui.until(lambda: "Why" in ui.text and "no tag" not in ui.text)
        await ui.press("r")
        await ui.type("")
        await ui.until(lambda: "Why" in ui.app.clipboard and "src/first.txt" in ui.app.clipboard)
        await ui.press("1", "S")
        await ui.sees("All since turn 1 began")
        await ui.sees("second.txt")
        with store.changing(repo.project, 1) as turn:
            turn.before = "1" * 40
        await ui.press("1", "enter")
        await ui.sees("git has pruned the snapshots of turn 1")
        await ui.press("1", "3")
        await ui.sees("Uncommitted work")


async def test_a_run_takes_the_tab_and_a_newer_turn_takes_it_back(agent, repo, monkeypatch):
    agent.turn({}, "Because.", "Why?")
    monkeypatch.setattr(journals, "BEGAN", agent.turns[0].began - 20)
    async with pane(repo.project) as ui:
        await ui.sees("Why?")
        run = journals.Chronicle(repo).approved().add(e.HandedOver(beside=True), e.Briefed(story="US-001"))
        publish(repo.project, current_run(repo.project).state)
        await ui.sees("US-001")
        agent.is_prompted("Go on")
        agent.wrote("src/b.txt")
        await ui.sees("Edit src/b.txt")
        assert "claude working" in ui.text and "US-001" in ui.text
        run.add(e.Moved(move=Move.ABORT))
        publish(repo.project, current_run(repo.project).state)
        await ui.sees("Summary")
        agent.is_prompted("Afterwards")
        await ui.sees("3 Afterwards")
        await ui.press("O")
        await ui.sees("Summary")
        await ui.press("O")
        await ui.sees("3 Afterwards")


async def test_with_no_hooks_it_follows_the_files_and_a_verdict_lasts_until_they_change(repo, monkeypatch):
    monkeypatch.setattr(bulk, "LARGEST_BYTES", 100)
    repo.commit({"cockpit.yaml": json.dumps(SETTINGS), "src/deep/old.txt": "x\n"})
    async with pane(repo.project) as ui:
        await ui.sees("cockpit init --hooks")
        repo.write({"src/deep/old.txt": None, "src/new/a.txt": "BROKEN\n", "logo.png": b"\0", "big": "x" * 101})
        for text in ("src/deep/old.txt deleted", "logo.png binary", "src/new/a.txt +1", "Too large to list: big"):
            await ui.sees(text)
        await ui.press("v")
        await ui.sees("Verification")
        await ui.press("q")
        await ui.until(lambda: "Verification" not in ui.text and "✗ lint" in ui.text)
        repo.write({"src/new/a.txt": "mended\n"})
        await ui.sees("changed since it was verified")
        assert "✗ lint" not in ui.text


async def test_a_turn_shows_its_further_findings_at_the_side_and_when_opened(agent, repo):
    agent.turn(BROKEN | {"src/b.py": "VALUE = 1  # type: ignore\n"}, "Shall I go on?")
    async with pane(repo.project, (160, 30)) as ui:
        await ui.until(lambda: "Turn 1" in ui.text and "src/a.txt:1:BROKEN" in ui.text and "! src/b.py:1" in ui.text)
        await ui.pilot.resize_terminal(60, 40)
        await ui.until(lambda: "Turn 1" not in ui.text and "! src/b.py:1" in ui.text)


async def test_the_agents_activity_takes_the_rows_that_the_turns_leave(agent, repo):
    agent.is_prompted("Work")
    for number in range(15):
        agent.runs(lambda: None, f"step-{number:02}")
    async with pane(repo.project, (60, 40)) as ui:
        await ui.until(lambda: "step-00" in ui.text and "step-14" in ui.text)


async def test_many_turns_of_two_agents_with_any_text_fit_forty_columns(agent, repo):
    agent.turn({"src/a.txt": "a\n"})
    (first,) = agent.turns
    for number in range(2, 120):
        store.save(repo.project, first._replace(number=number))
    (repo.project.turns_dir / "2.json").write_text("{")
    Beside(repo, "codex").is_prompted("[/bold]折扣\x1b]2;x\x07\n" + "more\n" * 50)
    async with pane(repo.project, (40, 12)) as ui:
        assert "120 codex: [/bold]折…" in ui.text and "\x1b" not in ui.text
        assert "codex working" in ui.text and "claude idle" in ui.text
        await ui.press("G")
        await ui.sees("›✓   1 claude: Work")
        assert "2 unreadable" in ui.text and "src/a.txt +1" in ui.text


def test_the_first_frame_has_the_turns_and_loads_nothing_heavy(agent, repo):
    insists(agent)
    (text, loaded), *_ = frames(repo, "run", "Add discounts")
    assert ("Needs you" in text, "src/a.txt +1" in text, loaded) == (True, True, ["cockpit.turns.model"])


@pytest.mark.slow
def test_turns_verify_and_doctor_are_wholly_chinese(agent, repo):
    set_language("zh")
    agent.configure(language="zh", checks=[{"name": "检查", "run": "test ! -e src/a.txt"}])
    repo.commit({})
    actions.allow_commands(repo.project, actions.own_commands(repo.project))
    agent.turn({"src/a.txt": "坏了\n"}, "已完成，所有测试都通过。", "加上折扣")
    shown = asyncio.run(screens(repo, ("", "?", "escape o", "escape c", "escape u", "escape enter")))
    for command in ("turns", "turns 1", "verify", "doctor"):
        done = repo.cockpit(*command.split())
        shown[command] = done.stdout + done.stderr
    assert all("加上折扣" in shown[where] for where in ("1. keys ", "turns"))
    names = {"claude", "Dev", "dev", "test", "PATH"}  # the agent, git's user, the check's program and a variable
    left = {where: latin_words(text.replace("check-failed", "")) - names for where, text in shown.items()}
    assert not any(left.values()), left
