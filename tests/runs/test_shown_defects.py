"""A defect that a test shows holds its story until that test passes, or the person dismisses it."""

import pytest

from cockpit.runs.ledger import ledger
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Stage
from cockpit.runs.render.question_text import question_details
from tests.cast import IDLE, PLAN, PROVING, TESTED, kinds, plan, verdicts

PATH, MODULE = "tests/test_price.sh", "src/us_001.py"
TEST = {"path": PATH, "content": f"grep -q PRICE {MODULE}\n"}
DEFECT = {"title": "It has no price", "file": MODULE, "quote": "VALUE", "test": TEST}
REPORTS = {"json": {"defects": [DEFECT]}}
MENDS = {"write": {MODULE: "VALUE = PRICE = 1\n"}}


@pytest.fixture
def cast(shop):
    def cast(role="reviewer", attempts=4, **cues):
        return shop.set_up(TESTED, roles=[role], attempts=attempts, checks=PROVING["checks"]).script(**cues)

    return cast


def reported(state):
    return [(each.source, each.status, each.shown) for each in ledger(state) if each.id in state.defects]


@pytest.mark.slow
def test_only_the_test_as_written_closes_it(cast):
    restyled = f"# Formatted.\n{TEST['content']}"
    cues = [{}, {"write": {PATH: "true\n"}}, {"write": MENDS["write"] | {PATH: None}}, {"write": {PATH: restyled}}]
    shop = cast(implementer=cues, reviewer=[REPORTS])
    state = shop.run()
    found = [kinds(attempt) for attempt in state.stories["US-001"].attempts]
    assert found == [["defect-shown"], ["defect-shown", "shown-test-changed"], ["shown-test-changed"], []]
    assert (state.stage, reported(state)) == (Stage.DONE, [("reviewer", "fixed", True)])
    assert shop.git("show", f"HEAD:{PATH}").strip() == restyled.strip()


def test_a_test_that_cannot_run_goes_back_once_and_all_that_was_reported_stays_as_notes(cast):
    broken = {"json": {"defects": [DEFECT | {"test": TEST | {"path": "../test_price.sh"}}]}}
    refused = {"json": broken["json"] | {"aspects": {"style": [{"happens": "It is vague"}]}}}
    shop = cast(reviewer=[refused, broken])
    state = shop.run()
    assert (verdicts(state), reported(state)) == ([("a", "accepted")], [("reviewer", "open", False)] * 2)
    assert ["must be a plain path" in prompt for prompt in shop.prompts("reviewer")] == [False, True]


@pytest.mark.parametrize("said", ["<ralph>BLOCKED: no price was asked for</ralph>", "The test is wrong, as I read it."])
@pytest.mark.slow
def test_the_person_decides_a_dispute(cast, said):
    shop = cast(implementer=[{}, IDLE | {"say": said}, IDLE], otherwise={"reviewer": REPORTS})
    state = shop.run()
    [name] = state.defects
    assert state.topic is Topic.BLOCKED
    assert f"cockpit waive {name}" in question_details(shop.project, state, state.question)
    shop.person.waive(name, "Prices come later")
    state = shop.resume()
    assert (state.stage, reported(state)) == (Stage.DONE, [("reviewer", "dismissed", True)])
    assert not (shop.root / PATH).exists() and "Prices come later" in shop.prompts("reviewer")[-1]


@pytest.mark.slow
def test_the_verifiers_defect_gets_a_repair_story_even_if_it_is_listed_as_a_failure(cast):
    blocked = IDLE | {"say": "<ralph>BLOCKED: is it right?</ralph>"}
    shop = cast("verifier", implementer=[{}, blocked, MENDS], verifier=[{"json": {"failures": [DEFECT]}}])
    assert shop.run().question.story == "FIX-1"
    shop.person.answer("It is right")
    state = shop.resume()
    assert (state.stage, reported(state)) == (Stage.DONE, [("verifier", "fixed", True)])
    assert PATH in shop.git("ls-files")


@pytest.mark.slow
def test_a_repair_story_ends_with_its_dismissed_defect(cast):
    shop = cast("verifier", attempts=1, implementer=[{}, IDLE], otherwise={"verifier": REPORTS})
    [name] = shop.run().defects
    shop.person.waive(name, "Prices come later")
    assert (shop.resume().stage, (shop.root / PATH).exists()) == (Stage.DONE, False)
    assert len(shop.prompts("implementer")) == 2


def test_taste_sends_a_story_back_once(cast):
    def dislikes(what):
        style = [{"file": MODULE, "quote": "VALUE", "happens": what}]
        return {"json": {"aspects": {"style": style, "tests": [], "side_effects": [], "scope": []}}}

    state = cast(reviewer=[dislikes("It is vague"), dislikes("It is loud")]).run()
    assert verdicts(state) == [("a", "rejected"), ("a", "accepted")]
    assert [each.title for each in ledger(state) if each.is_open] == ["It is loud"]


@pytest.mark.parametrize(("quote", "status"), [("PRICE = 2", "fixed"), ("VALUE", "open"), ("PRICE = 3", "open")])
@pytest.mark.slow
def test_a_later_storys_reviewer_closes_a_note_only_by_quoting_new_code(shop, quote, status):
    note = {"title": "It has no price", "file": MODULE, "quote": "VALUE"}
    second = {"write": {MODULE: "VALUE = 1\nPRICE = 2\n", "src/us_002.py": "VALUE = 2\n"}}
    shop.set_up({PLAN: plan(2)}, roles=["reviewer"])
    cues = {"implementer": [{}, {"say": "<ralph>BLOCKED: which price?</ralph>", "write": {}}, second]}
    [name] = shop.script(**cues, reviewer=[{"json": {"defects": [note]}}]).run().defects
    shop.script(**cues, reviewer=[{}, {"json": {"fixed": [{"id": name, "file": MODULE, "quote": quote}]}}])
    shop.person.answer("Two")
    assert reported(shop.resume()) == [("reviewer", status, False)]
    assert f"- {name} {MODULE}:1 It has no price" in shop.prompts("reviewer")[1]
