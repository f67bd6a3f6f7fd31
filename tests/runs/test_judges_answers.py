"""The forms in which a reviewer or the verifier may answer."""

import json

import pytest

from cockpit.base.agent_answers import last_json_object
from cockpit.evidence.judgement import CheckSummary, Judgement
from cockpit.git.changes import Change
from cockpit.git.gateway import Git
from cockpit.plans.model import Criterion
from cockpit.project.settings import Check
from cockpit.runs.defect_reports import reports_in
from cockpit.runs.review_answer import AnswerChecker, Refused

CHECKS = [Check(name="lint", run="ruff check", layer="static"), Check(name="tests", run="pytest -q")]
FINE = {"style": [], "tests": [], "side_effects": [], "scope": []}


@pytest.mark.parametrize(
    ("answer", "titles"),
    [
        (
            '{"criteria": [], "defects": ["Cents are lost", {"description": "Too slow"}]}',
            ["Cents are lost", "Too slow"],
        ),
        ('{"criteria": [], "bugs": {"title": "Cents are lost"}, "issues": "None."}', ["Cents are lost"]),
        ('{"criteria": [], "defects": [{"odd": "shape"}]}', ['{"odd": "shape"}']),
        ('{"criteria": [], "defects": [{"title": "Cents are lost", "quote": "a "b""}]}', ["Cents are lost"]),
        ('I found a real bug: cents are lost.\n{"criteria": []}', ["I found a real bug: cents are lost."]),
        ('{"criteria": [{"met": true, "reason": "Met, but rounding has a bug"}]}', ["Met, but rounding has a bug"]),
        ('No bugs. The bug is fixed, and the rest is not a defect.\n{"criteria": [], "defects": []}', []),
    ],
)
def test_a_defect_is_heard_in_any_form(answer, titles):
    assert [report.title for report in reports_in(answer, last_json_object(answer, "criteria"))] == titles


def test_a_criterion_needs_something_that_can_show_it(repo):
    change = Change(Git(repo.root), repo.commit({"a.py": "\n"}), repo.commit({"src/cart.py": "A = 1\nB = 2\nC = 3\n"}))
    judgement = Judgement(checks=[CheckSummary(name=c.name, layer=c.layer, status="passed") for c in CHECKS])

    def evidence(text, **cited):
        fields = {"criteria": [{"number": 1, "met": True, **cited}], "aspects": FINE}
        try:
            checker = AnswerChecker(change, [Criterion(text=text)], judgement, CHECKS)
            return checker.of(json.dumps(fields), fields, {}, "a").criteria[0].evidence
        except Refused as error:
            return f"refused: {error}"

    for cited in ("lint, tests", ["lint", "tests"], "✓ lint  ✓ tests 41/41", "pytest -q"):
        assert evidence("It rounds", check=cited) == "the check `tests` passed"
    assert evidence("Lint and tests pass", quote="- tests 4/4: good\n- lint: good").count("passed") == 2
    assert evidence("Typecheck passes", check="lint") == "the check `lint` passed"
    assert evidence("It rounds", check="lint").startswith("refused: criterion 1 cites “lint”, which cannot show")
    assert evidence("The README says how", check="tests").startswith("refused: criterion 1 cites “tests”")
    assert '"reason":"Trust me"' in evidence("It rounds", reason="Trust me")
    for cited in ({"file": "cart.py:2", "quote": "+B = 2\n+C = 3"}, {"quote": "B = 2 ... = 3"}):
        assert evidence("It rounds", **cited).startswith("src/cart.py:2")
    assert "“tests = 9” is not in src/cart.py" in evidence("It rounds", file="src/cart.py", quote="tests = 9")
