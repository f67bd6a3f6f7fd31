"""An agent that only asks has asked the person, and one that cannot start has not failed at its work."""

import pytest

from cockpit.agents.asking import question_in
from cockpit.agents.exchange import Reply
from cockpit.agents.start_failures import as_outage_if_repeated
from cockpit.rules.event_log import read_events
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from tests.cast import IDLE, verdicts


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        ("I read `cart.py`. Should 9.995 round up?\n1. Up\n2. Down", "Should 9.995 round up?"),
        ("**Which currency?**\n<ralph>STORY_DONE</ralph>", "**Which currency?**"),
        ("Two ways fit. Let me know which you prefer.", "Let me know which you prefer."),
        ("我看了代码。折扣要四舍五入到分吗？还是保留原值。", "折扣要四舍五入到分吗？"),
        ("有两种做法，请确认用哪一种。", "有两种做法，请确认用哪一种。"),
        ("It is there already. Is there anything else you need?", None),
        ("Why did it fail? Because the cache was stale.", None),
        ('It prints "Sure?", as `a ? b : c?` and https://x.test/?\n```\nok?\n```\n> Why?', None),
        ("已经实现，无需改动。还有其他需要吗？", None),
    ],
)
def test_a_question_in_the_agents_own_words(message, sentence):
    asked = question_in(message)
    assert (asked and asked.sentence) == sentence


@pytest.mark.slow
def test_a_question_with_no_change_goes_to_the_person_and_the_answer_comes_back(shop):
    asks = {"say": "Which rounding?\nA. Up\nB. Down"}
    state = shop.set_up().script(implementer=[IDLE | asks, asks]).run()
    assert (state.topic, state.question.summary) == (Topic.BLOCKED, "a asks: Which rounding?")
    shop.person.answer("the second")
    assert verdicts(shop.resume()) == [("a", "unavailable"), ("a", "accepted")]  # with a change, it is judged
    assert "B. Down → the second" in " ".join(shop.prompts("implementer")[1].split())


def test_the_analyzer_and_the_designer_may_ask_in_prose(shop):
    shop.set_up().script(analyzer=[{"say": "用邮箱登录吗？"}], designer=[{"say": "Keep the old form?"}])
    assert shop.run("add login").question.summary == "a asks: 用邮箱登录吗？"
    shop.person.answer("是")
    assert shop.resume().topic is Topic.ASKED
    shop.person.answer("No")
    assert shop.resume(yes=False).topic is Topic.PLAN and not any(shop.state.repairs.values())
    assert "用邮箱登录吗？ → 是" in shop.prompts("designer")[1] and "old form? → No" in shop.prompts("designer")[1]


@pytest.mark.slow
def test_dying_twice_in_the_same_words_costs_nothing(shop):
    dies = IDLE | {"say": "cannot start inside another session", "exit": 1}
    state = shop.set_up().script(implementer=[dies, dies]).run()
    assert (state.topic, verdicts(state)) == (Topic.UNAVAILABLE, [("a", "unavailable")])
    assert "inside another session" in state.question.summary and state.usage.attempts == 0
    assert "failed" not in {event["payload"].get("result") for event in read_events(shop.project)}
    assert shop.resume().stage is Stage.DONE


@pytest.mark.parametrize(
    ("again", "ending"),
    [
        ({"detail": "pid 52: no terminal"}, "unavailable"),
        ({"detail": "out of memory"}, "failed"),
        ({"answer": "I got halfway"}, "failed"),
        ({"seconds": 300}, "failed"),
        ({"tokens": 900}, "failed"),
    ],
)
def test_only_the_same_early_death_is_an_outage(again, ending):
    first = Reply(ending="failed", detail="pid 41: no terminal")
    assert as_outage_if_repeated(first, first.model_copy(update=again)).ending == ending
