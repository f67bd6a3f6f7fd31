"""Caps, and rate limits as a real adapter reports them."""

import json
import re
import sys
import time

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs import runner
from cockpit.runs.budget import next_time, share_limit, shared_limits
from cockpit.runs.model.entries import Limited, Waited
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.summary import summary_text
from cockpit.runs.store import current_run
from tests.cast import BROKEN, MENDED, PLAN, plan, verdicts

# Claude Code's own stream: a rate limit while `limited` exists, and otherwise work that costs 60 cents.
CLAUDE = """
import json, os, pathlib, sys, time
limited = pathlib.Path(sys.argv[1])
result = {"type": "result", "subtype": "success", "result": "Words.", "usage": {}}
if limited.exists():
    info = {"status": "rejected", "resetsAt": time.time() + float(limited.read_text())}
    limited.unlink()
    print(json.dumps({"type": "rate_limit_event", "rate_limit_info": info}))
    print(json.dumps({"type": "assistant", "error": "rate_limit", "message": {"content": []}}))
    print(json.dumps(result | {"is_error": True, "api_error_status": 429, "total_cost_usd": 0}))
    sys.exit(1)
pathlib.Path(f"src/part_{os.getpid()}.py").write_text("VALUE = 1")
print(json.dumps(result | {"is_error": False, "total_cost_usd": 0.6}))
"""


def with_claude(shop, files=None, *, limited=None, **settings):
    (shop.outside / "claude.py").write_text(CLAUDE)
    if limited:
        (shop.outside / "limited").write_text(str(limited))
    shop.configure()
    agents = json.loads(shop.read("cockpit.yaml"))["agents"]
    agents["a"] = {
        "kind": "claude",
        "command": [sys.executable, str(shop.outside / "claude.py"), str(shop.outside / "limited")],
    }
    return shop.set_up(files, agents=agents, **settings)


@pytest.mark.slow
def test_a_rate_limit_is_sat_out_and_costs_no_attempt(shop):
    state = with_claude(shop, limited=2).run()
    assert (state.stage, verdicts(state)) == (Stage.DONE, [("a", "unavailable"), ("a", "accepted")])
    entries = current_run(shop.project).entries
    limit = next(entry for entry in entries if isinstance(entry, Limited))
    assert state.stories["US-001"].last.started.ts >= limit.until - 0.001
    waited = sum(entry.ts - entries[entry.seq - 2].ts for entry in entries if isinstance(entry, Waited))
    assert state.seconds <= entries[-1].ts - entries[0].ts - waited + 0.001


def test_a_rate_limit_moves_to_the_next_agent_and_other_runs_hear_of_it(shop):
    state = with_claude(shop, limited=3600, ladder=[{"agent": "a"}, {"agent": "b"}]).run()
    assert verdicts(state) == [("a", "unavailable"), ("b", "accepted")]
    assert list(shared_limits(shop.project)) == ["a"]


def test_a_limit_that_another_run_met_is_not_met_again(shop):
    shop.set_up(ladder=[{"agent": "a"}, {"agent": "b"}])
    share_limit(shop.project, "a", time.time() + 3600)
    assert verdicts(shop.run()) == [("b", "accepted")]


@pytest.mark.slow
def test_the_money_cap_stops_between_stories_and_a_subscriptions_cost_is_an_estimate(shop):
    state = with_claude(shop, {PLAN: plan(2)}, limits={"run_usd": 0.5}).run()
    assert (state.question.topic, len(shop.subjects())) == (Topic.BUDGET, 1)
    assert "run_usd" in state.question.summary and "$0.60 est." in summary_text(shop.project, state)
    assert shop.resume().question.topic is Topic.BUDGET
    shop.person.retry()
    assert shop.resume().stage is Stage.DONE


def test_a_billed_key_is_named_at_approval_and_its_value_is_in_no_record(shop, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key-0123456789")
    with_claude(shop).run(yes=False)
    assert "ANTHROPIC_API_KEY" in shop.json("status")["question"]["detail"]
    assert not re.search(r"\best\.", summary_text(shop.project, shop.resume()))
    records = [path for path in shop.project.state_dir.rglob("*") if path.is_file()]
    assert records and not any(b"dummy-key-0123456789" in path.read_bytes() for path in records)


@pytest.mark.slow
def test_the_attempt_cap_and_the_deadline_say_which_was_hit(shop):
    state = shop.set_up(attempts=3, limits={"run_attempts": 1}).script(implementer=[BROKEN, MENDED]).run()
    assert ("run_attempts" in state.question.summary, len(shop.calls())) == (True, 1)
    shop.person.retry()
    late = runner.run(shop.project, None, runner.RunOptions(until=time.time() - 1)).state
    assert ("--until" in late.question.summary, len(shop.calls())) == (True, 1)
    assert shop.resume().stage is Stage.DONE


def test_until_is_the_next_such_time():
    an_hour_ago = time.strftime("%H:%M", time.localtime(time.time() - 3600))
    assert 21 < (next_time(an_hour_ago) - time.time()) / 3600 < 25
    with pytest.raises(CockpitError, match="07:00"):
        next_time("7pm")
