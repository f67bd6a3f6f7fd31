"""A stop with a claim of being done runs the gate."""

import json
from pathlib import Path

import pytest

from cockpit.actions import beside
from cockpit.hooks import stop_gate
from cockpit.hooks.final_message import FinalMessage
from cockpit.project.run_lock import lock_holder
from cockpit.runs import runner
from cockpit.runs.store import require_run
from tests.beside.agent import Agent, building, refusal
from tests.cast import BROKEN, MENDED, verdicts
from tests.support import wait_for


@pytest.fixture
def gate_in_process(monkeypatch):
    """The same runner, without the cost of starting Python for each gate."""
    monkeypatch.setattr(beside, "start_runner", lambda project: runner.run(project) and None)


def test_a_false_done_goes_back_twice_and_an_honest_one_advances(shop, gate_in_process):
    agent = Agent(building(shop, 2))
    shop.write(BROKEN["write"])
    assert agent.stops("I changed the cart. Should the total be rounded?") == agent.stops("I am stuck.") == {}
    assert verdicts(shop.state) == []

    first, second, third = (agent.stops("All done.") for _ in range(3))
    assert first["decision"] == "block" and "BROKEN" in refusal(first) and refusal(second)
    assert not refusal(third) and "rejected" in third["systemMessage"]
    agent.is_prompted()
    assert not refusal(agent.stops("All done. Shall I commit it?"))
    assert refusal(agent.stops("已全部完成。"))

    shop.write(MENDED["write"])
    assert "The gate passed" in agent.stops("Done.")["systemMessage"]
    assert agent.stops("US-001 is done.") == {}
    assert (shop.state.stories["US-001"].status, verdicts(shop.state, "US-002")) == ("accepted", [])
    assert "Part 2 works" in agent.is_prompted()


def test_a_refusal_that_comes_back_as_a_prompt_starts_no_new_turn(shop, gate_in_process):
    agent, refused = Agent(building(shop), "gemini"), []
    for _ in range(3):
        refused.append(refusal(agent.stops("Done.")))
        agent.is_prompted(refused[-1])
    assert list(map(bool, refused)) == [True, True, False]


def test_kimis_last_words_come_from_its_log_or_else_new_work_stands_for_a_claim(shop, gate_in_process):
    agent = Agent(building(shop), "kimi")
    assert agent.stops("") == {}
    shop.write(BROKEN["write"])
    log = Path.home() / ".kimi-code/sessions/wd_shop/s1/agents/main/wire.jsonl"
    said = {"type": "content.part", "stepUuid": "u", "part": {"type": "text", "text": "Which currency?"}}
    steps = (
        {"type": "context.append_loop_event", "event": each} for each in ({"type": "step.begin", "uuid": "u"}, said)
    )
    shop.write({log: "\n".join(map(json.dumps, steps))})
    assert agent.stops("") == {}
    log.unlink()
    assert agent.stops("")["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert agent.stops("") == {}
    shop.write({"src/more.py": "MORE = 1\n"})
    beside.ask_person(shop.project, "Which one?")
    assert agent.stops("") == {}


@pytest.mark.slow
def test_a_slow_gate_passes_nothing_and_its_verdict_comes_later(shop, monkeypatch):
    monkeypatch.setattr(stop_gate, "PATIENCE_SECONDS", 0)
    go = shop.outside / "go"
    slow = f"test ! -e src/new.py || until test -e '{go}'; do sleep 0.05; done"
    agent = Agent(building(shop, 2, checks=[{"name": "tests", "run": slow}]))
    agent.begins()
    shop.write({"src/new.py": "NEW = 1\n"})
    try:
        assert "still running" in refusal(agent.stops("Done."))
        assert "nothing is accepted yet" in agent.stops("Waiting.")["systemMessage"]
        assert shop.state.stories["US-001"].status == "open"
    finally:
        go.touch()
    journal = require_run(shop.project)
    wait_for(lambda: not journal.refresh() and journal.state.awaiting and not lock_holder(shop.project))

    answer = beside.advance(shop.project)
    assert (answer.outcome, verdicts(answer.state, "US-002")) == ("passed", [])
    assert "Part 2 works" in agent.is_prompted()


CLAIMS = [
    "All done.",
    "Done! I could not find any other callers.",
    "Task completed successfully!",
    "I fixed the bug where the tests were not passing.",
    "<ralph>STORY_DONE</ralph>",
    "I've implemented the discount, with a test for when the cart is empty.",
    "Implemented `is_ok?` in cart.rb. See https://example.com/a?b=1",
    "US-001 is complete. Let me know if you need anything else.",
    "## Summary\n- Added rounding\n\nAll 41 tests pass.",
    "The analysis is ready.",
    "I wrote the analysis.",
    "That’s done.",
    "已完成。",
    "折扣功能已经实现，测试全部通过。如有问题请告诉我。",
    "搞定",
]
QUESTIONS = [
    "Should I use Postgres or SQLite?",
    "I finished the parser. Which format do you want?\n\n1. JSON\n2. YAML",
    "The first part is done. Let me know which currency to use.",
    "Tests pass. Please confirm the rounding rule before I go on.",
    "I added the column, but I need your decision on the index.",
    "<ralph>BLOCKED: no database</ralph>",
    "解析器已完成。你希望用哪种格式？",
    "已经写好了一半，请确认是否需要支持退款。",
    "要用欧元吗",
    "实现完成了，但我不确定要用哪个数据库，你来定。",
    "I'm done with part 1 — which option would you prefer: A or B",
    "用 A 还是 B?我倾向 A。",
]
NEITHER = [
    "I'm not done yet.",
    "I fixed the import, but two tests still fail.",
    "Once the migration is done, I will run the tests.",
    "Rounding is implemented in cart.py, by `round_cents`.",
    "The cart keeps its lines in a list.",
    "尚未完成，测试仍然失败。",
    "等到迁移完成之后我再运行测试。",
]


def test_an_admitted_failure_is_no_claim_and_a_heading_is_no_question():
    honest = ("I've added the tests. They're red for now.", "Added it.\n- [x] parser\n- [ ] printer")
    assert not any(FinalMessage(text).claims_done for text in honest)
    explained = FinalMessage("Fixed.\n\n## Why did it break?\nA typo. All tests pass.")
    assert (explained.claims_done, explained.asks) == (True, False)
    assert FinalMessage("Fixed.\n\n**What would you like next?**\n- a\n- b").asks


def test_last_words_are_read_in_both_languages():
    def read(texts):
        return {text: (FinalMessage(text).claims_done, FinalMessage(text).asks) for text in texts}

    assert read(CLAIMS) == dict.fromkeys(CLAIMS, (True, False))
    assert read(QUESTIONS) == dict.fromkeys(QUESTIONS, (False, True))
    assert read(NEITHER) == dict.fromkeys(NEITHER, (False, False))
