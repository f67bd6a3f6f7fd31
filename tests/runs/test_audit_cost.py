"""Which stages of a run call the auditor, and what the others say."""

import pytest

from cockpit.agents.exchange import Reply
from cockpit.runs.model import entries as e
from cockpit.runs.model.questions import Topic
from cockpit.runs.model.stages import Flow, Stage
from cockpit.runs.model.state import AgentCall
from cockpit.runs.render.status import status_text
from cockpit.runs.render.summary import summary_text
from tests.cast import PLAN, design, document

LARGE = {"write": {"src/us_001.py": "".join(f"VALUE_{n} = {n}\n" for n in range(50))}}
ROLES = ["verifier", "auditor"]


def roles(shop):
    return " ".join(role for role, _, _ in shop.calls())


def diagnosis(fix):
    return {"say": document("Symptom", "Reproduction", "Root cause", "Fix", "Risks", Fix=fix)}


def test_a_small_fix_gets_one_audit_with_its_diagnosis(shop):
    shop.set_up(roles=ROLES).script(analyzer=[diagnosis("Round in src/cart.py; add tests/test_cart.py.")])
    shop.run("the cart crashes", flow=Flow.FIX, yes=False)
    assert "a small fix is audited with the change" in status_text(shop.project, shop.state)
    shop.person.approve()
    (unproven,) = shop.resume(yes=False).waivable
    shop.person.waive(unproven.id, "no test can show it")
    state = shop.resume(yes=False)
    assert (state.topic, roles(shop)) == (Topic.REVIEW, "analyzer implementer verifier auditor")
    assert "What I found about root cause." in shop.prompts("auditor")[0]
    assert [stage for stage, each in state.documents.items() if each.audit] == [Stage.JUDGE]
    checklist = shop.read(".agent/harness/_verification.md")
    assert "- [-] not audited: a small change" in checklist and "audit passed" not in checklist

    state.calls.append(AgentCall(e.Called(role="auditor", agent="a", folder=""), Reply(ending="finished", tokens=1200)))
    summary = summary_text(shop.project, state)
    assert "analyzer 1, implementer 1, verifier 1, auditor 2 (at least 1,200 tokens)" in summary
    assert "IMPLEMENT: not audited: a small change gets one audit" in summary


def test_a_wider_fix_has_its_diagnosis_audited_and_the_same_text_only_once(shop):
    shop.set_up(roles=ROLES).script(
        {"analyzer": diagnosis("Round in src/cart.py and in `invoice.py`.")},
        auditor=[{"deduct": [{"title": "A guess", "file": "_analysis.md", "quote": "about root cause", "points": 50}]}],
    )
    state = shop.run("the cart crashes", flow=Flow.FIX)
    assert (state.stage, roles(shop)) == (Stage.FAILED, "analyzer auditor analyzer analyzer")
    assert '"Root cause" (weight' in shop.prompts("auditor")[0]


@pytest.mark.slow
def test_a_large_change_is_audited_once_and_a_send_back_by_what_it_changed(shop):
    shop.set_up(roles=ROLES, audits=["implement", "verify", "judge"])
    shop.script(implementer=[LARGE, {"write": {"src/cart.py": "STATE = 'reduced'\n"}}])
    shop.run(PLAN, flow=Flow.DEVELOP, yes=False)
    for _ in range(2):
        shop.person.approve()
        state = shop.resume(yes=False)
    assert roles(shop) == "analyzer designer implementer auditor verifier auditor"
    assert state.documents[Stage.JUDGE].audit is state.documents[Stage.IMPLEMENT].audit
    assert "JUDGE: not audited again" in status_text(shop.project, state)
    reading = shop.prompts("auditor")[1]
    assert "Nothing in it can fail." in reading and "Layer 1" not in reading

    shop.person.reject("Call it reduced")
    state = shop.resume(yes=False)
    assert (state.topic, roles(shop).split()[6:]) == (Topic.REVIEW, ["implementer", "verifier", "auditor"])
    last = shop.prompts("auditor")[-1]
    assert [text in last for text in ("Call it reduced", "+|STATE = 'reduced'", "VALUE_7")] == [True, True, False]


def test_an_audit_at_implement_that_blames_the_design_sends_it_to_the_designer(shop):
    blame = {"title": "It cannot scale", "file": "src/us_001.py", "quote": "VALUE_7", "points": 40, "fault": "design"}
    shop.set_up(roles=["auditor"], audits=["implement", "judge"])
    shop.script(implementer=[LARGE], auditor=[{"deduct": [blame]}], designer=[{"say": design()}, {"say": design(2)}])
    shop.run("add login", yes=False)
    for _ in range(2):
        shop.person.approve()
        state = shop.resume(yes=False)
    assert (state.topic, roles(shop)) == (Topic.PLAN, "analyzer designer implementer auditor designer")
    assert "It cannot scale" in shop.prompts("designer")[1]


@pytest.mark.slow
def test_a_dismissed_finding_is_not_raised_again_but_a_graver_one_on_its_line_is(shop):
    vague = {"title": "The value has a vague name", "file": "src/us_001.py", "quote": "VALUE = 0", "points": 5}
    again = [vague | {"title": "VALUE is a vague name"}, vague | {"title": "Zero stops every sale", "points": 15}]
    rubric = {".agent/templates/rubrics/judgement.yaml": "dimensions: [{name: Code, weight: 1}]"}
    shop.set_up(rubric, roles=["auditor"]).script(auditor=[{"deduct": [vague]}, {"deduct": again}])
    shop.run(yes=False)
    shop.person.approve()
    shop.resume(yes=False)
    shop.person.waive("F1", "CANARY: the name is fine")
    shop.person.reject("Add a second part")
    audit = shop.resume(yes=False).documents[Stage.JUDGE].audit
    assert ([each.title for each in audit.findings], audit.score) == (["Zero stops every sale"], 85)
    prompt = shop.prompts("auditor")[1]
    assert "- src/us_001.py: The value has a vague name" in prompt and "CANARY" not in prompt
