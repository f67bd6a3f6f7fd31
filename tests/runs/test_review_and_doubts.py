"""The reviewer's answer is checked, and doubts ask without rejecting."""

import pytest

from cockpit.base.errors import CockpitError
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.question_text import question_details
from tests.cast import DOUBTFUL, PLAN, kinds, plan, verdicts

FINE = {"style": [], "tests": [], "side_effects": [], "scope": []}
MET = {"number": 1, "met": True}


def test_a_rejection_is_feedback_that_an_agent_can_act_on(shop):
    problem = {
        "file": "src/us_001.py",
        "line": "98-99",
        "quote": "VALUE",
        "happens": "It is vague",
        "should": "Name it",
        "suggestion": "Call it PRICE",
    }
    objection = {
        "criteria": [{"number": 1, "met": False, "reason": "Nothing does it"}],
        "aspects": FINE | {"style": [problem]},
    }
    state = shop.set_up(roles=["reviewer"], attempts=2).script(reviewer=[{"json": objection}]).run()

    assert verdicts(state) == [("a", "rejected"), ("a", "accepted")]
    feedback = shop.prompts("implementer")[1]
    for wanted in (
        "Unmet criteria:\n- Part 1 works",
        "src/us_001.py:1: It is vague",
        "Name it",
        "Call it PRICE",
        "What was fine: the check `tests` passed",
    ):
        assert wanted in feedback
    assert "+VALUE" in shop.prompts("reviewer")[0]


UNUSABLE = [
    ({"say": "Looks great!"}, "no JSON"),
    ({"json": {"criteria": []}}, "`criteria` has no answer for: 1"),
    ({"json": {"criteria": [MET]}}, "no quote"),
    ({"json": {"criteria": [MET | {"check": "lint"}]}}, "no check that passed"),
    ({"json": {"criteria": [MET | {"file": "src/us_001.py", "quote": "invented"}]}}, "“invented” is not in"),
    ({"json": {"aspects": {"style": []}}}, "tests, side_effects, scope"),
    (
        {
            "write": {"src/cart.py": "STATE = 'reviewed'\n"},
            "json": {"criteria": [MET | {"file": "src/cart.py", "quote": "reviewed"}]},
        },
        "“reviewed” is not in",
    ),
]


@pytest.mark.slow
def test_an_unusable_review_gets_one_more_try_and_is_never_a_pass(shop):
    shop.set_up(roles=["reviewer"])
    for rounds, (cue, complaint) in enumerate(UNUSABLE, 1):
        state = shop.script(otherwise={"reviewer": cue}).run()
        assert (state.question.topic, verdicts(state)) == (Topic.UNAVAILABLE, [("a", "unavailable")]), complaint
        assert complaint in shop.prompts("reviewer")[-1] and len(shop.prompts("reviewer")) == 2 * rounds
        assert "This was the last answer" in shop.prompts("reviewer")[-1]
        assert complaint in state.calls[-1].called.again
        assert shop.read("src/cart.py") == "STATE = 'fine'\n"


def test_the_reviewer_decides_a_doubt_and_the_person_still_sees_it(shop):
    shop.set_up(roles=["reviewer"], attempts=2).run(yes=False)
    shop.person.approve()
    shop.script(implementer=[DOUBTFUL, {"write": {"src/more.py": "MORE = 1\n"}}], reviewer=[{"justified": False}])
    state = shop.resume(yes=False)
    assert verdicts(state) == [("a", "rejected"), ("a", "accepted")]
    assert "cleared by the reviewer: src/us_001.py:1" in question_details(shop.project, state, state.question)


@pytest.mark.slow
def test_a_held_story_lets_the_others_go_on_and_a_waiver_brings_it_back(shop):
    noted = {"write": DOUBTFUL["write"] | {"progress.txt": "A lesson.\n"}}
    state = shop.set_up({PLAN: plan(3, after={3: 1})}).script(implementer=[noted]).run()
    assert [story.status for story in state.stories.values()] == ["held", "accepted", "open"]
    assert state.question.topic is Topic.HELD
    assert not (shop.root / "src/us_001.py").exists()

    with pytest.raises(CockpitError, match="no open finding"):
        shop.person.waive("nonsense", "why not")
    shop.person.waive(state.stories["US-001"].last.findings[0].id, "the stub is wrong")
    state = shop.resume()
    assert state.stage is Stage.DONE
    assert [call[2] for call in shop.calls()] == ["US-001", "US-002", "US-003"]
    assert "A lesson." in shop.read("progress.txt")
    assert "dismissed: src/us_001.py:1" in shop.read(".agent/harness/_implementation.md")


def test_a_waiver_falls_when_its_content_changes(shop):
    state = shop.set_up().script(implementer=[DOUBTFUL]).run()
    shop.person.waive(state.stories["US-001"].last.findings[0].id, "fine")
    shop.write({"src/us_001.py": "VALUE = eval('2')  # type: ignore\n"})
    assert shop.resume().question.topic is Topic.EDITED
    shop.person.retry()
    assert shop.resume().question.topic is Topic.HELD


def test_a_held_story_that_no_longer_applies_is_done_again(shop):
    cues = [{"write": {"src/cart.py": "STATE = 1  # type: ignore\n"}}, {"write": {"src/cart.py": "STATE = 2\n"}}]
    state = shop.set_up({PLAN: plan(2)}, attempts=2).script(implementer=cues).run()
    shop.person.waive(state.stories["US-001"].last.findings[0].id, "fine")
    state = shop.resume()
    assert [kinds(attempt) for attempt in state.stories["US-001"].attempts] == [["conflict"], []]
    assert (state.stage, shop.read("src/cart.py")) == (Stage.DONE, "STATE = 2\n")


def test_a_held_story_can_be_sent_back(shop):
    shop.set_up().script(implementer=[DOUBTFUL]).run()
    shop.person.reject("Type it properly")
    assert verdicts(shop.resume()) == [("a", "rejected"), ("a", "accepted")]
    assert "Type it properly" in shop.prompts("implementer")[1]
